/* One element, with no namespace, declaration, comment, CDATA or reference by number within. */
#include "formats/xml_plain.h"

#include <glib.h>

#include "millrace/simd.h"

enum {
    MOST_ATTRIBUTES = 16,
    MOST_BYTES = 256 << 10, /* Too few to pass any of the parser's limits but that on depth. */
    POINTERS = 5,           /* For each attribute of a `start` event. */
};

typedef struct {
    const char *p;
    const char *end;
    mr_xml_tree *tree;
    size_t depth;
} reader;

static bool take(reader *r, mr_str text)
{
    bool is_next = mr_str_starts_with(mr_str_between(r->p, r->end), text);
    r->p += is_next ? text.len : 0;
    return is_next;
}

static bool take_space(reader *r)
{
    const char *start = r->p;
    while (take(r, MR_STR(" ")) || take(r, MR_STR("\n")) || take(r, MR_STR("\t")))
        ;
    return r->p > start;
}

/* NULL if none comes next. */
static const xmlChar *take_name(reader *r)
{
    const char *start = r->p;
    while (r->p < r->end && (g_ascii_isalpha(*r->p) || *r->p == '_' ||
                             (r->p > start && (g_ascii_isdigit(*r->p) || *r->p == '-'))))
        r->p++;
    return r->p > start ? BAD_CAST mr_arena_copy(r->tree->arena, mr_str_between(start, r->p)).ptr
                        : NULL;
}

/* 0xEF starts the two characters that XML forbids, U+FFFE and U+FFFF, among others. */
static MR_ALWAYS_INLINE uint32_t find_special(mr_block block, char last)
{
    return MR_BLOCK_WHERE(block, bytes,
                          (bytes < ' ') | (bytes == '<') | (bytes == '&') | (bytes == 0xEF) |
                              (bytes == (uint8_t)last));
}

static bool is_harmless(const reader *r, bool allows_lines)
{
    mr_str rest = mr_str_between(r->p, r->end);
    if (*r->p == '\xEF')
        return !mr_str_starts_with(rest, MR_STR("\xEF\xBF\xBE")) &&
               !mr_str_starts_with(rest, MR_STR("\xEF\xBF\xBF"));
    if (*r->p == ']')
        return !mr_str_starts_with(rest, MR_STR("]]>"));
    return allows_lines && (*r->p == '\n' || *r->p == '\t');
}

/* Characters that stand for themselves. `last` is a value's quote, or ']' in text. */
static mr_str take_literal(reader *r, char last)
{
    const char *start = r->p;
    while (r->p < r->end) {
        uint32_t found = find_special(mr_block_load(r->p, r->end), last);
        r->p += found ? mr_mask_first(found) : MIN(MR_BLOCK_SIZE, (size_t)(r->end - r->p));
        if (found && !is_harmless(r, last == ']'))
            break;
        r->p += found != 0;
    }
    return mr_str_between(start, r->p);
}

static bool take_reference(reader *r)
{
    static const char *const known[][2] = {
        {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}};
    for (size_t i = 0; i < MR_COUNT(known); i++) {
        if (take(r, mr_str_from(known[i][0]))) {
            mr_xml_tree_events.text(r->tree, (mr_str){known[i][1], 1});
            return true;
        }
    }
    return false;
}

static bool take_attribute(reader *r, const xmlChar *name, const xmlChar **pointers)
{
    if (xmlStrEqual(name, BAD_CAST "xmlns") || (!take(r, MR_STR("=\"")) && !take(r, MR_STR("='"))))
        return false;
    mr_str quote = {r->p - 1, 1};
    mr_str value = take_literal(r, *quote.ptr);
    const xmlChar *all[POINTERS] = {name, NULL, NULL, BAD_CAST value.ptr, BAD_CAST r->p};
    memcpy((void *)pointers, (const void *)all, sizeof all);
    return take(r, quote);
}

static void close_element(reader *r)
{
    mr_xml_tree_events.end(r->tree);
    r->depth--;
}

static bool take_start_tag(reader *r, size_t max_depth)
{
    const xmlChar *attributes[MOST_ATTRIBUTES * POINTERS];
    const xmlChar *element = take_name(r);
    size_t count = 0;
    for (const xmlChar *name; take_space(r) && (name = take_name(r)); count++) {
        for (size_t i = 0; i < count; i++) {
            if (xmlStrEqual(name, attributes[i * POINTERS]))
                return false;
        }
        if (count == MOST_ATTRIBUTES || !take_attribute(r, name, &attributes[count * POINTERS]))
            return false;
    }
    if (!element || ++r->depth > max_depth)
        return false;
    mr_xml_tree_events.start(r->tree, NULL, element, (int)count, attributes);
    if (!take(r, MR_STR("/>")))
        return take(r, MR_STR(">"));
    close_element(r);
    return true;
}

static bool take_end_tag(reader *r)
{
    if (!take(r, mr_str_from((const char *)r->tree->open->name)) || !take(r, MR_STR(">")))
        return false;
    close_element(r);
    return true;
}

static bool take_content(reader *r, size_t max_depth)
{
    mr_xml_tree_events.text(r->tree, take_literal(r, ']'));
    if (take(r, MR_STR("</")))
        return take_end_tag(r);
    return take(r, MR_STR("<")) ? take_start_tag(r, max_depth) : take_reference(r);
}

bool mr_xml_read_plain(mr_str text, size_t max_depth, mr_xml_tree *tree)
{
    reader r = {text.ptr, text.ptr + text.len, tree};
    if (take(&r, MR_STR("<?xml version=\"1.0\" encoding=\"UTF-8\"?>")))
        take_space(&r);
    bool is_plain =
        text.len <= MOST_BYTES && take(&r, MR_STR("<")) && take_start_tag(&r, max_depth);
    while (is_plain && r.depth)
        is_plain = take_content(&r, max_depth);
    return is_plain && r.p == r.end;
}
