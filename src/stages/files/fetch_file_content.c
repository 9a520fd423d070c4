/* FetchFileContent: read the file that a document names. */
#include "stages/files/file_field.h"

typedef struct {
    mr_file_fields fields;
    mr_limits limits;
} fetch_file_content;

static const mr_option options[] = {
    {.type = MR_OPT_GROUP,
     .options = mr_file_field_options,
     .offset = offsetof(fetch_file_content, fields)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    fetch_file_content *stage = self;
    stage->fields.stores = mr_setup_stores(setup);
    stage->limits = *mr_setup_limits(setup);
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    ((fetch_file_content *)self)->fields.cancel = mr_run_cancel(run);
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const fetch_file_content *stage = self;
    mr_arena *arena = mr_doc_arena(doc);
    mr_origin origin = {0};
    MR_TRY(mr_file_fields_location(&stage->fields, doc, &origin.name, err));
    if (!origin.name)
        return MR_OK;

    mr_input *input;
    uint64_t size;
    mr_str content;
    MR_TRY(mr_file_fields_open(&stage->fields, &origin, arena, &input, &size, err));
    mr_status status = mr_input_read_all(input, size, &stage->limits, &content, err);
    if (status == MR_OK)
        status = mr_doc_set(doc, stage->fields.content_field,
                            mr_value_bytes(arena, mr_arena_copy(arena, content)), err);
    else
        mr_error_prefix(err, "%s", origin.name);
    mr_input_close(input);
    return status;
}

const mr_stage_def mr_stage_fetch_file_content = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "FetchFileContent",
            .summary = "Read the file that a field names into another field, as bytes.",
            .example = "filePathField: attachment_path, fileContentField: attachment",
            .options = options,
            .size = sizeof(fetch_file_content),
            .prepare = prepare,
        },
    .start = start,
    .process = process,
};
