/* Running a date pattern's steps over a text, to collect its fields. */
#include <glib.h>

#include "stages/parsing/date_steps.h"

static bool run_steps(const mr_date_pattern *pattern, const mr_date_step *step, size_t count,
                      mr_str *text, mr_date_fields *fields);

/* A field that a pattern has twice must be the same both times. */
static bool set_field(mr_date_fields *fields, mr_date_field field, int32_t value)
{
    if (fields->present >> field & 1)
        return fields->values[field] == value;
    fields->present |= 1U << field;
    fields->values[field] = value;
    return true;
}

static bool read_byte(mr_str *text, char byte)
{
    if (text->len == 0 || text->ptr[0] != byte)
        return false;
    *text = (mr_str){text->ptr + 1, text->len - 1};
    return true;
}

/* The most digits that a number may take, when the numbers after it need some. */
static MR_NOINLINE size_t digits_not_reserved(const mr_date_step *step, mr_str text)
{
    size_t limit = MIN(text.len, (size_t)step->number.max_digits + step->number.reserved);
    size_t count = 0;
    while (count < limit && g_ascii_isdigit(text.ptr[count]))
        count++;
    return MAX(count, (size_t)step->number.min_digits + step->number.reserved) -
           step->number.reserved;
}

static MR_ALWAYS_INLINE bool read_number(const mr_date_step *step, mr_str *text, int32_t *value)
{
    bool minus = step->number.sign != MR_SIGN_NEVER && read_byte(text, '-');
    bool may_widen = step->number.sign == MR_SIGN_IF_WIDE && !minus;
    bool plus = may_widen && read_byte(text, '+');
    size_t limit =
        step->number.reserved ? digits_not_reserved(step, *text) : step->number.max_digits;
    limit = MIN(limit, text->len);

    uint64_t number = 0; /* Holds any 19 digits. */
    size_t count = 0;
    for (unsigned digit; count < limit && (digit = (uint8_t)text->ptr[count] - '0') <= 9; count++)
        number = number * 10 + digit;
    if (count < step->number.min_digits || (may_widen && plus != (count > step->number.min_digits)))
        return false;
    *text = (mr_str){text->ptr + count, text->len - count};
    *value = (int32_t)MIN(number, INT32_MAX) * step->number.scale + step->number.base;
    if (minus)
        *value = -*value;
    return !minus || number > 0;
}

static bool read_name(const mr_date_step *step, mr_str *text, int32_t *value)
{
    for (int i = 0; step->names.list[i]; i++) {
        const char *name = step->names.list[i];
        size_t length = step->names.length ? step->names.length : strlen(name);
        if (mr_read_literal(text, (mr_str){name, length})) {
            *value = step->names.first_value + i;
            return true;
        }
    }
    return false;
}

static bool read_offset(const mr_date_step *step, mr_str *text, int32_t *value)
{
    *value = 0;
    if (step->kind == MR_STEP_GMT_OFFSET) {
        if (!mr_read_literal(text, MR_STR("GMT")))
            return false;
        if (text->len == 0 || (text->ptr[0] != '+' && text->ptr[0] != '-'))
            return true;
    }
    return (step->offset.accepts_z && mr_read_literal(text, MR_STR("Z"))) ||
           mr_read_offset(text, step->offset.form, value);
}

static void run_optional(const mr_date_pattern *pattern, const mr_date_step *step, mr_str *text,
                         mr_date_fields *fields)
{
    mr_str rest = *text;
    mr_date_fields trial = *fields;
    if (run_steps(pattern, step + 1, step->section.steps, &rest, &trial)) {
        *text = rest;
        *fields = trial;
    }
}

static bool run_padded(const mr_date_pattern *pattern, const mr_date_step *step, mr_str *text,
                       mr_date_fields *fields)
{
    size_t width = step->section.width;
    if (text->len < width)
        return false;
    mr_str inside = {text->ptr, width};
    *text = (mr_str){text->ptr + width, text->len - width};
    while (read_byte(&inside, ' '))
        continue;
    return run_steps(pattern, step + 1, 1, &inside, fields) && inside.len == 0;
}

static MR_NOINLINE bool run_rare_step(const mr_date_pattern *pattern, const mr_date_step *step,
                                      mr_str *text, mr_date_fields *fields)
{
    int32_t value;
    switch (step->kind) {
    case MR_STEP_NAME:
        return read_name(step, text, &value) && set_field(fields, step->field, value);
    case MR_STEP_OFFSET:
    case MR_STEP_GMT_OFFSET:
        return read_offset(step, text, &value) && set_field(fields, step->field, value);
    case MR_STEP_ZONE_ID:
        return mr_read_zone_id(pattern->zones, text, &fields->zone);
    case MR_STEP_ZONE_NAME:
        return mr_read_zone_name(pattern->zones, text, step->full_name, &fields->zone);
    case MR_STEP_PADDED:
        return run_padded(pattern, step, text, fields);
    default:
        run_optional(pattern, step, text, fields);
        return true;
    }
}

static bool run_steps(const mr_date_pattern *pattern, const mr_date_step *step, size_t count,
                      mr_str *text, mr_date_fields *fields)
{
    mr_str rest = *text; /* A local that stays in registers. */
    for (const mr_date_step *end = step + count; step < end; step++) {
        int32_t value;
        if (step->kind == MR_STEP_LITERAL) {
            if (!read_byte(&rest, step->literal))
                return false;
        } else if (step->kind == MR_STEP_NUMBER) {
            if (!read_number(step, &rest, &value) || !set_field(fields, step->field, value))
                return false;
        } else {
            *text = rest;
            if (!run_rare_step(pattern, step, text, fields))
                return false;
            rest = *text;
            if (step->kind == MR_STEP_OPTIONAL || step->kind == MR_STEP_PADDED)
                step += step->section.steps;
        }
    }
    *text = rest;
    return true;
}

bool mr_date_pattern_read(const mr_date_pattern *pattern, mr_str text, mr_zone zone, mr_date *date)
{
    mr_date_fields fields = {.zone = zone};
    return run_steps(pattern, pattern->steps, pattern->count, &text, &fields) &&
           mr_date_resolve(&fields, date);
}
