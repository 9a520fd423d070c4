/* MatchQuery's syntax: a query that parses means the same in brackets.
   Input: a line of query, and a document's text. */
#include "fuzz.h"

#include "stages/matching/query/query.h"

FUZZ(data, arena)
{
    mr_str text = take_line(&data, arena);
    if (!is_setting(text) || !is_utf8(data))
        return;
    mr_str_list fields = {(const mr_str[]){MR_STR("a"), MR_STR("id")}, 2};
    mr_parsed_query plain, bracketed;
    mr_error err;
    if (mr_query_parse(arena, text, fields, &plain, &err) != MR_OK) {
        check_error(&err, MR_ERR_CONFIG);
        return;
    }
    mr_doc *doc = mr_doc_new(arena, MR_STR("1"));
    mr_doc_set_text(doc, fields.items[0], data, &err);
    mr_query_subject subject = mr_query_subject_of(doc, fields);
    bool matches = mr_query_matches(plain.query, &subject);
    if (mr_query_parse(arena, mr_arena_printf(arena, "(%s )", text.ptr), fields, &bracketed,
                       &err) == MR_OK)
        CHECK(mr_query_matches(bracketed.query, &subject) == matches);
}
