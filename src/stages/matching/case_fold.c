/* Java's Character.toLowerCase over a text. */
#include "stages/matching/case_fold.h"

#include <stdatomic.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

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

mr_str mr_fold_characters(mr_arena *arena, mr_str text)
{
    if (mr_text_is_ascii(text))
        return mr_text_lower(arena, text);
    /* At worst, a character of two bytes becomes one of three. */
    uint8_t *out = mr_arena_alloc(arena, text.len + text.len / 2);
    size_t length = 0;
    for (size_t at = 0; at < text.len;) {
        UChar32 c;
        U8_NEXT_UNSAFE(text.ptr, at, c);
        c = lower(c);
        U8_APPEND_UNSAFE(out, length, c);
    }
    return (mr_str){(const char *)out, length};
}
