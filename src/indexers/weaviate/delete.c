/* Deleting Weaviate objects by a filter, which is also how many are deleted by id. */
#include "indexers/weaviate/weaviate.h"

enum {
    UUID_JSON_SIZE = sizeof("\"" MR_NIL_UUID "\",") - 1,
    UUIDS_PER_CALL = 1000,
};

static int64_t count_of(const mr_value *results, const char *name)
{
    return mr_value_as_int(mr_value_member(results, mr_str_from(name)));
}

/* One call deletes no more than its `limit`, the server's QUERY_MAXIMUM_RESULTS. */
mr_status mr_weaviate_delete_where(const mr_weaviate_session *session, mr_str filter, mr_error *err)
{
    for (;;) {
        mr_buf_printf(session->body, "{\"match\":{\"class\":\"%.*s\",\"where\":%.*s}}",
                      MR_STR_ARG(session->class_name), MR_STR_ARG(filter));
        const mr_value *reply;
        MR_TRY(mr_weaviate_call(session, "DELETE", MR_WEAVIATE_BATCH_PATH, &reply, err));
        const mr_value *results = mr_value_member(reply, MR_STR("results"));
        if (count_of(results, "failed")) {
            const mr_value *failed = mr_value_at(mr_value_member(results, MR_STR("objects")), 0);
            return mr_weaviate_refusal(session, mr_value_member(failed, MR_STR("errors")), err);
        }
        int64_t deleted = count_of(results, "successful");
        if (deleted == count_of(results, "matches") && deleted < count_of(results, "limit"))
            return MR_OK;
        if (!deleted)
            return mr_fail_service(err, MR_NO_REPLY,
                                   "Weaviate's reply does not confirm a deletion");
    }
}

mr_status mr_weaviate_delete_uuids(const mr_weaviate_session *session, mr_str uuids, mr_error *err)
{
    while (uuids.len) {
        size_t size = MIN(uuids.len, (size_t)UUIDS_PER_CALL * UUID_JSON_SIZE);
        mr_str filter = mr_arena_printf(
            session->arena,
            "{\"path\":[\"id\"],\"operator\":\"ContainsAny\",\"valueTextArray\":[%.*s]}",
            (int)size - 1, uuids.ptr);
        MR_TRY(mr_weaviate_delete_where(session, filter, err));
        uuids = (mr_str){uuids.ptr + size, uuids.len - size};
    }
    return MR_OK;
}

mr_status mr_weaviate_delete_ids(const mr_weaviate_session *session, mr_request *request,
                                 mr_error *err)
{
    mr_buf uuids = {0};
    for (size_t i = 0; i < mr_request_count(request); i++) {
        mr_buf_append(&uuids, mr_operation_bytes(mr_request_operation(request, i)));
        mr_buf_put(&uuids, ',');
    }
    mr_status status = mr_weaviate_delete_uuids(session, mr_buf_str(&uuids), err);
    mr_buf_free(&uuids);
    if (status != MR_ERR_SERVICE || (err->http_status != 422 && err->http_status != 500))
        return status;
    /* That is also its answer for a class that nothing has created yet. */
    const mr_value *schema;
    mr_error refusal = *err;
    MR_TRY(mr_weaviate_get_class(session, &schema, err));
    *err = refusal;
    return schema ? status : MR_OK;
}
