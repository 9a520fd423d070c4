/* Common elements of running text, properly nested, with quoted attributes. */
#include "formats/html/fragment.h"

#include <glib.h>
#include <pthread.h>

#include "millrace/simd.h"

enum {
    MOST_ATTRIBUTES = 16,
    IMPLIED_DEPTH = 2, /* <html> and <body> */
};

/* What HTML5's rules for closing an element unasked depend on. */
enum {
    PARAGRAPH = 1 << 0,
    LINK = 1 << 1,
    HEADING = 1 << 2,
    LIST = 1 << 3,
};

typedef struct {
    const char *names;
    uint8_t is;
    uint8_t not_within; /* Its start tag would close such an ancestor. */
    uint8_t only_in;    /* Under any other parent, it might close one. */
} tag_group;

/* The likeliest come first. */
static const tag_group groups[] = {
    {"p", PARAGRAPH, PARAGRAPH},
    {"a", LINK, LINK},
    {"li", 0, PARAGRAPH, LIST},
    {"span br b i em strong img code", 0},
    {"div", 0, PARAGRAPH},
    {"ul ol", LIST, PARAGRAPH},
    {"h1 h2 h3 h4 h5 h6", HEADING, PARAGRAPH | HEADING},
    {"u s sub sup small font abbr cite q mark time kbd del ins", 0},
    {"hr blockquote figure figcaption section article aside header footer nav", 0, PARAGRAPH},
};

typedef struct {
    mr_str name;
    const tag_group *group;
    uint8_t traits;
} known_tag;

/* The first three are implied, and never read from the text. */
enum {
    HTML = 1,
    HEAD,
    BODY,
    FIRST_READ
};
static known_tag tags[64];
static size_t tag_count = HTML;

static void add_tags(const char *names, const tag_group *group)
{
    for (const char *end; *names; names = end + (*end == ' ')) {
        end = strchrnul(names, ' ');
        mr_str name = mr_str_between(names, end);
        tags[tag_count++] = (known_tag){name, group, mr_html_traits(MR_HTML_IN_HTML, name)};
    }
}

static void list_tags(void)
{
    static const tag_group implied = {"html head body"};
    add_tags(implied.names, &implied);
    for (size_t i = 0; i < MR_COUNT(groups); i++)
        add_tags(groups[i].names, &groups[i]);
}

typedef struct {
    const char *p;
    const char *end;
    mr_arena *arena;
    mr_html_node *next;
    mr_html_node *parent;
    mr_html_node *previous;
    uint8_t open; /* Of the kinds that cannot nest, those that an ancestor is. */
    size_t depth;
    size_t max_depth;
} reader;

static char peek(const reader *r)
{
    return (char)(r->p < r->end ? *r->p : '\0');
}

static bool take(reader *r, char c)
{
    bool is_next = peek(r) == c;
    r->p += is_next;
    return is_next;
}

static bool take_space(reader *r)
{
    const char *start = r->p;
    while (mr_html_is_space(peek(r)))
        r->p++;
    return r->p > start;
}

