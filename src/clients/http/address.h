/* Kinds of network address. Nothing here connects, or looks a name up. */
#ifndef MR_CLIENTS_HTTP_ADDRESS_H
#define MR_CLIENTS_HTTP_ADDRESS_H

#include <stdbool.h>
#include <sys/socket.h>

bool mr_host_is_loopback(const char *host);
bool mr_url_is_loopback(const char *url);

/* Link-local, or where a cloud serves a machine's metadata and credentials. */
bool mr_address_is_link_local(const struct sockaddr *address);
/* The same for a host that is an address in any spelling, or a metadata service's name. */
bool mr_url_is_link_local(const char *url);

#endif
