/* `test`: runs the cases that configs declare, and reports them as text and as JUnit XML. */
#include "base/clock.h"
#include "base/log.h"
#include "cli/cli.h"
#include "engine/pipeline_test.h"

typedef struct {
    size_t passed;
    size_t failed;
    mr_buf xml;
} tally;

static void append_escaped(mr_buf *xml, const char *before, mr_str text, const char *after)
{
    g_autofree char *valid = g_utf8_make_valid(text.ptr, (gssize)text.len);
    g_autofree char *escaped = g_markup_escape_text(valid, -1);
    mr_buf_printf(xml, "%s%s%s", before, escaped, after);
}

static void print_case(const char *path, mr_str name, mr_str differences)
{
    mr_buf out = {0};
    mr_buf_printf(&out, "%s %s: ", differences.len ? "FAIL" : "ok  ", path);
    mr_append_printable(&out, name);
    mr_buf_put(&out, '\n');
    for (size_t i = 0; i < differences.len; i++) {
        if (i == 0 || differences.ptr[i - 1] == '\n')
            mr_buf_append(&out, MR_STR("       "));
        mr_buf_put(&out, differences.ptr[i]);
    }
    mr_print(&out);
}

static void record_case(tally *suite, const char *path, mr_str name, mr_str differences,
                        int64_t started)
{
    print_case(path, name, differences);
    ++*(differences.len ? &suite->failed : &suite->passed);
    append_escaped(&suite->xml, "    <testcase classname=\"", mr_str_from(path), "\"");
    append_escaped(&suite->xml, " name=\"", name, "\"");
    mr_buf_printf(&suite->xml, " time=\"%.3f\">", mr_seconds(mr_now() - started));
    if (differences.len)
        append_escaped(&suite->xml, "<failure>", differences, "</failure>");
    mr_buf_append(&suite->xml, MR_STR("</testcase>\n"));
}

static void run_cases(tally *suite, const char *path, mr_job *job)
{
    const mr_test_case *tests = job->settings.tests.items;
    if (mr_job_error_count(job) || job->settings.tests.count == 0) {
        mr_str cause =
            mr_job_error_count(job) ? mr_job_problems(job) : MR_STR("it declares no tests\n");
        record_case(suite, path, MR_STR("the config"), cause, mr_now());
        return;
    }
    mr_report_problems(job);
    if (job->settings.log.level == MR_LOG_INFO)
        mr_log_set_level(MR_LOG_WARN);
    for (size_t i = 0; i < job->settings.tests.count; i++) {
        int64_t started = mr_now();
        mr_buf differences = {0};
        mr_test_run(job, &tests[i], &differences);
        record_case(suite, path, tests[i].name, mr_buf_str(&differences), started);
        mr_buf_free(&differences);
    }
}

static void run_suite(tally *total, const char *path, mr_job *job)
{
    tally suite = {0};
    run_cases(&suite, path, job);
    append_escaped(&total->xml, "  <testsuite name=\"", mr_str_from(path), "\"");
    mr_buf_printf(&total->xml, " tests=\"%zu\" failures=\"%zu\">\n%.*s  </testsuite>\n",
                  suite.passed + suite.failed, suite.failed, MR_STR_ARG(mr_buf_str(&suite.xml)));
    total->passed += suite.passed;
    total->failed += suite.failed;
    mr_buf_free(&suite.xml);
}

static int write_junit(const char *path, mr_str suites)
{
    g_autofree char *xml = g_strdup_printf(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n%.*s</testsuites>\n",
        MR_STR_ARG(suites));
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents_full(path, xml, -1, G_FILE_SET_CONTENTS_NONE, 0666, &error))
        return mr_complain(MR_EXIT_FAILED, "%s", error->message);
    return MR_EXIT_OK;
}

int mr_command_test(const mr_invocation *invocation)
{
    tally total = {0};
    for (guint i = 0; i < invocation->operands->len; i++) {
        mr_job *job = mr_load_job(invocation, i);
        run_suite(&total, invocation->operands->pdata[i], job);
        mr_job_free(job);
    }
    mr_buf out = {0};
    mr_buf_printf(&out, "%zu passed, %zu failed\n", total.passed, total.failed);
    mr_print(&out);
    int status = invocation->junit_path
                     ? write_junit(invocation->junit_path, mr_buf_str(&total.xml))
                     : MR_EXIT_OK;
    mr_buf_free(&total.xml);
    return total.failed ? MR_EXIT_FAILED : status;
}
