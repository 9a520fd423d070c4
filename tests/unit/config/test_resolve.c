/* Substitutions, includes and overrides. */
#include "loading.h"

TEST(substitutions_see_the_final_value)
{
    CHECK_LOADS(
        "a.conf", {"a=${b.c}, b.c=1, b.c=2", "{'a':2,'b':{'c':2}}"},
        {"a=${n} x${n}\"!\", n=1.0", "{'a':'1.0 x1.0!','n':1.0}"},
        {"a{x=1, y=${a.x}}, a.x=2", "{'a':{'x':2,'y':2}}"},
        {"a{x=${b.y}, z=1}, b{w=${a.z}, y=2}", "{'a':{'x':2,'z':1},'b':{'w':1,'y':2}}"},
        {"b{o{x=1}}, a=${b} {o{y=2}}", "{'b':{'o':{'x':1}},'a':{'o':{'x':1,'y':2}}}"},
        {"b{o{x=1}}, a=${b}, a{o=null, o.y=2}", "{'b':{'o':{'x':1}},'a':{'o':{'y':2}}}"},
        {"n{1=b, 0=a, x=c}, l=${n} [z]", "{'n':{'1':'b','0':'a','x':'c'},'l':['a','b','z']}"},
        {"a=${missing}, a=1", "{'a':1}"});
}

TEST(undefined_optional_substitutions_vanish)
{
    CHECK_LOADS("a.conf", {"a=${?x}, b=${?x}${?y}", "{}"}, {"a=1, a=${?x}", "{'a':1}"},
                {"a=[${?x}, 1], b=${?x} z, c=${?x} [2]", "{'a':[1],'b':' z','c':[2]}"},
                {"a=${?a}, b=${?b}x", "{'b':'x'}"});
}

TEST(the_environment_comes_after_the_config)
{
    g_setenv("MR_HOST", "h", true);
    g_setenv("MR_LATIN", "caf\351", true);
    CHECK_LOADS("a.conf", {"a=\"//\"${MR_HOST}", "{'a':'//h'}"},
                {"a=${MR_HOST}, MR_HOST=null", "{'a':null,'MR_HOST':null}"},
                {"MR_HOST=${MR_HOST}x", "{'MR_HOST':'hx'}"},
                {"a=${MR_LATIN}", NULL,
                 "a.conf:1: error: the environment variable MR_LATIN is not UTF-8 text"});
}

TEST(self_reference_looks_back)
{
    CHECK_LOADS("a.conf", {"a=x, a=${a}y, a=${a}z", "{'a':'xyz'}"},
                {"a=[1], a=${a} [${a}]", "{'a':[1,[1]]}"},
                {"a{b{c=1}}, a=${a.b}, a{b=2}", "{'a':{'b':2,'c':1}}"},
                {"a{n=1}, a=${a} {old=${a.n}, n=2}", "{'a':{'n':2,'old':1}}"},
                {"a=1, b=2, a=${b}, b=${a}", "{'a':1,'b':1}"},
                {"a+=1, a+=${n}, a+=3, a+=4, n=2", "{'a':[1,2,3,4],'n':2}"},
                {"b.l=[1], a=${b}, a{l+=2, l+=${b.l}}", "{'b':{'l':[1]},'a':{'l':[1,2,[1]]}}"},
                {"l=[0], s=[{l+=1, l+=${n}}], n=2", "{'l':[0],'s':[{'l':[1,2]}],'n':2}"});
}

TEST(every_failed_substitution_is_reported_once)
{
    CHECK_LOADS(
        "a.conf",
        {"a=${MR_UNSET}\nb=${a}x\nc=[${db.hots}]\ndb.host=h", NULL,
         "a.conf:1: error: ${MR_UNSET} is not set in the config or the environment\na.conf:3: "
         "error: ${db.hots} is not set in the config or the environment; did you mean 'host'?"},
        {"a=${a}", NULL,
         "a.conf:1: error: ${a} is part of a cycle: it depends on itself, and has no earlier "
         "value"},
        {"a=${b}\nb=${a}", NULL,
         "a.conf:2: error: ${a} is part of a cycle: it depends on itself, and has no earlier "
         "value"},
        {"a {\nb=${a}}", NULL,
         "a.conf:2: error: this value is part of a cycle: it refers to the list or object that "
         "holds it"},
        {"a=x\na+=y", NULL, "a.conf:2: error: a string cannot be joined with a list"});
}

