/* Zip files, through libzip. Entries are checked against their CRCs as they are read. */
#include "extract/zip.h"

#include <zip.h>

enum {
    LONGEST_TYPE = 100,
};

static size_t find(const mr_zip *zip, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return GPOINTER_TO_SIZE(g_hash_table_lookup(zip->entries, lower));
}

static bool has(const mr_package *package, const char *name)
{
    return find((const mr_zip *)package, name) > 0;
}

const char *mr_zip_name(const mr_zip *zip, size_t index)
{
    return zip_get_name(zip->archive, index, 0);
}

typedef struct {
    mr_extraction *job;
    zip_file_t *file;
    uint64_t declared_left;
} entry;

static mr_status open_entry(const mr_zip *zip, const char *name, entry *opened, mr_error *err)
{
    size_t found = find(zip, name);
    zip_stat_t about;
    if (!found || zip_stat_index(zip->archive, found - 1, 0, &about) != 0)
        return mr_fail(err, MR_ERR_DOCUMENT, "it is missing");
    if (about.encryption_method != ZIP_EM_NONE)
        return mr_fail(err, MR_ERR_DOCUMENT, "it is encrypted");
    MR_TRY(mr_extract_unpack(zip->job, about.size, err));
    *opened = (entry){zip->job, zip_fopen_index(zip->archive, found - 1, 0), about.size};
    return opened->file ? MR_OK : mr_fail(err, MR_ERR_DOCUMENT, "%s", zip_strerror(zip->archive));
}

static mr_status read_entry(void *state, char *bytes, size_t capacity, size_t *count, bool *ended,
                            mr_error *err)
{
    entry *self = state;
    zip_int64_t length = zip_fread(self->file, bytes, capacity);
    if (length < 0)
        return mr_fail(err, MR_ERR_DOCUMENT, "it is damaged: %s", zip_file_strerror(self->file));
    if ((uint64_t)length > self->declared_left)
        return mr_fail(err, MR_ERR_DOCUMENT, "it is damaged: it is longer than it claims");
    self->declared_left -= (uint64_t)length;
    *count = (size_t)length;
    *ended = length == 0;
    return mr_extract_check_room(self->job, err);
}

static mr_status name_part(const char *name, mr_status status, mr_error *err)
{
    return status == MR_OK
               ? MR_OK
               : mr_error_prefix(err, "part '%s'", mr_text_excerpt(mr_str_from(name)).text);
}

static mr_status parse(const mr_package *package, const char *name, const mr_xml_events *events,
                       void *data, mr_error *err)
{
    const mr_zip *zip = (const mr_zip *)package;
    entry opened = {0};
    MR_TRY(name_part(name, open_entry(zip, name, &opened, err), err));
    mr_stream stream = {.read = read_entry, .state = &opened};
    mr_status status = mr_xml_parse_stream(zip->job->xml, &stream, events, data, err);
    zip_fclose(opened.file);
    return name_part(name, status, err);
}

/* The caller frees `bytes`, even after an error. */
static mr_status read_part(const mr_zip *zip, const char *name, mr_buf *bytes, mr_error *err)
{
    entry opened = {0};
    MR_TRY(open_entry(zip, name, &opened, err));
    mr_status status = mr_extract_check_size(zip->job, opened.declared_left, err);
    for (bool ended = false; status == MR_OK && !ended;) {
        size_t count = 0;
        size_t room = opened.declared_left + 1;
        status = read_entry(&opened, mr_buf_reserve(bytes, room), room, &count, &ended, err);
        bytes->len += count;
    }
    zip_fclose(opened.file);
    return status;
}

mr_status mr_zip_read_markup(const mr_zip *zip, const char *name, mr_markup markup, mr_error *err)
{
    markup.job = zip->job;
    mr_status status = parse(&zip->package, name, &mr_markup_events, &markup, err);
    mr_markup_free(&markup);
    mr_end_block(zip->job);
    return status;
}

mr_status mr_zip_extract(const mr_zip *zip, const char *name, const char *type, mr_error *err)
{
    mr_buf bytes = {0};
    mr_status status = read_part(zip, name, &bytes, err);
    if (status == MR_OK)
        status = mr_extract_inner(zip->job, &(mr_file){mr_buf_str(&bytes), name, type, ""}, err);
    mr_buf_free(&bytes);
    return status;
}

/* OpenDocument and EPUB name their type in an entry. */
static const char *declared_type(const mr_zip *zip)
{
    mr_buf bytes = {0};
    mr_error ignored;
    bool is_read =
        read_part(zip, "mimetype", &bytes, &ignored) == MR_OK && bytes.len <= LONGEST_TYPE;
    mr_str type =
        mr_arena_copy(zip->job->arena, mr_text_trim(is_read ? mr_buf_str(&bytes) : MR_STR("")));
    mr_buf_free(&bytes);
    return type.ptr;
}

static mr_status read_by_kind(const mr_zip *zip, const mr_file *file, mr_error *err)
{
    const char *type = declared_type(zip);
    if (has(&zip->package, "[Content_Types].xml") && has(&zip->package, "_rels/.rels"))
        return mr_read_office(zip, err);
    if (has(&zip->package, "META-INF/container.xml") &&
        (!*type || strstr(type, "epub") || strstr(type, "ibooks")))
        return mr_extract_accept(zip->job, "application/epub+zip") ? mr_read_epub(zip, err) : MR_OK;
    if (g_str_has_prefix(type, "application/vnd.") &&
        (has(&zip->package, "content.xml") || has(&zip->package, "encrypted-package")))
        return mr_extract_accept(zip->job, type) ? mr_read_open_document(zip, err) : MR_OK;
    if (has(&zip->package, "Index/Document.iwa"))
        return mr_fail(err, MR_ERR_DOCUMENT, "its format (Apple iWork) is not supported");
    return mr_extract_accept(zip->job, "application/zip") ? mr_read_entries(zip->job, file, err)
                                                          : MR_OK;
}

mr_status mr_zip_use(mr_extraction *job, const mr_file *file, mr_zip_user *use, mr_error *err)
{
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_buffer_create(file->bytes.ptr, file->bytes.len, 0, &error);
    zip_t *archive = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    if (!archive) {
        mr_fail(err, MR_ERR_DOCUMENT, "the zip container is truncated or damaged: %s",
                zip_error_strerror(&error));
        zip_source_free(source);
        zip_error_fini(&error);
        return MR_ERR_DOCUMENT;
    }
    g_autoptr(GHashTable) entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    mr_zip zip = {{has, parse, job->arena}, job, archive, entries};
    const char *name;
    for (size_t i = 0; (name = mr_zip_name(&zip, i)); i++)
        g_hash_table_insert(entries, g_strdelimit(g_ascii_strdown(name, -1), "\\", '/'),
                            GSIZE_TO_POINTER(i + 1)); /* NOLINT(*int-to-ptr) */
    mr_status status = use(&zip, file, err);
    zip_discard(archive);
    return status;
}

mr_status mr_read_zip(mr_extraction *job, const mr_file *file, mr_error *err)
{
    return mr_zip_use(job, file, read_by_kind, err);
}
