#include "document/fixture.h"

#define F MR_STR("f")

TEST(update_modes_follow_lucille)
{
    static const struct {
        const char *before;
        mr_update_mode mode;
        const char *values;
        const char *after;
    } cases[] = {
        {"{}", MR_UPDATE_OVERWRITE, "[1]", "{\"f\":1}"},
        {"{}", MR_UPDATE_APPEND, "[1,2]", "{\"f\":[1,2]}"},
        {"{}", MR_UPDATE_SKIP, "1", "{\"f\":1}"},
        {"{\"f\":0,\"g\":0}", MR_UPDATE_OVERWRITE, "[1,2]", "{\"f\":[1,2],\"g\":0}"},
        {"{\"f\":0}", MR_UPDATE_OVERWRITE, "[]", "{\"f\":0}"},
        {"{\"f\":null}", MR_UPDATE_SKIP, "1", "{\"f\":null}"},
        {"{\"f\":null}", MR_UPDATE_APPEND, "1", "{\"f\":[null,1]}"},
        {"{\"f\":0}", MR_UPDATE_OVERWRITE, "[[1,2]]", "{\"f\":[1,2]}"},
        {"{\"f\":0}", MR_UPDATE_APPEND, "[[1,2]]", "{\"f\":[0,[1,2]]}"},
        {"{}", MR_UPDATE_OVERWRITE, "[[1],2]", "{\"f\":[1,2]}"},
    };
    for (size_t i = 0; i < MR_COUNT(cases); i++) {
        mr_doc *doc = doc_of(cases[i].before);
        assert_int_equal(mr_doc_update(doc, F, cases[i].mode, value_of(cases[i].values), &err),
                         MR_OK);
        assert_text(doc_json(doc), cases[i].after);
    }
}

TEST(a_removed_field_returns_at_the_end)
{
    mr_doc *doc = doc_of("{\"f\":1,\"g\":2,\"h\":3}");
    assert_int_equal(mr_doc_remove(doc, F, &err), MR_OK);
    assert_false(mr_doc_has(doc, F));
    assert_int_equal(mr_doc_add(doc, F, value_of("4"), &err), MR_OK);
    assert_int_equal(mr_doc_set_or_add(doc, MR_STR("g"), value_of("5"), &err), MR_OK);
    assert_text(doc_json(doc), "{\"g\":[2,5],\"h\":3,\"f\":[4]}");
}

TEST(a_field_can_be_renamed_to_a_part_of_its_own_name)
{
    mr_doc *doc = doc_of("{\"x_name\":1,\"g\":2}");
    mr_str name;
    assert_true(mr_doc_next_field(doc, &(size_t){0}, &name));
    assert_int_equal(mr_doc_rename(doc, name, (mr_str){name.ptr + 2, 4}, MR_UPDATE_OVERWRITE, &err),
                     MR_OK);
    assert_text(doc_json(doc), "{\"g\":2,\"name\":1}");
}

TEST(reserved_fields_cannot_be_changed)
{
    static const char *const names[] = {"id", "run_id", "___children", "___dropped", "___skipped"};
    mr_doc *doc = mr_doc_new(arena, MR_STR("a"));
    for (size_t i = 0; i < MR_COUNT(names); i++) {
        mr_str name = mr_str_from(names[i]);
        assert_fails(mr_doc_set(doc, name, mr_value_null(), &err), "is reserved");
        assert_fails(mr_doc_add(doc, name, mr_value_null(), &err), "is reserved");
        assert_fails(mr_doc_remove(doc, name, &err), "is reserved");
        assert_fails(mr_doc_rename(doc, F, name, MR_UPDATE_OVERWRITE, &err), "is reserved");
    }
    assert_fails(mr_doc_set(doc, MR_STR(""), mr_value_null(), &err), "cannot be empty");
    assert_text(doc_json(doc), "{\"id\":\"a\"}");
}

TEST(flags_count_by_presence)
{
    assert_true(mr_doc_is_dropped(doc_of("{\"___dropped\":false}")));
    assert_true(mr_doc_is_skipped(mr_doc_copy(arena, doc_of("{\"___\\u0073kipped\":null}"))));
    assert_false(mr_doc_is_dropped(doc_of("{\"a\":{\"___dropped\":true}}")));
}

