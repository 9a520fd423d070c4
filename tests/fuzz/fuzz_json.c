/* JSON: simdjson agrees on what is valid, writing round-trips, and records are found at any split.
   Input: a byte for the size of reads, a byte for the longest record, and the text. */
#include "fuzz.h"

#include "formats/json_framer.h"
#include "json_oracle.h"

/* Rebuilt from its decoded parts, so that no wire form is left. */
static const mr_value *decoded(const mr_value *value, mr_arena *arena)
{
    mr_builder parts = {arena};
    switch (mr_value_kind(value)) {
    case MR_STRING:
        CHECK(is_utf8(mr_value_text(value, arena)));
        return mr_value_string(arena, mr_value_text(value, arena));
    case MR_ARRAY:
        for (size_t i = 0; i < mr_value_count(value); i++)
            mr_builder_add(&parts, decoded(mr_value_at(value, i), arena));
        return mr_builder_array(&parts);
    case MR_OBJECT:
        for (size_t i = 0; i < mr_value_member_count(value); i++)
            mr_builder_add_member(&parts, mr_value_member_name(value, i),
                                  decoded(mr_value_member_at(value, i), arena));
        return mr_builder_object(&parts);
    default:
        mr_value_as_int(value);
        mr_value_as_float(value);
        return value;
    }
}

static mr_str canonical(mr_str text, mr_arena *arena)
{
    return write_json(decoded(parse_json(text, arena), arena), arena);
}

/* simdjson refuses huge numbers and lone surrogates, which the grammar allows. */
static bool is_beyond_oracle(mr_str text)
{
    size_t digits = 0;
    for (size_t i = 0; i + 1 < text.len && digits < 18; i++) {
        if ((digits && g_ascii_tolower(text.ptr[i]) == 'e') ||
            (text.ptr[i] == 'u' && g_ascii_tolower(text.ptr[i + 1]) == 'd'))
            return true;
        digits = g_ascii_isdigit(text.ptr[i]) ? digits + 1 : 0;
    }
    return digits >= 18;
}

static void check_document(mr_str text, mr_str expected, mr_arena *arena)
{
    mr_doc *doc;
    mr_error err;
    if (mr_json_parse_doc(arena, text, &(mr_json_scan){1000}, &doc, &err) != MR_OK) {
        check_error(&err, MR_ERR_DOCUMENT);
        CHECK(!expected.ptr || expected.ptr[0] != '{');
    } else if (expected.ptr) {
        mr_buf out = {0};
        mr_json_write_doc(&out, doc);
        check_same(canonical(keep(&out, arena), arena), expected);
    }
}

static void list_records(mr_input *input, const void *max_len, mr_arena *arena, mr_buf *out)
{
    mr_json_framer framer = {input, *(const size_t *)max_len, .line = 1};
    for (mr_json_frame frame = MR_JSON_RECORD; frame != MR_JSON_END;) {
        mr_record record;
        CHECK(mr_json_next_record(&framer, &frame, &record, &(mr_error){0}) == MR_OK);
        CHECK(record.bytes.len <= framer.max_len);
        mr_buf_put(out, (char)('0' + frame));
        mr_buf_put(out, (char)('0' + record.line));
        mr_buf_append(out, record.bytes);
    }
}

/* An object, or an array of objects, is framed into just those objects. */
static void check_framing(mr_str text, const mr_value *value, mr_arena *arena)
{
    for (size_t i = 0; i < mr_value_count(value); i++)
        if (mr_value_kind(mr_value_at(value, i)) != MR_OBJECT)
            return;
    mr_json_framer framer = {mr_input_from_bytes(&(mr_origin){"fuzz"}, text), 1 << 20, 1};
    for (size_t i = 0; i <= mr_value_count(value); i++) {
        mr_json_frame frame;
        mr_record record;
        CHECK(mr_json_next_record(&framer, &frame, &record, &(mr_error){0}) == MR_OK);
        CHECK(frame == (i < mr_value_count(value) ? MR_JSON_RECORD : MR_JSON_END));
        if (frame == MR_JSON_RECORD) {
            CHECK(parse_json(record.bytes, arena));
            check_same(canonical(record.bytes, arena),
                       write_json(decoded(mr_value_at(value, i), arena), arena));
        }
    }
    mr_input_close(framer.input);
}

FUZZ(data, arena)
{
    size_t step = 1 + take_choice(&data, 70);
    size_t max_len = 8 + 4 * take_choice(&data, 100);
    check_any_division(list_records, &max_len, data, step, arena);

    const mr_value *value = parse_json(data, arena);
    g_autofree char *second_opinion = json_oracle_rewrite(data.ptr, data.len);
    CHECK(value ? second_opinion || is_beyond_oracle(data) : !second_opinion);
    mr_str written = value ? canonical(data, arena) : MR_STR_NONE;
    check_document(data, written, arena);
    if (value) {
        check_same(canonical(written, arena), written);
        check_framing(data, value, arena);
    }
}
