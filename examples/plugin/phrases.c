/* Phrases: a connector. */
#include <millrace/connector.h>

typedef struct {
    mr_str_list texts;
    mr_str id_prefix;
} phrases;

static const mr_option options[] = {
    {.name = "texts",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .help = "Each becomes the `text` of a document.",
     .offset = offsetof(phrases, texts)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    ((phrases *)self)->id_prefix = mr_setup_id_prefix(setup);
}

static mr_status execute(void *self, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    const phrases *source = self;
    mr_arena *arena = mr_publisher_arena(publisher);
    for (size_t i = 0; i < source->texts.count; i++) {
        mr_str id = mr_arena_printf(arena, "%.*s%zu", MR_STR_ARG(source->id_prefix), i + 1);
        mr_doc *doc = mr_doc_new(arena, id);
        MR_TRY(mr_doc_set_text(doc, MR_STR("text"), source->texts.items[i], err));
        MR_TRY(mr_publish(publisher, doc, err));
    }
    return MR_OK;
}

const mr_connector_def phrases_connector = {
    .component = {MR_CONNECTOR_ABI, .name = "Phrases", .summary = "Publish a list of texts.",
                  .example = "texts: [hello]", .options = options, .size = sizeof(phrases),
                  .prepare = prepare},
    .execute = execute,
};
