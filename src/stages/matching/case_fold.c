/* Java's Character.toLowerCase over a text. */
#include "stages/matching/case_fold.h"

#include <stdatomic.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "millrace/simd.h"
#include "millrace/text.h"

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

static mr_lanes lower_ascii(mr_lanes bytes)
{
    return bytes | ((mr_lanes)((mr_lanes)(bytes - 'A') < 26) & 0x20);
}

/* Copies a block with its ASCII in lower case. Returns how much of that is right: all of it, or
   what comes before the first other character that changes. */
static size_t copy_until_change(mr_block block, const char *from, char *to)
{
    mr_block_store(to, (mr_block){lower_ascii(block.low), lower_ascii(block.high)});
    for (uint32_t leads = MR_BLOCK_WHERE(block, bytes, bytes >= 0xC0); leads; leads &= leads - 1) {
        size_t at = mr_mask_first(leads);
        UChar32 c;
        U8_NEXT_UNSAFE(from, at, c);
        if (lower(c) != c)
            return mr_mask_first(leads);
    }
    return block.valid == UINT32_MAX ? MR_BLOCK_SIZE : mr_mask_first(~block.valid);
}

mr_str mr_fold_characters(mr_arena *arena, mr_str text)
{
    if (mr_text_is_ascii(text))
        return mr_text_lower(arena, text);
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
            c = lower(c);
            U8_APPEND_UNSAFE(out, length, c);
        }
    }
    return (mr_str){out, length};
}
