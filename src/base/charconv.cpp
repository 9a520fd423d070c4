#include "base/charconv.h"

#include <charconv>

template <typename Number> static int parse_whole(const char *text, const char *end, Number *number)
{
    auto [stop, error] = std::from_chars(text, end, *number);
    return stop == end && error == std::errc();
}

char *mr_chars_from_int(char *out, char *end, int64_t number)
{
    return std::to_chars(out, end, number).ptr;
}

char *mr_chars_from_double(char *out, char *end, double number)
{
    return std::to_chars(out, end, number, std::chars_format::scientific).ptr;
}

char *mr_chars_from_float(char *out, char *end, float number)
{
    return std::to_chars(out, end, number, std::chars_format::scientific).ptr;
}

int mr_chars_to_int(const char *text, const char *end, int64_t *number)
{
    return parse_whole(text, end, number);
}

int mr_chars_to_double(const char *text, const char *end, double *number)
{
    return parse_whole(text, end, number);
}

int mr_chars_to_float(const char *text, const char *end, float *number)
{
    return parse_whole(text, end, number);
}
