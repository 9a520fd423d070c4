/* AddRandomDate: set a field to a random instant. */
#include <glib.h>

#include "millrace/text.h"
#include "stages/random/random.h"

typedef struct {
    mr_str field;
    mr_str start_date, end_date;
    mr_random random;
    int64_t start, end; /* Milliseconds since 1970. */
} add_random_date;

static const mr_option options[] = {
    MR_RANDOM_FIELD_OPTION(offsetof(add_random_date, field)),
    {.name = "rangeStartDate",
     .type = MR_OPT_STRING,
     .default_value = "\"1970-01-01\"",
     .help = "The earliest day, as yyyy-MM-dd in UTC.",
     .offset = offsetof(add_random_date, start_date)},
    {.name = "rangeEndDate",
     .type = MR_OPT_STRING,
     .help = "Instants are before the start of this day; by default, before the start of the run. "
             "Required with a seed.",
     .offset = offsetof(add_random_date, end_date)},
    MR_SEED_OPTION(offsetof(add_random_date, random)),
    {0},
};

/* Returns false after reporting an error. Empty text leaves `*milliseconds` alone. */
static bool read_date(mr_setup *setup, const char *key, mr_str text, int64_t *milliseconds)
{
    if (text.len == 0)
        return true;
    g_autofree char *midnight = g_strconcat(text.ptr, "T00:00:00Z", NULL);
    g_autoptr(GDateTime) date = text.len == strlen("yyyy-MM-dd") && text.ptr[7] == '-'
                                    ? g_date_time_new_from_iso8601(midnight, NULL)
                                    : NULL;
    if (date)
        *milliseconds = g_date_time_to_unix(date) * 1000;
    else
        mr_setup_error(setup, key, "'%s' must be a date such as 2021-02-03", key);
    return date != NULL;
}

static void prepare(void *self, mr_setup *setup)
{
    add_random_date *stage = self;
    mr_random_prepare(&stage->random, setup, "date", stage->field);
    if (stage->random.is_seeded && stage->end_date.len == 0)
        mr_setup_error(
            setup, "seed",
            "with a seed, give rangeEndDate: its default, the present, differs in every run");
    stage->end = g_get_real_time() / 1000;
    bool has_start = read_date(setup, "rangeStartDate", stage->start_date, &stage->start);
    bool has_end = read_date(setup, "rangeEndDate", stage->end_date, &stage->end);
    if (has_start && has_end && stage->start > stage->end)
        mr_setup_error(setup, "rangeStartDate", "rangeStartDate must not be after rangeEndDate");
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    add_random_date *stage = self;
    mr_random_begin(&stage->random, mr_doc_id(doc));
    /* The start is a whole second, so this also splits instants before 1970 rightly. */
    int64_t offset = mr_random_between(&stage->random, 0, stage->end - stage->start);
    char *text = mr_arena_alloc(mr_doc_arena(doc), MR_FORMAT_MAX);
    size_t length = mr_format_instant(text, stage->start / 1000 + offset / 1000,
                                      (uint32_t)(offset % 1000) * 1000000);
    return mr_doc_set_text(doc, stage->field, (mr_str){text, length}, err);
}

const mr_stage_def mr_stage_add_random_date = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "AddRandomDate",
            .summary = "Set a field to a random instant, to the millisecond.",
            .example =
                "fieldName: created, rangeStartDate: \"2020-01-01\", rangeEndDate: \"2025-01-01\"",
            .options = options,
            .size = sizeof(add_random_date),
            .prepare = prepare,
        },
    .process = process,
};
