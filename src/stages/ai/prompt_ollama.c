/* PromptOllama: send a document to a language model, and keep its answer. */
#include <glib.h>

#include "millrace/http.h"
#include "millrace/json.h"
#include "millrace/stage.h"
#include "millrace/text.h"

typedef struct {
    mr_str host_url;
    mr_str model_name;
    mr_str system_prompt;
    mr_str_list fields;
    bool require_json;
    const mr_value *schema;
    const mr_value *model_options;
    bool truncates;
    int64_t timeout;
    int64_t concurrency;
    mr_update_mode update_mode;
    mr_http_settings settings;
    mr_http *http;
    size_t max_depth;
    mr_counter *tokens_sent;
    mr_counter *tokens_generated;
    mr_cancel *cancel;
} prompt_ollama;

typedef struct {
    const prompt_ollama *stage;
    mr_str body;
    mr_arena *arena;
    const mr_value *reply;
} chat;

static const mr_option options[] = {
    {.name = "hostURL",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "Ollama's URL, such as http://localhost:11434.",
     .offset = offsetof(prompt_ollama, host_url)},
    {.name = "modelName",
     .type = MR_OPT_STRING,
     .required = true,
     .non_empty = true,
     .help = "The model to ask.",
     .offset = offsetof(prompt_ollama, model_name)},
    {.name = "systemPrompt",
     .type = MR_OPT_STRING,
     .help = "What to do with each document, which follows as JSON.",
     .offset = offsetof(prompt_ollama, system_prompt)},
    {.name = "fields",
     .type = MR_OPT_STRING_LIST,
     .help = "The fields to send, in place of the whole document.",
     .offset = offsetof(prompt_ollama, fields)},
    {.name = "requireJSON",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Ask for JSON, and fail unless the answer is an object. Otherwise such an answer goes "
             "to ollamaResponse.",
     .offset = offsetof(prompt_ollama, require_json)},
    {.name = "jsonSchema",
     .type = MR_OPT_MAP,
     .non_empty = true,
     .help = "A JSON Schema that Ollama holds the answer to. It implies requireJSON.",
     .offset = offsetof(prompt_ollama, schema)},
    {.name = "modelOptions",
     .type = MR_OPT_MAP,
     .help = "Ollama's `options`, such as temperature and num_ctx.",
     .offset = offsetof(prompt_ollama, model_options)},
    {.name = "truncate",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Let Ollama drop the start of a prompt that is longer than its context, as it does "
             "for Lucille. Otherwise the document fails.",
     .offset = offsetof(prompt_ollama, truncates)},
    {.name = "timeout",
     .type = MR_OPT_INT,
     .default_value = "10",
     .min = "1",
     .max = "86400",
     .tuning = true,
     .help = "The seconds to wait for an answer, unless requestTimeout is given.",
     .offset = offsetof(prompt_ollama, timeout)},
    {.name = "concurrency",
     .type = MR_OPT_INT,
     .default_value = "1",
     .min = "1",
     .max = "256",
     .tuning = true,
     .help = "The most requests in flight, across all workers. Ollama queues any beyond its "
             "OLLAMA_NUM_PARALLEL.",
     .offset = offsetof(prompt_ollama, concurrency)},
    MR_UPDATE_MODE_OPTION(offsetof(prompt_ollama, update_mode)),
    {.type = MR_OPT_GROUP, .options = mr_http_options, .offset = offsetof(prompt_ollama, settings)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    prompt_ollama *stage = self;
    if (!stage->settings.request_timeout)
        stage->settings.request_timeout = stage->timeout * 1000;
    stage->http = mr_setup_http(setup, "hostURL", "Ollama", stage->host_url, &stage->settings);
    stage->require_json |= stage->schema != NULL;
    stage->max_depth = (size_t)mr_setup_limits(setup)->max_depth;
    stage->tokens_sent = mr_setup_counter(setup, "tokens sent");
    stage->tokens_generated = mr_setup_counter(setup, "tokens generated");
    mr_setup_overlap(setup, (size_t)stage->concurrency);
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    ((prompt_ollama *)self)->cancel = mr_run_cancel(run);
    return MR_OK;
}

static void write_prompt(const prompt_ollama *stage, const mr_doc *doc, mr_buf *out)
{
    if (!stage->fields.count) {
        mr_json_write_doc(out, doc);
        return;
    }
    for (size_t i = 0; i < stage->fields.count; i++) {
        mr_buf_put(out, i ? ',' : '{');
        mr_json_write_string(out, stage->fields.items[i]);
        mr_buf_put(out, ':');
        mr_json_write_field(out, doc, stage->fields.items[i]);
    }
    mr_buf_put(out, '}');
}

static void write_request(const prompt_ollama *stage, mr_str prompt, mr_buf *out)
{
    mr_buf_append(out, MR_STR("{\"model\":"));
    mr_json_write_string(out, stage->model_name);
    mr_buf_append(out, MR_STR(",\"messages\":["));
    if (stage->system_prompt.len) {
        mr_buf_append(out, MR_STR("{\"role\":\"system\",\"content\":"));
        mr_json_write_string(out, stage->system_prompt);
        mr_buf_append(out, MR_STR("},"));
    }
    mr_buf_append(out, MR_STR("{\"role\":\"user\",\"content\":"));
    mr_json_write_string(out, prompt);
    mr_buf_append(out, MR_STR("}],\"stream\":false"));
    if (!stage->truncates)
        mr_buf_append(out, MR_STR(",\"truncate\":false,\"shift\":false"));
    if (stage->schema) {
        mr_buf_append(out, MR_STR(",\"format\":"));
        mr_json_write_value(out, stage->schema);
    } else if (stage->require_json) {
        mr_buf_append(out, MR_STR(",\"format\":\"json\""));
    }
    if (stage->model_options) {
        mr_buf_append(out, MR_STR(",\"options\":"));
        mr_json_write_value(out, stage->model_options);
    }
    mr_buf_put(out, '}');
}

/* Only a full queue is tried again: after a timeout, the model would be as slow the next time. */
static mr_status attempt(void *data, mr_error *err)
{
    chat *c = data;
    mr_http_call call = {"POST", "/api/chat", .body = c->body, .cancel = c->stage->cancel};
    mr_status status = mr_http_send_json(c->stage->http, &call, c->arena, &c->reply, err);
    bool is_busy = status == MR_ERR_SERVICE && (err->http_status == 503 || err->http_status == 429);
    return status == MR_ERR_SERVICE && !is_busy ? MR_ERR_DOCUMENT : status;
}

static mr_status ask(const prompt_ollama *stage, mr_doc *doc, const mr_value **reply, mr_error *err)
{
    mr_buf prompt = {0};
    mr_buf body = {0};
    write_prompt(stage, doc, &prompt);
    write_request(stage, mr_buf_str(&prompt), &body);
    chat c = {stage, mr_buf_str(&body), mr_doc_arena(doc)};
    mr_status status = mr_retry(attempt, &c, stage->settings.request_timeout, stage->cancel, err);
    mr_buf_free(&prompt);
    mr_buf_free(&body);
    *reply = c.reply;
    return status != MR_OK && err->status == MR_ERR_SERVICE ? (err->status = MR_ERR_DOCUMENT)
                                                            : status;
}

/* NULL unless all of the text is one JSON object. */
static const mr_value *as_object(const prompt_ollama *stage, mr_arena *arena, mr_str text)
{
    mr_json_scan scan = {stage->max_depth};
    const mr_value *value;
    bool is_json = mr_json_parse(arena, text, &scan, &value, &(mr_error){0}) == MR_OK &&
                   scan.offset == text.len;
    return is_json && mr_value_kind(value) == MR_OBJECT ? value : NULL;
}

static mr_status update_fields(const prompt_ollama *stage, mr_doc *doc, const mr_value *object,
                               mr_error *err)
{
    for (size_t i = 0; i < mr_value_member_count(object); i++) {
        mr_str name = mr_value_member_name(object, i);
        mr_builder one = {mr_doc_arena(doc)};
        mr_builder_add(&one, mr_value_member_at(object, i));
        if (name.len && !mr_field_is_reserved(name))
            MR_TRY(mr_doc_update(doc, name, stage->update_mode, mr_builder_array(&one), err));
    }
    return MR_OK;
}

static void count(mr_counter *counter, const mr_value *reply, mr_str name)
{
    int64_t amount = mr_value_as_int(mr_value_member(reply, name));
    mr_counter_add(counter, (uint64_t)MAX(amount, 0));
}

/* A limit that the user set is meant to cut. */
static bool ran_out_of_context(const prompt_ollama *stage, const mr_value *reply, mr_arena *arena)
{
    mr_str reason = mr_value_text(mr_value_member(reply, MR_STR("done_reason")), arena);
    return mr_str_equal(reason, MR_STR("length")) && !stage->truncates &&
           !mr_value_member(stage->model_options, MR_STR("num_predict"));
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const prompt_ollama *stage = self;
    mr_arena *arena = mr_doc_arena(doc);
    const mr_value *reply;
    MR_TRY(ask(stage, doc, &reply, err));
    count(stage->tokens_sent, reply, MR_STR("prompt_eval_count"));
    count(stage->tokens_generated, reply, MR_STR("eval_count"));

    const mr_value *content =
        mr_value_member(mr_value_member(reply, MR_STR("message")), MR_STR("content"));
    if (!content || mr_value_kind(content) != MR_STRING) {
        mr_str cause = mr_value_text(mr_value_member(reply, MR_STR("error")), arena);
        return mr_fail(err, MR_ERR_DOCUMENT, "Ollama's reply has no message.content%s%s",
                       cause.len ? ": " : "",
                       cause.len ? mr_http_quote(stage->http, arena, cause) : "");
    }
    if (ran_out_of_context(stage, reply, arena))
        return mr_fail(
            err, MR_ERR_DOCUMENT,
            "the model's answer was cut short; raise modelOptions.num_ctx or num_predict");
    mr_str answer = mr_value_text(content, arena);
    const mr_value *object = as_object(stage, arena, answer);
    if (object)
        return update_fields(stage, doc, object, err);
    if (stage->require_json)
        return mr_fail(err, MR_ERR_DOCUMENT, "the model's answer is not a JSON object: '%s'",
                       mr_text_excerpt(answer).text);
    return mr_doc_set(doc, MR_STR("ollamaResponse"), content, err);
}

const mr_stage_def mr_stage_prompt_ollama = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "PromptOllama",
            .summary = "Send each document to a model in Ollama, and write the members of its JSON "
                       "answer to fields.",
            .example =
                "hostURL: \"http://localhost:11434\", modelName: gemma3, fields: [title, body], "
                "systemPrompt: \"Answer with JSON that has a one-line summary.\", requireJSON: "
                "true",
            .options = options,
            .size = sizeof(prompt_ollama),
            .prepare = prepare,
        },
    .start = start,
    .process = process,
};
