/* Reading one of FileConnector's files, on whichever thread is to do it. */
#include "connectors/file_reader.h"

#include "connectors/file_document.h"
#include "formats/encoding.h"
#include "formats/packed/packed.h"
#include "millrace/text.h"

/* Whatever its size, a file may unpack to this much more than maxExpansion allows. */
static const uint64_t free_expansion = (uint64_t)32 << 20;

/* A file, or something inside one. */
typedef struct {
    const mr_found_file *file;
    mr_publisher *publisher;
    mr_buf uri;
    mr_file_info info;
    mr_allowance allowance;
} reading;

mr_status mr_file_fail(const mr_store_path *path, mr_publisher *publisher, mr_error *err)
{
    mr_buf uri = {0};
    mr_status status = mr_publish_failure(publisher, mr_store_uri(&uri, path), NULL, err, err);
    mr_buf_free(&uri);
    return status;
}

static bool find_namesake(const void *context, mr_buf *uri)
{
    const mr_found_file *file = context;
    const mr_file_connector *connector = file->connector;
    return mr_roots_find_namesake(&connector->roots, file->root, &file->entry.path,
                                  &connector->filter, uri);
}

/* The input has the reading's present name. */
static mr_input *input_of(const reading *self, const mr_stream *stream)
{
    mr_origin origin = {self->uri.data, self->uri.data + self->file->root->uri_stem_start,
                        find_namesake, self->file};
    return mr_input_from_stream(&origin, stream);
}

/* Windows writes names in its code page. Escapes, unlike U+FFFD, keep them and their ids apart. */
static void append_name(mr_buf *uri, mr_str name)
{
    for (size_t valid; (valid = mr_utf8_valid_prefix(name)) < name.len;) {
        mr_buf_append(uri, (mr_str){name.ptr, valid});
        mr_buf_printf(uri, "%%%02X", (uint8_t)name.ptr[valid]);
        name = mr_str_between(name.ptr + valid + 1, name.ptr + name.len);
    }
    mr_buf_append(uri, name);
}

/* Its `uri` is to be freed. */
static reading inside(const reading *outer, mr_str name, const char *suffix)
{
    reading inner = *outer;
    inner.uri = (mr_buf){0};
    mr_buf_printf(&inner.uri, "%s!", outer->uri.data);
    append_name(&inner.uri, name);
    mr_buf_append(&inner.uri, mr_str_from(suffix));
    *mr_buf_reserve(&inner.uri, 1) = '\0';
    return inner;
}

static mr_status publish_whole(const reading *self, mr_str content, mr_error *err)
{
    return mr_file_publish_document(self->publisher, self->file->connector->id_prefix,
                                    mr_buf_str(&self->uri), &self->info, content, err);
}

/* Without `has_size`, the size is what the input turns out to hold. */
static mr_status read_plain(reading *self, const mr_handler *handler, mr_input *input,
                            bool has_size, mr_error *err)
{
    const mr_file_connector *connector = self->file->connector;
    if (handler)
        return mr_handler_read(handler, input, self->publisher, err);
    mr_str content = MR_STR_NONE;
    if (connector->files.get_content)
        MR_TRY(mr_input_read_all(input, self->info.size, &connector->limits, &content, err));
    while (!has_size && (!mr_input_ended(input) || mr_input_window(input).len)) {
        MR_TRY(mr_input_fill(input, err));
        self->info.size += mr_input_window(input).len;
        mr_input_consume(input, mr_input_window(input).len);
    }
    return publish_whole(self, content, err);
}

/* macOS puts each file's attributes into an archive as an entry of their own. */
static mr_status read_unless_attributes(reading *self, const mr_archive_entry *entry,
                                        mr_input *input, mr_error *err)
{
    if (g_str_has_prefix(mr_input_file_name(input), "._")) {
        MR_TRY(mr_input_want(input, MR_APPLE_DOUBLE.len, err));
        if (mr_str_starts_with(mr_input_window(input), MR_APPLE_DOUBLE))
            return MR_OK;
    }
    mr_str extension = mr_file_extension(mr_str_from(entry->name));
    return read_plain(self, mr_handlers_find(self->file->connector->handlers, extension), input,
                      entry->has_size, err);
}

