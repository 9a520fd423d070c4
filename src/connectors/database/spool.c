#include "connectors/database/spool.h"

static mr_status explain(mr_status status, mr_error *err)
{
    return status == MR_OK ? MR_OK : mr_error_prefix(err, "the join's temporary file");
}

static mr_status set_up(mr_spool *spool, mr_error *err)
{
    /* With no name, the file is unlinked at once, and used only when the cache is full. */
    if (sqlite3_open_v2("", &spool->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK)
        return mr_sqlite_error(spool->db, err);
    MR_TRY(mr_sqlite_execute(spool->db,
                             "PRAGMA journal_mode = OFF; PRAGMA secure_delete = OFF; BEGIN;"
                             "CREATE TABLE spool (key, position, row, PRIMARY KEY (key, position))"
                             " WITHOUT ROWID",
                             err));
    MR_TRY(mr_sqlite_prepare(spool->db, "INSERT INTO spool VALUES (?, ?, ?)", &spool->insert, err));
    return mr_sqlite_prepare(spool->db,
                             "SELECT position, row FROM spool WHERE key = ? ORDER BY position",
                             &spool->select, err);
}

mr_status mr_spool_open(mr_spool *spool, mr_error *err)
{
    return explain(set_up(spool, err), err);
}

void mr_spool_close(mr_spool *spool)
{
    sqlite3_finalize(spool->insert);
    sqlite3_finalize(spool->select);
    sqlite3_close(spool->db);
}

mr_status mr_spool_add(mr_spool *spool, mr_str key, mr_str row, mr_error *err)
{
    mr_sqlite_bind_bytes(spool->insert, 1, key);
    sqlite3_bind_int64(spool->insert, 2, ++spool->count);
    mr_sqlite_bind_bytes(spool->insert, 3, row);
    return explain(mr_sqlite_run(spool->insert, err), err);
}

void mr_spool_find(mr_spool *spool, mr_str key)
{
    mr_sqlite_bind_bytes(spool->select, 1, key);
}

mr_status mr_spool_next(mr_spool *spool, mr_str *row, int64_t *position, mr_error *err)
{
    *row = MR_STR_NONE;
    if (sqlite3_step(spool->select) != SQLITE_ROW)
        return explain(mr_sqlite_finish(spool->select, err), err);
    *position = sqlite3_column_int64(spool->select, 0);
    mr_str bytes = mr_sqlite_column_bytes(spool->select, 1);
    *row = bytes.ptr ? bytes : MR_STR("");
    return MR_OK;
}
