/* The local file system as a store. It has no block, and no retries. */
#ifndef MR_CLIENTS_STORES_LOCAL_H
#define MR_CLIENTS_STORES_LOCAL_H

#include "millrace/store.h"

mr_store_path mr_local_path(mr_str path);
/* Gives what is in the folder in the order of names, even if that then fails to be all of it. */
mr_status mr_local_list(const mr_store_page *page, mr_error *err);
/* A regular file that ends short of the size it had here fails to read. */
mr_status mr_local_open(const char *path, mr_cancel *cancel, mr_stream *stream, mr_file_info *info,
                        mr_error *err);
mr_status mr_local_move(const char *from, const char *to, bool *is_taken, mr_error *err);

#endif
