#include "indexers/rebuild.h"

#include <glib.h>

mr_str mr_rebuilt_name(mr_arena *arena, mr_str alias)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    return mr_arena_printf(arena, "%.*s-%s-%03d", MR_STR_ARG(alias), time,
                           g_date_time_get_microsecond(now) / 1000);
}

void mr_log_rebuilt(const char *logger, mr_str alias, mr_str live, mr_str kept)
{
    mr_log(MR_LOG_INFO, logger, "'%.*s' is now an alias of '%.*s'.", MR_STR_ARG(alias),
           MR_STR_ARG(live));
    if (kept.ptr)
        mr_log(MR_LOG_INFO, logger, "The old index is kept as '%.*s'.", MR_STR_ARG(kept));
}
