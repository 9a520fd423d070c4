/* The grammar of HOCON, and of JSON as the part of it that leaves nothing to guess. */
#include "config/convert.h"
#include "config/scanner.h"

typedef struct {
    mr_scanner in;
    mr_loader *loader;
    const mr_source *source;
    bool json;
    mr_str key; /* The latest one read. */
} hocon_parser;

/* `scope` is where the value will stand, or NULL for an item of a list. */
static mr_node *parse_value(hocon_parser *parser, const mr_scope *scope);

static const mr_scope *new_scope(hocon_parser *parser, mr_scope scope)
{
    return memcpy(mr_arena_alloc(parser->loader->arena, sizeof scope), &scope, sizeof scope);
}

static bool refuse_in_json(hocon_parser *parser, const char *what)
{
    if (parser->json)
        mr_loader_stop(parser->loader, parser->in.place,
                       "JSON does not allow %s; for HOCON, end the file's name in .conf", what);
    return parser->json;
}

/* Includes */

static bool starts_include(const mr_scanner *in)
{
    mr_scanner ahead = *in;
    return *in->at == 'i' && mr_str_equal(mr_scan_unquoted(&ahead), MR_STR("include"));
}

static bool scan_after_blank(mr_scanner *in, const char *word)
{
    mr_scan_blank(in);
    return mr_scan_word(in, word);
}

static bool parse_include(hocon_parser *parser, mr_node *object, const mr_scope *scope)
{
    mr_scanner *in = &parser->in;
    mr_include include = {.place = in->place, .object = object, .scope = scope};
    mr_scan_unquoted(in);
    include.required = scan_after_blank(in, "required(");
    if (scan_after_blank(in, "file("))
        include.kind = MR_INCLUDE_FILE;
    else if (mr_scan_word(in, "classpath("))
        include.kind = MR_INCLUDE_CLASSPATH;
    else if (mr_scan_word(in, "url("))
        include.kind = MR_INCLUDE_URL;

    mr_scan_blank(in);
    if (*in->at == ':' || *in->at == '=' || *in->at == '{')
        return mr_loader_stop(parser->loader, in->place,
                              "a key named include needs double quotes: \"include\"");
    if (*in->at != '"')
        return mr_scan_expected(in, "a quoted file name after 'include'");
    in->text.len = 0;
    if (!mr_scan_quoted(in))
        return false;
    include.name = mr_arena_copy(parser->loader->arena, mr_buf_str(&in->text));
    for (int open = include.required + (include.kind != MR_INCLUDE_PLAIN); open > 0; open--)
        if (!scan_after_blank(in, ")"))
            return mr_scan_expected(in, "')' after the name to include");
    mr_load_include(parser->loader, &include);
    return !parser->loader->stopped;
}

/* Objects and lists */

/* `key += item` stands for `key = ${?key} [item]`. */
static mr_node *parse_addition(hocon_parser *parser, mr_str_list path, const mr_scope *scope)
{
    mr_loader *loader = parser->loader;
    mr_place place = parser->in.place;
    mr_node *earlier = mr_node_substitution(loader, path, scope, place);
    earlier->optional = earlier->appends = true;
    size_t substitutions = loader->substitutions;
    mr_node *item = parse_value(parser, NULL);
    if (!item)
        return NULL;
    mr_node *list = mr_node_new(loader, MR_CONFIG_LIST, place);
    mr_node_append(loader, list, MR_STR_NONE, item);
    mr_node *whole = mr_node_new(loader, MR_NODE_CONCATENATION, place);
    mr_node_append(loader, whole, MR_STR_NONE, earlier);
    mr_node_append(loader, whole, MR_STR_NONE, list);
    whole->appends = loader->substitutions == substitutions;
    return whole;
}

static mr_node *parse_assignment(hocon_parser *parser, mr_str_list path, const mr_scope *scope)
{
    mr_scanner *in = &parser->in;
    mr_scanner after_key = *in;
    if (scan_after_blank(in, "+="))
        return refuse_in_json(parser, "+=") ? NULL : parse_addition(parser, path, scope);
    if (*in->at != '{' && !mr_scan_word(in, ":") && !mr_scan_word(in, "=")) {
        mr_scan_expected(&after_key, "':', '=' or '{' after a key");
        return NULL;
    }
    for (size_t i = 0; i < path.count; i++)
        scope = new_scope(parser, (mr_scope){scope, path.items[i]});
    mr_node *value = parse_value(parser, scope);
    /* What was taken for the value is the next line's key. */
    if (value && value->place.line > after_key.place.line && (*in->at == ':' || *in->at == '='))
        return mr_loader_stop(parser->loader, after_key.place,
                              "this key has no value; write \"\" for empty text, or null for none");
    return value;
}

