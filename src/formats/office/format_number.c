/* Showing a number by a compiled format. */
#include <glib.h>
#include <math.h>

#include "formats/office/format_parts.h"
#include "millrace/text.h"

enum {
    MOST_PLACES = 30,
    DIGITS_ROOM = 512, /* For the largest double, with all its places. */
    MOST_DENOMINATOR_DIGITS = 4,
};

/* Spreadsheets keep 15 digits. All are shown, so that a long identifier can be searched for. */
static void show_general(double number, mr_buf *out)
{
    if (fabs(number) < 1e15 && number == trunc(number))
        out->len += mr_format_int(mr_buf_reserve(out, MR_FORMAT_MAX), (int64_t)number);
    else
        mr_buf_printf(out, "%.15G", number);
}

static size_t count_digits(const mr_format_section *section, size_t from, size_t to)
{
    size_t count = 0;
    for (size_t i = from; i < to; i++)
        count += section->parts[i].kind == MR_PART_DIGIT;
    return count;
}

static void put_digit(mr_buf *out, char digit, size_t place, bool grouped)
{
    mr_buf_put(out, digit);
    if (grouped && place && place % 3 == 0)
        mr_buf_put(out, ',');
}

/* Fills the placeholders in [from, to) from the right; the first takes any digits left over. */
static void show_whole(const mr_format_section *section, size_t from, size_t to, mr_str digits,
                       mr_buf *out)
{
    size_t places = count_digits(section, from, to);
    size_t left = mr_str_equal(digits, MR_STR("0")) ? 0 : digits.len;
    for (const mr_format_part *part = section->parts + from; part < section->parts + to; part++) {
        if (part->kind != MR_PART_DIGIT) {
            mr_buf_append(out, part->text);
            continue;
        }
        if (--places >= left && *part->text.ptr == '0')
            put_digit(out, '0', places, section->has_grouping);
        for (; left > places; left--)
            put_digit(out, digits.ptr[digits.len - left], left - 1, section->has_grouping);
    }
    mr_buf_append(out, (mr_str){digits.ptr + digits.len - left, left});
}

static void show_integer(const mr_format_section *section, size_t from, size_t to, double number,
                         mr_buf *out)
{
    char digits[DIGITS_ROOM];
    g_snprintf(digits, sizeof digits, "%.0f", number);
    show_whole(section, from, to, mr_str_from(digits), out);
}

/* Shows the parts before `end`. */
static void show_decimal(const mr_format_section *section, size_t end, double number, mr_buf *out)
{
    size_t point = MIN(mr_format_find(section, 0, MR_PART_POINT), end);
    int places = (int)MIN(count_digits(section, point, end), MOST_PLACES);
    char digits[DIGITS_ROOM];
    /* A half rounds up, as it does in the decimal number that the user typed. */
    g_snprintf(digits, sizeof digits, "%.*f", places,
               number + MIN(number * 3e-16, pow(10, -places - 3)));
    size_t whole = strcspn(digits, ".");
    show_whole(section, 0, point, (mr_str){digits, whole}, out);
    const char *next = digits + whole + (places > 0);
    for (const mr_format_part *part = section->parts + point; part < section->parts + end; part++) {
        if (part->kind != MR_PART_DIGIT)
            mr_buf_append(out, part->text);
        else if (*next && (*part->text.ptr == '0' || next[strspn(next, "0")]))
            mr_buf_put(out, *next++);
    }
}

static void show_scientific(const mr_format_section *section, size_t mark, double number,
                            mr_buf *out)
{
    size_t point = MIN(mr_format_find(section, 0, MR_PART_POINT), mark);
    double step = (double)MAX(count_digits(section, 0, point), 1);
    double half_unit = pow(10, -(double)count_digits(section, point, mark)) / 2;
    double exponent = number > DBL_MIN ? floor(floor(log10(number)) / step) * step : 0;
    if (number / pow(10, exponent) + half_unit >= pow(10, step))
        exponent += step;
    show_decimal(section, mark, number / pow(10, exponent), out);
    mr_str code = section->parts[mark].text;
    mr_buf_printf(out, "%c%s", code.ptr[0], exponent < 0 ? "-" : code.ptr[1] == '+' ? "+" : "");
    show_integer(section, mark + 1, section->count, fabs(exponent), out);
}

