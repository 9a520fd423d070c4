#include "engine/pipeline_test.h"

#include "base/log.h"
#include "document/document.h"
#include "millrace/json.h"

enum {
    DEEPEST_JSON = 20000
};

typedef struct {
    const mr_test_case *test;
    mr_arena *arena;
    mr_buf *out;
    bool *is_matched; /* For each expected document. */
    size_t next_expected;
    GPtrArray *dropped_ids;
    GPtrArray *failed_ids;
} comparison;

static mr_status publish_input(void *self, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    const mr_test_case *test = self;
    for (size_t i = 0; i < mr_value_count(test->input); i++) {
        mr_doc *doc;
        MR_TRY(mr_doc_from_object(mr_publisher_arena(publisher), mr_value_at(test->input, i), &doc,
                                  err));
        MR_TRY(mr_publish(publisher, doc, err));
    }
    return MR_OK;
}

static void note(comparison *c, mr_str id, mr_str text)
{
    mr_append_printable(c->out, id);
    mr_buf_append(c->out, MR_STR(": "));
    mr_append_printable(c->out, text);
    mr_buf_put(c->out, '\n');
}

static mr_str json_of(comparison *c, const mr_value *value)
{
    mr_buf json = {0};
    mr_json_write_value(&json, value);
    mr_str text = mr_arena_copy(c->arena, mr_buf_str(&json));
    mr_buf_free(&json);
    return text;
}

static const mr_value *parse(comparison *c, mr_str json)
{
    const mr_value *value = mr_value_empty_object();
    mr_json_parse(c->arena, json, &(mr_json_scan){DEEPEST_JSON}, &value, &(mr_error){0});
    return value;
}

static bool is_number(const mr_value *value)
{
    return value->kind == MR_INT || value->kind == MR_DOUBLE;
}

/* An expected 2.0 is read as 2. */
static bool scalars_match(comparison *c, const mr_value *expected, const mr_value *actual)
{
    if (is_number(expected) && is_number(actual) &&
        (expected->kind == MR_DOUBLE || actual->kind == MR_DOUBLE))
        return mr_value_as_double(expected) == mr_value_as_double(actual);
    return mr_str_equal(json_of(c, expected), json_of(c, actual));
}

static void compare_values(comparison *c, mr_str id, mr_str path, const mr_value *expected,
                           const mr_value *actual);

static void compare_member(comparison *c, mr_str id, mr_str path, mr_str name,
                           const mr_value *expected, const mr_value *actual)
{
    if (path.len == 0 &&
        (mr_str_equal(name, MR_FIELD_RUN_ID) || mr_str_list_has(c->test->ignored_fields, name)))
        return;
    mr_str inner = mr_arena_printf(c->arena, "%.*s%s%.*s", MR_STR_ARG(path), path.len ? "." : "",
                                   MR_STR_ARG(name));
    compare_values(c, id, inner, expected, actual);
}

static void compare_objects(comparison *c, mr_str id, mr_str path, const mr_value *expected,
                            const mr_value *actual)
{
    for (size_t i = 0; i < expected->len; i++) {
        mr_str name = mr_value_member_name(expected, i);
        compare_member(c, id, path, name, mr_value_member_at(expected, i),
                       mr_value_member(actual, name));
    }
    for (size_t i = 0; i < actual->len; i++) {
        mr_str name = mr_value_member_name(actual, i);
        if (!mr_value_member(expected, name))
            compare_member(c, id, path, name, NULL, mr_value_member_at(actual, i));
    }
}

static void compare_values(comparison *c, mr_str id, mr_str path, const mr_value *expected,
                           const mr_value *actual)
{
    bool are_alike = expected && actual && expected->kind == actual->kind;
    if (are_alike && expected->kind == MR_OBJECT) {
        compare_objects(c, id, path, expected, actual);
    } else if (are_alike && expected->kind == MR_ARRAY && expected->len == actual->len) {
        for (size_t i = 0; i < expected->len; i++)
            compare_values(c, id, mr_arena_printf(c->arena, "%.*s[%zu]", MR_STR_ARG(path), i),
                           &expected->items[i], &actual->items[i]);
    } else if (!expected || !actual || !scalars_match(c, expected, actual)) {
        note(c, id,
             mr_arena_printf(c->arena, "%.*s is %s, expected %s", MR_STR_ARG(path),
                             actual ? json_of(c, actual).ptr : "missing",
                             expected ? json_of(c, expected).ptr : "no such field"));
    }
}

static mr_str expected_id(const comparison *c, size_t index)
{
    return mr_value_text(mr_value_member(mr_value_at(c->test->expected, index), MR_FIELD_ID),
                         c->arena);
}

static void check_document(comparison *c, mr_doc *doc)
{
    /* Through JSON, so that bytes and 32-bit floats compare as they would be sent. */
    mr_doc_erase(doc, MR_FIELD_RUN_ID);
    mr_str json = json_of(c, mr_doc_to_object(doc));
    size_t count = mr_value_count(c->test->expected);
    size_t at = 0;
    while (at < count && (c->is_matched[at] || !mr_str_equal(expected_id(c, at), doc->id)))
        at++;
    if (at == count) {
        note(c, doc->id, mr_arena_printf(c->arena, "was not expected: %s", json.ptr));
        return;
    }
    if (at < c->next_expected)
        note(c, doc->id,
             mr_arena_printf(c->arena, "came after '%.*s', expected before it",
                             MR_STR_ARG(expected_id(c, c->next_expected - 1))));
    c->is_matched[at] = true;
    c->next_expected = MAX(c->next_expected, at + 1);
    compare_values(c, doc->id, MR_STR(""), mr_value_at(c->test->expected, at), parse(c, json));
}

