/* Fills chunks up to a budget from consecutive parts of a text, cutting at the best boundary. */
#ifndef MR_CHUNKING_PACKER_H
#define MR_CHUNKING_PACKER_H

#include "stages/chunking/chunk.h"

/* Start from `{chunks, budget}`. */
typedef struct {
    mr_chunks *chunks;
    size_t budget;            /* In UTF-16 units. */
    const mr_value *headings; /* For the chunks to come. */
    mr_str open;              /* The chunk being filled. */
    size_t length;
    bool only_headings; /* They should not be parted from what follows. */
} mr_packer;

/* Splits only what cannot fit in a chunk: into paragraphs, sentences, lines, words, characters. */
void mr_pack_text(mr_packer *packer, mr_str text);
void mr_pack_heading(mr_packer *packer, mr_str text);
/* Never splits, so the chunk may exceed the budget. */
void mr_pack_whole(mr_packer *packer, mr_str text);
void mr_pack_flush(mr_packer *packer);

#endif
