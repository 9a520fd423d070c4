/* Access tokens for a Google service account: a signed claim is exchanged for each (RFC 7523). */
#include "clients/stores/google_token.h"

#include <glib.h>
#include <openssl/pem.h>

#include "base/clock.h"
#include "base/library.h"
#include "millrace/json.h"

#define SCOPE "https://www.googleapis.com/auth/devstorage.read_write"
#define GRANT "grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer&assertion="

#define FUNCTIONS(X)                                                                               \
    X(BIO_new_mem_buf)                                                                             \
    X(BIO_free)                                                                                    \
    X(PEM_read_bio_PrivateKey)                                                                     \
    X(EVP_PKEY_free)                                                                               \
    X(EVP_MD_CTX_new)                                                                              \
    X(EVP_MD_CTX_free)                                                                             \
    X(EVP_sha256)                                                                                  \
    X(EVP_DigestSignInit)                                                                          \
    X(EVP_DigestSign)

enum {
    CLAIM_SECONDS = 3600,
    LONGEST_SIGNATURE = 2048,
    KEY_DEPTH = 8,
};

static struct {
    FUNCTIONS(MR_LIBRARY_MEMBER)
} crypto;

struct mr_google_tokens {
    const char *key_path;
    mr_http *http;
    mr_http *user;
    pthread_mutex_t lock; /* Guards what follows, and lets one caller renew for all. */
    char *authorization;
    int64_t renewal_time;
};

static void release(void *object)
{
    g_free(((mr_google_tokens *)object)->authorization);
}

mr_google_tokens *mr_google_tokens_new(mr_setup *setup, const char *key_path, mr_http *user,
                                       const mr_http_settings *settings)
{
    mr_google_tokens *tokens = mr_arena_alloc(mr_setup_arena(setup), sizeof *tokens);
    mr_http *http = mr_setup_http(setup, NULL, "Google's token service", MR_STR_NONE, settings);
    *tokens = (mr_google_tokens){key_path, http, user, PTHREAD_MUTEX_INITIALIZER};
    mr_setup_defer(setup, release, tokens);
    return tokens;
}

static mr_str base64url(mr_arena *arena, mr_str bytes)
{
    g_autofree char *text = g_base64_encode((const guchar *)bytes.ptr, bytes.len);
    g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
    return mr_arena_copy(arena, (mr_str){text, strcspn(text, "=")});
}

/* RS256. Absent if `pem` is not a private key. */
static mr_str signature_of(mr_arena *arena, mr_str pem, mr_str text)
{
    BIO *source = crypto.BIO_new_mem_buf(pem.ptr, (int)pem.len);
    /* With no password at all, OpenSSL would ask at the terminal. */
    EVP_PKEY *key = crypto.PEM_read_bio_PrivateKey(source, NULL, NULL, (char[]){""});
    EVP_MD_CTX *signer = crypto.EVP_MD_CTX_new();
    unsigned char signature[LONGEST_SIGNATURE];
    size_t length = sizeof signature;
    bool is_signed = key &&
                     crypto.EVP_DigestSignInit(signer, NULL, crypto.EVP_sha256(), NULL, key) == 1 &&
                     crypto.EVP_DigestSign(signer, signature, &length,
                                           (const unsigned char *)text.ptr, text.len) == 1;
    crypto.EVP_MD_CTX_free(signer);
    crypto.EVP_PKEY_free(key);
    crypto.BIO_free(source);
    return is_signed ? base64url(arena, (mr_str){(const char *)signature, length}) : MR_STR_NONE;
}

static mr_str claims_of(mr_arena *arena, mr_str account, mr_str audience)
{
    long long now = time(NULL);
    mr_buf json = {0};
    mr_buf_printf(&json, "{\"scope\":\"" SCOPE "\",\"iat\":%lld,\"exp\":%lld,\"iss\":", now,
                  now + CLAIM_SECONDS);
    mr_json_write_string(&json, account);
    mr_buf_append(&json, MR_STR(",\"aud\":"));
    mr_json_write_string(&json, audience);
    mr_buf_put(&json, '}');
    mr_str encoded = base64url(arena, mr_buf_str(&json));
    mr_buf_free(&json);
    return encoded;
}

