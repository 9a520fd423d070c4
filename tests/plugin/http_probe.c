/* HttpProbe: a stage that makes the call that each document describes, and notes the outcome. */
#include "millrace/aws.h"
#include "millrace/stage.h"

typedef struct {
    mr_str url;
    mr_aws_settings aws;
    mr_http_settings settings;
    mr_http *http;
} http_probe;

static const mr_option options[] = {
    {.name = "url", .type = MR_OPT_STRING, .offset = offsetof(http_probe, url)},
    {.name = "aws",
     .type = MR_OPT_OBJECT,
     .options = mr_aws_options,
     .offset = offsetof(http_probe, aws)},
    {.type = MR_OPT_GROUP, .options = mr_http_options, .offset = offsetof(http_probe, settings)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    http_probe *probe = self;
    probe->http = mr_setup_http(setup, "url", "Probe", probe->url, &probe->settings);
    if (probe->http && probe->aws.service.ptr)
        mr_http_sign_for_aws(probe->http, setup, "aws", &probe->aws);
}

static mr_str_list texts_of(mr_doc *doc, mr_str field)
{
    const mr_value *values = mr_doc_get(doc, field);
    mr_str *texts = mr_arena_alloc(mr_doc_arena(doc), mr_value_count(values) * sizeof *texts);
    for (size_t i = 0; i < mr_value_count(values); i++)
        texts[i] = mr_value_text(mr_value_at(values, i), mr_doc_arena(doc));
    return (mr_str_list){texts, mr_value_count(values)};
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    mr_arena *arena = mr_doc_arena(doc);
    mr_str_list names = texts_of(doc, MR_STR("names"));
    mr_http_call call = {
        .method = mr_arena_copy(arena, mr_doc_text(doc, MR_STR("method"))).ptr,
        .path = mr_arena_copy(arena, mr_doc_text(doc, MR_STR("path"))).ptr,
        .pieces = texts_of(doc, MR_STR("pieces")),
        .headers = {names.items, texts_of(doc, MR_STR("values")).items, names.count},
    };
    mr_http_reply reply;
    mr_error cause = {0};
    mr_status status = mr_http_send(((http_probe *)self)->http, &call, arena, &reply, &cause);
    if (status == MR_OK)
        return mr_doc_set_text(doc, MR_STR("reply"), reply.body, err);
    if (status != MR_ERR_SERVICE) {
        *err = cause;
        return status;
    }
    MR_TRY(mr_doc_set(doc, MR_STR("wait"), mr_value_int(arena, cause.retry_after), err));
    return mr_doc_set_text(doc, MR_STR("error"), mr_arena_copy(arena, mr_str_from(cause.message)),
                           err);
}

static const mr_stage_def stage = {
    .component = {MR_STAGE_ABI, .name = "HttpProbe", .options = options, .size = sizeof(http_probe),
                  .prepare = prepare},
    .process = process,
    .prefers_one_worker = true,
};

const mr_component *const mr_plugin_components[] = {&stage.component, NULL};
