/* The graph of a BERT-family model that comes as weights alone, with no ONNX file. */
#ifndef MR_MODELS_ENCODER_H
#define MR_MODELS_ENCODER_H

#include "millrace/value.h"

/* `config` is the model's config.json. Fails with MR_ERR_CONFIG for another architecture. */
mr_status encoder_check(const mr_value *config, mr_error *err);
/* The graph gives each token's hidden state or, when it `classifies`, its score for each label. */
mr_status encoder_graph(mr_arena *arena, const mr_value *config, const char *safetensors_path,
                        bool classifies, mr_str *model, mr_error *err);
/* The most tokens that the model has positions for; 0 if its config does not say. */
int64_t encoder_positions(const mr_value *config);

#endif
