#include "engine/replay.h"

#include <errno.h>
#include <glib/gstdio.h>

#include "config/location.h"
#include "document/document.h"
#include "engine/lane/publisher.h"
#include "millrace/json.h"
#include "millrace/text.h"

#define NEW_LETTERS_SUFFIX ".replaying"

typedef struct {
    const mr_job *job;
    const mr_connector_plan *connector;
    const char *path;
    bool is_in_place;
} replay;

static mr_status cannot_read(const char *path, mr_error *err)
{
    return mr_fail(err, MR_ERR_FATAL, "cannot read %s: %s", path, g_strerror(errno));
}

/* The first connector also answers for letters that name no connector of this config. */
static bool is_mine(const replay *self, mr_str connector, bool *is_known)
{
    const mr_job *job = self->job;
    for (size_t i = 0; i < job->connector_count; i++) {
        if ((*is_known = mr_str_equal(job->connectors[i].name, connector)))
            return &job->connectors[i] == self->connector;
    }
    *is_known = job->connector_count == 1;
    return self->connector == job->connectors;
}

mr_status mr_replay_find_entry(const mr_pipeline_plan *pipeline, mr_doc *letter, uint32_t *stage,
                               mr_error *err)
{
    mr_str name = mr_doc_text(letter, MR_STR("resumeAt"));
    *stage = mr_str_equal(mr_doc_text(letter, MR_STR("phase")), MR_STR("indexer"))
                 ? (uint32_t)pipeline->stage_count
                 : 0;
    while (name.ptr && *stage < pipeline->stage_count &&
           !mr_str_equal(pipeline->stages[*stage].name, name))
        ++*stage;
    if (name.ptr && *stage == pipeline->stage_count)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "it resumes at stage '%.*s', which the pipeline no longer has",
                       MR_STR_ARG(name));
    return MR_OK;
}

static mr_status open_letter(const replay *self, mr_doc *letter, bool is_known, mr_doc **doc,
                             mr_error *err)
{
    const mr_value *object = mr_doc_get(letter, MR_STR("document"));
    if (mr_value_as_int(mr_doc_get(letter, MR_STR("version"))) != MR_DEAD_LETTER_VERSION)
        return mr_fail(err, MR_ERR_DOCUMENT, "this is not a dead letter of format version %d",
                       MR_DEAD_LETTER_VERSION);
    if (!is_known)
        return mr_fail(err, MR_ERR_DOCUMENT, "the config has no connector '%.*s' with a pipeline",
                       MR_STR_ARG(mr_doc_text(letter, MR_STR("connector"))));
    if (!object)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "this record never became a document; mend its source and run that again");
    MR_TRY(mr_doc_from_object(letter->arena, object, doc, err));
    return mr_replay_find_entry(self->connector->pipeline, letter, &(*doc)->first_stage, err);
}

/* What cannot be replayed is kept as it was written. */
static mr_status keep(const replay *self, const mr_record *record, mr_publisher *publisher,
                      mr_error *err)
{
    mr_failure failure = {.phase = "source",
                          .source = self->path,
                          .line = record->line,
                          .cause = err->message,
                          .letter = record->bytes};
    return publisher->failure(publisher, &failure, err);
}

static mr_status decode_letter(const void *state, void **local, const mr_record *record,
                               mr_publisher *publisher, mr_error *err)
{
    const replay *self = state;
    mr_json_scan scan = {.max_depth = 2 * (size_t)self->job->settings.limits.max_depth + 1};
    mr_doc *letter = NULL;
    mr_doc *doc = NULL;
    bool is_known;
    mr_status status =
        mr_json_parse_doc(mr_publisher_arena(publisher), record->bytes, &scan, &letter, err);
    if (status == MR_OK && scan.offset < record->bytes.len)
        status = mr_fail(err, MR_ERR_DOCUMENT, "text follows the dead letter");
    if (!is_mine(self, status == MR_OK ? mr_doc_text(letter, MR_STR("connector")) : MR_STR_NONE,
                 &is_known))
        return MR_OK;
    if (status != MR_OK || open_letter(self, letter, is_known, &doc, err) != MR_OK)
        return keep(self, record, publisher, err);
    return mr_publish(publisher, doc, err);
}

