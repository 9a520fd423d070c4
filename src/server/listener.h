/* Listening sockets. */
#ifndef MR_SERVER_LISTENER_H
#define MR_SERVER_LISTENER_H

#include "millrace/base.h"

/* A port of 0 becomes the one that the system chose. */
mr_status mr_listen(const char *address, int64_t *port, int *descriptor, mr_error *err);
/* Whether a name or an address, with no port or brackets, can only mean this machine. */
bool mr_is_loopback(const char *host);

#endif
