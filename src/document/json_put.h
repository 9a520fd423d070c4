/* Writing JSON piece by piece, for reports and replies. Each call adds the comma that it needs,
   and a NULL `key` makes an item of a list. */
#ifndef MR_DOCUMENT_JSON_PUT_H
#define MR_DOCUMENT_JSON_PUT_H

#include "millrace/json.h"

/* `json` is a whole value, or the "{" or "[" of one that the caller goes on with and closes. */
void mr_json_put(mr_buf *out, const char *key, mr_str json);
void mr_json_put_open(mr_buf *out, const char *key, char bracket);
/* Bytes that are not UTF-8 become U+FFFD. Absent text is left out, with its key. */
void mr_json_put_text(mr_buf *out, const char *key, mr_str text);
void mr_json_put_string(mr_buf *out, const char *key, const char *text);
void mr_json_put_count(mr_buf *out, const char *key, uint64_t count);
/* With at most six decimals. */
void mr_json_put_number(mr_buf *out, const char *key, double number);
void mr_json_put_bool(mr_buf *out, const char *key, bool truth);

#endif
