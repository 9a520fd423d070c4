/* OpenDocument texts, spreadsheets, presentations and drawings. */
#include "extract/zip.h"

const mr_markup_rule mr_open_document_text_rules[] = {
    {"p", MR_WORDS | MR_BLOCK},
    {"h", MR_WORDS | MR_BLOCK},
    {"s", MR_COUNTED, .writes = " "},
    {"tab", .writes = "\t"},
    {"line-break", .writes = "\n"},
    {"table-cell", MR_CELL},
    {"table-row", MR_BLOCK},
    {"frame", MR_APART},
    {"desc", MR_WORDS | MR_BLOCK},
    {"note-citation", MR_APART},
    {"ruby-text", MR_APART},
    {"creator", MR_APART}, /* These are a comment's. */
    {"date", MR_APART},
    {"creator-initials", MR_SKIP},
    {"tracked-changes", MR_SKIP},
    {"binary-data", MR_SKIP},
    {"page-number", MR_SKIP}, /* These hold stand-ins, such as "???". */
    {"page-count", MR_SKIP},
    {"sheet-name", MR_SKIP},
    {0},
};

const mr_markup_rule mr_open_document_property_rules[] = {
    {"title", 0, "dc:title"},
    {"initial-creator", 0, "dc:creator"},
    {"creator", 0, "meta:last-author"},
    {"subject", 0, "dc:subject"},
    {"description", 0, "dc:description"},
    {"language", 0, "dc:language"},
    {"keyword", 0, "meta:keyword"},
    {"keyword", 0, "dc:subject"},
    {"generator", 0, "generator"},
    {"creation-date", MR_DATE, "dcterms:created"},
    {"date", MR_DATE, "dcterms:modified"},
    {"user-defined", MR_NAMED, "custom:"},
    {"document-statistic", MR_IN_ATTRIBUTE, "xmpTPg:NPages", "page-count"},
    {"document-statistic", MR_IN_ATTRIBUTE, "meta:page-count", "page-count"},
    {"document-statistic", MR_IN_ATTRIBUTE, "meta:word-count", "word-count"},
    {"document-statistic", MR_IN_ATTRIBUTE, "meta:paragraph-count", "paragraph-count"},
    {"document-statistic", MR_IN_ATTRIBUTE, "meta:character-count", "character-count"},
    {"document-statistic", MR_IN_ATTRIBUTE, "meta:table-count", "table-count"},
    {"body", MR_SKIP}, /* In a flat file, these have elements of the same names. */
    {"master-styles", MR_SKIP},
    {0},
};

static void note_encryption(void *found, const char *name, int count, const xmlChar **attributes)
{
    *(bool *)found |= g_str_equal(name, "encryption-data");
}

mr_status mr_read_open_document(const mr_zip *zip, mr_error *err)
{
    const mr_package *package = &zip->package;
    bool is_encrypted = false;
    if (package->has(package, "META-INF/manifest.xml"))
        MR_TRY(mr_package_visit(package, "META-INF/manifest.xml", note_encryption, &is_encrypted,
                                err));
    if (is_encrypted)
        return mr_fail(err, MR_ERR_DOCUMENT, "it is an encrypted OpenDocument file");
    if (package->has(package, "meta.xml"))
        MR_TRY(mr_zip_read_markup(zip, "meta.xml",
                                  (mr_markup){.rules = mr_open_document_property_rules}, err));

    mr_markup text = {.rules = mr_open_document_text_rules};
    MR_TRY(mr_zip_read_markup(zip, "content.xml", text, err));
    const char *name;
    for (size_t i = 0; (name = mr_zip_name(zip, i)); i++) {
        /* The styles have the headers and footers, and each folder is an embedded document. */
        if (g_str_equal(name, "styles.xml") || g_str_has_suffix(name, "/content.xml"))
            MR_TRY(
                mr_extract_excuse(zip->job, name, mr_zip_read_markup(zip, name, text, err), err));
        else if (g_str_has_prefix(name, "Object ") && !strchr(name, '/'))
            MR_TRY(mr_extract_excuse(zip->job, name, mr_zip_extract(zip, name, "", err), err));
    }
    return MR_OK;
}
