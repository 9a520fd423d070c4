/* How a document is stored, and what only the engine may do to one. */
#ifndef MR_DOCUMENT_DOCUMENT_H
#define MR_DOCUMENT_DOCUMENT_H

#include "document/value.h"
#include "millrace/document.h"

#define MR_FIELD_ID MR_STR("id")
#define MR_FIELD_RUN_ID MR_STR("run_id")
#define MR_FIELD_CHILDREN MR_STR("___children")
#define MR_FIELD_DROPPED MR_STR("___dropped")
#define MR_FIELD_SKIPPED MR_STR("___skipped")

/* Which of the `___` fields a document has, so that testing for one costs no lookup. */
enum {
    MR_DOC_DROPPED = 1 << 0,
    MR_DOC_SKIPPED = 1 << 1,
    MR_DOC_CHILDREN = 1 << 2,
};

struct mr_doc {
    mr_table table;
    mr_arena *arena;
    mr_str id;
    unsigned marks;
    uint32_t first_stage; /* The engine's: a replayed document has been through those before. */
    void *stage;          /* The engine's: the stage at work on it, for mr_emit. */
};

/* The mark that a field of this name stands for, or 0. */
static inline unsigned mr_doc_mark_of(mr_str name)
{
    if (MR_LIKELY(name.len < 10 || name.ptr[0] != '_'))
        return 0;
    if (mr_str_equal(name, MR_FIELD_DROPPED))
        return MR_DOC_DROPPED;
    if (mr_str_equal(name, MR_FIELD_SKIPPED))
        return MR_DOC_SKIPPED;
    return mr_str_equal(name, MR_FIELD_CHILDREN) ? MR_DOC_CHILDREN : 0;
}

/* A document with no fields, not even `id`. */
mr_doc *mr_doc_blank(mr_arena *arena);
/* A copy that shares its values, which is safe since they never change. */
mr_doc *mr_doc_clone(mr_arena *arena, const mr_doc *doc);
/* The fields as they are now, at the least cost: good only for writing out and mr_doc_copy. */
const mr_doc *mr_doc_snapshot(const mr_doc *doc);
/* Gives each field that is a list of floats its JSON, for a document that is written twice. */
void mr_doc_format_vectors(mr_doc *doc);
const mr_value *mr_doc_decode(mr_doc *doc, mr_field *field);
/* Set and remove, reserved fields included. */
void mr_doc_put(mr_doc *doc, mr_str name, const mr_value *value);
void mr_doc_erase(mr_doc *doc, mr_str name);

#endif
