/* Turning cells into values. What does not read as its type arrives as text. */
#include "base/charconv.h"
#include "clients/sql/driver.h"
#include "millrace/json.h"
#include "millrace/text.h"

enum {
    EXACT_DIGITS = 15, /* A double gives any decimal of so many digits back. */
    JSON_DEPTH = 256,
};

typedef struct {
    const mr_sql_column *column;
    mr_arena *arena;
    mr_error *err;
} decoding;

static const mr_value *read_double(mr_str text, mr_arena *arena)
{
    double number;
    return mr_chars_to_double(text.ptr, text.ptr + text.len, &number)
               ? mr_value_double(arena, number)
               : NULL;
}

/* A double where that loses nothing, and otherwise the digits. */
static const mr_value *read_decimal(mr_str text, bool is_integer, mr_arena *arena)
{
    bool is_negative = text.len && *text.ptr == '-';
    const char *start = text.ptr + is_negative;
    const char *end = text.ptr + text.len;
    const char *point = NULL;
    for (const char *at = start; at < end; at++) {
        if (*at == '.' && !point)
            point = at;
        else if (!g_ascii_isdigit(*at))
            return read_double(text, arena);
    }
    while (start < end && *start == '0')
        start++;
    while (point && end[-1] == '0')
        end--;
    if (!is_integer && end - start - (point != NULL) <= EXACT_DIGITS)
        return read_double(text, arena);
    if (start == end)
        return NULL;
    mr_str digits = mr_str_between(start, end - (end - 1 == point));
    return mr_value_number(arena, mr_arena_printf(arena, "%s%s%.*s", is_negative ? "-" : "",
                                                  start == point ? "0" : "", MR_STR_ARG(digits)));
}

static const mr_value *read_integer(mr_str text, mr_arena *arena)
{
    int64_t number;
    return mr_chars_to_int(text.ptr, text.ptr + text.len, &number)
               ? mr_value_int(arena, number)
               : read_decimal(text, true, arena);
}

/* Only "-$1,234.50": other locales swap the comma and the point. */
static const mr_value *read_money(mr_str text, mr_arena *arena)
{
    if (text.len < 4 || text.ptr[text.len - 3] != '.' || text.ptr[*text.ptr == '-'] != '$')
        return NULL;
    char *digits = mr_arena_alloc(arena, text.len);
    size_t length = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] != '$' && text.ptr[i] != ',')
            digits[length++] = text.ptr[i];
    }
    return read_decimal((mr_str){digits, length}, false, arena);
}

static const mr_value *read_boolean(mr_str text)
{
    int64_t number;
    if (text.len == 1 && (*text.ptr == 't' || *text.ptr == 'f'))
        return mr_value_bool(*text.ptr == 't');
    return mr_chars_to_int(text.ptr, text.ptr + text.len, &number) ? mr_value_bool(number != 0)
                                                                   : NULL;
}

static const mr_value *read_hex(mr_str text, mr_arena *arena)
{
    if (!mr_str_starts_with(text, MR_STR("\\x")))
        return NULL;
    size_t length = text.len / 2 - 1;
    char *bytes = mr_arena_alloc(arena, length);
    for (size_t i = 0; i < length; i++) {
        unsigned high = (unsigned char)text.ptr[2 * i + 2];
        unsigned low = (unsigned char)text.ptr[2 * i + 3];
        /* A letter has bit 6 set, and its low bits are nine short. */
        bytes[i] = (char)(((high & 15) + 9 * (high >> 6)) << 4 | ((low & 15) + 9 * (low >> 6)));
    }
    return mr_value_bytes(arena, (mr_str){bytes, length});
}

static const mr_value *instant(int64_t milliseconds, mr_arena *arena)
{
    int64_t fraction = (milliseconds % 1000 + 1000) % 1000;
    int64_t seconds = milliseconds / 1000 - (milliseconds % 1000 < 0);
    char *text = mr_arena_alloc(arena, MR_FORMAT_MAX);
    return mr_value_string(
        arena, (mr_str){text, mr_format_instant(text, seconds, (uint32_t)fraction * 1000000)});
}

static const mr_value *read_json(mr_str text, mr_arena *arena)
{
    const mr_value *value;
    mr_json_scan scan = {.max_depth = JSON_DEPTH};
    mr_error ignored;
    return mr_json_parse(arena, text, &scan, &value, &ignored) == MR_OK && scan.offset == text.len
               ? value
               : NULL;
}

