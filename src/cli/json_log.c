/* `--log-format json`. */
#include "cli/cli.h"
#include "document/json_put.h"
#include "millrace/text.h"

void mr_format_log_as_json(mr_buf *line, const mr_log_entry *entry)
{
    int64_t milliseconds = g_get_real_time() / 1000;
    char time[MR_FORMAT_MAX];
    size_t length =
        mr_format_instant(time, milliseconds / 1000, (uint32_t)(milliseconds % 1000) * 1000000);
    mr_buf_put(line, '{');
    mr_json_put_text(line, "time", (mr_str){time, length});
    mr_json_put_string(line, "level", mr_log_level_names[entry->level]);
    mr_json_put_string(line, "logger", entry->logger);
    mr_json_put_string(line, "runId", entry->context.run_id);
    if (entry->context.doc_id.len)
        mr_json_put_text(line, "docId", entry->context.doc_id);
    mr_json_put_text(line, "message", mr_text_trim(entry->message));
    if (entry->report.len)
        mr_json_put(line, "report", entry->report);
    mr_buf_append(line, MR_STR("}\n"));
}
