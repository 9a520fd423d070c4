/* In external mode: a worker or an indexer that runs in the runner's process, as a run of its own.
 */
#ifndef MR_ENGINE_KAFKA_COMPANION_H
#define MR_ENGINE_KAFKA_COMPANION_H

#include "engine/kafka/plan.h"

typedef struct mr_companion mr_companion;

/* Its failure, now or later, aborts `run`. */
mr_companion *mr_companion_start(mr_run *run, mr_role role, mr_str pipeline);
/* These take NULL. It drains, unless `run` was aborted; the second waits for that. */
void mr_companion_dismiss(mr_companion *companion);
void mr_companion_free(mr_companion *companion);

#endif
