/* PostgreSQL's types, by the numbers that its catalogue fixes for them. */
#include "clients/sql/postgres/postgres.h"

enum {
    BIT = 1560
};

/* The first row for a type is what a parameter of that type is sent as. */
static const struct {
    Oid scalar;
    Oid array;
    mr_sql_type type;
} known[] = {
    {1043, 1015, MR_SQL_TEXT}, /* varchar */
    {25, 1009, MR_SQL_TEXT},   /* text */
    {1042, 1014, MR_SQL_TEXT}, /* char */
    {2950, 2951, MR_SQL_TEXT}, /* uuid */
    {20, 1016, MR_SQL_INTEGER},     {21, 1005, MR_SQL_INTEGER},     {23, 1007, MR_SQL_INTEGER},
    {26, 1028, MR_SQL_INTEGER}, /* oid */
    {23, 1007, MR_SQL_INT32},       {1700, 1231, MR_SQL_DECIMAL},   {701, 1022, MR_SQL_DOUBLE},
    {700, 1021, MR_SQL_FLOAT},      {790, 791, MR_SQL_MONEY},       {16, 1000, MR_SQL_BOOLEAN},
    {1082, 1182, MR_SQL_DATE},      {1184, 1185, MR_SQL_TIMESTAMP}, /* with a zone */
    {1114, 1115, MR_SQL_TIMESTAMP}, {17, 1001, MR_SQL_HEX_BYTES},   {17, 1001, MR_SQL_BYTES},
    {114, 199, MR_SQL_JSON},        {3802, 3807, MR_SQL_JSON}, /* jsonb */
};

Oid mr_pg_parameter_type(mr_sql_type type)
{
    for (size_t i = 0; i < MR_COUNT(known); i++) {
        if (known[i].type == type)
            return known[i].scalar;
    }
    return 0;
}

static bool recognise(Oid type, mr_sql_column *column)
{
    for (size_t i = 0; i < MR_COUNT(known); i++) {
        if (type == known[i].scalar || type == known[i].array) {
            column->type = known[i].type;
            column->is_array |= type == known[i].array;
            return true;
        }
    }
    return false;
}

/* Arrays of enums and domains, and pgvector's types, whose text is JSON. */
static mr_status look_up(const mr_sql *connection, Oid type, mr_sql_column *column, mr_error *err)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT typarray = %u, typbasetype, typname IN ('vector', 'halfvec') "
        "FROM pg_catalog.pg_type WHERE oid = %u OR typarray = %u AND typdelim = ',' "
        "ORDER BY 1 DESC",
        type, type, type);
    PGresult *result = mr_pq.PQexec(mr_pg_server(connection), sql);
    if (mr_pq.PQntuples(result)) {
        column->is_array = *mr_pq.PQgetvalue(result, 0, 0) == 't';
        recognise((Oid)g_ascii_strtoull(mr_pq.PQgetvalue(result, 0, 1), NULL, 10), column);
        if (*mr_pq.PQgetvalue(result, 0, 2) == 't')
            column->type = MR_SQL_JSON;
    }
    /* A server that only imitates PostgreSQL may lack the table; the column is then text. */
    mr_status status = mr_pg_consume(connection, result, err);
    return status == MR_ERR_DOCUMENT ? MR_OK : status;
}

mr_status mr_pg_describe(mr_sql_statement *statement, const PGresult *description, mr_error *err)
{
    mr_sql_set_column_count(statement, (size_t)mr_pq.PQnfields(description));
    for (int i = 0; i < (int)statement->column_count; i++) {
        mr_sql_set_column(statement, (size_t)i, mr_str_from(mr_pq.PQfname(description, i)),
                          MR_SQL_TEXT);
        mr_sql_column *column = &statement->columns[i];
        Oid type = mr_pq.PQftype(description, i);
        if (type == BIT && mr_pq.PQfmod(description, i) == 1)
            column->type = MR_SQL_BOOLEAN;
        else if (!recognise(type, column))
            MR_TRY(look_up(statement->connection, type, column, err));
    }
    return MR_OK;
}