static void check_drop(comparison *c, mr_str id)
{
    g_ptr_array_add(c->dropped_ids, (char *)mr_arena_copy(c->arena, id).ptr);
    if (!mr_str_list_has(c->test->dropped, id))
        note(c, id, MR_STR("was dropped"));
}

/* A bad record has no id, and goes by its source and line. */
static mr_str failure_id(comparison *c, const mr_value *letter)
{
    mr_str id = mr_value_text(mr_value_member(letter, MR_FIELD_ID), c->arena);
    mr_str source = mr_value_text(mr_value_member(letter, MR_STR("source")), c->arena);
    long line = (long)mr_value_as_int(mr_value_member(letter, MR_STR("line")));
    return id.ptr ? mr_arena_copy(c->arena, id)
                  : mr_arena_printf(c->arena, "%.*s:%ld", MR_STR_ARG(source), line);
}

static void check_failure(comparison *c, const mr_value *letter)
{
    const mr_str_map *failed = &c->test->failed;
    mr_str id = failure_id(c, letter);
    mr_str stage = mr_value_text(mr_value_member(letter, MR_STR("stage")), c->arena);
    mr_str cause = mr_value_text(mr_value_member(letter, MR_STR("error")), c->arena);
    mr_str error = mr_arena_printf(c->arena, "%s%.*s%s%.*s", stage.ptr ? "stage '" : "",
                                   MR_STR_ARG(stage), stage.ptr ? "': " : "", MR_STR_ARG(cause));
    g_ptr_array_add(c->failed_ids, (char *)id.ptr);
    size_t at = 0;
    while (at < failed->count && !mr_str_equal(failed->keys[at], id))
        at++;
    if (at == failed->count)
        note(c, id, mr_arena_printf(c->arena, "failed: %s", error.ptr));
    else if (!strstr(error.ptr, failed->values[at].ptr))
        note(c, id,
             mr_arena_printf(c->arena, "failed with \"%s\", expected \"%s\"", error.ptr,
                             failed->values[at].ptr));
}

static void note_missing(comparison *c, mr_str_list expected, GPtrArray *seen, mr_str text)
{
    for (size_t i = 0; i < expected.count; i++) {
        if (!g_ptr_array_find_with_equal_func(seen, expected.items[i].ptr, g_str_equal, NULL))
            note(c, expected.items[i], text);
    }
}

static void compare(const mr_test_case *test, mr_packet *recording, mr_buf *out)
{
    size_t count = mr_value_count(test->expected);
    g_autoptr(GPtrArray) dropped_ids = g_ptr_array_new();
    g_autoptr(GPtrArray) failed_ids = g_ptr_array_new();
    comparison c = {test, recording->arena, out,       mr_arena_zero(recording->arena, count),
                    0,    dropped_ids,      failed_ids};
    for (size_t i = 0; i < recording->count; i++) {
        const mr_item *item = &recording->items[i];
        if (item->kind == MR_ITEM_FAILURE)
            check_failure(&c, parse(&c, item->bytes));
        else if (mr_doc_is_dropped(item->doc))
            check_drop(&c, item->doc->id);
        else
            check_document(&c, item->doc);
    }
    for (size_t i = 0; i < count; i++) {
        if (!c.is_matched[i])
            note(&c, expected_id(&c, i), MR_STR("did not come out"));
    }
    note_missing(&c, test->dropped, dropped_ids, MR_STR("was not dropped"));
    note_missing(&c, (mr_str_list){test->failed.keys, test->failed.count}, failed_ids,
                 MR_STR("did not fail"));
}

void mr_test_run(mr_job *job, const mr_test_case *test, mr_buf *differences)
{
    static const mr_connector_def source = {{MR_CONNECTOR_ABI, .name = "Test"},
                                            .execute = publish_input};
    static const mr_indexer_def sink = {{MR_INDEXER_ABI, .name = "Test"}, .abilities = MR_CAN_NEST};
    job->connectors = mr_arena_alloc(job->workspace.arena, sizeof *job->connectors);
    job->connectors[0] =
        (mr_connector_plan){&source, (void *)test, .name = test->name, .pipeline = test->pipeline};
    job->connector_count = 1;
    /* No field of a document can have this name, so attached children never clash with one. */
    job->indexer =
        (mr_indexer_plan){&sink, .batch_size = 1, .batch_bytes = 1, .children_field = MR_STR("")};

    mr_run *run = mr_run_new(job);
    mr_packet *recording = run->recording = mr_packet_new();
    if (mr_run_execute(run) == MR_RUN_FAILED)
        mr_buf_printf(differences, "%s\n", run->failure.message);
    else
        compare(test, recording, differences);
    if (!job->has_stuck_threads)
        mr_packet_free(recording);
    mr_run_free(run);
}
