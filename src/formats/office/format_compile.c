/* Reading number format codes (ECMA-376 part 1, 18.8.30 and 18.8.31). */
#include <glib.h>

#include "formats/office/format_parts.h"

mr_str mr_number_format_built_in(size_t id)
{
    static const char *const codes[] = {[1] = "0",
                                        "0.00",
                                        "#,##0",
                                        "#,##0.00",
                                        "$#,##0;($#,##0)",
                                        "$#,##0;($#,##0)",
                                        "$#,##0.00;($#,##0.00)",
                                        "$#,##0.00;($#,##0.00)",
                                        "0%",
                                        "0.00%",
                                        "0.00E+00",
                                        "# ?/?",
                                        "# ?\?/??",
                                        "m/d/yy",
                                        "d-mmm-yy",
                                        "d-mmm",
                                        "mmm-yy",
                                        "h:mm AM/PM",
                                        "h:mm:ss AM/PM",
                                        "h:mm",
                                        "h:mm:ss",
                                        "m/d/yy h:mm",
                                        [32] = "h:mm",
                                        "h:mm:ss",
                                        [37] = "#,##0;(#,##0)",
                                        "#,##0;(#,##0)",
                                        "#,##0.00;(#,##0.00)",
                                        "#,##0.00;(#,##0.00)",
                                        "#,##0;(#,##0)",
                                        "$#,##0;$(#,##0)",
                                        "#,##0.00;(#,##0.00)",
                                        "$#,##0.00;$(#,##0.00)",
                                        "mm:ss",
                                        "[h]:mm:ss",
                                        "mm:ss.0",
                                        "##0.0E+0"};
    if (id < MR_COUNT(codes) && codes[id])
        return mr_str_from(codes[id]);
    /* These are dates whose form depends on the East Asian locale. */
    bool is_date = (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
    return is_date ? MR_STR("yyyy-mm-dd") : MR_STR("General");
}

size_t mr_format_find(const mr_format_section *section, size_t start, mr_format_part_kind kind)
{
    while (start < section->count && section->parts[start].kind != kind)
        start++;
    return MIN(start, section->count);
}

static const char *add(mr_format_section *section, mr_format_part_kind kind, const char *start,
                       size_t length)
{
    section->parts[section->count++] = (mr_format_part){kind, {start, length}};
    section->is_date |= kind >= MR_PART_DATE;
    return start + length;
}

static size_t character_length(const char *p)
{
    return *p ? (size_t)(g_utf8_next_char(p) - p) : 0;
}

/* A currency, a condition or an elapsed time; colours and locales show nothing. */
static const char *read_brackets(mr_format_section *section, const char *p)
{
    size_t length = strcspn(p, "]");
    if (*p == '$') {
        add(section, MR_PART_LITERAL, p + 1, strcspn(p + 1, "-]"));
    } else if (strspn(p, "<=>")) {
        section->comparison = (mr_str){p, strspn(p, "<=>")};
        section->threshold = g_ascii_strtod(p + section->comparison.len, NULL);
    } else if (length && strspn(p, "hHmMsS") == length) {
        add(section, MR_PART_ELAPSED, p, length);
    }
    return p + length + (p[length] != '\0');
}

static const char *read_word(mr_format_section *section, const char *p, bool follows_digit)
{
    char letter = g_ascii_tolower(*p);
    if (g_ascii_strncasecmp(p, "General", 7) == 0)
        return add(section, MR_PART_GENERAL, p, 7);
    if (g_ascii_strncasecmp(p, "AM/PM", 5) == 0)
        return add(section, MR_PART_HALF_DAY, p, 5);
    if (g_ascii_strncasecmp(p, "A/P", 3) == 0)
        return add(section, MR_PART_HALF_DAY, p, 3);
    if (letter == 'e' && follows_digit && (p[1] == '+' || p[1] == '-'))
        return add(section, MR_PART_EXPONENT, p, 2);
    if (strchr("ymdhs", letter))
        return add(section, MR_PART_DATE, p, strspn(p, (char[]){letter, g_ascii_toupper(*p), 0}));
    return add(section, MR_PART_LITERAL, p, character_length(p));
}

static const char *read_part(mr_format_section *section, const char *p)
{
    bool follows_digit = section->count && section->parts[section->count - 1].kind == MR_PART_DIGIT;
    switch (*p) {
    case '"':
        p = add(section, MR_PART_LITERAL, p + 1, strcspn(p + 1, "\""));
        return p + (*p != '\0');
    case '\\':
        return add(section, MR_PART_LITERAL, p + 1, character_length(p + 1));
    case '_': /* Padding and filling. */
    case '*':
        return p + 1 + character_length(p + 1);
    case '[':
        return read_brackets(section, p + 1);
    case '0':
    case '#':
    case '?':
        return add(section, MR_PART_DIGIT, p, 1);
    case '@':
        return add(section, MR_PART_GENERAL, p, 1);
    case '%':
        section->scale *= 100;
        return add(section, MR_PART_LITERAL, p, 1);
    case '.':
        if (section->is_date && p[1] == '0')
            return add(section, MR_PART_SUBSECOND, p + 1, strspn(p + 1, "0"));
        return add(section, MR_PART_POINT, p, 1);
    case ',':
        if (!follows_digit)
            return add(section, MR_PART_LITERAL, p, 1);
        if (strspn(p + 1, "0#?"))
            section->has_grouping = true;
        else
            section->scale /= 1000;
        return p + 1;
    case '/':
        if (!follows_digit)
            return add(section, MR_PART_LITERAL, p, 1);
        return add(section, MR_PART_SLASH, p + 1, p[1] == '0' ? 0 : strspn(p + 1, "0123456789"));
    default:
        return read_word(section, p, follows_digit);
    }
}

/* An m is minutes when it follows hours or comes before seconds. */
static void find_minutes(mr_format_section *section)
{
    mr_format_part *previous = NULL;
    for (mr_format_part *part = section->parts; part < section->parts + section->count; part++) {
        if (part->kind != MR_PART_DATE && part->kind != MR_PART_ELAPSED)
            continue;
        char letter = g_ascii_tolower(*part->text.ptr);
        char before = g_ascii_tolower(*(previous ? previous->text.ptr : ""));
        mr_format_part *minutes = before == 'h' && letter == 'm'   ? part
                                  : before == 'm' && letter == 's' ? previous
                                                                   : NULL;
        if (minutes && minutes->kind == MR_PART_DATE && minutes->text.len <= 2)
            minutes->kind = MR_PART_MINUTE;
        previous = part;
    }
}

const mr_number_format *mr_number_format_compile(mr_arena *arena, mr_str code)
{
    if (!code.len || code.len > MR_LONGEST_FORMAT)
        code = MR_STR("General");
    mr_number_format *format = mr_arena_zero(arena, sizeof *format);
    mr_format_part *parts = mr_arena_alloc(arena, code.len * sizeof *parts);
    const char *p = mr_arena_copy(arena, code).ptr;
    do {
        mr_format_section *section = &format->sections[format->count++];
        *section = (mr_format_section){parts, .scale = 1};
        while (*p && *p != ';')
            p = read_part(section, p);
        find_minutes(section);
        parts += section->count;
    } while (*p++ && format->count < MR_FORMAT_SECTIONS);
    return format;
}

bool mr_number_format_is_date(const mr_number_format *format)
{
    const mr_format_section *first = format->sections;
    return first->is_date && mr_format_find(first, 0, MR_PART_ELAPSED) == first->count;
}
