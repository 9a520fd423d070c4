/* Finding a CSV file's header and separator, below whatever a spreadsheet or export put first. */
#ifndef MR_FORMATS_CSV_HEADER_H
#define MR_FORMATS_CSV_HEADER_H

#include "formats/csv_syntax.h"
#include "formats/id_rule.h"

typedef struct {
    mr_csv_dialect dialect; /* With no separator (a length of 0), the file's is found. */
    const mr_id_rule *ids;
    const char *encoding;
    mr_limits limits;
} mr_csv_expectation;

typedef struct {
    mr_csv_dialect dialect;
    mr_str_list names; /* None when the file has only blank rows. */
    mr_str text;
    uint64_t line;
    uint64_t next_line;
} mr_csv_header;

/* Consumes the input up to the end of the header. The names are copied to `arena`. */
mr_status mr_csv_read_header(mr_input *input, const mr_csv_expectation *expected, mr_arena *arena,
                             mr_csv_header *header, mr_error *err);
/* The first column with exactly this name, or else with it but for case and surrounding spaces.
   `names.count` when there is none. */
size_t mr_csv_find_column(mr_str_list names, mr_str name, mr_arena *arena);

#endif
