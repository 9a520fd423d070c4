/* Finding the white space between paragraphs, lines and words. */
#include "stages/chunking/spaces.h"

#include "millrace/simd.h"

static bool is_space(uint32_t c)
{
    return c == 0x85 || mr_char_is_whitespace(c);
}

const char *mr_skip_spaces(const char *p, const char *end)
{
    while (is_space(mr_char_at(p, end)))
        p = mr_char_next(p);
    return p;
}

mr_str mr_strip_spaces(mr_str text)
{
    const char *end = text.ptr + text.len;
    const char *start = mr_skip_spaces(text.ptr, end);
    while (end > start && is_space(mr_char_at(mr_char_previous(end), end)))
        end = mr_char_previous(end);
    return mr_str_between(start, end);
}

static const char *find_line_break(const char *p, const char *end)
{
    for (; p < end; p += MR_BLOCK_SIZE) {
        uint32_t found =
            MR_BLOCK_WHERE(mr_block_load(p, end), bytes,
                           ((mr_lanes)(bytes - '\n') < 4) | (bytes == 0xC2) | (bytes == 0xE2));
        for (; found; found &= found - 1) {
            if (mr_char_breaks_line(mr_char_at(p + mr_mask_first(found), end)))
                return p + mr_mask_first(found);
        }
    }
    return NULL;
}

mr_str mr_find_line_gap(mr_str text, int breaks)
{
    const char *end = text.ptr + text.len;
    for (const char *p = text.ptr; (p = find_line_break(p, end));) {
        const char *start = p;
        while (start > text.ptr && (start[-1] == ' ' || start[-1] == '\t'))
            start--;
        int missing = breaks;
        for (uint32_t c, last = 0;; last = c, p = mr_char_next(p)) {
            c = mr_char_at(p, end);
            if (mr_char_breaks_line(c))
                missing -= missing > 0 && !(last == '\r' && c == '\n');
            else if (c != ' ' && c != '\t')
                break;
        }
        if (missing == 0)
            return mr_str_between(start, p);
    }
    return MR_STR_NONE;
}

static mr_str take_until(mr_str *rest, mr_str gap)
{
    const char *start = rest->ptr;
    const char *end = start + rest->len;
    *rest = mr_str_between(gap.ptr ? gap.ptr + gap.len : end, end);
    return mr_str_between(start, gap.ptr ? gap.ptr : end);
}

mr_str mr_take_paragraph(mr_str *rest)
{
    return take_until(rest, mr_find_line_gap(*rest, 2));
}

mr_str mr_take_line(mr_str *rest)
{
    return take_until(rest, mr_find_line_gap(*rest, 1));
}

mr_str mr_take_word(mr_str *rest)
{
    const char *end = rest->ptr + rest->len;
    const char *p = rest->ptr;
    while (p < end && !is_space(mr_char_at(p, end))) {
        uint32_t c = mr_char_at(p, end);
        p = mr_char_next(p);
        if (c == U'、' || c == U'，' || c == U'；') /* Chinese and Japanese have no spaces. */
            break;
    }
    return take_until(rest, mr_str_between(p, mr_skip_spaces(p, end)));
}
