/* What a streaming role plans differently from a batch run. */
#include "engine/kafka/plan.h"
#include "unit.h"

static mr_status encode(const void *self, mr_operation *operation, mr_doc *doc, mr_buf *out,
                        mr_error *err)
{
    return MR_OK;
}

static mr_status send_nothing(void *self, mr_request *request, mr_error *err)
{
    return MR_OK;
}

static const mr_indexer_def backend = {
    .component = {MR_INDEXER_ABI, .name = "Backend", .size = 1},
    .is_remote = true,
    .encode = encode,
    .send = send_nothing,
};

static int64_t patience_of(bool is_service, const char *setting)
{
    g_autofree char *config =
        g_strconcat("kafka.bootstrapServers: \"127.0.0.1:1\", stages: [], indexer.type: Backend\n",
                    setting, NULL);
    mr_registry *registry = mr_registry_new();
    mr_error err;
    assert_int_equal(
        mr_registry_add(registry, (const mr_component *[]){&backend.component, NULL}, &err), MR_OK);
    mr_job *job = mr_job_parse(registry, mr_str_from(config), "job.conf");
    if (is_service)
        mr_kafka_plan_service(job, MR_ROLE_INDEXER, NULL);
    assert_int_equal(mr_job_error_count(job), 0);
    int64_t patience = job->indexer.retry_timeout;
    mr_job_free(job);
    mr_registry_free(registry);
    return patience;
}

static void a_role_outwaits_its_backend_unless_told_not_to(void **state)
{
    assert_int_equal(patience_of(false, ""), 5 * 60 * 1000);
    assert_int_equal(patience_of(true, ""), INT64_MAX);
    assert_int_equal(patience_of(true, "indexer.retry_timeout: 2s"), 2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_role_outwaits_its_backend_unless_told_not_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
