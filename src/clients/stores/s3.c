/* Amazon S3, and servers that speak its protocol. */
#include "clients/aws/aws.h"
#include "clients/stores/service.h"

typedef struct {
    mr_aws_settings aws;
    mr_str endpoint;
    bool is_anonymous;
    mr_http_settings settings;
    mr_http *http;
} s3_store;

static const mr_option options[] = {
    {.name = "region",
     .type = MR_OPT_STRING,
     .alias = "defaultRegion",
     .help = "The buckets' region. By default AWS_REGION, AWS_DEFAULT_REGION, the profile's, or "
             "us-east-1.",
     .offset = offsetof(s3_store, aws.region)},
    {.name = "endpoint",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "The URL of a server other than Amazon's. By default AWS_ENDPOINT_URL_S3 or "
             "AWS_ENDPOINT_URL.",
     .offset = offsetof(s3_store, endpoint)},
    {.type = MR_OPT_GROUP, .options = mr_aws_credential_options, .offset = offsetof(s3_store, aws)},
    {.name = "anonymous",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Send no credentials, for a public bucket.",
     .offset = offsetof(s3_store, is_anonymous)},
    {.type = MR_OPT_GROUP,
     .options = mr_store_http_options,
     .offset = offsetof(s3_store, settings)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    s3_store *store = self;
    if (!store->endpoint.ptr)
        store->endpoint = mr_aws_variable("AWS_ENDPOINT_URL_S3");
    if (!store->endpoint.ptr)
        store->endpoint = mr_aws_variable("AWS_ENDPOINT_URL");
    mr_str region = mr_aws_find_region(&store->aws, mr_setup_arena(setup));
    store->aws.region = region.len ? region : MR_STR("us-east-1");
    store->aws.service = MR_STR("s3");
    store->http = mr_store_setup_http(setup, "S3", store->endpoint, &store->settings);
    if (store->http && !store->is_anonymous)
        mr_http_sign_for_aws(store->http, setup, NULL, &store->aws);
}

/* These come with a 400 or a 409, and yet Amazon says to try again. */
static bool asks_for_retry(mr_str body, mr_arena *arena)
{
    static const char *const codes[] = {"RequestTimeout", "OperationAborted",
                                        "ConditionalRequestConflict", NULL};
    g_autoptr(xmlDoc) error = mr_reply_xml(body, "Error");
    const char *code = error ? mr_xml_child_text(arena, xmlDocGetRootElement(error), "Code") : NULL;
    return code && g_strv_contains(codes, code);
}

/* `request->path` is a query, or empty. */
static mr_status send_to(const s3_store *store, const mr_store_call *call,
                         const mr_store_path *path, mr_http_call request, mr_http_reply *reply,
                         mr_error *err)
{
    mr_arena *arena = call->arena;
    const char *bucket = mr_store_bucket(arena, path);
    const char *region = store->aws.region.ptr;
    /* Amazon's certificates cover one level of names, so a bucket with a dot goes in the path. */
    bool is_in_host = !store->endpoint.ptr && !strpbrk(bucket, "._:" G_CSET_A_2_Z);
    if (!store->endpoint.ptr)
        request.base = mr_arena_printf(arena, "https://%s%ss3.%s.amazonaws.com%s",
                                       is_in_host ? bucket : "", is_in_host ? "." : "", region,
                                       g_str_has_prefix(region, "cn-") ? ".cn" : "")
                           .ptr;
    request.path = mr_arena_printf(arena, "/%s%s%s%s", is_in_host ? "" : bucket,
                                   !is_in_host && path->key.len ? "/" : "",
                                   mr_store_escape_key(arena, path->key), request.path)
                       .ptr;
    request.cancel = call->cancel;
    mr_status status = mr_http_send(store->http, &request, arena, reply, err);
    if (status == MR_ERR_SERVICE && reply->status == 301)
        mr_error_prefix(err, "the bucket is not in %s; set s3.region", region);
    if (status == MR_ERR_SERVICE && asks_for_retry(reply->body, arena))
        err->http_status = 503;
    return status;
}

/* XML cannot hold every key, so they are asked for as in a form: a plus is a space. */
static const char *key_of(mr_arena *arena, const xmlNode *item, const char *name, bool is_encoded)
{
    const char *text = mr_xml_child_text(arena, item, name);
    if (!text || !is_encoded)
        return text;
    g_autofree char *key = g_uri_unescape_string(g_strdelimit((char *)text, "+", ' '), NULL);
    return key ? mr_arena_copy(arena, mr_str_from(key)).ptr : NULL;
}

static bool read_page(const xmlNode *root, mr_arena *arena, const mr_store_page *page,
                      GArray *entries, const char **next)
{
    bool is_encoded = g_strcmp0(mr_xml_child_text(arena, root, "EncodingType"), "url") == 0;
    for (const xmlNode *item = root->children; item; item = item->next) {
        bool is_file = mr_xml_is(item, "Contents");
        if (!is_file && !mr_xml_is(item, "CommonPrefixes"))
            continue;
        const char *key = key_of(arena, item, is_file ? "Key" : "Prefix", is_encoded);
        mr_entry *entry = mr_page_entries_add(
            entries, page, is_file ? MR_ENTRY_FILE : MR_ENTRY_FOLDER, mr_str_from(key));
        entry->tag = mr_xml_child_text(arena, item, "ETag");
        if (!key ||
            (is_file && !mr_entry_fill(entry, mr_xml_child_text(arena, item, "Size"),
                                       mr_xml_child_text(arena, item, "LastModified"), NULL)))
            return false;
    }
    if (g_strcmp0(mr_xml_child_text(arena, root, "IsTruncated"), "false") == 0)
        return true;
    *next = mr_xml_child_text(arena, root, "NextContinuationToken");
    return *next && **next;
}

static mr_status list(void *self, const mr_store_call *call, const mr_store_page *page,
                      const char **next, mr_error *err)
{
    const s3_store *store = self;
    mr_params query = {0};
    mr_params_add(&query, "list-type", "2");
    mr_params_add(&query, "encoding-type", "url");
    mr_params_add(&query, "max-keys", mr_page_size_text(page, call->arena));
    mr_params_add(&query, "prefix", page->folder.key.ptr);
    mr_params_add(&query, "delimiter", page->by_folder ? "/" : NULL);
    mr_params_add(&query, "continuation-token", page->token);
    mr_store_path bucket = {page->folder.store, page->folder.base, MR_STR("")};
    mr_http_reply reply;
    MR_TRY(send_to(store, call, &bucket,
                   (mr_http_call){"GET", mr_params_query(&query, call->arena)}, &reply, err));

    g_autoptr(GArray) entries = mr_page_entries_new();
    xmlDoc *doc = mr_reply_xml(reply.body, "ListBucketResult");
    bool is_sound = doc && read_page(xmlDocGetRootElement(doc), call->arena, page, entries, next);
    xmlFreeDoc(doc);
    return is_sound ? mr_page_entries_give(entries, page, err)
                    : mr_store_fail_reply(store->http, call->arena, reply.body, err);
}

static mr_status examine(void *self, const mr_store_call *call, mr_entry *file, mr_error *err)
{
    mr_http_reply reply;
    MR_TRY(send_to(self, call, &file->path, (mr_http_call){"HEAD", "", .keeps_headers = true},
                   &reply, err));
    return mr_entry_fill_from_headers(file, &reply, NULL, err);
}

static mr_status fetch(void *self, const mr_store_call *call, const mr_entry *file,
                       const mr_store_range *range, mr_error *err)
{
    mr_params headers = {0};
    mr_params_add(&headers, "Range", mr_range_text(range, call->arena));
    mr_params_add(&headers, "If-Match", file->tag);
    mr_http_call request = {"GET", "", .headers = mr_params_map(&headers),
                            .receive = range->receive, .data = range->data};
    return send_to(self, call, &file->path, request, &(mr_http_reply){0}, err);
}

static mr_status copy(void *self, const mr_store_call *call, const mr_entry *file,
                      const mr_store_path *target, mr_error *err)
{
    const s3_store *store = self;
    mr_arena *arena = call->arena;
    mr_str source = mr_arena_printf(arena, "/%s/%s", mr_store_bucket(arena, &file->path),
                                    mr_store_escape_key(arena, file->path.key));
    mr_params headers = {0};
    mr_params_add(&headers, "x-amz-copy-source", source.ptr);
    mr_params_add(&headers, "x-amz-copy-source-if-match", file->tag);
    mr_http_reply reply;
    MR_TRY(send_to(store, call, target,
                   (mr_http_call){"PUT", "", .headers = mr_params_map(&headers)}, &reply, err));
    /* A copy that fails after it has begun still has status 200. */
    g_autoptr(xmlDoc) result = mr_reply_xml(reply.body, "CopyObjectResult");
    return result ? MR_OK : mr_store_fail_reply(store->http, arena, reply.body, err);
}

static mr_status remove_object(void *self, const mr_store_call *call, const mr_entry *file,
                               mr_error *err)
{
    mr_params headers = {0};
    mr_params_add(&headers, "If-Match", file->tag);
    mr_http_call request = {"DELETE", "", .headers = mr_params_map(&headers)};
    return send_to(self, call, &file->path, request, &(mr_http_reply){0}, err);
}

const mr_store_def mr_store_s3 = {
    .component =
        {
            MR_STORE_ABI,
            .name = "S3Store",
            .summary = "Read `s3://bucket/key` from Amazon S3, or any server of its protocol.",
            .example = "region: eu-west-1",
            .options = options,
            .size = sizeof(s3_store),
            .prepare = prepare,
        },
    .schemes = (const char *const[]){"s3", NULL},
    .block = "s3",
    .list = list,
    .examine = examine,
    .fetch = fetch,
    .copy = copy,
    .remove = remove_object,
};
