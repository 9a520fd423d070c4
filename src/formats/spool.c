/* Copying an input to a temporary file. */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

#include "millrace/input.h"

static mr_status fail_to_write(mr_error *err)
{
    return mr_fail(err, MR_ERR_DOCUMENT, "cannot copy it to %s (TMPDIR): %s", g_get_tmp_dir(),
                   g_strerror(errno));
}

static mr_status copy(mr_input *input, int descriptor, mr_error *err)
{
    for (;;) {
        MR_TRY(mr_input_want(input, 1, err));
        mr_str bytes = mr_input_window(input);
        if (!bytes.len)
            return MR_OK;
        ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, bytes.ptr, bytes.len));
        if (count < 0)
            return fail_to_write(err);
        mr_input_consume(input, (size_t)count);
    }
}

mr_status mr_input_spool(mr_input *input, int *descriptor, mr_error *err)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "millrace-XXXXXX", NULL);
    if ((*descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600)) < 0)
        return fail_to_write(err);
    unlink(path);
    mr_status status = copy(input, *descriptor, err);
    if (status != MR_OK) {
        close(*descriptor);
        *descriptor = -1;
    }
    return status;
}
