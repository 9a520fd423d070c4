/* Calling Solr: failing over between nodes, and telling what an error means. */
#include "clients/solr/client.h"

#include "base/clock.h"
#include "clients/solr/zookeeper.h"

/* The flags spare a newer Solr from describing every collection; an older one ignores them. */
#define CLUSTER_STATUS "/admin/collections?action=CLUSTERSTATUS&includeAll=false&liveNodes=true"

enum {
    DEFAULT_CHECK_TIMEOUT_MS = 10 * 1000,
    UNAVAILABLE = 503,
};

/* For calls that ask little of a server, so that one that hangs is soon given up. */
static int64_t check_timeout(const mr_solr *solr)
{
    return solr->settings.connect_timeout ? solr->settings.connect_timeout
                                          : DEFAULT_CHECK_TIMEOUT_MS;
}

static bool contains(mr_str text, const char *part)
{
    return text.len && memmem(text.ptr, text.len, part, strlen(part));
}

/* The Java class at the root of an error. */
static mr_str root_cause(const mr_value *error, mr_arena *arena)
{
    const mr_value *pairs = mr_solr_member(error, "metadata");
    for (size_t i = 0; i + 1 < mr_value_count(pairs); i += 2)
        if (mr_str_equal(mr_value_text(mr_value_at(pairs, i), arena), MR_STR("root-error-class")))
            return mr_value_text(mr_value_at(pairs, i + 1), arena);
    mr_str trace = mr_solr_text(error, "trace", arena);
    const char *end = trace.len ? memchr(trace.ptr, ':', trace.len) : NULL;
    return end ? mr_str_between(trace.ptr, end) : MR_STR_NONE;
}

/* Solr answers 500 both when a document trips it up and when it cannot reach another node, its
   disk or ZooKeeper. Only the first is a reason to give up on a document. */
static bool is_outage(mr_str cause)
{
    static const char *const signs[] = {
        "DistributedUpdatesAsync",
        "java.net.",
        "java.nio.",
        "IOException",
        "EOFException",
        "EofException",
        "Timeout",
        "Closed",
        "Interrupted",
        "zookeeper",
        "RejectedExecution",
        "OutOfMemory",
    };
    for (size_t i = 0; i < MR_COUNT(signs); i++)
        if (contains(cause, signs[i]))
            return true;
    return false;
}

/* Puts Solr's reason in place of the start of its reply. */
static void explain(const mr_solr_target *target, const mr_solr_node *node, const mr_value *reply,
                    mr_error *err)
{
    const mr_value *error = mr_solr_member(reply, "error");
    mr_str reason = mr_solr_text(error, "msg", target->arena);
    if (!reason.len)
        reason = mr_solr_text(error, "trace", target->arena);
    /* What comes before this names the node that passed the request on. */
    static const char relayed[] = "Remote error message: ";
    const char *inner =
        reason.len ? memmem(reason.ptr, reason.len, relayed, strlen(relayed)) : NULL;
    if (inner)
        reason = mr_str_between(inner + strlen(relayed), reason.ptr + reason.len);
    if (err->http_status == 401 && !reason.len)
        reason = MR_STR("it wants other credentials (userName and password)");
    if (reason.len)
        (void)g_snprintf(err->message, sizeof err->message, "Solr returned HTTP %d: %s",
                         err->http_status, mr_http_quote(node->http, target->arena, reason));
    if (err->http_status == 500 && is_outage(root_cause(error, target->arena)))
        err->http_status = UNAVAILABLE;
}

static bool is_unavailable(int http_status)
{
    return http_status == MR_NO_REPLY || (http_status >= 502 && http_status <= 504);
}

static mr_status exchange(const mr_solr_target *target, const mr_solr_node *node,
                          const mr_http_call *call, const mr_value **reply, mr_error *err)
{
    mr_http_reply sent;
    mr_status status = mr_http_send(node->http, call, target->arena, &sent, err);
    if (status == MR_OK && target->body) {
        *target->body = sent.body;
        return MR_OK;
    }
    MR_TRY(mr_http_read_json(node->http, status, &sent, target->arena, reply, err));
    const mr_value *code = mr_solr_member(mr_solr_member(*reply, "responseHeader"), "status");
    /* Real-time get alone has no header. */
    if (code ? mr_value_as_int(code) == 0 : mr_solr_member(*reply, "response") != NULL)
        return MR_OK;
    return mr_fail_service(err, MR_NO_REPLY, "the reply from %s does not have Solr's status 0",
                           node->url);
}

