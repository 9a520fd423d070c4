/* HTML5 parsing by Modest, kept within bounds. No other file knows that library. */
#include <glib.h>
#include <myhtml/myhtml.h>
#include <setjmp.h>

#include "base/library.h"
#include "formats/html/fragment.h"

enum {
    MAX_ATTRIBUTES = 512,
    MAX_CUSTOM_TAGS = 4096,
    MAX_PARTS = 4000000, /* Each takes a few hundred bytes. */
    /* Repairs copy elements, attributes and all. They may add this many bytes of markup, and this
       many times the page's own. */
    GROWTH_BYTES = 1 << 18,
    GROWTH_FACTOR = 4,
    LEAST_ELEMENT = sizeof "<a>",
    /* Modest keeps all the memory that it ever needed, so it starts afresh after such a page. */
    LARGE_PAGE = 1 << 20,
    /* Modest copies a text node each time it adds to it, and keeps every copy. Under this tag it
       does not know the node for text, so the pieces stay apart until `join_text`. */
    TEXT_PIECE = MyHTML_TAG__END_OF_FILE,
};

#define EACH_FUNCTION(X)                                                                           \
    X(myhtml_create)                                                                               \
    X(myhtml_init)                                                                                 \
    X(myhtml_destroy)                                                                              \
    X(myhtml_tree_create)                                                                          \
    X(myhtml_tree_init)                                                                            \
    X(myhtml_tree_destroy)                                                                         \
    X(myhtml_parse_single)                                                                         \
    X(myhtml_tag_name_by_id)                                                                       \
    X(myhtml_callback_before_token_done_set)                                                       \
    X(myhtml_callback_after_token_done_set)                                                        \
    X(myhtml_callback_tree_node_insert_set)                                                        \
    X(mycore_string_init)                                                                          \
    X(mycore_string_append)

/* Loaded on first use: linking it would add a sixth to the program's start-up time. */
static struct {
    EACH_FUNCTION(MR_LIBRARY_MEMBER)
} library;

struct mr_html_parser {
    myhtml_t *engine;
    myhtml_tree_t *modest;
    size_t max_depth;
    uint8_t traits[MR_HTML_IN_MATHML + 1][MyHTML_TAG_LAST_ENTRY]; /* 0 until looked up. */
    bool is_spent;

    mr_str source;
    size_t growth_left;
    bool is_in_head_noscript;
    size_t parts;
    size_t inserted;
    size_t plain_length; /* Of a text token that Modest has been told is empty. */
    mr_error *err;
    jmp_buf give_up; /* Modest cannot be told to stop, but its pools own all that it allocates. */
    mr_buf nodes;
    mr_arena *arena;
};

static _Noreturn void refuse(mr_html_parser *parser, const char *before, size_t limit,
                             const char *after)
{
    mr_fail(parser->err, MR_ERR_DOCUMENT, "%s %zu %s", before, limit, after);
    longjmp(parser->give_up, 1);
}

static size_t count_attributes(const myhtml_token_node_t *token)
{
    size_t count = 0;
    for (const myhtml_token_attr_t *at = token ? token->attr_first : NULL; at; at = at->next)
        count++;
    return count;
}

static void check_tag(mr_html_parser *parser, const myhtml_token_node_t *token)
{
    const myhtml_tree_t *tree = parser->modest;
    if (token->tag_id >= MyHTML_TAG_LAST_ENTRY + MAX_CUSTOM_TAGS)
        refuse(parser, "the HTML has more than", MAX_CUSTOM_TAGS, "different custom tags");
    /* A repeated <html> or <body> adds its attributes to the first. */
    const myhtml_tree_node_t *first = token->tag_id == MyHTML_TAG_HTML   ? tree->node_html
                                      : token->tag_id == MyHTML_TAG_BODY ? tree->node_body
                                                                         : NULL;
    if (count_attributes(token) + (first ? count_attributes(first->token) : 0) > MAX_ATTRIBUTES)
        refuse(parser, "an HTML element has more than", MAX_ATTRIBUTES, "attributes");
}

/* Without scripting, HTML5 ends the head at the tracking image in a <noscript>, so the title and
   the rest land in the body. Browsers and jsoup do not. Parsed as a <template>, it stays in the
   head. */
