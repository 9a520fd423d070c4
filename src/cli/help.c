/* --help and the man page's list of commands, from the tables of syntax.c. */
#include "cli/syntax.h"

enum {
    HELP_WIDTH = 80,
    HELP_COLUMN = 24,
};

static const char closing[] =
    "\n"
    "'millrace COMMAND --help' shows a command's options; also --version.\n"
    "Lucille's form works too: millrace -Dconfig.file=CONFIG [-validate] [-render]\n"
    "\n"
    "Exit status: 0 all done; 1 invalid config or failed run; 2 bad usage;\n"
    "3 finished with failed documents; 128 + the signal when interrupted.\n";

static void write_entry(mr_buf *out, const char *term, const char *text)
{
    mr_buf_printf(out, "  %-*s", HELP_COLUMN - 2, term);
    if (strlen(term) + 4 > HELP_COLUMN)
        mr_buf_printf(out, "\n%*s", HELP_COLUMN, "");
    mr_write_wrapped(out, text, HELP_COLUMN, HELP_WIDTH);
}

static char *explain_option(const mr_cli_option *option)
{
    GString *text = g_string_new(option->help);
    if (option->choices) {
        g_auto(GStrv) choices = g_strsplit(option->choices, " ", -1);
        g_autofree char *listed = g_strjoinv(", ", choices);
        g_string_append_printf(text, " (one of %s)", listed);
    }
    if (option->default_value)
        g_string_append_printf(text, " (default %s)", option->default_value);
    if (option->type >= MR_CLI_LIST)
        g_string_append(text, " (may be repeated)");
    return g_string_free(text, FALSE);
}

static void write_command_help(mr_buf *out, const mr_cli_command *command)
{
    bool has_options = mr_cli_next_option(command, NULL);
    mr_buf_printf(out, "Usage: millrace %s%s%s%s\n\n%s.\n", command->name,
                  has_options ? " [OPTIONS]" : "", *command->operands ? " " : "", command->operands,
                  command->summary);
    if (command->details)
        mr_write_wrapped(out, command->details, 0, HELP_WIDTH);
    if (has_options)
        mr_buf_put(out, '\n');
    for (const mr_cli_option *option = NULL; (option = mr_cli_next_option(command, option));) {
        g_autofree char *term = g_strjoin(" ", option->name, option->value_name, NULL);
        g_autofree char *text = explain_option(option);
        if (!option->is_hidden)
            write_entry(out, term, text);
    }
}

void mr_cli_write_help(mr_buf *out, const mr_cli_command *command)
{
    if (command) {
        write_command_help(out, command);
        return;
    }
    mr_buf_printf(out, "Usage: millrace COMMAND [OPTIONS]\n\n");
    for (command = mr_cli_commands; command->name; command++) {
        g_autofree char *term = g_strjoin(" ", command->name, command->operands, NULL);
        if (!command->is_hidden)
            write_entry(out, term, command->summary);
    }
    mr_buf_printf(out, "%s", closing);
}

/* A line of a man page, after `macro` if that is not empty. */
static void write_roff(mr_buf *out, const char *macro, const char *text, const char *ending)
{
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    mr_buf_printf(out, "%s\\&%s%s\n", macro, escaped->str, ending);
}

int mr_command_man(const mr_invocation *invocation)
{
    mr_buf out = {0};
    for (const mr_cli_command *command = mr_cli_commands; command->name; command++) {
        if (command->is_hidden)
            continue;
        g_autofree char *usage = g_strjoin(" ", command->name, command->operands, NULL);
        write_roff(&out, ".SS ", usage, "");
        write_roff(&out, "", command->summary, ".");
        if (command->details)
            write_roff(&out, "", command->details, "");
        for (const mr_cli_option *option = NULL; (option = mr_cli_next_option(command, option));) {
            if (option->is_hidden)
                continue;
            g_autofree char *term = g_strjoin(" ", option->name, option->value_name, NULL);
            g_autofree char *text = explain_option(option);
            write_roff(&out, ".TP\n.B ", term, "");
            write_roff(&out, "", text, ".");
        }
    }
    mr_print(&out);
    return MR_EXIT_OK;
}
