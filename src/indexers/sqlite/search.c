/* Turning what a person types into an FTS5 query, and running it. */
#include "indexers/sqlite/search.h"

#include <glib.h>

#include "indexers/sqlite/database.h"
#include "indexers/sqlite/search_text.h"

/* With `rank`, FTS5 sorts first and makes snippets only for the rows that are kept. */
static const char search_sql[] =
    "SELECT id, index_name, -rank, snippet(search, 0, '" MR_MATCH_START "', '" MR_MATCH_END
    "', '...', 24), json"
    " FROM search CROSS JOIN documents ON documents.rowid = search.rowid"
    " WHERE search MATCH ?1 AND rank MATCH 'bm25(1.0, 0.5)' ORDER BY rank LIMIT ?2";

/* Inside double quotes FTS5 sees only text, and `text` has none of those. */
static void add_phrase(mr_buf *out, const char *text)
{
    if (!*text)
        return;
    mr_buf_append(out, out->len ? MR_STR(" OR \"") : MR_STR("\""));
    mr_search_text_append(out, mr_str_from(text));
    mr_buf_put(out, '"');
}

static void write_expression(mr_buf *out, const char *typed)
{
    g_autofree char *valid = g_utf8_make_valid(typed, -1);
    g_auto(GStrv) pieces = g_strsplit(valid, "\"", -1);
    for (size_t i = 0; pieces[i]; i++) {
        bool is_quoted = i % 2 == 1 && pieces[i + 1];
        g_auto(GStrv) phrases = g_strsplit_set(pieces[i], is_quoted ? "" : " \t\r\n", -1);
        for (char **phrase = phrases; *phrase; phrase++)
            add_phrase(out, *phrase);
    }
}

static void report_hit(sqlite3_stmt *row, const mr_query *query)
{
    g_autoptr(GString) snippet = g_string_new(mr_sqlite_column(row, 3).ptr);
    g_string_replace(snippet, MR_WORD_BREAK, "", 0);
    mr_hit hit = {.id = mr_sqlite_column(row, 0),
                  .index = mr_sqlite_column(row, 1),
                  .score = sqlite3_column_double(row, 2),
                  .snippet = {snippet->str, snippet->len},
                  .json = mr_sqlite_column(row, 4)};
    query->on_hit(query->data, &hit);
}

static mr_status find_hits(sqlite3 *db, mr_str expression, const mr_query *query, mr_error *err)
{
    sqlite3_stmt *rows;
    MR_TRY(mr_sqlite_prepare(db, search_sql, &rows, err));
    mr_sqlite_bind(rows, 1, expression);
    sqlite3_bind_int64(rows, 2, query->limit);
    while (sqlite3_step(rows) == SQLITE_ROW)
        report_hit(rows, query);
    return sqlite3_finalize(rows) == SQLITE_OK ? MR_OK : mr_sqlite_error(db, err);
}

mr_status mr_index_search(const char *path, const mr_query *query, mr_error *err)
{
    sqlite3 *db;
    MR_TRY(mr_index_open(path, false, &db, err));
    mr_buf expression = {0};
    write_expression(&expression, query->text);
    mr_status status = expression.len ? find_hits(db, mr_buf_str(&expression), query, err) : MR_OK;
    mr_buf_free(&expression);
    mr_index_close(db);
    return status == MR_OK ? MR_OK : mr_error_prefix(err, "%s", path);
}
