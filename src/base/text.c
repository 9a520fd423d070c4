/* Trimming, white space, case mapping and excerpts. */
#include "millrace/text.h"

#include <glib.h>
#include <pthread.h>
#include <unicode/ucasemap.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "millrace/simd.h"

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

static UCaseMap *root_case_map;

static void open_case_map(void)
{
    UErrorCode status = U_ZERO_ERROR;
    root_case_map = ucasemap_open("", 0, &status);
    g_assert(root_case_map);
}

static mr_str map_unicode(mr_arena *arena, mr_str text, __typeof__(ucasemap_utf8ToLower) *map)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_case_map);
    int32_t room = (int32_t)text.len + 16;
    for (;;) {
        UErrorCode status = U_ZERO_ERROR;
        char *out = mr_arena_alloc(arena, (size_t)room);
        int32_t length = map(root_case_map, out, room, text.ptr, (int32_t)text.len, &status);
        if (status != U_BUFFER_OVERFLOW_ERROR)
            return (mr_str){out, (size_t)length};
        room = length;
    }
}

static mr_lanes flip_letters(mr_lanes bytes, uint8_t first_letter)
{
    return bytes ^ ((mr_lanes)((mr_lanes)(bytes - first_letter) < 26) & 0x20);
}

/* Flips the case of the 26 letters from `first_letter`; absent unless the text is all ASCII. */
static mr_str map_ascii(mr_arena *arena, mr_str text, uint8_t first_letter)
{
    char *out = mr_arena_alloc(arena, text.len + MR_BLOCK_SIZE);
    for (size_t at = 0; at < text.len; at += MR_BLOCK_SIZE) {
        mr_block block = mr_block_load(text.ptr + at, text.ptr + text.len);
        if (mr_block_non_ascii(block))
            return MR_STR_NONE;
        block.low = flip_letters(block.low, first_letter);
        block.high = flip_letters(block.high, first_letter);
        mr_block_store(out + at, block);
    }
    return (mr_str){out, text.len};
}

mr_str mr_text_lower(mr_arena *arena, mr_str text)
{
    mr_str mapped = map_ascii(arena, text, 'A');
    return mapped.ptr ? mapped : map_unicode(arena, text, ucasemap_utf8ToLower);
}

mr_str mr_text_upper(mr_arena *arena, mr_str text)
{
    mr_str mapped = map_ascii(arena, text, 'a');
    return mapped.ptr ? mapped : map_unicode(arena, text, ucasemap_utf8ToUpper);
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
