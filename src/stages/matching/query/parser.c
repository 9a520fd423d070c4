/* The grammar of a query: groups of clauses, whose operators mark them required or prohibited. */
#include <glib.h>

#include "millrace/text.h"
#include "stages/matching/query/terms.h"

typedef struct {
    mr_arena *arena;
    mr_str_list fields;
    const char *end;
    mr_token next;
    const char *blame; /* Where an error is said to be. */
    int depth;
    size_t scans;
    mr_str unsearched_field;
    mr_error *err;
} parser;

static mr_str after_next(const parser *p)
{
    return mr_str_between(p->next.text.ptr + p->next.text.len, p->end);
}

static mr_token take_with(parser *p, mr_token (*lex)(mr_str))
{
    mr_token taken = p->next;
    p->next = lex(after_next(p));
    return taken;
}

static mr_token take(parser *p)
{
    return take_with(p, mr_lex);
}

static bool skip(parser *p, mr_token_kind kind)
{
    if (p->next.kind != kind)
        return false;
    take(p);
    return true;
}

static mr_status unexpected(parser *p, const char *wanted)
{
    p->blame = p->next.text.ptr;
    if (p->next.kind == MR_TOKEN_END)
        return mr_fail(p->err, MR_ERR_CONFIG, "expected %s, but the query ends", wanted);
    if (p->next.kind == MR_TOKEN_UNCLOSED)
        return mr_fail(p->err, MR_ERR_CONFIG,
                       "this %c is never closed; write \\%c for the character", *p->blame,
                       *p->blame);
    return mr_fail(p->err, MR_ERR_CONFIG, "expected %s, not '%s'", wanted,
                   mr_text_excerpt(p->next.text).text);
}

static mr_status parse_bound(parser *p, mr_query_bound *bound)
{
    if (p->next.kind != MR_TOKEN_TERM && p->next.kind != MR_TOKEN_QUOTED)
        return unexpected(p, "an end of the range");
    return mr_query_bound_from(p->arena, take_with(p, mr_lex_in_range), bound, p->err);
}

static mr_status parse_range(parser *p, mr_query *query)
{
    query->kind = MR_QUERY_RANGE;
    query->range.low.included = *take_with(p, mr_lex_in_range).text.ptr == '[';
    MR_TRY(parse_bound(p, &query->range.low));
    if (!mr_str_equal(p->next.text, MR_STR("TO")))
        return unexpected(p, "TO");
    take_with(p, mr_lex_in_range);
    MR_TRY(parse_bound(p, &query->range.high));
    if (p->next.kind != MR_TOKEN_RANGE_CLOSE)
        return unexpected(p, "']' or '}'");
    query->range.high.included = *take(p).text.ptr == ']';
    skip(p, MR_TOKEN_BOOST);
    return MR_OK;
}

static mr_status parse_term(parser *p, mr_str field, mr_query *query)
{
    mr_token_kind kind = p->next.kind;
    if (kind != MR_TOKEN_TERM && kind != MR_TOKEN_WILDCARD && kind != MR_TOKEN_QUOTED &&
        kind != MR_TOKEN_REGEX)
        return unexpected(p, "a term");
    mr_token term = take(p);
    bool boosted = skip(p, MR_TOKEN_BOOST);
    mr_str tilde = p->next.kind == MR_TOKEN_TILDE ? take(p).text : MR_STR_NONE;
    if (!boosted)
        skip(p, MR_TOKEN_BOOST);
    if (mr_str_equal(field, MR_STR("*")) && mr_str_equal(term.text, MR_STR("*"))) {
        query->kind = MR_QUERY_ALL;
        return MR_OK;
    }
    return mr_query_from_term(p->arena, term, tilde, query, p->err);
}

