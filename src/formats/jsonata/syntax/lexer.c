/* Tokens: symbols, names, numbers, strings and regular expressions. */
#include "formats/jsonata/syntax/lexer.h"

#include "formats/jsonata/runtime/functions.h"

enum {
    REGEX_BYTES = 16 << 10 /* Roughly what one takes when compiled, outside the arena. */
};

/* The text is followed by a NUL, so looking one byte ahead is always safe. */
static bool at_end(const jn_lexer *lexer, const char *p)
{
    return p == lexer->text.ptr + lexer->text.len;
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static bool is_symbol(char c)
{
    return is_one_of(c, ".[]{}(),@#;:?+-*/%|=<>^&!~");
}

static void point_at(jn_lexer *lexer, const char *p)
{
    if (!lexer->is_nested)
        lexer->run->at = (size_t)(p - lexer->text.ptr);
}

static const char *skip_blanks(jn_lexer *lexer, const char *p)
{
    for (;;) {
        p += strspn(p, " \t\n\r\v");
        point_at(lexer, p);
        if (p[0] != '/' || p[1] != '*')
            return p;
        if (!(p = strstr(p + 2, "*/")))
            jn_fail(lexer->run, "S0106", "a comment is not closed");
        p += 2;
    }
}

static uint32_t read_unit(jn_lexer *lexer, const char *p)
{
    uint32_t unit = 0;
    for (int i = 0; i < 4; i++) {
        if (!g_ascii_isxdigit(p[i]))
            jn_fail(lexer->run, "S0104", "\\u must be followed by four hexadecimal digits");
        unit = unit << 4 | (uint32_t)g_ascii_xdigit_value(p[i]);
    }
    return unit;
}

/* `p` is after the backslash. */
static const char *read_escape(jn_lexer *lexer, const char *p, jn_writer *out)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (is_one_of(*p, letters)) {
        JN_PUSH(lexer->run, out, meanings[strchr(letters, *p) - letters]);
        return p + 1;
    }
    if (*p != 'u')
        jn_fail(lexer->run, "S0103", "a string has an unknown escape sequence");
    uint32_t c = read_unit(lexer, p + 1);
    p += 5;
    if (c >> 10 == 0xD800 >> 10 && p[0] == '\\' && p[1] == 'u' &&
        read_unit(lexer, p + 2) >> 10 == 0xDC00 >> 10) {
        c = 0x10000 + ((c & 0x3FF) << 10 | (read_unit(lexer, p + 2) & 0x3FF));
        p += 6;
    }
    jn_write_char(lexer->run, out, c);
    return p;
}

static const char *read_string(jn_lexer *lexer, const char *p)
{
    jn_writer out = {0};
    char quote = *p++;
    while (*p != quote) {
        if (at_end(lexer, p))
            jn_fail(lexer->run, "S0101", "a string is not closed");
        if (*p == '\\')
            p = read_escape(lexer, p + 1, &out);
        else
            JN_PUSH(lexer->run, &out, *p++);
    }
    lexer->token.value = jn_written(lexer->run, &out);
    return p + 1;
}

static const char *read_number(jn_lexer *lexer, const char *start)
{
    static const char digits[] = "0123456789";
    const char *p = start + (*start == '0' ? 1 : strspn(start, digits));
    if (*p == '.' && g_ascii_isdigit(p[1]))
        p += 1 + strspn(p + 1, digits);
    if (is_one_of(*p, "eE")) {
        const char *exponent = p + 1 + is_one_of(p[1], "+-");
        p = g_ascii_isdigit(*exponent) ? exponent + strspn(exponent, digits) : p;
    }
    mr_str text = mr_str_between(start, p);
    if (!(lexer->token.value = jn_from_digits(lexer->run, text)))
        jn_fail(lexer->run, "S0102", "the number %s is out of range", mr_text_excerpt(text).text);
    return p;
}

static const char *read_symbol(const char *p)
{
    static const char *const pairs[] = {"..", ":=", "!=", ">=", "<=", "**", "~>", "?:", "??"};
    for (size_t i = 0; i < MR_COUNT(pairs); i++) {
        if (p[0] == pairs[i][0] && p[1] == pairs[i][1])
            return p + 2;
    }
    return p + 1;
}

