/* Attributes of HTML elements. URLs are resolved on their text, so that links come out as they
   were written: a URI library would refuse or re-encode spaces and letters beyond ASCII. */
#include <glib.h>

#include "formats/html/content.h"
#include "millrace/text.h"

mr_str mr_html_attribute_value(const mr_html_node *element, mr_str name)
{
    for (size_t i = 0; i < element->attribute_count; i++) {
        const mr_html_attribute *attribute = &element->attributes[i];
        if (attribute->name.len == name.len && mr_str_equal_nocase(attribute->name, name))
            return attribute->value.ptr ? attribute->value : MR_STR("");
    }
    return MR_STR_NONE;
}

/* With its colon; 0 when there is none. */
static size_t scheme_length(mr_str url)
{
    size_t i = 0;
    while (i < url.len &&
           (g_ascii_isalpha(url.ptr[i]) ||
            (i && (g_ascii_isdigit(url.ptr[i]) || (url.ptr[i] && strchr("+-.", url.ptr[i]))))))
        i++;
    return i && i < url.len && url.ptr[i] == ':' ? i + 1 : 0;
}

mr_str mr_html_base(const mr_html_tree *tree)
{
    for (const mr_html_node *node = tree->nodes; node < tree->nodes->end; node++) {
        if (!node->attribute_count || !mr_str_equal(node->text, MR_STR("base")))
            continue;
        mr_str url = mr_text_trim(mr_html_attribute_value(node, MR_STR("href")));
        if (scheme_length(url))
            return url;
    }
    return MR_STR_NONE;
}

/* The offset of the first of `stops` from `at` on, or the length. */
static size_t find_any(mr_str text, size_t at, const char *stops)
{
    while (at < text.len && !strchr(stops, text.ptr[at]))
        at++;
    return at;
}

/* Appends a relative reference to the folder that `out` ends with, never climbing above `top`. */
static void append_path(mr_buf *out, size_t top, mr_str link)
{
    size_t path_end = find_any(link, 0, "?#");
    for (size_t at = 0; at < path_end;) {
        size_t end = find_any(link, at, "/?#");
        mr_str segment = {link.ptr + at, end - at};
        if (mr_str_equal(segment, MR_STR(".."))) {
            out->len -= out->len > top;
            while (out->len > top && out->data[out->len - 1] != '/')
                out->len--;
        } else if (!mr_str_equal(segment, MR_STR("."))) {
            mr_buf_append(out, (mr_str){segment.ptr, segment.len + (end < path_end)});
        }
        at = end + 1;
    }
    mr_buf_append(out, (mr_str){link.ptr + path_end, link.len - path_end});
}

static void resolve(mr_str base, mr_str link, mr_buf *out)
{
    size_t scheme = scheme_length(base);
    size_t path = find_any(base, MIN(scheme + 2, base.len), "/?#");
    size_t query = find_any(base, path, "?#");
    if (mr_str_starts_with(link, MR_STR("//"))) {
        mr_buf_append(out, (mr_str){base.ptr, scheme});
        mr_buf_append(out, link);
    } else if (!link.len || link.ptr[0] == '#' || link.ptr[0] == '?') {
        bool has_query = link.len && link.ptr[0] == '?';
        mr_buf_append(out, (mr_str){base.ptr, has_query ? query : find_any(base, query, "#")});
        mr_buf_append(out, link);
    } else {
        bool from_top = link.ptr[0] == '/';
        const char *slash = from_top ? NULL : memrchr(base.ptr + path, '/', query - path);
        mr_buf_append(out, mr_str_between(base.ptr, slash ? slash : base.ptr + path));
        mr_buf_put(out, '/');
        append_path(out, path + 1, (mr_str){link.ptr + from_top, link.len - from_top});
    }
}

mr_str mr_html_read_attribute(const mr_html_node *element, mr_str name, mr_str base, mr_buf *buffer)
{
    const mr_str prefix = MR_STR("abs:");
    if (!mr_str_starts_with(name, prefix))
        return mr_html_attribute_value(element, name);
    mr_str link =
        mr_html_attribute_value(element, (mr_str){name.ptr + prefix.len, name.len - prefix.len});
    if (!link.ptr)
        return link;
    link = mr_text_trim(link);
    buffer->len = 0;
    if (scheme_length(link))
        mr_buf_append(buffer, link);
    else if (base.ptr)
        resolve(base, link, buffer);
    else
        return MR_STR_NONE;
    /* A link may be wrapped over lines. */
    size_t kept = 0;
    for (size_t i = 0; i < buffer->len; i++) {
        if ((unsigned char)buffer->data[i] >= ' ')
            buffer->data[kept++] = buffer->data[i];
    }
    return (mr_str){buffer->data, kept};
}
