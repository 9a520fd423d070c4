/* YAML: turns libfyaml's events into the tree that the same config in HOCON would give. */
#include <libfyaml.h>

#include "config/convert.h"
#include "config/loader.h"
#include "millrace/text.h"

#define CORE_TAG "tag:yaml.org,2002:"

typedef struct {
    mr_loader *loader;
    const mr_source *source;
    struct fy_parser *parser;
    struct fy_diag *diagnostics;
    struct fy_event *event;
    mr_place place; /* The event's. */
    GHashTable *anchors;
    mr_str key; /* The latest one read. */
} yaml_reader;

static mr_node *read_node(yaml_reader *reader);

/* Two common mistakes that the parser's own message does not lead to. */
static const char *likely_cause(const char *text)
{
    if (strstr(text, ":\u00A0") || strstr(text, "\n\u00A0"))
        return "; the file has no-break spaces (U+00A0) in place of spaces";
    if (strstr(text, "[${") || strstr(text, ", ${"))
        return "; within [ ] and { }, write \"${NAME}\" in quotes";
    return "";
}

static void report_syntax_error(yaml_reader *reader)
{
    void *position = NULL;
    const struct fy_diag_error *error = fy_diag_errors_iterate(reader->diagnostics, &position);
    if (error)
        reader->place.line = error->line;
    mr_loader_stop(reader->loader, reader->place, "invalid YAML: %s%s",
                   error ? error->msg : "it cannot be parsed from here on",
                   likely_cause(reader->source->text.ptr));
}

/* Moves to the next event, and returns false at `end` or once loading has stopped. */
static bool advance(yaml_reader *reader, enum fy_event_type end)
{
    if (reader->loader->stopped)
        return false;
    fy_parser_event_free(reader->parser, reader->event);
    reader->event = fy_parser_parse(reader->parser);
    if (!reader->event) {
        report_syntax_error(reader);
        return false;
    }
    const struct fy_mark *mark = fy_event_start_mark(reader->event);
    if (mark)
        reader->place.line = mark->line + 1;
    return reader->event->type != end;
}

static mr_str token_text(yaml_reader *reader, struct fy_token *token)
{
    size_t length = 0;
    const char *text = fy_token_get_text(token, &length);
    mr_str copy = mr_arena_copy(reader->loader->arena, (mr_str){text, length});
    if (mr_utf8_valid_prefix(copy) < copy.len)
        mr_loader_stop(reader->loader, reader->place,
                       "an escape gives no valid character; write the character itself");
    return copy;
}

static bool is_one_of(mr_str text, const char *const *words)
{
    return strlen(text.ptr) == text.len && g_strv_contains(words, text.ptr);
}

static mr_config_kind plain_kind(mr_str text)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    static const char *const booleans[] = {"true", "True", "TRUE", "false", "False", "FALSE", NULL};
    if (is_one_of(text, nulls))
        return MR_CONFIG_NULL;
    if (is_one_of(text, booleans))
        return MR_CONFIG_BOOL;
    return mr_json_number_length(text.ptr) == text.len ? MR_CONFIG_NUMBER : MR_CONFIG_STRING;
}

static void append_text(yaml_reader *reader, mr_node *whole, const char *start, const char *end)
{
    if (start == end)
        return;
    mr_node *piece =
        mr_node_scalar(reader->loader, MR_CONFIG_STRING, mr_str_between(start, end), whole->place);
    mr_literals_note(reader->source, reader->key, piece);
    mr_node_append(reader->loader, whole, MR_STR_NONE, piece);
}

/* Quotes are often there only because YAML needs them, so they keep no variable from being
   substituted; but they do protect a template such as "${year}". */
static mr_node *read_substitutions(yaml_reader *reader, mr_str text, bool quoted)
{
    mr_loader *loader = reader->loader;
    mr_node *whole = mr_node_new(loader, MR_NODE_CONCATENATION, reader->place);
    const char *rest = text.ptr;
    mr_reference found;
    for (const char *at = rest; !loader->stopped && mr_reference_find(at, &found);) {
        at = found.whole.ptr + found.whole.len;
        if (quoted && !mr_reference_is_variable(&found))
            continue;
        if (!found.closed)
            return mr_loader_stop(loader, reader->place,
                                  "a substitution is written ${NAME} or ${?NAME}, with no default; "
                                  "to keep the text as it is, use a block string (|-)");
        append_text(reader, whole, rest, found.whole.ptr);
        mr_node *piece = mr_node_substitution(loader, mr_path_split(loader->arena, found.name),
                                              reader->source->scope, reader->place);
        piece->optional = found.optional;
        mr_node_append(loader, whole, MR_STR_NONE, piece);
        rest = at;
    }
    append_text(reader, whole, rest, text.ptr + text.len);
    return whole;
}

