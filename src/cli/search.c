/* `search`: hits from the embedded index, for people or as JSON Lines. */
#include "indexers/sqlite/search.h"

#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/cli.h"
#include "millrace/json.h"

enum {
    DEFAULT_HITS = 10
};

static GString *with_marks(mr_str snippet, const char *start, const char *end)
{
    GString *text = g_string_new_len(snippet.ptr, (gssize)snippet.len);
    g_string_replace(text, MR_MATCH_START, start, 0);
    g_string_replace(text, MR_MATCH_END, end, 0);
    return text;
}

static void print_as_json(void *count, const mr_hit *hit)
{
    g_autoptr(GString) snippet = with_marks(hit->snippet, "", "");
    mr_buf out = {0};
    mr_buf_append(&out, MR_STR("{\"id\":"));
    mr_json_write_string(&out, hit->id);
    if (hit->index.len) {
        mr_buf_append(&out, MR_STR(",\"index\":"));
        mr_json_write_string(&out, hit->index);
    }
    mr_buf_printf(&out, ",\"score\":%.6g,\"snippet\":", hit->score);
    mr_json_write_string(&out, (mr_str){snippet->str, snippet->len});
    mr_buf_append(&out, MR_STR(",\"document\":"));
    mr_buf_append(&out, hit->json);
    mr_buf_append(&out, MR_STR("}\n"));
    mr_print(&out);
    ++*(size_t *)count;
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

static void print_as_text(void *count, const mr_hit *hit)
{
    mr_buf out = {0};
    mr_buf_printf(&out, "%2zu. ", ++*(size_t *)count);
    mr_append_printable(&out, hit->id);
    if (hit->index.len) {
        mr_buf_append(&out, MR_STR(" in "));
        mr_append_printable(&out, hit->index);
    }
    mr_buf_printf(&out, "  (%.2f)\n    ", hit->score);
    write_snippet(&out, hit->snippet);
    mr_buf_put(&out, '\n');
    mr_print(&out);
}

int mr_command_search(const mr_invocation *invocation)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 1; i < invocation->operands->len; i++)
        g_string_append_printf(text, "%s ", (const char *)invocation->operands->pdata[i]);
    size_t count = 0;
    mr_query query = {text->str, invocation->limit ? invocation->limit : DEFAULT_HITS,
                      invocation->json ? print_as_json : print_as_text, &count};
    mr_error err;
    if (mr_index_search(invocation->operands->pdata[0], &query, &err) != MR_OK)
        return mr_complain(MR_EXIT_FAILED, "%s", err.message);
    if (count == 0)
        (void)fputs("No matches.\n", stderr);
    return MR_EXIT_OK;
}
