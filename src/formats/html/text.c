/* The text of HTML elements. */
#include "millrace/text.h"

#include "formats/html/content.h"
#include "millrace/simd.h"

enum {
    /* How far below a <pre> jsoup keeps white space. */
    KEEPS_SPACE_LEVELS = 6
};

static bool ends_with_space(const mr_buf *out)
{
    return out->len && out->data[out->len - 1] == ' ';
}

static void add_space(mr_buf *out)
{
    if (!ends_with_space(out))
        mr_buf_put(out, ' ');
}

/* Control characters, the second of two spaces, and the first bytes of the characters below. */
static MR_ALWAYS_INLINE uint32_t find_special(mr_block block)
{
    uint32_t spaces = mr_block_equal(block, ' ');
    return MR_BLOCK_WHERE(block, bytes, (bytes < ' ') | (bytes == 0xC2) | (bytes == 0xE2)) |
           (spaces & (spaces >> 1 | 1U << (MR_BLOCK_SIZE - 1)));
}

static void append_normalised(mr_buf *out, mr_str text)
{
    mr_buf_reserve(out, text.len + MR_BLOCK_SIZE);
    for (const char *p = text.ptr, *end = p + text.len; p < end;) {
        mr_str rest = mr_str_between(p, end);
        if (mr_html_is_space(*p)) {
            add_space(out);
            while (++p < end && mr_html_is_space(*p))
                continue;
        } else if (mr_str_starts_with(rest, MR_STR("\u00A0"))) {
            add_space(out);
            p += 2;
        } else if (mr_str_starts_with(rest, MR_STR("\u00AD"))) {
            p += 2;
        } else if (mr_str_starts_with(rest, MR_STR("\u200B"))) {
            p += 3;
        } else {
            char *to = out->data + out->len;
            *to++ = *p++;
            mr_copy_until(&to, &p, end, find_special);
            out->len = (size_t)(to - out->data);
        }
    }
}

static void append_text(mr_buf *out, const mr_html_node *text)
{
    const mr_html_node *holder = text->parent;
    for (int level = 0; holder && level < KEEPS_SPACE_LEVELS; level++, holder = holder->parent) {
        if (holder->traits & MR_TAG_KEEPS_SPACE) {
            mr_buf_append(out, text->text);
            return;
        }
    }
    append_normalised(out, text->text);
}

static bool is_content(const mr_html_node *node)
{
    return node->kind == MR_HTML_TEXT || node->kind == MR_HTML_ELEMENT;
}

static bool starts_apart(const mr_html_node *node)
{
    return node->traits & (MR_TAG_BLOCK | MR_TAG_BREAK) ||
           (node->traits & MR_TAG_PARTS_TEXT && mr_html_has_text(node));
}

static bool ends_apart(const mr_html_node *node)
{
    for (const mr_html_node *child = node + 1; child < node->end; child = child->end) {
        if (child->traits & MR_TAG_BLOCK)
            return true;
    }
    return node->traits & (MR_TAG_BLOCK | MR_TAG_PARTS_TEXT);
}

mr_str mr_html_text(const mr_html_node *element, mr_buf *buffer)
{
    buffer->len = 0;
    for (const mr_html_node *node = element + 1; node < element->end; node++) {
        if (starts_apart(node) ||
            (is_content(node) && node->previous && ends_apart(node->previous)))
            add_space(buffer);
        if (node->kind == MR_HTML_TEXT)
            append_text(buffer, node);
    }
    return mr_text_trim(mr_buf_str(buffer));
}

mr_str mr_html_own_text(const mr_html_node *element, mr_buf *buffer)
{
    buffer->len = 0;
    for (const mr_html_node *node = element + 1; node < element->end; node = node->end) {
        if (node->kind == MR_HTML_TEXT)
            append_text(buffer, node);
        else if (node->traits & MR_TAG_BREAK)
            add_space(buffer);
    }
    return mr_text_trim(mr_buf_str(buffer));
}

static mr_str whole_text(const mr_html_node *element, bool own, mr_buf *buffer)
{
    buffer->len = 0;
    for (const mr_html_node *node = element + 1; node < element->end;
         node = own ? node->end : node + 1) {
        if (node->kind == MR_HTML_TEXT)
            mr_buf_append(buffer, node->text);
        else if (node->traits & MR_TAG_BREAK)
            mr_buf_put(buffer, '\n');
    }
    return mr_buf_str(buffer);
}

mr_str mr_html_whole_text(const mr_html_node *element, mr_buf *buffer)
{
    return whole_text(element, false, buffer);
}

mr_str mr_html_whole_own_text(const mr_html_node *element, mr_buf *buffer)
{
    return whole_text(element, true, buffer);
}

mr_str mr_html_data(const mr_html_node *element, mr_buf *buffer)
{
    buffer->len = 0;
    for (const mr_html_node *node = element + 1; node < element->end; node++) {
        if (node->kind == MR_HTML_DATA || node->kind == MR_HTML_COMMENT)
            mr_buf_append(buffer, node->text);
    }
    return mr_buf_str(buffer);
}

bool mr_html_is_blank_text(const mr_html_node *node)
{
    if (!mr_html_is(node, MR_HTML_TEXT))
        return false;
    size_t i = 0;
    while (i < node->text.len && mr_html_is_space(node->text.ptr[i]))
        i++;
    return i == node->text.len;
}

bool mr_html_has_text(const mr_html_node *element)
{
    for (const mr_html_node *node = element + 1; node < element->end; node++) {
        if (node->kind == MR_HTML_TEXT && !mr_html_is_blank_text(node))
            return true;
    }
    return false;
}
