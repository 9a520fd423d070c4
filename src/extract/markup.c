#include "extract/markup.h"

enum {
    SHAPE_ABOVE_PLACEHOLDER = 3, /* sp/nvSpPr/nvPr/ph */
    MOST_REPEATS = 100,
};

typedef struct {
    const mr_markup_rule *rule;
    unsigned effects; /* With the MR_TEXT or MR_WORDS of what it is inside. */
} open_element;

static size_t depth_of(const mr_markup *self)
{
    return self->open.len / sizeof(open_element);
}

static open_element *innermost(const mr_markup *self)
{
    return (open_element *)self->open.data + depth_of(self) - 1;
}

static const mr_markup_rule *find_rule(const mr_markup *self, const xmlChar *prefix,
                                       const char *name)
{
    if (self->prefix && !xmlStrEqual(prefix, BAD_CAST self->prefix))
        return NULL;
    for (const mr_markup_rule *rule = self->rules; rule->element; rule++) {
        if (*rule->element == *name && strcmp(rule->element, name) == 0)
            return rule;
    }
    return NULL;
}

static bool is_same_element(const mr_markup_rule *a, const mr_markup_rule *b)
{
    return b->element && g_str_equal(a->element, b->element);
}

static void start_metadata(mr_markup *self, const mr_markup_rule *first, int count,
                           const xmlChar **attributes)
{
    if (first->effects & MR_IN_ATTRIBUTE) {
        for (const mr_markup_rule *rule = first; is_same_element(first, rule); rule++)
            mr_put_metadata(self->job, rule->metadata,
                            mr_xml_attribute(count, attributes, rule->writes));
    } else if (!self->value_depth) {
        self->value_depth = depth_of(self);
        self->value.len = 0;
        self->value_name =
            first->effects & MR_NAMED
                ? mr_arena_copy(self->job->arena, mr_xml_attribute(count, attributes, "name")).ptr
                : "";
    }
}

static void end_metadata(mr_markup *self, const mr_markup_rule *first)
{
    self->value_depth = 0;
    for (const mr_markup_rule *rule = first; is_same_element(first, rule); rule++) {
        g_autofree char *name = g_strconcat(rule->metadata, self->value_name, NULL);
        (rule->effects & MR_DATE ? mr_put_date : mr_put_metadata)(self->job, name,
                                                                  mr_buf_str(&self->value));
    }
}

static void write_stand_in(mr_markup *self, const mr_markup_rule *rule, int count,
                           const xmlChar **attributes)
{
    mr_str written =
        rule->effects & MR_COUNTED ? mr_xml_attribute(count, attributes, "c") : MR_STR_NONE;
    /* An attribute's value ends at a quotation mark or a NUL. */
    uint64_t repeats = written.len ? g_ascii_strtoull(written.ptr, NULL, 10) : 1;
    for (uint64_t i = 0; i < MIN(repeats, MOST_REPEATS); i++)
        mr_put_text(self->job, mr_str_from(rule->writes));
}

static void set_apart(const mr_markup *self, unsigned effects)
{
    if (effects & MR_BLOCK)
        mr_end_block(self->job);
    if (effects & MR_APART)
        mr_put_words(self->job, MR_STR(" "));
}

static void on_start(void *data, const xmlChar *prefix, const xmlChar *name, int count,
                     const xmlChar **attributes)
{
    mr_markup *self = data;
    const mr_markup_rule *rule =
        self->skip_depth ? NULL : find_rule(self, prefix, (const char *)name);
    unsigned effects = self->skip_depth ? 0 : rule ? rule->effects : self->by_default;
    const open_element *parent = self->open.len ? innermost(self) : NULL;
    if (parent)
        effects |= parent->effects & (MR_TEXT | MR_WORDS);
    open_element element = {rule, effects};
    mr_buf_append(&self->open, (mr_str){(const char *)&element, sizeof element});

    if (effects & MR_SKIP)
        self->skip_depth = depth_of(self);
    if (effects & MR_PLACEHOLDER && self->is_master && depth_of(self) > SHAPE_ABOVE_PLACEHOLDER)
        self->skip_depth = depth_of(self) - SHAPE_ABOVE_PLACEHOLDER;
    set_apart(self, effects);
    if (effects & MR_CELL)
        mr_start_cell(self->job);
    if (rule && rule->metadata)
        start_metadata(self, rule, count, attributes);
    else if (rule && rule->writes)
        write_stand_in(self, rule, count, attributes);
}

static void on_end(void *data)
{
    mr_markup *self = data;
    const open_element *element = innermost(self);
    if (self->skip_depth == depth_of(self))
        self->skip_depth = 0;
    if (self->value_depth == depth_of(self))
        end_metadata(self, element->rule);
    set_apart(self, element->effects);
    if (element->effects & MR_CELL)
        mr_end_cell(self->job);
    self->open.len -= sizeof *element;
}

static void on_text(void *data, mr_str text)
{
    mr_markup *self = data;
    unsigned effects = self->open.len && !self->skip_depth ? innermost(self)->effects : 0;
    if (self->value_depth)
        mr_buf_append(&self->value, text);
    if (effects & MR_TEXT)
        mr_put_text(self->job, text);
    else if (effects & MR_WORDS)
        mr_put_words(self->job, text);
}

const mr_xml_events mr_markup_events = {on_start, on_end, on_text};

void mr_markup_free(mr_markup *markup)
{
    mr_buf_free(&markup->open);
    mr_buf_free(&markup->value);
}
