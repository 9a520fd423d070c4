/* Loading a job. Each step goes on past errors, so that one pass reports them all. */
#include "engine/job/job.h"

static void load_plugins(mr_job *job, mr_setup *setup)
{
    for (size_t i = 0; i < job->settings.plugins.count; i++) {
        const char *path = mr_setup_local_path(setup, "plugins", job->settings.plugins.items[i]);
        mr_error err;
        if (path && mr_registry_load(job->registry, path, &err) != MR_OK)
            mr_setup_error(setup, "plugins", "%s", err.message);
    }
}

static void plan_dead_letters(mr_job *job, mr_setup *setup)
{
    const char *key = "deadLetter.path";
    if (job->settings.dead_letter.path.ptr)
        job->dead_letter_path = mr_setup_local_path(setup, key, job->settings.dead_letter.path);
    if (job->dead_letter_path)
        mr_setup_writes(setup, key, job->dead_letter_path);
}

static void plan_settings(mr_job *job)
{
    mr_setup_scope scope = {job};
    mr_setup setup = mr_job_setup(&scope, job->root, NULL);
    mr_setup_bind(&setup, &(mr_binding){mr_top_level_options, &job->settings}, 1,
                  MR_BIND_ALLOW_UNKNOWN);
    job->workspace.limits = job->settings.limits;
    if (mr_setup_has(&setup, "publisher.maxPendingDocs") &&
        job->settings.publisher.max_pending == 0)
        mr_setup_error(&setup, "publisher.maxPendingDocs",
                       "'publisher.maxPendingDocs' of 0 would never publish; use -1 for no limit");
    if (!mr_setup_has(&setup, "connectors") && !mr_setup_has(&setup, "tests") &&
        !mr_setup_has(&setup, "kafka") && !job->is_service)
        mr_setup_error(&setup, NULL, "'connectors' is required");
    load_plugins(job, &setup);
    plan_dead_letters(job, &setup);
}

static mr_job *start_job(mr_job *job, mr_registry *registry, const char *folder)
{
    *job = (mr_job){.registry = registry};
    mr_workspace_init(&job->workspace);
    job->workspace.config_dir = mr_arena_copy(job->workspace.arena, mr_str_from(folder)).ptr;
    job->workspace.download = mr_job_download;
    return job;
}

static mr_job *new_job(mr_registry *registry, const char *folder)
{
    return start_job(g_new(mr_job, 1), registry, folder);
}

static mr_job *plan(mr_job *job, const mr_config *root)
{
    job->root = job->workspace.root = root;
    job->load_problems_len = job->workspace.problems.text.len;
    if (root) {
        plan_settings(job);
        mr_job_plan_pipelines(job);
        job->settings.sync.enabled &= !job->is_service;
        mr_job_place_ledger(job);
        if (!job->is_service)
            mr_job_plan_connectors(job);
        mr_job_plan_tests(job);
        mr_job_plan_indexer(job);
        mr_job_check_sync(job);
        mr_workspace_check_paths(&job->workspace);
    }
    return job;
}

static mr_job *load(mr_registry *registry, const char *path, mr_str_list overrides, bool is_service)
{
    g_autofree char *folder = g_path_get_dirname(path);
    mr_job *job = new_job(registry, folder);
    job->is_service = is_service;
    return plan(job,
                mr_config_load(job->workspace.arena, path, overrides, &job->workspace.problems));
}

mr_job *mr_job_load(mr_registry *registry, const char *path, mr_str_list overrides)
{
    return load(registry, path, overrides, false);
}

mr_job *mr_job_load_service(mr_registry *registry, const char *path, mr_str_list overrides)
{
    return load(registry, path, overrides, true);
}

mr_job *mr_job_parse(mr_registry *registry, mr_str text, const char *name)
{
    mr_job *job = new_job(registry, ".");
    return plan(job, mr_config_parse(job->workspace.arena, text, name, &job->workspace.problems));
}

mr_job *mr_job_parse_posted(mr_registry *registry, mr_str text, const char *name,
                            mr_str_list allowed)
{
    mr_job *job = new_job(registry, ".");
    mr_workspace *workspace = &job->workspace;
    return plan(
        job, mr_config_parse_posted(workspace->arena, text, name, allowed, &workspace->problems));
}

void mr_job_fetch(mr_job *job)
{
    if (!job->lacks_remote_files || mr_job_error_count(job))
        return;
    mr_job *offline = g_memdup2(job, sizeof *job);
    start_job(job, offline->registry, offline->workspace.config_dir);
    job->offline = offline;
    job->is_service = offline->is_service;
    mr_buf_append(&job->workspace.problems.text,
                  (mr_str){mr_job_problems(offline).ptr, offline->load_problems_len});
    plan(job, offline->root);
}

void mr_job_free(mr_job *job)
{
    if (job->has_stuck_threads)
        return;
    mr_workspace_clear(&job->workspace);
    if (job->offline)
        mr_job_free(job->offline);
    g_free(job);
}

size_t mr_job_error_count(const mr_job *job)
{
    return job->workspace.problems.errors;
}

mr_str mr_job_problems(const mr_job *job)
{
    return mr_buf_str(&job->workspace.problems.text);
}