static void contain_noscript(mr_html_parser *parser, myhtml_token_node_t *token)
{
    bool is_noscript = token->tag_id == MyHTML_TAG_NOSCRIPT;
    bool is_end = token->type & MyHTML_TOKEN_TYPE_CLOSE;
    if (parser->is_in_head_noscript
            ? is_end && (is_noscript || token->tag_id == MyHTML_TAG_HEAD)
            : !is_end && is_noscript &&
                  parser->modest->insert_mode == MyHTML_INSERTION_MODE_IN_HEAD) {
        token->tag_id = MyHTML_TAG_TEMPLATE;
        parser->is_in_head_noscript = !is_end;
    }
}

/* Modest decodes text a byte at a time, though most needs only a copy: see `after_token`. */
static void *before_token(myhtml_tree_t *tree, myhtml_token_node_t *token, void *context)
{
    mr_html_parser *parser = context;
    parser->plain_length = 0;
    parser->parts += 1 + count_attributes(token);
    if (parser->parts > MAX_PARTS)
        refuse(parser, "the HTML has more than", MAX_PARTS, "tags, attributes and texts");
    if (token->tag_id != MyHTML_TAG__TEXT) {
        check_tag(parser, token);
        contain_noscript(parser, token);
        return parser;
    }
    const char *raw = parser->source.ptr + token->raw_begin;
    size_t length = token->raw_length;
    if (!memchr(raw, '&', length) && !memchr(raw, '\r', length)) {
        parser->plain_length = length;
        token->raw_length = 0;
    }
    return parser;
}

static void *after_token(myhtml_tree_t *tree, myhtml_token_node_t *token, void *context)
{
    mr_html_parser *parser = context;
    if (parser->plain_length) {
        token->raw_length = parser->plain_length;
        /* Afresh at its full size, which is quicker than growing it. */
        library.mycore_string_init(token->str.mchar, token->str.node_idx, &token->str,
                                   token->raw_length + 2);
        library.mycore_string_append(&token->str, parser->source.ptr + token->raw_begin,
                                     token->raw_length);
    }
    return parser;
}

static _Noreturn void refuse_depth(mr_html_parser *parser)
{
    refuse(parser, "HTML is nested more than", parser->max_depth, "deep (limits.maxDepth)");
}

static void on_insert(myhtml_tree_t *tree, myhtml_tree_node_t *node, void *context)
{
    mr_html_parser *parser = context;
    parser->inserted++;
    if (node->tag_id == MyHTML_TAG__TEXT)
        node->tag_id = TEXT_PIECE;
    if (tree->open_elements->length > parser->max_depth ||
        tree->active_formatting->length > 2 * parser->max_depth)
        refuse_depth(parser);
    size_t size = LEAST_ELEMENT;
    for (const myhtml_token_attr_t *at = node->token ? node->token->attr_first : NULL; at;
         at = at->next)
        size += at->key.length + at->value.length + 2;
    if (size > parser->growth_left)
        refuse(parser, "repairing the HTML's unclosed tags makes it more than", GROWTH_FACTOR,
               "times as large");
    parser->growth_left -= size;
}

static mr_str slice(const mycore_string_t *string)
{
    return (mr_str){string->data ? string->data : "", string->length};
}

static bool was_given_value(const mr_html_parser *parser, const myhtml_token_attr_t *attribute)
{
    size_t at = attribute->raw_key_begin + attribute->raw_key_length;
    while (at < parser->source.len && mr_html_is_space(parser->source.ptr[at]))
        at++;
    return at < parser->source.len && parser->source.ptr[at] == '=';
}

/* Modest takes the prefix off the foreign attributes that it knows. */
static mr_str attribute_name(mr_html_parser *parser, const myhtml_token_attr_t *attribute)
{
    mr_str name = slice(&attribute->key);
    const char *prefix = attribute->ns == MyHTML_NAMESPACE_XLINK   ? "xlink:"
                         : attribute->ns == MyHTML_NAMESPACE_XML   ? "xml:"
                         : attribute->ns == MyHTML_NAMESPACE_XMLNS ? "xmlns:"
                                                                   : NULL;
    return prefix && !mr_str_equal(name, MR_STR("xmlns"))
               ? mr_arena_concat(parser->arena, mr_str_from(prefix), name)
               : name;
}

/* Of attributes with one name, the first counts. */
static void copy_attributes(mr_html_parser *parser, const myhtml_token_node_t *token,
                            mr_html_node *node)
{
    mr_html_attribute *all = mr_arena_alloc(parser->arena, count_attributes(token) * sizeof *all);
    node->attributes = all;
    for (const myhtml_token_attr_t *at = token->attr_first; at; at = at->next) {
        mr_str name = attribute_name(parser, at);
        size_t i = 0;
        while (i < node->attribute_count && !mr_str_equal(all[i].name, name))
            i++;
        if (i == node->attribute_count)
            all[node->attribute_count++] = (mr_html_attribute){
                name,
                at->value.length || was_given_value(parser, at) ? slice(&at->value) : MR_STR_NONE};
    }
}

