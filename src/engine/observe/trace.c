#include "engine/observe/trace.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/log.h"

struct mr_trace {
    mr_str id;
    mr_str id_override_field;
    atomic_bool was_seen;
    atomic_bool has_others; /* Until then, no document costs a lock. */
    pthread_mutex_t lock;
    GHashTable *others; /* Of GBytes: its children's ids, and those that it is indexed under. */
};

mr_trace *mr_trace_new(const mr_job *job, const char *id)
{
    mr_trace *trace = g_new(mr_trace, 1);
    *trace = (mr_trace){mr_str_from(id), job->indexer.id_override_field,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .others = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                        (GDestroyNotify)g_bytes_unref, NULL)};
    return trace;
}

void mr_trace_end(mr_trace *trace)
{
    if (!trace)
        return;
    if (!trace->was_seen)
        mr_log(MR_LOG_WARN, "Trace", "No document had the id '%s'.", trace->id.ptr);
    g_hash_table_unref(trace->others);
    g_free(trace);
}

bool mr_trace_follows(mr_trace *trace, mr_str id)
{
    bool follows = mr_str_equal(id, trace->id);
    if (follows || !trace->has_others)
        return follows;
    g_autoptr(GBytes) key = g_bytes_new_static(id.ptr, id.len);
    pthread_mutex_lock(&trace->lock);
    follows = g_hash_table_contains(trace->others, key);
    pthread_mutex_unlock(&trace->lock);
    return follows;
}

static void follow_also(mr_trace *trace, mr_str id)
{
    pthread_mutex_lock(&trace->lock);
    g_hash_table_add(trace->others, g_bytes_new(id.ptr, id.len));
    pthread_mutex_unlock(&trace->lock);
    trace->has_others = true;
}

static void describe(mr_buf *line, const mr_step *step)
{
    static const char *const words[] = {
        [MR_STEP_PUBLISHED] = "read",
        [MR_STEP_PROCESSED] = "processed",
        [MR_STEP_BYPASSED] = "passed over, as its conditions do not hold,",
        [MR_STEP_EMITTED] = "emitted",
        [MR_STEP_FAILED] = "failed: ",
        [MR_STEP_DROPPED] = "dropped",
        [MR_STEP_FINISHED] = "left the pipeline",
        [MR_STEP_INDEXED] = "encoded",
        [MR_STEP_UNCHANGED] = "skipped by sync, since it has not changed",
        [MR_STEP_STORED] = "accepted by the backend",
    };
    mr_buf_printf(line, "%s%.*s", words[step->kind], MR_STR_ARG(step->text));
    if (step->stage)
        mr_buf_printf(line, " by %s (%s)", step->stage->name.ptr, step->stage->def->component.name);
    g_autoptr(GArray) changes = mr_step_fields(step);
    for (guint i = 0; i < changes->len; i++) {
        const mr_field_change *change = &g_array_index(changes, mr_field_change, i);
        mr_buf_append(line, i ? MR_STR(", ") : MR_STR(": "));
        if (change->sign != MR_FIELD_KEPT)
            mr_buf_put(line, (char)change->sign);
        mr_field_change_write(line, change);
    }
    if (step->kind == MR_STEP_PROCESSED && !changes->len)
        mr_buf_append(line, MR_STR(": no change"));
}

void mr_trace_step(mr_trace *trace, const mr_step *step)
{
    mr_str id = step->doc ? mr_doc_id(step->doc) : step->id;
    if (step->kind == MR_STEP_EMITTED && mr_trace_follows(trace, step->id))
        follow_also(trace, id);
    if (!mr_trace_follows(trace, id))
        return;
    if (step->kind == MR_STEP_FINISHED && trace->id_override_field.ptr)
        follow_also(trace, mr_doc_text(step->doc, trace->id_override_field));
    trace->was_seen = true;

    mr_buf line = {0};
    describe(&line, step);
    mr_log_context context = {mr_log_thread.run_id, id};
    mr_log_write(&(mr_log_entry){MR_LOG_INFO, "Trace", mr_buf_str(&line), context});
    mr_buf_free(&line);
}