static mr_status read_entry(reading *self, const mr_archive_entry *entry, mr_error *err)
{
    if (!*entry->name)
        return mr_fail(err, MR_ERR_DOCUMENT, "an entry has no name, or a malformed one");
    const mr_file_filter *filter = &self->file->connector->filter;
    bool taken;
    MR_TRY(mr_file_filter_takes_name(filter, entry->name, &taken, err));
    if (!taken ||
        (filter->has_max_age && mr_file_filter_is_too_old(filter, &entry->info, g_get_real_time())))
        return MR_OK;
    self->info = entry->info;
    mr_input *input = input_of(self, &entry->content);
    mr_status status = read_unless_attributes(self, entry, input, err);
    mr_input_close(input);
    return status;
}

static mr_status read_entries(const reading *self, mr_archive *archive, mr_error *err)
{
    for (;;) {
        mr_archive_entry entry;
        MR_TRY(mr_archive_next(archive, &entry, err));
        if (!entry.name)
            return MR_OK;
        reading inner = inside(self, mr_str_from(entry.name), "");
        mr_status status = read_entry(&inner, &entry, err);
        if (status == MR_ERR_DOCUMENT && mr_archive_is_broken(archive))
            mr_error_prefix(err, "from entry '%s' on", inner.uri.data + self->uri.len + 1);
        else if (status == MR_ERR_DOCUMENT)
            status = mr_publish_failure(self->publisher, inner.uri.data, NULL, err, err);
        mr_buf_free(&inner.uri);
        MR_TRY(status);
    }
}

static mr_status read_archive(const reading *self, mr_input *input, mr_error *err)
{
    mr_archive *archive;
    MR_TRY(mr_archive_open(input, self->allowance, &archive, err));
    mr_status status = read_entries(self, archive, err);
    mr_archive_close(archive);
    return status;
}

/* `input` is NULL when nothing is wanted of it. */
static mr_status read_compressed(const reading *self, const mr_file_plan *plan, mr_input *input,
                                 mr_error *err)
{
    mr_stream stream = {0};
    if (input)
        MR_TRY(mr_decompress(input, self->allowance, &stream, err));
    reading inner = inside(self, plan->inner_name, plan->is_short_for_tar ? ".tar" : "");
    mr_input *plain = input_of(&inner, &stream);
    mr_status status = plan->is_archive ? read_archive(self, plain, err)
                                        : read_plain(&inner, plan->handler, plain, true, err);
    mr_input_close(plain);
    mr_buf_free(&inner.uri);
    return status;
}

static mr_allowance allowance_for(const mr_file_connector *connector, const mr_file_info *info)
{
    uint64_t most;
    if (!info->regular ||
        !g_uint64_checked_mul(&most, info->size, (uint64_t)connector->files.max_expansion) ||
        !g_uint64_checked_add(&most, most, free_expansion))
        most = UINT64_MAX;
    return (mr_allowance){most, "fileOptions.maxExpansion"};
}

static mr_status open_file(reading *self, mr_entry *entry, mr_input **input, mr_error *err)
{
    mr_stream stream = self->file->content;
    if (!stream.read)
        MR_TRY(mr_store_open(entry, mr_run_stop_signal(mr_publisher_run(self->publisher)), &stream,
                             err));
    self->allowance = allowance_for(self->file->connector, &entry->info);
    *input = input_of(self, &stream);
    mr_input_report_to(*input, self->publisher);
    return MR_OK;
}

static mr_status read_file(reading *self, mr_error *err)
{
    const mr_file_connector *connector = self->file->connector;
    mr_entry entry = self->file->entry;
    mr_file_plan plan = mr_file_plan_for(connector, entry.path.key);
    bool is_read = connector->files.get_content || mr_file_plan_opens(&plan);
    bool keeps_own_info = !is_read || entry.kind == MR_ENTRY_LINK;
    if (keeps_own_info)
        MR_TRY(mr_store_describe(&entry, err));
    self->info = entry.info;
    mr_input *input = NULL;
    if (is_read)
        MR_TRY(open_file(self, &entry, &input, err));
    if (!keeps_own_info)
        self->info = entry.info;

    mr_status status = plan.is_compressed ? read_compressed(self, &plan, input, err)
                       : plan.is_archive  ? read_archive(self, input, err)
                                          : read_plain(self, plan.handler, input, true, err);
    if (input)
        mr_input_close(input);
    return status;
}

mr_status mr_file_read(const mr_found_file *file, mr_publisher *publisher, mr_error *err)
{
    reading self = {file, publisher};
    mr_store_uri(&self.uri, &file->entry.path);
    mr_status status = read_file(&self, err);
    if (status == MR_ERR_DOCUMENT)
        status = mr_publish_failure(publisher, self.uri.data, NULL, err, err);
    mr_buf_free(&self.uri);
    return status;
}
