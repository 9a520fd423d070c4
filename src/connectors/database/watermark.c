#include "connectors/database/watermark.h"

#include <glib.h>
#include <inttypes.h>

#include "millrace/text.h"

const mr_option mr_tracking_options[] = {
    {.name = "trackingColumn",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help =
         "With sync: a column of `sql`, a time or an integer, that rises whenever a row "
         "changes. After the first run, only rows near or past its last greatest value are read.",
     .offset = offsetof(mr_tracking, column)},
    {.name = "trackingOverlap",
     .type = MR_OPT_DURATION,
     .default_value = "\"2 h\"",
     .min = "0",
     .max = "\"3650 d\"",
     .help = "How far back from a time to read again, for late commits and clock changes.",
     .offset = offsetof(mr_tracking, overlap)},
    {.name = "trackingMargin",
     .type = MR_OPT_INT,
     .default_value = "10000",
     .min = "0",
     .help = "The same for an integer.",
     .offset = offsetof(mr_tracking, margin)},
    {.name = "idSql",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .tuning = true,
     .help = "With trackingColumn: a query whose first column has the id of every row, so that "
             "deleted rows are noticed.",
     .offset = offsetof(mr_tracking, id_sql)},
    {0},
};

/* The bookmark */

static mr_str step_back_number(mr_str text, int64_t step, mr_arena *arena)
{
    char *end;
    int64_t number = g_ascii_strtoll(text.ptr, &end, 10);
    if (end == text.ptr || (*end && *end != '.') || end[strspn(end, ".0123456789")])
        return MR_STR_NONE;
    if (__builtin_sub_overflow(number, step, &number) || number == INT64_MIN)
        return MR_STR("");
    return mr_arena_printf(arena, "%" PRId64, number - (*end == '.'));
}

/* A row that is dated in the future must not hide the changes until then. Without an offset, the
   column's zone can be from 12 hours behind UTC to 14 ahead. */
static GDateTime *no_later_than_now(GDateTime *time, bool has_zone)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    if (g_date_time_difference(time, now) <= (has_zone ? 0 : 14 * G_TIME_SPAN_HOUR))
        return g_date_time_ref(time);
    return g_date_time_add_hours(now, has_zone ? 0 : -12);
}

static mr_str step_back_time(mr_str text, int64_t overlap, bool is_utc, mr_arena *arena)
{
    bool is_date = text.len == strlen("2021-02-03");
    bool has_offset = text.len > strlen("2021-02-03") && strpbrk(text.ptr + 10, "+-Z");
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(
        is_date ? mr_arena_concat(arena, text, MR_STR(" 00:00:00")).ptr : text.ptr, utc);
    if (!time)
        return MR_STR_NONE;
    g_autoptr(GDateTime) limited = no_later_than_now(time, has_offset || is_utc);
    g_autoptr(GDateTime) earlier =
        g_date_time_new_from_unix_utc(g_date_time_to_unix(limited) - (overlap + 999) / 1000);
    if (!earlier)
        return MR_STR("");
    g_autofree char *digits = g_date_time_format(earlier, is_date ? "%F" : "%F %T");
    return mr_arena_printf(arena, "'%s%s'", digits, has_offset ? "+00:00" : "");
}

/* SQLite keeps times as text in many spellings, so a second cell has the greatest in UTC. */
static mr_status make_bookmark(const mr_tracking *tracking, const mr_sql_cell *cells,
                               bool is_sqlite, mr_arena *arena, mr_str *bookmark, mr_error *err)
{
    if (!cells[0].text.ptr)
        return MR_OK;
    mr_str text = mr_arena_copy(arena, cells[0].text);
    bool is_time = is_sqlite && cells[1].text.ptr;
    if (!is_sqlite || cells[0].type != MR_SQL_TEXT)
        *bookmark = step_back_number(text, tracking->margin, arena);
    if (!bookmark->ptr)
        *bookmark = step_back_time(is_time ? mr_arena_copy(arena, cells[1].text) : text,
                                   tracking->overlap, is_sqlite, arena);
    return bookmark->ptr ? MR_OK
                         : mr_fail(err, MR_ERR_FATAL,
                                   "its greatest value, '%s', is neither a time "
                                   "nor a number",
                                   mr_text_excerpt(text).text);
}

