/* Components that let the system tests watch and provoke the engine. */
#ifndef MR_TESTS_PROBES_H
#define MR_TESTS_PROBES_H

#include <stdio.h>

#include "millrace/codec.h"
#include "millrace/handler.h"
#include "millrace/indexer.h"
#include "millrace/stage.h"
#include "millrace/store.h"

/* One line on standard error, which the harness collects as an event. */
#define PROBE_EVENT(format, ...) (void)fprintf(stderr, "probe: " format "\n", __VA_ARGS__)
#define PROBE_OPTION(key, kind, owner, member)                                                     \
    {                                                                                              \
        .name = (key), .type = MR_OPT_##kind, .offset = offsetof(owner, member)                    \
    }

extern const mr_connector_def probe_connector;
extern const mr_handler_def probe_handler;
extern const mr_stage_def probe_stage;
extern const mr_stage_def probe_batch_stage;
extern const mr_stage_def probe_sql_stage;
extern const mr_codec_def probe_codec;
extern const mr_indexer_def probe_indexer;
extern const mr_store_def probe_store;

#endif
