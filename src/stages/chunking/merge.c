/* Cleaning, merging, overlapping and limiting a list of chunks, in place. */
#include "stages/chunking/merge.h"

#include <glib.h>

const mr_option mr_merge_options[] = {
    {.name = "cleanChunks",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Trim each piece, and turn white space that has a line break into one space.",
     .offset = offsetof(mr_merge_rules, clean)},
    {.name = "preMergeMinChunkLen",
     .type = MR_OPT_INT,
     .help = "Join a piece shorter than this to the next.",
     .offset = offsetof(mr_merge_rules, min_length)},
    {.name = "preMergeMaxChunkLen",
     .type = MR_OPT_INT,
     .help = "Cut each piece to this length before merging. The rest of it is discarded.",
     .offset = offsetof(mr_merge_rules, max_length)},
    {.name = "chunksToMerge",
     .type = MR_OPT_INT,
     .default_value = "1",
     .min = "1",
     .help = "Pieces to join, with spaces, into each chunk.",
     .offset = offsetof(mr_merge_rules, window)},
    {.name = "chunksToOverlap",
     .type = MR_OPT_INT,
     .min = "0",
     .help = "Pieces that a chunk shares with the next; fewer than chunksToMerge.",
     .offset = offsetof(mr_merge_rules, overlap)},
    {.name = "overlapPercentage",
     .type = MR_OPT_INT,
     .default_value = "0",
     .max = "2147483647",
     .help = "Text to borrow from each neighbour, as a percentage of the chunk's own length.",
     .offset = offsetof(mr_merge_rules, overlap_percent)},
    {.name = "characterLimit",
     .type = MR_OPT_INT,
     .min = "-1",
     .help = "Cut each finished chunk to this length. The rest of it is discarded.",
     .offset = offsetof(mr_merge_rules, limit)},
    {0},
};

void mr_merge_prepare(mr_merge_rules *rules, mr_setup *setup)
{
    rules->has_overlap = mr_setup_has(setup, "chunksToOverlap");
    if (rules->has_overlap && rules->overlap_percent > 0)
        mr_setup_error(setup, "chunksToOverlap",
                       "give chunksToOverlap or overlapPercentage, not both");
    if (rules->overlap >= rules->window)
        mr_setup_error(setup, "chunksToOverlap", "chunksToOverlap must be less than chunksToMerge");
}

static void join_short(mr_chunks *chunks, size_t min_length)
{
    mr_chunk *items = chunks->items;
    size_t kept = 0, first = 0, length = 0;
    for (size_t i = 0; i < chunks->count; i++) {
        length += mr_chunk_length(items[i]) + 1;
        if (length < min_length)
            continue;
        items[kept++] = mr_chunk_join(chunks->arena, items + first, i + 1 - first);
        first = i + 1;
        length = 0;
    }
    if (first < chunks->count) {
        if (kept) {
            kept--;
            items[--first] = items[kept];
        }
        items[kept++] = mr_chunk_join(chunks->arena, items + first, chunks->count - first);
    }
    chunks->count = kept;
}

static void cut_long(mr_chunks *chunks, size_t max_length)
{
    for (size_t i = 0; i < chunks->count; i++) {
        if (mr_chunk_length(chunks->items[i]) <= max_length)
            continue;
        mr_chunk head = mr_chunk_head(chunks->arena, chunks->items[i], max_length);
        chunks->items[i] = mr_chunk_join(chunks->arena, &head, 1);
    }
}

static void join_windows(mr_chunks *chunks, size_t window, size_t overlap)
{
    size_t kept = 0;
    for (size_t first = 0; first == 0 || first + overlap < chunks->count; first += window - overlap)
        chunks->items[kept++] =
            mr_chunk_join(chunks->arena, chunks->items + first, MIN(window, chunks->count - first));
    chunks->count = kept;
}

static void borrow_from_neighbours(mr_chunks *chunks, size_t percent)
{
    mr_chunk previous = chunks->items[0];
    for (size_t i = 0; i < chunks->count; i++) {
        mr_chunk own = chunks->items[i];
        size_t units = mr_chunk_length(own) * percent / 100;
        mr_chunk parts[3];
        size_t count = 0;
        if (i > 0)
            parts[count++] = mr_chunk_tail(chunks->arena, previous, units);
        parts[count++] = own;
        if (i + 1 < chunks->count)
            parts[count++] = mr_chunk_head(chunks->arena, chunks->items[i + 1], units);
        chunks->items[i] = mr_chunk_join(chunks->arena, parts, count);
        chunks->items[i].headings = own.headings;
        previous = own;
    }
}

void mr_merge_chunks(const mr_merge_rules *rules, mr_chunks *chunks)
{
    for (size_t i = 0; rules->clean && i < chunks->count; i++)
        chunks->items[i] = mr_chunk_clean(chunks->arena, chunks->items[i]);
    if (rules->min_length > 0 && chunks->count > 1)
        join_short(chunks, (size_t)rules->min_length);
    if (rules->max_length > 0)
        cut_long(chunks, (size_t)rules->max_length);
    if ((rules->window > 1 || rules->has_overlap) && chunks->count > 1)
        join_windows(chunks, (size_t)rules->window, (size_t)rules->overlap);
    if (rules->overlap_percent > 0 && chunks->count > 1)
        borrow_from_neighbours(chunks, (size_t)rules->overlap_percent);
    if (rules->limit > 0)
        cut_long(chunks, (size_t)rules->limit);
}
