/* The meaning of terms, phrases, wildcards, patterns and the number after a tilde. */
#include "stages/matching/query/terms.h"

#include <glib.h>
#include <math.h>

#include "millrace/text.h"
#include "stages/matching/query/words.h"

static mr_str inside(mr_token token)
{
    bool enclosed = token.kind == MR_TOKEN_QUOTED || token.kind == MR_TOKEN_REGEX;
    return enclosed ? (mr_str){token.text.ptr + 1, token.text.len - 2} : token.text;
}

static mr_status plain_text(mr_arena *arena, mr_token token, mr_str *text, mr_error *err)
{
    MR_TRY(mr_unescape(arena, inside(token), text, err));
    *text = mr_text_lower_each(arena, *text);
    return MR_OK;
}

static mr_status read_tilde(mr_arena *arena, mr_str tilde, float *number, mr_error *err)
{
    if (tilde.len <= 1)
        return MR_OK;
    const char *digits = mr_arena_copy(arena, tilde).ptr + 1;
    char *end;
    *number = (float)g_ascii_strtod(digits, &end);
    if (*end || !(*number >= 0))
        return mr_fail(err, MR_ERR_CONFIG, "what follows '~' must be a number, 0 or more");
    return MR_OK;
}

static mr_query_word *list_words(mr_arena *arena, mr_str text, mr_query *query)
{
    size_t count = 0;
    for (mr_str rest = text, word; mr_next_word(&rest, &word);)
        count++;
    mr_query_word *words = mr_arena_alloc(arena, count * sizeof *words);
    for (size_t i = 0; i < count; i++) {
        mr_str word;
        mr_next_word(&text, &word);
        words[i] = (mr_query_word){word, mr_word_hash(word), i};
    }
    query->words.items = words;
    query->words.count = count;
    return words;
}

static mr_status make_phrase(mr_arena *arena, mr_str text, mr_str tilde, mr_query *query,
                             mr_error *err)
{
    float slop = 0;
    MR_TRY(read_tilde(arena, tilde, &slop, err));
    mr_query_word *words = list_words(arena, text, query);
    if (query->words.count > MR_QUERY_LONGEST_PHRASE)
        return mr_fail(err, MR_ERR_CONFIG, "a phrase may have at most %d words",
                       MR_QUERY_LONGEST_PHRASE);
    for (size_t i = 0; i < query->words.count; i++) {
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (mr_str_equal(words[earlier].text, words[i].text))
                words[i].earlier_twin = earlier;
        }
    }
    query->kind = query->words.count > 1 ? MR_QUERY_PHRASE : MR_QUERY_ANY_WORD;
    query->words.slop = (int64_t)MIN((double)slop, INT32_MAX);
    return MR_OK;
}

static mr_status make_fuzzy(mr_arena *arena, mr_str text, mr_str tilde, mr_query *query,
                            mr_error *err)
{
    float edits = MR_QUERY_MOST_EDITS;
    MR_TRY(read_tilde(arena, tilde, &edits, err));
    if (edits > 1 && edits != floorf(edits))
        return mr_fail(err, MR_ERR_CONFIG, "the number of edits after '~' must be whole");
    double allowed = edits;
    if (edits > 0 && edits < 1) /* The share of the term that must stay. */
        allowed = (1 - allowed) * (double)g_utf8_strlen(text.ptr, (gssize)text.len);
    query->kind = MR_QUERY_FUZZY;
    query->fuzzy.text = text;
    query->fuzzy.edits = (int)MIN(allowed, MR_QUERY_MOST_EDITS);
    return MR_OK;
}

static mr_status make_pattern(mr_arena *arena, mr_token term, mr_query *query, mr_error *err)
{
    mr_str text = mr_text_lower_each(arena, inside(term));
    query->kind = MR_QUERY_PATTERN;
    if (term.kind == MR_TOKEN_REGEX)
        return mr_pattern_from_regex(arena, text, &query->pattern, err);
    if (*text.ptr == '*' || *text.ptr == '?')
        return mr_fail(err, MR_ERR_CONFIG,
                       "a term cannot start with a wildcard; use a pattern such as /.*ing/");
    return mr_pattern_from_wildcard(arena, text, &query->pattern, err);
}

mr_status mr_query_from_term(mr_arena *arena, mr_token term, mr_str tilde, mr_query *query,
                             mr_error *err)
{
    if (term.kind == MR_TOKEN_WILDCARD || term.kind == MR_TOKEN_REGEX)
        return make_pattern(arena, term, query, err);
    mr_str text;
    MR_TRY(plain_text(arena, term, &text, err));
    if (term.kind == MR_TOKEN_QUOTED)
        return make_phrase(arena, text, tilde, query, err);
    if (tilde.ptr)
        return make_fuzzy(arena, text, tilde, query, err);
    query->kind = MR_QUERY_ANY_WORD;
    list_words(arena, text, query);
    return MR_OK;
}

mr_status mr_query_bound_from(mr_arena *arena, mr_token token, mr_query_bound *bound, mr_error *err)
{
    if (mr_str_equal(token.text, MR_STR("*")))
        return MR_OK;
    return plain_text(arena, token, &bound->text, err);
}
