/* Telling from stamped events when a document is done: all results of one attempt are reported. */
#ifndef MR_ENGINE_KAFKA_ATTEMPTS_H
#define MR_ENGINE_KAFKA_ATTEMPTS_H

#include <glib.h>

#include "engine/kafka/wire.h"

typedef struct {
    uint64_t of_type[MR_EVENT_DROP + 1]; /* CREATE counts children. */
} mr_tally;

typedef struct mr_attempt {
    struct mr_attempt *next;
    uint32_t number;
    uint32_t count; /* 0 until the last result has come. */
    uint32_t reported;
    GByteArray *seen;
    mr_tally tally;
} mr_attempt;

/* From any key for a document, to its list of attempts. */
GHashTable *mr_attempts_new(void);
/* Takes a FINISH, FAIL or DROP, and gives its attempt; NULL if it is a repeat. */
const mr_attempt *mr_attempts_take(GHashTable *attempts, void *document, const mr_stamp *stamp);

static inline bool mr_attempt_is_complete(const mr_attempt *attempt)
{
    return attempt->reported == attempt->count;
}

#endif
