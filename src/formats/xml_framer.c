/*
 * Framing XML. Around the records it follows every tag. Inside one it looks only for tags of the
 * record's own name, and for comments, CDATA and instructions, the only places where a `<` starts
 * no tag; so a record that is malformed within still ends where it should.
 */
#include "formats/xml_framer.h"

#include "formats/encoding.h"
#include "millrace/simd.h"
#include "millrace/text.h"

enum {
    LONGEST_NAME = 1024,
    LOOKAHEAD = LONGEST_NAME + 4, /* Enough to tell what a `<` starts. */
};

static uint64_t count_lines(mr_str text)
{
    uint64_t lines = 0;
    for (size_t at = 0; at < text.len; at += MR_BLOCK_SIZE)
        lines += (uint64_t)__builtin_popcount(
            mr_block_equal(mr_block_load(text.ptr + at, text.ptr + text.len), '\n'));
    return lines;
}

static mr_str ahead(const mr_xml_framer *f)
{
    mr_str window = mr_input_window(f->input);
    return (mr_str){window.ptr + f->at, window.len - f->at};
}

static void drop_scanned(mr_xml_framer *f)
{
    f->line += count_lines((mr_str){mr_input_window(f->input).ptr, f->at});
    mr_input_consume(f->input, f->at);
    f->at = 0;
}

static bool is_too_long(const mr_xml_framer *f)
{
    return !f->is_keeping || f->at > (size_t)f->limits->max_record_bytes;
}

/* Has `count` bytes ahead, unless the input ends. Lets go of what cannot or need not be kept. */
static mr_status want(mr_xml_framer *f, size_t count, mr_error *err)
{
    if (MR_LIKELY(ahead(f).len >= count))
        return MR_OK;
    if (is_too_long(f)) {
        f->is_keeping = false;
        drop_scanned(f);
    }
    return mr_input_want(f->input, f->at + count, err);
}

static mr_status need(mr_xml_framer *f, size_t count, const char *inside, mr_error *err)
{
    MR_TRY(want(f, count, err));
    return ahead(f).len >= count ? MR_OK
                                 : mr_fail(err, MR_ERR_DOCUMENT, "the file ends inside %s", inside);
}

static mr_status skip_past(mr_xml_framer *f, mr_str terminator, const char *inside, mr_error *err)
{
    for (;;) {
        MR_TRY(need(f, terminator.len, inside, err));
        mr_str text = ahead(f);
        const char *found = memmem(text.ptr, text.len, terminator.ptr, terminator.len);
        f->at +=
            found ? (size_t)(found - text.ptr) + terminator.len : text.len - terminator.len + 1;
        if (found)
            return MR_OK;
    }
}

/* At a `<`: passes a comment, CDATA section or processing instruction, if it starts one. */
static mr_status skip_section(mr_xml_framer *f, bool *skipped, mr_error *err)
{
    static const struct {
        const char *start, *end, *name;
    } sections[] = {{"<!--", "-->", "a comment"},
                    {"<![CDATA[", "]]>", "a CDATA section"},
                    {"<?", "?>", "a processing instruction"}};
    mr_str text = ahead(f);
    *skipped = false;
    for (size_t i = 0; i < MR_COUNT(sections); i++) {
        if (mr_str_starts_with(text, mr_str_from(sections[i].start))) {
            *skipped = true;
            f->at += strlen(sections[i].start);
            return skip_past(f, mr_str_from(sections[i].end), sections[i].name, err);
        }
    }
    return MR_OK;
}

/* Passes a tag's `>`. One that lacks it ends before the next `<`, for the parser to refuse. */
static mr_status skip_tag(mr_xml_framer *f, bool *is_empty, mr_error *err)
{
    char quote = 0;
    char previous = 0;
    for (f->at++;; f->at++) {
        MR_TRY(need(f, 1, "a tag", err));
        char c = *ahead(f).ptr;
        if (c == '<' || (c == '>' && !quote)) {
            f->at += c == '>';
            *is_empty = previous == '/';
            return MR_OK;
        }
        if (c == quote || (!quote && (c == '"' || c == '\'')))
            quote = (char)(quote ^ c);
        previous = c;
    }
}

