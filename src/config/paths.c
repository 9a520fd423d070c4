/* The local files that components name, read and write. */
#include <sys/stat.h>

#include "config/keys.h"
#include "config/location.h"
#include "millrace/text.h"

#define CLASSPATH "classpath:"

enum {
    MAX_TEXT_MIB = 1024,
    SAMPLE_BYTES = 1024,
};

typedef struct {
    mr_setup setup; /* A copy, for its label and block. */
    const char *key;
    const char *path;
    const char *real_path;
    bool written;
    bool exists;
    struct stat file;
} declared_path;

struct mr_locator {
    const char *config_dir;
};

const mr_locator *mr_setup_locator(mr_setup *setup)
{
    mr_locator *locator = mr_arena_alloc(mr_setup_arena(setup), sizeof *locator);
    locator->config_dir = setup->workspace->config_dir;
    return locator;
}

mr_status mr_locate(const mr_locator *locator, mr_arena *arena, mr_str location, const char **path,
                    mr_error *err)
{
    if (!(*path = mr_location_path(arena, location, err)))
        return err->status = MR_ERR_DOCUMENT;
    if (!mr_str_starts_with(location, MR_STR(CLASSPATH)))
        return MR_OK;
    const char *name = *path + strlen(CLASSPATH);
    if (!(*path = mr_config_find_resource(arena, locator->config_dir, name)))
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "the resource '%s' was not found beside the config or on MILLRACE_PATH",
                       name);
    return MR_OK;
}

const char *mr_setup_local_path(mr_setup *setup, const char *key, mr_str location)
{
    const char *path;
    mr_error err;
    if (mr_locate(mr_setup_locator(setup), mr_setup_arena(setup), location, &path, &err) != MR_OK)
        mr_setup_error(setup, key, "%s", err.message);
    return path;
}

/* Takes over the buffer, since a copy of a large dictionary would double the memory it needs. */
static mr_str keep_as_utf8(mr_setup *setup, mr_buf *buffer)
{
    *mr_buf_reserve(buffer, 1) = '\0';
    mr_str text = mr_without_byte_order_mark(mr_buf_str(buffer));
    if (mr_utf8_valid_prefix(text) < text.len) {
        char *repaired = g_utf8_make_valid(text.ptr, (gssize)text.len);
        mr_setup_defer(setup, g_free, repaired);
        return mr_str_from(repaired);
    }
    mr_setup_defer(setup, g_free, buffer->data);
    *buffer = (mr_buf){0};
    return text;
}

static bool read_bytes(mr_setup *setup, const char *key, mr_str location, size_t limit, mr_buf *out)
{
    location = mr_arena_copy(mr_setup_arena(setup), location);
    if (setup->workspace->download && mr_location_remote_scheme(location.ptr))
        return setup->workspace->download(setup, key, location, limit, out);
    const char *path = mr_setup_local_path(setup, key, location);
    if (!path)
        return false;
    int failure = mr_location_read(path, limit, out);
    if (failure)
        mr_setup_error(setup, key, "cannot read '%s': %s", path, g_strerror(failure));
    else
        mr_setup_reads(setup, key, path);
    return !failure;
}

static bool check_text(mr_setup *setup, const char *key, mr_str location, mr_str bytes)
{
    if (bytes.len > (size_t)MAX_TEXT_MIB << 20)
        mr_setup_error(setup, key, "'%.*s' passes the size limit of %d MiB", MR_STR_ARG(location),
                       MAX_TEXT_MIB);
    else if (mr_str_starts_with(bytes, MR_STR("\xFF\xFE")) ||
             mr_str_starts_with(bytes, MR_STR("\xFE\xFF")))
        mr_setup_error(setup, key, "'%.*s' is UTF-16; save it with the UTF-8 encoding",
                       MR_STR_ARG(location));
    else if (memchr(bytes.ptr, '\0', MIN(bytes.len, SAMPLE_BYTES)))
        mr_setup_error(setup, key,
                       "'%.*s' holds NUL bytes, as UTF-16 and compressed files do; "
                       "save it as UTF-8 text",
                       MR_STR_ARG(location));
    else
        return true;
    return false;
}

