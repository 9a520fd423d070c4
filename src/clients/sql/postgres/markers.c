/* Finding the `?` markers in PostgreSQL's SQL, where `?` is also part of some operators. */
#include "clients/sql/postgres/postgres.h"

static bool is_word_start(char c)
{
    return g_ascii_isalpha(c) || c == '_' || (unsigned char)c >= 0x80;
}

static const char *skip_word(const char *at, bool takes_dollars)
{
    while (is_word_start(*at) || g_ascii_isdigit(*at) || (takes_dollars && *at == '$'))
        at++;
    return at;
}

static const char *skip_quoted(const char *at, bool has_escapes)
{
    char quote = *at++;
    for (; *at; at++) {
        if (*at == quote && at[1] != quote)
            return at + 1;
        at += (*at == quote || (has_escapes && *at == '\\')) && at[1];
    }
    return at;
}

static const char *skip_dollar_quoted(const char *at)
{
    const char *tag_end = is_word_start(at[1]) ? skip_word(at + 1, false) : at + 1;
    if (*tag_end != '$')
        return at + 1;
    g_autofree char *tag = g_strndup(at, (size_t)(tag_end + 1 - at));
    const char *closer = strstr(tag_end + 1, tag);
    return closer ? closer + strlen(tag) : at + strlen(at);
}

/* Passes over white space and comments, which nest. */
static const char *skip_blanks(const char *at)
{
    for (size_t depth = 0; *at;) {
        if (at[0] == '/' && at[1] == '*') {
            depth++;
            at += 2;
        } else if (depth && at[0] == '*' && at[1] == '/') {
            depth--;
            at += 2;
        } else if (!depth && at[0] == '-' && at[1] == '-') {
            at += strcspn(at, "\r\n");
        } else if (depth || g_ascii_isspace(*at)) {
            at++;
        } else {
            break;
        }
    }
    return at;
}

static const char *skip_token(const char *at)
{
    if (skip_blanks(at) > at)
        return skip_blanks(at);
    if (*at == '\'' || *at == '"')
        return skip_quoted(at, false);
    if ((*at == 'E' || *at == 'e') && at[1] == '\'')
        return skip_quoted(at + 1, true);
    if (*at == '$')
        return skip_dollar_quoted(at);
    if (at[0] == '@' && at[1] == '?' && at[2] != '?')
        return at + 2;
    return is_word_start(*at) ? skip_word(at, true) : at + 1;
}

/* `?|` and `?&` are operators, though `?||` is not; and no value can follow a marker. */
static bool is_operator(const char *at)
{
    if (at[1] == '|' || at[1] == '&')
        return at[2] != at[1];
    const char *following = skip_blanks(at + 1);
    return *following == '\'' ||
           (*following == '?' && following[1] != '?' && !is_operator(following));
}

const char *mr_pg_number_markers(mr_arena *arena, const char *sql, bool has_markers, size_t *count)
{
    mr_buf out = {0};
    *count = 0;
    for (const char *at = sql, *end; *at; at = end) {
        end = skip_token(at);
        if (*at == ';' && !*skip_blanks(end))
            break;
        if (at[0] == '?' && at[1] == '?') {
            mr_buf_put(&out, '?');
            end++;
        } else if (*at == '?' && has_markers && !is_operator(at)) {
            mr_buf_printf(&out, " $%zu ", ++*count);
        } else {
            mr_buf_append(&out, mr_str_between(at, end));
        }
    }
    const char *numbered = mr_arena_copy(arena, mr_buf_str(&out)).ptr;
    mr_buf_free(&out);
    return numbered;
}
