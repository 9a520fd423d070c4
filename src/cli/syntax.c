/* Every command and option. A new option is a row here and a member of mr_invocation. */
#include "cli/syntax.h"

#define INTO(member) offsetof(mr_invocation, member)
#define KAFKA_ROLES "worker indexer worker-indexer"
#define SERVED "run render preview" /* The commands that `serve` starts. */

const mr_cli_command mr_cli_commands[] = {
    {"init", mr_command_init, "SOURCE", "Write a config for a file or a folder",
     "It reads a sample of CSV, JSON, XML, workbooks or documents such as PDF, packed or not. No "
     "file is overwritten.",
     MR_OFFER_FILES},
    {"run", mr_command_run, "CONFIG", "Run the config's connectors", .offer = MR_OFFER_FILES},
    {"validate", mr_command_validate, "CONFIG", "Report every error in the config",
     "Nothing is written, and no server is contacted.", MR_OFFER_FILES},
    {"preview", mr_command_preview, "CONFIG", "Show the first documents stage by stage",
     "Nothing is indexed, and no source file is moved.", MR_OFFER_FILES},
    {"render", mr_command_render, "CONFIG", "Print the resolved config as JSON, masking secrets",
     .offer = MR_OFFER_FILES},
    {"test", mr_command_test, "CONFIG...", "Run the pipeline tests that configs declare",
     .offer = MR_OFFER_FILES},
    {"plan", mr_command_plan, "CONFIG", "Show what a sync would add, update and delete",
     .offer = MR_OFFER_FILES},
    {"replay", mr_command_replay, "CONFIG FILE", "Send failed documents again",
     "FILE is a dead-letter file, or kafka:PIPELINE_fail for a pipeline's topic of failures.",
     MR_OFFER_FILES},
    {"search", mr_command_search, "DATABASE QUERY...", "Query the embedded index",
     .offer = MR_OFFER_FILES, .takes_free_text = true},
    {"worker", mr_command_worker, "CONFIG [PIPELINE]", "Process documents from Kafka until stopped",
     .offer = MR_OFFER_FILES},
    {"indexer", mr_command_indexer, "CONFIG [PIPELINE]", "Index documents from Kafka until stopped",
     .offer = MR_OFFER_FILES},
    {"worker-indexer", mr_command_worker_indexer, "CONFIG [PIPELINE]",
     "Process and index documents from Kafka until stopped", .offer = MR_OFFER_FILES},
    {"serve", mr_command_serve, "[SETTINGS]", "Start the REST API and the dashboard",
     "The password is MILLRACE_API_PASSWORD, or else is made up and logged. SETTINGS is a file in "
     "the form that Lucille's API reads; the options here win over it.",
     MR_OFFER_FILES},
    {"list", mr_command_list, "", "List connectors, file handlers, stages and indexers"},
    {"describe", mr_command_describe, "[NAME]", "Show a component's options",
     "The name 'config' shows the keys outside components. Without a name, shows everything.",
     MR_OFFER_COMPONENTS},
    {"complete", mr_command_complete, "WORD...", "Complete a command line", .is_hidden = true},
    {"man", mr_command_man, "", "Print the man page's list of commands", .is_hidden = true},
    {0},
};