static double best_denominator(double number, size_t digits)
{
    int best = 1;
    double least = INFINITY;
    int limit = (int)pow(10, (double)MIN(digits, MOST_DENOMINATOR_DIGITS));
    for (int candidate = 1; candidate < limit && least > 1e-12; candidate++) {
        double miss = fabs(number - round(number * candidate) / candidate);
        if (miss < least - 1e-12) {
            least = miss;
            best = candidate;
        }
    }
    return best;
}

static void show_fraction(const mr_format_section *section, size_t slash, double number,
                          mr_buf *out)
{
    size_t numerator_at = slash;
    while (numerator_at && section->parts[numerator_at - 1].kind == MR_PART_DIGIT)
        numerator_at--;
    mr_str fixed = section->parts[slash].text;
    double denominator = fixed.len ? (double)g_ascii_strtoull(fixed.ptr, NULL, 10)
                                   : best_denominator(number - floor(number),
                                                      count_digits(section, slash, section->count));
    double numerator = round(number * denominator);
    bool is_mixed = count_digits(section, 0, numerator_at) > 0;
    double whole = is_mixed ? floor(numerator / denominator) : 0;
    numerator -= whole * denominator;
    show_integer(section, 0, numerator_at, whole, out);
    if (numerator != 0 || !is_mixed)
        mr_buf_printf(out, "%.0f/%.0f", numerator, denominator);
    else if (whole == 0)
        mr_buf_put(out, '0');
    for (size_t i = slash; i < section->count; i++) {
        if (section->parts[i].kind == MR_PART_LITERAL)
            mr_buf_append(out, section->parts[i].text);
    }
}

static bool applies(const mr_number_format *format, size_t index, double number)
{
    const mr_format_section *section = &format->sections[index];
    mr_str comparison = section->comparison;
    int relation = number < section->threshold ? '<' : number > section->threshold ? '>' : '=';
    if (comparison.len)
        return memchr(comparison.ptr, relation, comparison.len);
    return index == 0 ? number > 0 || (number == 0 && format->count == 2) : number < 0;
}

void mr_number_format_show(const mr_number_format *format, double number, bool from_1904,
                           mr_buf *out)
{
    size_t index = 0;
    while (index + 1 < format->count && !applies(format, index, number))
        index++;
    const mr_format_section *section = &format->sections[index];
    double size = fabs(number) * section->scale;
    size_t exponent = mr_format_find(section, 0, MR_PART_EXPONENT);
    bool is_too_long = !isfinite(size) || (size >= 1e15 && exponent == section->count);
    /* An empty section hides the number, but it should still be found. */
    if (section->is_date || !section->count || is_too_long) {
        if (!section->is_date || !mr_format_show_date(section, number, from_1904, out))
            show_general(number, out);
        return;
    }
    if (number < 0 && (index != 1 || format->sections[0].comparison.len))
        mr_buf_put(out, '-');
    size_t slash = mr_format_find(section, 0, MR_PART_SLASH);
    if (exponent < section->count) {
        show_scientific(section, exponent, size, out);
    } else if (slash < section->count) {
        show_fraction(section, slash, size, out);
    } else if (count_digits(section, 0, section->count)) {
        show_decimal(section, section->count, size, out);
    } else {
        for (size_t i = 0; i < section->count; i++) {
            if (section->parts[i].kind == MR_PART_GENERAL)
                show_general(size, out);
            else
                mr_buf_append(out, section->parts[i].text);
        }
    }
}
