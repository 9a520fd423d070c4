/* Reading what OpenAI's reply headers say about waiting. */
#ifndef MR_STAGES_AI_RATE_LIMIT_H
#define MR_STAGES_AI_RATE_LIMIT_H

#include "millrace/http.h"

/* The milliseconds until the account can afford one more request of so many tokens; 0 if the
   headers do not say that it must wait. */
int64_t mr_rate_limit_wait(const mr_http_reply *reply, size_t tokens);
/* The milliseconds of `retry-after-ms`, or 0. */
int64_t mr_rate_limit_retry_after(const mr_http_reply *reply);

#endif
