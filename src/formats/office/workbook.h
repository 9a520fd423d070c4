/* Reading an XLSX workbook, a row at a time. Only its shared strings and formats are held whole. */
#ifndef MR_FORMATS_OFFICE_WORKBOOK_H
#define MR_FORMATS_OFFICE_WORKBOOK_H

#include "formats/office/number_format.h"
#include "formats/office/package.h"

typedef struct {
    mr_str name;
    const char *part;
    bool is_hidden;
} mr_sheet;

/* It lives in the package's arena. */
typedef struct {
    const mr_package *package;
    const mr_sheet *sheets;
    size_t sheet_count;
    mr_str_list strings;
    const mr_number_format **formats; /* By the style that a cell names. There is always one. */
    size_t format_count;
    bool from_1904;
} mr_workbook;

typedef enum {
    MR_CELL_TEXT,
    MR_CELL_NUMBER,
    MR_CELL_DATE,
    MR_CELL_BOOL,
    MR_CELL_ERROR,
} mr_cell_kind;

/* A formula's cell holds its last result. */
typedef struct {
    size_t column; /* From 0. */
    mr_cell_kind kind;
    double number; /* For a date, the seconds since 1970; for a boolean, 0 or 1. */
    mr_str text;   /* As the spreadsheet shows it. */
} mr_cell;

typedef struct {
    /* Rows count from 1. Empty cells and rows are left out. The cells last for the call. */
    void (*row)(void *data, size_t number, const mr_cell *cells, size_t count);
    /* Optional: a printed header or footer, with its & codes. */
    void (*margin)(void *data, mr_str text);
} mr_sheet_events;

/* `part` is the package's officeDocument. */
mr_status mr_workbook_open(const mr_package *package, const char *part, mr_workbook *workbook,
                           mr_error *err);
mr_status mr_workbook_read(const mr_workbook *workbook, const mr_sheet *sheet,
                           const mr_sheet_events *events, void *data, mr_error *err);

/* For this folder's files */

/* A number in an attribute; `otherwise` if there is none. */
size_t mr_workbook_index(mr_str digits, size_t otherwise);
/* A copy, in which an escape such as _x000D_ has become its character. */
mr_str mr_workbook_unescape(mr_arena *arena, mr_str text);

#endif
