/* Moving files away once their documents have settled. Nothing is ever overwritten. */
#include "connectors/mover.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/thread_pool.h"
#include "connectors/store_path.h"

typedef struct {
    mr_mover *mover;
    mr_entry file; /* It has no store when there is none. */
    const mr_move_folder *folder;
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
                           const char *name, const mr_store *source)
{
    if (!folder->location.ptr)
        return;
    g_autofree char *key = g_strconcat(block, name, NULL);
    folder->path = mr_setup_store_path(setup, key, folder->location);
    if (source && folder->path.store && folder->path.store != source)
        mr_setup_error(setup, key, "files cannot be moved from one store to another");
    if (mr_store_is_local(folder->path.store))
        folder->real_path = realpath(folder->path.key.ptr, NULL);
    mr_setup_defer(setup, release_folder, folder);
}

void mr_mover_prepare(mr_mover *mover, mr_setup *setup, const char *block, const mr_store *source)
{
    prepare_folder(&mover->done, setup, block, "moveToAfterProcessing", source);
    prepare_folder(&mover->failed, setup, block, "moveToErrorFolder", source);
}

static mr_store *store_of(const mr_mover *mover)
{
    return mover->done.path.store ? mover->done.path.store : mover->failed.path.store;
}

bool mr_mover_is_on(const mr_mover *mover)
{
    return store_of(mover) != NULL;
}

static mr_status create_folder(mr_move_folder *folder, mr_error *err)
{
    if (!mr_store_is_local(folder->path.store))
        return MR_OK;
    g_clear_pointer(&folder->real_path, free);
    if (g_mkdir_with_parents(folder->path.key.ptr, 0777) == 0)
        folder->real_path = realpath(folder->path.key.ptr, NULL);
    if (!folder->real_path)
        return mr_fail(err, MR_ERR_FATAL, "cannot create the folder '%s' to move files to: %s",
                       folder->location.ptr, g_strerror(errno));
    return MR_OK;
}

mr_status mr_mover_start(mr_mover *mover, mr_run *run, mr_error *err)
{
    const mr_store *store = store_of(mover);
    mover->cancel = mr_run_cancel(run);
    if (store && !mr_store_is_local(store))
        return mr_thread_pool_new("move", mr_store_concurrency(store), &mover->threads, err);
    MR_TRY(create_folder(&mover->done, err));
    return create_folder(&mover->failed, err);
}

void mr_mover_finish(mr_mover *mover)
{
    g_clear_pointer(&mover->threads, mr_thread_pool_free);
}

static bool is_folder(const mr_move_folder *own, const mr_store_path *folder, const char *real_path)
{
    return own->real_path ? g_strcmp0(real_path, own->real_path) == 0
                          : mr_store_paths_equal(&own->path, folder);
}

bool mr_mover_owns(const mr_mover *mover, const mr_store_path *folder, const char *real_path)
{
    return is_folder(&mover->done, folder, real_path) ||
           is_folder(&mover->failed, folder, real_path);
}

bool mr_mover_owns_below(const mr_mover *mover, const mr_store_path *folder)
{
    return mr_store_path_is_below(&mover->done.path, folder) ||
           mr_store_path_is_below(&mover->failed.path, folder);
}

static bool is_in_folder(const mr_store_path *file, const mr_move_folder *folder)
{
    if (!folder->real_path)
        return mr_store_path_is_below(file, &folder->path);
    g_autofree char *parent = g_path_get_dirname(file->key.ptr);
    g_autofree char *real_parent = realpath(parent, NULL);
    return g_strcmp0(real_parent, folder->real_path) == 0;
}

/* A local file keeps its name, and an object its whole key. When `a.csv` is taken, it becomes
   `a.1.csv` or the like. */
static mr_status move_to_folder(const pending_move *move, mr_error *err)
{
    const char *key = move->file.path.key.ptr;
    const char *slash = strrchr(key, '/');
    const char *name = slash ? slash + 1 : key;
    const char *dot = strrchr(name + 1, '.');
    const char *extension = dot ? dot : "";
    mr_store_path target = move->folder->path;
    g_autoptr(GString) text = g_string_new(target.key.ptr);
    if (text->len && text->str[text->len - 1] != '/')
        g_string_append_c(text, '/');
    g_string_append(text, mr_store_is_local(target.store) ? name : key);
    size_t stem_end = text->len - strlen(extension);
    for (;;) {
        bool is_taken = false;
        target.key = (mr_str){text->str, text->len};
        MR_TRY(mr_store_move(&move->file, &target, move->mover->cancel, &is_taken, err));
        if (!is_taken)
            return MR_OK;
        g_string_truncate(text, stem_end);
        g_string_append_printf(text, ".%" PRIu64 "%s", ++move->mover->clashes, extension);
    }
}

static void finish_move(void *task, size_t thread)
{
    pending_move *move = task;
    mr_error err;
    if (move->folder && !is_in_folder(&move->file.path, move->folder) &&
        move_to_folder(move, &err) != MR_OK && err.status != MR_ERR_STOPPED) {
        mr_buf uri = {0};
        mr_log(MR_LOG_WARN, "FileConnector", "cannot move %s to %s, so it will be read again: %s",
               mr_store_uri(&uri, &move->file.path), move->folder->location.ptr, err.message);
        mr_buf_free(&uri);
    }
    mr_entry_release(&move->file);
    g_free(move);
}

static mr_status on_settled(void *data, mr_settlement settlement, mr_error *err)
{
    pending_move *move = data;
    mr_mover *mover = move->mover;
    const mr_move_folder *folder = settlement == MR_SETTLED_OK ? &mover->done : &mover->failed;
    if (settlement != MR_SETTLED_ABANDONED && move->file.path.store && folder->path.store)
        move->folder = folder;
    if (move->folder && mover->threads)
        mr_thread_pool_add(mover->threads, finish_move, move);
    else
        finish_move(move, 0);
    return MR_OK;
}

void mr_mover_settle(mr_mover *mover, mr_publisher *publisher, const mr_entry *file)
{
    if (!mr_mover_is_on(mover))
        return;
    pending_move *move = g_new0(pending_move, 1);
    move->mover = mover;
    if (file) {
        move->file = *file;
        mr_entry_keep(&move->file);
    }
    mr_publish_checkpoint(publisher, on_settled, move);
}
