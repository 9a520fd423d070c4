/* Spotting `"${HOST}"`: a substitution written where it stays literal. */
#include <stdlib.h>

#include "config/loader.h"
#include "config/secrets.h"
#include "millrace/json.h"
#include "millrace/text.h"

#define VARIABLE_CHARACTERS G_CSET_A_2_Z G_CSET_DIGITS "_"

enum {
    LONGEST_SHOWN = 100
};

typedef struct {
    mr_str key;
    const mr_node *string;
    mr_syntax syntax;
} noted_string;

bool mr_reference_find(const char *text, mr_reference *reference)
{
    const char *start = strchrnul(text, '$');
    while (*start && start[1] != '{')
        start = strchrnul(start + 1, '$');
    if (!*start)
        return false;
    reference->optional = start[2] == '?';
    const char *name = start + 2 + reference->optional;
    const char *end = name + strspn(name, VARIABLE_CHARACTERS G_CSET_a_2_z ".-");
    reference->name = mr_str_between(name, end);
    reference->closed = end > name && *end == '}';
    reference->whole = mr_str_between(start, end + reference->closed);
    return true;
}

bool mr_reference_is_variable(const mr_reference *reference)
{
    mr_str name = reference->name;
    return reference->optional || (name.len && !g_ascii_isdigit(name.ptr[0]) &&
                                   strspn(name.ptr, VARIABLE_CHARACTERS) == name.len);
}

void mr_literals_note(const mr_source *source, mr_str key, const mr_node *string)
{
    mr_loader *loader = source->loader;
    if (!strstr(string->text.ptr, "${"))
        return;
    if (!loader->literals)
        loader->literals = g_array_new(false, false, sizeof(noted_string));
    noted_string noted = {key, string, source->syntax};
    g_array_append_val(loader->literals, noted);
}

/* Other names are taken for a stage's own template, such as a regex group. */
static bool is_meant(const mr_loader *loader, const mr_reference *reference)
{
    if (!reference->closed || mr_reference_is_variable(reference))
        return reference->closed;
    g_autofree char *name = g_strndup(reference->name.ptr, reference->name.len);
    g_auto(GStrv) keys = g_strsplit(name, ".", MR_CONFIG_MAX_DEPTH);
    const mr_node *node = loader->root;
    for (char **key = keys; node && *key; key++)
        node = mr_config_get(node, *key);
    return node || mr_loader_variable(loader, name);
}

static bool find_meant(const mr_loader *loader, const char *text, mr_reference *reference)
{
    for (; mr_reference_find(text, reference); text = reference->whole.ptr + reference->whole.len)
        if (is_meant(loader, reference))
            return true;
    return false;
}

static void write_literal(mr_buf *out, mr_str text, bool elided, bool quoted)
{
    if (text.len && elided)
        text = MR_STR("...");
    if (text.len && quoted)
        mr_json_write_string(out, text);
    else
        mr_buf_append(out, text);
}

static void write_working_spelling(const mr_loader *loader, const noted_string *noted, mr_buf *out)
{
    mr_str text = noted->string->text;
    bool elided = text.len > LONGEST_SHOWN || strchr(text.ptr, '\n') ||
                  mr_key_suggests_secret(noted->key) ||
                  !mr_str_equal(mr_without_credentials(loader->arena, text), text);
    bool quoted = noted->syntax != MR_SYNTAX_YAML;
    const char *at = text.ptr;
    mr_reference reference;
    while (out->len < LONGEST_SHOWN && find_meant(loader, at, &reference)) {
        write_literal(out, mr_str_between(at, reference.whole.ptr), elided, quoted);
        mr_buf_append(out, reference.whole);
        at = reference.whole.ptr + reference.whole.len;
    }
    write_literal(out, mr_str_between(at, text.ptr + text.len), elided, quoted);
}

void mr_literals_warn(mr_loader *loader)
{
    for (size_t i = 0; i < loader->literals->len && !loader->stopped; i++) {
        const noted_string *noted = &g_array_index(loader->literals, noted_string, i);
        mr_reference first;
        if (!find_meant(loader, noted->string->text.ptr, &first))
            continue;
        bool substitutes = noted->syntax == MR_SYNTAX_HOCON || noted->syntax == MR_SYNTAX_YAML;
        mr_buf spelling = {0};
        write_working_spelling(loader, noted, &spelling);
        mr_problems_warn(loader->problems, noted->string->place,
                         "%s is not substituted %s write %.*s", mr_text_excerpt(first.whole).text,
                         substitutes ? "inside quotes;" : "in this format; in a .conf file,",
                         MR_STR_ARG(mr_buf_str(&spelling)));
        mr_buf_free(&spelling);
    }
}