static bool parse_field(hocon_parser *parser, mr_node *object, const mr_scope *scope)
{
    mr_scanner *in = &parser->in;
    mr_place place = in->place;
    bool quoted = *in->at == '"';
    if (!parser->json && starts_include(in))
        return parse_include(parser, object, scope);
    mr_str_list path;
    if (!mr_scan_path(in, "a key", &path) ||
        (!quoted && refuse_in_json(parser, "a key without double quotes")) ||
        (parser->json && mr_node_find(object, path.items[0]) &&
         refuse_in_json(parser, "a repeated key")))
        return false;

    parser->key = path.items[path.count - 1];
    parser->loader->depth += path.count - 1;
    mr_node *value = parse_assignment(parser, path, scope);
    parser->loader->depth -= path.count - 1;
    if (value)
        mr_node_define(parser->loader, object, path, value, place);
    return !parser->loader->stopped;
}

static bool parse_item(hocon_parser *parser, mr_node *list)
{
    mr_node *item = parse_value(parser, NULL);
    if (item)
        mr_node_append(parser->loader, list, MR_STR_NONE, item);
    return !parser->loader->stopped;
}

/* `closer` is NUL for a root without braces. */
static bool parse_members(hocon_parser *parser, mr_node *parent, const mr_scope *scope, char closer)
{
    mr_scanner *in = &parser->in;
    bool is_list = parent->kind == MR_CONFIG_LIST;
    for (bool separated = true;;) {
        mr_scan_blank(in);
        if (*in->at == closer)
            return true;
        if (!*in->at)
            return mr_loader_stop(parser->loader, parent->place,
                                  "the '%c' on this line is never closed", is_list ? '[' : '{');
        if (*in->at == '}' || *in->at == ']') {
            if (!closer)
                return mr_loader_stop(parser->loader, in->place, "this '%c' closes nothing",
                                      *in->at);
            return mr_loader_stop(parser->loader, in->place,
                                  "expected '%c' to close the '%c' on line %d, found '%c'", closer,
                                  is_list ? '[' : '{', parent->place.line, *in->at);
        }
        if (!separated)
            return mr_scan_expected(in, "a comma or a new line after a value");
        if (!(is_list ? parse_item(parser, parent) : parse_field(parser, parent, scope)))
            return false;
        separated = mr_scan_blank(in);
        separated |= mr_scan_word(in, ",");
    }
}

static mr_node *parse_structure(hocon_parser *parser, const mr_scope *scope)
{
    mr_loader *loader = parser->loader;
    bool is_list = *parser->in.at++ == '[';
    mr_node *node =
        mr_node_new(loader, is_list ? MR_CONFIG_LIST : MR_CONFIG_OBJECT, parser->in.place);
    /* No path leads into a list, so an object there is a root of its own. */
    if (!scope)
        scope = new_scope(parser, (mr_scope){.base = node});
    bool parsed = mr_loader_check_depth(loader, node->place, ++loader->depth) &&
                  parse_members(parser, node, scope, is_list ? ']' : '}');
    loader->depth--;
    if (!parsed)
        return NULL;
    parser->in.at++;
    return node;
}

/* Values */

static mr_node *parse_substitution(hocon_parser *parser)
{
    mr_scanner *in = &parser->in;
    bool optional = mr_scan_word(in, "?");
    mr_str_list path;
    if (refuse_in_json(parser, "substitutions") || !mr_scan_path(in, "a name after '${'", &path))
        return NULL;
    if (*in->at == ':')
        return mr_loader_stop(parser->loader, in->place,
                              "a substitution takes no default; set the key to the default, then "
                              "set it again to ${?NAME}");
    if (!mr_scan_word(in, "}")) {
        mr_scan_expected(in, "'}' to close a substitution");
        return NULL;
    }
    mr_node *node = mr_node_substitution(parser->loader, path, parser->source->scope, in->place);
    node->optional = optional;
    return node;
}

static mr_node *parse_quoted(hocon_parser *parser)
{
    mr_scanner *in = &parser->in;
    mr_place place = in->place;
    bool triple = strncmp(in->at, "\"\"\"", 3) == 0;
    in->text.len = 0;
    if (!mr_scan_quoted(in))
        return NULL;
    mr_node *node = mr_node_scalar(parser->loader, MR_CONFIG_STRING, mr_buf_str(&in->text), place);
    if (!triple)
        mr_literals_note(parser->source, parser->key, node);
    return node;
}

