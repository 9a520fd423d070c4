/* Turning the rows of one CSV file into documents. */
#include "formats/csv_table.h"

#include <glib.h>
#include <inttypes.h>

#include "millrace/text.h"

enum {
    LEADING_FIELDS = 2, /* The path and the file name come before the columns. */
    MAX_WARNINGS = 10,
};

typedef struct {
    mr_arena *arena;
    const mr_csv_handler *handler;
    mr_csv_header header;
    const mr_shape *shape;
    mr_str path;
    mr_str file_name;
    mr_str sheet_name; /* Absent for a file of one table. */
    mr_str sheet_field;
    size_t *id_columns; /* NULL when ids come from row numbers. */
    mr_str id_start;    /* What goes before the row number in that case. */
    /* Up to the last column that has a name. The shape ends there, since a spreadsheet can add
       thousands of columns that no row reaches. */
    size_t min_width;
    const mr_str *columns; /* The name of each one's field. */
    bool drops_cells;      /* Whether any cell can be omitted. */
} table;

static bool all_blank(const mr_str *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!mr_text_is_blank(cells[i]))
            return false;
    return true;
}

/* A row of the wrong width fails, unless it is blank. */
static mr_status check_blank(const table *self, mr_str row, mr_arena *arena, mr_error *err)
{
    mr_str_list cells;
    MR_TRY(mr_csv_split_all(&self->header.dialect, row, arena, &cells, err));
    size_t width = self->header.names.count;
    if (all_blank(cells.items, cells.count))
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT,
                   "the row has %zu cell%s, but the header on line %" PRIu64 " has %zu%s",
                   cells.count, cells.count == 1 ? "" : "s", self->header.line, width,
                   cells.count > width && width <= 2
                       ? "; quote cells that hold the separator or, if that line is a title, "
                         "remove it or set idField"
                       : "");
}

static mr_status make_id(const table *self, const mr_str *cells, uint64_t row_number,
                         mr_arena *arena, mr_str *id, mr_error *err)
{
    if (!self->id_columns) {
        char digits[MR_FORMAT_MAX];
        mr_str number = {digits, mr_format_int(digits, (int64_t)row_number)};
        *id = mr_arena_concat(arena, self->id_start, number);
        return MR_OK;
    }
    const mr_id_rule *rule = &self->handler->ids;
    mr_str *values = mr_arena_alloc(arena, rule->fields.count * sizeof *values);
    for (size_t i = 0; i < rule->fields.count; i++)
        values[i] = cells[self->id_columns[i]];
    return mr_id_rule_apply(rule, values, arena, id, err);
}

/* Whether a cell gives no field: an ignored term, or an empty cell of a column with no name. */
static bool is_omitted(const table *self, size_t column, mr_str cell)
{
    return (!cell.len && !self->header.names.items[column].len) ||
           mr_str_list_has(self->handler->ignored_terms, cell);
}

static mr_status make_doc(const table *self, mr_str *texts, size_t cell_count, mr_str id,
                          mr_arena *arena, mr_doc **doc, mr_error *err)
{
    mr_str *cells = texts + LEADING_FIELDS;
    for (size_t i = 0; self->drops_cells && i < cell_count; i++)
        if (is_omitted(self, i, cells[i]))
            cells[i] = MR_STR_NONE;
    *doc = mr_doc_from_texts(arena, self->shape, id, texts);
    for (size_t i = self->min_width; MR_UNLIKELY(i < cell_count); i++)
        if (cells[i].ptr)
            MR_TRY(mr_doc_set_text(*doc, self->columns[i], cells[i], err));
    return MR_OK;
}

static mr_status decode_row(const void *state, void **local, const mr_record *record,
                            mr_publisher *publisher, mr_error *err)
{
    const table *self = state;
    const mr_csv_handler *handler = self->handler;
    MR_TRY(mr_encoding_check(handler->encoding.ptr, record->bytes, err));

    mr_arena *arena = mr_publisher_arena(publisher);
    size_t width = MIN(self->header.names.count, record->bytes.len + 1);
    mr_str *texts = mr_arena_alloc(arena, (LEADING_FIELDS + width) * sizeof *texts);
    texts[0] = self->path;
    texts[1] = self->file_name;
    mr_csv_cells cells = {texts + LEADING_FIELDS, width};
    MR_TRY(mr_csv_split(&self->header.dialect, record->bytes, arena, &cells, err));
    if (MR_UNLIKELY(cells.count < self->min_width || cells.count > width))
        return check_blank(self, record->bytes, arena, err);
    if (all_blank(cells.items, cells.count))
        return MR_OK;

    mr_str id;
    MR_TRY(make_id(self, cells.items, record->number, arena, &id, err));
    mr_doc *doc;
    MR_TRY(make_doc(self, texts, cells.count, id, arena, &doc, err));
    if (self->sheet_name.ptr && !mr_doc_has(doc, self->sheet_field))
        MR_TRY(mr_doc_set_text(doc, self->sheet_field, self->sheet_name, err));
    const mr_value *row_number = mr_value_int(arena, (int64_t)record->number);
    MR_TRY(mr_doc_set(doc, handler->row_number_field, row_number, err));
    return mr_publish(publisher, doc, err);
}

static void free_table(void *state)
{
    mr_arena_free(((table *)state)->arena);
}

static const mr_decoder row_decoder = {.decode = decode_row, .free_state = free_table};

