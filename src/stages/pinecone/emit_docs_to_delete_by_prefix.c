/* EmitDocsToDeleteByPrefix: turn a document's deletion into deletions of its Pinecone vectors. */
#include <glib.h>

#include "millrace/stage.h"
#include "stages/pinecone/connection.h"

typedef struct {
    mr_pinecone_settings settings;
    mr_str marker_field;
    mr_str marker_value;
    mr_str add_prefix;
    bool drop_original;
    const mr_value *namespaces;
    int64_t retry_timeout;
    mr_pinecone *pinecone;
    /* Each worker's own. */
    const mr_pinecone_index *index;
    mr_cancel *cancel;
    mr_arena *page_arena;
} prefix_deleter;

static const mr_option options[] = {
    {.type = MR_OPT_GROUP,
     .options = mr_pinecone_options,
     .offset = offsetof(prefix_deleter, settings)},
    {.name = "deletionMarkerField",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "The field that marks a deletion. Give the indexer the same one.",
     .offset = offsetof(prefix_deleter, marker_field)},
    {.name = "deletionMarkerFieldValue",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "The value that marks a deletion. Other documents pass unchanged.",
     .offset = offsetof(prefix_deleter, marker_value)},
    {.name = "addPrefix",
     .type = MR_OPT_STRING,
     .default_value = "\"\"",
     .help = "What follows the document's id in the prefix. Give the separator of your chunk ids: "
             "without one, doc1 also finds the vectors of doc10.",
     .offset = offsetof(prefix_deleter, add_prefix)},
    {.name = "dropOriginal",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Drop the marked document.",
     .offset = offsetof(prefix_deleter, drop_original)},
    {.name = "namespaces",
     .type = MR_OPT_MAP,
     .non_empty = true,
     .default_value = "{" MR_PINECONE_NAMESPACE ": \"\"}",
     .help = "Its keys are the namespaces to look in.",
     .offset = offsetof(prefix_deleter, namespaces)},
    {.name = "retryTimeout",
     .type = MR_OPT_DURATION,
     .default_value = "5m",
     .min = "0",
     .tuning = true,
     .help = "How long to keep trying for one page of ids before the run stops.",
     .offset = offsetof(prefix_deleter, retry_timeout)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    prefix_deleter *stage = self;
    if (mr_field_is_reserved(stage->marker_field))
        mr_setup_error(setup, "deletionMarkerField", "'%s' is a reserved field",
                       stage->marker_field.ptr);
    stage->pinecone = mr_setup_pinecone(setup, &stage->settings, NULL);
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    prefix_deleter *stage = self;
    stage->cancel = mr_run_cancel(run);
    MR_TRY(mr_pinecone_open(stage->pinecone, stage->cancel, &stage->index, err));
    if (mr_value_member(mr_value_member(stage->index->description, MR_STR("spec")), MR_STR("pod")))
        return mr_fail(err, MR_ERR_FATAL,
                       "the Pinecone index '%s' is pod-based; only a serverless one lists its ids",
                       stage->index->name);
    stage->page_arena = mr_arena_new();
    return MR_OK;
}

static mr_status stop(void *self, mr_error *err)
{
    prefix_deleter *stage = self;
    mr_arena_free(stage->page_arena);
    return MR_OK;
}

typedef struct {
    const prefix_deleter *stage;
    const char *path;
    const mr_value *json;
} page;

static mr_status fetch_page(void *data, mr_error *err)
{
    page *wanted = data;
    const prefix_deleter *stage = wanted->stage;
    mr_arena_reset(stage->page_arena);
    mr_http_call call = {"GET", wanted->path, stage->index->url, .cancel = stage->cancel};
    mr_status status =
        mr_pinecone_call(stage->pinecone, &call, stage->page_arena, &wanted->json, err);
    if (status == MR_ERR_SERVICE && !mr_http_status_is_transient(err->http_status) &&
        (err->http_status == 400 || err->http_status > 407))
        return err->status = MR_ERR_DOCUMENT;
    return status;
}

static mr_status emit_page(const prefix_deleter *stage, mr_doc *doc, mr_str prefix,
                           const mr_value *json, mr_error *err)
{
    const mr_value *vectors = mr_value_member(json, MR_STR("vectors"));
    for (size_t i = 0; i < mr_value_count(vectors); i++) {
        const mr_value *listed = mr_value_member(mr_value_at(vectors, i), MR_STR("id"));
        mr_str id = mr_value_text(listed, stage->page_arena);
        if (!mr_str_starts_with(id, prefix))
            continue;
        mr_doc *deletion = mr_doc_new(mr_emit_arena(doc), id);
        MR_TRY(mr_doc_set_text(deletion, stage->marker_field, stage->marker_value, err));
        MR_TRY(mr_emit(doc, deletion, err));
    }
    return MR_OK;
}

/* Pinecone takes no prefix with a space, so it is asked for what comes before the first one. */
static mr_str first_page_path(mr_arena *arena, mr_str name_space, mr_str prefix)
{
    mr_str asked = {prefix.ptr, 0};
    while (asked.len < prefix.len && g_ascii_isgraph(prefix.ptr[asked.len]))
        asked.len++;
    return mr_arena_printf(arena, "/vectors/list?namespace=%s%s%s",
                           mr_url_escape(arena, name_space), asked.len ? "&prefix=" : "",
                           mr_url_escape(arena, asked));
}

static mr_status emit_namespace(const prefix_deleter *stage, mr_doc *doc, mr_str name_space,
                                mr_str prefix, mr_error *err)
{
    const char *first_path = first_page_path(mr_doc_arena(doc), name_space, prefix).ptr;
    g_autofree char *path = g_strdup(first_path);
    for (;;) {
        page current = {stage, path};
        MR_TRY(mr_retry(fetch_page, &current, stage->retry_timeout, stage->cancel, err));
        MR_TRY(emit_page(stage, doc, prefix, current.json, err));
        const mr_value *pagination = mr_value_member(current.json, MR_STR("pagination"));
        mr_str token =
            mr_value_text(mr_value_member(pagination, MR_STR("next")), stage->page_arena);
        if (!token.len)
            return MR_OK;
        g_autofree char *previous = path;
        path = g_strconcat(first_path, "&paginationToken=", mr_url_escape(stage->page_arena, token),
                           NULL);
        if (g_str_equal(path, previous))
            return mr_fail(err, MR_ERR_DOCUMENT, "Pinecone's list of ids repeats a page");
    }
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const prefix_deleter *stage = self;
    mr_str marker = mr_doc_text(doc, stage->marker_field);
    if (!marker.ptr || !mr_str_equal(marker, stage->marker_value))
        return MR_OK;

    mr_str prefix = mr_arena_concat(mr_doc_arena(doc), mr_doc_id(doc), stage->add_prefix);
    bool can_match = mr_pinecone_check_id(prefix, err) == MR_OK;
    for (size_t i = 0; can_match && i < mr_value_member_count(stage->namespaces); i++)
        MR_TRY(emit_namespace(stage, doc, mr_value_member_name(stage->namespaces, i), prefix, err));
    if (stage->drop_original)
        mr_doc_drop(doc);
    return MR_OK;
}

const mr_stage_def mr_stage_emit_docs_to_delete_by_prefix = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "EmitDocsToDeleteByPrefix",
            .summary = "For a deletion, emit a deletion of each Pinecone vector whose id starts "
                       "with the document's.",
            .example = "apiKey: my-key, index: articles, addPrefix: \"-\", "
                       "deletionMarkerField: deleted, deletionMarkerFieldValue: true",
            .options = options,
            .size = sizeof(prefix_deleter),
            .prepare = prepare,
        },
    .start = start,
    .stop = stop,
    .process = process,
};
