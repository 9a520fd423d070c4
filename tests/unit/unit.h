/* cmocka, with what it needs included first, and the assertions that the unit tests share. */
#ifndef MR_TESTS_UNIT_H
#define MR_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#include "millrace/base.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_text(actual, expected)                                                              \
    do {                                                                                           \
        mr_str assert_text_slice = (actual);                                                       \
        assert_non_null(assert_text_slice.ptr);                                                    \
        g_autofree char *assert_text_copy =                                                        \
            g_strndup(assert_text_slice.ptr, assert_text_slice.len);                               \
        assert_string_equal(assert_text_copy, expected);                                           \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("\"%s\" does not contain \"%s\"", text, part);                                \
    } while (0)

#endif
