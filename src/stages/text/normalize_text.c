/* NormalizeText: change the letter case of texts. */
#include <glib.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "millrace/text.h"
#include "stages/common/pairs.h"

enum {
    LOWERCASE,
    UPPERCASE,
    TITLE_CASE,
    SENTENCE_CASE,
};

typedef struct {
    mr_pairs pairs;
    int mode;
} normalize_text;

static const char *const modes[] = {"lowercase", "uppercase", "title_case", "sentence_case", NULL};

static const mr_option options[] = {
    MR_PAIRS_OPTIONS(offsetof(normalize_text, pairs)),
    {.name = "mode",
     .type = MR_OPT_CHOICE,
     .choices = modes,
     .required = true,
     .help = "The case to give. title_case capitalises after white space, and sentence_case after "
             "one of .?! and a single space; both put the rest in lower case.",
     .offset = offsetof(normalize_text, mode)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    const normalize_text *stage = self;
    mr_pairs_check(&stage->pairs, setup);
}

static bool starts_sentence(mr_str text, size_t at)
{
    if (at < 2 || text.ptr[at - 1] != ' ' || !g_ascii_isalpha(text.ptr[at]))
        return at == 0;
    return text.ptr[at - 2] == '.' || text.ptr[at - 2] == '?' || text.ptr[at - 2] == '!';
}

static UChar32 capital(UChar32 c, int mode)
{
    if (c < 0x80)
        return g_ascii_toupper((char)c);
    return mode == TITLE_CASE ? u_totitle(c) : u_toupper(c);
}

static mr_str capitalize(mr_arena *arena, mr_str lower, int mode)
{
    /* At worst, a letter of two bytes has a capital of three. */
    uint8_t *out = mr_arena_alloc(arena, lower.len + lower.len / 2 + 1);
    size_t length = 0;
    bool starts_word = true;
    for (size_t at = 0; at < lower.len;) {
        bool raise = mode == TITLE_CASE ? starts_word : starts_sentence(lower, at);
        UChar32 c;
        U8_NEXT_UNSAFE(lower.ptr, at, c);
        starts_word = mr_char_is_whitespace((uint32_t)c);
        U8_APPEND_UNSAFE(out, length, raise ? capital(c, mode) : c);
    }
    return (mr_str){(const char *)out, length};
}

static mr_status normalize(void *self, mr_str text, mr_builder *out, mr_error *err)
{
    const normalize_text *stage = self;
    text = stage->mode == UPPERCASE ? mr_text_upper(out->arena, text)
                                    : mr_text_lower(out->arena, text);
    if (stage->mode == TITLE_CASE || stage->mode == SENTENCE_CASE)
        text = capitalize(out->arena, text, stage->mode);
    mr_builder_add_text(out, text);
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const normalize_text *stage = self;
    return mr_pairs_map(&stage->pairs, doc, normalize, self, err);
}

const mr_stage_def mr_stage_normalize_text = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "NormalizeText",
            .summary = "Put text in lower, upper, title or sentence case.",
            .example = "source: [title], dest: [title_lc], mode: lowercase",
            .options = options,
            .size = sizeof(normalize_text),
            .prepare = prepare,
        },
    .process = process,
};
