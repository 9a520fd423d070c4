/*
 * Rowids give the order of age, so the oldest vectors leave first, and a hit writes nothing. Only
 * when the cache is filling up does a hit in the older half move its row to the young end.
 */
#include "engine/embedding/cache.h"

#include <fcntl.h>
#include <glib.h>
#include <pthread.h>
#include <unistd.h>

#include "clients/sqlite.h"

static const mr_sqlite_format format = {
    .name = "embedding cache",
    .application_id = 0x4D4C4543, /* "MLEC" */
    .version = 1,
    .layout = "PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL",
    .schema = "CREATE TABLE vectors (rowid INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE,"
              "  vector BLOB NOT NULL)",
};

typedef enum {
    GET,
    PUT,
    MEASURE,
    EVICT,
    STATEMENT_COUNT
} statement;

static const char *const sql[STATEMENT_COUNT] = {
    [GET] = "SELECT rowid, vector FROM vectors WHERE key = ?1",
    [PUT] = "INSERT OR REPLACE INTO vectors (key, vector) VALUES (?1, ?2)",
    [MEASURE] = ("SELECT (page_count - freelist_count) * page_size,"
                 " (SELECT min(rowid) FROM vectors), (SELECT max(rowid) FROM vectors)"
                 " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"),
    [EVICT] = "DELETE FROM vectors WHERE rowid IN (SELECT rowid FROM vectors ORDER BY 1 LIMIT ?1)",
};

struct mr_vector_cache {
    pthread_mutex_t lock;
    const char *path;
    int64_t max_size;
    sqlite3 *db; /* NULL after a failure. */
    sqlite3_stmt *statements[STATEMENT_COUNT];
    bool has_evicted;
};

typedef struct {
    int64_t bytes;
    int64_t oldest;
    int64_t youngest;
} extent;

/* Documents are not trusted, so no text must be able to pass for another. */
mr_vector_key mr_vector_key_of(mr_str model_identity, mr_str text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    uint64_t length = GUINT64_TO_LE(model_identity.len);
    g_checksum_update(checksum, (const guchar *)&length, sizeof length);
    g_checksum_update(checksum, (const guchar *)model_identity.ptr, (gssize)model_identity.len);
    g_checksum_update(checksum, (const guchar *)text.ptr, (gssize)text.len);
    guint8 digest[32];
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    mr_vector_key key;
    memcpy(&key, digest, sizeof key);
    return key;
}

static void disconnect(mr_vector_cache *cache)
{
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(g_steal_pointer(&cache->statements[i]));
    sqlite3_close(g_steal_pointer(&cache->db));
}

static void give_up(mr_vector_cache *cache, const mr_error *cause)
{
    mr_log(MR_LOG_WARN, "EmbeddingCache", "Going on without the embedding cache: %s%s%s",
           cache->db ? cache->path : "", cache->db ? ": " : "", cause->message);
    disconnect(cache);
}

/* A vector tells much about its text, so only its owner may read the file. */
static void create_privately(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0)
        close(file);
}

static mr_status connect_to_file(mr_vector_cache *cache, mr_error *err)
{
    create_privately(cache->path);
    MR_TRY(mr_sqlite_open(cache->path, &format, true, &cache->db, err));
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        MR_TRY(mr_sqlite_prepare(cache->db, sql[i], &cache->statements[i], err));
    return MR_OK;
}

mr_vector_cache *mr_vector_cache_open(const char *path, int64_t max_size)
{
    mr_vector_cache *cache = g_new(mr_vector_cache, 1);
    *cache = (mr_vector_cache){PTHREAD_MUTEX_INITIALIZER, path, max_size};
    mr_error err;
    if (connect_to_file(cache, &err) != MR_OK)
        give_up(cache, &err);
    return cache;
}

void mr_vector_cache_close(mr_vector_cache *cache)
{
    if (!cache)
        return;
    if (cache->db && cache->has_evicted)
        mr_sqlite_execute(cache->db, "PRAGMA incremental_vacuum", &(mr_error){0});
    disconnect(cache);
    g_free(cache);
}

static mr_status measure(mr_vector_cache *cache, extent *found, mr_error *err)
{
    sqlite3_stmt *query = cache->statements[MEASURE];
    sqlite3_step(query);
    *found = (extent){sqlite3_column_int64(query, 0), sqlite3_column_int64(query, 1),
                      sqlite3_column_int64(query, 2)};
    return mr_sqlite_finish(query, err);
}

