/* Writing dead letters, and their file. */
#include "engine/dead_letter.h"

#include <errno.h>

#include "config/location.h"
#include "document/json_put.h"
#include "engine/job/job.h"
#include "millrace/text.h"

static void write_route(mr_buf *out, const mr_route *route)
{
    static const char *const kinds[] = {[MR_OP_WRITE] = "write",
                                        [MR_OP_DELETE] = "delete",
                                        [MR_OP_DELETE_BY_FIELD] = "deleteByField"};
    mr_json_put_text(out, "operation", mr_str_from(kinds[route->kind]));
    mr_json_put_text(out, "index", route->index);
    mr_json_put_text(out, "field", route->field);
    mr_json_put_text(out, "value", route->value);
}

static void write_record(mr_buf *out, mr_str record)
{
    mr_json_put_text(out, "record", record);
    if (mr_utf8_valid_prefix(record) < record.len) {
        mr_buf_append(out, MR_STR(",\"recordBase64\":\""));
        mr_base64_append(out, record);
        mr_buf_put(out, '"');
    }
}

void mr_failure_write_letter(mr_buf *out, const char *run_id, mr_str connector,
                             const mr_failure *failure)
{
    if (failure->letter.ptr) {
        mr_buf_append(out, failure->letter);
        mr_buf_put(out, '\n');
        return;
    }
    mr_buf_printf(out, "{\"version\":%d,\"phase\":\"%s\"", MR_DEAD_LETTER_VERSION, failure->phase);
    mr_json_put_string(out, "runId", run_id);
    mr_json_put_text(out, "connector", connector);
    mr_json_put_text(out, "source", mr_str_from(failure->source));
    if (failure->line)
        mr_json_put_count(out, "line", failure->line);
    mr_json_put_text(out, "stage", failure->stage);
    mr_json_put_text(out, "resumeAt", failure->resume_at);
    mr_json_put_text(out, "id", failure->id);
    if (failure->route)
        write_route(out, failure->route);
    mr_json_put_text(out, "error", mr_str_from(failure->cause));
    if (failure->record.ptr)
        write_record(out, failure->record);
    if (failure->doc || failure->json.len)
        mr_buf_append(out, MR_STR(",\"document\":"));
    if (failure->doc)
        mr_json_write_doc(out, failure->doc);
    mr_buf_append(out, failure->json);
    mr_buf_append(out, MR_STR("}\n"));
}

void mr_failure_describe(mr_buf *out, const mr_failure *failure)
{
    if (failure->source && failure->line)
        mr_buf_printf(out, "%s:%" G_GUINT64_FORMAT ": ", failure->source, failure->line);
    else if (failure->source)
        mr_buf_printf(out, "%s: ", failure->source);
    if (failure->stage.ptr)
        mr_buf_printf(out, "stage '%.*s': ", MR_STR_ARG(failure->stage));
    mr_buf_append(out, mr_str_from(failure->cause));
}

void mr_dead_letters_init(mr_dead_letters *letters, const char *path, const char *run_id)
{
    *letters = (mr_dead_letters){
        .path = path ? g_strdup(path) : g_strdup_printf(MR_DEAD_LETTER_FOLDER "/%s.jsonl", run_id)};
    char *here = path ? NULL : realpath(".", NULL);
    if (here)
        letters->real_folder = g_build_filename(here, MR_DEAD_LETTER_FOLDER "/", NULL);
    free(here);
}

void mr_dead_letters_clear(mr_dead_letters *letters)
{
    if (letters->file)
        (void)fclose(letters->file);
    g_free(letters->path);
    g_free(letters->real_folder);
}

bool mr_dead_letters_own(const mr_dead_letters *letters, const char *real_path)
{
    if (!letters->real_folder || !g_str_has_prefix(real_path, letters->real_folder) ||
        !g_str_has_suffix(real_path, ".jsonl"))
        return false;
    const char *name = real_path + strlen(letters->real_folder);
    g_autofree char *stem = g_strndup(name, strlen(name) - strlen(".jsonl"));
    return g_uuid_string_is_valid(stem);
}

static mr_status cannot_write(const mr_dead_letters *letters, mr_error *err)
{
    return mr_fail(err, MR_ERR_FATAL, "cannot write failed documents to %s (deadLetter.path): %s",
                   letters->path, g_strerror(errno));
}

mr_status mr_dead_letters_add(mr_dead_letters *letters, mr_str letter, mr_error *err)
{
    if (!letters->file) {
        g_autofree char *folder = g_path_get_dirname(letters->path);
        if (g_mkdir_with_parents(folder, 0777) != 0 ||
            !(letters->file = fopen(letters->path, "ae")) ||
            (mr_location_lacks_line_end(letters->path) && fputc('\n', letters->file) == EOF))
            return cannot_write(letters, err);
    }
    return fwrite(letter.ptr, letter.len, 1, letters->file) == 1 ? MR_OK
                                                                 : cannot_write(letters, err);
}

mr_status mr_dead_letters_flush(mr_dead_letters *letters, mr_error *err)
{
    if (fflush(letters->file) != 0)
        return cannot_write(letters, err);
    letters->was_used = true;
    return MR_OK;
}
