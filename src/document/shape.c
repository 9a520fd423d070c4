/* Shapes: a field table that is indexed once and copied for each row. */
#include "document/document.h"

enum {
    LEFT_OUT = 0,      /* No name can land on field 0, which is the id. */
    SPARE_FIELDS = 12, /* Stages usually add a few. */
};

struct mr_shape {
    mr_doc prototype;
    uint32_t *field_of_name;
    size_t name_count;
};

const mr_shape *mr_shape_new(mr_arena *arena, mr_str_list names)
{
    mr_shape *shape = mr_arena_zero(arena, sizeof *shape);
    shape->field_of_name = mr_arena_zero(arena, names.count * sizeof *shape->field_of_name);
    shape->name_count = names.count;

    mr_table *table = &shape->prototype.table;
    mr_table_init(table, arena, 1 + names.count + SPARE_FIELDS);
    mr_table_ensure(table, arena, MR_FIELD_ID)->value = mr_value_null();
    for (size_t i = 0; i < names.count; i++) {
        if (names.items[i].len == 0 || mr_field_is_reserved(names.items[i]))
            continue;
        mr_field *field = mr_table_ensure(table, arena, mr_arena_copy(arena, names.items[i]));
        field->value = mr_value_null();
        shape->field_of_name[i] = (uint32_t)(field - table->fields);
    }
    for (uint32_t i = 0; i < table->count; i++)
        table->fields[i].value = NULL;
    return shape;
}

mr_doc *mr_doc_from_texts(mr_arena *arena, const mr_shape *shape, mr_str id, const mr_str *texts)
{
    mr_doc *doc = mr_doc_clone(arena, &shape->prototype);
    mr_field *fields = doc->table.fields;
    mr_value *values = mr_arena_alloc(arena, shape->name_count * sizeof *values);
    for (size_t i = 0; i < shape->name_count; i++) {
        if (!texts[i].ptr || shape->field_of_name[i] == LEFT_OUT)
            continue;
        values[i] = (mr_value){.kind = MR_STRING, .text = texts[i].ptr, .len = texts[i].len};
        fields[shape->field_of_name[i]].value = &values[i];
    }
    doc->id = id;
    fields[0].value = mr_value_string(arena, id);
    return doc;
}
