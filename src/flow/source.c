/* The life of a source. */
#include "flow/source.h"

#include <glib.h>

mr_source *mr_source_new(const char *name, const mr_decoder *decoder, void *state, size_t workers)
{
    mr_source *source = g_malloc0(sizeof *source + workers * sizeof *source->locals);
    source->references = 1;
    source->name = g_strdup(name);
    source->decoder = decoder;
    source->state = state;
    source->local_count = workers;
    return source;
}

mr_source *mr_source_retain(mr_source *source)
{
    source->references++;
    return source;
}

void mr_source_close(mr_source *source)
{
    if (!source || --source->references)
        return;
    for (size_t i = 0; i < source->local_count; i++) {
        if (source->locals[i] && source->decoder->free_local)
            source->decoder->free_local(source->locals[i]);
    }
    if (source->decoder->free_state)
        source->decoder->free_state(source->state);
    g_free(source->name);
    g_free(source);
}
