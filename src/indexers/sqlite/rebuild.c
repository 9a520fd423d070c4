#include "indexers/sqlite/rebuild.h"

#include <glib.h>
#include <unistd.h>

#include "indexers/sqlite/database.h"

static mr_status read_facts(sqlite3 *db, mr_str index, mr_arena *arena, mr_index_facts *facts,
                            mr_error *err)
{
    sqlite3_stmt *query;
    if (sqlite3_prepare_v2(db, "SELECT token FROM identity", -1, &query, NULL) != SQLITE_OK) {
        facts->identity = MR_STR("none");
    } else {
        if (sqlite3_step(query) == SQLITE_ROW)
            facts->identity = mr_arena_copy(arena, mr_sqlite_column(query, 0));
        MR_TRY(mr_sqlite_discard(query, err));
    }
    MR_TRY(
        mr_sqlite_prepare(db, "SELECT count(*) FROM documents WHERE index_name = ?1", &query, err));
    mr_sqlite_bind(query, 1, index);
    if (sqlite3_step(query) == SQLITE_ROW)
        facts->count = (uint64_t)sqlite3_column_int64(query, 0);
    return mr_sqlite_discard(query, err);
}

mr_status mr_index_inspect(const char *path, mr_str index, bool may_write, mr_arena *arena,
                           mr_index_facts *facts, mr_error *err)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return MR_OK;
    sqlite3 *db;
    MR_TRY(mr_index_open(path, may_write, &db, err));
    mr_status status = MR_OK;
    if (may_write)
        status = mr_sqlite_execute(
            db, "CREATE TABLE IF NOT EXISTS identity AS SELECT hex(randomblob(16)) AS token", err);
    if (status == MR_OK)
        status = read_facts(db, index, arena, facts, err);
    sqlite3_close(db);
    return status;
}

static mr_status copy_into(sqlite3 *source, const char *path, mr_error *err)
{
    sqlite3 *db;
    MR_TRY(mr_index_open(path, true, &db, err));
    sqlite3_backup *backup = sqlite3_backup_init(db, "main", source, "main");
    int code = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(db);
    sqlite3_backup_finish(backup);
    mr_index_close(db);
    return code == SQLITE_DONE ? MR_OK
                               : mr_fail(err, MR_ERR_FATAL, "%s: %s", path, sqlite3_errstr(code));
}

mr_status mr_index_copy(const char *from, const char *to, mr_error *err)
{
    sqlite3 *source;
    MR_TRY(mr_index_open(from, false, &source, err));
    mr_status status = copy_into(source, to, err);
    sqlite3_close(source);
    return status;
}

void mr_index_remove_files(const char *path)
{
    static const char *const suffixes[] = {"", "-wal", "-shm", "-journal"};
    for (size_t i = 0; i < MR_COUNT(suffixes); i++) {
        g_autofree char *file = g_strconcat(path, suffixes[i], NULL);
        unlink(file);
    }
}
