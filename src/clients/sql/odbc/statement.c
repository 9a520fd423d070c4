/* Statements through ODBC. The driver prints most values, and reads most parameters from text. */
#include "clients/sql/odbc/odbc.h"
#include "millrace/text.h"

enum {
    LONGEST_LABEL = 512,
    PIECE = 4096,
    LONGEST_SHORT_VALUE = 4000, /* Beyond it, SQL Server and Oracle need their long types. */
};

typedef struct {
    SQLHSTMT prepared;
    SQLSMALLINT *forms; /* The C type in which to ask for each column. */
    mr_arena *scratch;  /* One execution's parameters and forms. */
    mr_buf value;
} odbc_statement;

static mr_status check(const mr_sql_statement *statement, SQLRETURN code, mr_error *err)
{
    const odbc_statement *own = statement->handle;
    return mr_odbc_check(statement->connection->handle, own->prepared, code, err);
}

mr_status mr_odbc_prepare(mr_sql_statement *statement, const char *sql, mr_error *err)
{
    mr_odbc_connection *connection = statement->connection->handle;
    odbc_statement *own = statement->handle = mr_arena_zero(statement->arena, sizeof *own);
    own->scratch = mr_arena_new();
    MR_TRY(check(statement,
                 mr_odbc.SQLAllocHandle(SQL_HANDLE_STMT, connection->server, &own->prepared), err));
    mr_odbc_set_active(connection, own->prepared);
    MR_TRY(mr_odbc_submit(connection, own->prepared, sql, false, err));
    SQLSMALLINT markers;
    MR_TRY(check(statement, mr_odbc.SQLNumParams(own->prepared, &markers), err));
    return mr_sql_check_markers(statement, (size_t)markers, err);
}

void mr_odbc_finalize(mr_sql_statement *statement)
{
    odbc_statement *own = statement->handle;
    mr_odbc_set_active(statement->connection->handle, NULL);
    if (own->prepared)
        mr_odbc.SQLFreeHandle(SQL_HANDLE_STMT, own->prepared);
    mr_arena_free(own->scratch);
    mr_buf_free(&own->value);
}

/* Parameters */

typedef struct {
    SQLSMALLINT form;
    SQLSMALLINT type;
    SQLULEN size;
    SQLSMALLINT scale;
} binding;

static SQLSMALLINT fraction_digits(mr_str text)
{
    const char *point = text.ptr ? memchr(text.ptr, '.', text.len) : NULL;
    return (SQLSMALLINT)(point ? text.ptr + text.len - point - 1 : 0);
}

static binding binding_for(mr_sql_type type, mr_str text, bool is_wide)
{
    bool is_long = text.len > LONGEST_SHORT_VALUE;
    SQLULEN size = MAX(text.len, LONGEST_SHORT_VALUE);
    switch (type) {
    case MR_SQL_INT32:
        return (binding){SQL_C_CHAR, SQL_INTEGER};
    case MR_SQL_INTEGER:
        return (binding){SQL_C_CHAR, SQL_BIGINT};
    case MR_SQL_DOUBLE:
        return (binding){SQL_C_CHAR, SQL_DOUBLE, 15};
    case MR_SQL_DECIMAL:
        return (binding){SQL_C_CHAR, SQL_DECIMAL, 38, fraction_digits(text)};
    case MR_SQL_BOOLEAN:
        return (binding){SQL_C_CHAR, SQL_BIT, 1};
    case MR_SQL_DATE:
        return (binding){SQL_C_CHAR, SQL_TYPE_DATE, 10};
    case MR_SQL_TIMESTAMP:
        return (binding){SQL_C_CHAR, SQL_TYPE_TIMESTAMP, MAX(text.len, 19), fraction_digits(text)};
    case MR_SQL_BYTES:
        return (binding){SQL_C_BINARY, is_long ? SQL_LONGVARBINARY : SQL_VARBINARY, size};
    default:
        return is_wide ? (binding){SQL_C_WCHAR, is_long ? SQL_WLONGVARCHAR : SQL_WVARCHAR, size}
                       : (binding){SQL_C_CHAR, is_long ? SQL_LONGVARCHAR : SQL_VARCHAR, size};
    }
}

static mr_status bind_value(const mr_sql_statement *statement, size_t index, mr_str text,
                            mr_error *err)
{
    const mr_odbc_connection *connection = statement->connection->handle;
    odbc_statement *own = statement->handle;
    binding b = binding_for(statement->types[index], text, connection->is_wide);
    if (text.ptr && b.form != SQL_C_BINARY && memchr(text.ptr, '\0', text.len))
        return mr_fail(err, MR_ERR_DOCUMENT, "ODBC cannot take text that holds U+0000");
    glong units = 0;
    g_autofree gunichar2 *wide =
        text.ptr && b.form == SQL_C_WCHAR
            ? g_utf8_to_utf16(text.ptr, (glong)text.len, NULL, &units, NULL)
            : NULL;
    mr_str bytes = wide ? (mr_str){(char *)wide, (size_t)units * sizeof *wide} : text;
    char *copy = mr_arena_zero(own->scratch, bytes.len + sizeof *wide);
    if (bytes.ptr)
        memcpy(copy, bytes.ptr, bytes.len);
    SQLLEN *length = mr_arena_alloc(own->scratch, sizeof *length);
    *length = text.ptr ? (SQLLEN)bytes.len : SQL_NULL_DATA;
    return check(statement,
                 mr_odbc.SQLBindParameter(own->prepared, (SQLUSMALLINT)(index + 1), SQL_PARAM_INPUT,
                                          b.form, b.type, b.size, b.scale, copy, (SQLLEN)bytes.len,
                                          length),
                 err);
}

