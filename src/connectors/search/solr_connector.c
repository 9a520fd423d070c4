/* SolrConnector: the results of a query, by a cursor, between two lists of update requests. */
#include "clients/solr/client.h"
#include "connectors/connectors.h"
#include "connectors/search/pager.h"
#include "millrace/sync.h"
#include "millrace/text.h"

typedef struct {
    mr_solr solr;
    const mr_value *parameters;
    mr_str id_field;
    mr_str_list pre_actions;
    mr_str_list post_actions;
    bool uses_xml;

    mr_pager pager;
    mr_str prefix;
    const char *query; /* The form, but for the cursor. */
    bool keeps_version;
    char *cursor;
} solr_connector;

static const mr_option options[] = {
    {.name = "solr",
     .type = MR_OPT_OBJECT,
     .required = true,
     .options = mr_solr_options,
     .help = "The server, and the collection or core.",
     .offset = offsetof(solr_connector, solr)},
    {.name = "solrParams",
     .type = MR_OPT_MAP,
     .help = "The query's parameters; a list repeats one. By default q is *:* and rows, the size "
             "of a page, is 1000. Without this key, only the actions run.",
     .offset = offsetof(solr_connector, parameters)},
    {.name = "idField",
     .type = MR_OPT_FIELD,
     .default_value = "id",
     .help = "The field that gives the id, and ends the sort. Usually the schema's uniqueKey.",
     .offset = offsetof(solr_connector, id_field)},
    {.name = "preActions",
     .type = MR_OPT_STRING_LIST,
     .help = "Bodies to post to /update first. {runId} stands for the run's id.",
     .offset = offsetof(solr_connector, pre_actions)},
    {.name = "postActions",
     .type = MR_OPT_STRING_LIST,
     .help = "The same, once every result is indexed or dead-lettered.",
     .offset = offsetof(solr_connector, post_actions)},
    {.name = "useXml",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "The actions are XML, not JSON.",
     .offset = offsetof(solr_connector, uses_xml)},
    MR_RETRY_TIMEOUT_OPTION(offsetof(solr_connector, pager.patience)),
    {0},
};

/* The query */

/* A config reads the key `facet.field` as an object inside an object. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void add_parameter(GString *form, mr_arena *arena, mr_str name, const mr_value *value)
{
    for (size_t i = 0; i < mr_value_member_count(value); i++)
        add_parameter(form, arena,
                      mr_arena_printf(arena, "%.*s.%.*s", MR_STR_ARG(name),
                                      MR_STR_ARG(mr_value_member_name(value, i))),
                      mr_value_member_at(value, i));
    for (size_t i = 0; i < mr_value_count(value); i++)
        if (mr_value_is_scalar(mr_value_at(value, i)))
            mr_solr_add_parameter(form, arena, mr_url_escape(arena, name),
                                  mr_value_text(mr_value_at(value, i), arena));
}

/* The values of a parameter that lists fields, joined by commas. */
static const char *joined(const solr_connector *connector, const char *name, mr_arena *arena)
{
    const mr_value *values = mr_solr_member(connector->parameters, name);
    mr_str all = MR_STR("");
    for (size_t i = 0; i < mr_value_count(values); i++) {
        mr_str text = mr_value_text(mr_value_at(values, i), arena);
        all = mr_arena_printf(arena, "%s%s%.*s", all.ptr, all.len ? "," : "", MR_STR_ARG(text));
    }
    return all.ptr;
}

static bool lists(const char *list, const char *field)
{
    g_auto(GStrv) words = g_strsplit_set(list, ", \t\n", -1);
    return g_strv_contains((const char *const *)words, field);
}

