/* Writing compact JSON. */
#include <math.h>

#include "document/document.h"
#include "document/json.h"
#include "millrace/text.h"

enum {
    LONGEST_ESCAPE = 6
};

static char *write_escape(char *out, uint8_t byte)
{
    static const char letters[128] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                      ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    *out++ = '\\';
    if (letters[byte]) {
        *out++ = letters[byte];
        return out;
    }
    out = mempcpy(out, "u00", 3);
    *out++ = (char)('0' + (byte >> 4));
    *out++ = "0123456789ABCDEF"[byte & 0x0F];
    return out;
}

void mr_json_write_string(mr_buf *out, mr_str text)
{
    char *to = mr_buf_reserve(out, text.len + 2 + MR_BLOCK_SIZE);
    *to++ = '"';
    const char *end = text.len ? text.ptr + text.len : text.ptr;
    for (const char *p = text.ptr; mr_copy_until(&to, &p, end, mr_json_string_stops); p++) {
        out->len = (size_t)(to - out->data);
        to = mr_buf_reserve(out, (size_t)(end - p) + LONGEST_ESCAPE + MR_BLOCK_SIZE);
        to = write_escape(to, (uint8_t)*p);
    }
    *to++ = '"';
    out->len = (size_t)(to - out->data);
}

static void write_number(mr_buf *out, const mr_value *number)
{
    if (number->has_digits) {
        mr_buf_append(out, mr_value_slice(number));
    } else if (number->kind == MR_INT || isfinite(number->real)) {
        char *to = mr_buf_reserve(out, MR_FORMAT_MAX);
        out->len += mr_value_format_number(to, number);
    } else {
        char name[MR_FORMAT_MAX];
        mr_json_write_string(out, (mr_str){name, mr_value_format_number(name, number)});
    }
}

/* Every item is followed by a comma, and the last of those gives way to the bracket. */
static void close_container(mr_buf *out, char bracket)
{
    out->len -= out->data[out->len - 1] == ',';
    mr_buf_put(out, bracket);
}

static bool follows_in_input(const mr_field *field, const mr_field *next)
{
    return next->as_read &&
           (uintptr_t)next->name == (uintptr_t)field->wire + field->wire_len + strlen(",\"");
}

/* Copies the neighbours that follow one another in the input at once. Returns the last. */
static const mr_field *write_run(mr_buf *out, const mr_field *first, const mr_field *end)
{
    const mr_field *last = first;
    while (last + 1 < end && follows_in_input(last, last + 1))
        last++;
    mr_buf_append(out, mr_str_between(first->name - 1, last->wire + last->wire_len));
    return last;
}

static void write_fields(mr_buf *out, const mr_field *fields, size_t count)
{
    mr_buf_put(out, '{');
    for (size_t i = 0; i < count; i++) {
        const mr_field *field = &fields[i];
        if (!mr_field_is_live(field))
            continue;
        if (field->as_read) {
            i = (size_t)(write_run(out, field, fields + count) - fields);
        } else {
            mr_json_write_string(out, mr_field_name(field));
            mr_buf_put(out, ':');
            if (field->wire)
                mr_buf_append(out, (mr_str){field->wire, field->wire_len});
            else
                mr_json_write_value(out, field->value);
        }
        mr_buf_put(out, ',');
    }
    close_container(out, '}');
}

static void write_array(mr_buf *out, const mr_value *array)
{
    mr_buf_put(out, '[');
    for (size_t i = 0; i < array->len; i++) {
        mr_json_write_value(out, &array->items[i]);
        mr_buf_put(out, ',');
    }
    close_container(out, ']');
}

void mr_json_write_value(mr_buf *out, const mr_value *value)
{
    switch (value->kind) {
    case MR_STRING:
        mr_json_write_string(out, mr_value_slice(value));
        break;
    case MR_NULL:
        mr_buf_append(out, MR_STR("null"));
        break;
    case MR_BOOL:
        mr_buf_append(out, value->truth ? MR_STR("true") : MR_STR("false"));
        break;
    case MR_BYTES:
        mr_buf_put(out, '"');
        mr_base64_append(out, mr_value_slice(value));
        mr_buf_put(out, '"');
        break;
    case MR_ARRAY:
        write_array(out, value);
        break;
    case MR_OBJECT:
        write_fields(out, value->members, value->len);
        break;
    default:
        write_number(out, value);
    }
}

void mr_json_write_doc(mr_buf *out, const mr_doc *doc)
{
    write_fields(out, doc->table.fields, doc->table.count);
}

void mr_doc_format_vectors(mr_doc *doc)
{
    for (mr_field *field = doc->table.fields; field < doc->table.fields + doc->table.count;
         field++) {
        const mr_value *list = field->wire ? NULL : field->value;
        if (!list || list->kind != MR_ARRAY || !list->len || list->items[0].kind != MR_FLOAT)
            continue;
        mr_buf json = {0};
        write_array(&json, list);
        if (json.len <= UINT32_MAX) {
            field->wire = mr_arena_copy(doc->arena, mr_buf_str(&json)).ptr;
            field->wire_len = (uint32_t)json.len;
        }
        mr_buf_free(&json);
    }
}

void mr_json_write_field(mr_buf *out, const mr_doc *doc, mr_str name)
{
    const mr_field *field = mr_table_find(&doc->table, name);
    if (field && field->wire)
        mr_buf_append(out, (mr_str){field->wire, field->wire_len});
    else
        mr_json_write_value(out, field ? field->value : mr_value_null());
}
