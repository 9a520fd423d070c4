/* What the users of poppler's programs share. */
#ifndef MR_FORMATS_PDF_H
#define MR_FORMATS_PDF_H

#include "millrace/process.h"

/* Fails if the file is truncated. Poppler would give the pages that are left, without a word. */
mr_status mr_pdf_check_whole(mr_str bytes, mr_error *err);
/* mr_process_run, with plain words for a missing program and for a password. */
mr_status mr_pdf_run(const mr_process_spec *spec, mr_buf *output, mr_error *err);

#endif
