/* The text by which a document is found in the embedded index. */
#ifndef MR_INDEXERS_SQLITE_SEARCH_TEXT_H
#define MR_INDEXERS_SQLITE_SEARCH_TEXT_H

#include "millrace/document.h"

/* Goes between Chinese and Japanese characters, so that each is a word: U+200B. */
#define MR_WORD_BREAK "\xE2\x80\x8B"

/* Every string and number, bytes that are text, and of XML its text and attributes alone. */
void mr_search_text_extract(mr_arena *arena, const mr_value *document, mr_buf *content,
                            mr_buf *labels);
/* Appends text as documents and queries both have it: on one line, with word breaks added. */
void mr_search_text_append(mr_buf *out, mr_str text);

#endif
