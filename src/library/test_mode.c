/* Test mode: a run without its backend, whose steps are written down. */
#include "millrace/test.h"

#include "engine/lane/lane.h"
#include "library/text_connector.h"
#include "millrace/json.h"

typedef struct {
    GArray *published;
    GArray *sent;
    GArray *events;
} notes;

typedef struct {
    mr_test test; /* First, so that the caller's pointer leads back here. */
    mr_arena *arena;
    mr_run *run;
    pthread_mutex_t lock;
    notes *notes; /* For each connector. */
} recorder;

static void add_doc(recorder *r, GArray *docs, const mr_doc *doc)
{
    mr_doc *copy = mr_doc_copy(r->arena, doc);
    g_array_append_val(docs, copy);
}

static void add_event(recorder *r, notes *to, mr_event_type type, mr_str id, mr_str message)
{
    mr_event event = {type, mr_arena_copy(r->arena, id).ptr, mr_arena_copy(r->arena, message).ptr};
    g_array_append_val(to->events, event);
}

static void note_step(void *data, const mr_step *step)
{
    recorder *r = data;
    notes *to = &r->notes[r->run->lane->connector - r->run->job->connectors];
    pthread_mutex_lock(&r->lock);
    if (step->kind == MR_STEP_PUBLISHED)
        add_doc(r, to->published, step->doc);
    else if (step->kind == MR_STEP_FINISHED)
        add_doc(r, to->sent, step->doc);
    else if (step->kind == MR_STEP_EMITTED)
        add_event(r, to, MR_EVENT_CREATE, mr_doc_id(step->doc), MR_STR(""));
    else if (step->kind == MR_STEP_DROPPED)
        add_event(r, to, MR_EVENT_DROP, mr_doc_id(step->doc), MR_STR(""));
    else if (step->kind == MR_STEP_FAILED)
        add_event(r, to, MR_EVENT_FAIL, step->id, step->text);
    else if (step->kind == MR_STEP_INDEXED) /* By now its id may have been overridden. */
        add_event(r, to, MR_EVENT_FINISH,
                  mr_doc_id(g_array_index(to->sent, mr_doc *, to->sent->len - 1)), MR_STR(""));
    pthread_mutex_unlock(&r->lock);
}

/* Moves the array into the arena. */
static void *keep(recorder *r, GArray *array, size_t *count)
{
    *count = array->len;
    size_t size = *count * g_array_get_element_size(array);
    void *items = mr_arena_alloc(r->arena, size);
    if (size)
        memcpy(items, array->data, size);
    g_array_unref(array);
    return items;
}

static void record_run(recorder *r, mr_job *job)
{
    size_t count = r->test.record_count = mr_job_error_count(job) ? 0 : job->connector_count;
    r->notes = mr_arena_alloc(r->arena, count * sizeof *r->notes);
    for (size_t i = 0; i < count; i++)
        r->notes[i] = (notes){g_array_new(FALSE, FALSE, sizeof(mr_doc *)),
                              g_array_new(FALSE, FALSE, sizeof(mr_doc *)),
                              g_array_new(FALSE, FALSE, sizeof(mr_event))};
    job->indexer.send_enabled = false;
    r->run->observer = (mr_observer){r, .step = note_step};
    r->test.result = mr_run_execute(r->run);

    mr_test_record *records = mr_arena_alloc(r->arena, count * sizeof *records);
    for (size_t i = 0; i < count; i++) {
        mr_test_record *record = &records[i];
        record->connector = mr_arena_copy(r->arena, job->connectors[i].name).ptr;
        record->published.items = keep(r, r->notes[i].published, &record->published.count);
        record->sent.items = keep(r, r->notes[i].sent, &record->sent.count);
        record->events = keep(r, r->notes[i].events, &record->event_count);
    }
    r->test.records = records;
}

static void run_job(recorder *r, mr_registry *registry, const char *hocon)
{
    mr_job *job = mr_job_parse(registry, mr_str_from(hocon), "config");
    r->run = mr_run_new(job);
    record_run(r, job);
    mr_buf report = {0};
    mr_buf_append(&report, mr_job_problems(job));
    mr_run_write_summary(r->run, &report);
    r->test.report = mr_arena_copy(r->arena, mr_buf_str(&report)).ptr;
    mr_buf_free(&report);
    bool is_in_use = job->has_stuck_threads;
    mr_run_free(r->run);
    mr_job_free(job);
    if (!is_in_use)
        mr_registry_free(registry);
}

mr_test *mr_test_config(const mr_component *const *components, const char *hocon)
{
    recorder *r = g_new(recorder, 1);
    *r = (recorder){{MR_RUN_FAILED}, mr_arena_new(), .lock = PTHREAD_MUTEX_INITIALIZER};
    mr_registry *registry = mr_registry_new_built_in();
    const mr_component *const own[] = {&mr_connector_text.component, NULL};
    mr_error err;
    if (mr_registry_add(registry, own, &err) == MR_OK &&
        (!components || mr_registry_add(registry, components, &err) == MR_OK)) {
        run_job(r, registry, hocon);
    } else {
        r->test.report = mr_arena_copy(r->arena, mr_str_from(err.message)).ptr;
        mr_registry_free(registry);
    }
    return &r->test;
}

mr_test *mr_test_stage(const mr_component *const *components, const char *stage,
                       const char *documents)
{
    /* The stage comes first, so that messages give its own line numbers. */
    mr_buf hocon = {0};
    mr_buf_printf(&hocon, "stages: [{%s\n}]\nindexer.type: Nop\n", stage);
    mr_buf_printf(&hocon,
                  "connectors: [{name: test, class: %s, json: ", mr_connector_text.component.name);
    mr_json_write_string(&hocon, mr_str_from(documents));
    mr_buf_append(&hocon, (mr_str){"}]", sizeof "}]"});
    mr_test *test = mr_test_config(components, hocon.data);
    mr_buf_free(&hocon);
    return test;
}

void mr_test_free(mr_test *test)
{
    recorder *r = (recorder *)test;
    mr_arena_free(r->arena);
    g_free(r);
}
