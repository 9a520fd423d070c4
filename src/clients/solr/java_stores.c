/* Using Java key stores, if they are PKCS#12, for an HTTP client's certificates. */
#include "clients/solr/java_stores.h"

#include <errno.h>
#include <glib.h>
#include <sys/mman.h>

#include "clients/key_store.h"

#define PREFIX "javax.net.ssl."

static const mr_option ssl[] = {
    {.name = "keyStore",
     .type = MR_OPT_STRING,
     .tuning = true,
     .help = "A PKCS#12 file, used as clientCertificate unless that is set.",
     .offset = offsetof(mr_java_stores, keys)},
    {.name = "keyStorePassword",
     .type = MR_OPT_STRING,
     .secret = true,
     .help = "The password of keyStore.",
     .offset = offsetof(mr_java_stores, keys_password)},
    {.name = "trustStore",
     .type = MR_OPT_STRING,
     .tuning = true,
     .help = "A PKCS#12 file of the certificates to trust, unless caCertificate is set.",
     .offset = offsetof(mr_java_stores, trusted)},
    {.name = "trustStorePassword",
     .type = MR_OPT_STRING,
     .secret = true,
     .help = "The password of trustStore.",
     .offset = offsetof(mr_java_stores, trusted_password)},
    {0},
};

static const mr_option net[] = {
    {.name = "ssl", .type = MR_OPT_OBJECT, .options = ssl, .help = "Java key stores."},
    {0},
};

const mr_option mr_java_store_options[] = {
    {.name = "net", .type = MR_OPT_OBJECT, .options = net, .help = "Holds ssl."},
    {0},
};

typedef struct {
    const char *key;
    const char *path;
    mr_str password;
} store;

static void close_file(void *file)
{
    (void)fclose(file);
}

/* NULL if the store is not set, or if an error was reported. */
static FILE *open_store(mr_setup *setup, store *found, mr_str location)
{
    g_autofree char *password_key = g_strconcat(found->key, "Password", NULL);
    if (!location.ptr)
        location = mr_setup_top_level_text(setup, found->key);
    if (!found->password.ptr)
        found->password = mr_setup_top_level_text(setup, password_key);
    found->path = location.ptr ? mr_setup_local_path(setup, found->key, location) : NULL;
    if (!found->path)
        return NULL;
    FILE *file = fopen(found->path, "rbe");
    if (!file) {
        mr_setup_error(setup, found->key, "cannot read '%s': %s", found->path, g_strerror(errno));
        return NULL;
    }
    mr_setup_defer(setup, close_file, file);
    if (mr_key_store_kind_of(file) == MR_KEY_STORE_PKCS12)
        return file;
    mr_setup_error(setup, found->key, MR_KEY_STORE_ADVICE, found->path, found->path);
    return NULL;
}

static void use_trust_store(const mr_java_stores *stores, mr_setup *setup,
                            mr_http_settings *settings)
{
    store trusted = {PREFIX "trustStore", .password = stores->trusted_password};
    FILE *file = open_store(setup, &trusted, stores->trusted);
    if (!file)
        return;
    int descriptor = memfd_create("trustStore", MFD_CLOEXEC);
    FILE *pem = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (pem)
        mr_setup_defer(setup, close_file, pem);
    if (pem && mr_key_store_copy_certificates(file, trusted.password.ptr, pem))
        settings->ca_certificate =
            mr_arena_printf(mr_setup_arena(setup), "/proc/self/fd/%d", descriptor);
    else
        mr_setup_error(setup, trusted.key,
                       "cannot read certificates from '%s'; check trustStorePassword, or write "
                       "them to a file with 'keytool -list -rfc -keystore %s' and name that in "
                       "solr.caCertificate",
                       trusted.path, trusted.path);
}

void mr_java_stores_apply(const mr_java_stores *stores, mr_setup *setup, mr_http_settings *settings)
{
    store keys = {PREFIX "keyStore", .password = stores->keys_password};
    if (!settings->client_certificate.ptr && open_store(setup, &keys, stores->keys)) {
        settings->client_certificate = mr_str_from(keys.path);
        settings->client_key_password = keys.password;
    }
    if (!settings->ca_certificate.ptr && !settings->accept_invalid_certificate)
        use_trust_store(stores, setup, settings);
}
