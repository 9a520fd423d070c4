/* FetchUri: GET the URL that a field holds. */
#include <glib.h>

#include "clients/http/address.h"
#include "millrace/http.h"
#include "millrace/stage.h"

enum {
    MOST_REDIRECTS = 20,
    CONNECT_TIMEOUT_MS = 60 * 1000,
    STATUS_COUNT = 600,
};

typedef struct {
    mr_str source;
    mr_str dest;
    /* Suffixes, which `prepare` turns into field names. */
    mr_str status_field;
    mr_str size_field;
    mr_str error_field;
    int64_t max_size;
    mr_str_map headers;
    int64_t max_retries;
    int64_t first_wait;
    int64_t longest_wait;
    mr_str_list retry_list;
    int64_t unused;
    bool allows_link_local;
    int64_t concurrency;
    mr_http_settings settings;

    bool is_retried[STATUS_COUNT];
    mr_http *http;
    mr_cancel *cancel;
} fetch_uri;

static const mr_option options[] = {
    {.name = "source",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field whose first text is an http or https URL.",
     .offset = offsetof(fetch_uri, source)},
    {.name = "dest",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field for the body, as bytes, whatever the status.",
     .offset = offsetof(fetch_uri, dest)},
    {.name = "statusSuffix",
     .type = MR_OPT_STRING,
     .default_value = "status_code",
     .help = "The status goes in <source>_<statusSuffix>.",
     .offset = offsetof(fetch_uri, status_field)},
    {.name = "sizeSuffix",
     .type = MR_OPT_STRING,
     .default_value = "size",
     .help = "The number of bytes kept goes in <source>_<sizeSuffix>.",
     .offset = offsetof(fetch_uri, size_field)},
    {.name = "errorSuffix",
     .type = MR_OPT_STRING,
     .default_value = "error",
     .help = "Without a reply, only <source>_<errorSuffix> is set, and the document goes on.",
     .offset = offsetof(fetch_uri, error_field)},
    {.name = "maxSize",
     .type = MR_OPT_INT,
     .default_value = "-1",
     .help = "Cut the body at this many bytes. If negative, one past maxReplySize is an error.",
     .offset = offsetof(fetch_uri, max_size)},
    {.name = "headers",
     .type = MR_OPT_STRING_MAP,
     .help = "Headers for every request.",
     .offset = offsetof(fetch_uri, headers)},
    {.name = "maxRetries",
     .type = MR_OPT_INT,
     .default_value = "0",
     .min = "0",
     .tuning = true,
     .help = "Further attempts after no reply, or a status in statusCodeRetryList.",
     .offset = offsetof(fetch_uri, max_retries)},
    {.name = "initialExpiryMs",
     .type = MR_OPT_DURATION,
     .default_value = "100",
     .min = "0",
     .tuning = true,
     .help = "The wait before the first retry. Each next one is twice as long.",
     .offset = offsetof(fetch_uri, first_wait)},
    {.name = "maxExpiryMs",
     .type = MR_OPT_DURATION,
     .default_value = "10000",
     .min = "0",
     .tuning = true,
     .help = "The longest such wait.",
     .offset = offsetof(fetch_uri, longest_wait)},
    {.name = "statusCodeRetryList",
     .type = MR_OPT_STRING_LIST,
     .help = "Statuses such as 503, 50x or 5xx that are retried, and at last count as an error.",
     .offset = offsetof(fetch_uri, retry_list)},
    {.name = "socketTimeout",
     .type = MR_OPT_DURATION,
     .default_value = "60000",
     .min = "0",
     .tuning = true,
     .help = "The longest that a server may stay silent; 0 for no limit.",
     .offset = offsetof(fetch_uri, settings.silence_timeout)},
    {.name = "connectionRequestTimeout",
     .type = MR_OPT_DURATION,
     .tuning = true,
     .help = "Accepted, as in Lucille, and not used: no request waits for a pool.",
     .offset = offsetof(fetch_uri, unused)},
    {.name = "allowLinkLocal",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Fetch from link-local and cloud metadata addresses too, which can hold credentials.",
     .offset = offsetof(fetch_uri, allows_link_local)},
    MR_CONCURRENCY_OPTION("48", offsetof(fetch_uri, concurrency)),
    {.type = MR_OPT_GROUP, .options = mr_http_options, .offset = offsetof(fetch_uri, settings)},
    {0},
};

static void add_retried(fetch_uri *stage, mr_setup *setup, const char *entry)
{
    if (!g_regex_match_simple("^[1-5](xx|[0-9][0-9x])$", entry, G_REGEX_CASELESS, 0)) {
        mr_setup_warn(setup, "statusCodeRetryList",
                      "'%s' is ignored: a status is written as 503, 50x or 5xx", entry);
        return;
    }
    size_t digits = strcspn(entry, "xX");
    for (int status = 100; status < STATUS_COUNT; status++) {
        char text[4];
        g_snprintf(text, sizeof text, "%d", status);
        stage->is_retried[status] |= strncmp(text, entry, digits) == 0;
    }
}

static void prepare_client(fetch_uri *stage, mr_setup *setup)
{
    mr_http_settings *settings = &stage->settings;
    settings->max_redirects = MOST_REDIRECTS;
    settings->refuses_link_local = !stage->allows_link_local;
    settings->cuts_long_replies = true;
    settings->use_compression |= !mr_setup_has(setup, "useCompression");
    if (!settings->connect_timeout)
        settings->connect_timeout = CONNECT_TIMEOUT_MS;
    if (stage->max_size >= 0)
        settings->max_reply_size = MAX(stage->max_size, 1);
    stage->http = mr_setup_http(setup, NULL, "the server", MR_STR_NONE, settings);
    for (size_t i = 0; i < stage->headers.count; i++)
        mr_http_add_header(stage->http, setup, stage->headers.keys[i].ptr, stage->headers.values[i],
                           false);
}

