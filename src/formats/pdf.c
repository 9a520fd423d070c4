#include "formats/pdf.h"

mr_status mr_pdf_check_whole(mr_str bytes, mr_error *err)
{
    /* Rubbish may follow the marker, but an object may not. */
    for (size_t at = bytes.len; at-- > 0;) {
        mr_str rest = {bytes.ptr + at, bytes.len - at};
        if (mr_str_starts_with(rest, MR_STR("%%EOF")) ||
            mr_str_starts_with(rest, MR_STR("startxref")))
            return MR_OK;
        if (mr_str_starts_with(rest, MR_STR(" obj")))
            break;
    }
    return mr_fail(err, MR_ERR_DOCUMENT, "the PDF is truncated: it has no end marker");
}

mr_status mr_pdf_run(const mr_process_spec *spec, mr_buf *output, mr_error *err)
{
    mr_status status = mr_process_run(spec, output, err);
    if (status == MR_ERR_FATAL)
        return mr_error_prefix(err, "PDF needs the package poppler-utils");
    if (status == MR_ERR_DOCUMENT && strstr(err->message, "Incorrect password"))
        return mr_fail(err, status, "it is an encrypted PDF, which needs a password");
    return status;
}
