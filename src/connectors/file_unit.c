#include "connectors/file_unit.h"

void mr_file_unit_describe(mr_file_unit *file, const mr_entry *entry, mr_publisher *publisher)
{
    file->unit = (mr_unit){0};
    if (!mr_publisher_has_ledger(publisher))
        return;
    mr_file_info info = entry->info;
    bool is_local = mr_store_is_local(entry->path.store);
    if (is_local && (mr_file_examine(entry->path.key.ptr, true, &info, &(mr_error){0}) != MR_OK ||
                     !info.regular))
        return;
    /* Programs can set a modification time back, but not this one. */
    file->changed = info.changed;
    mr_str tag = is_local ? (mr_str){(const char *)&file->changed, sizeof file->changed}
                          : mr_str_from(entry->tag);
    file->unit = (mr_unit){mr_str_from(mr_store_uri(&file->uri, &entry->path)), info.modified,
                           info.size, tag};
}

void mr_file_unit_clear(mr_file_unit *file)
{
    mr_buf_free(&file->uri);
}
