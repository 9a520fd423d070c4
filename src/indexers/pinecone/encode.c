/* Encoding Pinecone's records, and refusing those that it would. */
#include "indexers/pinecone/pinecone.h"
#include "indexers/vector.h"
#include "millrace/json.h"
#include "millrace/text.h"

enum {
    MAX_METADATA_BYTES = 40960
};

/* Comes before each record's members. */
typedef struct {
    uint32_t length;
    uint32_t dimension;
} record_header;

/* As Java prints lists and maps, which is what Lucille stores. */
static void print_value(mr_buf *out, const mr_value *value, mr_arena *arena)
{
    bool is_object = mr_value_kind(value) == MR_OBJECT;
    if (!is_object && mr_value_kind(value) != MR_ARRAY) {
        mr_str text = mr_value_text(value, arena);
        mr_buf_append(out, text.ptr ? text : MR_STR("null"));
        return;
    }
    mr_buf_put(out, is_object ? '{' : '[');
    size_t count = is_object ? mr_value_member_count(value) : mr_value_count(value);
    for (size_t i = 0; i < count; i++) {
        if (i)
            mr_buf_append(out, MR_STR(", "));
        if (is_object) {
            mr_buf_append(out, mr_value_member_name(value, i));
            mr_buf_put(out, '=');
        }
        print_value(out, is_object ? mr_value_member_at(value, i) : mr_value_at(value, i), arena);
    }
    mr_buf_put(out, is_object ? '}' : ']');
}

/* Borrows the end of `scratch`. */
static mr_str metadata_text(const mr_value *value, mr_buf *scratch, mr_arena *arena)
{
    if (mr_value_is_scalar(value))
        return mr_value_text(value, arena);
    size_t start = scratch->len;
    print_value(scratch, value, arena);
    mr_str text = mr_arena_copy(arena, (mr_str){scratch->data + start, scratch->len - start});
    scratch->len = start;
    return text;
}

static mr_status write_metadata(mr_str_list fields, mr_doc *doc, mr_buf *out, mr_error *err)
{
    size_t start = out->len;
    mr_str largest_field = MR_STR_NONE;
    size_t largest_size = 0;
    for (size_t i = 0; i < fields.count; i++) {
        const mr_value *value = mr_doc_get(doc, fields.items[i]);
        if (!value || mr_value_kind(value) == MR_NULL)
            continue;
        mr_str text = metadata_text(value, out, mr_doc_arena(doc));
        mr_buf_append(out, out->len == start ? MR_STR(",\"metadata\":{") : MR_STR(","));
        mr_json_write_string(out, fields.items[i]);
        mr_buf_put(out, ':');
        mr_json_write_string(out, text);
        if (text.len >= largest_size) {
            largest_field = fields.items[i];
            largest_size = text.len;
        }
    }
    if (out->len == start)
        return MR_OK;
    mr_buf_put(out, '}');
    size_t size = out->len - start - strlen(",\"metadata\":");
    if (size <= MAX_METADATA_BYTES)
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT,
                   "the metadata has %zu bytes, and Pinecone takes at most %d; the largest field "
                   "is '%.*s'",
                   size, MAX_METADATA_BYTES, MR_STR_ARG(largest_field));
}

static mr_status write_record(const mr_pinecone_indexer *pinecone, mr_str id, mr_str field,
                              mr_doc *doc, mr_buf *out, mr_error *err)
{
    if (!field.ptr)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "writing needs pinecone.defaultEmbeddingField or pinecone.namespaces");
    mr_buf_reserve(out, sizeof(record_header));
    size_t start = out->len += sizeof(record_header);
    mr_buf_append(out, MR_STR("\"id\":"));
    mr_json_write_string(out, id);
    mr_buf_append(out, MR_STR(",\"values\":"));
    mr_vector vector;
    MR_TRY(mr_vector_write(out, doc, field, &vector, err));
    if (!vector.dimension)
        return mr_fail(err, MR_ERR_DOCUMENT, "there is no vector in field '%s'", field.ptr);
    if (vector.is_zero)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "the vector in field '%s' is all zeros, which Pinecone refuses", field.ptr);
    if (pinecone->mode == MR_PINECONE_UPSERT)
        MR_TRY(write_metadata(pinecone->metadata_fields, doc, out, err));

    record_header header = {(uint32_t)(out->len - start), (uint32_t)vector.dimension};
    memcpy(out->data + start - sizeof header, &header, sizeof header);
    return MR_OK;
}

mr_pinecone_record mr_pinecone_record_of(const mr_operation *write, size_t namespace_index)
{
    const char *p = mr_operation_bytes(write).ptr;
    for (record_header header;; p += sizeof header + header.length) {
        memcpy(&header, p, sizeof header);
        if (!namespace_index--)
            return (mr_pinecone_record){{p + sizeof header, header.length}, header.dimension};
    }
}

/* A filter on a field that is not stored would succeed and delete nothing. */
static mr_status check_filter_field(const mr_pinecone_indexer *pinecone, mr_str field,
                                    mr_error *err)
{
    if (field.ptr[0] == '$')
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "cannot delete by '%s': a Pinecone field cannot start with $",
                       mr_text_excerpt(field).text);
    bool writes_metadata =
        pinecone->mode == MR_PINECONE_UPSERT && pinecone->namespaces.values[0].ptr;
    if (writes_metadata && !mr_str_list_has(pinecone->metadata_fields, field))
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "cannot delete by '%s': it is not one of pinecone.metadataFields",
                       mr_text_excerpt(field).text);
    return MR_OK;
}

mr_status mr_pinecone_encode(const void *self, mr_operation *operation, mr_doc *doc, mr_buf *out,
                             mr_error *err)
{
    const mr_pinecone_indexer *pinecone = self;
    mr_str id = mr_operation_id(operation);
    if (mr_operation_index(operation).ptr)
        MR_TRY(mr_pinecone_check_index_name(mr_operation_index(operation), err));
    switch (mr_operation_type(operation)) {
    case MR_OP_WRITE:
        MR_TRY(mr_pinecone_check_id(id, err));
        for (size_t i = 0; i < pinecone->namespaces.count; i++)
            MR_TRY(write_record(pinecone, id, pinecone->namespaces.values[i], doc, out, err));
        break;
    case MR_OP_DELETE:
        if (mr_pinecone_check_id(id, err) == MR_OK)
            mr_json_write_string(out, id);
        break;
    case MR_OP_DELETE_BY_FIELD:
        MR_TRY(check_filter_field(pinecone, mr_operation_field(operation), err));
        mr_json_write_string(out, mr_operation_value(operation));
        break;
    }
    return MR_OK;
}
