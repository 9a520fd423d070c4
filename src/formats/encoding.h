/* Converting an input's text to UTF-8. */
#ifndef MR_FORMATS_ENCODING_H
#define MR_FORMATS_ENCODING_H

#include "millrace/input.h"

#define MR_BYTE_ORDER_MARK MR_STR("\xEF\xBB\xBF")
/* How the `._name` files start that macOS keeps a file's attributes in. */
#define MR_APPLE_DOUBLE MR_STR("\0\5\x16\7")

bool mr_encoding_is_utf8(const char *encoding);
/* Sets `stream` to give the text of `raw`, which it owns even if this fails. */
mr_status mr_encoding_convert(mr_input *raw, const char *encoding, mr_stream *stream,
                              mr_error *err);
/* Fails if the first four bytes of a file show that it is not UTF-8 text, saying what it is. */
mr_status mr_encoding_check_start(mr_str bytes, mr_error *err);
/* Fails, naming the `encoding` setting, if `text` has the NUL bytes of UTF-16 read as UTF-8. */
mr_status mr_encoding_check_nul(mr_str text, mr_error *err);

#endif