/* Queries */

/* `*cells` is NULL if it has no row. */
static mr_status ask(mr_sql *connection, mr_str sql, mr_arena *arena, mr_sql_columns *columns,
                     const mr_sql_cell **cells, mr_error *err)
{
    mr_sql_statement *statement;
    MR_TRY(mr_sql_prepare(connection, sql.ptr, NULL, 0, &statement, err));
    MR_TRY(mr_sql_execute(statement, NULL, err));
    *columns = mr_sql_columns_of(statement);
    *cells = NULL;
    for (mr_str row;;) {
        MR_TRY(mr_sql_next(statement, &row, err));
        if (!row.ptr)
            return MR_OK;
        *cells = mr_sql_split(*columns, mr_arena_copy(arena, row), arena);
    }
}

static const char *as_table(mr_str sql, mr_arena *arena)
{
    while (sql.len && (sql.ptr[sql.len - 1] == ';' || g_ascii_isspace(sql.ptr[sql.len - 1])))
        sql.len--;
    return mr_arena_printf(arena, "(%.*s\n) tracked", MR_STR_ARG(sql)).ptr;
}

static mr_status find_column(const mr_tracking *tracking, mr_sql *connection, const char *table,
                             mr_arena *arena, const char **name, mr_error *err)
{
    mr_sql_columns columns;
    const mr_sql_cell *none;
    MR_TRY(ask(connection, mr_arena_printf(arena, "SELECT * FROM %s WHERE 1 = 0", table), arena,
               &columns, &none, err));
    size_t index = mr_sql_find_column(columns, tracking->column);
    if (index == columns.count)
        return mr_fail(err, MR_ERR_FATAL, "the query has no column '%s'", tracking->column.ptr);
    *name = mr_sql_quote_name(connection, arena, columns.items[index].label);
    return MR_OK;
}

/* It goes into a query, so it has to be what make_bookmark writes. */
static bool is_literal(mr_str bookmark)
{
    if (bookmark.len > 2 && bookmark.ptr[0] == '\'')
        return strspn(bookmark.ptr + 1, "0123456789-+: ") == bookmark.len - 2 &&
               bookmark.ptr[bookmark.len - 1] == '\'';
    return bookmark.len &&
           g_ascii_string_to_signed(bookmark.ptr, 10, INT64_MIN, INT64_MAX, NULL, NULL);
}

mr_status mr_watermark_take(const mr_tracking *tracking, mr_sql *connection, mr_sql_dialect dialect,
                            mr_str sql, mr_str bookmark, mr_arena *arena, mr_watermark *watermark,
                            mr_error *err)
{
    bool is_sqlite = dialect == MR_SQL_SQLITE;
    const char *table = as_table(sql, arena);
    const char *column = NULL;
    MR_TRY(find_column(tracking, connection, table, arena, &column, err));
    const char *in_utc = mr_arena_printf(arena, "datetime(%s)", column).ptr;

    mr_sql_columns columns;
    const mr_sql_cell *cells;
    MR_TRY(ask(
        connection,
        is_sqlite ? mr_arena_printf(arena, "SELECT MAX(%s), MAX(%s) FROM %s", column, in_utc, table)
                  : mr_arena_printf(arena, "SELECT MAX(%s) FROM %s", column, table),
        arena, &columns, &cells, err));
    *watermark = (mr_watermark){sql};
    if (cells)
        MR_TRY(make_bookmark(tracking, cells, is_sqlite, arena, &watermark->next, err));
    if (!is_literal(bookmark))
        return MR_OK;
    const char *value = is_sqlite && bookmark.ptr[0] == '\'' ? in_utc : column;
    watermark->sql = mr_arena_printf(arena, "SELECT * FROM %s WHERE %s >= %s OR %s IS NULL", table,
                                     value, bookmark.ptr, value);
    return MR_OK;
}
