/* Base64Decode: turn base64 text into bytes. */
#include "millrace/text.h"
#include "stages/common/rewrite.h"

typedef struct {
    mr_str input;
    mr_str output;
} base64_decode;

static const mr_option options[] = {
    {.name = "inputField",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field whose first text is decoded. A null gives null.",
     .offset = offsetof(base64_decode, input)},
    {.name = "outputField",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field to write, replacing any value it has.",
     .offset = offsetof(base64_decode, output)},
    {0},
};

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const base64_decode *stage = self;
    const mr_value *first = mr_value_at(mr_doc_get(doc, stage->input), 0);
    if (first && mr_value_kind(first) == MR_NULL)
        return mr_doc_set(doc, stage->output, first, err);
    mr_str text = mr_text_to_rewrite(doc, stage->input, stage->output);
    if (!text.ptr)
        return MR_OK;
    mr_arena *arena = mr_doc_arena(doc);
    return mr_doc_set(doc, stage->output,
                      mr_value_bytes(arena, mr_base64_decode_leniently(arena, text)), err);
}

const mr_stage_def mr_stage_base64_decode = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "Base64Decode",
            .summary = "Decode base64, standard or URL-safe, into bytes. Other characters are "
                       "passed over, and padding is optional.",
            .example = "inputField: attachment, outputField: file_content",
            .options = options,
            .size = sizeof(base64_decode),
        },
    .process = process,
};
