/* Making, copying and walking values. */
#include "document/value.h"

const mr_value *mr_value_null(void)
{
    static const mr_value null = {.kind = MR_NULL};
    return &null;
}

const mr_value *mr_value_bool(bool truth)
{
    static const mr_value both[] = {{.kind = MR_BOOL}, {.kind = MR_BOOL, .truth = true}};
    return &both[truth];
}

const mr_value *mr_value_int(mr_arena *arena, int64_t number)
{
    return mr_value_new(arena, (mr_value){.kind = MR_INT, .integer = number});
}

const mr_value *mr_value_float(mr_arena *arena, float number)
{
    return mr_value_new(arena, (mr_value){.kind = MR_FLOAT, .real = number});
}

const mr_value *mr_value_double(mr_arena *arena, double number)
{
    return mr_value_new(arena, (mr_value){.kind = MR_DOUBLE, .real = number});
}

const mr_value *mr_value_floats(mr_arena *arena, const float *numbers, size_t count)
{
    mr_value *items = mr_arena_alloc(arena, count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = (mr_value){.kind = MR_FLOAT, .real = numbers[i]};
    return mr_value_new(arena, (mr_value){.kind = MR_ARRAY, .items = items, .len = count});
}

const mr_value *mr_value_number(mr_arena *arena, mr_str digits)
{
    size_t at = digits.ptr[0] == '-';
    while (at < digits.len && digits.ptr[at] >= '0' && digits.ptr[at] <= '9')
        at++;
    mr_kind kind = at == digits.len ? MR_INT : MR_DOUBLE;
    return mr_value_new(
        arena, (mr_value){.kind = kind, .has_digits = true, .text = digits.ptr, .len = digits.len});
}

static const mr_value *slice_value(mr_arena *arena, mr_kind kind, mr_str slice)
{
    return mr_value_new(
        arena, (mr_value){.kind = kind, .text = slice.ptr ? slice.ptr : "", .len = slice.len});
}

const mr_value *mr_value_string(mr_arena *arena, mr_str text)
{
    return slice_value(arena, MR_STRING, text);
}

const mr_value *mr_value_bytes(mr_arena *arena, mr_str bytes)
{
    return slice_value(arena, MR_BYTES, bytes);
}

const mr_value *mr_value_empty_array(void)
{
    static const mr_value empty = {.kind = MR_ARRAY};
    return &empty;
}

const mr_value *mr_value_empty_object(void)
{
    static const mr_value empty = {.kind = MR_OBJECT};
    return &empty;
}

static mr_value deep_copy(mr_arena *arena, mr_value value)
{
    if (value.kind == MR_STRING || value.kind == MR_BYTES || value.has_digits) {
        value.text = mr_arena_copy(arena, mr_value_slice(&value)).ptr;
    } else if (value.kind == MR_ARRAY) {
        mr_value *items = mr_arena_alloc(arena, value.len * sizeof *items);
        for (size_t i = 0; i < value.len; i++)
            items[i] = deep_copy(arena, value.items[i]);
        value.items = items;
        value.growable = false;
    } else if (value.kind == MR_OBJECT) {
        mr_field *members = mr_arena_alloc(arena, value.len * sizeof *members);
        for (size_t i = 0; i < value.len; i++) {
            const mr_field *member = &value.members[i];
            members[i] = (mr_field){.name = mr_arena_copy(arena, mr_field_name(member)).ptr,
                                    .name_len = member->name_len,
                                    .value = mr_value_copy(arena, member->value)};
        }
        value.members = members;
    }
    return value;
}

const mr_value *mr_value_copy(mr_arena *arena, const mr_value *value)
{
    return mr_value_new(arena, deep_copy(arena, *value));
}

mr_kind mr_value_kind(const mr_value *value)
{
    return value->kind;
}

const char *mr_value_type_name(const mr_value *value)
{
    static const char *const names[] = {
        [MR_NULL] = "null",      [MR_BOOL] = "a boolean",  [MR_INT] = "a number",
        [MR_FLOAT] = "a number", [MR_DOUBLE] = "a number", [MR_STRING] = "text",
        [MR_BYTES] = "bytes",    [MR_ARRAY] = "a list",    [MR_OBJECT] = "an object",
    };
    return value ? names[value->kind] : "missing";
}

bool mr_value_is_scalar(const mr_value *value)
{
    return value && value->kind != MR_NULL && value->kind < MR_ARRAY;
}

size_t mr_value_count(const mr_value *value)
{
    if (!value)
        return 0;
    return value->kind == MR_ARRAY ? value->len : 1;
}

const mr_value *mr_value_at(const mr_value *value, size_t index)
{
    if (index >= mr_value_count(value))
        return NULL;
    return value->kind == MR_ARRAY ? &value->items[index] : value;
}

size_t mr_value_member_count(const mr_value *object)
{
    return object && object->kind == MR_OBJECT ? object->len : 0;
}

mr_str mr_value_member_name(const mr_value *object, size_t index)
{
    return mr_field_name(&object->members[index]);
}

const mr_value *mr_value_member_at(const mr_value *object, size_t index)
{
    return object->members[index].value;
}

const mr_value *mr_value_member(const mr_value *object, mr_str name)
{
    for (size_t i = 0; i < mr_value_member_count(object); i++) {
        if (mr_str_equal(mr_value_member_name(object, i), name))
            return mr_value_member_at(object, i);
    }
    return NULL;
}
