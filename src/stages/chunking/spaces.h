/* Characters, white space and line breaks in valid UTF-8. */
#ifndef MR_CHUNKING_SPACES_H
#define MR_CHUNKING_SPACES_H

#include <glib.h>

#include "millrace/text.h"

/* The character at `p`, or 0 at the end. */
static inline uint32_t mr_char_at(const char *p, const char *end)
{
    if (p == end)
        return 0;
    return (uint8_t)*p < 0x80 ? (uint8_t)*p : g_utf8_get_char(p);
}

static inline const char *mr_char_next(const char *p)
{
    return (uint8_t)*p < 0x80 ? p + 1 : g_utf8_next_char(p);
}

static inline const char *mr_char_previous(const char *p)
{
    while (((uint8_t) * --p & 0xC0) == 0x80) {
    }
    return p;
}

/* Java's \R. */
static inline bool mr_char_breaks_line(uint32_t c)
{
    return (c >= '\n' && c <= '\r') || c == 0x85 || c == 0x2028 || c == 0x2029;
}

/* Moves past any Unicode white space. */
const char *mr_skip_spaces(const char *p, const char *end);
/* Strips it from both ends. */
mr_str mr_strip_spaces(mr_str text);
/* The first run of ASCII white space and line breaks that has at least `breaks` of the latter,
   CRLF being one; absent when there is none. */
mr_str mr_find_line_gap(mr_str text, int breaks);

/* Each takes the next piece from the front of `*rest`. */
mr_str mr_take_paragraph(mr_str *rest);
mr_str mr_take_line(mr_str *rest);
mr_str mr_take_word(mr_str *rest);

#endif
