/* Turning JSON that the scanner has accepted into values. */
#include <glib.h>

#include "document/json.h"
#include "document/value.h"

static uint32_t read_hex(const char *p)
{
    uint32_t unit = 0;
    for (int i = 0; i < 4; i++)
        unit = unit << 4 | (uint32_t)((p[i] & 0x0F) + (p[i] > '9' ? 9 : 0));
    return unit;
}

/* Reads a \u escape, or a pair of them. Half a surrogate pair has no UTF-8 form but U+FFFD. */
static uint32_t read_code_point(const char **position, const char *end)
{
    uint32_t first = read_hex(*position + 2);
    const char *next = *position += 6;
    if ((first & 0xF800) != 0xD800)
        return first;
    uint32_t second = end - next >= 6 && next[0] == '\\' && next[1] == 'u' ? read_hex(next + 2) : 0;
    if (first >= 0xDC00 || (second & 0xFC00) != 0xDC00)
        return 0xFFFD;
    *position += 6;
    return 0x10000 + ((first & 0x3FF) << 10 | (second & 0x3FF));
}

static inline uint32_t backslashes_in(mr_block block)
{
    return mr_block_equal(block, '\\');
}

mr_str mr_json_unescape(mr_arena *arena, mr_str escaped)
{
    static const char meanings[128] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                       ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    const char *end = escaped.ptr + escaped.len;
    char *start = mr_arena_alloc(arena, escaped.len + MR_BLOCK_SIZE);
    char *out = start;
    for (const char *p = escaped.ptr; mr_copy_until(&out, &p, end, backslashes_in);) {
        if (p[1] == 'u') {
            out += g_unichar_to_utf8(read_code_point(&p, end), out);
        } else {
            *out++ = meanings[(uint8_t)p[1]];
            p += 2;
        }
    }
    return mr_str_between(start, out);
}

/* From a string's opening quote to its closing one. */
static MR_ALWAYS_INLINE const char *find_closing_quote(const char *p, const char *end,
                                                       bool *has_escapes)
{
    for (p++;;) {
        uint32_t stops = mr_json_string_stops(mr_block_load(p, end));
        p += stops ? mr_mask_first(stops) : MR_BLOCK_SIZE;
        if (!stops)
            continue;
        if (*p == '"')
            return p;
        *has_escapes = true;
        p += 2;
    }
}

mr_str mr_json_compact(mr_arena *arena, mr_str text)
{
    const char *end = text.ptr + text.len;
    char *start = mr_arena_alloc(arena, text.len);
    char *out = start;
    for (const char *p = text.ptr; p < end;) {
        if (*p == '"') {
            const char *after = find_closing_quote(p, end, &(bool){false}) + 1;
            out = mempcpy(out, p, (size_t)(after - p));
            p = after;
        } else {
            *out = *p;
            out += (uint8_t)*p++ > ' ';
        }
    }
    return mr_str_between(start, out);
}

typedef struct {
    mr_arena *arena;
    const char *p;
    const char *end;
} decoder;

static MR_ALWAYS_INLINE mr_value decode_value(decoder *d);

static MR_ALWAYS_INLINE mr_str decode_string(decoder *d)
{
    bool has_escapes = false;
    mr_str text = mr_str_between(d->p + 1, find_closing_quote(d->p, d->end, &has_escapes));
    d->p += text.len + 2;
    return has_escapes ? mr_json_unescape(d->arena, text) : text;
}

static mr_value decode_number(decoder *d)
{
    const char *start = d->p;
    bool whole = true;
    for (; d->p < d->end && *d->p != ',' && *d->p != ']' && *d->p != '}'; d->p++)
        whole &= *d->p != '.' && *d->p <= '9';
    return (mr_value){.kind = whole ? MR_INT : MR_DOUBLE,
                      .has_digits = true,
                      .text = start,
                      .len = (size_t)(d->p - start)};
}

/* Steps over the opening bracket or a comma if an item follows, else over the closing bracket. */
static bool next_item(decoder *d, char close)
{
    if (*d->p++ == close)
        return false;
    if (*d->p != close)
        return true;
    d->p++;
    return false;
}

static MR_NOINLINE mr_value decode_array(decoder *d)
{
    mr_builder items = {d->arena};
    while (next_item(d, ']'))
        mr_builder_push(&items, decode_value(d));
    return *mr_builder_array(&items);
}

static MR_NOINLINE mr_value decode_object(decoder *d)
{
    mr_builder members = {d->arena};
    while (next_item(d, '}')) {
        mr_str name = decode_string(d);
        d->p++;
        mr_builder_add_member(&members, name, mr_value_new(d->arena, decode_value(d)));
    }
    return *mr_builder_object(&members);
}

static mr_value decode_word(decoder *d, size_t length, const mr_value *value)
{
    d->p += length;
    return *value;
}

static MR_ALWAYS_INLINE mr_value decode_value(decoder *d)
{
    switch (*d->p) {
    case '"': {
        mr_str text = decode_string(d);
        return (mr_value){.kind = MR_STRING, .text = text.ptr, .len = text.len};
    }
    case '[':
        return decode_array(d);
    case '{':
        return decode_object(d);
    case 't':
        return decode_word(d, strlen("true"), mr_value_bool(true));
    case 'f':
        return decode_word(d, strlen("false"), mr_value_bool(false));
    case 'n':
        return decode_word(d, strlen("null"), mr_value_null());
    default:
        return decode_number(d);
    }
}

const mr_value *mr_json_decode(mr_arena *arena, mr_str wire)
{
    if (*wire.ptr == '"') { /* Its end is known. */
        mr_str text = {wire.ptr + 1, wire.len - 2};
        bool has_escapes = memchr(text.ptr, '\\', text.len);
        return mr_value_string(arena, has_escapes ? mr_json_unescape(arena, text) : text);
    }
    decoder d = {arena, wire.ptr, wire.ptr + wire.len};
    return mr_value_new(arena, decode_value(&d));
}
