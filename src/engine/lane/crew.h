/* A crew: the instances of a stage at a cut, and any threads of their own that they run on. */
#ifndef MR_ENGINE_LANE_CREW_H
#define MR_ENGINE_LANE_CREW_H

#include "engine/lane/lane.h"

typedef struct mr_crew mr_crew;

mr_crew *mr_crew_new(mr_lane *lane, const mr_stage_plan *plan);
mr_status mr_crew_start(mr_crew *crew, mr_error *err);
void mr_crew_spawn(mr_crew *crew);
void mr_crew_free(mr_crew *crew);

/* The most batches to submit at once, and the most documents to put in the next. */
size_t mr_crew_capacity(const mr_crew *crew);
size_t mr_crew_batch_size(const mr_crew *crew);
void mr_crew_submit(mr_crew *crew, mr_batch *batch);
/* Its threads end once they have done what was submitted. */
void mr_crew_dismiss(mr_crew *crew);

#endif
