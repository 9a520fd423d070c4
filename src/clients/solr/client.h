/* A client for one Solr server or a cloud of them. Any number of threads may call through it. */
#ifndef MR_CLIENTS_SOLR_CLIENT_H
#define MR_CLIENTS_SOLR_CLIENT_H

#include <glib.h>
#include <stdatomic.h>

#include "clients/solr/java_stores.h"
#include "clients/solr/nodes.h"

typedef struct {
    mr_str_list urls;
    bool is_cloud;
    /* After setup: absent if there is none, and empty if the URL is that of a core whose name
       cannot be told. */
    mr_str default_collection;
    mr_str_list zk_hosts; /* After setup, each with the chroot. */
    mr_str zk_chroot;
    mr_http_settings settings;
    mr_java_stores stores;

    bool in_block;
    mr_http *http; /* For discovered nodes, and for quoting replies. */
    mr_solr_nodes *nodes;
    mr_cancel *cancel;
    _Atomic int64_t doubts_until; /* See indexers/solr/update.c. */
    atomic_bool omits_ids;        /* Documents lack an `id`, so they cannot be read back. */
} mr_solr;

extern const mr_option mr_solr_options[];

/* From `prepare`. `in_block`: the options stand under the key `solr` of the component's own. */
void mr_solr_setup(mr_solr *solr, mr_setup *setup, bool in_block);
/* Whether Solr allows this name for a core, a collection or an alias. */
bool mr_solr_is_collection_name(mr_str name);
#define MR_SOLR_NAME_RULE "Solr allows only letters, digits, '.', '_' and '-'"

/* Where calls go, and where their replies are put. */
typedef struct {
    mr_solr *solr;
    mr_str collection;
    mr_arena *arena;
    /* Optional: takes the body of a collection's 2xx reply, which is then not read or checked. */
    mr_str *body;
    /* Optional: rises to the nanoseconds spent on a node before another was tried. */
    int64_t *unanswered_for;
} mr_solr_target;

/* Of a cloud: replaces the list of live nodes. */
mr_status mr_solr_discover(const mr_solr_target *target, mr_error *err);

/*
 * These try each node until one answers. Solr's own trouble, such as a node that cannot reach
 * another, has a transient status. A missing collection is MR_ERR_FATAL if it is the default one,
 * and otherwise MR_ERR_DOCUMENT.
 */

/* `call->path` follows the server's URL. */
mr_status mr_solr_call_server(const mr_solr_target *target, const mr_http_call *call,
                              const mr_value **reply, mr_error *err);
/* `call.path` follows the collection's URL. */
mr_status mr_solr_call_collection(const mr_solr_target *target, mr_http_call call,
                                  const mr_value **reply, mr_error *err);
/* `handler` follows the collection's URL. It is a GET if `json` is absent. */
mr_status mr_solr_call(const mr_solr_target *target, const char *handler, mr_str json,
                       const mr_value **reply, mr_error *err);
/* Posts parameters, which mr_solr_add_parameter has collected, to a search handler. */
mr_status mr_solr_search(const mr_solr_target *target, const char *handler, const GString *form,
                         const mr_value **reply, mr_error *err);
void mr_solr_add_parameter(GString *form, mr_arena *arena, const char *name, mr_str value);

typedef enum {
    MR_SOLR_PRESENT,
    MR_SOLR_ABSENT,
    MR_SOLR_NOT_A_CLOUD,
} mr_solr_presence;

/* Asks a cloud whether it has the collection, or an alias of that name. */
mr_status mr_solr_look_up(const mr_solr_target *target, mr_solr_presence *presence, mr_error *err);
/* Fails, without a long wait, unless Solr answers and has the collection, if one is given. */
mr_status mr_solr_check(const mr_solr_target *target, mr_error *err);

static inline const mr_value *mr_solr_member(const mr_value *object, const char *name)
{
    return mr_value_member(object, mr_str_from(name));
}

static inline mr_str mr_solr_text(const mr_value *object, const char *name, mr_arena *arena)
{
    return mr_value_text(mr_solr_member(object, name), arena);
}

#endif
