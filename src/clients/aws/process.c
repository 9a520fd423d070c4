/* A profile's credential_process: a command that prints credentials. */
#include "millrace/process.h"

#include "clients/aws/aws.h"

enum {
    TIME_LIMIT_MS = 60 * 1000,
    LARGEST_OUTPUT = 1 << 20,
};

static mr_status run(const mr_aws_search *search, mr_str command, mr_str *json, mr_error *err)
{
    g_auto(GStrv) arguments = NULL;
    if (!g_shell_parse_argv(mr_arena_copy(search->arena, command).ptr, NULL, &arguments, NULL))
        return mr_fail(err, MR_ERR_FATAL, "its quotation marks do not match");
    mr_process_spec spec = {.arguments = (const char *const *)arguments,
                            .time_limit = TIME_LIMIT_MS,
                            .reply_limit = LARGEST_OUTPUT,
                            .cancel = search->cancel,
                            .interactive = true};
    mr_buf output = {0};
    mr_status status = mr_process_run(&spec, &output, err);
    *json = mr_arena_copy(search->arena, mr_buf_str(&output));
    mr_buf_free(&output);
    if (status == MR_ERR_DOCUMENT)
        status = err->status = MR_ERR_FATAL;
    return status;
}

mr_status mr_aws_from_process(const mr_aws_search *search, mr_str command,
                              mr_aws_credentials *found, mr_error *err)
{
    mr_str json = MR_STR("");
    if (run(search, command, &json, err) == MR_OK &&
        mr_aws_parse_credentials(json, search->arena, found, err) == MR_OK)
        return MR_OK;
    return mr_error_prefix(err, "credential_process");
}