static mr_str take_name(reader *r)
{
    const char *start = r->p;
    for (char c; (c = peek(r), (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-');)
        r->p++;
    return mr_str_between(start, r->p);
}

/* Of what follows an ampersand, up to the semicolon. 0 if it is rare, or has rules of its own. */
static gunichar referenced_character(mr_str name)
{
    static const struct {
        const char *name;
        gunichar character;
    } named[] = {{"amp", '&'},      {"nbsp", 0xA0},    {"lt", '<'},       {"gt", '>'},
                 {"quot", '"'},     {"apos", '\''},    {"ndash", 0x2013}, {"mdash", 0x2014},
                 {"lsquo", 0x2018}, {"rsquo", 0x2019}, {"ldquo", 0x201C}, {"rdquo", 0x201D},
                 {"hellip", 0x2026}};
    for (size_t i = 0; i < MR_COUNT(named); i++) {
        if (mr_str_equal(name, mr_str_from(named[i].name)))
            return named[i].character;
    }
    if (!mr_str_starts_with(name, MR_STR("#")))
        return 0;
    bool is_hex = mr_str_starts_with(name, MR_STR("#x"));
    gunichar c = 0;
    for (size_t i = 1 + is_hex; i < name.len; i++) {
        int digit = is_hex ? g_ascii_xdigit_value(name.ptr[i]) : g_ascii_digit_value(name.ptr[i]);
        if (digit < 0)
            return 0;
        c = c * (is_hex ? 16 : 10) + (gunichar)digit;
    }
    return (c > ' ' && c < 0x7F) || (c >= 0xA0 && c < 0xD800) ? c : 0;
}

static inline uint32_t find_encoded(mr_block block)
{
    return MR_BLOCK_WHERE(block, bytes, (bytes == '&') | (bytes == '\r'));
}

static MR_NOINLINE bool decode(mr_arena *arena, mr_str *text)
{
    const char *end = text->ptr + text->len;
    char *start = mr_arena_alloc(arena, text->len + MR_BLOCK_SIZE);
    char *out = start;
    for (const char *p = text->ptr; mr_copy_until(&out, &p, end, find_encoded); p++) {
        if (*p == '\r') {
            *out++ = '\n';
            p += p + 1 < end && p[1] == '\n';
            continue;
        }
        const char *stop = memchr(p, ';', MIN((size_t)(end - p), strlen("&hellip;")));
        gunichar c = stop ? referenced_character(mr_str_between(p + 1, stop)) : 0;
        if (!c)
            return false;
        out += g_unichar_to_utf8(c, out);
        p = stop;
    }
    *text = mr_str_between(start, out);
    return true;
}

/* Up to `stop` or the end. */
static MR_ALWAYS_INLINE bool take_text(reader *r, char stop, mr_str *text)
{
    const char *start = r->p;
    uint32_t encoded = 0;
    for (uint32_t stops = 0; !stops && r->p < r->end;) {
        mr_block block = mr_block_load(r->p, r->end);
        stops = mr_block_equal(block, stop) | ~block.valid;
        encoded |= find_encoded(block) & (stops ^ (stops - 1));
        r->p += stops ? mr_mask_first(stops) : MR_BLOCK_SIZE;
    }
    *text = mr_str_between(start, r->p);
    return !encoded || decode(r->arena, text);
}

static mr_html_node *add_node(reader *r, mr_html_kind kind, mr_str text)
{
    mr_html_node *node = r->next++;
    *node = (mr_html_node){text, NULL, r->parent, r->previous, r->next, .kind = (uint8_t)kind};
    return r->previous = node;
}

static mr_html_node *open_element(reader *r, size_t tag)
{
    mr_html_node *element = r->parent = add_node(r, MR_HTML_ELEMENT, tags[tag].name);
    element->tag = (uint16_t)tag;
    element->traits = tags[tag].traits;
    r->previous = NULL;
    r->open |= tags[tag].group->is & ~LIST;
    r->depth++;
    return element;
}

static void close_element(reader *r)
{
    r->parent->end = r->next;
    r->open &= ~tags[r->parent->tag].group->is;
    r->previous = r->parent;
    r->parent = (mr_html_node *)r->parent->parent;
    r->depth--;
}

static bool take_attribute(reader *r, mr_html_attribute *attribute)
{
    *attribute = (mr_html_attribute){take_name(r)};
    if (!attribute->name.len || !take(r, '='))
        return attribute->name.len;
    char quote = peek(r);
    return (take(r, '"') || take(r, '\'')) && take_text(r, quote, &attribute->value) &&
           take(r, quote);
}

static bool take_attributes(reader *r, mr_html_node *element)
{
    mr_html_attribute all[MOST_ATTRIBUTES];
    size_t count = 0;
    for (; take_space(r) && peek(r) != '>' && peek(r) != '/'; count++) {
        if (count == MOST_ATTRIBUTES || !take_attribute(r, &all[count]))
            return false;
        for (size_t i = 0; i < count; i++) {
            if (mr_str_equal(all[i].name, all[count].name))
                return false;
        }
    }
    mr_html_attribute *kept = mr_arena_alloc(r->arena, count * sizeof *kept);
    for (size_t i = 0; i < count; i++)
        kept[i] = all[i];
    element->attributes = kept;
    element->attribute_count = (uint16_t)count;
    return true;
}

static bool is_named(const known_tag *tag, mr_str name)
{
    size_t same = 0;
    while (tag->name.len == name.len && same < name.len && tag->name.ptr[same] == name.ptr[same])
        same++;
    return same == tag->name.len;
}

static bool take_start_tag(reader *r)
{
    mr_str name = take_name(r);
    size_t tag = FIRST_READ;
    while (tag < tag_count && !is_named(&tags[tag], name))
        tag++;
    const tag_group *group = tag < tag_count ? tags[tag].group : NULL;
    if (!group || r->open & group->not_within || r->depth + 1 >= r->max_depth ||
        group->only_in & ~tags[r->parent->tag].group->is)
        return false;
    if (!take_attributes(r, open_element(r, tag)))
        return false;
    if (tags[tag].traits & MR_TAG_VOID) {
        close_element(r);
        take(r, '/');
    }
    return take(r, '>');
}

static bool take_end_tag(reader *r)
{
    if (r->depth == IMPLIED_DEPTH || !is_named(&tags[r->parent->tag], take_name(r)))
        return false;
    close_element(r);
    return take(r, '>');
}

static bool take_node(reader *r)
{
    if (take(r, '<'))
        return take(r, '/') ? take_end_tag(r) : take_start_tag(r);
    return take_text(r, '<', &add_node(r, MR_HTML_TEXT, MR_STR_NONE)->text);
}

bool mr_html_parse_fragment(mr_str text, size_t max_depth, mr_buf *nodes, mr_arena *arena,
                            mr_html_tree *tree)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_tags);
    /* At the densest, "x<b>" makes two nodes. */
    mr_html_node *root =
        (void *)mr_buf_reserve(nodes, (text.len / 2 + 1 + FIRST_READ) * sizeof *root);
    *root = mr_html_root();
    reader r = {text.ptr, text.ptr + text.len, arena, root + 1, root, .max_depth = max_depth};
    open_element(&r, HTML);
    open_element(&r, HEAD);
    close_element(&r);
    open_element(&r, BODY);
    for (take_space(&r); r.p < r.end;) {
        if (!take_node(&r))
            return false;
    }
    while (r.depth)
        close_element(&r);
    root->end = r.next;
    *tree = (mr_html_tree){root, (size_t)(r.next - root), tag_count};
    return max_depth > IMPLIED_DEPTH;
}
