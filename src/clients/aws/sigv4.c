/* AWS Signature Version 4. libcurl's own does not put paths and queries into canonical form. */
#include <time.h>

#include "clients/aws/aws.h"
#include "millrace/text.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

enum {
    DIGEST_SIZE = 32
};

typedef struct {
    const char *name;
    const char *value;
} pair;

static int compare_pairs(const void *left, const void *right)
{
    const pair *a = left;
    const pair *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->value, b->value);
}

static void add_pair(GArray *pairs, const char *name, const char *value)
{
    g_array_append_vals(pairs, &(pair){name, value}, 1);
}

static const char *keep(mr_arena *arena, char *owned)
{
    const char *copy = mr_arena_copy(arena, mr_str_from(owned)).ptr;
    g_free(owned);
    return copy;
}

static const char *sha256(mr_arena *arena, mr_str_list pieces)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (size_t i = 0; i < pieces.count; i++)
        g_checksum_update(sum, (const guchar *)pieces.items[i].ptr, (gssize)pieces.items[i].len);
    return mr_arena_copy(arena, mr_str_from(g_checksum_get_string(sum))).ptr;
}

static const char *escape_strictly(mr_arena *arena, const char *start, const char *end)
{
    g_autofree char *plain = g_uri_unescape_segment(start, end, NULL);
    if (!plain)
        plain = g_strndup(start, (size_t)(end - start));
    return keep(arena, g_uri_escape_string(plain, NULL, false));
}

static const char *canonical_query(mr_arena *arena, const char *query)
{
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(pair));
    while (*query) {
        const char *end = strchrnul(query, '&');
        const char *sign = query + strcspn(query, "=&");
        add_pair(pairs, escape_strictly(arena, query, sign),
                 escape_strictly(arena, MIN(sign + 1, end), end));
        query = *end ? end + 1 : end;
    }
    g_array_sort(pairs, compare_pairs);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < pairs->len; i++) {
        const pair *parameter = &g_array_index(pairs, pair, i);
        g_string_append_printf(text, "%s%s=%s", i ? "&" : "", parameter->name, parameter->value);
    }
    return keep(arena, g_string_free(text, false));
}

/* Every service but S3 escapes the escaped path once more. */
static const char *canonical_path(mr_arena *arena, mr_str path, mr_str service)
{
    const char *text = path.len ? mr_arena_copy(arena, path).ptr : "/";
    return mr_str_equal(service, MR_STR("s3")) ? text
                                               : keep(arena, g_uri_escape_string(text, "/", false));
}

static const char *single_spaced(mr_arena *arena, mr_str text)
{
    text = mr_text_trim(text);
    char *spaced = mr_arena_zero(arena, text.len + 1);
    for (size_t i = 0, length = 0; i < text.len; i++)
        if (text.ptr[i] != ' ' || text.ptr[i - 1] != ' ')
            spaced[length++] = text.ptr[i];
    return spaced;
}

/* Appends the canonical headers, and returns the list of their names. */
static const char *append_headers(GString *canonical, GArray *headers, const mr_outgoing *request)
{
    mr_arena *arena = request->arena;
    mr_str_map own = request->call->headers;
    for (size_t i = 0; i < own.count; i++)
        add_pair(headers, keep(arena, g_ascii_strdown(own.keys[i].ptr, (gssize)own.keys[i].len)),
                 single_spaced(arena, own.values[i]));
    g_array_sort(headers, compare_pairs);
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < headers->len; i++) {
        const pair *header = &g_array_index(headers, pair, i);
        g_string_append_printf(canonical, "%s:%s\n", header->name, header->value);
        g_string_append_printf(names, "%s%s", i ? ";" : "", header->name);
    }
    return keep(arena, g_string_free(names, false));
}