TEST(a_shared_array_grows_apart)
{
    mr_doc *doc = doc_of("{}");
    assert_int_equal(mr_doc_add(doc, F, value_of("1"), &err), MR_OK);
    assert_int_equal(mr_doc_set(doc, MR_STR("g"), mr_doc_get(doc, F), &err), MR_OK);
    assert_int_equal(mr_doc_add(doc, F, value_of("2"), &err), MR_OK);
    assert_int_equal(mr_doc_add(doc, MR_STR("g"), value_of("3"), &err), MR_OK);
    assert_text(doc_json(doc), "{\"f\":[1,2],\"g\":[1,3]}");
}

TEST(many_fields_and_values_take_proportional_memory)
{
    enum {
        COUNT = 200000
    };
    mr_arena_reset(arena);
    mr_doc *doc = mr_doc_new(arena, MR_STR("a"));
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(mr_doc_add(doc, F, mr_value_int(arena, i), &err), MR_OK);
        assert_int_equal(
            mr_doc_set(doc, mr_arena_printf(arena, "f%d", i), mr_value_int(arena, i), &err), MR_OK);
    }
    assert_int_equal(mr_value_as_int(mr_value_at(mr_doc_get(doc, F), COUNT - 1)), COUNT - 1);
    assert_int_equal(mr_value_as_int(mr_doc_get(doc, MR_STR("f12345"))), 12345);
    assert_in_range(mr_arena_size(arena), 1, 300 * COUNT);
}

TEST(a_copy_borrows_nothing)
{
    g_autofree char *json = g_strdup("{\"a\":[\"x\",{\"k\":1.5}],\"b\":\"y\"}");
    mr_doc *doc = doc_of(json);
    assert_int_equal(mr_doc_set(doc, F, mr_doc_get(doc, MR_STR("a")), &err), MR_OK);
    mr_doc *copy = mr_doc_copy(arena, doc);
    memset(json, '?', strlen(json));
    assert_text(doc_json(copy),
                "{\"a\":[\"x\",{\"k\":1.5}],\"b\":\"y\",\"f\":[\"x\",{\"k\":1.5}]}");
}

TEST(coercions_follow_lucille)
{
    static const struct {
        const char *json, *text;
        int64_t integer;
        bool truth;
    } cases[] = {{"\" 3.9 \"", " 3.9 ", 3, false}, {"\"+7\"", "+7", 7, false},
                 {"\"abc\"", "abc", 0, false},     {"\" true\"", " true", 0, true},
                 {"\"TRUE\"", "TRUE", 0, false},   {"-2", "-2", -2, true},
                 {"-2.50", "-2.5", -2, false},     {"1e999", "Infinity", INT64_MAX, false},
                 {"true", "true", 1, true},        {"{\"a\":1}", "", 0, false}};
    for (size_t i = 0; i < MR_COUNT(cases); i++) {
        const mr_value *value = value_of(cases[i].json);
        assert_text(mr_value_text(value, arena), cases[i].text);
        assert_int_equal(mr_value_as_int(value), cases[i].integer);
        assert_int_equal(mr_value_as_bool(value), cases[i].truth);
    }
    assert_text(mr_value_as_bytes(value_of("\"aGk=\""), arena), "hi");
    assert_null(mr_value_as_bytes(value_of("\"hi!\""), arena).ptr);
    assert_null(mr_doc_first(doc_of("{\"f\":[]}"), F));
    assert_null(mr_doc_text(doc_of("{\"f\":null}"), F).ptr);
}

static const mr_path *path_of(const char *text)
{
    const mr_path *path = NULL;
    assert_int_equal(mr_path_parse(arena, mr_str_from(text), &path, &err), MR_OK);
    return path;
}

TEST(paths_read_nested_values)
{
    mr_doc *doc = doc_of("{\"a\":{\"b\":[1,{\"c\":2}],\"0\":3}}");
    const mr_value *value;
    static const char *const cases[][2] = {
        {"a.b[1].c", "2"}, {".a..0.", "3"}, {"a.b[2]", NULL}, {"a.x.y", NULL}, {"a.0.z", NULL}};
    for (size_t i = 0; i < MR_COUNT(cases); i++) {
        assert_int_equal(mr_doc_get_path(doc, path_of(cases[i][0]), &value, &err), MR_OK);
        if (cases[i][1])
            assert_text(value_json(value), cases[i][1]);
        else
            assert_null(value);
    }
    assert_fails(mr_doc_get_path(doc, path_of("a.b.c"), &value, &err),
                 "key 'c' is applied to a list");
}

