/* The log, on standard error. */
#include "base/log.h"

#include <glib.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#define ERASE_LINE "\r\033[K"

_Thread_local mr_log_context mr_log_thread;
const char *const mr_log_level_names[] = {"TRACE", "DEBUG", "INFO", "WARN", "ERROR", NULL};

static _Atomic mr_log_level threshold = MR_LOG_INFO;
static mr_log_format *chosen_format;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char status[256];

void mr_log_set_level(mr_log_level level)
{
    threshold = level;
}

void mr_log_set_format(mr_log_format *format)
{
    chosen_format = format;
}

void mr_append_printable(mr_buf *out, mr_str text)
{
    for (size_t i = 0; i < text.len; i++) {
        uint8_t byte = (uint8_t)text.ptr[i];
        uint8_t next = i + 1 < text.len ? (uint8_t)text.ptr[i + 1] : 0;
        if (byte == 0xC2 && next >= 0x80 && next < 0xA0)
            mr_buf_printf(out, "\\u%04X", (uint8_t)text.ptr[++i]);
        else if (byte == '\n')
            mr_buf_append(out, MR_STR("\\n"));
        else if ((byte < 0x20 && byte != '\t') || byte == 0x7F)
            mr_buf_printf(out, "\\x%02X", byte);
        else
            mr_buf_put(out, (char)byte);
    }
}

void mr_log_print(mr_str lines)
{
    pthread_mutex_lock(&lock);
    (void)fprintf(stderr, "%s%.*s%s", *status ? ERASE_LINE : "", MR_STR_ARG(lines), status);
    pthread_mutex_unlock(&lock);
}

void mr_log_set_status(const char *line)
{
    pthread_mutex_lock(&lock);
    if (*status || *line)
        (void)fprintf(stderr, ERASE_LINE "%s", line);
    g_strlcpy(status, line, sizeof status);
    pthread_mutex_unlock(&lock);
}

static void append_time(mr_buf *line)
{
    enum {
        ROOM = 32
    };
    time_t now = time(NULL);
    struct tm local;
    localtime_r(&now, &local);
    line->len += strftime(mr_buf_reserve(line, ROOM), ROOM, "%y/%m/%d %H:%M:%S", &local);
}

static void format_as_text(mr_buf *line, const mr_log_entry *entry)
{
    const mr_log_context *context = &entry->context;
    append_time(line);
    mr_buf_printf(line, " %s ", context->run_id ? context->run_id : "-");
    mr_append_printable(line, context->doc_id.len ? context->doc_id : MR_STR("-"));
    mr_buf_printf(line, " %s %s: ", mr_log_level_names[entry->level], entry->logger);
    mr_append_printable(line, entry->message);
    mr_buf_put(line, '\n');
}

void mr_log_write(const mr_log_entry *entry)
{
    mr_buf line = {0};
    (chosen_format ? chosen_format : format_as_text)(&line, entry);
    mr_log_print(mr_buf_str(&line));
    mr_buf_free(&line);
}

void mr_log_announce(const mr_log_entry *entry)
{
    if (!chosen_format)
        mr_log_print(entry->message);
    else if (entry->message.len)
        mr_log_write(entry);
}

void mr_log(mr_log_level level, const char *logger, const char *format, ...)
{
    if (level < threshold)
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    mr_log_write(&(mr_log_entry){level, logger, mr_str_from(message), mr_log_thread});
}
