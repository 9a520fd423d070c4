/* The state and the steps of loading one config: read, parse, merge, resolve. */
#ifndef MR_CONFIG_LOADER_H
#define MR_CONFIG_LOADER_H

#include "config/node.h"

enum {
    MR_CONFIG_MAX_MIB = 64,
    MR_CONFIG_MAX_BYTES = MR_CONFIG_MAX_MIB << 20,
    MR_CONFIG_VALUE_BYTES = 64, /* What each value counts for, beside its text. */
    MR_CONFIG_MAX_DEPTH = 100,
};

typedef enum {
    MR_SYNTAX_HOCON,
    MR_SYNTAX_JSON,
    MR_SYNTAX_PROPERTIES,
    MR_SYNTAX_YAML,
} mr_syntax;

typedef struct {
    mr_arena *arena;
    mr_problems *problems;
    const char *config_dir;
    mr_node *root;
    bool stopped;                    /* An error was reported that nothing can go on from. */
    size_t spent;                    /* Towards MR_CONFIG_MAX_BYTES. */
    size_t depth;                    /* Of the value being parsed. */
    size_t substitutions;            /* How many have been parsed. */
    const struct mr_source *reading; /* The innermost open file. */
    const mr_str_list *allowed;      /* See mr_config_parse_posted; else NULL. */
    GArray *literals;                /* Strings that hold a `${`; made on first use. */
} mr_loader;

/* A file being parsed. `text` is UTF-8 with LF line ends, and its only NUL follows it. */
typedef struct mr_source {
    mr_loader *loader;
    const char *name;
    mr_str text;
    mr_syntax syntax;
    const mr_scope *scope; /* The object that includes it; NULL at the root. */
    const struct mr_source *includer;
    const char *real_path;
} mr_source;

/* Building: tree.c */

/* Reports the error, unless loading has stopped already, and stops it. Returns NULL. */
void *mr_loader_stop(mr_loader *loader, mr_place place, const char *format, ...) MR_PRINTF(3, 4);
/* These stop loading at the limit, and return whether it goes on. */
bool mr_loader_check_size(mr_loader *loader, mr_place place, size_t bytes);
bool mr_loader_check_depth(mr_loader *loader, mr_place place, size_t depth);
bool mr_loader_spend(mr_loader *loader, mr_place place, size_t bytes);

/* NULL if it is not set, or the config may not read it. */
const char *mr_loader_variable(const mr_loader *loader, const char *name);

mr_node *mr_node_new(mr_loader *loader, int kind, mr_place place);
/* Copies `text`. */
mr_node *mr_node_scalar(mr_loader *loader, mr_config_kind kind, mr_str text, mr_place place);
mr_node *mr_node_substitution(mr_loader *loader, mr_str_list path, const mr_scope *scope,
                              mr_place place);
mr_node *mr_node_merge(mr_loader *loader, mr_node *earlier, mr_node *later);
void mr_node_append(mr_loader *loader, mr_node *parent, mr_str key, mr_node *value);
/* Both follow HOCON's rule for repeated keys, and take over the nodes they are given. */
void mr_node_define(mr_loader *loader, mr_node *object, mr_str_list path, mr_node *value,
                    mr_place place);
void mr_node_define_all(mr_loader *loader, mr_node *object, const mr_node *later);
/* Splits at every dot, as Java's properties are. */
mr_str_list mr_path_split(mr_arena *arena, mr_str dotted);

/* Parsing. Each returns the file's object, or NULL once loading has stopped. */

mr_node *mr_parse_hocon(const mr_source *source);
mr_node *mr_parse_properties(const mr_source *source);
mr_node *mr_parse_yaml(const mr_source *source);

/* Files: files.c */

typedef enum {
    MR_INCLUDE_PLAIN,
    MR_INCLUDE_FILE,
    MR_INCLUDE_CLASSPATH,
    MR_INCLUDE_URL,
} mr_include_kind;

typedef struct {
    mr_include_kind kind;
    bool required;
    mr_str name;
    mr_place place;
    mr_node *object; /* What it adds to, which stands at `scope`. */
    const mr_scope *scope;
} mr_include;

mr_node *mr_load_text(mr_source source);
/* `from` is the include that names the file, or NULL for the config itself. */
mr_node *mr_load_file(mr_loader *loader, const char *path, const mr_include *from);
void mr_load_include(mr_loader *loader, const mr_include *include);

/* Resolving: resolve.c */

/* Resolves `root` in place, and reports every substitution that fails. */
void mr_resolve(mr_loader *loader);

/* Substitutions written where they stay literal: literals.c */

/* A `${name}` or `${?name}` within a string. */
typedef struct {
    mr_str whole;
    mr_str name;
    bool optional;
    bool closed; /* A brace follows the name. */
} mr_reference;

/* Finds the next `${` in a C string. */
bool mr_reference_find(const char *text, mr_reference *reference);
/* Whether the name looks like that of an environment variable. */
bool mr_reference_is_variable(const mr_reference *reference);
void mr_literals_note(const mr_source *source, mr_str key, const mr_node *string);
/* Once the tree is resolved, warns of the noted strings that look like mistakes. */
void mr_literals_warn(mr_loader *loader);

#endif
