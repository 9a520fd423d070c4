/* The services that hand out temporary credentials: STS, a container's agent, and an instance. */
#include "clients/aws/aws.h"
#include "clients/http/address.h"
#include "millrace/json.h"
#include "millrace/text.h"

#define ECS_HOST "169.254.170.2"
#define INSTANCE_URL "http://169.254.169.254"
#define INSTANCE_ROLES "/latest/meta-data/iam/security-credentials/"

/* These two are on this machine or its host, so no proxy can reach them and they answer at once. */
static const mr_http_settings nearby = {
    .connect_timeout = 1000, .request_timeout = 5000, .max_reply_size = 1 << 20, .proxy = {"", 0}};

typedef struct {
    mr_aws_scope scope;
    const mr_aws_credentials *credentials;
} fixed_signer;

typedef struct {
    const char *service;
    mr_str url;
    const mr_http_settings *settings;
    mr_str secret; /* What the call carries that a reply must not give away. */
    fixed_signer *signer;
} endpoint;

static mr_status sign_fixed(void *data, mr_outgoing *request, mr_error *err)
{
    const fixed_signer *signer = data;
    return mr_aws_sign(request, signer->scope, signer->credentials, err);
}

static mr_status ask(const mr_aws_search *search, const endpoint *at, mr_http_call call,
                     mr_str *body, mr_error *err)
{
    if (!g_str_has_prefix(at->url.ptr, "http://") && !g_str_has_prefix(at->url.ptr, "https://"))
        return mr_fail(err, MR_ERR_FATAL, "the address of %s is not an HTTP URL", at->service);
    mr_http *http = mr_http_new(at->service, at->url, at->settings);
    mr_http_hide(http, at->secret);
    http->sign = at->signer ? sign_fixed : NULL;
    http->signer = at->signer;
    call.cancel = search->cancel;
    if (!call.path) {
        call.base = at->url.ptr;
        call.path = "";
    }
    mr_http_reply reply;
    mr_status status = mr_http_send(http, &call, search->arena, &reply, err);
    mr_http_free(http);
    *body = reply.body;
    if (status == MR_OK || status == MR_ERR_STOPPED)
        return status;
    /* The caller must not take this status for its own server's verdict on a document. */
    bool may_pass = status == MR_ERR_SERVICE &&
                    (mr_http_status_is_transient(reply.status) || reply.status >= 500 ||
                     strstr(body->ptr, "<Code>Throttling<") ||
                     strstr(body->ptr, "<Code>IDPCommunicationError<"));
    err->http_status = MR_NO_REPLY;
    return err->status = may_pass ? MR_ERR_SERVICE : MR_ERR_FATAL;
}

/* The reply is not quoted: part of it may be a secret. */
static mr_status complete(mr_aws_credentials *found, mr_str expiration, mr_arena *arena,
                          mr_error *err)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) expiry =
        g_date_time_new_from_iso8601(mr_arena_copy(arena, expiration).ptr, utc);
    if (!found->key_id.len || !found->secret.len || (expiration.len && !expiry))
        return mr_fail(err, MR_ERR_FATAL, "the answer lacks a key, a secret or a valid expiry");
    found->expiry =
        expiry ? g_date_time_to_unix(expiry) * 1000 + g_date_time_get_microsecond(expiry) / 1000
               : 0;
    return MR_OK;
}

mr_status mr_aws_parse_credentials(mr_str json, mr_arena *arena, mr_aws_credentials *found,
                                   mr_error *err)
{
    const mr_value *object;
    if (mr_json_parse(arena, json, &(mr_json_scan){.max_depth = 8}, &object, err) != MR_OK)
        return mr_fail(err, MR_ERR_FATAL, "the answer is not JSON");
    const mr_value *token = mr_value_member(object, MR_STR("Token"));
    *found = (mr_aws_credentials){
        mr_value_text(mr_value_member(object, MR_STR("AccessKeyId")), arena),
        mr_value_text(mr_value_member(object, MR_STR("SecretAccessKey")), arena),
        mr_value_text(token ? token : mr_value_member(object, MR_STR("SessionToken")), arena),
    };
    return complete(found, mr_value_text(mr_value_member(object, MR_STR("Expiration")), arena),
                    arena, err);
}

