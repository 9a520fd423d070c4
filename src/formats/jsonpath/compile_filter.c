/* Reading the filters and literals of a JSONPath. */
#include <glib.h>

#include "formats/jsonpath/parts.h"
#include "millrace/json.h"

/* One that starts another comes after it. */
static const struct {
    const char *token;
    filter_kind kind;
    bool is_negated;
} operators[] = {
    {"===", FILTER_IDENTICAL},
    {"!==", FILTER_IDENTICAL, true},
    {"==", FILTER_EQUAL},
    {"!=", FILTER_EQUAL, true},
    {"<=", FILTER_LESS_OR_EQUAL},
    {"<", FILTER_LESS},
    {">=", FILTER_GREATER_OR_EQUAL},
    {">", FILTER_GREATER},
    {"=~", FILTER_MATCHES},
    {"in", FILTER_IN},
    {"nin", FILTER_IN, true},
    {"contains", FILTER_CONTAINS},
    {"subsetof", FILTER_SUBSET_OF},
    {"all", FILTER_SUPERSET_OF},
    {"anyof", FILTER_ANY_OF},
    {"noneof", FILTER_NONE_OF},
    {"size", FILTER_SIZE},
    {"empty", FILTER_EMPTY},
};

/* Appends a string in either kind of quotes as a JSON string. False if it never ends. */
static bool copy_string(mr_syntax *in, GString *json)
{
    char quote = *in->at++;
    g_string_append_c(json, '"');
    for (; *in->at && *in->at != quote; in->at++) {
        bool is_escaped = in->at[0] == '\\' && in->at[1];
        in->at += is_escaped;
        if (*in->at == '"' || (is_escaped && strchr("\\bfnrtu", *in->at)))
            g_string_append_c(json, '\\');
        g_string_append_c(json, *in->at);
    }
    g_string_append_c(json, '"');
    return *in->at && in->at++;
}

/* JSON, but that strings may be in single quotes. */
static mr_status read_literal(mr_syntax *in, const mr_value **value)
{
    const char *start = in->at;
    g_autoptr(GString) json = g_string_new(NULL);
    bool is_whole = true;
    int depth = 0;
    while (*in->at && is_whole && (depth > 0 || !strchr(" ,)]}&|<>=!", *in->at))) {
        if (*in->at == '"' || *in->at == '\'') {
            is_whole = copy_string(in, json);
            continue;
        }
        depth += (*in->at == '[' || *in->at == '{') - (*in->at == ']' || *in->at == '}');
        g_string_append_c(json, *in->at++);
    }
    mr_json_scan scan = {(size_t)mr_setup_limits(in->setup)->max_depth};
    mr_str text = mr_arena_copy(in->arena, (mr_str){json->str, json->len});
    if (is_whole && mr_json_parse(in->arena, text, &scan, value, in->err) == MR_OK &&
        scan.offset == text.len)
        return MR_OK;
    in->at = start;
    return mr_syntax_expected(in, "a path or a value");
}

static mr_status read_regex(mr_syntax *in, const mr_regex **regex)
{
    const char *start = ++in->at;
    for (; *in->at && *in->at != '/'; in->at++)
        in->at += in->at[0] == '\\' && in->at[1];
    mr_str pattern = mr_str_between(start, in->at);
    MR_TRY(mr_syntax_expect(in, "/"));
    mr_str flags = {in->at, strspn(in->at, "dimsuxU")};
    in->at += flags.len;
    if (flags.len)
        pattern = mr_arena_printf(in->arena, "(?%.*s)%.*s", MR_STR_ARG(flags), MR_STR_ARG(pattern));
    return mr_syntax_regex(in, pattern, MR_REGEX_WHOLE, regex);
}

mr_status mr_jsonpath_read_operand(mr_syntax *in, path_operand *operand)
{
    mr_syntax_skip_space(in);
    return *in->at == '$' || *in->at == '@' ? mr_jsonpath_read_path(in, &operand->path)
                                            : read_literal(in, &operand->literal);
}

static path_filter *new_filter(mr_syntax *in, filter_kind kind, const path_filter *parts)
{
    path_filter *filter = mr_arena_alloc(in->arena, sizeof *filter);
    *filter = (path_filter){kind, .parts = parts};
    return filter;
}

static mr_status read_comparison(mr_syntax *in, path_filter **made)
{
    path_filter *filter = *made = new_filter(in, FILTER_EXISTS, NULL);
    MR_TRY(mr_jsonpath_read_operand(in, &filter->left));
    for (size_t i = 0; i < MR_COUNT(operators); i++) {
        const char *token = operators[i].token;
        if (!(g_ascii_isalpha(*token) ? mr_syntax_take_word(in, token) : mr_syntax_take(in, token)))
            continue;
        filter->kind = operators[i].kind;
        if (operators[i].is_negated)
            *made = new_filter(in, FILTER_NOT, filter);
        if (filter->kind != FILTER_MATCHES)
            return mr_jsonpath_read_operand(in, &filter->right);
        mr_syntax_skip_space(in);
        return *in->at == '/' ? read_regex(in, &filter->right.regex)
                              : mr_syntax_expected(in, "a /regex/");
    }
    return filter->left.path ? MR_OK : mr_syntax_expected(in, "an operator");
}

static mr_status read_list(mr_syntax *in, filter_kind kind, path_filter **made);

static mr_status read_term(mr_syntax *in, path_filter **made)
{
    bool is_negated = false;
    while (mr_syntax_take(in, "!"))
        is_negated = !is_negated;
    if (mr_syntax_take(in, "(")) {
        MR_TRY(mr_syntax_enter(in));
        MR_TRY(read_list(in, FILTER_ANY, made));
        MR_TRY(mr_syntax_expect(in, ")"));
        in->depth--;
    } else {
        MR_TRY(read_comparison(in, made));
    }
    if (is_negated)
        *made = new_filter(in, FILTER_NOT, *made);
    return MR_OK;
}

/* Parts joined by "||" for FILTER_ANY, and by "&&" for FILTER_ALL. */
static mr_status read_list(mr_syntax *in, filter_kind kind, path_filter **made)
{
    *made = new_filter(in, kind, NULL);
    const path_filter **link = &(*made)->parts;
    do {
        path_filter *part;
        MR_TRY(kind == FILTER_ANY ? read_list(in, FILTER_ALL, &part) : read_term(in, &part));
        *link = part;
        link = &part->next;
    } while (mr_syntax_take(in, kind == FILTER_ANY ? "||" : "&&"));
    return MR_OK;
}

mr_status mr_jsonpath_read_filter(mr_syntax *in, const path_filter **filter)
{
    path_filter *made;
    MR_TRY(read_list(in, FILTER_ANY, &made));
    *filter = made;
    return MR_OK;
}