static mr_status make_room(mr_vector_cache *cache, mr_error *err)
{
    extent now;
    MR_TRY(measure(cache, &now, err));
    while (now.bytes > cache->max_size && now.youngest) {
        if (!cache->has_evicted)
            mr_log(MR_LOG_WARN, "EmbeddingCache",
                   "%s has reached cache.maxSize, so its oldest vectors make way. A run that "
                   "needs more than it holds gets few hits.",
                   cache->path);
        cache->has_evicted = true;
        /* No row takes this much, so it never removes many more than it must. */
        int64_t rows = (now.bytes - cache->max_size) / (32 << 10) + 8;
        sqlite3_bind_int64(cache->statements[EVICT], 1, rows);
        MR_TRY(mr_sqlite_run(cache->statements[EVICT], err));
        MR_TRY(measure(cache, &now, err));
    }
    return MR_OK;
}

static sqlite3_stmt *for_key(mr_vector_cache *cache, statement which, const mr_vector_key *key)
{
    mr_sqlite_bind_bytes(cache->statements[which], 1, (mr_str){(const char *)key, sizeof *key});
    return cache->statements[which];
}

static mr_status put(mr_vector_cache *cache, mr_keyed_vector *const *vectors, size_t count,
                     mr_error *err)
{
    MR_TRY(mr_sqlite_execute(cache->db, "BEGIN IMMEDIATE", err));
    for (size_t i = 0; i < count; i++) {
        if (!vectors[i]->numbers)
            continue;
        sqlite3_stmt *insert = for_key(cache, PUT, &vectors[i]->key);
        mr_str bytes = {(const char *)vectors[i]->numbers, vectors[i]->dimensions * sizeof(float)};
        mr_sqlite_bind_bytes(insert, 2, bytes);
        MR_TRY(mr_sqlite_run(insert, err));
    }
    MR_TRY(make_room(cache, err));
    return mr_sqlite_execute(cache->db, "COMMIT", err);
}

static mr_status get(mr_vector_cache *cache, mr_keyed_vector *const *vectors, size_t count,
                     mr_arena *arena, mr_error *err)
{
    MR_TRY(mr_sqlite_execute(cache->db, "BEGIN", err));
    extent now;
    MR_TRY(measure(cache, &now, err));
    int64_t first_young = now.bytes > cache->max_size / 2 ? (now.oldest + now.youngest) / 2 : 0;
    g_autoptr(GPtrArray) old = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        sqlite3_stmt *query = for_key(cache, GET, &vectors[i]->key);
        mr_str bytes =
            sqlite3_step(query) == SQLITE_ROW ? mr_sqlite_column_bytes(query, 1) : MR_STR_NONE;
        if (bytes.len && bytes.len % sizeof(float) == 0) {
            vectors[i]->numbers = memcpy(mr_arena_alloc(arena, bytes.len), bytes.ptr, bytes.len);
            vectors[i]->dimensions = bytes.len / sizeof(float);
            if (sqlite3_column_int64(query, 0) < first_young)
                g_ptr_array_add(old, vectors[i]);
        }
        MR_TRY(mr_sqlite_finish(query, err));
    }
    MR_TRY(mr_sqlite_execute(cache->db, "COMMIT", err));
    return old->len ? put(cache, (mr_keyed_vector **)old->pdata, old->len, err) : MR_OK;
}

void mr_vector_cache_get(mr_vector_cache *cache, mr_keyed_vector *const *vectors, size_t count,
                         mr_arena *arena)
{
    if (!cache)
        return;
    mr_error err;
    pthread_mutex_lock(&cache->lock);
    if (cache->db && get(cache, vectors, count, arena, &err) != MR_OK)
        give_up(cache, &err);
    pthread_mutex_unlock(&cache->lock);
}

void mr_vector_cache_put(mr_vector_cache *cache, mr_keyed_vector *const *vectors, size_t count)
{
    if (!cache)
        return;
    mr_error err;
    pthread_mutex_lock(&cache->lock);
    if (cache->db && put(cache, vectors, count, &err) != MR_OK)
        give_up(cache, &err);
    pthread_mutex_unlock(&cache->lock);
}
