/*
 * The parent-death signal comes when the thread that made a child ends, so one thread, which never
 * does, makes them all. It uses vfork, as posix_spawn does inside: posix_spawn itself can set
 * neither that signal nor a memory limit.
 */
#include "clients/process/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    const mr_process_spec *spec;
    const int *descriptors;
    const char *path;
    char **environment;
    pid_t parent;
    int report; /* A pipe for the child's errno, which a successful exec closes. */
    pid_t child;
    int error;
    bool is_done;
} launch;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    launch *pending;
    bool has_thread;
} spawner = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

/* These two run in the child, on the parent's memory, so they make system calls only. */

static bool place_descriptors(const int *descriptors)
{
    int copies[MR_SPAWN_DESCRIPTORS]; /* Out of the way, since one may sit in another's place. */
    for (int i = 0; i < MR_SPAWN_DESCRIPTORS; i++) {
        copies[i] = fcntl(descriptors[i], F_DUPFD_CLOEXEC, MR_SPAWN_DESCRIPTORS);
        if (descriptors[i] >= 0 && copies[i] < 0)
            return false;
    }
    /* Libraries open descriptors without this flag. Linux before 5.11 lets those through. */
    close_range(MR_PROCESS_CHANNEL, ~0U, CLOSE_RANGE_CLOEXEC);
    for (int i = 0; i < MR_SPAWN_DESCRIPTORS; i++) {
        if (descriptors[i] >= 0 && dup2(copies[i], i) < 0)
            return false;
    }
    return true;
}

static _Noreturn MR_NOINLINE void become_program(const launch *job)
{
    const mr_process_spec *spec = job->spec;
    struct sigaction by_default = {.sa_handler = SIG_DFL};
    for (int number = 1; number < SIGRTMIN; number++)
        sigaction(number, &by_default, NULL);
    sigset_t none;
    sigemptyset(&none);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (spec->memory_limit > 0) /* This fails only where a lower limit is already in force. */
        setrlimit(RLIMIT_DATA,
                  &(struct rlimit){(rlim_t)spec->memory_limit, (rlim_t)spec->memory_limit});
    int report = fcntl(job->report, F_DUPFD_CLOEXEC, MR_SPAWN_DESCRIPTORS);
    if (report >= 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == job->parent &&
        (spec->interactive || setpgid(0, 0) == 0) && place_descriptors(job->descriptors) &&
        pthread_sigmask(SIG_SETMASK, &none, NULL) == 0)
        execve(job->path, (char *const *)spec->arguments, job->environment);
    _exit(write(report < 0 ? job->report : report, &errno, sizeof errno) < 0 ? 126 : 127);
}

static MR_NOINLINE pid_t start_child(const launch *job)
{
    pid_t child = vfork(); /* NOLINT(*vfork) */
    if (child == 0)
        become_program(job); /* NOLINT(*Vfork) */
    return child;
}

static void carry_out(launch *job)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0) {
        job->error = errno;
        return;
    }
    job->report = report[1];
    job->child = start_child(job);
    job->error = job->child < 0 ? errno : 0;
    close(report[1]);
    if (read(report[0], &job->error, sizeof job->error) > 0)
        waitpid(job->child, NULL, 0);
    close(report[0]);
}

static void *serve(void *unused)
{
    /* No handler of the parent's may run in a child that shares its memory. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    pthread_mutex_lock(&spawner.lock);
    for (;;) {
        while (!spawner.pending)
            pthread_cond_wait(&spawner.changed, &spawner.lock);
        carry_out(spawner.pending);
        spawner.pending->is_done = true;
        spawner.pending = NULL;
        pthread_cond_broadcast(&spawner.changed);
    }
    return NULL;
}

static void hand_over(launch *job)
{
    pthread_mutex_lock(&spawner.lock);
    if (!spawner.has_thread) {
        pthread_t thread;
        job->error = pthread_create(&thread, NULL, serve, NULL);
        spawner.has_thread = job->error == 0 && pthread_detach(thread) == 0;
    }
    if (spawner.has_thread) {
        while (spawner.pending)
            pthread_cond_wait(&spawner.changed, &spawner.lock);
        spawner.pending = job;
        pthread_cond_broadcast(&spawner.changed);
        while (!job->is_done)
            pthread_cond_wait(&spawner.changed, &spawner.lock);
    }
    pthread_mutex_unlock(&spawner.lock);
}

static char **environment_with(const char *const *changes)
{
    char **environment = g_get_environ();
    for (; changes && *changes; changes++) {
        g_auto(GStrv) parts = g_strsplit(*changes, "=", 2);
        environment = parts[1] ? g_environ_setenv(environment, parts[0], parts[1], TRUE)
                               : g_environ_unsetenv(environment, *changes);
    }
    return environment;
}

static mr_status fail_missing(const char *program, mr_error *err)
{
    static const struct {
        const char *name_start, *advice;
    } sources[] = {
        {"ffmpeg", " (it is in the package ffmpeg)"},
        {"python3", " (it is in the package python3)"},
        {"tesseract", " (it is in the package tesseract-ocr)"},
    };
    const char *advice = "";
    for (size_t i = 0; i < MR_COUNT(sources); i++) {
        if (g_str_has_prefix(program, sources[i].name_start))
            advice = sources[i].advice;
    }
    return mr_fail(err, MR_ERR_FATAL, "cannot start %s: it is not on the PATH%s", program, advice);
}

mr_status mr_spawn(const mr_process_spec *spec, const int descriptors[MR_SPAWN_DESCRIPTORS],
                   pid_t *child, mr_error *err)
{
    const char *program = spec->arguments[0];
    g_autofree char *path =
        strchr(program, '/') ? g_strdup(program) : g_find_program_in_path(program);
    if (!path)
        return fail_missing(program, err);
    g_auto(GStrv) environment = environment_with(spec->environment);
    launch job = {spec, descriptors, path, environment, getpid()};
    hand_over(&job);
    if (job.error)
        return mr_fail(err, MR_ERR_FATAL, "cannot start %s: %s", program, g_strerror(job.error));
    *child = job.child;
    return MR_OK;
}
