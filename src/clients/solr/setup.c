/* The options that say where Solr is, and checking them. */
#include "clients/solr/client.h"
#include "millrace/text.h"

#define KEY(name) (solr->in_block ? "solr." name : (name))

const mr_option mr_solr_options[] = {
    {.name = "url",
     .type = MR_OPT_STRING_LIST,
     .non_empty = true,
     .lenient = true,
     .help = "The URL of a core, such as http://localhost:8983/solr/products, or that of the "
             "server, ending in /solr. For a cloud, those of one or more nodes.",
     .offset = offsetof(mr_solr, urls)},
    {.name = "useCloudClient",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Treat Solr as a cloud: find its live nodes, and fail over between them.",
     .offset = offsetof(mr_solr, is_cloud)},
    {.name = "defaultCollection",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "The collection or core, unless url ends with it.",
     .offset = offsetof(mr_solr, default_collection)},
    {.name = "zkHosts",
     .type = MR_OPT_STRING_LIST,
     .non_empty = true,
     .lenient = true,
     .help = "For a cloud, in place of url: its ZooKeeper servers, each as host:port.",
     .offset = offsetof(mr_solr, zk_hosts)},
    {.name = "zkChroot",
     .type = MR_OPT_STRING,
     .help = "The path under which the cloud is kept in ZooKeeper, such as /solr.",
     .offset = offsetof(mr_solr, zk_chroot)},
    {.type = MR_OPT_GROUP, .options = mr_http_options, .offset = offsetof(mr_solr, settings)},
    {.name = "javax",
     .type = MR_OPT_OBJECT,
     .options = mr_java_store_options,
     .help = "Lucille's javax.net.ssl keys, which may also stand at the top level of the config.",
     .offset = offsetof(mr_solr, stores)},
    {0},
};

/* Solr would read a comma as a list of collections, and a slash or dots as a path. */
bool mr_solr_is_collection_name(mr_str name)
{
    bool is_only_dots = true;
    for (size_t i = 0; i < name.len; i++) {
        char c = name.ptr[i];
        if (!g_ascii_isalnum(c) && c != '.' && c != '_' && c != '-')
            return false;
        is_only_dots &= c == '.';
    }
    return !is_only_dots;
}

/* The NAME of a URL that ends in /solr/NAME, or NULL. */
static const char *core_in(const char *url)
{
    const char *path = strchr(strstr(url, "://") + strlen("://"), '/');
    if (!path)
        return NULL;
    const char *last = strrchr(path, '/');
    g_autofree char *parent = g_strndup(path, (size_t)(last - path));
    return g_str_has_suffix(parent, "/solr") ? last + 1 : NULL;
}

static void add_url(mr_solr *solr, mr_setup *setup, mr_str given)
{
    mr_http *http = mr_setup_http(setup, KEY("url"), "Solr", given, &solr->settings);
    if (!http)
        return;
    const char *url = mr_http_url(http);
    const char *core = core_in(url);
    if (!solr->http)
        solr->http = http;
    mr_solr_nodes_configure(solr->nodes, http,
                            core ? mr_str_between(url, core - 1) : mr_str_from(url));

    mr_str *collection = &solr->default_collection;
    if (core && collection->ptr && !mr_str_equal(*collection, mr_str_from(core)))
        mr_setup_error(setup, KEY("url"), "'url' ends with '%s', but the collection is '%s'", core,
                       collection->ptr);
    else if (core)
        *collection = mr_str_from(core);
    else if (!collection->ptr && !solr->is_cloud && !g_str_has_suffix(url, "/solr"))
        *collection = MR_STR("");
}

static void use_urls(mr_solr *solr, mr_setup *setup)
{
    if (!solr->is_cloud && solr->urls.count > 1) {
        mr_setup_warn(setup, KEY("url"), "only the first is used without 'useCloudClient: true'");
        solr->urls.count = 1;
    }
    bool uses_tls = false;
    for (size_t i = 0; i < solr->urls.count; i++)
        uses_tls |= g_ascii_strncasecmp(mr_text_trim(solr->urls.items[i]).ptr, "https:", 6) == 0;
    if (uses_tls)
        mr_java_stores_apply(&solr->stores, setup, &solr->settings);
    for (size_t i = 0; i < solr->urls.count; i++)
        add_url(solr, setup, solr->urls.items[i]);
}

/* As in Solr's own settings, an entry may also be a whole "a:2181,b:2181/chroot". */
static void use_zookeeper(mr_solr *solr, mr_setup *setup)
{
    mr_arena *arena = mr_setup_arena(setup);
    g_autoptr(GString) all = g_string_new(NULL);
    for (size_t i = 0; i < solr->zk_hosts.count; i++)
        g_string_append_printf(all, "%s%s", i ? "," : "", solr->zk_hosts.items[i].ptr);
    if (solr->zk_chroot.len && *solr->zk_chroot.ptr != '/')
        mr_setup_error(setup, KEY("zkChroot"), "must start with '/'");
    else if (solr->zk_chroot.len > 1)
        g_string_append(all, solr->zk_chroot.ptr);

    size_t hosts_len = strcspn(all->str, "/");
    g_autofree char *chroot = g_strdup(all->str + hosts_len);
    g_auto(GStrv) hosts = g_strsplit(g_string_truncate(all, hosts_len)->str, ",", -1);
    size_t count = g_strv_length(hosts);
    bool is_valid = count && !strchr(chroot, ',');
    mr_str *servers = mr_arena_alloc(arena, (count + 1) * sizeof *servers);
    for (size_t i = 0; i < count; i++) {
        is_valid &= g_regex_match_simple("^([\\w.-]+|\\[[[:xdigit:]:]+\\]):\\d+$",
                                         g_strstrip(hosts[i]), 0, 0);
        servers[i] = mr_arena_printf(arena, "%s%s", hosts[i], chroot);
    }
    solr->zk_hosts = (mr_str_list){servers, count};
    if (!is_valid) {
        mr_setup_error(setup, KEY("zkHosts"), "each must be a host and a port, such as zk1:2181");
        return;
    }
    mr_java_stores_apply(&solr->stores, setup, &solr->settings);
    /* Nothing is sent to this URL: each call names a node. */
    solr->http = mr_setup_http(setup, KEY("zkHosts"), "Solr",
                               mr_arena_printf(arena, "http://%s", hosts[0]), &solr->settings);
}

void mr_solr_setup(mr_solr *solr, mr_setup *setup, bool in_block)
{
    solr->in_block = in_block;
    solr->nodes = mr_solr_nodes_new(setup);
    if (solr->zk_hosts.count && !solr->is_cloud)
        (solr->urls.count ? mr_setup_warn : mr_setup_error)(
            setup, KEY("zkHosts"), "is not used without 'useCloudClient: true'");
    else if (!solr->zk_hosts.count && !solr->urls.count)
        mr_setup_error(setup, in_block ? "solr" : NULL, "needs 'url' or, for a cloud, 'zkHosts'");
    if (!solr->is_cloud)
        solr->zk_hosts.count = 0;
    (solr->zk_hosts.count ? use_zookeeper : use_urls)(solr, setup);

    mr_str name = solr->default_collection;
    if (name.len && !mr_solr_is_collection_name(name))
        mr_setup_error(setup,
                       mr_setup_has(setup, KEY("defaultCollection")) ? KEY("defaultCollection")
                                                                     : KEY("url"),
                       "'%s' is not a collection's name: " MR_SOLR_NAME_RULE, name.ptr);
}
