/* The options that name a cluster and an index, and making a client from them. */
#include <glib.h>

#include "clients/cluster/cluster.h"
#include "millrace/text.h"

enum {
    LONGEST_INDEX_NAME = 255
};

const mr_option mr_cluster_options[] = {
    {.name = "url",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "The server, with user:password@ before the host for basic authentication.",
     .offset = offsetof(mr_cluster, url)},
    {.name = "index",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "The index or alias.",
     .offset = offsetof(mr_cluster, index)},
    {.name = "pathPrefix",
     .type = MR_OPT_STRING,
     .help = "The path under which a reverse proxy serves the cluster. One in url is ignored.",
     .offset = offsetof(mr_cluster, path_prefix)},
    {.name = "apiKey",
     .type = MR_OPT_STRING,
     .secret = true,
     .non_empty = true,
     .help = "An API key, encoded or as id:key.",
     .offset = offsetof(mr_cluster, api_key)},
    {.name = "aws",
     .type = MR_OPT_OBJECT,
     .options = mr_aws_options,
     .tuning = true,
     .help = "Sign requests for Amazon OpenSearch Service or Serverless. It may be empty.",
     .offset = offsetof(mr_cluster, aws)},
    {.type = MR_OPT_GROUP, .options = mr_http_options, .offset = offsetof(mr_cluster, settings)},
    {0},
};

/* Lucille drops a URL's path, so its configs may hold any. */
static const char *base_url(const mr_cluster *cluster, mr_setup *setup, const char *key)
{
    const char *url = mr_http_url(cluster->http);
    const char *path = strchrnul(strstr(url, "://") + strlen("://"), '/');
    if (*path)
        mr_setup_warn(setup, key,
                      "the path is ignored, as in Lucille; behind a reverse proxy, set pathPrefix");
    mr_arena *arena = mr_setup_arena(setup);
    mr_str base = mr_arena_copy(arena, mr_str_between(url, path));
    g_auto(GStrv) segments = g_strsplit(mr_arena_copy(arena, cluster->path_prefix).ptr, "/", 0);
    for (char **segment = segments; *segment; segment++)
        if (**segment)
            base = mr_arena_printf(arena, "%s/%s", base.ptr,
                                   mr_url_escape(arena, mr_str_from(*segment)));
    return base.ptr;
}

static void add_api_key(mr_http *http, mr_setup *setup, mr_str key)
{
    const char *colon = memchr(key.ptr, ':', key.len);
    g_autofree char *encoded = colon ? g_base64_encode((const guchar *)key.ptr, key.len) : NULL;
    if (colon) {
        mr_http_hide(http, mr_str_between(colon + 1, key.ptr + key.len));
        key = mr_str_from(encoded);
    }
    mr_http_add_header(http, setup, "Authorization",
                       mr_arena_concat(mr_setup_arena(setup), MR_STR("ApiKey "), key), true);
}

/* Amazon's hosts are <name>.<region>.es.<domain> and <name>.<region>.aoss.<domain>. */
static void sign_for_aws(mr_cluster *cluster, mr_setup *setup, const char *key)
{
    mr_aws_settings *aws = &cluster->aws;
    g_auto(GStrv) parts = g_regex_split_simple("\\.([a-z]{2}(?:-[a-z]+)+-[0-9]+)\\.(es|aoss)\\.",
                                               mr_http_url(cluster->http), 0, 0);
    bool is_amazon = g_strv_length(parts) > 2;
    if (!aws->region.ptr && is_amazon)
        aws->region = mr_arena_copy(mr_setup_arena(setup), mr_str_from(parts[1]));
    if (!aws->service.ptr)
        aws->service = is_amazon && g_str_equal(parts[2], "aoss") ? MR_STR("aoss") : MR_STR("es");
    cluster->is_serverless = mr_str_equal(aws->service, MR_STR("aoss"));
    mr_http_sign_for_aws(cluster->http, setup, key, aws);
}

static const char *key_in(mr_setup *setup, const char *block, const char *name)
{
    return block ? mr_arena_printf(mr_setup_arena(setup), "%s.%s", block, name).ptr : name;
}

void mr_cluster_prepare(mr_cluster *cluster, const char *product, mr_setup *setup,
                        const char *block)
{
    const char *url_key = key_in(setup, block, "url");
    const char *aws_key = key_in(setup, block, "aws");
    cluster->product = product;
    cluster->http = mr_setup_http(setup, url_key, product, cluster->url, &cluster->settings);
    if (!cluster->http)
        return;
    cluster->base = base_url(cluster, setup, url_key);
    if (cluster->api_key.ptr)
        add_api_key(cluster->http, setup, mr_text_trim(cluster->api_key));
    if (mr_setup_has(setup, aws_key))
        sign_for_aws(cluster, setup, aws_key);
}

/* In a path, these would make a name a pattern, a list, another cluster or another API. */
const char *mr_index_name_fault(mr_str name)
{
    if (!name.len || name.len > LONGEST_INDEX_NAME)
        return "it must be 1 to 255 bytes long";
    if (strchr("_-+", name.ptr[0]) || mr_str_equal(name, MR_STR(".")) ||
        mr_str_equal(name, MR_STR("..")))
        return "it must not start with _, - or +, or be . or ..";
    for (size_t i = 0; i < name.len; i++)
        if ((unsigned char)name.ptr[i] <= ' ' || strchr("\\/*?\"<>|,#:", name.ptr[i]))
            return "it must not hold white space or any of \\ / * ? \" < > | , # :";
    return NULL;
}

const char *mr_cluster_index_path(const mr_cluster *cluster, mr_str index, const char *rest,
                                  mr_arena *arena)
{
    const char *segment = mr_url_escape(arena, index.ptr ? index : cluster->index);
    return mr_arena_printf(arena, "/%s%s", segment, rest).ptr;
}