/* Columns */

static const struct {
    int theirs;
    mr_sql_type type;
    SQLSMALLINT form;
} column_types[] = {
    {SQL_TINYINT, MR_SQL_INTEGER, SQL_C_CHAR},
    {SQL_SMALLINT, MR_SQL_INTEGER, SQL_C_CHAR},
    {SQL_INTEGER, MR_SQL_INTEGER, SQL_C_CHAR},
    {SQL_BIGINT, MR_SQL_INTEGER, SQL_C_CHAR},
    {SQL_DECIMAL, MR_SQL_DECIMAL, SQL_C_CHAR},
    {SQL_NUMERIC, MR_SQL_DECIMAL, SQL_C_CHAR},
    {SQL_REAL, MR_SQL_FLOAT, SQL_C_FLOAT},
    {SQL_FLOAT, MR_SQL_DOUBLE, SQL_C_DOUBLE},
    {SQL_DOUBLE, MR_SQL_DOUBLE, SQL_C_DOUBLE},
    {SQL_BIT, MR_SQL_BOOLEAN, SQL_C_CHAR},
    {SQL_TYPE_DATE, MR_SQL_DATE, SQL_C_TYPE_TIMESTAMP},
    {SQL_TYPE_TIMESTAMP, MR_SQL_TIMESTAMP, SQL_C_TYPE_TIMESTAMP},
    {-155, MR_SQL_TIMESTAMP, SQL_C_CHAR}, /* SQL Server's datetimeoffset */
    {SQL_BINARY, MR_SQL_BYTES, SQL_C_BINARY},
    {SQL_VARBINARY, MR_SQL_BYTES, SQL_C_BINARY},
    {SQL_LONGVARBINARY, MR_SQL_BYTES, SQL_C_BINARY},
    {SQL_GUID, MR_SQL_TEXT, SQL_C_CHAR},
};

static mr_status describe_column(mr_sql_statement *statement, size_t index, mr_error *err)
{
    const mr_odbc_connection *connection = statement->connection->handle;
    odbc_statement *own = statement->handle;
    SQLUSMALLINT number = (SQLUSMALLINT)(index + 1);
    SQLWCHAR label[LONGEST_LABEL] = {0};
    SQLSMALLINT length, theirs, scale, nullable;
    SQLULEN size;
    MR_TRY(
        check(statement,
              (SQLRETURN)(connection->is_wide
                              ? mr_odbc.SQLDescribeColW(own->prepared, number, label, LONGEST_LABEL,
                                                        &length, &theirs, &size, &scale, &nullable)
                              : mr_odbc.SQLDescribeCol(own->prepared, number, (SQLCHAR *)label,
                                                       LONGEST_LABEL, &length, &theirs, &size,
                                                       &scale, &nullable)),
              err));
    g_autofree char *narrow =
        connection->is_wide ? g_utf16_to_utf8(label, -1, NULL, NULL, NULL) : NULL;
    mr_sql_set_column(statement, index, mr_str_from(narrow ? narrow : (char *)label), MR_SQL_TEXT);
    own->forms[index] = connection->is_wide ? SQL_C_WCHAR : SQL_C_CHAR;
    for (size_t i = 0; i < MR_COUNT(column_types); i++) {
        if (column_types[i].theirs == theirs) {
            statement->columns[index].type = column_types[i].type;
            own->forms[index] = column_types[i].form;
        }
    }
    return MR_OK;
}

/* A procedure may give counts before its rows. */
static mr_status find_rows(mr_sql_statement *statement, SQLSMALLINT *columns, mr_error *err)
{
    odbc_statement *own = statement->handle;
    for (SQLRETURN code = SQL_SUCCESS; code != SQL_NO_DATA;) {
        MR_TRY(check(statement, mr_odbc.SQLNumResultCols(own->prepared, columns), err));
        if (*columns)
            break;
        SQLLEN changes = 0;
        mr_odbc.SQLRowCount(own->prepared, &changes);
        statement->changes += (uint64_t)MAX(changes, 0);
        code = mr_odbc.SQLMoreResults(own->prepared);
        MR_TRY(check(statement, code, err));
    }
    return MR_OK;
}

