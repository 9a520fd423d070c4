/* Opening and closing connections, and what needs no prepared statement. */
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "clients/sql/driver.h"
#include "config/secrets.h"

/* A peer that vanishes is noticed after two minutes. */
enum {
    IDLE_SECONDS = 60,
    PROBE_SECONDS = 10,
    PROBES = 6,
};

const char *const mr_sql_transaction_statements[] = {"BEGIN", "COMMIT", "ROLLBACK"};

mr_status mr_sql_fail(mr_error *err, mr_status status, const char *words)
{
    g_autofree char *valid = g_utf8_make_valid(words, -1);
    char *end = valid;
    for (const char *at = valid; *at; at++) {
        if ((unsigned char)*at > ' ')
            *end++ = *at;
        else if (end > valid && end[-1] != ' ')
            *end++ = ' ';
    }
    *end = '\0';
    return status == MR_ERR_SERVICE ? mr_fail_service(err, MR_NO_REPLY, "%s", g_strchomp(valid))
                                    : mr_fail(err, status, "%s", g_strchomp(valid));
}

static void hide(mr_error *err, const char *secret)
{
    if (!secret || !*secret)
        return;
    g_autoptr(GString) message = g_string_new(err->message);
    g_string_replace(message, secret, MR_MASK, 0);
    mr_sql_fail(err, err->status, message->str);
}

void mr_sql_adopt_socket(mr_sql *connection, int socket)
{
    /* A library may close its own at any time, and the number then be reused. */
    connection->socket = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){IDLE_SECONDS}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){PROBE_SECONDS}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPCNT, &(int){PROBES}, sizeof(int));
}

mr_status mr_sql_open(const mr_sql_database *database, mr_cancel *cancel, mr_sql **connection,
                      mr_error *err)
{
    mr_sql *made = *connection = mr_alloc_apart(sizeof *made);
    made->database = database;
    made->cancel = cancel;
    made->socket = -1;
    made->quote = '"';
    made->statements = g_ptr_array_new_with_free_func(mr_sql_statement_free);
    if (database->driver->open(made, err) == MR_OK && mr_sql_watch_start(made, err) == MR_OK)
        return MR_OK;
    mr_sql_close(g_steal_pointer(connection));
    /* The library was given these, and may quote what it was given. */
    hide(err, database->settings.password.ptr);
    hide(err, database->key_password);
    if (err->status == MR_ERR_DOCUMENT)
        err->status = MR_ERR_FATAL;
    return mr_error_prefix(err, "cannot connect to %s", database->name);
}

mr_status mr_sql_connect(const mr_sql_database *database, mr_cancel *cancel, mr_sql **connection,
                         mr_error *err)
{
    for (int64_t retry = 0;; retry++) {
        mr_status status = mr_sql_open(database, cancel, connection, err);
        if (status != MR_ERR_SERVICE || retry == database->settings.retries)
            return status;
        mr_log(MR_LOG_WARN, "SQL", "Trying again in %" PRId64 " ms: %s",
               database->settings.retry_pause, err->message);
        MR_TRY(mr_cancel_sleep(cancel, database->settings.retry_pause, err));
    }
}

void mr_sql_close(mr_sql *connection)
{
    if (!connection)
        return;
    mr_sql_watch_stop(connection);
    /* Otherwise the server would go on working, and its library read to the end. */
    if (connection->unfinished && !connection->is_lost)
        mr_sql_interrupt(connection);
    g_ptr_array_unref(connection->statements);
    connection->database->driver->close(connection);
    if (connection->socket >= 0)
        close(connection->socket);
    free(connection);
}

static void count_call(mr_sql *connection)
{
    uint64_t calls = atomic_load_explicit(&connection->calls, memory_order_relaxed);
    atomic_store_explicit(&connection->calls, calls + 1, memory_order_relaxed);
}

mr_status mr_sql_enter(mr_sql *connection, mr_error *err)
{
    if (mr_cancel_is_set(connection->cancel))
        return mr_stopped(err);
    if (connection->is_lost)
        return mr_sql_fail(err, MR_ERR_SERVICE, "the connection was lost");
    count_call(connection);
    return MR_OK;
}

mr_status mr_sql_leave(mr_sql *connection, mr_status status, mr_error *err)
{
    count_call(connection);
    if (MR_LIKELY(status == MR_OK))
        return MR_OK;
    if (mr_cancel_is_set(connection->cancel))
        mr_stopped(err);
    else if (connection->is_timed_out)
        mr_sql_fail(err, MR_ERR_SERVICE, "no answer within the URL's socketTimeout");
    if (err->status == MR_ERR_SERVICE)
        mr_error_prefix(err, "the connection was lost");
    connection->is_lost = err->status != MR_ERR_DOCUMENT;
    return err->status;
}

mr_status mr_sql_check_free(const mr_sql *connection, mr_error *err)
{
    if (!connection->unfinished || connection->is_lost || mr_cancel_is_set(connection->cancel) ||
        connection->database->driver->dialect == MR_SQL_SQLITE)
        return MR_OK;
    return mr_fail(err, MR_ERR_FATAL, "the connection has rows that have not been read");
}

mr_status mr_sql_run(mr_sql *connection, const char *script, mr_error *err)
{
    MR_TRY(mr_sql_check_free(connection, err));
    MR_TRY(mr_sql_enter(connection, err));
    return mr_sql_leave(connection, connection->database->driver->run(connection, script, err),
                        err);
}

static mr_status transact(mr_sql *connection, mr_sql_transaction_step step, mr_error *err)
{
    const mr_sql_driver *driver = connection->database->driver;
    MR_TRY(mr_sql_check_free(connection, err));
    MR_TRY(mr_sql_enter(connection, err));
    mr_status status = driver->transact
                           ? driver->transact(connection, step, err)
                           : driver->run(connection, mr_sql_transaction_statements[step], err);
    return mr_sql_leave(connection, status, err);
}

mr_status mr_sql_begin(mr_sql *connection, mr_error *err)
{
    return transact(connection, MR_SQL_BEGIN, err);
}

mr_status mr_sql_commit(mr_sql *connection, mr_error *err)
{
    return transact(connection, MR_SQL_COMMIT, err);
}

mr_status mr_sql_rollback(mr_sql *connection, mr_error *err)
{
    return transact(connection, MR_SQL_ROLLBACK, err);
}

const char *mr_sql_quote_name(const mr_sql *connection, mr_arena *arena, mr_str name)
{
    char *quoted = mr_arena_zero(arena, 2 * name.len + 3);
    char *end = quoted;
    *end++ = connection->quote;
    for (size_t i = 0; i < name.len; i++) {
        if (name.ptr[i] == connection->quote)
            *end++ = connection->quote;
        *end++ = name.ptr[i];
    }
    *end = connection->quote;
    return quoted;
}
