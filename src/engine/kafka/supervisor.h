/* The runner's messenger: it sends documents to the source topic and follows their events. */
#ifndef MR_ENGINE_KAFKA_SUPERVISOR_H
#define MR_ENGINE_KAFKA_SUPERVISOR_H

#include "engine/lane/lane.h"

mr_status mr_supervisor_attach(mr_lane *lane, mr_error *err);

#endif
