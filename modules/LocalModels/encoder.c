/* BERT and its relatives, as ONNX operators. Batches are never padded, so there is no mask. */
#include "encoder.h"

#include <glib.h>
#include <math.h>

#include "graph.h"
#include "millrace/text.h"
#include "settings.h"

#define PLAIN MR_STR("")

/* What a family calls its settings and weights. */
typedef struct {
    const char *layers, *heads, *width, *activation;
    const char *layer, *query, *key, *value, *mix, *mix_norm, *expand, *contract, *contract_norm;
} naming;

static const naming bert = {
    "num_hidden_layers",
    "num_attention_heads",
    "hidden_size",
    "hidden_act",
    "encoder.layer",
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
};

static const naming distilbert = {
    "n_layers",          "n_heads",           "dim",
    "activation",        "transformer.layer", "attention.q_lin",
    "attention.k_lin",   "attention.v_lin",   "attention.out_lin",
    "sa_layer_norm",     "ffn.lin1",          "ffn.lin2",
    "output_layer_norm",
};

typedef struct {
    const char *type;
    const naming *names;      /* NULL for one that needs an ONNX file. */
    const char *prefix;       /* Before the encoder's weights, in a model that has a head. */
    bool counts_from_padding; /* Its first position follows the padding token's id. */
} architecture;

static const architecture architectures[] = {
    {"bert", &bert, "bert."},
    {"camembert", &bert, "roberta.", true},
    {"distilbert", &distilbert, "distilbert."},
    {"mpnet", NULL, NULL, true},
    {"roberta", &bert, "roberta.", true},
    {"xlm-roberta", &bert, "roberta.", true},
};

static architecture architecture_of(const mr_value *config)
{
    for (size_t i = 0; i < MR_COUNT(architectures); i++) {
        if (setting_is(config, "model_type", architectures[i].type))
            return architectures[i];
    }
    return (architecture){0};
}

static int64_t first_position(const mr_value *config)
{
    int64_t padding = CLAMP(setting_int(config, "pad_token_id", 1), 0, INT32_MAX);
    return architecture_of(config).counts_from_padding ? padding + 1 : 0;
}

int64_t encoder_positions(const mr_value *config)
{
    int64_t positions = setting_int(config, "max_position_embeddings", 0);
    return positions > 0 ? positions - first_position(config) : 0;
}

static mr_status refuse(const mr_value *config, const char *key, mr_error *err)
{
    return mr_fail(err, MR_ERR_CONFIG,
                   "its %s is '%s', which runs only from an ONNX file, and it has none; make one "
                   "with 'optimum-cli export onnx'",
                   key, mr_text_excerpt(setting_text(config, key)).text);
}

mr_status encoder_check(const mr_value *config, mr_error *err)
{
    const naming *names = architecture_of(config).names;
    if (!names)
        return refuse(config, "model_type", err);
    if (!setting_is(config, names->activation, "gelu"))
        return refuse(config, names->activation, err);
    if (setting(config, "position_embedding_type") &&
        !setting_is(config, "position_embedding_type", "absolute"))
        return refuse(config, "position_embedding_type", err);
    int64_t heads = setting_int(config, names->heads, 0);
    if (heads < 1 || setting_int(config, names->width, 0) < heads ||
        setting_int(config, names->layers, 0) < 1)
        return mr_fail(err, MR_ERR_CONFIG, "config.json lacks %s, %s or %s", names->layers,
                       names->heads, names->width);
    return MR_OK;
}

typedef struct {
    graph g;
    const mr_value *config;
    const naming *names;
    const char *scope; /* What the names of weights start with. */
} builder;

static const char *full_name(builder *b, const char *module, const char *part)
{
    return mr_arena_printf(b->g.arena, "%s%s.%s", b->scope, module, part).ptr;
}

static const char *weight(builder *b, const char *module, const char *part)
{
    return graph_weight(&b->g, full_name(b, module, part), 0);
}

static const char *product(builder *b, const char *x, const char *module)
{
    return GRAPH_NODE(&b->g, "ms.FusedMatMul", graph_int(&b->g, "transB", 1), x,
                      weight(b, module, "weight"));
}

static const char *add(builder *b, const char *x, const char *y)
{
    return GRAPH_NODE(&b->g, "Add", PLAIN, x, y);
}

static const char *linear(builder *b, const char *x, const char *module)
{
    return add(b, product(b, x, module), weight(b, module, "bias"));
}

