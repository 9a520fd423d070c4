/* Telling kinds of compression apart, and what their readers share. */
#include "formats/packed/packed.h"

#include <inttypes.h>

mr_status mr_allowance_spend(mr_allowance *allowance, uint64_t bytes, mr_error *err)
{
    allowance->given += bytes;
    if (allowance->given <= allowance->most)
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT,
                   "it unpacks to more than the %" PRIu64
                   " bytes that %s allows a file of its size",
                   allowance->most, allowance->setting);
}

mr_status mr_fail_damaged(const char *cause, mr_error *err)
{
    return mr_fail(err, MR_ERR_DOCUMENT, "it is truncated or damaged: %s", cause);
}

mr_status mr_decompress(mr_input *packed, mr_allowance allowance, mr_stream *stream, mr_error *err)
{
    mr_str gzip = MR_STR("\x1F\x8B");
    MR_TRY(mr_input_want(packed, gzip.len, err));
    if (!mr_str_starts_with(mr_input_window(packed), gzip))
        return mr_unfilter(packed, allowance, stream, err);
    *stream = mr_gunzip(packed, allowance);
    return MR_OK;
}