static const char *build_query(const solr_connector *connector, mr_setup *setup)
{
    static const char *const own[] = {"cursorMark", "wt", "omitHeader", NULL};
    mr_arena *arena = mr_setup_arena(setup);
    const mr_value *given = connector->parameters;
    g_autoptr(GString) form = g_string_new("omitHeader=false");
    for (size_t i = 0; i < mr_value_member_count(given); i++) {
        mr_str name = mr_arena_copy(arena, mr_value_member_name(given, i));
        if (g_strv_contains(own, name.ptr))
            mr_setup_warn(setup, "solrParams", "'%s' is ignored: the connector sets it", name.ptr);
        else if (!g_str_equal(name.ptr, "sort"))
            add_parameter(form, arena, name, mr_value_member_at(given, i));
    }
    if (!mr_solr_member(given, "q"))
        mr_solr_add_parameter(form, arena, "q", MR_STR("*:*"));
    if (!mr_solr_member(given, "rows"))
        mr_solr_add_parameter(form, arena, "rows", MR_STR("1000"));
    else if (mr_value_as_int(mr_solr_member(given, "rows")) < 1 &&
             mr_value_is_scalar(mr_solr_member(given, "rows")))
        mr_setup_error(setup, "solrParams.rows", "is the size of a page, so it must be 1 or more");
    mr_str sort = mr_str_from(joined(connector, "sort", arena));
    if (!lists(sort.ptr, connector->id_field.ptr))
        sort = mr_arena_printf(arena, "%s%s%s asc", sort.ptr, sort.len ? "," : "",
                               connector->id_field.ptr);
    mr_solr_add_parameter(form, arena, "sort", sort);
    return mr_arena_copy(arena, (mr_str){form->str, form->len}).ptr;
}

/* Pages */

static mr_status read_page(solr_connector *connector, mr_str body, mr_error *err)
{
    mr_pager *pager = &connector->pager;
    mr_doc *reply;
    mr_doc *response;
    if (mr_pager_parse(pager, body, pager->arena, &reply, err) != MR_OK ||
        mr_pager_parse(pager, mr_pager_member(reply, "response"), pager->arena, &response, err) !=
            MR_OK)
        return mr_error_prefix(err, "Solr's reply is not a page of results");
    const mr_value *header = mr_doc_get(reply, MR_STR("responseHeader"));
    mr_str partial = mr_solr_text(header, "partialResults", pager->arena);
    if (partial.len && !mr_str_equal(partial, MR_STR("false")))
        return mr_fail_service(err, MR_NO_REPLY,
                               "Solr gave partial results: a shard is down, or time ran out");
    mr_str next = mr_doc_text(reply, MR_STR("nextCursorMark"));
    pager->hits = mr_pager_member(response, "docs");
    if (!next.len || *pager->hits.ptr != '[')
        return mr_fail(err, MR_ERR_FATAL, "Solr's reply lacks its documents or nextCursorMark");
    pager->is_last = mr_str_equal(next, mr_str_from(connector->cursor));
    g_free(connector->cursor);
    connector->cursor = g_strndup(next.ptr, next.len);
    return MR_OK;
}

static mr_status fetch_page(mr_pager *pager, mr_error *err)
{
    solr_connector *connector = pager->connector;
    mr_str body = MR_STR("");
    mr_solr_target target = {&connector->solr, connector->solr.default_collection, pager->arena,
                             &body};
    g_autoptr(GString) form = g_string_new(connector->query);
    mr_solr_add_parameter(form, pager->arena, "cursorMark", mr_str_from(connector->cursor));
    const mr_value *unread;
    MR_TRY(mr_solr_search(&target, "/select", form, &unread, err));
    return read_page(connector, body, err);
}

static mr_status decode_hit(const void *state, void **local, const mr_record *record,
                            mr_publisher *publisher, mr_error *err)
{
    const solr_connector *connector = state;
    mr_arena *arena = mr_publisher_arena(publisher);
    mr_doc *hit;
    MR_TRY(mr_pager_parse(&connector->pager, record->bytes, arena, &hit, err));
    mr_str id = mr_doc_text(hit, connector->id_field);
    if (!id.len)
        return mr_fail(err, MR_ERR_DOCUMENT, "the result has no '%s' (idField); is it in fl?",
                       connector->id_field.ptr);
    mr_doc *doc = mr_doc_new(arena, mr_arena_concat(arena, connector->prefix, id));
    mr_str stored;
    for (size_t cursor = 0; mr_doc_next_field(hit, &cursor, &stored);) {
        mr_str name = mr_text_lower(arena, stored);
        /* Another Solr would take a _version_ for a condition, and refuse the document. */
        if (mr_str_equal(stored, connector->id_field) || mr_field_is_reserved(name) ||
            (!connector->keeps_version && mr_str_equal(name, MR_STR("_version_"))))
            continue;
        MR_TRY(mr_doc_update(doc, name, MR_UPDATE_APPEND, mr_doc_get(hit, stored), err));
    }
    return mr_publish(publisher, doc, err);
}

