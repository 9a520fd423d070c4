/* Reading a selector. */
#include <glib.h>

#include "formats/html/selector_parts.h"
#include "formats/syntax.h"

typedef struct {
    const char *name;
    selector_test test;
} pseudo_class;

static const pseudo_class plain_classes[] = {
    {"first-child", {TEST_POSITION, .offset = 1}},
    {"last-child", {TEST_POSITION, .offset = 1, .counting = COUNT_FROM_END}},
    {"only-child", {TEST_POSITION, .offset = 1, .next = &plain_classes[1].test}},
    {"first-of-type", {TEST_POSITION, .offset = 1, .counting = COUNT_OF_TYPE}},
    {"last-of-type", {TEST_POSITION, .offset = 1, .counting = COUNT_OF_TYPE | COUNT_FROM_END}},
    {"only-of-type",
     {TEST_POSITION, .offset = 1, .counting = COUNT_OF_TYPE, .next = &plain_classes[4].test}},
    {"empty", {TEST_EMPTY}},
    {"root", {TEST_ROOT}},
    {0},
};

static const pseudo_class classes_with_argument[] = {
    {"is", {TEST_IS}},
    {"not", {TEST_NOT}},
    {"has", {TEST_HAS}},
    /* These three count from 0. Their argument is added to the offset. */
    {"eq", {TEST_POSITION, .offset = 1, .counting = COUNT_AS_INDEX}},
    {"gt", {TEST_POSITION, .step = 1, .offset = 2, .counting = COUNT_AS_INDEX}},
    {"lt", {TEST_POSITION, .step = -1, .counting = COUNT_AS_INDEX}},
    {"nth-child", {TEST_POSITION}},
    {"nth-last-child", {TEST_POSITION, .counting = COUNT_FROM_END}},
    {"nth-of-type", {TEST_POSITION, .counting = COUNT_OF_TYPE}},
    {"nth-last-of-type", {TEST_POSITION, .counting = COUNT_OF_TYPE | COUNT_FROM_END}},
    {"contains", {TEST_CONTENT, .compare = COMPARE_PART, .read = mr_html_text}},
    {"containsOwn", {TEST_CONTENT, .compare = COMPARE_PART, .read = mr_html_own_text}},
    {"containsData", {TEST_CONTENT, .compare = COMPARE_PART, .read = mr_html_data}},
    {"containsWholeText",
     {TEST_CONTENT, .compare = COMPARE_EXACT_PART, .read = mr_html_whole_text}},
    {"containsWholeOwnText",
     {TEST_CONTENT, .compare = COMPARE_EXACT_PART, .read = mr_html_whole_own_text}},
    {"matches", {TEST_CONTENT, .compare = COMPARE_REGEX, .read = mr_html_text}},
    {"matchesOwn", {TEST_CONTENT, .compare = COMPARE_REGEX, .read = mr_html_own_text}},
    {"matchesWholeText", {TEST_CONTENT, .compare = COMPARE_REGEX, .read = mr_html_whole_text}},
    {"matchesWholeOwnText",
     {TEST_CONTENT, .compare = COMPARE_REGEX, .read = mr_html_whole_own_text}},
    {0},
};

static mr_status read_alternatives(mr_syntax *in, const mr_selector **link);

/* A backslash quotes a character, or gives one by up to six hexadecimal digits. */
static void read_escape(mr_syntax *in, GString *name)
{
    gunichar code = 0;
    int digits = 0;
    for (; digits < 6 && g_ascii_isxdigit(*in->at); digits++)
        code = code * 16 + (gunichar)g_ascii_xdigit_value(*in->at++);
    if (!digits) {
        g_string_append_c(name, *in->at++);
        return;
    }
    g_string_append_unichar(name, code && g_unichar_validate(code) ? code : 0xFFFD);
    in->at += *in->at == ' ';
}

static mr_status read_name(mr_syntax *in, mr_str *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (;;) {
        if (in->at[0] == '\\' && in->at[1]) {
            in->at++;
            read_escape(in, text);
        } else if (g_ascii_isalnum(*in->at) || *in->at == '-' || *in->at == '_' || *in->at & 0x80) {
            g_string_append_c(text, *in->at++);
        } else {
            break;
        }
    }
    *name = mr_arena_copy(in->arena, (mr_str){text->str, text->len});
    return name->len ? MR_OK : mr_syntax_expected(in, "a name");
}

