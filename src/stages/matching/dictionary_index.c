/* An open-addressed hash table of a dictionary's rows, at twelve bytes a row. */
#include "stages/matching/dictionary_index.h"

#include <glib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "millrace/text.h"

/* A slot is 0, or some bits of a term's hash above its row's offset plus one. */
enum {
    OFFSET_BITS = 40,
    /* While it fits a core's cache, a table is kept nearly empty, so that a miss is one probe. */
    MOST_SPARSE_SLOTS = 1 << 16,
};
static const uint64_t OFFSET_MASK = ((uint64_t)1 << OFFSET_BITS) - 1;

struct mr_dictionary_index {
    const mr_dictionary_file *file;
    bool ignore_case;
    uint64_t *slots;
    size_t slot_count;
};

static const char *row_in(const mr_dictionary_index *index, uint64_t slot)
{
    return slot ? index->file->rows.ptr + (slot & OFFSET_MASK) - 1 : NULL;
}

static mr_str term_of(const mr_dictionary_index *index, const char *row, mr_arena *scratch)
{
    mr_str term;
    mr_dictionary_next_cell(index->file, &row, &term);
    return index->ignore_case ? mr_text_lower(scratch, term) : term;
}

/* The slot that holds the term, or the empty one where it belongs. */
static uint64_t *find_slot(const mr_dictionary_index *index, mr_str term, uint64_t hash,
                           mr_arena *scratch)
{
    size_t at = (size_t)((unsigned __int128)hash * index->slot_count >> 64);
    for (;; at = at + 1 < index->slot_count ? at + 1 : 0) {
        uint64_t slot = index->slots[at];
        if (!slot || ((slot & ~OFFSET_MASK) == hash << OFFSET_BITS &&
                      mr_str_equal(term_of(index, row_in(index, slot), scratch), term)))
            return &index->slots[at];
    }
}

static void insert_rows(mr_dictionary_index *index)
{
    mr_str rows = index->file->rows;
    mr_arena *scratch = mr_arena_new();
    for (const char *at = rows.ptr; at < rows.ptr + rows.len;) {
        mr_str term = term_of(index, at, scratch);
        uint64_t hash = XXH3_64bits(term.ptr, term.len);
        *find_slot(index, term, hash, scratch) =
            hash << OFFSET_BITS | (uint64_t)(at - rows.ptr + 1);
        for (mr_str cell; mr_dictionary_next_cell(index->file, &at, &cell);)
            continue;
        mr_arena_reset(scratch);
    }
    mr_arena_free(scratch);
}

const mr_dictionary_index *mr_dictionary_index_of(mr_setup *setup, const mr_dictionary_file *file,
                                                  bool ignore_case)
{
    mr_arena *arena = mr_setup_arena(setup);
    mr_str name = mr_arena_printf(arena, "dictionary index %p %d", (const void *)file, ignore_case);
    void **shared = mr_setup_shared(setup, name.ptr);
    if (!*shared) {
        mr_dictionary_index *index = mr_arena_alloc(arena, sizeof *index);
        size_t rows = file->row_count;
        size_t slot_count = 1 + MAX(rows + rows / 2, MIN(16 * rows, MOST_SPARSE_SLOTS));
        uint64_t *slots = mr_arena_zero(arena, slot_count * sizeof *slots);
        *index = (mr_dictionary_index){file, ignore_case, slots, slot_count};
        insert_rows(index);
        *shared = index;
    }
    return *shared;
}

const char *mr_dictionary_find(const mr_dictionary_index *index, mr_str term, mr_arena *scratch)
{
    return row_in(index, *find_slot(index, term, XXH3_64bits(term.ptr, term.len), scratch));
}
