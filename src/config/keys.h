/* Finding a setup's keys under the spellings that users may give them. */
#ifndef MR_CONFIG_KEYS_H
#define MR_CONFIG_KEYS_H

#include "config/node.h"
#include "config/setup.h"

/* Equal but for underscores and letter case. */
bool mr_key_matches(mr_str key, mr_str name);
/* The member that gives `name` a value other than null; the exact spelling wins. */
const mr_member *mr_key_find(const mr_node *object, mr_str name);
/* Lets mr_key_at_path find `member` under the option's own name. */
void mr_key_add_alias(mr_setup *setup, const mr_node *object, const char *name,
                      const mr_member *member);
/* Follows `a.b` or `a[0].b` from the setup's block. `place` is that of the last step found. */
const mr_node *mr_key_at_path(const mr_setup *setup, const char *path, mr_place *place);
/* Where a scalar was written, or else where its key was. */
mr_place mr_member_place(const mr_member *member);

/* Adds a problem that starts with the setup's label. */
void mr_setup_report(mr_setup *setup, mr_severity severity, mr_place place, const char *format, ...)
    MR_PRINTF(4, 5);

#endif
