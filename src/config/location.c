/* Finding and reading local files. */
#include "config/location.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/config.h"

enum {
    READ_BYTES = 16 << 10,
    MAX_LINKS = 40,
};

static const char *keep(mr_arena *arena, const char *text)
{
    return mr_arena_copy(arena, mr_str_from(text)).ptr;
}

/* `path` is what follows "file:". */
static const char *file_uri_path(mr_arena *arena, const char *path, mr_error *err)
{
    if (g_str_has_prefix(path, "//")) {
        path += strlen("//");
        if (g_ascii_strncasecmp(path, "localhost/", strlen("localhost/")) == 0)
            path += strlen("localhost");
        if (*path != '/' && !g_str_has_prefix(path, "./") && !g_str_has_prefix(path, "../")) {
            mr_fail(err, MR_ERR_CONFIG,
                    "what follows file:// is a host name; write file:///absolute/path, or a "
                    "plain path");
            return NULL;
        }
    }
    /* With a stray `%` in it, the path was typed rather than encoded. */
    g_autofree char *decoded = g_uri_unescape_string(path, NULL);
    return keep(arena, decoded ? decoded : path);
}

const char *mr_location_remote_scheme(const char *location)
{
    const char *scheme = g_uri_peek_scheme(location);
    bool is_remote =
        scheme && strcmp(scheme, "file") != 0 && g_str_has_prefix(location + strlen(scheme), "://");
    return is_remote ? scheme : NULL;
}

const char *mr_location_path(mr_arena *arena, mr_str location, mr_error *err)
{
    const char *text = mr_arena_copy(arena, location).ptr;
    if (!location.len || strlen(text) < location.len) {
        mr_fail(err, MR_ERR_CONFIG, "the path %s", location.len ? "holds a NUL" : "is empty");
        return NULL;
    }
    if (g_strcmp0(g_uri_peek_scheme(text), "file") == 0)
        return file_uri_path(arena, text + strlen("file:"), err);
    const char *scheme = mr_location_remote_scheme(text);
    if (!scheme)
        return text;
    mr_fail(err, MR_ERR_CONFIG, "%s:// locations are not supported here; give a local file",
            scheme);
    return NULL;
}

static const char *resource_in(mr_arena *arena, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return *folder && access(path, F_OK) == 0 ? keep(arena, path) : NULL;
}

const char *mr_config_find_resource(mr_arena *arena, const char *config_dir, const char *name)
{
    const char *path = resource_in(arena, config_dir ? config_dir : ".", name);
    const char *search_path = getenv("MILLRACE_PATH");
    g_auto(GStrv) folders = g_strsplit(search_path ? search_path : "", ":", -1);
    for (char **folder = folders; !path && *folder; folder++)
        path = resource_in(arena, *folder, name);
    return path;
}

static char *resolve_links(const char *path, int *links_left)
{
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        return g_strdup(resolved);
    g_autofree char *parent = g_path_get_dirname(path);
    if (strlen(path) >= PATH_MAX || strcmp(parent, path) == 0)
        return g_canonicalize_filename(path, NULL);
    g_autofree char *folder = resolve_links(parent, links_left);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *joined = g_canonicalize_filename(name, folder);
    /* Writing through a dangling link creates its target. */
    g_autofree char *target = g_file_read_link(joined, NULL);
    if (!target || --*links_left < 0)
        return g_steal_pointer(&joined);
    g_autofree char *next = g_build_filename(*target == '/' ? "/" : folder, target, NULL);
    return resolve_links(next, links_left);
}

const char *mr_location_real_path(mr_arena *arena, const char *path)
{
    int links_left = MAX_LINKS;
    g_autofree char *real = resolve_links(path, &links_left);
    return keep(arena, real);
}

int mr_location_read(const char *path, size_t limit, mr_buf *out)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno;
    ssize_t got = 1;
    while (got > 0 && out->len <= limit) {
        got = TEMP_FAILURE_RETRY(read(file, mr_buf_reserve(out, READ_BYTES), READ_BYTES));
        out->len += (size_t)MAX(got, 0);
    }
    int failure = got < 0 ? errno : 0;
    close(file);
    return failure;
}

bool mr_location_lacks_line_end(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return false;
    char last;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool lacks = pread(file, &last, 1, status.st_size - 1) == 1 && last != '\n';
    close(file);
    return lacks;
}

mr_str mr_without_byte_order_mark(mr_str text)
{
    mr_str mark = MR_STR("\xEF\xBB\xBF");
    while (mr_str_starts_with(text, mark))
        text = (mr_str){text.ptr + mark.len, text.len - mark.len};
    return text;
}
