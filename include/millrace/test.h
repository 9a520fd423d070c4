/*
 * Test mode: running a config, or one stage, inside a test program that links to libmillrace.
 *
 * Connectors and stages are the real ones, with one worker. The backend is bypassed, and failures
 * become events in place of dead letters. Tests may follow each other or run on several threads.
 */
#ifndef MILLRACE_TEST_H
#define MILLRACE_TEST_H

#include "millrace/run.h"

typedef enum {
    MR_EVENT_CREATE, /* A stage emitted the document. */
    MR_EVENT_FINISH,
    MR_EVENT_FAIL,
    MR_EVENT_DROP,
} mr_event_type;

typedef struct {
    mr_event_type type;
    const char *id;      /* "" for a record that failed before it had one. */
    const char *message; /* For a failure, its place and cause; otherwise "". */
} mr_event;

typedef struct {
    mr_doc *const *items;
    size_t count;
} mr_doc_list;

/* What came of one connector. The documents are copies, as they were at that point. */
typedef struct {
    const char *connector;
    mr_doc_list published;
    mr_doc_list sent; /* For indexing: before the indexer's filters and overrides. */
    const mr_event *events;
    size_t event_count;
} mr_test_record;

/* All that it points to lasts until mr_test_free. */
typedef struct {
    mr_run_result result;
    const char *report;            /* The config's errors and warnings, then the run's summary. */
    const mr_test_record *records; /* One for each connector; none if the config has errors. */
    size_t record_count;
} mr_test;

/* Runs a config, given as HOCON: `include "pipeline.conf"` tests a file. `components`, if not NULL,
   are added to the built-in ones: pass mr_plugin_components to test a plugin that is linked in. */
MR_API mr_test *mr_test_config(const mr_component *const *components, const char *hocon);
/* Puts documents, given as JSON objects one after another, through one stage, given as the keys of
   its block: "class: TrimWhitespace, fields: [a]". There is one record. */
MR_API mr_test *mr_test_stage(const mr_component *const *components, const char *stage,
                              const char *documents);
MR_API void mr_test_free(mr_test *test);

#endif
