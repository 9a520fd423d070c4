/* Writing HTML elements as markup, laid out as jsoup lays it out. */
#include <glib.h>

#include "formats/html/content.h"
#include "millrace/text.h"

enum {
    MAX_INDENT = 30,
    CHILDREN_SEEN = 5, /* Layout depends on no more of an element's children than these. */
};

typedef struct {
    mr_buf *out;
    const mr_html_node *first; /* It starts the output, so no line is broken before it. */
    size_t depth;
    size_t space_keepers; /* Open elements such as <pre>. */
} printer;

static bool is_block(const mr_html_node *node)
{
    if (!mr_html_is(node, MR_HTML_ELEMENT))
        return false;
    if (node->traits & MR_TAG_KNOWN)
        return node->traits & (MR_TAG_BLOCK | MR_TAG_BREAK);
    /* A custom element is one if it holds blocks or other custom elements. */
    int seen = 0;
    for (const mr_html_node *child = node + 1; child < node->end && seen < CHILDREN_SEEN;
         child = child->end) {
        if (child->kind != MR_HTML_ELEMENT)
            continue;
        if (child->traits & MR_TAG_BLOCK || !(child->traits & MR_TAG_KNOWN))
            return true;
        seen++;
    }
    return false;
}

static bool holds_only_text(const mr_html_node *element)
{
    return element->end == element + 2 && element[1].kind == MR_HTML_TEXT;
}

static bool starts_line(const printer *self, const mr_html_node *node)
{
    if (!node || node == self->first || self->space_keepers || mr_html_is_blank_text(node))
        return false;
    const mr_html_node *before = node->previous;
    if (mr_html_is_blank_text(before))
        before = before->previous;
    if (is_block(node) || is_block(before))
        return true;
    if (mr_html_is(before, MR_HTML_TEXT) || mr_html_is(before, MR_HTML_ELEMENT))
        return false;
    return is_block(node->parent) && !(node->parent->traits & MR_TAG_HOLDS_INLINE) &&
           !holds_only_text(node->parent);
}

static void break_line(printer *self)
{
    size_t width = MIN(self->depth, MAX_INDENT);
    mr_buf_put(self->out, '\n');
    memset(mr_buf_reserve(self->out, width), ' ', width);
    self->out->len += width;
}

static void write_escaped(mr_buf *out, mr_str text, bool in_attribute, bool reduce_space)
{
    for (const char *p = text.ptr, *end = p + text.len; p < end; p++) {
        if (reduce_space && mr_html_is_space(*p)) {
            if (p == text.ptr || !mr_html_is_space(p[-1]))
                mr_buf_put(out, ' ');
        } else if (*p == '&') {
            mr_buf_append(out, MR_STR("&amp;"));
        } else if (*p == '<') {
            mr_buf_append(out, MR_STR("&lt;"));
        } else if (*p == '>') {
            mr_buf_append(out, MR_STR("&gt;"));
        } else if (*p == '"' && in_attribute) {
            mr_buf_append(out, MR_STR("&quot;"));
        } else if (*p == '\xC2' && p[1] == '\xA0') {
            mr_buf_append(out, MR_STR("&nbsp;"));
            p++;
        } else if ((unsigned char)*p < ' ' && *p != '\t' && *p != '\n' && *p != '\r') {
            mr_buf_printf(out, "&#x%x;", (unsigned)*p);
        } else {
            mr_buf_put(out, *p);
        }
    }
}

static void write_text(printer *self, const mr_html_node *node)
{
    mr_str text = node->text;
    if (!self->space_keepers && is_block(node->parent)) {
        const mr_html_node *before = node->previous;
        const mr_html_node *after = mr_html_next(node);
        bool follows_inline = mr_html_is(before, MR_HTML_ELEMENT) && !is_block(before);
        if (!before || (!follows_inline && starts_line(self, before))) {
            for (; text.len && mr_html_is_space(text.ptr[0]); text.len--)
                text.ptr++;
        }
        if (!after || starts_line(self, after)) {
            while (text.len && mr_html_is_space(text.ptr[text.len - 1]))
                text.len--;
        }
        if (starts_line(self, node))
            break_line(self);
    }
    write_escaped(self->out, text, false, !self->space_keepers);
}

static void write_attribute(mr_buf *out, const mr_html_attribute *attribute)
{
    mr_str value = attribute->value;
    mr_buf_put(out, ' ');
    mr_buf_append(out, attribute->name);
    if (!value.ptr || ((!value.len || mr_str_equal_nocase(value, attribute->name)) &&
                       mr_html_is_boolean_attribute(attribute->name)))
        return;
    mr_buf_append(out, MR_STR("=\""));
    write_escaped(out, value, true, false);
    mr_buf_put(out, '"');
}

static void open_node(printer *self, const mr_html_node *node)
{
    mr_buf *out = self->out;
    if (node->kind == MR_HTML_TEXT) {
        write_text(self, node);
        return;
    }
    if (starts_line(self, node))
        break_line(self);
    if (node->kind == MR_HTML_COMMENT) {
        mr_buf_append(out, MR_STR("<!--"));
        mr_buf_append(out, node->text);
        mr_buf_append(out, MR_STR("-->"));
    } else if (node->kind == MR_HTML_ELEMENT) {
        mr_buf_put(out, '<');
        mr_buf_append(out, node->text);
        for (size_t i = 0; i < node->attribute_count; i++)
            write_attribute(out, &node->attributes[i]);
        mr_buf_append(out, node->is_self_closed ? MR_STR(" />") : MR_STR(">"));
        self->space_keepers += !!(node->traits & MR_TAG_KEEPS_SPACE);
        self->depth++;
    } else {
        mr_buf_append(out, node->text);
    }
}

static void close_element(printer *self, const mr_html_node *element)
{
    const mr_html_node *child = mr_html_first_child(element);
    self->depth--;
    if (starts_line(self, mr_html_is_blank_text(child) ? mr_html_next(child) : child))
        break_line(self);
    if (!element->is_self_closed && (child || !(element->traits & MR_TAG_VOID))) {
        mr_buf_append(self->out, MR_STR("</"));
        mr_buf_append(self->out, element->text);
        mr_buf_put(self->out, '>');
    }
    self->space_keepers -= !!(element->traits & MR_TAG_KEEPS_SPACE);
}

/* Writes the siblings from `first` up to `end`. */
static mr_str write_nodes(const mr_html_node *first, const mr_html_node *end, mr_buf *buffer)
{
    printer self = {buffer, first};
    buffer->len = 0;
    for (const mr_html_node *above = first->parent; above; above = above->parent)
        self.space_keepers += !!(above->traits & MR_TAG_KEEPS_SPACE);
    for (const mr_html_node *node = first; node < end; node++) {
        open_node(&self, node);
        const mr_html_node *open = node->kind == MR_HTML_ELEMENT ? node : node->parent;
        for (; open >= first && open->end == node + 1; open = open->parent)
            close_element(&self, open);
    }
    return mr_buf_str(buffer);
}

mr_str mr_html_inner(const mr_html_node *element, mr_buf *buffer)
{
    return mr_html_first_child(element)
               ? mr_text_trim(write_nodes(element + 1, element->end, buffer))
               : MR_STR("");
}

mr_str mr_html_outer(const mr_html_node *element, mr_buf *buffer)
{
    return element->parent ? write_nodes(element, element->end, buffer)
                           : mr_html_inner(element, buffer);
}
