/* E-mail and mailboxes, through GMime: the headers, the body, then each attachment. */
#include <gmime/gmime.h>

#include "extract/extract.h"

static void release(void *variable)
{
    g_clear_object((GObject **)variable);
}

#define OWNED __attribute__((cleanup(release)))

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* An inner message's metadata is not recorded, so its main headers go into the text. */
static void put_header(mr_extraction *job, const char *name, const char *value)
{
    mr_put_metadata(job, name, mr_str_from(value));
    if (job->nesting && value) {
        g_autofree char *valid = g_utf8_make_valid(value, -1);
        mr_put_block(job, mr_str_from(valid));
    }
}

static void put_addresses(mr_extraction *job, InternetAddressList *list, const char *name)
{
    for (int i = 0; i < internet_address_list_length(list); i++) {
        InternetAddress *address = internet_address_list_get_address(list, i);
        g_autofree char *text = internet_address_to_string(address, NULL, FALSE);
        put_header(job, name, text);
        if (!g_str_equal(name, "Message-From"))
            continue;
        mr_put_metadata(job, "dc:creator", mr_str_from(text));
        mr_put_metadata(job, "Message:From-Name", mr_str_from(internet_address_get_name(address)));
        if (INTERNET_ADDRESS_IS_MAILBOX(address))
            mr_put_metadata(
                job, "Message:From-Email",
                mr_str_from(internet_address_mailbox_get_addr(INTERNET_ADDRESS_MAILBOX(address))));
    }
}

static void put_headers(mr_extraction *job, GMimeMessage *message)
{
    put_header(job, "dc:title", g_mime_message_get_subject(message));
    mr_put_metadata(job, "dc:subject", mr_str_from(g_mime_message_get_subject(message)));
    put_addresses(job, g_mime_message_get_from(message), "Message-From");
    if (!internet_address_list_length(g_mime_message_get_from(message)))
        put_header(job, "dc:creator", g_mime_object_get_header(GMIME_OBJECT(message), "From"));
    put_addresses(job, g_mime_message_get_to(message), "Message-To");
    put_addresses(job, g_mime_message_get_cc(message), "Message-Cc");
    put_addresses(job, g_mime_message_get_bcc(message), "Message-Bcc");
    mr_put_instant(job, "dcterms:created", g_mime_message_get_date(message));
    static const char *const threading[] = {"Message-ID", "In-Reply-To", "References", "List-Id"};
    for (size_t i = 0; i < MR_COUNT(threading); i++) {
        g_autofree char *name = g_strconcat("Message:Raw-Header:", threading[i], NULL);
        mr_put_metadata(job, name,
                        mr_str_from(g_mime_object_get_header(GMIME_OBJECT(message), threading[i])));
    }
}

static mr_str bytes_of(GMimeStream *memory)
{
    GByteArray *array = g_mime_stream_mem_get_byte_array(GMIME_STREAM_MEM(memory));
    return (mr_str){array->len ? (const char *)array->data : "", array->len};
}

static mr_status read_leaf(mr_extraction *job, GMimeObject *part, mr_error *err)
{
    g_autofree char *written =
        g_mime_content_type_get_mime_type(g_mime_object_get_content_type(part));
    g_autofree char *type = g_ascii_strdown(written, -1);
    if (g_str_has_suffix(type, "pkcs7-mime"))
        return mr_fail(err, MR_ERR_DOCUMENT, "the message is encrypted or sealed (S/MIME)");
    if (g_str_has_suffix(type, "-signature"))
        return MR_OK;
    OWNED GMimeStream *decoded = g_mime_stream_mem_new();
    mr_file file = {.name = "",
                    .type = type,
                    .charset = or_empty(g_mime_object_get_content_type_parameter(part, "charset"))};
    if (GMIME_IS_MESSAGE_PART(part)) {
        GMimeMessage *inner = g_mime_message_part_get_message(GMIME_MESSAGE_PART(part));
        if (inner)
            g_mime_object_write_to_stream(GMIME_OBJECT(inner), NULL, decoded);
        file.type = "message/rfc822";
    } else if (GMIME_IS_PART(part) && g_mime_part_get_content(GMIME_PART(part))) {
        g_mime_data_wrapper_write_to_stream(g_mime_part_get_content(GMIME_PART(part)), decoded);
        file.name = or_empty(g_mime_part_get_filename(GMIME_PART(part)));
    }
    file.bytes = bytes_of(decoded);
    file.is_declared_text = !*file.name && g_str_equal(type, "text/plain");
    return mr_extract_excuse(job, *file.name ? file.name : type, mr_extract_inner(job, &file, err),
                             err);
}

