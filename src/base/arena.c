/* Arenas: bump allocation from a list of chunks. */
#include <glib.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/large_block.h"
#include "base/spares.h"
#include "millrace/base.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>

/* Here since every program links this file. GCC 12's leak checker crashes on the thread-local
   storage of JavaScriptCore, and does not look into its heap for pointers. */
MR_API const char *__asan_default_options(void)
{
    return "intercept_tls_get_addr=0:print_suppressions=0";
}

MR_API const char *__lsan_default_suppressions(void)
{
    return "leak:libjavascriptcoregtk";
}
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#endif

enum {
    FIRST_CHUNK = 8 << 10,
    LARGEST_CHUNK = 64 << 10, /* Also the most that a reset keeps. */
};

typedef struct chunk {
    struct chunk *older;
    size_t size;
    char bytes[];
} chunk;

struct mr_arena {
    char *next;
    char *end;
    chunk *newest;
    size_t older_bytes;
};

static mr_spares full_chunks = MR_SPARES(512);

void *mr_alloc_apart(size_t size)
{
    enum {
        LINE_PAIR = 128
    }; /* Processors fetch lines in pairs. */
    size = (size / LINE_PAIR + 1) * LINE_PAIR;
    void *memory = aligned_alloc(LINE_PAIR, size);
    if (!memory)
        g_error("cannot allocate %zu bytes", size);
    return memset(memory, 0, size);
}

static void start_chunk(mr_arena *arena, chunk *fresh)
{
    arena->newest = fresh;
    arena->next = fresh->bytes;
    arena->end = fresh->bytes + fresh->size;
    ASAN_POISON_MEMORY_REGION(fresh->bytes, fresh->size);
}

static chunk *new_chunk(size_t size, chunk *older)
{
    chunk *fresh = size == LARGEST_CHUNK ? mr_spares_take(&full_chunks) : NULL;
    if (!fresh)
        fresh = mr_realloc_large(NULL, sizeof *fresh + size);
    ASAN_UNPOISON_MEMORY_REGION(fresh->bytes, size);
    fresh->older = older;
    fresh->size = size;
    return fresh;
}

static MR_NOINLINE void free_chunks(chunk *list)
{
    while (list) {
        chunk *older = list->older;
        ASAN_POISON_MEMORY_REGION(list->bytes, list->size);
        if (list->size != LARGEST_CHUNK || !mr_spares_keep(&full_chunks, list))
            g_free(list);
        list = older;
    }
}

mr_arena *mr_arena_new(void)
{
    mr_arena *arena = mr_alloc_apart(sizeof *arena);
    start_chunk(arena, new_chunk(FIRST_CHUNK, NULL));
    return arena;
}

void mr_arena_free(mr_arena *arena)
{
    if (arena)
        free_chunks(arena->newest);
    free(arena);
}

void mr_arena_reset(mr_arena *arena)
{
    if (MR_UNLIKELY(arena->newest->older != NULL)) {
        free_chunks(arena->newest->older);
        arena->newest->older = NULL;
        arena->older_bytes = 0;
    }
    start_chunk(arena, arena->newest);
}

size_t mr_arena_size(const mr_arena *arena)
{
    return arena->older_bytes + (size_t)(arena->next - arena->newest->bytes);
}

static MR_NOINLINE void *alloc_in_new_chunk(mr_arena *arena, size_t size)
{
    chunk *newest = arena->newest;
    if (size > LARGEST_CHUNK / 2) {
        /* It gets a chunk of its own, behind the one being filled. */
        newest->older = new_chunk(size, newest->older);
        arena->older_bytes += size;
        return newest->older->bytes;
    }
    arena->older_bytes = mr_arena_size(arena);
    start_chunk(arena, new_chunk(MIN(2 * MAX(newest->size, size), LARGEST_CHUNK), newest));
    arena->next += size;
    return arena->newest->bytes;
}

void *mr_arena_alloc(mr_arena *arena, size_t size)
{
    size_t aligned = (size + 7) & ~(size_t)7;
    char *memory = arena->next;
    if (MR_LIKELY(aligned <= (size_t)(arena->end - memory)))
        arena->next = memory + aligned;
    else
        memory = alloc_in_new_chunk(arena, aligned);
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *mr_arena_zero(mr_arena *arena, size_t size)
{
    return memset(mr_arena_alloc(arena, size), 0, size);
}

mr_str mr_arena_concat(mr_arena *arena, mr_str a, mr_str b)
{
    char *joined = mr_arena_alloc(arena, a.len + b.len + 1);
    if (a.len)
        memcpy(joined, a.ptr, a.len);
    if (b.len)
        memcpy(joined + a.len, b.ptr, b.len);
    joined[a.len + b.len] = '\0';
    return (mr_str){joined, a.len + b.len};
}

mr_str mr_arena_copy(mr_arena *arena, mr_str s)
{
    return mr_arena_concat(arena, s, MR_STR_NONE);
}

mr_str mr_arena_printf(mr_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return mr_arena_copy(arena, mr_str_from(text));
}
