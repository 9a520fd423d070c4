/* `preview`: what each stage does to the first documents. */
#include "base/log.h"
#include "cli/cli.h"
#include "engine/run.h"

enum {
    MOST_CHILDREN = 5, /* Shown for each document. */
};

typedef struct {
    pthread_mutex_t lock;
    bool as_json;
    mr_buf out;
    mr_buf current_id; /* Of the document that the last line was about. */
    size_t children;
    bool is_hiding; /* The current child is one too many. */
    bool had_failure;
} preview;

static void write_fields(mr_buf *out, const mr_step *step)
{
    g_autoptr(GArray) changes = mr_step_fields(step);
    for (guint i = 0; i < changes->len; i++) {
        const mr_field_change *change = &g_array_index(changes, mr_field_change, i);
        mr_buf_printf(out, "    %c ", change->sign);
        mr_field_change_write(out, change);
        mr_buf_put(out, '\n');
    }
    if (step->kind == MR_STEP_PROCESSED && !changes->len)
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
        break;
    }
    write_fields(out, step);
}

/* A child's steps run from its emission to its end, unless a batch stage holds it up. */
static bool is_shown(preview *p, const mr_step *step)
{
    if (step->kind == MR_STEP_PUBLISHED)
        p->children = 0;
    if (step->kind == MR_STEP_EMITTED && p->children++ == MOST_CHILDREN && !p->as_json)
        mr_buf_append(&p->out, MR_STR("\n(More children are not shown.)\n"));
    bool is_hidden = step->kind == MR_STEP_EMITTED ? p->children > MOST_CHILDREN : p->is_hiding;
    bool is_end = step->kind == MR_STEP_DROPPED || step->kind == MR_STEP_INDEXED;
    bool always_shows = step->kind == MR_STEP_PUBLISHED || step->kind == MR_STEP_FAILED;
    p->is_hiding = is_hidden && !is_end && !always_shows;
    return always_shows || !is_hidden;
}

static void show(preview *p, const mr_step *step)
{
    if (p->as_json) {
        mr_step_write_json(&p->out, step);
        mr_buf_put(&p->out, '\n');
        return;
    }
    if (step->doc)
        write_heading(p, step);
    write_step(&p->out, step);
}

static void on_step(void *data, const mr_step *step)
{
    preview *p = data;
    if (step->kind == MR_STEP_FINISHED)
        return;
    pthread_mutex_lock(&p->lock);
    p->had_failure |= step->kind == MR_STEP_FAILED;
    if (is_shown(p, step))
        show(p, step);
    mr_print(&p->out);
    pthread_mutex_unlock(&p->lock);
}

int mr_command_preview(const mr_invocation *invocation)
{
    mr_job *job = mr_load_job(invocation, 0);
    mr_report_problems(job);
    preview p = {PTHREAD_MUTEX_INITIALIZER, invocation->json};
    mr_run *run = mr_run_new(job);
    run->observer =
        (mr_observer){&p, .step = on_step, .preview_documents = (uint64_t)invocation->limit};
    int status = mr_execute(run);
    mr_run_free(run);
    mr_job_free(job);
    mr_buf_free(&p.current_id);
    return status == MR_EXIT_OK && p.had_failure ? MR_EXIT_FAILED_DOCUMENTS : status;
}
