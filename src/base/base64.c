/* Base64. */
#include <glib.h>

#include "millrace/text.h"

void mr_base64_append(mr_buf *out, mr_str bytes)
{
    int state = 0;
    int saved = 0;
    char *end = mr_buf_reserve(out, (bytes.len / 3 + 1) * 4 + 4);
    if (bytes.len)
        end +=
            g_base64_encode_step((const guchar *)bytes.ptr, bytes.len, FALSE, end, &state, &saved);
    end += g_base64_encode_close(FALSE, end, &state, &saved);
    out->len = (size_t)(end - out->data);
}

/* GLib passes over foreign characters, which would turn any text into some bytes. */
static bool is_base64(mr_str text)
{
    if (text.len % 4)
        return false;
    for (int padding = 0; padding < 2 && text.len && text.ptr[text.len - 1] == '='; padding++)
        text.len--;
    for (size_t i = 0; i < text.len; i++) {
        if (!g_ascii_isalnum(text.ptr[i]) && text.ptr[i] != '+' && text.ptr[i] != '/')
            return false;
    }
    return true;
}

bool mr_base64_decode(mr_arena *arena, mr_str text, mr_str *bytes)
{
    if (!is_base64(text))
        return false;
    int state = 0;
    unsigned saved = 0;
    char *out = mr_arena_alloc(arena, text.len / 4 * 3 + 3);
    *bytes = (mr_str){
        out,
        text.len ? g_base64_decode_step(text.ptr, text.len, (guchar *)out, &state, &saved) : 0};
    return true;
}