static const char *read_word(jn_lexer *lexer, const char *start)
{
    const char *p = start;
    while (!at_end(lexer, p) && !is_symbol(*p) && !is_one_of(*p, " \t\n\r\v"))
        p++;
    jn_token *token = &lexer->token;
    mr_str word = mr_str_between(start, p);
    if (*start == '$')
        token->kind = JN_TOKEN_VARIABLE;
    else if (mr_str_equal(word, MR_STR("true")) || mr_str_equal(word, MR_STR("false")))
        token->value = mr_value_bool(*start == 't');
    else if (mr_str_equal(word, MR_STR("null")))
        token->value = mr_value_null();
    else if (mr_str_equal(word, MR_STR("and")) || mr_str_equal(word, MR_STR("or")) ||
             mr_str_equal(word, MR_STR("in")))
        token->kind = JN_TOKEN_SYMBOL;
    else
        token->kind = JN_TOKEN_NAME;
    token->text = jn_after(word, *start == '$');
    return p;
}

static const char *read_quoted_name(jn_lexer *lexer, const char *start)
{
    const char *close = strchr(start + 1, '`');
    if (!close)
        jn_fail(lexer->run, "S0105", "a name in backticks is not closed");
    lexer->token.kind = JN_TOKEN_NAME;
    lexer->token.text = mr_str_between(start + 1, close);
    return close + 1;
}

jn_token jn_advance(jn_lexer *lexer)
{
    jn_token taken = lexer->token;
    const char *p = lexer->next = skip_blanks(lexer, lexer->next);
    lexer->token = (jn_token){JN_TOKEN_LITERAL, lexer->run->at};
    if (at_end(lexer, p)) {
        lexer->token.kind = JN_TOKEN_END;
    } else if (is_symbol(*p)) {
        lexer->token.kind = JN_TOKEN_SYMBOL;
        lexer->next = read_symbol(p);
    } else {
        lexer->next = is_one_of(*p, "\"'")  ? read_string(lexer, p)
                      : g_ascii_isdigit(*p) ? read_number(lexer, p)
                      : *p == '`'           ? read_quoted_name(lexer, p)
                                            : read_word(lexer, p);
    }
    if (!lexer->token.text.ptr)
        lexer->token.text = mr_str_between(p, lexer->next);
    return taken;
}

static const char *find_regex_end(jn_lexer *lexer, const char *p)
{
    bool in_class = false;
    for (int groups = 0; *p != '/' || in_class || groups > 0; p++) {
        if (*p == '\\')
            p++;
        else if (*p == '[' || *p == ']')
            in_class = *p == '[';
        else if (!in_class)
            groups += (*p == '(') - (*p == ')');
        if (at_end(lexer, p))
            jn_fail(lexer->run, "S0302", "a regular expression is not closed");
    }
    return p;
}

jn_value jn_read_regex(jn_lexer *lexer)
{
    jn_run *run = lexer->run;
    const char *p = find_regex_end(lexer, lexer->next);
    mr_str pattern = mr_str_between(lexer->next, p);
    if (pattern.len == 0)
        jn_fail(run, "S0301", "a regular expression cannot be empty");
    unsigned flags = 0;
    while (is_one_of(*++p, "im"))
        flags |= *p == 'i' ? MR_REGEX_IGNORE_CASE : MR_REGEX_MULTILINE;
    if (flags & MR_REGEX_IGNORE_CASE && !mr_text_is_ascii(pattern))
        pattern = mr_arena_concat(run->arena, MR_STR("(?u)"), pattern);

    mr_regex *regex;
    mr_error err;
    if (mr_regex_compile(pattern, flags, &regex, &err) != MR_OK)
        jn_fail(run, "S0303", "%s", err.message);
    g_ptr_array_add(run->regexes, regex);
    run->base_bytes -= REGEX_BYTES;
    jn_spend(run, REGEX_BYTES / JN_BYTES_A_STEP);
    lexer->next = p;
    jn_advance(lexer);
    return jn_regex_function(run, regex);
}

const jn_signature *jn_read_signature(jn_lexer *lexer)
{
    const jn_signature *signature = jn_parse_signature(lexer->run, &lexer->next);
    jn_advance(lexer);
    return signature;
}
