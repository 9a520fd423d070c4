/* Turning what a person types into an FTS5 query, and running it. */
#include <math.h>

#include "indexers/sqlite/ranking.h"
#include "indexers/sqlite/search_text.h"

/* Inside double quotes FTS5 sees only text, and `text` has none of those. */
static void add_phrase(GStrvBuilder *phrases, const char *text)
{
    if (!*text)
        return;
    mr_buf quoted = {0};
    mr_buf_put(&quoted, '"');
    mr_search_text_append(&quoted, mr_str_from(text));
    mr_buf_append(&quoted, (mr_str){"\"", sizeof "\""});
    g_strv_builder_add(phrases, quoted.data);
    mr_buf_free(&quoted);
}

GStrv mr_keyword_phrases(const char *typed)
{
    g_autoptr(GStrvBuilder) phrases = g_strv_builder_new();
    g_auto(GStrv) pieces = g_strsplit(typed, "\"", -1);
    for (size_t i = 0; pieces[i]; i++) {
        bool is_quoted = i % 2 == 1 && pieces[i + 1];
        g_auto(GStrv) words = g_strsplit_set(pieces[i], is_quoted ? "" : " \t\r\n", -1);
        for (char **word = words; *word; word++)
            add_phrase(phrases, *word);
    }
    return g_strv_builder_end(phrases);
}

/* A query whose ?1 matches any of the phrases, and whose ?2 is `number`. */
static mr_status prepare_match(sqlite3 *db, const char *sql, GStrv phrases, int64_t number,
                               sqlite3_stmt **query, mr_error *err)
{
    MR_TRY(mr_sqlite_prepare(db, sql, query, err));
    sqlite3_bind_text(*query, 1, *phrases ? g_strjoinv(" OR ", phrases) : g_strdup("\"\""), -1,
                      g_free);
    sqlite3_bind_int64(*query, 2, number);
    return MR_OK;
}

mr_status mr_keyword_rank(sqlite3 *db, GStrv phrases, size_t limit, GArray *candidates,
                          mr_error *err)
{
    sqlite3_stmt *rows;
    MR_TRY(prepare_match(db,
                         "SELECT rowid, -bm25(search, 1.0, 0.5) FROM search WHERE search MATCH ?1"
                         " ORDER BY 2 DESC, 1 LIMIT ?2",
                         phrases, (int64_t)limit, &rows, err));
    while (sqlite3_step(rows) == SQLITE_ROW) {
        mr_candidate found = {sqlite3_column_int64(rows, 0), sqlite3_column_double(rows, 1)};
        g_array_append_val(candidates, found);
    }
    return mr_sqlite_discard(rows, err);
}

mr_status mr_keyword_full_score(sqlite3 *db, GStrv phrases, double *score, mr_error *err)
{
    sqlite3_stmt *query;
    MR_TRY(mr_sqlite_prepare(
        db, "SELECT count(*), (SELECT count(*) FROM documents) FROM search WHERE search MATCH ?1",
        &query, err));
    *score = 0;
    for (; *phrases; phrases++) {
        sqlite3_reset(query);
        mr_sqlite_bind(query, 1, mr_str_from(*phrases));
        if (sqlite3_step(query) != SQLITE_ROW)
            break;
        double with = sqlite3_column_double(query, 0);
        *score += fmax(log((sqlite3_column_double(query, 1) - with + 0.5) / (with + 0.5)), 0);
    }
    return mr_sqlite_discard(query, err);
}

mr_status mr_keyword_snippet(sqlite3 *db, GStrv phrases, int64_t document, GString *out,
                             mr_error *err)
{
    sqlite3_stmt *row;
    MR_TRY(prepare_match(db,
                         "SELECT snippet(search, 0, '" MR_MATCH_START "', '" MR_MATCH_END
                         "', '...', 24)"
                         " FROM search WHERE search MATCH ?1 AND rowid = ?2",
                         phrases, document, &row, err));
    if (sqlite3_step(row) == SQLITE_ROW && mr_sqlite_column(row, 0).ptr)
        g_string_append(out, mr_sqlite_column(row, 0).ptr);
    return mr_sqlite_discard(row, err);
}
