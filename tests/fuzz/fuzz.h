/* What the fuzz targets share. Each is one function, which libFuzzer calls with any bytes. */
#ifndef MR_TESTS_FUZZ_H
#define MR_TESTS_FUZZ_H

#include <glib.h>
#include <stdio.h>

#include "document/table.h"
#include "millrace/input.h"
#include "millrace/json.h"
#include "millrace/text.h"

/* So that a run repeats. libFuzzer calls it once. */
int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    mr_table_seeds[0] = 0x9E3779B97F4A7C15;
    mr_table_seeds[1] = 0xC2B2AE3D27D4EB4F;
    g_random_set_seed(1);
    return 0;
}

/* Begins the target. `data` is the input, and `arena` is empty. */
/* NOLINTBEGIN(bugprone-macro-parentheses): these are parameters' names. */
#define FUZZ(data, arena)                                                                          \
    static void fuzz(mr_str data, mr_arena *arena);                                                \
    int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)                                  \
    {                                                                                              \
        static mr_arena *kept;                                                                     \
        kept = kept ? kept : mr_arena_new();                                                       \
        fuzz((mr_str){(const char *)bytes, size}, kept);                                           \
        mr_arena_reset(kept);                                                                      \
        return 0;                                                                                  \
    }                                                                                              \
    static void fuzz(mr_str data, mr_arena *arena)
/* NOLINTEND(bugprone-macro-parentheses) */

#define CHECK(condition) g_assert_true(condition)

static inline void check_same(mr_str a, mr_str b)
{
    if (!mr_str_equal(a, b))
        g_error("these differ:\n%.*s\n%.*s", MR_STR_ARG(a), MR_STR_ARG(b));
}

static inline bool is_utf8(mr_str text)
{
    return mr_utf8_valid_prefix(text) == text.len;
}

/* What a config's string can hold. */
static inline bool is_setting(mr_str text)
{
    return g_utf8_validate_len(text.ptr, text.len, NULL);
}

/* A message goes into logs and dead letters, which are UTF-8. */
static inline void check_error(const mr_error *err, mr_status expected)
{
    CHECK(err->status == expected);
    if (!*err->message || !is_utf8(mr_str_from(err->message)))
        g_error("a bad message: %s", g_strescape(err->message, NULL));
}

/* Takes the first line off `*data`. The copy lets a read past its end be seen. */
static inline mr_str take_line(mr_str *data, mr_arena *arena)
{
    const char *end = data->ptr + data->len;
    const char *line_end = memchr(data->ptr, '\n', data->len);
    mr_str line = mr_str_between(data->ptr, line_end ? line_end : end);
    *data = mr_str_between(line_end ? line_end + 1 : end, end);
    return mr_arena_copy(arena, line);
}

/* Takes the first byte off `*data`, as a choice among `count`. */
static inline size_t take_choice(mr_str *data, size_t count)
{
    if (!data->len)
        return 0;
    data->len--;
    return (uint8_t)(*data->ptr++ - '0') % count;
}

/* Moves the bytes into the arena, and frees the buffer. */
static inline mr_str keep(mr_buf *buffer, mr_arena *arena)
{
    mr_str text = mr_arena_copy(arena, mr_buf_str(buffer));
    mr_buf_free(buffer);
    return text;
}

/* NULL unless all of the text is one value. */
static inline const mr_value *parse_json(mr_str text, mr_arena *arena)
{
    mr_json_scan scan = {.max_depth = 1000};
    const mr_value *value;
    mr_error err;
    return mr_json_parse(arena, text, &scan, &value, &err) == MR_OK && scan.offset == text.len
               ? value
               : NULL;
}

/* Checks that what is written is JSON. */
static inline mr_str write_json(const mr_value *value, mr_arena *arena)
{
    mr_buf out = {0};
    mr_json_write_value(&out, value);
    mr_str text = keep(&out, arena);
    if (!parse_json(text, arena))
        g_error("this is not JSON: %s", g_strescape(text.ptr, NULL));
    return text;
}

typedef struct {
    mr_str rest;
    size_t step;
} trickle;

static inline mr_status read_trickle(void *state, char *bytes, size_t capacity, size_t *count,
                                     bool *ended, mr_error *err)
{
    trickle *self = state;
    *count = MIN(MIN(self->step, capacity), self->rest.len);
    *ended = !*count;
    memcpy(bytes, self->rest.ptr, *count);
    self->rest = (mr_str){self->rest.ptr + *count, self->rest.len - *count};
    return MR_OK;
}

/* Checks that `list` writes the same whether it gets the bytes at once or `step` at a time. */
static inline void check_any_division(void (*list)(mr_input *, const void *, mr_arena *, mr_buf *),
                                      const void *settings, mr_str bytes, size_t step,
                                      mr_arena *arena)
{
    mr_origin origin = {"fuzz"};
    mr_stream stream = {read_trickle, NULL, &(trickle){bytes, step}, .size_hint = 1};
    mr_input *inputs[] = {mr_input_from_bytes(&origin, bytes),
                          mr_input_from_stream(&origin, &stream)};
    mr_buf lists[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        list(inputs[i], settings, arena, &lists[i]);
        mr_input_close(inputs[i]);
    }
    check_same(keep(&lists[0], arena), keep(&lists[1], arena));
}

#endif
