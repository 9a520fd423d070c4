/* The `aws` block, and the credentials that a client signs with, renewed before they expire. */
#include "clients/aws/aws.h"
#include "millrace/text.h"

enum {
    RENEWAL_MARGIN_MS = 5 * 60 * 1000
};

typedef struct {
    mr_http *http;
    mr_aws_settings settings;
    pthread_mutex_t lock; /* Guards what follows, and lets one caller renew for all. */
    mr_arena *arena;      /* NULL until there are credentials. */
    mr_aws_credentials credentials;
    int64_t renewal_time;
} signer;

const mr_option mr_aws_credential_options[] = {
    {.name = "profile",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "A profile of the shared AWS files to use, whatever the environment holds.",
     .offset = offsetof(mr_aws_settings, profile)},
    {.name = "accessKeyId",
     .type = MR_OPT_STRING,
     .secret = true,
     .non_empty = true,
     .help = "A fixed key, in place of the standard search for credentials.",
     .offset = offsetof(mr_aws_settings, access_key_id)},
    {.name = "secretAccessKey",
     .type = MR_OPT_STRING,
     .secret = true,
     .non_empty = true,
     .help = "The secret of that key.",
     .offset = offsetof(mr_aws_settings, secret_access_key)},
    {.name = "sessionToken",
     .type = MR_OPT_STRING,
     .secret = true,
     .help = "The token of that key, if it is temporary.",
     .offset = offsetof(mr_aws_settings, session_token)},
    {0},
};

const mr_option mr_aws_options[] = {
    {.name = "region",
     .type = MR_OPT_STRING,
     .help =
         "By default the one in the host's name, AWS_REGION, AWS_DEFAULT_REGION or the profile.",
     .offset = offsetof(mr_aws_settings, region)},
    {.name = "service",
     .type = MR_OPT_STRING,
     .non_empty = true,
     .help = "The name to sign for, such as es or aoss. By default it follows from the host.",
     .offset = offsetof(mr_aws_settings, service)},
    {.type = MR_OPT_GROUP, .options = mr_aws_credential_options},
    {0},
};

static int64_t wall_clock(void)
{
    return g_get_real_time() / 1000;
}

static mr_aws_credentials copy_credentials(mr_arena *arena, const mr_aws_credentials *original)
{
    return (mr_aws_credentials){mr_arena_copy(arena, mr_text_trim(original->key_id)),
                                mr_arena_copy(arena, mr_text_trim(original->secret)),
                                mr_arena_copy(arena, mr_text_trim(original->token)),
                                original->expiry};
}

/* Near the end, or after a failure, the next attempt comes when half of what is left has gone. */
static void plan_renewal(signer *self)
{
    int64_t expiry = self->credentials.expiry;
    self->renewal_time =
        expiry ? MAX(expiry - RENEWAL_MARGIN_MS, (wall_clock() + expiry) / 2) : INT64_MAX;
}

static mr_status renew(signer *self, mr_cancel *cancel, mr_error *err)
{
    mr_aws_search search = {&self->settings, &self->http->settings, mr_arena_new(), cancel};
    mr_aws_credentials found = {0};
    if (mr_aws_find_credentials(&search, &found, err) != MR_OK) {
        mr_arena_free(search.arena);
        return mr_error_prefix(err, "cannot get AWS credentials");
    }
    self->credentials = copy_credentials(search.arena, &found);
    mr_arena_free(self->arena);
    self->arena = search.arena;
    mr_http_hide(self->http, self->credentials.secret);
    mr_http_hide(self->http, self->credentials.token);
    return MR_OK;
}

static mr_status keep_current(signer *self, mr_cancel *cancel, mr_error *err)
{
    if (wall_clock() < self->renewal_time)
        return MR_OK;
    mr_status status = renew(self, cancel, err);
    if (status != MR_OK && (status == MR_ERR_STOPPED || wall_clock() >= self->credentials.expiry))
        return status;
    if (status != MR_OK)
        mr_log(MR_LOG_WARN, "AWS", "Going on with credentials that will expire: %s", err->message);
    plan_renewal(self);
    return MR_OK;
}

static mr_status sign(void *data, mr_outgoing *request, mr_error *err)
{
    signer *self = data;
    pthread_mutex_lock(&self->lock);
    mr_status status = keep_current(self, request->call->cancel, err);
    mr_aws_credentials credentials = copy_credentials(request->arena, &self->credentials);
    pthread_mutex_unlock(&self->lock);
    MR_TRY(status);
    mr_aws_scope scope = {self->settings.region, self->settings.service};
    return mr_aws_sign(request, scope, &credentials, err);
}

static void release(void *data)
{
    mr_arena_free(((signer *)data)->arena);
}

mr_str mr_aws_find_region(const mr_aws_settings *settings, mr_arena *arena)
{
    mr_str region = settings->region.ptr ? settings->region : mr_aws_variable("AWS_REGION");
    if (!region.ptr)
        region = mr_aws_variable("AWS_DEFAULT_REGION");
    return region.ptr ? region
                      : mr_aws_profile_value(mr_aws_profiles_read(arena),
                                             mr_aws_chosen_profile(settings), "region");
}

void mr_http_sign_for_aws(mr_http *http, mr_setup *setup, const char *key,
                          const mr_aws_settings *settings)
{
    signer *self = mr_arena_alloc(mr_setup_arena(setup), sizeof *self);
    *self = (signer){http, *settings, PTHREAD_MUTEX_INITIALIZER};
    mr_setup_defer(setup, release, self);
    mr_str region = mr_arena_copy(http->arena, mr_aws_find_region(settings, mr_setup_arena(setup)));
    self->settings.region = region;
    /* It becomes part of STS's host name. */
    if (!region.len || strspn(region.ptr, G_CSET_a_2_z G_CSET_DIGITS "-") != region.len)
        mr_setup_error(setup, key,
                       "a region such as eu-west-1 is needed: set 'region' or AWS_REGION");
    if (!settings->access_key_id.ptr != !settings->secret_access_key.ptr ||
        (settings->session_token.ptr && !settings->access_key_id.ptr))
        mr_setup_error(setup, key, "a fixed key needs both 'accessKeyId' and 'secretAccessKey'");
    mr_http_claim_authorization(http, setup);
    http->sign = sign;
    http->signer = self;
}
