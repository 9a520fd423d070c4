/* Archives and compressed files, through libarchive. */
#include <archive.h>
#include <archive_entry.h>

#include "extract/extract.h"

enum {
    READ_SIZE = 64 << 10
};

static mr_status fail_damaged(struct archive *archive, mr_error *err)
{
    const char *cause = archive_error_string(archive);
    if (cause && strcasestr(cause, "encrypt"))
        return mr_fail(err, MR_ERR_DOCUMENT, "it is encrypted");
    return mr_fail(err, MR_ERR_DOCUMENT, "it is truncated or damaged: %s",
                   cause ? cause : "it ends too soon");
}

static mr_status read_data(mr_extraction *job, struct archive *archive, mr_buf *bytes,
                           mr_error *err)
{
    for (;;) {
        la_ssize_t count = archive_read_data(archive, mr_buf_reserve(bytes, READ_SIZE), READ_SIZE);
        if (count <= 0)
            return count == 0 ? MR_OK : fail_damaged(archive, err);
        bytes->len += (size_t)count;
        MR_TRY(mr_extract_unpack(job, (uint64_t)count, err));
        MR_TRY(mr_extract_check_size(job, bytes->len, err));
    }
}

/* The entry's name, then its text. A name alone must not make a failure look like a document. */
static mr_status read_entry(mr_extraction *job, struct archive *archive,
                            struct archive_entry *entry, mr_error *err)
{
    const char *path = archive_entry_pathname(entry);
    g_autofree char *name = g_utf8_make_valid(path ? path : "", -1);
    if (archive_entry_filetype(entry) != AE_IFREG || g_str_has_prefix(name, "__MACOSX/"))
        return MR_OK;
    if (archive_entry_is_encrypted(entry))
        return mr_extract_excuse(job, name, mr_fail(err, MR_ERR_DOCUMENT, "it is encrypted"), err);
    mr_buf bytes = {0};
    size_t before = job->text.len;
    mr_status status = read_data(job, archive, &bytes, err);
    if (status == MR_OK) {
        mr_put_block(job, mr_str_from(name));
        size_t named = job->text.len;
        status = mr_extract_inner(job, &(mr_file){mr_buf_str(&bytes), name, "", ""}, err);
        if (status == MR_ERR_DOCUMENT && job->text.len == named)
            job->text.len = before;
        status = mr_extract_excuse(job, name, status, err);
    } else {
        mr_error_prefix(err, "entry '%s'", mr_text_excerpt(mr_str_from(name)).text);
    }
    mr_buf_free(&bytes);
    return status;
}

mr_status mr_read_entries(mr_extraction *job, const mr_file *file, mr_error *err)
{
    struct archive *archive = archive_read_new();
    archive_read_support_format_zip_seekable(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_7zip(archive);
    mr_status status =
        archive_read_open_memory(archive, file->bytes.ptr, file->bytes.len) == ARCHIVE_OK
            ? MR_OK
            : fail_damaged(archive, err);
    struct archive_entry *entry;
    for (int result;
         status == MR_OK && (result = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;)
        status = result == ARCHIVE_OK || result == ARCHIVE_WARN
                     ? read_entry(job, archive, entry, err)
                     : fail_damaged(archive, err);
    archive_read_free(archive);
    return status;
}

mr_status mr_read_archive(mr_extraction *job, const mr_file *file, mr_error *err)
{
    bool is_7z = mr_str_starts_with(file->bytes, MR_STR("7z\xBC"));
    return mr_extract_accept(job, is_7z ? "application/x-7z-compressed" : "application/x-tar")
               ? mr_read_entries(job, file, err)
               : MR_OK;
}

/* Compression is only a wrapping: the type and metadata are those of the file inside. */
mr_status mr_read_compressed(mr_extraction *job, const mr_file *file, mr_error *err)
{
    struct archive *archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    struct archive_entry *entry;
    mr_buf bytes = {0};
    int result = archive_read_open_memory(archive, file->bytes.ptr, file->bytes.len);
    if (result == ARCHIVE_OK)
        result = archive_read_next_header(archive, &entry);
    /* With no filter but the last, which does nothing, the signature was all that was right. */
    bool is_open = result >= ARCHIVE_OK && archive_filter_count(archive) > 1;
    mr_status status = !is_open                ? fail_damaged(archive, err)
                       : result == ARCHIVE_EOF ? MR_OK
                                               : read_data(job, archive, &bytes, err);
    archive_read_free(archive);
    const char *dot = strrchr(file->name, '.');
    g_autofree char *name = g_strndup(file->name, dot ? (size_t)(dot - file->name) : 0);
    if (status == MR_OK)
        status = mr_extract(job, &(mr_file){mr_buf_str(&bytes), name, "", file->charset}, err);
    mr_buf_free(&bytes);
    return status;
}
