#include "formats/feed/feed.h"

#include <glib.h>

#include "formats/html/charset.h"
#include "formats/xml_tree.h"
#include "millrace/text.h"

typedef struct {
    mr_arena *arena;
    const xmlChar *own_prefix; /* That of the item, and so of the elements of its own format. */
    mr_feed_item item;
    mr_builder categories;
    mr_builder enclosures;
} reader;

/* Extensions are known by their customary prefixes. */
static bool is_named(const reader *self, const xmlNode *node, const char *name)
{
    if (node->type != XML_ELEMENT_NODE)
        return false;
    const xmlChar *prefix = node->ns ? node->ns->prefix : NULL;
    return strchr(name, ':')
               ? prefix && xmlStrQEqual(prefix, node->name, BAD_CAST name)
               : xmlStrEqual(prefix, self->own_prefix) && xmlStrEqual(node->name, BAD_CAST name);
}

static const xmlNode *child_of(const reader *self, const xmlNode *parent, const char *name)
{
    for (const xmlNode *node = parent->children; node; node = node->next)
        if (is_named(self, node, name))
            return node;
    return NULL;
}

static mr_str keep(const reader *self, const xmlChar *text)
{
    mr_str trimmed = text ? mr_text_trim(mr_str_from((const char *)text)) : MR_STR_NONE;
    return trimmed.len ? mr_arena_copy(self->arena, trimmed) : MR_STR_NONE;
}

static mr_str attribute_of(const reader *self, const xmlNode *node, const char *name)
{
    for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next)
        if (xmlStrEqual(attribute->name, BAD_CAST name))
            return keep(self, attribute->children->content);
    return MR_STR_NONE;
}

/* Elements inside it are written out as markup, less the <div> that Atom puts round XHTML. */
static mr_str text_of(const reader *self, const xmlNode *node)
{
    const xmlNode *inner = xmlFirstElementChild((xmlNode *)node);
    if (inner && xmlStrEqual(inner->name, BAD_CAST "div") &&
        mr_str_equal(attribute_of(self, node, "type"), MR_STR("xhtml")))
        node = inner;
    xmlBuffer *out = xmlBufferCreate();
    xmlBufferSetAllocationScheme(out, XML_BUFFER_ALLOC_DOUBLEIT);
    for (xmlNode *part = node->children; part; part = part->next) {
        if (inner)
            xmlNodeDump(out, NULL, part, 0, 0);
        else if (part->type == XML_TEXT_NODE)
            xmlBufferCat(out, part->content);
    }
    mr_str text = keep(self, xmlBufferContent(out));
    xmlBufferFree(out);
    return text;
}

/* The text of the first of these elements that has any. */
#define FIRST_TEXT(self, item, ...) first_text(self, item, (const char *const[]){__VA_ARGS__, NULL})

static mr_str first_text(const reader *self, const xmlNode *item, const char *const *names)
{
    for (; *names; names++) {
        for (const xmlNode *node = item->children; node; node = node->next) {
            mr_str text = is_named(self, node, *names) ? text_of(self, node) : MR_STR_NONE;
            if (text.len)
                return text;
        }
    }
    return MR_STR_NONE;
}

static const mr_value *text_or_null(const reader *self, mr_str text)
{
    return text.ptr ? mr_value_string(self->arena, text) : mr_value_null();
}

static void add_enclosure(reader *self, const xmlNode *node, const char *url_attribute)
{
    mr_builder members = {self->arena};
    mr_builder_add_member(&members, MR_STR("type"),
                          text_or_null(self, attribute_of(self, node, "type")));
    mr_builder_add_member(&members, MR_STR("url"),
                          text_or_null(self, attribute_of(self, node, url_attribute)));
    mr_str digits = attribute_of(self, node, "length");
    gint64 length;
    if (digits.ptr && g_ascii_string_to_signed(digits.ptr, 10, 0, G_MAXINT64, &length, NULL))
        mr_builder_add_member(&members, MR_STR("length"), mr_value_int(self->arena, length));
    mr_builder_add(&self->enclosures, mr_builder_object(&members));
}

static void read_link(reader *self, const xmlNode *node)
{
    mr_str relation = attribute_of(self, node, "rel");
    if (mr_str_equal(relation, MR_STR("enclosure")))
        add_enclosure(self, node, "href");
    else if (!self->item.link.ptr && (!relation.ptr || mr_str_equal(relation, MR_STR("alternate"))))
        self->item.link = attribute_of(self, node, "href");
}

static void read_category(reader *self, const xmlNode *node)
{
    mr_str term = attribute_of(self, node, "term");
    if (term.ptr || (term = text_of(self, node)).ptr)
        mr_builder_add_text(&self->categories, term);
}

static mr_str author_of(const reader *self, const xmlNode *item)
{
    const xmlNode *person = child_of(self, item, "author");
    return person && xmlFirstElementChild((xmlNode *)person)
               ? FIRST_TEXT(self, person, "name", "email")
               : FIRST_TEXT(self, item, "author", "dc:creator");
}

