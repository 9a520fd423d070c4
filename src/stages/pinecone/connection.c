/* Reaching Pinecone: its control plane describes an index, and names the host that holds it. */
#include "stages/pinecone/connection.h"

#include <glib.h>
#include <pthread.h>

#include "millrace/json.h"
#include "millrace/text.h"

#define API_VERSION "2026-04"

enum {
    MAX_INDEX_NAME = 45,
    MAX_ID = 512,
    CONNECT_PATIENCE = 2000,
    CREATE_PATIENCE = 5 * 60 * 1000,
};

struct mr_pinecone {
    mr_http *http;
    mr_str default_index;
    const mr_value *definition;
    pthread_mutex_t lock; /* Of the two below. */
    GHashTable *indexes;
    mr_arena *arena;
};

const mr_option mr_pinecone_options[] = {
    {.name = "apiKey",
     .type = MR_OPT_STRING,
     .required = true,
     .non_empty = true,
     .secret = true,
     .help = "The project's API key. Pinecone Local takes any.",
     .offset = offsetof(mr_pinecone_settings, api_key)},
    {.name = "index",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "The name of the index.",
     .offset = offsetof(mr_pinecone_settings, index)},
    {.name = "endpoint",
     .type = MR_OPT_STRING,
     .default_value = "\"https://api.pinecone.io\"",
     .help = "The control plane, which names each index's host. For Pinecone Local, "
             "http://localhost:5080.",
     .offset = offsetof(mr_pinecone_settings, endpoint)},
    {.type = MR_OPT_GROUP,
     .options = mr_http_options,
     .offset = offsetof(mr_pinecone_settings, http)},
    {0},
};

mr_status mr_pinecone_check_index_name(mr_str name, mr_error *err)
{
    bool is_valid = name.len && name.len <= MAX_INDEX_NAME;
    for (size_t i = 0; is_valid && i < name.len; i++)
        is_valid = g_ascii_islower(name.ptr[i]) || g_ascii_isdigit(name.ptr[i]) ||
                   (name.ptr[i] == '-' && i && i + 1 < name.len);
    if (is_valid)
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT,
                   "'%s' cannot name a Pinecone index: use up to %d lower-case letters, digits and "
                   "inner hyphens",
                   mr_text_excerpt(name).text, MAX_INDEX_NAME);
}

mr_status mr_pinecone_check_id(mr_str id, mr_error *err)
{
    if (!mr_text_is_ascii(id) || memchr(id.ptr, '\0', id.len))
        return mr_fail(
            err, MR_ERR_DOCUMENT,
            "the id has a character that Pinecone refuses: it takes only ASCII, less NUL");
    if (id.len > MAX_ID)
        return mr_fail(err, MR_ERR_DOCUMENT, "the id has %zu characters; Pinecone takes at most %d",
                       id.len, MAX_ID);
    return MR_OK;
}

static void release(void *object)
{
    mr_pinecone *pinecone = object;
    pthread_mutex_destroy(&pinecone->lock);
    g_hash_table_unref(pinecone->indexes);
    mr_arena_free(pinecone->arena);
}

mr_pinecone *mr_setup_pinecone(mr_setup *setup, const mr_pinecone_settings *settings,
                               const mr_value *definition)
{
    mr_error err;
    if (mr_pinecone_check_index_name(settings->index, &err) != MR_OK)
        mr_setup_error(setup, "index", "%s", err.message);
    if (settings->http.use_compression)
        mr_setup_error(setup, "useCompression", "Pinecone does not take compressed requests");
    mr_http *http =
        mr_setup_http(setup, "endpoint", "Pinecone", settings->endpoint, &settings->http);
    if (!http)
        return NULL;
    mr_http_add_header(http, setup, "Api-Key", settings->api_key, true);
    mr_http_add_header(http, setup, "X-Pinecone-Api-Version", MR_STR(API_VERSION), false);

    mr_pinecone *pinecone = mr_arena_alloc(mr_setup_arena(setup), sizeof *pinecone);
    *pinecone = (mr_pinecone){.http = http,
                              .default_index = settings->index,
                              .definition = definition,
                              .indexes = g_hash_table_new(g_str_hash, g_str_equal),
                              .arena = mr_arena_new()};
    pthread_mutex_init(&pinecone->lock, NULL);
    mr_setup_defer(setup, release, pinecone);
    return pinecone;
}

