/* Local paths as configs write them, and as documents name them. */
#include "connectors/local_path.h"

#include <glib.h>
#include <unistd.h>

const char *mr_setup_absolute_path(mr_setup *setup, const char *key, mr_str location)
{
    const char *path = mr_setup_local_path(setup, key, location);
    if (!path)
        return NULL;
    g_autofree char *decoded = g_uri_unescape_string(path, NULL);
    if (decoded && strcmp(path, location.ptr) == 0 && !g_file_test(path, G_FILE_TEST_EXISTS) &&
        g_file_test(decoded, G_FILE_TEST_EXISTS))
        path = decoded;
    /* GLib's own idea of this folder is $PWD, which would make ids depend on the shell's links. */
    g_autofree char *working_folder = getcwd(NULL, 0);
    g_autofree char *absolute = g_canonicalize_filename(path, working_folder);
    /* POSIX lets "//a" differ from "/a", so GLib keeps it; Java does not. */
    return mr_arena_copy(mr_setup_arena(setup), mr_str_from(absolute + (absolute[1] == '/'))).ptr;
}

void mr_append_uri_path(mr_buf *out, mr_str path)
{
    static const char hex[] = "0123456789ABCDEF";
    char *start = mr_buf_reserve(out, 3 * path.len + 1);
    char *p = start;
    for (size_t i = 0; i < path.len; i++) {
        uint8_t c = (uint8_t)path.ptr[i];
        if (g_ascii_isalnum(c) || c == '/' || strchr(".-_!~*'():@&=+$,;", c)) {
            *p++ = (char)c;
        } else {
            *p++ = '%';
            *p++ = hex[c >> 4];
            *p++ = hex[c & 15];
        }
    }
    *p = '\0';
    out->len += (size_t)(p - start);
}

const char *mr_file_uri(mr_buf *out, mr_str path)
{
    out->len = 0;
    mr_buf_append(out, MR_STR("file://"));
    mr_append_uri_path(out, path);
    return out->data;
}