static mr_str member_text(mr_arena *arena, const mr_value *object, const char *name)
{
    return mr_arena_copy(arena, mr_value_text(mr_value_member(object, mr_str_from(name)), arena));
}

/* No message quotes the file. */
static mr_status make_request(const mr_google_tokens *tokens, mr_arena *arena,
                              mr_http_call *request, mr_error *err)
{
    static mr_library library = {"libcrypto.so.3", "a service account needs the package libssl3",
                                 FUNCTIONS(MR_LIBRARY_NAME), &crypto};
    MR_TRY(mr_library_load(&library, err));
    g_autofree char *text = NULL;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(tokens->key_path, &text, NULL, &failure))
        return mr_fail(err, MR_ERR_FATAL, "gcp.pathToServiceKey: %s", failure->message);
    const mr_value *key;
    if (mr_json_parse(arena, mr_str_from(text), &(mr_json_scan){KEY_DEPTH}, &key, err) != MR_OK)
        key = NULL;
    mr_str account = member_text(arena, key, "client_email");
    mr_str server = member_text(arena, key, "token_uri");
    if (!server.len)
        server = MR_STR("https://oauth2.googleapis.com/token");
    mr_str claim = mr_arena_printf(
        arena, "%s.%s", base64url(arena, MR_STR("{\"alg\":\"RS256\",\"typ\":\"JWT\"}")).ptr,
        claims_of(arena, account, server).ptr);
    mr_str signature = signature_of(arena, member_text(arena, key, "private_key"), claim);
    if (!account.len || !signature.ptr)
        return mr_fail(
            err, MR_ERR_FATAL,
            "'%s' is not a service account's JSON key, with client_email and private_key",
            tokens->key_path);
    mr_http_hide(tokens->http, signature);
    *request = (mr_http_call){"POST", "", server.ptr, "application/x-www-form-urlencoded",
                              mr_arena_printf(arena, "%s%s.%s", GRANT, claim.ptr, signature.ptr)};
    return MR_OK;
}

static mr_status renew(mr_google_tokens *tokens, const mr_store_call *call, mr_error *err)
{
    mr_http_call request = {0};
    MR_TRY(make_request(tokens, call->arena, &request, err));
    request.cancel = call->cancel;
    mr_http_reply reply;
    if (mr_http_send(tokens->http, &request, call->arena, &reply, err) != MR_OK) {
        if (err->status == MR_ERR_SERVICE && reply.status < 500 &&
            !mr_http_status_is_transient(reply.status))
            err->status = MR_ERR_FATAL;
        return err->status;
    }
    const mr_value *answer;
    mr_http_read_json(tokens->http, MR_OK, &reply, call->arena, &answer, &(mr_error){0});
    mr_str token = member_text(call->arena, answer, "access_token");
    if (!token.len)
        return mr_fail_service(err, MR_NO_REPLY, "Google's token service gave no token");
    mr_http_hide(tokens->user, token);
    g_free(tokens->authorization);
    tokens->authorization = g_strconcat("Bearer ", token.ptr, NULL);
    int64_t seconds = mr_value_as_int(mr_value_member(answer, MR_STR("expires_in")));
    tokens->renewal_time = mr_now() + CLAMP(seconds, 0, CLAIM_SECONDS) * MR_SECOND / 4 * 3;
    return MR_OK;
}

mr_status mr_google_authorization(mr_google_tokens *tokens, const mr_store_call *call,
                                  const char **value, mr_error *err)
{
    pthread_mutex_lock(&tokens->lock);
    mr_status status = mr_now() < tokens->renewal_time ? MR_OK : renew(tokens, call, err);
    *value = mr_arena_copy(call->arena, mr_str_from(tokens->authorization)).ptr;
    pthread_mutex_unlock(&tokens->lock);
    return status;
}
