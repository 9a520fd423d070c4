/* What a workbook's sheets share: their list, the strings and the number formats. */
#include "formats/office/workbook.h"

#include <glib.h>

#include "millrace/text.h"

size_t mr_workbook_index(mr_str digits, size_t otherwise)
{
    size_t number = 0;
    digits = mr_text_trim(digits);
    for (size_t i = 0; i < digits.len; i++) {
        if (!g_ascii_isdigit(digits.ptr[i]) || number > UINT32_MAX)
            return otherwise;
        number = number * 10 + (size_t)(digits.ptr[i] - '0');
    }
    return digits.len ? number : otherwise;
}

mr_str mr_workbook_unescape(mr_arena *arena, mr_str text)
{
    char *copy = (char *)mr_arena_copy(arena, text).ptr;
    char *to = strstr(copy, "_x");
    if (!to)
        return (mr_str){copy, text.len};
    for (const char *from = to; *from;) {
        bool is_escape = g_str_has_prefix(from, "_x") &&
                         strspn(from + 2, "0123456789ABCDEFabcdef") == 4 && from[6] == '_';
        gunichar character = is_escape ? (gunichar)g_ascii_strtoull(from + 2, NULL, 16) : 0;
        if (character && g_unichar_validate(character)) {
            to += g_unichar_to_utf8(character, to);
            from += strlen("_x0000_");
        } else {
            *to++ = *from++;
        }
    }
    return mr_str_between(copy, to);
}

typedef struct {
    mr_workbook *workbook;
    mr_arena *arena;
    mr_relations relations;
    mr_buf items;
    mr_buf text;
    GHashTable *formats; /* By their ids. */
    size_t depth;
    size_t text_depth;     /* That of the <t> being read, or 0. */
    size_t phonetic_depth; /* The same for <rPh>, a guide to pronunciation. */
    bool in_cell_styles;
    mr_str lost_sheet;
} reader;

static void add_sheet(void *data, const char *name, int count, const xmlChar **attributes)
{
    reader *self = data;
    if (g_str_equal(name, "workbookPr")) {
        mr_str flag = mr_xml_attribute(count, attributes, "date1904");
        self->workbook->from_1904 |=
            mr_str_equal(flag, MR_STR("1")) || mr_str_equal(flag, MR_STR("true"));
    }
    if (!g_str_equal(name, "sheet"))
        return;
    mr_str id = mr_arena_copy(self->arena, mr_xml_attribute(count, attributes, ":id"));
    mr_str state = mr_xml_attribute(count, attributes, "state");
    mr_sheet sheet = {
        mr_workbook_unescape(self->arena, mr_xml_attribute(count, attributes, "name")),
        mr_relations_by_id(self->relations, id.ptr),
        state.len && !mr_str_equal(state, MR_STR("visible"))};
    if (sheet.part)
        MR_BUF_PUSH(&self->items, sheet);
    else if (id.len) /* A macro module has no id. */
        self->lost_sheet = sheet.name;
}

static void start_in_strings(void *data, const xmlChar *prefix, const xmlChar *name, int count,
                             const xmlChar **attributes)
{
    reader *self = data;
    self->depth++;
    if (xmlStrEqual(name, BAD_CAST "rPh"))
        self->phonetic_depth = self->depth;
    else if (xmlStrEqual(name, BAD_CAST "t") && !self->phonetic_depth)
        self->text_depth = self->depth;
}

static void end_in_strings(void *data)
{
    reader *self = data;
    self->text_depth = 0;
    if (self->depth == self->phonetic_depth)
        self->phonetic_depth = 0;
    if (self->depth-- == 2) {
        mr_str string = mr_workbook_unescape(self->arena, mr_buf_str(&self->text));
        MR_BUF_PUSH(&self->items, string);
        self->text.len = 0;
    }
}

static void text_in_strings(void *data, mr_str text)
{
    reader *self = data;
    if (self->text_depth)
        mr_buf_append(&self->text, text);
}

static const mr_number_format *define_format(reader *self, size_t id, mr_str code)
{
    const mr_number_format *format = mr_number_format_compile(self->arena, code);
    g_hash_table_insert(self->formats, GSIZE_TO_POINTER(id),
                        (void *)format); /* NOLINT(*int-to-ptr) */
    return format;
}

static void add_cell_style(reader *self, size_t id)
{
    const void *format =
        g_hash_table_lookup(self->formats, GSIZE_TO_POINTER(id)); /* NOLINT(*int-to-ptr) */
    if (!format)
        format = define_format(self, id, mr_number_format_built_in(id));
    MR_BUF_PUSH(&self->items, format);
}

/* The formats come first, then the styles of named styles, then those of cells. */
static void add_style(void *data, const char *name, int count, const xmlChar **attributes)
{
    reader *self = data;
    size_t id = mr_workbook_index(mr_xml_attribute(count, attributes, "numFmtId"), 0);
    if (g_str_equal(name, "numFmt"))
        define_format(self, id, mr_xml_attribute(count, attributes, "formatCode"));
    else if (g_str_has_suffix(name, "Xfs"))
        self->in_cell_styles = g_str_equal(name, "cellXfs");
    else if (self->in_cell_styles && g_str_equal(name, "xf"))
        add_cell_style(self, id);
}

static mr_status read_parts(reader *self, const char *part, mr_error *err)
{
    static const mr_xml_events string_events = {start_in_strings, end_in_strings, text_in_strings};
    mr_workbook *workbook = self->workbook;
    const mr_package *package = workbook->package;
    MR_TRY(mr_package_relations(package, part, &self->relations, err));
    MR_TRY(mr_package_visit(package, part, add_sheet, self, err));
    if (self->lost_sheet.ptr)
        return mr_fail(err, MR_ERR_DOCUMENT, "the sheet '%.*s' is missing",
                       MR_STR_ARG(self->lost_sheet));
    workbook->sheet_count = self->items.len / sizeof(mr_sheet);
    workbook->sheets = mr_package_keep(package, &self->items);

    const char *strings = mr_relations_by_type(self->relations, "sharedStrings");
    if (strings && package->has(package, strings))
        MR_TRY(package->parse(package, strings, &string_events, self, err));
    workbook->strings.count = self->items.len / sizeof(mr_str);
    workbook->strings.items = mr_package_keep(package, &self->items);

    const char *styles = mr_relations_by_type(self->relations, "styles");
    if (styles && package->has(package, styles))
        MR_TRY(mr_package_visit(package, styles, add_style, self, err));
    if (!self->items.len)
        add_cell_style(self, 0);
    workbook->format_count = self->items.len / sizeof(void *);
    workbook->formats = (const mr_number_format **)mr_package_keep(package, &self->items);
    return MR_OK;
}

mr_status mr_workbook_open(const mr_package *package, const char *part, mr_workbook *workbook,
                           mr_error *err)
{
    *workbook = (mr_workbook){package};
    g_autoptr(GHashTable) formats = g_hash_table_new(NULL, NULL);
    reader self = {workbook, package->arena, .formats = formats};
    mr_status status = read_parts(&self, part, err);
    mr_buf_free(&self.items);
    mr_buf_free(&self.text);
    return status;
}
