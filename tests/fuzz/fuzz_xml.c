/* XML: the records are the same at any split.
   Input: a byte for the size of reads, a byte for the longest record, and the text. */
#include "fuzz.h"

#include "formats/xml_framer.h"

static void list_records(mr_input *input, const void *limits, mr_arena *arena, mr_buf *out)
{
    mr_xml_framer framer = {input, MR_STR("/a/b"), limits, .line = 1};
    for (mr_xml_frame frame = MR_XML_RECORD; frame != MR_XML_END;) {
        mr_record record;
        mr_error err;
        if (mr_xml_next_record(&framer, &frame, &record, &err) != MR_OK) {
            check_error(&err, MR_ERR_DOCUMENT);
            mr_buf_put(out, '!');
            break;
        }
        mr_buf_put(out, (char)('0' + frame));
        if (frame == MR_XML_RECORD) {
            CHECK(mr_str_starts_with(record.bytes, MR_STR("<")));
            mr_buf_put(out, (char)('0' + record.line));
            mr_buf_append(out, record.bytes);
        }
    }
    mr_xml_framer_clear(&framer);
}

FUZZ(data, arena)
{
    size_t step = 1 + take_choice(&data, 70);
    mr_limits limits = {.max_record_bytes = 16 + 4 * (int64_t)take_choice(&data, 100),
                        .max_depth = 8};
    check_any_division(list_records, &limits, data, step, arena);
}
