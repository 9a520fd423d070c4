/* Signing an HTTP client's requests for AWS (Signature Version 4). */
#ifndef MILLRACE_AWS_H
#define MILLRACE_AWS_H

#include "millrace/http.h"

/* What mr_aws_options binds. */
typedef struct {
    mr_str region;
    mr_str service;
    mr_str profile;
    mr_str access_key_id;
    mr_str secret_access_key;
    mr_str session_token;
} mr_aws_settings;

MR_API extern const mr_option mr_aws_options[];

/*
 * From `prepare`, with `service` set; `key` is the block that holds the settings. Credentials are
 * looked for at the first request, as AWS's SDKs do, and renewed before they expire.
 */
MR_API void mr_http_sign_for_aws(mr_http *http, mr_setup *setup, const char *key,
                                 const mr_aws_settings *settings);

#endif
