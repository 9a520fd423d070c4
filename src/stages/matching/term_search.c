/*
 * Aho-Corasick search, with two changes. A match starts only after a boundary, so the insides of
 * words are passed over. And failure links are worked out when a text first needs them: those of a
 * large dictionary would take longer to build, and more room, than the trie itself.
 */
#include "stages/matching/term_search.h"

#include <glib.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "millrace/text.h"

enum {
    MOST_LINKS_KEPT = 1 << 18, /* From one text to the next. */
    COMBINING_DOT_ABOVE = 0x307,
};

typedef enum {
    NOT_YET_SEEN,
    JOINS,
    SEPARATES,
} character_role;

/* A state, at the head of the list of the states that its suffixes lead to, longest first. */
typedef struct suffix {
    uint32_t state;
    struct suffix *shorter;
    const struct suffix *with_key; /* The first in the list, from this one on, that ends a term. */
} suffix;

/* The longest partial match and, in `shorter`, all the others. */
typedef struct {
    uint32_t state;
    const suffix *shorter;
} cursor;

struct mr_term_search {
    const mr_term_set *set;
    const mr_trie *trie;
    mr_term_boundary boundary;
    uint8_t roles[0x10000]; /* By character. */
    GHashTable *suffixes;   /* By state. */
    mr_arena *suffix_arena;
    mr_buf matches;
};

/* Whether a character keeps a match from starting or ending beside it. */
static bool joins(const mr_term_search *search, UChar32 c)
{
    switch (search->boundary) {
    case MR_BESIDE_NON_ALPHABETIC:
        return u_isUAlphabetic(c);
    case MR_BESIDE_NON_LETTER:
        /* Lowering the letter İ gives an i and this mark. */
        return u_isalpha(c) ||
               (c == COMBINING_DOT_ABOVE && search->set->letter_case == MR_CASE_LOWERED);
    case MR_BESIDE_WHITESPACE:
        return !mr_char_is_whitespace((uint32_t)c);
    default:
        return false;
    }
}

static MR_ALWAYS_INLINE bool joins_cached(mr_term_search *search, UChar32 c)
{
    if ((size_t)c >= MR_COUNT(search->roles))
        return joins(search, c);
    if (MR_UNLIKELY(search->roles[c] == NOT_YET_SEEN))
        search->roles[c] = joins(search, c) ? JOINS : SEPARATES;
    return search->roles[c] == JOINS;
}

mr_term_search *mr_term_search_new(const mr_term_set *set, mr_term_boundary boundary)
{
    mr_term_search *search = mr_alloc_apart(sizeof *search);
    *search = (mr_term_search){set, &set->trie, boundary, .suffixes = g_hash_table_new(NULL, NULL),
                               .suffix_arena = mr_arena_new()};
    return search;
}

void mr_term_search_free(mr_term_search *search)
{
    g_hash_table_unref(search->suffixes);
    mr_arena_free(search->suffix_arena);
    mr_buf_free(&search->matches);
    free(search);
}

/* Takes states off the list until one goes on with `byte`, and returns where that leads, or 0. */
static uint32_t step_first(const mr_trie *trie, const suffix **list, char byte)
{
    uint32_t state = 0;
    for (; !state && *list; *list = (*list)->shorter)
        state = mr_trie_step(trie, (*list)->state, byte);
    return state;
}

/* Gives `with_key` to the entries after `settled`, up to and including `last`. */
static suffix *settle(suffix *settled, suffix *last, const suffix *with_key)
{
    while (settled != last) {
        settled = settled->shorter;
        settled->with_key = with_key;
    }
    return last;
}

/* The list of a state that `byte` has just led to. `before` is the rest of the list before that
   byte, and `started` is the state of a match that starts with it, or 0. */
