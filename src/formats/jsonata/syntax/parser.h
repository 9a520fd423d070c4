/* From text to tree. */
#ifndef MR_JSONATA_PARSER_H
#define MR_JSONATA_PARSER_H

#include "formats/jsonata/syntax/tree.h"

/* A NUL must follow the text. The tree borrows it. */
const jn_node *jn_parse(jn_run *run, mr_str text, bool is_nested);

/* The operators that shape paths. Each returns the node that takes the place of `left`. */
jn_node *jn_as_path(jn_run *run, jn_node *node);
jn_node *jn_add_step(jn_run *run, jn_node *left, jn_node *right);
jn_node *jn_add_filter(jn_run *run, jn_node *left, jn_node *predicate);
jn_node *jn_add_order(jn_run *run, jn_node *left, jn_node *order);
jn_node *jn_add_focus(jn_run *run, jn_node *left, mr_str variable);
jn_node *jn_add_position(jn_run *run, jn_node *left, mr_str variable);
/* `left ~> right`, given as a JN_CHAIN. */
jn_node *jn_add_chain(jn_run *run, jn_node *chain);
/* Works out an array or object constructor now, as far as it is constant. */
jn_node *jn_fold(jn_run *run, jn_node *constructor);

/* Ties each `%` to the step whose context it means. */
void jn_resolve_parents(jn_run *run, jn_node *root);

#endif
