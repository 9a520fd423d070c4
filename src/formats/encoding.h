/* Converting an input's text to UTF-8. */
#ifndef MR_FORMATS_ENCODING_H
#define MR_FORMATS_ENCODING_H

#include "millrace/input.h"

bool mr_encoding_is_utf8(const char *encoding);
/* Sets `stream` to give the text of `raw`, which it owns even if this fails. */
mr_status mr_encoding_convert(mr_input *raw, const char *encoding, mr_stream *stream,
                              mr_error *err);
/* Fails, naming the `encoding` setting, if `text` has the NUL bytes of UTF-16 read as UTF-8. */
mr_status mr_encoding_check_nul(mr_str text, mr_error *err);

#endif
