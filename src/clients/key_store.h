/* Java's key stores. */
#ifndef MR_CLIENTS_KEY_STORE_H
#define MR_CLIENTS_KEY_STORE_H

#include <stdbool.h>
#include <stdio.h>

/* A format that takes the store's path twice. */
#define MR_KEY_STORE_ADVICE                                                                        \
    "'%s' is not PKCS#12; convert it with 'keytool -importkeystore -srckeystore %s "               \
    "-destkeystore store.p12 -deststoretype PKCS12' and name store.p12 here"

typedef enum {
    MR_KEY_STORE_PEM,
    MR_KEY_STORE_PKCS12,
    MR_KEY_STORE_JKS, /* Or JCEKS. Only Java reads these. */
} mr_key_store_kind;

/* By the next byte, which stays unread. */
mr_key_store_kind mr_key_store_kind_of(FILE *file);
/* Returns whether there were any. libcurl and librdkafka take authorities only as PEM. */
bool mr_key_store_copy_certificates(FILE *pkcs12, const char *password, FILE *pem);

#endif
