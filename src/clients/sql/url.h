/* The parts of a JDBC URL. Errors name a parameter, and never its value. */
#ifndef MR_CLIENTS_SQL_URL_H
#define MR_CLIENTS_SQL_URL_H

#include "clients/sql/driver.h"

typedef struct {
    const char *name;
    int port;
} mr_sql_host;

typedef struct mr_sql_parameter {
    const char *name;
    const char *value;
    bool is_taken;
    struct mr_sql_parameter *earlier;
} mr_sql_parameter;

/* Start from `{arena}`. */
typedef struct {
    mr_arena *arena;
    mr_sql_host *hosts;
    size_t host_count;
    const char *path;  /* The database. */
    const char *place; /* "host:port/path" */
    mr_sql_parameter *last;
    const char *invalid; /* A parameter whose value was not understood. */
} mr_sql_url;

/* Reads "//user:password@host:port,host:port/path?name=value&name=value". */
mr_status mr_sql_url_read(mr_sql_url *url, const char *text, int default_port, mr_error *err);
/* Reads "name=value&name=value". */
void mr_sql_url_read_query(mr_sql_url *url, const char *query, bool is_escaped);
void mr_sql_url_add(mr_sql_url *url, mr_str name, mr_str value);

/* Taking a parameter marks it as honoured. `names` are its spellings, with spaces between. */
const char *mr_sql_url_take(mr_sql_url *url, const char *names);
bool mr_sql_url_take_flag(mr_sql_url *url, const char *names, bool otherwise);
int64_t mr_sql_url_take_number(mr_sql_url *url, const char *names, int64_t otherwise);
/* The index of its value in `choices`, which ends with NULL. */
int mr_sql_url_take_choice(mr_sql_url *url, const char *names, const char *const *choices,
                           int otherwise);
void mr_sql_url_take_credentials(mr_sql_url *url, mr_sql_database *database);
/* Takes connectTimeout and socketTimeout, whose unit is so many milliseconds. */
void mr_sql_url_take_timeouts(mr_sql_url *url, mr_sql_database *database, int64_t unit);
/* Fails on a bad value, and on a parameter that was not taken and is not one of the `harmless`
   names: those that only tune Java's driver. */
mr_status mr_sql_url_finish(mr_sql_url *url, const char *harmless, mr_error *err);

#endif
