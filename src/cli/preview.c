/* `preview`: what each stage does to the first documents. */
#include "base/log.h"
#include "cli/cli.h"
#include "engine/run.h"
#include "millrace/json.h"

enum {
    MOST_CHILDREN = 5, /* Shown for each document. */
    MOST_VALUE_BYTES = 200,
};

typedef struct {
    pthread_mutex_t lock;
    mr_buf out;
    mr_buf current_id; /* Of the document that the last line was about. */
    size_t children;
    bool is_hiding; /* The current child is one too many. */
    bool had_failure;
} preview;

static void write_field(mr_buf *out, char sign, mr_str name, const mr_value *value)
{
    mr_buf_printf(out, "    %c ", sign);
    mr_append_printable(out, name);
    if (value) {
        mr_buf json = {0};
        mr_json_write_value(&json, value);
        const char *end;
        g_utf8_validate_len(json.data, MIN(json.len, MOST_VALUE_BYTES), &end);
        mr_buf_append(out, MR_STR(": "));
        mr_append_printable(out, mr_str_between(json.data, end));
        if (end < json.data + json.len)
            mr_buf_printf(out, "... (%zu bytes)", json.len);
        mr_buf_free(&json);
    }
    mr_buf_put(out, '\n');
}

static void write_fields(mr_buf *out, mr_doc *doc)
{
    mr_str name;
    for (size_t cursor = 0; mr_doc_next_field(doc, &cursor, &name);)
        write_field(out, ' ', name, mr_doc_get(doc, name));
}

static bool are_equal(const mr_value *one, const mr_value *other)
{
    mr_buf json = {0};
    mr_json_write_value(&json, one);
    size_t half = json.len;
    mr_json_write_value(&json, other);
    bool equal =
        mr_str_equal((mr_str){json.data, half}, (mr_str){json.data + half, json.len - half});
    mr_buf_free(&json);
    return equal;
}

static void write_changes(mr_buf *out, mr_doc *before, mr_doc *after)
{
    size_t start = out->len;
    mr_str name;
    for (size_t cursor = 0; mr_doc_next_field(before, &cursor, &name);) {
        if (!mr_doc_has(after, name))
            write_field(out, '-', name, NULL);
    }
    for (size_t cursor = 0; mr_doc_next_field(after, &cursor, &name);) {
        const mr_value *old = mr_doc_get(before, name);
        if (!old || !are_equal(old, mr_doc_get(after, name)))
            write_field(out, old ? '~' : '+', name, mr_doc_get(after, name));
    }
    if (out->len == start)
        mr_buf_append(out, MR_STR("      (no change)\n"));
}

static void write_heading(preview *p, const mr_step *step)
{
    mr_str id = mr_doc_id(step->doc);
    bool is_new = step->kind == MR_STEP_PUBLISHED || step->kind == MR_STEP_EMITTED;
    if (!is_new && mr_str_equal(id, mr_buf_str(&p->current_id)))
        return;
    p->current_id.len = 0;
    mr_buf_append(&p->current_id, id);
    mr_buf_append(&p->out,
                  step->kind == MR_STEP_EMITTED ? MR_STR("\nChild ") : MR_STR("\nDocument "));
    mr_append_printable(&p->out, id);
    mr_buf_append(&p->out, is_new ? MR_STR("\n") : MR_STR(", continued\n"));
}

static void write_step(mr_buf *out, const mr_step *step)
{
    if (step->stage)
        mr_buf_printf(out, "  %s%s (%s)\n", step->kind == MR_STEP_EMITTED ? "emitted by " : "",
                      step->stage->name.ptr, step->stage->def->component.name);
    switch (step->kind) {
    case MR_STEP_PROCESSED:
        write_changes(out, step->before, step->doc);
        break;
    case MR_STEP_BYPASSED:
        mr_buf_append(out, MR_STR("      (its conditions do not hold)\n"));
        break;
    case MR_STEP_DROPPED:
        mr_buf_append(out, MR_STR("  dropped\n"));
        break;
    case MR_STEP_FAILED:
    case MR_STEP_INDEXED:
        mr_buf_append(out, step->doc ? MR_STR("  would be ") : MR_STR("\nFAILED: "));
        mr_append_printable(out, step->text);
        mr_buf_put(out, '\n');
        break;
    default:
        write_fields(out, step->doc);
    }
    if (step->kind == MR_STEP_INDEXED)
        write_fields(out, step->doc);
}

/* A child's steps run from its emission to its end, unless a batch stage holds it up. */
static bool is_shown(preview *p, const mr_step *step)
{
    if (step->kind == MR_STEP_PUBLISHED)
        p->children = 0;
    if (step->kind == MR_STEP_EMITTED && p->children++ == MOST_CHILDREN)
        mr_buf_append(&p->out, MR_STR("\n(More children are not shown.)\n"));
    bool is_hidden = step->kind == MR_STEP_EMITTED ? p->children > MOST_CHILDREN : p->is_hiding;
    bool is_end = step->kind == MR_STEP_DROPPED || step->kind == MR_STEP_INDEXED;
    bool always_shows = step->kind == MR_STEP_PUBLISHED || step->kind == MR_STEP_FAILED;
    p->is_hiding = is_hidden && !is_end && !always_shows;
    return always_shows || !is_hidden;
}

static void on_step(void *data, const mr_step *step)
{
    preview *p = data;
    if (step->kind == MR_STEP_FINISHED)
        return;
    pthread_mutex_lock(&p->lock);
    p->had_failure |= step->kind == MR_STEP_FAILED;
    if (is_shown(p, step)) {
        if (step->doc)
            write_heading(p, step);
        write_step(&p->out, step);
    }
    mr_print(&p->out);
    pthread_mutex_unlock(&p->lock);
}

int mr_command_preview(const mr_invocation *invocation)
{
    mr_job *job = mr_load_job(invocation, 0);
    mr_report_problems(job);
    preview p = {PTHREAD_MUTEX_INITIALIZER};
    mr_run *run = mr_run_new(job);
    run->observer =
        (mr_observer){&p, .step = on_step, .preview_documents = (uint64_t)invocation->limit};
    int status = mr_execute(run);
    mr_run_free(run);
    mr_job_free(job);
    mr_buf_free(&p.current_id);
    return status == MR_EXIT_OK && p.had_failure ? MR_EXIT_FAILED_DOCUMENTS : status;
}
