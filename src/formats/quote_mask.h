/* From the places of quotes to the text between them. */
#ifndef MR_FORMATS_QUOTE_MASK_H
#define MR_FORMATS_QUOTE_MASK_H

#include "millrace/base.h"

/* The bits from each opening quote up to, but without, its closing one. */
static MR_ALWAYS_INLINE uint64_t mr_quoted_mask(uint64_t quotes, bool starts_open)
{
    for (unsigned shift = 1; shift < 64; shift *= 2)
        quotes ^= quotes << shift;
    return quotes ^ -(uint64_t)starts_open;
}

#endif
