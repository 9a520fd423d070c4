/* ParseDate: turn written dates into ISO 8601 instants. */
#include <glib.h>

#include "millrace/text.h"
#include "stages/common/pairs.h"
#include "stages/parsing/date_formatters.h"
#include "stages/parsing/zone_text.h"

typedef struct {
    mr_pairs pairs;
    mr_str_list pattern_texts;
    mr_object_list formatters;
    mr_str zone_id;
    const mr_date_pattern **patterns;
    mr_zone zone;
} parse_date;

static const mr_option formatter_options[] = {
    {.name = "class",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "DateMonthStrFormatter (February 2, 2021), DatePipeFormatter (2003|10|5) and "
             "DateTwoYearsFormatter (1990-1995, as its first year) search the text. "
             "DateYearOnlyFormatter (2 to 4 digits) and UnixTimestampFormatter (milliseconds since "
             "1970) need all of it.",
     .offset = offsetof(mr_date_formatter, class_name)},
    {0},
};

static const mr_option options[] = {
    MR_PAIRS_OPTIONS(offsetof(parse_date, pairs)),
    {.name = "formatStrs",
     .type = MR_OPT_STRING_LIST,
     .help = "Date patterns in Java's syntax, tried in order. A pattern need only match the start "
             "of the text, so put longer ones first.",
     .offset = offsetof(parse_date, pattern_texts)},
    {.name = "formatters",
     .type = MR_OPT_OBJECT_LIST,
     .options = formatter_options,
     .item_size = sizeof(mr_date_formatter),
     .help = "Named formats, tried in order after the patterns.",
     .offset = offsetof(parse_date, formatters)},
    {.name = "timeZoneId",
     .type = MR_OPT_STRING,
     .help = "Zone of dates that give none, such as Europe/Paris, UTC or +02:00. By default, the "
             "system's.",
     .offset = offsetof(parse_date, zone_id)},
    {0},
};

static mr_zones *zones_of(mr_setup *setup)
{
    void **slot = mr_setup_shared(setup, "time zones");
    if (!*slot) {
        *slot = mr_zones_new();
        mr_setup_defer(setup, mr_zones_free, *slot);
    }
    return *slot;
}

static void prepare(void *self, mr_setup *setup)
{
    parse_date *stage = self;
    mr_arena *arena = mr_setup_arena(setup);
    mr_zones *zones = zones_of(setup);
    mr_error err;
    mr_pairs_check(&stage->pairs, setup);
    if (stage->pattern_texts.count == 0 && stage->formatters.count == 0)
        mr_setup_warn(setup, NULL, "no date will parse without formatStrs or formatters");

    stage->zone.region = mr_zones_system(zones);
    if (stage->zone_id.ptr && mr_zone_parse(zones, stage->zone_id, &stage->zone, &err) != MR_OK)
        mr_setup_error(setup, "timeZoneId", "%s", err.message);

    stage->patterns = mr_arena_alloc(arena, stage->pattern_texts.count * sizeof(mr_date_pattern *));
    for (size_t i = 0; i < stage->pattern_texts.count; i++) {
        mr_str text = stage->pattern_texts.items[i];
        if (mr_date_pattern_compile(arena, zones, text, &stage->patterns[i], &err) != MR_OK)
            mr_setup_error(setup, "formatStrs", "%s", err.message);
    }
    mr_date_formatter *formatters = stage->formatters.items;
    for (size_t i = 0; i < stage->formatters.count; i++)
        mr_date_formatter_prepare(&formatters[i], zones, setup);
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    parse_date *stage = self;
    mr_date_formatter *own =
        g_memdup2(stage->formatters.items, stage->formatters.count * sizeof *own);
    for (size_t i = 0; i < stage->formatters.count; i++)
        own[i].matcher = own[i].regex ? mr_matcher_new(own[i].regex) : NULL;
    stage->formatters.items = own;
    return MR_OK;
}

static mr_status stop(void *self, mr_error *err)
{
    parse_date *stage = self;
    mr_date_formatter *own = stage->formatters.items;
    for (size_t i = 0; i < stage->formatters.count; i++)
        g_clear_pointer(&own[i].matcher, mr_matcher_free);
    g_free(own);
    return MR_OK;
}

static mr_status parse(void *self, mr_str text, mr_builder *out, mr_error *err)
{
    const parse_date *stage = self;
    const mr_date_formatter *formatters = stage->formatters.items;
    mr_date date;
    bool found = false;
    for (size_t i = 0; i < stage->pattern_texts.count && !found; i++)
        found = mr_date_pattern_read(stage->patterns[i], text, stage->zone, &date);
    for (size_t i = 0; i < stage->formatters.count && !found; i++)
        MR_TRY(mr_date_formatter_read(&formatters[i], text, stage->zone, &date, &found, err));
    if (found) {
        char *instant = mr_arena_alloc(out->arena, MR_FORMAT_MAX);
        mr_builder_add_text(
            out, (mr_str){instant, mr_format_instant(instant, date.seconds, date.nanoseconds)});
    }
    return MR_OK;
}

/* A date field must not keep text that is no date. Values that are not text stay. */
static mr_status remove_texts(mr_doc *doc, mr_str field, mr_error *err)
{
    const mr_value *values = mr_doc_get(doc, field);
    mr_builder kept = {mr_doc_arena(doc)};
    for (size_t i = 0; i < mr_value_count(values); i++) {
        if (!mr_value_is_scalar(mr_value_at(values, i)))
            mr_builder_add(&kept, mr_value_at(values, i));
    }
    const mr_value *others = mr_builder_array(&kept);
    if (mr_value_count(others) == 0)
        return mr_doc_remove(doc, field, err);
    return mr_value_kind(values) == MR_ARRAY ? mr_doc_set(doc, field, others, err) : MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const mr_pairs *pairs = &((const parse_date *)self)->pairs;
    for (size_t i = 0; i < pairs->source.count; i++) {
        mr_str source = pairs->source.items[i];
        mr_str dest = mr_pairs_dest(pairs, i);
        bool gave_nothing;
        MR_TRY(
            mr_map_field(doc, source, dest, pairs->update_mode, parse, self, &gave_nothing, err));
        if (gave_nothing && mr_str_equal(source, dest))
            MR_TRY(remove_texts(doc, source, err));
    }
    return MR_OK;
}

const mr_stage_def mr_stage_parse_date = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ParseDate",
            .summary = "Turn dates into ISO 8601 instants in UTC. A value that does not parse is "
                       "left out, and is removed if dest is its source.",
            .example = "source: [created], dest: [created_at], formatStrs: [\"yyyy-MM-dd "
                       "HH:mm:ss\", \"MM/dd/yyyy\"], timeZoneId: UTC",
            .options = options,
            .size = sizeof(parse_date),
            .prepare = prepare,
        },
    .start = start,
    .stop = stop,
    .process = process,
};
