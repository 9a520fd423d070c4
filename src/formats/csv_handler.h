/* CSVFileHandler's settings, which CSVConnector shares. */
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

extern const mr_option mr_csv_options[];
extern const mr_handler_def mr_handler_csv;

#endif
