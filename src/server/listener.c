#include "server/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <netdb.h>
#include <unistd.h>

static bool open_socket(const struct addrinfo *place, int64_t *port, int *descriptor)
{
    struct sockaddr_in6 bound = {0}; /* Both families keep the port at the same offset. */
    *descriptor = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool is_open = *descriptor >= 0 &&
                   setsockopt(*descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                   bind(*descriptor, place->ai_addr, place->ai_addrlen) == 0 &&
                   listen(*descriptor, SOMAXCONN) == 0 &&
                   getsockname(*descriptor, (void *)&bound, &(socklen_t){sizeof bound}) == 0;
    if (is_open)
        *port = ntohs(bound.sin6_port);
    return is_open;
}

mr_status mr_listen(const char *address, int64_t *port, int *descriptor, mr_error *err)
{
    g_autofree char *service = g_strdup_printf("%" PRId64, *port);
    struct addrinfo *places;
    int code =
        getaddrinfo(address, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &places);
    if (code != 0)
        return mr_fail(err, MR_ERR_FATAL, "cannot listen on %s: %s", address, gai_strerror(code));
    mr_status status = open_socket(places, port, descriptor)
                           ? MR_OK
                           : mr_fail(err, MR_ERR_FATAL, "cannot listen on %s, port %s: %s", address,
                                     service, g_strerror(errno));
    if (status != MR_OK && *descriptor >= 0)
        close(*descriptor);
    freeaddrinfo(places);
    return status;
}

bool mr_is_loopback(const char *host)
{
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, host, &four))
        return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, host, &six))
        return IN6_IS_ADDR_LOOPBACK(&six);
    return g_ascii_strcasecmp(host, "localhost") == 0;
}
