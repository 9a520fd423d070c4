/* Testing a document against a query. */
#include <glib.h>

#include "stages/matching/query/query.h"

mr_query_subject mr_query_subject_of(mr_doc *doc, mr_str_list fields)
{
    return (mr_query_subject){
        doc, fields, mr_arena_zero(mr_doc_arena(doc), fields.count * sizeof(mr_word_index))};
}

static bool matches_group(const mr_query *clauses, const mr_query_subject *subject)
{
    bool has_required = false;
    for (const mr_query *clause = clauses; clause; clause = clause->next) {
        if (clause->role == MR_CLAUSE_REQUIRED && !mr_query_matches(clause, subject))
            return false;
        has_required = has_required || clause->role == MR_CLAUSE_REQUIRED;
    }
    bool matches = has_required;
    for (const mr_query *clause = clauses; clause && !matches; clause = clause->next)
        matches = clause->role == MR_CLAUSE_OPTIONAL && mr_query_matches(clause, subject);
    for (const mr_query *clause = clauses; clause && matches; clause = clause->next)
        matches = clause->role != MR_CLAUSE_PROHIBITED || !mr_query_matches(clause, subject);
    return matches;
}

static const mr_word *find_word(const mr_query *query, size_t i, const mr_word_index *index)
{
    return mr_word_index_find(index, query->words.items[i].text, query->words.items[i].hash);
}

static bool has_any_word(const mr_query *query, const mr_word_index *index)
{
    for (size_t i = 0; i < query->words.count; i++) {
        if (find_word(query, i, index))
            return true;
    }
    return false;
}

/*
 * An occurrence of the phrase's word i implies that the phrase starts i places before it. The
 * phrase matches if its words have distinct occurrences whose starts lie within `slop`.
 */
static bool has_phrase(const mr_query *query, const mr_word_index *index)
{
    const mr_occurrence *chosen[MR_QUERY_LONGEST_PHRASE];
    for (size_t i = 0; i < query->words.count; i++) {
        const mr_word *word = find_word(query, i, index);
        if (!word)
            return false;
        chosen[i] = &word->first;
    }
    for (int64_t earliest = -MR_QUERY_LONGEST_PHRASE;;) {
        int64_t latest = earliest;
        for (size_t i = 0; i < query->words.count; i++) {
            size_t twin = query->words.items[i].earlier_twin;
            int64_t least = earliest + (int64_t)i;
            if (twin < i)
                least = MAX(least, chosen[twin]->position + 1);
            while (chosen[i] && chosen[i]->position < least)
                chosen[i] = chosen[i]->next;
            if (!chosen[i])
                return false;
            latest = MAX(latest, chosen[i]->position - (int64_t)i);
        }
        if (latest - earliest <= query->words.slop)
            return true;
        earliest = latest - query->words.slop;
    }
}

static mr_str first_character(mr_str text)
{
    return (mr_str){text.ptr, text.len ? (size_t)g_utf8_skip[(uint8_t)*text.ptr] : 0};
}

static mr_str after_first(mr_str text)
{
    return mr_str_between(text.ptr + first_character(text).len, text.ptr + text.len);
}

static bool start_alike(mr_str a, mr_str b)
{
    return a.len && b.len && *a.ptr == *b.ptr &&
           mr_str_equal(first_character(a), first_character(b));
}

/* An edit inserts, deletes or replaces a character, or swaps two neighbours. */
static bool are_within(mr_str a, mr_str b, int edits)
{
    if (edits == 0)
        return mr_str_equal(a, b);
    while (start_alike(a, b)) {
        a = after_first(a);
        b = after_first(b);
    }
    mr_str a_rest = after_first(a);
    mr_str b_rest = after_first(b);
    return are_within(a_rest, b_rest, edits - 1) || are_within(a_rest, b, edits - 1) ||
           are_within(a, b_rest, edits - 1) ||
           (start_alike(a, b_rest) && start_alike(a_rest, b) &&
            are_within(after_first(a_rest), after_first(b_rest), edits - 1));
}

/* One bit for each character, shared by those whose last bytes agree in six bits. */
static uint64_t character_bits(mr_str text)
{
    uint64_t bits = 0;
    for (; text.len; text = after_first(text))
        bits |= (uint64_t)1 << (text.ptr[first_character(text).len - 1] & 63);
    return bits;
}

static bool has_more_bits_than(uint64_t bits, int count)
{
    for (; count > 0; count--)
        bits &= bits - 1;
    return bits;
}

static bool has_similar_word(const mr_query *query, const mr_word_index *index)
{
    int edits = query->fuzzy.edits;
    uint64_t wanted = character_bits(query->fuzzy.text);
    for (const mr_word *word = index->words; word; word = word->next) {
        /* An edit brings in at most one character, and loses at most one. */
        uint64_t bits = character_bits(word->text);
        if (!has_more_bits_than(wanted & ~bits, edits) &&
            !has_more_bits_than(bits & ~wanted, edits) &&
            are_within(query->fuzzy.text, word->text, edits))
            return true;
    }
    return false;
}

static bool comes_before(mr_str a, mr_str b, bool or_equal)
{
    int order = memcmp(a.ptr, b.ptr, MIN(a.len, b.len));
    return order ? order < 0 : a.len < b.len + or_equal;
}

static bool is_in_range(const mr_query *query, mr_str word)
{
    mr_query_bound low = query->range.low;
    mr_query_bound high = query->range.high;
    return (!low.text.ptr || comes_before(low.text, word, low.included)) &&
           (!high.text.ptr || comes_before(word, high.text, high.included));
}

static bool has_fitting_word(const mr_query *query, const mr_word_index *index)
{
    for (const mr_word *word = index->words; word; word = word->next) {
        if (query->kind == MR_QUERY_RANGE ? is_in_range(query, word->text)
                                          : mr_pattern_matches(query->pattern, word->text))
            return true;
    }
    return false;
}

static const mr_word_index *index_of(const mr_query_subject *subject, size_t field)
{
    mr_word_index *index = &subject->indexes[field];
    if (!index->slot_count)
        mr_word_index_build(index, mr_doc_get(subject->doc, subject->fields.items[field]),
                            mr_doc_arena(subject->doc));
    return index;
}

bool mr_query_matches(const mr_query *query, const mr_query_subject *subject)
{
    if (query->kind == MR_QUERY_ALL)
        return true;
    if (query->kind == MR_QUERY_GROUP)
        return matches_group(query->clauses, subject);
    if (query->field == subject->fields.count)
        return false;
    const mr_word_index *index = index_of(subject, query->field);
    switch (query->kind) {
    case MR_QUERY_ANY_WORD:
        return has_any_word(query, index);
    case MR_QUERY_PHRASE:
        return has_phrase(query, index);
    case MR_QUERY_FUZZY:
        return has_similar_word(query, index);
    default:
        return has_fitting_word(query, index);
    }
}
