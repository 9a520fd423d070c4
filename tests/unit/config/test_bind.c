/* Binding option tables, and the services of a setup. */
#include "loading.h"

#include "config/setup.h"

typedef struct {
    mr_str host;
    int64_t port;
} server;

typedef struct {
    mr_str source, dest, pin;
    bool drop_parent;
    int64_t size, wait, bytes, threads;
    double ratio;
    int policy;
    mr_update_mode mode;
    mr_str_list fields;
    mr_str_map names;
    const mr_value *values, *extra;
    const mr_config *raw;
    server main, inline_server;
    mr_object_list others;
} settings;

static const mr_option server_options[] = {
    {"hostURL", MR_OPT_STRING, offsetof(server, host), .required = true},
    {"port", MR_OPT_INT, offsetof(server, port), .default_value = "80"},
    {0},
};
static const char *const policies[] = {"all", "any", NULL};
static const mr_option options[] = {
    {"source", MR_OPT_FIELD, offsetof(settings, source), .default_value = "text"},
    {"dest", MR_OPT_FIELD, offsetof(settings, dest), .default_value = "${source}",
     .alias = "target"},
    {"pin", MR_OPT_STRING, offsetof(settings, pin), .secret = true},
    {"dropParent", MR_OPT_BOOL, offsetof(settings, drop_parent)},
    {"size", MR_OPT_INT, offsetof(settings, size), .min = "0"},
    {"wait", MR_OPT_DURATION, offsetof(settings, wait), .default_value = "2 s", .max = "1 d"},
    {"bytes", MR_OPT_SIZE, offsetof(settings, bytes)},
    {"threads", MR_OPT_INT, offsetof(settings, threads), .tuning = true},
    {"ratio", MR_OPT_NUMBER, offsetof(settings, ratio), .max = "1"},
    {"policy", MR_OPT_CHOICE, offsetof(settings, policy), .choices = policies},
    MR_UPDATE_MODE_OPTION(offsetof(settings, mode)),
    {"fields", MR_OPT_STRING_LIST, offsetof(settings, fields)},
    {"names", MR_OPT_STRING_MAP, offsetof(settings, names), .non_empty = true},
    {"values", MR_OPT_LIST, offsetof(settings, values)},
    {"extra", MR_OPT_MAP, offsetof(settings, extra)},
    {"raw", MR_OPT_CONFIG, offsetof(settings, raw)},
    {"main", MR_OPT_OBJECT, offsetof(settings, main), .options = server_options},
    {"others", MR_OPT_OBJECT_LIST, offsetof(settings, others), .options = server_options,
     .item_size = sizeof(server)},
    {0},
};

typedef struct {
    mr_workspace workspace;
    mr_setup setup;
    settings bound;
} fixture;

static void close_fixture(fixture *f)
{
    mr_workspace_clear(&f->workspace);
    g_free(f);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fixture, close_fixture)

static fixture *bind_table(const mr_option *table, const char *text, unsigned flags)
{
    fixture *f = g_new0(fixture, 1);
    mr_workspace *workspace = &f->workspace;
    mr_workspace_init(workspace);
    f->setup = (mr_setup){workspace, .label = "S"};
    f->setup.block =
        mr_config_parse(workspace->arena, mr_str_from(text), "f", &workspace->problems);
    bool valid = mr_setup_bind(&f->setup, &(mr_binding){table, &f->bound}, 1, flags);
    assert_int_equal(valid, workspace->problems.errors == 0);
    return f;
}

static fixture *bind(const char *text)
{
    return bind_table(options, text, 0);
}

/* Checks the problems since the last check. */
static void assert_problems(fixture *f, const char *expected)
{
    assert_string_equal(problem_text(f->workspace.arena, &f->workspace.problems), expected);
    mr_problems_free(&f->workspace.problems);
}

