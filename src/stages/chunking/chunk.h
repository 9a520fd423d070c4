/*
 * A chunk is a list of slices of the source, read with one space between neighbours. However it
 * is cleaned, joined and cut, it therefore knows where its first character came from.
 */
#ifndef MR_CHUNKING_CHUNK_H
#define MR_CHUNKING_CHUNK_H

#include "millrace/value.h"

typedef struct {
    const mr_str *slices;
    size_t count;             /* At least 1. */
    const mr_value *headings; /* Markdown's heading path, or NULL. */
} mr_chunk;

/* Start from `{arena}`. */
typedef struct {
    mr_arena *arena;
    mr_chunk *items;
    size_t count;
    size_t capacity;
} mr_chunks;

void mr_chunks_add(mr_chunks *chunks, mr_str slice, const mr_value *headings);

/* Lengths are in UTF-16 units. */
size_t mr_chunk_length(mr_chunk chunk);
mr_str mr_chunk_text(mr_arena *arena, mr_chunk chunk);
/* For a chunk of one slice: trims it, and makes one space of white space that has a line break. */
mr_chunk mr_chunk_clean(mr_arena *arena, mr_chunk chunk);
/* The result is trimmed, and has the headings of the first. */
mr_chunk mr_chunk_join(mr_arena *arena, const mr_chunk *chunks, size_t count);
mr_chunk mr_chunk_head(mr_arena *arena, mr_chunk chunk, size_t units);
mr_chunk mr_chunk_tail(mr_arena *arena, mr_chunk chunk, size_t units);

#endif
