/* JSONata's view of values. They are the documents' own, with a few kinds that never leave a run.
 */
#ifndef MR_JSONATA_VALUES_H
#define MR_JSONATA_VALUES_H

#include "formats/jsonata/runtime/run.h"

enum {
    JN_ABSENT = MR_OBJECT + 1, /* Nothing, as the context in a list of contexts. */
    JN_FUNCTION,
    JN_SEQUENCE, /* An array that stands for its item when it has one, and nothing when none. */
    JN_KEPT_SEQUENCE, /* After `[]`: one that stays an array with one item. */
    JN_STEP_ARRAY,    /* From a `[...]` step of a path, which the path does not flatten. */
};

/* As bits, for the sets that signatures allow. */
typedef enum {
    JN_NOTHING = 1 << 0,
    JN_NULL = 1 << 1,
    JN_BOOLEAN = 1 << 2,
    JN_NUMBER = 1 << 3,
    JN_STRING = 1 << 4,
    JN_ARRAY = 1 << 5,
    JN_OBJECT = 1 << 6,
    JN_CALLABLE = 1 << 7,
} jn_type;

static inline jn_type jn_type_of(jn_value value)
{
    static const uint8_t types[] = {
        [MR_NULL] = JN_NULL,           [MR_BOOL] = JN_BOOLEAN,      [MR_INT] = JN_NUMBER,
        [MR_FLOAT] = JN_NUMBER,        [MR_DOUBLE] = JN_NUMBER,     [MR_STRING] = JN_STRING,
        [MR_BYTES] = JN_STRING,        [MR_ARRAY] = JN_ARRAY,       [MR_OBJECT] = JN_OBJECT,
        [JN_ABSENT] = JN_NOTHING,      [JN_FUNCTION] = JN_CALLABLE, [JN_SEQUENCE] = JN_ARRAY,
        [JN_KEPT_SEQUENCE] = JN_ARRAY, [JN_STEP_ARRAY] = JN_ARRAY};
    return value ? types[value->kind] : JN_NOTHING;
}

static inline bool jn_is(jn_value value, unsigned types)
{
    return jn_type_of(value) & types;
}

static inline bool jn_is_sequence(jn_value value)
{
    return value && (value->kind == JN_SEQUENCE || value->kind == JN_KEPT_SEQUENCE);
}

/* "string", "array", ... */
const char *jn_type_name(jn_type type);
/* For messages: `the string "abc"`, `an array`. */
const char *jn_describe(jn_run *run, jn_value value);

/* Scalars */

/* NaN for nothing. */
double jn_number(jn_value number);
/* Fails for infinity and NaN. */
double jn_finite(jn_run *run, jn_value number);
/* A whole number becomes an integer. */
jn_value jn_from_number(jn_run *run, double number);
/* From JSON's notation; an integer keeps its digits. NULL when it is out of range. */
jn_value jn_from_digits(jn_run *run, mr_str digits);
/* Bytes are base64, and nothing is empty. It spends the fuel for one pass over the text. */
mr_str jn_text(jn_run *run, jn_value string);
jn_value jn_from_text(jn_run *run, mr_str text);
bool jn_truth(jn_run *run, jn_value value);

typedef JN_LIST_OF(char) jn_writer;

void jn_write(jn_run *run, jn_writer *out, mr_str text);
void jn_write_char(jn_run *run, jn_writer *out, uint32_t code_point);
jn_value jn_written(jn_run *run, const jn_writer *out);
/* Takes the first character from a text that is not empty. */
uint32_t jn_take_char(mr_str *text);

static inline mr_str jn_after(mr_str text, size_t bytes)
{
    return (mr_str){text.ptr + bytes, text.len - bytes};
}

/* Arrays */

/* Any value as a list: an array's items, any other value alone, none for nothing. */
static inline size_t jn_count(jn_value value)
{
    return jn_is(value, JN_ARRAY) ? value->len : value != NULL;
}

static inline jn_value jn_items(jn_value value)
{
    return jn_is(value, JN_ARRAY) ? value->items : value;
}

typedef JN_LIST_OF(mr_value) jn_list;

/* Both pass over nothing. */
void jn_add(jn_run *run, jn_list *list, jn_value value);
void jn_add_items(jn_run *run, jn_list *list, jn_value value);
jn_value jn_from_list(jn_run *run, const jn_list *list, unsigned kind);
jn_value jn_with_kind(jn_run *run, jn_value array, unsigned kind);
/* $append. Adding to the result again does not copy it. */
jn_value jn_append(jn_run *run, jn_value a, jn_value b);

/* What a sequence stands for. Any other value stays. */
static inline jn_value jn_collapse(jn_value value)
{
    if (!jn_is_sequence(value) || value->len > 1)
        return value;
    return value->len == 0 ? NULL : value->kind == JN_SEQUENCE ? value->items : value;
}

/* Objects are built in a table that starts zeroed. */

mr_field *jn_slot(jn_run *run, mr_table *table, mr_str name);
/* Nothing is passed over. */
void jn_put(jn_run *run, mr_table *table, mr_str name, jn_value value);
void jn_put_members(jn_run *run, mr_table *table, jn_value object);
/* Leaves out the fields whose value is NULL. */
jn_value jn_from_table(jn_run *run, mr_table *table);
jn_value jn_from_members(jn_run *run, const mr_field *members, size_t count);
jn_value jn_member(jn_run *run, jn_value object, mr_str name);
/* A member of an object, or a sequence of those of the objects in an array. */
jn_value jn_lookup(jn_run *run, jn_value value, mr_str name);
/* A name under which a table can hold an object by its identity. */
static inline mr_str jn_identity(jn_value object)
{
    return (mr_str){(const char *)&object->members, sizeof object->members};
}

/* Whole values */

bool jn_equal(jn_run *run, jn_value a, jn_value b);
/* Equal values hash alike. */
uint64_t jn_hash(jn_run *run, jn_value value);
/* Of two numbers or two strings. */
int jn_compare(jn_run *run, jn_value a, jn_value b);
/* A stable sort of 0 .. count-1. */
size_t *jn_sort(jn_run *run, size_t count, bool (*goes_after)(jn_run *, void *, size_t, size_t),
                void *argument);
/* An array or object with `map` applied to what it holds; the same one if nothing changes. */
jn_value jn_map_children(jn_run *run, jn_value value, jn_value (*map)(jn_run *, void *, jn_value),
                         void *argument);
/* Makes a result fit for a document, or fails. */
jn_value jn_export(jn_run *run, jn_value value);
/* $string. */
mr_str jn_stringify(jn_run *run, jn_value value, bool pretty);

/* The shortest digits that read back as `fabs(number)`, which is 0.DIGITS x 10^point. */
typedef struct {
    char digits[MR_FORMAT_MAX];
    int count;
    int point;
} jn_decimal;

jn_decimal jn_to_decimal(double number);
/* Multiplies by 10^places as on paper, so that 1.005 gives 100.5. */
double jn_shift(double number, int places);
/* Half to even. */
double jn_round(double number, int places);

#endif
