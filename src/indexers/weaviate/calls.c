/* Calling Weaviate, and reading what it says of each object. */
#include "indexers/weaviate/weaviate.h"

enum {
    UNPROCESSABLE = 422,
    UNAVAILABLE = 503,
};

/* Weaviate reports the troubles of its cluster and its vectorizers by their wording alone. */
static bool may_pass(const char *message)
{
    static const char *const troubles[] = {
        "cannot achieve consistency level",
        "cannot reach enough replicas",
        "Node not ready",
        "shard is not ready",
        "store is read-only",
        "not enough memory",
        "context deadline exceeded",
        "failed with status: 429",
        "failed with status: 503",
    };
    for (size_t i = 0; i < MR_COUNT(troubles); i++)
        if (strstr(message, troubles[i]))
            return true;
    return false;
}

static mr_status read_reply(const mr_weaviate_session *session, mr_status status,
                            const mr_http_reply *reply, const mr_value **json, mr_error *err)
{
    status = mr_http_read_json(session->weaviate->http, status, reply, session->arena, json, err);
    if (status != MR_ERR_SERVICE)
        return status;
    mr_str code = mr_value_text(mr_value_member(*json, MR_STR("errorCode")), session->arena);
    if (mr_str_equal(code, MR_STR("USAGE_LIMIT_EXCEEDED"))) {
        err->status = MR_ERR_FATAL;
        return mr_error_prefix(err, "Weaviate's usage limit is reached");
    }
    if (err->http_status == 500 && may_pass(err->message))
        err->http_status = UNAVAILABLE;
    return status;
}

mr_status mr_weaviate_call(const mr_weaviate_session *session, const char *method, const char *path,
                           const mr_value **json, mr_error *err)
{
    mr_http_call call = {method, path, .cancel = session->weaviate->cancel};
    if (session->body->len)
        call.body = mr_buf_str(session->body);
    mr_http_reply reply;
    mr_status status = mr_http_send(session->weaviate->http, &call, session->arena, &reply, err);
    session->body->len = 0;
    return read_reply(session, status, &reply, json, err);
}

mr_status mr_weaviate_get_class(const mr_weaviate_session *session, const mr_value **schema,
                                mr_error *err)
{
    mr_str path = mr_arena_concat(session->arena, MR_STR("/v1/schema/"), session->class_name);
    mr_status status = mr_weaviate_call(session, "GET", path.ptr, schema, err);
    if (status != MR_ERR_SERVICE || err->http_status != 404)
        return status;
    *schema = NULL;
    return MR_OK;
}

mr_status mr_weaviate_list(const mr_weaviate_session *session, const char *after, int most,
                           const mr_value **objects, mr_error *err)
{
    mr_str path = mr_arena_printf(session->arena, "/v1/objects?class=%.*s&limit=%d&after=%s",
                                  MR_STR_ARG(session->class_name), most, after);
    const mr_value *reply;
    MR_TRY(mr_weaviate_call(session, "GET", path.ptr, &reply, err));
    *objects = mr_value_member(reply, MR_STR("objects"));
    if (*objects && mr_value_kind(*objects) != MR_ARRAY)
        *objects = NULL;
    return MR_OK;
}

mr_status mr_weaviate_refusal(const mr_weaviate_session *session, const mr_value *errors,
                              mr_error *err)
{
    const mr_value *first = mr_value_at(mr_value_member(errors, MR_STR("error")), 0);
    mr_str text = mr_value_text(mr_value_member(first, MR_STR("message")), session->arena);
    const char *message = mr_http_quote(session->weaviate->http, session->arena,
                                        text.len ? text : MR_STR("no reason was given"));
    /* A complaint about a property quotes its value, which may say anything. */
    bool is_transient = !g_str_has_prefix(message, "invalid ") && may_pass(message);
    return mr_fail_service(err, is_transient ? UNAVAILABLE : UNPROCESSABLE,
                           "Weaviate refused the object: %s", message);
}

static size_t occurrences(mr_str text, mr_str part)
{
    size_t count = 0;
    const char *end = text.ptr + text.len;
    for (const char *p = text.ptr; (p = memmem(p, (size_t)(end - p), part.ptr, part.len)); p++)
        count++;
    return count;
}

/* A reply repeats every object, vector and all, so the usual one is not worth parsing. */
static bool is_plain_success(mr_str reply, size_t count)
{
    return occurrences(reply, MR_STR("\"result\":{\"status\":\"SUCCESS\"}")) == count &&
           !occurrences(reply, MR_STR("\"errors\":"));
}

static mr_status read_results(const mr_weaviate_session *session, mr_request *request,
                              const mr_value *objects, mr_error *err)
{
    size_t count = mr_request_count(request);
    if (mr_value_kind(objects) != MR_ARRAY || mr_value_count(objects) != count)
        return mr_fail_service(err, MR_NO_REPLY,
                               "Weaviate's reply does not have a result for each of %zu objects",
                               count);
    for (size_t i = 0; i < count; i++) {
        const mr_value *result = mr_value_member(mr_value_at(objects, i), MR_STR("result"));
        const mr_value *errors = mr_value_member(result, MR_STR("errors"));
        mr_str status = mr_value_text(mr_value_member(result, MR_STR("status")), session->arena);
        if (!result || mr_value_member_count(errors) || mr_str_equal(status, MR_STR("FAILED"))) {
            mr_weaviate_refusal(session, errors, err);
            mr_request_fail(request, i, err);
        }
    }
    return MR_OK;
}

mr_status mr_weaviate_write(const mr_weaviate_session *session, mr_request *request, mr_error *err)
{
    size_t count = mr_request_count(request);
    mr_str *pieces = mr_arena_alloc(session->arena, (2 * count + 1) * sizeof *pieces);
    pieces[0] = MR_STR("{\"objects\":[");
    for (size_t i = 0; i < count; i++) {
        pieces[2 * i + 1] = mr_operation_bytes(mr_request_operation(request, i));
        pieces[2 * i + 2] = i + 1 < count ? MR_STR(",") : MR_STR("]}");
    }
    mr_http_call call = {"POST", MR_WEAVIATE_BATCH_PATH, .pieces = {pieces, 2 * count + 1},
                         .cancel = session->weaviate->cancel};
    mr_http_reply reply;
    mr_status status = mr_http_send(session->weaviate->http, &call, session->arena, &reply, err);
    if (status == MR_OK && is_plain_success(reply.body, count))
        return MR_OK;
    const mr_value *objects;
    MR_TRY(read_reply(session, status, &reply, &objects, err));
    return read_results(session, request, objects, err);
}
