/* SequenceConnector: empty documents with consecutive ids. */
#include "connectors/connectors.h"
#include "millrace/sync.h"
#include "millrace/text.h"

typedef struct {
    int64_t count;
    int64_t first;
    mr_str prefix;
} sequence_connector;

static const mr_option options[] = {
    {.name = "numDocs",
     .type = MR_OPT_INT,
     .required = true,
     .min = "0",
     .help = "How many documents to publish.",
     .offset = offsetof(sequence_connector, count)},
    {.name = "startWith",
     .type = MR_OPT_INT,
     .default_value = "0",
     .help = "The first document's id.",
     .offset = offsetof(sequence_connector, first)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    sequence_connector *connector = self;
    mr_setup_lists_source(setup);
    connector->prefix = mr_setup_id_prefix(setup);
    if (connector->count && connector->first > INT64_MAX - (connector->count - 1))
        mr_setup_error(setup, "startWith", "the last id would not fit in 64 bits");
}

static mr_status decode_number(const void *state, void **local, const mr_record *record,
                               mr_publisher *publisher, mr_error *err)
{
    const sequence_connector *connector = state;
    mr_arena *arena = mr_publisher_arena(publisher);
    char digits[MR_FORMAT_MAX];
    mr_str number = {digits, mr_format_int(digits, connector->first + (int64_t)record->number)};
    mr_str id = mr_arena_concat(arena, connector->prefix, number);
    return mr_publish(publisher, mr_doc_new(arena, id), err);
}

static mr_status execute(void *self, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    static const mr_decoder decoder = {.decode = decode_number};
    const sequence_connector *connector = self;
    mr_source *source = mr_source_open(publisher, "sequence", &decoder, self);
    mr_status status = MR_OK;
    for (int64_t i = 0; i < connector->count && status == MR_OK; i++) {
        mr_record record = {.bytes = MR_STR(""), .number = (uint64_t)i};
        status = mr_publish_record(publisher, source, &record, err);
        mr_publisher_advance(publisher, 1);
    }
    mr_source_close(source);
    return status;
}

static uint64_t measure(const void *self, mr_run *run)
{
    return (uint64_t)((const sequence_connector *)self)->count;
}

const mr_connector_def mr_connector_sequence = {
    .component =
        {
            MR_CONNECTOR_ABI,
            .name = "SequenceConnector",
            .summary = "Publish documents that have only an id, counting up, for stages to fill.",
            .example = "numDocs: 1000, startWith: 1",
            .options = options,
            .size = sizeof(sequence_connector),
            .prepare = prepare,
        },
    .execute = execute,
    .measure = measure,
};
