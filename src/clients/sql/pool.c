/* Sharing a few connections among threads, within what the server will give. */
#include <pthread.h>

#include "clients/sql/driver.h"

struct mr_sql_pool {
    const mr_sql_database *database;
    const char *sql;
    const mr_sql_type *types;
    size_t type_count;
    size_t configured_limit;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    GQueue idle;
    size_t limit;
    size_t open;
    size_t opening;
    mr_error failure; /* Of opening the only connection: those who waited need not try too. */
};

static void close_statement(void *statement)
{
    mr_sql_close(((mr_sql_statement *)statement)->connection);
}

/* Under the lock. */
static GQueue remove_idle(mr_sql_pool *pool)
{
    GQueue idle = pool->idle;
    g_queue_init(&pool->idle);
    pool->open -= idle.length;
    return idle;
}

void mr_sql_pool_close_idle(mr_sql_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    GQueue idle = remove_idle(pool);
    pool->failure.status = MR_OK;
    pthread_mutex_unlock(&pool->lock);
    g_queue_clear_full(&idle, close_statement);
}

static void release(void *pool)
{
    mr_sql_pool_close_idle(pool);
}

mr_sql_pool *mr_setup_sql_pool(mr_setup *setup, const mr_sql_database *database, size_t limit,
                               const char *sql, const mr_sql_type *types, size_t count)
{
    mr_sql_pool *pool = mr_arena_alloc(mr_setup_arena(setup), sizeof *pool);
    *pool = (mr_sql_pool){database,
                          sql,
                          types,
                          count,
                          limit,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
    mr_setup_defer(setup, release, pool);
    return pool;
}

static mr_status open_one(const mr_sql_pool *pool, bool is_first, mr_cancel *cancel,
                          mr_sql_statement **statement, mr_error *err)
{
    mr_sql *connection;
    MR_TRY((is_first ? mr_sql_connect : mr_sql_open)(pool->database, cancel, &connection, err));
    if (mr_sql_prepare(connection, pool->sql, pool->types, pool->type_count, statement, err) ==
        MR_OK)
        return MR_OK;
    *statement = NULL;
    mr_sql_close(connection);
    if (err->status == MR_ERR_DOCUMENT)
        err->status = MR_ERR_FATAL;
    return mr_error_prefix(err, "%s cannot prepare the statement", pool->database->name);
}

/* Under the lock, which it lets go meanwhile. Leaves `*statement` NULL on failure. */
static void grow(mr_sql_pool *pool, mr_cancel *cancel, mr_sql_statement **statement)
{
    bool is_first = !pool->open;
    if (is_first)
        pool->limit = pool->configured_limit;
    pool->opening++;
    pthread_mutex_unlock(&pool->lock);
    mr_error err;
    mr_status status = open_one(pool, is_first, cancel, statement, &err);
    pthread_mutex_lock(&pool->lock);
    pool->opening--;
    if (status == MR_OK) {
        pool->open++;
    } else if (is_first) {
        pool->failure = err;
    } else if (pool->limit == pool->configured_limit) {
        pool->limit = MAX((pool->open + 1) / 2, 1);
        if (pool->open)
            mr_log(MR_LOG_WARN, "SQL", "Going on with fewer connections (%zu): %s", pool->limit,
                   err.message);
    } else {
        pool->limit = CLAMP(pool->open, 1, pool->limit);
    }
    pthread_cond_broadcast(&pool->changed);
}

/* Until there is one connection, only one thread tries. */
static bool may_grow(const mr_sql_pool *pool)
{
    return pool->open ? pool->open + pool->opening < pool->limit : !pool->opening;
}

mr_status mr_sql_pool_take(mr_sql_pool *pool, mr_cancel *cancel, mr_sql_statement **statement,
                           mr_error *err)
{
    pthread_mutex_lock(&pool->lock);
    *statement = NULL;
    while (!*statement && pool->failure.status == MR_OK) {
        if (pool->idle.length)
            *statement = g_queue_pop_head(&pool->idle);
        else if (may_grow(pool))
            grow(pool, cancel, statement);
        else
            pthread_cond_wait(&pool->changed, &pool->lock);
    }
    if (!*statement)
        *err = pool->failure;
    pthread_mutex_unlock(&pool->lock);
    return *statement ? MR_OK : err->status;
}

void mr_sql_pool_give(mr_sql_pool *pool, mr_sql_statement *statement)
{
    const mr_sql *connection = statement->connection;
    GQueue closing = G_QUEUE_INIT;
    pthread_mutex_lock(&pool->lock);
    /* What took one connection has probably taken the idle ones. */
    if (connection->is_lost)
        closing = remove_idle(pool);
    bool is_kept = !connection->is_lost && !connection->unfinished && pool->open <= pool->limit;
    g_queue_push_head(is_kept ? &pool->idle : &closing, statement);
    pool->open -= !is_kept;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    g_queue_clear_full(&closing, close_statement);
}
