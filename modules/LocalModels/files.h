/* The files of a model's folder. */
#ifndef MR_MODELS_FILES_H
#define MR_MODELS_FILES_H

#define WEIGHTS_FILE "model.safetensors"
/* In order of preference. One over 2 GB keeps its weights beside it, in NAME_data. */
#define ONNX_FILES "onnx/model.onnx", "model.onnx"
#define TOKENIZER_FILES "tokenizer.json", "tokenizer_config.json", "vocab.txt", "added_tokens.json"
#define POOLING_FILES                                                                              \
    "modules.json", "1_Pooling/config.json", "sentence_bert_config.json",                          \
        "config_sentence_transformers.json"

#endif
