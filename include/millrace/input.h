/*
 * A stream of bytes that a file handler reads through a sliding window: look at the window,
 * consume the records in it, and fill it when what is left is not a whole record.
 *
 * An input belongs to one thread. Reading fails with MR_ERR_DOCUMENT, or with MR_ERR_STOPPED when
 * the run stops during a wait. Messages leave the input's name to the caller.
 */
#ifndef MILLRACE_INPUT_H
#define MILLRACE_INPUT_H

#include <time.h>

#include "millrace/publisher.h"

typedef struct mr_input mr_input;

/* Reading */

/* What has been read and not consumed; at first empty. It stays valid until the next fill. */
MR_API mr_str mr_input_window(const mr_input *input);
/* Drops bytes from the front of the window. */
MR_API void mr_input_consume(mr_input *input, size_t count);
/* True once all that is left of the input is in the window. */
MR_API bool mr_input_ended(const mr_input *input);
/*
 * Adds at least a byte to the window, or finds the end. The window may move, so keep offsets into
 * it and resume from them. It grows as needed: the caller enforces limits.maxRecordBytes.
 */
MR_API mr_status mr_input_fill(mr_input *input, mr_error *err);
/* Fills until the window holds `count` bytes or the input has ended. */
MR_API mr_status mr_input_want(mr_input *input, size_t count, mr_error *err);
/* All of an input that is said to have `size` bytes, as its window; unless that is too long. */
MR_API mr_status mr_input_read_all(mr_input *input, uint64_t size, const mr_limits *limits,
                                   mr_str *content, mr_error *err);
/* Copies what is left to a temporary file that has no name, for a reader that must seek. The caller
   closes `*descriptor`, which is -1 after an error. */
MR_API mr_status mr_input_spool(mr_input *input, int *descriptor, mr_error *err);
/* The MR_ERR_DOCUMENT for a record longer than limits.maxRecordBytes. */
MR_API mr_status mr_fail_too_long(const mr_limits *limits, mr_error *err);

/* Text */

/* The `encoding` row, for a member of type mr_str. */
#define MR_ENCODING_OPTION(member_offset)                                                          \
    {                                                                                              \
        .name = "encoding", .type = MR_OPT_STRING, .default_value = "utf-8", .non_empty = true,    \
        .help = "Character encoding of the file, such as windows-1252 or utf-16.",                 \
        .offset = (member_offset)                                                                  \
    }

/* From `prepare`: reports an `encoding` that cannot be read. */
MR_API void mr_setup_encoding(mr_setup *setup, const char *encoding);
/*
 * Call before the first fill. The window then shows the text as UTF-8, less any byte-order mark.
 * Bytes that are invalid in `encoding` come out as invalid UTF-8, so that mr_encoding_check can
 * fail just the record that holds them.
 */
MR_API mr_status mr_input_start_text(mr_input *input, const char *encoding, mr_error *err);
/* Fails, naming the `encoding` setting, unless `text` from such a window is valid UTF-8. */
MR_API mr_status mr_encoding_check(const char *encoding, mr_str text, mr_error *err);

/* Names */

MR_API const char *mr_input_name(const mr_input *input);
/* The last segment of the name, or of the part after its last `!`. */
MR_API const char *mr_input_file_name(const mr_input *input);
/* What to put before a position to make an id for a record that has none. Fails, advising
   `id_setting`, when another input has the same stem. */
MR_API mr_status mr_input_id_stem(const mr_input *input, const char *id_setting, const char **stem,
                                  mr_error *err);

/* Opening. All that an origin points to must outlast the input. */

typedef struct {
    const char *name; /* UTF-8, as the user would know it: a path or a URI. */
    const char *stem; /* The path below the traversed root; NULL for the file name. */
    /* Optional: whether another input has the same stem; if so, appends its name. */
    bool (*find_namesake)(const void *context, mr_buf *name);
    const void *context;
} mr_origin;

typedef struct {
    /* Gives up to `capacity` bytes. It gives none only along with `*ended`, which starts false. */
    mr_status (*read)(void *state, char *bytes, size_t capacity, size_t *count, bool *ended,
                      mr_error *err);
    void (*close)(void *state); /* Optional. */
    void *state;
    size_t size_hint; /* The likely length, which sizes the window; 0 when unknown. */
} mr_stream;

MR_API mr_input *mr_input_from_stream(const mr_origin *origin, const mr_stream *stream);
/* Has the bytes that it reads from now on counted by mr_publisher_advance. */
MR_API void mr_input_report_to(mr_input *input, mr_publisher *publisher);
/* The window is `bytes` themselves. */
MR_API mr_input *mr_input_from_bytes(const mr_origin *origin, mr_str bytes);
MR_API void mr_input_close(mr_input *input);

typedef struct {
    bool regular; /* Not a folder, link, pipe, socket or device. */
    bool folder;
    bool link;
    bool has_created;
    uint64_t size;
    struct timespec modified;
    struct timespec created; /* The same as `modified` where the file system does not record it. */
    struct timespec changed; /* Of a local file: when it, or its attributes, last changed. */
} mr_file_info;

MR_API mr_status mr_file_examine(const char *path, bool follow_link, mr_file_info *info,
                                 mr_error *err);
/* Opens a local file, pipe or device without waiting. `publisher` and `info` may be NULL. For a
   location that may be in another store, see store.h. */
MR_API mr_status mr_input_open(const mr_origin *origin, const char *path, mr_publisher *publisher,
                               mr_input **input, mr_file_info *info, mr_error *err);

#endif
