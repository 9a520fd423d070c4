/* Preparing and testing conditions. */
#include "engine/job/conditions.h"

#include "document/table.h"
#include "millrace/text.h"

enum {
    MUST,
    MUST_NOT
};
enum {
    ALL,
    ANY
};

typedef struct {
    mr_str_list fields;
    const mr_value *values;
    mr_str values_path;
    int operator_choice;
    mr_table texts; /* The value set, as field names. */
    bool has_null;
} condition;

static const mr_option one_condition[] = {
    {.name = "fields",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .help = "Fields to test. With no values given, the test is whether they exist.",
     .offset = offsetof(condition, fields)},
    {.name = "values",
     .type = MR_OPT_LIST,
     .help = "The test is whether any value of any of the fields, as text, is one of these.",
     .offset = offsetof(condition, values)},
    {.name = "valuesPath",
     .type = MR_OPT_STRING,
     .help = "A file of such values, one a line.",
     .offset = offsetof(condition, values_path)},
    {.name = "operator",
     .type = MR_OPT_CHOICE,
     .default_value = "must",
     .choices = (const char *const[]){"must", "must_not", NULL},
     .help = "With must_not, none of the fields may exist, or none may have one of the values.",
     .offset = offsetof(condition, operator_choice)},
    {0},
};

const mr_option mr_condition_options[] = {
    {.name = "conditions",
     .type = MR_OPT_OBJECT_LIST,
     .options = one_condition,
     .item_size = sizeof(condition),
     .help = "Tests that a document must pass for the stage to run on it.",
     .offset = offsetof(mr_conditions, list)},
    {.name = "conditionPolicy",
     .type = MR_OPT_CHOICE,
     .default_value = "all",
     .choices = (const char *const[]){"all", "any", NULL},
     .help = "How many of the conditions must hold.",
     .offset = offsetof(mr_conditions, policy)},
    {0},
};

static void add_text(condition *test, mr_arena *arena, mr_str text)
{
    mr_table_ensure(&test->texts, arena, text)->value = mr_value_null();
}

static void add_listed_values(condition *test, mr_setup *setup, const char *key)
{
    mr_arena *arena = mr_setup_arena(setup);
    for (size_t i = 0; i < mr_value_count(test->values); i++) {
        const mr_value *value = mr_value_at(test->values, i);
        if (mr_value_is_scalar(value))
            add_text(test, arena, mr_value_text(value, arena));
        else if (mr_value_kind(value) == MR_NULL)
            test->has_null = true;
        else
            mr_setup_error(
                setup, key,
                "a condition's 'values' holds %s; expected text, numbers, booleans or null",
                mr_value_type_name(value));
    }
}

static void add_file_values(condition *test, mr_setup *setup, const char *key)
{
    mr_str text;
    if (!mr_setup_read_text(setup, key, test->values_path, &text))
        return;
    for (size_t start = 0, end = 0; start < text.len; start = ++end) {
        while (end < text.len && text.ptr[end] != '\n' && text.ptr[end] != '\r')
            end++;
        mr_str line = mr_text_trim((mr_str){text.ptr + start, end - start});
        if (line.len)
            add_text(test, mr_setup_arena(setup), line);
    }
}

void mr_conditions_prepare(mr_conditions *conditions, mr_setup *setup)
{
    condition *tests = conditions->list.items;
    for (size_t i = 0; i < conditions->list.count; i++) {
        condition *test = &tests[i];
        const char *key = mr_arena_printf(mr_setup_arena(setup), "conditions[%zu]", i).ptr;
        mr_table_init(&test->texts, mr_setup_arena(setup), mr_value_count(test->values));
        if (test->values && test->values_path.ptr)
            mr_setup_error(setup, key, "a condition takes 'values' or 'valuesPath', not both");
        else if (test->values_path.ptr)
            add_file_values(test, setup, key);
        else
            add_listed_values(test, setup, key);
    }
}

static bool has_listed_value(const condition *test, mr_doc *doc, mr_str field)
{
    const mr_value *values = mr_doc_get(doc, field);
    for (size_t i = 0; i < mr_value_count(values); i++) {
        mr_str text = mr_value_text(mr_value_at(values, i), mr_doc_arena(doc));
        if (text.ptr ? mr_table_find(&test->texts, text) != NULL : test->has_null)
            return true;
    }
    return false;
}

static bool holds(const condition *test, mr_doc *doc)
{
    bool must = test->operator_choice == MUST;
    bool by_value = test->values || test->values_path.ptr;
    for (size_t i = 0; i < test->fields.count; i++) {
        if (by_value && has_listed_value(test, doc, test->fields.items[i]))
            return must;
        if (!by_value && mr_doc_has(doc, test->fields.items[i]) != must)
            return false;
    }
    return !by_value || !must || test->fields.count == 0;
}

bool mr_conditions_hold(const mr_conditions *conditions, mr_doc *doc)
{
    const condition *tests = conditions->list.items;
    bool any = conditions->policy == ANY;
    for (size_t i = 0; i < conditions->list.count; i++) {
        if (holds(&tests[i], doc) == any)
            return any;
    }
    return !any || conditions->list.count == 0;
}
