/* Building a set of terms: a trie of their keys, and eight bytes a term to find its row. */
#include "stages/matching/term_set.h"

#include <glib.h>

#include "millrace/text.h"

/* Keeps every offset into the rows and the trie within 32 bits. */
enum {
    MOST_MEBIBYTES = 512
};

mr_str mr_term_set_key(const mr_term_set *set, mr_str text, mr_arena *arena)
{
    if (set->letter_case == MR_CASE_KEPT)
        return text;
    return set->letter_case == MR_CASE_FOLDED ? mr_text_lower_each(arena, text)
                                              : mr_text_lower(arena, text);
}

static const mr_dictionary_file *find_row(const mr_term_set *set, size_t offset, const char **row)
{
    const mr_dictionary_file *const *file = set->files;
    for (; offset >= (*file)->rows.len; file++)
        offset -= (*file)->rows.len;
    *row = (*file)->rows.ptr + offset;
    return *file;
}

mr_str mr_term_spelling(const mr_term_set *set, const mr_term *term)
{
    const char *row;
    const mr_dictionary_file *file = find_row(set, term->row, &row);
    mr_str cell;
    mr_dictionary_next_cell(file, &row, &cell);
    return cell;
}

mr_str mr_term_payload(const mr_term_set *set, const mr_term *term)
{
    const char *row;
    const mr_dictionary_file *file = find_row(set, term->row, &row);
    mr_str cell;
    if (!mr_dictionary_next_cell(file, &row, &cell))
        return MR_STR_NONE;
    mr_dictionary_next_cell(file, &row, &cell);
    return cell;
}

/* UTF-16 puts U+E000 to U+FFFF after the characters beyond them. */
static int utf16_rank(char byte)
{
    int rank = (uint8_t)byte;
    return rank == 0xEE || rank == 0xEF ? rank + 0x10 : rank;
}

int mr_term_compare(const mr_term_set *set, const mr_term *a, const mr_term *b)
{
    mr_str left = mr_term_spelling(set, a);
    mr_str right = mr_term_spelling(set, b);
    for (size_t i = 0; i < left.len && i < right.len; i++) {
        if (left.ptr[i] != right.ptr[i])
            return utf16_rank(left.ptr[i]) - utf16_rank(right.ptr[i]);
    }
    return (left.len > right.len) - (left.len < right.len);
}

/* Returns how many it wrote. Each is tagged with its row. */
static size_t read_keys(const mr_term_set *set, mr_trie_key *keys, mr_arena *scratch)
{
    size_t count = 0;
    size_t earlier_bytes = 0;
    mr_arena *mapping = mr_arena_new();
    for (const mr_dictionary_file *const *file = set->files; *file; file++) {
        mr_str rows = (*file)->rows;
        for (const char *at = rows.ptr; at < rows.ptr + rows.len;) {
            uint32_t row = (uint32_t)(earlier_bytes + (size_t)(at - rows.ptr));
            mr_str term;
            for (bool more = mr_dictionary_next_cell(*file, &at, &term); more;)
                more = mr_dictionary_next_cell(*file, &at, &(mr_str){0});
            mr_str key = mr_term_set_key(set, term, mapping);
            key = mr_str_equal(key, term) ? term : mr_arena_copy(scratch, key);
            if (key.len)
                keys[count++] = (mr_trie_key){key.ptr, (uint32_t)key.len, row};
            mr_arena_reset(mapping);
        }
        earlier_bytes += rows.len;
    }
    mr_arena_free(mapping);
    return count;
}

static int compare_spellings_then_rows(const void *a, const void *b, void *set)
{
    const mr_term *left = a;
    const mr_term *right = b;
    int order = mr_term_compare(set, left, right);
    return order ? order : (left->row > right->row) - (left->row < right->row);
}

