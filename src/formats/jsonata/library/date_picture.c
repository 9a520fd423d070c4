/* Reading date pictures, such as "[D1o] [MNn,3-3] [Y]". */
#include "formats/jsonata/library/pictures.h"

enum {
    WIDEST = 1000
};

mr_str jn_date_name(char component, int64_t value)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    static const char *const days[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};
    switch (component) {
    case 'M':
    case 'x':
        return mr_str_from(value >= 1 && value <= 12 ? months[value - 1] : NULL);
    case 'F':
        return mr_str_from(value >= 1 && value <= 7 ? days[value - 1] : NULL);
    case 'P':
        return mr_str_from(value == 0 ? "am" : value == 1 ? "pm" : NULL);
    case 'C':
    case 'E':
        return mr_str_from(value == 1 ? "ISO" : NULL);
    default:
        return MR_STR_NONE;
    }
}

static const char *default_presentation(char component)
{
    return strchr("FPCE", component) ? "n"
           : strchr("ms", component) ? "01"
           : strchr("Zz", component) ? "01:01"
                                     : "1";
}

/* 0 for `*`. */
static size_t read_width(const char *text)
{
    return MIN(g_ascii_strtoull(text, NULL, 10), WIDEST);
}

static void read_presentation(jn_run *run, const char *text, jn_date_part *part)
{
    mr_str shown = mr_str_from(*text ? text : default_presentation(part->component));
    char modifier = (char)(shown.len > 1 ? shown.ptr[shown.len - 1] : '-');
    shown.len -= strchr("atco", modifier) != NULL;
    part->zulu = modifier == 't';
    if (*shown.ptr != 'N' && *shown.ptr != 'n') {
        part->number = jn_read_integer_picture(run, shown);
        part->number.ordinal = modifier == 'o';
        return;
    }
    if (!jn_date_name(part->component, 1).ptr)
        jn_fail(run, "D3133", "the component %c of a date has no names", part->component);
    part->number.numbering = JN_NAMES;
    part->number.letter_case = *shown.ptr == 'n' ? JN_LOWER_CASE
                               : shown.len > 1   ? JN_TITLE_CASE
                                                 : JN_UPPER_CASE;
}

/* `marker` is what stood between the brackets, less white space. */
static jn_date_part read_marker(jn_run *run, char *marker)
{
    jn_date_part part = {.component = *marker};
    if (!*marker || !strchr("YMDdFWwXxHhPmsfZzCE", *marker))
        jn_fail(run, "D3132", "[%s] is not a component of a date",
                mr_text_excerpt(mr_str_from(marker)).text);
    char *width = strrchr(marker, ',');
    if (width)
        *width++ = '\0';
    read_presentation(run, marker + 1, &part);

    jn_integer_picture *number = &part.number;
    if (width) {
        number->mandatory = MAX(number->mandatory, read_width(width));
        part.max_width = strchr(width, '-') ? read_width(strchr(width, '-') + 1) : 0;
    }
    /* Only years and fractions are cut to the digits that the picture shows. */
    size_t digits = number->mandatory + number->optional;
    if (part.component == 'Y' && part.max_width)
        number->mandatory = part.max_width;
    else if (strchr("Yf", part.component) && !part.max_width && digits > 1)
        part.max_width = digits;
    return part;
}

static char *take_marker(jn_run *run, mr_str *text)
{
    const char *close = memchr(text->ptr, ']', text->len);
    if (!close)
        jn_fail(run, "D3135", "a date picture has a [ without a ]");
    jn_writer marker = {0};
    for (const char *p = text->ptr + 1; p < close; p++) {
        if (!g_ascii_isspace(*p))
            JN_PUSH(run, &marker, *p);
    }
    JN_PUSH(run, &marker, '\0');
    *text = mr_str_between(close + 1, text->ptr + text->len);
    return marker.items;
}

static mr_str take_literal(mr_str *text)
{
    bool is_doubled =
        mr_str_starts_with(*text, MR_STR("[[")) || mr_str_starts_with(*text, MR_STR("]]"));
    mr_str literal = {text->ptr, 1};
    while (!is_doubled && literal.len < text->len && literal.ptr[literal.len] != '[' &&
           literal.ptr[literal.len] != ']')
        literal.len++;
    *text = jn_after(*text, literal.len + is_doubled);
    return literal;
}

jn_date_picture jn_read_date_picture(jn_run *run, mr_str text)
{
    /* Brackets first, so that one left open is reported as that. */
    jn_date_picture picture = {0};
    while (text.len) {
        if (*text.ptr == '[' && !mr_str_starts_with(text, MR_STR("[[")))
            JN_PUSH(run, &picture, (jn_date_part){{take_marker(run, &text)}, '['});
        else
            JN_PUSH(run, &picture, (jn_date_part){take_literal(&text)});
    }
    for (size_t i = 0; i < picture.count; i++) {
        if (picture.items[i].component)
            picture.items[i] = read_marker(run, (char *)picture.items[i].literal.ptr);
    }
    return picture;
}
