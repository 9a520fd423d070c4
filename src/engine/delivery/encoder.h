/* Turning a finished document into an operation: overrides, deletions, filters and the backend's
   bytes. It runs on the workers. */
#ifndef MR_ENGINE_DELIVERY_ENCODER_H
#define MR_ENGINE_DELIVERY_ENCODER_H

#include "engine/delivery/operation.h"

typedef struct mr_encoder {
    const mr_run *run;
    const mr_indexer_plan *plan;
    bool sends; /* False in bypass and in a preview. */
    bool routes;
    bool reshapes; /* It may change more of a document than its reserved fields. */
    bool keeps_id;
    bool keeps_run_id;
} mr_encoder;

void mr_encoder_init(mr_encoder *encoder, const mr_run *run);
/* Adds an operation with the receipt of `origin` to `part`, changing `doc` on the way. On
   MR_ERR_DOCUMENT it adds nothing and fills in `failure`. */
mr_status mr_encode(const mr_encoder *encoder, mr_doc *doc, const mr_item *origin, mr_packet *part,
                    mr_failure *failure, mr_error *err);

#endif
