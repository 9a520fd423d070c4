/*
 * One compilation or evaluation. All that it makes is in an arena, so a failure simply jumps out.
 * Every loop and recursion whose size the expression controls spends fuel; when that runs out,
 * the limits are checked.
 */
#ifndef MR_JSONATA_RUN_H
#define MR_JSONATA_RUN_H

#include <glib.h>
#include <setjmp.h>

#include "document/value.h"
#include "formats/jsonata/jsonata.h"
#include "millrace/regex.h"
#include "millrace/text.h"

/* NULL is JSONata's "nothing". */
typedef const mr_value *jn_value;

typedef struct {
    mr_arena *arena;
    const mr_jsonata_limits *limits;
    int64_t fuel;
    int64_t depth;
    uintptr_t stack_floor;
    int64_t base_bytes; /* The arena's size at the start, less what is held outside it. */
    int64_t base_time;  /* 0 until the clock is first read. */

    size_t at; /* The offset in the expression of what is being done. */
    jmp_buf *handler;
    const char *code;
    const char *cause;

    jn_value input;
    jn_value whole;       /* An input that is one context even if it is an array. */
    int64_t now;          /* 0 until it is asked for. */
    mr_str spare_text;    /* Room after the latest concatenation. */
    size_t long_searches; /* Of large objects; after a few they get indexes. */
    mr_table indexes;
    GHashTable *matchers; /* By regex. */
    GPtrArray *regexes;   /* Owns those that are compiled in this run. */
} jn_run;

void jn_run_start(jn_run *run, mr_arena *arena, const mr_jsonata_limits *limits);
/* False if `work` fails, leaving `code`, `cause` and `at`. */
bool jn_try(jn_run *run, void (*work)(jn_run *, void *), void *argument);
_Noreturn __attribute__((cold)) void jn_fail(jn_run *run, const char *code, const char *format, ...)
    MR_PRINTF(3, 4);
/* Fails if a limit is passed, or would be by so many more bytes. */
void jn_check_limits(jn_run *run, size_t more_bytes);

enum {
    JN_BYTES_A_STEP = 32
};

static inline void jn_spend(jn_run *run, size_t steps)
{
    run->fuel -= (int64_t)steps;
    if (MR_UNLIKELY(run->fuel < 0 || (uintptr_t)__builtin_frame_address(0) < run->stack_floor))
        jn_check_limits(run, 0);
}

static inline void *jn_alloc(jn_run *run, size_t size)
{
    run->fuel -= (int64_t)(size / JN_BYTES_A_STEP) + 1;
    if (MR_UNLIKELY(run->fuel < 0))
        jn_check_limits(run, size);
    return mr_arena_alloc(run->arena, size);
}

/* A copy in the arena of a struct with these initialisers. */
#define JN_NEW(run, type, ...)                                                                     \
    ((type *)memcpy(jn_alloc(run, sizeof(type)), &(type){__VA_ARGS__}, sizeof(type)))

/* For any struct with `items`, `count` and `capacity`. */
void *jn_grow(jn_run *run, const void *items, size_t count, size_t *capacity, size_t more,
              size_t item_size);
#define JN_RESERVE(run, list, more)                                                                \
    do {                                                                                           \
        if ((list)->capacity - (list)->count < (more))                                             \
            (list)->items = jn_grow(run, (list)->items, (list)->count, &(list)->capacity, more,    \
                                    sizeof *(list)->items);                                        \
    } while (0)
#define JN_PUSH(run, list, ...)                                                                    \
    do {                                                                                           \
        __typeof__(*(list)->items) jn_pushed = (__VA_ARGS__);                                      \
        JN_RESERVE(run, list, 1);                                                                  \
        (list)->items[(list)->count++] = jn_pushed;                                                \
    } while (0)
#define JN_LIST_OF(type)                                                                           \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

#endif
