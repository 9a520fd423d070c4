/* A source: a decoder and its state, kept alive by the packets that hold its records. */
#ifndef MR_FLOW_SOURCE_H
#define MR_FLOW_SOURCE_H

#include <stdatomic.h>

#include "millrace/publisher.h"

struct mr_source {
    atomic_size_t references;
    char *name;
    const mr_decoder *decoder;
    void *state;
    size_t local_count;
    void *locals[]; /* One for each worker that may decode it. */
};

mr_source *mr_source_new(const char *name, const mr_decoder *decoder, void *state, size_t workers);
mr_source *mr_source_retain(mr_source *source);

#endif
