/* The engine's side of the log: its level, each thread's context, and the terminal's status line.
 */
#ifndef MR_BASE_LOG_H
#define MR_BASE_LOG_H

#include "millrace/base.h"

typedef struct {
    const char *run_id;
    mr_str doc_id;
} mr_log_context;

extern _Thread_local mr_log_context mr_log_thread;
extern const char *const mr_log_level_names[];

typedef struct {
    mr_log_level level;
    const char *logger;
    mr_str message;
    mr_log_context context;
    mr_str report; /* JSON that says the same as the message, for a format that has a use for it. */
} mr_log_entry;

/* Appends one line. */
typedef void mr_log_format(mr_buf *line, const mr_log_entry *entry);

void mr_log_set_level(mr_log_level level);
/* In place of text for people. Call it before any thread starts. */
void mr_log_set_format(mr_log_format *format);
/* These write whatever the level. */
void mr_log_write(const mr_log_entry *entry);
/* For people, the message as it is: whole lines, with nothing before them. */
void mr_log_announce(const mr_log_entry *entry);
/* Whole lines as they are, in any format. */
void mr_log_print(mr_str lines);
/* Shows one line below the log until the next call; "" removes it. For terminals only. */
void mr_log_set_status(const char *line);
/* Appends text with control characters spelt out, so that data cannot forge a line or drive a
   terminal. */
void mr_append_printable(mr_buf *out, mr_str text);

#endif
