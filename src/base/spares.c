#include "base/spares.h"

void *mr_spares_take(mr_spares *spares)
{
    pthread_mutex_lock(&spares->lock);
    void **block = spares->first;
    if (block) {
        spares->first = *block;
        spares->room++;
    }
    pthread_mutex_unlock(&spares->lock);
    return block;
}

bool mr_spares_keep(mr_spares *spares, void *block)
{
    pthread_mutex_lock(&spares->lock);
    bool has_room = spares->room > 0;
    if (has_room) {
        *(void **)block = spares->first;
        spares->first = block;
        spares->room--;
    }
    pthread_mutex_unlock(&spares->lock);
    return has_room;
}
