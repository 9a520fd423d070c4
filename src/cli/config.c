/* `validate` and `render`, and loading a config for any command. */
#include <inttypes.h>

#include "base/log.h"
#include "cli/cli.h"
#include "engine/kafka/plan.h"

static mr_job *load_posted(const mr_invocation *invocation)
{
    g_autofree char *text = NULL;
    gsize length = 0;
    g_file_get_contents("/dev/stdin", &text, &length, NULL);
    return mr_job_parse_posted(invocation->registry, (mr_str){text ? text : "", length},
                               invocation->operands->pdata[0], invocation->allowed_variables);
}

static mr_job *load_with(mr_job *(*load)(mr_registry *, const char *, mr_str_list),
                         const mr_invocation *invocation, guint operand)
{
    mr_job *job = invocation->is_posted
                      ? load_posted(invocation)
                      : load(invocation->registry, invocation->operands->pdata[operand],
                             invocation->overrides);
    if (!mr_job_error_count(job))
        mr_log_set_level(job->settings.log.level);
    return job;
}

static mr_job *fetched(mr_job *job)
{
    mr_job_fetch(job);
    return job;
}

mr_job *mr_load_job(const mr_invocation *invocation, guint operand)
{
    return fetched(load_with(mr_job_load, invocation, operand));
}

mr_job *mr_load_job_without_connectors(const mr_invocation *invocation)
{
    return fetched(load_with(mr_job_load_service, invocation, 0));
}

bool mr_show_problems(mr_str lines, size_t errors)
{
    mr_log_announce(&(mr_log_entry){errors ? MR_LOG_ERROR : MR_LOG_WARN, "Config", lines});
    if (errors)
        mr_complain(MR_EXIT_FAILED, "the config has %zu error%s", errors, errors == 1 ? "" : "s");
    return errors == 0;
}

bool mr_report_problems(const mr_job *job)
{
    return mr_show_problems(mr_job_problems(job), mr_job_error_count(job));
}

static void print_outline(const mr_job *job, const char *path)
{
    mr_buf out = {0};
    mr_buf_printf(&out, "%s is valid.\n", path);
    for (size_t i = 0; i < job->connector_count; i++) {
        const mr_connector_plan *connector = &job->connectors[i];
        const mr_pipeline_plan *pipeline = connector->pipeline;
        mr_buf_printf(&out, "  %s (%s)", connector->name.ptr, connector->def->component.name);
        if (pipeline)
            mr_buf_printf(&out, " -> %s (%zu stage%s, fingerprint %016" PRIx64 ") -> %s",
                          pipeline->name.ptr, pipeline->stage_count,
                          pipeline->stage_count == 1 ? "" : "s", pipeline->fingerprint,
                          job->indexer.def->component.name);
        mr_buf_put(&out, '\n');
    }
    mr_print(&out);
}

int mr_command_validate(const mr_invocation *invocation)
{
    mr_job *job = load_with(mr_job_load, invocation, 0);
    if (mr_config_get(job->root, "kafka"))
        mr_kafka_check(job);
    bool is_valid = mr_report_problems(job);
    if (is_valid)
        print_outline(job, invocation->operands->pdata[0]);
    mr_job_free(job);
    return is_valid ? MR_EXIT_OK : MR_EXIT_FAILED;
}

/* Binding shows which values are secrets. Its errors are no reason not to render. */
int mr_command_render(const mr_invocation *invocation)
{
    mr_job *job = load_with(mr_job_load, invocation, 0);
    int status = job->root || mr_report_problems(job) ? MR_EXIT_OK : MR_EXIT_FAILED;
    if (job->root) {
        mr_log_print((mr_str){mr_job_problems(job).ptr, job->load_problems_len});
        mr_buf out = {0};
        mr_config_render(&out, job->root, invocation->show_secrets ? NULL : job->workspace.secrets);
        mr_print(&out);
    }
    mr_job_free(job);
    return status;
}
