/* Telling loopback, link-local and cloud metadata addresses from the rest. */
#include "clients/http/address.h"

#include <arpa/inet.h>
#include <glib.h>
#include <netdb.h>

#include "millrace/base.h"

static const struct {
    const char *start;
    unsigned bits;
} link_local[] = {
    {"::ffff:169.254.0.0", 112},
    {"::ffff:100.100.100.200", 128}, /* Alibaba Cloud */
    {"::ffff:168.63.129.16", 128},   /* Azure */
    {"::ffff:192.0.0.192", 128},     /* Oracle Cloud */
    {"fe80::", 10},
    {"fd00:ec2::", 32},    /* AWS */
    {"fd20:ce::254", 128}, /* Google Cloud */
};

static const char *const metadata_names[] = {"metadata", "metadata.google.internal",
                                             "metadata.goog", "instance-data", NULL};

static char *host_of(const char *url)
{
    char *host = NULL;
    /* Without NON_DNS, GLib refuses an address spelt with escapes, which libcurl accepts. */
    g_uri_split(url, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_NON_DNS, NULL, NULL, &host, NULL, NULL,
                NULL, NULL, NULL);
    return host;
}

bool mr_host_is_loopback(const char *host)
{
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
    return g_ascii_strcasecmp(host, "localhost") == 0 || g_str_equal(host, "::1");
}

bool mr_url_is_loopback(const char *url)
{
    g_autofree char *host = host_of(url);
    return host && mr_host_is_loopback(host);
}

static bool is_within(const struct in6_addr *address, const char *start, unsigned bits)
{
    struct in6_addr first;
    inet_pton(AF_INET6, start, &first);
    unsigned whole = bits / 8;
    return memcmp(address, &first, whole) == 0 &&
           (bits % 8 == 0 ||
            (address->s6_addr[whole] ^ first.s6_addr[whole]) >> (8 - bits % 8) == 0);
}

/* An IPv4 address, bare or behind the NAT64 prefix, becomes ::ffff:a.b.c.d. */
static struct in6_addr as_ipv6(const struct sockaddr *address)
{
    struct in6_addr mapped = {.s6_addr = {[10] = 0xff, 0xff}};
    if (address->sa_family == AF_INET) {
        mapped.s6_addr32[3] = ((const struct sockaddr_in *)address)->sin_addr.s_addr;
        return mapped;
    }
    struct in6_addr own = ((const struct sockaddr_in6 *)address)->sin6_addr;
    mapped.s6_addr32[3] = own.s6_addr32[3];
    return is_within(&own, "64:ff9b::", 96) ? mapped : own;
}

bool mr_address_is_link_local(const struct sockaddr *address)
{
    struct in6_addr wide = as_ipv6(address);
    for (size_t i = 0; i < MR_COUNT(link_local); i++) {
        if (is_within(&wide, link_local[i].start, link_local[i].bits))
            return true;
    }
    return false;
}

bool mr_url_is_link_local(const char *url)
{
    g_autofree char *written = host_of(url);
    if (!written)
        return false;
    g_autofree char *host = g_ascii_strdown(written, (gssize)strcspn(written, "%"));
    if (g_str_has_suffix(host, "."))
        host[strlen(host) - 1] = '\0';
    struct addrinfo *found;
    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found) != 0)
        return g_strv_contains(metadata_names, host);
    bool is_link_local = mr_address_is_link_local(found->ai_addr);
    freeaddrinfo(found);
    return is_link_local;
}