static mr_node *read_scalar(yaml_reader *reader, bool tagged_string)
{
    struct fy_token *token = reader->event->scalar.value;
    enum fy_scalar_style style = fy_token_scalar_style(token);
    mr_str text = token_text(reader, token);
    if (style != FYSS_LITERAL && style != FYSS_FOLDED && strstr(text.ptr, "${"))
        return read_substitutions(reader, text, style != FYSS_PLAIN);
    bool typed = style == FYSS_PLAIN && !tagged_string;
    mr_node *node = mr_node_new(reader->loader, MR_CONFIG_STRING, reader->place);
    node->text = text;
    if (typed)
        node->kind = (int)plain_kind(text);
    return node;
}

/* Later steps change nodes in place, so each alias needs nodes of its own. */
static mr_node *copy_node(mr_loader *loader, const mr_node *original, mr_place alias, size_t depth)
{
    mr_node *copy = mr_node_new(loader, original->kind, alias);
    mr_loader_spend(loader, alias, original->text.len);
    *copy = *original;
    copy->count = copy->capacity = 0;
    copy->index = NULL;
    for (size_t i = 0; i < original->count && mr_loader_check_depth(loader, alias, depth); i++) {
        mr_member member = original->members[i];
        mr_loader_spend(loader, alias, member.key.len);
        member.value = copy_node(loader, member.value, alias, depth + 1);
        mr_node_add(loader->arena, copy, member);
    }
    return copy;
}

static mr_node *read_alias(yaml_reader *reader)
{
    const char *name = token_text(reader, reader->event->alias.anchor).ptr;
    const mr_node *original = g_hash_table_lookup(reader->anchors, name);
    if (!original)
        return mr_loader_stop(reader->loader, reader->place,
                              "this alias names no anchor that is complete by here; text that "
                              "starts with '*' needs quotes");
    return copy_node(reader->loader, original, reader->place, reader->loader->depth);
}

static void read_sequence(yaml_reader *reader, mr_node *list)
{
    while (advance(reader, FYET_SEQUENCE_END)) {
        mr_node *item = read_node(reader);
        if (item)
            mr_node_append(reader->loader, list, MR_STR_NONE, item);
    }
}

/* The merge key, `<<`: adds the members that the mapping does not have. */
static void inherit(yaml_reader *reader, mr_node *object, const mr_node *from)
{
    if (mr_node_is_scalar(from) || from->kind > MR_CONFIG_OBJECT)
        mr_loader_stop(reader->loader, from->place, "'<<' takes a mapping or a list of mappings");
    for (size_t i = 0; i < from->count && !reader->loader->stopped; i++) {
        if (from->kind == MR_CONFIG_LIST)
            inherit(reader, object, from->members[i].value);
        else if (!mr_node_find(object, from->members[i].key))
            mr_node_add(reader->loader->arena, object, from->members[i]);
    }
}

static void read_entry(yaml_reader *reader, mr_node *object, GHashTable *own_keys)
{
    mr_loader *loader = reader->loader;
    mr_place place = reader->place;
    if (reader->event->type != FYET_SCALAR) {
        mr_loader_stop(loader, place,
                       "a key must be text; a value that starts with '{' needs quotes");
        return;
    }
    bool plain = fy_token_scalar_style(reader->event->scalar.value) == FYSS_PLAIN;
    mr_str key = reader->key = token_text(reader, reader->event->scalar.value);
    mr_node *value = advance(reader, FYET_NONE) ? read_node(reader) : NULL;
    if (!value)
        return;
    mr_member *inherited = mr_node_find(object, key);
    if (plain && mr_str_equal(key, MR_STR("<<")))
        inherit(reader, object, value);
    else if (!g_hash_table_add(own_keys, (char *)key.ptr))
        mr_loader_stop(loader, place, "the key '%s' is repeated", mr_text_excerpt(key).text);
    else if (inherited)
        *inherited = (mr_member){key, value, place};
    else
        mr_node_add(loader->arena, object, (mr_member){key, value, place});
}