static mr_status read_token(mr_str path, mr_arena *arena, mr_str *token, mr_error *err)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(mr_arena_copy(arena, path).ptr, &text, NULL, &error))
        return mr_fail(err, MR_ERR_FATAL, "cannot read the token: %s", error->message);
    *token = mr_arena_copy(arena, mr_text_trim(mr_str_from(text)));
    return MR_OK;
}

/* STS */

typedef struct {
    mr_arena *arena;
    mr_aws_credentials *found;
    mr_str expiration;
} sts_reply;

static void read_element(GMarkupParseContext *context, const char *text, gsize length, void *data,
                         GError **error)
{
    sts_reply *reply = data;
    const char *const names[] = {"AccessKeyId", "SecretAccessKey", "SessionToken", "Expiration"};
    mr_str *const places[] = {&reply->found->key_id, &reply->found->secret, &reply->found->token,
                              &reply->expiration};
    for (size_t i = 0; i < MR_COUNT(names); i++)
        if (g_strcmp0(g_markup_parse_context_get_element(context), names[i]) == 0)
            *places[i] = mr_arena_copy(reply->arena, mr_text_trim((mr_str){text, length}));
}

static mr_str sts_url(const mr_aws_search *search)
{
    mr_str region = search->settings->region;
    mr_str url = mr_aws_variable("AWS_ENDPOINT_URL_STS");
    if (!url.ptr)
        url = mr_aws_variable("AWS_ENDPOINT_URL");
    return url.ptr ? url
                   : mr_arena_printf(search->arena, "https://sts.%s.amazonaws.com%s", region.ptr,
                                     mr_str_starts_with(region, MR_STR("cn-")) ? ".cn" : "");
}

static mr_str with_parameter(mr_arena *arena, mr_str form, const char *name, mr_str value)
{
    return value.ptr
               ? mr_arena_printf(arena, "%s&%s=%s", form.ptr, name, mr_url_escape(arena, value))
               : form;
}

static mr_status ask_sts(const mr_aws_search *search, endpoint at, mr_str form,
                         const mr_aws_role *role, mr_aws_credentials *found, mr_error *err)
{
    mr_arena *arena = search->arena;
    form = with_parameter(arena, form, "Version", MR_STR("2011-06-15"));
    form = with_parameter(arena, form, "RoleArn", role->arn);
    form = with_parameter(arena, form, "RoleSessionName",
                          role->session_name.ptr ? role->session_name : MR_STR("millrace"));
    form = with_parameter(arena, form, "DurationSeconds", role->duration);
    at.service = "AWS STS";
    at.url = sts_url(search);
    at.settings = &(mr_http_settings){.request_timeout = 10000,
                                      .ca_certificate = mr_aws_variable("AWS_CA_BUNDLE"),
                                      .proxy = search->http_settings->proxy};
    mr_str xml = MR_STR("");
    mr_http_call call = {"POST", "/", .content_type = "application/x-www-form-urlencoded",
                         .body = form};
    MR_TRY(ask(search, &at, call, &xml, err));

    *found = (mr_aws_credentials){0};
    sts_reply reply = {arena, found};
    static const GMarkupParser parser = {.text = read_element};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &reply, NULL);
    if (!g_markup_parse_context_parse(context, xml.ptr, (gssize)xml.len, NULL))
        return mr_fail(err, MR_ERR_FATAL, "the answer of AWS STS is not XML");
    return complete(found, reply.expiration, arena, err);
}

mr_status mr_aws_assume_role(const mr_aws_search *search, const mr_aws_role *role,
                             const mr_aws_credentials *caller, mr_aws_credentials *found,
                             mr_error *err)
{
    fixed_signer signer = {{search->settings->region, MR_STR("sts")}, caller};
    mr_str form =
        with_parameter(search->arena, MR_STR("Action=AssumeRole"), "ExternalId", role->external_id);
    endpoint at = {.secret = caller->token, .signer = &signer};
    return ask_sts(search, at, form, role, found, err);
}

