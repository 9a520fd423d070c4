/* HTML: the text that a reader sees, and the title and <meta> tags. */
#include "extract/charset.h"
#include "formats/html/charset.h"
#include "formats/html/content.h"

static bool is(const mr_html_node *node, const char *name)
{
    return node->kind == MR_HTML_ELEMENT && mr_str_equal(node->text, mr_str_from(name));
}

static void put_meta_tag(mr_extraction *job, const mr_html_node *tag)
{
    static const char *const standard[][2] = {
        {"author", "dc:creator"},   {"description", "dc:description"},
        {"keywords", "dc:subject"}, {"keywords", "meta:keyword"},
        {"subject", "dc:subject"},  {"dc.creator", "dc:creator"}};
    static const char *const reserved[] = {"content-type", "content-encoding", "dc:title", NULL};
    mr_str content = mr_html_attribute_value(tag, MR_STR("content"));
    mr_str name = mr_html_attribute_value(tag, MR_STR("name"));
    name = name.len ? name : mr_html_attribute_value(tag, MR_STR("property"));
    name = name.len ? name : mr_html_attribute_value(tag, MR_STR("http-equiv"));
    const char *lower =
        mr_arena_copy(job->arena, mr_text_lower(job->arena, mr_text_trim(name))).ptr;
    if (*lower && !g_strv_contains(reserved, lower))
        mr_put_metadata(job, lower, content);
    for (size_t i = 0; i < MR_COUNT(standard); i++) {
        if (g_str_equal(lower, standard[i][0]))
            mr_put_metadata(job, standard[i][1], content);
    }
    if (g_str_equal(lower, "article:published_time") || g_str_equal(lower, "dcterms.created"))
        mr_put_date(job, "dcterms:created", content);
}

static void put_head(mr_extraction *job, const mr_html_tree *tree)
{
    mr_buf buffer = {0};
    bool has_title = false;
    for (const mr_html_node *node = tree->nodes; node < tree->nodes->end; node++) {
        if (is(node, "svg")) {
            node = node->end - 1;
        } else if (is(node, "meta")) {
            put_meta_tag(job, node);
        } else if (is(node, "html")) {
            mr_put_metadata(job, "Content-Language", mr_html_attribute_value(node, MR_STR("lang")));
        } else if (is(node, "title") && !has_title) {
            mr_put_metadata(job, "dc:title", mr_html_text(node, &buffer));
            has_title = true;
        }
    }
    mr_buf_free(&buffer);
}

/* NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth. */
static void put_children(mr_extraction *job, const mr_html_node *parent, bool keeps_space)
{
    for (const mr_html_node *node = parent + 1; node < parent->end; node = node->end) {
        if (node->kind == MR_HTML_TEXT)
            (keeps_space ? mr_put_text : mr_put_words)(job, node->text);
        if (node->kind != MR_HTML_ELEMENT || is(node, "title") || is(node, "template") ||
            is(node, "style") || is(node, "rp"))
            continue;
        bool is_cell = is(node, "td") || is(node, "th");
        bool is_block = !is_cell && (node->traits & (MR_TAG_BLOCK | MR_TAG_BREAK) ||
                                     is(node, "summary") || is(node, "legend"));
        mr_str gap = node->traits & MR_TAG_PARTS_TEXT || is(node, "text") || is(node, "rt")
                         ? MR_STR(" ")
                         : MR_STR("");
        if (is_cell)
            mr_start_cell(job);
        else if (is_block)
            mr_end_block(job);
        mr_put_words(job, gap);
        put_children(job, node, keeps_space || node->traits & MR_TAG_KEEPS_SPACE);
        mr_put_words(job, gap);
        if (is_cell)
            mr_end_cell(job);
        else if (is_block)
            mr_end_block(job);
    }
}

/* XHTML may have <script/> or <title/>, which in HTML would swallow the rest of the page. */
static mr_str without_self_closed(mr_arena *arena, mr_str page)
{
    static const char *const swallowing[] = {"script", "title", "style", "textarea", "iframe"};
    char *copy = NULL;
    const char *end = page.ptr + page.len;
    for (const char *p = page.ptr, *close; (close = memmem(p, (size_t)(end - p), "/>", 2));
         p = close + 2) {
        const char *open = memrchr(p, '<', (size_t)(close - p));
        for (size_t i = 0; open && i < MR_COUNT(swallowing); i++) {
            mr_str tag = mr_str_between(open + 1, close);
            if (!mr_str_starts_with(tag, mr_str_from(swallowing[i])) ||
                memchr(tag.ptr, '>', tag.len))
                continue;
            copy = copy ? copy : (char *)mr_arena_copy(arena, page).ptr;
            memset(copy + (open - page.ptr), ' ', tag.len + strlen("</>"));
        }
    }
    return copy ? (mr_str){copy, page.len} : page;
}

mr_status mr_read_html(mr_extraction *job, const mr_file *file, mr_error *err)
{
    const char *declared = NULL;
    if (mr_utf8_valid_prefix(file->bytes) < file->bytes.len) {
        MR_TRY(mr_html_declared_charset(job->html, job->arena, file->bytes, &declared, err));
        declared = declared ? declared : mr_charset_of_xml(job, file->bytes);
    }
    mr_str start = {file->bytes.ptr, MIN(file->bytes.len, 8192)};
    mr_str xhtml = MR_STR("<html xmlns=");
    bool is_xhtml = memmem(start.ptr, start.len, xhtml.ptr, xhtml.len);
    mr_str text;
    mr_html_tree tree;
    MR_TRY(mr_charset_read(job, file, is_xhtml ? "application/xhtml+xml" : "text/html", declared,
                           &text, err));
    MR_TRY(mr_html_parse(job->html, without_self_closed(job->arena, text), &tree, err));
    if (!job->nesting)
        put_head(job, &tree);
    put_children(job, tree.nodes, false);
    mr_end_block(job);
    return MR_OK;
}
