/* ApplyJavascript: run a script for each document, on JavaScriptCore. */
#include "interpreter.h"
#include "millrace/stage.h"

typedef struct {
    mr_js_settings settings;
    mr_js *js; /* Made by the worker's own thread, so that the collector stops no other. */
} apply_javascript;

static const mr_option options[] = {
    {.type = MR_OPT_GROUP,
     .options = mr_script_options,
     .offset = offsetof(apply_javascript, settings.script)},
    {.name = "returnField",
     .type = MR_OPT_FIELD,
     .help = "Field to set to the script's last expression, or to what it returns, unless that is "
             "undefined.",
     .offset = offsetof(apply_javascript, settings.return_field)},
    MR_SCRIPT_TIMEOUT_OPTION(offsetof(apply_javascript, settings.timeout)),
    {.name = "memoryLimit",
     .type = MR_OPT_SIZE,
     .default_value = "\"1 GiB\"",
     .min = "0",
     .tuning = true,
     .help = "A long-running script is stopped once its heap is found to be larger; 0 is no limit.",
     .offset = offsetof(apply_javascript, settings.memory_limit)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    mr_js_settings *settings = &((apply_javascript *)self)->settings;
    settings->max_depth = (size_t)mr_setup_limits(setup)->max_depth;
    if (mr_field_is_reserved(settings->return_field))
        mr_setup_error(setup, "returnField", "field '%s' is reserved", settings->return_field.ptr);
    mr_error err;
    if (mr_script_read(&settings->script, setup) &&
        mr_js_check_syntax(&settings->script, &err) != MR_OK)
        mr_setup_error(setup, mr_script_key(&settings->script), "%s", err.message);
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    apply_javascript *stage = self;
    stage->settings.cancel = mr_run_cancel(run);
    return MR_OK;
}

static mr_status stop(void *self, mr_error *err)
{
    apply_javascript *stage = self;
    mr_js_free(stage->js);
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    apply_javascript *stage = self;
    if (!stage->js)
        stage->js = mr_js_new(&stage->settings, err);
    if (!stage->js)
        return err->status;
    mr_status status = mr_js_run(stage->js, doc, err);
    if (stage->js->is_spent)
        mr_js_free(g_steal_pointer(&stage->js));
    return status;
}

static const mr_stage_def definition = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ApplyJavascript",
            .summary = "Run a JavaScript script that edits the document as `doc`.",
            .example = "script: \"doc.total = doc.price * doc.quantity\"",
            .options = options,
            .size = sizeof(apply_javascript),
            .prepare = prepare,
        },
    .start = start,
    .stop = stop,
    .process = process,
    .prefers_one_worker = true,
};

const mr_component *const mr_plugin_components[] = {&definition.component, NULL};
