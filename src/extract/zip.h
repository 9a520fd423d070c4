/* An open zip file, and the formats that are one. */
#ifndef MR_EXTRACT_ZIP_H
#define MR_EXTRACT_ZIP_H

#include "extract/markup.h"
#include "formats/office/package.h"

typedef struct {
    mr_package package; /* First, so that its functions take it for this. */
    mr_extraction *job;
    struct zip *archive;
    GHashTable *entries; /* Their indexes plus one, by their names in lower case. */
} mr_zip;

typedef mr_status mr_zip_user(const mr_zip *zip, const mr_file *file, mr_error *err);
/* Opens the file for one call of `use`. */
mr_status mr_zip_use(mr_extraction *job, const mr_file *file, mr_zip_user *use, mr_error *err);

/* NULL past the last. */
const char *mr_zip_name(const mr_zip *zip, size_t index);
mr_status mr_zip_read_markup(const mr_zip *zip, const char *name, mr_markup markup, mr_error *err);
/* As mr_extract_inner, with a hint of its type. */
mr_status mr_zip_extract(const mr_zip *zip, const char *name, const char *type, mr_error *err);

mr_status mr_read_office(const mr_zip *zip, mr_error *err);
mr_status mr_read_open_document(const mr_zip *zip, mr_error *err);
mr_status mr_read_epub(const mr_zip *zip, mr_error *err);

#endif
