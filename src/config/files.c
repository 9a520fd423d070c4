/* Reading config files, and finding the ones that they include. */
#include <unistd.h>

#include "config/loader.h"
#include "config/location.h"
#include "millrace/text.h"

enum {
    MAX_INCLUDE_DEPTH = 50,
    /* What an include counts for beside its text, so that files cannot multiply for free. */
    INCLUDE_BYTES = 8 << 10,
};

static const struct {
    const char *extension;
    mr_syntax syntax;
    bool implied; /* Tried, in this order, for a name without an extension. */
} formats[] = {
    {".properties", MR_SYNTAX_PROPERTIES, true},
    {".json", MR_SYNTAX_JSON, true},
    {".conf", MR_SYNTAX_HOCON, true},
    {".yaml", MR_SYNTAX_YAML},
    {".yml", MR_SYNTAX_YAML},
};

static bool syntax_by_extension(const char *path, mr_syntax *syntax)
{
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < MR_COUNT(formats); i++) {
        if (g_ascii_strcasecmp(extension, formats[i].extension) == 0) {
            *syntax = formats[i].syntax;
            return true;
        }
    }
    return false;
}

/* A file means the same whichever system's line ends it was saved with. */
static char *with_line_feeds(mr_str text)
{
    bool has_line_feeds = memchr(text.ptr, '\n', text.len);
    char *copy = g_malloc(text.len + 1);
    char *out = copy;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '\r' && !has_line_feeds)
            *out++ = '\n';
        else if (text.ptr[i] != '\r' || i + 1 == text.len || text.ptr[i + 1] != '\n')
            *out++ = text.ptr[i];
    }
    *out = '\0';
    return copy;
}

static bool check_encoding(const mr_source *source)
{
    const char *fault = NULL;
    if (g_utf8_validate_len(source->text.ptr, source->text.len, &fault))
        return true;
    mr_place place = {source->name, 1};
    for (const char *at = source->text.ptr; at < fault; at++)
        place.line += *at == '\n';
    return mr_loader_stop(source->loader, place,
                          "byte 0x%02X is not UTF-8 text; save the file with the UTF-8 encoding",
                          (unsigned char)*fault);
}

mr_node *mr_load_text(mr_source source)
{
    mr_loader *loader = source.loader;
    if (!mr_loader_spend(loader, (mr_place){source.name}, source.text.len) ||
        !check_encoding(&source))
        return NULL;
    g_autofree char *text = with_line_feeds(mr_without_byte_order_mark(source.text));
    source.text = mr_str_from(text);
    source.includer = loader->reading;
    loader->reading = &source;
    mr_node *root = NULL;
    if (source.syntax == MR_SYNTAX_YAML)
        root = mr_parse_yaml(&source);
    else if (source.syntax == MR_SYNTAX_PROPERTIES)
        root = mr_parse_properties(&source);
    else
        root = mr_parse_hocon(&source);
    loader->reading = source.includer;
    return root;
}

static bool check_not_open(const mr_source *source, mr_place place)
{
    int depth = 0;
    for (const mr_source *open = source->loader->reading; open; open = open->includer) {
        if (g_strcmp0(open->real_path, source->real_path) == 0)
            return mr_loader_stop(source->loader, place,
                                  "includes form a cycle: '%s' is already being read",
                                  source->name);
        if (++depth > MAX_INCLUDE_DEPTH)
            return mr_loader_stop(source->loader, place,
                                  "includes pass their nesting limit of %d files",
                                  MAX_INCLUDE_DEPTH);
    }
    return true;
}

mr_node *mr_load_file(mr_loader *loader, const char *path, const mr_include *from)
{
    mr_source source = {
        .loader = loader,
        .name = path,
        .syntax = MR_SYNTAX_HOCON,
        .real_path = mr_location_real_path(loader->arena, path),
    };
    syntax_by_extension(path, &source.syntax);
    if (from && (from->scope->parent || from->scope->base))
        source.scope = from->scope;
    mr_place place = from ? from->place : (mr_place){0};
    if (!check_not_open(&source, place))
        return NULL;

    mr_buf bytes = {0};
    int failure = mr_location_read(path, MR_CONFIG_MAX_BYTES, &bytes);
    source.text = mr_buf_str(&bytes);
    mr_node *root = failure ? mr_loader_stop(loader, place, "cannot read the config file '%s': %s",
                                             path, g_strerror(failure))
                            : mr_load_text(source);
    mr_buf_free(&bytes);
    return root;
}

/* Includes */

typedef const char *finder(mr_loader *loader, const char *name);

static const char *find_as_given(mr_loader *loader, const char *name)
{
    return access(name, F_OK) == 0 ? mr_arena_copy(loader->arena, mr_str_from(name)).ptr : NULL;
}

static const char *find_beside(mr_loader *loader, const char *name)
{
    const char *includer = loader->reading->name;
    const char *slash = *name == '/' ? NULL : strrchr(includer, '/');
    int folder_length = slash ? (int)(slash + 1 - includer) : 0;
    g_autofree char *path = g_strdup_printf("%.*s%s", folder_length, includer, name);
    return find_as_given(loader, path);
}

static const char *find_resource(mr_loader *loader, const char *name)
{
    return mr_config_find_resource(loader->arena, loader->config_dir, name);
}

static bool include_file(mr_loader *loader, const mr_include *include, const char *path)
{
    const mr_node *included = path ? mr_load_file(loader, path, include) : NULL;
    if (included)
        mr_node_define_all(loader, include->object, included);
    return path != NULL;
}

/* Returns whether any file was found. */
static bool include_by(mr_loader *loader, const mr_include *include, const char *name, finder *find)
{
    mr_syntax syntax;
    bool found = false;
    for (size_t i = 0; i < MR_COUNT(formats) && !syntax_by_extension(name, &syntax); i++) {
        g_autofree char *candidate = g_strconcat(name, formats[i].extension, NULL);
        if (formats[i].implied)
            found |= include_file(loader, include, find(loader, candidate));
    }
    return found || include_file(loader, include, find(loader, name));
}

/* Returns NULL if the file was found, and otherwise where it was looked for. */
static const char *include_local(mr_loader *loader, const mr_include *include, const char *name)
{
    if (include->kind == MR_INCLUDE_CLASSPATH)
        return include_by(loader, include, name, find_resource)
                   ? NULL
                   : "beside the config or on MILLRACE_PATH";
    if (include->kind != MR_INCLUDE_PLAIN)
        return include_by(loader, include, name, find_as_given) ? NULL
                                                                : "from the working directory";
    bool found = include_by(loader, include, name, find_beside) ||
                 include_by(loader, include, name, find_resource);
    return found ? NULL : "beside this file or on MILLRACE_PATH";
}

void mr_load_include(mr_loader *loader, const mr_include *include)
{
    if (loader->allowed) {
        mr_loader_stop(loader, include->place, "a posted config cannot include anything");
        return;
    }
    if (!mr_loader_spend(loader, include->place, INCLUDE_BYTES))
        return;
    mr_error err;
    const char *name = mr_location_path(loader->arena, include->name, &err);
    if (!name) {
        mr_problems_error(loader->problems, include->place, "cannot include this: %s", err.message);
        return;
    }
    const char *searched = include_local(loader, include, name);
    mr_excerpt shown = mr_text_excerpt(mr_str_from(name));
    if (searched && include->required)
        mr_problems_error(loader->problems, include->place,
                          "the required include '%s' was not found %s", shown.text, searched);
    else if (searched)
        mr_problems_warn(loader->problems, include->place,
                         "the include '%s' was not found %s, and is ignored", shown.text, searched);
}
