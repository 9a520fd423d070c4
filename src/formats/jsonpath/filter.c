/* Deciding whether a value passes a JSONPath filter. */
#include <glib.h>

#include "formats/jsonpath/parts.h"

static int compare_numbers(const mr_value *a, const mr_value *b)
{
    if (mr_jsonpath_is(a, MR_INT) && mr_jsonpath_is(b, MR_INT))
        return (mr_value_as_int(a) > mr_value_as_int(b)) -
               (mr_value_as_int(a) < mr_value_as_int(b));
    return (mr_value_as_double(a) > mr_value_as_double(b)) -
           (mr_value_as_double(a) < mr_value_as_double(b));
}

static int compare_texts(mr_str a, mr_str b)
{
    int order = memcmp(a.ptr, b.ptr, MIN(a.len, b.len));
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

static bool is_identical(path_run *run, const mr_value *a, const mr_value *b)
{
    if (!b || !mr_jsonpath_spend(run, 1))
        return false;
    if (mr_jsonpath_is_number(a) && mr_jsonpath_is_number(b))
        return compare_numbers(a, b) == 0;
    size_t count = mr_jsonpath_child_count(a);
    if (mr_value_kind(a) != mr_value_kind(b) || count != mr_jsonpath_child_count(b))
        return false;
    for (size_t i = 0; i < count; i++) {
        const mr_value *other = mr_jsonpath_child(b, i);
        if (mr_jsonpath_is(a, MR_OBJECT) &&
            !mr_str_equal(mr_value_member_name(a, i), mr_value_member_name(b, i)))
            other = mr_jsonpath_spend(run, count) ? mr_value_member(b, mr_value_member_name(a, i))
                                                  : NULL;
        if (!is_identical(run, mr_jsonpath_child(a, i), other))
            return false;
    }
    return mr_str_equal(mr_value_text(a, run->arena), mr_value_text(b, run->arena));
}

/* A number also equals a string that spells it. */
static bool is_equal(path_run *run, const mr_value *a, const mr_value *b)
{
    if (mr_jsonpath_is(a, MR_STRING) && mr_jsonpath_is_number(b))
        return mr_jsonpath_spend(run, 1) &&
               mr_str_equal(mr_value_text(a, NULL), mr_value_text(b, run->arena));
    if (!mr_jsonpath_is_number(a) || !mr_jsonpath_is(b, MR_STRING))
        return is_identical(run, a, b);
    mr_str text = mr_value_text(b, NULL);
    char digits[MR_FORMAT_MAX] = "";
    if (!mr_jsonpath_spend(run, 1) || !text.len || text.len >= sizeof digits)
        return false;
    char *end;
    double number = g_ascii_strtod(memcpy(digits, text.ptr, text.len), &end);
    if (*end)
        return false;
    return mr_jsonpath_is(a, MR_INT) && !strpbrk(digits, ".eE")
               ? mr_value_as_int(a) == mr_value_as_int(b)
               : mr_value_as_double(a) == number;
}

static bool is_ordered(filter_kind kind, const mr_value *a, const mr_value *b)
{
    int order;
    if (mr_jsonpath_is_number(a) && mr_jsonpath_is_number(b))
        order = compare_numbers(a, b);
    else if (mr_jsonpath_is(a, MR_STRING) && mr_jsonpath_is(b, MR_STRING))
        order = compare_texts(mr_value_text(a, NULL), mr_value_text(b, NULL));
    else
        return false;
    if (order == 0)
        return kind == FILTER_LESS_OR_EQUAL || kind == FILTER_GREATER_OR_EQUAL;
    return (order < 0) == (kind == FILTER_LESS || kind == FILTER_LESS_OR_EQUAL);
}

static bool is_in(path_run *run, const mr_value *value, const mr_value *list)
{
    for (size_t i = 0; mr_jsonpath_is(list, MR_ARRAY) && i < mr_value_count(list); i++) {
        if (run->status != MR_OK || is_equal(run, value, mr_value_at(list, i)))
            return true;
    }
    return false;
}

static bool compare_sets(path_run *run, filter_kind kind, const mr_value *a, const mr_value *b)
{
    if (!mr_jsonpath_is(a, MR_ARRAY) || !mr_jsonpath_is(b, MR_ARRAY))
        return false;
    size_t shared = 0;
    for (size_t i = 0; i < mr_value_count(a); i++)
        shared += is_in(run, mr_value_at(a, i), b);
    return kind == FILTER_SUBSET_OF ? shared == mr_value_count(a)
                                    : (shared > 0) == (kind == FILTER_ANY_OF);
}

static bool contains(path_run *run, const mr_value *whole, const mr_value *part)
{
    if (!mr_jsonpath_is(whole, MR_STRING) || !mr_jsonpath_is(part, MR_STRING))
        return is_in(run, part, whole);
    mr_str text = mr_value_text(whole, NULL);
    mr_str wanted = mr_value_text(part, NULL);
    return mr_jsonpath_spend(run, text.len / 8) &&
           memmem(text.ptr, text.len, wanted.ptr, wanted.len);
}

/* An array matches when one of its elements does. Values without text count as "". */
static bool matches(path_run *run, const mr_value *values, const mr_regex *regex)
{
    bool found = false;
    for (size_t i = 0; i < mr_value_count(values) && !found; i++) {
        mr_str text = mr_value_text(mr_value_at(values, i), run->arena);
        if (mr_jsonpath_spend(run, 1 + text.len))
            run->status = mr_regex_test(regex, text.ptr ? text : MR_STR(""), &found, run->err);
    }
    return found;
}

/* An array's elements or a string's UTF-16 units; -1 for any other value. */
static int64_t size_of(const mr_value *value)
{
    if (mr_jsonpath_is(value, MR_ARRAY))
        return (int64_t)mr_value_count(value);
    return mr_jsonpath_is(value, MR_STRING) ? (int64_t)mr_utf16_length(mr_value_text(value, NULL))
                                            : -1;
}

static const mr_value *value_or_null(path_run *run, const path_operand *operand,
                                     const mr_value *current)
{
    const mr_value *value = mr_jsonpath_value(run, operand, current, false);
    return value ? value : mr_value_null();
}

static bool compare(path_run *run, const path_filter *filter, const mr_value *current)
{
    const mr_value *left = value_or_null(run, &filter->left, current);
    const mr_value *right = value_or_null(run, &filter->right, current);
    switch (filter->kind) {
    case FILTER_EQUAL:
        return is_equal(run, left, right);
    case FILTER_IDENTICAL:
        return is_identical(run, left, right);
    case FILTER_MATCHES:
        return matches(run, left, filter->right.regex);
    case FILTER_IN:
        return is_in(run, left, right);
    case FILTER_CONTAINS:
        return contains(run, left, right);
    case FILTER_SUBSET_OF:
    case FILTER_ANY_OF:
    case FILTER_NONE_OF:
        return compare_sets(run, filter->kind, left, right);
    case FILTER_SUPERSET_OF:
        return compare_sets(run, FILTER_SUBSET_OF, right, left);
    case FILTER_SIZE:
        return mr_jsonpath_is_number(right) && size_of(left) >= 0 &&
               size_of(left) == mr_value_as_int(right);
    case FILTER_EMPTY: {
        int64_t size =
            mr_jsonpath_is(left, MR_OBJECT) ? (int64_t)mr_value_member_count(left) : size_of(left);
        return size >= 0 && (size == 0) == mr_value_as_bool(right);
    }
    default:
        return is_ordered(filter->kind, left, right);
    }
}

bool mr_jsonpath_accepts(path_run *run, const path_filter *filter, const mr_value *current)
{
    switch (filter->kind) {
    case FILTER_ANY:
    case FILTER_ALL: {
        bool decides = filter->kind == FILTER_ANY;
        for (const path_filter *part = filter->parts; part; part = part->next) {
            if (mr_jsonpath_accepts(run, part, current) == decides)
                return decides;
        }
        return !decides;
    }
    case FILTER_NOT:
        return !mr_jsonpath_accepts(run, filter->parts, current);
    case FILTER_EXISTS: {
        const mr_value *value = mr_jsonpath_value(run, &filter->left, current, true);
        return value && (filter->left.path->is_definite || mr_value_count(value) > 0);
    }
    default:
        return mr_jsonpath_spend(run, 1) && compare(run, filter, current);
    }
}