static bool was_refused(mr_status status, const mr_error *err, int http_status)
{
    return status == MR_ERR_SERVICE && err->http_status == http_status;
}

mr_status mr_pinecone_call(const mr_pinecone *pinecone, const mr_http_call *call, mr_arena *arena,
                           const mr_value **json, mr_error *err)
{
    mr_status status = mr_http_send_json(pinecone->http, call, arena, json, err);
    /* Only the wording tells these from a missing index and from a rate limit. */
    if (was_refused(status, err, 404) && strstr(err->message, "Namespace not found"))
        return MR_OK;
    if (was_refused(status, err, 402) ||
        (was_refused(status, err, 429) && strstr(err->message, "current month"))) {
        err->status = MR_ERR_FATAL;
        return mr_error_prefix(err, "the Pinecone plan allows no more");
    }
    return status;
}

static const char *text_of(const mr_value *object, const char *member, mr_arena *arena)
{
    mr_str text = mr_value_text(mr_value_member(object, mr_str_from(member)), arena);
    return mr_arena_copy(arena, text).ptr;
}

static mr_status create(const mr_pinecone *pinecone, const char *name, mr_cancel *cancel,
                        mr_arena *arena, mr_error *err)
{
    mr_buf body = {0};
    mr_json_write_value(&body, mr_value_with_member(arena, pinecone->definition, MR_STR("name"),
                                                    mr_value_string(arena, mr_str_from(name))));
    mr_http_call call = {"POST", "/indexes", .body = mr_buf_str(&body), .cancel = cancel};
    const mr_value *reply;
    mr_status status = mr_pinecone_call(pinecone, &call, arena, &reply, err);
    mr_buf_free(&body);

    if (status == MR_OK)
        mr_log(MR_LOG_INFO, "Pinecone", "Created the index '%s'.", name);
    if (status == MR_OK || was_refused(status, err, 409))
        return MR_OK;
    if (status == MR_ERR_SERVICE && !mr_http_status_is_transient(err->http_status))
        err->status = MR_ERR_FATAL;
    return mr_error_prefix(err, "cannot create the index '%s'", name);
}

static mr_status get_description(const mr_pinecone *pinecone, const char *name, mr_cancel *cancel,
                                 mr_arena *arena, const mr_value **description, mr_error *err)
{
    mr_http_call call = {"GET", mr_arena_printf(arena, "/indexes/%s", name).ptr, .cancel = cancel};
    return mr_pinecone_call(pinecone, &call, arena, description, err);
}

static mr_status describe(const mr_pinecone *pinecone, const char *name, mr_cancel *cancel,
                          mr_arena *arena, const mr_value **description, mr_error *err)
{
    mr_status status = get_description(pinecone, name, cancel, arena, description, err);
    if (!was_refused(status, err, 404))
        return status;
    if (!pinecone->definition)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "Pinecone has no index '%s'; indexer.createIndex can create it", name);
    MR_TRY(create(pinecone, name, cancel, arena, err));
    return get_description(pinecone, name, cancel, arena, description, err);
}

static mr_status check_state(const mr_pinecone *pinecone, const char *name, const char *state,
                             mr_error *err)
{
    static const char *const unusable[] = {"Initializing", "InitializationFailed", "Terminating",
                                           "Disabled", NULL};
    if (pinecone->definition && g_str_equal(state, "Initializing"))
        return mr_fail_service(err, 503, "the Pinecone index '%s' is still initializing", name);
    if (g_strv_contains(unusable, state))
        return mr_fail(err, MR_ERR_DOCUMENT, "the Pinecone index '%s' is in the state %s", name,
                       state);
    return MR_OK;
}

/* The key goes to the host that a reply names, so that is https unless the endpoint is plain http
   and the host is on the same machine, as with Pinecone Local. */
