/* SIGINT and SIGTERM: the first drains the run, and a second ends the process at once. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"
#include "cli/cli.h"

static atomic_int received;
static sem_t woken;

static void on_signal(int number)
{
    if (atomic_exchange(&received, number))
        _exit(MR_EXIT_SIGNAL + number);
    sem_post(&woken);
}

void mr_catch_signals(void)
{
    sem_init(&woken, 0, 0);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

void mr_wait_for_signal(void)
{
    while (sem_wait(&woken) != 0)
        ;
}

/* A handler can neither lock nor log, so this thread does it. */
static void *interrupt_on_signal(void *run)
{
    mr_wait_for_signal();
    if (received) {
        mr_run_interrupt(run);
        mr_log_thread.run_id = mr_run_id(run);
        mr_log(MR_LOG_WARN, "Runner",
               "Interrupted: finishing what has been read. Another signal exits at once.");
    }
    return NULL;
}

int mr_execute(mr_run *run)
{
    mr_thread thread = {0};
    mr_error err;
    mr_catch_signals();
    if (mr_thread_start(&thread, "signals", interrupt_on_signal, run, &err) != MR_OK)
        return mr_complain(MR_EXIT_FAILED, "%s", err.message);

    mr_run_result result = mr_run_execute(run);
    sem_post(&woken);
    mr_thread_join(&thread);
    switch (result) {
    case MR_RUN_SUCCEEDED:
        return MR_EXIT_OK;
    case MR_RUN_HAD_FAILED_DOCUMENTS:
        return MR_EXIT_FAILED_DOCUMENTS;
    case MR_RUN_INTERRUPTED:
        return MR_EXIT_SIGNAL + received;
    default:
        return MR_EXIT_FAILED;
    }
}

int mr_signal_received(void)
{
    return received;
}
