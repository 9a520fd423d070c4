/* Connections to MariaDB and MySQL, through MariaDB Connector/C. */
#include "clients/sql/mariadb/mariadb.h"

#include <errmsg.h>
#include <mysqld_error.h>

enum {
    MYSQL_IDLE_TIMEOUT = 4031
};

mr_libmariadb mr_maria;

mr_status mr_maria_fail(unsigned code, const char *words, mr_error *err)
{
    bool is_clients = (code >= CR_MIN_ERROR && code <= CR_MAX_ERROR) ||
                      (code >= CER_MIN_ERROR && code <= CER_MAX_ERROR);
    bool is_lost = is_clients || code == ER_SERVER_SHUTDOWN || code == ER_CONNECTION_KILLED ||
                   code == MYSQL_IDLE_TIMEOUT ||
                   (code >= ER_NET_PACKET_TOO_LARGE && code <= ER_NET_WRITE_INTERRUPTED);
    return mr_sql_fail(err, is_lost ? MR_ERR_SERVICE : MR_ERR_DOCUMENT, words);
}

static mr_status check(MYSQL *server, mr_error *err)
{
    unsigned code = mr_maria.mysql_errno(server);
    return code ? mr_maria_fail(code, mr_maria.mysql_error(server), err) : MR_OK;
}

static void set_tls(MYSQL *server, const mr_sql_database *database)
{
    const mr_maria_details *details = database->details;
    /* The library checks a chain without its host only against authorities that it is given. */
    my_bool verifies_host =
        (my_bool)(details->tls == MR_MARIA_VERIFY_HOST ||
                  (details->tls == MR_MARIA_VERIFY_AUTHORITY && !details->authorities));
    mr_maria.mysql_options(server, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies_host);
    if (details->tls == MR_MARIA_NO_TLS)
        return;
    mr_maria.mysql_options(server, MYSQL_OPT_SSL_ENFORCE, &(my_bool){true});
    const struct {
        enum mysql_option option;
        const char *value;
    } texts[] = {
        {MYSQL_OPT_SSL_CA, details->tls >= MR_MARIA_VERIFY_AUTHORITY ? details->authorities : NULL},
        {MYSQL_OPT_SSL_CERT, details->certificate},
        {MYSQL_OPT_SSL_KEY, details->key},
        {MARIADB_OPT_TLS_PASSPHRASE, database->key_password},
        {MYSQL_OPT_TLS_VERSION, details->protocols},
    };
    for (size_t i = 0; i < MR_COUNT(texts); i++) {
        if (texts[i].value)
            mr_maria.mysql_options(server, texts[i].option, texts[i].value);
    }
}

static MYSQL *new_handle(const mr_sql_database *database)
{
    const mr_maria_details *details = database->details;
    MYSQL *server = mr_maria.mysql_init(NULL);
    unsigned seconds = (unsigned)((database->connect_timeout + 999) / 1000);
    /* Otherwise "localhost" would mean the local socket, whatever the port. */
    unsigned protocol = details->socket_path ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    mr_maria.mysql_options(server, MYSQL_OPT_PROTOCOL, &protocol);
    mr_maria.mysql_options(server, MYSQL_OPT_CONNECT_TIMEOUT, &seconds);
    mr_maria.mysql_options(server, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    /* Otherwise the server could ask for our files. */
    mr_maria.mysql_options(server, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});
    if (details->compresses)
        mr_maria.mysql_options(server, MYSQL_OPT_COMPRESS, NULL);
    set_tls(server, database);
    return server;
}

/* Sets `*server` in any case. */
static mr_status dial(const mr_sql_database *database, const mr_sql_host *host, MYSQL **server,
                      mr_error *err)
{
    const mr_maria_details *details = database->details;
    const char *password = database->settings.password.ptr;
    *server = new_handle(database);
    if (!mr_maria.mysql_real_connect(*server, details->socket_path ? NULL : host->name,
                                     database->settings.user.ptr, password ? password : "",
                                     details->url.path, (unsigned)host->port, details->socket_path,
                                     CLIENT_MULTI_STATEMENTS | CLIENT_FOUND_ROWS)) {
        unsigned code = mr_maria.mysql_errno(*server);
        bool is_final = code == ER_ACCESS_DENIED_ERROR || code == ER_DBACCESS_DENIED_ERROR ||
                        code == ER_BAD_DB_ERROR || code == CR_SSL_CONNECTION_ERROR;
        return mr_sql_fail(err, is_final ? MR_ERR_FATAL : MR_ERR_SERVICE,
                           mr_maria.mysql_error(*server));
    }
    /* The library goes on without TLS when the server has none. */
    if (details->tls >= MR_MARIA_REQUIRE_TLS && !mr_maria.mysql_get_ssl_cipher(*server))
        return mr_fail(err, MR_ERR_FATAL, "the URL requires TLS, and the server does not offer it");
    return MR_OK;
}

