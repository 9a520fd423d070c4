/*
 * Finding bytes 32 at a time. A block's comparisons give masks whose bit i stands for byte i.
 *
 * x86-64 uses SSE2, which every such processor has. Other targets, and builds that define
 * MR_PORTABLE_SIMD, use the compiler's generic vectors.
 */
#ifndef MILLRACE_SIMD_H
#define MILLRACE_SIMD_H

#include "millrace/base.h"

#if defined(__x86_64__) && !defined(MR_PORTABLE_SIMD)
#define MR_SIMD_X86 1
#include <emmintrin.h>
#endif

enum {
    MR_BLOCK_SIZE = 32
};

typedef uint8_t mr_lanes __attribute__((vector_size(16)));

typedef struct {
    mr_lanes low, high;
    uint32_t valid; /* The bytes that lie before the end. Every mask is limited to them. */
} mr_block;

/* Gathers the top bit of each byte. */
static MR_ALWAYS_INLINE uint32_t mr_lanes_mask(mr_lanes lanes)
{
#ifdef MR_SIMD_X86
    return (uint32_t)_mm_movemask_epi8((__m128i)lanes);
#else
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "byte order");
    const uint64_t tops = 0x8080808080808080U;
    const uint64_t gather = 0x0002040810204081U;
    uint64_t words[2];
    memcpy(words, &lanes, sizeof words);
    return (uint32_t)(((words[0] & tops) * gather) >> 56 | ((words[1] & tops) * gather) >> 56 << 8);
#endif
}

/* Reading past the end cannot fault within a page, and saves a copy on every short string. */
static MR_ALWAYS_INLINE bool mr_block_can_load(const char *p, size_t left)
{
#if defined(MR_SIMD_X86) && !defined(MR_SANITIZED)
    if (__builtin_constant_p(left) && left >= MR_BLOCK_SIZE)
        return true;
    return MR_LIKELY(((uintptr_t)p & 4095) <= 4096 - MR_BLOCK_SIZE) || left >= MR_BLOCK_SIZE;
#else
    (void)p;
    return left >= MR_BLOCK_SIZE;
#endif
}

/* Loads up to 32 bytes from `p`, which must be before `end`. */
static MR_ALWAYS_INLINE mr_block mr_block_load(const char *p, const char *end)
{
    size_t left = (size_t)(end - p);
    size_t count = left < MR_BLOCK_SIZE ? left : MR_BLOCK_SIZE;
    char tail[MR_BLOCK_SIZE];
    if (!mr_block_can_load(p, left)) {
        memset(tail, 0, sizeof tail);
        p = memcpy(tail, p, count);
    }
    __asm__("" : "+r"(p)); /* Hides the object's size, so the compiler assumes nothing from it. */
    mr_block block = {.valid = (uint32_t)(((uint64_t)1 << count) - 1)};
    memcpy(&block.low, p, 16);
    memcpy(&block.high, p + 16, 16);
    return block;
}

/* Writes all 32 bytes, valid or not. */
static MR_ALWAYS_INLINE void mr_block_store(char *out, mr_block block)
{
    memcpy(out, &block.low, 16);
    memcpy(out + 16, &block.high, 16);
}

/* The mask of the bytes for which `test`, an expression of the vector `bytes`, holds. */
#define MR_BLOCK_WHERE(block, bytes, test)                                                         \
    __extension__({                                                                                \
        mr_lanes bytes = (block).low;                                                              \
        uint32_t mr_low_mask = mr_lanes_mask((mr_lanes)(test));                                    \
        (bytes) = (block).high;                                                                    \
        (mr_low_mask | mr_lanes_mask((mr_lanes)(test)) << 16) & (block).valid;                     \
    })

static MR_ALWAYS_INLINE uint32_t mr_block_equal(mr_block block, char c)
{
    return MR_BLOCK_WHERE(block, bytes, bytes == (uint8_t)c);
}

static MR_ALWAYS_INLINE uint32_t mr_block_non_ascii(mr_block block)
{
    return MR_BLOCK_WHERE(block, bytes, bytes);
}

/* The index of the first byte in a mask that is not 0. */
static MR_ALWAYS_INLINE size_t mr_mask_first(uint32_t mask)
{
    return (size_t)__builtin_ctz(mask);
}

/*
 * Copies from `*from` to `*to` up to the first byte that `find` marks, or to `end`, and moves both.
 * Returns whether it found one. It may write up to a block more than it copies.
 */
static MR_ALWAYS_INLINE bool mr_copy_until(char **to, const char **from, const char *end,
                                           uint32_t (*find)(mr_block))
{
    for (const char *p = *from; p < end; p += MR_BLOCK_SIZE) {
        mr_block block = mr_block_load(p, end);
        mr_block_store(*to + (p - *from), block);
        uint32_t found = find(block);
        if (found) {
            *to += p + mr_mask_first(found) - *from;
            *from = p + mr_mask_first(found);
            return true;
        }
    }
    *to += end - *from;
    *from = end;
    return false;
}

#endif
