/* The embedded index's format. */
#include "indexers/sqlite/database.h"

#include "millrace/json.h"

enum {
    DEEPEST_JSON = 20000 /* Beyond limits.maxDepth, since stages can add to it. */
};

/* A document's row in `search` has the same rowid. `content` is what snippets show; `labels` is the
   rest that can be searched: ids, paths and markup attributes. */
static const mr_sqlite_format format = {
    .name = "index",
    .application_id = 0x4D4C4C52, /* "MLLR" */
    .version = 2,
    .layout = "PRAGMA page_size = 16384",
    .schema = "CREATE TABLE documents (rowid INTEGER PRIMARY KEY, index_name TEXT NOT NULL,"
              "  id TEXT NOT NULL, json TEXT NOT NULL, UNIQUE (id, index_name));"
              "CREATE VIRTUAL TABLE search USING fts5 (content, labels,"
              "  tokenize = 'porter unicode61 remove_diacritics 2');"
              "CREATE TABLE models (rowid INTEGER PRIMARY KEY, field TEXT NOT NULL,"
              "  settings TEXT NOT NULL, source TEXT NOT NULL, turn INTEGER NOT NULL,"
              "  UNIQUE (field, settings));"
              "CREATE TABLE vectors (rowid INTEGER PRIMARY KEY, document INTEGER NOT NULL,"
              "  model INTEGER NOT NULL, child TEXT, vector BLOB NOT NULL);"
              "CREATE INDEX vectors_by_document ON vectors (document);"
              /* Merging less eagerly makes loading an eighth faster. */
              "INSERT INTO search (search, rank) VALUES ('automerge', 8);",
};

mr_status mr_index_open(const char *path, bool for_writing, sqlite3 **db, mr_error *err)
{
    return mr_sqlite_open(path, &format, for_writing, db, err);
}

mr_status mr_index_parse(mr_arena *arena, mr_str json, mr_doc **doc, mr_error *err)
{
    if (mr_json_parse_doc(arena, json, &(mr_json_scan){DEEPEST_JSON}, doc, err) == MR_OK)
        return MR_OK;
    err->status = MR_ERR_FATAL;
    return mr_error_prefix(err, "a row is damaged");
}

void mr_index_close(sqlite3 *db)
{
    /* At rest it is one file, which read-only media can hold. While a search is open it stays in
       the other mode, which is as safe. */
    sqlite3_busy_timeout(db, 0);
    if (!sqlite3_db_readonly(db, "main"))
        sqlite3_exec(db, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
    sqlite3_close(db);
}
