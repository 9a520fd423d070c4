/* Sending a request to Pinecone, once for each namespace. */
#include "indexers/parts.h"
#include "indexers/pinecone/pinecone.h"
#include "millrace/json.h"
#include "millrace/text.h"

typedef struct {
    const mr_pinecone_indexer *pinecone;
    const mr_pinecone_index *index;
    mr_request *request;
    mr_buf *body;
} delivery;

static mr_buf *start_body(const delivery *d, size_t namespace_index, mr_str next)
{
    d->body->len = 0;
    mr_buf_append(d->body, MR_STR("{\"namespace\":"));
    mr_json_write_string(d->body, d->pinecone->namespaces.keys[namespace_index]);
    mr_buf_put(d->body, ',');
    mr_buf_append(d->body, next);
    return d->body;
}

static mr_status post_pieces(const delivery *d, const char *path, mr_str_list pieces,
                             const mr_value **reply, mr_error *err)
{
    mr_http_call call = {"POST", path, d->index->url, .pieces = pieces,
                         .cancel = d->pinecone->cancel};
    return mr_pinecone_call(d->pinecone->connection, &call, mr_request_arena(d->request), reply,
                            err);
}

static mr_status post_body(const delivery *d, const char *path, mr_str closing, mr_error *err)
{
    const mr_str pieces[] = {mr_buf_str(d->body), closing};
    const mr_value *reply;
    return post_pieces(d, path, (mr_str_list){pieces, MR_COUNT(pieces)}, &reply, err);
}

static mr_status check_dimensions(const delivery *d, const mr_operation *write, mr_error *err)
{
    if (!d->index->dimension)
        return mr_fail(err, MR_ERR_FATAL,
                       "the Pinecone index '%s' is sparse; only dense vectors can be written",
                       d->index->name);
    for (size_t n = 0; n < d->pinecone->namespaces.count; n++) {
        size_t dimension = mr_pinecone_record_of(write, n).dimension;
        if (dimension != d->index->dimension)
            return mr_fail(err, MR_ERR_DOCUMENT,
                           "the vector in field '%s' has %zu dimensions; the index '%s' takes %zu",
                           d->pinecone->namespaces.values[n].ptr, dimension, d->index->name,
                           d->index->dimension);
    }
    return MR_OK;
}

static mr_status upsert_into(const delivery *d, size_t namespace_index, const mr_operation **writes,
                             size_t count, mr_error *err)
{
    mr_str *pieces = mr_arena_alloc(mr_request_arena(d->request), (2 * count + 1) * sizeof *pieces);
    pieces[0] = mr_buf_str(start_body(d, namespace_index, MR_STR("\"vectors\":[{")));
    for (size_t i = 0; i < count; i++) {
        pieces[2 * i + 1] = mr_pinecone_record_of(writes[i], namespace_index).members;
        pieces[2 * i + 2] = i + 1 < count ? MR_STR("},{") : MR_STR("}]}");
    }
    const mr_value *reply;
    MR_TRY(post_pieces(d, "/vectors/upsert", (mr_str_list){pieces, 2 * count + 1}, &reply, err));
    int64_t stored = mr_value_as_int(mr_value_member(reply, MR_STR("upsertedCount")));
    if (stored == (int64_t)count)
        return MR_OK;
    /* It does not say which are missing; halving the request finds them. */
    return mr_fail_service(err, 200, "Pinecone reports %lld of %zu records as stored",
                           (long long)stored, count);
}

static mr_status upsert(const delivery *d, mr_error *err)
{
    size_t total = mr_request_count(d->request);
    const mr_operation **writes =
        mr_arena_alloc(mr_request_arena(d->request), total * sizeof(void *));
    size_t count = 0;
    for (size_t i = 0; i < total; i++) {
        const mr_operation *write = mr_request_operation(d->request, i);
        mr_status status = check_dimensions(d, write, err);
        if (status == MR_OK)
            writes[count++] = write;
        else if (status == MR_ERR_DOCUMENT)
            mr_request_fail(d->request, i, err);
        else
            return status;
    }
    for (size_t n = 0; count && n < d->pinecone->namespaces.count; n++)
        MR_TRY(upsert_into(d, n, writes, count, err));
    return MR_OK;
}