static mr_status read_letters(void *argument, mr_run *run, mr_publisher *publisher, mr_error *err)
{
    static const mr_decoder decoder = {decode_letter};
    replay *self = argument;
    FILE *file = fopen(self->path, "re");
    if (!file)
        return cannot_read(self->path, err);
    mr_source *source = mr_source_open(publisher, self->path, &decoder, self);
    mr_status status = MR_OK;
    char *line = NULL;
    size_t capacity = 0;
    mr_record record = {.line = 1};
    for (ssize_t length; status == MR_OK && (length = getline(&line, &capacity, file)) >= 0;
         record.line++) {
        record.bytes = mr_text_trim(mr_without_byte_order_mark((mr_str){line, (size_t)length}));
        if (record.line == 1 && memchr(line, '\0', (size_t)length))
            status = mr_fail(err, MR_ERR_FATAL,
                             "%s holds NUL bytes, as UTF-16 and compressed "
                             "files do; save it as UTF-8 text",
                             self->path);
        else if (record.bytes.len)
            status = mr_publish_record(publisher, source, &record, err);
    }
    if (status == MR_OK && ferror(file))
        status = cannot_read(self->path, err);
    free(line);
    mr_source_close(source);
    (void)fclose(file);
    return status;
}

static bool is_same_file(const char *path, const GStatBuf *file)
{
    GStatBuf other;
    return path && g_stat(path, &other) == 0 && other.st_dev == file->st_dev &&
           other.st_ino == file->st_ino;
}

mr_status mr_replay_plan(mr_job *job, const char *path, mr_error *err)
{
    static const mr_connector_def reader = {.component = {MR_CONNECTOR_ABI, .name = "Replay"},
                                            .execute = read_letters};
    mr_arena *arena = job->workspace.arena;
    GStatBuf file;
    if (g_stat(path, &file) != 0)
        return cannot_read(path, err);
    bool is_in_place = is_same_file(job->dead_letter_path, &file);
    if (is_in_place) {
        job->dead_letter_path = mr_arena_printf(arena, "%s" NEW_LETTERS_SUFFIX, path).ptr;
        g_unlink(job->dead_letter_path);
    }
    size_t count = 0;
    for (size_t i = 0; i < job->connector_count; i++) {
        const mr_connector_plan old = job->connectors[i];
        if (!old.pipeline)
            continue;
        replay *self = mr_arena_alloc(arena, sizeof *self);
        *self = (replay){job, &job->connectors[count], path, is_in_place};
        job->connectors[count++] =
            (mr_connector_plan){&reader, self, .name = old.name, .pipeline = old.pipeline};
    }
    job->connector_count = count;
    job->is_replay = true;
    return count ? MR_OK
                 : mr_fail(err, MR_ERR_CONFIG,
                           "the config has no connector with a pipeline to replay into");
}

mr_status mr_replay_finish(mr_run *run, mr_error *err)
{
    const replay *self = run->job->connectors[0].self;
    mr_dead_letters *letters = &run->dead_letters;
    if (!self->is_in_place)
        return MR_OK;
    bool got_through = run->results[run->job->connector_count - 1].state == MR_CONNECTOR_COMPLETE;
    if (!got_through)
        g_unlink(letters->path);
    else if ((letters->was_used ? g_rename(letters->path, self->path) : g_unlink(self->path)) != 0)
        return mr_fail(err, MR_ERR_FATAL, "cannot replace %s: %s", self->path, g_strerror(errno));
    letters->was_used |= !got_through;
    g_free(letters->path);
    letters->path = g_strdup(self->path);
    return MR_OK;
}
