/* XLSXFileHandler: a child process turns each sheet into CSV, which the CSV handler reads. */
#include "formats/xlsx_handler.h"

#include <glib.h>
#include <inttypes.h>

#include "formats/csv_handler.h"
#include "millrace/process.h"

typedef struct {
    mr_csv_handler table;
    mr_str_list sheets;
    mr_str sheet_field;
    bool is_formatted;
    int64_t time_limit;
    int64_t memory_limit;
    const char **arguments;
} xlsx_handler;

static const mr_option options[] = {
    {.type = MR_OPT_GROUP, .options = mr_table_options, .offset = offsetof(xlsx_handler, table)},
    {.name = "sheets",
     .type = MR_OPT_STRING_LIST,
     .non_empty = true,
     .help = "The sheets to read, by name. By default, all that are not hidden.",
     .offset = offsetof(xlsx_handler, sheets)},
    {.name = "sheetField",
     .type = MR_OPT_FIELD,
     .default_value = "sheet",
     .help = "Field for the sheet's name.",
     .offset = offsetof(xlsx_handler, sheet_field)},
    {.name = "formatted",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "Give numbers and dates as the sheet shows them, not in full and in ISO 8601.",
     .offset = offsetof(xlsx_handler, is_formatted)},
    {.name = "parseTimeout",
     .type = MR_OPT_DURATION,
     .default_value = "2m",
     .min = "1",
     .tuning = true,
     .help = "A file fails if its parser gives no rows for this long.",
     .offset = offsetof(xlsx_handler, time_limit)},
    {.name = "memoryLimit",
     .type = MR_OPT_SIZE,
     .default_value = "2GiB",
     .min = "32MiB",
     .tuning = true,
     .help = "Most memory for each parser process, which holds the file and its shared strings.",
     .offset = offsetof(xlsx_handler, memory_limit)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    xlsx_handler *handler = self;
    handler->table.separator = MR_STR(",");
    handler->table.encoding = MR_STR("utf-8");
    handler->table.interpret_quotes = handler->table.ignore_escapes = true;
    mr_handler_csv.component.prepare(&handler->table, setup);
    if (mr_field_is_reserved(handler->sheet_field))
        mr_setup_error(setup, "sheetField", "sheetField cannot be '%s', which is reserved",
                       handler->sheet_field.ptr);

    mr_arena *arena = mr_setup_arena(setup);
    size_t count = MR_SHEETS_NAMES + handler->sheets.count + 1;
    const char **arguments = (const char **)mr_arena_zero(arena, count * sizeof(char *));
    arguments[0] = mr_module_file(arena, "millrace-extract");
    arguments[1] = MR_VERSION;
    arguments[MR_SHEETS_MODE] = MR_SHEETS_WORD;
    arguments[MR_SHEETS_MAX_DEPTH] =
        mr_arena_printf(arena, "%" PRId64, mr_setup_limits(setup)->max_depth).ptr;
    arguments[MR_SHEETS_FORMATTED] = handler->is_formatted ? "true" : "false";
    for (size_t i = 0; i < handler->sheets.count; i++)
        arguments[MR_SHEETS_NAMES + i] = handler->sheets.items[i].ptr;
    handler->arguments = arguments;
}

typedef struct {
    const xlsx_handler *handler;
    mr_process *child;
    char kind;   /* That of the last message; 0 once the child has failed. */
    mr_str rest; /* What is left of it. */
} reader;

static mr_status send_file(reader *self, mr_input *input, mr_error *err)
{
    for (;;) {
        mr_str piece = mr_input_window(input);
        mr_process_restart_clock(self->child, self->handler->time_limit);
        if (piece.len)
            MR_TRY(mr_process_send(self->child, piece, err));
        mr_input_consume(input, piece.len);
        if (mr_input_ended(input))
            return mr_process_send(self->child, MR_STR(""), err);
        MR_TRY(mr_input_fill(input, err));
    }
}

static mr_status receive(reader *self, mr_error *err)
{
    mr_str message;
    self->kind = 0;
    mr_process_restart_clock(self->child, self->handler->time_limit);
    if (mr_process_receive(self->child, &message, err) != MR_OK)
        return err->status != MR_ERR_DOCUMENT
                   ? err->status
                   : mr_error_prefix(err, "the parser crashed, or passed %s",
                                     mr_process_timed_out(self->child) ? "parseTimeout"
                                                                       : "memoryLimit");
    if (!message.len)
        return mr_fail(err, MR_ERR_DOCUMENT, "the parser sent an empty message");
    self->kind = *message.ptr;
    self->rest = (mr_str){message.ptr + 1, message.len - 1};
    if (self->kind == MR_SHEETS_FAULT)
        return mr_fail(err, MR_ERR_DOCUMENT, "%.*s", MR_STR_ARG(self->rest));
    return MR_OK;
}

static bool is_in_sheet(const reader *self)
{
    return self->kind == MR_SHEETS_START || self->kind == MR_SHEETS_ROWS;
}

static mr_status read_rows(void *state, char *bytes, size_t capacity, size_t *count, bool *ended,
                           mr_error *err)
{
    reader *self = state;
    while (is_in_sheet(self) && (self->kind == MR_SHEETS_START || !self->rest.len))
        MR_TRY(receive(self, err));
    *ended = !is_in_sheet(self);
    *count = *ended ? 0 : MIN(capacity, self->rest.len);
    memcpy(bytes, self->rest.ptr, *count);
    self->rest = (mr_str){self->rest.ptr + *count, self->rest.len - *count};
    return MR_OK;
}

/* A fault of the sheet's own is counted, and the others are still read. */
static mr_status read_sheet(reader *self, const mr_input *file, mr_publisher *publisher,
                            mr_error *err)
{
    g_autofree char *name = g_utf8_make_valid(self->rest.ptr, (gssize)self->rest.len);
    g_autofree char *place = g_strdup_printf("%s, sheet '%s'", mr_input_name(file), name);
    mr_csv_sheet sheet = {file, mr_str_from(name), self->handler->sheet_field};
    mr_input *rows =
        mr_input_from_stream(&(mr_origin){place}, &(mr_stream){.read = read_rows, .state = self});
    mr_status status = mr_csv_read(&self->handler->table, rows, &sheet, publisher, err);
    mr_input_close(rows);
    if (status != MR_ERR_DOCUMENT || !self->kind)
        return status;
    if (!self->handler->sheets.count && self->kind != MR_SHEETS_FAULT)
        g_strlcat(err->message, "; 'sheets' chooses which sheets to read", sizeof err->message);
    MR_TRY(mr_publish_failure(publisher, place, NULL, err, err));
    while (is_in_sheet(self))
        if (receive(self, err) != MR_OK && !self->kind)
            return err->status;
    return MR_OK;
}

static mr_status read_sheets(reader *self, mr_input *input, mr_publisher *publisher, mr_error *err)
{
    MR_TRY(send_file(self, input, err));
    for (;;) {
        MR_TRY(receive(self, err));
        if (self->kind != MR_SHEETS_START)
            return MR_OK;
        MR_TRY(read_sheet(self, input, publisher, err));
    }
}

static mr_status read_xlsx(const void *self, mr_input *input, mr_publisher *publisher,
                           mr_error *err)
{
    const xlsx_handler *handler = self;
    mr_process_spec spec = {handler->arguments, .reply_limit = (size_t)handler->memory_limit,
                            .cancel = mr_run_cancel(mr_publisher_run(publisher)),
                            .has_channel = true};
#ifndef MR_SANITIZED /* Sanitizers reserve terabytes. */
    spec.memory_limit = handler->memory_limit;
#endif
    reader sheets = {handler};
    MR_TRY(mr_process_start(&spec, &sheets.child, err));
    mr_status status = read_sheets(&sheets, input, publisher, err);
    mr_process_free(sheets.child);
    if (status == MR_ERR_DOCUMENT && g_str_has_prefix(mr_input_file_name(input), "~$"))
        return mr_fail(err, status,
                       "it is the lock file of a workbook that is open in Excel; add "
                       "\"~[$].*\" to filterOptions.excludes");
    return status;
}

const mr_handler_def mr_handler_xlsx = {
    .component =
        {
            MR_HANDLER_ABI,
            .name = "XLSXFileHandler",
            .summary = "Make a document from each row of an Excel workbook, as from a CSV file.",
            .example = "idField: sku, sheets: [Products]",
            .options = options,
            .size = sizeof(xlsx_handler),
            .prepare = prepare,
        },
    .extensions = (const char *const[]){"xlsx", "xlsm", NULL},
    .read = read_xlsx,
};
