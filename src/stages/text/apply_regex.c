/* ApplyRegex: collect the matches of a regular expression. */
#include "stages/common/pairs.h"
#include "stages/common/regex_options.h"

typedef struct {
    mr_pairs pairs;
    mr_str pattern;
    mr_regex_flags flags;
    const mr_regex *regex;
    mr_matcher *matcher;
} apply_regex;

static const mr_option options[] = {
    MR_PAIRS_OPTIONS(offsetof(apply_regex, pairs)),
    {.name = "regex",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "Regular expression in Java's syntax. If it has groups, the first group of each match "
             "is collected, or null where that took no part.",
     .offset = offsetof(apply_regex, pattern)},
    MR_REGEX_FLAG_OPTIONS(offsetof(apply_regex, flags)),
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    apply_regex *stage = self;
    mr_pairs_check(&stage->pairs, setup);
    stage->regex = mr_prepare_regex(setup, "regex", stage->pattern, stage->flags);
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    apply_regex *stage = self;
    stage->matcher = mr_matcher_new(stage->regex);
    return MR_OK;
}

static mr_status stop(void *self, mr_error *err)
{
    apply_regex *stage = self;
    mr_matcher_free(stage->matcher);
    return MR_OK;
}

static mr_status collect_matches(void *self, mr_str text, mr_builder *out, mr_error *err)
{
    apply_regex *stage = self;
    size_t group = mr_regex_group_count(stage->regex) > 0 ? 1 : 0;
    mr_matcher_reset(stage->matcher, text);
    for (;;) {
        bool found;
        MR_TRY(mr_matcher_find(stage->matcher, &found, err));
        if (!found)
            return MR_OK;
        mr_str match = mr_matcher_group(stage->matcher, group);
        if (match.ptr)
            mr_builder_add_text(out, match);
        else
            mr_builder_add(out, mr_value_null());
    }
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const apply_regex *stage = self;
    return mr_pairs_map(&stage->pairs, doc, collect_matches, self, err);
}

const mr_stage_def mr_stage_apply_regex = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ApplyRegex",
            .summary =
                "Collect every match of a regular expression. Without a match, dest is left alone.",
            .example = "source: [description], dest: [measures], regex: \"[0-9]+(?:mm|cm|kg)\"",
            .options = options,
            .size = sizeof(apply_regex),
            .prepare = prepare,
        },
    .start = start,
    .stop = stop,
    .process = process,
};
