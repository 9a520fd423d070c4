/* Downloading a model from Hugging Face, or from the mirror that HF_ENDPOINT names. */
#ifndef MR_MODELS_HUB_H
#define MR_MODELS_HUB_H

#include "millrace/http.h"

/* Whether the text has the form `owner/name`. */
bool hub_is_model_name(mr_str text);
/* From `prepare`. NULL if an error was reported. */
mr_http *hub_setup(mr_setup *setup);

typedef struct {
    mr_http *http;
    const char *name;
    const char *revision;
    const char *onnx_file; /* Optional: the user's choice among the model's ONNX files. */
    mr_cancel *cancel;
} hub_request;

/* Creates `folder`, which appears whole or not at all. */
mr_status hub_download(const hub_request *request, const char *folder, mr_error *err);
void hub_remove(const char *folder);

#endif
