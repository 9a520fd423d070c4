#include "connectors/database/rows.h"

#include <glib.h>

#include "millrace/text.h"

static mr_status find_key(mr_query *query, const char *option, mr_str label, mr_error *err)
{
    query->columns = mr_sql_columns_of(query->statement);
    query->key = mr_sql_find_column(query->columns, label);
    if (query->key < query->columns.count)
        return MR_OK;
    g_autoptr(GString) labels = g_string_new(query->columns.count ? NULL : "none");
    for (size_t i = 0; i < query->columns.count; i++)
        g_string_append_printf(labels, "%s%s", i ? ", " : "", query->columns.items[i].label.ptr);
    return mr_fail(err, MR_ERR_FATAL, "%s names '%s', and the query has no such column; it has %s",
                   option, label.ptr, labels->str);
}

static mr_status check_field(mr_str field, size_t column, const char *advice, mr_error *err)
{
    if (!field.len)
        return mr_fail(err, MR_ERR_FATAL, "column %zu has no label; %s", column + 1, advice);
    if (mr_field_is_reserved(field))
        return mr_fail(err, MR_ERR_FATAL, "the column label '%.*s' is reserved; %s",
                       MR_STR_ARG(field), advice);
    return MR_OK;
}

static bool is_ignored(mr_str field, mr_str_list ignored, mr_arena *arena)
{
    for (size_t i = 0; i < ignored.count; i++) {
        if (mr_str_equal(field, mr_text_lower(arena, ignored.items[i])))
            return true;
    }
    return false;
}

mr_status mr_query_describe_main(mr_query *query, mr_str id_field, mr_str_list ignored,
                                 mr_arena *arena, mr_error *err)
{
    MR_TRY(find_key(query, "idField", id_field, err));
    mr_str *fields = mr_arena_zero(arena, query->columns.count * sizeof *fields);
    query->fields = fields;
    for (size_t i = 0; i < query->columns.count; i++) {
        mr_str field = mr_text_lower(arena, query->columns.items[i].label);
        if (is_ignored(field, ignored, arena) ||
            (i == query->key && mr_str_equal(field, MR_STR("id"))))
            continue;
        MR_TRY(check_field(field, i, "rename it with AS, or list it in ignoreColumns", err));
        fields[i] = field;
    }
    return MR_OK;
}

mr_status mr_query_describe_other(mr_query *query, mr_str join_field, mr_arena *arena,
                                  mr_error *err)
{
    MR_TRY(find_key(query, "otherJoinFields", join_field, err));
    mr_str *fields = mr_arena_alloc(arena, query->columns.count * sizeof *fields);
    query->fields = fields;
    for (size_t i = 0; i < query->columns.count; i++) {
        fields[i] = mr_text_lower(arena, mr_text_trim(query->columns.items[i].label));
        MR_TRY(check_field(fields[i], i, "rename it with AS", err));
    }
    return MR_OK;
}

mr_sql_cell mr_query_key(const mr_query *query, mr_str row, mr_arena *arena)
{
    return mr_sql_split((mr_sql_columns){query->columns.items, query->key + 1}, row,
                        arena)[query->key];
}

void mr_record_add_child(mr_buf *record, size_t query_number, mr_str row)
{
    mr_buf_put(record, '\n');
    char *digits = mr_buf_reserve(record, MR_FORMAT_MAX);
    record->len += mr_format_int(digits, (int64_t)query_number);
    mr_buf_put(record, '\t');
    mr_buf_append(record, row);
}

/* Decoding */

static mr_status add_fields(const mr_query *query, const mr_sql_cell *cells, mr_doc *doc,
                            mr_error *err)
{
    mr_arena *arena = mr_doc_arena(doc);
    for (size_t i = 0; i < query->columns.count; i++) {
        if (!query->fields[i].ptr || !cells[i].text.ptr)
            continue;
        const mr_value *value;
        MR_TRY(mr_sql_value(&query->columns.items[i], cells[i], arena, &value, err));
        MR_TRY(mr_doc_set_or_add(doc, query->fields[i], value, err));
    }
    return MR_OK;
}

static mr_str in_hex(mr_str bytes, mr_arena *arena)
{
    char *digits = mr_arena_alloc(arena, 2 * bytes.len);
    for (size_t i = 0; i < 2 * bytes.len; i++)
        digits[i] = "0123456789abcdef"[(unsigned char)bytes.ptr[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return (mr_str){digits, 2 * bytes.len};
}

mr_status mr_queries_id(const mr_queries *queries, mr_sql_cell cell, mr_arena *arena, mr_str *id,
                        mr_error *err)
{
    const char *label = queries->main.columns.items[queries->main.key].label.ptr;
    if (!cell.text.ptr)
        return mr_fail(err, MR_ERR_DOCUMENT, "the id column '%s' is NULL", label);
    *id = cell.text;
    if (cell.type != MR_SQL_INTEGER && mr_utf8_valid_prefix(*id) < id->len) {
        if (cell.type != MR_SQL_BYTES)
            return mr_fail(err, MR_ERR_DOCUMENT,
                           "the id column '%s' has bad encoding: it is not UTF-8", label);
        *id = in_hex(*id, arena);
    }
    if (queries->prefix.len)
        *id = mr_arena_concat(arena, queries->prefix, *id);
    return MR_OK;
}

/* Cuts `*text` at the first `separator`, and returns what came before it. */
static mr_str take_until(mr_str *text, char separator)
{
    const char *end = text->ptr + text->len;
    const char *found = memchr(text->ptr, separator, text->len);
    mr_str taken = mr_str_between(text->ptr, found ? found : end);
    *text = mr_str_between(found ? found + 1 : end, end);
    return taken;
}

static mr_status add_children(const mr_queries *queries, mr_str lines, mr_doc *doc, mr_error *err)
{
    mr_arena *arena = mr_doc_arena(doc);
    size_t previous = 0;
    for (int64_t number = 0; lines.len; number++) {
        mr_str row = take_until(&lines, '\n');
        size_t index = strtoul(take_until(&row, '\t').ptr, NULL, 10);
        const mr_query *query = &queries->others[index];
        if (index != previous)
            number = 0;
        previous = index;
        mr_doc *child = mr_doc_new(arena, mr_value_text(mr_value_int(arena, number), arena));
        if (add_fields(query, mr_sql_split(query->columns, row, arena), child, err) != MR_OK)
            return mr_error_prefix(err, "%s", query->name);
        mr_doc_attach(doc, child);
    }
    return MR_OK;
}

static mr_status decode(const void *state, void **local, const mr_record *record,
                        mr_publisher *publisher, mr_error *err)
{
    const mr_queries *queries = state;
    mr_arena *arena = mr_publisher_arena(publisher);
    mr_str children = record->bytes;
    mr_str row = queries->other_count ? take_until(&children, '\n') : record->bytes;
    const mr_sql_cell *cells = mr_sql_split(queries->main.columns, row, arena);
    mr_str id = MR_STR_NONE;
    MR_TRY(mr_queries_id(queries, cells[queries->main.key], arena, &id, err));
    mr_doc *doc = mr_doc_new(arena, id);
    mr_status status = add_fields(&queries->main, cells, doc, err);
    if (status == MR_OK && queries->other_count)
        status = add_children(queries, children, doc, err);
    if (status != MR_OK)
        return mr_error_prefix(err, "id '%s'", mr_text_excerpt(id).text);
    return mr_publish(publisher, doc, err);
}

const mr_decoder mr_row_decoder = {.decode = decode};
