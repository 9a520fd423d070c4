/*
 * What TextExtractor and its child, millrace-extract, say to each other.
 *
 * A request is these messages: the file's name, its advertised type, its bytes in any number of
 * pieces, and an empty one. The reply is a JSON object, then the text. The object has `metadata`
 * (names and values in turn), `warnings` and, after a failure, `error` and `fatal`.
 */
#ifndef MR_STAGES_EXTRACTION_PROTOCOL_H
#define MR_STAGES_EXTRACTION_PROTOCOL_H

#define MR_EXTRACT_PROGRAM "millrace-extract"

/* A buffer may be twice as large as the file in it, and the text needs room too. */
#define MR_EXTRACT_MEMORY_PER_BYTE 4
#define MR_EXTRACT_TOO_LARGE "it is larger than a quarter of memoryLimit"

enum {
    MR_EXTRACT_VERSION = 1, /* These are the child's arguments. This one is MR_VERSION. */
    MR_EXTRACT_ENOUGH_TEXT, /* The bytes of text at which to stop reading; -1 for all. */
    MR_EXTRACT_MAX_TEXT,
    MR_EXTRACT_MAX_DEPTH,
    MR_EXTRACT_MEMORY_LIMIT,
    MR_EXTRACT_IGNORED_TYPES, /* All the rest: types whose text is not wanted. */
};

#endif
