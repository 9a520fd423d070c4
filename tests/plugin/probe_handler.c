/* ProbeHandler: a short file becomes one document, named after it. */
#include "probes.h"

typedef struct {
    mr_str field;
} handler;

static const mr_option options[] = {
    PROBE_OPTION("field", FIELD, handler, field),
    {0},
};

static mr_status read_file(const void *self, mr_input *input, mr_publisher *publisher,
                           mr_error *err)
{
    MR_TRY(mr_input_want(input, 100, err));
    mr_doc *doc = mr_doc_new(mr_publisher_arena(publisher), mr_str_from(mr_input_file_name(input)));
    MR_TRY(mr_doc_set_text(doc, ((const handler *)self)->field, mr_input_window(input), err));
    return mr_publish(publisher, doc, err);
}

const mr_handler_def probe_handler = {
    .component = {MR_HANDLER_ABI, .name = "ProbeHandler", .options = options,
                  .size = sizeof(handler)},
    .read = read_file,
};
