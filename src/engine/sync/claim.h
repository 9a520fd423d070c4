/*
 * Claims, which a ledger is made of. Each says that one version of a source document, found in one
 * unit, gave one id of the index. A document that gave none has a claim without an id.
 */
#ifndef MR_ENGINE_SYNC_CLAIM_H
#define MR_ENGINE_SYNC_CLAIM_H

#include <glib.h>
#include <xxhash.h>

#include "engine/sync/shelf.h"
#include "flow/packet.h"

/* These bits are stored. */
enum {
    MR_CLAIM_FIRST = 1 << 0,    /* Each document has one such, so they count documents. */
    MR_CLAIM_UNSURE = 1 << 1,   /* The index may hold something else: never skip its document. */
    MR_CLAIM_DELETION = 1 << 2, /* The document deleted the id. */
    MR_CLAIM_ROUTED = 1 << 3,   /* An index and a routing follow the id. */
    /* The journal has two more kinds of entry. */
    MR_CLAIM_UNIT_END = 1 << 4,   /* With a version as its fingerprint, and a time as its key. */
    MR_CLAIM_UNREADABLE = 1 << 5, /* Something in the unit never became a document. */
    /* Unsure, though nothing failed: a second worker took its document, and may have given other
       ids than the first. */
    MR_CLAIM_REPEATED = 1 << 6,
};

enum {
    MR_LEDGER_PARTS = 256 /* Claims are stored by a hash of their id, so rivals meet in one part. */
};

typedef struct {
    unsigned flags;
    uint64_t fingerprint; /* Of the document, its unit, and all that processed it. */
    uint64_t key;         /* Of the document's own id. */
    uint64_t unit;
    mr_str id;
    mr_str index;
    mr_str routing;
} mr_claim;

/* Makes it the claim of an operation, whose texts it borrows. */
void mr_claim_aim(mr_claim *claim, const mr_item *operation);
void mr_claim_write(mr_buf *out, const mr_claim *claim);
/* Takes one from the front of `bytes`, and borrows from them. */
mr_status mr_claim_read(mr_str *bytes, mr_claim *claim, mr_error *err);

typedef mr_status mr_claim_visitor(void *data, const mr_claim *claim, mr_error *err);
mr_status mr_claims_visit(mr_str bytes, mr_claim_visitor *visit, void *data, mr_error *err);
/* All that are stored under `kind`. `visit` must not use the shelf. */
mr_status mr_claims_scan(mr_shelf *shelf, mr_block_kind kind, mr_claim_visitor *visit, void *data,
                         mr_error *err);

static inline uint64_t mr_hash_text(mr_str text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text.ptr, text.len, seed);
}

static inline uint64_t mr_hash_pair(uint64_t one, uint64_t other)
{
    return XXH3_64bits((uint64_t[]){one, other}, 2 * sizeof one);
}

/* Random, and never 0. */
static inline uint64_t mr_new_token(void)
{
    return (uint64_t)g_random_int() << 32 | g_random_int() | 1;
}

/* The same for all claims to one id. */
static inline uint64_t mr_claim_target(const mr_claim *claim)
{
    if (!claim->id.len)
        return claim->fingerprint;
    return mr_hash_text(claim->id, claim->index.len ? mr_hash_text(claim->index, 0) : 0);
}

static inline bool mr_claim_is_write(const mr_claim *claim)
{
    return claim->id.len && !(claim->flags & MR_CLAIM_DELETION);
}

/* A hash as the key of a GHashTable. */
static inline void *mr_hash_as_pointer(uint64_t hash)
{
    return GSIZE_TO_POINTER(hash); // NOLINT(performance-no-int-to-ptr)
}

/* The ledger's encoding. A `take` that finds too few bytes leaves them absent. */

void mr_wire_add_word(mr_buf *out, uint64_t word);
void mr_wire_add_text(mr_buf *out, mr_str text);
uint64_t mr_wire_take_word(mr_str *bytes);
mr_str mr_wire_take_text(mr_str *bytes);
/* Fails if a `take` did. */
mr_status mr_wire_check(mr_str bytes, mr_error *err);

#endif
