/* Looking at the embedded index for sync, and putting a new one in its place. */
#ifndef MR_INDEXERS_SQLITE_REBUILD_H
#define MR_INDEXERS_SQLITE_REBUILD_H

#include "millrace/indexer.h"

/* With `may_write`, a file that has no identity yet is given one. */
mr_status mr_index_inspect(const char *path, mr_str index, bool may_write, mr_arena *arena,
                           mr_index_facts *facts, mr_error *err);
/* Replaces all that `to` holds in one transaction, so a search sees either the old or the new. */
mr_status mr_index_copy(const char *from, const char *to, mr_error *err);
void mr_index_remove_files(const char *path);

#endif
