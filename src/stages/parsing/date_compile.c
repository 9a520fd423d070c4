/* Compiling a date pattern into steps. */
#include <glib.h>

#include "millrace/text.h"
#include "stages/parsing/date_steps.h"

enum {
    MAX_DIGITS = 19,
    MAX_SECTION_DEPTH = 32,
};

typedef struct {
    mr_date_pattern *pattern;
    mr_str rest;
    mr_date_step *first_number; /* Of the run of adjacent numbers that the last step ended. */
    bool has_year;
    mr_error *err;
} compiler;

static const char *const months[] = {"January",  "February", "March",  "April",     "May",
                                     "June",     "July",     "August", "September", "October",
                                     "November", "December", NULL};
static const char *const weekdays[] = {"Sunday",   "Monday", "Tuesday",  "Wednesday",
                                       "Thursday", "Friday", "Saturday", NULL};
static const char *const short_quarters[] = {"Q1", "Q2", "Q3", "Q4", NULL};
static const char *const quarters[] = {"1st quarter", "2nd quarter", "3rd quarter", "4th quarter",
                                       NULL};
static const char *const short_eras[] = {"BC", "AD", NULL};
static const char *const eras[] = {"Before Christ", "Anno Domini", NULL};
static const char *const half_days[] = {"AM", "PM", NULL};

/* Each letter that is understood, and how many times it may be repeated. */
static const struct {
    char letter;
    uint8_t max_count;
    mr_date_field field;
} letters[] = {
    {'G', 4, MR_DATE_ERA},
    {'u', MAX_DIGITS, MR_DATE_YEAR},
    {'y', MAX_DIGITS, MR_DATE_YEAR_OF_ERA},
    {'Y', MAX_DIGITS, MR_DATE_WEEK_YEAR},
    {'Q', 4, MR_DATE_QUARTER},
    {'q', 4, MR_DATE_QUARTER},
    {'M', 4, MR_DATE_MONTH},
    {'L', 4, MR_DATE_MONTH},
    {'w', 2, MR_DATE_WEEK},
    {'D', 3, MR_DATE_DAY_OF_YEAR},
    {'d', 2, MR_DATE_DAY},
    {'E', 4, MR_DATE_WEEKDAY},
    {'e', 4, MR_DATE_WEEKDAY},
    {'c', 4, MR_DATE_WEEKDAY},
    {'a', 1, MR_DATE_HALF_DAY},
    {'H', 2, MR_DATE_HOUR},
    {'k', 2, MR_DATE_CLOCK_HOUR},
    {'K', 2, MR_DATE_HOUR_OF_HALF},
    {'h', 2, MR_DATE_CLOCK_HOUR_OF_HALF},
    {'m', 2, MR_DATE_MINUTE},
    {'s', 2, MR_DATE_SECOND},
    {'S', 9, MR_DATE_NANOSECOND},
    {'n', MAX_DIGITS, MR_DATE_NANOSECOND},
    {'X', 5, MR_DATE_OFFSET},
    {'x', 5, MR_DATE_OFFSET},
    {'Z', 5, MR_DATE_OFFSET},
    {'O', 4, MR_DATE_OFFSET},
    {'V', 2, MR_DATE_OFFSET},
    {'v', 4, MR_DATE_OFFSET},
    {'z', 4, MR_DATE_OFFSET},
};

static mr_date_step number_step(char letter, uint8_t count)
{
    mr_date_step step = {MR_STEP_NUMBER, .number = {count, count, MR_SIGN_NEVER, .scale = 1}};
    bool is_year = strchr("uyY", letter);
    if (is_year && count == 2) {
        step.number.base = 2000;
    } else if (letter == 'S') {
        for (int digits = count; digits < 9; digits++)
            step.number.scale *= 10;
    } else if (letter == 'w' || (letter == 'D' && count > 1)) {
        step.number.max_digits = letter == 'w' ? 2 : 3;
    } else if (letter == 'n') {
        step.number.max_digits = MAX_DIGITS;
    } else if (is_year || (count == 1 && letter != 'e' && letter != 'c')) {
        step.number.max_digits = MAX_DIGITS;
        step.number.sign = count < 4 ? MR_SIGN_MINUS : MR_SIGN_IF_WIDE;
    }
    return step;
}

