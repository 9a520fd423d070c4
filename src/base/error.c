/* Error messages. */
#include <glib.h>
#include <stdarg.h>

#include "millrace/base.h"

/* Messages end up in JSON, so they are UTF-8 whatever they quote and wherever they are cut. */
static void set_message(mr_error *err, const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    const char *end;
    g_strlcpy(err->message, valid, sizeof err->message);
    g_utf8_validate(err->message, -1, &end);
    err->message[end - err->message] = '\0';
}

mr_status mr_fail(mr_error *err, mr_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    set_message(err, message);
    err->status = status;
    return status;
}

mr_status mr_fail_service(mr_error *err, int http_status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    err->http_status = http_status;
    err->retry_after = 0;
    return mr_fail(err, MR_ERR_SERVICE, "%s", message);
}

mr_status mr_error_prefix(mr_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *prefix = g_strdup_vprintf(format, args);
    va_end(args);
    return mr_fail(err, err->status, "%s: %s", prefix, err->message);
}
