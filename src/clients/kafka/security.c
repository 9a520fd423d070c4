/* Java's TLS and SASL properties, as librdkafka's. */
#include <errno.h>

#include "clients/kafka/settings.h"
#include "clients/key_store.h"

static const char *written(const mr_translation *to, const char *name)
{
    return g_hash_table_lookup(to->written, name);
}

/* Java reads a store by its content, whatever its stated type; so does this. */
static mr_key_store_kind inspect(mr_translation *to, const char *name, const char *location,
                                 const char **path)
{
    *path = mr_setup_local_path(to->setup, to->key, mr_str_from(location));
    FILE *file = *path ? fopen(*path, "rbe") : NULL;
    if (!file) {
        if (*path)
            mr_setup_error(to->setup, to->key, "%s: cannot read '%s': %s", name, *path,
                           g_strerror(errno));
        return MR_KEY_STORE_JKS;
    }
    mr_key_store_kind kind = mr_key_store_kind_of(file);
    (void)fclose(file);
    if (kind == MR_KEY_STORE_JKS)
        mr_setup_error(to->setup, to->key, "%s: " MR_KEY_STORE_ADVICE, name, *path, *path);
    return kind;
}

static void trust_pkcs12(mr_translation *to, const char *name, const char *path)
{
    char *text = NULL;
    size_t length = 0;
    FILE *store = fopen(path, "rbe");
    FILE *pem = open_memstream(&text, &length);
    if (store && pem &&
        mr_key_store_copy_certificates(store, written(to, "ssl.truststore.password"), pem))
        mr_translation_put(to, "ssl.ca.pem",
                           mr_arena_copy(mr_setup_arena(to->setup), (mr_str){text, length}).ptr);
    else
        mr_setup_error(to->setup, to->key,
                       "%s: cannot read certificates from '%s'; check ssl.truststore.password, or "
                       "write them to a file with 'keytool -list -rfc -keystore %s' and name that",
                       name, path, path);
    if (store)
        (void)fclose(store);
    if (pem)
        (void)fclose(pem);
    free(text);
}

static void trust_store(mr_translation *to, const char *name, const char *value)
{
    const char *path;
    mr_key_store_kind kind = inspect(to, name, value, &path);
    if (kind == MR_KEY_STORE_PEM)
        mr_translation_put(to, "ssl.ca.location", path);
    else if (kind == MR_KEY_STORE_PKCS12)
        trust_pkcs12(to, name, path);
}

static void key_store(mr_translation *to, const char *name, const char *value)
{
    const char *path;
    const char *password = written(to, "ssl.keystore.password");
    mr_key_store_kind kind = inspect(to, name, value, &path);
    if (kind == MR_KEY_STORE_PEM) {
        mr_translation_put(to, "ssl.certificate.location", path);
        mr_translation_put(to, "ssl.key.location", path);
    } else if (kind == MR_KEY_STORE_PKCS12) {
        mr_translation_put(to, name, path);
        mr_translation_put(to, "ssl.keystore.password", password ? password : "");
    }
}

/* NULL if the JAAS entry has no such option. */
static const char *jaas_option(const mr_translation *to, const char *entry, const char *option)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("([\\w.]+)\\s*=\\s*(?|\"((?:[^\"\\\\]|\\\\.)*)\"|'((?:[^'\\\\]|\\\\.)*)'|"
                    "([^\\s;]+))",
                    0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, entry, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *escaped = g_match_info_fetch(match, 2);
        if (g_str_equal(name, option)) {
            g_autofree char *value = g_strcompress(escaped);
            return mr_arena_copy(mr_setup_arena(to->setup), mr_str_from(value)).ptr;
        }
    }
    return NULL;
}

static void jaas(mr_translation *to, const char *name, const char *value)
{
    const char *user = jaas_option(to, value, "username");
    const char *password = jaas_option(to, value, "password");
    if (!strstr(value, "PlainLoginModule") && !strstr(value, "ScramLoginModule")) {
        mr_setup_error(to->setup, to->key,
                       "%s can name only PlainLoginModule or ScramLoginModule; for Kerberos write "
                       "sasl.kerberos.keytab and sasl.kerberos.principal, and for OAuth "
                       "librdkafka's sasl.oauthbearer properties",
                       name);
    } else if (!user || !password) {
        mr_setup_error(to->setup, to->key, "%s needs both a username and a password", name);
    } else {
        mr_translation_put(to, "sasl.username", user);
        mr_translation_put(to, "sasl.password", password);
    }
}

static void host_check(mr_translation *to, const char *name, const char *value)
{
    mr_translation_put(to, name, *value ? value : "none");
}

/* OpenSSL's own minimum is TLS 1.2. */
static void protocols(mr_translation *to, const char *name, const char *value)
{
    if (g_str_equal(name, "ssl.enabled.protocols") && !strstr(value, "TLSv1.2"))
        mr_setup_error(to->setup, to->key,
                       "%s cannot leave out TLSv1.2; set MinProtocol in openssl.cnf instead", name);
}

static void cipher_suites(mr_translation *to, const char *name, const char *value)
{
    if (strstr(value, "TLS_"))
        mr_setup_error(to->setup, to->key,
                       "%s has Java's names; write OpenSSL's, as 'openssl ciphers' lists them",
                       name);
    else
        mr_translation_put(to, name, value);
}

bool mr_translate_security(mr_translation *to, const char *name, const char *value)
{
    static const struct {
        const char *name;
        void (*translate)(mr_translation *, const char *, const char *);
        const char *other_name;
    } rules[] = {
        {"ssl.truststore.location", trust_store},
        {"ssl.truststore.password"},
        {"ssl.truststore.type"},
        {"ssl.truststore.certificates", mr_translation_put, "ssl.ca.pem"},
        {"ssl.keystore.location", key_store},
        {"ssl.keystore.password"},
        {"ssl.keystore.type"},
        {"ssl.keystore.key", mr_translation_put, "ssl.key.pem"},
        {"ssl.keystore.certificate.chain", mr_translation_put, "ssl.certificate.pem"},
        {"ssl.endpoint.identification.algorithm", host_check},
        {"ssl.protocol", protocols},
        {"ssl.enabled.protocols", protocols},
        {"ssl.cipher.suites", cipher_suites},
        {"sasl.jaas.config", jaas},
        {"sasl.mechanisms", mr_translation_put, "sasl.mechanism"},
    };
    for (size_t i = 0; i < MR_COUNT(rules); i++) {
        if (!g_str_equal(rules[i].name, name))
            continue;
        if (rules[i].translate)
            rules[i].translate(to, rules[i].other_name ? rules[i].other_name : name, value);
        return true;
    }
    return false;
}
