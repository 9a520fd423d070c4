/* The millrace program: reads the command line by the tables of syntax.c, and calls a command. */
#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>

#include "cli/syntax.h"
#include "config/problems.h"

#define CONFIG_FILE_PROPERTY "config.file="

static int bad_usage(const char *problem, const char *argument)
{
    return mr_complain(MR_EXIT_USAGE, "%s '%s'; see 'millrace --help'", problem, argument);
}

static void *member_for(mr_invocation *invocation, const mr_cli_option *option)
{
    return (char *)invocation + option->offset;
}

static int take_number(int64_t *number, const mr_cli_option *option, const char *value)
{
    int64_t most = option->most ? option->most : INT64_MAX;
    if (g_ascii_string_to_signed(value, 10, option->least, most, number, NULL))
        return MR_EXIT_OK;
    if (option->least == 1 && !option->most)
        return mr_complain(MR_EXIT_USAGE, "%s takes a positive number, not '%s'", option->name,
                           value);
    return mr_complain(MR_EXIT_USAGE, "%s takes a number from %" PRId64 " to %" PRId64 ", not '%s'",
                       option->name, option->least, most, value);
}

static int take_value(mr_invocation *invocation, const mr_cli_option *option, const char *value)
{
    void *member = member_for(invocation, option);
    if (option->choices && !mr_cli_has_word(option->choices, value))
        return mr_complain(MR_EXIT_USAGE, "unknown %s '%s'; %s takes one of: %s", option->name + 2,
                           value, option->name, option->choices);
    if (option->type == MR_CLI_NUMBER)
        return take_number(member, option, value);
    if (option->type == MR_CLI_SETTINGS && !strchr(value, '='))
        return bad_usage("-D takes key=value, not", value);
    if (option->type == MR_CLI_TEXT) {
        *(const char **)member = value;
    } else if (option->type == MR_CLI_SETTINGS && g_str_has_prefix(value, CONFIG_FILE_PROPERTY)) {
        g_ptr_array_insert(invocation->operands, 0, (char *)value + strlen(CONFIG_FILE_PROPERTY));
    } else {
        mr_str_list *list = member;
        mr_str *items = g_renew(mr_str, (mr_str *)list->items, list->count + 1);
        items[list->count++] = mr_str_from(value);
        list->items = items;
    }
    return MR_EXIT_OK;
}

/* Leaves `*cursor` on the last argument that it used. */
static int take_option(mr_invocation *invocation, const mr_cli_option *option, char ***cursor)
{
    const char *joined = **cursor + strlen(option->name);
    if (option->type == MR_CLI_BOOL) {
        *(bool *)member_for(invocation, option) = true;
        return *joined ? bad_usage("no value is taken in", **cursor) : MR_EXIT_OK;
    }
    const char *value = *joined ? joined + (*joined == '=') : *++*cursor;
    return value ? take_value(invocation, option, value)
                 : bad_usage("missing value for", option->name);
}

static void take_defaults(const mr_cli_command *command, mr_invocation *invocation)
{
    for (const mr_cli_option *option = mr_cli_options; option->name; option++) {
        if (option->type == MR_CLI_NUMBER)
            *(int64_t *)member_for(invocation, option) = -1;
    }
    for (const mr_cli_option *option = NULL; (option = mr_cli_next_option(command, option));) {
        if (option->default_value)
            take_value(invocation, option, option->default_value);
    }
}

static void free_lists(mr_invocation *invocation)
{
    for (const mr_cli_option *option = mr_cli_options; option->name; option++) {
        if (option->type < MR_CLI_LIST)
            continue;
        mr_str_list *list = member_for(invocation, option);
        g_free((mr_str *)list->items);
        *list = (mr_str_list){0};
    }
}

static bool takes_so_many(const mr_cli_command *command, guint count)
{
    g_auto(GStrv) names = g_strsplit(command->operands, " ", -1);
    guint required = 0;
    while (names[required] && *names[required] != '[')
        required++;
    return count >= required && (count <= g_strv_length(names) || strstr(command->operands, "..."));
}

static int parse_arguments(const mr_cli_command *command, char **arguments,
                           mr_invocation *invocation)
{
    bool options_ended = false;
    take_defaults(command, invocation);
    for (int status; *arguments; arguments++) {
        const mr_cli_option *option =
            options_ended ? NULL : mr_cli_find_option(command, *arguments);
        bool is_text = command->takes_free_text && invocation->operands->len > 0;
        if (option && (status = take_option(invocation, option, &arguments)) != MR_EXIT_OK)
            return status;
        if (option)
            continue;
        if (!options_ended && g_str_equal(*arguments, "--") && arguments[1])
            options_ended = true;
        else if (options_ended || is_text || **arguments != '-')
            g_ptr_array_add(invocation->operands, *arguments);
        else
            return mr_complain(MR_EXIT_USAGE, "unknown option '%s'; see 'millrace %s --help'",
                               *arguments, command->name);
    }
    if (!takes_so_many(command, invocation->operands->len))
        return mr_complain(MR_EXIT_USAGE, "'%s' takes %s; see 'millrace %s --help'", command->name,
                           *command->operands ? command->operands : "no arguments", command->name);
    return MR_EXIT_OK;
}