static void copy_element(mr_html_parser *parser, const myhtml_tree_node_t *from, mr_html_node *node)
{
    myhtml_tag_id_t tag = from->tag_id;
    if (tag == MyHTML_TAG_TEMPLATE && from->token &&
        g_ascii_tolower(parser->source.ptr[from->token->raw_begin]) == 'n')
        tag = MyHTML_TAG_NOSCRIPT; /* See `contain_noscript`. */
    node->is_self_closed = from->ns != MyHTML_NAMESPACE_HTML && !from->child && from->token &&
                           from->token->type & MyHTML_TOKEN_TYPE_CLOSE_SELF;
    node->tag = (uint16_t)tag;
    node->text.ptr = library.myhtml_tag_name_by_id(parser->modest, tag, &node->text.len);
    if (tag < MyHTML_TAG_LAST_ENTRY) {
        mr_html_namespace space = from->ns == MyHTML_NAMESPACE_SVG      ? MR_HTML_IN_SVG
                                  : from->ns == MyHTML_NAMESPACE_MATHML ? MR_HTML_IN_MATHML
                                                                        : MR_HTML_IN_HTML;
        uint8_t *traits = &parser->traits[space][tag];
        node->traits = *traits = *traits ? *traits : mr_html_traits(space, node->text);
    }
    if (from->token && from->token->attr_first)
        copy_attributes(parser, from->token, node);
}

static mr_str doctype_text(mr_html_parser *parser)
{
    const myhtml_tree_doctype_t *doctype = &parser->modest->doctype;
    mr_buf text = {0};
    const char *public =
        doctype->attr_public && *doctype->attr_public ? doctype->attr_public : NULL;
    const char *system =
        doctype->attr_system && *doctype->attr_system ? doctype->attr_system : NULL;
    mr_buf_printf(&text, "<!%s", public || system ? "DOCTYPE" : "doctype");
    if (doctype->attr_name)
        mr_buf_printf(&text, " %s", doctype->attr_name);
    if (public)
        mr_buf_printf(&text, " PUBLIC \"%s\"", public);
    if (system)
        mr_buf_printf(&text, "%s \"%s\"", public ? "" : " SYSTEM", system);
    mr_str whole = mr_arena_concat(parser->arena, mr_buf_str(&text), MR_STR(">"));
    mr_buf_free(&text);
    return whole;
}

/* Moves `*piece` to the last of the pieces that follow each other. */
static mr_str join_text(mr_html_parser *parser, const myhtml_tree_node_t **piece)
{
    const myhtml_tree_node_t *first = *piece;
    size_t length = first->token->str.length;
    while ((*piece)->next && (*piece)->next->tag_id == TEXT_PIECE) {
        *piece = (*piece)->next;
        length += (*piece)->token->str.length;
    }
    if (*piece == first)
        return slice(&first->token->str);
    char *joined = mr_arena_alloc(parser->arena, length);
    for (char *to = joined; first != (*piece)->next; first = first->next)
        to = mempcpy(to, slice(&first->token->str).ptr, first->token->str.length);
    return (mr_str){joined, length};
}

/* Returns the last of Modest's nodes that went into this one. */
static const myhtml_tree_node_t *copy_node(mr_html_parser *parser, const myhtml_tree_node_t *from,
                                           mr_html_node *node)
{
    if (from->tag_id == TEXT_PIECE) {
        node->kind = node->parent->traits & MR_TAG_HOLDS_DATA ? MR_HTML_DATA : MR_HTML_TEXT;
        node->text = join_text(parser, &from);
    } else if (from->tag_id == MyHTML_TAG__COMMENT) {
        node->kind = MR_HTML_COMMENT;
        node->text = slice(&from->token->str);
    } else if (from->tag_id == MyHTML_TAG__DOCTYPE) {
        node->kind = MR_HTML_DOCTYPE;
        node->text = doctype_text(parser);
    } else {
        copy_element(parser, from, node);
    }
    return from;
}

