/* DOCX, PPTX and XLSX: the main part, then the parts that it leads to. */
#include "extract/zip.h"
#include "formats/office/workbook.h"

enum {
    MAX_HOPS = 8 /* From a part to those it names. Real files need three. */
};

const mr_markup_rule mr_office_text_rules[] = {
    {"t", MR_TEXT},
    {"p", MR_BLOCK},
    {"pPr", MR_SKIP}, /* It has tab stops. */
    {"rPr", MR_SKIP},
    {"tab", .writes = "\t"},
    {"ptab", .writes = "\t"},
    {"br", .writes = "\n"},
    {"cr", .writes = "\n"},
    {"noBreakHyphen", .writes = "-"},
    {"tc", MR_CELL},
    {"tr", MR_BLOCK},
    {"lstStyle", MR_SKIP},
    {"txStyles", MR_SKIP},
    {"Fallback", MR_SKIP}, /* The same again, for older programs. */
    {"del", MR_SKIP},
    {"moveFrom", MR_SKIP},
    {"rPh", MR_SKIP},
    {"rt", MR_APART},
    {"ph", MR_PLACEHOLDER},
    {"comment", MR_BLOCK},
    {"v", MR_TEXT | MR_APART}, /* A chart's value. */
    {"ser", MR_BLOCK},
    {0},
};

/* Comments on slides have their text in another element. */
static const mr_markup_rule slide_comment_rules[] = {
    {"text", MR_TEXT | MR_BLOCK},
    {"t", MR_TEXT},
    {"p", MR_BLOCK},
    {0},
};

static const mr_markup_rule property_rules[] = {
    {"title", 0, "dc:title"},
    {"creator", 0, "dc:creator"},
    {"subject", 0, "dc:subject"},
    {"description", 0, "dc:description"},
    {"language", 0, "dc:language"},
    {"identifier", 0, "dc:identifier"},
    {"keywords", 0, "meta:keyword"},
    {"keywords", 0, "dc:subject"},
    {"category", 0, "cp:category"},
    {"revision", 0, "cp:revision"},
    {"lastModifiedBy", 0, "meta:last-author"},
    {"created", MR_DATE, "dcterms:created"},
    {"modified", MR_DATE, "dcterms:modified"},
    {"lastPrinted", MR_DATE, "meta:print-date"},
    {"Pages", 0, "xmpTPg:NPages"},
    {"Pages", 0, "meta:page-count"},
    {"Words", 0, "meta:word-count"},
    {"Lines", 0, "meta:line-count"},
    {"Paragraphs", 0, "meta:paragraph-count"},
    {"Characters", 0, "meta:character-count"},
    {"CharactersWithSpaces", 0, "meta:character-count-with-spaces"},
    {"Application", 0, "extended-properties:Application"},
    {"AppVersion", 0, "extended-properties:AppVersion"},
    {"Template", 0, "extended-properties:Template"},
    {"Manager", 0, "extended-properties:Manager"},
    {"Company", 0, "extended-properties:Company"},
    {"Company", 0, "dc:publisher"},
    {"property", MR_NAMED, "custom:"},
    {0},
};

typedef struct {
    const mr_zip *zip;
    GHashTable *seen;
    const char *main_part;
    const char *type; /* The main part's. */
    bool is_slides;
    GPtrArray *slide_ids;
} office;

static mr_status read_part(office *self, const mr_relation *relation, int hops, mr_error *err);

/* NOLINTBEGIN(misc-no-recursion): MAX_HOPS bounds it. */

/* `types` ends with NULL. */
static mr_status follow(office *self, const char *part, const char *const *types, int hops,
                        mr_error *err)
{
    mr_relations relations;
    MR_TRY(mr_package_relations(&self->zip->package, part, &relations, err));
    for (; *types && hops < MAX_HOPS; types++) {
        for (size_t i = 0; i < relations.count; i++) {
            const mr_relation *relation = &relations.items[i];
            if (g_str_equal(relation->type, *types) &&
                self->zip->package.has(&self->zip->package, relation->part))
                MR_TRY(read_part(self, relation, hops + 1, err));
        }
    }
    return MR_OK;
}

static const char *const attached[] = {
    "drawing",     "diagramData", "chart",    "chartUserShapes", "notesSlide",
    "footnotes",   "endnotes",    "comments", "footer",          "slideLayout",
    "slideMaster", "aFChunk",     "package",  "oleObject",       NULL};

static mr_status read_part(office *self, const mr_relation *relation, int hops, mr_error *err)
{
    static const char *const whole_files[] = {"aFChunk", "package", "oleObject", NULL};
    static const char *const masters[] = {"slideLayout", "slideMaster", NULL};
    const char *part = relation->part;
    if (!g_hash_table_add(self->seen, (void *)part))
        return MR_OK;
    if (g_strv_contains(whole_files, relation->type))
        return mr_extract_excuse(self->zip->job, part, mr_zip_extract(self->zip, part, "", err),
                                 err);
    bool is_slide_comment = self->is_slides && g_str_equal(relation->type, "comments");
    mr_markup markup = {.rules = is_slide_comment ? slide_comment_rules : mr_office_text_rules,
                        .is_master = g_strv_contains(masters, relation->type)};
    MR_TRY(mr_zip_read_markup(self->zip, part, markup, err));
    /* A master names layouts that no slide uses, and a chart the workbook of its own values. */
    if (g_str_equal(relation->type, "slideMaster"))
        return MR_OK;
    bool is_chart = g_str_equal(relation->type, "chart");
    return follow(self, part, is_chart ? (const char *const[]){"chartUserShapes", NULL} : attached,
                  hops, err);
}

/* NOLINTEND(misc-no-recursion) */

