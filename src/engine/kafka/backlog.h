/* Whether the workers' group has committed all that a run gave it, so that no repeat is to come. */
#ifndef MR_ENGINE_KAFKA_BACKLOG_H
#define MR_ENGINE_KAFKA_BACKLOG_H

#include "clients/kafka/admin.h"

typedef struct {
    /* Set these first. */
    mr_kafka_client *admin;
    mr_kafka_client *consumer; /* Any that has the group's id. */
    const char *topics[2];    /* The source, then the dest, which fills until the source is done. */
    mr_kafka_offsets *starts; /* Its own. Either set these, or call mr_backlog_start. */
    bool may_have_expired;    /* They are from long ago. */

    mr_kafka_offsets *ends; /* Of the first topic that is not cleared. */
    size_t cleared;
} mr_backlog;

/* Before the first document is sent. */
mr_status mr_backlog_start(mr_backlog *backlog, mr_error *err);
/* After the last is stored. False also while the broker cannot be asked. */
bool mr_backlog_is_cleared(mr_backlog *backlog);
void mr_backlog_free(mr_backlog *backlog);

#endif
