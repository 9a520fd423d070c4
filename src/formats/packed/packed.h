/* Reading compressed files and archives as streams. Faults are MR_ERR_DOCUMENT. */
#ifndef MR_FORMATS_PACKED_PACKED_H
#define MR_FORMATS_PACKED_PACKED_H

#include "millrace/input.h"

/* How much one layer of packing may give. */
typedef struct {
    uint64_t most;
    const char *setting; /* For the message. */
    uint64_t given;
} mr_allowance;

mr_status mr_allowance_spend(mr_allowance *allowance, uint64_t bytes, mr_error *err);

/* gzip, bzip2, xz or zstd, by its first bytes. The stream borrows `packed`. */
mr_status mr_decompress(mr_input *packed, mr_allowance allowance, mr_stream *stream, mr_error *err);

/* A zip or tar archive, by its first bytes. It borrows `packed`. */
typedef struct mr_archive mr_archive;

typedef struct {
    const char
        *name; /* NULL after the last entry. It need not be UTF-8, and is empty if unreadable. */
    bool has_size;
    mr_file_info info;
    mr_stream content;
} mr_archive_entry;

mr_status mr_archive_open(mr_input *packed, mr_allowance allowance, mr_archive **archive,
                          mr_error *err);
/* Steps to the next regular file. At the end, it checks that the archive is whole. */
mr_status mr_archive_next(mr_archive *archive, mr_archive_entry *entry, mr_error *err);
/* Whether a failure to read an entry also puts those after it out of reach. */
bool mr_archive_is_broken(const mr_archive *archive);
void mr_archive_close(void *archive);

/* For the files of this folder. */

mr_stream mr_gunzip(mr_input *packed, mr_allowance allowance);
/* bzip2, xz or zstd. */
mr_status mr_unfilter(mr_input *packed, mr_allowance allowance, mr_stream *stream, mr_error *err);
mr_status mr_fail_damaged(const char *cause, mr_error *err);

#endif
