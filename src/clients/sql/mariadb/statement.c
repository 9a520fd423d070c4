/* Statements on MariaDB and MySQL, in the binary protocol. The library prints most values. */
#include "base/charconv.h"
#include "clients/sql/mariadb/mariadb.h"
#include "millrace/text.h"

enum {
    BINARY_CHARSET = 63,
    FIRST_ROOM = 512, /* For a value; enough for any number. */
};

typedef union {
    int64_t integer;
    double real;
    float single;
} number;

typedef struct {
    enum enum_field_types type;
    number number;
    mr_buf text;
    unsigned long length;
    my_bool is_null;
} slot;

typedef struct {
    MYSQL *server;
    MYSQL_STMT *prepared;
    MYSQL_BIND *parameters;
    number *numbers;
    MYSQL_BIND *outputs;
    slot *slots;
    size_t slot_count;
} maria_statement;

static mr_status fail(const maria_statement *own, mr_error *err)
{
    unsigned code = mr_maria.mysql_stmt_errno(own->prepared);
    if (code)
        return mr_maria_fail(code, mr_maria.mysql_stmt_error(own->prepared), err);
    /* An error among the rows is left on the connection. */
    return mr_maria_fail(mr_maria.mysql_errno(own->server), mr_maria.mysql_error(own->server), err);
}

static mr_sql_type type_of(const MYSQL_FIELD *field, const mr_maria_details *details)
{
    switch (field->type) {
    case MYSQL_TYPE_TINY:
        return field->length == 1 && details->tiny_is_boolean ? MR_SQL_BOOLEAN : MR_SQL_INTEGER;
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
        return MR_SQL_INTEGER;
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
        return MR_SQL_DECIMAL;
    case MYSQL_TYPE_FLOAT:
        return MR_SQL_FLOAT;
    case MYSQL_TYPE_DOUBLE:
        return MR_SQL_DOUBLE;
    case MYSQL_TYPE_BIT:
        return field->length == 1 ? MR_SQL_BOOLEAN : MR_SQL_BYTES;
    case MYSQL_TYPE_YEAR:
        return details->year_is_date ? MR_SQL_DATE : MR_SQL_INTEGER;
    case MYSQL_TYPE_DATE:
        return MR_SQL_DATE;
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
        return MR_SQL_TIMESTAMP;
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_JSON:
        return MR_SQL_TEXT;
    default:
        return field->charsetnr == BINARY_CHARSET ? MR_SQL_BYTES : MR_SQL_TEXT;
    }
}

static void make_slots(mr_sql_statement *statement, size_t count)
{
    maria_statement *own = statement->handle;
    if (count <= own->slot_count)
        return;
    own->outputs = mr_arena_alloc(statement->arena, count * sizeof *own->outputs);
    own->slots = g_renew(slot, own->slots, count);
    for (; own->slot_count < count; own->slot_count++) {
        own->slots[own->slot_count] = (slot){0};
        mr_buf_reserve(&own->slots[own->slot_count].text, FIRST_ROOM);
    }
}

static MYSQL_BIND output_to(slot *s)
{
    bool is_real = s->type == MYSQL_TYPE_FLOAT || s->type == MYSQL_TYPE_DOUBLE;
    return (MYSQL_BIND){.buffer_type = is_real ? s->type : MYSQL_TYPE_STRING,
                        .buffer = is_real ? (void *)&s->number : s->text.data,
                        .buffer_length = is_real ? sizeof s->number : s->text.capacity,
                        .length = &s->length,
                        .is_null = &s->is_null};
}

/* An execution can change the columns: a procedure's are not known before it. */
static void describe(mr_sql_statement *statement)
{
    maria_statement *own = statement->handle;
    const mr_maria_connection *connection = statement->connection->handle;
    const mr_maria_details *details = statement->connection->database->details;
    const MYSQL_FIELD *fields = mr_maria.mariadb_stmt_fetch_fields(own->prepared);
    mr_sql_set_column_count(statement, mr_maria.mysql_stmt_field_count(own->prepared));
    make_slots(statement, statement->column_count);
    for (size_t i = 0; i < statement->column_count; i++) {
        mr_sql_set_column(statement, i, mr_str_from(fields[i].name), type_of(&fields[i], details));
        if (fields[i].type == MYSQL_TYPE_TIMESTAMP)
            statement->columns[i].zone = &connection->zone;
        if (fields[i].type == MYSQL_TYPE_DATETIME)
            statement->columns[i].zone = &details->zone;
        own->slots[i].type = fields[i].type;
        own->outputs[i] = output_to(&own->slots[i]);
    }
}

mr_status mr_maria_prepare(mr_sql_statement *statement, const char *sql, mr_error *err)
{
    const mr_maria_connection *connection = statement->connection->handle;
    mr_arena *arena = statement->arena;
    maria_statement *own = statement->handle = mr_arena_alloc(arena, sizeof *own);
    *own = (maria_statement){connection->server, mr_maria.mysql_stmt_init(connection->server),
                             mr_arena_alloc(arena, statement->type_count * sizeof(MYSQL_BIND)),
                             mr_arena_alloc(arena, statement->type_count * sizeof(number))};
    if (mr_maria.mysql_stmt_prepare(own->prepared, sql, strlen(sql)) != 0)
        return fail(own, err);
    describe(statement);
    return mr_sql_check_markers(statement, mr_maria.mysql_stmt_param_count(own->prepared), err);
}