/* Reads up to and past the `close` that balances an `open` already read. */
static mr_status read_balanced(mr_syntax *in, char open, char close, mr_str *inside)
{
    const char *start = in->at;
    char quote = '\0';
    for (int depth = 1; *in->at; in->at++) {
        char c = *in->at;
        if (c == '\\' && in->at[1])
            in->at++;
        else if (quote)
            quote = (char)(c == quote ? '\0' : quote);
        else if ((c == '"' || c == '\'') && strchr(in->at + 1, c))
            quote = c;
        else if (c == open)
            depth++;
        else if (c == close && --depth == 0)
            break;
    }
    *inside = mr_str_between(start, in->at);
    return mr_syntax_expect(in, (char[]){close, '\0'});
}

static mr_str without_quotes(mr_str text)
{
    bool is_quoted = text.len >= 2 && (text.ptr[0] == '"' || text.ptr[0] == '\'') &&
                     text.ptr[text.len - 1] == text.ptr[0];
    return is_quoted ? (mr_str){text.ptr + 1, text.len - 2} : text;
}

static mr_status read_attribute(mr_syntax *in, selector_test *test)
{
    static const char signs[] = "!^$*|~";
    static const comparison meanings[] = {COMPARE_UNEQUAL, COMPARE_PREFIX,   COMPARE_SUFFIX,
                                          COMPARE_PART,    COMPARE_LANGUAGE, COMPARE_REGEX};
    mr_str inside;
    MR_TRY(read_balanced(in, '[', ']', &inside));
    const char *equals = memchr(inside.ptr, '=', inside.len);
    const char *sign = equals ? strchr(signs, equals[-1]) : NULL;
    test->kind = TEST_ATTRIBUTE;
    test->name = mr_text_trim(equals ? mr_str_between(inside.ptr, equals - !!sign) : inside);
    if (!test->name.len) {
        in->at = inside.ptr;
        return mr_syntax_expected(in, "an attribute's name");
    }
    if (!equals) {
        if (test->name.ptr[0] == '^' || mr_str_equal(test->name, MR_STR("*"))) {
            test->kind = TEST_ATTRIBUTE_PREFIX;
            test->name = (mr_str){test->name.ptr + 1, test->name.len - 1};
        }
        return MR_OK;
    }
    mr_str value = mr_text_trim(mr_str_between(equals + 1, inside.ptr + inside.len));
    test->compare = sign ? meanings[sign - signs] : COMPARE_EQUAL;
    if (test->compare == COMPARE_REGEX)
        return mr_syntax_regex(in, value, 0, &test->regex);
    test->value = mr_text_lower(in->arena, without_quotes(value));
    return MR_OK;
}

static mr_status read_content_test(mr_syntax *in, selector_test *test)
{
    mr_str inside;
    MR_TRY(read_balanced(in, '(', ')', &inside));
    if (!inside.len) {
        in->at = inside.ptr;
        return mr_syntax_expected(in, "text to look for");
    }
    if (test->compare == COMPARE_REGEX)
        return mr_syntax_regex(in, inside, 0, &test->regex);
    bool reduces_space = test->read == mr_html_text || test->read == mr_html_own_text;
    char *text = mr_arena_alloc(in->arena, inside.len);
    size_t length = 0;
    for (size_t i = 0; i < inside.len; i++) {
        i += inside.ptr[i] == '\\' && i + 1 < inside.len;
        if (!reduces_space || !mr_html_is_space(inside.ptr[i]))
            text[length++] = inside.ptr[i];
        else if (!length || text[length - 1] != ' ')
            text[length++] = ' ';
    }
    test->value = (mr_str){text, length};
    if (test->compare == COMPARE_PART)
        test->value = mr_text_lower(in->arena, test->value);
    return MR_OK;
}

/* "odd", "even", "3", "2n+1" or "-n + 3". */
static mr_status read_formula(mr_syntax *in, selector_test *test)
{
    bool is_odd = mr_syntax_take_word(in, "odd");
    if (is_odd || mr_syntax_take_word(in, "even")) {
        test->step = 2;
        test->offset = is_odd;
        return MR_OK;
    }
    int64_t sign = mr_syntax_take(in, "-") ? -1 : (mr_syntax_take(in, "+"), 1);
    int64_t number = 1;
    bool has_number = mr_syntax_take_int(in, &number);
    if (!mr_syntax_take(in, "n") && !mr_syntax_take(in, "N")) {
        test->offset = sign * number;
        return has_number ? MR_OK : mr_syntax_expected(in, "a position such as 2, odd or 3n+1");
    }
    test->step = sign * number;
    sign = mr_syntax_take(in, "-") ? -1 : mr_syntax_take(in, "+");
    if (sign && !mr_syntax_take_int(in, &number))
        return mr_syntax_expected(in, "a number");
    test->offset = sign * number;
    return MR_OK;
}

