/* The order in which credentials are looked for. The first source that is set up must work. */
#include "clients/aws/aws.h"

enum {
    MOST_CHAINED_ROLES = 8
};

mr_str mr_aws_variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? mr_str_from(value) : MR_STR_NONE;
}

static mr_status from_environment(mr_aws_credentials *found, mr_error *err)
{
    *found = (mr_aws_credentials){mr_aws_variable("AWS_ACCESS_KEY_ID"),
                                  mr_aws_variable("AWS_SECRET_ACCESS_KEY"),
                                  mr_aws_variable("AWS_SESSION_TOKEN")};
    if (found->key_id.ptr && found->secret.ptr)
        return MR_OK;
    return mr_fail(err, MR_ERR_FATAL,
                   "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must both be set");
}

typedef struct {
    const mr_aws_profiles *all;
    mr_str name;
} profile;

static mr_str value_of(profile in, const char *key)
{
    return mr_aws_profile_value(in.all, in.name, key);
}

static mr_aws_role role_of(profile in)
{
    return (mr_aws_role){value_of(in, "role_arn"), value_of(in, "role_session_name"),
                         value_of(in, "external_id"), value_of(in, "duration_seconds")};
}

static mr_status refuse(profile in, const char *reason, mr_error *err)
{
    return mr_fail(err, MR_ERR_FATAL, "the profile '%.*s' %s",
                   MR_STR_ARG(in.name.ptr ? in.name : MR_STR("default")), reason);
}

static bool needs_sign_in(profile in)
{
    return value_of(in, "sso_session").ptr || value_of(in, "sso_start_url").ptr ||
           value_of(in, "login_session").ptr;
}

static bool has_credentials(profile in)
{
    return value_of(in, "aws_access_key_id").ptr || value_of(in, "role_arn").ptr ||
           value_of(in, "credential_process").ptr || needs_sign_in(in);
}

/* What a profile has without assuming a role. */
static mr_status from_plain_profile(const mr_aws_search *search, profile in,
                                    mr_aws_credentials *found, mr_error *err)
{
    *found = (mr_aws_credentials){value_of(in, "aws_access_key_id"),
                                  value_of(in, "aws_secret_access_key"),
                                  value_of(in, "aws_session_token")};
    if (found->key_id.ptr)
        return found->secret.ptr ? MR_OK : refuse(in, "lacks aws_secret_access_key", err);
    if (value_of(in, "credential_process").ptr)
        return mr_aws_from_process(search, value_of(in, "credential_process"), found, err);
    if (needs_sign_in(in))
        return refuse(in,
                      "signs in through SSO, which is not supported; use another profile with "
                      "'credential_process = aws configure export-credentials --profile NAME'",
                      err);
    return refuse(
        in, mr_aws_profile_exists(in.all, in.name) ? "has no credentials" : "is not defined", err);
}

static mr_status from_credential_source(const mr_aws_search *search, profile in,
                                        mr_aws_credentials *found, mr_error *err)
{
    mr_str source = value_of(in, "credential_source");
    if (mr_str_equal_nocase(source, MR_STR("Environment")))
        return from_environment(found, err);
    if (mr_str_equal_nocase(source, MR_STR("EcsContainer")))
        return mr_aws_from_container(search, found, err);
    if (mr_str_equal_nocase(source, MR_STR("Ec2InstanceMetadata")))
        return mr_aws_from_instance(search, found, err);
    return refuse(in, "has a role_arn, but no source_profile or known credential_source", err);
}

static mr_status from_profile(const mr_aws_search *search, profile in, int depth,
                              mr_aws_credentials *found, mr_error *err)
{
    mr_aws_role role = role_of(in);
    /* As a source, a profile's keys come before its role: that is how one can be its own. */
    if (!role.arn.ptr || (depth && value_of(in, "aws_access_key_id").ptr))
        return from_plain_profile(search, in, found, err);
    if (value_of(in, "mfa_serial").ptr)
        return refuse(in, "asks for an MFA code, which is not supported", err);
    if (depth == MOST_CHAINED_ROLES)
        return refuse(in, "is part of a loop of source_profile settings", err);
    mr_str token_file = value_of(in, "web_identity_token_file");
    if (token_file.ptr)
        return mr_aws_from_web_identity(search, &role, token_file, found, err);

    mr_aws_credentials caller = {0};
    profile source = {in.all, value_of(in, "source_profile")};
    MR_TRY(source.name.ptr ? from_profile(search, source, depth + 1, &caller, err)
                           : from_credential_source(search, in, &caller, err));
    return mr_aws_assume_role(search, &role, &caller, found, err);
}

mr_status mr_aws_find_credentials(const mr_aws_search *search, mr_aws_credentials *found,
                                  mr_error *err)
{
    const mr_aws_settings *settings = search->settings;
    if (settings->access_key_id.ptr) {
        *found = (mr_aws_credentials){settings->access_key_id, settings->secret_access_key,
                                      settings->session_token};
        return MR_OK;
    }
    if (!settings->profile.ptr && mr_aws_variable("AWS_ACCESS_KEY_ID").ptr)
        return from_environment(found, err);
    mr_str token_file = mr_aws_variable("AWS_WEB_IDENTITY_TOKEN_FILE");
    mr_aws_role role = {mr_aws_variable("AWS_ROLE_ARN"), mr_aws_variable("AWS_ROLE_SESSION_NAME")};
    if (!settings->profile.ptr && token_file.ptr && role.arn.ptr)
        return mr_aws_from_web_identity(search, &role, token_file, found, err);

    profile chosen = {mr_aws_profiles_read(search->arena), mr_aws_chosen_profile(settings)};
    if (has_credentials(chosen) ||
        (chosen.name.ptr && !mr_aws_profile_exists(chosen.all, chosen.name)))
        return from_profile(search, chosen, 0, found, err);
    if (mr_aws_is_in_container(search))
        return mr_aws_from_container(search, found, err);
    if (mr_aws_from_instance(search, found, err) == MR_OK)
        return MR_OK;
    return mr_error_prefix(err, "there are none in the config, the environment, the shared files "
                                "or a container, and the instance gave none");
}