static mr_status call_node(const mr_solr_target *target, const mr_solr_node *node,
                           mr_http_call call, const mr_value **reply, bool *is_down, mr_error *err)
{
    call.base = node->url;
    call.cancel = target->solr->cancel;
    mr_status status = exchange(target, node, &call, reply, err);
    /* Such as a certificate that is only for the configured name. */
    if (status == MR_ERR_FATAL && node->is_spare)
        status = mr_fail_service(err, MR_NO_REPLY, "%s",
                                 mr_arena_copy(target->arena, mr_str_from(err->message)).ptr);
    *is_down = status == MR_ERR_SERVICE && is_unavailable(err->http_status);
    mr_solr_nodes_report(target->solr->nodes, node, !*is_down);
    if (status == MR_ERR_SERVICE)
        explain(target, node, *reply, err);
    return status;
}

mr_status mr_solr_call_server(const mr_solr_target *target, const mr_http_call *call,
                              const mr_value **reply, mr_error *err)
{
    mr_solr_nodes *nodes = target->solr->nodes;
    const mr_solr_node *node = mr_solr_nodes_pick(nodes, true);
    *reply = NULL;
    if (!node)
        return mr_fail_service(err, MR_NO_REPLY, "ZooKeeper lists no live Solr node");
    for (size_t others = mr_solr_nodes_count(nodes) - 1;; others--) {
        bool is_down;
        int64_t started = mr_now();
        mr_status status = call_node(target, node, *call, reply, &is_down, err);
        if (!is_down || !others || !(node = mr_solr_nodes_pick(nodes, false)))
            return status;
        if (target->unanswered_for)
            *target->unanswered_for = MAX(*target->unanswered_for, mr_now() - started);
        mr_log(MR_LOG_WARN, "Solr", "%s; trying %s.", err->message, node->url);
    }
}

static bool says_it_is_no_cloud(mr_status status, const mr_error *err)
{
    return status == MR_ERR_SERVICE && strstr(err->message, "not running in SolrCloud");
}

mr_status mr_solr_discover(const mr_solr_target *target, mr_error *err)
{
    mr_solr *solr = target->solr;
    const mr_http_settings *settings = &solr->settings;
    mr_solr_cluster cluster;
    bool uses_tls;
    if (solr->zk_hosts.count) {
        MR_TRY(mr_solr_read_zookeeper(solr->zk_hosts, check_timeout(solr), target->arena, &cluster,
                                      err));
        uses_tls = cluster.scheme.ptr
                       ? mr_str_equal_nocase(cluster.scheme, MR_STR("https"))
                       : settings->ca_certificate.ptr || settings->client_certificate.ptr ||
                             settings->accept_invalid_certificate;
    } else {
        const mr_value *reply;
        mr_http_call call = {"GET", CLUSTER_STATUS, .timeout = check_timeout(solr)};
        mr_status status = mr_solr_call_server(target, &call, &reply, err);
        if (says_it_is_no_cloud(status, err))
            return mr_fail(err, MR_ERR_FATAL,
                           "this Solr is not a cloud; remove solr.useCloudClient");
        MR_TRY(status);
        cluster.live_nodes = mr_solr_member(mr_solr_member(reply, "cluster"), "live_nodes");
        uses_tls = g_str_has_prefix(mr_http_url(solr->http), "https:");
    }
    mr_solr_nodes_set_live(solr->nodes, solr->http, uses_tls ? MR_STR("https") : MR_STR("http"),
                           cluster.live_nodes);
    return MR_OK;
}

static void discover_if_due(const mr_solr_target *target)
{
    mr_error err;
    if (target->solr->is_cloud && mr_solr_nodes_claim_discovery(target->solr->nodes) &&
        mr_solr_discover(&(mr_solr_target){target->solr, .arena = target->arena}, &err) != MR_OK)
        mr_log(MR_LOG_DEBUG, "Solr", "Keeping the list of nodes: %s.", err.message);
}

