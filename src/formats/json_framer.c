/*
 * Finding the records in JSON text by their brackets. A record that never closes, such as a
 * truncated line, is cut where a later line starts with `{` and is indented no further.
 */
#include "formats/json_framer.h"

#include <glib.h>

#include "formats/encoding.h"
#include "formats/quote_mask.h"
#include "millrace/simd.h"

enum {
    MAX_INDENT = 64
};

/* The search for the end of one record, which starts the window. */
typedef struct {
    size_t len; /* So far. */
    size_t depth;
    size_t indent;
    size_t breaks;
    size_t line_start;
    size_t cut;    /* The first `{` that may start the next record, or 0. */
    size_t no_cut; /* Before this, such a `{` does start the next record. */
    bool bare;     /* An array's element that is not an object, so a comma may end it. */
    bool in_string;
    bool escaped;
    bool broken; /* Known to be bad. */
} record_scan;

typedef enum {
    SCAN_MORE,
    SCAN_CLOSED,
    SCAN_CUT,
} scan_result;

static bool is_break(char c)
{
    return c == '\n' || c == '\r';
}

static bool is_space(char c)
{
    return c == ' ' || c == '\t' || is_break(c);
}

static size_t trim_end(const char *text, size_t len)
{
    while (len && is_space(text[len - 1]))
        len--;
    return len;
}

/* Whether the byte at `at` is a line break, other than the second half of CR LF. */
static bool starts_break(const char *text, size_t at)
{
    return text[at] == '\r' || (text[at] == '\n' && (!at || text[at - 1] != '\r'));
}

static void consume(mr_json_framer *framer, size_t count)
{
    mr_input_consume(framer->input, count);
    framer->scanned -= MIN(framer->scanned, count);
    framer->untrusted -= MIN(framer->untrusted, count);
}

/* Which of the block's bytes lie in a string. */
static MR_ALWAYS_INLINE uint32_t string_mask(record_scan *scan, mr_block block, size_t size)
{
    uint64_t escaped = scan->escaped;
    for (uint32_t slashes = mr_block_equal(block, '\\'); slashes; slashes &= slashes - 1)
        escaped |= ((uint64_t)(slashes & -slashes) & ~escaped) << 1;
    uint64_t quotes = mr_block_equal(block, '"') & ~escaped;
    uint32_t inside = (uint32_t)mr_quoted_mask(quotes, scan->in_string);
    scan->in_string = inside >> (size - 1) & 1;
    scan->escaped = escaped >> size & 1;
    return inside;
}

/* Takes note of a `{` near the start of a later line. True if the record must end before it. */
static bool ends_before(record_scan *scan, const char *text, size_t at)
{
    size_t before = trim_end(text, at);
    if (before > scan->line_start)
        return false;
    if (!scan->cut)
        scan->cut = at;
    return scan->broken || at < scan->no_cut || !before || !strchr(":[,", text[before - 1]);
}

/* Passes a bracket or comma outside strings, or a line break. */
static MR_ALWAYS_INLINE scan_result pass_mark(record_scan *scan, const char *text, size_t at)
{
    char mark = text[at];
    scan->len = at;
    if (mark == '{' || mark == '[') {
        if (scan->breaks && mark == '{' && at - scan->line_start <= scan->indent &&
            ends_before(scan, text, at))
            return SCAN_CUT;
        scan->depth++;
    } else if (!scan->depth) {
        return at ? SCAN_CLOSED : SCAN_MORE;
    } else if (is_break(mark)) {
        scan->breaks += starts_break(text, at);
        scan->line_start = at + 1;
    } else if (mark != ',' && --scan->depth == 0) {
        /* An object that lacks its `}` runs into the `]` of the array around it. */
        if (mark == ']' && !scan->bare && scan->cut)
            return SCAN_CUT;
        scan->len++;
        return SCAN_CLOSED;
    }
    return SCAN_MORE;
}

