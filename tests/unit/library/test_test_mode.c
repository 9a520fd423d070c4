#include <glib.h>
#include <pthread.h>

#include "millrace/json.h"
#include "millrace/test.h"
#include "unit.h"

#define SEQUENCE(count) "{class: SequenceConnector, numDocs: " #count "}"

static char *ids_of(mr_doc_list docs)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < docs.count; i++)
        g_string_append_printf(text, "%.*s ", MR_STR_ARG(mr_doc_id(docs.items[i])));
    return g_string_free(text, FALSE);
}

static void assert_events(const mr_test_record *record, const char *expected)
{
    static const char *const names[] = {"CREATE", "FINISH", "FAIL", "DROP"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < record->event_count; i++)
        g_string_append_printf(text, "%s:%s ", names[record->events[i].type], record->events[i].id);
    assert_string_equal(text->str, expected);
}

TEST(each_document_has_its_events)
{
    mr_test *test = mr_test_stage(NULL, "class: CreateChildrenStage, numChildren: 2, dropChild: 1",
                                  "{\"id\":\"a\"}");
    assert_int_equal(test->result, MR_RUN_SUCCEEDED);
    assert_events(test->records,
                  "CREATE:a_child1 DROP:a_child1 CREATE:a_child2 FINISH:a_child2 FINISH:a ");
    g_autofree char *published = ids_of(test->records->published);
    g_autofree char *sent = ids_of(test->records->sent);
    assert_string_equal(published, "a ");
    assert_string_equal(sent, "a_child2 a ");
    mr_test_free(test);
}

TEST(documents_are_copied_before_stages_and_before_the_indexer)
{
    mr_test *test = mr_test_config(
        NULL, "connectors: [" SEQUENCE(1) "," SEQUENCE(
                  2) "]\n"
                     "stages: [{class: SetStaticValues, staticValues {a: x}}]\n"
                     "indexer {type: OpenSearch, idOverrideField: a, blacklist: [a]}\n"
                     "opensearch {url: \"http://127.0.0.1:1\", index: never}");
    assert_int_equal(test->result, MR_RUN_SUCCEEDED);
    assert_int_equal(test->record_count, 2);
    const mr_test_record *second = &test->records[1];
    assert_string_equal(second->connector, "connector_2");
    assert_false(mr_doc_has(second->published.items[0], MR_STR("a")));
    assert_true(mr_doc_has(second->sent.items[0], MR_STR("a")));
    assert_events(second, "FINISH:0 FINISH:1 ");
    mr_test_free(test);
}

TEST(every_failure_is_an_event_and_none_a_dead_letter)
{
    mr_test *test = mr_test_config(
        NULL, "connectors: [" SEQUENCE(
                  25) "]\n"
                      "stages: [{class: CreateChildrenStage, failAfter: 0, name: maker}]\n"
                      "deadLetter.path: /dev/full");
    assert_int_equal(test->result, MR_RUN_HAD_FAILED_DOCUMENTS);
    assert_int_equal(test->records->event_count, 25);
    const mr_event *last = &test->records->events[24];
    assert_int_equal(last->type, MR_EVENT_FAIL);
    assert_string_equal(last->id, "24");
    assert_non_null(strstr(last->message, "stage 'maker'"));
    assert_non_null(strstr(test->report, "25 docs FAILED"));
    assert_null(strstr(test->report, "Failed documents are in"));
    mr_test_free(test);
}

TEST(bad_settings_and_bad_documents_are_reported)
{
    mr_test *test = mr_test_stage(NULL, "class: TrimWhitespace\nfeilds: [a]", "");
    assert_int_equal(test->result, MR_RUN_FAILED);
    assert_int_equal(test->record_count, 0);
    assert_non_null(strstr(test->report, "config:2: error"));
    mr_test_free(test);

    test = mr_test_stage(NULL, "class: DropDocument", "{\"id\":\"a\"} {}");
    assert_int_equal(test->result, MR_RUN_FAILED);
    assert_non_null(strstr(test->report, "document 2"));
    mr_test_free(test);
}

static void *run_one(void *argument)
{
    return mr_test_config(NULL, "connectors: [" SEQUENCE(500) "]");
}

TEST(runs_share_a_process)
{
    pthread_t threads[8];
    for (size_t i = 0; i < MR_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_one, NULL), 0);
    for (size_t i = 0; i < MR_COUNT(threads); i++) {
        mr_test *test;
        pthread_join(threads[i], (void **)&test);
        assert_int_equal(test->records->sent.count, 500);
        assert_non_null(strstr(test->report, "500 docs succeeded"));
        mr_test_free(test);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_document_has_its_events),
        cmocka_unit_test(documents_are_copied_before_stages_and_before_the_indexer),
        cmocka_unit_test(every_failure_is_an_event_and_none_a_dead_letter),
        cmocka_unit_test(bad_settings_and_bad_documents_are_reported),
        cmocka_unit_test(runs_share_a_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