static mr_status read_index(mr_syntax *in, selector_test *test)
{
    int64_t index;
    mr_syntax_skip_space(in);
    if (*in->at == '-' || !mr_syntax_take_int(in, &index))
        return mr_syntax_expected(in, "an index of 0 or more");
    test->offset += index;
    return MR_OK;
}

static mr_status read_pseudo_class(mr_syntax *in, selector_test *test)
{
    const char *start = in->at;
    mr_str name;
    MR_TRY(read_name(in, &name));
    bool has_argument = *in->at == '(';
    const pseudo_class *known = has_argument ? classes_with_argument : plain_classes;
    while (known->name && strcmp(known->name, name.ptr) != 0)
        known++;
    if (!known->name) {
        in->at = start;
        return mr_syntax_expected(in, "a known pseudo-class");
    }
    *test = known->test;
    if (!has_argument)
        return MR_OK;
    in->at++;
    if (test->kind == TEST_CONTENT)
        return read_content_test(in, test);
    if (test->kind != TEST_POSITION)
        MR_TRY(read_alternatives(in, &test->inner));
    else
        MR_TRY(test->counting & COUNT_AS_INDEX ? read_index(in, test) : read_formula(in, test));
    return mr_syntax_expect(in, ")");
}

/* "p", "*", "dc|title", "dc|*" or "*|title". */
static mr_status read_tag(mr_syntax *in, selector_test *test)
{
    test->kind = TEST_TAG;
    if (*in->at == '*' && *++in->at != '|')
        return MR_OK;
    test->compare = *in->at == '|' ? COMPARE_LOCAL_NAME : COMPARE_EQUAL;
    in->at += *in->at == '|';
    MR_TRY(read_name(in, &test->value));
    if (*in->at == '|') {
        mr_str local = MR_STR("");
        if (*++in->at == '*') {
            in->at++;
            test->compare = COMPARE_PREFIX;
        } else {
            MR_TRY(read_name(in, &local));
        }
        test->value = mr_arena_printf(in->arena, "%s:%s", test->value.ptr, local.ptr);
    }
    test->value = mr_text_lower(in->arena, test->value);
    return MR_OK;
}

static mr_status read_test(mr_syntax *in, selector_test *test)
{
    switch (*in->at++) {
    case '#':
        test->kind = TEST_ID;
        return read_name(in, &test->value);
    case '.':
        test->kind = TEST_CLASS;
        return read_name(in, &test->value);
    case '[':
        return read_attribute(in, test);
    case ':':
        return read_pseudo_class(in, test);
    default:
        in->at--;
        return read_tag(in, test);
    }
}

static mr_status read_tests(mr_syntax *in, const selector_test **link)
{
    mr_syntax_skip_space(in);
    do {
        selector_test *test = mr_arena_zero(in->arena, sizeof *test);
        MR_TRY(read_test(in, test));
        if (test->next) { /* A pseudo-class that stands for two tests. */
            selector_test *second = mr_arena_alloc(in->arena, sizeof *second);
            *second = *test->next;
            test->next = second;
            *link = test;
            link = &second->next;
        } else {
            *link = test;
            link = &test->next;
        }
    } while (*in->at && strchr("#.[:", *in->at));
    return MR_OK;
}

static mr_status read_steps(mr_syntax *in, mr_selector *selector)
{
    const selector_step **link = &selector->first;
    for (;;) {
        bool had_space = mr_syntax_skip_space(in);
        if (selector->last && (!*in->at || strchr(",)", *in->at)))
            return MR_OK;
        selector_step *step = mr_arena_zero(in->arena, sizeof *step);
        if (*in->at && strchr(">+~", *in->at))
            step->combinator = *in->at++;
        else if (selector->last && !had_space)
            return mr_syntax_expected(in, "a combinator or a comma");
        else if (selector->last)
            step->combinator = ' ';
        MR_TRY(read_tests(in, &step->tests));
        step->previous = selector->last;
        selector->last = *link = step;
        link = &step->next;
    }
}

static mr_status read_alternatives(mr_syntax *in, const mr_selector **link)
{
    MR_TRY(mr_syntax_enter(in));
    do {
        mr_selector *selector = mr_arena_zero(in->arena, sizeof *selector);
        MR_TRY(read_steps(in, selector));
        *link = selector;
        link = &selector->next;
    } while (mr_syntax_take(in, ","));
    in->depth--;
    return MR_OK;
}

mr_status mr_selector_compile(mr_setup *setup, const char *text, const mr_selector **selector,
                              mr_error *err)
{
    mr_syntax in = mr_syntax_start(setup, "selector", text, err);
    MR_TRY(read_alternatives(&in, selector));
    return *in.at ? mr_syntax_expected(&in, "the end") : MR_OK;
}
