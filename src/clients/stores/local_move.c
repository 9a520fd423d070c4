/* Moving a local file without overwriting another. */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/stores/local.h"

/* These three return 0 or an errno. */

static int copy_contents(int from, const char *to)
{
    struct stat facts;
    if (fstat(from, &facts) != 0)
        return errno;
    int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, facts.st_mode & 0777);
    if (copy < 0)
        return errno;
    ssize_t sent;
    do
        sent = sendfile(copy, from, NULL, (size_t)1 << 30);
    while (sent > 0 || (sent < 0 && errno == EINTR));
    int failure = sent < 0 || fsync(copy) != 0 ? errno : 0;
    futimens(copy, (struct timespec[]){facts.st_atim, facts.st_mtim});
    close(copy);
    if (failure)
        unlink(to);
    return failure;
}

static int copy_and_remove(const char *from, const char *to)
{
    int source = open(from, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (source < 0)
        return errno;
    int failure = copy_contents(source, to);
    close(source);
    if (!failure && unlink(from) != 0) {
        failure = errno;
        unlink(to);
    }
    return failure;
}

static int move_file(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    /* Another file system, or one that cannot promise not to replace. */
    return errno == EXDEV || errno == EINVAL ? copy_and_remove(from, to) : errno;
}

mr_status mr_local_move(const char *from, const char *to, bool *is_taken, mr_error *err)
{
    int failure = move_file(from, to);
    *is_taken = failure == EEXIST;
    return failure && !*is_taken ? mr_fail(err, MR_ERR_DOCUMENT, "%s", g_strerror(failure)) : MR_OK;
}
