/*
 * The validating JSON scanner. It builds nothing but a document's table of top-level slices.
 *
 * A first pass marks, a bit for each byte, where strings and runs of digits can end. The second
 * follows the grammar and jumps by those marks. Each of its functions takes the position of what it
 * scans and returns the position after it, or NULL with the fault noted in the scanner.
 */
#include <glib.h>

#include "document/document.h"
#include "document/json.h"
#include "millrace/text.h"

typedef struct {
    const char *start;
    const char *end;
    const uint32_t *string_stops; /* Both also mark the end of the text. */
    const uint32_t *non_digits;
    const char *last_space; /* Tells whether a value held any, and so needs compacting. */
    const char *last_escape;
    const char *fault_at;
    const char *expected; /* NULL when the fault is the depth. */
} scanner;

static __attribute__((cold)) const char *fault(scanner *s, const char *at, const char *expected)
{
    s->fault_at = MIN(at, s->end);
    s->expected = expected;
    return NULL;
}

static MR_ALWAYS_INLINE char peek(const scanner *s, const char *p)
{
    return (char)(MR_LIKELY(p < s->end) ? *p : '\0');
}

static MR_ALWAYS_INLINE uint32_t digits_in(mr_block block)
{
    return MR_BLOCK_WHERE(block, bytes, (mr_lanes)(bytes - '0') < 10);
}

/* Returns whether the text is all ASCII. */
static bool mark_bytes(scanner *s, mr_arena *arena)
{
    size_t blocks = (size_t)(s->end - s->start) / MR_BLOCK_SIZE;
    size_t words = blocks + 3; /* next_mark reads 8 bytes at a time. */
    uint32_t *stops = mr_arena_alloc(arena, 2 * words * sizeof *stops);
    uint32_t *others = stops + words;
    s->string_stops = stops;
    s->non_digits = others;

    mr_lanes all = {0};
    const char *p = s->start;
    for (size_t i = 0; i < blocks; i++, p += MR_BLOCK_SIZE) {
        mr_block block = mr_block_load(p, p + MR_BLOCK_SIZE);
        stops[i] = mr_json_string_stops(block);
        others[i] = ~digits_in(block);
        all |= block.low | block.high;
    }
    mr_block rest = p < s->end ? mr_block_load(p, s->end) : (mr_block){0};
    stops[blocks] = mr_json_string_stops(rest) | ~rest.valid;
    others[blocks] = ~digits_in(rest);
    stops[blocks + 1] = stops[blocks + 2] = others[blocks + 1] = others[blocks + 2] = 0;
    return !(mr_lanes_mask(all) | mr_block_non_ascii(rest));
}

/* The first marked position from `p` on, which must not be past the end. */
static MR_ALWAYS_INLINE const char *next_mark(const scanner *s, const uint32_t *marks,
                                              const char *p)
{
    for (;; p += 56) {
        size_t at = (size_t)(p - s->start);
        uint64_t bits;
        memcpy(&bits, (const char *)marks + at / 8, sizeof bits);
        bits >>= at % 8;
        if (MR_LIKELY(bits))
            return p + __builtin_ctzll(bits);
    }
}

static MR_ALWAYS_INLINE const char *skip_space(scanner *s, const char *p)
{
    while (MR_UNLIKELY(mr_json_is_space(peek(s, p))))
        s->last_space = p++;
    return p;
}

/* Moves past white space, and tells whether `c` is next. */
static MR_ALWAYS_INLINE bool next_is(scanner *s, const char **p, char c)
{
    return MR_LIKELY(peek(s, *p) == c) || peek(s, *p = skip_space(s, *p)) == c;
}

static const char *scan_escape(scanner *s, const char *p)
{
    s->last_escape = p;
    switch (peek(s, p + 1)) {
    case '"':
    case '\\':
    case '/':
    case 'b':
    case 'f':
    case 'n':
    case 'r':
    case 't':
        return p + 2;
    case 'u':
        for (int i = 2; i < 6; i++) {
            if (!g_ascii_isxdigit(peek(s, p + i)))
                return fault(s, p, "four hex digits after \\u");
        }
        return p + 6;
    default:
        return fault(s, p, "a valid escape (a backslash is written \\\\)");
    }
}

