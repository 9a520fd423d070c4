/* The syntax of HOCON, JSON and properties files. */
#include "loading.h"

TEST(values_keep_their_order_and_digits)
{
    CHECK_LOADS(
        "a.conf", {"", "{}"}, {"z=1, a:2\nm {}", "{'z':1,'a':2,'m':{}}"},
        {"n=[1.50, -0, 1e+5, 9007199254740993]", "{'n':[1.50,-0,1e+5,9007199254740993]}"},
        {"s=[007, 1., .5, 1.2.3, -, truely]", "{'s':['007','1.','.5','1.2.3','-','truely']}"},
        {"a=[true\nfalse\n,null,] # one\n// two", "{'a':[true,false,null]}"});
}

TEST(strings_join_with_the_space_between_them)
{
    CHECK_LOADS("a.conf", {"a =  one  \"two\" 3 null  // c", "{'a':'one  two 3 null'}"},
                {"a=\"\\t\\u00e9\\ud83d\\ude00\\/\"", "{'a':'\\té😀/'}"},
                {"a=\"\"\"x\\n\n\"y\"\"\"\"", "{'a':'x\\\\n\\n\\'y\\''}"},
                {"a=[1] [2], b={x:1} {y:2}", "{'a':[1,2],'b':{'x':1,'y':2}}"},
                {"a=[1];", "{'a':[1]}"},
                {"a=[1] b", "{'a':[1]}", "a.conf:1: warning: the text after a list is ignored"},
                {"a=“x”", "{'a':'“x”'}",
                 "a.conf:1: warning: these quotation marks become part of the value; only straight "
                 "double quotes (\") enclose a string"});
}

TEST(keys_are_paths)
{
    CHECK_LOADS("a.conf", {"a.b=1, a.\"c.d\"=2, \"\".x y=3", "{'a':{'b':1,'c.d':2},'':{'x y':3}}"},
                {"3.14=true", "{'3':{'14':true}}"},
                {"\"include\"=1, includes=include", "{'include':1,'includes':'include'}"});
}

TEST(repeated_keys_merge_only_adjacent_objects)
{
    CHECK_LOADS("a.conf", {"a{x=1,y=1}, b=0, a{x=2}", "{'a':{'x':2,'y':1},'b':0}"},
                {"a{x=1}, a=null, a{y=2}", "{'a':{'y':2}}"},
                {"a.o.x=1, a{o=0, o.y=2}", "{'a':{'o':{'y':2}}}"});
}

TEST(a_file_loads_the_same_however_it_was_saved)
{
    CHECK_LOADS(
        "a.conf", {"\uFEFF# c\r\na=\"\"\"x\r\ny\"\"\"\r\nb=1\r\n", "{'a':'x\\ny','b':1}"},
        {"# c\ra=\"\"\"x\ry\"\"\"\rb=1", "{'a':'x\\ny','b':1}"},
        {"\u00A0a\u2003=\u00A0\"x\\ny\"\uFEFF\nb=1", "{'a':'x\\ny','b':1}"},
        {"a=1\nb=caf\351", NULL,
         "a.conf:2: error: byte 0xE9 is not UTF-8 text; save the file with the UTF-8 encoding"});
}

