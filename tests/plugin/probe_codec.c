/* ProbeCodec: a record is "id|run id|text". */
#include "probes.h"

static mr_status decode(const void *self, mr_str key, mr_str value, mr_arena *arena, mr_doc **doc,
                        mr_error *err)
{
    const char *end = value.ptr + value.len;
    const char *first = memchr(value.ptr, '|', value.len);
    const char *second = first ? memchr(first + 1, '|', (size_t)(end - first - 1)) : NULL;
    if (!second)
        return mr_fail(err, MR_ERR_DOCUMENT, "expected two bars");
    mr_builder members = {arena};
    mr_builder_add_member(&members, MR_STR("id"),
                          mr_value_string(arena, mr_str_between(value.ptr, first)));
    mr_builder_add_member(&members, MR_STR("run_id"),
                          mr_value_string(arena, mr_str_between(first + 1, second)));
    mr_builder_add_member(&members, MR_STR("text"),
                          mr_value_string(arena, mr_str_between(second + 1, end)));
    return mr_doc_from_object(arena, mr_builder_object(&members), doc, err);
}

static mr_status encode(const void *self, mr_doc *doc, mr_buf *out, mr_error *err)
{
    mr_buf_append(out, mr_doc_id(doc));
    mr_buf_put(out, '|');
    mr_buf_append(out, mr_doc_text(doc, MR_STR("run_id")));
    mr_buf_put(out, '|');
    mr_buf_append(out, mr_doc_text(doc, MR_STR("text")));
    return MR_OK;
}

const mr_codec_def probe_codec = {
    .component = {MR_CODEC_ABI, .name = "ProbeCodec", .summary = "Three texts, between bars."},
    .decode = decode,
    .encode = encode,
};
