/*
 * A service's part in sync. Whoever sends a synced document's operations to the backend first
 * stores their claims in the pipeline's journal topic, so the runner learns every id that can be in
 * the index, whatever dies and when.
 */
#ifndef MR_ENGINE_KAFKA_SCRIBE_H
#define MR_ENGINE_KAFKA_SCRIBE_H

#include "engine/kafka/link.h"
#include "engine/sync/claim.h"

typedef struct mr_scribe mr_scribe;

mr_scribe *mr_scribe_new(mr_link *link);
/* After the link's producer has stopped. Takes NULL too. */
void mr_scribe_free(mr_scribe *scribe);
/* The inner messenger's take_part, but a part comes only once its claims are stored. */
mr_take mr_scribe_take_part(mr_scribe *scribe, int64_t deadline, mr_packet **part);

/* What a record of the topic is a list of. */
typedef struct {
    uint64_t pass; /* These two are from the document's mr_sync_stamp. */
    uint32_t entry;
    uint32_t attempt;
    mr_claim claim;
} mr_remote_claim;

typedef mr_status mr_remote_claim_visitor(void *data, mr_remote_claim *claim, mr_error *err);
/* A record that is not one of ours, of this version, has none. */
mr_status mr_remote_claims_visit(mr_str record, mr_remote_claim_visitor *visit, void *data,
                                 mr_error *err);

#endif
