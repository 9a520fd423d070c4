/*
 * usage: embedder run CONFIG
 *
 * Runs a config through libmillrace, as a program of the user's would, and prints the summary.
 */
#include <stdio.h>

#include "millrace/run.h"

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    mr_registry *registry = mr_registry_new_built_in();
    mr_job *job = mr_job_load(registry, argv[2], (mr_str_list){0});
    mr_run *run = mr_run_new(job);
    mr_run_result result = mr_run_execute(run);
    mr_buf summary = {0};
    mr_run_write_summary(run, &summary);
    printf("%.*s%.*s\n", MR_STR_ARG(mr_job_problems(job)), MR_STR_ARG(mr_buf_str(&summary)));
    mr_buf_free(&summary);
    mr_run_free(run);
    mr_job_free(job);
    mr_registry_free(registry);
    return result != MR_RUN_SUCCEEDED;
}
