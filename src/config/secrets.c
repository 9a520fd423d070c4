/* Recognising secrets: by the name of their key, and by their place within a text. */
#include "config/secrets.h"

#include <glib.h>

enum {
    LONGEST_KEY = 96
};

/* All of these are compared in lower case, letters and digits only. */
static const char *const secret_parts[] = {
    "password", "passwd", "passphrase", "secret", "apikey", "privatekey", "accountkey", NULL,
};
/* `passwordField` and `apiKeyPath` tell only where a secret is. */
static const char *const pointer_endings[] = {"field", "fields", "path", "file", "location", NULL};
static const char *const secret_endings[] = {
    "token",       "pwd",         "authorization", "cookie",          "credential",
    "credentials", "jaasconfig",  "userinfo",      "accesssignature", "accesskey",
    "accesskeyid", "authkey",     "adminkey",      "appkey",          "encryptionkey",
    "licensekey",  "masterkey",   "openaikey",     "signingkey",      "subscriptionkey",
    "s3key",       "keystorekey", "keypem",        "functionskey",    NULL,
};
/* These count only as a key's whole last word: `dbPass`, but not `bypass`. */
static const char *const secret_words[] = {"pass", "pw", "jwt", "bearer", NULL};
static const char *const secret_parameters[] = {"key", "sig", "signature", "auth", "code", NULL};

static mr_str last_word(mr_str key)
{
    size_t start = key.len;
    while (start && g_ascii_isalpha(key.ptr[start - 1])) {
        start--;
        if (start && g_ascii_isupper(key.ptr[start]) && g_ascii_islower(key.ptr[start - 1]))
            break;
    }
    return (mr_str){key.ptr + start, key.len - start};
}

static bool last_word_is_one_of(mr_str key, const char *const *words)
{
    while (*words && !mr_str_equal_nocase(last_word(key), mr_str_from(*words)))
        words++;
    return *words != NULL;
}

static bool ends_with_one_of(const char *text, const char *const *endings)
{
    while (*endings && !g_str_has_suffix(text, *endings))
        endings++;
    return *endings != NULL;
}

bool mr_key_suggests_secret(mr_str key)
{
    if (!key.len)
        return false;
    char folded[LONGEST_KEY + 1];
    size_t length = 0;
    for (size_t i = key.len - MIN(key.len, LONGEST_KEY); i < key.len; i++)
        if (g_ascii_isalnum(key.ptr[i]))
            folded[length++] = g_ascii_tolower(key.ptr[i]);
    folded[length] = '\0';
    for (const char *const *part = secret_parts; *part; part++)
        if (strstr(folded, *part))
            return !ends_with_one_of(folded, pointer_endings);
    return ends_with_one_of(folded, secret_endings) || last_word_is_one_of(key, secret_words);
}

/* Credentials within a text */

static bool has_at(mr_str text, size_t at, const char *characters)
{
    return at < text.len && text.ptr[at] && strchr(characters, text.ptr[at]);
}

static size_t skip_over(mr_str text, size_t at, const char *characters)
{
    while (has_at(text, at, characters))
        at++;
    return at;
}

static bool continues_with(mr_str text, size_t at, mr_str part)
{
    return mr_str_starts_with((mr_str){text.ptr + at, text.len - at}, part);
}

/* Stops at the next URL too, so that no byte is searched for two of them. */
static size_t url_part_end(mr_str text, size_t at, const char *stops)
{
    while (at < text.len && !has_at(text, at, stops) && !continues_with(text, at, MR_STR("://")))
        at++;
    return at;
}

static size_t last_at_sign(mr_str text, size_t start, size_t end)
{
    const char *sign = memrchr(text.ptr + start, '@', end - start);
    return sign ? (size_t)(sign - text.ptr) : start;
}

/* `start` follows "://". A password may hold characters that should have been escaped. */
static size_t user_info_end(mr_str text, size_t start)
{
    size_t colon = url_part_end(text, start, ":/?#; \n");
    size_t port_end = skip_over(text, colon + 1, G_CSET_DIGITS);
    bool has_port = port_end > colon + 1 && has_at(text, port_end, "/?;, ");
    bool has_password = has_at(text, colon, ":") && !has_port;
    size_t authority_end = url_part_end(text, start, has_password ? "\n" : "/?#; \n");
    return last_at_sign(text, start, authority_end);
}

