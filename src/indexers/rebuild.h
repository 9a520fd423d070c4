/* What the backends that can be rebuilt have in common. */
#ifndef MR_INDEXERS_REBUILD_H
#define MR_INDEXERS_REBUILD_H

#include "millrace/base.h"

/* The alias, and the time in UTC: products-20270104-153000-123. */
mr_str mr_rebuilt_name(mr_arena *arena, mr_str alias);
/* `kept` is absent if there was no old index. */
void mr_log_rebuilt(const char *logger, mr_str alias, mr_str live, mr_str kept);

#endif
