/* The server's endpoints, which dashboard/openapi.json describes. */
#ifndef MR_SERVER_API_H
#define MR_SERVER_API_H

#include "server/configs.h"
#include "server/runs.h"
#include "server/server.h"
#include "server/web.h"

struct mr_server {
    const mr_server_settings *settings;
    mr_web *web;
    mr_launcher launcher;
    mr_configs *configs;
    mr_runs runs;
    pthread_mutex_t registry_lock;
    mr_registry *registry;
    bool has_loaded_modules;
};

typedef struct {
    mr_server *server;
    const mr_web_request *request;
    mr_web_reply *reply;
    mr_arena *arena;
    const char *id; /* What the route's {} stands for. */
} mr_call;

typedef void mr_endpoint(const mr_call *call);

/* routes.c */
void mr_api_route(void *server, const mr_web_request *request, mr_web_reply *reply);
/* These return false if they refused the request. The types end with NULL. */
bool mr_call_has_type(const mr_call *call, const char *const *types);
/* Leaves `*number` as it is if the query has no such parameter. */
bool mr_call_number(const mr_call *call, const char *name, int64_t least, int64_t most,
                    int64_t *number);

/* api_configs.c */
mr_endpoint mr_api_create_config, mr_api_list_configs, mr_api_get_config, mr_api_delete_config,
    mr_api_preview;
/* api_runs.c */
mr_endpoint mr_api_start_run, mr_api_list_runs, mr_api_get_run, mr_api_cancel_run, mr_api_kill_run,
    mr_api_pause_run, mr_api_resume_run;
/* Takes the runs' lock; or refuses the request and returns NULL. */
mr_served_run *mr_call_lock_run(const mr_call *call);
/* api_failures.c */
mr_endpoint mr_api_list_failures;
/* api_metrics.c */
mr_endpoint mr_api_prometheus, mr_api_dropwizard;
/* api_system.c */
mr_endpoint mr_api_liveness, mr_api_readiness, mr_api_system_statistics;
/* api_components.c */
mr_endpoint mr_api_list_connectors, mr_api_list_stages, mr_api_list_indexers;

#endif
