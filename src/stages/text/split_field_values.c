/* SplitFieldValues: cut texts into several values. */
#include "millrace/text.h"
#include "stages/common/pairs.h"
#include "stages/common/regex_options.h"

typedef struct {
    mr_str input;
    mr_str output;
    mr_str delimiter;
    bool trim;
    const mr_regex *regex;
    mr_matcher *matcher;
} split_field_values;

static const mr_option options[] = {
    {.name = "inputField",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field whose values are split.",
     .offset = offsetof(split_field_values, input)},
    {.name = "outputField",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "List field that the pieces are added to. If it is inputField, they replace it.",
     .offset = offsetof(split_field_values, output)},
    {.name = "delimiter",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "Regular expression to split at. Empty pieces at the end are left out.",
     .offset = offsetof(split_field_values, delimiter)},
    {.name = "trimWhitespace",
     .type = MR_OPT_BOOL,
     .required = true,
     .help = "Strip white space from both ends of each piece.",
     .offset = offsetof(split_field_values, trim)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    split_field_values *stage = self;
    stage->regex = mr_prepare_regex(setup, "delimiter", stage->delimiter, (mr_regex_flags){0});
    if (mr_str_equal(stage->delimiter, MR_STR("|")) || mr_str_equal(stage->delimiter, MR_STR(".")))
        mr_setup_warn(setup, "delimiter",
                      "delimiter is a regular expression, so \"%s\" matches everywhere; write "
                      "\"[%s]\" to split at that character",
                      stage->delimiter.ptr, stage->delimiter.ptr);
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    split_field_values *stage = self;
    stage->matcher = mr_matcher_new(stage->regex);
    return MR_OK;
}

static mr_status stop(void *self, mr_error *err)
{
    split_field_values *stage = self;
    mr_matcher_free(stage->matcher);
    return MR_OK;
}

static mr_status split(void *self, mr_str text, mr_builder *out, mr_error *err)
{
    split_field_values *stage = self;
    mr_str_list pieces;
    MR_TRY(mr_matcher_split(stage->matcher, text, &pieces, err));
    for (size_t i = 0; i < pieces.count; i++)
        mr_builder_add_text(out, stage->trim ? mr_text_trim(pieces.items[i]) : pieces.items[i]);
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const split_field_values *stage = self;
    const mr_value *values = mr_stage_input(doc, stage->input);
    bool in_place = mr_str_equal(stage->input, stage->output);
    if (!values || (in_place && mr_value_kind(values) == MR_OBJECT))
        return MR_OK;

    mr_builder out = {mr_doc_arena(doc)};
    const mr_value *earlier = in_place ? NULL : mr_doc_get(doc, stage->output);
    for (size_t i = 0; i < mr_value_count(earlier); i++)
        mr_builder_add(&out, mr_value_at(earlier, i));
    MR_TRY(mr_map_texts(values, in_place, split, self, &out, err));

    if (in_place)
        MR_TRY(mr_doc_remove(doc, stage->output, err));
    const mr_value *results = mr_builder_array(&out);
    if (mr_value_count(results) == mr_value_count(earlier))
        return MR_OK;
    return mr_doc_set(doc, stage->output, results, err);
}

const mr_stage_def mr_stage_split_field_values = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "SplitFieldValues",
            .summary = "Split text into a list of values.",
            .example =
                "inputField: tags, outputField: tags, delimiter: \",\", trimWhitespace: true",
            .options = options,
            .size = sizeof(split_field_values),
            .prepare = prepare,
        },
    .start = start,
    .stop = stop,
    .process = process,
};
