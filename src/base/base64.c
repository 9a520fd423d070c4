/* Base64, sixteen digits at a time: whole files and vectors travel in it. */
#include <glib.h>

#include "millrace/simd.h"
#include "millrace/text.h"

enum {
    LANES = sizeof(mr_lanes),
    LANE_BYTES = LANES / 4 * 3,
    DIGIT_BITS = 0x3F,
    URL_ONLY = 0x40,
    FOREIGN = 0x80,
};

typedef uint16_t pairs __attribute__((vector_size(LANES)));
typedef uint32_t groups __attribute__((vector_size(LANES)));
typedef uint64_t halves __attribute__((vector_size(LANES)));

static MR_ALWAYS_INLINE mr_lanes where_within(mr_lanes c, uint8_t first, uint8_t count)
{
    return (mr_lanes)((mr_lanes)(c - first) < count);
}

/* Turns 12 bytes into 16 characters, and reads two more. */
static MR_ALWAYS_INLINE void encode(char *out, const char *bytes)
{
    uint64_t low, high;
    memcpy(&low, bytes, sizeof low);
    memcpy(&high, bytes + 6, sizeof high);
    halves h = {GUINT64_FROM_BE(low), GUINT64_FROM_BE(high)};
    groups g = (groups)(h >> 40 | (h >> 16 & 0xFFFFFF) << 32);
    pairs p = (pairs)(g >> 12 | (g & 0xFFF) << 16);
    mr_lanes digits = (mr_lanes)(p >> 6 | (p & DIGIT_BITS) << 8);
    mr_lanes c = digits + 'A';
    c += where_within(digits, 26, 26) & ('a' - 26 - 'A');
    c -= where_within(digits, 52, 10) & ('A' + 52 - '0');
    c -= (mr_lanes)(digits == 62) & ('A' + 62 - '+');
    c -= (mr_lanes)(digits == 63) & ('A' + 63 - '/');
    memcpy(out, &c, sizeof c);
}

void mr_base64_append(mr_buf *out, mr_str bytes)
{
    size_t length = (bytes.len + 2) / 3 * 4;
    char *start = mr_buf_reserve(out, length + LANES);
    char *to = start;
    for (size_t at = 0; at < bytes.len; at += LANE_BYTES, to += LANES) {
        if (bytes.len - at >= LANES)
            encode(to, bytes.ptr + at);
        else
            encode(to, memcpy((char[LANES]){0}, bytes.ptr + at, bytes.len - at));
    }
    size_t padding = length / 4 * 3 - bytes.len;
    memset(start + length - padding, '=', padding);
    out->len += length;
}

/* Each character's six bits, with the flags above. */
static MR_ALWAYS_INLINE mr_lanes digits_of(mr_lanes c)
{
    mr_lanes flipped = (where_within(c, 'A', 26) & ((c - 'A') ^ FOREIGN)) |
                       (where_within(c, 'a', 26) & ((c - 'a' + 26) ^ FOREIGN)) |
                       (where_within(c, '0', 10) & ((c - '0' + 52) ^ FOREIGN)) |
                       ((mr_lanes)(c == '+') & (62 | FOREIGN)) |
                       ((mr_lanes)(c == '/') & (63 | FOREIGN)) |
                       ((mr_lanes)(c == '-') & (62 | URL_ONLY | FOREIGN)) |
                       ((mr_lanes)(c == '_') & (63 | URL_ONLY | FOREIGN));
    return flipped ^ FOREIGN;
}

/* Turns 16 digits into 12 bytes, and writes two more. */
static MR_ALWAYS_INLINE void pack(char *out, mr_lanes digits)
{
    pairs p = (pairs)(digits & DIGIT_BITS);
    groups g = (groups)((p & 0xFF) << 6 | p >> 8);
    halves h = (halves)((g & 0xFFFF) << 12 | g >> 16);
    h = h << 40 | h >> 32 << 16;
    uint64_t low = GUINT64_TO_BE(h[0]);
    uint64_t high = GUINT64_TO_BE(h[1]);
    memcpy(out, &low, sizeof low);
    memcpy(out + 6, &high, sizeof high);
}

typedef struct {
    const char *at, *end;
    char *start, *out;
} decoder;

static decoder decoder_for(mr_arena *arena, mr_str text)
{
    char *out = mr_arena_alloc(arena, text.len / 4 * 3 + LANES);
    return (decoder){text.ptr, text.ptr + text.len, out, out};
}

/* Decodes the digits up to the first other character. Returns how many of them, 0 to 3, were in a
   last, short group. */
static MR_ALWAYS_INLINE size_t decode_run(decoder *d, uint8_t refused)
{
    while (d->at < d->end) {
        mr_block block = mr_block_load(d->at, d->end);
        mr_lanes digits = digits_of(block.low);
        pack(d->out, digits);
        uint32_t others = mr_lanes_mask((mr_lanes)((digits & refused) != 0)) | ~block.valid;
        if (others & 0xFFFF) {
            size_t count = mr_mask_first(others);
            d->at += count;
            d->out += count * 3 / 4;
            return count % 4;
        }
        d->at += LANES;
        d->out += LANE_BYTES;
    }
    return 0;
}

bool mr_base64_decode(mr_arena *arena, mr_str text, mr_str *bytes)
{
    decoder d = decoder_for(arena, text);
    while (d.at < d.end) {
        size_t rest = decode_run(&d, FOREIGN | URL_ONLY);
        mr_str padding = {"==", 4 - rest};
        if (rest >= 2 && mr_str_starts_with(mr_str_between(d.at, d.end), padding))
            d.at += padding.len;
        else if (rest || (d.at < d.end && (uint8_t)*d.at++ > ' '))
            return false;
    }
    *bytes = mr_str_between(d.start, d.out);
    return true;
}

/* The digits of a text, without the foreign characters between them. */
static mr_str only_digits(mr_arena *arena, const char *at, const char *end)
{
    char *start = mr_arena_alloc(arena, (size_t)(end - at));
    char *out = start;
    for (; at < end; at++) {
        *out = *at;
        out += g_ascii_isalnum(*at) || *at == '+' || *at == '/' || *at == '-' || *at == '_';
    }
    return mr_str_between(start, out);
}

mr_str mr_base64_decode_leniently(mr_arena *arena, mr_str text)
{
    const char *padding = memchr(text.ptr, '=', text.len);
    decoder d = decoder_for(arena, padding ? mr_str_between(text.ptr, padding) : text);
    while (d.at < d.end) {
        size_t rest = decode_run(&d, FOREIGN);
        if (d.at == d.end)
            break;
        if (rest == 0) {
            d.at++;
        } else { /* The group goes on after this character, so it is read again. */
            mr_str digits = only_digits(arena, d.at - rest, d.end);
            d = (decoder){digits.ptr, digits.ptr + digits.len, d.start, d.out - (rest - 1)};
        }
    }
    return mr_str_between(d.start, d.out);
}
