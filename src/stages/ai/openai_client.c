#include "stages/ai/openai_client.h"

#include <glib.h>

#include "millrace/json.h"
#include "millrace/text.h"
#include "stages/ai/rate_limit.h"

enum {
    FIRST_PATIENCE_MS =
        5000, /* With a server that has never worked, the setting is likely wrong. */
    WARNING_GAP_MS = 10000,
    LONGEST_PACING_MS = 60000,
    TRIES_ON_SERVER_ERROR = 3,
    BYTES_A_TOKEN = 4, /* What OpenAI's limiter assumes. */
};

typedef enum {
    STOPS_THE_RUN,
    MAY_PASS,     /* Waiting can cure it. */
    SERVER_ERROR, /* Either the server is broken, or a text breaks it. */
    REFUSED,      /* Either a setting is wrong, or a text is. */
} verdict;

typedef struct {
    mr_str body;
    mr_arena *arena;
    bool is_probe;
    mr_http_reply reply;
    const mr_value *json;
} exchange;

static int64_t now(void)
{
    return g_get_monotonic_time() / 1000;
}

static void hold_back(mr_openai_client *client, int64_t milliseconds)
{
    int64_t until = now() + milliseconds;
    for (int64_t seen = client->resume_at;
         seen < until && !atomic_compare_exchange_weak(&client->resume_at, &seen, until);) {
    }
}

static mr_status send_once(mr_openai_client *client, exchange *x, mr_error *err)
{
    for (int64_t wait; (wait = client->resume_at - now()) > 0;)
        MR_TRY(mr_cancel_sleep(client->cancel, wait, err));
    mr_http_call call = {"POST", client->path, .body = x->body, .cancel = client->cancel,
                         .keeps_headers = true};
    mr_status status = mr_http_send(client->http, &call, x->arena, &x->reply, err);
    MR_TRY(mr_http_read_json(client->http, status, &x->reply, x->arena, &x->json, err));
    client->succeeded_at = now();
    /* The next request is likely to be much like this one. */
    int64_t pause = mr_rate_limit_wait(&x->reply, x->body.len / BYTES_A_TOKEN);
    hold_back(client, MIN(pause, LONGEST_PACING_MS));
    return MR_OK;
}

static mr_str error_member(const exchange *x, mr_str name)
{
    return mr_value_text(mr_value_member(mr_value_member(x->json, MR_STR("error")), name),
                         x->arena);
}

static verdict judge(const exchange *x, int status)
{
    mr_str should_retry = mr_http_header(&x->reply, "x-should-retry");
    if (mr_str_equal(error_member(x, MR_STR("code")), MR_STR("insufficient_quota")) ||
        mr_str_equal(error_member(x, MR_STR("type")), MR_STR("insufficient_quota")) ||
        status / 100 == 3 || (status >= 401 && status <= 407))
        return STOPS_THE_RUN;
    /* This 429 is for a request of more tokens than the account has in a whole minute. */
    if (mr_str_starts_with(error_member(x, MR_STR("message")), MR_STR("Request too large")))
        return REFUSED;
    if (mr_str_equal(should_retry, MR_STR("false")))
        return status == 429 ? STOPS_THE_RUN : REFUSED;
    if (mr_http_status_is_transient(status) || status == 409 ||
        mr_str_equal(should_retry, MR_STR("true")))
        return MAY_PASS;
    return status >= 500 ? SERVER_ERROR : REFUSED;
}

static mr_status stop_run(mr_error *err)
{
    return err->status = MR_ERR_FATAL;
}

static int64_t wait_after(const exchange *x, int64_t retry, mr_error *cause)
{
    static const mr_backoff backoff = {.first_wait = 200, .longest_wait = 30000, .jitter = 0.5};
    int64_t precise = mr_rate_limit_retry_after(&x->reply);
    if (precise)
        cause->retry_after = precise;
    else if (!cause->retry_after)
        cause->retry_after = mr_rate_limit_wait(&x->reply, x->body.len / BYTES_A_TOKEN);
    return mr_backoff_wait(&backoff, retry, cause);
}

/* Waits for the next try, or gives up if no request at all has succeeded for too long. */
static mr_status back_off(mr_openai_client *client, const exchange *x, int64_t retry,
                          int64_t started_at, mr_error *err)
{
    int64_t wait = wait_after(x, retry, err);
    int64_t succeeded_at = client->succeeded_at;
    bool is_busy = err->http_status == 429 || err->http_status == 503;
    int64_t patience = succeeded_at || is_busy ? client->retry_timeout
                                               : MIN(client->retry_timeout, FIRST_PATIENCE_MS);
    if (now() + wait - MAX(started_at, succeeded_at) > patience) {
        mr_error_prefix(err, "giving up at attempt %" G_GINT64_FORMAT, retry);
        return stop_run(err);
    }
    if (now() - client->warned_at > WARNING_GAP_MS) {
        client->warned_at = now();
        mr_log(MR_LOG_WARN, "OpenAIEmbed", "Trying again in %.1f secs: %s", (double)wait / 1000,
               err->message);
    }
    /* A rate limit is the account's, so the other threads wait too. */
    if (err->http_status == 429)
        hold_back(client, err->retry_after);
    return mr_cancel_sleep(client->cancel, wait, err);
}