/* `start` is the value's first character, which may open a quotation. */
static size_t value_end(mr_str text, size_t start, const char *stops)
{
    size_t at = start;
    if (has_at(text, start, "\"'{")) {
        const char *closer = text.ptr[start] == '{' ? "}" : text.ptr + start;
        /* A closer that is doubled, or follows a backslash, is part of the value. */
        for (at++; at < text.len; at++) {
            bool doubled = at + 1 < text.len && text.ptr[at + 1] == *closer;
            if (text.ptr[at] == *closer && !doubled)
                return at + 1;
            at += text.ptr[at] == *closer || text.ptr[at] == '\\';
        }
        return text.len;
    }
    while (at < text.len && !has_at(text, at, stops))
        at++;
    return at;
}

/* Finds the value of `password=x`, `?sig=x`, `"token": "x"` or `X-Api-Key: x`, given the name. */
static bool find_secret_value(mr_str text, size_t name_start, size_t name_end, size_t *start,
                              size_t *end)
{
    mr_str name = {text.ptr + name_start, name_end - name_start};
    size_t sign = skip_over(text, name_end + has_at(text, name_end, "\"'"), " ");
    if (!has_at(text, sign, "=:"))
        return false;
    *start = skip_over(text, sign + 1, " ");
    bool in_query = name_start && has_at(text, name_start - 1, "?&");
    bool is_header =
        memchr(name.ptr, '-', name.len) || mr_str_equal_nocase(name, MR_STR("authorization"));
    bool is_pair = text.ptr[sign] == '=' || is_header || has_at(text, *start, "\"'");
    if (!is_pair || !(mr_key_suggests_secret(name) ||
                      (in_query && last_word_is_one_of(name, secret_parameters))))
        return false;
    *end = value_end(text, *start, in_query ? "&\n" : ";\n");
    return true;
}

static void hide(bool *hidden, size_t start, size_t end)
{
    memset(hidden + start, true, end - start);
}

void mr_mark_credentials(mr_str text, bool *hidden)
{
    static const char name_characters[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-.";
    mr_str pem = MR_STR("PRIVATE KEY-----");
    mr_str oracle = MR_STR("jdbc:oracle:");
    if (memmem(text.ptr, text.len, pem.ptr, pem.len))
        hide(hidden, 0, text.len);
    /* jdbc:oracle:thin:user/password@host */
    if (mr_str_starts_with(text, oracle)) {
        size_t user = MIN(url_part_end(text, oracle.len, ":") + 1, text.len);
        hide(hidden, user, last_at_sign(text, user, text.len));
    }
    for (size_t at = 0; at < text.len;) {
        size_t name_end = skip_over(text, at, name_characters);
        size_t start = at + strlen("://");
        size_t end = 0;
        if (continues_with(text, at, MR_STR("://"))) {
            hide(hidden, start, user_info_end(text, start));
        } else if (name_end > at && find_secret_value(text, at, name_end, &start, &end)) {
            hide(hidden, start, end);
            name_end = end;
        }
        at = MAX(name_end, at + 1);
    }
}

void mr_append_masked(mr_buf *out, mr_str text, const bool *hidden)
{
    for (size_t i = 0; i < text.len; i++) {
        if (!hidden[i])
            mr_buf_put(out, text.ptr[i]);
        else if (!i || !hidden[i - 1])
            mr_buf_append(out, MR_STR(MR_MASK));
    }
}

mr_str mr_without_credentials(mr_arena *arena, mr_str text)
{
    bool *hidden = mr_arena_zero(arena, text.len + 1);
    mr_buf masked = {0};
    mr_mark_credentials(text, hidden);
    mr_append_masked(&masked, text, hidden);
    mr_str result = mr_arena_copy(arena, mr_buf_str(&masked));
    mr_buf_free(&masked);
    return result;
}
