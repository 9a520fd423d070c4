/* Measuring and cutting UTF-8 text in UTF-16 units. */
#include "millrace/simd.h"
#include "millrace/text.h"

/* A character counts at its first byte: once, or twice if it has four bytes. */
static size_t units_at(uint8_t byte)
{
    return (size_t)((byte & 0xC0) != 0x80) + (byte >= 0xF0);
}

static MR_ALWAYS_INLINE size_t units_in(mr_block block)
{
    if (block.valid == UINT32_MAX && !mr_block_non_ascii(block))
        return MR_BLOCK_SIZE;
    uint64_t starts = MR_BLOCK_WHERE(block, bytes, (bytes & 0xC0) != 0x80);
    uint64_t pairs = MR_BLOCK_WHERE(block, bytes, bytes >= 0xF0);
    return (size_t)__builtin_popcountll(starts | pairs << 32);
}

size_t mr_utf16_length(mr_str text)
{
    size_t length = 0;
    for (size_t at = 0; at < text.len; at += MR_BLOCK_SIZE)
        length += units_in(mr_block_load(text.ptr + at, text.ptr + text.len));
    return length;
}

mr_str mr_utf16_prefix(mr_str text, size_t units)
{
    if (text.len <= units)
        return text;
    size_t at = 0;
    for (; text.len - at >= MR_BLOCK_SIZE; at += MR_BLOCK_SIZE) {
        size_t count = units_in(mr_block_load(text.ptr + at, text.ptr + at + MR_BLOCK_SIZE));
        if (count > units)
            break;
        units -= count;
    }
    for (; at < text.len && units_at((uint8_t)text.ptr[at]) <= units; at++)
        units -= units_at((uint8_t)text.ptr[at]);
    bool first_is_split = at == 0 && units == 1;
    return (mr_str){text.ptr, first_is_split ? 4 : at};
}
