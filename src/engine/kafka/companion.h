/* In external mode: a worker and an indexer in the runner's process, each a run of its own. */
#ifndef MR_ENGINE_KAFKA_COMPANION_H
#define MR_ENGINE_KAFKA_COMPANION_H

#include "engine/kafka/plan.h"

typedef struct mr_companion mr_companion;

/* Zero for none. */
typedef struct {
    mr_companion *each[2];
} mr_companions;

/* In any other mode it starts none. Their failure aborts `run`. Free them even if this fails. */
mr_status mr_companions_start(mr_companions *companions, mr_run *run, mr_str pipeline,
                              mr_error *err);
/* They drain, unless `run` was aborted; the second waits for that. Both can be repeated. */
void mr_companions_dismiss(mr_companions *companions);
void mr_companions_free(mr_companions *companions);

#endif
