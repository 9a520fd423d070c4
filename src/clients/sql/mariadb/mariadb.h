/* What the files of the driver for MariaDB and MySQL share. */
#ifndef MR_CLIENTS_SQL_MARIADB_H
#define MR_CLIENTS_SQL_MARIADB_H

#include <mysql.h>

#include "base/library.h"
#include "clients/sql/url.h"

#define MR_MARIADB_FUNCTIONS(X)                                                                    \
    X(mysql_server_init)                                                                           \
    X(mysql_init)                                                                                  \
    X(mysql_options)                                                                               \
    X(mysql_real_connect)                                                                          \
    X(mysql_close)                                                                                 \
    X(mysql_errno)                                                                                 \
    X(mysql_error)                                                                                 \
    X(mysql_get_socket)                                                                            \
    X(mysql_get_ssl_cipher)                                                                        \
    X(mysql_thread_id)                                                                             \
    X(mysql_query)                                                                                 \
    X(mysql_use_result)                                                                            \
    X(mysql_fetch_row)                                                                             \
    X(mysql_free_result)                                                                           \
    X(mysql_next_result)                                                                           \
    X(mysql_stmt_init)                                                                             \
    X(mysql_stmt_prepare)                                                                          \
    X(mysql_stmt_param_count)                                                                      \
    X(mysql_stmt_field_count)                                                                      \
    X(mariadb_stmt_fetch_fields)                                                                   \
    X(mysql_stmt_bind_param)                                                                       \
    X(mysql_stmt_bind_result)                                                                      \
    X(mysql_stmt_execute)                                                                          \
    X(mysql_stmt_fetch)                                                                            \
    X(mysql_stmt_fetch_column)                                                                     \
    X(mysql_stmt_affected_rows)                                                                    \
    X(mysql_stmt_more_results)                                                                     \
    X(mysql_stmt_next_result)                                                                      \
    X(mysql_stmt_free_result)                                                                      \
    X(mysql_stmt_errno)                                                                            \
    X(mysql_stmt_error)                                                                            \
    X(mysql_stmt_close)

typedef struct {
    MR_MARIADB_FUNCTIONS(MR_LIBRARY_MEMBER)
} mr_libmariadb;

/* Usable once a connection is open. */
extern mr_libmariadb mr_maria;

typedef enum {
    MR_MARIA_NO_TLS,
    MR_MARIA_PREFER_TLS,
    MR_MARIA_REQUIRE_TLS,
    MR_MARIA_VERIFY_AUTHORITY,
    MR_MARIA_VERIFY_HOST,
} mr_maria_tls;

typedef struct {
    mr_sql_url url;
    const char *socket_path;
    mr_maria_tls tls;
    const char *authorities;
    const char *certificate;
    const char *key;
    const char *protocols;
    bool compresses;
    const char *session_variables;
    const char *first_statement;
    bool tiny_is_boolean;
    bool year_is_date;
    bool has_zone;
    mr_zone zone; /* Of DATETIME values. */
} mr_maria_details;

typedef struct {
    MYSQL *server;
    const mr_sql_host *host;
    unsigned long id;
    mr_zone zone; /* In which the server prints TIMESTAMP values. */
} mr_maria_connection;

mr_status mr_maria_fail(unsigned code, const char *words, mr_error *err);

mr_status mr_maria_prepare(mr_sql_statement *statement, const char *sql, mr_error *err);
void mr_maria_finalize(mr_sql_statement *statement);
mr_status mr_maria_execute(mr_sql_statement *statement, const mr_str *values, mr_error *err);
mr_status mr_maria_next(mr_sql_statement *statement, mr_str *row, mr_error *err);

#endif
