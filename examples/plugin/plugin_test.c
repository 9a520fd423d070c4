/* Tests the plugin in this process, with no backend. */
#undef NDEBUG
#include <assert.h>
#include <millrace/test.h>

static int64_t words_of(mr_doc *doc)
{
    return mr_value_as_int(mr_doc_get(doc, MR_STR("words")));
}

static void test_the_stage_alone(void)
{
    mr_test *test =
        mr_test_stage(mr_plugin_components, "class: WordCount, source: a",
                      "{\"id\": \"1\", \"a\": \" two  words\"} {\"id\": \"2\", \"a\": 7}");
    const mr_test_record *record = &test->records[0];
    assert(record->sent.count == 1 && words_of(record->sent.items[0]) == 2);
    assert(record->event_count == 2 && record->events[1].type == MR_EVENT_FAIL);
    assert(strstr(record->events[1].message, "field 'a' is a number, expected text"));
    mr_test_free(test);
}

static void test_a_whole_config(void)
{
    mr_test *test =
        mr_test_config(mr_plugin_components, "include required(\"job.conf\")\nplugins: []");
    assert(test->result == MR_RUN_SUCCEEDED);
    const mr_test_record *record = &test->records[0];
    assert(!mr_doc_has(record->published.items[1], MR_STR("words")));
    assert(words_of(record->sent.items[1]) == 4);
    mr_test_free(test);
}

int main(void)
{
    test_the_stage_alone();
    test_a_whole_config();
    return 0;
}
