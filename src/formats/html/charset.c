/* Finding the encoding of an HTML page, and converting from it. */
#include "formats/html/charset.h"

#include <glib.h>
#include <unicode/ucnv.h>

#include "formats/encoding.h"
#include "formats/html/content.h"
#include "millrace/text.h"

enum {
    DECLARATION_WITHIN = 5 << 10
};

bool mr_html_charset_is_known(const char *charset)
{
    UErrorCode status = U_ZERO_ERROR;
    return ucnv_countAliases(charset, &status) > 0;
}

static mr_status convert(mr_arena *arena, mr_str bytes, const char *charset, mr_str *text,
                         mr_error *err)
{
    *text = bytes;
    if (!bytes.len || (mr_encoding_is_utf8(charset) && mr_utf8_valid_prefix(bytes) == bytes.len))
        return MR_OK;
    int32_t room = (int32_t)MIN(3 * bytes.len + 1, INT32_MAX);
    char *out = mr_arena_alloc(arena, (size_t)room);
    UErrorCode status = U_ZERO_ERROR;
    int32_t length =
        ucnv_convert("UTF-8", charset, out, room, bytes.ptr, (int32_t)bytes.len, &status);
    if (U_FAILURE(status))
        return mr_fail(err, MR_ERR_DOCUMENT, "cannot convert from %s: %s", charset,
                       u_errorName(status));
    *text = (mr_str){out, (size_t)length};
    return MR_OK;
}

static const char *charset_of_meta(mr_arena *arena, const mr_html_node *meta)
{
    const char *name = mr_arena_copy(arena, mr_html_attribute_value(meta, MR_STR("charset"))).ptr;
    if (mr_str_equal_nocase(mr_html_attribute_value(meta, MR_STR("http-equiv")),
                            MR_STR("content-type"))) {
        mr_str type = mr_arena_copy(arena, mr_html_attribute_value(meta, MR_STR("content")));
        const char *parameter = strcasestr(type.ptr, "charset=");
        name = parameter ? parameter + strlen("charset=") : name;
    }
    name += strspn(name, " \"'");
    name = mr_arena_copy(arena, (mr_str){name, strcspn(name, " \"';,")}).ptr;
    /* A tag that could be read as ASCII is wrong if it claims UTF-16. */
    return *name && g_ascii_strncasecmp(name, "utf-16", 6) != 0 && mr_html_charset_is_known(name)
               ? name
               : NULL;
}

mr_status mr_html_declared_charset(mr_html_parser *parser, mr_arena *arena, mr_str bytes,
                                   const char **charset, mr_error *err)
{
    mr_str start;
    mr_html_tree tree;
    MR_TRY(convert(arena, (mr_str){bytes.ptr, MIN(bytes.len, DECLARATION_WITHIN)}, "UTF-8", &start,
                   err));
    MR_TRY(mr_html_parse(parser, start, &tree, err));
    for (const mr_html_node *node = tree.nodes; node < tree.nodes->end && !*charset; node++) {
        if (node->attribute_count && mr_str_equal(node->text, MR_STR("meta")))
            *charset = charset_of_meta(arena, node);
    }
    return MR_OK;
}

mr_status mr_html_decode(mr_html_parser *parser, mr_arena *arena, mr_str bytes, const char *charset,
                         mr_str *text, mr_error *err)
{
    UErrorCode status = U_ZERO_ERROR;
    const char *marked =
        ucnv_detectUnicodeSignature(bytes.ptr, (int32_t)MIN(bytes.len, 4), NULL, &status);
    if (marked && strcmp(marked, "UTF-7") != 0)
        charset = marked;
    if (!charset)
        MR_TRY(mr_html_declared_charset(parser, arena, bytes, &charset, err));
    return convert(arena, bytes, charset ? charset : "UTF-8", text, err);
}
