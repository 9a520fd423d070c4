/* ApplyFileHandlers: emit the records of a document's file as its children. */
#include "millrace/handler.h"
#include "stages/files/file_field.h"

typedef struct {
    const mr_config *block;
    mr_file_fields fields;
    const mr_handlers *handlers;
} apply_file_handlers;

static const mr_option options[] = {
    {.name = "fileHandlers",
     .type = MR_OPT_CONFIG,
     .required = true,
     .non_empty = true,
     .help = "Extensions and their handlers, as for FileConnector. A file with any other extension "
             "is passed over.",
     .offset = offsetof(apply_file_handlers, block)},
    {.type = MR_OPT_GROUP,
     .options = mr_file_field_options,
     .offset = offsetof(apply_file_handlers, fields)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    apply_file_handlers *stage = self;
    stage->fields.stores = mr_setup_stores(setup);
    stage->handlers = mr_setup_handlers(setup, stage->block);
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    ((apply_file_handlers *)self)->fields.cancel = mr_run_cancel(run);
    return MR_OK;
}

static mr_status open_content(const apply_file_handlers *stage, mr_doc *doc,
                              const mr_origin *origin, mr_input **input, mr_error *err)
{
    const mr_value *content = mr_doc_first(doc, stage->fields.content_field);
    if (!content)
        return mr_file_fields_open(&stage->fields, origin, mr_doc_arena(doc), input, &(uint64_t){0},
                                   err);
    mr_str bytes = mr_value_as_bytes(content, mr_doc_arena(doc));
    if (!bytes.ptr)
        return mr_fail(err, MR_ERR_DOCUMENT, "field '%s' is %s, expected bytes or base64",
                       stage->fields.content_field.ptr, mr_value_type_name(content));
    *input = mr_input_from_bytes(origin, bytes);
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const apply_file_handlers *stage = self;
    mr_origin origin = {0};
    MR_TRY(mr_file_fields_location(&stage->fields, doc, &origin.name, err));
    const char *dot = origin.name ? strrchr(origin.name, '.') : NULL;
    const mr_handler *handler =
        dot ? mr_handlers_find(stage->handlers, mr_str_from(dot + 1)) : NULL;
    if (!handler)
        return MR_OK;

    /* By the file's name alone, rows without ids of 2023/a.csv and 2024/a.csv would collide. */
    origin.stem = origin.name;
    mr_input *input = NULL;
    MR_TRY(open_content(stage, doc, &origin, &input, err));
    mr_status status = mr_handler_emit(handler, input, doc, err);
    mr_input_close(input);
    return status;
}

const mr_stage_def mr_stage_apply_file_handlers = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ApplyFileHandlers",
            .summary = "Emit a child for each record of a document's file, which is read from the "
                       "content field if there is one. A record without an id gets the file's "
                       "location and its number.",
            .example = "fileHandlers { csv { idField: sku }, json {} }",
            .options = options,
            .size = sizeof(apply_file_handlers),
            .prepare = prepare,
        },
    .start = start,
    .process = process,
};