static mr_date_step name_step(mr_date_field field, bool full)
{
    switch (field) {
    case MR_DATE_ERA:
        return (mr_date_step){MR_STEP_NAME, .names = {full ? eras : short_eras}};
    case MR_DATE_QUARTER:
        return (mr_date_step){MR_STEP_NAME, .names = {full ? quarters : short_quarters, 0, 1}};
    case MR_DATE_MONTH:
        return (mr_date_step){MR_STEP_NAME, .names = {months, full ? 0 : 3, 1}};
    case MR_DATE_WEEKDAY:
        return (mr_date_step){MR_STEP_NAME, .names = {weekdays, full ? 0 : 3, 1}};
    default:
        return (mr_date_step){MR_STEP_NAME, .names = {half_days}};
    }
}

static mr_date_step zone_step(char letter, uint8_t count)
{
    static const mr_offset_form forms[] = {{1, 2}, {2, 2}, {2, 2, true}, {2, 3}, {2, 3, true}};
    if (letter == 'V')
        return (mr_date_step){MR_STEP_ZONE_ID};
    if (letter == 'z' || letter == 'v')
        return (mr_date_step){MR_STEP_ZONE_NAME, .full_name = count == 4};
    if (letter == 'O' && count == 1)
        return (mr_date_step){MR_STEP_GMT_OFFSET, .offset = {{1, 3, true, true}}};
    if (letter == 'O' || (letter == 'Z' && count == 4))
        return (mr_date_step){MR_STEP_GMT_OFFSET, .offset = {{2, 3, true}}};
    if (letter == 'Z' && count < 4)
        return (mr_date_step){MR_STEP_OFFSET, .offset = {{2, 2}}};
    return (mr_date_step){MR_STEP_OFFSET, .offset = {forms[count - 1], letter != 'x'}};
}

/* In `yyyyMMdd`, the year leaves four digits for the numbers of fixed width that follow it. */
static mr_date_step *add_step(compiler *c, mr_date_step step)
{
    mr_date_step *added = &c->pattern->steps[c->pattern->count++];
    *added = step;
    if (step.kind != MR_STEP_NUMBER) {
        c->first_number = NULL;
    } else if (c->first_number && step.number.min_digits == step.number.max_digits) {
        c->first_number->number.reserved += step.number.max_digits;
    } else {
        if (c->first_number)
            c->first_number->number.reserved = 0;
        c->first_number = added;
    }
    return added;
}

static mr_str take(compiler *c, size_t length)
{
    mr_str taken = {c->rest.ptr, length};
    c->rest = (mr_str){c->rest.ptr + length, c->rest.len - length};
    return taken;
}

static mr_str take_run(compiler *c)
{
    size_t count = 1;
    while (count < c->rest.len && c->rest.ptr[count] == c->rest.ptr[0])
        count++;
    return take(c, count);
}

static bool count_is_valid(char letter, size_t count, size_t max_count)
{
    if (letter == 'O' || letter == 'v')
        return count == 1 || count == max_count;
    return letter == 'V' ? count == max_count : count <= max_count;
}

static mr_status add_field(compiler *c)
{
    mr_str run = take_run(c);
    char letter = run.ptr[0];
    size_t row = 0;
    while (row < MR_COUNT(letters) && letters[row].letter != letter)
        row++;
    if (row == MR_COUNT(letters))
        return mr_fail(c->err, MR_ERR_CONFIG,
                       "the letter %c is not supported; write '%c' to match it as text", letter,
                       letter);
    if (!count_is_valid(letter, run.len, letters[row].max_count))
        return mr_fail(c->err, MR_ERR_CONFIG, "%.*s has the wrong number of letters",
                       MR_STR_ARG(run));

    mr_date_step step;
    if (letters[row].field == MR_DATE_OFFSET)
        step = zone_step(letter, (uint8_t)run.len);
    else if (strchr("GEa", letter) || (strchr("QqMLec", letter) && run.len > 2))
        step = name_step(letters[row].field, run.len == 4);
    else
        step = number_step(letter, (uint8_t)run.len);
    step.field = letters[row].field;
    add_step(c, step);
    c->has_year = c->has_year || strchr("uyY", letter);
    return strchr("Vvz", letter) ? mr_zones_load(c->pattern->zones, c->err) : MR_OK;
}