static void prepare(void *self, mr_setup *setup)
{
    fetch_uri *stage = self;
    mr_str *fields[] = {&stage->status_field, &stage->size_field, &stage->error_field};
    for (size_t i = 0; i < MR_COUNT(fields); i++)
        *fields[i] =
            mr_arena_printf(mr_setup_arena(setup), "%s_%s", stage->source.ptr, fields[i]->ptr);
    for (size_t i = 0; i < stage->retry_list.count; i++)
        add_retried(stage, setup, stage->retry_list.items[i].ptr);
    if (stage->is_retried[200])
        mr_setup_error(setup, "statusCodeRetryList", "200 means success, and cannot be retried");
    prepare_client(stage, setup);
    mr_setup_overlap(setup, (size_t)stage->concurrency);
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    ((fetch_uri *)self)->cancel = mr_run_cancel(run);
    return MR_OK;
}

/* Errors start with the name of the exception that Lucille reports, which configs test for. */
static mr_status check_url(const fetch_uri *stage, mr_str url, mr_error *err)
{
    if (g_ascii_strncasecmp(url.ptr, "http://", 7) != 0 &&
        g_ascii_strncasecmp(url.ptr, "https://", 8) != 0)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "java.net.MalformedURLException not an http or https URL");
    for (size_t i = 0; i < url.len; i++) {
        if (g_ascii_iscntrl(url.ptr[i]) || strchr(" \"<>\\^`{|}", url.ptr[i]))
            return mr_fail(err, MR_ERR_DOCUMENT,
                           "java.net.URISyntaxException illegal character at byte %zu", i);
    }
    if (stage->settings.refuses_link_local && mr_url_is_link_local(url.ptr))
        return mr_fail(
            err, MR_ERR_DOCUMENT,
            "java.io.IOException a link-local or cloud metadata address (see allowLinkLocal)");
    return MR_OK;
}

/* MR_ERR_SERVICE if another attempt may help. */
static mr_status attempt(const fetch_uri *stage, const char *url, mr_arena *arena,
                         mr_http_reply *reply, mr_error *err)
{
    mr_http_call call = {"GET", "", .base = url, .cancel = stage->cancel};
    mr_status status = mr_http_send(stage->http, &call, arena, reply, err);
    if (reply->status == MR_NO_REPLY)
        return status;
    if (reply->status < STATUS_COUNT && stage->is_retried[reply->status])
        return mr_fail_service(err, reply->status, "the server returned HTTP %d", reply->status);
    if (stage->max_size >= 0)
        reply->body.len = MIN(reply->body.len, (size_t)stage->max_size);
    else if (reply->is_cut)
        return mr_fail(err, MR_ERR_DOCUMENT, "the body is larger than maxReplySize, %zu bytes",
                       reply->body.len);
    return MR_OK;
}

static mr_status fetch(const fetch_uri *stage, mr_str url, mr_arena *arena, mr_http_reply *reply,
                       mr_error *err)
{
    MR_TRY(check_url(stage, url, err));
    mr_status status = attempt(stage, url.ptr, arena, reply, err);
    int64_t wait = MIN(stage->first_wait, stage->longest_wait);
    for (int64_t retry = 0; status == MR_ERR_SERVICE && retry < stage->max_retries; retry++) {
        MR_TRY(mr_cancel_sleep(stage->cancel, wait, err));
        wait = wait < stage->longest_wait / 2 ? 2 * wait : stage->longest_wait;
        status = attempt(stage, url.ptr, arena, reply, err);
    }
    return status;
}

static mr_status record_error(const fetch_uri *stage, mr_doc *doc, mr_error *err)
{
    const char *kind = g_str_has_prefix(err->message, "java.") ? "" : "java.io.IOException ";
    g_autofree char *message = g_utf8_make_valid(err->message, -1);
    return mr_doc_set_text(doc, stage->error_field,
                           mr_arena_printf(mr_doc_arena(doc), "%s%s", kind, message), err);
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const fetch_uri *stage = self;
    mr_arena *arena = mr_doc_arena(doc);
    mr_str url = mr_doc_text(doc, stage->source);
    if (!url.len)
        return MR_OK;
    mr_http_reply reply = {0};
    mr_status status = fetch(stage, mr_arena_copy(arena, url), arena, &reply, err);
    if (status != MR_OK)
        return status == MR_ERR_STOPPED ? status : record_error(stage, doc, err);
    MR_TRY(mr_doc_set(doc, stage->dest, mr_value_bytes(arena, reply.body), err));
    MR_TRY(mr_doc_set(doc, stage->status_field, mr_value_int(arena, reply.status), err));
    return mr_doc_set(doc, stage->size_field, mr_value_int(arena, (int64_t)reply.body.len), err);
}

const mr_stage_def mr_stage_fetch_uri = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "FetchUri",
            .summary = "Fetch the URL that a field holds, following redirects.",
            .example = "source: url, dest: page, maxSize: 1000000, maxRetries: 2, "
                       "statusCodeRetryList: [429, 5xx]",
            .options = options,
            .size = sizeof(fetch_uri),
            .prepare = prepare,
        },
    .start = start,
    .process = process,
};