static mr_status fail_id_column(const table *self, mr_str wanted, mr_error *err)
{
    mr_str_list names = self->header.names;
    mr_buf list = {0};
    for (size_t i = 0; i < names.count && list.len < sizeof err->message / 2; i++)
        mr_buf_printf(&list, "%s'%s'", i ? ", " : "", mr_text_excerpt(names.items[i]).text);
    mr_fail(err, MR_ERR_DOCUMENT,
            "the idField column '%.*s' is not in the header on line %" PRIu64 ", which has %.*s",
            MR_STR_ARG(wanted), self->header.line, MR_STR_ARG(mr_buf_str(&list)));
    mr_buf_free(&list);
    return err->status;
}

static mr_status find_ids(table *self, const mr_input *input, mr_error *err)
{
    const mr_id_rule *rule = &self->handler->ids;
    self->id_columns = mr_arena_alloc(self->arena, rule->fields.count * sizeof(size_t));
    for (size_t i = 0; i < rule->fields.count; i++) {
        mr_str name = rule->fields.items[i];
        self->id_columns[i] = mr_csv_find_column(self->header.names, name, self->arena);
        if (self->id_columns[i] < self->header.names.count && !rule->by_position)
            continue;
        if (rule->configured)
            return fail_id_column(self, name, err);
        const char *stem;
        MR_TRY(mr_input_id_stem(input, "idField", &stem, err));
        self->id_start = mr_arena_printf(self->arena, "%.*s%s-", MR_STR_ARG(rule->prefix), stem);
        if (self->sheet_name.ptr)
            self->id_start =
                mr_arena_printf(self->arena, "%s%s-", self->id_start.ptr, self->sheet_name.ptr);
        self->id_columns = NULL;
        break;
    }
    return MR_OK;
}

/* Why a column will not give the field that its name suggests; or NULL. */
static const char *surprise_in(const table *self, size_t column, mr_str name, GHashTable *seen)
{
    if (!g_hash_table_add(seen, (char *)name.ptr))
        return "is repeated; the last such column is used";
    if (mr_text_trim(name).len < name.len)
        return "keeps the spaces around its name";
    for (size_t i = 0; self->id_columns && i < self->handler->ids.fields.count; i++)
        if (self->id_columns[i] == column)
            return NULL;
    return mr_field_is_reserved(name) ? "has a reserved name, so it is left out" : NULL;
}

/* Speaks of only the first few, since a folder may hold thousands of files with one header. */
static void warn_of_surprises(const table *self, const mr_str *columns)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < self->header.names.count; i++) {
        const char *surprise = surprise_in(self, i, columns[i], seen);
        if (surprise && ++*self->handler->header_warnings <= MAX_WARNINGS)
            mr_log(MR_LOG_WARN, "CSVFileHandler", "%s: column '%s' %s", self->path.ptr,
                   mr_text_excerpt(columns[i]).text, surprise);
    }
}

static void make_shape(table *self)
{
    const mr_csv_handler *handler = self->handler;
    mr_str_list names = self->header.names;
    mr_str *fields = mr_arena_alloc(self->arena, (LEADING_FIELDS + names.count) * sizeof *fields);
    fields[0] = handler->path_field;
    fields[1] = handler->file_name_field;
    mr_str *columns = fields + LEADING_FIELDS;
    self->drops_cells = handler->ignored_terms.count;
    for (size_t i = 0; i < names.count; i++) {
        mr_str name = names.items[i];
        if (handler->ids.by_position && mr_str_equal(name, MR_STR("id")) &&
            !mr_str_list_has(names, MR_STR(MR_SOURCE_ID_FIELD)))
            name = MR_STR(MR_SOURCE_ID_FIELD);
        if (name.len) {
            name = handler->lowercase_fields ? mr_text_lower(self->arena, name) : name;
            columns[i] = mr_arena_copy(self->arena, name);
            self->min_width = i + 1;
        } else {
            columns[i] = mr_arena_printf(self->arena, "column_%zu", i + 1);
            self->drops_cells = true;
        }
    }
    for (size_t i = 0; self->id_columns && i < handler->ids.fields.count; i++)
        self->min_width = MAX(self->min_width, self->id_columns[i] + 1);
    warn_of_surprises(self, columns);
    self->columns = columns;
    self->shape =
        mr_shape_new(self->arena, (mr_str_list){fields, LEADING_FIELDS + self->min_width});
}

mr_status mr_csv_table_open(const mr_csv_handler *handler, mr_input *input,
                            const mr_csv_sheet *sheet, mr_publisher *publisher,
                            mr_csv_header *header, mr_source **source, mr_error *err)
{
    mr_arena *arena = mr_arena_new();
    const mr_input *file = sheet ? sheet->file : input;
    table *self = mr_arena_alloc(arena, sizeof *self);
    *self = (table){
        .arena = arena,
        .handler = handler,
        .path = mr_arena_copy(arena, mr_str_from(mr_input_name(file))),
        .file_name = mr_arena_copy(arena, mr_str_from(mr_input_file_name(file))),
        .sheet_name = sheet ? mr_arena_copy(arena, sheet->name) : MR_STR_NONE,
        .sheet_field = sheet ? sheet->field : MR_STR_NONE,
    };
    *source = NULL;
    mr_status status = mr_csv_read_header(input, &handler->expected, arena, &self->header, err);
    if (status == MR_OK && self->header.names.count)
        status = find_ids(self, file, err);
    if (status != MR_OK || !self->header.names.count) {
        free_table(self);
        return status;
    }
    make_shape(self);
    *header = self->header;
    *source = mr_source_open(publisher, mr_input_name(input), &row_decoder, self);
    return MR_OK;
}
