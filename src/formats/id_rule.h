/* Making a document's id from some of its record's values. */
#ifndef MR_FORMATS_ID_RULE_H
#define MR_FORMATS_ID_RULE_H

#include "millrace/options.h"

typedef struct mr_id_piece mr_id_piece;

typedef struct {
    mr_str field;
    mr_str format;
    mr_str_list fields; /* Once prepared, the names that make the id, however they were given. */
    bool configured;    /* If not, `fields` is just `id`. */
    bool by_position;
    mr_str prefix;
    const mr_id_piece *pieces;
    size_t piece_count;
} mr_id_rule;

/* Where a record's own `id` goes when ids come from positions. */
#define MR_SOURCE_ID_FIELD "source_id"

/* `idField` and its fellows, for an MR_OPT_GROUP. */
extern const mr_option mr_id_rule_options[];

void mr_id_rule_prepare(mr_id_rule *rule, mr_setup *setup);
/* Takes one value, which may be absent, for each of the rule's fields. Fails if all are blank,
   since such records would overwrite each other. */
mr_status mr_id_rule_apply(const mr_id_rule *rule, const mr_str *values, mr_arena *arena,
                           mr_str *id, mr_error *err);

#endif
