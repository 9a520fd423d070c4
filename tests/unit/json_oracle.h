/* simdjson, as a second opinion on what is JSON. */
#ifndef MR_TESTS_JSON_ORACLE_H
#define MR_TESTS_JSON_ORACLE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The text as simdjson writes it again, to be freed; NULL if it refuses the text. */
char *json_oracle_rewrite(const char *text, size_t length);

#ifdef __cplusplus
}
#endif

#endif
