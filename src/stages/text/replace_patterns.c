/* ReplacePatterns: replace the matches of regular expressions. */
#include <glib.h>

#include "stages/common/pairs.h"
#include "stages/common/regex_options.h"
#include "stages/text/replacement.h"

typedef struct {
    const mr_regex *regex;
    mr_replacement replacement;
    mr_matcher *matcher;
} rule;

typedef struct {
    mr_pairs pairs;
    mr_str_list patterns;
    mr_str replacement;
    mr_str replacement_field;
    mr_regex_flags flags;
    size_t max_bytes;
    rule *rules;
    mr_str from_field; /* The template that the current document gives. */
    mr_buf result;
} replace_patterns;

static const mr_option options[] = {
    MR_PAIRS_OPTIONS(offsetof(replace_patterns, pairs)),
    {.name = "regex",
     .type = MR_OPT_STRING_LIST,
     .required = true,
     .help = "Regular expressions in Java's syntax.",
     .offset = offsetof(replace_patterns, patterns)},
    {.name = "replacement",
     .type = MR_OPT_STRING,
     .help = "What to put for a match: $1 and ${name} stand for groups, and a backslash quotes the "
             "next character. Text that is not valid as such a template is put as it is.",
     .offset = offsetof(replace_patterns, replacement)},
    {.name = "replacementField",
     .type = MR_OPT_STRING,
     .help = "Field whose text, if any, is used in place of replacement. With neither, the "
             "document is unchanged.",
     .offset = offsetof(replace_patterns, replacement_field)},
    MR_REGEX_FLAG_OPTIONS(offsetof(replace_patterns, flags)),
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    replace_patterns *stage = self;
    mr_arena *arena = mr_setup_arena(setup);
    mr_pairs_check(&stage->pairs, setup);
    if (!stage->replacement.ptr && !stage->replacement_field.ptr)
        mr_setup_error(setup, NULL, "give replacement, replacementField or both");
    stage->max_bytes = (size_t)mr_setup_limits(setup)->max_record_bytes;
    stage->rules = mr_arena_zero(arena, stage->patterns.count * sizeof(rule));
    for (size_t i = 0; i < stage->patterns.count; i++) {
        rule *next = &stage->rules[i];
        const char *key = mr_arena_printf(arena, "regex[%zu]", i).ptr;
        next->regex = mr_prepare_regex(setup, key, stage->patterns.items[i], stage->flags);
        if (next->regex && stage->replacement.ptr)
            next->replacement = mr_replacement_parse(arena, stage->replacement, next->regex);
        if (next->replacement.fault)
            mr_setup_warn(setup, "replacement", "for %s, the replacement %s, so it is put as it is",
                          key, next->replacement.fault);
    }
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    replace_patterns *stage = self;
    stage->rules = g_memdup2(stage->rules, stage->patterns.count * sizeof(rule));
    for (size_t i = 0; i < stage->patterns.count; i++)
        stage->rules[i].matcher = mr_matcher_new(stage->rules[i].regex);
    return MR_OK;
}

static mr_status stop(void *self, mr_error *err)
{
    replace_patterns *stage = self;
    for (size_t i = 0; i < stage->patterns.count; i++)
        mr_matcher_free(stage->rules[i].matcher);
    g_free(stage->rules);
    mr_buf_free(&stage->result);
    return MR_OK;
}

/* `*text` stays the same slice when nothing matches. */
static mr_status replace_all(replace_patterns *stage, const rule *current, mr_str *text,
                             mr_arena *arena, mr_error *err)
{
    bool found;
    mr_matcher_reset(current->matcher, *text);
    MR_TRY(mr_matcher_find(current->matcher, &found, err));
    if (!found)
        return MR_OK;
    mr_replacement replacement =
        stage->from_field.ptr ? mr_replacement_parse(arena, stage->from_field, current->regex)
                              : current->replacement;
    /* A long template times many matches is refused, even if its groups are all empty. */
    size_t limit = MAX(stage->max_bytes, text->len);
    size_t parts = 0;
    const char *rest = text->ptr;
    stage->result.len = 0;
    while (found) {
        mr_str match = mr_matcher_group(current->matcher, 0);
        mr_buf_append(&stage->result, mr_str_between(rest, match.ptr));
        parts += replacement.count;
        if (parts > limit ||
            !mr_replacement_append(&replacement, current->matcher, &stage->result, limit))
            return mr_fail(err, MR_ERR_DOCUMENT,
                           "the replacements come to more than limits.maxRecordBytes (%zu)",
                           stage->max_bytes);
        rest = match.ptr + match.len;
        MR_TRY(mr_matcher_find(current->matcher, &found, err));
    }
    *text = mr_arena_concat(arena, mr_buf_str(&stage->result),
                            mr_str_between(rest, text->ptr + text->len));
    return MR_OK;
}

static mr_status apply_rules(void *self, mr_str text, mr_builder *out, mr_error *err)
{
    replace_patterns *stage = self;
    for (size_t i = 0; i < stage->patterns.count; i++)
        MR_TRY(replace_all(stage, &stage->rules[i], &text, out->arena, err));
    mr_builder_add_text(out, text);
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    replace_patterns *stage = self;
    if (stage->replacement_field.ptr)
        stage->from_field = mr_doc_text(doc, stage->replacement_field);
    if (!stage->from_field.ptr && !stage->replacement.ptr)
        return MR_OK;
    return mr_pairs_map(&stage->pairs, doc, apply_rules, self, err);
}

const mr_stage_def mr_stage_replace_patterns = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ReplacePatterns",
            .summary = "Replace every match of each regular expression in turn.",
            .example =
                "source: [phone], dest: [phone], regex: [\"([0-9]{3})[ .]\"], replacement: \"$1-\"",
            .options = options,
            .size = sizeof(replace_patterns),
            .prepare = prepare,
        },
    .start = start,
    .stop = stop,
    .process = process,
};