/* NOLINTNEXTLINE(misc-no-recursion): GMime bounds the depth. */
static mr_status read_part(mr_extraction *job, GMimeObject *part, mr_error *err)
{
    if (GMIME_IS_MULTIPART_ENCRYPTED(part))
        return mr_fail(err, MR_ERR_DOCUMENT, "the message is encrypted (PGP)");
    if (!GMIME_IS_MULTIPART(part))
        return read_leaf(job, part, err);
    GMimeMultipart *parts = GMIME_MULTIPART(part);
    int count = g_mime_multipart_get_count(parts);
    /* Alternatives say the same thing, and the richest comes last. */
    bool wants_one = g_mime_content_type_is_type(g_mime_object_get_content_type(part), "multipart",
                                                 "alternative");
    size_t before = job->text.len;
    for (int i = 0; i < count && !(wants_one && job->text.len > before); i++)
        MR_TRY(
            read_part(job, g_mime_multipart_get_part(parts, wants_one ? count - 1 - i : i), err));
    if (count == 0) /* Its boundary is wrong, so all that it has comes before the first part. */
        return mr_extract_inner(
            job, &(mr_file){mr_str_from(g_mime_multipart_get_prologue(parts)), "", "", "", true},
            err);
    return MR_OK;
}

static mr_status read_message(mr_extraction *job, GMimeMessage *message, mr_error *err)
{
    if (!message)
        return mr_fail(err, MR_ERR_DOCUMENT, "the message has no headers");
    put_headers(job, message);
    GMimeObject *body = g_mime_message_get_mime_part(message);
    if (!body)
        return MR_OK;
    MR_TRY(read_part(job, body, err));
    if (GMIME_IS_MULTIPART(body) && g_mime_multipart_get_count(GMIME_MULTIPART(body)) &&
        !GMIME_MULTIPART(body)->write_end_boundary)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "the message is truncated: its last part has no closing boundary");
    return MR_OK;
}

static GMimeParser *open_parser(mr_str bytes)
{
    static bool is_ready;
    if (!is_ready)
        g_mime_init();
    is_ready = true;
    size_t mark = mr_str_starts_with(bytes, MR_STR("\uFEFF")) ? 3 : 0;
    OWNED GMimeStream *stream =
        g_mime_stream_mem_new_with_buffer(bytes.ptr + mark, bytes.len - mark);
    return g_mime_parser_new_with_stream(stream);
}

/* GMime would take all of such a message for its headers, and find no text. */
static mr_status check_line_ends(mr_str bytes, mr_error *err)
{
    const char *first = memchr(bytes.ptr, '\r', bytes.len);
    size_t at = first ? (size_t)(first - bytes.ptr) : bytes.len;
    if (at + 1 >= bytes.len || bytes.ptr[at + 1] == '\n' || memchr(bytes.ptr, '\n', at))
        return MR_OK;
    return mr_fail(err, MR_ERR_DOCUMENT, "the message's lines end with CR alone, not CR LF or LF");
}

mr_status mr_read_mail(mr_extraction *job, const mr_file *file, mr_error *err)
{
    if (!mr_extract_accept(job, "message/rfc822"))
        return MR_OK;
    MR_TRY(check_line_ends(file->bytes, err));
    OWNED GMimeParser *parser = open_parser(file->bytes);
    OWNED GMimeMessage *message = g_mime_parser_construct_message(parser, NULL);
    return read_message(job, message, err);
}

mr_status mr_read_mailbox(mr_extraction *job, const mr_file *file, mr_error *err)
{
    if (!mr_extract_accept(job, "application/mbox"))
        return MR_OK;
    OWNED GMimeParser *parser = open_parser(file->bytes);
    g_mime_parser_set_format(parser, GMIME_FORMAT_MBOX);
    for (size_t number = 1; !g_mime_parser_eos(parser); number++) {
        OWNED GMimeMessage *message = g_mime_parser_construct_message(parser, NULL);
        if (!message)
            return mr_fail(err, MR_ERR_DOCUMENT, "message %zu of the mailbox has no headers",
                           number);
        job->nesting++;
        mr_status status = read_message(job, message, err);
        job->nesting--;
        g_autofree char *name = g_strdup_printf("message %zu", number);
        MR_TRY(mr_extract_excuse(job, name, status, err));
    }
    return MR_OK;
}
