/* The only code that links to ONNX Runtime. */
#include "onnx.h"

#include <onnxruntime_c_api.h>
#include <stdlib.h>

typedef enum {
    IDS,
    MASK,
    TYPES,
    POSITIONS,
    INPUT_KINDS
} input_kind;

static const char *const input_names[INPUT_KINDS] = {"input_ids", "attention_mask",
                                                     "token_type_ids", "position_ids"};

struct onnx_session {
    const OrtApi *api;
    OrtEnv *environment;
    OrtSessionOptions *options;
    OrtSession *session;
    OrtMemoryInfo *memory;
    OrtAllocator *allocator;
    bool takes[INPUT_KINDS];
    char *output;
};

static mr_status check(const OrtApi *api, OrtStatus *status, mr_status failure, mr_error *err)
{
    if (!status)
        return MR_OK;
    mr_fail(err, failure, "ONNX Runtime: %s", api->GetErrorMessage(status));
    api->ReleaseStatus(status);
    return failure;
}

#define TRY_OPENING(call) MR_TRY(check(s->api, s->api->call, MR_ERR_CONFIG, err))
#define TRY_RUNNING(call) MR_TRY(check(s->api, s->api->call, MR_ERR_DOCUMENT, err))

static mr_status find_inputs(onnx_session *s, mr_error *err)
{
    size_t count;
    TRY_OPENING(SessionGetInputCount(s->session, &count));
    for (size_t i = 0; i < count; i++) {
        char *name;
        TRY_OPENING(SessionGetInputName(s->session, i, s->allocator, &name));
        input_kind kind = IDS;
        while (kind < INPUT_KINDS && strcmp(name, input_names[kind]) != 0)
            kind++;
        if (kind == INPUT_KINDS)
            mr_fail(err, MR_ERR_CONFIG, "it takes the input '%s', so it is no text encoder", name);
        s->allocator->Free(s->allocator, name);
        if (kind == INPUT_KINDS)
            return MR_ERR_CONFIG;
        s->takes[kind] = true;
    }
    return MR_OK;
}

static mr_status load(onnx_session *s, const onnx_source *source, mr_error *err)
{
    /* Its errors reach the user through ours. */
    TRY_OPENING(CreateEnv(ORT_LOGGING_LEVEL_FATAL, "millrace", &s->environment));
    TRY_OPENING(DisableTelemetryEvents(s->environment));
    TRY_OPENING(GetAllocatorWithDefaultOptions(&s->allocator));
    TRY_OPENING(CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &s->memory));
    TRY_OPENING(CreateSessionOptions(&s->options));
    /* A batch on each core never waits for another core, as one batch on all of them does. */
    TRY_OPENING(SetIntraOpNumThreads(s->options, 1));
    /* It would keep a plan for every shape of batch. */
    TRY_OPENING(DisableMemPattern(s->options));
    if (source->graph.ptr) {
        TRY_OPENING(AddSessionConfigEntry(
            s->options, "session.model_external_initializers_file_folder_path", source->path));
        TRY_OPENING(CreateSessionFromArray(s->environment, source->graph.ptr, source->graph.len,
                                           s->options, &s->session));
    } else {
        TRY_OPENING(CreateSession(s->environment, source->path, s->options, &s->session));
    }
    TRY_OPENING(SessionGetOutputName(s->session, 0, s->allocator, &s->output));
    return find_inputs(s, err);
}

static void close_session(onnx_session *s)
{
    if (s->output)
        s->allocator->Free(s->allocator, s->output);
    s->api->ReleaseSession(s->session);
    s->api->ReleaseSessionOptions(s->options);
    s->api->ReleaseMemoryInfo(s->memory);
    s->api->ReleaseEnv(s->environment);
    free(s);
}

static mr_status open_session(const onnx_source *source, onnx_session **session, mr_error *err)
{
    const OrtApi *api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    if (!api)
        return mr_fail(err, MR_ERR_CONFIG, "ONNX Runtime %s is too old; run 'make models' again",
                       OrtGetApiBase()->GetVersionString());
    onnx_session *s = mr_alloc_apart(sizeof *s);
    s->api = api;
    mr_status status = load(s, source, err);
    if (status == MR_OK)
        *session = s;
    else
        close_session(s);
    return status;
}

static int64_t *input_data(const onnx_batch *batch, input_kind kind, mr_arena *arena)
{
    if (kind == IDS)
        return batch->ids;
    size_t count = batch->rows * batch->length;
    int64_t *data = mr_arena_alloc(arena, count * sizeof *data);
    for (size_t i = 0; i < count; i++)
        data[i] = kind == POSITIONS ? (int64_t)(i % batch->length) : kind == MASK;
    return data;
}

typedef struct {
    OrtValue *inputs[INPUT_KINDS];
    OrtValue *output;
    OrtTensorTypeAndShapeInfo *shape;
} tensors;

static mr_status read_output(const onnx_session *s, tensors *t, onnx_batch *batch, mr_arena *arena,
                             mr_error *err)
{
    ONNXTensorElementDataType type;
    size_t rank;
    int64_t shape[3] = {0};
    void *data;
    TRY_RUNNING(GetTensorTypeAndShape(t->output, &t->shape));
    TRY_RUNNING(GetTensorElementType(t->shape, &type));
    TRY_RUNNING(GetDimensionsCount(t->shape, &rank));
    TRY_RUNNING(GetDimensions(t->shape, shape, MR_COUNT(shape)));
    TRY_RUNNING(GetTensorMutableData(t->output, &data));
    if (type != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT || rank != 3 ||
        shape[0] != (int64_t)batch->rows || shape[1] != (int64_t)batch->length || shape[2] < 1)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "its first output, '%s', is not a row of float32 for each token", s->output);
    batch->width = (size_t)shape[2];
    size_t size = batch->rows * batch->length * batch->width * sizeof(float);
    batch->values = memcpy(mr_arena_alloc(arena, size), data, size);
    return MR_OK;
}

static mr_status infer(const onnx_session *s, tensors *t, onnx_batch *batch, mr_arena *arena,
                       mr_error *err)
{
    const int64_t shape[] = {(int64_t)batch->rows, (int64_t)batch->length};
    const char *names[INPUT_KINDS];
    size_t count = 0;
    for (input_kind kind = IDS; kind < INPUT_KINDS; kind++) {
        if (!s->takes[kind])
            continue;
        TRY_RUNNING(CreateTensorWithDataAsOrtValue(
            s->memory, input_data(batch, kind, arena),
            batch->rows * batch->length * sizeof(int64_t), shape, MR_COUNT(shape),
            ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, &t->inputs[count]));
        names[count++] = input_names[kind];
    }
    TRY_RUNNING(Run(s->session, NULL, names, (const OrtValue *const *)t->inputs, count,
                    (const char *const *)&s->output, 1, &t->output));
    return read_output(s, t, batch, arena, err);
}

static mr_status run(const onnx_session *s, onnx_batch *batch, mr_arena *arena, mr_error *err)
{
    tensors t = {0};
    mr_status status = infer(s, &t, batch, arena, err);
    for (size_t i = 0; i < INPUT_KINDS; i++)
        s->api->ReleaseValue(t.inputs[i]);
    s->api->ReleaseValue(t.output);
    s->api->ReleaseTensorTypeAndShapeInfo(t.shape);
    return status;
}

MR_API const onnx_interface mr_module_interface = {open_session, run, close_session};
