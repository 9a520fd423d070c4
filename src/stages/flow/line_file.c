/* One writer for each path, shared by a whole job. */
#include "stages/flow/line_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <pthread.h>
#include <unistd.h>

struct mr_line_file {
    pthread_mutex_t lock;
    char *path;
    int descriptor;
};

struct mr_line_files {
    pthread_mutex_t lock;
    GHashTable *by_path;
};

static void close_file(void *object)
{
    mr_line_file *file = object;
    close(file->descriptor);
    g_free(file->path);
    g_free(file);
}

static void close_files(void *object)
{
    mr_line_files *files = object;
    g_hash_table_destroy(files->by_path);
    g_free(files);
}

mr_line_files *mr_line_files_of(mr_setup *setup)
{
    void **slot = mr_setup_shared(setup, "line files");
    if (!*slot) {
        mr_line_files *files = g_new(mr_line_files, 1);
        *files = (mr_line_files){PTHREAD_MUTEX_INITIALIZER,
                                 g_hash_table_new_full(g_str_hash, g_str_equal, NULL, close_file)};
        mr_setup_defer(setup, close_files, files);
        *slot = files;
    }
    return *slot;
}

static mr_status cannot_write(const char *path, mr_error *err)
{
    return mr_fail(err, MR_ERR_FATAL, "cannot write %s: %s", path, g_strerror(errno));
}

static mr_status add_file(mr_line_files *files, const char *path, bool truncate,
                          mr_line_file **file, mr_error *err)
{
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (truncate ? O_TRUNC : 0);
    int descriptor = open(path, flags, 0666);
    if (descriptor < 0)
        return cannot_write(path, err);
    *file = g_new(mr_line_file, 1);
    **file = (mr_line_file){PTHREAD_MUTEX_INITIALIZER, g_strdup(path), descriptor};
    g_hash_table_insert(files->by_path, (*file)->path, *file);
    return MR_OK;
}

mr_status mr_line_file_open(mr_line_files *files, const char *path, bool truncate,
                            mr_line_file **file, mr_error *err)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    pthread_mutex_lock(&files->lock);
    *file = g_hash_table_lookup(files->by_path, absolute);
    mr_status status = *file ? MR_OK : add_file(files, absolute, truncate, file, err);
    pthread_mutex_unlock(&files->lock);
    return status;
}

mr_status mr_line_file_write(mr_line_file *file, mr_str line, mr_error *err)
{
    mr_status status = MR_OK;
    pthread_mutex_lock(&file->lock);
    for (size_t done = 0; done < line.len && status == MR_OK;) {
        ssize_t written = write(file->descriptor, line.ptr + done, line.len - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            status = cannot_write(file->path, err);
    }
    pthread_mutex_unlock(&file->lock);
    return status;
}
