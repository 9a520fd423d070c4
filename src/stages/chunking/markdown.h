/* Splitting Markdown by its headings. */
#ifndef MR_CHUNKING_MARKDOWN_H
#define MR_CHUNKING_MARKDOWN_H

#include "stages/chunking/packer.h"

void mr_pack_markdown(mr_packer *packer, mr_str text);

#endif
