/* QueryOpensearch: run a search template with a document's fields, and keep part of the reply. */
#include <glib.h>

#include "millrace/json.h"
#include "stages/lookups/search_lookup.h"

typedef struct {
    mr_search_lookup lookup;
    mr_str template_name;
    mr_str template_text;
    mr_str_list required;
    mr_str_list optional;
    mr_str pointer_text;
    mr_str destination;
    int64_t concurrency;
    const mr_value *request; /* Without its params. */
    const mr_value *pointer; /* Its unescaped steps. */
} query_opensearch;

static const mr_option options[] = {
    {.name = "opensearch",
     .type = MR_OPT_OBJECT,
     .required = true,
     .options = mr_search_lookup_options,
     .help = "The OpenSearch or Elasticsearch cluster, and the index to search.",
     .offset = offsetof(query_opensearch, lookup)},
    {.name = "templateName",
     .type = MR_OPT_STRING,
     .help = "The id of a stored search template.",
     .offset = offsetof(query_opensearch, template_name)},
    {.name = "searchTemplate",
     .type = MR_OPT_STRING,
     .help = "In place of templateName: the JSON body of a search template request.",
     .offset = offsetof(query_opensearch, template_text)},
    {.name = "requiredParamNames",
     .type = MR_OPT_STRING_LIST,
     .help = "Fields to send as params. A document without one gets queryOpensearchError instead.",
     .offset = offsetof(query_opensearch, required)},
    {.name = "optionalParamNames",
     .type = MR_OPT_STRING_LIST,
     .help = "Fields to send as params where present.",
     .offset = offsetof(query_opensearch, optional)},
    {.name = "opensearchResponsePath",
     .type = MR_OPT_STRING,
     .default_value = "\"\"",
     .help = "A JSON Pointer to the part of the reply to keep. If it is not there, null is set.",
     .offset = offsetof(query_opensearch, pointer_text)},
    {.name = "destinationField",
     .type = MR_OPT_FIELD,
     .default_value = "response",
     .help = "Field to set.",
     .offset = offsetof(query_opensearch, destination)},
    MR_CONCURRENCY_OPTION("48", offsetof(query_opensearch, concurrency)),
    {0},
};

static void prepare_request(query_opensearch *stage, mr_setup *setup)
{
    mr_arena *arena = mr_setup_arena(setup);
    mr_json_scan scan = {.max_depth = (size_t)mr_setup_limits(setup)->max_depth};
    mr_error err;
    if (!stage->template_name.ptr == !stage->template_text.ptr)
        mr_setup_error(setup, NULL, "give exactly one of 'templateName' and 'searchTemplate'");
    else if (stage->template_name.ptr)
        stage->request = mr_value_with_member(arena, mr_value_empty_object(), MR_STR("id"),
                                              mr_value_string(arena, stage->template_name));
    else if (mr_json_parse(arena, stage->template_text, &scan, &stage->request, &err) != MR_OK)
        mr_setup_error(setup, "searchTemplate", "'searchTemplate' is not JSON: %s", err.message);
    else if (mr_value_kind(stage->request) != MR_OBJECT)
        mr_setup_error(setup, "searchTemplate", "'searchTemplate' must be a JSON object");
}

static void prepare_pointer(query_opensearch *stage, mr_setup *setup)
{
    const char *text = stage->pointer_text.ptr;
    if (*text && *text != '/')
        mr_setup_error(setup, "opensearchResponsePath",
                       "a JSON Pointer starts with '/', as in /hits/hits/0/_source");
    mr_builder steps = {mr_setup_arena(setup)};
    for (const char *end; *text == '/'; text = end) {
        end = strchrnul(++text, '/');
        g_autoptr(GString) step = g_string_new_len(text, end - text);
        g_string_replace(step, "~1", "/", 0);
        g_string_replace(step, "~0", "~", 0);
        mr_builder_add_text(&steps, mr_arena_copy(steps.arena, mr_str_from(step->str)));
    }
    stage->pointer = mr_builder_array(&steps);
}

static void prepare(void *self, mr_setup *setup)
{
    query_opensearch *stage = self;
    prepare_request(stage, setup);
    prepare_pointer(stage, setup);
    mr_search_lookup_prepare(&stage->lookup, "OpenSearch", setup, "opensearch");
    mr_setup_overlap(setup, (size_t)stage->concurrency);
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    ((query_opensearch *)self)->lookup.cluster.cancel = mr_run_cancel(run);
    return MR_OK;
}

/* Returns whether the document has them all. */
static bool add_params(mr_builder *params, mr_doc *doc, mr_str_list names)
{
    size_t found = 0;
    for (size_t i = 0; i < names.count; i++) {
        const mr_value *value = mr_doc_get(doc, names.items[i]);
        if (value)
            mr_builder_add_member(params, names.items[i], value);
        found += value != NULL;
    }
    return found == names.count;
}

static const mr_value *step_into(const mr_value *value, mr_str step)
{
    if (mr_value_kind(value) != MR_ARRAY)
        return mr_value_member(value, step);
    guint64 index;
    bool is_index = g_ascii_string_to_unsigned(step.ptr, 10, 0, G_MAXINT, &index, NULL) &&
                    (step.len == 1 || *step.ptr != '0');
    return is_index && index < mr_value_count(value) ? mr_value_at(value, index) : NULL;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    query_opensearch *stage = self;
    mr_arena *arena = mr_doc_arena(doc);
    mr_builder params = {arena};
    if (!add_params(&params, doc, stage->required))
        return mr_doc_set_text(doc, MR_STR("queryOpensearchError"),
                               MR_STR("A requiredField was missing."), err);
    add_params(&params, doc, stage->optional);

    const mr_value *request =
        mr_value_with_member(arena, stage->request, MR_STR("params"), mr_builder_object(&params));
    mr_cluster_reply reply;
    MR_TRY(mr_search_lookup_ask(&stage->lookup, "/_search/template", request, arena, &reply, err));
    const mr_value *part = reply.json;
    for (size_t i = 0; part && i < mr_value_count(stage->pointer); i++)
        part = step_into(part, mr_value_text(mr_value_at(stage->pointer, i), arena));
    return mr_doc_set(doc, stage->destination, part ? part : mr_value_null(), err);
}

const mr_stage_def mr_stage_query_opensearch = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "QueryOpensearch",
            .summary =
                "Run a search template with a document's fields, and keep part of the reply.",
            .example = "opensearch { url: \"http://localhost:9200\", index: parks }, "
                       "templateName: by_name, requiredParamNames: [name], "
                       "opensearchResponsePath: \"/hits/total/value\"",
            .options = options,
            .size = sizeof(query_opensearch),
            .prepare = prepare,
        },
    .start = start,
    .process = process,
};
