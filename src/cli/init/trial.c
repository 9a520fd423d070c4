/* Previewing a draft. */
#include <stdarg.h>

#include "cli/init/init.h"
#include "engine/run.h"

typedef struct {
    pthread_mutex_t lock;
    mr_trial_look *look;
    void *data;
    mr_trial_result *result;
    char *first_failure;
} trial;

static void on_step(void *data, const mr_step *step)
{
    trial *self = data;
    pthread_mutex_lock(&self->lock);
    if (step->kind == MR_STEP_FINISHED) {
        self->result->documents++;
        self->look(self->data, step->doc);
    } else if (step->kind == MR_STEP_FAILED && !self->first_failure) {
        self->first_failure = g_strndup(step->text.ptr, step->text.len);
    }
    pthread_mutex_unlock(&self->lock);
}

mr_status mr_trial(const mr_draft *draft, mr_str config, uint64_t most, mr_trial_look *look,
                   void *data, mr_trial_result *result, mr_error *err)
{
    *result = (mr_trial_result){0};
    mr_job *job = mr_job_parse(draft->registry, config, "init");
    mr_run *run = mr_run_new(job);
    trial self = {PTHREAD_MUTEX_INITIALIZER, look, data, result};
    run->observer = (mr_observer){&self, .step = on_step, .preview_documents = most};
    mr_status status = MR_OK;
    if (mr_job_error_count(job))
        status = mr_fail(err, MR_ERR_CONFIG, "%.*s", (int)mr_job_problems(job).len - 1,
                         mr_job_problems(job).ptr);
    else if (mr_run_execute(run) == MR_RUN_FAILED)
        status = mr_fail(err, MR_ERR_FATAL, "%s", run->failure.message);
    if (self.first_failure) {
        result->failures = mr_causes_total(run->causes);
        result->first_failure = mr_arena_copy(draft->arena, mr_str_from(self.first_failure)).ptr;
    }
    g_free(self.first_failure);
    mr_run_free(run);
    mr_job_free(job);
    return status;
}

mr_status mr_trial_of_group(const mr_draft *draft, const mr_file_group *group, mr_trial_look *look,
                            void *data, mr_trial_result *result, mr_error *err)
{
    mr_buf config = {0};
    mr_draft_write_group(&config, draft, group);
    /* A document is slow to read, and a few show whether they can be read at all. */
    uint64_t most = group->format == MR_FORMAT_DOCUMENTS ? 5 : MR_SAMPLE_SIZE;
    mr_status status = mr_trial(draft, mr_buf_str(&config), most, look, data, result, err);
    mr_buf_free(&config);
    return status;
}

void mr_draft_note(mr_draft *draft, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_ptr_array_add(draft->notes, g_strdup_vprintf(format, args));
    va_end(args);
}
