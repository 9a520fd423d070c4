/* What the optional module `onnx` offers: a text encoder, run by ONNX Runtime. */
#ifndef MR_MODULES_ONNX_H
#define MR_MODULES_ONNX_H

#include "millrace/base.h"

typedef struct onnx_session onnx_session;

typedef struct {
    const char *path; /* An ONNX file; or, with `graph`, the folder of its weights. */
    mr_str graph;
} onnx_source;

/* Sequences of one length, so that none is padded. */
typedef struct {
    int64_t *ids;
    size_t rows, length;
    /* Out: `width` numbers for each token, in the arena. */
    const float *values;
    size_t width;
} onnx_batch;

typedef struct {
    /* Fails with MR_ERR_CONFIG. */
    mr_status (*open)(const onnx_source *source, onnx_session **session, mr_error *err);
    /* Works on the calling thread alone; any number may call at once. Fails with MR_ERR_DOCUMENT.
     */
    mr_status (*run)(const onnx_session *session, onnx_batch *batch, mr_arena *arena,
                     mr_error *err);
    void (*close)(onnx_session *session);
} onnx_interface;

#endif
