/*
 * Finding the record that crashes its worker, without counting the healthy ones.
 *
 * A reader commits a lease before it reads a stretch of a partition, and takes it back when it
 * leaves. Whoever finds a lease knows that its holder died with some of those records in hand. It
 * sends them through the stages one at a time, counting each attempt before it is made.
 */
#ifndef MR_ENGINE_KAFKA_GUARD_H
#define MR_ENGINE_KAFKA_GUARD_H

#include "engine/kafka/reader.h"

/* `has_cuts`: a stage may hold a document back until it is flushed. */
mr_guard *mr_guard_new(mr_reader *reader, const mr_settings *settings, bool has_cuts);
void mr_guard_free(mr_guard *guard);
/* Publishes the record, unless the member is losing its partitions. */
mr_status mr_guard_admit(mr_guard *guard, mr_partition *partition, mr_kafka_record *record,
                         mr_error *err);
/* From any thread: so many more records have been through all the stages. */
void mr_guard_pass(mr_guard *guard, uint32_t records);

#endif
