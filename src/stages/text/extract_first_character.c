/* ExtractFirstCharacter: take the initial letter of a text. */
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "millrace/text.h"
#include "stages/common/mapping.h"

typedef struct {
    mr_str_map mapping;
    mr_str replacement;
} extract_first_character;

static const mr_option options[] = {
    {.name = "fieldMapping",
     .type = MR_OPT_STRING_MAP,
     .required = true,
     .non_empty = true,
     .help = "Each field to read, to the field that gets the letter.",
     .offset = offsetof(extract_first_character, mapping)},
    {.name = "replacement",
     .type = MR_OPT_STRING,
     .default_value = "nonalpha",
     .help = "What to write when the first character is not a letter; SKIP writes nothing.",
     .offset = offsetof(extract_first_character, replacement)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    const extract_first_character *stage = self;
    mr_mapping_check_order(setup, "fieldMapping", stage->mapping, true);
}

static mr_str initial_of(const extract_first_character *stage, mr_str text)
{
    if (mr_text_is_blank(text))
        return MR_STR_NONE;
    size_t length = 0;
    UChar32 c;
    U8_NEXT_UNSAFE(text.ptr, length, c);
    if (c < 0x80 ? (unsigned)((c | 0x20) - 'a') < 26 : u_isalpha(c))
        return (mr_str){text.ptr, length};
    return mr_str_equal(stage->replacement, MR_STR("SKIP")) ? MR_STR_NONE : stage->replacement;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const extract_first_character *stage = self;
    for (size_t i = 0; i < stage->mapping.count; i++) {
        mr_str initial = initial_of(stage, mr_doc_text(doc, stage->mapping.keys[i]));
        if (initial.ptr)
            MR_TRY(mr_doc_set_text(doc, stage->mapping.values[i], initial, err));
    }
    return MR_OK;
}

const mr_stage_def mr_stage_extract_first_character = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ExtractFirstCharacter",
            .summary = "Take the first character of a text if it is a letter, as for an A-Z index. "
                       "Blank text gives nothing.",
            .example = "fieldMapping { surname: initial }, replacement: \"#\"",
            .options = options,
            .size = sizeof(extract_first_character),
            .prepare = prepare,
        },
    .process = process,
};