const mr_cli_option mr_cli_options[] = {
    {"-D", "KEY=VALUE", MR_CLI_SETTINGS, INTO(overrides),
     "run validate preview render test plan replay " KAFKA_ROLES,
     "Override a setting of the config"},
    {"--mode", "MODE", MR_CLI_TEXT, INTO(mode), "run",
     "Work in this process alone, or pass documents through Kafka",
     .choices = "local external distributed hybrid"},
    {"--watch", NULL, MR_CLI_BOOL, INTO(watch), "run",
     "With sync: run again when a file changes, and every sync.interval"},
    {"--rebuild", NULL, MR_CLI_BOOL, INTO(rebuild), "run",
     "With sync: fill a new index and swap it in"},
    {"--allow-deletes", NULL, MR_CLI_BOOL, INTO(allow_deletes), "run",
     "With sync: delete however much has left the source"},
    {"--output", "FILE", MR_CLI_TEXT, INTO(output_path), "init",
     "Where to write the config, or - for standard output; by default it is named after the source",
     .offer = MR_OFFER_FILES},
    {"--encoding", "NAME", MR_CLI_TEXT, INTO(encoding), "init",
     "Of CSV, JSON and XML that is not UTF-8, such as windows-1252"},
    {"--metrics-port", "PORT", MR_CLI_NUMBER, INTO(metrics_port), "run " KAFKA_ROLES,
     "Serve /metrics, /livez and /readyz on this port", .most = 65535},
    {"--metrics-bind", "ADDRESS", MR_CLI_TEXT, INTO(metrics_bind), "run " KAFKA_ROLES,
     "The address for --metrics-port", "127.0.0.1"},
    {"--trace", "ID", MR_CLI_TEXT, INTO(traced_id), "run replay " KAFKA_ROLES,
     "Log each step of this document and its children"},
    {"--report", "FILE", MR_CLI_TEXT, INTO(report_path), "run replay " KAFKA_ROLES,
     "Also write the summary as JSON; - is standard output", .offer = MR_OFFER_FILES},
    {"--port", "PORT", MR_CLI_NUMBER, INTO(port), "serve",
     "The port: 8080 unless given, and with 0 any that is free", .most = 65535},
    {"--bind", "ADDRESS", MR_CLI_TEXT, INTO(bind), "serve", "The address: 127.0.0.1 unless given"},
    {"--configs", "FOLDER", MR_CLI_TEXT, INTO(config_folder), "serve",
     "Offer the config files in this folder, under their names", .offer = MR_OFFER_FOLDERS},
    {"--allow-env", "NAME", MR_CLI_LIST, INTO(allowed_variables), "serve",
     "Let posted configs read this environment variable"},
    {"--tls-cert", "FILE", MR_CLI_TEXT, INTO(tls_certificate), "serve",
     "Speak HTTPS, with this PEM certificate chain", .offer = MR_OFFER_FILES},
    {"--tls-key", "FILE", MR_CLI_TEXT, INTO(tls_key), "serve", "Its PEM key",
     .offer = MR_OFFER_FILES},
    {"--max-runs", "N", MR_CLI_NUMBER, INTO(most_runs), "serve", "The most runs at one time", "64",
     .least = 1},
    {"--one-run-per-config", NULL, MR_CLI_BOOL, INTO(one_run_per_config), "serve",
     "Refuse to start a config that is running"},
    {"--no-password", NULL, MR_CLI_BOOL, INTO(no_password), "serve",
     "Let anyone who reaches the port run configs, and so code"},
    {"--log-format", "FORMAT", MR_CLI_TEXT, INTO(log_format), "run replay serve " KAFKA_ROLES,
     "How to write the log", "text", .choices = "text json"},
    {"--posted", NULL, MR_CLI_BOOL, INTO(is_posted), SERVED, .is_hidden = true},
    {"--allow-env", "NAME", MR_CLI_LIST, INTO(allowed_variables), SERVED, .is_hidden = true},
    {"--served", "RUN_ID", MR_CLI_TEXT, INTO(served_run_id), "run", .is_hidden = true},
    {"--show-secrets", NULL, MR_CLI_BOOL, INTO(show_secrets), "render", "Mask nothing"},
    {"--limit", "N", MR_CLI_NUMBER, INTO(limit), "preview", "Documents to show", "3", .least = 1},
    {"--json", NULL, MR_CLI_BOOL, INTO(json), "preview", "Print each step as a line of JSON"},
    {"--junit", "FILE", MR_CLI_TEXT, INTO(junit_path), "test", "Also write a JUnit XML report",
     .offer = MR_OFFER_FILES},
    {"--limit", "N", MR_CLI_NUMBER, INTO(limit), "search", "Hits to show", "10", .least = 1},
    {"--mode", "MODE", MR_CLI_TEXT, INTO(mode), "search",
     "How to match; by default hybrid if the index has vectors",
     .choices = "keyword vector hybrid"},
    {"--config", "CONFIG", MR_CLI_TEXT, INTO(config_path), "search",
     "Embed the query with this config's stage", .offer = MR_OFFER_FILES},
    {"--json", NULL, MR_CLI_BOOL, INTO(json), "search", "Print each hit as a line of JSON"},
    {"--markdown", NULL, MR_CLI_BOOL, INTO(markdown), "describe", "Print Markdown"},
    {0},
};

bool mr_cli_has_word(const char *words, const char *word)
{
    g_auto(GStrv) split = g_strsplit(words, " ", -1);
    return g_strv_contains((const char *const *)split, word);
}

const mr_cli_command *mr_cli_find_command(const char *name)
{
    for (const mr_cli_command *command = mr_cli_commands; command->name; command++) {
        if (g_str_equal(command->name, name))
            return command;
    }
    return NULL;
}

const mr_cli_option *mr_cli_next_option(const mr_cli_command *command,
                                        const mr_cli_option *previous)
{
    const mr_cli_option *option = previous ? previous + 1 : mr_cli_options;
    while (option->name && !mr_cli_has_word(option->commands, command->name))
        option++;
    return option->name ? option : NULL;
}

const mr_cli_option *mr_cli_find_option(const mr_cli_command *command, const char *argument)
{
    for (const mr_cli_option *option = NULL; (option = mr_cli_next_option(command, option));) {
        size_t length = strlen(option->name);
        if (strncmp(argument, option->name, length) == 0 &&
            (length == 2 || !argument[length] || argument[length] == '='))
            return option;
    }
    return NULL;
}
