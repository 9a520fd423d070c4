/* PDF, through poppler's programs. One run of pdftotext gives the metadata and the text. */
#include "formats/pdf.h"
#include "extract/extract.h"
#include "formats/html/content.h"
#include "stages/extraction/protocol.h"

#define BODY_START "<pre>\n"
#define BODY_END "</pre>\n</body>\n</html>\n"

typedef struct {
    mr_extraction *job;
    mr_buf head; /* The output before the text. */
    mr_buf held; /* The last of the text so far, which may turn out to be BODY_END. */
    bool in_body;
    size_t pages;
} reading;

/* A form feed ends each page. Ligatures become letters, or their words could not be found. */
static const char *put_body(reading *self, const char *p, const char *end)
{
    static const char *const ligatures[] = {"ff", "fi", "fl", "ffi", "ffl", "st", "st"};
    const char *start = p;
    for (; p < end; p++) {
        bool is_ligature =
            *p == '\xEF' && p[1] == '\xAC' && (uint8_t)p[2] - 0x80U < MR_COUNT(ligatures);
        if (*p != '\f' && !is_ligature)
            continue;
        mr_put_text(self->job, mr_str_between(start, p));
        if (is_ligature) {
            p += 2;
            mr_put_text(self->job, mr_str_from(ligatures[(uint8_t)*p - 0x80]));
        } else {
            self->pages++;
        }
        start = p + 1;
    }
    mr_put_text(self->job, mr_str_between(start, p));
    return p;
}

static mr_status take_output(void *context, mr_str bytes, mr_error *err)
{
    reading *self = context;
    mr_buf *held = &self->held;
    mr_buf_append(held, bytes);
    const char *p = held->data;
    const char *end = p + held->len;
    if (!self->in_body) {
        const char *mark = memmem(p, held->len, BODY_START, strlen(BODY_START));
        if (!mark)
            return MR_OK;
        mr_buf_append(&self->head, mr_str_between(p, mark));
        self->in_body = true;
        p = mark + strlen(BODY_START);
    }
    if ((size_t)(end - p) > strlen(BODY_END))
        p = put_body(self, p, end - strlen(BODY_END));
    held->len = (size_t)(end - p);
    memmove(held->data, p, held->len);
    return MR_OK;
}

static mr_status put_properties(mr_extraction *job, mr_str head, mr_error *err)
{
    static const struct {
        const char *tag, *name;
        void (*put)(mr_extraction *, const char *, mr_str);
    } properties[] = {
        {"Author", "dc:creator", mr_put_metadata},
        {"Subject", "dc:subject", mr_put_metadata},
        {"Keywords", "dc:subject", mr_put_metadata},
        {"Keywords", "meta:keyword", mr_put_metadata},
        {"Creator", "xmp:CreatorTool", mr_put_metadata},
        {"Producer", "pdf:producer", mr_put_metadata},
        {"CreationDate", "dcterms:created", mr_put_date},
        {"ModDate", "dcterms:modified", mr_put_date},
    };
    g_autofree char *valid = g_utf8_make_valid(head.ptr, (gssize)head.len);
    mr_html_tree tree;
    MR_TRY(mr_html_parse(job->html, mr_str_from(valid), &tree, err));
    for (const mr_html_node *node = tree.nodes + 1; node < tree.nodes->end; node++) {
        if (node->kind == MR_HTML_TEXT && mr_str_equal(node->parent->text, MR_STR("title")))
            mr_put_metadata(job, "dc:title", node->text);
        for (size_t i = 0; node->attribute_count && i < MR_COUNT(properties); i++) {
            if (mr_str_equal(mr_html_attribute_value(node, MR_STR("name")),
                             mr_str_from(properties[i].tag)))
                properties[i].put(job, properties[i].name,
                                  mr_html_attribute_value(node, MR_STR("content")));
        }
    }
    return MR_OK;
}

static bool mentions(const mr_file *file, const char *text)
{
    return memmem(file->bytes.ptr, file->bytes.len, text, strlen(text));
}

static mr_status run(const mr_extraction *job, const mr_file *file, mr_process_spec spec,
                     mr_buf *output, mr_error *err)
{
    spec.input = file->bytes;
    spec.memory_limit = job->memory_limit;
    spec.reply_limit = (size_t)job->memory_limit / MR_EXTRACT_MEMORY_PER_BYTE;
    return mr_pdf_run(&spec, output, err);
}

