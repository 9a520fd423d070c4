/* Extracting searchable text. */
#include "indexers/sqlite/search_text.h"

#include <glib.h>

#include "millrace/text.h"

#define SEPARATOR " | "

typedef struct {
    mr_buf *text;
    mr_buf *labels;
    mr_arena *arena;
} extraction;

static bool is_unspaced_script(const char *character)
{
    if ((uint8_t)*character < 0xE2)
        return false;
    GUnicodeScript script = g_unichar_get_script(g_utf8_get_char(character));
    return script == G_UNICODE_SCRIPT_HAN || script == G_UNICODE_SCRIPT_HIRAGANA ||
           script == G_UNICODE_SCRIPT_KATAKANA;
}

void mr_search_text_append(mr_buf *out, mr_str text)
{
    bool after_space = false;
    bool after_unspaced = false;
    for (const char *p = text.ptr; p < text.ptr + text.len; p = g_utf8_next_char(p)) {
        bool is_space = (uint8_t)*p <= ' ';
        bool is_unspaced = is_unspaced_script(p);
        if (is_unspaced || after_unspaced)
            mr_buf_append(out, MR_STR(MR_WORD_BREAK));
        if ((uint8_t)*p >= 0x80)
            mr_buf_append(out, mr_str_between(p, g_utf8_next_char(p)));
        else if (!is_space || !after_space)
            mr_buf_put(out, (char)(is_space ? ' ' : *p));
        after_space = is_space;
        after_unspaced = is_unspaced;
    }
}

static void add_piece(mr_buf *out, mr_str text)
{
    text = mr_text_trim(text);
    if (text.len && out->len)
        mr_buf_append(out, MR_STR(SEPARATOR));
    mr_search_text_append(out, text);
}

static void take_attributes(GMarkupParseContext *context, const char *element, const char **names,
                            const char **values, void *data, GError **error)
{
    const extraction *into = data;
    for (; *names; names++, values++) {
        if (!g_str_has_prefix(*names, "xml"))
            add_piece(into->labels, mr_str_from(*values));
    }
}

static void take_text(GMarkupParseContext *context, const char *text, gsize length, void *data,
                      GError **error)
{
    add_piece(((const extraction *)data)->text, (mr_str){text, length});
}

/* Adds nothing, and returns false, unless the text is well-formed markup. */
static bool add_markup(extraction *into, mr_str text)
{
    static const GMarkupParser parser = {.start_element = take_attributes, .text = take_text};
    if (text.len == 0 || text.ptr[0] != '<' || text.ptr[text.len - 1] != '>')
        return false;
    size_t text_length = into->text->len;
    size_t labels_length = into->labels->len;
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, into, NULL);
    if (g_markup_parse_context_parse(context, text.ptr, (gssize)text.len, NULL) &&
        g_markup_parse_context_end_parse(context, NULL))
        return true;
    into->text->len = text_length;
    into->labels->len = labels_length;
    return false;
}

static void add_text(extraction *into, mr_str text)
{
    if (!add_markup(into, mr_text_trim(text)))
        add_piece(into->text, text);
}

static bool is_chunk(const mr_value *object)
{
    return mr_value_member(object, MR_STR("chunk_number")) != NULL;
}

static void add_document(extraction *into, const mr_value *object);

static void add_value(extraction *into, const mr_value *value)
{
    mr_str bytes;
    switch (mr_value_kind(value)) {
    case MR_NULL:
    case MR_BOOL:
        break;
    case MR_ARRAY:
        for (size_t i = 0; i < mr_value_count(value); i++)
            add_value(into, mr_value_at(value, i));
        break;
    case MR_OBJECT:
        if (is_chunk(value)) {
            add_document(into, value);
            break;
        }
        for (size_t i = 0; i < mr_value_member_count(value); i++)
            add_value(into, mr_value_member_at(value, i));
        break;
    case MR_BYTES:
        bytes = mr_value_as_bytes(value, into->arena);
        if (g_utf8_validate_len(bytes.ptr, bytes.len, NULL))
            add_text(into, bytes);
        break;
    default:
        add_text(into, mr_value_text(value, into->arena));
    }
}

static bool is_one_of(mr_str name, const char *const *names)
{
    while (*names && !mr_str_equal(name, mr_str_from(*names)))
        names++;
    return *names != NULL;
}

/* What connectors and ChunkText add says where a text is from, not what it is about. */
static void add_document(extraction *into, const mr_value *object)
{
    static const char *const names[] = {"id", "source", "filename", "file_path", NULL};
    static const char *const figures[] = {"run_id",
                                          "csvLineNumber",
                                          "file_size_bytes",
                                          "file_creation_date",
                                          "file_modification_date",
                                          NULL};
    static const char *const of_chunks[] = {"parent_id", "chunk_number", "total_chunks",
                                            "offset",    "length",       NULL};
    bool has_chunk_fields = is_chunk(object);
    for (size_t i = 0; i < mr_value_member_count(object); i++) {
        mr_str name = mr_value_member_name(object, i);
        extraction member = {is_one_of(name, names) ? into->labels : into->text, into->labels,
                             into->arena};
        if (!is_one_of(name, figures) && !(has_chunk_fields && is_one_of(name, of_chunks)))
            add_value(&member, mr_value_member_at(object, i));
    }
}

void mr_search_text_extract(mr_arena *arena, const mr_value *document, mr_buf *content,
                            mr_buf *labels)
{
    add_document(&(extraction){content, labels, arena}, document);
}
