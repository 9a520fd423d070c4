/* RemoveDiacritics: decompose text and drop its combining marks. */
#include <glib.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>

#include "millrace/simd.h"
#include "millrace/text.h"
#include "stages/common/rewrite.h"

enum {
    KNOWN_CODE_POINTS = 0x20000, /* Nearly all text, emoji included. */
    MOST_PARTS = 32, /* UTF-16 units in a decomposition. The longest, of U+FDFA, has 18. */
    MOST_GROWTH = 3 * MOST_PARTS,
    STRETCH = 512, /* Bytes to read for each reservation of room. */
};

typedef struct {
    char bytes[15];
    uint8_t length_plus_one;
} known_form;

typedef struct {
    mr_rewrite fields;
    const UNormalizer2 *nfkd;
    known_form *forms; /* By code point, filled in as they are met. */
    mr_buf plain;
} remove_diacritics;

static const mr_option options[] = {
    MR_REWRITE_OPTIONS(offsetof(remove_diacritics, fields)),
    {0},
};

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    remove_diacritics *stage = self;
    UErrorCode status = U_ZERO_ERROR;
    stage->nfkd = unorm2_getNFKDInstance(&status);
    if (U_FAILURE(status))
        return mr_fail(err, MR_ERR_FATAL, "cannot load Unicode data: %s", u_errorName(status));
    stage->forms = g_new0(known_form, KNOWN_CODE_POINTS);
    return MR_OK;
}

static mr_status stop(void *self, mr_error *err)
{
    remove_diacritics *stage = self;
    g_free(stage->forms);
    mr_buf_free(&stage->plain);
    return MR_OK;
}

/* Normalising reorders only marks, and these go, so each character can be taken alone. */
static MR_NOINLINE size_t work_out_form(remove_diacritics *stage, UChar32 c, char *out)
{
    UChar parts[MOST_PARTS];
    UErrorCode status = U_ZERO_ERROR;
    int32_t count = unorm2_getDecomposition(stage->nfkd, c, parts, MOST_PARTS, &status);
    if (count < 0) {
        count = 0;
        U16_APPEND_UNSAFE(parts, count, c);
    }
    size_t length = 0;
    for (int32_t i = 0; i < count;) {
        UChar32 part;
        U16_NEXT(parts, i, count, part);
        if (!(U_GET_GC_MASK(part) & U_GC_M_MASK))
            length += (size_t)g_unichar_to_utf8((gunichar)part, out + length);
    }
    if (c < KNOWN_CODE_POINTS && length <= sizeof stage->forms->bytes) {
        memcpy(stage->forms[c].bytes, out, length);
        stage->forms[c].length_plus_one = (uint8_t)(length + 1);
    }
    return length;
}

static char *write_form(remove_diacritics *stage, UChar32 c, char *out)
{
    if (c >= KNOWN_CODE_POINTS || !stage->forms[c].length_plus_one)
        return out + work_out_form(stage, c, out);
    memcpy(out, &stage->forms[c], sizeof(known_form));
    return out + stage->forms[c].length_plus_one - 1;
}

static mr_str plain_form(remove_diacritics *stage, mr_str text)
{
    mr_buf *plain = &stage->plain;
    plain->len = 0;
    for (size_t at = 0; at < text.len;) {
        size_t stop = MIN(at + STRETCH, text.len);
        char *out = mr_buf_reserve(plain, STRETCH * MOST_GROWTH + MR_BLOCK_SIZE);
        while (at < stop) {
            if ((uint8_t)text.ptr[at] < 0x80) {
                const char *from = text.ptr + at;
                mr_copy_until(&out, &from, text.ptr + stop, mr_block_non_ascii);
                at = (size_t)(from - text.ptr);
            } else {
                UChar32 c;
                U8_NEXT_UNSAFE(text.ptr, at, c);
                out = write_form(stage, c, out);
            }
        }
        plain->len = (size_t)(out - plain->data);
    }
    return mr_buf_str(plain);
}

static mr_status remove_marks(void *self, mr_str text, mr_builder *out, mr_error *err)
{
    if (!mr_text_is_ascii(text))
        text = mr_arena_copy(out->arena, plain_form(self, text));
    mr_builder_add_text(out, text);
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const remove_diacritics *stage = self;
    return mr_rewrite_field(&stage->fields, doc, remove_marks, self, err);
}

const mr_stage_def mr_stage_remove_diacritics = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "RemoveDiacritics",
            .summary = "Remove accents and other marks, and spell out ligatures and their like "
                       "(Unicode NFKD).",
            .example = "source: title, destination: title_plain",
            .options = options,
            .size = sizeof(remove_diacritics),
        },
    .start = start,
    .stop = stop,
    .process = process,
};
