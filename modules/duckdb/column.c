#include "column.h"

#include <glib.h>
#include <inttypes.h>

#include "millrace/text.h"

__extension__ typedef __int128 wide_int;
__extension__ typedef unsigned __int128 wide_uint;

enum {
    SECONDS_PER_DAY = 86400,
    MILLION = 1000 * 1000,
    BILLION = 1000 * MILLION,
};

#define CELL(type) (((const type *)self->data)[row])

/* NOLINTBEGIN(misc-no-recursion): DuckDB limits the depth of a schema. */

static mr_status bind_struct(column *self, duckdb_logical_type type, duckdb_vector vector,
                             mr_arena *arena, mr_error *err)
{
    self->child_count = duckdb_struct_type_child_count(type);
    self->children = mr_arena_alloc(arena, self->child_count * sizeof *self->children);
    self->names = mr_arena_alloc(arena, self->child_count * sizeof *self->names);
    for (size_t i = 0; i < self->child_count; i++) {
        char *name = duckdb_struct_type_child_name(type, i);
        self->names[i] = mr_arena_copy(arena, mr_str_from(name));
        duckdb_free(name);
        MR_TRY(
            column_bind(&self->children[i], duckdb_struct_vector_get_child(vector, i), arena, err));
    }
    return MR_OK;
}

static mr_status bind_type(column *self, duckdb_logical_type type, duckdb_vector vector,
                           mr_arena *arena, mr_error *err)
{
    switch (self->type) {
    case DUCKDB_TYPE_STRUCT:
        return bind_struct(self, type, vector, arena, err);
    case DUCKDB_TYPE_LIST:
    case DUCKDB_TYPE_MAP:
        self->children = mr_arena_alloc(arena, sizeof *self->children);
        return column_bind(self->children, duckdb_list_vector_get_child(vector), arena, err);
    case DUCKDB_TYPE_DECIMAL:
        self->storage = duckdb_decimal_internal_type(type);
        self->scale = duckdb_decimal_scale(type);
        return MR_OK;
    case DUCKDB_TYPE_TIMESTAMP_NS:
    case DUCKDB_TYPE_TIMESTAMP_TZ:
    case DUCKDB_TYPE_TIME_TZ:
    case DUCKDB_TYPE_UUID:
        return MR_OK;
    default:
        if (self->type >= DUCKDB_TYPE_BOOLEAN && self->type <= DUCKDB_TYPE_BLOB)
            return MR_OK;
        return mr_fail(err, MR_ERR_DOCUMENT, "its type (%d in DuckDB) is not supported",
                       self->type);
    }
}

mr_status column_bind(column *self, duckdb_vector vector, mr_arena *arena, mr_error *err)
{
    duckdb_logical_type type = duckdb_vector_get_column_type(vector);
    duckdb_type id = duckdb_get_type_id(type);
    *self = (column){id, id, .data = duckdb_vector_get_data(vector),
                     .validity = duckdb_vector_get_validity(vector)};
    mr_status status = bind_type(self, type, vector, arena, err);
    duckdb_destroy_logical_type(&type);
    return status;
}

static bool is_null(const column *self, idx_t row)
{
    return self->validity && !(self->validity[row / 64] >> (row % 64) & 1);
}

static wide_int integer_at(const column *self, idx_t row)
{
    switch (self->storage) {
    case DUCKDB_TYPE_TINYINT:
        return CELL(int8_t);
    case DUCKDB_TYPE_SMALLINT:
        return CELL(int16_t);
    case DUCKDB_TYPE_INTEGER:
        return CELL(int32_t);
    case DUCKDB_TYPE_UTINYINT:
        return CELL(uint8_t);
    case DUCKDB_TYPE_USMALLINT:
        return CELL(uint16_t);
    case DUCKDB_TYPE_UINTEGER:
        return CELL(uint32_t);
    case DUCKDB_TYPE_UBIGINT:
        return CELL(uint64_t);
    case DUCKDB_TYPE_HUGEINT:
        return (wide_int)((wide_uint)CELL(duckdb_hugeint).upper << 64 | CELL(duckdb_hugeint).lower);
    default:
        return CELL(int64_t);
    }
}

/* With all of its digits. */
static const mr_value *exact_number(wide_int number, int scale, mr_arena *arena)
{
    if (!scale && number >= INT64_MIN && number <= INT64_MAX)
        return mr_value_int(arena, (int64_t)number);
    char *end = (char *)mr_arena_alloc(arena, MR_FORMAT_MAX) + MR_FORMAT_MAX;
    char *start = end;
    wide_uint rest = number < 0 ? -(wide_uint)number : (wide_uint)number;
    for (int place = 0; rest || place <= scale; place++, rest /= 10) {
        if (scale && place == scale)
            *--start = '.';
        *--start = (char)('0' + rest % 10);
    }
    if (number < 0)
        *--start = '-';
    return mr_value_number(arena, mr_str_between(start, end));
}

static mr_str instant(int64_t ticks, int64_t per_second, mr_arena *arena)
{
    int64_t fraction = (ticks % per_second + per_second) % per_second;
    char *text = mr_arena_alloc(arena, MR_FORMAT_MAX);
    return (mr_str){text, mr_format_instant(text, ticks / per_second - (ticks % per_second < 0),
                                            (uint32_t)(fraction * (BILLION / per_second)))};
}

static mr_str date(int64_t days, mr_arena *arena)
{
    mr_str text = instant(days * SECONDS_PER_DAY, 1, arena);
    return (mr_str){text.ptr, text.len - strlen("T00:00:00Z")};
}

