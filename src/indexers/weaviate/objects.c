/* Encoding Weaviate's objects, and refusing the names that it would. */
#include "indexers/vector.h"
#include "indexers/weaviate/weaviate.h"
#include "millrace/json.h"
#include "millrace/text.h"

enum {
    MAX_CLASS_NAME = 255,
    MAX_PROPERTY_NAME = 231,
};

static bool is_identifier(mr_str name, size_t longest)
{
    for (size_t i = 0; i < name.len; i++)
        if (!g_ascii_isalnum(name.ptr[i]) && name.ptr[i] != '_')
            return false;
    return name.len && name.len <= longest && !g_ascii_isdigit(name.ptr[0]);
}

mr_status mr_weaviate_check_class(mr_str name, mr_error *err)
{
    if (is_identifier(name, MAX_CLASS_NAME) && name.ptr[0] != '_')
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT,
                   "'%s' cannot name a Weaviate class: use up to %d ASCII letters, digits and "
                   "underscores, starting with a letter",
                   mr_text_excerpt(name).text, MAX_CLASS_NAME);
}

mr_status mr_weaviate_check_property(mr_str name, mr_error *err)
{
    const mr_str reserved[] = {MR_STR("id"), MR_STR("Id"), MR_STR("_id"), MR_STR("_additional")};
    if (mr_str_list_has((mr_str_list){reserved, MR_COUNT(reserved)}, name))
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "'%.*s' cannot name a Weaviate property: it is reserved", MR_STR_ARG(name));
    if (is_identifier(name, MAX_PROPERTY_NAME))
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT,
                   "'%s' cannot name a Weaviate property: use up to %d ASCII letters, digits and "
                   "underscores, not starting with a digit",
                   mr_text_excerpt(name).text, MAX_PROPERTY_NAME);
}

static mr_str starting_with(mr_arena *arena, char first, mr_str name)
{
    if (first == name.ptr[0])
        return name;
    return mr_arena_concat(arena, (mr_str){&first, 1}, (mr_str){name.ptr + 1, name.len - 1});
}

mr_str mr_weaviate_class_name(mr_arena *arena, mr_str name)
{
    return starting_with(arena, g_ascii_toupper(name.ptr[0]), name);
}

mr_str mr_weaviate_property_name(mr_arena *arena, mr_str field)
{
    return starting_with(arena, g_ascii_tolower(field.ptr[0]), field);
}

/* Version 3 with no namespace, as Java's UUID.nameUUIDFromBytes. */
void mr_weaviate_write_uuid(mr_buf *out, mr_str id)
{
    uint8_t bytes[16];
    gsize size = sizeof bytes;
    g_autoptr(GChecksum) md5 = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(md5, (const guchar *)id.ptr, (gssize)id.len);
    g_checksum_get_digest(md5, bytes, &size);
    bytes[6] = (bytes[6] & 0x0F) | 0x30;
    bytes[8] = (bytes[8] & 0x3F) | 0x80;

    mr_buf_put(out, '"');
    for (size_t i = 0; i < sizeof bytes; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            mr_buf_put(out, '-');
        mr_buf_put(out, "0123456789abcdef"[bytes[i] >> 4]);
        mr_buf_put(out, "0123456789abcdef"[bytes[i] & 0x0F]);
    }
    mr_buf_put(out, '"');
}

static bool is_vector(const mr_weaviate *weaviate, mr_str field)
{
    return weaviate->vector_field.ptr && mr_str_equal(field, weaviate->vector_field);
}

/* Of two fields that become one property, Weaviate would keep either. */
static mr_status check_field(const mr_weaviate *weaviate, mr_doc *doc, mr_str field, mr_error *err)
{
    MR_TRY(mr_weaviate_check_property(field, err));
    mr_str property = mr_weaviate_property_name(mr_doc_arena(doc), field);
    if (property.ptr != field.ptr && mr_doc_has(doc, property) && !is_vector(weaviate, property))
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "the fields '%.*s' and '%.*s' would be one Weaviate property",
                       MR_STR_ARG(field), MR_STR_ARG(property));
    return MR_OK;
}

static bool is_id_property(const mr_weaviate *weaviate, mr_arena *arena, mr_str field)
{
    return field.len == weaviate->id_property.len &&
           mr_str_equal(mr_weaviate_property_name(arena, field),
                        mr_weaviate_property_name(arena, weaviate->id_property));
}

static mr_status write_properties(const mr_weaviate *weaviate, mr_doc *doc, mr_buf *out,
                                  mr_error *err)
{
    bool has_id = mr_doc_has(doc, MR_STR("id"));
    size_t start = out->len;
    mr_str field;
    for (size_t cursor = 0; mr_doc_next_field(doc, &cursor, &field);) {
        if (is_vector(weaviate, field))
            continue;
        if (has_id && is_id_property(weaviate, mr_doc_arena(doc), field)) {
            if (mr_str_equal(mr_doc_text(doc, field), mr_doc_id(doc)))
                continue;
            return mr_fail(err, MR_ERR_DOCUMENT,
                           "the id would replace the field '%.*s'; choose another "
                           "weaviate.idDestinationName",
                           MR_STR_ARG(field));
        }
        bool is_id = mr_str_equal(field, MR_STR("id"));
        if (!is_id)
            MR_TRY(check_field(weaviate, doc, field, err));
        if (out->len > start)
            mr_buf_put(out, ',');
        mr_json_write_string(out, is_id ? weaviate->id_property : field);
        mr_buf_put(out, ':');
        mr_json_write_field(out, doc, field);
    }
    return MR_OK;
}

static mr_status write_vector(mr_str field, mr_doc *doc, mr_buf *out, mr_error *err)
{
    size_t start = out->len;
    mr_buf_append(out, MR_STR(",\"vector\":"));
    mr_vector vector;
    MR_TRY(mr_vector_write(out, doc, field, &vector, err));
    if (!vector.dimension)
        out->len = start;
    return MR_OK;
}

static mr_status write_object(const mr_weaviate *weaviate, mr_str class_name, mr_str id,
                              mr_doc *doc, mr_buf *out, mr_error *err)
{
    mr_buf_append(out, MR_STR("{\"class\":"));
    mr_json_write_string(out, mr_weaviate_class_name(mr_doc_arena(doc), class_name));
    mr_buf_append(out, MR_STR(",\"id\":"));
    mr_weaviate_write_uuid(out, id);
    mr_buf_append(out, MR_STR(",\"properties\":{"));
    MR_TRY(write_properties(weaviate, doc, out, err));
    mr_buf_put(out, '}');
    if (weaviate->vector_field.ptr)
        MR_TRY(write_vector(weaviate->vector_field, doc, out, err));
    mr_buf_put(out, '}');
    return MR_OK;
}

mr_status mr_weaviate_encode(const void *self, mr_operation *operation, mr_doc *doc, mr_buf *out,
                             mr_error *err)
{
    const mr_weaviate *weaviate = self;
    mr_str class_name = mr_operation_index(operation);
    if (class_name.ptr)
        MR_TRY(mr_weaviate_check_class(class_name, err));
    if (mr_operation_type(operation) == MR_OP_WRITE)
        return write_object(weaviate, class_name.ptr ? class_name : weaviate->class_name,
                            mr_operation_id(operation), doc, out, err);
    if (mr_operation_type(operation) == MR_OP_DELETE)
        mr_weaviate_write_uuid(out, mr_operation_id(operation));
    else if (!mr_str_equal(mr_operation_field(operation), MR_STR("id")))
        MR_TRY(mr_weaviate_check_property(mr_operation_field(operation), err));
    return MR_OK;
}