static const mr_value *read_typed(const decoding *d, mr_sql_cell cell)
{
    mr_str text = cell.text;
    int64_t milliseconds;
    float single;
    switch (cell.type) {
    case MR_SQL_TEXT:
        return NULL;
    case MR_SQL_INT32:
    case MR_SQL_INTEGER:
        return read_integer(text, d->arena);
    case MR_SQL_DECIMAL:
        return read_decimal(text, false, d->arena);
    case MR_SQL_DOUBLE:
        return read_double(text, d->arena);
    case MR_SQL_FLOAT:
        return mr_text_to_float(text, &single) ? mr_value_float(d->arena, single) : NULL;
    case MR_SQL_MONEY:
        return read_money(text, d->arena);
    case MR_SQL_BOOLEAN:
        return read_boolean(text);
    case MR_SQL_DATE:
    case MR_SQL_TIMESTAMP:
        return mr_sql_read_instant(text, *(const mr_zone *)d->column->zone, &milliseconds)
                   ? instant(milliseconds, d->arena)
                   : NULL;
    case MR_SQL_EPOCH_MILLISECONDS:
        return mr_chars_to_int(text.ptr, text.ptr + text.len, &milliseconds)
                   ? instant(milliseconds, d->arena)
                   : NULL;
    case MR_SQL_BYTES:
        return mr_value_bytes(d->arena, text);
    case MR_SQL_HEX_BYTES:
        return read_hex(text, d->arena);
    case MR_SQL_JSON:
        return read_json(text, d->arena);
    }
    return NULL;
}

static mr_status read_scalar(const decoding *d, mr_sql_cell cell, const mr_value **value)
{
    if ((*value = read_typed(d, cell)))
        return MR_OK;
    size_t valid = mr_utf8_valid_prefix(cell.text);
    if (valid < cell.text.len)
        return mr_fail(d->err, MR_ERR_DOCUMENT,
                       "column '%s' has bad encoding: byte %zu is not UTF-8", d->column->label.ptr,
                       valid + 1);
    *value = mr_value_string(d->arena, cell.text);
    return MR_OK;
}

/* PostgreSQL's arrays: {1,NULL}, {{"a b","\""},{c,d}}. These advance `*at`. */

static mr_str read_quoted(const char **at, const char *end, mr_arena *arena)
{
    const char *start = ++*at;
    while (*at < end && **at != '"')
        *at += **at == '\\' && *at + 1 < end ? 2 : 1;
    char *text = mr_arena_alloc(arena, (size_t)(*at - start));
    size_t length = 0;
    for (const char *c = start; c < *at; c++) {
        c += *c == '\\' && c + 1 < *at;
        text[length++] = *c;
    }
    *at += *at < end;
    return (mr_str){text, length};
}

static mr_status read_element(const decoding *d, const char **at, const char *end,
                              const mr_value **value)
{
    if (**at == '"')
        return read_scalar(d, (mr_sql_cell){read_quoted(at, end, d->arena), d->column->type},
                           value);
    const char *start = *at;
    while (*at < end && **at != ',' && **at != '}')
        ++*at;
    mr_sql_cell cell = {mr_str_between(start, *at), d->column->type};
    *value = mr_value_null();
    return mr_str_equal(cell.text, MR_STR("NULL")) ? MR_OK : read_scalar(d, cell, value);
}

static mr_status read_array(const decoding *d, const char **at, const char *end, int depth,
                            const mr_value **array)
{
    mr_builder items = {d->arena};
    for (++*at; *at < end && **at != '}'; *at += *at < end && **at == ',') {
        const mr_value *item;
        MR_TRY(**at == '{' && depth < JSON_DEPTH ? read_array(d, at, end, depth + 1, &item)
                                                 : read_element(d, at, end, &item));
        mr_builder_add(&items, item);
    }
    *at += *at < end;
    *array = mr_builder_array(&items);
    return MR_OK;
}

mr_status mr_sql_value(const mr_sql_column *column, mr_sql_cell cell, mr_arena *arena,
                       const mr_value **value, mr_error *err)
{
    *value = NULL;
    if (!cell.text.ptr)
        return MR_OK;
    decoding d = {column, arena, err};
    /* Bounds may come first: [0:1]={1,2} */
    const char *brace = column->is_array ? memchr(cell.text.ptr, '{', cell.text.len) : NULL;
    return brace ? read_array(&d, &brace, cell.text.ptr + cell.text.len, 1, value)
                 : read_scalar(&d, cell, value);
}
