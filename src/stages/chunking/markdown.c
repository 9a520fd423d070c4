/* Reads just enough of CommonMark, and GitHub's tables, to tell headings, code and prose apart. */
#include "stages/chunking/markdown.h"

#include "stages/chunking/spaces.h"

enum {
    HEADING_LEVELS = 6,
    CODE_INDENT = 4,
    SHORTEST_FENCE = 3,
    LONGEST_TITLE = 256, /* Every chunk below a heading repeats it. */
};

typedef struct {
    const char *start; /* NULL past the last line. */
    const char *next;
    size_t indent;
    mr_str text; /* Trimmed. */
} line;

typedef struct {
    mr_packer *packer;
    const char *end;
    line line;
    bool in_list; /* Where indented lines are prose, not code. */
    mr_str titles[HEADING_LEVELS];
} reader;

static line line_at(const char *start, const char *end)
{
    if (start == end)
        return (line){.next = end, .text = {end, 0}};
    const char *p = start;
    size_t indent = 0;
    for (; p < end && (*p == ' ' || *p == '\t'); p++)
        indent += *p == '\t' ? CODE_INDENT : 1;
    const char *stop = p;
    while (stop < end && *stop != '\n' && *stop != '\r')
        stop++;
    const char *next = stop + (stop < end && *stop == '\r');
    next += next < end && *next == '\n';
    return (line){start, next, indent, mr_strip_spaces(mr_str_between(p, stop))};
}

/* Moves to the next line; returns where the text of the one it left ends. */
static const char *advance(reader *r)
{
    const char *end = r->line.text.ptr + r->line.text.len;
    r->line = line_at(r->line.next, r->end);
    return end;
}

static size_t span_of(mr_str text, const char *characters)
{
    size_t length = 0;
    while (length < text.len && text.ptr[length] && strchr(characters, text.ptr[length]))
        length++;
    return length;
}

static mr_str after(mr_str text, size_t length)
{
    return (mr_str){text.ptr + length, text.len - length};
}

static size_t list_marker_length(mr_str text)
{
    size_t digits = span_of(text, "0123456789");
    bool marked = span_of(after(text, digits), digits ? ".)" : "-+*") == 1;
    return marked && span_of(after(text, digits + 1), " \t") ? digits + 1 : 0;
}

static mr_str unquoted(mr_str text)
{
    return after(text, span_of(text, "> \t"));
}

/* The backticks or tildes that open a code block, even in a quotation or a list; or nothing. */
static mr_str opening_fence(line l)
{
    mr_str text = unquoted(l.text);
    text = unquoted(after(text, list_marker_length(text)));
    size_t ticks = span_of(text, "`");
    size_t length = ticks ? ticks : span_of(text, "~");
    bool is_inline = ticks && memchr(text.ptr + ticks, '`', text.len - ticks);
    return (mr_str){text.ptr, length >= SHORTEST_FENCE && !is_inline ? length : 0};
}

/* What ends the HTML block that starts on this line, for the kinds that may hold blank lines. */
static const char *html_closer(line l)
{
    static const char *const pairs[][2] = {{"<!--", "-->"},
                                           {"<pre", "</pre>"},
                                           {"<table", "</table>"},
                                           {"<script", "</script>"},
                                           {"<style", "</style>"}};
    for (size_t i = 0; i < MR_COUNT(pairs) && span_of(l.text, "<"); i++) {
        mr_str opener = mr_str_from(pairs[i][0]);
        if (mr_str_starts_with(l.text, opener) &&
            (i == 0 || l.text.len == opener.len || span_of(after(l.text, opener.len), " \t>")))
            return pairs[i][1];
    }
    return NULL;
}

static size_t hash_level(line l)
{
    size_t level = span_of(l.text, "#");
    bool spaced = level == l.text.len || span_of(after(l.text, level), " \t");
    return l.indent < CODE_INDENT && level <= HEADING_LEVELS && spaced ? level : 0;
}

static mr_str hash_title(mr_str text)
{
    text = after(text, span_of(text, "#"));
    size_t length = text.len;
    while (length && text.ptr[length - 1] == '#')
        length--;
    bool has_closing_hashes = length && (uint8_t)text.ptr[length - 1] <= ' ';
    return mr_strip_spaces((mr_str){text.ptr, has_closing_hashes ? length : text.len});
}

static size_t underline_level(line l)
{
    if (l.indent >= CODE_INDENT || l.text.len == 0)
        return 0;
    return span_of(l.text, "=") == l.text.len ? 1 : span_of(l.text, "-") == l.text.len ? 2 : 0;
}

static bool starts_table(const reader *r)
{
    if (!memchr(r->line.text.ptr, '|', r->line.text.len))
        return false;
    mr_str rule = unquoted(line_at(r->line.next, r->end).text);
    return span_of(rule, "|-: \t") == rule.len && memchr(rule.ptr, '|', rule.len) &&
           memchr(rule.ptr, '-', rule.len);
}

static bool ends_block(line l)
{
    return l.text.len == 0 || hash_level(l) || opening_fence(l).len || html_closer(l);
}

