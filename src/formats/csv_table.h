/* Turning the rows of one CSV file into documents. */
#ifndef MR_FORMATS_CSV_TABLE_H
#define MR_FORMATS_CSV_TABLE_H

#include "formats/csv_handler.h"

/* Reads the header and opens a source for the rows below it, whose record numbers count from 1.
   `*source` is NULL when there is no header. The header's names last as long as the source. */
mr_status mr_csv_table_open(const mr_csv_handler *handler, mr_input *input,
                            const mr_csv_sheet *sheet, mr_publisher *publisher,
                            mr_csv_header *header, mr_source **source, mr_error *err);

#endif
