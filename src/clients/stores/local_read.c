/* Local files, pipes and devices as streams. */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/stores/local.h"

enum {
    STOP_CHECK_MILLISECONDS = 50
};

typedef struct {
    int fd;
    bool regular;
    uint64_t size;
    uint64_t position;
    mr_cancel *cancel;
} local_file;

static mr_status fail_to(const char *action, mr_error *err)
{
    return mr_fail(err, MR_ERR_DOCUMENT, "cannot %s: %s", action, g_strerror(errno));
}

static struct timespec to_timespec(struct statx_timestamp time)
{
    return (struct timespec){time.tv_sec, time.tv_nsec};
}

static mr_status examine(int fd, const char *path, int flags, mr_file_info *info, mr_error *err)
{
    struct statx facts;
    if (statx(fd, path, flags, STATX_TYPE | STATX_SIZE | STATX_MTIME | STATX_CTIME | STATX_BTIME,
              &facts) != 0)
        return fail_to("open", err);
    *info = (mr_file_info){
        .regular = S_ISREG(facts.stx_mode),
        .folder = S_ISDIR(facts.stx_mode),
        .link = S_ISLNK(facts.stx_mode),
        .size = facts.stx_size,
        .modified = to_timespec(facts.stx_mtime),
        .created = to_timespec(facts.stx_mask & STATX_BTIME ? facts.stx_btime : facts.stx_mtime),
        .has_created = true,
        .changed = to_timespec(facts.stx_ctime),
    };
    return MR_OK;
}

mr_status mr_file_examine(const char *path, bool follow_link, mr_file_info *info, mr_error *err)
{
    return examine(AT_FDCWD, path, follow_link ? 0 : AT_SYMLINK_NOFOLLOW, info, err);
}

static mr_status wait_for_bytes(const local_file *file, mr_error *err)
{
    struct pollfd wanted = {.fd = file->fd, .events = POLLIN};
    while (!mr_cancel_is_set(file->cancel)) {
        int ready = poll(&wanted, 1, STOP_CHECK_MILLISECONDS);
        if (ready > 0)
            return MR_OK;
        if (ready < 0 && errno != EINTR)
            return fail_to("read", err);
    }
    return mr_stopped(err);
}

static mr_status read_file(void *state, char *bytes, size_t capacity, size_t *count, bool *ended,
                           mr_error *err)
{
    local_file *file = state;
    ssize_t got;
    do {
        if (!file->regular)
            MR_TRY(wait_for_bytes(file, err));
        got = read(file->fd, bytes, capacity);
    } while (got < 0 && (errno == EINTR || (errno == EAGAIN && !file->regular)));
    if (got < 0)
        return fail_to("read", err);

    *count = (size_t)got;
    file->position += *count;
    if (file->regular && !got && file->position < file->size)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "the file shrank while it was read: it ended after %" PRIu64 " of %" PRIu64
                       " bytes",
                       file->position, file->size);
    *ended = !got || (file->regular && *count < capacity && file->position == file->size);
    return MR_OK;
}

static void close_file(void *state)
{
    local_file *file = state;
    close(file->fd);
    g_free(file);
}

mr_status mr_local_open(const char *path, mr_cancel *cancel, mr_stream *stream, mr_file_info *info,
                        mr_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return fail_to("open", err);
    mr_file_info found = {0};
    mr_status status = examine(fd, "", AT_EMPTY_PATH, &found, err);
    if (status == MR_OK && found.folder)
        status = mr_fail(err, MR_ERR_DOCUMENT, "cannot open: it is a folder, not a file");
    if (status != MR_OK) {
        close(fd);
        return status;
    }

    local_file *file = g_new(local_file, 1);
    *file = (local_file){fd, found.regular, found.size, .cancel = cancel};
    *stream = (mr_stream){read_file, close_file, file, found.regular ? found.size : 0};
    *info = found;
    return MR_OK;
}
