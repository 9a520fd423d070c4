/* Parsing and expanding replacement templates. */
#include "stages/text/replacement.h"

#include <glib.h>

typedef struct {
    mr_arena *arena;
    const mr_regex *regex;
    const char *at, *end;
} reader;

static bool is_special(char c)
{
    return c == '$' || c == '\\';
}

/* Each of these three returns a fault, or NULL. */

static const char *read_name(reader *in, size_t *group)
{
    const char *start = ++in->at;
    while (in->at < in->end && g_ascii_isalnum(*in->at))
        in->at++;
    if (in->at == in->end || *in->at != '}')
        return "has a ${ without a group name and a }";
    mr_str name = mr_arena_copy(in->arena, mr_str_between(start, in->at++));
    *group = mr_regex_group_named(in->regex, name.ptr);
    return *group ? NULL : "names a group that the pattern lacks";
}

static const char *read_number(reader *in, size_t *group)
{
    size_t last = mr_regex_group_count(in->regex);
    *group = (size_t)(*in->at++ - '0');
    /* Further digits count only while they name a group. */
    while (in->at < in->end && g_ascii_isdigit(*in->at) &&
           *group * 10 + (size_t)(*in->at - '0') <= last)
        *group = *group * 10 + (size_t)(*in->at++ - '0');
    return *group <= last ? NULL : "refers to a group that the pattern lacks";
}

static const char *read_part(reader *in, mr_replacement_part *part)
{
    *part = (mr_replacement_part){0};
    if (*in->at == '$') {
        if (++in->at < in->end && *in->at == '{')
            return read_name(in, &part->group);
        if (in->at < in->end && g_ascii_isdigit(*in->at))
            return read_number(in, &part->group);
        return "has a $ without a group";
    }
    if (*in->at == '\\' && ++in->at == in->end)
        return "ends with a backslash";
    const char *start = in->at++;
    while (in->at < in->end && !is_special(*in->at))
        in->at++;
    part->text = mr_str_between(start, in->at);
    return NULL;
}

mr_replacement mr_replacement_parse(mr_arena *arena, mr_str text, const mr_regex *regex)
{
    size_t most = 1;
    for (size_t i = 0; i < text.len; i++)
        most += is_special(text.ptr[i]) ? 2 : 0;
    mr_replacement_part *parts = mr_arena_alloc(arena, most * sizeof *parts);
    reader in = {arena, regex, text.ptr, text.ptr + text.len};
    size_t count = 0;
    while (in.at < in.end) {
        const char *fault = read_part(&in, &parts[count++]);
        if (fault) {
            parts[0] = (mr_replacement_part){text};
            return (mr_replacement){parts, 1, fault};
        }
    }
    return (mr_replacement){parts, count};
}

bool mr_replacement_append(const mr_replacement *replacement, const mr_matcher *matcher,
                           mr_buf *out, size_t limit)
{
    for (size_t i = 0; i < replacement->count; i++) {
        const mr_replacement_part *part = &replacement->parts[i];
        mr_str text = part->text.ptr ? part->text : mr_matcher_group(matcher, part->group);
        if (out->len + text.len > limit)
            return false;
        mr_buf_append(out, text);
    }
    return true;
}