static mr_status parse_leaf(parser *p, mr_str field, mr_query *query)
{
    MR_TRY(p->next.kind == MR_TOKEN_RANGE_OPEN ? parse_range(p, query)
                                               : parse_term(p, field, query));
    while (query->field < p->fields.count && !mr_str_equal(p->fields.items[query->field], field))
        query->field++;
    if (query->field == p->fields.count && query->kind != MR_QUERY_ALL)
        p->unsearched_field = field;
    p->scans += query->kind == MR_QUERY_PATTERN || query->kind == MR_QUERY_FUZZY ||
                query->kind == MR_QUERY_RANGE;
    if (p->scans > MR_QUERY_MOST_SCANS)
        return mr_fail(p->err, MR_ERR_CONFIG,
                       "a query may have at most %d wildcards, patterns, fuzzy terms and ranges",
                       MR_QUERY_MOST_SCANS);
    return MR_OK;
}

static mr_status parse_group(parser *p, mr_str field, mr_query *group);

static mr_status parse_clause(parser *p, mr_str field, mr_query *query)
{
    p->blame = p->next.text.ptr;
    bool may_be_field = p->next.kind == MR_TOKEN_TERM || mr_str_equal(p->next.text, MR_STR("*"));
    if (may_be_field && mr_lex(after_next(p)).kind == MR_TOKEN_COLON) {
        MR_TRY(mr_unescape(p->arena, take(p).text, &field, p->err));
        take(p);
        p->blame = p->next.text.ptr;
    }
    if (!skip(p, MR_TOKEN_OPEN))
        return parse_leaf(p, field, query);
    if (++p->depth > MR_QUERY_MOST_DEPTH)
        return mr_fail(p->err, MR_ERR_CONFIG, "groups nest more than %d deep", MR_QUERY_MOST_DEPTH);
    MR_TRY(parse_group(p, field, query));
    p->depth--;
    if (!skip(p, MR_TOKEN_CLOSE))
        return unexpected(p, "')'");
    skip(p, MR_TOKEN_BOOST);
    return MR_OK;
}

/* Such a clause, a term of punctuation for instance, is left out of its group. */
static bool has_no_words(const mr_query *query)
{
    return (query->kind == MR_QUERY_GROUP && !query->clauses) ||
           (query->kind == MR_QUERY_ANY_WORD && !query->words.count);
}

static mr_status parse_group(parser *p, mr_str field, mr_query *group)
{
    group->kind = MR_QUERY_GROUP;
    mr_query *last = NULL;
    bool after_and = false;
    for (;;) {
        mr_query *clause = mr_arena_zero(p->arena, sizeof *clause);
        if (skip(p, MR_TOKEN_NOT))
            clause->role = MR_CLAUSE_PROHIBITED;
        else if (skip(p, MR_TOKEN_PLUS) || after_and)
            clause->role = MR_CLAUSE_REQUIRED;
        MR_TRY(parse_clause(p, field, clause));
        if (!has_no_words(clause)) {
            if (last)
                last->next = clause;
            else
                group->clauses = clause;
            last = clause;
        }
        if (p->next.kind == MR_TOKEN_END || p->next.kind == MR_TOKEN_CLOSE)
            return MR_OK;
        after_and = skip(p, MR_TOKEN_AND);
        if (!after_and)
            skip(p, MR_TOKEN_OR);
        else if (last && last->role == MR_CLAUSE_OPTIONAL)
            last->role = MR_CLAUSE_REQUIRED;
    }
}

mr_status mr_query_parse(mr_arena *arena, mr_str text, mr_str_list fields, mr_parsed_query *parsed,
                         mr_error *err)
{
    parser p = {arena, fields, text.ptr + text.len, mr_lex(text), text.ptr, .err = err};
    mr_query *query = mr_arena_zero(arena, sizeof *query);
    mr_status status = parse_group(&p, fields.items[0], query);
    if (status == MR_OK && p.next.kind != MR_TOKEN_END)
        status = unexpected(&p, "a term");
    if (status != MR_OK)
        return mr_error_prefix(err, "at character %ld",
                               g_utf8_strlen(text.ptr, p.blame - text.ptr) + 1);
    *parsed = (mr_parsed_query){query, p.unsearched_field};
    return MR_OK;
}
