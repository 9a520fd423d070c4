#include "document/json_put.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>

#include "millrace/text.h"

static void put_key(mr_buf *out, const char *key)
{
    if (out->len && !strchr("{[:\n", out->data[out->len - 1]))
        mr_buf_put(out, ',');
    if (key) {
        mr_json_write_string(out, mr_str_from(key));
        mr_buf_put(out, ':');
    }
}

void mr_json_put(mr_buf *out, const char *key, mr_str json)
{
    put_key(out, key);
    mr_buf_append(out, json);
}

void mr_json_put_open(mr_buf *out, const char *key, char bracket)
{
    mr_json_put(out, key, (mr_str){&bracket, 1});
}

void mr_json_put_text(mr_buf *out, const char *key, mr_str text)
{
    if (!text.ptr)
        return;
    put_key(out, key);
    if (mr_utf8_valid_prefix(text) == text.len) {
        mr_json_write_string(out, text);
    } else {
        g_autofree char *valid = g_utf8_make_valid(text.ptr, (gssize)text.len);
        mr_json_write_string(out, mr_str_from(valid));
    }
}

void mr_json_put_string(mr_buf *out, const char *key, const char *text)
{
    mr_json_put_text(out, key, mr_str_from(text));
}

void mr_json_put_count(mr_buf *out, const char *key, uint64_t count)
{
    put_key(out, key);
    mr_buf_printf(out, "%" PRIu64, count);
}

void mr_json_put_number(mr_buf *out, const char *key, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.6f", isfinite(number) ? number : 0);
    size_t length = strlen(text);
    while (text[length - 1] == '0' && text[length - 2] != '.')
        length--;
    mr_json_put(out, key, (mr_str){text, length});
}

void mr_json_put_bool(mr_buf *out, const char *key, bool truth)
{
    mr_json_put(out, key, truth ? MR_STR("true") : MR_STR("false"));
}
