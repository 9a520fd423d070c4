/* Making a document's id from some of its record's values. */
#include "formats/id_rule.h"

#include <glib.h>

#include "millrace/connector.h"
#include "millrace/text.h"

enum {
    MAX_WIDTH = 4096
};

/* Literal text or, when that is absent, one value as Java's "%-10.5s" would write it. */
struct mr_id_piece {
    mr_str text;
    size_t value;
    size_t width;
    size_t precision;
    bool pad_right;
    bool upper_case;
};

const mr_option mr_id_rule_options[] = {
    {.name = "idField",
     .type = MR_OPT_FIELD,
     .help = "Column or key whose value is the document's id. Without it or idFields, `id`.",
     .offset = offsetof(mr_id_rule, field)},
    {.name = "idFields",
     .type = MR_OPT_STRING_LIST,
     .help = "Several columns or keys whose values, joined by `_`, are the id. idField wins.",
     .offset = offsetof(mr_id_rule, fields)},
    {.name = "docIdFormat",
     .type = MR_OPT_STRING,
     .help = "Java format that makes the id from those values, such as \"%s-%s\" or \"%2$s\".",
     .offset = offsetof(mr_id_rule, format)},
    {.name = "idFromPosition",
     .type = MR_OPT_BOOL,
     .default_value = "false",
     .help = "For records that have no unique value: the id is the file's name and the record's "
             "number. A record's own `id` is kept as `" MR_SOURCE_ID_FIELD "`, if that is free.",
     .offset = offsetof(mr_id_rule, by_position)},
    {0},
};

/* Reads any digits; a number past MAX_WIDTH stays past it. */
static size_t parse_number(const char **p)
{
    size_t number = 0;
    for (; g_ascii_isdigit(**p); ++*p)
        number = MIN(10 * number + (size_t)(**p - '0'), MAX_WIDTH + 1);
    return number;
}

/* Reads what follows a `%`. `*next` is the value that a specifier without an index takes. */
static bool parse_specifier(const char **p, size_t *next, mr_id_piece *piece)
{
    const char *start = *p;
    size_t index = parse_number(p);
    if (index && **p == '$') {
        piece->value = index - 1;
        ++*p;
    } else {
        piece->value = (*next)++;
        *p = start;
    }
    piece->pad_right = **p == '-';
    *p += piece->pad_right;
    if (**p == '0')
        return false;
    piece->width = parse_number(p);
    piece->precision = SIZE_MAX;
    if (**p == '.' && g_ascii_isdigit(*++*p))
        piece->precision = parse_number(p);
    piece->upper_case = **p == 'S';
    return piece->width <= MAX_WIDTH && g_ascii_tolower(*(*p)++) == 's';
}

static mr_status parse_format(mr_id_rule *rule, mr_id_piece *pieces, mr_error *err)
{
    size_t next = 0;
    bool has_value = false;
    for (const char *p = rule->format.ptr; *p;) {
        mr_id_piece *piece = &pieces[rule->piece_count++];
        const char *start = p++;
        if (*start != '%') {
            p = strchrnul(p, '%');
            piece->text = mr_str_between(start, p);
        } else if (*p == '%') {
            piece->text = (mr_str){p++, 1};
        } else if (!parse_specifier(&p, &next, piece)) {
            return mr_fail(err, MR_ERR_CONFIG,
                           "docIdFormat cannot use '%s': values are text, so write %%s, %%2$s, "
                           "%%-8s, %%.8s, %%S or %%%%",
                           start);
        } else if (piece->value >= rule->fields.count) {
            return mr_fail(err, MR_ERR_CONFIG, "docIdFormat uses value %zu, but the id has %zu",
                           piece->value + 1, rule->fields.count);
        }
        has_value |= !piece->text.ptr;
    }
    if (!has_value)
        return mr_fail(err, MR_ERR_CONFIG, "docIdFormat has no %%s, so all ids would be the same");
    return MR_OK;
}

