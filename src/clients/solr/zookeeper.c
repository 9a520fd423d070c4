/* Reading a SolrCloud's live nodes from ZooKeeper. */
#include "clients/solr/zookeeper.h"

#include <glib.h>

#include "clients/zookeeper.h"
#include "millrace/json.h"

enum {
    LARGEST_NODE = 1 << 20, /* ZooKeeper's own limit. */
    PROPERTIES_DEPTH = 64,
};

static int read_scheme(zhandle_t *session, mr_arena *arena, mr_str *scheme)
{
    int length = LARGEST_NODE;
    char *text = mr_arena_alloc(arena, LARGEST_NODE);
    int code = mr_zookeeper.zoo_get(session, "/clusterprops.json", 0, text, &length, NULL);
    const mr_value *properties;
    mr_json_scan scan = {.max_depth = PROPERTIES_DEPTH};
    mr_error ignored;
    if (code == ZOK && length > 0 &&
        mr_json_parse(arena, (mr_str){text, (size_t)length}, &scan, &properties, &ignored) == MR_OK)
        *scheme = mr_value_text(mr_value_member(properties, MR_STR("urlScheme")), arena);
    return code == ZNONODE ? ZOK : code;
}

static int read_cluster(zhandle_t *session, mr_arena *arena, mr_solr_cluster *cluster)
{
    struct String_vector names;
    int code = mr_zookeeper.zoo_get_children(session, "/live_nodes", 0, &names);
    if (code != ZOK)
        return code;
    mr_builder list = {arena};
    for (int i = 0; i < names.count; i++)
        mr_builder_add_text(&list, mr_arena_copy(arena, mr_str_from(names.data[i])));
    mr_zookeeper.deallocate_String_vector(&names);
    *cluster = (mr_solr_cluster){mr_builder_array(&list)};
    return read_scheme(session, arena, &cluster->scheme);
}

static mr_status ask(const char *server, int timeout, mr_arena *arena, mr_solr_cluster *cluster,
                     mr_error *err)
{
    zhandle_t *session = mr_zookeeper.zookeeper_init(server, NULL, timeout, NULL, NULL, 0);
    if (!session)
        return mr_fail_service(err, MR_NO_REPLY, "cannot resolve ZooKeeper's address, %s", server);
    int code = read_cluster(session, arena, cluster);
    mr_zookeeper.zookeeper_close(session);
    if (code == ZNONODE)
        return mr_fail(err, MR_ERR_FATAL, "ZooKeeper at %s has no /live_nodes; check solr.zkChroot",
                       server);
    if (code != ZOK)
        return mr_fail_service(err, MR_NO_REPLY, "cannot read from ZooKeeper at %s: %s", server,
                               mr_zookeeper.zerror(code));
    return MR_OK;
}

/* One server a session: the library gives up on a whole list if one name does not resolve. */
mr_status mr_solr_read_zookeeper(mr_str_list servers, int64_t timeout, mr_arena *arena,
                                 mr_solr_cluster *cluster, mr_error *err)
{
    MR_TRY(mr_zookeeper_load(err));
    mr_status status = MR_ERR_SERVICE;
    for (size_t i = 0; i < servers.count && status == MR_ERR_SERVICE; i++)
        status = ask(servers.items[i].ptr, (int)MIN(timeout, INT_MAX / 4), arena, cluster, err);
    return status;
}