bool mr_setup_read_text(mr_setup *setup, const char *key, mr_str location, mr_str *text)
{
    mr_buf buffer = {0};
    bool done = read_bytes(setup, key, location, (size_t)MAX_TEXT_MIB << 20, &buffer) &&
                check_text(setup, key, location, mr_buf_str(&buffer));
    if (done) {
        *text = keep_as_utf8(setup, &buffer);
        mr_setup_fingerprint(setup, *text);
    }
    mr_buf_free(&buffer);
    return done;
}

static void declare(mr_setup *setup, const char *key, const char *path, bool written)
{
    mr_arena *arena = mr_setup_arena(setup);
    declared_path *declared = mr_arena_alloc(arena, sizeof *declared);
    *declared = (declared_path){
        .setup = *setup,
        .key = key ? mr_arena_copy(arena, mr_str_from(key)).ptr : NULL,
        .path = mr_arena_copy(arena, mr_str_from(path)).ptr,
        .real_path = mr_location_real_path(arena, path),
        .written = written,
    };
    if (setup->label)
        declared->setup.label = mr_arena_copy(arena, mr_str_from(setup->label)).ptr;
    declared->exists = stat(declared->real_path, &declared->file) == 0;
    /* Outputs come first: they are few, and are searched for every file that a run reads. */
    GArray *paths = setup->workspace->paths;
    g_array_insert_val(paths, written ? 0 : paths->len, declared);
}

void mr_setup_reads(mr_setup *setup, const char *key, const char *path)
{
    declare(setup, key, path, false);
}

void mr_setup_writes(mr_setup *setup, const char *key, const char *path)
{
    declare(setup, key, path, true);
}

static declared_path *path_at(const mr_workspace *workspace, size_t index)
{
    return g_array_index(workspace->paths, void *, index);
}

static declared_path *output_at(const mr_workspace *workspace, size_t index)
{
    bool is_output = index < workspace->paths->len && path_at(workspace, index)->written;
    return is_output ? path_at(workspace, index) : NULL;
}

static bool names_output(const declared_path *output, const char *real_path)
{
    static const char *const companions[] = {"", "-wal", "-shm", "-journal", NULL};
    if (g_str_has_prefix(real_path, output->real_path) &&
        g_strv_contains(companions, real_path + strlen(output->real_path)))
        return true;
    struct stat file;
    bool has_other_names =
        output->exists && S_ISREG(output->file.st_mode) && output->file.st_nlink > 1;
    return has_other_names && stat(real_path, &file) == 0 && file.st_dev == output->file.st_dev &&
           file.st_ino == output->file.st_ino;
}

static bool would_overwrite(const declared_path *output, const declared_path *input)
{
    /* A terminal or /dev/null can be both. */
    if (input->written || (input->exists && S_ISCHR(input->file.st_mode)))
        return false;
    bool same_file = input->exists && output->exists && input->file.st_dev == output->file.st_dev &&
                     input->file.st_ino == output->file.st_ino;
    return same_file || names_output(output, input->real_path);
}

void mr_workspace_check_paths(mr_workspace *workspace)
{
    declared_path *output = NULL;
    for (size_t i = 0; (output = output_at(workspace, i)); i++) {
        for (size_t j = 0; j < workspace->paths->len; j++) {
            const declared_path *input = path_at(workspace, j);
            if (!would_overwrite(output, input))
                continue;
            mr_setup_error(&output->setup, output->key,
                           "writing '%s' would overwrite an input: %s reads '%s'", output->path,
                           input->setup.label ? input->setup.label : "the run", input->path);
            break;
        }
    }
}

bool mr_workspace_writes_to(const mr_workspace *workspace, const char *real_path)
{
    const declared_path *output = NULL;
    for (size_t i = 0; (output = output_at(workspace, i)); i++)
        if (names_output(output, real_path))
            return true;
    return false;
}
