/* Base64 and percent-encoding. */
#include "formats/jsonata/library/library.h"

#define URL_MARKS "!'()*-._~"
#define URL_SYNTAX "#$&+,/:;=?@"

static jn_value fn_base64encode(jn_run *run, const jn_call *call)
{
    jn_value bytes = mr_value_bytes(run->arena, jn_text(run, call->args[0]));
    return jn_from_text(run, jn_text(run, bytes));
}

/* Bytes that are not UTF-8 are read as Latin-1. */
static jn_value fn_base64decode(jn_run *run, const jn_call *call)
{
    mr_str bytes = mr_base64_decode_leniently(run->arena, jn_text(run, call->args[0]));
    if (mr_utf8_valid_prefix(bytes) == bytes.len)
        return jn_from_text(run, bytes);
    jn_writer out = {0};
    for (size_t i = 0; i < bytes.len; i++)
        jn_write_char(run, &out, (uint8_t)bytes.ptr[i]);
    return jn_written(run, &out);
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static jn_value encode(jn_run *run, const jn_call *call, const char *kept)
{
    static const char hex[] = "0123456789ABCDEF";
    mr_str text = jn_text(run, call->args[0]);
    jn_writer out = {0};
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (g_ascii_isalnum(c) || is_one_of(c, kept))
            JN_PUSH(run, &out, c);
        else
            jn_write(run, &out, (mr_str){(char[]){'%', hex[(uint8_t)c >> 4], hex[c & 15]}, 3});
    }
    return jn_written(run, &out);
}

static jn_value decode(jn_run *run, const jn_call *call, const char *left_encoded)
{
    mr_str text = jn_text(run, call->args[0]);
    jn_writer out = {0};
    bool valid = true;
    for (size_t i = 0; i < text.len && valid; i++) {
        const char *p = text.ptr + i;
        char c = *p;
        valid = c != '%' || (i + 2 < text.len && g_ascii_isxdigit(p[1]) && g_ascii_isxdigit(p[2]));
        if (c == '%' && valid) {
            char decoded = (char)(g_ascii_xdigit_value(p[1]) * 16 + g_ascii_xdigit_value(p[2]));
            if (!is_one_of(decoded, left_encoded)) {
                c = decoded;
                i += 2;
            }
        }
        JN_PUSH(run, &out, c);
    }
    jn_value result = jn_written(run, &out);
    if (!valid || mr_utf8_valid_prefix(mr_value_slice(result)) < out.count)
        jn_fail(run, "D3140", "Malformed URL passed to $%s(): \"%s\"", call->function->name,
                mr_text_excerpt(text).text);
    return result;
}

static jn_value fn_encode_url(jn_run *run, const jn_call *call)
{
    return encode(run, call, URL_MARKS URL_SYNTAX);
}

static jn_value fn_encode_url_component(jn_run *run, const jn_call *call)
{
    return encode(run, call, URL_MARKS);
}

static jn_value fn_decode_url(jn_run *run, const jn_call *call)
{
    return decode(run, call, URL_SYNTAX);
}

static jn_value fn_decode_url_component(jn_run *run, const jn_call *call)
{
    return decode(run, call, "");
}

const jn_builtin jn_encoding_functions[] = {
    {"base64encode", "<s->", fn_base64encode},
    {"base64decode", "<s->", fn_base64decode},
    {"encodeUrl", "<s->", fn_encode_url},
    {"encodeUrlComponent", "<s->", fn_encode_url_component},
    {"decodeUrl", "<s->", fn_decode_url},
    {"decodeUrlComponent", "<s->", fn_decode_url_component},
    {0},
};
