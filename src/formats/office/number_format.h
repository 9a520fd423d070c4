/* Showing a spreadsheet's numbers as their format codes say, in the US locale. */
#ifndef MR_FORMATS_OFFICE_NUMBER_FORMAT_H
#define MR_FORMATS_OFFICE_NUMBER_FORMAT_H

#include "millrace/base.h"

typedef struct mr_number_format mr_number_format;

/* Any text is a code: what is not understood is shown as it is. */
const mr_number_format *mr_number_format_compile(mr_arena *arena, mr_str code);
/* The code of a format that files use by number alone; "General" for an unknown one. */
mr_str mr_number_format_built_in(size_t id);
/* Whether it shows a date or a time of day. */
bool mr_number_format_is_date(const mr_number_format *format);
/* Appends the number. Dates count days from 1900, or from 1904. */
void mr_number_format_show(const mr_number_format *format, double number, bool from_1904,
                           mr_buf *out);
/* The seconds since 1970 of such a date. */
double mr_serial_to_seconds(double serial, bool from_1904);

#endif
