/* The few messages of onnx.proto that a graph needs, in Protocol Buffers' wire format. */
#include "graph.h"

#include <glib.h>

#include "settings.h"

enum {
    MODEL_IR_VERSION = 1,
    MODEL_GRAPH = 7,
    MODEL_OPSET = 8,
    OPSET_DOMAIN = 1,
    OPSET_VERSION = 2
};
enum {
    GRAPH_NODE = 1,
    GRAPH_NAME = 2,
    GRAPH_TENSOR = 5,
    GRAPH_INPUT = 11,
    GRAPH_OUTPUT = 12
};
enum {
    NODE_INPUT = 1,
    NODE_OUTPUT = 2,
    NODE_TYPE = 4,
    NODE_ATTRIBUTE = 5,
    NODE_DOMAIN = 7
};
enum {
    ATTRIBUTE_NAME = 1,
    ATTRIBUTE_F = 2,
    ATTRIBUTE_I = 3,
    ATTRIBUTE_INTS = 8
};
enum {
    ATTRIBUTE_TYPE = 20,
    IS_FLOAT = 1,
    IS_INT = 2,
    IS_INTS = 7
};
enum {
    TENSOR_DIMS = 1,
    TENSOR_TYPE = 2,
    TENSOR_INT64S = 7,
    TENSOR_NAME = 8
};
enum {
    TENSOR_EXTERNAL = 13,
    TENSOR_IS_EXTERNAL = 14,
    ENTRY_KEY = 1,
    ENTRY_VALUE = 2
};
enum {
    INFO_NAME = 1,
    INFO_TYPE = 2,
    TYPE_TENSOR = 1,
    TYPE_ELEMENT = 1
};
enum {
    FLOAT32 = 1,
    INT64 = 7,
    FLOAT16 = 10,
    BFLOAT16 = 16
};
enum {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5
};

#define RUNTIME_DOMAIN "com.microsoft"

static mr_str join(graph *g, mr_str a, mr_str b)
{
    return mr_arena_concat(g->arena, a, b);
}

static mr_str varint(graph *g, uint64_t value)
{
    char bytes[10];
    size_t count = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[count++] = (char)(value | 0x80);
    bytes[count++] = (char)value;
    return mr_arena_copy(g->arena, (mr_str){bytes, count});
}

static mr_str number(graph *g, unsigned field, int64_t value)
{
    return join(g, varint(g, field << 3 | WIRE_VARINT), varint(g, (uint64_t)value));
}

static mr_str numbers(graph *g, unsigned field, const int64_t *values, size_t count)
{
    mr_str all = MR_STR("");
    for (size_t i = 0; i < count; i++)
        all = join(g, all, number(g, field, values[i]));
    return all;
}

static mr_str message(graph *g, unsigned field, const mr_str *parts, size_t count)
{
    mr_str body = MR_STR("");
    for (size_t i = 0; i < count; i++)
        body = join(g, body, parts[i]);
    return join(g, join(g, varint(g, field << 3 | WIRE_BYTES), varint(g, body.len)), body);
}

#define MESSAGE(g, field, ...)                                                                     \
    message(g, field, (const mr_str[]){__VA_ARGS__}, MR_COUNT(((const mr_str[]){__VA_ARGS__})))

static mr_str text(graph *g, unsigned field, const char *value)
{
    return MESSAGE(g, field, mr_str_from(value));
}

static const char *new_name(graph *g)
{
    return mr_arena_printf(g->arena, "v%zu", g->value_count++).ptr;
}

static mr_str attribute(graph *g, const char *name, int type, mr_str value)
{
    return MESSAGE(g, NODE_ATTRIBUTE, text(g, ATTRIBUTE_NAME, name), value,
                   number(g, ATTRIBUTE_TYPE, type));
}

mr_str graph_int(graph *g, const char *name, int64_t value)
{
    return attribute(g, name, IS_INT, number(g, ATTRIBUTE_I, value));
}

mr_str graph_float(graph *g, const char *name, float value)
{
    mr_str bytes = {memcpy(mr_arena_alloc(g->arena, sizeof value), &value, sizeof value),
                    sizeof value};
    return attribute(g, name, IS_FLOAT, join(g, varint(g, ATTRIBUTE_F << 3 | WIRE_FIXED32), bytes));
}

mr_str graph_ints(graph *g, const char *name, const int64_t *values, size_t count)
{
    return attribute(g, name, IS_INTS, numbers(g, ATTRIBUTE_INTS, values, count));
}

const char *graph_node(graph *g, const char *type, mr_str attributes, const char *const *inputs)
{
    const char *output = new_name(g);
    bool is_standard = !g_str_has_prefix(type, "ms.");
    mr_str names = text(g, NODE_OUTPUT, output);
    for (; *inputs; inputs++)
        names = join(g, names, text(g, NODE_INPUT, *inputs));
    mr_buf_append(&g->body,
                  MESSAGE(g, GRAPH_NODE, names, text(g, NODE_TYPE, is_standard ? type : type + 3),
                          text(g, NODE_DOMAIN, is_standard ? "" : RUNTIME_DOMAIN), attributes));
    return output;
}

static void declare(graph *g, unsigned field, const char *name, int element)
{
    mr_str type = MESSAGE(g, TYPE_TENSOR, number(g, TYPE_ELEMENT, element));
    mr_buf_append(&g->body,
                  MESSAGE(g, field, text(g, INFO_NAME, name), MESSAGE(g, INFO_TYPE, type)));
}

const char *graph_input(graph *g, const char *name)
{
    declare(g, GRAPH_INPUT, name, INT64);
    return name;
}

