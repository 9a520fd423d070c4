/* The millrace program: reads the command line and calls a command. */
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>

#include "cli/cli.h"
#include "config/problems.h"

#define CONFIG_FILE_PROPERTY "config.file="

static const char usage[] =
    "Usage: millrace COMMAND [OPTIONS]\n"
    "\n"
    "  run CONFIG             Run the config's connectors\n"
    "                         (with sync: --watch, --rebuild, --allow-deletes)\n"
    "                         (--mode local, or on Kafka external or distributed)\n"
    "  plan CONFIG            Show what a sync would add, update and delete\n"
    "  worker, indexer or worker-indexer CONFIG [PIPELINE]\n"
    "                         Serve a pipeline from Kafka until stopped\n"
    "  validate CONFIG        Report every error in the config\n"
    "  render CONFIG          Print the resolved config as JSON, masking secrets\n"
    "                         unless given --show-secrets\n"
    "  preview CONFIG         Show the first documents stage by stage, changing nothing\n"
    "                         (--limit N, default 3)\n"
    "  test CONFIG...         Run the pipeline tests that configs declare (--junit FILE)\n"
    "  replay CONFIG FILE     Send a dead-letter file, or kafka:PIPELINE_fail, again\n"
    "  search DATABASE QUERY  Query the embedded index (--limit N, default 10; --json;\n"
    "                         --mode keyword, vector or hybrid; --config CONFIG)\n"
    "  list                   List connectors, file handlers, stages and indexers\n"
    "  describe NAME          Show a component's options, or with 'config' the other keys\n"
    "                         (--markdown; without a name, all of them)\n"
    "\n"
    "  -Dkey=value            Override a setting of the config\n"
    "  -h, --help, --version\n"
    "\n"
    "Lucille's form works too: millrace -Dconfig.file=CONFIG [-validate] [-render]\n"
    "\n"
    "Exit status: 0 all done; 1 invalid config or failed run; 2 bad usage;\n"
    "3 finished with failed documents; 128 + the signal when interrupted.\n";

typedef struct {
    const char *name;
    int (*run)(const mr_invocation *invocation);
    const char *operand_names;
    guint least_operands;
    guint most_operands;
    const char *options[8];
} command;

static const command commands[] = {
    {"run",
     mr_command_run,
     "CONFIG",
     1,
     1,
     {"-D", "--mode", "--watch", "--rebuild", "--allow-deletes"}},
    {"plan", mr_command_plan, "CONFIG", 1, 1, {"-D"}},
    {"worker", mr_command_worker, "CONFIG [PIPELINE]", 1, 2, {"-D"}},
    {"indexer", mr_command_indexer, "CONFIG [PIPELINE]", 1, 2, {"-D"}},
    {"worker-indexer", mr_command_worker_indexer, "CONFIG [PIPELINE]", 1, 2, {"-D"}},
    {"validate", mr_command_validate, "CONFIG", 1, 1, {"-D"}},
    {"render", mr_command_render, "CONFIG", 1, 1, {"-D", "--show-secrets"}},
    {"preview", mr_command_preview, "CONFIG", 1, 1, {"-D", "--limit"}},
    {"test", mr_command_test, "CONFIG...", 1, G_MAXUINT, {"-D", "--junit"}},
    {"replay", mr_command_replay, "CONFIG FILE", 2, 2, {"-D"}},
    {"search",
     mr_command_search,
     "DATABASE QUERY",
     2,
     G_MAXUINT,
     {"--limit", "--json", "--mode", "--config"}},
    {"list", mr_command_list, "no arguments", 0, 0},
    {"describe", mr_command_describe, "NAME", 0, 1, {"--markdown"}},
};

static int bad_usage(const char *problem, const char *argument)
{
    return mr_complain(MR_EXIT_USAGE, "%s '%s'; see 'millrace --help'", problem, argument);
}

/* The option of the command that `argument` spells, alone or with its value joined on. */
static const char *find_option(const command *chosen, const char *argument)
{
    for (size_t i = 0; i < MR_COUNT(chosen->options) && chosen->options[i]; i++) {
        const char *option = chosen->options[i];
        size_t length = strlen(option);
        if (strncmp(argument, option, length) == 0 &&
            (length == 2 || !argument[length] || argument[length] == '='))
            return option;
    }
    return NULL;
}

static int take_value(mr_invocation *invocation, const char *option, const char *value)
{
    if (!value)
        return bad_usage("missing value for", option);
    if (g_str_equal(option, "--mode")) {
        invocation->mode = value;
    } else if (g_str_equal(option, "--config")) {
        invocation->config_path = value;
    } else if (g_str_equal(option, "--junit")) {
        invocation->junit_path = value;
    } else if (g_str_equal(option, "--limit")) {
        if (!g_ascii_string_to_signed(value, 10, 1, INT64_MAX, &invocation->limit, NULL))
            return bad_usage("--limit takes a positive number, not", value);
    } else if (g_str_has_prefix(value, CONFIG_FILE_PROPERTY)) {
        g_ptr_array_insert(invocation->operands, 0, (char *)value + strlen(CONFIG_FILE_PROPERTY));
    } else if (strchr(value, '=')) {
        mr_str override = mr_str_from(value);
        g_array_append_val(invocation->overrides, override);
    } else {
        return bad_usage("-D takes key=value, not", value);
    }
    return MR_EXIT_OK;
}