static mr_feed_item read_item(const xmlNode *item, mr_arena *arena)
{
    reader self = {arena, item->ns ? item->ns->prefix : NULL, .categories = {arena},
                   .enclosures = {arena}};
    self.item = (mr_feed_item){
        .author = author_of(&self, item),
        .comments = FIRST_TEXT(&self, item, "comments"),
        .content = FIRST_TEXT(&self, item, "content:encoded", "content"),
        .description = FIRST_TEXT(&self, item, "description", "summary", "dc:description"),
        .guid = FIRST_TEXT(&self, item, "guid", "id"),
        .link = FIRST_TEXT(&self, item, "link"),
        .title = FIRST_TEXT(&self, item, "title", "dc:title"),
        .date = FIRST_TEXT(&self, item, "pubDate", "published", "dc:date", "updated"),
    };
    for (const xmlNode *node = item->children; node; node = node->next) {
        if (is_named(&self, node, "link"))
            read_link(&self, node);
        else if (is_named(&self, node, "enclosure"))
            add_enclosure(&self, node, "url");
        else if (is_named(&self, node, "category"))
            read_category(&self, node);
    }
    if (!self.item.description.ptr)
        self.item.description = self.item.content;
    const xmlNode *guid = child_of(&self, item, "guid");
    mr_str flag = guid ? attribute_of(&self, guid, "isPermaLink") : MR_STR_NONE;
    if (flag.ptr)
        self.item.is_permalink = mr_value_bool(mr_str_equal_nocase(flag, MR_STR("true")));
    if (self.categories.count)
        self.item.categories = mr_builder_array(&self.categories);
    if (self.enclosures.count)
        self.item.enclosures = mr_builder_array(&self.enclosures);
    return self.item;
}

static bool has_local_name(const xmlNode *node, const char *name)
{
    return node->type == XML_ELEMENT_NODE && xmlStrEqual(node->name, BAD_CAST name);
}

static void add_items(const xmlNode *parent, mr_arena *arena, GArray *items)
{
    for (const xmlNode *node = parent->children; node; node = node->next) {
        if (has_local_name(node, "item") || has_local_name(node, "entry")) {
            mr_feed_item item = read_item(node, arena);
            g_array_append_val(items, item);
        }
    }
}

static mr_status read_feed(const xmlNode *root, mr_arena *arena, mr_feed *feed, mr_error *err)
{
    if (!has_local_name(root, "rss") && !has_local_name(root, "feed") &&
        !has_local_name(root, "RDF"))
        return mr_fail(err, MR_ERR_DOCUMENT, "it is not an RSS or Atom feed: its root is <%s>",
                       root->name);
    g_autoptr(GArray) items = g_array_new(true, false, sizeof(mr_feed_item));
    add_items(root, arena, items);
    for (const xmlNode *node = root->children; node; node = node->next)
        if (has_local_name(node, "channel"))
            add_items(node, arena, items);
    mr_str bytes = {items->data, items->len * sizeof(mr_feed_item)};
    feed->items = memcpy(mr_arena_alloc(arena, bytes.len), bytes.ptr, bytes.len);
    feed->count = items->len;
    return MR_OK;
}

/* The name that `pattern` captures near the start of the text, or NULL. */
static char *charset_in(mr_str text, const char *pattern)
{
    enum {
        WITHIN = 256
    };
    g_autofree char *start = g_strndup(text.len ? text.ptr : "", MIN(text.len, WITHIN));
    g_auto(GStrv) parts = g_regex_split_simple(pattern, start, G_REGEX_RAW | G_REGEX_CASELESS, 0);
    return g_strv_length(parts) > 1 ? g_strdup(parts[1]) : NULL;
}

static mr_status decode(mr_str bytes, mr_str content_type, mr_arena *arena, mr_str *text,
                        mr_error *err)
{
    g_autofree char *declared = charset_in(bytes, "^\\s*<\\?xml[^>]*encoding\\s*=\\s*.([\\w.:-]+)");
    g_autofree char *served = charset_in(content_type, "charset=\"?([\\w.:-]+)");
    const char *charset = declared ? declared : served ? served : "UTF-8";
    /* A declaration that could be read as ASCII is wrong if it claims UTF-16. */
    if (declared && g_ascii_strncasecmp(declared, "utf-16", strlen("utf-16")) == 0)
        charset = "UTF-8";
    if (!mr_html_charset_is_known(charset))
        return mr_fail(err, MR_ERR_DOCUMENT, "its encoding '%s' is unknown", charset);
    return mr_html_decode(NULL, arena, bytes, charset, text, err);
}

mr_status mr_feed_parse(mr_str bytes, mr_str content_type, const mr_limits *limits, mr_arena *arena,
                        mr_feed *feed, mr_error *err)
{
    mr_str text = MR_STR("");
    mr_xml_parser *parser;
    MR_TRY(decode(bytes, content_type, arena, &text, err));
    MR_TRY(mr_xml_parser_new(MR_STR(""), (size_t)limits->max_depth, &parser, err));
    mr_xml_tree tree = {0};
    mr_xml_tree_reset(&tree);
    mr_status status =
        mr_xml_parse_document(parser, mr_text_trim(text), &mr_xml_tree_events, &tree, err);
    if (status == MR_OK)
        status = read_feed(xmlDocGetRootElement(tree.document), arena, feed, err);
    mr_xml_tree_clear(&tree);
    mr_xml_parser_free(parser);
    return status;
}
