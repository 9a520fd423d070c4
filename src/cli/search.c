/* `search`: hits from the embedded index, for people or as JSON Lines. */
#include "indexers/sqlite/search.h"

#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/cli.h"
#include "engine/embedding/query.h"
#include "millrace/json.h"

enum {
    DEEPEST_JSON = 1000,
};

static const char *const modes[] = {
    [MR_SEARCH_KEYWORD] = "keyword", [MR_SEARCH_VECTOR] = "vector", [MR_SEARCH_HYBRID] = "hybrid"};

typedef struct {
    mr_registry *registry;
    mr_job *job; /* That of --config, or NULL. */
    size_t hits;
} session;

static GString *with_marks(mr_str snippet, const char *start, const char *end)
{
    GString *text = g_string_new_len(snippet.ptr, (gssize)snippet.len);
    g_string_replace(text, MR_MATCH_START, start, 0);
    g_string_replace(text, MR_MATCH_END, end, 0);
    return text;
}

static void print_as_json(void *data, const mr_hit *hit)
{
    g_autoptr(GString) snippet = with_marks(hit->snippet, "", "");
    mr_buf out = {0};
    mr_buf_append(&out, MR_STR("{\"id\":"));
    mr_json_write_string(&out, hit->id);
    if (hit->index.len) {
        mr_buf_append(&out, MR_STR(",\"index\":"));
        mr_json_write_string(&out, hit->index);
    }
    if (hit->child.len) {
        mr_buf_append(&out, MR_STR(",\"child\":"));
        mr_json_write_string(&out, hit->child);
    }
    mr_buf_printf(&out, ",\"score\":%.6g,\"snippet\":", hit->score);
    mr_json_write_string(&out, (mr_str){snippet->str, snippet->len});
    mr_buf_append(&out, MR_STR(",\"document\":"));
    mr_buf_append(&out, hit->json);
    mr_buf_append(&out, MR_STR("}\n"));
    mr_print(&out);
    ((session *)data)->hits++;
}

static void write_snippet(mr_buf *out, mr_str snippet)
{
    bool in_bold = isatty(STDOUT_FILENO) && !g_getenv("NO_COLOR");
    const char *end = snippet.ptr + snippet.len;
    for (const char *p = snippet.ptr; p < end; p++) {
        size_t plain = strcspn(p, MR_MATCH_START MR_MATCH_END);
        mr_append_printable(out, (mr_str){p, plain});
        p += plain;
        if (*p == *MR_MATCH_START)
            mr_buf_append(out, in_bold ? MR_STR("\033[1m") : MR_STR("["));
        else if (*p == *MR_MATCH_END)
            mr_buf_append(out, in_bold ? MR_STR("\033[0m") : MR_STR("]"));
    }
}

/* The id of a file's document is a hash, which tells a reader nothing. */
static void write_file_path(mr_buf *out, mr_str json)
{
    mr_arena *arena = mr_arena_new();
    mr_doc *doc;
    if (mr_json_parse_doc(arena, json, &(mr_json_scan){DEEPEST_JSON}, &doc, &(mr_error){0}) ==
            MR_OK &&
        mr_doc_first(doc, MR_STR("file_path"))) {
        mr_buf_append(out, MR_STR("  "));
        mr_append_printable(out, mr_doc_text(doc, MR_STR("file_path")));
    }
    mr_arena_free(arena);
}

static void print_as_text(void *data, const mr_hit *hit)
{
    mr_buf out = {0};
    mr_buf_printf(&out, "%2zu. ", ++((session *)data)->hits);
    mr_append_printable(&out, hit->id);
    if (hit->index.len) {
        mr_buf_append(&out, MR_STR(" in "));
        mr_append_printable(&out, hit->index);
    }
    if (hit->child.len) {
        mr_buf_append(&out, MR_STR(", child "));
        mr_append_printable(&out, hit->child);
    }
    mr_buf_printf(&out, "  (%.2f)", hit->score);
    write_file_path(&out, hit->json);
    mr_buf_append(&out, MR_STR("\n    "));
    write_snippet(&out, hit->snippet);
    mr_buf_put(&out, '\n');
    mr_print(&out);
}

static mr_status embed(void *data, const mr_embedded_field *field, mr_embed_text *text,
                       mr_arena *arena, mr_error *err)
{
    const session *s = data;
    mr_status status = s->job ? mr_embed_query_in_job(s->job, field, text, arena, err)
                              : mr_embed_query(s->registry, field, text, arena, err);
    if (status == MR_OK)
        return MR_OK;
    return mr_error_prefix(err, "cannot embed the query (%s--mode keyword needs no model)",
                           s->job ? "" : "--config gives the stage its key and other settings; ");
}

static int search(const mr_invocation *invocation, mr_search_mode mode, session *s)
{
    g_autoptr(GString) typed = g_string_new(NULL);
    for (guint i = 1; i < invocation->operands->len; i++)
        g_string_append_printf(typed, "%s ", (const char *)invocation->operands->pdata[i]);
    g_autofree char *text = g_utf8_make_valid(typed->str, -1);
    mr_query query = {
        text, invocation->limit, mode, embed, invocation->json ? print_as_json : print_as_text, s};
    mr_error err;
    if (mr_index_search(invocation->operands->pdata[0], &query, &err) != MR_OK)
        return mr_complain(MR_EXIT_FAILED, "%s", err.message);
    if (s->hits == 0)
        (void)fputs("No matches.\n", stderr);
    return MR_EXIT_OK;
}

int mr_command_search(const mr_invocation *invocation)
{
    mr_search_mode mode = MR_SEARCH_KEYWORD;
    while (mode < MR_SEARCH_ANY && g_strcmp0(invocation->mode, modes[mode]) != 0)
        mode++;
    session s = {invocation->registry};
    if (invocation->config_path)
        s.job = mr_job_load(s.registry, invocation->config_path, (mr_str_list){0});
    int status =
        !s.job || mr_report_problems(s.job) ? search(invocation, mode, &s) : MR_EXIT_FAILED;
    if (s.job)
        mr_job_free(s.job);
    return status;
}
