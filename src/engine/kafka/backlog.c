#include "engine/kafka/backlog.h"

enum {
    ASK_MILLISECONDS = 2000
};

mr_status mr_backlog_start(mr_backlog *self, mr_error *err)
{
    const char *topics[] = {self->topics[0], self->topics[1], NULL};
    return mr_kafka_find_offsets(self->admin, topics, MR_KAFKA_ENDS, &self->starts, err);
}

static mr_status find_offsets(const mr_backlog *self, mr_kafka_edge edge, mr_kafka_offsets **found)
{
    const char *topics[] = {self->topics[self->cleared], NULL};
    return mr_kafka_find_offsets(self->admin, topics, edge, found, &(mr_error){0});
}

/* A partition that has not grown holds nothing of this run, and may have no reader at all. Nor
   will anybody commit records that have expired. */
static bool is_committed(const mr_backlog *self)
{
    g_autoptr(mr_kafka_offsets) beginnings = NULL;
    g_autoptr(mr_kafka_offsets) committed = RD(topic_partition_list_copy)(self->ends);
    if (self->may_have_expired && find_offsets(self, MR_KAFKA_BEGINNINGS, &beginnings) != MR_OK)
        return false;
    bool is_all =
        !committed->cnt || !RD(committed)(self->consumer->handle, committed, ASK_MILLISECONDS);
    for (int i = 0; is_all && i < committed->cnt; i++) {
        const rd_kafka_topic_partition_t *at = &committed->elems[i];
        int64_t end = mr_kafka_offset_of(self->ends, at);
        is_all = end == mr_kafka_offset_of(self->starts, at) || (!at->err && at->offset >= end) ||
                 (beginnings && end <= mr_kafka_offset_of(beginnings, at));
    }
    return is_all;
}

bool mr_backlog_is_cleared(mr_backlog *self)
{
    for (; self->cleared < MR_COUNT(self->topics); self->cleared++) {
        if ((!self->ends && find_offsets(self, MR_KAFKA_ENDS, &self->ends) != MR_OK) ||
            !is_committed(self))
            return false;
        g_clear_pointer(&self->ends, mr_kafka_offsets_free);
    }
    return true;
}

void mr_backlog_free(mr_backlog *self)
{
    g_clear_pointer(&self->starts, mr_kafka_offsets_free);
    g_clear_pointer(&self->ends, mr_kafka_offsets_free);
}
