/* MatchQuery: list the stored queries that a document matches. */
#include "millrace/stage.h"
#include "millrace/text.h"
#include "stages/matching/query/query.h"

typedef struct {
    const mr_value *name;
    const mr_query *query;
} named_query;

typedef struct {
    mr_str_list fields;
    const mr_value *entries;
    mr_str matched_queries_field;
    named_query *queries;
    size_t query_count;
} match_query;

static const mr_option options[] = {
    {.name = "fields",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .non_empty = true,
     .help = "Fields that queries can search, in all of their values. The first is the default.",
     .offset = offsetof(match_query, fields)},
    {.name = "queries",
     .type = MR_OPT_LIST,
     .required = true,
     .non_empty = true,
     .help = "Objects that map names to queries in Lucene's classic syntax. A repeated name "
             "replaces the earlier query.",
     .offset = offsetof(match_query, entries)},
    {.name = "matchedQueriesField",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "List to which the name of each matching query is added, in the order given.",
     .offset = offsetof(match_query, matched_queries_field)},
    {0},
};

/* One object with the members of all the entries. */
static const mr_value *merge_entries(const mr_value *entries, mr_setup *setup)
{
    mr_builder merged = {mr_setup_arena(setup)};
    for (size_t i = 0; i < mr_value_count(entries); i++) {
        const mr_value *entry = mr_value_at(entries, i);
        if (mr_value_kind(entry) != MR_OBJECT)
            mr_setup_error(setup, "queries", "entry %zu of queries is %s, expected { name: query }",
                           i + 1, mr_value_type_name(entry));
        for (size_t m = 0; m < mr_value_member_count(entry); m++)
            mr_builder_add_member(&merged, mr_value_member_name(entry, m),
                                  mr_value_member_at(entry, m));
    }
    return mr_builder_object(&merged);
}

static const mr_query *compile(const match_query *stage, mr_str name, const mr_value *text,
                               mr_setup *setup)
{
    mr_arena *arena = mr_setup_arena(setup);
    mr_parsed_query parsed = {0};
    mr_error err;
    if (!mr_value_is_scalar(text))
        mr_setup_error(setup, "queries", "query '%.*s' is %s, expected text", MR_STR_ARG(name),
                       mr_value_type_name(text));
    else if (mr_query_parse(arena, mr_value_text(text, arena), stage->fields, &parsed, &err))
        mr_setup_error(setup, "queries", "query '%.*s' %s", MR_STR_ARG(name), err.message);
    else if (parsed.unsearched_field.ptr)
        mr_setup_warn(setup, "queries",
                      "query '%.*s' finds nothing in '%.*s', which is not one of fields",
                      MR_STR_ARG(name), MR_STR_ARG(parsed.unsearched_field));
    return parsed.query;
}

static void prepare(void *self, mr_setup *setup)
{
    match_query *stage = self;
    mr_arena *arena = mr_setup_arena(setup);
    if (mr_text_is_blank(stage->matched_queries_field))
        mr_setup_error(setup, "matchedQueriesField", "matchedQueriesField must not be blank");
    const mr_value *texts = merge_entries(stage->entries, setup);
    stage->query_count = mr_value_member_count(texts);
    stage->queries = mr_arena_alloc(arena, stage->query_count * sizeof *stage->queries);
    for (size_t i = 0; i < stage->query_count; i++) {
        mr_str name = mr_value_member_name(texts, i);
        stage->queries[i] =
            (named_query){mr_value_string(arena, name),
                          compile(stage, name, mr_value_member_at(texts, i), setup)};
    }
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const match_query *stage = self;
    mr_query_subject subject = mr_query_subject_of(doc, stage->fields);
    /* Queries may search the field that is written, so all run before it changes. */
    mr_builder matched = {mr_doc_arena(doc)};
    for (size_t i = 0; i < stage->query_count; i++) {
        if (mr_query_matches(stage->queries[i].query, &subject))
            mr_builder_add(&matched, stage->queries[i].name);
    }
    const mr_value *names = mr_builder_array(&matched);
    for (size_t i = 0; i < mr_value_count(names); i++)
        MR_TRY(mr_doc_add(doc, stage->matched_queries_field, mr_value_at(names, i), err));
    return MR_OK;
}

const mr_stage_def mr_stage_match_query = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "MatchQuery",
            .summary =
                "Test each document against named Lucene queries, and list those it matches.",
            .example = "fields: [body, title], matchedQueriesField: topics, queries: "
                       "[{ energy: \"solar OR wind*\" }, { recalls: \"+title:recall -rumour\" }]",
            .options = options,
            .size = sizeof(match_query),
            .prepare = prepare,
        },
    .process = process,
};
