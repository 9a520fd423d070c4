/* Reading one of FileConnector's files, on whichever thread is to do it. */
#include "connectors/file_reader.h"

#include "connectors/file_document.h"
#include "connectors/local_path.h"

mr_str mr_file_extension(mr_str path)
{
    const char *end = path.ptr + path.len;
    const char *p = end;
    while (p[-1] != '.' && p[-1] != '/')
        p--;
    return mr_str_between(p[-1] == '.' ? p : end, end);
}

mr_status mr_file_fail(mr_str path, mr_publisher *publisher, mr_error *err)
{
    mr_buf uri = {0};
    mr_status status = mr_publish_failure(publisher, mr_file_uri(&uri, path), NULL, err, err);
    mr_buf_free(&uri);
    return status;
}

static bool find_namesake(const void *context, mr_buf *uri)
{
    const mr_found_file *file = context;
    const mr_file_connector *connector = file->connector;
    return mr_roots_find_namesake(&connector->roots, file->root, file->path.ptr, &connector->filter,
                                  uri);
}

/* The end of the URI that stands for the path below the root, which has as many segments. */
static const char *stem_of(const mr_found_file *file, mr_str uri)
{
    const char *stem = uri.ptr + uri.len;
    for (const char *p = file->path.ptr + file->root->stem_start - 1; p; p = strchr(p + 1, '/'))
        stem = memrchr(uri.ptr, '/', (size_t)(stem - uri.ptr));
    return stem + 1;
}

static mr_status read_with_handler(const mr_found_file *file, const mr_handler *handler, mr_str uri,
                                   mr_publisher *publisher, mr_error *err)
{
    mr_origin origin = {uri.ptr, stem_of(file, uri), find_namesake, file};
    mr_input *input;
    MR_TRY(mr_input_open(&origin, file->path.ptr, publisher, &input, NULL, err));
    mr_status status = mr_handler_read(handler, input, publisher, err);
    mr_input_close(input);
    return status;
}

static mr_status read_whole(const mr_found_file *file, mr_str uri, mr_publisher *publisher,
                            mr_error *err)
{
    const mr_file_connector *connector = file->connector;
    mr_file_info info;
    if (file->link || !connector->files.get_content)
        MR_TRY(mr_file_examine(file->path.ptr, false, &info, err));
    if (!connector->files.get_content)
        return mr_file_publish_document(publisher, connector->id_prefix, uri, &info, MR_STR_NONE,
                                        err);

    mr_origin origin = {uri.ptr};
    mr_input *input;
    mr_file_info target;
    mr_str content;

    MR_TRY(mr_input_open(&origin, file->path.ptr, publisher, &input, &target, err));
    mr_status status = mr_input_read_all(input, target.size, &connector->limits, &content, err);
    if (status == MR_OK)
        status = mr_file_publish_document(publisher, connector->id_prefix, uri,
                                          file->link ? &info : &target, content, err);
    mr_input_close(input);
    return status;
}

mr_status mr_file_read(const mr_found_file *file, mr_publisher *publisher, mr_error *err)
{
    mr_buf uri = {0};
    mr_file_uri(&uri, file->path);
    const mr_handler *handler =
        mr_handlers_find(file->connector->handlers, mr_file_extension(file->path));
    mr_status status = handler ? read_with_handler(file, handler, mr_buf_str(&uri), publisher, err)
                               : read_whole(file, mr_buf_str(&uri), publisher, err);
    mr_buf_free(&uri);
    return status == MR_ERR_DOCUMENT ? mr_file_fail(file->path, publisher, err) : status;
}

/* A record is a path with its NUL, and its number says whether that is a link. */
static mr_status decode_path(const void *state, void **local, const mr_record *record,
                             mr_publisher *publisher, mr_error *err)
{
    mr_found_file file = *(const mr_found_file *)state;
    file.path = (mr_str){record->bytes.ptr, record->bytes.len - 1};
    file.link = record->number;
    return mr_file_read(&file, publisher, err);
}

mr_source *mr_file_source_open(const mr_file_connector *connector, const mr_root *root,
                               mr_publisher *publisher)
{
    static const mr_decoder decoder = {.decode = decode_path, .free_state = g_free};
    mr_found_file *state = g_new(mr_found_file, 1);
    *state = (mr_found_file){connector, root};
    return mr_source_open(publisher, root->location.ptr, &decoder, state);
}

mr_status mr_file_read_on_worker(const mr_found_file *file, mr_source *source,
                                 mr_publisher *publisher, mr_error *err)
{
    mr_record record = {{file->path.ptr, file->path.len + 1}, .number = file->link};
    return mr_publish_record(publisher, source, &record, err);
}