TEST(absent_and_null_keys_take_their_defaults)
{
    g_autoptr(fixture) f = bind("source=body, dest=null, wait=null, unknown=null");
    assert_problems(f, "");
    assert_text(f->bound.dest, "body");
    assert_int_equal(f->bound.wait, 2000);
    assert_int_equal(f->bound.main.port, 80);
    assert_null(f->bound.fields.items);
    assert_false(mr_setup_has(&f->setup, "dest"));
}

TEST(scalars_convert_to_the_wanted_type)
{
    g_autoptr(fixture) f = bind("source=1.50, dropParent=yes, size=\"9007199254740993\", "
                                "threads=1.0, ratio=\".5\", policy=ANY, updateMode=Skip");
    assert_problems(f, "");
    assert_text(f->bound.source, "1.50");
    assert_true(f->bound.drop_parent);
    assert_int_equal(f->bound.size, 9007199254740993);
    assert_int_equal(f->bound.threads, 1);
    assert_true(f->bound.ratio == 0.5);
    assert_int_equal(f->bound.policy, 1);
    assert_int_equal(f->bound.mode, MR_UPDATE_SKIP);
}

TEST(durations_and_sizes_take_units)
{
    static const struct {
        const char *text;
        int64_t wait, bytes;
    } cases[] = {
        {"wait=500, bytes=1024", 500, 1024},
        {"wait=0.29s, bytes=0.5M", 290, 524288},
        {"wait=3 h, bytes=64 MiB", 10800000, 67108864},
        {"wait=1999us, bytes=2 kB", 1, 2000},
        {"wait=-1, bytes=1e3 bytes", -1, 1000},
        {"wait=1 day, bytes=1EB", 86400000, 1000000000000000000},
    };
    for (size_t i = 0; i < MR_COUNT(cases); i++) {
        g_autoptr(fixture) f = bind(cases[i].text);
        assert_problems(f, "");
        assert_int_equal(f->bound.wait, cases[i].wait);
        assert_int_equal(f->bound.bytes, cases[i].bytes);
    }
}

TEST(structures_keep_their_order_and_their_keys)
{
    g_autoptr(fixture) f =
        bind("fields{10=5, 2=a}, names{z_z=1, n=null, a=b}, extra{b_b=[1.0, 1.50, null]}, "
             "values=[], raw=[1], others=[{host_url=h}, {hostURL=i, port=1}]");
    assert_problems(f, "");
    assert_int_equal(f->bound.fields.count, 2);
    assert_text(f->bound.fields.items[1], "5");
    assert_int_equal(f->bound.names.count, 2);
    assert_text(f->bound.names.keys[0], "z_z");
    assert_text(f->bound.names.values[1], "b");
    mr_buf json = {0};
    mr_json_write_value(&json, f->bound.extra);
    mr_json_write_value(&json, f->bound.values);
    assert_text(mr_buf_str(&json), "{\"b_b\":[1,1.50,null]}[]");
    mr_buf_free(&json);
    assert_ptr_equal(f->bound.raw, mr_config_get(f->setup.block, "raw"));
    const server *others = f->bound.others.items;
    assert_int_equal(f->bound.others.count, 2);
    assert_text(others[0].host, "h");
    assert_int_equal(others[0].port, 80);
    assert_int_equal(others[1].port, 1);
}

TEST(a_group_stands_at_the_level_of_its_table)
{
    const mr_option table[] = {
        {NULL, MR_OPT_GROUP, offsetof(settings, inline_server), .options = server_options}, {0}};
    g_autoptr(fixture) f = bind_table(table, "port=1", 0);
    assert_problems(f, "f:1: error: S: missing required key 'hostURL' (string)");
    assert_int_equal(f->bound.inline_server.port, 1);
}

TEST(the_exact_spelling_wins_and_an_alias_warns)
{
    g_autoptr(fixture) f = bind("drop_parent=false\ndropParent=true\ntarget=t");
    assert_problems(f, "f:1: warning: S: 'drop_parent' is ignored, since 'dropParent' is set too\n"
                       "f:3: warning: S: 'target' is read as 'dest'");
    assert_true(f->bound.drop_parent);
    assert_text(f->bound.dest, "t");
    assert_true(mr_setup_has(&f->setup, "dest"));
}

