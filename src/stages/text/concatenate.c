/* Concatenate: fill a template with the texts of fields. */
#include "millrace/stage.h"

/* Literal text or, when it has a field, a placeholder. */
typedef struct {
    mr_str field;
    mr_str if_missing;
    mr_str text; /* What stands when the field gives none. */
} part;

typedef struct {
    mr_str dest;
    mr_str format;
    mr_str_map defaults;
    mr_update_mode update_mode;
    part *parts;
    size_t part_count;
} concatenate;

static const mr_option options[] = {
    {.name = "dest",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field to write.",
     .offset = offsetof(concatenate, dest)},
    {.name = "formatString",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "Text in which {name} stands for that field's first value. Without a value, {name} "
             "stays as it is and {name:-text} gives the text. A $ before a brace makes it literal.",
     .offset = offsetof(concatenate, format)},
    {.name = "defaultInputs",
     .type = MR_OPT_STRING_MAP,
     .help = "Field names to the text to use when the field is missing.",
     .offset = offsetof(concatenate, defaults)},
    MR_UPDATE_MODE_OPTION(offsetof(concatenate, update_mode)),
    {0},
};

static void add_literal(concatenate *stage, const char *start, const char *end)
{
    if (start < end)
        stage->parts[stage->part_count++] = (part){.text = mr_str_between(start, end)};
}

static void add_placeholder(concatenate *stage, const char *open, const char *close)
{
    part slot = {.field = mr_str_between(open + 1, close), .text = mr_str_between(open, close + 1)};
    const char *fallback = memmem(slot.field.ptr, slot.field.len, ":-", 2);
    if (fallback) {
        slot.field = mr_str_between(open + 1, fallback);
        slot.text = mr_str_between(fallback + 2, close);
    }
    slot.if_missing = slot.text;
    for (size_t i = 0; i < stage->defaults.count; i++) {
        if (mr_str_equal(stage->defaults.keys[i], slot.field))
            slot.if_missing = stage->defaults.values[i];
    }
    stage->parts[stage->part_count++] = slot;
}

static void prepare(void *self, mr_setup *setup)
{
    concatenate *stage = self;
    stage->parts = mr_arena_alloc(mr_setup_arena(setup), (stage->format.len + 1) * sizeof(part));
    const char *literal = stage->format.ptr;
    const char *end = literal + stage->format.len;
    for (const char *at = literal; at < end; at++) {
        const char *close = *at == '{' ? memchr(at, '}', (size_t)(end - at)) : NULL;
        if (at[0] == '$' && at[1] == '{') {
            add_literal(stage, literal, at);
            literal = ++at;
        } else if (close && close > at + 1) {
            add_literal(stage, literal, at);
            add_placeholder(stage, at, close);
            at = close;
            literal = close + 1;
        }
    }
    add_literal(stage, literal, end);
}

static mr_str text_of(const part *piece, mr_doc *doc)
{
    if (!piece->field.ptr)
        return piece->text;
    const mr_value *values = mr_doc_get(doc, piece->field);
    if (mr_value_count(values) == 0)
        return piece->if_missing;
    mr_str text = mr_value_text(mr_value_at(values, 0), mr_doc_arena(doc));
    return text.ptr ? text : piece->text;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const concatenate *stage = self;
    mr_arena *arena = mr_doc_arena(doc);
    mr_str *texts = mr_arena_alloc(arena, stage->part_count * sizeof *texts);
    size_t length = 0;
    for (size_t i = 0; i < stage->part_count; i++) {
        texts[i] = text_of(&stage->parts[i], doc);
        length += texts[i].len;
    }
    char *joined = mr_arena_alloc(arena, length);
    char *end = joined;
    for (size_t i = 0; i < stage->part_count; i++)
        end = mempcpy(end, texts[i].ptr, texts[i].len);
    const mr_value *value = mr_value_string(arena, (mr_str){joined, length});
    return mr_doc_update(doc, stage->dest, stage->update_mode, value, err);
}

const mr_stage_def mr_stage_concatenate = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "Concatenate",
            .summary = "Build one text from several fields and a template.",
            .example =
                "dest: place, formatString: \"{city}, {country}\", defaultInputs { country: US }",
            .options = options,
            .size = sizeof(concatenate),
            .prepare = prepare,
        },
    .process = process,
};
