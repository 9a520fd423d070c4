/* TrimWhitespace: strip white space from both ends of texts. */
#include "millrace/text.h"
#include "stages/common/pairs.h"

typedef struct {
    mr_str_list fields;
} trim_whitespace;

static const mr_option options[] = {
    {.name = "fields",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .non_empty = true,
     .help = "Fields to trim in place. Numbers and booleans become text.",
     .offset = offsetof(trim_whitespace, fields)},
    {0},
};

static mr_status trim(void *self, mr_str text, mr_builder *out, mr_error *err)
{
    mr_builder_add_text(out, mr_text_trim(text));
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const trim_whitespace *stage = self;
    mr_pairs in_place = {stage->fields, stage->fields, MR_UPDATE_OVERWRITE};
    return mr_pairs_map(&in_place, doc, trim, self, err);
}

const mr_stage_def mr_stage_trim_whitespace = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "TrimWhitespace",
            .summary = "Strip spaces and control characters from both ends of each value.",
            .example = "fields: [title, description]",
            .options = options,
            .size = sizeof(trim_whitespace),
        },
    .process = process,
};