static mr_status read_document(office *self, mr_error *err)
{
    MR_TRY(follow(self, self->main_part, (const char *const[]){"header", NULL}, 0, err));
    return read_part(self, &(mr_relation){"", "document", self->main_part}, 0, err);
}

static void note_slide(void *data, const char *name, int count, const xmlChar **attributes)
{
    office *self = data;
    mr_str id =
        g_str_equal(name, "sldId") ? mr_xml_attribute(count, attributes, ":id") : MR_STR_NONE;
    if (id.len)
        g_ptr_array_add(self->slide_ids, (void *)mr_arena_copy(self->zip->package.arena, id).ptr);
}

static mr_status read_slides(office *self, mr_error *err)
{
    const mr_package *package = &self->zip->package;
    g_autoptr(GPtrArray) ids = self->slide_ids = g_ptr_array_new();
    mr_relations relations;
    self->is_slides = true;
    MR_TRY(mr_package_relations(package, self->main_part, &relations, err));
    MR_TRY(mr_package_visit(package, self->main_part, note_slide, self, err));
    mr_str count = mr_arena_printf(package->arena, "%u", ids->len);
    mr_put_metadata(self->zip->job, "xmpTPg:NPages", count);
    mr_put_metadata(self->zip->job, "meta:slide-count", count);
    for (guint i = 0; i < ids->len; i++) {
        mr_relation slide = {"", "slide", mr_relations_by_id(relations, ids->pdata[i])};
        if (!slide.part)
            return mr_fail(err, MR_ERR_DOCUMENT, "slide %u is missing", i + 1);
        MR_TRY(read_part(self, &slide, 0, err));
    }
    return MR_OK;
}

static void put_row(void *job, size_t number, const mr_cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        mr_put_text(job, cells[i].text);
        mr_put_text(job, i + 1 < count ? MR_STR("\t") : MR_STR("\n"));
    }
}

/* Its codes place text, name fonts, sizes and colours, and stand for things like the page number.
 */
static void put_margin(void *job, mr_str text)
{
    static GRegex *codes;
    if (!codes)
        codes = g_regex_new("&(?:(&)|\"[^\"]*\"|\\d+|K[\\w+-]{6}|.)", 0, 0, NULL);
    g_autofree char *plain = g_regex_replace(codes, text.ptr, (gssize)text.len, 0, "\\1 ", 0, NULL);
    mr_put_words(job, mr_str_from(plain));
    mr_end_block(job);
}

static mr_status read_workbook(office *self, mr_error *err)
{
    static const mr_sheet_events events = {put_row, put_margin};
    mr_workbook workbook;
    MR_TRY(mr_workbook_open(&self->zip->package, self->main_part, &workbook, err));
    for (const mr_sheet *sheet = workbook.sheets; sheet < workbook.sheets + workbook.sheet_count;
         sheet++) {
        mr_put_block(self->zip->job, sheet->name);
        MR_TRY(mr_workbook_read(&workbook, sheet, &events, self->zip->job, err));
        MR_TRY(follow(self, sheet->part, attached, 0, err));
    }
    return MR_OK;
}

/* An Override for the part itself comes after the Default for its extension, and wins. */
static void note_type(void *data, const char *name, int count, const xmlChar **attributes)
{
    office *self = data;
    mr_str part = mr_xml_attribute(count, attributes, "PartName");
    mr_str type = mr_xml_attribute(count, attributes, "ContentType");
    const char *dot = strrchr(self->main_part, '.');
    bool is_own = part.len && mr_str_equal_nocase((mr_str){part.ptr + 1, part.len - 1},
                                                  mr_str_from(self->main_part));
    if (is_own || (!self->type && dot &&
                   mr_str_equal_nocase(mr_xml_attribute(count, attributes, "Extension"),
                                       mr_str_from(dot + 1))))
        self->type = mr_arena_copy(self->zip->package.arena, type).ptr;
}

static mr_status read_properties(const mr_zip *zip, mr_relations root, mr_error *err)
{
    for (size_t i = 0; i < root.count && !zip->job->nesting; i++) {
        if (strcasestr(root.items[i].type, "properties") &&
            zip->package.has(&zip->package, root.items[i].part))
            MR_TRY(mr_zip_read_markup(zip, root.items[i].part, (mr_markup){.rules = property_rules},
                                      err));
    }
    return MR_OK;
}

mr_status mr_read_office(const mr_zip *zip, mr_error *err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    mr_relations root;
    MR_TRY(mr_package_relations(&zip->package, "", &root, err));
    office self = {zip, seen, mr_relations_by_type(root, "officeDocument")};
    if (self.main_part)
        MR_TRY(mr_package_visit(&zip->package, "[Content_Types].xml", note_type, &self, err));
    if (!self.type || !g_str_has_suffix(self.type, ".main+xml") || strstr(self.type, "visio"))
        return mr_fail(err, MR_ERR_DOCUMENT, "its format (%s) is not supported",
                       self.type ? self.type : "a package that is not DOCX, PPTX or XLSX");
    g_autofree char *type =
        g_ascii_strdown(self.type, (gssize)(strlen(self.type) - strlen(".main+xml")));
    g_autofree char *whole_type =
        g_strconcat(type, strstr(type, "macroenabled") ? ".12" : "", NULL);
    if (!mr_extract_accept(zip->job, whole_type))
        return MR_OK;
    MR_TRY(read_properties(zip, root, err));
    if (strstr(type, "spreadsheetml") || strstr(type, "ms-excel"))
        return read_workbook(&self, err);
    if (strstr(type, "presentationml") || strstr(type, "ms-powerpoint"))
        return read_slides(&self, err);
    return read_document(&self, err);
}
