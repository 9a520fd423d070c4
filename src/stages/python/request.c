/*
 * A request is groups of documents, each a pickled list after its length. Python builds objects
 * from that format quickest, and a group is small enough to stay in its cache.
 */
#include <glib.h>

#include "millrace/json.h"
#include "stages/python/python.h"

enum {
    GROUP_BYTES = 32 << 10
};

/* Pickle's opcodes, as its module pickletools documents them. */
#define MARK '('
#define LIST 'l'
#define DICT 'd'
#define BINUNICODE 'X'
#define TUPLE1 '\x85'
#define STOP '.'

static void set_length(char *place, size_t length)
{
    uint32_t bytes = GUINT32_TO_LE((uint32_t)length);
    memcpy(place, &bytes, sizeof bytes);
}

static void write_text(mr_buf *out, mr_str text)
{
    char *header = mr_buf_reserve(out, 1 + sizeof(uint32_t));
    *header = BINUNICODE;
    set_length(header + 1, text.len);
    out->len += 1 + sizeof(uint32_t);
    mr_buf_append(out, text);
}

/* Plain text goes as itself. All else is a tuple of its JSON, decoded only if a script reads it. */
static void write_fields(mr_buf *out, const mr_doc *doc, mr_buf *json)
{
    mr_buf_put(out, MARK);
    mr_str name;
    for (size_t cursor = 0; mr_doc_next_field(doc, &cursor, &name);) {
        write_text(out, name);
        json->len = 0;
        mr_json_write_field(json, doc, name);
        bool is_plain = *json->data == '"' && !memchr(json->data, '\\', json->len);
        write_text(out, is_plain ? (mr_str){json->data + 1, json->len - 2} : mr_buf_str(json));
        if (!is_plain)
            mr_buf_put(out, TUPLE1);
    }
    mr_buf_put(out, DICT);
}

static void write_json(mr_buf *out, const mr_doc *doc, mr_buf *json)
{
    json->len = 0;
    mr_json_write_doc(json, doc);
    write_text(out, mr_buf_str(json));
}

mr_str mr_python_request(mr_python *stage, const mr_batch *batch, size_t first, size_t end)
{
    mr_buf *out = &stage->request;
    out->len = 0;
    for (size_t i = first; i < end;) {
        mr_buf_reserve(out, sizeof(uint32_t));
        size_t start = out->len += sizeof(uint32_t);
        mr_buf_put(out, MARK);
        for (; i < end && out->len - start < GROUP_BYTES; i++)
            (stage->function_name.ptr ? write_json : write_fields)(out, mr_batch_doc(batch, i),
                                                                   &stage->json);
        mr_buf_put(out, LIST);
        mr_buf_put(out, STOP);
        set_length(out->data + start - sizeof(uint32_t), out->len - start);
    }
    return mr_buf_str(out);
}