static const char *add_tensor(graph *g, int type, const int64_t *shape, size_t rank, mr_str data)
{
    const char *name = new_name(g);
    mr_buf_append(&g->body,
                  MESSAGE(g, GRAPH_TENSOR, numbers(g, TENSOR_DIMS, shape, rank),
                          number(g, TENSOR_TYPE, type), text(g, TENSOR_NAME, name), data));
    return name;
}

const char *graph_integers(graph *g, const int64_t *values, size_t count)
{
    return add_tensor(g, INT64, &(int64_t){(int64_t)count}, 1,
                      numbers(g, TENSOR_INT64S, values, count));
}

static mr_str external(graph *g, const char *key, const char *value)
{
    return MESSAGE(g, TENSOR_EXTERNAL, text(g, ENTRY_KEY, key), text(g, ENTRY_VALUE, value));
}

static mr_str place_in_file(graph *g, size_t start, size_t end)
{
    mr_str offset = mr_arena_printf(g->arena, "%zu", g->data_start + start);
    mr_str length = mr_arena_printf(g->arena, "%zu", end - start);
    mr_str range = join(g, external(g, "offset", offset.ptr), external(g, "length", length.ptr));
    return join(g, join(g, external(g, "location", g->file_name), range),
                number(g, TENSOR_IS_EXTERNAL, 1));
}

bool graph_has_weight(const graph *g, const char *name)
{
    return setting(g->tensors, name);
}

static const char *faulty(graph *g, const char *name, const char *fault)
{
    if (!g->fault)
        g->fault = mr_arena_printf(g->arena, "the weight '%s' %s", name, fault).ptr;
    return "";
}

static int element_type(const mr_value *tensor)
{
    if (setting_is(tensor, "dtype", "F32"))
        return FLOAT32;
    if (setting_is(tensor, "dtype", "F16"))
        return FLOAT16;
    return setting_is(tensor, "dtype", "BF16") ? BFLOAT16 : 0;
}

static int64_t integer_at(const mr_value *list, size_t index, int64_t otherwise)
{
    return index < mr_value_count(list) ? mr_value_as_int(mr_value_at(list, index)) : otherwise;
}

const char *graph_weight(graph *g, const char *name, size_t skipped_rows)
{
    const mr_value *tensor = setting(g->tensors, name);
    const mr_value *dims = setting(tensor, "shape"), *range = setting(tensor, "data_offsets");
    int type = element_type(tensor);
    if (!tensor || !type)
        return faulty(g, name, tensor ? "is not of type F32, F16 or BF16" : "is missing");

    int64_t shape[] = {integer_at(dims, 0, 0), integer_at(dims, 1, 1)};
    size_t start = (size_t)integer_at(range, 0, 0), end = (size_t)integer_at(range, 1, 0);
    size_t rank = mr_value_count(dims), row, size;
    if (rank > 2 || shape[0] < 1 || (size_t)shape[0] <= skipped_rows ||
        __builtin_mul_overflow(shape[1], type == FLOAT32 ? 4 : 2, &row) ||
        __builtin_mul_overflow(shape[0], row, &size) || start > end || end - start != size)
        return faulty(g, name, "has a shape that does not fit");
    if (end > g->data_size)
        return faulty(g, name, "lies past the end of the file, which must have been cut short");

    shape[0] -= (int64_t)skipped_rows;
    const char *stored =
        add_tensor(g, type, shape, rank, place_in_file(g, start + skipped_rows * row, end));
    return type == FLOAT32 ? stored : GRAPH_NODE(g, "Cast", graph_int(g, "to", FLOAT32), stored);
}

/* The file is the length of its header in eight bytes, the header in JSON, and the data. */
mr_status graph_start(graph *g, mr_arena *arena, const char *safetensors_path, mr_error *err)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(safetensors_path, false, &error);
    if (!file)
        return mr_fail(err, MR_ERR_CONFIG, "%s", error->message);
    mr_str bytes = {g_mapped_file_get_contents(file), g_mapped_file_get_length(file)};
    uint64_t length = UINT64_MAX;
    if (bytes.len >= sizeof length)
        memcpy(&length, bytes.ptr, sizeof length);
    if (bytes.len < sizeof length || length > bytes.len - sizeof length)
        return mr_fail(
            err, MR_ERR_CONFIG,
            "model.safetensors is damaged, or is a Git LFS pointer in place of the file");
    *g = (graph){arena, strrchr(safetensors_path, '/') + 1, .data_start = sizeof length + length};
    g->data_size = bytes.len - g->data_start;
    mr_str header = mr_arena_copy(arena, (mr_str){bytes.ptr + sizeof length, length});
    return model_parse_json(arena, "model.safetensors", header, &g->tensors, err);
}

static mr_str operator_set(graph *g, const char *domain, int version)
{
    return MESSAGE(g, MODEL_OPSET, text(g, OPSET_DOMAIN, domain),
                   number(g, OPSET_VERSION, version));
}

mr_status graph_finish(graph *g, const char *output, mr_str *model, mr_error *err)
{
    declare(g, GRAPH_OUTPUT, output, FLOAT32);
    mr_str versions = join(g, number(g, MODEL_IR_VERSION, 8),
                           join(g, operator_set(g, "", 17), operator_set(g, RUNTIME_DOMAIN, 1)));
    *model = join(g, versions,
                  MESSAGE(g, MODEL_GRAPH, text(g, GRAPH_NAME, "encoder"), mr_buf_str(&g->body)));
    mr_buf_free(&g->body);
    return g->fault ? mr_fail(err, MR_ERR_CONFIG, "model.safetensors: %s", g->fault) : MR_OK;
}