/* `scope` is "date/region/service/aws4_request": the key is derived from each part in turn. */
static const char *signature_of(mr_arena *arena, mr_str secret, const char *scope, mr_str text)
{
    mr_str key = mr_arena_concat(arena, MR_STR("AWS4"), secret);
    g_auto(GStrv) parts = g_strsplit(scope, "/", 0);
    for (char **part = parts; *part; part++) {
        g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)key.ptr, key.len);
        g_hmac_update(hmac, (const guchar *)*part, -1);
        guint8 *digest = mr_arena_alloc(arena, DIGEST_SIZE);
        g_hmac_get_digest(hmac, digest, &(gsize){DIGEST_SIZE});
        key = (mr_str){(const char *)digest, DIGEST_SIZE};
    }
    return keep(arena, g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)key.ptr,
                                                 key.len, text.ptr, (gssize)text.len));
}

typedef struct {
    const char *host;
    mr_str path;
    const char *query;
} url_parts;

static url_parts canonicalise_url(mr_outgoing *request)
{
    mr_arena *arena = request->arena;
    const char *host = strstr(request->url, "://") + strlen("://");
    const char *path = host + strcspn(host, "/?");
    const char *mark = strchrnul(path, '?');
    url_parts parts = {mr_arena_copy(arena, mr_str_between(host, path)).ptr,
                       mr_str_between(path, mark), canonical_query(arena, *mark ? mark + 1 : "")};
    request->url = mr_arena_printf(arena, "%.*s%s%s", (int)(mark - request->url), request->url,
                                   *parts.query ? "?" : "", parts.query)
                       .ptr;
    return parts;
}

static mr_status send_header(mr_outgoing *request, pair header, mr_error *err)
{
    if (mr_header_prepend(&request->headers, request->arena, mr_str_from(header.name),
                          mr_str_from(header.value)))
        return MR_OK;
    return mr_fail(err, MR_ERR_FATAL, "the AWS credentials or region hold a control character");
}

mr_status mr_aws_sign(mr_outgoing *request, mr_aws_scope scope,
                      const mr_aws_credentials *credentials, mr_error *err)
{
    mr_arena *arena = request->arena;
    char now[sizeof "20000101T000000Z"];
    (void)strftime(now, sizeof now, "%Y%m%dT%H%M%SZ",
                   gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    url_parts url = canonicalise_url(request);
    const char *body_hash = sha256(arena, request->body);

    g_autoptr(GArray) headers = g_array_new(false, false, sizeof(pair));
    add_pair(headers, "host", url.host);
    add_pair(headers, "x-amz-date", now);
    add_pair(headers, "x-amz-content-sha256", body_hash);
    if (credentials->token.len)
        add_pair(headers, "x-amz-security-token", single_spaced(arena, credentials->token));
    for (size_t i = 0; i < headers->len; i++)
        MR_TRY(send_header(request, g_array_index(headers, pair, i), err));

    g_autoptr(GString) canonical = g_string_new(NULL);
    g_string_printf(canonical, "%s\n%s\n%s\n", request->call->method,
                    canonical_path(arena, url.path, scope.service), url.query);
    const char *names = append_headers(canonical, headers, request);
    g_string_append_printf(canonical, "\n%s\n%s", names, body_hash);

    mr_str dated_scope = mr_arena_printf(arena, "%.8s/%.*s/%.*s/aws4_request", now,
                                         MR_STR_ARG(scope.region), MR_STR_ARG(scope.service));
    mr_str summary =
        mr_arena_printf(arena, ALGORITHM "\n%s\n%s\n%s", now, dated_scope.ptr,
                        sha256(arena, (mr_str_list){&(mr_str){canonical->str, canonical->len}, 1}));
    mr_str authorization =
        mr_arena_printf(arena, ALGORITHM " Credential=%.*s/%s, SignedHeaders=%s, Signature=%s",
                        MR_STR_ARG(credentials->key_id), dated_scope.ptr, names,
                        signature_of(arena, credentials->secret, dated_scope.ptr, summary));
    return send_header(request, (pair){"Authorization", authorization.ptr}, err);
}