void mr_maria_finalize(mr_sql_statement *statement)
{
    maria_statement *own = statement->handle;
    mr_maria.mysql_stmt_close(own->prepared);
    for (size_t i = 0; i < own->slot_count; i++)
        mr_buf_free(&own->slots[i].text);
    g_free(own->slots);
}

static MYSQL_BIND parameter(mr_sql_type type, mr_str text, number *room)
{
    bool is_integer = type == MR_SQL_INT32 || type == MR_SQL_INTEGER || type == MR_SQL_BOOLEAN;
    if (!text.ptr)
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_NULL};
    if (is_integer && mr_chars_to_int(text.ptr, text.ptr + text.len, &room->integer))
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_LONGLONG, .buffer = room};
    if (type == MR_SQL_DOUBLE && mr_chars_to_double(text.ptr, text.ptr + text.len, &room->real))
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_DOUBLE, .buffer = room};
    return (MYSQL_BIND){.buffer_type = type == MR_SQL_BYTES     ? MYSQL_TYPE_BLOB
                                       : type == MR_SQL_DECIMAL ? MYSQL_TYPE_NEWDECIMAL
                                                                : MYSQL_TYPE_STRING,
                        .buffer = (void *)text.ptr,
                        .buffer_length = text.len};
}

/* A procedure's first result is followed by at least its status. */
static mr_status pass_over_later_results(const maria_statement *own, mr_error *err)
{
    while (mr_maria.mysql_stmt_more_results(own->prepared)) {
        if (mr_maria.mysql_stmt_next_result(own->prepared) > 0)
            return fail(own, err);
        if (mr_maria.mysql_stmt_field_count(own->prepared))
            mr_maria.mysql_stmt_free_result(own->prepared);
    }
    return MR_OK;
}

mr_status mr_maria_execute(mr_sql_statement *statement, const mr_str *values, mr_error *err)
{
    maria_statement *own = statement->handle;
    for (size_t i = 0; i < statement->type_count; i++)
        own->parameters[i] = parameter(statement->types[i], values[i], &own->numbers[i]);
    if ((statement->type_count && mr_maria.mysql_stmt_bind_param(own->prepared, own->parameters)) ||
        mr_maria.mysql_stmt_execute(own->prepared) != 0)
        return fail(own, err);
    describe(statement);
    if (statement->column_count)
        return mr_maria.mysql_stmt_bind_result(own->prepared, own->outputs) ? fail(own, err)
                                                                            : MR_OK;
    statement->changes = mr_maria.mysql_stmt_affected_rows(own->prepared);
    return pass_over_later_results(own, err);
}

static mr_status fetch_long_values(const mr_sql_statement *statement, mr_error *err)
{
    maria_statement *own = statement->handle;
    for (size_t i = 0; i < statement->column_count; i++) {
        slot *s = &own->slots[i];
        if (s->is_null || s->length <= s->text.capacity)
            continue;
        mr_buf_reserve(&s->text, s->length);
        own->outputs[i] = output_to(s);
        if (mr_maria.mysql_stmt_fetch_column(own->prepared, &own->outputs[i], (unsigned)i, 0) != 0)
            return fail(own, err);
    }
    return mr_maria.mysql_stmt_bind_result(own->prepared, own->outputs) ? fail(own, err) : MR_OK;
}

static mr_str text_of(slot *s, mr_sql_type type)
{
    mr_str text = {s->text.data, s->length};
    if (s->is_null)
        return MR_STR_NONE;
    if (s->type == MYSQL_TYPE_FLOAT)
        return (mr_str){s->text.data, mr_format_float(s->text.data, s->number.single)};
    if (s->type == MYSQL_TYPE_DOUBLE)
        return (mr_str){s->text.data, mr_format_double(s->text.data, s->number.real)};
    if (s->type == MYSQL_TYPE_BIT && type == MR_SQL_BOOLEAN)
        return *text.ptr && *text.ptr != '0' ? MR_STR("1") : MR_STR("0");
    if (s->type == MYSQL_TYPE_YEAR && type == MR_SQL_DATE)
        return *text.ptr == '0'
                   ? MR_STR_NONE
                   : mr_str_between(text.ptr, stpcpy(s->text.data + text.len, "-01-01"));
    bool is_dated = type == MR_SQL_DATE || type == MR_SQL_TIMESTAMP;
    return is_dated && mr_str_starts_with(text, MR_STR("0000-00-00")) ? MR_STR_NONE : text;
}

mr_status mr_maria_next(mr_sql_statement *statement, mr_str *row, mr_error *err)
{
    maria_statement *own = statement->handle;
    int code = mr_maria.mysql_stmt_fetch(own->prepared);
    if (code == MYSQL_NO_DATA)
        return pass_over_later_results(own, err);
    if (code == MYSQL_DATA_TRUNCATED)
        MR_TRY(fetch_long_values(statement, err));
    else if (code != 0)
        return fail(own, err);
    for (size_t i = 0; i < statement->column_count; i++) {
        mr_sql_type type = statement->columns[i].type;
        mr_sql_put_cell(statement, i, (mr_sql_cell){text_of(&own->slots[i], type), type});
    }
    *row = mr_sql_built_row(statement);
    return MR_OK;
}
