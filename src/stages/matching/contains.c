/* Contains: mark the documents that hold one of some keywords. */
#include "stages/matching/term_search.h"

typedef struct {
    mr_str_list keywords;
    mr_str_list fields;
    mr_str output;
    mr_str value;
    bool ignore_case;
    const mr_term_set *terms;
    mr_term_search *search;
} contains;

static const mr_option options[] = {
    {.name = "contains",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .non_empty = true,
     .help = "Words or phrases to look for. One counts only with no letter on either side of it.",
     .offset = offsetof(contains, keywords)},
    {.name = "fields",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .help = "Fields to search, in all of their values.",
     .offset = offsetof(contains, fields)},
    {.name = "output",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field to write when a keyword is found, replacing any value it has.",
     .offset = offsetof(contains, output)},
    {.name = "value",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "Text to write.",
     .offset = offsetof(contains, value)},
    {.name = "ignoreCase",
     .type = MR_OPT_BOOL,
     .default_value = "true",
     .help = "Find keywords in any letter case.",
     .offset = offsetof(contains, ignore_case)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    contains *stage = self;
    stage->terms = mr_term_set_of(setup, "contains", stage->keywords,
                                  stage->ignore_case ? MR_CASE_FOLDED : MR_CASE_KEPT);
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    contains *stage = self;
    stage->search = mr_term_search_new(stage->terms, MR_BESIDE_NON_ALPHABETIC);
    return MR_OK;
}

static mr_status stop(void *self, mr_error *err)
{
    contains *stage = self;
    mr_term_search_free(stage->search);
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const contains *stage = self;
    mr_arena *arena = mr_doc_arena(doc);
    for (size_t field = 0; field < stage->fields.count; field++) {
        const mr_value *values = mr_doc_get(doc, stage->fields.items[field]);
        for (size_t i = 0; i < mr_value_count(values); i++) {
            mr_str text = mr_value_text(mr_value_at(values, i), arena);
            if (text.len && mr_term_search_find(stage->search, text, true, arena).count)
                return mr_doc_set_text(doc, stage->output, stage->value, err);
        }
    }
    return MR_OK;
}

const mr_stage_def mr_stage_contains = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "Contains",
            .summary = "Set a field when any of some keywords occurs as a whole word.",
            .example = "contains: [recall, \"safety notice\"], fields: [title, body], "
                       "output: flag, value: review",
            .options = options,
            .size = sizeof(contains),
            .prepare = prepare,
        },
    .start = start,
    .stop = stop,
    .process = process,
};
