#include "stages/files/file_field.h"

const mr_option mr_file_field_options[] = {
    {.name = "filePathField",
     .type = MR_OPT_FIELD,
     .default_value = "file_path",
     .help = "Field that holds the file's path, URI or `classpath:name`. Documents without "
             "it pass unchanged.",
     .offset = offsetof(mr_file_fields, path_field)},
    {.name = "fileContentField",
     .type = MR_OPT_FIELD,
     .default_value = "file_content",
     .help = "Field for the file's bytes.",
     .offset = offsetof(mr_file_fields, content_field)},
    {0},
};

mr_status mr_file_fields_location(const mr_file_fields *fields, mr_doc *doc, const char **location,
                                  mr_error *err)
{
    const mr_value *value = mr_doc_first(doc, fields->path_field);
    mr_str text = mr_value_text(value, mr_doc_arena(doc));
    *location = value ? mr_arena_copy(mr_doc_arena(doc), text).ptr : NULL;
    if (value && (!mr_value_is_scalar(value) || strlen(*location) < text.len))
        return mr_fail(err, MR_ERR_DOCUMENT, "field '%s' is %s that is not a path",
                       fields->path_field.ptr, mr_value_type_name(value));
    return MR_OK;
}

mr_status mr_file_fields_open(const mr_file_fields *fields, const mr_origin *origin,
                              mr_arena *arena, mr_input **input, uint64_t *size, mr_error *err)
{
    mr_store_call call = {fields->cancel, arena};
    mr_stream stream;
    if (mr_stores_open(fields->stores, &call, mr_str_from(origin->name), &stream, size, err) !=
        MR_OK)
        return mr_error_prefix(err, "field '%s', %s", fields->path_field.ptr, origin->name);
    *input = mr_input_from_stream(origin, &stream);
    return MR_OK;
}
