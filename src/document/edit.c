/* Changing a document's fields. */
#include "document/document.h"

void mr_doc_put(mr_doc *doc, mr_str name, const mr_value *value)
{
    doc->marks |= mr_doc_mark_of(name);
    mr_field_assign(mr_table_ensure(&doc->table, doc->arena, name), value);
}

void mr_doc_erase(mr_doc *doc, mr_str name)
{
    doc->marks &= ~mr_doc_mark_of(name);
    mr_field *field = mr_table_find(&doc->table, name);
    if (field)
        mr_field_assign(field, NULL);
}

static mr_status check_name(mr_str name, mr_error *err)
{
    if (name.len == 0)
        return mr_fail(err, MR_ERR_DOCUMENT, "a field name cannot be empty");
    if (mr_field_is_reserved(name))
        return mr_fail(err, MR_ERR_DOCUMENT, "field '%.*s' is reserved and cannot be changed",
                       MR_STR_ARG(name));
    return MR_OK;
}

static mr_field *field_to_write(mr_doc *doc, mr_str name)
{
    return mr_table_ensure(&doc->table, doc->arena, name);
}

static void append(mr_doc *doc, mr_field *field, const mr_value *items, size_t count)
{
    mr_field_assign(field, mr_array_append(doc->arena, mr_doc_decode(doc, field), items, count));
}

mr_status mr_doc_set(mr_doc *doc, mr_str name, const mr_value *value, mr_error *err)
{
    MR_TRY(check_name(name, err));
    mr_field_assign(field_to_write(doc, name), value);
    return MR_OK;
}

mr_status mr_doc_set_text(mr_doc *doc, mr_str name, mr_str text, mr_error *err)
{
    return mr_doc_set(doc, name, mr_value_string(doc->arena, text), err);
}

mr_status mr_doc_add(mr_doc *doc, mr_str name, const mr_value *value, mr_error *err)
{
    MR_TRY(check_name(name, err));
    append(doc, field_to_write(doc, name), value, 1);
    return MR_OK;
}

mr_status mr_doc_set_or_add(mr_doc *doc, mr_str name, const mr_value *value, mr_error *err)
{
    return mr_doc_has(doc, name) ? mr_doc_add(doc, name, value, err)
                                 : mr_doc_set(doc, name, value, err);
}

mr_status mr_doc_update(mr_doc *doc, mr_str name, mr_update_mode mode, const mr_value *values,
                        mr_error *err)
{
    MR_TRY(check_name(name, err));
    size_t count = mr_value_count(values);
    if (count == 0)
        return MR_OK;
    const mr_value *first = mr_value_at(values, 0);
    mr_field *field = field_to_write(doc, name);
    if (mode == MR_UPDATE_OVERWRITE || !mr_field_is_live(field)) {
        /* The first value is set and the rest are added, to it if it is an array itself. */
        if (count > 1 && first->kind == MR_ARRAY)
            mr_field_assign(field, mr_array_append(doc->arena, first, first + 1, count - 1));
        else
            mr_field_assign(field, count == 1 ? first : values);
    } else if (mode == MR_UPDATE_APPEND) {
        append(doc, field, first, count);
    }
    return MR_OK;
}

mr_status mr_doc_remove(mr_doc *doc, mr_str name, mr_error *err)
{
    MR_TRY(check_name(name, err));
    mr_doc_erase(doc, name);
    return MR_OK;
}

mr_status mr_doc_rename(mr_doc *doc, mr_str from, mr_str to, mr_update_mode mode, mr_error *err)
{
    MR_TRY(check_name(from, err));
    MR_TRY(check_name(to, err));
    mr_field *source = mr_table_find(&doc->table, from);
    if (!source)
        return MR_OK;
    mr_field old = *source;
    mr_field_assign(source, NULL);

    mr_field *field = field_to_write(doc, to);
    if (mode == MR_UPDATE_OVERWRITE || !mr_field_is_live(field)) {
        mr_field_assign(field, old.value);
        field->wire = old.wire;
        field->wire_len = old.wire_len;
    } else if (mode == MR_UPDATE_APPEND) {
        const mr_value *values = mr_doc_decode(doc, &old);
        append(doc, field, mr_value_at(values, 0), mr_value_count(values));
    }
    return MR_OK;
}

bool mr_filter_keeps(const mr_field_filter *filter, mr_str name)
{
    return !mr_str_list_has(filter->blacklist, name) &&
           (filter->whitelist.count == 0 || mr_str_list_has(filter->whitelist, name));
}

static void remove_unless_reserved(mr_field *field)
{
    if (field && !mr_field_is_reserved(mr_field_name(field)))
        mr_field_assign(field, NULL);
}

/* Listed names are looked up, so the time is the sum of the two counts and not their product. */
void mr_doc_filter(mr_doc *doc, const mr_field_filter *filter)
{
    mr_table *table = &doc->table;
    for (size_t i = 0; i < filter->blacklist.count; i++)
        remove_unless_reserved(mr_table_find(table, filter->blacklist.items[i]));
    if (filter->whitelist.count == 0)
        return;
    bool *is_listed = mr_arena_zero(doc->arena, table->count);
    for (size_t i = 0; i < filter->whitelist.count; i++) {
        const mr_field *field = mr_table_find(table, filter->whitelist.items[i]);
        if (field)
            is_listed[field - table->fields] = true;
    }
    for (uint32_t i = 0; i < table->count; i++)
        if (!is_listed[i])
            remove_unless_reserved(&table->fields[i]);
}

void mr_doc_drop(mr_doc *doc)
{
    mr_doc_put(doc, MR_FIELD_DROPPED, mr_value_bool(true));
}

void mr_doc_skip(mr_doc *doc)
{
    mr_doc_put(doc, MR_FIELD_SKIPPED, mr_value_bool(true));
}
