/* AddRandomString: add terms drawn at random. */
#include "millrace/text.h"
#include "stages/random/random.h"

typedef struct {
    mr_str field;
    mr_str path;
    int64_t pool_size;
    mr_random_count terms;
    bool is_nested;
    bool concatenate;
    mr_random random;
    mr_str *lines;
    mr_buf joined;
} add_random_string;

static const mr_option options[] = {
    MR_RANDOM_FIELD_OPTION(offsetof(add_random_string, field)),
    {.name = "inputDataPath",
     .type = MR_OPT_STRING,
     .help = "File of terms, one a line, not trimmed.",
     .offset = offsetof(add_random_string, path)},
    {.name = "rangeSize",
     .type = MR_OPT_INT,
     .min = "1",
     .help = "The number of terms to draw from: that many lines of the file, chosen once; without "
             "a file, the numbers from 0.",
     .offset = offsetof(add_random_string, pool_size)},
    {.name = "minNumOfTerms",
     .type = MR_OPT_INT,
     .min = "0",
     .max = "1000000",
     .help = "The fewest terms to add. Give both bounds, or neither for one term.",
     .offset = offsetof(add_random_string, terms.min)},
    {.name = "maxNumOfTerms",
     .type = MR_OPT_INT,
     .min = "0",
     .max = "1000000",
     .help = "The most terms to add. A term can be drawn twice.",
     .offset = offsetof(add_random_string, terms.max)},
    {.name = "isNested",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Replace the field with a list of objects, each {\"data\": term}.",
     .offset = offsetof(add_random_string, is_nested)},
    {.name = "concatenate",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Add the terms as one text, joined by spaces.",
     .offset = offsetof(add_random_string, concatenate)},
    MR_SEED_OPTION(offsetof(add_random_string, random)),
    {0},
};

/* Returns the number of lines, and lists them unless `lines` is NULL. */
static int64_t split_lines(mr_str text, mr_str *lines)
{
    int64_t count = 0;
    for (size_t at = 0; at < text.len; at++, count++) {
        size_t start = at;
        while (at < text.len && text.ptr[at] != '\n' && text.ptr[at] != '\r')
            at++;
        if (lines)
            lines[count] = (mr_str){text.ptr + start, at - start};
        at += at + 1 < text.len && text.ptr[at] == '\r' && text.ptr[at + 1] == '\n';
    }
    return count;
}

/* Moves a random choice of the lines to the front. */
static void choose_pool(add_random_string *stage, int64_t line_count)
{
    mr_random random = stage->random; /* A copy, or all workers would go on from one state. */
    mr_random_begin(&random, MR_STR(""));
    for (int64_t i = 0; i < stage->pool_size; i++) {
        mr_str *other = &stage->lines[mr_random_between(&random, i, line_count)];
        mr_str chosen = *other;
        *other = stage->lines[i];
        stage->lines[i] = chosen;
    }
}

static void load_pool(add_random_string *stage, mr_setup *setup)
{
    mr_str text;
    if (!mr_setup_read_text(setup, "inputDataPath", stage->path, &text))
        return;
    int64_t count = split_lines(text, NULL);
    stage->lines = mr_arena_alloc(mr_setup_arena(setup), (size_t)count * sizeof(mr_str));
    split_lines(text, stage->lines);
    if (count == 0)
        mr_setup_error(setup, "inputDataPath", "the file of terms is empty");
    else if (stage->pool_size > count)
        mr_setup_error(setup, "rangeSize", "rangeSize is above the file's %lld lines",
                       (long long)count);
    else if (stage->pool_size > 0)
        choose_pool(stage, count);
    else
        stage->pool_size = count;
}

static void prepare(void *self, mr_setup *setup)
{
    add_random_string *stage = self;
    mr_random_prepare(&stage->random, setup, "string", stage->field);
    mr_random_count_check(&stage->terms, setup, "minNumOfTerms", "maxNumOfTerms", 1);
    if (stage->is_nested && stage->concatenate)
        mr_setup_error(setup, "concatenate", "concatenate and isNested cannot both be true");
    if (stage->path.ptr)
        load_pool(stage, setup);
    else if (stage->pool_size == 0)
        mr_setup_error(setup, NULL, "give inputDataPath, rangeSize or both");
}

static mr_status stop(void *self, mr_error *err)
{
    add_random_string *stage = self;
    mr_buf_free(&stage->joined);
    return MR_OK;
}

static mr_str draw_term(add_random_string *stage, mr_arena *arena)
{
    int64_t index = mr_random_between(&stage->random, 0, stage->pool_size);
    if (stage->lines)
        return stage->lines[index];
    char *digits = mr_arena_alloc(arena, MR_FORMAT_MAX);
    return (mr_str){digits, mr_format_int(digits, index)};
}

static const mr_value *draw_joined(add_random_string *stage, size_t count, mr_arena *arena)
{
    stage->joined.len = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            mr_buf_put(&stage->joined, ' ');
        mr_buf_append(&stage->joined, draw_term(stage, arena));
    }
    return mr_value_string(arena, mr_arena_copy(arena, mr_buf_str(&stage->joined)));
}

static const mr_value *draw_list(add_random_string *stage, size_t count, mr_arena *arena)
{
    mr_builder terms = {arena};
    for (size_t i = 0; i < count; i++) {
        mr_str term = draw_term(stage, arena);
        if (stage->is_nested)
            mr_builder_add(&terms, mr_value_with_member(arena, NULL, MR_STR("data"),
                                                        mr_value_string(arena, term)));
        else
            mr_builder_add_text(&terms, term);
    }
    return mr_builder_array(&terms);
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    add_random_string *stage = self;
    mr_arena *arena = mr_doc_arena(doc);
    mr_random_begin(&stage->random, mr_doc_id(doc));
    size_t count = mr_random_count_draw(&stage->random, stage->terms);
    const mr_value *terms =
        stage->concatenate ? draw_joined(stage, count, arena) : draw_list(stage, count, arena);
    if (stage->is_nested)
        return mr_doc_set(doc, stage->field, terms, err);
    return mr_doc_update(doc, stage->field, MR_UPDATE_APPEND, terms, err);
}

const mr_stage_def mr_stage_add_random_string = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "AddRandomString",
            .summary = "Add random terms to a field: lines of a file, or numbers as text.",
            .example = "fieldName: tags, rangeSize: 100, minNumOfTerms: 1, maxNumOfTerms: 5",
            .options = options,
            .size = sizeof(add_random_string),
            .prepare = prepare,
        },
    .stop = stop,
    .process = process,
};