static mr_status read_attachment(mr_extraction *job, const mr_file *file, size_t number,
                                 const char *name, mr_error *err)
{
    const char *arguments[] = {
        "pdfdetach",  "-save", mr_arena_printf(job->arena, "%zu", number).ptr, "-o", "/dev/stdout",
        "/dev/stdin", NULL};
    mr_buf bytes = {0};
    mr_status status = run(job, file, (mr_process_spec){arguments}, &bytes, err);
    if (status == MR_OK)
        status = mr_extract_unpack(job, bytes.len, err);
    if (status == MR_OK)
        status = mr_extract_inner(job, &(mr_file){mr_buf_str(&bytes), name, "", ""}, err);
    mr_buf_free(&bytes);
    return mr_extract_excuse(job, name, status, err);
}

/* The list is a count, then "NUMBER: NAME" for each. */
static mr_status read_attachments(mr_extraction *job, const mr_file *file, mr_error *err)
{
    const char *arguments[] = {"pdfdetach", "-list", "-enc", "UTF-8", "/dev/stdin", NULL};
    mr_buf list = {0};
    mr_status status = run(job, file, (mr_process_spec){arguments}, &list, err);
    mr_buf_put(&list, '\0');
    g_auto(GStrv) lines = g_strsplit(list.data, "\n", -1);
    size_t count = g_ascii_strtoull(list.data, NULL, 10);
    mr_buf_free(&list);
    for (size_t i = 1; status == MR_OK && i <= count && lines[i - 1] && lines[i]; i++)
        status = read_attachment(job, file, i, lines[i] + strspn(lines[i], "0123456789: "), err);
    return mr_extract_excuse(job, "attachments", status, err);
}

static mr_status note_complaint(void *first, mr_str bytes, mr_error *err)
{
    mr_excerpt *complaint = first;
    const char *found = memmem(bytes.ptr, bytes.len, "Error", strlen("Error"));
    const char *end = found ? memchr(found, '\n', (size_t)(bytes.ptr + bytes.len - found)) : NULL;
    if (found && !*complaint->text)
        *complaint = mr_text_excerpt(mr_str_between(found, end ? end : bytes.ptr + bytes.len));
    return MR_OK;
}

/* It costs another process, so it is asked for only where it would fill a gap. */
static mr_status read_xmp(mr_extraction *job, const mr_file *file, mr_error *err)
{
    bool fills_gap = (!mr_has_metadata(job, "dc:title") && mentions(file, "<dc:title")) ||
                     (!mr_has_metadata(job, "dc:creator") && mentions(file, "<dc:creator"));
    if (job->nesting || !fills_gap)
        return MR_OK;
    const char *arguments[] = {"pdfinfo", "-meta", "/dev/stdin", NULL};
    mr_buf packet = {0};
    mr_status status = run(job, file, (mr_process_spec){arguments}, &packet, err);
    mr_put_xmp(job, mr_buf_str(&packet));
    mr_buf_free(&packet);
    return status;
}

static mr_status read_pages(reading *self, const mr_file *file, mr_error *err)
{
    mr_extraction *job = self->job;
    const char *arguments[] = {"pdftotext", "-htmlmeta",  "-enc", "UTF-8", "-eol",
                               "unix",      "/dev/stdin", "-",    NULL};
    mr_excerpt complaint = {0};
    size_t before = job->text.len;
    MR_TRY(run(job, file,
               (mr_process_spec){arguments, .output = {take_output, self},
                                 .errors = {note_complaint, &complaint}},
               NULL, err));
    MR_TRY(put_properties(job, mr_buf_str(&self->head), err));
    MR_TRY(read_xmp(job, file, err));
    mr_put_metadata(job, "xmpTPg:NPages", mr_arena_printf(job->arena, "%zu", self->pages));
    MR_TRY(mr_extract_check_room(job, err));
    bool has_text =
        !mr_text_is_blank((mr_str){mr_buf_str(&job->text).ptr + before, job->text.len - before});
    if (!has_text && *complaint.text)
        return mr_fail(err, MR_ERR_DOCUMENT, "the PDF is damaged: %s", complaint.text);
    if (!has_text)
        mr_extract_warn(job, "the PDF has no text; if it is a scan, ApplyOCR can read it");
    return MR_OK;
}

mr_status mr_read_pdf(mr_extraction *job, const mr_file *file, mr_error *err)
{
    if (!mr_extract_accept(job, "application/pdf"))
        return MR_OK;
    MR_TRY(mr_pdf_check_whole(file->bytes, err));
    reading self = {job};
    mr_status status = read_pages(&self, file, err);
    mr_buf_free(&self.head);
    mr_buf_free(&self.held);
    bool has_attachments = mentions(file, "/EmbeddedFile") || mentions(file, "/Params");
    return status == MR_OK && has_attachments ? read_attachments(job, file, err) : status;
}
