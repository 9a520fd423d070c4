/* What every other header builds on: slices, arenas, buffers, errors and the log. */
#ifndef MILLRACE_BASE_H
#define MILLRACE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define MR_VERSION "0.1.0"

#define MR_API __attribute__((visibility("default")))
#define MR_PRINTF(format_index, first_argument)                                                    \
    __attribute__((format(printf, format_index, first_argument)))
#define MR_NOINLINE __attribute__((noinline))
#define MR_ALWAYS_INLINE inline __attribute__((always_inline))
#define MR_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define MR_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define MR_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Slices */

/* Borrowed bytes, not NUL-terminated. A NULL `ptr` means "absent", which differs from empty. */
typedef struct {
    const char *ptr;
    size_t len;
} mr_str;

typedef struct {
    const mr_str *items;
    size_t count;
} mr_str_list;

#define MR_STR(literal) ((mr_str){"" literal, sizeof(literal) - 1})
#define MR_STR_NONE ((mr_str){NULL, 0})
/* The two arguments of a "%.*s". */
#define MR_STR_ARG(s) (int)(s).len, (s).ptr ? (s).ptr : ""

static inline mr_str mr_str_from(const char *text)
{
    return (mr_str){text, text ? strlen(text) : 0};
}

static inline mr_str mr_str_between(const char *start, const char *end)
{
    return (mr_str){start, (size_t)(end - start)};
}

static inline bool mr_str_equal(mr_str a, mr_str b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool mr_str_starts_with(mr_str s, mr_str prefix)
{
    return s.len >= prefix.len && mr_str_equal((mr_str){s.ptr, prefix.len}, prefix);
}

/* Ignores the case of ASCII letters only. */
MR_API bool mr_str_equal_nocase(mr_str a, mr_str b);
MR_API bool mr_str_list_has(mr_str_list list, mr_str item);

/* Zeroed heap memory, for free(), that shares no cache line. What one thread writes for every
   record belongs in it, or it slows each thread that reads a neighbour. */
MR_API __attribute__((returns_nonnull)) void *mr_alloc_apart(size_t size);

/* The cores that this process may run on, within its container's CPU quota. */
MR_API int mr_usable_cores(void);

/* Arenas: allocation never fails (out of memory aborts) and nothing is freed singly. */

typedef struct mr_arena mr_arena;

MR_API mr_arena *mr_arena_new(void);
MR_API void mr_arena_free(mr_arena *arena);
/* Releases every allocation at once. */
MR_API void mr_arena_reset(mr_arena *arena);
MR_API size_t mr_arena_size(const mr_arena *arena);
/* Uninitialised, and aligned to 8 bytes. */
MR_API __attribute__((returns_nonnull)) void *mr_arena_alloc(mr_arena *arena, size_t size);
MR_API __attribute__((returns_nonnull)) void *mr_arena_zero(mr_arena *arena, size_t size);
/* These three results are followed by a NUL, so `ptr` is also a C string. */
MR_API mr_str mr_arena_copy(mr_arena *arena, mr_str s);
MR_API mr_str mr_arena_concat(mr_arena *arena, mr_str a, mr_str b);
MR_API mr_str mr_arena_printf(mr_arena *arena, const char *format, ...) MR_PRINTF(2, 3);

/* Buffers: growable heap bytes. A zeroed one is empty and ready. */

typedef struct {
    char *data;
    size_t len;
    size_t capacity;
} mr_buf;

MR_API void mr_buf_grow(mr_buf *buf, size_t extra);
MR_API void mr_buf_free(mr_buf *buf);
MR_API void mr_buf_printf(mr_buf *buf, const char *format, ...) MR_PRINTF(2, 3);

/* Returns room for `extra` bytes at the end. The caller adds what it wrote to `len`. */
static inline char *mr_buf_reserve(mr_buf *buf, size_t extra)
{
    if (MR_UNLIKELY(buf->capacity - buf->len <= extra))
        mr_buf_grow(buf, extra);
    return buf->data + buf->len;
}

static inline void mr_buf_append(mr_buf *buf, mr_str s)
{
    if (s.len)
        memcpy(mr_buf_reserve(buf, s.len), s.ptr, s.len);
    buf->len += s.len;
}

static inline void mr_buf_put(mr_buf *buf, char c)
{
    *mr_buf_reserve(buf, 1) = c;
    buf->len++;
}

static inline mr_str mr_buf_str(const mr_buf *buf)
{
    return (mr_str){buf->data ? buf->data : "", buf->len};
}

/* Errors */

typedef enum {
    MR_OK = 0,
    MR_ERR_DOCUMENT, /* One document, record or file is at fault; the run goes on. */
    MR_ERR_CONFIG,   /* A setting is at fault. */
    MR_ERR_FATAL,    /* The run cannot go on. */
    MR_ERR_STOPPED,  /* The run is ending: return this to the caller without further work. */
    MR_ERR_SERVICE,  /* A server refused or did not answer. Trying again may help. */
} mr_status;

#define MR_NO_REPLY (-1)

/* Filled in only when a call does not return MR_OK. */
typedef struct {
    mr_status status;
    /* These two are for MR_ERR_SERVICE. */
    int http_status;     /* MR_NO_REPLY when there is none. */
    int64_t retry_after; /* The milliseconds that the server asked for, or 0. */
    char message[1024];
} mr_error;

/* All return the error's status. The last puts "<text>: " before the message. */
MR_API __attribute__((cold)) mr_status mr_fail(mr_error *err, mr_status status, const char *format,
                                               ...) MR_PRINTF(3, 4);
MR_API __attribute__((cold)) mr_status mr_fail_service(mr_error *err, int http_status,
                                                       const char *format, ...) MR_PRINTF(3, 4);
MR_API __attribute__((cold)) mr_status mr_error_prefix(mr_error *err, const char *format, ...)
    MR_PRINTF(2, 3);

/* Returns from the calling function unless `call` gives MR_OK. */
#define MR_TRY(call)                                                                               \
    do {                                                                                           \
        mr_status mr_try_status = (call);                                                          \
        if (MR_UNLIKELY(mr_try_status != MR_OK))                                                   \
            return mr_try_status;                                                                  \
    } while (0)

/* A signal to give up, which any thread may test or wait on. NULL is one that never comes. */

typedef struct mr_cancel mr_cancel;

MR_API bool mr_cancel_is_set(const mr_cancel *cancel);
/* Ends early, with MR_ERR_STOPPED, when the signal comes. */
MR_API mr_status mr_cancel_sleep(mr_cancel *cancel, int64_t milliseconds, mr_error *err);
/* Sets `err` to MR_ERR_STOPPED and returns that. */
MR_API mr_status mr_stopped(mr_error *err);

/* The log: lines go to standard error with the run id and document id of the calling thread. */

typedef enum {
    MR_LOG_TRACE,
    MR_LOG_DEBUG,
    MR_LOG_INFO,
    MR_LOG_WARN,
    MR_LOG_ERROR,
} mr_log_level;

MR_API void mr_log(mr_log_level level, const char *logger, const char *format, ...) MR_PRINTF(3, 4);

#endif
