/* Telling a file's format from its content. */
#include <gio/gio.h>

#include "extract/charset.h"
#include "extract/extract.h"

enum {
    SAMPLE = 4096,
    PDF_HEADER_WITHIN = 1024,
};

#define MAGIC(bytes)                                                                               \
    {                                                                                              \
        bytes, sizeof(bytes) - 1                                                                   \
    }

static const struct {
    size_t offset;
    mr_str magic;
    mr_reader *read;
} signatures[] = {
    {0, MAGIC("%PDF-"), mr_read_pdf},
    {0, MAGIC("PK\3\4"), mr_read_zip},
    {0, MAGIC("PK\5\6"), mr_read_zip},
    {0, MAGIC("{\\rtf"), mr_read_rtf},
    {0, MAGIC(MR_COMPOUND_MAGIC), mr_read_compound},
    {0, MAGIC("\x1F\x8B"), mr_read_compressed},
    {0,
     MAGIC("\xFD"
           "7zXZ\0"),
     mr_read_compressed},
    {0, MAGIC("\x28\xB5\x2F\xFD"), mr_read_compressed},
    {4, MAGIC("1AY&SY"), mr_read_compressed},
    {0, MAGIC("7z\xBC\xAF\x27\x1C"), mr_read_archive},
    {257, MAGIC("ustar\0"), mr_read_archive},
    {257, MAGIC("ustar  \0"), mr_read_archive},
};

static bool contains(mr_str bytes, mr_str part)
{
    return memmem(bytes.ptr, bytes.len, part.ptr, part.len);
}

static bool matches(GRegex **compiled, const char *pattern, mr_str sample)
{
    if (!*compiled)
        *compiled = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOTALL,
                                G_REGEX_MATCH_ANCHORED, NULL);
    return g_regex_match_full(*compiled, sample.ptr, (gssize)sample.len, 0, 0, NULL, NULL);
}

/* Headers from the first line on, of which enough are those of a message. */
static bool starts_as_mail(mr_str sample)
{
    static const char *const names[] = {"from",
                                        "to",
                                        "cc",
                                        "subject",
                                        "date",
                                        "received",
                                        "message-id",
                                        "mime-version",
                                        "return-path",
                                        "delivered-to",
                                        "reply-to",
                                        "dkim-signature",
                                        "content-type",
                                        "content-transfer-encoding",
                                        NULL};
    g_autofree char *text = g_ascii_strdown(sample.ptr, (gssize)sample.len);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    int known = 0;
    bool has_address = false;
    for (char **line = lines; *line && **line && **line != '\r'; line++) {
        has_address |= strchr(*line, '@') || g_str_has_prefix(*line, "mime-version:") ||
                       g_str_has_prefix(*line, "received:");
        if (line != lines && (**line == ' ' || **line == '\t'))
            continue;
        char *end = *line + strcspn(*line, ": ");
        if (*end != ':')
            break;
        *end = '\0';
        known += g_strv_contains(names, *line);
    }
    return known >= 2 && has_address;
}

static bool starts_as_mailbox(mr_str sample)
{
    const char *end = memchr(sample.ptr, '\n', sample.len);
    static GRegex *postmark;
    return end && mr_str_starts_with(sample, MR_STR("From ")) &&
           (starts_as_mail(mr_str_between(end + 1, sample.ptr + sample.len)) ||
            matches(&postmark, "From \\S+ [^\n]* \\d\\d:\\d\\d[^\n]*\n[\\w-]+:", sample));
}

/* `suffixes` has a space after each. */
static bool is_hinted(const mr_file *file, const char *type, const char *suffixes)
{
    const char *dot = strrchr(file->name, '.');
    g_autofree char *suffix = g_strconcat(dot ? dot : "/", " ", NULL);
    return g_ascii_strncasecmp(file->type, type, strlen(type)) == 0 ||
           (!g_str_has_prefix(file->type, "text/") && strcasestr(suffixes, suffix));
}

/* XML needs no declaration, but much that starts with a tag is not XML. */
static mr_status read_tagged(mr_extraction *job, const mr_file *file, mr_error *err)
{
    static GRegex *tag;
    size_t text_before = job->text.len;
    size_t metadata_before = job->metadata.count;
    bool is_html = matches(
        &tag, "\\s*<(div|p|table|h[1-6]|span|a|ul|ol|br|b|i|font|center|img)[\\s>]", file->bytes);
    if (is_html)
        return mr_read_html(job, file, err);
    mr_status status = mr_read_xml(job, file, err);
    if (status != MR_ERR_DOCUMENT || mr_xml_parser_met_limit(job->xml))
        return status;
    job->text.len = text_before;
    job->metadata.count = metadata_before;
    return mr_read_plain(job, file, err);
}

#define PROLOG "(\\s|<\\?.*?\\?>|<!--.*?-->)*+"

