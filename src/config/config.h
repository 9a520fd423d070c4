/* The resolved config: loading it, walking it and printing it. */
#ifndef MR_CONFIG_CONFIG_H
#define MR_CONFIG_CONFIG_H

#include "config/problems.h"
#include "millrace/options.h"

typedef enum {
    MR_CONFIG_NULL,
    MR_CONFIG_BOOL,
    MR_CONFIG_NUMBER,
    MR_CONFIG_STRING,
    MR_CONFIG_LIST,
    MR_CONFIG_OBJECT,
} mr_config_kind;

/*
 * Reads a file as HOCON, JSON, properties or YAML, by its extension; applies `overrides`
 * ("key=value", as strings); and resolves substitutions. Returns NULL if it reported an error.
 * The result lives in `arena`.
 */
const mr_config *mr_config_load(mr_arena *arena, const char *path, mr_str_list overrides,
                                mr_problems *problems);
/* The same for HOCON text; `name` stands for the file in messages. */
const mr_config *mr_config_parse(mr_arena *arena, mr_str text, const char *name,
                                 mr_problems *problems);
/* For text from outside: it includes nothing, and reads only the variables that are allowed. */
const mr_config *mr_config_parse_posted(mr_arena *arena, mr_str text, const char *name,
                                        mr_str_list allowed, mr_problems *problems);
const mr_config *mr_config_parse_properties(mr_arena *arena, mr_str text, const char *name,
                                            mr_problems *problems);

/* Finds a `classpath:` resource in `config_dir`, then on MILLRACE_PATH; or returns NULL. */
const char *mr_config_find_resource(mr_arena *arena, const char *config_dir, const char *name);

mr_config_kind mr_config_kind_of(const mr_config *node);
mr_place mr_config_place(const mr_config *node);
/* A scalar's text, followed by a NUL; absent for NULL and for any other kind. */
mr_str mr_config_text(const mr_config *node);
/* The items of a list, or the members of an object in written order. 0 for NULL and scalars. */
size_t mr_config_count(const mr_config *node);
const mr_config *mr_config_at(const mr_config *node, size_t index);
mr_str mr_config_key_at(const mr_config *object, size_t index);
/* One member, by its exact key. NULL when it is missing or null, or `object` is no object. */
const mr_config *mr_config_get(const mr_config *object, const char *key);
/* In data, 5.0 is not the integer 5. */
const mr_value *mr_config_to_value(mr_arena *arena, const mr_config *node, bool is_data);

/*
 * Appends the config as indented JSON. With `secrets`, which may be empty, it masks the nodes in
 * that set, values whose key suggests a secret, and credentials inside URLs; NULL masks nothing.
 */
void mr_config_render(mr_buf *out, const mr_config *root, GHashTable *secrets);

#endif
