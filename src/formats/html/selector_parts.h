/* A compiled selector. */
#ifndef MR_FORMATS_HTML_SELECTOR_PARTS_H
#define MR_FORMATS_HTML_SELECTOR_PARTS_H

#include "formats/html/content.h"
#include "formats/html/selector.h"
#include "millrace/regex.h"

typedef enum {
    TEST_TAG,
    TEST_ID,
    TEST_CLASS,
    TEST_ATTRIBUTE,
    TEST_ATTRIBUTE_PREFIX,
    TEST_CONTENT,
    TEST_POSITION,
    TEST_EMPTY,
    TEST_ROOT,
    TEST_IS,
    TEST_NOT,
    TEST_HAS,
} test_kind;

/* How a tag's name, an attribute or an element's content must compare with a test's `value`. */
typedef enum {
    COMPARE_ANY,
    COMPARE_EQUAL,
    COMPARE_UNEQUAL,
    COMPARE_PREFIX,
    COMPARE_SUFFIX,
    COMPARE_PART,
    COMPARE_EXACT_PART, /* The others ignore letter case. */
    COMPARE_LANGUAGE,
    COMPARE_LOCAL_NAME,
    COMPARE_REGEX,
} comparison;

enum {
    COUNT_FROM_END = 1 << 0,
    COUNT_OF_TYPE = 1 << 1,
    COUNT_AS_INDEX = 1 << 2, /* :eq, :lt and :gt. The others never match <html>. */
};

typedef struct selector_test {
    test_kind kind;
    mr_str name;
    comparison compare;
    mr_str value;
    const mr_regex *regex;
    mr_html_reader *read;
    /* Positions count from 1, and must be step * n + offset for some n of 0 or more. */
    int64_t step, offset;
    unsigned counting;
    const mr_selector *inner;
    const struct selector_test *next;
} selector_test;

/* Tests that one element must pass, and how it is related to the element of the step before. */
typedef struct selector_step {
    char combinator; /* One of " >+~", or NUL for a first step that has none. */
    const selector_test *tests;
    const struct selector_step *previous, *next;
} selector_step;

/* One of the alternatives that commas separate. */
struct mr_selector {
    const selector_step *first, *last;
    const mr_selector *next;
};

#endif
