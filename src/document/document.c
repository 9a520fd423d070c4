/* Making documents and reading their fields. */
#include "document/document.h"

#include "document/json.h"

enum {
    USUAL_FIELD_COUNT = 32
};

static mr_doc *allocate(mr_arena *arena)
{
    mr_doc *doc = mr_arena_alloc(arena, sizeof *doc);
    *doc = (mr_doc){.arena = arena};
    return doc;
}

mr_doc *mr_doc_blank(mr_arena *arena)
{
    mr_doc *doc = allocate(arena);
    mr_table_init(&doc->table, arena, USUAL_FIELD_COUNT);
    return doc;
}

mr_doc *mr_doc_new(mr_arena *arena, mr_str id)
{
    mr_doc *doc = mr_doc_blank(arena);
    mr_doc_set_id(doc, id);
    return doc;
}

mr_doc *mr_doc_clone(mr_arena *arena, const mr_doc *doc)
{
    mr_doc *clone = allocate(arena);
    clone->id = doc->id;
    clone->marks = doc->marks;
    clone->first_stage = doc->first_stage;
    mr_table_clone(&clone->table, arena, &doc->table);
    return clone;
}

const mr_doc *mr_doc_snapshot(const mr_doc *doc)
{
    size_t size = doc->table.count * sizeof(mr_field);
    mr_doc *snapshot = mr_arena_alloc(doc->arena, sizeof *snapshot + size);
    *snapshot = *doc;
    snapshot->table.fields = memcpy(snapshot + 1, doc->table.fields, size);
    snapshot->table.slots = NULL;
    return snapshot;
}

mr_doc *mr_doc_copy(mr_arena *arena, const mr_doc *doc)
{
    mr_doc *copy = allocate(arena);
    copy->id = mr_arena_copy(arena, doc->id);
    copy->marks = doc->marks;
    copy->first_stage = doc->first_stage;
    mr_table_init(&copy->table, arena, doc->table.count + 1);
    for (uint32_t i = 0; i < doc->table.count; i++) {
        const mr_field *from = &doc->table.fields[i];
        if (!mr_field_is_live(from))
            continue;
        mr_field *to =
            mr_table_ensure(&copy->table, arena, mr_arena_copy(arena, mr_field_name(from)));
        if (from->wire) {
            to->wire = mr_arena_copy(arena, (mr_str){from->wire, from->wire_len}).ptr;
            to->wire_len = from->wire_len;
        } else {
            to->value = mr_value_copy(arena, from->value);
        }
    }
    return copy;
}

mr_arena *mr_doc_arena(const mr_doc *doc)
{
    return doc->arena;
}

mr_str mr_doc_id(const mr_doc *doc)
{
    return doc->id;
}

void mr_doc_set_id(mr_doc *doc, mr_str id)
{
    doc->id = id;
    mr_field *field = mr_table_ensure(&doc->table, doc->arena, MR_FIELD_ID);
    const mr_value *old = field->value;
    /* The id that was just read from the field leaves it in wire form. */
    if (old && old->kind == MR_STRING && old->text == id.ptr && old->len == id.len)
        return;
    mr_field_assign(field, mr_value_string(doc->arena, id));
}

bool mr_field_is_reserved(mr_str name)
{
    return mr_str_equal(name, MR_FIELD_ID) || mr_str_equal(name, MR_FIELD_RUN_ID) ||
           mr_doc_mark_of(name);
}

bool mr_doc_has(const mr_doc *doc, mr_str name)
{
    return mr_table_find(&doc->table, name) != NULL;
}

const mr_value *mr_doc_decode(mr_doc *doc, mr_field *field)
{
    if (!field->value && field->wire)
        field->value = mr_json_decode(doc->arena, (mr_str){field->wire, field->wire_len});
    return field->value;
}

const mr_value *mr_doc_get(mr_doc *doc, mr_str name)
{
    mr_field *field = mr_table_find(&doc->table, name);
    return field ? mr_doc_decode(doc, field) : NULL;
}

const mr_value *mr_doc_first(mr_doc *doc, mr_str name)
{
    const mr_value *first = mr_value_at(mr_doc_get(doc, name), 0);
    return first && first->kind != MR_NULL ? first : NULL;
}

mr_str mr_doc_text(mr_doc *doc, mr_str name)
{
    return mr_value_text(mr_doc_first(doc, name), doc->arena);
}

bool mr_doc_next_field(const mr_doc *doc, size_t *cursor, mr_str *name)
{
    while (*cursor < doc->table.count) {
        const mr_field *field = &doc->table.fields[(*cursor)++];
        if (mr_field_is_live(field)) {
            *name = mr_field_name(field);
            return true;
        }
    }
    return false;
}

bool mr_doc_is_dropped(const mr_doc *doc)
{
    return doc->marks & MR_DOC_DROPPED;
}

bool mr_doc_is_skipped(const mr_doc *doc)
{
    return doc->marks & MR_DOC_SKIPPED;
}