static mr_node *read_structure(yaml_reader *reader, mr_config_kind kind)
{
    mr_loader *loader = reader->loader;
    mr_node *node = mr_node_new(loader, (int)kind, reader->place);
    mr_loader_check_depth(loader, reader->place, ++loader->depth);
    if (kind == MR_CONFIG_LIST) {
        read_sequence(reader, node);
    } else {
        g_autoptr(GHashTable) own_keys = g_hash_table_new(g_str_hash, g_str_equal);
        while (advance(reader, FYET_MAPPING_END))
            read_entry(reader, node, own_keys);
    }
    loader->depth--;
    return node;
}

static mr_node *read_node(yaml_reader *reader)
{
    struct fy_event *event = reader->event;
    if (event->type == FYET_ALIAS)
        return read_alias(reader);
    struct fy_token *tag_token = fy_event_get_tag_token(event);
    mr_str tag = tag_token ? token_text(reader, tag_token) : MR_STR_NONE;
    if (tag_token && !mr_str_starts_with(tag, MR_STR(CORE_TAG)))
        return mr_loader_stop(reader->loader, reader->place,
                              "custom tags are not supported; text that starts with '!' needs "
                              "quotes");
    struct fy_token *anchor_token = fy_event_get_anchor_token(event);
    mr_str anchor = anchor_token ? token_text(reader, anchor_token) : MR_STR_NONE;

    mr_node *node = NULL;
    if (event->type == FYET_SCALAR)
        node = read_scalar(reader, mr_str_equal(tag, MR_STR(CORE_TAG "str")));
    else
        node = read_structure(reader, event->type == FYET_SEQUENCE_START ? MR_CONFIG_LIST
                                                                         : MR_CONFIG_OBJECT);
    if (reader->loader->stopped)
        return NULL;
    if (anchor.ptr)
        g_hash_table_insert(reader->anchors, (char *)anchor.ptr, node);
    return node;
}

/* Below the top a dot may be part of a field's name, but `worker.threads` can only be a path. */
static mr_node *expand_dotted_keys(mr_loader *loader, const mr_node *document)
{
    mr_node *root = mr_node_new(loader, MR_CONFIG_OBJECT, document->place);
    for (size_t i = 0; i < document->count; i++) {
        const mr_member *member = &document->members[i];
        mr_node_define(loader, root, mr_path_split(loader->arena, member->key), member->value,
                       member->place);
    }
    return root;
}

static mr_node *read_stream(yaml_reader *reader)
{
    mr_loader *loader = reader->loader;
    mr_node *root = NULL;
    while (advance(reader, FYET_STREAM_END)) {
        if (reader->event->type != FYET_DOCUMENT_START || !advance(reader, FYET_NONE))
            continue;
        mr_node *document = read_node(reader);
        if (!document || document->kind == MR_CONFIG_NULL)
            continue;
        if (root)
            return mr_loader_stop(loader, document->place,
                                  "a second YAML document starts here; a config is only one");
        if (document->kind != MR_CONFIG_OBJECT)
            return mr_loader_stop(loader, document->place,
                                  "a config must be a mapping of keys to values");
        root = reader->source->scope ? document : expand_dotted_keys(loader, document);
    }
    if (loader->stopped)
        return NULL;
    return root ? root : mr_node_new(loader, MR_CONFIG_OBJECT, (mr_place){reader->place.file, 1});
}

mr_node *mr_parse_yaml(const mr_source *source)
{
    struct fy_diag_cfg silent;
    fy_diag_cfg_default(&silent);
    silent.fp = NULL;
    yaml_reader reader = {
        .loader = source->loader,
        .source = source,
        .diagnostics = fy_diag_create(&silent),
        .place = {source->name, 1},
        .anchors = g_hash_table_new(g_str_hash, g_str_equal),
    };
    fy_diag_set_collect_errors(reader.diagnostics, true);
    struct fy_parse_cfg settings = {
        .flags = FYPCF_QUIET | FYPCF_JSON_NONE | FYPCF_SLOPPY_FLOW_INDENTATION,
        .diag = reader.diagnostics,
    };
    reader.parser = fy_parser_create(&settings);
    fy_parser_set_string(reader.parser, source->text.ptr, source->text.len);
    mr_node *root = read_stream(&reader);
    fy_parser_event_free(reader.parser, reader.event);
    fy_parser_destroy(reader.parser);
    fy_diag_destroy(reader.diagnostics);
    g_hash_table_unref(reader.anchors);
    return root;
}
