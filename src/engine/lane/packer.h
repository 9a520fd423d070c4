/* The connector's publisher: it issues receipts, fills packets and holds the connector back. */
#ifndef MR_ENGINE_LANE_PACKER_H
#define MR_ENGINE_LANE_PACKER_H

#include "engine/lane/lane.h"

mr_packer *mr_packer_new(mr_lane *lane);
void mr_packer_free(mr_packer *packer);
mr_publisher *mr_packer_publisher(mr_packer *packer);
void mr_packer_checkpoint(mr_packer *packer, mr_checkpoint_fn settled, void *data);
void mr_packer_position(mr_packer *packer, bool flush, mr_checkpoint_fn settled, void *data);
/* With a ledger: the unit of all that follows; and a mark that is to settle as a record would. */
void mr_packer_enter_unit(mr_packer *packer, uint64_t unit);
void mr_packer_mark(mr_packer *packer, mr_mark mark, mr_str text);
/* From the runner's thread, now and then: sends what an idle connector left in its packet. */
void mr_packer_nudge(mr_packer *packer);
/* Sends the last packet. */
void mr_packer_finish(mr_packer *packer);

/* How many items make a packet that is worth handing over yet lets the workers share the load. */
size_t mr_segment_packet_items(const mr_segment *segment);

#endif
