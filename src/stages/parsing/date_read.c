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

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static size_t digits_to_take(const mr_date_step *step, mr_str text)
{
    size_t limit = MIN(text.len, (size_t)step->number.max_digits + step->number.reserved);
    size_t count = 0;
    while (count < limit && is_digit(text.ptr[count]))
        count++;
    if (count > (size_t)step->number.min_digits + step->number.reserved)
        return count - step->number.reserved;
    return MIN(count, step->number.min_digits);
}

static bool read_number(const mr_date_step *step, mr_str *text, int32_t *value)
{
    bool minus = step->number.sign != MR_SIGN_NEVER && mr_read_literal(text, MR_STR("-"));
    bool may_widen = step->number.sign == MR_SIGN_IF_WIDE && !minus;
    bool plus = may_widen && mr_read_literal(text, MR_STR("+"));
    size_t count = digits_to_take(step, *text);
    if (count < step->number.min_digits || (may_widen && plus != (count > step->number.min_digits)))
        return false;

    int64_t number = 0;
    for (size_t i = 0; i < count; i++)
        number = MIN(number * 10 + text->ptr[i] - '0', INT32_MAX); /* Beyond any field's range. */
    *text = (mr_str){text->ptr + count, text->len - count};
    *value = (int32_t)((minus ? -number : number) * step->number.scale + step->number.base);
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
    while (mr_read_literal(&inside, MR_STR(" ")))
        continue;
    return run_steps(pattern, step + 1, 1, &inside, fields) && inside.len == 0;
}

static bool run_step(const mr_date_pattern *pattern, const mr_date_step *step, mr_str *text,
                     mr_date_fields *fields)
{
    int32_t value;
    switch (step->kind) {
    case MR_STEP_LITERAL:
        return mr_read_literal(text, step->literal);
    case MR_STEP_NUMBER:
        return read_number(step, text, &value) && set_field(fields, step->field, value);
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
    for (const mr_date_step *end = step + count; step < end; step++) {
        if (!run_step(pattern, step, text, fields))
            return false;
        if (step->kind == MR_STEP_OPTIONAL || step->kind == MR_STEP_PADDED)
            step += step->section.steps;
    }
    return true;
}

bool mr_date_pattern_read(const mr_date_pattern *pattern, mr_str text, mr_zone zone, mr_date *date)
{
    mr_date_fields fields = {.zone = zone};
    return run_steps(pattern, pattern->steps, pattern->count, &text, &fields) &&
           mr_date_resolve(&fields, date);
}
