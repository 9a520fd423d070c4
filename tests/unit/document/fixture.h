/* An arena for each test, and documents to and from JSON. */
#ifndef MR_TESTS_DOCUMENT_FIXTURE_H
#define MR_TESTS_DOCUMENT_FIXTURE_H

#include "millrace/json.h"
#include "unit.h"

static mr_arena *arena;
static mr_error err;

static inline int set_up(void **state)
{
    arena = mr_arena_new();
    return 0;
}

static inline int tear_down(void **state)
{
    mr_arena_free(arena);
    return 0;
}

static inline const mr_value *value_of(const char *json)
{
    const mr_value *value = NULL;
    assert_int_equal(mr_json_parse(arena, mr_str_from(json), &(mr_json_scan){100}, &value, &err),
                     MR_OK);
    return value;
}

static inline mr_doc *doc_of(const char *json)
{
    mr_doc *doc = NULL;
    assert_int_equal(mr_json_parse_doc(arena, mr_str_from(json), &(mr_json_scan){100}, &doc, &err),
                     MR_OK);
    return doc;
}

static inline mr_str keep(mr_buf *out)
{
    mr_str text = mr_arena_copy(arena, mr_buf_str(out));
    mr_buf_free(out);
    return text;
}

static inline mr_str value_json(const mr_value *value)
{
    mr_buf out = {0};
    mr_json_write_value(&out, value);
    return keep(&out);
}

static inline mr_str doc_json(const mr_doc *doc)
{
    mr_buf out = {0};
    mr_json_write_doc(&out, doc);
    return keep(&out);
}

#define assert_fails(call, text)                                                                   \
    do {                                                                                           \
        assert_int_equal(call, MR_ERR_DOCUMENT);                                                   \
        assert_contains(err.message, text);                                                        \
    } while (0)

#endif
