/* Slices and buffers. */
#include <glib.h>
#include <stdarg.h>

#include "base/large_block.h"
#include "millrace/base.h"

/* GLib's would be a call for each byte. */
static int ascii_lower(char c)
{
    return c + (c >= 'A' && c <= 'Z' ? 'a' - 'A' : 0);
}

bool mr_str_equal_nocase(mr_str a, mr_str b)
{
    if (a.len != b.len)
        return false;
    for (size_t i = 0; i < a.len; i++) {
        if (ascii_lower(a.ptr[i]) != ascii_lower(b.ptr[i]))
            return false;
    }
    return true;
}

bool mr_str_list_has(mr_str_list list, mr_str item)
{
    for (size_t i = 0; i < list.count; i++) {
        if (mr_str_equal(list.items[i], item))
            return true;
    }
    return false;
}

MR_NOINLINE void mr_buf_grow(mr_buf *buf, size_t extra)
{
    buf->capacity = MAX(buf->len + extra + 256, buf->capacity + buf->capacity / 2);
    buf->data = mr_realloc_large(buf->data, buf->capacity);
}

void mr_buf_free(mr_buf *buf)
{
    g_free(buf->data);
    *buf = (mr_buf){0};
}

void mr_buf_printf(mr_buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    mr_buf_append(buf, mr_str_from(text));
}