static mr_status update_one(void *data, size_t first, size_t *end, mr_error *err)
{
    const delivery *d = data;
    const mr_operation *write = mr_request_operation(d->request, first);
    MR_TRY(check_dimensions(d, write, err));
    for (size_t n = 0; n < d->pinecone->namespaces.count; n++) {
        start_body(d, n, mr_pinecone_record_of(write, n).members);
        MR_TRY(post_body(d, "/vectors/update", MR_STR("}"), err));
    }
    return MR_OK;
}

/* Posts a list of the ids or values of some deletions, if they have any. */
static mr_status post_deletions(const delivery *d, size_t first, size_t end, mr_str closing,
                                mr_error *err)
{
    size_t start = d->body->len;
    for (size_t i = first; i < end; i++) {
        mr_str json = mr_operation_bytes(mr_request_operation(d->request, i));
        if (json.len && d->body->len > start)
            mr_buf_put(d->body, ',');
        mr_buf_append(d->body, json);
    }
    return d->body->len > start ? post_body(d, "/vectors/delete", closing, err) : MR_OK;
}

static mr_status delete_ids(const delivery *d, mr_error *err)
{
    for (size_t n = 0; n < d->pinecone->namespaces.count; n++) {
        start_body(d, n, MR_STR("\"ids\":["));
        MR_TRY(post_deletions(d, 0, mr_request_count(d->request), MR_STR("]}"), err));
    }
    return MR_OK;
}

static const mr_value *member_at(const mr_value *value, const char *const *path)
{
    for (; *path; path++)
        value = mr_value_member(value, mr_str_from(*path));
    return value;
}

/* An index may be set up to filter on only some of its metadata. */
static bool can_filter_on(const delivery *d, mr_str field)
{
    static const char *const serverless[] = {"spec", "serverless", "schema", "fields", NULL};
    static const char *const pod[] = {"spec", "pod", "metadata_config", "indexed", NULL};
    const mr_value *schema = member_at(d->index->description, serverless);
    if (mr_value_member_count(schema))
        return mr_value_member(schema, field) != NULL;
    const mr_value *indexed = member_at(d->index->description, pod);
    for (size_t i = 0; i < mr_value_count(indexed); i++)
        if (mr_str_equal(mr_value_text(mr_value_at(indexed, i), mr_request_arena(d->request)),
                         field))
            return true;
    return !indexed || mr_value_kind(indexed) == MR_NULL;
}

/* Pinecone allows five such calls a second, so neighbours share one. */
static mr_status delete_matches(void *data, size_t first, size_t *end, mr_error *err)
{
    const delivery *d = data;
    *end = mr_same_field_end(d->request, first);
    mr_str field = mr_operation_field(mr_request_operation(d->request, first));
    if (!can_filter_on(d, field))
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "cannot delete by '%s': the index '%s' does not filter on that field",
                       mr_text_excerpt(field).text, d->index->name);
    for (size_t n = 0; n < d->pinecone->namespaces.count; n++) {
        mr_buf *body = start_body(d, n, MR_STR("\"filter\":{"));
        mr_json_write_string(body, field);
        mr_buf_append(body, MR_STR(":{\"$in\":["));
        MR_TRY(post_deletions(d, first, *end, MR_STR("]}}}"), err));
    }
    return MR_OK;
}

mr_status mr_pinecone_send(void *self, mr_request *request, mr_error *err)
{
    const mr_pinecone_indexer *pinecone = self;
    const mr_operation *first = mr_request_operation(request, 0);
    mr_str name = mr_operation_index(first);
    delivery d = {pinecone, .request = request, .body = mr_request_buffer(request)};
    MR_TRY(mr_pinecone_find(pinecone->connection, name.ptr ? name : pinecone->settings.index,
                            pinecone->cancel, &d.index, err));
    if (mr_operation_type(first) == MR_OP_DELETE)
        return delete_ids(&d, err);
    if (mr_operation_type(first) == MR_OP_DELETE_BY_FIELD)
        return mr_send_in_parts(request, delete_matches, &d, err);
    if (pinecone->mode == MR_PINECONE_UPDATE)
        return mr_send_in_parts(request, update_one, &d, err);
    return upsert(&d, err);
}
