/*
 * Documents: ordered tables of named values.
 *
 * A document lives in an arena and borrows the names and values it is given, so these must come
 * from that arena, from the config or from the input. A field is multi-valued when it is an array.
 * `id`, `run_id`, `___children`, `___dropped` and `___skipped` are reserved: they can be read, but
 * setting, removing or renaming one, or the empty name, fails with MR_ERR_DOCUMENT.
 */
#ifndef MILLRACE_DOCUMENT_H
#define MILLRACE_DOCUMENT_H

#include "millrace/value.h"

typedef struct mr_doc mr_doc;

typedef enum {
    MR_UPDATE_OVERWRITE,
    MR_UPDATE_APPEND,
    MR_UPDATE_SKIP,
} mr_update_mode;

MR_API mr_doc *mr_doc_new(mr_arena *arena, mr_str id);
/* A copy that borrows nothing. */
MR_API mr_doc *mr_doc_copy(mr_arena *arena, const mr_doc *doc);
MR_API mr_arena *mr_doc_arena(const mr_doc *doc);
MR_API mr_str mr_doc_id(const mr_doc *doc);
/* For sources. An existing `id` field keeps its place. */
MR_API void mr_doc_set_id(mr_doc *doc, mr_str id);
MR_API bool mr_field_is_reserved(mr_str name);

/* Many documents with the same fields, such as the rows of a table, are made from one shape. */

typedef struct mr_shape mr_shape;

/* The fields are `id`, then `names`. A reserved or empty name is left out; a repeated one keeps
   its first place and takes its last value. */
MR_API const mr_shape *mr_shape_new(mr_arena *arena, mr_str_list names);
/* One text for each of the shape's names; an absent text leaves its field out. */
MR_API mr_doc *mr_doc_from_texts(mr_arena *arena, const mr_shape *shape, mr_str id,
                                 const mr_str *texts);

/* Reading. A field still in wire form is decoded on first use, so these take no const. */

MR_API bool mr_doc_has(const mr_doc *doc, mr_str name);
/* NULL when the field is missing. */
MR_API const mr_value *mr_doc_get(mr_doc *doc, mr_str name);
/* The first value; NULL when the field is missing, null, `[]` or starts with a null. */
MR_API const mr_value *mr_doc_first(mr_doc *doc, mr_str name);
/* The text of the first value; absent when there is none. */
MR_API mr_str mr_doc_text(mr_doc *doc, mr_str name);

/* Steps through the names in order; start `*cursor` at 0. Removing fields meanwhile is safe. */
MR_API bool mr_doc_next_field(const mr_doc *doc, size_t *cursor, mr_str *name);

/* Writing. A replaced field keeps its place; a new one goes last. */

MR_API mr_status mr_doc_set(mr_doc *doc, mr_str name, const mr_value *value, mr_error *err);
MR_API mr_status mr_doc_set_text(mr_doc *doc, mr_str name, mr_str text, mr_error *err);
/* Always leaves an array, wrapping what was there. */
MR_API mr_status mr_doc_add(mr_doc *doc, mr_str name, const mr_value *value, mr_error *err);
/* `set` when the field is missing, else `add`. */
MR_API mr_status mr_doc_set_or_add(mr_doc *doc, mr_str name, const mr_value *value, mr_error *err);
/* Writes `values`, taken as a list (see mr_value_count): one into a new field gives a scalar,
   several an array, and none changes nothing. */
MR_API mr_status mr_doc_update(mr_doc *doc, mr_str name, mr_update_mode mode,
                               const mr_value *values, mr_error *err);
MR_API mr_status mr_doc_remove(mr_doc *doc, mr_str name, mr_error *err);
/* The old field always goes. `mode` says what happens when the new one exists. */
MR_API mr_status mr_doc_rename(mr_doc *doc, mr_str from, mr_str to, mr_update_mode mode,
                               mr_error *err);

/* Which top-level fields to keep: those not blacklisted and, given a whitelist, on it. */
typedef struct {
    mr_str_list whitelist;
    mr_str_list blacklist;
} mr_field_filter;

MR_API bool mr_filter_keeps(const mr_field_filter *filter, mr_str name);
/* Removes the fields that the filter does not keep, other than reserved ones. */
MR_API void mr_doc_filter(mr_doc *doc, const mr_field_filter *filter);

/* Nested paths, written `a.b[2].c` */

typedef struct mr_path mr_path;

MR_API mr_status mr_path_parse(mr_arena *arena, mr_str text, const mr_path **path, mr_error *err);
/* The other spelling, `a.b.2.c`: digits are an index, and a key may hold anything but a dot. */
MR_API mr_status mr_path_parse_dotted(mr_arena *arena, mr_str text, const mr_path **path,
                                      mr_error *err);
/* The top-level field that it starts with. */
MR_API mr_str mr_path_field(const mr_path *path);
/* `*value` is NULL when a key or index is missing. */
MR_API mr_status mr_doc_get_path(mr_doc *doc, const mr_path *path, const mr_value **value,
                                 mr_error *err);
/* Creates missing parents. An index equal to the array's size appends. */
MR_API mr_status mr_doc_set_path(mr_doc *doc, const mr_path *path, const mr_value *value,
                                 mr_error *err);
/* The same within `*container`, which is replaced, and may start as NULL. */
MR_API mr_status mr_value_set_path(mr_arena *arena, const mr_value **container, const mr_path *path,
                                   const mr_value *value, mr_error *err);

/* Dropped and skipped documents bypass all later stages; only skipped ones are indexed. */

MR_API void mr_doc_drop(mr_doc *doc);
MR_API void mr_doc_skip(mr_doc *doc);
MR_API bool mr_doc_is_dropped(const mr_doc *doc);
MR_API bool mr_doc_is_skipped(const mr_doc *doc);

/* Attached children travel inside their parent, as the objects of `___children`. */

/* A list of objects (see mr_value_count), or NULL when there are none. */
MR_API const mr_value *mr_doc_children(mr_doc *doc);
/* Replaces them, moving the field to the end. NULL removes them. */
MR_API void mr_doc_set_children(mr_doc *doc, const mr_value *children);
/* `child` must live in the parent's arena. Later changes to it are not seen. */
MR_API void mr_doc_attach(mr_doc *doc, mr_doc *child);
/* Fails unless `object` is an object whose `id` is a string that is not empty. */
MR_API mr_status mr_doc_from_object(mr_arena *arena, const mr_value *object, mr_doc **doc,
                                    mr_error *err);
MR_API const mr_value *mr_doc_to_object(mr_doc *doc);

#endif