static mr_str request_body(const mr_openai_client *client, const mr_embed_text *texts, size_t count,
                           mr_buf *out)
{
    mr_buf_append(out, client->body_start);
    for (size_t i = 0; i < count; i++) {
        mr_buf_put(out, i ? ',' : '[');
        mr_json_write_string(out, texts[i].text);
    }
    mr_buf_append(out, MR_STR("]}"));
    return mr_buf_str(out);
}

static mr_status send_patiently(mr_openai_client *client, exchange *x, mr_error *err);

/* A harmless text tells a bad text from a bad setting or an outage, either of which would otherwise
   dead-letter the whole source. Returns MR_OK, leaving `err` as it is, once the server takes it. */
static mr_status probe(mr_openai_client *client, mr_arena *arena, mr_error *err)
{
    mr_buf body = {0};
    exchange x = {request_body(client, &(mr_embed_text){MR_STR("ping")}, 1, &body), arena,
                  .is_probe = true};
    mr_error failure;
    mr_status status = send_patiently(client, &x, &failure);
    mr_buf_free(&body);
    return status == MR_OK ? MR_OK : (*err = failure).status;
}

static mr_status send_patiently(mr_openai_client *client, exchange *x, mr_error *err)
{
    int64_t started_at = now();
    for (int64_t retry = 1, server_errors = 0;; retry++) {
        mr_status status = send_once(client, x, err);
        if (status != MR_ERR_SERVICE)
            return status;
        verdict kind = judge(x, err->http_status);
        if (kind == STOPS_THE_RUN || (kind == REFUSED && x->is_probe))
            return stop_run(err);
        if (kind == REFUSED && !client->succeeded_at)
            MR_TRY(probe(client, x->arena, err));
        server_errors += kind == SERVER_ERROR && !x->is_probe;
        if (kind == REFUSED || server_errors == TRIES_ON_SERVER_ERROR)
            return err->status = MR_ERR_DOCUMENT;
        if (kind == SERVER_ERROR && server_errors == TRIES_ON_SERVER_ERROR - 1)
            MR_TRY(probe(client, x->arena, err));
        else
            MR_TRY(back_off(client, x, retry, started_at, err));
    }
}

static bool read_list(const mr_value *list, mr_arena *arena, mr_embed_text *text)
{
    text->dimensions = mr_value_count(list);
    float *numbers = mr_arena_alloc(arena, text->dimensions * sizeof *numbers);
    for (size_t i = 0; i < text->dimensions; i++) {
        mr_kind kind = mr_value_kind(mr_value_at(list, i));
        if (kind != MR_INT && kind != MR_DOUBLE)
            return false;
        numbers[i] = mr_value_as_float(mr_value_at(list, i));
    }
    text->vector = numbers;
    return true;
}

static bool read_vector(const mr_value *value, mr_arena *arena, mr_embed_text *text)
{
    G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);
    if (value && mr_value_kind(value) == MR_ARRAY)
        return read_list(value, arena, text);
    mr_str bytes = value ? mr_value_as_bytes(value, arena) : MR_STR_NONE;
    text->vector = (const float *)(const void *)bytes.ptr;
    text->dimensions = bytes.len / sizeof(float);
    return bytes.len && bytes.len % sizeof(float) == 0;
}

static mr_status read_vectors(const mr_openai_client *client, const mr_value *json,
                              mr_embed_call *call, mr_error *err)
{
    const mr_value *data = mr_value_member(json, MR_STR("data"));
    if (mr_value_count(data) != call->count)
        return mr_fail(err, MR_ERR_DOCUMENT, "the server sent %zu vectors for %zu texts",
                       mr_value_count(data), call->count);
    for (size_t i = 0; i < call->count; i++) {
        const mr_value *item = mr_value_at(data, i);
        const mr_value *index = mr_value_member(item, MR_STR("index"));
        /* Some servers leave out an index of 0, or every index. */
        size_t at = index ? (size_t)mr_value_as_int(index) : i;
        if (at >= call->count || call->texts[at].vector)
            return mr_fail(err, MR_ERR_DOCUMENT, "the server sent a vector with the wrong 'index'");
        if (!read_vector(mr_value_member(item, MR_STR("embedding")), call->arena, &call->texts[at]))
            return mr_fail(err, MR_ERR_DOCUMENT,
                           "the server sent an 'embedding' that is neither a list of numbers nor "
                           "floats in base64");
        if (client->dimensions && call->texts[at].dimensions != client->dimensions)
            return mr_fail(err, MR_ERR_FATAL,
                           "'dimensions' is %zu, but the server sent a vector of %zu",
                           client->dimensions, call->texts[at].dimensions);
    }
    /* The texts' own counts are only bounds. */
    int64_t used = mr_value_as_int(
        mr_value_member(mr_value_member(json, MR_STR("usage")), MR_STR("prompt_tokens")));
    call->tokens = (size_t)MAX(used, 0);
    return MR_OK;
}

mr_status mr_openai_embed(mr_openai_client *client, mr_embed_call *call, mr_error *err)
{
    mr_buf body = {0};
    exchange x = {request_body(client, call->texts, call->count, &body), call->arena};
    mr_status status = send_patiently(client, &x, err);
    mr_buf_free(&body);
    return status == MR_OK ? read_vectors(client, x.json, call, err) : status;
}