TEST(syntax_errors_name_line_and_cause)
{
    CHECK_LOADS(
        "a.conf",
        {"\nurl: http://x", NULL,
         "a.conf:2: error: expected a comma or a new line after a value, found ':'; text that "
         "holds this character needs double quotes"},
        {"a {\n b=1\n", NULL, "a.conf:1: error: the '{' on this line is never closed"},
        {"a=[\n1 }", NULL, "a.conf:2: error: expected ']' to close the '[' on line 1, found '}'"},
        {"a=1\n}", NULL, "a.conf:2: error: this '}' closes nothing"},
        {"a\nb=1", NULL,
         "a.conf:1: error: expected ':', '=' or '{' after a key, found the end of the line"},
        {"a =\nb = 1", NULL,
         "a.conf:1: error: this key has no value; write \"\" for empty text, or null for none"},
        {"a=", NULL, "a.conf:1: error: expected a value, found the end of the file"},
        {"a=[1,,2]", NULL, "a.conf:1: error: expected a value, found ','"},
        {"a=1,,", NULL, "a.conf:1: error: expected a key, found ','"},
        {"a=\"x\n\"", NULL, "a.conf:1: error: a string has no closing quote on this line"},
        {"\na=\"\"\"x\n", NULL,
         "a.conf:2: error: the triple-quoted string that starts here is never closed"},
        {"a=\"\t\"", NULL,
         "a.conf:1: error: a string holds a control character; write it as an escape, such as \\t "
         "for a tab"},
        {"a=\"\\d\"", NULL,
         "a.conf:1: error: a string has an unknown escape; write a backslash as \\\\, or put the "
         "string in \"\"\"triple quotes\"\"\""},
        {"a=\"C:\\users\"", NULL,
         "a.conf:1: error: \\u needs four hexadecimal digits; write a backslash as \\\\"},
        {"a=\"\\ud83d\"", NULL,
         "a.conf:1: error: a \\u escape gives only half of a surrogate pair"},
        {"a..b=1", NULL,
         "a.conf:1: error: a path starts or ends with a dot, or has two in a row; put a key that "
         "holds dots in double quotes"},
        {"a=${b", NULL,
         "a.conf:1: error: expected '}' to close a substitution, found the end of the file"},
        {"a=${B:-x}", NULL,
         "a.conf:1: error: a substitution takes no default; set the key to the default, then set "
         "it again to ${?NAME}"},
        {"[1]", NULL, "a.conf:1: error: a config must be an object of keys and values, not a list"},
        {"{} a=1", NULL,
         "a.conf:1: error: expected the end of the file after the closing '}', found text"},
        {"include: a", NULL,
         "a.conf:1: error: a key named include needs double quotes: \"include\""},
        {"include a.conf", NULL,
         "a.conf:1: error: expected a quoted file name after 'include', found text"},
        {"a=x [1]", NULL,
         "a.conf:1: error: a string cannot be joined with a list; is a comma or a quote missing?"});
}

TEST(json_leaves_nothing_to_guess)
{
    CHECK_LOADS(
        "a.json", {"{\"a.b\": [1, null,], // c\n\"c\": {}}", "{'a.b':[1,null],'c':{}}"},
        {"{\"a\": [\"x\" \"y\"]}", NULL,
         "a.json:1: error: expected a comma or a new line after a value, found a quoted string"},
        {"{\"a\": True}", NULL,
         "a.json:1: error: JSON does not allow text without double quotes; for HOCON, end the "
         "file's name in .conf"},
        {"{a: 1}", NULL,
         "a.json:1: error: JSON does not allow a key without double quotes; for HOCON, end the "
         "file's name in .conf"},
        {"{\"a\": 1, \"a\": 2}", NULL,
         "a.json:1: error: JSON does not allow a repeated key; for HOCON, end the file's name in "
         ".conf"},
        {"{\"a\": ${b}}", NULL,
         "a.json:1: error: JSON does not allow substitutions; for HOCON, end the file's name in "
         ".conf"});
}

TEST(properties_spell_a_tree_of_strings)
{
    CHECK_LOADS("a.properties",
                {"# c\n! c\n\n a.b = 1 \na.c:x\\\n   y\nd e\nf",
                 "{'a':{'b':'1 ','c':'xy'},'d':'e','f':''}"},
                {"a\\ b\\=c=\\t\\u00e9\\q\\\\", "{'a b=c':'\\téq\\\\'}"},
                {"a=1\na.b=2\na=3", "{'a':{'b':'2'}}"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_keep_their_order_and_digits),
        cmocka_unit_test(strings_join_with_the_space_between_them),
        cmocka_unit_test(keys_are_paths),
        cmocka_unit_test(repeated_keys_merge_only_adjacent_objects),
        cmocka_unit_test(a_file_loads_the_same_however_it_was_saved),
        cmocka_unit_test(syntax_errors_name_line_and_cause),
        cmocka_unit_test(json_leaves_nothing_to_guess),
        cmocka_unit_test(properties_spell_a_tree_of_strings),
    };
    return RUN_IN_SCRATCH_FOLDER(tests);
}
