#include "library/text_connector.h"

#include "millrace/json.h"
#include "millrace/text.h"

typedef struct {
    mr_str json;
    mr_json_scan scan;
} text_connector;

static const mr_option options[] = {
    {.name = "json",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "JSON objects, one after another.",
     .offset = offsetof(text_connector, json)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    ((text_connector *)self)->scan.max_depth = (size_t)mr_setup_limits(setup)->max_depth;
}

static mr_status execute(void *self, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    text_connector *source = self;
    mr_arena *arena = mr_publisher_arena(publisher);
    mr_str rest = mr_text_trim(source->json);
    for (size_t number = 1; rest.len; number++) {
        const mr_value *object;
        mr_doc *doc;
        if (mr_json_parse(arena, rest, &source->scan, &object, err) != MR_OK ||
            mr_doc_from_object(arena, object, &doc, err) != MR_OK)
            return mr_error_prefix(err, "document %zu", number);
        MR_TRY(mr_publish(publisher, doc, err));
        rest = mr_str_between(rest.ptr + source->scan.offset, rest.ptr + rest.len);
    }
    return MR_OK;
}

const mr_connector_def mr_connector_text = {
    .component = {MR_CONNECTOR_ABI, .name = "TestDocuments", .options = options,
                  .size = sizeof(text_connector), .prepare = prepare},
    .execute = execute,
};