static int unknown_command(const char *name)
{
    mr_suggestion suggestion = {mr_str_from(name)};
    for (const mr_cli_command *command = mr_cli_commands; command->name; command++) {
        if (!command->is_hidden)
            mr_suggestion_offer(&suggestion, command->name);
    }
    if (suggestion.best)
        return mr_complain(MR_EXIT_USAGE, "unknown command '%s'; did you mean '%s'?", name,
                           suggestion.best);
    return bad_usage("unknown command", name);
}

static bool is_flag(const char *argument, const char *name)
{
    return argument[0] == '-' && g_ascii_strcasecmp(argument + 1 + (argument[1] == '-'), name) == 0;
}

static int carry_out(const mr_cli_command *command, const mr_invocation *invocation)
{
    int status = mr_start_observing(invocation);
    if (status == MR_EXIT_OK)
        status = command->run(invocation);
    mr_stop_observing();
    return status;
}

static int run_lucille_form(char **arguments, mr_invocation *invocation)
{
    const mr_cli_command *run = mr_cli_find_command("run");
    take_defaults(run, invocation);
    bool validate = false;
    bool render = false;
    for (int status; *arguments; arguments++) {
        const mr_cli_option *option = mr_cli_find_option(run, *arguments);
        bool is_mode = is_flag(*arguments, "external") || is_flag(*arguments, "distributed");
        if (is_flag(*arguments, "validate"))
            validate = true;
        else if (is_flag(*arguments, "render"))
            render = true;
        else if (is_mode && invocation->mode)
            return bad_usage("only one mode can be given, not also", *arguments);
        else if (is_mode)
            invocation->mode = is_flag(*arguments, "external") ? "external" : "distributed";
        else if (!option)
            return bad_usage("unknown argument", *arguments);
        else if ((status = take_option(invocation, option, &arguments)) != MR_EXIT_OK)
            return status;
    }
    if (invocation->operands->len != 1)
        return bad_usage("give a command, or one", "-Dconfig.file=CONFIG");
    int status = render ? mr_command_render(invocation) : MR_EXIT_OK;
    if (status == MR_EXIT_OK && validate)
        return mr_command_validate(invocation);
    return render ? status : carry_out(run, invocation);
}

static int show_help(const mr_cli_command *command, FILE *stream)
{
    mr_buf text = {0};
    mr_cli_write_help(&text, command);
    (void)fwrite(mr_buf_str(&text).ptr, 1, text.len, stream);
    mr_buf_free(&text);
    return stream == stdout ? MR_EXIT_OK : MR_EXIT_USAGE;
}

static bool asks_for_help(char **arguments, const mr_cli_command *command)
{
    /* In a query, only where nothing else can be meant. */
    guint reach = command && command->takes_free_text ? 2 : G_MAXUINT;
    for (guint i = 0; i < reach && arguments[i] && !g_str_equal(arguments[i], "--"); i++) {
        if (is_flag(arguments[i], "help") || g_str_equal(arguments[i], "-h"))
            return true;
    }
    return false;
}

static int dispatch(char **arguments, mr_invocation *invocation)
{
    if (!*arguments)
        return show_help(NULL, stderr);
    if (g_str_equal(*arguments, "help"))
        return show_help(arguments[1] ? mr_cli_find_command(arguments[1]) : NULL, stdout);
    const mr_cli_command *command = mr_cli_find_command(*arguments);
    if (asks_for_help(arguments, command))
        return show_help(command, stdout);
    if (is_flag(*arguments, "version"))
        return puts("millrace " MR_VERSION) < 0;
    if (**arguments == '-')
        return run_lucille_form(arguments, invocation);
    if (!command)
        return unknown_command(*arguments);
    int status = parse_arguments(command, arguments + 1, invocation);
    return status == MR_EXIT_OK ? carry_out(command, invocation) : status;
}

static void set_up_process(void)
{
    /* A closed pipe or a file size limit is then an error of the write, with a message. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    /* Packet-sized blocks stay in the heap for reuse; larger ones go back when freed. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
}

int main(int argc, char **argv)
{
    set_up_process();
    mr_invocation invocation = {.registry = mr_registry_new_built_in(),
                                .operands = g_ptr_array_new()};
    int status = dispatch(argv + 1, &invocation);
    if (fflush(stdout) != 0 || ferror(stdout))
        status =
            mr_complain(MR_EXIT_FAILED, "cannot write to standard output: %s", g_strerror(errno));
    mr_registry_free(invocation.registry);
    g_ptr_array_unref(invocation.operands);
    free_lists(&invocation);
    return status;
}
