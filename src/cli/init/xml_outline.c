/* Finding the element that makes a record in XML files, and the values inside it. */
#include "cli/init/init.h"
#include "formats/id_rule.h"
#include "formats/xml_parser.h"
#include "millrace/json.h"
#include "millrace/text.h"

enum {
    MOST_FILES = 100,
    MOST_BYTES = 1 << 20, /* Of each file. */
    MOST_DEPTH = 100,
    MOST_CHILDREN = 200,
    MOST_FIELDS = 100,
};

/* Every element, or attribute, at one path. */
typedef struct node {
    const char *name; /* An attribute's starts with `@`. */
    struct node *parent;
    struct node *first_child;
    struct node *next;
    uint64_t count;
    uint64_t last_parent; /* The parent's `count` when this was last met. */
    uint64_t values;      /* Attributes and pieces of text, here and below. */
    bool repeats;
    bool has_text;
} node;

typedef struct {
    mr_arena *arena;
    node top;
    node *open;
    size_t untracked; /* The depth below an element that was one too many. */
    bool is_in_text;
} outline;

static node *meet(outline *self, const char *sign, const xmlChar *prefix, const xmlChar *local)
{
    g_autofree char *name = g_strdup_printf("%s%s%s%s", sign, prefix ? (const char *)prefix : "",
                                            prefix ? ":" : "", (const char *)local);
    node **link = &self->open->first_child;
    for (int i = 0; *link && !g_str_equal((*link)->name, name); link = &(*link)->next) {
        if (++i == MOST_CHILDREN)
            return NULL;
    }
    if (!*link) {
        *link = mr_arena_alloc(self->arena, sizeof(node));
        **link = (node){mr_arena_copy(self->arena, mr_str_from(name)).ptr, self->open};
    }
    node *met = *link;
    met->repeats |= met->count++ && met->last_parent == self->open->count;
    met->last_parent = self->open->count;
    return met;
}

static void add_value(node *holder)
{
    if (holder)
        holder->has_text = true;
    for (; holder; holder = holder->parent)
        holder->values++;
}

static void on_start(void *data, const xmlChar *prefix, const xmlChar *name, int attribute_count,
                     const xmlChar **attributes)
{
    outline *self = data;
    node *element = self->untracked ? NULL : meet(self, "", prefix, name);
    self->is_in_text = false;
    self->untracked += !element;
    if (!element)
        return;
    self->open = element;
    for (int i = 0; i < attribute_count; i++, attributes += 5)
        add_value(meet(self, "@", attributes[1], attributes[0]));
}

static void on_end(void *data)
{
    outline *self = data;
    self->is_in_text = false;
    if (self->untracked)
        self->untracked--;
    else
        self->open = self->open->parent;
}

static void on_text(void *data, mr_str text)
{
    outline *self = data;
    if (self->untracked || self->is_in_text || mr_text_is_blank(text))
        return;
    self->is_in_text = true;
    add_value(self->open);
}

/* The start of a file is seldom well-formed, and the real handler reports true faults. */
static void add_file(void *data, mr_doc *doc)
{
    static const mr_xml_events events = {on_start, on_end, on_text};
    outline *self = data;
    mr_xml_parser *parser;
    mr_error ignored;
    if (mr_xml_parser_new(MR_STR(""), MOST_DEPTH, &parser, &ignored) != MR_OK)
        return;
    self->open = &self->top;
    self->top.count++;
    self->untracked = 0;
    mr_str text = mr_value_text(mr_doc_get(doc, MR_STR("start")), mr_doc_arena(doc));
    (void)mr_xml_parse_document(parser, text, &events, self, &ignored);
    mr_xml_parser_free(parser);
}

static const node *weightiest_child(const node *parent)
{
    const node *best = NULL;
    for (const node *child = parent->first_child; child; child = child->next) {
        if (*child->name != '@' && (!best || child->values > best->values))
            best = child;
    }
    return best;
}

static uint64_t values_in_elements(const node *parent)
{
    uint64_t values = parent->values;
    for (const node *child = parent->first_child; child; child = child->next)
        values -= *child->name == '@' ? child->values : 0;
    return values;
}

/* The outermost element that repeats and has most of the values; else the innermost with all. */
static const node *find_record(const node *root)
{
    const node *holds_all = root;
    for (const node *at = root, *child; (child = weightiest_child(at)); at = child) {
        bool is_whole = at == holds_all && child->values == values_in_elements(at);
        if (child->values * 2 <= values_in_elements(at) || !(child->first_child || is_whole))
            break;
        if (child->repeats)
            return child;
        if (is_whole && child->first_child)
            holds_all = child;
    }
    return holds_all;
}

