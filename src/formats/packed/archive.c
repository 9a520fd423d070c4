/* zip and tar, and bzip2, xz and zstd, through libarchive, which is loaded on first use. */
#include <archive.h>
#include <archive_entry.h>
#include <glib.h>
#include <locale.h>

#include "base/library.h"
#include "formats/packed/packed.h"

#define FUNCTIONS(X)                                                                               \
    X(archive_read_new)                                                                            \
    X(archive_read_support_format_zip_streamable)                                                  \
    X(archive_read_support_format_tar)                                                             \
    X(archive_read_support_format_raw)                                                             \
    X(archive_read_support_format_empty)                                                           \
    X(archive_read_support_filter_bzip2)                                                           \
    X(archive_read_support_filter_xz)                                                              \
    X(archive_read_support_filter_zstd)                                                            \
    X(archive_read_open)                                                                           \
    X(archive_read_next_header)                                                                    \
    X(archive_read_header_position)                                                                \
    X(archive_read_data)                                                                           \
    X(archive_read_free)                                                                           \
    X(archive_format)                                                                              \
    X(archive_filter_count)                                                                        \
    X(archive_filter_bytes)                                                                        \
    X(archive_error_string)                                                                        \
    X(archive_entry_pathname)                                                                      \
    X(archive_entry_filetype)                                                                      \
    X(archive_entry_hardlink)                                                                      \
    X(archive_entry_is_encrypted)                                                                  \
    X(archive_entry_size)                                                                          \
    X(archive_entry_size_is_set)                                                                   \
    X(archive_entry_mtime)                                                                         \
    X(archive_entry_mtime_nsec)

enum {
    TAR_BLOCK = 512,
    ZIP_END_RECORD = 22,
    ZIP_DIRECTORY_FIELDS = 12,
    ZIP64_RECORDS = 76,     /* They may stand between the directory and the end record. */
    ZIP_ENTRIES_FIELD = 10, /* In that record: 16 bits, all set if they are too few. */
    /* That record ends a zip file, but for a comment of up to 64 KiB. */
    ZIP_TAIL = 128 << 10,
};

static struct {
    FUNCTIONS(MR_LIBRARY_MEMBER)
} lib;

/* libarchive gives names in the locale's encoding, and drops those that it cannot hold. */
static locale_t utf8_locale;

struct mr_archive {
    struct archive *reader;
    mr_input *packed;
    size_t lent;     /* How much of the window libarchive is looking at. */
    uint64_t taken;  /* All that it was lent. */
    mr_buf tail;     /* The end of that, for an archive. */
    uint64_t filled; /* How much of it comes before any final zeros. */
    uint64_t entries;
    bool is_filter;
    bool is_encrypted; /* The entry in hand. */
    bool is_drained;   /* Of a filter that had nothing to give. */
    mr_allowance allowance;
    mr_error fault; /* Once it has a status, nothing more can be read. */
};

static bool start(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    return utf8_locale != NULL;
}

static void keep_tail(mr_buf *tail, mr_str bytes)
{
    if (tail->len >= (size_t)4 * ZIP_TAIL) {
        memcpy(tail->data, tail->data + tail->len - ZIP_TAIL, ZIP_TAIL);
        tail->len = ZIP_TAIL;
    }
    mr_buf_append(tail, bytes);
}

static la_ssize_t lend(struct archive *reader, void *data, const void **bytes)
{
    mr_archive *self = data;
    mr_input_consume(self->packed, self->lent);
    self->lent = 0;
    if (self->fault.status || mr_input_want(self->packed, 1, &self->fault) != MR_OK)
        return ARCHIVE_FATAL;
    mr_str window = mr_input_window(self->packed);
    if (!self->is_filter)
        keep_tail(&self->tail, window);
    size_t filled = window.len;
    while (filled && !window.ptr[filled - 1])
        filled--;
    if (filled)
        self->filled = self->taken + filled;
    *bytes = window.ptr;
    self->lent = window.len;
    self->taken += window.len;
    return (la_ssize_t)window.len;
}

