/* A file as a record, for a worker to read: its entry, its key with a NUL, and any content. */
#include "connectors/file_reader.h"

static mr_status read_rest(void *state, char *bytes, size_t capacity, size_t *count, bool *ended,
                           mr_error *err)
{
    mr_str *rest = state;
    *count = MIN(capacity, rest->len);
    memcpy(bytes, rest->ptr, *count);
    *rest = mr_str_between(rest->ptr + *count, rest->ptr + rest->len);
    *ended = !rest->len;
    return MR_OK;
}

static mr_status decode_file(const void *state, void **local, const mr_record *record,
                             mr_publisher *publisher, mr_error *err)
{
    mr_found_file file = *(const mr_found_file *)state;
    mr_str *key = &file.entry.path.key;
    memcpy(&file.entry, record->bytes.ptr, sizeof file.entry);
    key->ptr = record->bytes.ptr + sizeof file.entry;
    file.entry.tag = NULL;
    mr_str content = mr_str_between(key->ptr + key->len + 1, record->bytes.ptr + record->bytes.len);
    if (record->number)
        file.content = (mr_stream){read_rest, NULL, &content, content.len};
    return mr_file_read(&file, publisher, err);
}

mr_source *mr_file_source_open(const mr_file_connector *connector, const mr_root *root,
                               mr_publisher *publisher)
{
    static const mr_decoder decoder = {.decode = decode_file, .free_state = g_free};
    mr_found_file *state = g_new(mr_found_file, 1);
    *state = (mr_found_file){connector, root};
    return mr_source_open(publisher, root->location.ptr, &decoder, state);
}

mr_status mr_file_read_on_worker(const mr_found_file *file, mr_source *source,
                                 mr_publisher *publisher, mr_error *err)
{
    const mr_stream *content = &file->content;
    mr_str key = file->entry.path.key;
    size_t length = sizeof file->entry + key.len + 1;
    size_t capacity = length + content->size_hint;
    char *bytes = mr_arena_alloc(mr_publisher_arena(publisher), capacity);
    memcpy(bytes, &file->entry, sizeof file->entry);
    memcpy(bytes + sizeof file->entry, key.ptr, key.len + 1);
    for (size_t count = 0; length < capacity; length += count)
        MR_TRY(content->read(content->state, bytes + length, capacity - length, &count,
                             &(bool){false}, err));
    mr_record record = {{bytes, length}, .number = content->read != NULL};
    return mr_publish_record(publisher, source, &record, err);
}
