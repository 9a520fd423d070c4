/* A spreadsheet's number formats: any code shows any number as UTF-8.
   Input: a line of code, and a number. */
#include "fuzz.h"

#include <math.h>

#include "formats/office/number_format.h"

FUZZ(data, arena)
{
    mr_str code = take_line(&data, arena);
    double number = g_ascii_strtod(mr_arena_copy(arena, data).ptr, NULL);
    if (!is_setting(code) || !isfinite(number))
        return;
    mr_buf out = {0};
    mr_number_format_show(mr_number_format_compile(arena, code), number, data.len % 2, &out);
    CHECK(is_utf8(keep(&out, arena)));
}
