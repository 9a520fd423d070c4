/* /v1/run/{}/failures: a page of a run's dead letters, read from their file. */
#include <errno.h>
#include <stdlib.h>

#include "document/json_put.h"
#include "server/api.h"
#include "server/reports.h"

enum {
    DEFAULT_LETTERS = 100,
    MOST_LETTERS = 1000,
    PAGE_BYTES = 8 << 20, /* A page ends with the letter that passes this. */
};

typedef struct {
    const char *run_id; /* Runs may share a file. */
    const char *cause;
    int64_t limit;
    int64_t offset;
} selection;

static const char *string_of(const mr_value *letter, const char *key, mr_arena *arena)
{
    return mr_arena_copy(arena, mr_text_of(letter, key, arena)).ptr;
}

static bool is_selected(const selection *wanted, mr_str line, mr_arena *arena)
{
    if (!memmem(line.ptr, line.len, wanted->run_id, strlen(wanted->run_id)))
        return false;
    const mr_value *letter = mr_parse_whole(arena, line);
    if (!g_str_equal(string_of(letter, "runId", arena), wanted->run_id))
        return false;
    mr_failure failure = {.phase = string_of(letter, "phase", arena),
                          .stage = mr_text_of(letter, "stage", arena),
                          .cause = string_of(letter, "error", arena)};
    return !wanted->cause || g_str_equal(mr_cause_key_of(&failure).text, wanted->cause);
}

/* Returns where the next page starts, or -1 if there is none yet. */
static int64_t put_letters(mr_buf *out, FILE *file, selection wanted)
{
    mr_arena *arena = mr_arena_new();
    char *line = NULL;
    size_t capacity = 0;
    int64_t next = -1;
    for (ssize_t length; next < 0 && (length = getline(&line, &capacity, file)) > 0;
         wanted.offset += length) {
        mr_str letter = {line, (size_t)length - 1};
        mr_arena_reset(arena);
        /* Without its line end, it is still being written. */
        if (line[letter.len] != '\n' || !is_selected(&wanted, letter, arena))
            continue;
        if (wanted.limit-- > 0 && out->len < PAGE_BYTES)
            mr_json_put(out, NULL, letter);
        else
            next = wanted.offset;
    }
    free(line);
    mr_arena_free(arena);
    return next;
}

static void put_page(const mr_call *call, const char *path, bool has_failures, selection wanted)
{
    mr_buf *out = &call->reply->body;
    bool is_file = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    FILE *file = is_file ? fopen(path, "re") : NULL;
    if (!file && has_failures) {
        mr_web_refuse(call->reply, 410, "The dead letters cannot be read from %s: %s.", path,
                      is_file ? g_strerror(errno) : "there is no such file");
        return;
    }
    mr_buf_append(out, MR_STR("{\"failures\":["));
    int64_t next =
        file && fseeko(file, wanted.offset, SEEK_SET) == 0 ? put_letters(out, file, wanted) : -1;
    mr_buf_put(out, ']');
    if (next >= 0)
        mr_json_put_count(out, "next", (uint64_t)next);
    mr_buf_put(out, '}');
    if (file)
        (void)fclose(file);
}

void mr_api_list_failures(const mr_call *call)
{
    selection wanted = {call->id, mr_web_parameter(call->request, "cause"), DEFAULT_LETTERS};
    if (!mr_call_number(call, "limit", 1, MOST_LETTERS, &wanted.limit) ||
        !mr_call_number(call, "from", 0, INT64_MAX, &wanted.offset))
        return;
    const mr_served_run *run = mr_call_lock_run(call);
    if (!run)
        return;
    const char *path = mr_arena_copy(call->arena, mr_str_from(run->dead_letter_path)).ptr;
    bool has_failures = run->failed > 0;
    pthread_mutex_unlock(&call->server->runs.lock);
    put_page(call, path, has_failures, wanted);
}