static mr_status find_url(const mr_pinecone *pinecone, const char *host, mr_arena *arena,
                          const char **url, mr_error *err)
{
    const char *separator = strstr(host, "://");
    const char *authority = separator ? separator + strlen("://") : host;
    *url = mr_arena_printf(arena, "https://%s", authority).ptr;
    g_autoptr(GUri) named = g_uri_parse(*url, G_URI_FLAGS_NONE, NULL);
    if (!named || !*g_uri_get_host(named) || strpbrk(authority, "@/?#"))
        return mr_fail(err, MR_ERR_FATAL, "Pinecone's description of the index has no usable host");

    g_autoptr(GUri) endpoint = g_uri_parse(mr_http_url(pinecone->http), G_URI_FLAGS_NONE, NULL);
    bool is_local = endpoint && g_str_equal(g_uri_get_scheme(endpoint), "http") &&
                    (g_str_equal(g_uri_get_host(named), g_uri_get_host(endpoint)) ||
                     g_str_equal(g_uri_get_host(named), "localhost"));
    if (is_local && !g_str_has_prefix(host, "https://"))
        *url = mr_arena_printf(arena, "http://%s", authority).ptr;
    else if (g_str_has_prefix(host, "http://"))
        return mr_fail(err, MR_ERR_FATAL,
                       "the index's host is %s, which would get the API key in clear text",
                       mr_text_excerpt(mr_str_from(host)).text);
    return MR_OK;
}

mr_status mr_pinecone_locate(const mr_pinecone *pinecone, mr_str name, mr_cancel *cancel,
                             mr_arena *arena, const char **url, mr_error *err)
{
    const mr_value *description;
    *url = NULL;
    mr_status status =
        get_description(pinecone, mr_arena_copy(arena, name).ptr, cancel, arena, &description, err);
    if (status != MR_OK)
        return was_refused(status, err, 404) ? MR_OK : status;
    return find_url(pinecone, text_of(description, "host", arena), arena, url, err);
}

static mr_status add_index(mr_pinecone *pinecone, const char *name, mr_cancel *cancel,
                           mr_arena *scratch, const mr_pinecone_index **added, mr_error *err)
{
    const mr_value *description;
    MR_TRY(describe(pinecone, name, cancel, scratch, &description, err));
    const mr_value *status = mr_value_member(description, MR_STR("status"));
    MR_TRY(check_state(pinecone, name, text_of(status, "state", scratch), err));

    mr_arena *arena = pinecone->arena;
    mr_pinecone_index *index = mr_arena_alloc(arena, sizeof *index);
    *index = (mr_pinecone_index){
        .name = mr_arena_copy(arena, mr_str_from(name)).ptr,
        .dimension = (size_t)mr_value_as_int(mr_value_member(description, MR_STR("dimension"))),
        .description = mr_value_copy(arena, description)};
    MR_TRY(find_url(pinecone, text_of(description, "host", scratch), arena, &index->url, err));
    g_hash_table_insert(pinecone->indexes, (char *)index->name, index);
    *added = index;
    return MR_OK;
}

mr_status mr_pinecone_find(mr_pinecone *pinecone, mr_str name, mr_cancel *cancel,
                           const mr_pinecone_index **index, mr_error *err)
{
    g_autofree char *key = g_strndup(name.ptr, name.len);
    mr_status status = MR_OK;
    pthread_mutex_lock(&pinecone->lock);
    *index = g_hash_table_lookup(pinecone->indexes, key);
    if (!*index) {
        mr_arena *scratch = mr_arena_new();
        status = add_index(pinecone, key, cancel, scratch, index, err);
        mr_arena_free(scratch);
    }
    pthread_mutex_unlock(&pinecone->lock);
    return status;
}

typedef struct {
    mr_pinecone *pinecone;
    mr_cancel *cancel;
    const mr_pinecone_index **index;
    bool has_answered;
} opening;

static mr_status try_opening(void *data, mr_error *err)
{
    opening *open = data;
    mr_status status = mr_pinecone_find(open->pinecone, open->pinecone->default_index, open->cancel,
                                        open->index, err);
    open->has_answered |= !was_refused(status, err, MR_NO_REPLY);
    if (status == MR_ERR_DOCUMENT || !open->has_answered)
        return err->status = MR_ERR_FATAL;
    return status;
}

mr_status mr_pinecone_open(mr_pinecone *pinecone, mr_cancel *cancel,
                           const mr_pinecone_index **index, mr_error *err)
{
    return mr_retry(try_opening, &(opening){pinecone, cancel, index},
                    pinecone->definition ? CREATE_PATIENCE : CONNECT_PATIENCE, cancel, err);
}
