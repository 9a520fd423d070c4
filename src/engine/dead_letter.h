/* Dead letters: one JSON line for each failure, with enough to find its cause and to send it again.
 */
#ifndef MR_ENGINE_DEAD_LETTER_H
#define MR_ENGINE_DEAD_LETTER_H

#include <stdio.h>

#include "flow/packet.h"

#define MR_DEAD_LETTER_VERSION 1

/* Members that do not apply are zero. */
typedef struct mr_failure {
    const char *phase; /* "source", "pipeline" or "indexer" */
    const char *source;
    uint64_t line;
    mr_str stage;
    mr_str resume_at; /* The stage that `doc` was about to enter, unless that is the first. */
    mr_str id;
    const mr_route *route;
    const char *cause;
    /* At most one of these four. */
    mr_str letter; /* An earlier one, to be written again as it is. */
    mr_str record;
    const mr_doc *doc;
    mr_str json;
} mr_failure;

void mr_failure_write_letter(mr_buf *out, const char *run_id, mr_str connector,
                             const mr_failure *failure);
/* "file:line: stage 'name': cause", for the log. */
void mr_failure_describe(mr_buf *out, const mr_failure *failure);

typedef struct {
    char *path;
    char *real_folder; /* Set when the path is the default. */
    FILE *file;
    _Atomic bool was_used;
} mr_dead_letters;

/* A NULL `path` is the default. Nothing is created until the first letter. */
void mr_dead_letters_init(mr_dead_letters *letters, const char *path, const char *run_id);
void mr_dead_letters_clear(mr_dead_letters *letters);
/* Whether this is the default file of any run. */
bool mr_dead_letters_own(const mr_dead_letters *letters, const char *real_path);
mr_status mr_dead_letters_add(mr_dead_letters *letters, mr_str letter, mr_error *err);
/* Letters are safe, and their receipts may settle, after this. */
mr_status mr_dead_letters_flush(mr_dead_letters *letters, mr_error *err);

#endif
