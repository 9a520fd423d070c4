/* Writing a connector. */
#ifndef MILLRACE_CONNECTOR_H
#define MILLRACE_CONNECTOR_H

#include "millrace/publisher.h"

/* Only `execute` is required. An error from any phase fails the run. A preview calls only
   `execute` and `close`. */
typedef struct {
    mr_component component;
    mr_status (*pre_execute)(void *self, mr_run *run, mr_error *err);
    /* `publisher` is NULL when the connector has no pipeline. */
    mr_status (*execute)(void *self, mr_run *run, mr_publisher *publisher, mr_error *err);
    /* Runs once all documents have settled, even if some failed. */
    mr_status (*post_execute)(void *self, mr_run *run, mr_error *err);
    /* Runs last, whatever happened after `pre_execute` was reached. */
    mr_status (*close)(void *self, mr_error *err);
    /* Runs beside `execute`, and only when progress is shown: the total that its calls of
       mr_publisher_advance will reach, or 0 if that is unknown. */
    uint64_t (*measure)(const void *self, mr_run *run);
    /* Without this, a config that gives the connector no pipeline is refused. */
    bool pipeline_optional;
} mr_connector_def;

#define MR_CONNECTOR_ABI MR_COMPONENT_ABI(mr_connector_def, MR_CONNECTOR)

/* From `prepare`: the `docIdPrefix` that this connector or file handler must put before its ids.
   A handler without one of its own takes its connector's. Never absent. */
MR_API mr_str mr_setup_id_prefix(const mr_setup *setup);

#endif