static scan_result scan_value(record_scan *state, mr_str text)
{
    record_scan scan = *state;
    scan_result result = SCAN_MORE;
    while (result == SCAN_MORE && scan.len < text.len) {
        size_t base = scan.len;
        size_t size = MIN(text.len - base, MR_BLOCK_SIZE);
        mr_block block = mr_block_load(text.ptr + base, text.ptr + text.len);
        uint32_t inside = string_mask(&scan, block, size);
        uint32_t breaks = MR_BLOCK_WHERE(block, bytes, (bytes == '\n') | (bytes == '\r'));
        uint32_t marks = MR_BLOCK_WHERE(block, c, ((c | 0x20) == '{') | ((c | 0x20) == '}')) |
                         (scan.bare ? mr_block_equal(block, ',') : 0);
        for (marks = (marks & ~inside) | breaks; marks && result == SCAN_MORE; marks &= marks - 1) {
            result = pass_mark(&scan, text.ptr, base + mr_mask_first(marks));
            if (MR_UNLIKELY(marks & -marks & inside)) {
                /* No string spans lines, so the rest of the block is scanned afresh. */
                scan.in_string = scan.escaped = false;
                scan.broken = true;
                size = mr_mask_first(marks) + 1;
                break;
            }
        }
        if (result == SCAN_MORE)
            scan.len = base + size;
    }
    *state = scan;
    return result;
}

/* Text between records that starts none runs to the end of its line. */
static scan_result scan_line(record_scan *scan, mr_str text)
{
    while (scan->len < text.len && !is_break(text.ptr[scan->len]))
        scan->len++;
    return scan->len < text.len ? SCAN_CLOSED : SCAN_MORE;
}

/* Ends the record at `cut`, leaving what was scanned beyond to be framed again. */
static void cut_short(mr_json_framer *framer, record_scan *scan, bool rescan)
{
    const char *text = mr_input_window(framer->input).ptr;
    framer->scanned = MAX(framer->scanned, scan->len);
    scan->len = scan->cut;
    if (!rescan)
        return;
    scan->breaks = 0;
    for (size_t at = 0; at < scan->len; at++) {
        scan->breaks += starts_break(text, at);
        scan->line_start = is_break(text[at]) ? at + 1 : scan->line_start;
    }
}

/* Lets go of a record that is too long, but for what ends_before looks back at. */
static void discard(mr_json_framer *framer, record_scan *scan)
{
    size_t passed = scan->len - MIN(scan->len, (size_t)2 * MAX_INDENT);
    consume(framer, passed);
    scan->len -= passed;
    scan->line_start -= MIN(scan->line_start, passed);
    scan->broken = true;
}

static mr_status find_end(mr_json_framer *framer, record_scan *scan, bool *too_long, mr_error *err)
{
    bool stray_text = scan->bare && !framer->in_array;
    for (;;) {
        mr_str text = mr_input_window(framer->input);
        if (!*too_long)
            text.len = MIN(text.len, framer->max_len + 1);
        scan_result result = stray_text ? scan_line(scan, text) : scan_value(scan, text);
        bool over = !*too_long && scan->len > framer->max_len;
        bool ended = result == SCAN_MORE && !over && mr_input_ended(framer->input);
        if (scan->cut && result != SCAN_CLOSED && (result == SCAN_CUT || over || ended)) {
            cut_short(framer, scan, scan->cut < scan->len);
            return MR_OK;
        }
        *too_long |= over;
        /* The record's failure says that the file is cut short; once is enough. */
        framer->in_array &= !ended;
        if (result == SCAN_CLOSED || ended)
            return MR_OK;
        if (*too_long)
            discard(framer, scan);
        if (!over)
            MR_TRY(mr_input_fill(framer->input, err));
    }
}

/* Whether the `[` that starts the window holds records, unlike a stray line such as `[1, 2]`. */
static mr_status opens_array(mr_json_framer *framer, bool *opens, mr_error *err)
{
    *opens = true;
    for (size_t at = 1; framer->started && at < MAX_INDENT; at++) {
        MR_TRY(mr_input_want(framer->input, at + 1, err));
        mr_str text = mr_input_window(framer->input);
        if (at == text.len || text.ptr[at] != ' ') {
            *opens = at == text.len || strchr("{]\r\n\t", text.ptr[at]);
            break;
        }
    }
    return MR_OK;
}

