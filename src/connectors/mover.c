/* Moving files away once their documents have settled. Nothing is ever overwritten. */
#include "connectors/mover.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "connectors/local_path.h"

typedef struct {
    mr_mover *mover;
    char *path;
} pending_move;

const mr_option mr_mover_options[] = {
    {.name = "moveToAfterProcessing",
     .type = MR_OPT_STRING,
     .help = "Folder to move a file to once all its documents are indexed or dropped.",
     .offset = offsetof(mr_mover, done.location)},
    {.name = "moveToErrorFolder",
     .type = MR_OPT_STRING,
     .help = "Folder to move a file to when it, or any of its documents, failed.",
     .offset = offsetof(mr_mover, failed.location)},
    {0},
};

static void release_folder(void *folder)
{
    free(((mr_move_folder *)folder)->real_path);
}

static void prepare_folder(mr_move_folder *folder, mr_setup *setup, const char *block,
                           const char *name)
{
    if (!folder->location.ptr)
        return;
    g_autofree char *key = g_strconcat(block, name, NULL);
    folder->path = mr_setup_absolute_path(setup, key, folder->location);
    folder->real_path = folder->path ? realpath(folder->path, NULL) : NULL;
    mr_setup_defer(setup, release_folder, folder);
}

void mr_mover_prepare(mr_mover *mover, mr_setup *setup, const char *block)
{
    prepare_folder(&mover->done, setup, block, "moveToAfterProcessing");
    prepare_folder(&mover->failed, setup, block, "moveToErrorFolder");
}

bool mr_mover_is_on(const mr_mover *mover)
{
    return mover->done.path || mover->failed.path;
}

static mr_status create_folder(mr_move_folder *folder, mr_error *err)
{
    if (!folder->path)
        return MR_OK;
    g_clear_pointer(&folder->real_path, free);
    if (g_mkdir_with_parents(folder->path, 0777) == 0)
        folder->real_path = realpath(folder->path, NULL);
    if (!folder->real_path)
        return mr_fail(err, MR_ERR_FATAL, "cannot create the folder '%s' to move files to: %s",
                       folder->location.ptr, g_strerror(errno));
    return MR_OK;
}

mr_status mr_mover_start(mr_mover *mover, mr_error *err)
{
    MR_TRY(create_folder(&mover->done, err));
    return create_folder(&mover->failed, err);
}

bool mr_mover_owns(const mr_mover *mover, const char *real_path)
{
    return g_strcmp0(real_path, mover->done.real_path) == 0 ||
           g_strcmp0(real_path, mover->failed.real_path) == 0;
}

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

static bool is_in_folder(const char *path, const mr_move_folder *folder)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *real_parent = realpath(parent, NULL);
    return g_strcmp0(real_parent, folder->real_path) == 0;
}

/* When `a.csv` is taken, the file becomes `a.1.csv` or the like. */
static void move_to_folder(mr_mover *mover, const char *path, const mr_move_folder *folder)
{
    const char *name = strrchr(path, '/') + 1;
    const char *dot = strrchr(name + 1, '.');
    const char *extension = dot ? dot : "";
    g_autoptr(GString) target = g_string_new(NULL);
    g_string_printf(target, "%s/%s", folder->path, name);
    size_t stem_end = target->len - strlen(extension);

    int failure = move_file(path, target->str);
    if (failure == EEXIST && is_in_folder(path, folder))
        return;
    while (failure == EEXIST) {
        g_string_truncate(target, stem_end);
        g_string_append_printf(target, ".%" PRIu64 "%s", ++mover->clashes, extension);
        failure = move_file(path, target->str);
    }
    if (failure) {
        g_autofree char *shown = g_utf8_make_valid(path, -1);
        mr_log(MR_LOG_WARN, "FileConnector", "cannot move %s to %s, so it will be read again: %s",
               shown, folder->location.ptr, g_strerror(failure));
    }
}

static mr_status on_settled(void *data, mr_settlement settlement, mr_error *err)
{
    pending_move *move = data;
    mr_mover *mover = move->mover;
    const mr_move_folder *folder = settlement == MR_SETTLED_OK ? &mover->done : &mover->failed;
    if (settlement != MR_SETTLED_ABANDONED && move->path && folder->path)
        move_to_folder(mover, move->path, folder);
    g_free(move->path);
    g_free(move);
    return MR_OK;
}

void mr_mover_settle(mr_mover *mover, mr_publisher *publisher, const char *path)
{
    if (!mr_mover_is_on(mover))
        return;
    pending_move *move = g_new(pending_move, 1);
    *move = (pending_move){mover, g_strdup(path)};
    mr_publish_checkpoint(publisher, on_settled, move);
}