/* Leaves `*cursor` on the last argument that it used. */
static int take_option(mr_invocation *invocation, const char *option, char ***cursor)
{
    const char *joined = **cursor + strlen(option);
    if (g_str_equal(option, "--json"))
        invocation->json = true;
    else if (g_str_equal(option, "--watch"))
        invocation->watch = true;
    else if (g_str_equal(option, "--rebuild"))
        invocation->rebuild = true;
    else if (g_str_equal(option, "--allow-deletes") && !*joined)
        invocation->allow_deletes = true;
    else if (g_str_equal(option, "--allow-deletes"))
        return bad_usage("no value is taken in", **cursor);
    else if (g_str_equal(option, "--markdown"))
        invocation->markdown = true;
    else if (g_str_equal(option, "--show-secrets"))
        invocation->show_secrets = true;
    else
        return take_value(invocation, option, *joined ? joined + (*joined == '=') : *++*cursor);
    return MR_EXIT_OK;
}

static int parse_arguments(const command *chosen, char **arguments, mr_invocation *invocation)
{
    bool options_ended = false;
    for (int status; *arguments; arguments++) {
        const char *option = options_ended ? NULL : find_option(chosen, *arguments);
        /* A query may start with anything. */
        bool is_text = chosen->run == mr_command_search && invocation->operands->len > 0;
        if (option && (status = take_option(invocation, option, &arguments)) != MR_EXIT_OK)
            return status;
        if (option)
            continue;
        if (!options_ended && g_str_equal(*arguments, "--") && arguments[1])
            options_ended = true;
        else if (options_ended || is_text || **arguments != '-')
            g_ptr_array_add(invocation->operands, *arguments);
        else
            return bad_usage("unknown option", *arguments);
    }
    if (invocation->operands->len < chosen->least_operands ||
        invocation->operands->len > chosen->most_operands)
        return mr_complain(MR_EXIT_USAGE, "'%s' takes %s; see 'millrace --help'", chosen->name,
                           chosen->operand_names);
    return MR_EXIT_OK;
}

static int run_named_command(char **arguments, mr_invocation *invocation)
{
    mr_suggestion suggestion = {mr_str_from(*arguments)};
    for (size_t i = 0; i < MR_COUNT(commands); i++) {
        if (g_str_equal(commands[i].name, *arguments)) {
            int status = parse_arguments(&commands[i], arguments + 1, invocation);
            return status == MR_EXIT_OK ? commands[i].run(invocation) : status;
        }
        mr_suggestion_offer(&suggestion, commands[i].name);
    }
    if (suggestion.best)
        return mr_complain(MR_EXIT_USAGE, "unknown command '%s'; did you mean '%s'?", *arguments,
                           suggestion.best);
    return bad_usage("unknown command", *arguments);
}

static bool is_flag(const char *argument, const char *name)
{
    return argument[0] == '-' && g_ascii_strcasecmp(argument + 1 + (argument[1] == '-'), name) == 0;
}

static int run_lucille_form(char **arguments, mr_invocation *invocation)
{
    bool validate = false;
    bool render = false;
    for (int status; *arguments; arguments++) {
        bool is_mode = is_flag(*arguments, "external") || is_flag(*arguments, "distributed");
        if (is_flag(*arguments, "validate"))
            validate = true;
        else if (is_flag(*arguments, "render"))
            render = true;
        else if (is_mode && invocation->mode)
            return bad_usage("only one mode can be given, not also", *arguments);
        else if (is_mode)
            invocation->mode = is_flag(*arguments, "external") ? "external" : "distributed";
        else if (!g_str_has_prefix(*arguments, "-D"))
            return bad_usage("unknown argument", *arguments);
        else if ((status = take_option(invocation, "-D", &arguments)) != MR_EXIT_OK)
            return status;
    }
    if (invocation->operands->len != 1)
        return bad_usage("give a command, or one", "-Dconfig.file=CONFIG");
    int status = render ? mr_command_render(invocation) : MR_EXIT_OK;
    if (status == MR_EXIT_OK && validate)
        return mr_command_validate(invocation);
    return render ? status : mr_command_run(invocation);
}

static int dispatch(char **arguments, mr_invocation *invocation)
{
    if (!*arguments) {
        (void)fputs(usage, stderr);
        return MR_EXIT_USAGE;
    }
    const char *last = arguments[arguments[1] && !arguments[2]];
    if (g_str_equal(*arguments, "help") || is_flag(last, "help") || g_str_equal(last, "-h"))
        return fputs(usage, stdout) < 0;
    if (is_flag(*arguments, "version"))
        return puts("millrace " MR_VERSION) < 0;
    return **arguments == '-' ? run_lucille_form(arguments, invocation)
                              : run_named_command(arguments, invocation);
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
                                .operands = g_ptr_array_new(),
                                .overrides = g_array_new(FALSE, FALSE, sizeof(mr_str))};
    int status = dispatch(argv + 1, &invocation);
    if (fflush(stdout) != 0 || ferror(stdout))
        status =
            mr_complain(MR_EXIT_FAILED, "cannot write to standard output: %s", g_strerror(errno));
    mr_registry_free(invocation.registry);
    g_ptr_array_unref(invocation.operands);
    g_array_unref(invocation.overrides);
    return status;
}