/* Consumes the white space, commas and array brackets before a record, and the byte-order marks
   that joining files leaves there. */
static mr_status skip_to_record(mr_json_framer *framer, mr_error *err)
{
    for (char previous = 0;;) {
        MR_TRY(mr_input_want(framer->input, 1, err));
        mr_str text = mr_input_window(framer->input);
        if (!text.len)
            return MR_OK;
        char c = text.ptr[0];
        if (MR_UNLIKELY(c == MR_BYTE_ORDER_MARK.ptr[0])) {
            MR_TRY(mr_input_want(framer->input, MR_BYTE_ORDER_MARK.len, err));
            if (mr_str_starts_with(mr_input_window(framer->input), MR_BYTE_ORDER_MARK)) {
                consume(framer, MR_BYTE_ORDER_MARK.len);
                continue;
            }
        }
        bool toggles = c == ']' && framer->in_array;
        if (c == '[' && !framer->in_array)
            MR_TRY(opens_array(framer, &toggles, err));
        framer->started |= !is_space(c);
        if (!toggles && !is_space(c) && c != ',')
            return MR_OK;
        framer->in_array ^= toggles;
        framer->line += c == '\r' || (c == '\n' && previous != '\r');
        framer->column = is_break(c) ? 0 : framer->column + 1;
        previous = c;
        consume(framer, 1);
    }
}

/* In valid JSON, only the gap between two records has `}`, a line break and `{` in a row. */
static MR_ALWAYS_INLINE bool take_line(mr_json_framer *framer, mr_record *record)
{
    mr_str text = mr_input_window(framer->input);
    if (!framer->trust_lines || framer->untrusted || framer->in_array || !text.len ||
        text.ptr[0] != '{')
        return false;
    const char *newline = memchr(text.ptr, '\n', text.len);
    size_t end = newline ? (size_t)(newline - text.ptr) : text.len;
    size_t len = end - (text.ptr[end - 1] == '\r');
    if (end + 1 >= text.len || text.ptr[end + 1] != '{' || text.ptr[len - 1] != '}' ||
        len > framer->max_len) {
        framer->untrusted = end;
        return false;
    }
    *record = (mr_record){{text.ptr, len}, framer->line++, MR_JSON_TRUSTED_LINE};
    framer->column = 0;
    consume(framer, end + 1);
    return true;
}

static MR_NOINLINE mr_status scan_record(mr_json_framer *framer, mr_json_frame *frame,
                                         mr_record *record, mr_error *err)
{
    MR_TRY(skip_to_record(framer, err));
    if (take_line(framer, record))
        return MR_OK;
    *record = (mr_record){.line = framer->line};
    mr_str text = mr_input_window(framer->input);
    if (!text.len) {
        *frame = framer->in_array ? MR_JSON_UNCLOSED_ARRAY : MR_JSON_END;
        framer->in_array = false;
        return MR_OK;
    }

    record_scan scan = {.indent = MIN(framer->column, MAX_INDENT),
                        .no_cut = framer->scanned,
                        .bare = text.ptr[0] != '{'};
    bool too_long = false;
    MR_TRY(find_end(framer, &scan, &too_long, err));
    text = mr_input_window(framer->input);
    if (too_long)
        *frame = MR_JSON_TOO_LONG;
    else
        record->bytes = (mr_str){text.ptr, trim_end(text.ptr, scan.len)};
    framer->line += scan.breaks;
    framer->column = scan.breaks ? scan.len - scan.line_start : framer->column + scan.len;
    consume(framer, scan.len);
    return MR_OK;
}

mr_status mr_json_next_record(mr_json_framer *framer, mr_json_frame *frame, mr_record *record,
                              mr_error *err)
{
    *frame = MR_JSON_RECORD;
    if (MR_LIKELY(framer->started && take_line(framer, record)))
        return MR_OK;
    return scan_record(framer, frame, record, err);
}