TEST(every_problem_is_named_with_its_place)
{
    static const char *const cases[][2] = {
        {"soruce=a\nsize=-1\nmain {\nprot=1}",
         "f:1: error: S: unknown key 'soruce'; did you mean 'source'?\n"
         "f:2: error: S: 'size' must be at least 0, not -1\n"
         "f:4: error: S: unknown key 'main.prot'; did you mean 'port'?\n"
         "f:3: error: S: missing required key 'main.hostURL' (string)"},
        {"destination=a", "f:1: error: S: unknown key 'destination'; did you mean 'dest'?"},
        {"colour=a", "f:1: error: S: unknown key 'colour'"},
        {"source=\"\"", "f:1: error: S: 'source' must not be empty"},
        {"source=[a]", "f:1: error: S: 'source' must be a field name, not a list"},
        {"drop_parent=1", "f:1: error: S: 'drop_parent' must be true or false, not 1"},
        {"size=1.5", "f:1: error: S: 'size' must be an integer, not 1.5"},
        {"size=9223372036854775808",
         "f:1: error: S: 'size' must be an integer, not 9223372036854775808"},
        {"ratio=NaN", "f:1: error: S: 'ratio' must be a number, not \"NaN\""},
        {"ratio=1.01", "f:1: error: S: 'ratio' must be at most 1, not 1.01"},
        {"wait=25h", "f:1: error: S: 'wait' must be at most 1 d, not \"25h\""},
        {"wait=5 weeks", "f:1: error: S: 'wait' must be a duration such as 500 ms, 30 s, 5 m, 3 h "
                         "or 1 d, not \"5 weeks\""},
        {"policy=anny",
         "f:1: error: S: 'policy' must be one of all, any, not \"anny\"; did you mean 'any'?"},
        {"updateMode=merge", "f:1: warning: S: 'updateMode' should be one of overwrite, append, "
                             "skip, not \"merge\", so it is overwrite"},
        {"fields=title", "f:1: error: S: 'fields' must be a list of strings, not \"title\"; write "
                         "fields: [\"title\"]"},
        {"fields=\"x://u:p@h\"", "f:1: error: S: 'fields' must be a list of strings, not "
                                 "\"x://***@h\"; write fields: [\"x://***@h\"]"},
        {"pin=1234, size=-${pin}", "f:1: error: S: 'size' must be at least 0, not a string"},
        {"pin=1234, fields=${pin}", "f:1: error: S: 'fields' must be a list of strings, not a "
                                    "number; write fields: [\"...\"]"},
        {"fields=[a, null]", "f:1: error: S: 'fields[1]' must be a string, not null"},
        {"names{a.b=c}", "f:1: error: S: 'names.a' must be a string, not an object; put a key that "
                         "holds dots in double quotes"},
        {"names{a=null}", "f:1: error: S: 'names' must not be empty"},
        {"others{port=1}", "f:1: error: S: 'others' must be a list of objects, not an object; "
                           "write others: [{ ... }]"},
        {"others=[a]", "f:1: error: S: 'others[0]' must be an object, not \"a\""},
        {"raw=1", "f:1: error: S: 'raw' must be an object or a list, not 1"},
    };
    for (size_t i = 0; i < MR_COUNT(cases); i++) {
        g_autoptr(fixture) f = bind(cases[i][0]);
        assert_problems(f, cases[i][1]);
    }
}

TEST(where_unknown_keys_are_allowed_only_likely_slips_warn)
{
    g_autoptr(fixture) f = bind_table(options, "colour=a, mainHost=b, feilds=c, \"main.port\"=1",
                                      MR_BIND_ALLOW_UNKNOWN);
    assert_problems(f, "f:1: warning: S: unknown key 'feilds'; did you mean 'fields'?\n"
                       "f:1: warning: S: unknown key 'main.port'; its dot is part of the key here, "
                       "so nest the keys instead");
}

