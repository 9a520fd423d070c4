/* Planning a config's `tests`. */
#include "engine/job/job.h"

const mr_option mr_test_options[] = {
    {.name = "name",
     .type = MR_OPT_STRING,
     .required = true,
     .non_empty = true,
     .help = "What the case shows.",
     .offset = offsetof(mr_test_case, name)},
    {.name = "pipeline",
     .type = MR_OPT_STRING,
     .help = "The pipeline to test. Not needed when there is only one.",
     .offset = offsetof(mr_test_case, pipeline_name)},
    {.name = "input",
     .type = MR_OPT_LIST,
     .required = true,
     .non_empty = true,
     .is_data = true,
     .help = "The documents to put in.",
     .offset = offsetof(mr_test_case, input)},
    {.name = "expect",
     .type = MR_OPT_LIST,
     .help = "All of the documents that should come out, in order. The order of their fields does "
             "not matter.",
     .offset = offsetof(mr_test_case, expected)},
    {.name = "dropped",
     .type = MR_OPT_STRING_LIST,
     .help = "The ids of all that should be dropped.",
     .offset = offsetof(mr_test_case, dropped)},
    {.name = "failed",
     .type = MR_OPT_STRING_MAP,
     .help = "The ids of all that should fail, each with a part of its error.",
     .offset = offsetof(mr_test_case, failed)},
    {.name = "ignoreFields",
     .type = MR_OPT_STRING_LIST,
     .help = "Fields not to compare, such as a timestamp. run_id is never compared.",
     .offset = offsetof(mr_test_case, ignored_fields)},
    {0},
};

static const char *key_in(mr_setup *setup, size_t test, const char *key)
{
    return mr_arena_printf(mr_setup_arena(setup), "tests[%zu].%s", test, key).ptr;
}

static void check_documents(mr_setup *setup, const char *key, const mr_value *documents)
{
    for (size_t i = 0; i < mr_value_count(documents); i++) {
        mr_doc *doc;
        mr_error err;
        if (mr_doc_from_object(mr_setup_arena(setup), mr_value_at(documents, i), &doc, &err) !=
            MR_OK)
            mr_setup_error(setup, key, "item %zu of '%s': %s", i + 1, key, err.message);
    }
}

static void plan_test(mr_job *job, mr_setup *setup, mr_test_case *test, size_t index)
{
    check_documents(setup, key_in(setup, index, "input"), test->input);
    check_documents(setup, key_in(setup, index, "expect"), test->expected);
    for (size_t i = 0; i < test->failed.count; i++) {
        if (test->failed.values[i].len == 0)
            mr_setup_error(setup, key_in(setup, index, "failed"),
                           "give a part of the error that '%s' should fail with",
                           test->failed.keys[i].ptr);
    }
    const char *key = key_in(setup, index, "pipeline");
    if (test->pipeline_name.ptr && job->settings.pipelines)
        test->pipeline = mr_job_find_pipeline(job, setup, key, test->pipeline_name);
    else if (job->pipeline_count == 1)
        test->pipeline = job->pipelines;
    else
        mr_setup_error(setup, key, "'%s' is required, since there is not just one", key);
}

void mr_job_plan_tests(mr_job *job)
{
    mr_setup_scope scope = {job};
    mr_setup setup = mr_job_setup(&scope, job->root, NULL);
    mr_test_case *tests = job->settings.tests.items;
    for (size_t i = 0; i < job->settings.tests.count; i++)
        plan_test(job, &setup, &tests[i], i);
}
