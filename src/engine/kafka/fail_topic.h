/* The fail topic. A record's value is what failed, and a header has the rest of its dead letter. */
#ifndef MR_ENGINE_KAFKA_FAIL_TOPIC_H
#define MR_ENGINE_KAFKA_FAIL_TOPIC_H

#include "engine/job/job.h"

#define MR_LETTER_HEADER "millrace.letter"
/* What stands for a file in `replay`, before the name of a pipeline's fail topic. */
#define MR_TOPIC_SCHEME "kafka:"

typedef struct {
    mr_str id;
    mr_str cause;
    bool is_indexers;
    mr_str value; /* Absent for a null record. */
    mr_str header;
} mr_fail_record;

/* `letter` is one that this process wrote. The result is in `arena`, or borrowed from the letter.
 */
mr_fail_record mr_fail_record_from(mr_arena *arena, mr_str letter);

/* Puts a reader of the topic in place of the job's connectors, or adds to the job's problems. */
void mr_fail_topic_plan_replay(mr_job *job, const char *topic);

#endif
