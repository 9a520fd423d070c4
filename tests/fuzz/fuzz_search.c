/* The embedded index's queries: whatever is typed stays text for SQLite. Input: the query. */
#include "fuzz.h"

#include "indexers/sqlite/ranking.h"

static sqlite3 *open_index(void)
{
    sqlite3 *db;
    CHECK(sqlite3_open(":memory:", &db) == SQLITE_OK);
    CHECK(sqlite3_exec(db,
                       "CREATE VIRTUAL TABLE search USING fts5 (content, labels);"
                       "INSERT INTO search VALUES ('the old river crossing', 'a.txt')",
                       NULL, NULL, NULL) == SQLITE_OK);
    return db;
}

FUZZ(data, arena)
{
    static sqlite3 *db;
    db = db ? db : open_index();
    if (!is_setting(data))
        return;
    g_auto(GStrv) phrases = mr_keyword_phrases(mr_arena_copy(arena, data).ptr);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(mr_candidate));
    mr_error err;
    if (mr_keyword_rank(db, phrases, 10, found, &err) != MR_OK)
        g_error("%s", err.message);
    if (g_strv_contains((const char *const *)phrases, "\"river\""))
        CHECK(found->len == 1);
}
