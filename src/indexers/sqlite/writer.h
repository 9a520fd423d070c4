/* Changing the embedded index. */
#ifndef MR_INDEXERS_SQLITE_WRITER_H
#define MR_INDEXERS_SQLITE_WRITER_H

#include "millrace/embed.h"

typedef struct mr_index_writer mr_index_writer;

typedef struct {
    mr_str index;
    mr_str id;
    mr_str json;
    mr_str content;
    mr_str labels;
    mr_str vectors; /* From mr_vectors_take. */
} mr_index_entry;

mr_status mr_index_writer_open(const char *path, mr_embedded_fields embedded,
                               mr_index_writer **writer, mr_error *err);
/* Rolls back what was not committed. */
void mr_index_writer_close(mr_index_writer *writer);

/* Changes go between these two. */
mr_status mr_index_begin(mr_index_writer *writer, mr_error *err);
mr_status mr_index_commit(mr_index_writer *writer, mr_error *err);

mr_status mr_index_upsert(mr_index_writer *writer, const mr_index_entry *entry, mr_error *err);
mr_status mr_index_delete(mr_index_writer *writer, mr_str index, mr_str id, mr_error *err);
/* Deletes the documents in which any value of the top-level field has this text. */
mr_status mr_index_delete_matching(mr_index_writer *writer, mr_str index, mr_str field,
                                   mr_str value, mr_error *err);

#endif
