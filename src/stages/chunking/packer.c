/* Filling a size budget. */
#include "stages/chunking/packer.h"

#include <unicode/uchar.h>

#include "stages/chunking/sentences.h"
#include "stages/chunking/spaces.h"

enum {
    ZERO_WIDTH_JOINER = 0x200D
};

static mr_str (*const splitters[])(mr_str *rest) = {mr_take_paragraph, mr_take_sentence,
                                                    mr_take_line, mr_take_word};

void mr_pack_flush(mr_packer *packer)
{
    if (packer->open.ptr)
        mr_chunks_add(packer->chunks, packer->open, packer->headings);
    packer->open = MR_STR_NONE;
    packer->only_headings = false;
}

/* The length of the open chunk if it ran on to the end of `part`, whose own length is given. */
static size_t length_with(const mr_packer *packer, mr_str part, size_t length)
{
    if (!packer->open.ptr)
        return length;
    mr_str gap = mr_str_between(packer->open.ptr + packer->open.len, part.ptr);
    return packer->length + mr_utf16_length(gap) + length;
}

static void extend(mr_packer *packer, mr_str part, size_t length)
{
    packer->length = length_with(packer, part, length);
    packer->open =
        mr_str_between(packer->open.ptr ? packer->open.ptr : part.ptr, part.ptr + part.len);
    packer->only_headings = false;
}

/* Whether a cut at `p` would part an accent, a modifier or a joined emoji from its base. */
static bool is_inside_character(const char *p, const char *end)
{
    UChar32 c = (UChar32)mr_char_at(p, end);
    return U_GET_GC_MASK(c) & U_GC_M_MASK || u_hasBinaryProperty(c, UCHAR_EMOJI_MODIFIER) ||
           c == ZERO_WIDTH_JOINER || mr_char_at(mr_char_previous(p), end) == ZERO_WIDTH_JOINER;
}

static void pack_characters(mr_packer *packer, mr_str word)
{
    const char *end = word.ptr + word.len;
    for (const char *start = word.ptr; start < end;) {
        mr_str piece = mr_utf16_prefix(mr_str_between(start, end), packer->budget);
        const char *cut = start + piece.len;
        while (cut > start && cut < end && is_inside_character(cut, end))
            cut = mr_char_previous(cut);
        if (cut > start)
            piece = mr_str_between(start, cut);
        mr_pack_flush(packer);
        extend(packer, piece, mr_utf16_length(piece));
        start += piece.len;
    }
}

static void pack(mr_packer *packer, mr_str part, size_t level)
{
    if (part.len == 0)
        return;
    size_t length = mr_utf16_length(part);
    bool fits_here = length_with(packer, part, length) <= packer->budget;
    bool stays_with_headings = packer->only_headings && level < 2;
    if (fits_here || (length <= packer->budget && !stays_with_headings)) {
        if (!fits_here)
            mr_pack_flush(packer);
        extend(packer, part, length);
    } else if (level == MR_COUNT(splitters)) {
        pack_characters(packer, part);
    } else {
        while (part.len)
            pack(packer, mr_strip_spaces(splitters[level](&part)), level + 1);
    }
}

void mr_pack_text(mr_packer *packer, mr_str text)
{
    pack(packer, mr_strip_spaces(text), 0);
}

void mr_pack_heading(mr_packer *packer, mr_str text)
{
    mr_pack_text(packer, text);
    packer->only_headings = true;
}

void mr_pack_whole(mr_packer *packer, mr_str text)
{
    size_t length = mr_utf16_length(text);
    if (!packer->only_headings && length_with(packer, text, length) > packer->budget)
        mr_pack_flush(packer);
    extend(packer, text, length);
}
