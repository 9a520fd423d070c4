/* Reading the JSON of engine/observe/report.h. What is missing is NULL, empty or 0. */
#ifndef MR_SERVER_REPORTS_H
#define MR_SERVER_REPORTS_H

#include "millrace/json.h"

/* NULL unless all of the text is one JSON value. The result borrows from the text. */
static inline const mr_value *mr_parse_whole(mr_arena *arena, mr_str text)
{
    const mr_value *value;
    mr_json_scan scan = {.max_depth = 2000};
    bool is_valid = mr_json_parse(arena, text, &scan, &value, &(mr_error){0}) == MR_OK;
    return is_valid && scan.offset == text.len ? value : NULL;
}

static inline const mr_value *mr_member_of(const mr_value *object, const char *key)
{
    return mr_value_member(object, mr_str_from(key));
}

static inline double mr_number_of(const mr_value *object, const char *key)
{
    const mr_value *member = mr_member_of(object, key);
    return member ? mr_value_as_double(member) : 0;
}

static inline mr_str mr_text_of(const mr_value *object, const char *key, mr_arena *arena)
{
    return mr_value_text(mr_member_of(object, key), arena);
}

#endif