static const char *join(mr_arena *arena, const node *from, const node *to, const char *separator)
{
    const char *path = to->name;
    while ((to = to->parent) != from)
        path = mr_arena_printf(arena, "%s%s%s", to->name, separator, path).ptr;
    return path;
}

static bool has_field(const mr_file_group *group, const char *name)
{
    for (guint i = 0; i < group->xml_fields->len; i++) {
        if (g_str_equal(g_array_index(group->xml_fields, mr_xml_field, i).field, name))
            return true;
    }
    return g_str_equal(name, "xml") || mr_field_is_reserved(mr_str_from(name));
}

static void add_field(mr_arena *arena, mr_file_group *group, const node *record, const node *value)
{
    g_autoptr(GString) name =
        g_string_new(value == record ? value->name : join(arena, record, value, "_"));
    g_string_replace(name, "@", "", 0);
    g_strdelimit(name->str, ":.", '_');
    if (g_str_equal(name->str, "id"))
        g_string_assign(name, MR_SOURCE_ID_FIELD);
    while (has_field(group, name->str))
        g_string_append_c(name, '2');
    const char *below = value == record ? "" : join(arena, record, value, "/");
    mr_xml_field field = {
        mr_arena_printf(arena, "/%s%s%s", record->name, *below ? "/" : "", below).ptr,
        mr_arena_copy(arena, mr_str_from(name->str)).ptr};
    g_array_append_val(group->xml_fields, field);
}

/* An element that has text is one field, whatever markup is inside it. */
static void add_fields(mr_arena *arena, mr_file_group *group, const node *record, const node *at)
{
    if (at->has_text && group->xml_fields->len < MOST_FIELDS)
        add_field(arena, group, record, at);
    for (const node *child = at->first_child; child; child = child->next) {
        if (!at->has_text || *child->name == '@')
            add_fields(arena, group, record, child);
    }
}

/* A handler, so that FileConnector unpacks and downloads for it. */
static mr_status read_start(const void *self, mr_input *input, mr_publisher *publisher,
                            mr_error *err)
{
    MR_TRY(mr_input_start_text(input, ((const mr_str *)self)->ptr, err));
    MR_TRY(mr_input_want(input, MOST_BYTES, err));
    mr_str start = mr_input_window(input);
    g_autofree char *text = g_utf8_make_valid(start.ptr, (gssize)MIN(start.len, MOST_BYTES));
    mr_arena *arena = mr_publisher_arena(publisher);
    mr_doc *doc = mr_doc_new(arena, MR_STR("start"));
    MR_TRY(mr_doc_set_text(doc, MR_STR("start"), mr_arena_copy(arena, mr_str_from(text)), err));
    return mr_publish(publisher, doc, err);
}

static const mr_handler_def start_handler = {
    .component = {MR_HANDLER_ABI, .name = "StartOfFile", .size = sizeof(mr_str),
                  .options = (const mr_option[]){MR_ENCODING_OPTION(0), {0}}},
    .extensions = (const char *const[]){NULL},
    .read = read_start,
};

mr_status mr_outline_xml(mr_draft *draft, mr_file_group *group, mr_error *err)
{
    /* Refused, harmlessly, for a second group. */
    (void)mr_registry_add(draft->registry, (const mr_component *[]){&start_handler.component, NULL},
                          err);
    mr_buf config = {0};
    mr_buf_printf(&config, "connectors: [{\n");
    mr_draft_write_files(&config, draft, group);
    mr_buf_printf(&config, "fileHandlers.%s { class: StartOfFile, encoding: ", group->extension);
    mr_json_write_string(&config, mr_str_from(draft->encoding ? draft->encoding : "utf-8"));
    mr_buf_printf(&config, " } }]\n");
    outline self = {mr_arena_new()};
    mr_status status =
        mr_trial(draft, mr_buf_str(&config), MOST_FILES, add_file, &self, &group->sample, err);
    const node *root = self.top.first_child;
    if (root && !root->next) {
        const node *record = find_record(root);
        group->xml_record =
            mr_arena_printf(draft->arena, "/%s", join(self.arena, &self.top, record, "/")).ptr;
        add_fields(draft->arena, group, record, record);
    }
    mr_arena_free(self.arena);
    mr_buf_free(&config);
    return status;
}
