/* JSONata: an expression fails with a code, or gives JSON and leaves its input as it was.
   Input: a line of expression, and JSON. */
#include "fuzz.h"

#include "formats/jsonata/jsonata.h"

static void check_coded(const mr_error *err, mr_status expected)
{
    check_error(err, expected);
    CHECK(g_ascii_isupper(err->message[0]) && g_ascii_isdigit(err->message[1]));
}

FUZZ(data, arena)
{
    static const mr_jsonata_limits limits = {
        .milliseconds = 20, .depth = 100, .bytes = 200000, .result_depth = 100};
    mr_str text = take_line(&data, arena);
    mr_jsonata *expression;
    mr_error err;
    if (!is_setting(text))
        return;
    if (mr_jsonata_compile(text, &expression, &err) != MR_OK) {
        check_coded(&err, MR_ERR_CONFIG);
        return;
    }
    const mr_value *input = parse_json(data, arena);
    mr_str before = input ? write_json(input, arena) : MR_STR_NONE;
    mr_jsonata_evaluator *evaluator = mr_jsonata_evaluator_new(expression, limits);
    const mr_value *result;
    if (mr_jsonata_evaluate(evaluator, arena, input, &result, &err) != MR_OK)
        check_coded(&err, MR_ERR_DOCUMENT);
    else if (result)
        write_json(result, arena);
    if (input)
        check_same(write_json(input, arena), before);
    mr_jsonata_evaluator_free(evaluator);
    mr_jsonata_free(expression);
}
