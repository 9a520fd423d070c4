/* Failure, and the limits on time, memory and the stack. */
#include "formats/jsonata/runtime/run.h"

#include <inttypes.h>
#include <stdarg.h>

#include "base/clock.h"

enum {
    STEPS_BETWEEN_CHECKS = 1 << 13,
    STACK_BYTES = 6 << 20, /* Threads have 8 MiB or more. */
    LONGEST_CAUSE = 600,
};

void jn_run_start(jn_run *run, mr_arena *arena, const mr_jsonata_limits *limits)
{
    *run = (jn_run){.arena = arena,
                    .limits = limits,
                    .fuel = STEPS_BETWEEN_CHECKS,
                    .stack_floor = (uintptr_t)__builtin_frame_address(0) - STACK_BYTES,
                    .base_bytes = (int64_t)mr_arena_size(arena)};
}

bool jn_try(jn_run *run, void (*work)(jn_run *, void *), void *argument)
{
    jmp_buf handler;
    jmp_buf *outer = run->handler;
    run->handler = &handler;
    if (setjmp(handler)) {
        run->handler = outer;
        return false;
    }
    work(run, argument);
    run->handler = outer;
    return true;
}

void jn_fail(jn_run *run, const char *code, const char *format, ...)
{
    char cause[LONGEST_CAUSE];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    run->code = code;
    run->cause =
        mr_arena_copy(run->arena, (mr_str){cause, mr_utf8_valid_prefix(mr_str_from(cause))}).ptr;
    longjmp(*run->handler, 1);
}

void jn_check_limits(jn_run *run, size_t more_bytes)
{
    run->fuel = STEPS_BETWEEN_CHECKS;
    if ((uintptr_t)__builtin_frame_address(0) < run->stack_floor)
        jn_fail(run, "U1001", "the evaluation is nested too deeply for the stack");

    int64_t left = run->limits->bytes - ((int64_t)mr_arena_size(run->arena) - run->base_bytes);
    if (left < 0 || more_bytes > (uint64_t)left)
        jn_fail(run, "U1001", "the evaluation needs more than maxMemory (%" PRId64 " bytes)",
                run->limits->bytes);

    /* Processor time, so that a busy machine fails no document. */
    struct timespec clock;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &clock);
    int64_t now = clock.tv_sec * MR_SECOND + clock.tv_nsec;
    if (!run->base_time)
        run->base_time = now;
    if ((now - run->base_time) / MR_MILLISECOND >= run->limits->milliseconds)
        jn_fail(run, "U1001", "the evaluation took longer than timeout (%" PRId64 " ms)",
                run->limits->milliseconds);
}

void *jn_grow(jn_run *run, const void *items, size_t count, size_t *capacity, size_t more,
              size_t item_size)
{
    *capacity = MAX(MAX(2 * count, count + more), 64 / item_size);
    void *grown = jn_alloc(run, *capacity * item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}
