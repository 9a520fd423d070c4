/*
 * Watermarks: with sync, reading only the rows whose tracking column is near or past its greatest
 * value at the last run. Values stay as the database prints them, so no time zone of ours comes in.
 */
#ifndef MR_CONNECTORS_DATABASE_WATERMARK_H
#define MR_CONNECTORS_DATABASE_WATERMARK_H

#include "millrace/sql.h"

typedef struct {
    mr_str column;
    int64_t overlap;
    int64_t margin;
    mr_str id_sql;
} mr_tracking;

extern const mr_option mr_tracking_options[];

typedef struct {
    mr_str sql;  /* The query to run. */
    mr_str next; /* The bookmark to leave: a SQL literal, or absent. */
} mr_watermark;

/* Looks up the column's greatest value, and narrows `sql` to the rows from `bookmark` on, unless
   that is absent. */
mr_status mr_watermark_take(const mr_tracking *tracking, mr_sql *connection, mr_sql_dialect dialect,
                            mr_str sql, mr_str bookmark, mr_arena *arena, mr_watermark *watermark,
                            mr_error *err);

#endif
