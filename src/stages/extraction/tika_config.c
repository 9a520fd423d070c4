#include "stages/extraction/tika_config.h"

#include "formats/xml_parser.h"
#include "millrace/text.h"

typedef struct {
    mr_arena *arena;
    GPtrArray *excluded;
    GPtrArray *claimed;
    mr_buf text;
    bool in_empty_parser;
    bool in_type;
    bool in_claim;
    const char *unused; /* The first element that has no effect. */
} reader;

static void on_start(void *data, const xmlChar *prefix, const xmlChar *element, int count,
                     const xmlChar **attributes)
{
    static const char *const structure[] = {"properties", "parsers", NULL};
    reader *self = data;
    const char *name = (const char *)element;
    const char *class =
        mr_arena_copy(self->arena, mr_xml_attribute(count, attributes, "class")).ptr;
    bool is_parser = g_str_equal(name, "parser");
    if (is_parser)
        self->in_empty_parser = g_str_has_suffix(class, ".EmptyParser");
    self->in_type = g_str_equal(name, self->in_empty_parser ? "mime" : "mime-exclude");
    self->text.len = 0;
    bool is_used =
        self->in_type || g_strv_contains(structure, name) ||
        (is_parser && (self->in_empty_parser || g_str_has_suffix(class, ".DefaultParser")));
    if (!is_used && !self->unused)
        self->unused = mr_arena_printf(self->arena, "<%s>%s%s", name, *class ? " " : "", class).ptr;
    /* A type that is excluded from the default parser may be given to another. */
    self->in_claim = !self->in_empty_parser && g_str_equal(name, "mime");
}

static void on_end(void *data)
{
    reader *self = data;
    char *type = (char *)mr_arena_copy(self->arena, mr_text_trim(mr_buf_str(&self->text))).ptr;
    if (self->in_type || self->in_claim)
        g_ptr_array_add(self->in_type ? self->excluded : self->claimed, type);
    self->in_type = self->in_claim = false;
}

static void on_text(void *data, mr_str text)
{
    mr_buf_append(&((reader *)data)->text, text);
}

void mr_tika_config_read(mr_setup *setup, const char *key, mr_str location,
                         GPtrArray *ignored_types)
{
    static const mr_xml_events events = {on_start, on_end, on_text};
    mr_str text;
    if (!mr_setup_read_text(setup, key, location, &text))
        return;
    g_autoptr(GPtrArray) excluded = g_ptr_array_new();
    g_autoptr(GPtrArray) claimed = g_ptr_array_new();
    reader self = {mr_setup_arena(setup), excluded, claimed};
    mr_xml_parser *parser = NULL;
    mr_error err;
    if (mr_xml_parser_new(MR_STR(""), (size_t)mr_setup_limits(setup)->max_depth, &parser, &err) !=
            MR_OK ||
        mr_xml_parse_document(parser, text, &events, &self, &err) != MR_OK)
        mr_setup_error(setup, key, "%s: %s", location.ptr, err.message);
    else if (self.unused)
        mr_setup_warn(setup, key, "%s has no effect: only <mime-exclude> and EmptyParser apply",
                      self.unused);
    for (guint i = 0; i < excluded->len; i++) {
        if (!g_ptr_array_find_with_equal_func(claimed, excluded->pdata[i], g_str_equal, NULL))
            g_ptr_array_add(ignored_types, excluded->pdata[i]);
    }
    mr_xml_parser_free(parser);
    mr_buf_free(&self.text);
}
