/* Java's .properties files, whose dotted keys spell a tree of strings. */
#include "config/scanner.h"

#define SPACES " \t\f"

static void skip_spaces(mr_scanner *in)
{
    in->at += strspn(in->at, SPACES);
}

/* A backslash at the end of a line joins the next one to it. */
static bool skip_continuation(mr_scanner *in)
{
    if (!mr_scan_word(in, "\\\n"))
        return false;
    in->place.line++;
    skip_spaces(in);
    return true;
}

static void skip_gap(mr_scanner *in)
{
    do
        skip_spaces(in);
    while (skip_continuation(in));
}

static void scan_escape(mr_scanner *in)
{
    static const char letters[] = "fnrt";
    static const char meanings[] = "\f\n\r\t";
    if (*in->at == 'u') {
        mr_scan_unicode_escape(in);
    } else if (*in->at) {
        const char *letter = strchr(letters, *in->at);
        mr_buf_put(&in->text, *(letter ? &meanings[letter - letters] : in->at));
        in->at++;
    }
}

/* The result lasts until the next call. */
static mr_str scan_until(mr_scanner *in, const char *stops)
{
    in->text.len = 0;
    while (!strchr(stops, *in->at)) {
        if (skip_continuation(in))
            continue;
        if (mr_scan_word(in, "\\"))
            scan_escape(in);
        else
            mr_buf_put(&in->text, *in->at++);
    }
    return mr_buf_str(&in->text);
}

static bool names_object(const mr_node *node, mr_str_list path)
{
    for (size_t i = 0; node && i < path.count; i++) {
        const mr_member *member = mr_node_find(node, path.items[i]);
        node = member ? member->value : NULL;
    }
    return node && node->kind == MR_CONFIG_OBJECT;
}

static void parse_property(const mr_source *source, mr_scanner *in, mr_node *root)
{
    mr_place place = in->place;
    mr_str_list path = mr_path_split(in->loader->arena, scan_until(in, SPACES "=:\n"));
    skip_gap(in);
    if (mr_scan_word(in, "=") || mr_scan_word(in, ":"))
        skip_gap(in);
    mr_node *value = mr_node_scalar(in->loader, MR_CONFIG_STRING, scan_until(in, "\n"), place);
    mr_literals_note(source, path.items[path.count - 1], value);
    /* With both `a` and `a.b`, the object wins, whichever comes first. */
    if (!names_object(root, path))
        mr_node_define(in->loader, root, path, value, place);
}

mr_node *mr_parse_properties(const mr_source *source)
{
    mr_scanner in = {source->loader, source->text.ptr, {source->name, 1}};
    mr_node *root = mr_node_new(in.loader, MR_CONFIG_OBJECT, in.place);
    do {
        skip_gap(&in);
        if (strchr("#!\n", *in.at))
            in.at = strchrnul(in.at, '\n');
        else
            parse_property(source, &in, root);
        in.place.line++;
    } while (!in.loader->stopped && mr_scan_word(&in, "\n"));
    mr_buf_free(&in.text);
    return in.loader->stopped ? NULL : root;
}
