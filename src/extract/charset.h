/* The encodings of text files. */
#ifndef MR_EXTRACT_CHARSET_H
#define MR_EXTRACT_CHARSET_H

#include "extract/extract.h"

/* What a byte-order mark, or the zero bytes of UTF-16, show; else NULL. */
const char *mr_charset_of_unicode(mr_str bytes);
/* What an XML declaration says; else NULL. */
const char *mr_charset_of_xml(mr_extraction *job, mr_str bytes);
/* What the bytes prove, else what the file declares (it can be NULL), else a guess. */
const char *mr_charset_choose(mr_extraction *job, mr_str bytes, const char *declared);
/* Leaves out a byte-order mark. Bytes that are invalid become U+FFFD. */
mr_status mr_charset_decode(mr_extraction *job, mr_str bytes, const char *charset, mr_str *text,
                            mr_error *err);
/* Decodes a file and records its type and encoding. `*text` is empty if it is not wanted. */
mr_status mr_charset_read(mr_extraction *job, const mr_file *file, const char *type,
                          const char *declared, mr_str *text, mr_error *err);

#endif
