/* WordCount: a stage. */
#include <millrace/stage.h>

typedef struct {
    mr_str source;
    mr_str dest;
} word_count;

/* This table validates the config, fills the struct, and is what `millrace describe` shows. */
static const mr_option options[] = {
    {.name = "source",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field whose first text is read.",
     .offset = offsetof(word_count, source)},
    {.name = "dest",
     .type = MR_OPT_FIELD,
     .default_value = "words",
     .help = "Field for the number of words.",
     .offset = offsetof(word_count, dest)},
    {0},
};

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const word_count *stage = self;
    const mr_value *value = mr_doc_first(doc, stage->source);
    if (!value)
        return MR_OK;
    if (mr_value_kind(value) != MR_STRING)
        return mr_fail(err, MR_ERR_DOCUMENT, "field '%s' is %s, expected text", stage->source.ptr,
                       mr_value_type_name(value));

    mr_str text = mr_doc_text(doc, stage->source);
    int64_t words = 0;
    for (size_t i = 0; i < text.len; i++)
        words += text.ptr[i] != ' ' && (i == 0 || text.ptr[i - 1] == ' ');
    /* Values live in the document's arena, so there is nothing to free. */
    return mr_doc_set(doc, stage->dest, mr_value_int(mr_doc_arena(doc), words), err);
}

const mr_stage_def word_count_stage = {
    .component = {MR_STAGE_ABI, .name = "WordCount", .summary = "Count the words of a text.",
                  .example = "source: body", .options = options, .size = sizeof(word_count)},
    .process = process,
};
