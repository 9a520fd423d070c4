/* Validating UTF-8. */
#include <unicode/utf8.h>

#include "millrace/simd.h"
#include "millrace/text.h"

#ifdef MR_SIMD_X86
#include <immintrin.h>

/*
 * The lookup method of Keiser and Lemire (2021). Each bit below is a fault that two neighbouring
 * bytes can show; three tables, indexed by their nibbles, agree on a bit only when it is there.
 */
enum {
    SHORT = 1 << 0,      /* a lead, then no continuation */
    LONG = 1 << 1,       /* ASCII, then a continuation */
    OVERLONG_3 = 1 << 2, /* E0 80..9F */
    LARGE = 1 << 3,      /* F4.. 90..BF */
    SURROGATE = 1 << 4,  /* ED A0..BF */
    OVERLONG_2 = 1 << 5, /* C0..C1, then a continuation */
    EDGE_4 = 1 << 6,     /* F0 80..8F, or F5.. 80..8F */
    TWO_TAILS = 1 << 7,  /* two continuations: right only in a longer character */
    ANY = SHORT | LONG | TWO_TAILS,
    HUGE_LEAD = ANY | LARGE | EDGE_4,
    TAIL = LONG | OVERLONG_2 | TWO_TAILS,
};

/* clang-format off */
static const uint8_t by_first_high[16] = {
    LONG, LONG, LONG, LONG, LONG, LONG, LONG, LONG,
    TWO_TAILS, TWO_TAILS, TWO_TAILS, TWO_TAILS,
    SHORT | OVERLONG_2, SHORT, SHORT | OVERLONG_3 | SURROGATE, SHORT | LARGE | EDGE_4,
};
static const uint8_t by_first_low[16] = {
    ANY | OVERLONG_2 | OVERLONG_3 | EDGE_4, ANY | OVERLONG_2, ANY, ANY,
    ANY | LARGE, HUGE_LEAD, HUGE_LEAD, HUGE_LEAD,
    HUGE_LEAD, HUGE_LEAD, HUGE_LEAD, HUGE_LEAD,
    HUGE_LEAD, HUGE_LEAD | SURROGATE, HUGE_LEAD, HUGE_LEAD,
};
static const uint8_t by_second_high[16] = {
    SHORT, SHORT, SHORT, SHORT, SHORT, SHORT, SHORT, SHORT,
    TAIL | OVERLONG_3 | EDGE_4, TAIL | OVERLONG_3 | LARGE,
    TAIL | SURROGATE | LARGE, TAIL | SURROGATE | LARGE,
    SHORT, SHORT, SHORT, SHORT,
};
/* clang-format on */

#define AVX2 __attribute__((target("avx2")))

static inline AVX2 __m256i look_up(const uint8_t *table, __m256i nibbles)
{
    __m256i entries = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table));
    return _mm256_shuffle_epi8(entries, nibbles & _mm256_set1_epi8(0x0F));
}

static inline AVX2 __m256i faults(__m256i previous, __m256i bytes)
{
    __m256i joined = _mm256_permute2x128_si256(previous, bytes, 0x21);
    __m256i back_1 = _mm256_alignr_epi8(bytes, joined, 15);
    __m256i back_2 = _mm256_alignr_epi8(bytes, joined, 14);
    __m256i back_3 = _mm256_alignr_epi8(bytes, joined, 13);
    __m256i pair_faults = look_up(by_first_high, _mm256_srli_epi16(back_1, 4)) &
                          look_up(by_first_low, back_1) &
                          look_up(by_second_high, _mm256_srli_epi16(bytes, 4));
    __m256i must_be_tail = _mm256_subs_epu8(back_2, _mm256_set1_epi8(0xE0 - 0x80)) |
                           _mm256_subs_epu8(back_3, _mm256_set1_epi8(0xF0 - 0x80));
    return pair_faults ^ (must_be_tail & _mm256_set1_epi8((char)TWO_TAILS));
}

static AVX2 bool is_valid_avx2(const char *p, const char *end)
{
    __m256i previous = _mm256_setzero_si256();
    __m256i found = previous;
    for (; end - p >= 32; p += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)p);
        found |= faults(previous, bytes);
        previous = bytes;
    }
    /* At least one zero follows the rest, which shows up a character that was cut short. */
    __m256i rest = _mm256_setzero_si256();
    memcpy(&rest, p, (size_t)(end - p));
    found |= faults(previous, rest);
    return _mm256_testz_si256(found, found);
}
#endif

/* A length, in whole blocks unless it is all of the text, that holds only ASCII. */
static inline size_t ascii_prefix(mr_str text)
{
    size_t at = 0;
    for (; text.len - at >= 4 * sizeof(mr_lanes); at += 4 * sizeof(mr_lanes)) {
        mr_lanes lanes[4];
        memcpy(lanes, text.ptr + at, sizeof lanes);
        if (mr_lanes_mask(lanes[0] | lanes[1] | lanes[2] | lanes[3]))
            return at;
    }
    for (; at < text.len; at += MR_BLOCK_SIZE) {
        if (mr_block_non_ascii(mr_block_load(text.ptr + at, text.ptr + text.len)))
            return at;
    }
    return text.len;
}

bool mr_text_is_ascii(mr_str text)
{
    return ascii_prefix(text) == text.len;
}

size_t mr_utf8_valid_prefix(mr_str text)
{
    size_t at = ascii_prefix(text);
    if (at == text.len)
        return at;
#ifdef MR_SIMD_X86
    if (__builtin_cpu_supports("avx2") && is_valid_avx2(text.ptr + at, text.ptr + text.len))
        return text.len;
#endif
    while (at < text.len) {
        size_t start = at;
        UChar32 c;
        U8_NEXT(text.ptr, at, text.len, c);
        if (c < 0)
            return start;
    }
    return text.len;
}
