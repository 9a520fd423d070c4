#include "engine/kafka/backlog.h"

enum {
    ASK_MILLISECONDS = 2000
};

mr_status mr_backlog_start(mr_backlog *self, mr_error *err)
{
    for (size_t i = 0; i < MR_COUNT(self->topics); i++)
        MR_TRY(mr_kafka_topic_ends(self->admin, self->topics[i], &self->starts[i], err));
    return MR_OK;
}

/* A partition that has not grown holds nothing of this run, and may have no reader at all. */
static bool is_committed(const mr_backlog *self, mr_kafka_offsets *starts, mr_kafka_offsets *ends)
{
    mr_kafka_offsets *committed = RD(topic_partition_list_copy)(ends);
    bool is_all = !ends->cnt || !RD(committed)(self->consumer->handle, committed, ASK_MILLISECONDS);
    for (int i = 0; is_all && i < committed->cnt; i++) {
        const rd_kafka_topic_partition_t *at = &committed->elems[i];
        const rd_kafka_topic_partition_t *start =
            RD(topic_partition_list_find)(starts, at->topic, at->partition);
        int64_t end = RD(topic_partition_list_find)(ends, at->topic, at->partition)->offset;
        is_all = end == (start ? start->offset : 0) || (!at->err && at->offset >= end);
    }
    RD(topic_partition_list_destroy)(committed);
    return is_all;
}

bool mr_backlog_is_cleared(mr_backlog *self)
{
    for (mr_error err; self->cleared < MR_COUNT(self->topics); self->cleared++) {
        size_t i = self->cleared;
        if (!self->ends[i] &&
            mr_kafka_topic_ends(self->admin, self->topics[i], &self->ends[i], &err) != MR_OK)
            return false;
        if (!is_committed(self, self->starts[i], self->ends[i]))
            return false;
    }
    return true;
}

void mr_backlog_free(mr_backlog *self)
{
    for (size_t i = 0; i < MR_COUNT(self->topics); i++) {
        if (self->starts[i])
            RD(topic_partition_list_destroy)(self->starts[i]);
        if (self->ends[i])
            RD(topic_partition_list_destroy)(self->ends[i]);
    }
}
