/* Quoting a server's words without the secrets that it may echo. */
#include "clients/http/client.h"
#include "config/secrets.h"
#include "millrace/json.h"
#include "millrace/text.h"

enum {
    LONGEST_QUOTE = 700
};

static void remember(mr_http *http, mr_str form)
{
    g_autofree char *copy = g_strndup(form.ptr, form.len);
    pthread_mutex_lock(&http->lock);
    if (*copy && !g_ptr_array_find_with_equal_func(http->secrets, copy, g_str_equal, NULL))
        g_ptr_array_add(http->secrets, g_steal_pointer(&copy));
    pthread_mutex_unlock(&http->lock);
}

/* As JSON writers that keep to ASCII spell it. */
static void remember_in_ascii(mr_http *http, const char *json)
{
    g_autofree gunichar2 *units = g_utf8_to_utf16(json, -1, NULL, NULL, NULL);
    g_autoptr(GString) ascii = g_string_new(NULL);
    for (const gunichar2 *unit = units; unit && *unit; unit++)
        g_string_append_printf(ascii, *unit < 0x80 ? "%c" : "\\u%04x", *unit);
    remember(http, mr_str_from(ascii->str));
}

static void remember_spellings(mr_http *http, mr_str secret)
{
    g_autofree char *in_url = g_uri_escape_bytes((const guint8 *)secret.ptr, secret.len, NULL);
    mr_buf json = {0};
    mr_json_write_string(&json, secret);
    g_autoptr(GString) in_json = g_string_new_len(json.data + 1, (gssize)json.len - 2);
    mr_buf_free(&json);
    remember(http, secret);
    remember(http, mr_str_from(in_url));
    remember(http, mr_str_from(in_json->str));
    remember_in_ascii(http, in_json->str);
    g_string_replace(in_json, "/", "\\/", 0);
    remember(http, mr_str_from(in_json->str));
}

void mr_http_hide(mr_http *http, mr_str secret)
{
    if (!secret.len)
        return;
    g_autofree char *base64 = g_base64_encode((const guchar *)secret.ptr, secret.len);
    remember_spellings(http, secret);
    remember_spellings(http, (mr_str){base64, strcspn(base64, "=")});
}

/* Marks the secrets that start within the first `shown` bytes, wherever they end. */
static void mark_secrets(mr_http *http, mr_str text, size_t shown, bool *hidden)
{
    pthread_mutex_lock(&http->lock);
    for (size_t i = 0; i < http->secrets->len; i++) {
        mr_str secret = mr_str_from(http->secrets->pdata[i]);
        const char *end = text.ptr + MIN(text.len, shown + secret.len - 1);
        for (const char *at = text.ptr;
             (at = memmem(at, (size_t)(end - at), secret.ptr, secret.len)); at++) {
            size_t start = (size_t)(at - text.ptr);
            memset(hidden + start, true, MIN(secret.len, shown - start));
        }
    }
    pthread_mutex_unlock(&http->lock);
}

const char *mr_http_quote(mr_http *http, mr_arena *arena, mr_str text)
{
    if (!text.len)
        return "";
    mr_str shown = {text.ptr, MIN(text.len, LONGEST_QUOTE)};
    bool hidden[LONGEST_QUOTE] = {false};
    mark_secrets(http, text, shown.len, hidden);
    mr_buf line = {0};
    mr_append_masked(&line, shown, hidden);
    for (size_t i = 0; i < line.len; i++)
        if (g_ascii_iscntrl(line.data[i]))
            line.data[i] = ' ';
    mr_str ending = shown.len < text.len ? MR_STR("...") : MR_STR_NONE;
    mr_str quote = mr_arena_concat(arena, mr_text_trim(mr_buf_str(&line)), ending);
    mr_buf_free(&line);
    return quote.ptr;
}