static mr_status fail(mr_archive *self, la_ssize_t result, mr_error *err)
{
    if (self->fault.status)
        return (*err = self->fault).status;
    const char *cause = lib.archive_error_string(self->reader);
    g_autofree char *line = g_strchomp(g_utf8_make_valid(cause ? cause : "it ends too soon", -1));
    if (strstr(line, "Unrecognized"))
        mr_fail(err, MR_ERR_DOCUMENT, "it is not %s",
                self->is_filter ? "gzip, bzip2, xz or zstd data" : "a zip or tar archive");
    else if (strstr(line, "Unsupported"))
        mr_fail(err, MR_ERR_DOCUMENT, "it cannot be unpacked: %s", line);
    else
        mr_fail_damaged(line, err);
    if (result == ARCHIVE_FATAL)
        self->fault = *err;
    return err->status;
}

static mr_status spend(mr_archive *self, uint64_t bytes, mr_error *err)
{
    return mr_allowance_spend(&self->allowance, bytes, &self->fault) == MR_OK
               ? MR_OK
               : fail(self, ARCHIVE_FATAL, err);
}

/* Reads what libarchive has left unread, so that a checksum around it is checked too. */
static mr_status drain(mr_archive *self, mr_error *err)
{
    const void *bytes;
    la_ssize_t count;
    while ((count = lend(self->reader, self, &bytes)) > 0)
        ;
    return count ? fail(self, ARCHIVE_FATAL, err) : MR_OK;
}

/* libarchive stops at a block of zeros, whatever follows. */
static mr_status check_tar_end(mr_archive *self, int64_t used, mr_error *err)
{
    if (used - lib.archive_read_header_position(self->reader) < TAR_BLOCK)
        return mr_fail_damaged("the tar archive has no end mark", err);
    return self->filled > (uint64_t)used
               ? mr_fail_damaged("other bytes follow the tar archive's end mark", err)
               : MR_OK;
}

/* The end record tells where the directory ends. In a second archive, that falls short by the
   length of the first, which is all that libarchive has read. */
static mr_status check_zip_start(const uint8_t *record, uint64_t position, mr_error *err)
{
    uint32_t directory[2]; /* Its size and its offset. */
    memcpy(directory, record + ZIP_DIRECTORY_FIELDS, sizeof directory);
    int32_t gap = (int32_t)((uint32_t)position - GUINT32_FROM_LE(directory[0]) -
                            GUINT32_FROM_LE(directory[1]));
    return gap <= ZIP64_RECORDS || directory[0] == UINT32_MAX || directory[1] == UINT32_MAX
               ? MR_OK
               : mr_fail_damaged("another zip archive follows the first", err);
}

/* libarchive passes over an entry whose header is damaged, and never reads the directory. */
static mr_status check_zip_end(const mr_archive *self, mr_error *err)
{
    const uint8_t *end = (const uint8_t *)self->tail.data + self->tail.len;
    for (size_t back = ZIP_END_RECORD; back <= MIN(self->tail.len, ZIP_TAIL); back++) {
        const uint8_t *record = end - back;
        if (memcmp(record, "PK\5\6", 4) != 0)
            continue;
        unsigned listed = record[ZIP_ENTRIES_FIELD] + 256U * record[ZIP_ENTRIES_FIELD + 1];
        if (listed == UINT16_MAX || listed == (uint16_t)self->entries)
            return check_zip_start(record, self->taken - back, err);
        g_autofree char *cause = g_strdup_printf(
            "the zip archive lists %u entries, but %" G_GUINT64_FORMAT " were found", listed,
            self->entries);
        return mr_fail_damaged(cause, err);
    }
    return mr_fail_damaged("the zip archive's directory does not end", err);
}

