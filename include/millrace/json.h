/* Reading and writing JSON (RFC 8259, UTF-8). Results borrow from the text they were read from. */
#ifndef MILLRACE_JSON_H
#define MILLRACE_JSON_H

#include "millrace/document.h"

typedef struct {
    size_t max_depth; /* In: the deepest nesting to accept. */
    size_t offset;    /* Out: where the value and the white space after it end, or the fault is. */
} mr_json_scan;

/*
 * Both validate the first value of `text`, and fail with MR_ERR_DOCUMENT if it is malformed or
 * any of `text` is not UTF-8. What follows the value is the caller's business: see `offset`.
 */
MR_API mr_status mr_json_parse(mr_arena *arena, mr_str text, mr_json_scan *scan,
                               const mr_value **value, mr_error *err);
/* The value must be an object. Its fields stay in wire form, reserved ones included, and the
   document has no id until mr_doc_set_id gives it one. */
MR_API mr_status mr_json_parse_doc(mr_arena *arena, mr_str text, mr_json_scan *scan, mr_doc **doc,
                                   mr_error *err);

/* All of these append compact JSON. */
MR_API void mr_json_write_string(mr_buf *out, mr_str text);
MR_API void mr_json_write_value(mr_buf *out, const mr_value *value);
MR_API void mr_json_write_doc(mr_buf *out, const mr_doc *doc);
/* One field's value, or null if it is missing. One in wire form is not decoded. */
MR_API void mr_json_write_field(mr_buf *out, const mr_doc *doc, mr_str name);

#endif