TEST(a_component_reports_at_its_key_and_never_shows_a_secret)
{
    g_autoptr(fixture) f = bind("pin=1234\nothers=[\n{\nhost_url=h}]");
    mr_setup_error(&f->setup, "others[0].hostURL", "cannot use %s", "x://u:p@h");
    mr_setup_warn(&f->setup, "others.0.port", "is low");
    mr_setup_error(&f->setup, "pin", "pin %s is short", f->bound.pin.ptr);
    assert_problems(f, "f:4: error: S: others[0].hostURL: cannot use x://***@h\n"
                       "f:3: warning: S: others.0.port: is low\n"
                       "f:1: error: S: pin *** is short");
}

TEST(a_secret_option_is_masked_wherever_its_text_went)
{
    g_autoptr(fixture) f = bind("source=ab, pin=${source}cd, dest=x${pin}, fields=[ab]");
    assert_string_equal(compact(f->workspace.arena, f->setup.block, f->workspace.secrets),
                        "{'source':'***','pin':'***','dest':'x***','fields':['ab']}");
}

TEST(the_fingerprint_changes_only_with_what_decides_results)
{
    static const struct {
        const char *text;
        bool same;
    } cases[] = {
        {"size=\"1\", fields=[a, b], source=text, wait=2000", true},
        {"size=1, fields=[a, b], pin=x, threads=9", true},
        {"size=2, fields=[a, b]", false},
        {"bytes=1, fields=[a, b]", false},
        {"size=1, fields=[ab, \"\"]", false},
        {"size=1, fields=[a, b], main.hostURL=h", false},
    };
    g_autoptr(fixture) base = bind("fields=[a, b], size=1");
    for (size_t i = 0; i < MR_COUNT(cases); i++) {
        g_autoptr(fixture) f = bind(cases[i].text);
        assert_int_equal(f->setup.fingerprint == base->setup.fingerprint, cases[i].same);
    }
}

TEST(locations_become_local_paths)
{
    static const char *const cases[][3] = {
        {"a b%20c:d.csv", "a b%20c:d.csv", ""},
        {"2024:01.csv", "2024:01.csv", ""},
        {"notes:1.csv", "notes:1.csv", ""},
        {"file:///a%20b/c+d#e", "/a b/c+d#e", ""},
        {"FILE:/100%.csv", "/100%.csv", ""},
        {"file://localhost/a", "/a", ""},
        {"file://./a", "./a", ""},
        {"classpath:/words.txt", "job/words.txt", ""},
        {"classpath:none", NULL,
         "f:1: error: S: the resource 'none' was not found beside the config or on MILLRACE_PATH"},
        {"s3://bucket/a", NULL,
         "f:1: error: S: s3:// locations are not supported here; give a local file"},
        {"file://data/a", NULL,
         "f:1: error: S: what follows file:// is a host name; write file:///absolute/path, or a "
         "plain path"},
        {"", NULL, "f:1: error: S: the path is empty"},
    };
    g_autoptr(fixture) f = bind("");
    f->workspace.config_dir = "job";
    write_file("job/words.txt", "");
    for (size_t i = 0; i < MR_COUNT(cases); i++) {
        const char *path = mr_setup_local_path(&f->setup, NULL, mr_str_from(cases[i][0]));
        assert_string_equal(path ? path : "none", cases[i][1] ? cases[i][1] : "none");
        assert_problems(f, cases[i][2]);
    }
}

TEST(text_files_are_read_as_utf8)
{
    g_autoptr(fixture) f = bind("");
    uint64_t before = f->setup.fingerprint;
    mr_str text;
    write_file("latin.txt", "\uFEFFcaf\351\n");
    write_file("wide.txt", "\377\376a");
    assert_true(mr_setup_read_text(&f->setup, "source", MR_STR("latin.txt"), &text));
    assert_text(text, "caf\uFFFD\n");
    assert_int_not_equal(f->setup.fingerprint, before);
    assert_false(mr_setup_read_text(&f->setup, "source", MR_STR("none"), &text));
    assert_false(mr_setup_read_text(&f->setup, "source", MR_STR("wide.txt"), &text));
    assert_problems(f,
                    "f:1: error: S: source: cannot read 'none': No such file or directory\n"
                    "f:1: error: S: source: 'wide.txt' is UTF-16; save it with the UTF-8 encoding");
}

