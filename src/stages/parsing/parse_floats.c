/* ParseFloats: read a vector from JSON text. */
#include <glib.h>

#include "millrace/json.h"
#include "millrace/stage.h"
#include "millrace/text.h"

typedef struct {
    mr_str field;
    mr_str dest;
} parse_floats;

static const mr_option options[] = {
    {.name = "field",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field whose first text is a JSON list of numbers, numeric strings or nulls.",
     .offset = offsetof(parse_floats, field)},
    {.name = "dest",
     .type = MR_OPT_FIELD,
     .default_value = "${field}",
     .help = "Field to replace. An empty list removes it.",
     .offset = offsetof(parse_floats, dest)},
    {0},
};

/* NULL unless the item is a number, or stands for a null. */
static const mr_value *as_float(const mr_value *item, mr_arena *arena)
{
    mr_kind kind = mr_value_kind(item);
    if (kind == MR_INT || kind == MR_DOUBLE)
        return mr_value_float(arena, mr_value_as_float(item));
    if (kind != MR_STRING)
        return kind == MR_NULL ? item : NULL;
    mr_str text = mr_text_trim(mr_value_text(item, arena));
    if (text.len == 0 || mr_str_equal(text, MR_STR("null")))
        return mr_value_null();
    float number;
    return mr_text_to_float(text, &number) ? mr_value_float(arena, number) : NULL;
}

/* A JSON number of the form 0.5 or -0.25e-3, as nearly all of a vector's are. */
static bool read_fraction(mr_str text, float *number)
{
    const char *digits = text.ptr + (text.len && *text.ptr == '-');
    return text.ptr + text.len - digits > 2 && g_ascii_isdigit(digits[0]) && digits[1] == '.' &&
           g_ascii_isdigit(digits[2]) && mr_text_to_float(text, number);
}

/* The quick way, which builds no list of doubles first. NULL if any item is of another form. */
static const mr_value *read_fractions(mr_str text, mr_arena *arena)
{
    if (text.len < 2 || *text.ptr != '[' || text.ptr[text.len - 1] != ']')
        return NULL;
    const char *end = text.ptr + text.len - 1;
    float *numbers =
        mr_arena_alloc(arena, text.len / strlen("0.0,") * sizeof *numbers + sizeof *numbers);
    size_t count = 0;
    for (const char *item = text.ptr + 1, *comma; item <= end; item = comma + 1) {
        item += *item == ' ';
        comma = memchr(item, ',', (size_t)(end - item));
        comma = comma ? comma : end;
        if (!read_fraction(mr_str_between(item, comma), &numbers[count++]))
            return NULL;
    }
    return mr_value_floats(arena, numbers, count);
}

static const mr_value *read_floats(mr_str text, mr_arena *arena, mr_error *err)
{
    const mr_value *list = read_fractions(text, arena);
    if (list)
        return list;
    if (mr_json_parse(arena, text, &(mr_json_scan){.max_depth = 1}, &list, err) != MR_OK ||
        mr_value_kind(list) != MR_ARRAY)
        return NULL;
    mr_builder floats = {arena};
    for (size_t i = 0; i < mr_value_count(list); i++) {
        const mr_value *number = as_float(mr_value_at(list, i), arena);
        if (!number)
            return NULL;
        mr_builder_add(&floats, number);
    }
    return mr_builder_array(&floats);
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const parse_floats *stage = self;
    mr_str text = mr_doc_text(doc, stage->field);
    if (!text.ptr)
        return MR_OK;
    const mr_value *floats = read_floats(text, mr_doc_arena(doc), err);
    if (!floats) {
        mr_log(MR_LOG_WARN, "ParseFloats",
               "Field '%s' is left alone: its text is not a JSON list of numbers: '%s'",
               stage->field.ptr, mr_text_excerpt(text).text);
        return MR_OK;
    }
    MR_TRY(mr_doc_remove(doc, stage->dest, err));
    return mr_value_count(floats) > 0 ? mr_doc_set(doc, stage->dest, floats, err) : MR_OK;
}

const mr_stage_def mr_stage_parse_floats = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ParseFloats",
            .summary = "Turn text such as \"[0.1, 0.2]\" into a list of 32-bit floats. Other text "
                       "is left alone, with a warning.",
            .example = "field: embedding_text, dest: embedding",
            .options = options,
            .size = sizeof(parse_floats),
        },
    .process = process,
};