static void start_section(reader *r, size_t level, mr_str title, mr_str source)
{
    mr_packer *packer = r->packer;
    /* A heading with nothing of its own goes with its first subsection. */
    bool is_subsection = true;
    for (size_t i = level - 1; i < HEADING_LEVELS; i++) {
        is_subsection &= !r->titles[i].ptr;
        r->titles[i] = MR_STR_NONE;
    }
    if (!packer->only_headings || !is_subsection)
        mr_pack_flush(packer);

    r->titles[level - 1] = mr_utf16_prefix(title, LONGEST_TITLE);
    mr_builder path = {packer->chunks->arena};
    for (size_t i = 0; i < level; i++) {
        if (r->titles[i].len)
            mr_builder_add_text(&path, r->titles[i]);
    }
    packer->headings = path.count ? mr_builder_array(&path) : NULL;
    mr_pack_heading(packer, source);
}

/* A block that is never closed runs to the end, which is too much to keep whole. */
static void pack_enclosed(reader *r, const char *start)
{
    if (r->line.start)
        mr_pack_whole(r->packer, mr_str_between(start, advance(r)));
    else
        mr_pack_text(r->packer, mr_str_between(start, r->end));
}

static void read_fenced_code(reader *r, mr_str fence)
{
    const char *start = r->line.start;
    size_t deepest = r->line.indent + (size_t)(fence.ptr - r->line.text.ptr) + CODE_INDENT - 1;
    bool quoted = span_of(r->line.text, ">");
    for (advance(r); r->line.start; advance(r)) {
        mr_str text = quoted ? unquoted(r->line.text) : r->line.text;
        if (r->line.indent <= deepest && text.len >= fence.len &&
            span_of(text, *fence.ptr == '`' ? "`" : "~") == text.len)
            break;
    }
    pack_enclosed(r, start);
}

static void read_html(reader *r, const char *closer)
{
    const char *start = r->line.start;
    while (r->line.start && !memmem(r->line.text.ptr, r->line.text.len, closer, strlen(closer)))
        advance(r);
    pack_enclosed(r, start);
}

static void read_indented_code(reader *r)
{
    const char *start = r->line.start;
    const char *end = advance(r);
    while (r->line.start && (r->line.text.len == 0 || r->line.indent >= CODE_INDENT)) {
        if (r->line.text.len)
            end = advance(r);
        else
            advance(r);
    }
    mr_pack_whole(r->packer, mr_str_between(start, end));
}

static void read_table(reader *r)
{
    const char *start = r->line.start;
    const char *end = advance(r);
    while (!ends_block(r->line))
        end = advance(r);
    mr_pack_whole(r->packer, mr_str_between(start, end));
}

static void read_prose(reader *r)
{
    const char *start = r->line.text.ptr;
    bool can_be_title = !r->in_list && *start != '>' && !underline_level(r->line);
    const char *end = advance(r);
    while (!ends_block(r->line) && !starts_table(r) && !list_marker_length(r->line.text)) {
        size_t level = can_be_title ? underline_level(r->line) : 0;
        if (level) {
            start_section(r, level, mr_str_between(start, end), mr_str_between(start, advance(r)));
            return;
        }
        end = advance(r);
    }
    mr_pack_text(r->packer, mr_str_between(start, end));
}

static void read_block(reader *r)
{
    line first = r->line;
    bool is_code = first.indent >= CODE_INDENT && !r->in_list;
    r->in_list = !is_code && (list_marker_length(first.text) || (r->in_list && first.indent > 0));
    if (is_code)
        read_indented_code(r);
    else if (hash_level(first))
        start_section(r, hash_level(first), hash_title(first.text),
                      mr_str_between(first.start, advance(r)));
    else if (opening_fence(first).len)
        read_fenced_code(r, opening_fence(first));
    else if (html_closer(first))
        read_html(r, html_closer(first));
    else if (starts_table(r))
        read_table(r);
    else
        read_prose(r);
}

/* Its closing dashes would otherwise make a heading of it. */
static void read_front_matter(reader *r)
{
    reader ahead = *r;
    advance(&ahead);
    if (!mr_str_equal(r->line.text, MR_STR("---")) || ahead.line.text.len == 0)
        return;
    while (ahead.line.start && !mr_str_equal(ahead.line.text, MR_STR("---")))
        advance(&ahead);
    if (!ahead.line.start)
        return;
    mr_pack_text(r->packer, mr_str_between(r->line.start, advance(&ahead)));
    *r = ahead;
}

void mr_pack_markdown(mr_packer *packer, mr_str text)
{
    if (mr_str_starts_with(text, MR_STR("\uFEFF")))
        text = after(text, strlen("\uFEFF"));
    reader r = {.packer = packer, .end = text.ptr + text.len};
    r.line = line_at(text.ptr, r.end);
    read_front_matter(&r);
    while (r.line.start) {
        if (r.line.text.len)
            read_block(&r);
        else
            advance(&r);
    }
}
