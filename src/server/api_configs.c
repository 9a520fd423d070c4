/* /v1/config */
#include <inttypes.h>

#include "document/json_put.h"
#include "server/api.h"
#include "server/reports.h"

enum {
    DEFAULT_PREVIEWED = 3,
    MOST_PREVIEWED = 20,
};

static void refuse_unknown(const mr_call *call)
{
    mr_web_refuse(call->reply, 404, "There is no config with the id '%s'.", call->id);
}

void mr_api_create_config(const mr_call *call)
{
    if (!mr_call_has_type(call, (const char *[]){"application/json", "application/hocon", NULL}))
        return;
    mr_web_reply *reply = call->reply;
    g_autofree char *id = g_uuid_string_random();
    mr_config_source source = {.text = call->request->body};
    mr_str why;
    if (mr_configs_add(call->server->configs, id, source, call->arena, &why)) {
        mr_buf_printf(&reply->body, "{\"configId\":\"%s\"}", id);
        return;
    }
    /* Lucille's clients expect this one error as text. */
    reply->status = 400;
    reply->type = "text/plain; charset=utf-8";
    mr_buf_printf(&reply->body, "Invalid configuration provided: %.*s\n", MR_STR_ARG(why));
}

void mr_api_list_configs(const mr_call *call)
{
    mr_configs_write_all(call->server->configs, &call->reply->body);
}

void mr_api_get_config(const mr_call *call)
{
    if (!mr_configs_write(call->server->configs, call->id, &call->reply->body))
        refuse_unknown(call);
}

void mr_api_delete_config(const mr_call *call)
{
    if (!mr_configs_remove(call->server->configs, call->id))
        refuse_unknown(call);
}

/* A plugin may print lines of its own among them. */
static void put_steps(mr_buf *out, mr_str output, mr_arena *arena)
{
    mr_json_put_open(out, "steps", '[');
    for (const char *at = output.ptr, *end = at + output.len; at < end;) {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        mr_str line = mr_str_between(at, line_end ? line_end : end);
        if (mr_member_of(mr_parse_whole(arena, line), "step"))
            mr_json_put(out, NULL, line);
        at += line.len + 1;
    }
    mr_buf_put(out, ']');
}

void mr_api_preview(const mr_call *call)
{
    int64_t limit = DEFAULT_PREVIEWED;
    mr_config_source source;
    if (!mr_call_number(call, "limit", 1, MOST_PREVIEWED, &limit))
        return;
    if (!mr_configs_find(call->server->configs, call->id, call->arena, &source)) {
        refuse_unknown(call);
        return;
    }
    const char *words[] = {"preview", "--json", "--limit",
                           mr_arena_printf(call->arena, "%" PRId64, limit).ptr, NULL};
    mr_command_result result = mr_launcher_ask(&call->server->launcher, source, words, call->arena);
    mr_buf *out = &call->reply->body;
    mr_buf_put(out, '{');
    put_steps(out, result.output, call->arena);
    if (!result.has_succeeded)
        mr_json_put_text(out, "error", result.complaints);
    mr_buf_put(out, '}');
}
