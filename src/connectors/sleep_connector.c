/* SleepConnector: a pause between two connectors. */
#include "connectors/connectors.h"

typedef struct {
    int64_t milliseconds;
} sleep_connector;

static const mr_option options[] = {
    {.name = "duration",
     .type = MR_OPT_DURATION,
     .required = true,
     .min = "0",
     .help = "How long to wait: milliseconds, or a duration such as \"5 s\".",
     .offset = offsetof(sleep_connector, milliseconds)},
    {0},
};

static mr_status execute(void *self, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    const sleep_connector *connector = self;
    return mr_run_sleep(run, connector->milliseconds, err);
}

const mr_connector_def mr_connector_sleep = {
    .component =
        {
            MR_CONNECTOR_ABI,
            .name = "SleepConnector",
            .summary = "Wait before the next connector starts, and publish nothing.",
            .example = "duration: \"5 s\"",
            .options = options,
            .size = sizeof(sleep_connector),
        },
    .execute = execute,
    .pipeline_optional = true,
};
