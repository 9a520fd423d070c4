/* Trimming, white space and excerpts. */
#include "millrace/text.h"

#include <glib.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

mr_str mr_text_trim(mr_str text)
{
    while (text.len && (uint8_t)text.ptr[text.len - 1] <= ' ')
        text.len--;
    while (text.len && (uint8_t)text.ptr[0] <= ' ') {
        text.ptr++;
        text.len--;
    }
    return text;
}

bool mr_char_is_whitespace(uint32_t code_point)
{
    if (code_point < 0x80)
        return (code_point >= '\t' && code_point <= '\r') ||
               (code_point >= 0x1C && code_point <= ' ');
    /* ICU follows Java here, but for NEL. */
    return code_point != 0x85 && u_isWhitespace((UChar32)code_point);
}

bool mr_text_is_blank(mr_str text)
{
    for (size_t at = 0; at < text.len;) {
        UChar32 c;
        U8_NEXT_OR_FFFD(text.ptr, at, text.len, c);
        if (!mr_char_is_whitespace((uint32_t)c))
            return false;
    }
    return true;
}

mr_excerpt mr_text_excerpt(mr_str bytes)
{
    enum {
        MOST_CHARACTERS = 40
    };
    mr_excerpt excerpt = {0};
    char *out = excerpt.text;
    size_t at = 0;
    for (int shown = 0; shown < MOST_CHARACTERS && at < bytes.len; shown++) {
        size_t start = at;
        UChar32 c;
        U8_NEXT(bytes.ptr, at, bytes.len, c);
        if (c < ' ' || c == 0x7F) {
            at = start + 1;
            out += g_snprintf(out, 5, c == '\n' ? "\\n" : "\\x%02X", (uint8_t)bytes.ptr[start]);
        } else {
            out = mempcpy(out, bytes.ptr + start, at - start);
        }
    }
    if (at < bytes.len)
        g_strlcpy(out, "...", 4);
    return excerpt;
}
