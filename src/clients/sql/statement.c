/* Statements: the order of their calls, whatever the driver. */
#include "clients/sql/driver.h"

static const mr_sql_driver *driver_of(const mr_sql_statement *statement)
{
    return statement->connection->database->driver;
}

void mr_sql_statement_free(void *object)
{
    mr_sql_statement *statement = object;
    driver_of(statement)->finalize(statement);
    g_ptr_array_unref(statement->sent);
    mr_buf_free(&statement->row);
    mr_arena_free(statement->arena);
    free(statement);
}

mr_status mr_sql_prepare(mr_sql *connection, const char *sql, const mr_sql_type *types,
                         size_t count, mr_sql_statement **statement, mr_error *err)
{
    MR_TRY(mr_sql_check_free(connection, err));
    MR_TRY(mr_sql_enter(connection, err));
    mr_sql_statement *made = *statement = mr_alloc_apart(sizeof *made);
    *made = (mr_sql_statement){connection, .arena = mr_arena_new(), .type_count = count,
                               .sent = g_ptr_array_new()};
    mr_sql_type *copy = mr_arena_alloc(made->arena, count * sizeof *copy);
    for (size_t i = 0; i < count; i++)
        copy[i] = types[i];
    made->types = copy;
    g_ptr_array_add(connection->statements, made);
    return mr_sql_leave(connection, driver_of(made)->prepare(made, sql, err), err);
}

mr_status mr_sql_check_markers(const mr_sql_statement *statement, size_t markers, mr_error *err)
{
    if (markers == statement->type_count)
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT, "the number of ? markers is %zu, and of values %zu",
                   markers, statement->type_count);
}

void mr_sql_set_column_count(mr_sql_statement *statement, size_t count)
{
    if (count != statement->column_count)
        statement->columns = mr_arena_zero(statement->arena, count * sizeof *statement->columns);
    statement->column_count = count;
}

void mr_sql_set_column(mr_sql_statement *statement, size_t index, mr_str label, mr_sql_type type)
{
    mr_sql_column *column = &statement->columns[index];
    if (!column->label.ptr || !mr_str_equal(column->label, label)) {
        g_autofree char *valid = g_utf8_make_valid(label.ptr, (gssize)label.len);
        column->label = mr_arena_copy(statement->arena, mr_str_from(valid));
    }
    column->type = type;
    column->zone = &statement->connection->database->zone;
}

mr_sql_columns mr_sql_columns_of(const mr_sql_statement *statement)
{
    return (mr_sql_columns){statement->columns, statement->column_count};
}

uint64_t mr_sql_changes(const mr_sql_statement *statement)
{
    return statement->changes;
}

static void end_rows(mr_sql_statement *statement)
{
    statement->has_rows = false;
    statement->connection->unfinished--;
}

mr_status mr_sql_next(mr_sql_statement *statement, mr_str *row, mr_error *err)
{
    *row = MR_STR_NONE;
    if (!statement->has_rows)
        return MR_OK;
    MR_TRY(mr_sql_enter(statement->connection, err));
    mr_status status = driver_of(statement)->next(statement, row, err);
    if (!row->ptr)
        end_rows(statement);
    return mr_sql_leave(statement->connection, status, err);
}

static mr_status discard_rows(mr_sql_statement *statement, mr_error *err)
{
    /* SQLite makes rows on demand, from values that may be gone; executing starts it afresh. */
    if (statement->has_rows && driver_of(statement)->dialect == MR_SQL_SQLITE)
        end_rows(statement);
    for (mr_str row; statement->has_rows;) {
        mr_status status = mr_sql_next(statement, &row, err);
        if (status != MR_OK && status != MR_ERR_DOCUMENT)
            return status;
    }
    return MR_OK;
}

void mr_sql_send(mr_sql_statement *statement, const mr_str *values)
{
    mr_sql *connection = statement->connection;
    mr_error err; /* mr_sql_receive will meet it again. */
    g_ptr_array_add(statement->sent, (void *)values);
    connection->unfinished++;
    if (driver_of(statement)->send && mr_sql_enter(connection, &err) == MR_OK) {
        driver_of(statement)->send(statement, values);
        mr_sql_leave(connection, MR_OK, &err);
    }
}

mr_status mr_sql_receive(mr_sql_statement *statement, mr_error *err)
{
    MR_TRY(discard_rows(statement, err));
    MR_TRY(mr_sql_enter(statement->connection, err));
    const mr_str *values = statement->sent->pdata[statement->received++];
    if (statement->received == statement->sent->len) {
        g_ptr_array_set_size(statement->sent, 0);
        statement->received = 0;
    }
    statement->has_rows = true;
    statement->changes = 0;
    mr_status status = driver_of(statement)->execute(statement, values, err);
    if (status != MR_OK || !statement->column_count)
        end_rows(statement);
    return mr_sql_leave(statement->connection, status, err);
}

mr_status mr_sql_execute(mr_sql_statement *statement, const mr_str *values, mr_error *err)
{
    MR_TRY(discard_rows(statement, err));
    MR_TRY(mr_sql_check_free(statement->connection, err));
    mr_sql_send(statement, values);
    return mr_sql_receive(statement, err);
}
