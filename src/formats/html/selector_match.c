/* Matching a selector against all of a page's elements at once. Each part of it is one pass over a
   set of flags, so nothing backtracks. */
#include <glib.h>

#include "formats/html/selector_parts.h"
#include "millrace/text.h"

typedef struct {
    const mr_html_page *page;
    const mr_html_node *nodes;
    size_t count;
    mr_error *err;
} matching;

static mr_status match_any(const matching *self, const mr_selector *selector, bool as_has,
                           bool *found);

static bool *new_set(const matching *self)
{
    return mr_arena_zero(self->page->arena, self->count);
}

/* A copy in lower case is needed only beyond ASCII; `wanted` is in lower case already. */
static bool contains_nocase(mr_str text, mr_str wanted)
{
    if (!wanted.len)
        return true;
    for (size_t i = 0; i + wanted.len <= text.len; i++) {
        if (g_ascii_tolower(text.ptr[i]) == wanted.ptr[0] &&
            mr_str_equal_nocase((mr_str){text.ptr + i, wanted.len}, wanted))
            return true;
    }
    return false;
}

static bool starts_with(mr_str text, mr_str start)
{
    return text.len >= start.len && mr_str_equal_nocase((mr_str){text.ptr, start.len}, start);
}

static bool ends_with(mr_str text, mr_str end)
{
    return text.len >= end.len &&
           mr_str_equal_nocase((mr_str){text.ptr + text.len - end.len, end.len}, end);
}

static bool compares(comparison compare, mr_str text, mr_str value)
{
    switch (compare) {
    case COMPARE_EQUAL:
        return text.len == value.len && mr_str_equal_nocase(text, value);
    case COMPARE_UNEQUAL:
        return !mr_str_equal_nocase(text, value);
    case COMPARE_PREFIX:
        return starts_with(text, value);
    case COMPARE_SUFFIX:
        return ends_with(text, value);
    case COMPARE_PART:
        return contains_nocase(text, value);
    case COMPARE_EXACT_PART:
        return memmem(text.ptr, text.len, value.ptr, value.len);
    case COMPARE_LANGUAGE:
        return starts_with(text, value) && (text.len == value.len || text.ptr[value.len] == '-');
    case COMPARE_LOCAL_NAME:
        return ends_with(text, value) &&
               (text.len == value.len || text.ptr[text.len - value.len - 1] == ':');
    default:
        return true;
    }
}

static mr_status test_text(const matching *self, const selector_test *test, mr_str text,
                           bool *passes)
{
    if (!text.ptr) {
        *passes = test->compare == COMPARE_UNEQUAL && test->value.len;
    } else if (test->compare == COMPARE_REGEX) {
        return mr_regex_test(test->regex, text, passes, self->err);
    } else if (test->compare == COMPARE_EXACT_PART || mr_text_is_ascii(test->value)) {
        *passes = compares(test->compare, text, test->value);
    } else {
        mr_arena *arena = mr_arena_new(); /* Nested elements repeat their text many times. */
        *passes = compares(test->compare, mr_text_lower(arena, text), test->value);
        mr_arena_free(arena);
    }
    return MR_OK;
}

static bool has_class(const mr_html_node *element, mr_str name)
{
    mr_str classes = mr_html_attribute_value(element, MR_STR("class"));
    for (size_t start = 0, end; start < classes.len; start = end + 1) {
        for (end = start; end < classes.len && !mr_html_is_space(classes.ptr[end]);)
            end++;
        if (compares(COMPARE_EQUAL, (mr_str){classes.ptr + start, end - start}, name))
            return true;
    }
    return false;
}

static bool has_attribute_starting(const mr_html_node *element, mr_str prefix)
{
    for (size_t i = 0; i < element->attribute_count; i++) {
        if (starts_with(element->attributes[i].name, prefix))
            return true;
    }
    return false;
}

static bool is_empty(const mr_html_node *element)
{
    for (const mr_html_node *node = element + 1; node < element->end; node++) {
        if (node->kind != MR_HTML_COMMENT && !mr_html_is_blank_text(node))
            return false;
    }
    return true;
}

static mr_status test_element(const matching *self, const selector_test *test,
                              const mr_html_node *element, bool *passes)
{
    const mr_html_page *page = self->page;
    switch (test->kind) {
    case TEST_ATTRIBUTE:
        return test_text(self, test,
                         mr_html_read_attribute(element, test->name, page->base, page->buffer),
                         passes);
    case TEST_CONTENT:
        return test_text(self, test, test->read(element, page->buffer), passes);
    case TEST_TAG:
        *passes = compares(test->compare, element->text, test->value);
        break;
    case TEST_ID:
        *passes = mr_str_equal(mr_html_attribute_value(element, MR_STR("id")), test->value);
        break;
    case TEST_CLASS:
        *passes = has_class(element, test->value);
        break;
    case TEST_ATTRIBUTE_PREFIX:
        *passes = has_attribute_starting(element, test->name);
        break;
    case TEST_EMPTY:
        *passes = is_empty(element);
        break;
    default:
        *passes = element->parent == self->nodes;
    }
    return MR_OK;
}

static bool is_wanted_position(const selector_test *test, int64_t position)
{
    int64_t distance = position - test->offset;
    return test->step ? distance % test->step == 0 && distance / test->step >= 0 : distance == 0;
}

