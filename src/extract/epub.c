/* EPUB: the package's metadata, then its chapters in reading order. */
#include "extract/zip.h"

static const mr_markup_rule property_rules[] = {
    {"title", 0, "dc:title"},
    {"creator", 0, "dc:creator"},
    {"contributor", 0, "dc:contributor"},
    {"subject", 0, "dc:subject"},
    {"description", 0, "dc:description"},
    {"publisher", 0, "dc:publisher"},
    {"language", 0, "dc:language"},
    {"identifier", 0, "dc:identifier"},
    {"rights", 0, "dc:rights"},
    {"date", MR_DATE, "dcterms:created"},
    {0},
};

typedef struct {
    mr_arena *arena;
    const char *root;
    GHashTable *parts;     /* By their ids. */
    GHashTable *encrypted; /* Fonts often are, even where the text is not. */
    GPtrArray *spine;
} book;

static char *attribute(const book *self, int count, const xmlChar **attributes, const char *name)
{
    return (char *)mr_arena_copy(self->arena, mr_xml_attribute(count, attributes, name)).ptr;
}

static char *part_at(const book *self, const char *from, const char *uri)
{
    return (char *)mr_package_resolve(self->arena, from, mr_str_from(uri));
}

static void note(void *data, const char *name, int count, const xmlChar **attributes)
{
    book *self = data;
    if (g_str_equal(name, "rootfile") && !self->root)
        self->root = part_at(self, "", attribute(self, count, attributes, "full-path"));
    else if (g_str_equal(name, "CipherReference"))
        g_hash_table_add(self->encrypted,
                         part_at(self, "", attribute(self, count, attributes, "URI")));
    else if (g_str_equal(name, "item") && self->root)
        g_hash_table_insert(self->parts, attribute(self, count, attributes, "id"),
                            part_at(self, self->root, attribute(self, count, attributes, "href")));
    else if (g_str_equal(name, "itemref"))
        g_ptr_array_add(self->spine, attribute(self, count, attributes, "idref"));
}

mr_status mr_read_epub(const mr_zip *zip, mr_error *err)
{
    const mr_package *package = &zip->package;
    g_autoptr(GHashTable) parts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) encrypted = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) spine = g_ptr_array_new();
    book self = {package->arena, NULL, parts, encrypted, spine};
    MR_TRY(mr_package_visit(package, "META-INF/container.xml", note, &self, err));
    if (package->has(package, "META-INF/encryption.xml"))
        MR_TRY(mr_package_visit(package, "META-INF/encryption.xml", note, &self, err));
    if (self.root) {
        MR_TRY(mr_package_visit(package, self.root, note, &self, err));
        MR_TRY(mr_zip_read_markup(zip, self.root, (mr_markup){.rules = property_rules}, err));
    }
    if (!spine->len)
        return mr_fail(err, MR_ERR_DOCUMENT, "the book lists no chapters");
    for (guint i = 0; i < spine->len; i++) {
        const char *part = g_hash_table_lookup(parts, spine->pdata[i]);
        part = part ? part : spine->pdata[i];
        if (g_hash_table_contains(encrypted, part))
            return mr_fail(err, MR_ERR_DOCUMENT, "the book is encrypted (DRM)");
        MR_TRY(mr_extract_excuse(zip->job, part, mr_zip_extract(zip, part, "text/html", err), err));
    }
    return MR_OK;
}
