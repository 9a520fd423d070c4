/*
 * A voyage: the documents that one pass of a sync sends into one pipeline's topics. The ledger has
 * it from before the first leaves until all their claims are in the journal, so a run that finds
 * one knows that records of an earlier run may still be on their way.
 */
#ifndef MR_ENGINE_KAFKA_VOYAGE_H
#define MR_ENGINE_KAFKA_VOYAGE_H

#include "engine/kafka/link.h"
#include "engine/sync/tracker.h"

typedef struct {
    uint64_t pass;
    mr_str run_id;
    mr_str pipeline;
    const char *source;
    const char *dest;
    const char *events;
    const char *journal;
    mr_kafka_offsets *starts; /* Where those four ended before it. */
} mr_voyage;

/* Before a synced lane's first document. A pipeline's later connectors join the same voyage. */
mr_status mr_voyage_begin(mr_link *link, const char *event_topic, mr_error *err);
/* Gives those in the ledger, whose arena has their texts. Free the array even if this fails. */
mr_status mr_voyages_load(mr_ledger *ledger, GArray **voyages, mr_error *err);

/* landing.c */

/* After a whole pass: takes the claims of its voyages into the journal. */
mr_status mr_voyages_land(mr_tracker *tracker, mr_error *err);
/* The same before a run, for those of one that was cut short. It first waits for their records,
   and learns from their events which documents need not be sent again. */
mr_status mr_voyages_recover(mr_tracker *tracker, mr_error *err);

#endif
