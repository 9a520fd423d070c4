/* Sending a batch to a Python child, applying its edits, and finding the document that ended it. */
#include <glib.h>

#include "millrace/json.h"
#include "stages/python/python.h"

/* The host holds finished results back for at most this long; the next document is owed it. */
enum {
    HELD_BACK_MS = 50
};

/* It cannot stand in compact JSON. */
#define NEXT_DOCUMENT '\n'

static mr_status remove_field(mr_doc *doc, mr_str name, mr_error *err)
{
    if (!mr_str_equal(name, MR_STR("___children")))
        return mr_doc_remove(doc, name, err);
    mr_doc_set_children(doc, NULL);
    return MR_OK;
}

static mr_status set_field(mr_doc *doc, mr_str name, const mr_value *value, mr_error *err)
{
    if (mr_str_equal(name, MR_STR("___dropped")))
        mr_doc_drop(doc);
    else if (mr_str_equal(name, MR_STR("___skipped")))
        mr_doc_skip(doc);
    else
        return mr_doc_set(doc, name, value, err);
    return MR_OK;
}

static mr_status apply_result(const mr_python *stage, mr_doc *doc, mr_str json, mr_error *err)
{
    if (!json.len)
        return MR_OK;
    mr_arena *arena = mr_doc_arena(doc);
    const mr_value *result;
    mr_json_scan scan = {.max_depth = stage->max_depth + 1};
    if (mr_json_parse(arena, mr_arena_copy(arena, json), &scan, &result, err) != MR_OK)
        return mr_error_prefix(err, "the script's result");
    if (mr_value_kind(result) != MR_ARRAY)
        return mr_fail(err, MR_ERR_DOCUMENT, "%.*s", MR_STR_ARG(mr_value_text(result, arena)));
    const mr_value *removed = mr_value_at(result, 0);
    for (size_t i = 0; i < mr_value_count(removed); i++)
        MR_TRY(remove_field(doc, mr_value_text(mr_value_at(removed, i), arena), err));
    const mr_value *set = mr_value_at(result, 1);
    for (size_t i = 0; i < mr_value_member_count(set); i++)
        MR_TRY(set_field(doc, mr_value_member_name(set, i), mr_value_member_at(set, i), err));
    return MR_OK;
}

/* Runs the documents from `*next` up to `end`, and moves `*next` past those that were answered. */
static mr_status exchange(mr_python *stage, mr_batch *batch, size_t *next, size_t end,
                          mr_error *err)
{
    mr_process *process = stage->child.process;
    int64_t time_limit = stage->timeout ? MIN(stage->timeout, INT32_MAX) + HELD_BACK_MS : 0;
    mr_process_restart_clock(process, time_limit);
    MR_TRY(mr_process_send(process, mr_python_request(stage, batch, *next, end), err));
    while (*next < end) {
        mr_str reply;
        mr_process_restart_clock(process, time_limit);
        MR_TRY(mr_process_receive(process, &reply, err));
        const char *line = reply.ptr;
        const char *reply_end = reply.ptr + reply.len;
        for (const char *stop;
             *next < end && (stop = memchr(line, NEXT_DOCUMENT, (size_t)(reply_end - line)));
             line = stop + 1, ++*next) {
            if (apply_result(stage, mr_batch_doc(batch, *next), mr_str_between(line, stop), err) !=
                MR_OK)
                mr_batch_fail(batch, *next, err);
        }
    }
    return MR_OK;
}

/* When a child is lost, the documents without an answer run singly until one loses another. */
static mr_status run_batch(mr_python *stage, mr_batch *batch, mr_error *err)
{
    size_t count = mr_batch_count(batch);
    bool is_searching = false;
    for (size_t next = 0; next < count;) {
        MR_TRY(mr_python_await_script(stage, err));
        size_t end = is_searching ? next + 1 : count;
        mr_status status = exchange(stage, batch, &next, end, err);
        if (status == MR_OK)
            continue;
        bool timed_out = mr_process_timed_out(stage->child.process);
        mr_python_child_clear(&stage->child);
        if (status != MR_ERR_DOCUMENT)
            return status;
        if (timed_out)
            mr_fail(err, status, "the script took more than %" G_GINT64_FORMAT " ms (timeout)",
                    stage->timeout);
        bool is_found = is_searching || (timed_out && next + 1 == end);
        if (is_found)
            mr_batch_fail(batch, next++, err);
        else
            mr_log(MR_LOG_WARN, stage->child.logger,
                   "Restarting Python, to try each document alone: %s", err->message);
        is_searching = !is_found;
    }
    return MR_OK;
}

void mr_python_submit(void *self, mr_batch *batch)
{
    mr_error err;
    mr_batch_complete(batch, run_batch(self, batch, &err) == MR_OK ? NULL : &err);
}
