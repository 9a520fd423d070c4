/* `serve`: the REST API, the dashboard and the metrics of the runs that it starts. */
#ifndef MR_SERVER_SERVER_H
#define MR_SERVER_SERVER_H

#include "millrace/run.h"
#include "server/settings.h"

typedef struct mr_server mr_server;

/* It borrows the settings, all of which must be given, and the registry. */
mr_status mr_server_start(const mr_server_settings *settings, mr_registry *registry,
                          mr_server **server, mr_error *err);
/* Cancels its runs, and goes on answering until they have delivered what they had read. */
void mr_server_stop(mr_server *server);

#endif
