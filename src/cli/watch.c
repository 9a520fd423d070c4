/* `run --watch`: a sync, and another whenever a file changes or sync.interval has passed. */
#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/cli.h"
#include "engine/run.h"

enum {
    POLL_MILLISECONDS = 100,      /* Also how long changes must pause before a run starts. */
    PATIENCE_MILLISECONDS = 5000, /* The longest that more changes can put it off. */
    EVENTS = IN_CLOSE_WRITE | IN_MODIFY | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE,
};

typedef struct {
    int events;
    GHashTable *folders; /* A watch's descriptor, to its real path. */
    GPtrArray *roots;    /* Real paths. */
    bool has_warned;
} watcher;

static void watch_folder(watcher *w, const char *path, bool with_subfolders)
{
    int descriptor = inotify_add_watch(w->events, path, EVENTS | IN_ONLYDIR);
    if (descriptor >= 0) {
        g_hash_table_insert(w->folders, GINT_TO_POINTER(descriptor), // NOLINT(*-int-to-ptr)
                            g_strdup(path));
    } else if (errno != ENOENT && !w->has_warned) {
        w->has_warned = true;
        mr_log(MR_LOG_WARN, "Sync", "Changes in %s will wait for sync.interval: %s", path,
               errno == ENOSPC ? "fs.inotify.max_user_watches is reached" : g_strerror(errno));
    }
    DIR *folder = descriptor >= 0 && with_subfolders ? opendir(path) : NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (entry->d_type != DT_DIR || g_str_equal(entry->d_name, ".") ||
            g_str_equal(entry->d_name, ".."))
            continue;
        g_autofree char *child = g_build_filename(path, entry->d_name, NULL);
        watch_folder(w, child, true);
    }
    if (folder)
        closedir(folder);
}

/* A file is watched through its folder, since editors replace it. */
static void watch_sources(watcher *w, const mr_job *job)
{
    g_ptr_array_set_size(w->roots, 0);
    for (const GSList *link = job->watched_paths; link; link = link->next) {
        char *path = realpath(link->data, NULL);
        if (!path)
            path = strdup(link->data);
        g_ptr_array_add(w->roots, path);
        bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
        g_autofree char *parent = g_path_get_dirname(path);
        watch_folder(w, is_folder ? path : parent, is_folder);
    }
}

static bool is_source(const watcher *w, const char *path)
{
    for (guint i = 0; i < w->roots->len; i++) {
        const char *root = w->roots->pdata[i];
        if (g_str_has_prefix(path, root) && strchr("/", path[strlen(root)]))
            return true;
    }
    return false;
}

/* What a run writes must not start the next. */
static bool read_changes(const watcher *w, const mr_run *idle)
{
    _Alignas(struct inotify_event) char buffer[16 << 10];
    ssize_t length = read(w->events, buffer, sizeof buffer);
    bool has_changed = false;
    for (ssize_t at = 0; at < length;) {
        const struct inotify_event *event = (const void *)(buffer + at);
        at += (ssize_t)(sizeof *event + event->len);
        const char *folder =
            g_hash_table_lookup(w->folders, GINT_TO_POINTER(event->wd)); // NOLINT(*-int-to-ptr)
        g_autofree char *path =
            folder && event->len ? g_build_filename(folder, event->name, NULL) : NULL;
        has_changed |= event->mask & IN_Q_OVERFLOW ||
                       (path && is_source(w, path) && !mr_run_writes_to(idle, path));
    }
    return has_changed;
}

static void wait_for_change(const watcher *w, mr_job *job)
{
    mr_run *idle = mr_run_new(job);
    int64_t deadline = mr_after_milliseconds(job->settings.sync.interval);
    int64_t quiet_at = MR_NEVER;
    while (!mr_signal_received() && mr_now() < MIN(deadline, quiet_at)) {
        if (poll(&(struct pollfd){w->events, POLLIN}, 1, POLL_MILLISECONDS / 4) > 0 &&
            read_changes(w, idle)) {
            quiet_at = mr_after_milliseconds(POLL_MILLISECONDS);
            deadline = MIN(deadline, mr_after_milliseconds(PATIENCE_MILLISECONDS));
        }
    }
    mr_run_free(idle);
}

/* A job runs once, so each run loads the config again. The flags are for the first alone. */
static void watch(watcher *w, mr_job *first, const mr_invocation *invocation)
{
    mr_job *model = mr_load_job(invocation, 0);
    for (mr_job *job = first;; job = mr_load_job_for_run(invocation)) {
        watch_sources(w, job);
        if (job == g_steal_pointer(&first) ||
            (mr_report_problems(job) && job->settings.sync.enabled))
            mr_run_job(job, invocation);
        else
            mr_job_free(job);
        if (!mr_signal_received())
            mr_log(MR_LOG_INFO, "Sync", "Waiting for changes.");
        wait_for_change(w, model);
        if (mr_signal_received())
            break;
    }
    mr_job_free(model);
}

int mr_watch(mr_job *job, const mr_invocation *invocation)
{
    watcher w = {inotify_init1(IN_CLOEXEC | IN_NONBLOCK),
                 g_hash_table_new_full(NULL, NULL, NULL, g_free),
                 g_ptr_array_new_with_free_func(free)};
    watch(&w, job, invocation);
    close(w.events);
    g_hash_table_unref(w.folders);
    g_ptr_array_unref(w.roots);
    return MR_EXIT_SIGNAL + mr_signal_received();
}
