/* Counters as Lucille keeps them: persistent nodes that hold a big-endian 32-bit number. */
#include <glib.h>

#include "clients/counter.h"
#include "clients/zookeeper.h"

enum {
    SESSION_MILLISECONDS = 10000
};

typedef struct {
    mr_counters base;
    const char *address;
    zhandle_t *session;
} zookeeper_counters;

static int create(zhandle_t *session, const char *path, const uint32_t *value)
{
    struct ACL_vector open_to_all = {1, &(struct ACL){0x1f, {"world", "anyone"}}};
    const char *bytes = (const char *)value;
    int length = value ? (int)sizeof *value : -1;
    int code = mr_zookeeper.zoo_create(session, path, bytes, length, &open_to_all, 0, NULL, 0);
    const char *slash = strrchr(path, '/');
    if (code != ZNONODE || slash == path)
        return code;
    g_autofree char *parent = g_strndup(path, (size_t)(slash - path));
    code = create(session, parent, NULL);
    return code == ZOK || code == ZNODEEXISTS
               ? mr_zookeeper.zoo_create(session, path, bytes, length, &open_to_all, 0, NULL, 0)
               : code;
}

/* A record belongs to one consumer at a time, so nobody else writes its node. */
static int add_one(zhandle_t *session, const char *path, int64_t *count)
{
    uint32_t value = GUINT32_TO_BE(1);
    int length = sizeof value;
    *count = 1;
    int code = create(session, path, &value);
    if (code != ZNODEEXISTS)
        return code;
    if ((code = mr_zookeeper.zoo_get(session, path, 0, (char *)&value, &length, NULL)) != ZOK)
        return code;
    *count = length == sizeof value ? (int64_t)GUINT32_FROM_BE(value) + 1 : 1;
    value = GUINT32_TO_BE((uint32_t)*count);
    return mr_zookeeper.zoo_set(session, path, (const char *)&value, sizeof value, -1);
}

static void disconnect(zookeeper_counters *self)
{
    if (self->session)
        mr_zookeeper.zookeeper_close(g_steal_pointer(&self->session));
}

static mr_status check(zookeeper_counters *self, int code, mr_error *err)
{
    if (code == ZOK)
        return MR_OK;
    disconnect(self);
    return mr_fail_service(err, MR_NO_REPLY, "ZooKeeper at %s: %s", self->address,
                           mr_zookeeper.zerror(code));
}

static mr_status ensure_session(zookeeper_counters *self, mr_error *err)
{
    MR_TRY(mr_zookeeper_load(err));
    if (!self->session)
        self->session =
            mr_zookeeper.zookeeper_init(self->address, NULL, SESSION_MILLISECONDS, NULL, NULL, 0);
    return check(self, self->session ? ZOK : ZCONNECTIONLOSS, err);
}

static mr_status raise_count(mr_counters *counters, const char *path, int64_t *count, mr_error *err)
{
    zookeeper_counters *self = (zookeeper_counters *)counters;
    MR_TRY(ensure_session(self, err));
    return check(self, add_one(self->session, path, count), err);
}

static mr_status forget(mr_counters *counters, const char *path, mr_error *err)
{
    zookeeper_counters *self = (zookeeper_counters *)counters;
    MR_TRY(ensure_session(self, err));
    int code = mr_zookeeper.zoo_delete(self->session, path, -1);
    return check(self, code == ZNONODE ? ZOK : code, err);
}

static void free_counters(mr_counters *counters)
{
    disconnect((zookeeper_counters *)counters);
    g_free(counters);
}

mr_counters *mr_zookeeper_counters_new(const char *connect_string)
{
    zookeeper_counters *self = g_new(zookeeper_counters, 1);
    *self = (zookeeper_counters){{raise_count, forget, free_counters}, connect_string};
    return &self->base;
}