TEST(an_output_is_known_under_any_of_its_names)
{
    static const struct {
        const char *read, *written;
        bool clash;
    } cases[] = {
        {"data/in.csv", "data/../data/in.csv", true},
        {"data/in.csv", "folder/in.csv", true},
        {"data/in.csv", "hard.csv", true},
        {"data/new/x.csv", "folder/new/./x.csv", true},
        {"data/new.csv", "dangling.csv", true},
        {"out.db-wal", "out.db", true},
        {"data/in.csv", "data/in", false},
        {"data", "data/out.csv", false},
    };
    write_file("data/in.csv", "");
    assert_int_equal(symlink("data", "folder"), 0);
    assert_int_equal(symlink("folder/new.csv", "dangling.csv"), 0);
    assert_int_equal(link("data/in.csv", "hard.csv"), 0);
    for (size_t i = 0; i < MR_COUNT(cases); i++) {
        g_autoptr(fixture) f = bind("");
        mr_setup_reads(&f->setup, "source", cases[i].read);
        mr_setup_writes(&f->setup, "dest", cases[i].written);
        mr_workspace_check_paths(&f->workspace);
        g_autofree char *clash = g_strdup_printf(
            "f:1: error: S: dest: writing '%s' would overwrite an input: S reads '%s'",
            cases[i].written, cases[i].read);
        assert_problems(f, cases[i].clash ? clash : "");
        g_autofree char *real_path = g_canonicalize_filename(cases[i].read, NULL);
        assert_int_equal(mr_workspace_writes_to(&f->workspace, real_path), cases[i].clash);
    }
}

static void append_mark(void *text)
{
    g_string_append_c(text, '!');
}

static void double_text(void *text)
{
    g_string_append(text, ((GString *)text)->str);
}

TEST(deferred_calls_run_last_first_and_slots_are_shared)
{
    g_autoptr(GString) text = g_string_new("a");
    fixture *f = bind("");
    assert_null(*mr_setup_shared(&f->setup, "text"));
    *mr_setup_shared(&f->setup, "text") = text;
    mr_setup_defer(&f->setup, append_mark, *mr_setup_shared(&f->setup, "text"));
    mr_setup_defer(&f->setup, double_text, text);
    close_fixture(f);
    assert_string_equal(text->str, "aa!");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(absent_and_null_keys_take_their_defaults),
        cmocka_unit_test(scalars_convert_to_the_wanted_type),
        cmocka_unit_test(durations_and_sizes_take_units),
        cmocka_unit_test(structures_keep_their_order_and_their_keys),
        cmocka_unit_test(a_group_stands_at_the_level_of_its_table),
        cmocka_unit_test(the_exact_spelling_wins_and_an_alias_warns),
        cmocka_unit_test(every_problem_is_named_with_its_place),
        cmocka_unit_test(where_unknown_keys_are_allowed_only_likely_slips_warn),
        cmocka_unit_test(a_component_reports_at_its_key_and_never_shows_a_secret),
        cmocka_unit_test(a_secret_option_is_masked_wherever_its_text_went),
        cmocka_unit_test(the_fingerprint_changes_only_with_what_decides_results),
        cmocka_unit_test(locations_become_local_paths),
        cmocka_unit_test(text_files_are_read_as_utf8),
        cmocka_unit_test(an_output_is_known_under_any_of_its_names),
        cmocka_unit_test(deferred_calls_run_last_first_and_slots_are_shared),
    };
    return RUN_IN_SCRATCH_FOLDER(tests);
}