mr_status mr_odbc_execute(mr_sql_statement *statement, const mr_str *values, mr_error *err)
{
    odbc_statement *own = statement->handle;
    mr_odbc_set_active(statement->connection->handle, own->prepared);
    mr_odbc.SQLFreeStmt(own->prepared, SQL_CLOSE);
    mr_arena_reset(own->scratch);
    for (size_t i = 0; i < statement->type_count; i++)
        MR_TRY(bind_value(statement, i, values[i], err));
    SQLRETURN code = mr_odbc.SQLExecute(own->prepared);
    MR_TRY(check(statement, code, err));
    SQLSMALLINT columns = 0;
    if (code != SQL_NO_DATA)
        MR_TRY(find_rows(statement, &columns, err));
    mr_sql_set_column_count(statement, (size_t)columns);
    own->forms = mr_arena_alloc(own->scratch, statement->column_count * sizeof *own->forms);
    for (size_t i = 0; i < statement->column_count; i++)
        MR_TRY(describe_column(statement, i, err));
    return MR_OK;
}

/* Rows */

/* Fills `value`, a piece at a time. */
static mr_status get_data(const mr_sql_statement *statement, size_t index, bool *is_null,
                          mr_error *err)
{
    odbc_statement *own = statement->handle;
    SQLSMALLINT form = own->forms[index];
    size_t terminator = form == SQL_C_WCHAR ? sizeof(SQLWCHAR) : form == SQL_C_CHAR;
    own->value.len = 0;
    for (size_t room = PIECE;; room *= 2) {
        SQLLEN left = 0;
        SQLRETURN code = mr_odbc.SQLGetData(own->prepared, (SQLUSMALLINT)(index + 1), form,
                                            mr_buf_reserve(&own->value, room + terminator),
                                            (SQLLEN)(room + terminator), &left);
        MR_TRY(check(statement, code, err));
        *is_null = left == SQL_NULL_DATA;
        if (code == SQL_NO_DATA || *is_null)
            return MR_OK;
        bool has_more = left == SQL_NO_TOTAL || (size_t)left > room;
        own->value.len += has_more ? room : (size_t)left;
        if (!has_more)
            return MR_OK;
    }
}

/* A lone surrogate comes out as bytes that are not UTF-8, and so fails its row later. */
static void narrow(mr_buf *value)
{
    size_t count = value->len / sizeof(gunichar2);
    char *start = mr_buf_reserve(value, 3 * count);
    char *out = start;
    const gunichar2 *units = (const void *)value->data;
    for (size_t i = 0; i < count; i++) {
        gunichar c = units[i];
        if (c >> 10 == 0x36 && i + 1 < count && units[i + 1] >> 10 == 0x37)
            c = 0x10000 + ((c & 0x3FF) << 10 | (units[++i] & 0x3FF));
        out += g_unichar_to_utf8(c, out);
    }
    value->len = (size_t)(out - start);
    memmove(value->data, start, value->len);
}

static void print_timestamp(mr_buf *value, bool has_time)
{
    SQL_TIMESTAMP_STRUCT t = *(const SQL_TIMESTAMP_STRUCT *)(void *)value->data;
    value->len = 0;
    mr_buf_printf(value, "%04d-%02d-%02d", t.year, t.month, t.day);
    if (has_time)
        mr_buf_printf(value, " %02d:%02d:%02d", t.hour, t.minute, t.second);
    if (has_time && t.fraction)
        mr_buf_printf(value, ".%09u", t.fraction);
    while (has_time && t.fraction && value->data[value->len - 1] == '0')
        value->len--;
}

static mr_str as_text(mr_buf *value, SQLSMALLINT form, mr_sql_type type)
{
    if (form == SQL_C_WCHAR)
        narrow(value);
    else if (form == SQL_C_TYPE_TIMESTAMP)
        print_timestamp(value, type == MR_SQL_TIMESTAMP);
    else if (form == SQL_C_DOUBLE)
        value->len = mr_format_double(value->data, *(const double *)(void *)value->data);
    else if (form == SQL_C_FLOAT)
        value->len = mr_format_float(value->data, *(const float *)(void *)value->data);
    return mr_buf_str(value);
}

mr_status mr_odbc_next(mr_sql_statement *statement, mr_str *row, mr_error *err)
{
    odbc_statement *own = statement->handle;
    SQLRETURN code = mr_odbc.SQLFetch(own->prepared);
    if (code == SQL_NO_DATA)
        return mr_odbc_finish(statement->connection->handle, own->prepared, err);
    MR_TRY(check(statement, code, err));
    for (size_t i = 0; i < statement->column_count; i++) {
        mr_sql_cell cell = {.type = statement->columns[i].type};
        bool is_null;
        MR_TRY(get_data(statement, i, &is_null, err));
        if (!is_null)
            cell.text = as_text(&own->value, own->forms[i], cell.type);
        mr_sql_put_cell(statement, i, cell);
    }
    *row = mr_sql_built_row(statement);
    return MR_OK;
}