static void keep_positions(const matching *self, const selector_test *test, bool *set)
{
    bool by_type = test->counting & COUNT_OF_TYPE;
    /* Among one parent's children; counting down again leaves it zeroed for the next. */
    int64_t *counts = mr_arena_zero(self->page->arena,
                                    (by_type ? self->page->tree.tag_count : 1) * sizeof *counts);
    bool as_index = test->counting & COUNT_AS_INDEX;
    set[0] &= as_index && !test->step && test->offset == 1;
    for (const mr_html_node *parent = self->nodes; parent < self->nodes->end; parent++) {
        for (const mr_html_node *child = parent + 1; child < parent->end; child = child->end) {
            if (child->kind != MR_HTML_ELEMENT)
                continue;
            set[child - self->nodes] &= as_index || parent != self->nodes;
            int64_t position = ++counts[by_type ? child->tag : 0];
            if (!(test->counting & COUNT_FROM_END))
                set[child - self->nodes] &= is_wanted_position(test, position);
        }
        for (const mr_html_node *child = parent + 1; child < parent->end; child = child->end) {
            if (child->kind != MR_HTML_ELEMENT)
                continue;
            int64_t position = counts[by_type ? child->tag : 0]--;
            if (test->counting & COUNT_FROM_END)
                set[child - self->nodes] &= is_wanted_position(test, position);
        }
    }
}

/* The commonest test. Most names fail by their length, and that takes no branch. */
static void keep_named(const matching *self, mr_str name, bool *set)
{
    for (size_t i = 0; i < self->count; i++) {
        mr_str own = self->nodes[i].text;
        set[i] = (set[i] & (own.len == name.len)) && mr_str_equal_nocase(own, name);
    }
}

static mr_status keep_passing(const matching *self, const selector_test *test, bool *set)
{
    for (; test; test = test->next) {
        if (test->inner) {
            bool *inner = new_set(self);
            MR_TRY(match_any(self, test->inner, test->kind == TEST_HAS, inner));
            for (size_t i = 0; i < self->count; i++)
                set[i] &= inner[i] != (test->kind == TEST_NOT);
        } else if (test->kind == TEST_POSITION) {
            keep_positions(self, test, set);
        } else if (test->kind == TEST_TAG && test->compare == COMPARE_EQUAL) {
            keep_named(self, test->value, set);
        } else {
            for (size_t i = 0; i < self->count; i++) {
                if (set[i])
                    MR_TRY(test_element(self, test, &self->nodes[i], &set[i]));
            }
        }
    }
    return MR_OK;
}

static bool *all_elements(const matching *self)
{
    bool *set = new_set(self);
    for (size_t i = 0; i < self->count; i++)
        set[i] = self->nodes[i].kind == MR_HTML_ELEMENT;
    return set;
}

/* The parent for " " and ">", the element before for "+" and "~". */
static const mr_html_node *neighbour(const mr_html_node *element, char combinator)
{
    if (combinator == ' ' || combinator == '>')
        return element->parent;
    const mr_html_node *before = element->previous;
    while (before && before->kind != MR_HTML_ELEMENT)
        before = before->previous;
    return before;
}

/* The elements that the combinator leads to from those of `set` or, `backwards`, leads from. */
static bool *follow(const matching *self, const bool *set, char combinator, bool backwards)
{
    bool *reached = new_set(self);
    bool repeats = combinator == ' ' || combinator == '~';
    for (size_t n = 1; n < self->count; n++) {
        size_t i = backwards ? self->count - n : n;
        const mr_html_node *other =
            self->nodes[i].kind == MR_HTML_ELEMENT ? neighbour(&self->nodes[i], combinator) : NULL;
        if (!other)
            continue;
        size_t j = (size_t)(other - self->nodes);
        size_t from = backwards ? i : j;
        reached[backwards ? j : i] |= set[from] || (repeats && reached[from]);
    }
    return reached;
}

/* The elements at which the steps end. A leading combinator starts from the document. */
static mr_status match_ends(const matching *self, const mr_selector *selector, bool **set)
{
    *set = new_set(self);
    (*set)[0] = true;
    for (const selector_step *step = selector->first; step; step = step->next) {
        *set = step->combinator ? follow(self, *set, step->combinator, false) : all_elements(self);
        MR_TRY(keep_passing(self, step->tests, *set));
    }
    return MR_OK;
}

/* The elements from which the steps can be followed, as `:has` asks. */
static mr_status match_starts(const matching *self, const mr_selector *selector, bool **set)
{
    *set = all_elements(self);
    for (const selector_step *step = selector->last; step; step = step->previous) {
        MR_TRY(keep_passing(self, step->tests, *set));
        bool *tested = *set;
        *set = follow(self, tested, (char)(step->combinator ? step->combinator : ' '), true);
        /* In jsoup, a div is itself the div of `:has(div p)`. */
        if (!step->combinator && step->next && strchr(" >", step->next->combinator)) {
            for (size_t i = 0; i < self->count; i++)
                (*set)[i] |= tested[i];
        }
    }
    return MR_OK;
}

static mr_status match_any(const matching *self, const mr_selector *selector, bool as_has,
                           bool *found)
{
    for (; selector; selector = selector->next) {
        bool *set;
        MR_TRY(as_has ? match_starts(self, selector, &set) : match_ends(self, selector, &set));
        for (size_t i = 0; i < self->count; i++)
            found[i] |= set[i];
    }
    return MR_OK;
}

mr_status mr_selector_match(const mr_selector *selector, const mr_html_page *page,
                            const bool **matched, mr_error *err)
{
    matching self = {page, page->tree.nodes, page->tree.count, err};
    bool *found = new_set(&self);
    *matched = found;
    return match_any(&self, selector, false, found);
}
