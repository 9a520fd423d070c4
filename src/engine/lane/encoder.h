/* Turning a finished document into an operation: overrides, deletions, filters and the backend's
 * bytes. */
#ifndef MR_ENGINE_LANE_ENCODER_H
#define MR_ENGINE_LANE_ENCODER_H

#include "engine/lane/lane.h"

struct mr_operation {
    mr_item item;
    size_t start;  /* While it is encoded: where its bytes begin in the buffer. */
    mr_str letter; /* Once the backend has refused it. */
};

typedef struct {
    const mr_run *run;
    const mr_indexer_plan *plan;
    bool sends; /* False in bypass and in a preview. */
    bool keeps_id;
    bool keeps_run_id;
} mr_encoder;

void mr_encoder_init(mr_encoder *encoder, const mr_run *run);
/* Adds an operation with the receipt of `origin` to `part`, changing `doc` on the way. On
   MR_ERR_DOCUMENT it adds nothing and fills in `failure`. */
mr_status mr_encode(const mr_encoder *encoder, mr_doc *doc, const mr_item *origin, mr_packet *part,
                    mr_failure *failure, mr_error *err);
/* A copy that borrows nothing; NULL for NULL. */
const mr_route *mr_route_copy(mr_arena *arena, const mr_route *route);

#endif
