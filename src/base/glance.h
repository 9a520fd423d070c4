/* Telling texts apart without reading them through. */
#ifndef MR_BASE_GLANCE_H
#define MR_BASE_GLANCE_H

#include "millrace/base.h"

/* One bit of 64, chosen by the text's length and its first and last bytes. */
static inline uint64_t mr_str_glance(mr_str text)
{
    size_t ends = text.len ? 5U * (uint8_t)text.ptr[0] + (uint8_t)text.ptr[text.len - 1] : 0;
    return (uint64_t)1 << (11 * text.len + ends) % 64;
}

#endif
