/* Allocating blocks that may be as large as a document. */
#ifndef MR_BASE_LARGE_BLOCK_H
#define MR_BASE_LARGE_BLOCK_H

#include <stddef.h>

/* As g_realloc. A block of megabytes gets huge pages, since faulting in its small ones would cost
   more than most stages do. */
void *mr_realloc_large(void *block, size_t size);

#endif
