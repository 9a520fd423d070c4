#include "extract/charset.h"

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>

#include "formats/html/charset.h"

enum {
    SAMPLE = 32 << 10,
    LEAD_IN = 256,
    MERE_CHANCE = 10, /* ICU's confidence in an encoding that is only not ruled out. */
};

const char *mr_charset_of_unicode(mr_str bytes)
{
    UErrorCode status = U_ZERO_ERROR;
    const char *marked =
        ucnv_detectUnicodeSignature(bytes.ptr, (int32_t)MIN(bytes.len, 4), NULL, &status);
    if (marked && g_str_has_prefix(marked, "UTF-") && strlen(marked) <= strlen("UTF-16LE") &&
        !g_str_equal(marked, "UTF-7"))
        return marked;
    size_t length = MIN(bytes.len, LEAD_IN) & ~(size_t)1;
    size_t zeros[2] = {0};
    for (size_t i = 0; i < length; i++)
        zeros[i % 2] += bytes.ptr[i] == '\0';
    if (MAX(zeros[0], zeros[1]) * 4 <= length || MIN(zeros[0], zeros[1]) > 0)
        return NULL;
    return zeros[1] ? "UTF-16LE" : "UTF-16BE";
}

const char *mr_charset_of_xml(mr_extraction *job, mr_str bytes)
{
    const char *end = memchr(bytes.ptr, '>', MIN(bytes.len, LEAD_IN));
    if (!end || !mr_str_starts_with(bytes, MR_STR("<?xml")))
        return NULL;
    const char *found =
        strstr(mr_arena_copy(job->arena, mr_str_between(bytes.ptr, end)).ptr, "encoding");
    return found ? found + strcspn(found, "\"'") : NULL;
}

/* Files that claim the first of a pair use characters that only the second has. */
static const char *widened(const char *charset)
{
    static const char *const pairs[][2] = {
        {"ISO-8859-1", "windows-1252"}, {"US-ASCII", "windows-1252"},
        {"ascii", "windows-1252"},      {"latin1", "windows-1252"},
        {"ISO-8859-9", "windows-1254"}, {"GB2312", "GB18030"},
        {"EUC-KR", "windows-949"},      {"ks_c_5601-1987", "windows-949"},
        {"ISO-8859-8-I", "ISO-8859-8"}};
    for (size_t i = 0; i < MR_COUNT(pairs); i++) {
        if (ucnv_compareNames(charset, pairs[i][0]) == 0)
            return pairs[i][1];
    }
    return charset;
}

static const char *guess(mr_extraction *job, mr_str bytes)
{
    size_t start = 0;
    while (start < bytes.len && (uint8_t)bytes.ptr[start] < 0x80 && bytes.ptr[start] != '\x1B')
        start++;
    start -= MIN(start, LEAD_IN);
    UErrorCode status = U_ZERO_ERROR;
    UCharsetDetector *detector = ucsdet_open(&status);
    ucsdet_enableInputFilter(detector, true);
    ucsdet_setText(detector, bytes.ptr + start, (int32_t)MIN(bytes.len - start, SAMPLE), &status);
    const UCharsetMatch *match = ucsdet_detect(detector, &status);
    const char *name = match && ucsdet_getConfidence(match, &status) > MERE_CHANCE
                           ? ucsdet_getName(match, &status)
                           : "IBM";
    bool is_plausible = !g_str_has_prefix(name, "IBM") && !g_str_has_prefix(name, "UTF-16") &&
                        !g_str_has_prefix(name, "UTF-32");
    name = mr_arena_copy(job->arena, mr_str_from(is_plausible ? name : "windows-1252")).ptr;
    ucsdet_close(detector);
    return name;
}

const char *mr_charset_choose(mr_extraction *job, mr_str bytes, const char *declared)
{
    const char *marked = mr_charset_of_unicode(bytes);
    if (marked)
        return marked;
    /* Other encodings make valid UTF-8 only as ASCII, or as the escapes of ISO 2022. */
    if (mr_utf8_valid_prefix(bytes) == bytes.len && !memmem(bytes.ptr, bytes.len, "\x1B$", 2))
        return "UTF-8";
    g_autofree char *name = g_strdup(declared ? declared + strspn(declared, "\"' ") : "");
    name[strcspn(name, "\"'; ")] = '\0';
    bool is_usable =
        *name && mr_html_charset_is_known(name) && g_ascii_strncasecmp(name, "UTF", 3) != 0;
    return widened(is_usable ? mr_arena_copy(job->arena, mr_str_from(name)).ptr
                             : guess(job, bytes));
}

mr_status mr_charset_decode(mr_extraction *job, mr_str bytes, const char *charset, mr_str *text,
                            mr_error *err)
{
    MR_TRY(mr_html_decode(job->html, job->arena, bytes, charset, text, err));
    if (mr_str_starts_with(*text, MR_STR("\uFEFF")))
        *text = (mr_str){text->ptr + 3, text->len - 3};
    return MR_OK;
}

mr_status mr_charset_read(mr_extraction *job, const mr_file *file, const char *type,
                          const char *declared, mr_str *text, mr_error *err)
{
    const char *charset =
        mr_charset_choose(job, file->bytes, *file->charset ? file->charset : declared);
    *text = MR_STR("");
    mr_put_metadata(job, "Content-Encoding", mr_str_from(charset));
    if (!mr_extract_accept(job, mr_arena_printf(job->arena, "%s; charset=%s", type, charset).ptr))
        return MR_OK;
    return mr_charset_decode(job, file->bytes, charset, text, err);
}

mr_status mr_read_plain(mr_extraction *job, const mr_file *file, mr_error *err)
{
    mr_str text;
    MR_TRY(mr_charset_read(job, file, "text/plain", NULL, &text, err));
    mr_put_text(job, text);
    if (text.len && text.ptr[text.len - 1] != '\n')
        mr_put_text(job, MR_STR("\n"));
    return MR_OK;
}
