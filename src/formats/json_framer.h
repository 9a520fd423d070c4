/* Finding the records in JSON text: lines, an array, or objects one after another. */
#ifndef MR_FORMATS_JSON_FRAMER_H
#define MR_FORMATS_JSON_FRAMER_H

#include "millrace/input.h"
#include "millrace/publisher.h"

/* Set the first members and leave the rest zero. */
typedef struct {
    mr_input *input;
    size_t max_len;
    uint64_t line; /* Of the first byte not yet framed. */
    /* Take a line from `{` to `}` without looking inside. It may then hold several records. */
    bool trust_lines;

    size_t column;
    size_t scanned;   /* How much of the window a record that was cut short had run over. */
    size_t untrusted; /* How much of the window is known not to be such a line. */
    bool started;
    bool in_array;
} mr_json_framer;

typedef enum {
    MR_JSON_RECORD, /* Not validated, and not always an object. */
    MR_JSON_TOO_LONG,
    MR_JSON_UNCLOSED_ARRAY,
    MR_JSON_END,
} mr_json_frame;

/* The `number` of a record that was taken on trust; otherwise it is 0. */
enum {
    MR_JSON_TRUSTED_LINE = 1
};

/* The record's bytes last until the next call. */
mr_status mr_json_next_record(mr_json_framer *framer, mr_json_frame *frame, mr_record *record,
                              mr_error *err);

#endif
