/* What the parts of the AWS signer share. */
#ifndef MR_CLIENTS_AWS_AWS_H
#define MR_CLIENTS_AWS_AWS_H

#include "clients/http/client.h"
#include "millrace/aws.h"

typedef struct {
    mr_str key_id;
    mr_str secret;
    mr_str token;
    int64_t expiry; /* Milliseconds since 1970, or 0 for never. */
} mr_aws_credentials;

typedef struct {
    mr_str region;
    mr_str service;
} mr_aws_scope;

/* One search for credentials. What it finds is put in its arena. */
typedef struct {
    const mr_aws_settings *settings;
    const mr_http_settings *http_settings; /* Of the client that will use them. */
    mr_arena *arena;
    mr_cancel *cancel;
} mr_aws_search;

/* signer.c */

/* The rows of mr_aws_options that say whose credentials to use. */
extern const mr_option mr_aws_credential_options[];
/* Absent if neither the settings, the environment nor the profile has one. */
mr_str mr_aws_find_region(const mr_aws_settings *settings, mr_arena *arena);

/* sigv4.c */

/* Adds the signature's headers, and puts the URL's query into the form that was signed. */
mr_status mr_aws_sign(mr_outgoing *request, mr_aws_scope scope,
                      const mr_aws_credentials *credentials, mr_error *err);

/* chain.c */

/* Absent if the variable is unset or empty. */
mr_str mr_aws_variable(const char *name);
mr_status mr_aws_find_credentials(const mr_aws_search *search, mr_aws_credentials *found,
                                  mr_error *err);

/* profiles.c */

typedef struct mr_aws_profiles mr_aws_profiles;

/* Reads the shared config and credentials files. One that cannot be read has no profiles. */
const mr_aws_profiles *mr_aws_profiles_read(mr_arena *arena);
/* The profile that the settings or the environment name; absent for the default one. */
mr_str mr_aws_chosen_profile(const mr_aws_settings *settings);
bool mr_aws_profile_exists(const mr_aws_profiles *profiles, mr_str profile);
/* Absent if the key is missing or empty. */
mr_str mr_aws_profile_value(const mr_aws_profiles *profiles, mr_str profile, const char *key);

/* sources.c. A failure that may pass is MR_ERR_SERVICE with a transient status. */

typedef struct {
    mr_str arn;
    mr_str session_name;
    mr_str external_id;
    mr_str duration;
} mr_aws_role;

mr_status mr_aws_assume_role(const mr_aws_search *search, const mr_aws_role *role,
                             const mr_aws_credentials *caller, mr_aws_credentials *found,
                             mr_error *err);
mr_status mr_aws_from_web_identity(const mr_aws_search *search, const mr_aws_role *role,
                                   mr_str token_file, mr_aws_credentials *found, mr_error *err);
bool mr_aws_is_in_container(const mr_aws_search *search);
mr_status mr_aws_from_container(const mr_aws_search *search, mr_aws_credentials *found,
                                mr_error *err);
mr_status mr_aws_from_instance(const mr_aws_search *search, mr_aws_credentials *found,
                               mr_error *err);
/* The JSON that containers, instances and processes give. */
mr_status mr_aws_parse_credentials(mr_str json, mr_arena *arena, mr_aws_credentials *found,
                                   mr_error *err);

/* process.c */

mr_status mr_aws_from_process(const mr_aws_search *search, mr_str command,
                              mr_aws_credentials *found, mr_error *err);

#endif