TEST(paths_write_without_touching_shared_values)
{
    mr_doc *doc = doc_of("{\"a\":{\"b\":[1],\"n\":null}}");
    assert_int_equal(mr_doc_set(doc, F, mr_doc_get(doc, MR_STR("a")), &err), MR_OK);
    static const char *const paths[] = {"a.b[0]", "a.b[1].c", "x[0][0]"};
    for (size_t i = 0; i < MR_COUNT(paths); i++)
        assert_int_equal(mr_doc_set_path(doc, path_of(paths[i]), value_of("7"), &err), MR_OK);
    assert_fails(mr_doc_set_path(doc, path_of("a.b[5]"), mr_value_null(), &err),
                 "index 5 is past the end of a list of 2");
    assert_fails(mr_doc_set_path(doc, path_of("a.n.k"), mr_value_null(), &err),
                 "key 'k' is applied to null");
    assert_fails(mr_doc_set_path(doc, path_of("run_id.k"), mr_value_null(), &err), "is reserved");
    assert_text(
        doc_json(doc),
        "{\"a\":{\"b\":[7,{\"c\":7}],\"n\":null},\"f\":{\"b\":[1],\"n\":null},\"x\":[[7]]}");
}

TEST(malformed_paths_are_refused)
{
    static const char *const cases[][2] = {{"[0].a", "start with a field name"},
                                           {"", "start with a field name"},
                                           {"a b", "white space"},
                                           {"a[]", "whole number"},
                                           {"a[1", "whole number"},
                                           {"a[[1]]", "whole number"},
                                           {"a[1.2]", "whole number"},
                                           {"a[-1]", "whole number"}};
    const mr_path *path;
    for (size_t i = 0; i < MR_COUNT(cases); i++)
        assert_fails(mr_path_parse(arena, mr_str_from(cases[i][0]), &path, &err), cases[i][1]);
}

TEST(children_attach_as_objects)
{
    mr_doc *doc = mr_doc_new(arena, MR_STR("p"));
    assert_null(mr_doc_children(doc));
    mr_doc_attach(doc, mr_doc_new(arena, MR_STR("c1")));
    mr_doc_attach(doc, mr_doc_new(arena, MR_STR("c2")));
    assert_text(doc_json(doc), "{\"id\":\"p\",\"___children\":[{\"id\":\"c1\"},{\"id\":\"c2\"}]}");
    mr_doc *child;
    assert_int_equal(mr_doc_from_object(arena, mr_value_at(mr_doc_children(doc), 1), &child, &err),
                     MR_OK);
    assert_text(mr_doc_id(child), "c2");
    assert_fails(mr_doc_from_object(arena, value_of("{\"id\":5}"), &child, &err), "needs an 'id'");
    assert_null(mr_doc_children(doc_of("{\"___children\":[]}")));
}

TEST(shapes_leave_out_reserved_names_and_absent_texts)
{
    const mr_str names[] = {MR_STR("a"), MR_STR("run_id"), MR_STR("b"), MR_STR("a"), MR_STR("")};
    const mr_str texts[] = {MR_STR("1"), MR_STR("2"), MR_STR_NONE, MR_STR("4"), MR_STR("5")};
    mr_doc *doc =
        mr_doc_from_texts(arena, mr_shape_new(arena, (mr_str_list){names, 5}), MR_STR("x"), texts);
    assert_false(mr_doc_has(doc, MR_STR("b")));
    assert_text(doc_json(doc), "{\"id\":\"x\",\"a\":\"4\"}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(update_modes_follow_lucille),
        cmocka_unit_test(a_removed_field_returns_at_the_end),
        cmocka_unit_test(a_field_can_be_renamed_to_a_part_of_its_own_name),
        cmocka_unit_test(reserved_fields_cannot_be_changed),
        cmocka_unit_test(flags_count_by_presence),
        cmocka_unit_test(a_shared_array_grows_apart),
        cmocka_unit_test(many_fields_and_values_take_proportional_memory),
        cmocka_unit_test(a_copy_borrows_nothing),
        cmocka_unit_test(coercions_follow_lucille),
        cmocka_unit_test(paths_read_nested_values),
        cmocka_unit_test(paths_write_without_touching_shared_values),
        cmocka_unit_test(malformed_paths_are_refused),
        cmocka_unit_test(children_attach_as_objects),
        cmocka_unit_test(shapes_leave_out_reserved_names_and_absent_texts),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