static mr_reader *text_reader(const mr_file *file, mr_str sample)
{
    static GRegex *page, *declared, *tagged;
    if (is_hinted(file, "text/markdown", ".md .markdown .mdx "))
        return mr_read_plain;
    /* A message says what each of its parts is, and a part may quote anything. */
    if (file->is_declared_text)
        return mr_read_plain;
    if (matches(&page,
                PROLOG
                "<(!doctype\\s+html|(html|head|body|title|meta|script|style|frameset)[\\s>])",
                sample))
        return mr_read_html;
    if (starts_as_mailbox(sample))
        return mr_read_mailbox;
    if (starts_as_mail(sample) || is_hinted(file, "message/rfc822", ".eml .mht .mhtml "))
        return mr_read_mail;
    if (is_hinted(file, "text/html", ".html .htm .xhtml "))
        return mr_read_html;
    if (matches(&declared, "<\\?xml\\s", sample) || is_hinted(file, "application/xml", ".xml "))
        return mr_read_xml;
    return matches(&tagged, PROLOG "<[a-z!]", sample) ? read_tagged : mr_read_plain;
}

static bool is_binary(mr_str sample)
{
    size_t controls = 0;
    for (size_t i = 0; i < sample.len; i++) {
        uint8_t byte = (uint8_t)sample.ptr[i];
        controls += byte < '\b' || (byte > '\r' && byte < ' ' && byte != '\x1B' && byte != '\x1A');
    }
    return controls > 1 + sample.len / 100 || mr_str_starts_with(sample, MR_STR("%!PS"));
}

static mr_status refuse(mr_extraction *job, const mr_file *file, mr_error *err)
{
    mr_str bytes = file->bytes;
    g_autofree char *type =
        g_content_type_guess(NULL, (const guchar *)bytes.ptr, MIN(bytes.len, SAMPLE), NULL);
    bool is_image = g_str_has_prefix(type, "image/");
    bool is_media = is_image || g_str_has_prefix(type, "audio/") ||
                    g_str_has_prefix(type, "video/") || g_str_has_prefix(type, "font/") ||
                    g_str_has_prefix(file->type, "image/");
    if ((job->nesting && is_media) || g_strv_contains(job->ignored_types, type)) {
        mr_extract_accept(job, type);
        return MR_OK;
    }
    return mr_fail(err, MR_ERR_DOCUMENT, "its format (%s) is not supported%s", type,
                   is_image ? "; ApplyOCR reads images" : "");
}

/* Word's has 162 bytes, and Excel's and PowerPoint's 165: their user's name, twice. */
static bool is_lock_file(const mr_file *file)
{
    g_autofree char *name = g_path_get_basename(file->name);
    return g_str_has_prefix(name, "~$") && (file->bytes.len == 162 || file->bytes.len == 165);
}

mr_status mr_extract(mr_extraction *job, const mr_file *file, mr_error *err)
{
    mr_str bytes = file->bytes;
    if (!bytes.len)
        return job->nesting ? MR_OK : mr_fail(err, MR_ERR_DOCUMENT, "the file is empty");
    if (is_lock_file(file))
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "it is the lock file of a document that is open in Office; add "
                       "\"~[$].*\" to filterOptions.excludes");
    for (size_t i = 0; i < MR_COUNT(signatures); i++) {
        size_t offset = MIN(signatures[i].offset, bytes.len);
        if (mr_str_starts_with((mr_str){bytes.ptr + offset, bytes.len - offset},
                               signatures[i].magic))
            return signatures[i].read(job, file, err);
    }
    /* A PDF may start after some rubbish, and a text may mention how one starts. */
    mr_str tail = {bytes.ptr + bytes.len - MIN(bytes.len, SAMPLE), MIN(bytes.len, SAMPLE)};
    if (contains((mr_str){bytes.ptr, MIN(bytes.len, PDF_HEADER_WITHIN)}, MR_STR("%PDF-")) &&
        contains(tail, MR_STR("startxref")) &&
        !starts_as_mail((mr_str){bytes.ptr, MIN(bytes.len, SAMPLE)}))
        return mr_read_pdf(job, file, err);

    mr_str sample = {bytes.ptr, MIN(bytes.len, 4 * (size_t)SAMPLE)};
    const char *wide = mr_charset_of_unicode(sample);
    if (wide)
        MR_TRY(mr_charset_decode(job, sample, wide, &sample, err));
    if (is_binary(sample))
        return refuse(job, file, err);
    return text_reader(file, sample)(job, file, err);
}

bool mr_extract_accept(mr_extraction *job, const char *type)
{
    mr_put_metadata(job, "Content-Type", mr_str_from(type));
    g_autofree char *bare = g_strndup(type, strcspn(type, ";"));
    return !g_strv_contains(job->ignored_types, bare);
}
