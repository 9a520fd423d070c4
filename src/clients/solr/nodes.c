/* Keeping track of Solr nodes as they fail, leave and join. */
#include "clients/solr/nodes.h"

#include <glib.h>
#include <pthread.h>

/* Microseconds. */
enum {
    REST_AFTER_FAILURE = 10 * G_USEC_PER_SEC,
    DISCOVERY_PERIOD = 30 * G_USEC_PER_SEC,
    DISCOVERY_PERIOD_AFTER_FAILURE = G_USEC_PER_SEC,
};

typedef struct {
    mr_solr_node node;
    bool is_configured;
    bool is_live;
    int64_t rests_until;
    uint64_t last_turn;
    char url[];
} entry;

struct mr_solr_nodes {
    pthread_mutex_t lock;
    GPtrArray *entries; /* One that has left stays, since a request may still be using it. */
    bool has_configured;
    uint64_t turns;
    int64_t last_discovery;
    bool failed_since_discovery;
};

mr_solr_nodes *mr_solr_nodes_new(mr_setup *setup)
{
    mr_solr_nodes *nodes = mr_arena_alloc(mr_setup_arena(setup), sizeof *nodes);
    *nodes = (mr_solr_nodes){PTHREAD_MUTEX_INITIALIZER, g_ptr_array_new_with_free_func(g_free)};
    mr_setup_defer(setup, (GDestroyNotify)g_ptr_array_unref, nodes->entries);
    return nodes;
}

static entry *find_or_add(mr_solr_nodes *nodes, mr_solr_node node, mr_str url)
{
    for (size_t i = 0; i < nodes->entries->len; i++) {
        entry *known = nodes->entries->pdata[i];
        if (mr_str_equal(mr_str_from(known->url), url))
            return known;
    }
    entry *added = g_malloc0(sizeof *added + url.len + 1);
    added->node = node;
    added->node.url = memcpy(added->url, url.ptr, url.len);
    g_ptr_array_add(nodes->entries, added);
    return added;
}

void mr_solr_nodes_configure(mr_solr_nodes *nodes, mr_http *http, mr_str url)
{
    find_or_add(nodes, (mr_solr_node){http}, url)->is_configured = true;
    nodes->has_configured = true;
}

/* NULL for what is not a node's name. The host may hold underscores too. */
static char *url_of(mr_str scheme, mr_str name)
{
    g_autofree char *text = g_strndup(name.ptr, name.len);
    char *port = text ? strrchr(text, ':') : NULL;
    char *context = port ? strchr(port, '_') : NULL;
    if (!context || strpbrk(text, "/@?#\\ "))
        return NULL;
    *context++ = '\0';
    g_autofree char *path = g_uri_unescape_string(context, "?# ");
    return path ? g_strdup_printf("%.*s://%s%s%s", MR_STR_ARG(scheme), text, *path ? "/" : "", path)
                : NULL;
}

void mr_solr_nodes_set_live(mr_solr_nodes *nodes, mr_http *http, mr_str scheme,
                            const mr_value *names)
{
    mr_arena *arena = mr_arena_new();
    pthread_mutex_lock(&nodes->lock);
    for (size_t i = 0; i < nodes->entries->len; i++)
        ((entry *)nodes->entries->pdata[i])->is_live = false;
    for (size_t i = 0; i < mr_value_count(names); i++) {
        g_autofree char *url = url_of(scheme, mr_value_text(mr_value_at(names, i), arena));
        mr_solr_node node = {http, .is_spare = nodes->has_configured};
        if (url)
            find_or_add(nodes, node, mr_str_from(url))->is_live = true;
    }
    nodes->last_discovery = g_get_monotonic_time();
    pthread_mutex_unlock(&nodes->lock);
    mr_arena_free(arena);
}

size_t mr_solr_nodes_count(mr_solr_nodes *nodes)
{
    pthread_mutex_lock(&nodes->lock);
    size_t count = nodes->entries->len;
    pthread_mutex_unlock(&nodes->lock);
    return count;
}

typedef enum {
    PREFERRED,
    SPARE,
    RESTING,
    GONE,
} standing;

static standing standing_of(const entry *candidate, int64_t now)
{
    if (!candidate->is_configured && !candidate->is_live)
        return GONE;
    if (candidate->rests_until > now)
        return RESTING;
    return candidate->node.is_spare ? SPARE : PREFERRED;
}

const mr_solr_node *mr_solr_nodes_pick(mr_solr_nodes *nodes, bool insist)
{
    int64_t now = g_get_monotonic_time();
    entry *best = NULL;
    standing best_standing = insist ? GONE : RESTING;
    pthread_mutex_lock(&nodes->lock);
    for (size_t i = 0; i < nodes->entries->len; i++) {
        entry *candidate = nodes->entries->pdata[i];
        standing its = standing_of(candidate, now);
        if (its < best_standing ||
            (best && its == best_standing && candidate->last_turn < best->last_turn)) {
            best = candidate;
            best_standing = its;
        }
    }
    if (best)
        best->last_turn = ++nodes->turns;
    else
        nodes->failed_since_discovery = true;
    pthread_mutex_unlock(&nodes->lock);
    return best ? &best->node : NULL;
}

void mr_solr_nodes_report(mr_solr_nodes *nodes, const mr_solr_node *node, bool is_up)
{
    pthread_mutex_lock(&nodes->lock);
    ((entry *)node)->rests_until = is_up ? 0 : g_get_monotonic_time() + REST_AFTER_FAILURE;
    nodes->failed_since_discovery |= !is_up;
    pthread_mutex_unlock(&nodes->lock);
}

bool mr_solr_nodes_claim_discovery(mr_solr_nodes *nodes)
{
    int64_t now = g_get_monotonic_time();
    pthread_mutex_lock(&nodes->lock);
    bool is_due =
        now - nodes->last_discovery >=
        (nodes->failed_since_discovery ? DISCOVERY_PERIOD_AFTER_FAILURE : DISCOVERY_PERIOD);
    if (is_due) {
        nodes->last_discovery = now;
        nodes->failed_since_discovery = false;
    }
    pthread_mutex_unlock(&nodes->lock);
    return is_due;
}