/* Of the tag that starts `text`. */
static mr_str tag_name(mr_str text)
{
    const char *end = text.ptr + MIN(text.len, LOOKAHEAD);
    const char *start = text.ptr + 1 + (text.len > 1 && text.ptr[1] == '/');
    const char *p = start;
    while (p < end && (uint8_t)*p > ' ' && *p != '>' && *p != '/' && *p != '<')
        p++;
    return mr_str_between(start, p);
}

/* The offset of the first `<` that may matter inside a record, or of the last two bytes. */
static size_t next_candidate(mr_str text, char initial)
{
    const char *end = text.ptr + text.len;
    for (const char *p = text.ptr; p + 2 < end; p += MR_BLOCK_SIZE) {
        mr_block second = mr_block_load(p + 1, end);
        uint32_t follows =
            MR_BLOCK_WHERE(second, c, (c == '!') | (c == '?') | (c == (uint8_t)initial)) |
            (mr_block_equal(second, '/') & mr_block_equal(mr_block_load(p + 2, end), initial));
        uint32_t found = mr_block_equal(mr_block_load(p, end), '<') & follows;
        if (found)
            return (size_t)(p - text.ptr) + mr_mask_first(found);
    }
    return text.len - 2;
}

/* From a record's start tag to the end of its end tag. */
static mr_status skip_record(mr_xml_framer *f, mr_str name, mr_error *err)
{
    size_t depth = 0;
    do {
        MR_TRY(need(f, 3, "this record, which is cut short or lacks its end tag", err));
        f->at += next_candidate(ahead(f), name.ptr[0]);
        MR_TRY(want(f, LOOKAHEAD, err));
        mr_str text = ahead(f);
        bool is_done = false;
        if (text.ptr[0] == '<' && mr_str_equal(tag_name(text), name)) {
            bool is_end = text.ptr[1] == '/';
            MR_TRY(skip_tag(f, &is_done, err));
            depth = is_end ? depth - 1 : depth + !is_done;
            continue;
        }
        MR_TRY(skip_section(f, &is_done, err));
        f->at += !is_done;
    } while (depth > 0);
    return MR_OK;
}

static mr_status keep_doctype(mr_xml_framer *f, mr_error *err)
{
    f->is_keeping = true;
    for (bool in_subset = false, skipped;;) {
        MR_TRY(want(f, LOOKAHEAD, err));
        MR_TRY(skip_section(f, &skipped, err));
        if (skipped)
            continue;
        MR_TRY(need(f, 1, "its DOCTYPE", err));
        char c = *ahead(f).ptr;
        f->at++;
        if (c == '>' && !in_subset)
            break;
        if (c == '"' || c == '\'')
            MR_TRY(skip_past(f, (mr_str){&c, 1}, "its DOCTYPE", err));
        in_subset = c == '[' || (in_subset && c != ']');
    }
    if (is_too_long(f))
        return mr_fail_too_long(f->limits, err);
    mr_buf_append(&f->doctype, (mr_str){mr_input_window(f->input).ptr, f->at});
    return MR_OK;
}

static mr_str open_element(const mr_xml_framer *f)
{
    mr_str path = mr_buf_str(&f->path);
    return mr_str_between((const char *)memrchr(path.ptr, '/', path.len) + 1, path.ptr + path.len);
}

static void leave_element(mr_xml_framer *f)
{
    f->path.len -= open_element(f).len + 1;
    f->depth--;
}

static mr_status enter_element(mr_xml_framer *f, mr_str name, mr_error *err)
{
    if (name.len == 0 || name.len > LONGEST_NAME)
        return mr_fail(err, MR_ERR_DOCUMENT, "invalid XML: expected a tag at '%s'",
                       mr_text_excerpt(ahead(f)).text);
    if (++f->depth > (size_t)f->limits->max_depth)
        return mr_fail(err, MR_ERR_DOCUMENT, "XML is nested more than %zu deep (limits.maxDepth)",
                       f->depth - 1);
    f->has_root = true;
    mr_buf_put(&f->path, '/');
    mr_buf_append(&f->path, name);
    if (!f->near_miss.len && !mr_str_starts_with(f->record_path, mr_buf_str(&f->path)))
        mr_buf_append(&f->near_miss, mr_buf_str(&f->path));
    return MR_OK;
}