static mr_str time_of_day(int64_t microseconds, bool is_utc, mr_arena *arena)
{
    mr_str text = instant(microseconds, MILLION, arena);
    return mr_str_between((const char *)memchr(text.ptr, 'T', text.len) + 1,
                          text.ptr + text.len - !is_utc);
}

/* DuckDB flips the top bit, so that they sort as signed numbers. */
static mr_str uuid(duckdb_hugeint id, mr_arena *arena)
{
    uint64_t high = (uint64_t)id.upper ^ UINT64_C(1) << 63;
    return mr_arena_printf(
        arena, "%08" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%012" PRIx64, high >> 32,
        high >> 16 & 0xFFFF, high & 0xFFFF, id.lower >> 48, id.lower & UINT64_C(0xFFFFFFFFFFFF));
}

static mr_str period(duckdb_interval span, mr_arena *arena)
{
    return mr_arena_printf(arena, "P%dM%dDT%" PRId64 ".%03dS", span.months, span.days,
                           span.micros / MILLION, (int)(span.micros % MILLION / 1000));
}

/* Older writers do not mark text as such. */
static const mr_value *text_or_bytes(const duckdb_string_t *cell, mr_arena *arena)
{
    size_t length = cell->value.inlined.length;
    mr_str bytes = {length <= sizeof cell->value.inlined.inlined ? cell->value.inlined.inlined
                                                                 : cell->value.pointer.ptr,
                    length};
    return mr_utf8_valid_prefix(bytes) == length ? mr_value_string(arena, bytes)
                                                 : mr_value_bytes(arena, bytes);
}

static const mr_value *list(const column *items, duckdb_list_entry span, mr_arena *arena)
{
    bool is_vector = items->type == DUCKDB_TYPE_FLOAT && span.length;
    for (idx_t i = 0; is_vector && items->validity && i < span.length; i++)
        is_vector = !is_null(items, span.offset + i);
    if (is_vector)
        return mr_value_floats(arena, (const float *)items->data + span.offset, span.length);
    mr_builder values = {arena};
    for (idx_t i = 0; i < span.length; i++)
        mr_builder_add(&values, column_value(items, span.offset + i, arena));
    return mr_builder_array(&values);
}

/* Keys that are not scalars cannot be names, so such a map stays a list of pairs. */
static const mr_value *map(const column *pairs, duckdb_list_entry span, mr_arena *arena)
{
    mr_builder members = {arena};
    for (idx_t row = span.offset; row < span.offset + span.length; row++) {
        const mr_value *key = column_value(&pairs->children[0], row, arena);
        if (!mr_value_is_scalar(key))
            return list(pairs, span, arena);
        mr_builder_add_member(&members, mr_value_text(key, arena),
                              column_value(&pairs->children[1], row, arena));
    }
    return mr_builder_object(&members);
}

static const mr_value *object(const column *self, idx_t row, mr_arena *arena)
{
    mr_builder members = {arena};
    for (size_t i = 0; i < self->child_count; i++)
        if (!is_null(&self->children[i], row))
            mr_builder_add_member(&members, self->names[i],
                                  column_value(&self->children[i], row, arena));
    return mr_builder_object(&members);
}

/* Absent for a type that is not shown as text. */
static mr_str text_of(const column *self, idx_t row, mr_arena *arena)
{
    switch (self->type) {
    case DUCKDB_TYPE_TIMESTAMP:
    case DUCKDB_TYPE_TIMESTAMP_TZ:
        return instant(CELL(int64_t), MILLION, arena);
    case DUCKDB_TYPE_TIMESTAMP_NS:
        return instant(CELL(int64_t), BILLION, arena);
    case DUCKDB_TYPE_DATE:
        return date(CELL(int32_t), arena);
    case DUCKDB_TYPE_TIME:
        return time_of_day(CELL(int64_t), false, arena);
    case DUCKDB_TYPE_TIME_TZ: /* The low bits are an offset, which in Parquet is always 0. */
        return time_of_day((int64_t)(CELL(uint64_t) >> 24), true, arena);
    case DUCKDB_TYPE_UUID:
        return uuid(CELL(duckdb_hugeint), arena);
    case DUCKDB_TYPE_INTERVAL:
        return period(CELL(duckdb_interval), arena);
    default:
        return MR_STR_NONE;
    }
}

const mr_value *column_value(const column *self, idx_t row, mr_arena *arena)
{
    if (is_null(self, row))
        return mr_value_null();
    switch (self->type) {
    case DUCKDB_TYPE_BOOLEAN:
        return mr_value_bool(CELL(bool));
    case DUCKDB_TYPE_FLOAT:
        return mr_value_float(arena, CELL(float));
    case DUCKDB_TYPE_DOUBLE:
        return mr_value_double(arena, CELL(double));
    case DUCKDB_TYPE_VARCHAR:
    case DUCKDB_TYPE_BLOB:
        return text_or_bytes(&CELL(duckdb_string_t), arena);
    case DUCKDB_TYPE_LIST:
        return list(self->children, CELL(duckdb_list_entry), arena);
    case DUCKDB_TYPE_MAP:
        return map(self->children, CELL(duckdb_list_entry), arena);
    case DUCKDB_TYPE_STRUCT:
        return object(self, row, arena);
    default: {
        mr_str text = text_of(self, row, arena);
        return text.ptr ? mr_value_string(arena, text)
                        : exact_number(integer_at(self, row), self->scale, arena);
    }
    }
}

/* NOLINTEND(misc-no-recursion) */