static MR_ALWAYS_INLINE const char *scan_string(scanner *s, const char *p)
{
    for (p++; p; p = scan_escape(s, p)) {
        p = next_mark(s, s->string_stops, p);
        if (MR_LIKELY(peek(s, p) == '"'))
            return p + 1;
        if (p == s->end)
            return fault(s, p, "a closing quote");
        if (*p != '\\')
            return fault(s, p, "a closing quote (control characters must be escaped)");
    }
    return NULL;
}

/* One digit or more. */
static MR_ALWAYS_INLINE const char *scan_digits(scanner *s, const char *start)
{
    const char *p = next_mark(s, s->non_digits, start);
    return MR_LIKELY(p > start) ? p : fault(s, p, "a digit");
}

static MR_ALWAYS_INLINE const char *scan_number(scanner *s, const char *p)
{
    const char *whole = p + (*p == '-');
    if (!(p = scan_digits(s, whole)))
        return NULL;
    if (MR_UNLIKELY((*whole == '0') & (p - whole > 1)))
        return fault(s, whole, "a number without leading zeros");
    if (peek(s, p) == '.' && !(p = scan_digits(s, p + 1)))
        return NULL;
    if (MR_UNLIKELY((peek(s, p) | 0x20) == 'e'))
        return scan_digits(s, p + 1 + (peek(s, p + 1) == '+' || peek(s, p + 1) == '-'));
    return p;
}

static MR_ALWAYS_INLINE const char *scan_word(scanner *s, const char *p, mr_str word)
{
    return mr_str_starts_with(mr_str_between(p, s->end), word) ? p + word.len
                                                               : fault(s, p, "a value");
}

static const char *scan_array(scanner *s, const char *p, size_t depth_left);
static const char *scan_object(scanner *s, const char *p, size_t depth_left);

static MR_ALWAYS_INLINE const char *scan_value(scanner *s, const char *p, size_t depth_left)
{
    char c = peek(s, p);
    if (c == '"')
        return scan_string(s, p);
    if (((uint8_t)(c - '0') < 10) | (c == '-'))
        return scan_number(s, p);
    if (c == '[')
        return scan_array(s, p, depth_left);
    if (c == '{')
        return scan_object(s, p, depth_left);
    if (c == 't')
        return scan_word(s, p, MR_STR("true"));
    return c == 'f' ? scan_word(s, p, MR_STR("false")) : scan_word(s, p, MR_STR("null"));
}

static const char *scan_array(scanner *s, const char *p, size_t depth_left)
{
    if (depth_left == 0)
        return fault(s, p, NULL);
    p = skip_space(s, p + 1);
    if (peek(s, p) == ']')
        return p + 1;
    for (;;) {
        if (!(p = scan_value(s, p, depth_left - 1)))
            return NULL;
        if (!next_is(s, &p, ','))
            return peek(s, p) == ']' ? p + 1 : fault(s, p, "',' or ']'");
        p = skip_space(s, p + 1);
    }
}

/* `name` and `value` are as written, less the name's quotes. */
static MR_ALWAYS_INLINE void add_field(scanner *s, mr_doc *doc, mr_str name, mr_str value)
{
    if (MR_UNLIKELY(s->last_space > value.ptr))
        value = mr_json_compact(doc->arena, value);
    doc->marks |= mr_doc_mark_of(name);
    mr_field *field = mr_table_ensure(&doc->table, doc->arena, name);
    field->wire = value.ptr;
    field->wire_len = (uint32_t)value.len;
    field->as_read = (uintptr_t)value.ptr == (uintptr_t)field->name + name.len + strlen("\":");
}

