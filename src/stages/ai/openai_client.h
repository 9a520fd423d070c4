/* Calls to an OpenAI-compatible /embeddings, and what each kind of failure means for the run. */
#ifndef MR_STAGES_AI_OPENAI_CLIENT_H
#define MR_STAGES_AI_OPENAI_CLIENT_H

#include <stdatomic.h>

#include "millrace/embed.h"
#include "millrace/http.h"

/* All of a stage's threads share one. */
typedef struct {
    mr_http *http;
    const char *path;
    mr_str body_start; /* The request up to the list of inputs. */
    size_t dimensions; /* Those asked for, or 0. */
    int64_t retry_timeout;
    mr_cancel *cancel;
    /* Milliseconds of the monotonic clock. */
    _Atomic int64_t resume_at;
    _Atomic int64_t succeeded_at; /* 0 before the first success. */
    _Atomic int64_t warned_at;
} mr_openai_client;

/* As a model's `embed`. */
mr_status mr_openai_embed(mr_openai_client *client, mr_embed_call *call, mr_error *err);

#endif
