#include "base/large_block.h"

#include <glib.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LEAST_FOR_HUGE_PAGES = 4 << 20
};

void *mr_realloc_large(void *block, size_t size)
{
    block = g_realloc(block, size);
    if (size >= LEAST_FOR_HUGE_PAGES) {
        /* The whole mapping: one that the advice split in two could not be grown in place. */
        size_t before = (uintptr_t)block % (uintptr_t)getpagesize();
        madvise((char *)block - before, before + malloc_usable_size(block), MADV_HUGEPAGE);
    }
    return block;
}