static const char *layer_norm(builder *b, const char *x, const char *module)
{
    const mr_value *given = setting(b->config, "layer_norm_eps");
    float epsilon = given ? mr_value_as_float(given) : 1e-12F;
    bool is_old = graph_has_weight(&b->g, full_name(b, module, "gamma"));
    return GRAPH_NODE(&b->g, "LayerNormalization", graph_float(&b->g, "epsilon", epsilon), x,
                      weight(b, module, is_old ? "gamma" : "weight"),
                      weight(b, module, is_old ? "beta" : "bias"));
}

static const char *look_up(builder *b, const char *table, const char *input, int64_t first_row)
{
    return GRAPH_NODE(&b->g, "Gather", PLAIN,
                      graph_weight(&b->g, full_name(b, table, "weight"), (size_t)first_row),
                      graph_input(&b->g, input));
}

static const char *embeddings(builder *b)
{
    const char *x = look_up(b, "embeddings.word_embeddings", "input_ids", 0);
    if (b->names == &bert)
        x = add(b, x, look_up(b, "embeddings.token_type_embeddings", "token_type_ids", 0));
    const char *positions =
        look_up(b, "embeddings.position_embeddings", "position_ids", first_position(b->config));
    return layer_norm(b, add(b, x, positions), "embeddings.LayerNorm");
}

static const char *reshape(builder *b, const char *x, const int64_t *shape, size_t rank)
{
    return GRAPH_NODE(&b->g, "Reshape", PLAIN, x, graph_integers(&b->g, shape, rank));
}

static const char *transpose(builder *b, const char *x, const int64_t axes[4])
{
    return GRAPH_NODE(&b->g, "Transpose", graph_ints(&b->g, "perm", axes, 4), x);
}

/* In plain operators: the runtime's fused ones are about a tenth slower on a CPU. */
static const char *attention(builder *b, const char *x)
{
    static const int64_t by_head[] = {0, 2, 1, 3}, by_head_transposed[] = {0, 2, 3, 1};
    int64_t heads = setting_int(b->config, b->names->heads, 1);
    float head_width = (float)setting_int(b->config, b->names->width, 1) / (float)heads;
    const int64_t apart[] = {0, 0, heads, -1}, together[] = {0, 0, -1};

    const char *query = reshape(b, linear(b, x, b->names->query), apart, 4);
    const char *key = reshape(b, linear(b, x, b->names->key), apart, 4);
    const char *value = reshape(b, linear(b, x, b->names->value), apart, 4);
    query = transpose(b, query, by_head);
    key = transpose(b, key, by_head_transposed);
    value = transpose(b, value, by_head);
    const char *scores = GRAPH_NODE(&b->g, "ms.FusedMatMul",
                                    graph_float(&b->g, "alpha", 1 / sqrtf(head_width)), query, key);
    const char *shares = GRAPH_NODE(&b->g, "Softmax", PLAIN, scores);
    const char *mixed = transpose(b, GRAPH_NODE(&b->g, "MatMul", PLAIN, shares, value), by_head);
    return linear(b, reshape(b, mixed, together, 3), b->names->mix);
}

static const char *layer(builder *b, const char *x)
{
    x = layer_norm(b, add(b, attention(b, x), x), b->names->mix_norm);
    const char *wide = GRAPH_NODE(&b->g, "ms.BiasGelu", PLAIN, product(b, x, b->names->expand),
                                  weight(b, b->names->expand, "bias"));
    return layer_norm(b, add(b, linear(b, wide, b->names->contract), x), b->names->contract_norm);
}

mr_status encoder_graph(mr_arena *arena, const mr_value *config, const char *safetensors_path,
                        bool classifies, mr_str *model, mr_error *err)
{
    MR_TRY(encoder_check(config, err));
    architecture kind = architecture_of(config);
    builder b = {.config = config, .names = kind.names};
    MR_TRY(graph_start(&b.g, arena, safetensors_path, err));
    const char *root =
        graph_has_weight(&b.g, "embeddings.word_embeddings.weight") ? "" : kind.prefix;
    b.scope = root;
    const char *x = embeddings(&b);
    int64_t layers = setting_int(config, b.names->layers, 0);
    for (int64_t i = 0; i < layers && !b.g.fault; i++) {
        b.scope = mr_arena_printf(arena, "%s%s.%" G_GINT64_FORMAT ".", root, b.names->layer, i).ptr;
        x = layer(&b, x);
    }
    b.scope = "";
    return graph_finish(&b.g, classifies ? linear(&b, x, "classifier") : x, model, err);
}
