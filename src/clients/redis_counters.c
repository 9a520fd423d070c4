/* Counters in Redis, whose library is loaded on first use. */
#include <glib.h>
#include <hiredis/hiredis.h>

#include "base/library.h"
#include "clients/counter.h"

#define FUNCTIONS(X)                                                                               \
    X(redisConnectWithTimeout)                                                                     \
    X(redisSetTimeout)                                                                             \
    X(redisCommandArgv)                                                                            \
    X(freeReplyObject)                                                                             \
    X(redisFree)

enum {
    DEFAULT_PORT = 6379,
    TIMEOUT_SECONDS = 5,
};

static struct {
    FUNCTIONS(MR_LIBRARY_MEMBER)
} hiredis;

typedef struct {
    mr_counters base;
    GUri *url;
    redisContext *context;
} redis_counters;

static int port_of(GUri *url)
{
    return g_uri_get_port(url) > 0 ? g_uri_get_port(url) : DEFAULT_PORT;
}

static void disconnect(redis_counters *self)
{
    if (self->context)
        hiredis.redisFree(g_steal_pointer(&self->context));
}

static mr_status give_up(redis_counters *self, const char *reason, mr_error *err)
{
    mr_fail_service(err, MR_NO_REPLY, "Redis at %s:%d: %s", g_uri_get_host(self->url),
                    port_of(self->url), reason);
    disconnect(self);
    return err->status;
}

/* `words` ends with NULL. `number` may be NULL. */
static mr_status command(redis_counters *self, const char **words, int64_t *number, mr_error *err)
{
    redisReply *reply =
        hiredis.redisCommandArgv(self->context, (int)g_strv_length((char **)words), words, NULL);
    if (!reply)
        return give_up(self, self->context->errstr, err);
    if (number)
        *number = reply->integer;
    mr_status status = reply->type == REDIS_REPLY_ERROR ? give_up(self, reply->str, err) : MR_OK;
    hiredis.freeReplyObject(reply);
    return status;
}

static mr_status log_in(redis_counters *self, mr_error *err)
{
    const char *user = g_uri_get_user(self->url);
    const char *password = g_uri_get_password(self->url);
    const char *path = g_uri_get_path(self->url);
    if (password && user && *user)
        MR_TRY(command(self, (const char *[]){"AUTH", user, password, NULL}, NULL, err));
    else if (password)
        MR_TRY(command(self, (const char *[]){"AUTH", password, NULL}, NULL, err));
    return strlen(path) > 1 ? command(self, (const char *[]){"SELECT", path + 1, NULL}, NULL, err)
                            : MR_OK;
}

static mr_status ensure_connection(redis_counters *self, mr_error *err)
{
    static mr_library library = {"libhiredis.so." G_STRINGIFY(HIREDIS_SONAME),
                                 "redis.url needs hiredis (the package libhiredis0.14)",
                                 FUNCTIONS(MR_LIBRARY_NAME), &hiredis};
    if (self->context)
        return MR_OK;
    MR_TRY(mr_library_load(&library, err));
    struct timeval timeout = {TIMEOUT_SECONDS};
    self->context =
        hiredis.redisConnectWithTimeout(g_uri_get_host(self->url), port_of(self->url), timeout);
    if (!self->context || self->context->err)
        return give_up(self, self->context ? self->context->errstr : "out of memory", err);
    hiredis.redisSetTimeout(self->context, timeout);
    return log_in(self, err);
}

static mr_status raise_count(mr_counters *counters, const char *path, int64_t *count, mr_error *err)
{
    redis_counters *self = (redis_counters *)counters;
    MR_TRY(ensure_connection(self, err));
    return command(self, (const char *[]){"INCR", path, NULL}, count, err);
}

static mr_status forget(mr_counters *counters, const char *path, mr_error *err)
{
    redis_counters *self = (redis_counters *)counters;
    MR_TRY(ensure_connection(self, err));
    return command(self, (const char *[]){"DEL", path, NULL}, NULL, err);
}

static void free_counters(mr_counters *counters)
{
    redis_counters *self = (redis_counters *)counters;
    disconnect(self);
    g_uri_unref(self->url);
    g_free(self);
}

mr_counters *mr_redis_counters_new(const char *url)
{
    g_autoptr(GUri) parsed = g_uri_parse(url, G_URI_FLAGS_HAS_PASSWORD, NULL);
    if (!parsed || !g_str_equal(g_uri_get_scheme(parsed), "redis") || !g_uri_get_host(parsed) ||
        !*g_uri_get_host(parsed))
        return NULL;
    redis_counters *self = g_new(redis_counters, 1);
    *self = (redis_counters){{raise_count, forget, free_counters}, g_steal_pointer(&parsed)};
    return &self->base;
}
