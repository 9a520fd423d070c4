/* Tokens and error messages for the small languages of a config. */
#include "formats/syntax.h"

#include <glib.h>

enum {
    MAX_NESTING = 32
};

mr_syntax mr_syntax_start(mr_setup *setup, const char *language, const char *text, mr_error *err)
{
    return (mr_syntax){setup, mr_setup_arena(setup), language, text, text, .err = err};
}

bool mr_syntax_skip_space(mr_syntax *in)
{
    const char *start = in->at;
    while (g_ascii_isspace(*in->at))
        in->at++;
    return in->at > start;
}

bool mr_syntax_take(mr_syntax *in, const char *token)
{
    mr_syntax_skip_space(in);
    size_t length = strlen(token);
    if (strncmp(in->at, token, length) != 0)
        return false;
    in->at += length;
    return true;
}

bool mr_syntax_take_word(mr_syntax *in, const char *word)
{
    mr_syntax_skip_space(in);
    size_t length = strlen(word);
    if (g_ascii_strncasecmp(in->at, word, length) != 0 || g_ascii_isalpha(in->at[length]))
        return false;
    in->at += length;
    return true;
}

bool mr_syntax_take_int(mr_syntax *in, int64_t *number)
{
    mr_syntax_skip_space(in);
    if (!g_ascii_isdigit(in->at[*in->at == '-']))
        return false;
    char *end;
    int64_t read = g_ascii_strtoll(in->at, &end, 10);
    *number = CLAMP(read, INT32_MIN, INT32_MAX);
    in->at = end;
    return true;
}

static mr_status name_the_text(const mr_syntax *in)
{
    return mr_error_prefix(in->err, "invalid %s '%s'", in->language,
                           mr_text_excerpt(mr_str_from(in->text)).text);
}

mr_status mr_syntax_expected(const mr_syntax *in, const char *what)
{
    mr_fail(in->err, MR_ERR_CONFIG, "expected %s at character %ld", what,
            g_utf8_pointer_to_offset(in->text, in->at) + 1);
    return name_the_text(in);
}

mr_status mr_syntax_expect(mr_syntax *in, const char *token)
{
    return mr_syntax_take(in, token)
               ? MR_OK
               : mr_syntax_expected(in, mr_arena_printf(in->arena, "'%s'", token).ptr);
}

mr_status mr_syntax_enter(mr_syntax *in)
{
    if (++in->depth <= MAX_NESTING)
        return MR_OK;
    mr_fail(in->err, MR_ERR_CONFIG, "it is nested more than %d deep", MAX_NESTING);
    return name_the_text(in);
}

mr_status mr_syntax_regex(mr_syntax *in, mr_str pattern, unsigned flags, const mr_regex **regex)
{
    mr_regex *compiled;
    if (mr_regex_compile(pattern, flags, &compiled, in->err) != MR_OK)
        return name_the_text(in);
    mr_setup_defer(in->setup, mr_regex_free, compiled);
    *regex = compiled;
    return MR_OK;
}