static mr_status pass_end_tag(mr_xml_framer *f, mr_error *err)
{
    mr_str name = tag_name(ahead(f));
    if (f->depth == 0)
        return mr_fail(err, MR_ERR_DOCUMENT, "invalid XML: </%s> closes no element",
                       mr_text_excerpt(name).text);
    if (!mr_str_equal(name, open_element(f)))
        return mr_fail(err, MR_ERR_DOCUMENT, "invalid XML: expected </%s>, found </%s>",
                       mr_text_excerpt(open_element(f)).text, mr_text_excerpt(name).text);
    leave_element(f);
    return skip_tag(f, &(bool){false}, err);
}

/* At a `<` between records: passes the markup, or all of the record that it starts. */
static mr_status pass_markup(mr_xml_framer *f, bool *is_record, mr_error *err)
{
    bool is_done;
    MR_TRY(skip_section(f, &is_done, err));
    if (is_done)
        return MR_OK;
    if (mr_str_starts_with(ahead(f), MR_STR("<!DOCTYPE")) && !f->has_root && !f->doctype.len)
        return keep_doctype(f, err);
    if (mr_str_starts_with(ahead(f), MR_STR("</")))
        return pass_end_tag(f, err);

    MR_TRY(enter_element(f, tag_name(ahead(f)), err));
    f->is_keeping = *is_record = mr_str_equal(mr_buf_str(&f->path), f->record_path);
    MR_TRY(*is_record ? skip_record(f, open_element(f), err) : skip_tag(f, &is_done, err));
    if (*is_record || is_done)
        leave_element(f);
    return MR_OK;
}

/* Leaves the window starting with a `<`, or empty at the end. */
static mr_status skip_text(mr_xml_framer *f, mr_error *err)
{
    for (f->is_keeping = false;;) {
        MR_TRY(want(f, LOOKAHEAD, err));
        mr_str text = ahead(f);
        const char *markup = memchr(text.ptr, '<', text.len);
        mr_str before = markup ? mr_str_between(text.ptr, markup) : text;
        if (!f->has_root)
            MR_TRY(mr_encoding_check_nul((mr_str){text.ptr, MIN(text.len, 4)}, err));
        mr_str stray = f->depth ? MR_STR_NONE : mr_text_trim(before);
        f->at += stray.len ? (size_t)(stray.ptr - text.ptr) : before.len;
        drop_scanned(f);
        if (stray.len)
            return mr_fail(err, MR_ERR_DOCUMENT, "invalid XML: text outside the root element: '%s'",
                           mr_text_excerpt(stray).text);
        if (markup || text.len == 0)
            return want(f, LOOKAHEAD, err);
    }
}

static mr_status check_end(const mr_xml_framer *f, mr_error *err)
{
    if (f->depth)
        return mr_fail(err, MR_ERR_DOCUMENT, "the file ends before </%s>; it may be cut short",
                       mr_text_excerpt(open_element(f)).text);
    return f->has_root ? MR_OK : mr_fail(err, MR_ERR_DOCUMENT, "the file has no XML element");
}

mr_status mr_xml_next_record(mr_xml_framer *f, mr_xml_frame *frame, mr_record *record,
                             mr_error *err)
{
    for (bool is_record = false; !is_record;) {
        mr_status status = skip_text(f, err);
        *record = (mr_record){.line = f->line};
        MR_TRY(status);
        if (ahead(f).len == 0) {
            *frame = MR_XML_END;
            return check_end(f, err);
        }
        MR_TRY(pass_markup(f, &is_record, err));
    }
    *frame = is_too_long(f) ? MR_XML_TOO_LONG : MR_XML_RECORD;
    if (*frame == MR_XML_RECORD)
        record->bytes = (mr_str){mr_input_window(f->input).ptr, f->at};
    return MR_OK;
}

void mr_xml_framer_clear(mr_xml_framer *framer)
{
    mr_buf_free(&framer->doctype);
    mr_buf_free(&framer->near_miss);
    mr_buf_free(&framer->path);
}
