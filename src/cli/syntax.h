/* The commands and their options, declared once in syntax.c. Parsing, --help, the man page and
 * shell completion all read these tables. */
#ifndef MR_CLI_SYNTAX_H
#define MR_CLI_SYNTAX_H

#include "cli/cli.h"

/* What a shell offers for a value or an operand. */
typedef enum {
    MR_OFFER_NOTHING,
    MR_OFFER_FILES,
    MR_OFFER_FOLDERS,
    MR_OFFER_COMPONENTS,
} mr_offer;

typedef struct {
    const char *name;
    int (*run)(const mr_invocation *invocation);
    /* As help shows them, which also gives their number: "CONFIG [PIPELINE]", "CONFIG...". */
    const char *operands;
    const char *summary;
    const char *details; /* A paragraph for its own help, or NULL. */
    mr_offer offer;
    bool takes_free_text; /* After the first operand, an unknown option is an operand. */
    bool is_hidden;
} mr_cli_command;

/* Named after the type of the member of mr_invocation. */
typedef enum {
    MR_CLI_BOOL,     /* bool; takes no value. */
    MR_CLI_TEXT,     /* const char *: NULL if neither given nor defaulted. */
    MR_CLI_NUMBER,   /* int64_t from `least` to `most`: -1 if neither given nor defaulted. */
    MR_CLI_LIST,     /* mr_str_list: may be repeated. Each item ends in a NUL. */
    MR_CLI_SETTINGS, /* The same, of key=value. */
} mr_cli_type;

typedef struct {
    const char *name;
    const char *value_name;
    mr_cli_type type;
    size_t offset;
    const char *commands; /* Those that take it, separated by spaces. */
    const char *help;
    const char *default_value;
    const char *choices; /* Separated by spaces. Any other value is refused. */
    int64_t least;
    int64_t most; /* 0 for no bound. */
    mr_offer offer;
    bool is_hidden;
} mr_cli_option;

/* Each ends with a row that has no name. */
extern const mr_cli_command mr_cli_commands[];
extern const mr_cli_option mr_cli_options[];

const mr_cli_command *mr_cli_find_command(const char *name);
/* The command's option after `previous`, or its first one given NULL. */
const mr_cli_option *mr_cli_next_option(const mr_cli_command *command,
                                        const mr_cli_option *previous);
/* The option that `argument` spells, alone or with its value joined on. */
const mr_cli_option *mr_cli_find_option(const mr_cli_command *command, const char *argument);
bool mr_cli_has_word(const char *words, const char *word);

/* The help of one command, or given NULL of the program. */
void mr_cli_write_help(mr_buf *out, const mr_cli_command *command);

#endif
