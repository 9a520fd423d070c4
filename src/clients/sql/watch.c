/* Ending calls that block: each connection has a thread that watches for a reason to. */
#include <sys/socket.h>

#include "base/cancel.h"
#include "base/clock.h"
#include "base/thread.h"
#include "clients/sql/driver.h"

enum {
    TICK_MILLISECONDS = 50
};

struct mr_sql_watch {
    mr_thread thread;
    mr_cancel dismissal;
};

void mr_sql_interrupt(mr_sql *connection)
{
    connection->database->driver->cancel(connection);
    if (connection->socket >= 0)
        shutdown(connection->socket, SHUT_RDWR);
}

static void *keep_watch(void *argument)
{
    mr_sql *connection = argument;
    int64_t timeout = connection->database->silence_timeout;
    uint64_t call = 0;
    int64_t deadline = MR_NEVER;
    for (mr_error err;
         mr_cancel_sleep(&connection->watch->dismissal, TICK_MILLISECONDS, &err) == MR_OK;) {
        uint64_t latest = connection->calls;
        if (latest != call && timeout)
            deadline = mr_after_milliseconds(timeout);
        call = latest;
        if (call % 2 == 0)
            continue;
        if (mr_now() >= deadline)
            connection->is_timed_out = true;
        /* Again at each tick, since a request to cancel can come too early. */
        if (connection->is_timed_out || mr_cancel_is_set(connection->cancel))
            mr_sql_interrupt(connection);
    }
    return NULL;
}

mr_status mr_sql_watch_start(mr_sql *connection, mr_error *err)
{
    if (!connection->cancel && !connection->database->silence_timeout)
        return MR_OK;
    mr_sql_watch *watch = connection->watch = g_new0(mr_sql_watch, 1);
    mr_cancel_init(&watch->dismissal);
    return mr_thread_start(&watch->thread, "sql", keep_watch, connection, err);
}

void mr_sql_watch_stop(mr_sql *connection)
{
    if (!connection->watch)
        return;
    mr_cancel_set(&connection->watch->dismissal, true);
    mr_thread_join(&connection->watch->thread);
    g_free(g_steal_pointer(&connection->watch));
}
