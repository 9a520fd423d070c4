/* The Solr nodes that a request can go to, and which to try next. Any thread may call these. */
#ifndef MR_CLIENTS_SOLR_NODES_H
#define MR_CLIENTS_SOLR_NODES_H

#include "millrace/http.h"

typedef struct {
    mr_http *http;
    const char *url;
    /* Found by asking a configured node. Its own name for itself may be out of our reach, as from
       outside a container, so it is used only while no configured one answers. */
    bool is_spare;
} mr_solr_node;

typedef struct mr_solr_nodes mr_solr_nodes;

/* The list lasts as long as the job, and so do its nodes. */
mr_solr_nodes *mr_solr_nodes_new(mr_setup *setup);
void mr_solr_nodes_configure(mr_solr_nodes *nodes, mr_http *http, mr_str url);
/* Replaces the discovered nodes. `names` is a list such as ["host:8983_solr"]. */
void mr_solr_nodes_set_live(mr_solr_nodes *nodes, mr_http *http, mr_str scheme,
                            const mr_value *names);
size_t mr_solr_nodes_count(mr_solr_nodes *nodes);

/* Takes turns among those that have not failed lately. If all have, it gives one of them when
   `insist` is set, and otherwise NULL. */
const mr_solr_node *mr_solr_nodes_pick(mr_solr_nodes *nodes, bool insist);
void mr_solr_nodes_report(mr_solr_nodes *nodes, const mr_solr_node *node, bool is_up);
/* True, for one caller, when it is time to look for live nodes again. */
bool mr_solr_nodes_claim_discovery(mr_solr_nodes *nodes);

#endif
