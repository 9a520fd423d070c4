/* CSVFileHandler's settings, which CSVConnector and XLSXFileHandler share. */
#ifndef MR_FORMATS_CSV_HANDLER_H
#define MR_FORMATS_CSV_HANDLER_H

#include "formats/csv_header.h"
#include "millrace/handler.h"

typedef struct {
    mr_id_rule ids;
    mr_str row_number_field;
    mr_str file_name_field;
    mr_str path_field;
    mr_str separator;
    mr_str encoding;
    mr_str_list ignored_terms;
    bool use_tabs;
    bool interpret_quotes;
    bool ignore_escapes;
    bool lowercase_fields;
    mr_csv_expectation expected;
    _Atomic uint64_t *header_warnings;
} mr_csv_handler;

/* One of several tables in a file. */
typedef struct {
    const mr_input *file;
    mr_str name;
    mr_str field; /* Takes the name, unless a column has it. */
} mr_csv_sheet;

/* Those that are not about the syntax of CSV; and all. */
extern const mr_option mr_table_options[];
extern const mr_option mr_csv_options[];
extern const mr_handler_def mr_handler_csv;

/* The handler's `read`. With a `sheet`, `input` names it in messages, and documents name its file.
 */
mr_status mr_csv_read(const mr_csv_handler *handler, mr_input *input, const mr_csv_sheet *sheet,
                      mr_publisher *publisher, mr_error *err);

#endif
