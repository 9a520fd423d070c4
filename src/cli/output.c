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
    g_autofree char *line = g_strconcat("millrace: ", message, "\n", NULL);
    mr_log_announce(&(mr_log_entry){MR_LOG_ERROR, "Command", mr_str_from(line)});
    return status;
}

void mr_print(mr_buf *text)
{
    (void)fwrite(mr_buf_str(text).ptr, 1, text->len, stdout);
    mr_buf_free(text);
}

void mr_write_wrapped(mr_buf *out, const char *text, size_t indent, size_t width)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    size_t column = indent;
    for (char **word = words; *word; word++) {
        if (word != words && column + 1 + strlen(*word) > width) {
            mr_buf_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (word != words) {
            mr_buf_put(out, ' ');
            column++;
        }
        mr_buf_printf(out, "%s", *word);
        column += strlen(*word);
    }
    mr_buf_put(out, '\n');
}