/* Of terms with one key, moves the first of each spelling to the front, and chains them. */
static void chain_variants(mr_term_set *set, mr_term *terms, size_t count)
{
    qsort_r(terms, count, sizeof *terms, compare_spellings_then_rows, set);
    mr_term *last = terms;
    for (size_t i = 1; i < count; i++) {
        if (mr_term_compare(set, last, &terms[i]) != 0) {
            last->has_variant = true;
            *++last = terms[i];
        }
    }
}

static bool are_equal(const mr_trie_key *a, const mr_trie_key *b)
{
    return mr_str_equal((mr_str){a->text, a->length}, (mr_str){b->text, b->length});
}

static void list_terms(mr_term_set *set, const mr_trie_key *keys, size_t count, mr_arena *arena)
{
    mr_term *terms = mr_arena_alloc(arena, count * sizeof *terms);
    for (size_t i = 0; i < count; i++)
        terms[i] = (mr_term){keys[i].tag, keys[i].length};
    for (size_t first = 0, end = 0; set->letter_case == MR_CASE_FOLDED && first < count;
         first = end) {
        for (end = first + 1; end < count && are_equal(&keys[first], &keys[end]);)
            end++;
        if (end - first > 1)
            chain_variants(set, terms + first, end - first);
    }
    set->terms = terms;
}

static void free_trie(void *set)
{
    mr_buf_free(&((mr_term_set *)set)->trie.bytes);
}

/* `files` ends with NULL. */
static mr_term_set *build(mr_setup *setup, const char *key, const mr_dictionary_file *const *files,
                          mr_term_case letter_case)
{
    size_t rows = 0;
    size_t bytes = 0;
    for (const mr_dictionary_file *const *file = files; *file; file++) {
        rows += (*file)->row_count;
        bytes += (*file)->rows.len;
    }
    if (bytes > (size_t)MOST_MEBIBYTES << 20) {
        mr_setup_error(setup, key, "%s may hold at most %d MiB in all", key, MOST_MEBIBYTES);
        return NULL;
    }
    mr_term_set *set = mr_arena_alloc(mr_setup_arena(setup), sizeof *set);
    *set = (mr_term_set){files, letter_case};
    mr_arena *scratch = mr_arena_new();
    mr_trie_key *keys = mr_arena_alloc(scratch, rows * sizeof *keys);
    size_t count = read_keys(set, keys, scratch);
    mr_trie_build(&set->trie, keys, count);
    mr_setup_defer(setup, free_trie, set);
    list_terms(set, keys, count, mr_setup_arena(setup));
    mr_arena_free(scratch);
    return set;
}

static const mr_dictionary_file **new_file_list(mr_arena *arena, size_t count)
{
    return mr_arena_zero(arena, (count + 1) * sizeof(void *));
}

const mr_term_set *mr_term_set_load(mr_setup *setup, const char *key, mr_str_list locations,
                                    mr_term_case letter_case)
{
    const mr_dictionary_file **files = new_file_list(mr_setup_arena(setup), locations.count);
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, "term set %d", letter_case);
    bool all_read = true;
    for (size_t i = 0; i < locations.count; i++) {
        files[i] = mr_dictionary_file_load(setup, key, locations.items[i]);
        all_read = all_read && files[i];
        g_string_append_printf(name, " %p", (const void *)files[i]);
    }
    if (!all_read)
        return NULL;
    void **shared =
        mr_setup_shared(setup, mr_arena_copy(mr_setup_arena(setup), mr_str_from(name->str)).ptr);
    if (!*shared)
        *shared = build(setup, key, files, letter_case);
    return *shared;
}

const mr_term_set *mr_term_set_of(mr_setup *setup, const char *key, mr_str_list terms,
                                  mr_term_case letter_case)
{
    const mr_dictionary_file **files = new_file_list(mr_setup_arena(setup), 1);
    files[0] = mr_dictionary_file_of(mr_setup_arena(setup), terms);
    return build(setup, key, files, letter_case);
}
