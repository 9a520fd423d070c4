/* What the JSON scanner, decoder and writer share. */
#ifndef MR_DOCUMENT_JSON_H
#define MR_DOCUMENT_JSON_H

#include "millrace/json.h"
#include "millrace/simd.h"

/* The bytes that cannot stand for themselves in a string. */
static inline uint32_t mr_json_string_stops(mr_block block)
{
    return MR_BLOCK_WHERE(block, bytes, (bytes == '"') | (bytes == '\\') | (bytes < ' '));
}

static inline bool mr_json_is_space(char c)
{
    return (uint8_t)c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
}

/* These three take text that the scanner has accepted. */

/* One compact value. */
const mr_value *mr_json_decode(mr_arena *arena, mr_str wire);
/* What lies between a string's quotes. */
mr_str mr_json_unescape(mr_arena *arena, mr_str escaped);
/* One value, less the white space between its tokens. */
mr_str mr_json_compact(mr_arena *arena, mr_str text);

#endif
