/* A model that runs on this machine: where it comes from, its tokenizer and its network. */
#ifndef MR_MODELS_MODEL_H
#define MR_MODELS_MODEL_H

#include "../onnx/onnx.h"
#include "millrace/http.h"
#include "millrace/stage.h"
#include "tokenizer/tokenizer.h"

typedef struct {
    mr_str name;
    mr_str revision;
    mr_str store;
    mr_str onnx_file;
    int64_t max_tokens;
    /* From model_prepare. */
    const onnx_interface *onnx;
    const char *folder; /* Absolute. */
    mr_http *hub;       /* NULL for a folder of the user's. */
} model_source;

/* For an MR_OPT_GROUP row. */
extern const mr_option model_options[];
void model_prepare(model_source *source, mr_setup *setup);
/* Adds the keys that name the same model from any folder. */
void model_describe(const model_source *source, mr_builder *keys);

/* Once open it does not change, so threads may share it. */
typedef struct {
    const model_source *source;
    mr_arena *arena;
    const mr_value *config;
    const char *network_file;
    tokenizer *tokenizer;
    onnx_session *session;
    size_t text_tokens; /* The most that a sequence holds, less the frame. */
    size_t width;       /* The numbers that it gives for each token. */
} model;

typedef enum {
    GIVES_STATES,
    GIVES_LABELS
} model_output;

/* Downloads the model if need be. model_close follows, whether or not this succeeds. */
mr_status model_open(model *m, const model_source *source, model_output output, mr_run *run,
                     mr_error *err);
void model_close(model *m);
/* Names the model in an error from opening it, and makes that one which stops the run. */
mr_status model_refuse(const model_source *source, mr_error *err);
/* A digest of the files that decide its results. */
mr_str model_digest(const model *m);

/* The length of a sequence of this many tokens, with its frame. */
size_t model_length(const model *m, size_t tokens);
/* Runs `count` lists of tokens, all of one length. */
mr_status model_run(const model *m, const token_list *const *rows, size_t count, mr_arena *arena,
                    onnx_batch *batch, mr_error *err);

extern const mr_stage_def local_embed_stage, recognize_entities_stage;

#endif