mr_status mr_solr_look_up(const mr_solr_target *target, mr_solr_presence *presence, mr_error *err)
{
    discover_if_due(target);
    mr_str path =
        mr_arena_printf(target->arena, "/admin/collections?action=CLUSTERSTATUS&collection=%.*s",
                        MR_STR_ARG(target->collection));
    mr_http_call call = {"GET", path.ptr, .timeout = check_timeout(target->solr)};
    const mr_value *reply;
    mr_status status = mr_solr_call_server(target, &call, &reply, err);
    *presence = status == MR_OK                    ? MR_SOLR_PRESENT
                : says_it_is_no_cloud(status, err) ? MR_SOLR_NOT_A_CLOUD
                                                   : MR_SOLR_ABSENT;
    return status == MR_ERR_SERVICE && err->http_status == 400 ? MR_OK : status;
}

static mr_status fail_as_missing(const mr_solr_target *target, mr_error *err)
{
    const mr_solr *solr = target->solr;
    bool is_default =
        solr->default_collection.ptr && mr_str_equal(target->collection, solr->default_collection);
    if (!target->collection.len)
        return mr_fail(err, MR_ERR_FATAL,
                       "there is no Solr core at %s; its URL usually ends in /solr/NAME",
                       mr_http_url(solr->http));
    return mr_fail(err, is_default ? MR_ERR_FATAL : MR_ERR_DOCUMENT,
                   "Solr has no collection or core '%.*s'%s", MR_STR_ARG(target->collection),
                   solr->in_block ? "" : "; indexer.createIndex can create it");
}

static mr_status require_in_cloud(const mr_solr_target *target, mr_error *err)
{
    mr_solr_presence presence;
    MR_TRY(mr_solr_look_up(&(mr_solr_target){target->solr, target->collection, target->arena},
                           &presence, err));
    return presence == MR_SOLR_PRESENT ? MR_OK : fail_as_missing(target, err);
}

mr_status mr_solr_call_collection(const mr_solr_target *target, mr_http_call call,
                                  const mr_value **reply, mr_error *err)
{
    mr_solr *solr = target->solr;
    discover_if_due(target);
    call.path = mr_arena_printf(target->arena, "%s%.*s%s", target->collection.len ? "/" : "",
                                MR_STR_ARG(target->collection), call.path)
                    .ptr;
    mr_status status = mr_solr_call_server(target, &call, reply, err);
    /* Solr leaves a path that it does not know to Jetty, which may refuse the method instead. */
    if (status != MR_ERR_SERVICE || (err->http_status != 404 && err->http_status != 405))
        return status;
    if (!solr->is_cloud)
        return fail_as_missing(target, err);
    /* A cloud also says this of a collection whose replicas are down, or on the move. */
    MR_TRY(require_in_cloud(target, err));
    return mr_fail_service(err, UNAVAILABLE, "Solr has the collection, but nothing answers at %s",
                           call.path);
}

mr_status mr_solr_call(const mr_solr_target *target, const char *handler, mr_str json,
                       const mr_value **reply, mr_error *err)
{
    return mr_solr_call_collection(
        target, (mr_http_call){json.ptr ? "POST" : "GET", handler, .body = json}, reply, err);
}

mr_status mr_solr_search(const mr_solr_target *target, const char *handler, const GString *form,
                         const mr_value **reply, mr_error *err)
{
    /* Solr would expand a ${name} in any value. Only a leader is sure to be up to date. */
    mr_str path = mr_arena_printf(
        target->arena, "%s?wt=json&expandMacros=false&shards.preference=replica.leader:true",
        handler);
    mr_http_call call = {"POST", path.ptr, .content_type = "application/x-www-form-urlencoded",
                         .body = {form->str, form->len}};
    return mr_solr_call_collection(target, call, reply, err);
}

void mr_solr_add_parameter(GString *form, mr_arena *arena, const char *name, mr_str value)
{
    g_string_append_printf(form, "%s%s=%s", form->len ? "&" : "", name,
                           mr_url_escape(arena, value));
}

mr_status mr_solr_check(const mr_solr_target *target, mr_error *err)
{
    const mr_value *reply;
    bool is_cloud = target->solr->is_cloud;
    mr_http_call call = {"GET", "/admin/ping?wt=json", .timeout = check_timeout(target->solr)};
    if (target->collection.ptr)
        return is_cloud ? require_in_cloud(target, err)
                        : mr_solr_call_collection(target, call, &reply, err);
    call.path = is_cloud ? CLUSTER_STATUS : "/admin/info/system?wt=json";
    return mr_solr_call_server(target, &call, &reply, err);
}
