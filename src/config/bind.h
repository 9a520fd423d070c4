/* What binding a table's keys (bind.c) and binding one option's value (values.c) share. */
#ifndef MR_CONFIG_BIND_H
#define MR_CONFIG_BIND_H

#include "config/keys.h"

/* A value on its way into an option's member. */
typedef struct {
    mr_setup *setup;
    const mr_option *option;
    const mr_node *node;
    const char *path; /* Below the setup's block, as the user spelt it. */
    mr_place place;
    bool secret; /* Both hold for the options within this one too. */
    bool tuning;
} mr_given;

/* Converts and checks the value, and stores it in `member`. */
void mr_bind_value(const mr_given *given, void *member);
/* Binds the keys of `given->node`, which is NULL for an absent block, by the option's table. */
void mr_bind_object(const mr_given *given, void *target);
/* The value of an option's default or bound; NULL once it has reported that the text is wrong. */
const mr_node *mr_bind_parse(const mr_given *given, const char *text);
/* The size of the member for an option's type; 0 for a struct. */
size_t mr_option_member_size(const mr_option *option);
const char *mr_bind_path(const mr_given *parent, mr_str key);

#endif