static void join_with_underscores(mr_id_rule *rule, mr_id_piece *pieces)
{
    for (size_t i = 0; i < rule->fields.count; i++) {
        if (i)
            pieces[rule->piece_count++].text = MR_STR("_");
        pieces[rule->piece_count++] = (mr_id_piece){.value = i, .precision = SIZE_MAX};
    }
}

void mr_id_rule_prepare(mr_id_rule *rule, mr_setup *setup)
{
    rule->prefix = mr_setup_id_prefix(setup);
    rule->configured = rule->field.ptr || rule->fields.count;
    if (rule->configured && rule->by_position)
        mr_setup_error(setup, "idFromPosition", "give idFromPosition or an id field, not both");
    if (!rule->configured)
        rule->field = MR_STR("id");
    if (rule->field.ptr)
        rule->fields = (mr_str_list){&rule->field, 1};
    if (rule->format.ptr && !rule->configured) {
        mr_setup_warn(setup, "docIdFormat", "docIdFormat does nothing without idField or idFields");
        rule->format = MR_STR_NONE;
    }

    size_t most = rule->format.len + 2 * rule->fields.count;
    mr_id_piece *pieces = mr_arena_zero(mr_setup_arena(setup), most * sizeof *pieces);
    rule->pieces = pieces;
    mr_error err;
    if (!rule->format.ptr)
        join_with_underscores(rule, pieces);
    else if (parse_format(rule, pieces, &err) != MR_OK)
        mr_setup_error(setup, "docIdFormat", "%s", err.message);
}

/* Cuts `*text` to `most` UTF-16 units, which is how Java measures, and returns how many it has. */
static size_t cut_to_units(mr_str *text, size_t most)
{
    size_t units = 0;
    for (size_t i = 0; i < text->len; i += (size_t)g_utf8_skip[(uint8_t)text->ptr[i]]) {
        size_t more = (uint8_t)text->ptr[i] >= 0xF0 ? 2 : 1;
        if (units + more > most)
            text->len = i;
        else
            units += more;
    }
    return units;
}

static mr_str write_value(const mr_id_piece *piece, mr_str value, mr_arena *arena)
{
    if (piece->precision != SIZE_MAX)
        cut_to_units(&value, piece->precision);
    if (piece->upper_case && value.len)
        value = mr_text_upper(arena, value);
    size_t units = piece->width ? cut_to_units(&value, SIZE_MAX) : 0;
    if (units >= piece->width)
        return value;
    mr_str padding = mr_arena_printf(arena, "%*s", (int)(piece->width - units), "");
    return piece->pad_right ? mr_arena_concat(arena, value, padding)
                            : mr_arena_concat(arena, padding, value);
}

static bool has_text(const mr_id_rule *rule, const mr_str *values)
{
    for (size_t i = 0; i < rule->piece_count; i++) {
        const mr_id_piece *piece = &rule->pieces[i];
        if (!piece->text.ptr && values[piece->value].len && !mr_text_is_blank(values[piece->value]))
            return true;
    }
    return false;
}

mr_status mr_id_rule_apply(const mr_id_rule *rule, const mr_str *values, mr_arena *arena,
                           mr_str *id, mr_error *err)
{
    if (MR_UNLIKELY(!has_text(rule, values)))
        return mr_fail(err, MR_ERR_DOCUMENT, "the record has no id: '%.*s'%s missing or blank%s",
                       MR_STR_ARG(rule->fields.items[0]),
                       rule->fields.count > 1 ? " and the other idFields are" : " is",
                       rule->configured
                           ? ""
                           : "; set idField if the id has another name, or else idFromPosition");
    *id = rule->prefix;
    for (size_t i = 0; i < rule->piece_count; i++) {
        const mr_id_piece *piece = &rule->pieces[i];
        mr_str text =
            piece->text.ptr ? piece->text : write_value(piece, values[piece->value], arena);
        if (text.len)
            *id = id->len ? mr_arena_concat(arena, *id, text) : text;
    }
    return MR_OK;
}