static void prepare(void *self, mr_setup *setup)
{
    static const mr_decoder decoder = {.decode = decode_hit};
    solr_connector *connector = self;
    mr_solr *solr = &connector->solr;
    mr_arena *arena = mr_setup_arena(setup);
    mr_solr_setup(solr, setup, true);
    if (solr->http && !solr->default_collection.ptr)
        mr_setup_error(setup, "solr", "no collection is named; set 'defaultCollection'");
    if (!connector->parameters &&
        (mr_setup_has(setup, "pipeline") ||
         !(connector->pre_actions.items || connector->post_actions.items)))
        mr_setup_error(setup, NULL, "'solrParams' is missing; solrParams {} reads every document");
    mr_setup_lists_source(setup);
    connector->prefix = mr_setup_id_prefix(setup);
    connector->query = build_query(connector, setup);
    connector->keeps_version = lists(joined(connector, "fl", arena), "_version_");
    mr_str collection = solr->default_collection;
    connector->pager = (mr_pager){
        collection.len ? mr_arena_printf(arena, "Solr collection '%s'", collection.ptr).ptr
                       : "Solr",
        connector->pager.patience,
        mr_setup_limits(setup),
        fetch_page,
        .decoder = &decoder,
        .connector = connector,
    };
}

/* Running */

static mr_status find_nodes(solr_connector *connector, mr_run *run, mr_error *err)
{
    connector->solr.cancel = mr_run_stop_signal(run);
    if (!connector->solr.zk_hosts.count)
        return MR_OK;
    mr_solr_target target = {&connector->solr, .arena = mr_arena_new()};
    mr_status status = mr_solr_discover(&target, err);
    mr_arena_free(target.arena);
    return status;
}

static mr_status run_actions(solr_connector *connector, const char *key, mr_str_list actions,
                             mr_run *run, mr_error *err)
{
    if (actions.count)
        MR_TRY(find_nodes(connector, run, err));
    for (size_t i = 0; i < actions.count; i++) {
        g_autoptr(GString) body = g_string_new(actions.items[i].ptr);
        g_string_replace(body, "{runId}", mr_run_id(run), 0);
        mr_http_call call = {"POST", "/update?wt=json",
                             .content_type = connector->uses_xml ? "text/xml" : "text/json",
                             .body = {body->str, body->len}};
        mr_solr_target target = {&connector->solr, connector->solr.default_collection,
                                 mr_arena_new()};
        const mr_value *reply;
        mr_status status = mr_solr_call_collection(&target, call, &reply, err);
        mr_arena_free(target.arena);
        if (status != MR_OK)
            return mr_error_prefix(err, "%s: %s[%zu]", connector->pager.name, key, i);
    }
    return MR_OK;
}

static mr_status pre_execute(void *self, mr_run *run, mr_error *err)
{
    solr_connector *connector = self;
    return run_actions(connector, "preActions", connector->pre_actions, run, err);
}

static mr_status execute(void *self, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    solr_connector *connector = self;
    if (!publisher || !connector->parameters)
        return MR_OK;
    MR_TRY(find_nodes(connector, run, err));
    connector->cursor = g_strdup("*");
    mr_status status = mr_pager_run(&connector->pager, publisher, err);
    g_clear_pointer(&connector->cursor, g_free);
    return status;
}

static mr_status post_execute(void *self, mr_run *run, mr_error *err)
{
    solr_connector *connector = self;
    if (!connector->pager.was_cut_short)
        return run_actions(connector, "postActions", connector->post_actions, run, err);
    if (connector->post_actions.count)
        mr_log(MR_LOG_WARN, "SolrConnector", "postActions are not run: not all results were read.");
    return MR_OK;
}

const mr_connector_def mr_connector_solr = {
    .component =
        {
            MR_CONNECTOR_ABI,
            .name = "SolrConnector",
            .summary = "Publish the results of a Solr query, and send updates before and after.",
            .example = "solr { url: [\"http://localhost:8983/solr/products\"] },\n"
                       "solrParams { q: \"inStock:true\", fl: \"id,title\" }",
            .options = options,
            .size = sizeof(solr_connector),
            .prepare = prepare,
        },
    .pre_execute = pre_execute,
    .execute = execute,
    .post_execute = post_execute,
    .pipeline_optional = true,
};