static const suffix *suffixes_of(mr_term_search *search, uint32_t state, const suffix *before,
                                 char byte, uint32_t started)
{
    suffix head = {0};
    suffix *last = &head;
    suffix *settled = &head;
    while (state) {
        last->shorter = g_hash_table_lookup(search->suffixes, GUINT_TO_POINTER(state));
        if (last->shorter)
            break;
        last = last->shorter = mr_arena_zero(search->suffix_arena, sizeof *last);
        last->state = state;
        g_hash_table_insert(search->suffixes, GUINT_TO_POINTER(state), last);
        if (mr_trie_has_key(search->trie, state))
            settled = settle(settled, last, last);
        uint32_t next = step_first(search->trie, &before, byte);
        state = next || state == started ? next : started;
    }
    settle(settled, last, last->shorter ? last->shorter->with_key : NULL);
    return head.shorter;
}

static MR_ALWAYS_INLINE cursor advance(mr_term_search *search, cursor at, char byte, bool may_start)
{
    uint32_t started = may_start ? search->trie->from_root[(uint8_t)byte] : 0;
    uint32_t state = at.state ? mr_trie_step(search->trie, at.state, byte) : 0;
    if (!state && at.shorter)
        state = step_first(search->trie, &at.shorter, byte);
    if (!state)
        return (cursor){started};
    if (!at.shorter && !started)
        return (cursor){state};
    return (cursor){state, suffixes_of(search, state, at.shorter, byte, started)->shorter};
}

static void add_matches(mr_term_search *search, uint32_t state, const char *end)
{
    const mr_term *term = &search->set->terms[mr_trie_key_index(search->trie, state)];
    do {
        mr_term_match match = {mr_str_between(end - term->key_length, end), term};
        mr_buf_append(&search->matches, (mr_str){(const char *)&match, sizeof match});
    } while (term++->has_variant);
}

static MR_ALWAYS_INLINE void collect(mr_term_search *search, cursor at, const char *end)
{
    if (mr_trie_has_key(search->trie, at.state))
        add_matches(search, at.state, end);
    for (const suffix *s = at.shorter; s && s->with_key; s = s->with_key->shorter)
        add_matches(search, s->with_key->state, end);
}

/* Passes over characters that start no match. It does not branch at each word, which is slow. */
static size_t skip_idle(mr_term_search *search, mr_str text, size_t at, bool *may_start)
{
    bool after_boundary = *may_start;
    while (at < text.len &&
           !(search->trie->from_root[(uint8_t)text.ptr[at]] & -(uint32_t)after_boundary)) {
        UChar32 c;
        U8_NEXT_UNSAFE(text.ptr, at, c);
        after_boundary = !joins_cached(search, c);
    }
    *may_start = after_boundary;
    return at;
}

static void scan(mr_term_search *search, mr_str text, bool first_only)
{
    cursor at = {0};
    bool may_start = true;
    for (size_t next = 0; next < text.len;) {
        size_t start = next;
        UChar32 c;
        U8_NEXT_UNSAFE(text.ptr, next, c);
        bool joined = joins_cached(search, c);
        if (at.state && !joined) {
            collect(search, at, text.ptr + start);
            if (first_only && search->matches.len)
                return;
        }
        for (size_t i = start; i < next && (at.state || may_start); i++)
            at = advance(search, at, text.ptr[i], may_start);
        may_start = !joined;
        if (!at.state)
            next = skip_idle(search, text, next, &may_start);
    }
    if (at.state)
        collect(search, at, text.ptr + text.len);
}

mr_term_matches mr_term_search_find(mr_term_search *search, mr_str text, bool first_only,
                                    mr_arena *arena)
{
    if (g_hash_table_size(search->suffixes) > MOST_LINKS_KEPT) {
        g_hash_table_remove_all(search->suffixes);
        mr_arena_reset(search->suffix_arena);
    }
    search->matches.len = 0;
    scan(search, mr_term_set_key(search->set, text, arena), first_only);
    return (mr_term_matches){(mr_term_match *)search->matches.data,
                             search->matches.len / sizeof(mr_term_match)};
}
