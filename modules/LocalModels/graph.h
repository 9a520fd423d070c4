/* Writing an ONNX graph whose weights stay in a safetensors file. Values go by name. */
#ifndef MR_MODELS_GRAPH_H
#define MR_MODELS_GRAPH_H

#include "millrace/value.h"

typedef struct {
    mr_arena *arena;
    const char *file_name;
    const mr_value *tensors; /* The file's header. */
    size_t data_start, data_size;
    mr_buf body;
    size_t value_count;
    /* The first fault, which graph_finish reports. */
    const char *fault;
} graph;

/* These two fail with MR_ERR_CONFIG. The second follows every first that succeeded. */
mr_status graph_start(graph *g, mr_arena *arena, const char *safetensors_path, mr_error *err);
mr_status graph_finish(graph *g, const char *output, mr_str *model, mr_error *err);

bool graph_has_weight(const graph *g, const char *name);
/* As float32, less its first `skipped_rows`. */
const char *graph_weight(graph *g, const char *name, size_t skipped_rows);
/* An int64 for each token of each sequence. */
const char *graph_input(graph *g, const char *name);
const char *graph_integers(graph *g, const int64_t *values, size_t count);

/* Attributes, which may be joined end to end. */
mr_str graph_int(graph *g, const char *name, int64_t value);
mr_str graph_float(graph *g, const char *name, float value);
mr_str graph_ints(graph *g, const char *name, const int64_t *values, size_t count);

/* An operator of ONNX, or with "ms." before it one of ONNX Runtime. `inputs` ends with NULL. */
const char *graph_node(graph *g, const char *type, mr_str attributes, const char *const *inputs);
#define GRAPH_NODE(g, type, attributes, ...)                                                       \
    graph_node(g, type, attributes, (const char *const[]){__VA_ARGS__, NULL})

#endif