static mr_status run(mr_sql *connection, const char *script, mr_error *err)
{
    MYSQL *server = ((mr_maria_connection *)connection->handle)->server;
    for (int code = mr_maria.mysql_query(server, script); code == 0;
         code = mr_maria.mysql_next_result(server)) {
        MYSQL_RES *rows = mr_maria.mysql_use_result(server);
        while (rows && mr_maria.mysql_fetch_row(rows))
            ;
        mr_maria.mysql_free_result(rows);
        MR_TRY(check(server, err));
    }
    return check(server, err);
}

/* The system's zone is known only by an abbreviation, of which UTC alone is certain. */
static mr_status learn_zone(mr_sql *connection, mr_error *err)
{
    mr_maria_connection *own = connection->handle;
    if (mr_maria.mysql_query(own->server, "SELECT IF(@@time_zone = 'SYSTEM' AND "
                                          "@@system_time_zone = 'UTC', 'UTC', @@time_zone)") != 0)
        return check(own->server, err);
    MYSQL_RES *rows = mr_maria.mysql_use_result(own->server);
    MYSQL_ROW row = rows ? mr_maria.mysql_fetch_row(rows) : NULL;
    if (row && row[0])
        mr_sql_find_zone(connection->database->zones, row[0], &own->zone);
    mr_maria.mysql_free_result(rows);
    return check(own->server, err);
}

static mr_status set_up_session(mr_sql *connection, mr_error *err)
{
    const mr_maria_details *details = connection->database->details;
    /* By default, the server hangs up on a reader that a slow backend holds for a minute. */
    g_autofree char *script =
        g_strconcat("SET SESSION autocommit = 1, net_write_timeout = 86400",
                    details->session_variables ? ", " : "", details->session_variables, NULL);
    MR_TRY(run(connection, script, err));
    if (details->first_statement)
        MR_TRY(run(connection, details->first_statement, err));
    ((mr_maria_connection *)connection->handle)->zone = details->zone;
    return details->has_zone ? MR_OK : learn_zone(connection, err);
}

static bool start_library(void)
{
    return mr_maria.mysql_server_init(0, NULL, NULL) == 0;
}

static mr_status open_connection(mr_sql *connection, mr_error *err)
{
    static mr_library library = {"libmariadb.so.3",
                                 "MariaDB and MySQL need Connector/C (the package libmariadb3)",
                                 MR_MARIADB_FUNCTIONS(MR_LIBRARY_NAME), &mr_maria, start_library};
    MR_TRY(mr_library_load(&library, err));
    const mr_maria_details *details = connection->database->details;
    mr_maria_connection *own = connection->handle = g_new0(mr_maria_connection, 1);
    mr_status status = MR_ERR_SERVICE;
    for (size_t i = 0; i < details->url.host_count && status == MR_ERR_SERVICE; i++) {
        mr_maria.mysql_close(own->server);
        own->host = &details->url.hosts[i];
        status = dial(connection->database, own->host, &own->server, err);
    }
    MR_TRY(status);
    own->id = mr_maria.mysql_thread_id(own->server);
    connection->quote = '`';
    mr_sql_adopt_socket(connection, mr_maria.mysql_get_socket(own->server));
    return set_up_session(connection, err);
}

static void close_connection(mr_sql *connection)
{
    mr_maria_connection *own = connection->handle;
    if (own)
        mr_maria.mysql_close(own->server);
    g_free(own);
}

/* The protocol has no way but a second connection. */
static void cancel(mr_sql *connection)
{
    const mr_maria_connection *own = connection->handle;
    if (connection->is_timed_out)
        return;
    MYSQL *second;
    mr_error ignored;
    g_autofree char *kill = g_strdup_printf("KILL QUERY %lu", own->id);
    if (dial(connection->database, own->host, &second, &ignored) == MR_OK)
        mr_maria.mysql_query(second, kill);
    mr_maria.mysql_close(second);
}

const mr_sql_driver mr_sql_mariadb = {
    .dialect = MR_SQL_MYSQL,
    .open = open_connection,
    .close = close_connection,
    .cancel = cancel,
    .run = run,
    .prepare = mr_maria_prepare,
    .finalize = mr_maria_finalize,
    .execute = mr_maria_execute,
    .next = mr_maria_next,
};
