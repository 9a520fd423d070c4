/* YAML configs. */
#include "loading.h"

TEST(scalars_follow_the_core_schema)
{
    CHECK_LOADS("a.yaml", {"# nothing", "{}"},
                {"---\na: [1.50, True, ~, no, \"1\", !!str 2, 007]\nb:\nc: http://h:1/x # c\n---\n",
                 "{'a':[1.50,true,null,'no','1','2','007'],'b':null,'c':'http://h:1/x'}"},
                {"\uFEFFa: |\r\n  x\r\n  y\r\nb: \"\\xe9\"\r\n", "{'a':'x\\ny\\n','b':'é'}"},
                {"a.b: 1\na:\n  c.d: 2", "{'a':{'b':1,'c.d':2}}"});
}

TEST(variables_are_substituted_outside_block_strings)
{
    g_setenv("MR_HOST", "h", true);
    CHECK_LOADS("a.yml",
                {"a: http://${MR_HOST}/x\nb: [\"${MR_HOST}\", '${?MR_UNSET}']\nc: ${?MR_UNSET}",
                 "{'a':'http://h/x','b':['h']}"},
                {"a: ${b.c}\nb: {c: [1]}", "{'a':[1],'b':{'c':[1]}}"},
                {"a: |-\n  ${MR_HOST}\nb: >-\n  ${MR_HOST}\nc: \"${year}\"",
                 "{'a':'${MR_HOST}','b':'${MR_HOST}','c':'${year}'}"},
                {"a: \"x ${b}\"\nb: 1", "{'a':'x ${b}','b':1}",
                 "a.yml:1: warning: ${b} is not substituted inside quotes; write x ${b}"},
                {"a: 1\nb: ${MR_UNSET}", NULL,
                 "a.yml:2: error: ${MR_UNSET} is not set in the config or the environment"},
                {"a: ${MR_HOST:-x}", NULL,
                 "a.yml:1: error: a substitution is written ${NAME} or ${?NAME}, with no default; "
                 "to keep the text as it is, use a block string (|-)"});
}

TEST(anchors_and_merge_keys_work)
{
    CHECK_LOADS(
        "a.yaml",
        {"a: &a {x: 1, o: {p: 1}}\nb: &b {x: 2, y: 2}\nc:\n  z: 0\n  <<: [*a, *b]\n  o: {q: 2}",
         "{'a':{'x':1,'o':{'p':1}},'b':{'x':2,'y':2},'c':{'z':0,'x':1,'o':{'q':2},'y':2}}"},
        {"a: &a {x: 1}\nb: *a\nb.x: 2", "{'a':{'x':1},'b':{'x':2}}"});
}

TEST(errors_name_line_and_cause)
{
    CHECK_LOADS(
        "a.yaml", {"a: 1\nb: 2\na: 3", NULL, "a.yaml:3: error: the key 'a' is repeated"},
        {"a: 1\n---\nb: 2", NULL,
         "a.yaml:3: error: a second YAML document starts here; a config is only one"},
        {"- a", NULL, "a.yaml:1: error: a config must be a mapping of keys to values"},
        {"a: &a [*a]", NULL,
         "a.yaml:1: error: this alias names no anchor that is complete by here; text that starts "
         "with '*' needs quotes"},
        {"a: !include x", NULL,
         "a.yaml:1: error: custom tags are not supported; text that starts with '!' needs quotes"},
        {"a: {{x}}", NULL,
         "a.yaml:1: error: a key must be text; a value that starts with '{' needs quotes"},
        {"a:\u00A0x\nb: 1", NULL,
         "a.yaml:1: error: invalid YAML: invalid multiline plain key; the file has no-break spaces "
         "(U+00A0) in place of spaces"},
        {"a: [${A}]", NULL,
         "a.yaml:1: error: invalid YAML: missing comma in flow sequence; within [ ] and { }, write "
         "\"${NAME}\" in quotes"},
        {"<<: 1", NULL, "a.yaml:1: error: '<<' takes a mapping or a list of mappings"},
        {"a: 1\nb: c: d\ne: 1", NULL,
         "a.yaml:2: error: invalid YAML: invalid nested block mapping on the same line"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_follow_the_core_schema),
        cmocka_unit_test(variables_are_substituted_outside_block_strings),
        cmocka_unit_test(anchors_and_merge_keys_work),
        cmocka_unit_test(errors_name_line_and_cause),
    };
    return RUN_IN_SCRATCH_FOLDER(tests);
}