mr_status mr_aws_from_web_identity(const mr_aws_search *search, const mr_aws_role *role,
                                   mr_str token_file, mr_aws_credentials *found, mr_error *err)
{
    mr_str token = MR_STR_NONE;
    MR_TRY(read_token(token_file, search->arena, &token, err));
    mr_str form = with_parameter(search->arena, MR_STR("Action=AssumeRoleWithWebIdentity"),
                                 "WebIdentityToken", token);
    return ask_sts(search, (endpoint){.secret = token}, form, role, found, err);
}

/* Containers */

static mr_str container_url(mr_arena *arena)
{
    mr_str path = mr_aws_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    return path.ptr ? mr_arena_concat(arena, MR_STR("http://" ECS_HOST), path)
                    : mr_aws_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI");
}

bool mr_aws_is_in_container(const mr_aws_search *search)
{
    return container_url(search->arena).ptr != NULL;
}

static bool is_safe_for_credentials(const char *url)
{
    static const char *const agents[] = {ECS_HOST, "169.254.170.23", "fd00:ec2::23", NULL};
    g_autofree char *scheme = NULL;
    g_autofree char *host = NULL;
    return url &&
           g_uri_split(url, G_URI_FLAGS_NONE, &scheme, NULL, &host, NULL, NULL, NULL, NULL, NULL) &&
           host &&
           (g_strcmp0(scheme, "https") == 0 || mr_host_is_loopback(host) ||
            g_strv_contains(agents, host));
}

mr_status mr_aws_from_container(const mr_aws_search *search, mr_aws_credentials *found,
                                mr_error *err)
{
    endpoint at = {"the container's credential agent", container_url(search->arena), &nearby,
                   mr_aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN")};
    if (!is_safe_for_credentials(at.url.ptr))
        return mr_fail(err, MR_ERR_FATAL,
                       "AWS_CONTAINER_CREDENTIALS_FULL_URI must use https, or name this machine "
                       "or the ECS or EKS agent");
    mr_str token_file = mr_aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    if (token_file.ptr)
        MR_TRY(read_token(token_file, search->arena, &at.secret, err));
    mr_http_call call = {"GET", .headers = {&MR_STR("Authorization"), &at.secret, !!at.secret.len}};
    mr_str json = MR_STR("");
    MR_TRY(ask(search, &at, call, &json, err));
    return mr_aws_parse_credentials(json, search->arena, found, err);
}

/* Instances, through version 2 of the metadata service */

mr_status mr_aws_from_instance(const mr_aws_search *search, mr_aws_credentials *found,
                               mr_error *err)
{
    if (mr_str_equal_nocase(mr_aws_variable("AWS_EC2_METADATA_DISABLED"), MR_STR("true")))
        return mr_fail(err, MR_ERR_FATAL, "AWS_EC2_METADATA_DISABLED is set");
    mr_str url = mr_aws_variable("AWS_EC2_METADATA_SERVICE_ENDPOINT");
    endpoint at = {"the instance metadata service", url.ptr ? url : MR_STR(INSTANCE_URL), &nearby};
    mr_http_call call = {
        "PUT", "/latest/api/token",
        .headers = {&MR_STR("X-aws-ec2-metadata-token-ttl-seconds"), &MR_STR("60"), 1}};
    mr_str answer = MR_STR("");
    MR_TRY(ask(search, &at, call, &answer, err));

    at.secret = mr_text_trim(answer);
    call = (mr_http_call){"GET", INSTANCE_ROLES,
                          .headers = {&MR_STR("X-aws-ec2-metadata-token"), &at.secret, 1}};
    MR_TRY(ask(search, &at, call, &answer, err));

    g_autofree char *role = g_strndup(answer.ptr, strcspn(answer.ptr, "\r\n"));
    g_autofree char *segment = g_uri_escape_string(role, "+=,@", false);
    call.path = mr_arena_printf(search->arena, INSTANCE_ROLES "%s", segment).ptr;
    MR_TRY(ask(search, &at, call, &answer, err));
    return mr_aws_parse_credentials(answer, search->arena, found, err);
}
