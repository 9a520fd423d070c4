/* Converting an input's text to UTF-8, and the messages for text in the wrong encoding. */
#include "formats/encoding.h"

#include <errno.h>
#include <glib.h>

#include "millrace/text.h"

typedef struct {
    mr_input *raw;
    GIConv iconv;
    size_t unit; /* The bytes to pass over at an invalid character. */
} converter;

bool mr_encoding_is_utf8(const char *encoding)
{
    return g_ascii_strcasecmp(encoding, "utf-8") == 0 || g_ascii_strcasecmp(encoding, "utf8") == 0;
}

/* NULL for an unknown encoding. */
static GIConv open_iconv(const char *encoding)
{
    GIConv iconv = g_iconv_open("UTF-8", encoding);
    return (intptr_t)iconv == -1 ? NULL : iconv;
}

void mr_setup_encoding(mr_setup *setup, const char *encoding)
{
    if (mr_encoding_is_utf8(encoding))
        return;
    GIConv iconv = open_iconv(encoding);
    if (iconv)
        g_iconv_close(iconv);
    else
        mr_setup_error(setup, "encoding", "unknown encoding '%s'; `iconv -l` lists the names",
                       encoding);
}

/* The size of a code unit: what one more letter adds to a text. */
static size_t unit_size(const char *encoding)
{
    gsize one = 0;
    gsize two = 0;
    g_free(g_convert("a", 1, encoding, "UTF-8", NULL, &one, NULL));
    g_free(g_convert("aa", 2, encoding, "UTF-8", NULL, &two, NULL));
    return two > one ? two - one : 1;
}

/* Converts what it can of the raw window, and returns the room that is left. */
static size_t convert_window(converter *self, char *out, size_t room)
{
    mr_str window = mr_input_window(self->raw);
    char *in = (char *)window.ptr;
    gsize left = window.len;
    bool ended = mr_input_ended(self->raw);
    while (left && g_iconv(self->iconv, &in, &left, &out, &room) == (gsize)-1) {
        if (errno == E2BIG || !room || (errno == EINVAL && !ended))
            break;
        size_t invalid = MIN(self->unit, left);
        in += invalid;
        left -= invalid;
        *out++ = '\xFF';
        room--;
    }
    mr_input_consume(self->raw, window.len - left);
    return room;
}

static mr_status read_converted(void *state, char *bytes, size_t capacity, size_t *count,
                                bool *ended, mr_error *err)
{
    converter *self = state;
    /* A converter may hold back a letter in case an accent follows; the end needs room for it. */
    const size_t reserve = 16;
    for (;;) {
        size_t room = convert_window(self, bytes, capacity);
        if (mr_input_ended(self->raw) && !mr_input_window(self->raw).len && room >= reserve) {
            char *out = bytes + capacity - room;
            g_iconv(self->iconv, NULL, NULL, &out, &room);
            *ended = true;
        }
        *count = capacity - room;
        if (*count || *ended)
            return MR_OK;
        MR_TRY(mr_input_fill(self->raw, err));
    }
}

static void close_converter(void *state)
{
    converter *self = state;
    g_iconv_close(self->iconv);
    mr_input_close(self->raw);
    g_free(self);
}

mr_status mr_encoding_convert(mr_input *raw, const char *encoding, mr_stream *stream, mr_error *err)
{
    GIConv iconv = open_iconv(encoding);
    if (!iconv) {
        mr_input_close(raw);
        return mr_fail(err, MR_ERR_CONFIG, "cannot convert from encoding '%s'", encoding);
    }
    converter *self = g_new(converter, 1);
    *self = (converter){raw, iconv, unit_size(encoding)};
    *stream = (mr_stream){.read = read_converted, .close = close_converter, .state = self};
    return MR_OK;
}

mr_status mr_encoding_check(const char *encoding, mr_str text, mr_error *err)
{
    size_t valid = mr_utf8_valid_prefix(text);
    if (MR_LIKELY(valid == text.len))
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT,
                   "the text is not valid %s at byte %zu of the record; set encoding to the one "
                   "the file was saved in, such as windows-1252 or utf-16",
                   encoding, valid + 1);
}

mr_status mr_encoding_check_start(mr_str bytes, mr_error *err)
{
    const struct {
        mr_str start;
        const char *kind;
    } others[] = {
        {MR_STR("\xFF\xFE\0\0"), "UTF-32 text; set encoding to utf-32"},
        {MR_STR("\xFF\xFE"), "UTF-16 text; set encoding to utf-16"},
        {MR_STR("\xFE\xFF"), "UTF-16 text; set encoding to utf-16"},
        {MR_STR("\x1F\x8B"), "gzip data, not text; FileConnector unpacks a file named *.gz when "
                             "fileOptions.handleCompressedFiles is set"},
        {MR_STR("PK\3\4"), "a zip archive or an Office file, not text"},
        {MR_STR("\xD0\xCF\x11\xE0"), "a binary Office file, such as .xls, not text"},
        {MR_APPLE_DOUBLE, "where macOS keeps another file's attributes; add \"[.]_.*\" to "
                          "filterOptions.excludes"},
    };
    for (size_t i = 0; i < MR_COUNT(others); i++)
        if (mr_str_starts_with(bytes, others[i].start))
            return mr_fail(err, MR_ERR_DOCUMENT, "the file is %s", others[i].kind);
    return MR_OK;
}

mr_status mr_encoding_check_nul(mr_str text, mr_error *err)
{
    if (!memchr(text.ptr, '\0', text.len))
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT,
                   "the text holds NUL bytes; if the file is UTF-16, set encoding to utf-16le or "
                   "utf-16be");
}
