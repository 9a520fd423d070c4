/* Normalizers: what is done to text before it is split into words. */
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

#include "parts.h"

enum {
    DROP_CONTROLS = 1 << 0,
    SPACE_IDEOGRAPHS = 1 << 1,
    DROP_ACCENTS = 1 << 2,
    DROP_MARKS = 1 << 3,
    LOWER_CASE = 1 << 4,
};

/* BERT's own list, with the slip at 0x2B920 that `tokenizers` has. */
static bool is_ideograph(uint32_t c)
{
    static const span blocks[] = {{0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},
                                  {0x20000, 0x2A6DF}, {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF},
                                  {0x2F800, 0x2FA1F}};
    for (size_t i = 0; i < MR_COUNT(blocks) && c >= blocks[i].start; i++) {
        if (c <= blocks[i].end)
            return true;
    }
    return false;
}

static bool is_control(uint32_t c)
{
    return c == 0xFFFD || (c != '\t' && c != '\n' && c != '\r' &&
                           char_category(c) & (U_GC_CC_MASK | U_GC_CF_MASK | U_GC_CO_MASK));
}

static void put_mapped(piece_writer *out, uint32_t c, span origin, unsigned changes)
{
    if ((changes & DROP_CONTROLS && is_control(c)) ||
        (changes & DROP_ACCENTS && char_category(c) == U_GC_MN_MASK) ||
        (changes & DROP_MARKS && char_category(c) & U_GC_M_MASK))
        return;
    if (changes & DROP_CONTROLS && u_isUWhiteSpace((UChar32)c))
        c = ' ';
    bool stands_alone = changes & SPACE_IDEOGRAPHS && is_ideograph(c);
    if (stands_alone)
        piece_put_char(out, ' ', origin);
    piece_put_char(out, changes & LOWER_CASE ? (uint32_t)u_tolower((UChar32)c) : c, origin);
    if (changes & LOWER_CASE && c == 0x130) /* İ alone has a lower case of two characters. */
        piece_put_char(out, 0x307, origin);
    if (stands_alone)
        piece_put_char(out, ' ', origin);
}

static piece map_characters(mr_arena *arena, piece in, unsigned changes)
{
    piece_writer out = piece_writer_for(arena, in);
    for (size_t at = 0; at < in.text.len;) {
        span origin = in.origins[at];
        put_mapped(&out, piece_next(in, &at), origin, changes);
    }
    return piece_written(&out);
}

static void put_normal_form(piece_writer *out, const UNormalizer2 *form, piece run)
{
    enum {
        MOST_GROWTH = 18,
        SHORT_RUN = 32
    };
    UChar room[SHORT_RUN * (1 + MOST_GROWTH)];
    int32_t size = (int32_t)run.text.len;
    UChar *given =
        size <= SHORT_RUN
            ? room
            : mr_arena_alloc(out->arena, run.text.len * (1 + MOST_GROWTH) * sizeof *room);
    UChar *normal = given + size;
    UErrorCode error = U_ZERO_ERROR;
    int32_t length = 0;
    u_strFromUTF8(given, size, &length, run.text.ptr, size, &error);
    length = unorm2_normalize(form, given, length, normal, size * MOST_GROWTH, &error);
    for (int32_t at = 0; U_SUCCESS(error) && at < length;) {
        UChar32 c;
        U16_NEXT_UNSAFE(normal, at, c);
        piece_put_char(out, (uint32_t)c, piece_origin(run, 0, run.text.len));
    }
}

/* One character and its marks at a time, so that each keeps its own origin. */
static piece normal_form(mr_arena *arena, piece in, mr_str name)
{
    enum {
        LONGEST_RUN = 4096
    }; /* Ordering marks takes quadratic time. */
    UErrorCode error = U_ZERO_ERROR;
    const UNormalizer2 *form = unorm2_getInstance(
        NULL, name.ptr[2] == 'K' ? "nfkc" : "nfc",
        name.ptr[name.len - 1] == 'D' ? UNORM2_DECOMPOSE : UNORM2_COMPOSE, &error);
    piece_writer out = piece_writer_for(arena, in);
    for (size_t start = 0, end = 0; start < in.text.len; start = end) {
        piece_next(in, &end);
        for (size_t next = end; next < in.text.len && end - start < LONGEST_RUN &&
                                !unorm2_hasBoundaryBefore(form, (UChar32)piece_next(in, &next));)
            end = next;
        if (end - start == 1)
            piece_put_slice(&out, in, start, end);
        else
            put_normal_form(&out, form, piece_slice(in, start, end));
    }
    return piece_written(&out);
}

static mr_status unicode(const step *s, piece in, piece_list *out, mr_error *err)
{
    piece_list_add(out, normal_form(out->arena, in, setting_text(s->settings, "type")));
    return MR_OK;
}

static mr_status bert(const step *s, piece in, piece_list *out, mr_error *err)
{
    bool lowers = setting_bool(s->settings, "lowercase", true);
    bool strips = setting_bool(s->settings, "strip_accents", lowers);
    unsigned cleaning =
        (setting_bool(s->settings, "clean_text", true) ? DROP_CONTROLS : 0) |
        (setting_bool(s->settings, "handle_chinese_chars", true) ? SPACE_IDEOGRAPHS : 0);
    unsigned folding = (strips ? DROP_ACCENTS : 0) | (lowers ? LOWER_CASE : 0);
    in = map_characters(out->arena, in, cleaning);
    if (strips)
        in = normal_form(out->arena, in, MR_STR("NFD"));
    piece_list_add(out, map_characters(out->arena, in, folding));
    return MR_OK;
}

static mr_status lowercase(const step *s, piece in, piece_list *out, mr_error *err)
{
    piece_list_add(out, map_characters(out->arena, in, LOWER_CASE));
    return MR_OK;
}

static mr_status strip_accents(const step *s, piece in, piece_list *out, mr_error *err)
{
    piece_list_add(out, map_characters(out->arena, in, DROP_MARKS));
    return MR_OK;
}

static mr_status strip(const step *s, piece in, piece_list *out, mr_error *err)
{
    size_t start = setting_bool(s->settings, "strip_left", true) ? piece_skip_space(in, 0) : 0;
    size_t end = in.text.len;
    if (setting_bool(s->settings, "strip_right", true))
        end = piece_skip_space_back(in, end, start);
    piece_list_add(out, piece_slice(in, start, end));
    return MR_OK;
}

static mr_status replace(const step *s, piece in, piece_list *out, mr_error *err)
{
    piece_list parts = {out->arena};
    piece_writer text = piece_writer_for(out->arena, in);
    MR_TRY(step_cut_at_matches(s, in, &parts, err));
    for (size_t i = 0; i < parts.count; i++) {
        piece part = parts.items[i];
        if (i % 2 == 0)
            piece_put_slice(&text, part, 0, part.text.len);
        else if (part.text.len)
            piece_put(&text, setting_text(s->settings, "content"), part.origins[part.text.len - 1]);
    }
    piece_list_add(out, piece_written(&text));
    return MR_OK;
}

const step_kind normalizer_kinds[] = {
    {"BertNormalizer", bert},
    {"Lowercase", lowercase},
    {"NFC", unicode},
    {"NFD", unicode},
    {"NFKC", unicode},
    {"NFKD", unicode},
    {"Precompiled", charsmap_apply, charsmap_prepare},
    {"Replace", replace, step_prepare_pattern},
    {"Strip", strip},
    {"StripAccents", strip_accents},
    {0},
};