TEST(a_quoted_substitution_gets_a_warning_with_the_working_spelling)
{
    CHECK_LOADS(
        "a.conf",
        {"url: \"${HOST}\"", "{'url':'${HOST}'}",
         "a.conf:1: warning: ${HOST} is not substituted inside quotes; write ${HOST}"},
        {"u=\"//${h.n}:${?p}/${x}\", h.n=1", "{'u':'//${h.n}:${?p}/${x}','h':{'n':1}}",
         "a.conf:1: warning: ${h.n} is not substituted inside quotes; write "
         "\"//\"${h.n}\":\"${?p}\"/${x}\""},
        {"password=\"s3cret${N}\"", "{'password':'s3cret${N}'}",
         "a.conf:1: warning: ${N} is not substituted inside quotes; write \"...\"${N}"},
        {"u=\"x://me:s3cret@${H}\"", "{'u':'x://me:s3cret@${H}'}",
         "a.conf:1: warning: ${H} is not substituted inside quotes; write \"...\"${H}"},
        {"a=\"\"\"${HOST}\"\"\", b=\"${year}-${1} ${\"", "{'a':'${HOST}','b':'${year}-${1} ${'}"});
}

TEST(includes_are_found_by_their_kind)
{
    write_file("job/part.conf", "from=conf");
    write_file("job/part.json", "{\"from\": \"json\", \"json\": 1}");
    write_file("job/part.properties", "from=properties\nproperties=1");
    write_file("part.conf", "from=cwd");
    write_file("lib/lib.conf", "lib=1");
    write_file("job/sub/outer.conf", "include \"inner.yaml\"");
    write_file("job/sub/inner.yaml", "inner: 1");
    g_setenv("MILLRACE_PATH", "none:lib", true);
    CHECK_LOADS(
        "job/a.conf", {"include \"part\"", "{'from':'conf','properties':'1','json':1}"},
        {"include file(\"part.conf\")", "{'from':'cwd'}"},
        {"include url(\"file:part%2Econf\")", "{'from':'cwd'}"},
        {"include required( classpath( \"/lib.conf\" ) )", "{'lib':1}"},
        {"include \"lib\"", "{'lib':1}"}, {"include \"sub/outer.conf\"", "{'inner':1}"},
        {"include \"none\"", "{}",
         "job/a.conf:1: warning: the include 'none' was not found beside this file or on "
         "MILLRACE_PATH, and is ignored"},
        {"include required(file(\"none\"))\na=${b}", NULL,
         "job/a.conf:1: error: the required include 'none' was not found from the working "
         "directory\njob/a.conf:2: error: ${b} is not set in the config or the environment"},
        {"include url(\"https://localhost/a.conf\")", NULL,
         "job/a.conf:1: error: cannot include this: https:// locations are not supported here; "
         "give a local file"},
        {"include \"sub\"", NULL,
         "job/a.conf:1: error: cannot read the config file 'job/sub': Is a directory"},
        {"include \"sub/../a.conf\"", NULL,
         "job/a.conf:1: error: includes form a cycle: 'job/sub/../a.conf' is already being read"});
}

TEST(an_included_file_looks_at_itself_and_then_at_the_root)
{
    write_file("own.conf", "x=1\ny=[${x}, ${top}], l+=1");
    CHECK_LOADS("a.conf",
                {"x=0, top=9, o{l=[0], include \"own.conf\"}, o.x=2",
                 "{'x':0,'top':9,'o':{'l':[0,1],'x':2,'y':[2,9]}}"},
                {"top=9, s=[{include \"own.conf\"}]", "{'top':9,'s':[{'x':1,'y':[1,9],'l':[1]}]}"},
                {"\n\ninclude \"own.conf\"", NULL,
                 "own.conf:2: error: ${top} is not set in the config or the environment"});
}

TEST(overrides_are_strings_that_come_before_substitution)
{
    const mr_str overrides[] = {MR_STR("a.n=5"), MR_STR("s=x=${y}"), MR_STR("flag"),
                                MR_STR("config.override_with_env_vars=true")};
    const char *text = "a{n=1, m=${a.n}}, s=${missing}";
    g_setenv("CONFIG_FORCE_a_b__c___d", "env", true);
    check_load_with("a.conf", (load_case){text, "{'a':{'n':'5','m':'5'},'s':'x=${y}','flag':''}"},
                    (mr_str_list){overrides, 3});
    check_load_with(
        "a.conf", (load_case){text, "{'a':{'n':'5','m':'5','b-c_d':'env'},'s':'x=${y}','flag':''}"},
        (mr_str_list){overrides, 4});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(substitutions_see_the_final_value),
        cmocka_unit_test(undefined_optional_substitutions_vanish),
        cmocka_unit_test(the_environment_comes_after_the_config),
        cmocka_unit_test(self_reference_looks_back),
        cmocka_unit_test(every_failed_substitution_is_reported_once),
        cmocka_unit_test(a_quoted_substitution_gets_a_warning_with_the_working_spelling),
        cmocka_unit_test(includes_are_found_by_their_kind),
        cmocka_unit_test(an_included_file_looks_at_itself_and_then_at_the_root),
        cmocka_unit_test(overrides_are_strings_that_come_before_substitution),
    };
    return RUN_IN_SCRATCH_FOLDER(tests);
}