/* libarchive takes a file that is cut between two entries or streams for a whole one. */
static mr_status check_end(mr_archive *self, mr_error *err)
{
    MR_TRY(drain(self, err));
    int64_t used = lib.archive_filter_bytes(self->reader, -1);
    if (self->is_filter)
        return (uint64_t)used == self->taken
                   ? MR_OK
                   : mr_fail_damaged("other bytes follow the compressed data", err);
    bool is_tar =
        (lib.archive_format(self->reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    return is_tar ? check_tar_end(self, used, err) : check_zip_end(self, err);
}

static mr_status read_data(void *state, char *bytes, size_t capacity, size_t *count, bool *ended,
                           mr_error *err)
{
    mr_archive *self = state;
    if (self->is_encrypted)
        return mr_fail(err, MR_ERR_DOCUMENT, "it is encrypted");
    la_ssize_t got = self->is_drained ? 0 : lib.archive_read_data(self->reader, bytes, capacity);
    if (got < 0)
        return fail(self, got, err);
    *count = (size_t)got;
    *ended = !got;
    return !got && self->is_filter ? check_end(self, err) : spend(self, *count, err);
}

void mr_archive_close(void *archive)
{
    mr_archive *self = archive;
    lib.archive_read_free(self->reader);
    mr_buf_free(&self->tail);
    g_free(self);
}

/* NULL on failure. */
static mr_archive *open_reader(mr_input *packed, mr_allowance allowance, bool is_filter,
                               mr_error *err)
{
    static mr_library library = {"libarchive.so.13",
                                 "unpacking needs libarchive (the package libarchive13)",
                                 FUNCTIONS(MR_LIBRARY_NAME), &lib, start};
    if (mr_library_load(&library, err) != MR_OK)
        return NULL;
    mr_archive *self = g_new(mr_archive, 1);
    *self = (mr_archive){lib.archive_read_new(), packed, .is_filter = is_filter,
                         .allowance = allowance};
    if (is_filter) {
        lib.archive_read_support_filter_bzip2(self->reader);
        lib.archive_read_support_filter_xz(self->reader);
        lib.archive_read_support_filter_zstd(self->reader);
        lib.archive_read_support_format_raw(self->reader);
        lib.archive_read_support_format_empty(self->reader);
    } else {
        lib.archive_read_support_format_zip_streamable(self->reader);
        lib.archive_read_support_format_tar(self->reader);
    }
    if (lib.archive_read_open(self->reader, self, NULL, lend, NULL) == ARCHIVE_OK)
        return self;
    fail(self, ARCHIVE_FATAL, err);
    mr_archive_close(self);
    return NULL;
}

mr_status mr_archive_open(mr_input *packed, mr_allowance allowance, mr_archive **archive,
                          mr_error *err)
{
    *archive = open_reader(packed, allowance, false, err);
    return *archive ? MR_OK : err->status;
}

bool mr_archive_is_broken(const mr_archive *archive)
{
    return archive->fault.status != MR_OK;
}

static void describe(mr_archive *self, struct archive_entry *header, mr_archive_entry *entry)
{
    const char *name = lib.archive_entry_pathname(header);
    bool has_size = lib.archive_entry_size_is_set(header);
    uint64_t size = has_size ? (uint64_t)lib.archive_entry_size(header) : 0;
    *entry = (mr_archive_entry){
        name ? name : "",
        has_size,
        {.regular = true,
         .size = size,
         .modified = {lib.archive_entry_mtime(header), lib.archive_entry_mtime_nsec(header)}},
        {read_data, NULL, self, size},
    };
    self->is_encrypted = lib.archive_entry_is_encrypted(header);
}

static mr_status next_file(mr_archive *self, mr_archive_entry *entry, mr_error *err)
{
    for (*entry = (mr_archive_entry){0}; !entry->name;) {
        struct archive_entry *header;
        int result = lib.archive_read_next_header(self->reader, &header);
        if (result == ARCHIVE_EOF)
            return check_end(self, err);
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return fail(self, ARCHIVE_FATAL, err);
        self->entries++;
        if (lib.archive_entry_filetype(header) == AE_IFREG && !lib.archive_entry_hardlink(header))
            describe(self, header, entry);
    }
    return MR_OK;
}

mr_status mr_archive_next(mr_archive *archive, mr_archive_entry *entry, mr_error *err)
{
    locale_t before = uselocale(utf8_locale);
    mr_status status = next_file(archive, entry, err);
    uselocale(before);
    return status;
}

mr_status mr_unfilter(mr_input *packed, mr_allowance allowance, mr_stream *stream, mr_error *err)
{
    mr_archive *self = open_reader(packed, allowance, true, err);
    if (!self)
        return err->status;
    struct archive_entry *header;
    int result = lib.archive_read_next_header(self->reader, &header);
    self->is_drained = result == ARCHIVE_EOF;
    *stream = (mr_stream){read_data, mr_archive_close, self};
    /* The last filter is the one that does nothing. */
    bool is_compressed = lib.archive_filter_count(self->reader) > 1;
    if (result >= ARCHIVE_OK && is_compressed)
        return MR_OK;
    mr_status status = result < ARCHIVE_OK ? fail(self, ARCHIVE_FATAL, err)
                                           : mr_fail(err, MR_ERR_DOCUMENT,
                                                     "it is not gzip, bzip2, xz or zstd data");
    mr_archive_close(self);
    return status;
}