static mr_node *parse_unquoted(hocon_parser *parser)
{
    mr_scanner *in = &parser->in;
    const char *start = in->at;
    /* The `+` of an exponent is allowed nowhere else. */
    size_t number_length = mr_json_number_length(start);
    in->at += number_length;
    mr_scan_unquoted(in);
    mr_str text = mr_str_between(start, in->at);
    if (!text.len)
        return NULL;

    mr_config_kind kind = MR_CONFIG_STRING;
    if (text.len == number_length)
        kind = MR_CONFIG_NUMBER;
    else if (mr_str_equal(text, MR_STR("true")) || mr_str_equal(text, MR_STR("false")))
        kind = MR_CONFIG_BOOL;
    else if (mr_str_equal(text, MR_STR("null")))
        kind = MR_CONFIG_NULL;
    else if (refuse_in_json(parser, "text without double quotes"))
        return NULL;
    mr_node *node = mr_node_scalar(parser->loader, kind, text, in->place);
    node->unquoted = kind == MR_CONFIG_STRING;
    return node;
}

/* NULL at the end of the value, and on an error. */
static mr_node *parse_piece(hocon_parser *parser, const mr_scope *scope)
{
    char next = *parser->in.at;
    if (parser->loader->stopped)
        return NULL;
    if (next == '{' || next == '[')
        return parse_structure(parser, scope);
    if (next == '"')
        return parse_quoted(parser);
    return mr_scan_word(&parser->in, "${") ? parse_substitution(parser) : parse_unquoted(parser);
}

/* Single and typographic quotes look as if they quote, but end up in the value. */
static void warn_of_false_quotes(hocon_parser *parser)
{
    gunichar first = g_utf8_get_char(parser->in.at);
    if (!parser->json && (first == '\'' || (first >= 0x2018 && first <= 0x201E)))
        mr_problems_warn(parser->loader->problems, parser->in.place,
                         "these quotation marks become part of the value; only straight double "
                         "quotes (\") enclose a string");
}

static mr_node *parse_value(hocon_parser *parser, const mr_scope *scope)
{
    mr_loader *loader = parser->loader;
    mr_scan_blank(&parser->in);
    warn_of_false_quotes(parser);
    mr_node *last = parse_piece(parser, scope);
    if (!last) {
        mr_scan_expected(&parser->in, "a value");
        return NULL;
    }
    mr_node *whole = NULL;
    while (!parser->json) {
        mr_str spaces = mr_scan_spaces(&parser->in);
        mr_node *piece = parse_piece(parser, scope);
        if (!piece)
            break;
        if (last->kind == MR_CONFIG_OBJECT && piece->kind == MR_CONFIG_OBJECT) {
            mr_node_define_all(loader, last, piece);
            continue;
        }
        if (!whole) {
            whole = mr_node_new(loader, MR_NODE_CONCATENATION, last->place);
            mr_node_append(loader, whole, MR_STR_NONE, last);
        }
        mr_node_append(loader, whole, mr_arena_copy(loader->arena, spaces), piece);
        last = piece;
    }
    if (loader->stopped)
        return NULL;
    return whole ? whole : last;
}

static mr_node *parse_root(hocon_parser *parser)
{
    static const mr_scope root_scope = {0};
    const mr_scope *scope = parser->source->scope ? parser->source->scope : &root_scope;
    mr_scanner *in = &parser->in;
    mr_scan_blank(in);
    if (*in->at == '[')
        return mr_loader_stop(parser->loader, in->place,
                              "a config must be an object of keys and values, not a list");
    mr_node *root = mr_node_new(parser->loader, MR_CONFIG_OBJECT, in->place);
    bool braced = mr_scan_word(in, "{");
    if (!parse_members(parser, root, scope, braced ? '}' : '\0'))
        return NULL;
    in->at += braced;
    mr_scan_blank(in);
    if (*in->at)
        mr_scan_expected(in, "the end of the file after the closing '}'");
    return parser->loader->stopped ? NULL : root;
}

mr_node *mr_parse_hocon(const mr_source *source)
{
    hocon_parser parser = {
        .in = {source->loader, source->text.ptr, {source->name, 1}},
        .loader = source->loader,
        .source = source,
        .json = source->syntax == MR_SYNTAX_JSON,
    };
    mr_node *root = parse_root(&parser);
    mr_buf_free(&parser.in.text);
    return root;
}
