#include "indexers/sqlite/vectors.h"

#include <math.h>

#define UNIT 32767.0

/* SQLite and buffers give bytes at any address. */
typedef int16_t packed_number __attribute__((aligned(1), may_alias));

typedef struct {
    size_t field;
    size_t child_len;
    size_t packed_len;
    size_t is_child;
} header;

typedef struct {
    mr_arena *arena;
    mr_embedded_fields fields;
    mr_buf *out;
} taker;

void mr_vector_pack(mr_buf *out, const float *numbers, size_t count)
{
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (double)numbers[i] * numbers[i];
    double scale = squares > 0 ? UNIT / sqrt(squares) : 0;
    packed_number *packed = (packed_number *)mr_buf_reserve(out, count * sizeof *packed);
    for (size_t i = 0; i < count; i++)
        packed[i] = (int16_t)(numbers[i] * scale + copysign(0.5, numbers[i]));
    out->len += count * sizeof *packed;
}

double mr_vector_cosine(mr_str a, mr_str b)
{
    const packed_number *first = (const packed_number *)a.ptr;
    const packed_number *second = (const packed_number *)b.ptr;
    /* Unit vectors cannot overflow it; unsigned, so that a damaged one does no harm. */
    uint32_t sum = 0;
    for (size_t i = 0; i < a.len / sizeof *first; i++)
        sum += (uint32_t)(first[i] * second[i]);
    return fmin((int32_t)sum / (UNIT * UNIT), 1);
}

/* NULL unless the value is a list of finite numbers. */
static const float *as_floats(mr_arena *arena, const mr_value *list)
{
    size_t count = mr_value_kind(list) == MR_ARRAY ? mr_value_count(list) : 0;
    float *numbers = count ? mr_arena_alloc(arena, count * sizeof *numbers) : NULL;
    for (size_t i = 0; i < count; i++) {
        const mr_value *item = mr_value_at(list, i);
        mr_kind kind = mr_value_kind(item);
        numbers[i] = mr_value_as_float(item);
        if ((kind != MR_FLOAT && kind != MR_DOUBLE && kind != MR_INT) || !isfinite(numbers[i]))
            return NULL;
    }
    return numbers;
}

static bool take_vector(const taker *t, mr_str name, const mr_value *value, mr_str child)
{
    size_t field = 0;
    while (field < t->fields.count && !mr_str_equal(t->fields.items[field].name, name))
        field++;
    const float *numbers = field < t->fields.count ? as_floats(t->arena, value) : NULL;
    if (!numbers)
        return false;
    size_t count = mr_value_count(value);
    header head = {field, child.len, count * sizeof(packed_number), child.ptr != NULL};
    mr_buf_append(t->out, (mr_str){(const char *)&head, sizeof head});
    mr_buf_append(t->out, child);
    mr_vector_pack(t->out, numbers, count);
    return true;
}

static const mr_value *take_from_object(const taker *t, const mr_value *object, mr_str child);

static const mr_value *take_from_children(const taker *t, const mr_value *list)
{
    if (mr_value_kind(list) != MR_ARRAY || !mr_value_count(list) ||
        mr_value_kind(mr_value_at(list, 0)) != MR_OBJECT)
        return list;
    mr_builder rest = {t->arena};
    for (size_t i = 0; i < mr_value_count(list); i++) {
        const mr_value *item = mr_value_at(list, i);
        mr_str id = mr_value_text(mr_value_member(item, MR_STR("id")), t->arena);
        mr_builder_add(&rest, mr_value_kind(item) == MR_OBJECT
                                  ? take_from_object(t, item, id.ptr ? id : MR_STR(""))
                                  : item);
    }
    return mr_builder_array(&rest);
}

static const mr_value *take_from_object(const taker *t, const mr_value *object, mr_str child)
{
    mr_builder rest = {t->arena};
    for (size_t i = 0; i < mr_value_member_count(object); i++) {
        mr_str name = mr_value_member_name(object, i);
        const mr_value *value = mr_value_member_at(object, i);
        if (!take_vector(t, name, value, child))
            mr_builder_add_member(&rest, name, child.ptr ? value : take_from_children(t, value));
    }
    return mr_builder_object(&rest);
}

const mr_value *mr_vectors_take(mr_arena *arena, const mr_value *document,
                                mr_embedded_fields fields, mr_buf *out)
{
    return fields.count ? take_from_object(&(taker){arena, fields, out}, document, MR_STR_NONE)
                        : document;
}

bool mr_vectors_next(mr_str *rest, mr_stored_vector *vector)
{
    if (!rest->len)
        return false;
    header head;
    memcpy(&head, rest->ptr, sizeof head);
    const char *child = rest->ptr + sizeof head;
    *vector = (mr_stored_vector){head.field,
                                 {head.is_child ? child : NULL, head.child_len},
                                 {child + head.child_len, head.packed_len}};
    *rest = mr_str_between(vector->packed.ptr + head.packed_len, rest->ptr + rest->len);
    return true;
}