static mr_status add_padded_field(compiler *c)
{
    mr_date_step *padded = add_step(c, (mr_date_step){MR_STEP_PADDED});
    padded->section.steps = 1;
    padded->section.width = take_run(c).len;
    if (c->rest.len == 0 || !g_ascii_isalpha(c->rest.ptr[0]))
        return mr_fail(c->err, MR_ERR_CONFIG, "p must be followed by the letters that it pads");
    MR_TRY(add_field(c));
    c->first_number = NULL;
    return MR_OK;
}

static void add_literal(compiler *c, mr_str text)
{
    for (size_t i = 0; i < text.len; i++)
        add_step(c, (mr_date_step){MR_STEP_LITERAL, .literal = text.ptr[i]});
}

/* Two quotes stand for one, inside quotes or out. */
static mr_status add_quoted(compiler *c)
{
    mr_str quote = take(c, 1);
    if (mr_str_starts_with(c->rest, quote) && !mr_str_starts_with(c->rest, MR_STR("''"))) {
        add_literal(c, take(c, 1));
        return MR_OK;
    }
    for (;;) {
        const char *close = memchr(c->rest.ptr, '\'', c->rest.len);
        if (!close)
            return mr_fail(c->err, MR_ERR_CONFIG, "a quote is never closed");
        add_literal(c, take(c, (size_t)(close - c->rest.ptr)));
        take(c, 1);
        if (!mr_read_literal(&c->rest, quote))
            return MR_OK;
        add_literal(c, quote);
    }
}

static mr_status add_steps(compiler *c, int depth);

/* A section that is not closed runs to the end of the pattern. */
static mr_status add_optional(compiler *c, int depth)
{
    if (depth > MAX_SECTION_DEPTH)
        return mr_fail(c->err, MR_ERR_CONFIG, "[ is nested more than %d deep", MAX_SECTION_DEPTH);
    mr_date_step *optional = add_step(c, (mr_date_step){MR_STEP_OPTIONAL});
    size_t first = c->pattern->count;
    MR_TRY(add_steps(c, depth));
    mr_read_literal(&c->rest, MR_STR("]"));
    optional->section.steps = c->pattern->count - first;
    c->first_number = NULL;
    return MR_OK;
}

static mr_status add_steps(compiler *c, int depth)
{
    while (c->rest.len > 0 && c->rest.ptr[0] != ']') {
        char next = c->rest.ptr[0];
        if (next == '{' || next == '}' || next == '#')
            return mr_fail(c->err, MR_ERR_CONFIG, "%c is reserved; write '%c' to match it", next,
                           next);
        if (next == 'p')
            MR_TRY(add_padded_field(c));
        else if (g_ascii_isalpha(next))
            MR_TRY(add_field(c));
        else if (next == '\'')
            MR_TRY(add_quoted(c));
        else if (mr_read_literal(&c->rest, MR_STR("[")))
            MR_TRY(add_optional(c, depth + 1));
        else
            add_literal(c, take(c, 1));
    }
    return MR_OK;
}

static mr_status compile(compiler *c)
{
    MR_TRY(add_steps(c, 0));
    if (c->rest.len > 0)
        return mr_fail(c->err, MR_ERR_CONFIG, "a ] has no [");
    if (!c->has_year)
        return mr_fail(c->err, MR_ERR_CONFIG, "it has no year, so it cannot give an instant");
    return MR_OK;
}

mr_status mr_date_pattern_compile(mr_arena *arena, mr_zones *zones, mr_str text,
                                  const mr_date_pattern **pattern, mr_error *err)
{
    mr_date_pattern *compiled = mr_arena_alloc(arena, sizeof *compiled);
    *compiled = (mr_date_pattern){mr_arena_alloc(arena, text.len * sizeof(mr_date_step)), 0, zones};
    if (compile(&(compiler){compiled, text, .err = err}) != MR_OK)
        return mr_error_prefix(err, "invalid date pattern \"%s\"", mr_text_excerpt(text).text);
    *pattern = compiled;
    return MR_OK;
}
