/* CreateStaticTeaser: cut a text short between words. */
#include "millrace/text.h"
#include "stages/common/rewrite.h"

typedef struct {
    mr_pairs pairs;
    int64_t max_length;
} create_static_teaser;

static const mr_option options[] = {
    MR_PAIRS_OPTIONS(offsetof(create_static_teaser, pairs)),
    {.name = "maxLength",
     .type = MR_OPT_INT,
     .required = true,
     .min = "1",
     .help = "Most characters to keep, in UTF-16 units. A text of exactly this length is cut too.",
     .offset = offsetof(create_static_teaser, max_length)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    const create_static_teaser *stage = self;
    mr_pairs_check(&stage->pairs, setup);
}

static mr_str teaser_of(mr_str text, size_t max_length)
{
    mr_str head = mr_utf16_prefix(text, max_length);
    if (text.len < max_length || (head.len == text.len && mr_utf16_length(text) < max_length))
        return mr_text_trim(text);
    for (size_t at = head.len - 1; at > 0; at--) {
        char c = head.ptr[at];
        if (c == ' ' || c == '.' || c == '?' || c == '!' || c == ',')
            return mr_text_trim((mr_str){head.ptr, at});
    }
    return head;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const create_static_teaser *stage = self;
    for (size_t i = 0; i < stage->pairs.source.count; i++) {
        mr_str dest = mr_pairs_dest(&stage->pairs, i);
        mr_str text = mr_text_to_rewrite(doc, stage->pairs.source.items[i], dest);
        if (!text.ptr)
            continue;
        mr_str teaser = teaser_of(text, (size_t)stage->max_length);
        MR_TRY(mr_doc_update(doc, dest, stage->pairs.update_mode,
                             mr_value_string(mr_doc_arena(doc), teaser), err));
    }
    return MR_OK;
}

const mr_stage_def mr_stage_create_static_teaser = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "CreateStaticTeaser",
            .summary =
                "Cut a field's first text short, before a space or one of .?!, where possible.",
            .example = "source: [body], dest: [teaser], maxLength: 200",
            .options = options,
            .size = sizeof(create_static_teaser),
            .prepare = prepare,
        },
    .process = process,
};
