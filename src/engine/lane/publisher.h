/* A publisher is the connector's, which fills packets, or a worker's, which acts at once. */
#ifndef MR_ENGINE_LANE_PUBLISHER_H
#define MR_ENGINE_LANE_PUBLISHER_H

#include "engine/lane/lane.h"

struct mr_publisher {
    mr_lane *lane;
    mr_arena *arena;
    mr_packer *packer; /* NULL in a worker's. */
    mr_status (*document)(mr_publisher *publisher, mr_doc *doc, mr_error *err);
    mr_status (*record)(mr_publisher *publisher, mr_source *source, const mr_record *record,
                        mr_error *err);
    mr_status (*failure)(mr_publisher *publisher, const mr_failure *failure, mr_error *err);
};

/* Decodes a record with this one of its source's locals, and dead-letters it if it is bad. */
static inline mr_status mr_decode(mr_publisher *publisher, mr_source *source, size_t local,
                                  const mr_record *record, mr_error *err)
{
    mr_status status =
        source->decoder->decode(source->state, &source->locals[local], record, publisher, err);
    return MR_UNLIKELY(status == MR_ERR_DOCUMENT)
               ? mr_publish_failure(publisher, source->name, record, err, err)
               : status;
}

#endif
