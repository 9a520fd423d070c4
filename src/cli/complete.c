/*
 * `complete -- WORD...`, for the scripts in packaging/completion. The words follow the program's
 * name, and the last is being typed. Prints `:files`, `:folders`, or a line for each candidate,
 * with a tab before any help.
 */
#include <stdio.h>

#include "cli/syntax.h"
#include "engine/job/registry.h"

static void propose(const char *typed, const char *word, const char *help)
{
    if (g_str_has_prefix(word, typed))
        printf("%s%s%s\n", word, help ? "\t" : "", help ? help : "");
}

static void propose_commands(const char *typed)
{
    for (const mr_cli_command *command = mr_cli_commands; command->name; command++) {
        if (!command->is_hidden && *typed != '-')
            propose(typed, command->name, command->summary);
    }
    if (*typed == '-') {
        propose(typed, "--help", "List the commands");
        propose(typed, "--version", "Show the version");
    }
}

static void propose_options(const char *typed, const mr_cli_command *command)
{
    for (const mr_cli_option *option = NULL; (option = mr_cli_next_option(command, option));) {
        if (!option->is_hidden)
            propose(typed, option->name, option->help);
    }
    propose(typed, "--help", "Show this command's options");
}

static void propose_values(const char *typed, mr_offer offer, const char *choices,
                           mr_registry *registry)
{
    g_auto(GStrv) words = g_strsplit(choices ? choices : "", " ", -1);
    for (char **word = words; *word; word++)
        propose(typed, *word, NULL);
    if (offer == MR_OFFER_FILES || offer == MR_OFFER_FOLDERS)
        puts(offer == MR_OFFER_FILES ? ":files" : ":folders");
    if (offer != MR_OFFER_COMPONENTS)
        return;
    propose(typed, "config", "The keys outside components");
    mr_registry_load_modules(registry);
    for (size_t i = 0; i < mr_registry_count(registry); i++)
        propose(typed, mr_registry_at(registry, i)->name, mr_registry_at(registry, i)->summary);
}

int mr_command_complete(const mr_invocation *invocation)
{
    char **words = (char **)invocation->operands->pdata;
    guint last = invocation->operands->len - 1;
    const char *typed = words[last];
    const mr_cli_command *command = mr_cli_find_command(words[0]);
    if (last == 0 || (last == 1 && g_str_equal(words[0], "help")))
        propose_commands(typed);
    if (last == 0 || !command)
        return MR_EXIT_OK;
    const mr_cli_option *option = mr_cli_find_option(command, words[last - 1]);
    if (option && option->type != MR_CLI_BOOL && g_str_equal(option->name, words[last - 1]))
        propose_values(typed, option->offer, option->choices, invocation->registry);
    else if (*typed == '-')
        propose_options(typed, command);
    else
        propose_values(typed, command->offer, NULL, invocation->registry);
    return MR_EXIT_OK;
}