static mr_html_tree copy_tree(mr_html_parser *parser)
{
    mr_html_node *root =
        (void *)mr_buf_reserve(&parser->nodes, (parser->inserted + 1) * sizeof *root);
    *root = mr_html_root();
    mr_html_node *parent = root;
    mr_html_node *previous = NULL;
    mr_html_node *next = root + 1;
    size_t depth = 0;
    for (const myhtml_tree_node_t *from = parser->modest->document->child; from;) {
        mr_html_node *node = next++;
        *node = (mr_html_node){.parent = parent, .previous = previous, .end = next};
        previous = node;
        from = copy_node(parser, from, node);
        if (from->child) {
            /* Repairs can nest elements more deeply than they were ever open. */
            if (++depth > parser->max_depth)
                refuse_depth(parser);
            parent = node;
            previous = NULL;
            from = from->child;
            continue;
        }
        for (; !from->next && parent != root; from = from->parent, depth--) {
            parent->end = next;
            previous = parent;
            parent = (mr_html_node *)parent->parent;
        }
        from = from->next;
    }
    root->end = next;
    return (mr_html_tree){root, (size_t)(next - root), parser->modest->tags->tags_count};
}

static void start_afresh(mr_html_parser *parser)
{
    library.myhtml_tree_destroy(parser->modest);
    mr_buf_free(&parser->nodes);
    parser->modest = library.myhtml_tree_create();
    if (!parser->modest ||
        library.myhtml_tree_init(parser->modest, parser->engine) != MyHTML_STATUS_OK)
        g_error("cannot allocate an HTML parser");
    library.myhtml_callback_before_token_done_set(parser->modest, before_token, parser);
    library.myhtml_callback_after_token_done_set(parser->modest, after_token, parser);
    library.myhtml_callback_tree_node_insert_set(parser->modest, on_insert, parser);
}

/* HTML5 drops NUL from text. Modest tries to, and damages the characters that follow. */
static mr_str without_nul(mr_arena *arena, mr_str text)
{
    if (!memchr(text.ptr, '\0', text.len))
        return text;
    char *kept = mr_arena_alloc(arena, text.len);
    size_t length = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i])
            kept[length++] = text.ptr[i];
    }
    return (mr_str){kept, length};
}

mr_status mr_html_parse(mr_html_parser *parser, mr_str text, mr_html_tree *tree, mr_error *err)
{
    mr_arena_reset(parser->arena);
    parser->source = without_nul(parser->arena, text);
    if (text.len <= LARGE_PAGE && mr_html_parse_fragment(parser->source, parser->max_depth,
                                                         &parser->nodes, parser->arena, tree))
        return MR_OK;
    if (parser->is_spent)
        start_afresh(parser);
    parser->parts = 0;
    parser->is_in_head_noscript = false;
    parser->growth_left = GROWTH_BYTES + GROWTH_FACTOR * text.len;
    parser->inserted = 0;
    parser->err = err;
    parser->is_spent = true;
    if (setjmp(parser->give_up))
        return MR_ERR_DOCUMENT;
    mystatus_t status = library.myhtml_parse_single(parser->modest, MyENCODING_UTF_8,
                                                    parser->source.ptr, parser->source.len);
    if (status != MyHTML_STATUS_OK)
        return mr_fail(err, MR_ERR_DOCUMENT, "the HTML parser failed with status %u", status);
    *tree = copy_tree(parser);
    parser->is_spent = text.len > LARGE_PAGE;
    return MR_OK;
}

mr_status mr_html_parser_new(size_t max_depth, mr_html_parser **made, mr_error *err)
{
    static mr_library modest = {"libmodest.so.0", "HTML needs Modest (the package libmodest0)",
                                EACH_FUNCTION(MR_LIBRARY_NAME), &library};
    MR_TRY(mr_library_load(&modest, err));
    mr_html_parser *parser = *made = mr_alloc_apart(sizeof *parser);
    parser->max_depth = max_depth;
    parser->arena = mr_arena_new();
    parser->is_spent = true;
    parser->engine = library.myhtml_create();
    if (!parser->engine || library.myhtml_init(parser->engine, MyHTML_OPTIONS_PARSE_MODE_SINGLE, 1,
                                               0) != MyHTML_STATUS_OK)
        g_error("cannot allocate an HTML parser");
    return MR_OK;
}

void mr_html_parser_free(mr_html_parser *parser)
{
    library.myhtml_tree_destroy(parser->modest);
    library.myhtml_destroy(parser->engine);
    mr_buf_free(&parser->nodes);
    mr_arena_free(parser->arena);
    free(parser);
}