/* With a `doc`, each member becomes one of its fields. */
static MR_ALWAYS_INLINE const char *scan_members(scanner *s, const char *p, size_t depth_left,
                                                 mr_doc *doc)
{
    if (depth_left == 0)
        return fault(s, p, NULL);
    p = skip_space(s, p + 1);
    if (peek(s, p) == '}')
        return p + 1;
    for (;;) {
        if (!next_is(s, &p, '"'))
            return fault(s, p, "a key in double quotes");
        const char *key = p;
        if (!(p = scan_string(s, p)))
            return NULL;
        mr_str name = mr_str_between(key + 1, p - 1);
        if (doc && MR_UNLIKELY(s->last_escape > key))
            name = mr_json_unescape(doc->arena, name);
        if (!next_is(s, &p, ':'))
            return fault(s, p, "':'");

        const char *value = skip_space(s, p + 1);
        if (!(p = scan_value(s, value, depth_left - 1)))
            return NULL;
        if (doc)
            add_field(s, doc, name, mr_str_between(value, p));
        if (!next_is(s, &p, ','))
            return peek(s, p) == '}' ? p + 1 : fault(s, p, "',' or '}'");
        p++;
    }
}

static const char *scan_object(scanner *s, const char *p, size_t depth_left)
{
    return scan_members(s, p, depth_left, NULL);
}

static mr_status report(const scanner *s, mr_str text, mr_json_scan *scan, mr_error *err)
{
    scan->offset = (size_t)(s->fault_at - text.ptr);
    if (!s->expected)
        return mr_fail(err, MR_ERR_DOCUMENT, "JSON is nested more than %zu deep (limits.maxDepth)",
                       scan->max_depth);
    if (s->fault_at == s->end)
        return mr_fail(err, MR_ERR_DOCUMENT, "invalid JSON: expected %s, but the text ends",
                       s->expected);
    return mr_fail(err, MR_ERR_DOCUMENT, "invalid JSON at byte %zu: expected %s, found '%s'",
                   scan->offset + 1, s->expected,
                   mr_text_excerpt(mr_str_between(s->fault_at, s->end)).text);
}

static mr_status start(scanner *s, mr_arena *arena, mr_str text, mr_json_scan *scan, mr_error *err)
{
    *s = (scanner){text.ptr, text.ptr + text.len, .last_space = text.ptr, .last_escape = text.ptr};
    scan->offset = 0;
    if (text.len > INT32_MAX)
        return mr_fail(err, MR_ERR_DOCUMENT, "JSON text is over 2 GiB");
    if (mark_bytes(s, arena) || (scan->offset = mr_utf8_valid_prefix(text)) == text.len)
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT,
                   "byte %zu (0x%02X) is not UTF-8; check the source's 'encoding'",
                   scan->offset + 1, (uint8_t)text.ptr[scan->offset]);
}

mr_status mr_json_parse(mr_arena *arena, mr_str text, mr_json_scan *scan, const mr_value **value,
                        mr_error *err)
{
    scanner s;
    MR_TRY(start(&s, arena, text, scan, err));
    const char *first = skip_space(&s, text.ptr);
    const char *end = scan_value(&s, first, scan->max_depth);
    if (!end)
        return report(&s, text, scan, err);
    mr_str wire = mr_str_between(first, end);
    *value = mr_json_decode(arena, s.last_space > first ? mr_json_compact(arena, wire) : wire);
    scan->offset = (size_t)(skip_space(&s, end) - text.ptr);
    return MR_OK;
}

mr_status mr_json_parse_doc(mr_arena *arena, mr_str text, mr_json_scan *scan, mr_doc **doc,
                            mr_error *err)
{
    scanner s;
    MR_TRY(start(&s, arena, text, scan, err));
    mr_doc *fields = mr_doc_blank(arena);
    const char *p = skip_space(&s, text.ptr);
    p = peek(&s, p) == '{' ? scan_members(&s, p, scan->max_depth, fields)
                           : fault(&s, p, "an object");
    if (!p)
        return report(&s, text, scan, err);
    scan->offset = (size_t)(skip_space(&s, p) - text.ptr);
    *doc = fields;
    return MR_OK;
}
