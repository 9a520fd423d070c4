/* Google Cloud Storage, through its JSON API. */
#include "clients/stores/google_token.h"
#include "clients/stores/service.h"

#define OBJECT_FIELDS "name,size,updated,timeCreated,generation"

typedef struct {
    mr_str key_location;
    bool is_anonymous;
    mr_str endpoint;
    mr_http_settings settings;
    mr_http *http;
    mr_google_tokens *tokens; /* NULL when anonymous. */
} google_store;

static const mr_option options[] = {
    {.name = "pathToServiceKey",
     .type = MR_OPT_STRING,
     .help = "A service account's JSON key. By default GOOGLE_APPLICATION_CREDENTIALS.",
     .offset = offsetof(google_store, key_location)},
    {.name = "anonymous",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Send no credentials, for a public bucket or an emulator.",
     .offset = offsetof(google_store, is_anonymous)},
    {.name = "endpoint",
     .type = MR_OPT_STRING,
     .default_value = "\"https://storage.googleapis.com\"",
     .help = "The service's URL.",
     .offset = offsetof(google_store, endpoint)},
    {.type = MR_OPT_GROUP,
     .options = mr_store_http_options,
     .offset = offsetof(google_store, settings)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    google_store *store = self;
    store->http =
        mr_store_setup_http(setup, "Google Cloud Storage", store->endpoint, &store->settings);
    if (store->is_anonymous)
        return;
    mr_str location = store->key_location.ptr
                          ? store->key_location
                          : mr_str_from(getenv("GOOGLE_APPLICATION_CREDENTIALS"));
    if (!location.len) {
        mr_setup_error(setup, NULL, "give 'pathToServiceKey', or 'anonymous: true'");
        return;
    }
    const char *path = mr_setup_local_path(setup, "pathToServiceKey", location);
    store->tokens = mr_google_tokens_new(setup, path, store->http, &store->settings);
}

/* With an empty key, the bucket's objects. */
static const char *resource_of(mr_arena *arena, const mr_store_path *path)
{
    return mr_arena_printf(arena, "/b/%s/o%s%s", mr_store_bucket(arena, path),
                           path->key.len ? "/" : "", mr_url_escape(arena, path->key))
        .ptr;
}

typedef struct {
    const char *method;
    const char *resource;
    mr_params query;
    const mr_store_range *range;
    mr_http_reply reply;
} exchange;

static mr_status send_request(const google_store *store, const mr_store_call *call, exchange *asked,
                              mr_error *err)
{
    mr_arena *arena = call->arena;
    const char *authorization = NULL;
    if (store->tokens)
        MR_TRY(mr_google_authorization(store->tokens, call, &authorization, err));
    mr_params headers = {0};
    mr_params_add(&headers, "Authorization", authorization);
    mr_str path = mr_arena_printf(arena, "/storage/v1%s%s", asked->resource,
                                  mr_params_query(&asked->query, arena));
    mr_http_call request = {asked->method, path.ptr, .cancel = call->cancel};
    if (asked->range) {
        mr_params_add(&headers, "Range", mr_range_text(asked->range, arena));
        /* Or else an object stored with that encoding comes whole and unpacked. */
        mr_params_add(&headers, "Accept-Encoding", "gzip");
        request.receive = asked->range->receive;
        request.data = asked->range->data;
    }
    request.headers = mr_params_map(&headers);
    return mr_http_send(store->http, &request, arena, &asked->reply, err);
}

static mr_status ask(const google_store *store, const mr_store_call *call, exchange *asked,
                     const mr_value **json, mr_error *err)
{
    MR_TRY(send_request(store, call, asked, err));
    return mr_http_read_json(store->http, MR_OK, &asked->reply, call->arena, json, err);
}

/* NULL when it is missing or empty. */
static const char *text_of(mr_arena *arena, const mr_value *object, const char *name)
{
    mr_str text = mr_value_text(mr_value_member(object, mr_str_from(name)), arena);
    return text.len ? mr_arena_copy(arena, text).ptr : NULL;
}

static bool read_object(mr_arena *arena, const mr_value *object, mr_entry *entry)
{
    entry->tag = text_of(arena, object, "generation");
    return mr_entry_fill(entry, text_of(arena, object, "size"), text_of(arena, object, "updated"),
                         text_of(arena, object, "timeCreated"));
}

static bool read_page(mr_arena *arena, const mr_value *json, const mr_store_page *page,
                      GArray *entries)
{
    const mr_value *items = mr_value_member(json, MR_STR("items"));
    for (size_t i = 0; i < mr_value_count(items); i++) {
        const mr_value *item = mr_value_at(items, i);
        mr_str name = mr_str_from(text_of(arena, item, "name"));
        if (!name.ptr ||
            !read_object(arena, item, mr_page_entries_add(entries, page, MR_ENTRY_FILE, name)))
            return false;
    }
    const mr_value *prefixes = mr_value_member(json, MR_STR("prefixes"));
    for (size_t i = 0; i < mr_value_count(prefixes); i++)
        mr_page_entries_add(entries, page, MR_ENTRY_FOLDER,
                            mr_arena_copy(arena, mr_value_text(mr_value_at(prefixes, i), arena)));
    return g_strcmp0(text_of(arena, json, "kind"), "storage#objects") == 0;
}

static mr_status list(void *self, const mr_store_call *call, const mr_store_page *page,
                      const char **next, mr_error *err)
{
    const google_store *store = self;
    mr_store_path bucket = {page->folder.store, page->folder.base, MR_STR("")};
    exchange asked = {"GET", resource_of(call->arena, &bucket)};
    mr_params_add(&asked.query, "fields", "kind,nextPageToken,prefixes,items(" OBJECT_FIELDS ")");
    mr_params_add(&asked.query, "maxResults", mr_page_size_text(page, call->arena));
    mr_params_add(&asked.query, "prefix", page->folder.key.ptr);
    mr_params_add(&asked.query, "delimiter", page->by_folder ? "/" : NULL);
    mr_params_add(&asked.query, "pageToken", page->token);
    const mr_value *json;
    MR_TRY(ask(store, call, &asked, &json, err));
    *next = text_of(call->arena, json, "nextPageToken");
    g_autoptr(GArray) entries = mr_page_entries_new();
    return read_page(call->arena, json, page, entries)
               ? mr_page_entries_give(entries, page, err)
               : mr_store_fail_reply(store->http, call->arena, asked.reply.body, err);
}

static mr_status examine(void *self, const mr_store_call *call, mr_entry *file, mr_error *err)
{
    const google_store *store = self;
    exchange asked = {"GET", resource_of(call->arena, &file->path)};
    const mr_value *json;
    MR_TRY(ask(store, call, &asked, &json, err));
    return read_object(call->arena, json, file)
               ? MR_OK
               : mr_store_fail_reply(store->http, call->arena, asked.reply.body, err);
}

static mr_status fetch(void *self, const mr_store_call *call, const mr_entry *file,
                       const mr_store_range *range, mr_error *err)
{
    exchange asked = {"GET", resource_of(call->arena, &file->path), .range = range};
    mr_params_add(&asked.query, "alt", "media");
    mr_params_add(&asked.query, "generation", file->tag);
    return send_request(self, call, &asked, err);
}

/* A large object takes several calls. */
static mr_status copy(void *self, const mr_store_call *call, const mr_entry *file,
                      const mr_store_path *target, mr_error *err)
{
    const google_store *store = self;
    mr_arena *arena = call->arena;
    mr_str resource = mr_arena_printf(arena, "%s/rewriteTo%s", resource_of(arena, &file->path),
                                      resource_of(arena, target));
    for (const char *token = NULL;;) {
        exchange asked = {"POST", resource.ptr};
        mr_params_add(&asked.query, "sourceGeneration", file->tag);
        mr_params_add(&asked.query, "ifGenerationMatch", "0");
        mr_params_add(&asked.query, "rewriteToken", token);
        const mr_value *json;
        MR_TRY(ask(store, call, &asked, &json, err));
        if (mr_value_as_bool(mr_value_member(json, MR_STR("done"))))
            return MR_OK;
        if (!(token = text_of(arena, json, "rewriteToken")))
            return mr_store_fail_reply(store->http, arena, asked.reply.body, err);
    }
}

static mr_status remove_object(void *self, const mr_store_call *call, const mr_entry *file,
                               mr_error *err)
{
    exchange asked = {"DELETE", resource_of(call->arena, &file->path)};
    mr_params_add(&asked.query, "ifGenerationMatch", file->tag);
    return send_request(self, call, &asked, err);
}

const mr_store_def mr_store_google = {
    .component =
        {
            MR_STORE_ABI,
            .name = "GoogleStore",
            .summary = "Read `gs://bucket/name` from Google Cloud Storage.",
            .example = "pathToServiceKey: \"service-account.json\"",
            .options = options,
            .size = sizeof(google_store),
            .prepare = prepare,
        },
    .schemes = (const char *const[]){"gs", NULL},
    .block = "gcp",
    .list = list,
    .examine = examine,
    .fetch = fetch,
    .copy = copy,
    .remove = remove_object,
    .unescaped = "?#",
};
