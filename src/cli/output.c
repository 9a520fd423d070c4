/* What the commands print with. */
#include <stdarg.h>
#include <stdio.h>

#include "cli/cli.h"

int mr_complain(int status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    (void)fprintf(stderr, "millrace: %s\n", message);
    return status;
}

void mr_print(mr_buf *text)
{
    (void)fwrite(mr_buf_str(text).ptr, 1, text->len, stdout);
    mr_buf_free(text);
}
