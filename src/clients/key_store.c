#include "clients/key_store.h"

#include <openssl/pem.h>
#include <openssl/pkcs12.h>

#include "base/library.h"

#define FUNCTIONS(X)                                                                               \
    X(d2i_PKCS12_fp)                                                                               \
    X(PKCS12_parse)                                                                                \
    X(PKCS12_free)                                                                                 \
    X(OPENSSL_sk_shift)                                                                            \
    X(OPENSSL_sk_free)                                                                             \
    X(PEM_write_X509)                                                                              \
    X(X509_free)

enum {
    DER_SEQUENCE = 0x30,
    JKS_START = 0xfe,
    JCEKS_START = 0xce,
};

mr_key_store_kind mr_key_store_kind_of(FILE *file)
{
    int first = ungetc(getc(file), file);
    if (first == DER_SEQUENCE)
        return MR_KEY_STORE_PKCS12;
    return first == JKS_START || first == JCEKS_START ? MR_KEY_STORE_JKS : MR_KEY_STORE_PEM;
}

bool mr_key_store_copy_certificates(FILE *pkcs12, const char *password, FILE *pem)
{
    static struct {
        FUNCTIONS(MR_LIBRARY_MEMBER)
    } crypto;
    static mr_library library = {"libcrypto.so.3", "a key store needs the package libssl3",
                                 FUNCTIONS(MR_LIBRARY_NAME), &crypto};
    if (mr_library_load(&library, &(mr_error){0}) != MR_OK)
        return false;

    PKCS12 *contents = crypto.d2i_PKCS12_fp(pkcs12, NULL);
    STACK_OF(X509) *certificates = NULL;
    bool copied = contents && crypto.PKCS12_parse(contents, password, NULL, NULL, &certificates) &&
                  certificates;
    for (X509 *next; certificates && (next = crypto.OPENSSL_sk_shift((void *)certificates));) {
        copied = copied && crypto.PEM_write_X509(pem, next);
        crypto.X509_free(next);
    }
    crypto.OPENSSL_sk_free((void *)certificates);
    crypto.PKCS12_free(contents);
    return copied && fflush(pem) == 0;
}
