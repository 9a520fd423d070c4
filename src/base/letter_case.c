/* Upper and lower case, in the root locale. */
#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unicode/ucasemap.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "millrace/simd.h"
#include "millrace/text.h"

enum {
    DOTTED_CAPITAL_I = 0x130,
    CAPITAL_SIGMA = 0x3A3,
};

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

mr_str mr_text_upper(mr_arena *arena, mr_str text)
{
    mr_str mapped = map_ascii(arena, text, 'a');
    return mapped.ptr ? mapped : map_unicode(arena, text, ucasemap_utf8ToUpper);
}

/* Filled as characters are met. Threads that race write the same value. */
static _Atomic uint16_t known_lower[0x10000];

static UChar32 lower(UChar32 c)
{
    if ((size_t)c >= MR_COUNT(known_lower))
        return u_tolower(c);
    uint16_t found = atomic_load_explicit(&known_lower[c], memory_order_relaxed);
    if (MR_UNLIKELY(!found)) {
        found = (uint16_t)u_tolower(c);
        atomic_store_explicit(&known_lower[c], found, memory_order_relaxed);
    }
    return found;
}

/* Copies a block with its ASCII in lower case. Returns how much of that is right: all of it, or
   what comes before the first other character that changes. */
static size_t copy_until_change(mr_block block, const char *from, char *to)
{
    mr_block_store(to, (mr_block){flip_letters(block.low, 'A'), flip_letters(block.high, 'A')});
    for (uint32_t leads = MR_BLOCK_WHERE(block, bytes, bytes >= 0xC0); leads; leads &= leads - 1) {
        size_t at = mr_mask_first(leads);
        UChar32 c;
        U8_NEXT_UNSAFE(from, at, c);
        if (lower(c) != c)
            return mr_mask_first(leads);
    }
    return block.valid == UINT32_MAX ? MR_BLOCK_SIZE : mr_mask_first(~block.valid);
}

/* `is_full` says whether the full mapping gives the same: it differs for only two characters. */
static mr_str lower_each(mr_arena *arena, mr_str text, bool *is_full)
{
    *is_full = true;
    /* At worst, a character of two bytes becomes one of three. */
    char *out = mr_arena_alloc(arena, text.len + text.len / 2 + MR_BLOCK_SIZE);
    size_t length = 0;
    for (size_t at = 0; at < text.len;) {
        mr_block block = mr_block_load(text.ptr + at, text.ptr + text.len);
        size_t count = copy_until_change(block, text.ptr + at, out + length);
        at += count;
        length += count;
        if (count < MR_BLOCK_SIZE && at < text.len) {
            UChar32 c;
            U8_NEXT_UNSAFE(text.ptr, at, c);
            *is_full &= c != DOTTED_CAPITAL_I && c != CAPITAL_SIGMA;
            c = lower(c);
            U8_APPEND_UNSAFE(out, length, c);
        }
    }
    return (mr_str){out, length};
}

mr_str mr_text_lower_each(mr_arena *arena, mr_str text)
{
    mr_str mapped = map_ascii(arena, text, 'A');
    return mapped.ptr ? mapped : lower_each(arena, text, &(bool){false});
}

/* Only in such a text, which is not valid, could `lower_each` read past the end. */
static bool is_cut_short(mr_str text)
{
    const uint8_t *end = (const uint8_t *)text.ptr + text.len;
    return text.len < 2 || end[-1] >= 0xC0 || end[-2] >= 0xE0 || (text.len > 2 && end[-3] >= 0xF0);
}

mr_str mr_text_lower(mr_arena *arena, mr_str text)
{
    mr_str mapped = map_ascii(arena, text, 'A');
    bool is_done = mapped.ptr;
    if (!is_done && !is_cut_short(text))
        mapped = lower_each(arena, text, &is_done);
    return is_done ? mapped : map_unicode(arena, text, ucasemap_utf8ToLower);
}
