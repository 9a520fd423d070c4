"""AWS signatures, checked with botocore, and the search for credentials."""

import hashlib
import json
import random
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, quote

import pytest
from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from http_probe import call, make_calls
from search_stand_in import SearchStandIn
from stand_in import CLEAN_ENV, Fault, Reply, StandIn

ROLES = "/latest/meta-data/iam/security-credentials/"
AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=([^/]+)/\d{8}/([^/]+)/([^/]+)/aws4_request, "
    r"SignedHeaders=(\S+), Signature=(\w+)"
)


def secret_of(key):
    return f"secret/of+{key}"


def token_of(key):
    """Only keys named "temporary..." have one."""
    return f"token/of+{key}==" if key.startswith("temporary") else None


def verify(request):
    """Checks the signature; returns its key, region and service."""
    [header] = request.headers.get_all("Authorization")
    key, region, service, names, signature = AUTHORIZATION.fullmatch(header).groups()
    signed = {name: request.headers[name] for name in names.split(";")}
    assert {name.lower() for name in request.headers if "x-amz" in name.lower()} <= signed.keys()
    assert "host" in signed
    assert signed.get("x-amz-security-token") == token_of(key)
    assert signed["x-amz-content-sha256"] == hashlib.sha256(request.raw_body).hexdigest()
    # As AWS does, botocore gets the query decoded, and escapes it in its own way.
    query = parse_qsl(request.target.partition("?")[2], keep_blank_values=True)
    url = f"http://{signed['host']}{request.path}"
    copy = AWSRequest(request.method, url, signed, request.raw_body, query)
    copy.context["timestamp"] = signed["x-amz-date"]
    kind = S3SigV4Auth if service == "s3" else SigV4Auth
    signer = kind(Credentials(key, secret_of(key)), service, region)
    text = signer.string_to_sign(copy, signer.canonical_request(copy))
    assert signature == signer.signature(text, copy)
    return key, region, service


def temporary(name, lifetime=3600, token_member="Token"):
    key = f"temporary-{name}"
    expiry = datetime.now(UTC) + timedelta(seconds=lifetime)
    return {
        "AccessKeyId": key,
        "SecretAccessKey": secret_of(key),
        token_member: token_of(key),
        "Expiration": expiry.isoformat().replace("+00:00", "Z"),
    }


class Cloud(StandIn):
    """STS, a container's agent, an instance's metadata, and a service that answers with the key."""

    def __init__(self):
        super().__init__()
        self.sts_calls = []
        self.lifetime = 3600

    def handle(self, request):
        if request.path == "/sts/":
            return self.sts(request)
        if request.path == "/agent/":
            assert request.headers["Authorization"] == "agent-token"
            return Reply(200, temporary("container", self.lifetime))
        if request.path.startswith("/latest/"):
            return self.metadata(request)
        return Reply(200, " ".join(verify(request)))

    def sts(self, request):
        assert request.method == "POST"
        assert request.headers["Content-Type"] == "application/x-www-form-urlencoded"
        form = dict(parse_qsl(request.body.decode(), strict_parsing=True))
        assert form.pop("Version") == "2011-06-15"
        action = form.pop("Action")
        if action == "AssumeRole":
            form["caller"], _, service = verify(request)
            assert service == "sts"
        else:
            assert action == "AssumeRoleWithWebIdentity"
            assert "Authorization" not in request.headers
        self.sts_calls.append(form)
        members = temporary(form["RoleArn"].split("/")[-1], token_member="SessionToken")
        xml = "\n".join(f"  <{name}>{value}</{name}>" for name, value in members.items())
        result = f"<{action}Result><Credentials>\n{xml}\n</Credentials></{action}Result>"
        namespace = 'xmlns="https://sts.amazonaws.com/doc/2011-06-15/"'
        return Reply(200, f"<{action}Response {namespace}>{result}</{action}Response>\n")

    def metadata(self, request):
        if (request.method, request.path) == ("PUT", "/latest/api/token"):
            assert 1 <= int(request.headers["X-aws-ec2-metadata-token-ttl-seconds"]) <= 21600
            return Reply(200, "instance-token")
        assert request.headers["X-aws-ec2-metadata-token"] == "instance-token"
        answers = {ROLES: "my@role\n", f"{ROLES}my@role": temporary("instance")}
        return Reply(200, answers[request.path])


@pytest.fixture
def cloud():
    with Cloud() as server:
        yield server


@pytest.fixture
def probe(millrace, cloud):
    def run(env=None, calls=None, code=0, profiles="", keys="", compress=False, **aws):
        files = {
            "HOME": str(millrace.folder),
            "AWS_CONFIG_FILE": "",
            "AWS_SHARED_CREDENTIALS_FILE": "",
            "AWS_ENDPOINT_URL_STS": f"{cloud.url}/sts",
            "AWS_REGION": "eu-west-1",
        }
        millrace.write(".aws/config", profiles)
        millrace.write(".aws/credentials", keys)
        aws = {"service": "es", **aws}
        env = files | (env or {})
        return make_calls(millrace, cloud.url, calls, code, env, aws=aws, useCompression=compress)

    return run


@pytest.fixture
def sources(millrace, cloud):
    """The variables that switch each source on, in the order that the sources are tried."""
    millrace.write("web-token", "a.b+c&d\n")
    millrace.write("agent-token", "agent-token\n")
    return {
        "temporary-environment": {
            "AWS_ACCESS_KEY_ID": "temporary-environment",
            "AWS_SECRET_ACCESS_KEY": secret_of("temporary-environment"),
            "AWS_SESSION_TOKEN": token_of("temporary-environment"),
        },
        "temporary-web": {
            "AWS_WEB_IDENTITY_TOKEN_FILE": "web-token",
            "AWS_ROLE_ARN": "arn:role/web",
        },
        "file": {"AWS_PROFILE": "mine"},
        "temporary-container": {
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{cloud.url}/agent/",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": "agent-token",
        },
        "temporary-instance": {
            "AWS_EC2_METADATA_DISABLED": "false",
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": f"{cloud.url}/",
        },
    }


def fixed(key):
    return {"accessKeyId": key, "secretAccessKey": secret_of(key), "sessionToken": token_of(key)}


def section(name, key):
    return f"[{name}]\naws_access_key_id = {key}\naws_secret_access_key = {secret_of(key)}\n"


def key_used(result):
    return result.docs[0]["reply"].split()[0]


@pytest.mark.parametrize("service", ["es", "aoss", "s3"])
def test_signatures_of_odd_requests_agree_with_botocore(probe, service):
    chance = random.Random(service)

    def word(safe=""):
        return quote("".join(chance.choices("aZ0 +%é😀*,=&/~-_'", k=chance.randint(1, 4))), safe)

    calls = [call("GET", path) for path in ("", "/?flag", "/?b=2&a=2&a=1&a-b=&A=x")]
    for _ in range(60):
        path = "".join(f"/{word('*,=+')}" for _ in range(chance.randint(1, 3)))
        query = "&".join(f"{word()}={word('*,/')}" for _ in range(chance.randrange(4)))
        headers = chance.choice([{}, {"X-Amz-Meta-A": " b   c ", "Range": "bytes=0-9"}])
        calls.append(call("PUT", f"{path}?{query}", [word(), word()], headers))
    result = probe(calls=calls, compress=service == "es", service=service, **fixed("temporary"))
    assert {doc["reply"] for doc in result.docs} == {f"temporary eu-west-1 {service}"}


@pytest.mark.threaded
@pytest.mark.parametrize(
    ("host", "scope"),
    [
        ("search-a.us-gov-west-1.es.localhost", ("us-gov-west-1", "es")),
        ("b.ap-south-1.aoss.localhost", ("ap-south-1", "aoss")),
        ("127.0.0.1", ("eu-west-3", "es")),
    ],
)
def test_the_indexer_signs_for_the_region_and_service_of_its_host(
    millrace, cloud, sources, host, scope
):
    with SearchStandIn() as search:
        seen = set()
        search.authenticate = lambda request: seen.add(verify(request))
        settings = search.settings({"batchSize": 1}, url=f"http://{host}:{search.port}", aws={})
        env = CLEAN_ENV | sources["temporary-container"] | {"AWS_DEFAULT_REGION": "eu-west-3"}
        millrace.run(millrace.documents([{"id": str(n)} for n in range(20)]), env=env, **settings)
    assert seen == {("temporary-container", *scope)}
    assert len(cloud.requests) == 1


@pytest.mark.parametrize("first", range(5))
def test_the_first_source_that_is_set_up_is_used(probe, sources, first):
    names = list(sources)[first:]
    env = {key: value for name in names for key, value in sources[name].items()}
    assert key_used(probe(env, keys=section("mine", "file"))) == names[0]


def test_the_config_comes_before_the_environment(probe, sources):
    env = sources["temporary-environment"] | sources["temporary-web"]
    assert key_used(probe(env, **fixed("fixed"))) == "fixed"
    assert key_used(probe(env, keys=section("named", "file"), profile="named")) == "file"


def test_web_identity_sends_its_token_as_text(probe, cloud, sources):
    probe(sources["temporary-web"] | {"AWS_ROLE_SESSION_NAME": "me"})
    form = {"WebIdentityToken": "a.b+c&d", "RoleArn": "arn:role/web", "RoleSessionName": "me"}
    assert cloud.sts_calls == [form]


def test_the_shared_files_are_read_as_people_write_them(probe):
    profiles = (
        "\ufeff[default]\r\n; a comment\r\n# region = no\r\nregion=sa-east-1\r\n"
        "s3 =\r\n  region = nested\r\n[sso-session default]\r\nregion = other\r\n"
        + section("profile default", "loses")
    )
    result = probe({"AWS_REGION": ""}, profiles=profiles, keys=section(" default ", "wins"))
    assert result.docs[0]["reply"] == "wins sa-east-1 es"


def test_roles_are_assumed_in_a_chain(probe, cloud):
    profiles = """
        [default]
        role_arn = arn:role/second
        source_profile = step
        external_id = x&y
        duration_seconds = 900
        [profile step]
        role_arn = arn:role/first
        role_session_name = me
        source_profile = base
    """
    assert key_used(probe(profiles=profiles, keys=section("base", "base"))) == "temporary-second"
    second = {"RoleArn": "arn:role/second", "ExternalId": "x&y", "DurationSeconds": "900"}
    assert cloud.sts_calls == [
        {"caller": "base", "RoleArn": "arn:role/first", "RoleSessionName": "me"},
        {"caller": "temporary-first", "RoleSessionName": "millrace", **second},
    ]


@pytest.mark.parametrize(
    ("setting", "source", "caller"),
    [
        ("source_profile = default", "file", "own"),
        ("credential_source = Environment", "temporary-environment", "temporary-environment"),
        ("credential_source = EcsContainer", "temporary-container", "temporary-container"),
        ("credential_source = Ec2InstanceMetadata", "temporary-instance", "temporary-instance"),
        ("web_identity_token_file = web-token", "file", None),
    ],
)
def test_a_role_can_start_from_any_source(probe, cloud, sources, setting, source, caller):
    profiles = f"{section('default', 'own')}role_arn = arn:role/r\n{setting}"
    assert key_used(probe(sources[source], profiles=profiles, profile="default")) == "temporary-r"
    assert [form.get("caller") for form in cloud.sts_calls] == [caller]


def test_a_credential_process_is_run(millrace, probe):
    answer = {"Version": 1, **temporary("process", token_member="SessionToken")}
    millrace.write("my keys.json", json.dumps(answer))
    result = probe(profiles='[default]\ncredential_process = cat "my keys.json"')
    assert key_used(result) == "temporary-process"


@pytest.mark.parametrize(
    ("profile", "message"),
    [
        (
            "sso_session = work",
            "the profile 'default' signs in through SSO, which is not supported",
        ),
        ("aws_access_key_id = a", "lacks aws_secret_access_key"),
        ("role_arn = r", "has a role_arn, but no source_profile"),
        ("role_arn = r\nsource_profile = other", "the profile 'other' is not defined"),
        ("role_arn = r\nsource_profile = default", "is part of a loop"),
        ("role_arn = r\nmfa_serial = m", "asks for an MFA code"),
        ("credential_process = false", "credential_process: false exited with code 1"),
        ("credential_process = ./absent", "No such file or directory"),
        ("credential_process = echo hunter2", "credential_process: the answer is not JSON"),
        ("credential_process = echo {}", "the answer lacks a key, a secret or a valid expiry"),
        ("credential_process = yes", "yes gave more than 1048576 bytes"),
    ],
)
def test_a_broken_profile_stops_the_run_rather_than_using_another_identity(
    probe, cloud, sources, profile, message
):
    result = probe(sources["temporary-instance"], code=1, profiles=f"[default]\n{profile}")
    assert message in result.stderr
    assert "hunter2" not in result.stderr
    assert cloud.requests == []


@pytest.mark.parametrize(
    ("env", "aws", "message"),
    [
        ({}, {}, "the instance gave none: AWS_EC2_METADATA_DISABLED is set"),
        ({"AWS_PROFILE": "typo"}, {}, "the profile 'typo' is not defined"),
        ({"AWS_ACCESS_KEY_ID": "a"}, {}, "AWS_SECRET_ACCESS_KEY must both be set"),
        ({"AWS_WEB_IDENTITY_TOKEN_FILE": "no", "AWS_ROLE_ARN": "r"}, {}, "cannot read the token"),
        ({"AWS_REGION": ""}, {}, "a region such as eu-west-1 is needed"),
        ({}, {"region": "a/b"}, "a region such as eu-west-1 is needed"),
        ({}, {"accessKeyId": "a"}, "needs both 'accessKeyId' and 'secretAccessKey'"),
        ({}, fixed("a\nb"), "the AWS credentials or region hold a control character"),
    ],
)
def test_missing_or_bad_settings_are_explained(probe, cloud, env, aws, message):
    env = {"AWS_EC2_METADATA_SERVICE_ENDPOINT": cloud.url, **env}
    assert message in probe(env, code=1, **aws).stderr
    assert cloud.requests == []


def test_an_agent_under_another_name_needs_https(probe, cloud):
    env = {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"http://agent.localhost:{cloud.port}/agent/"}
    assert "FULL_URI must use https" in probe(env, code=1).stderr
    assert cloud.requests == []


def test_a_refusal_by_sts_stops_the_run_and_an_outage_does_not(probe, cloud, sources):
    cloud.inject(Fault(status=400, body="<Code>InvalidIdentityToken</Code> a.b+c&d"))
    result = probe(sources["temporary-web"], code=1)
    assert "AWS STS returned HTTP 400: <Code>InvalidIdentityToken</Code> ***" in result.stderr

    cloud.inject(Fault(status=500), Fault(status=400, body="<Code>Throttling</Code>"))
    first, second, third = probe(sources["temporary-web"], [call()] * 3).docs
    assert first["error"] == "cannot get AWS credentials: AWS STS returned HTTP 500"
    assert "Throttling" in second["error"]
    assert third["reply"].startswith("temporary-web ")


def test_an_echoed_session_token_is_masked(probe, cloud):
    cloud.inject(Fault(status=403, body=f"x-amz-security-token:{token_of('temporary')}\n"))
    assert probe(**fixed("temporary")).docs[0]["error"].endswith("x-amz-security-token:***")


def test_credentials_are_renewed_when_they_run_out(probe, cloud, sources):
    cloud.inject(*(Fault(status=200, body=temporary(n, -1)) for n in "ab"), path="/agent/")
    keys = [
        doc["reply"].split()[0] for doc in probe(sources["temporary-container"], [call()] * 4).docs
    ]
    assert keys == ["temporary-a", "temporary-b", "temporary-container", "temporary-container"]
    assert [request.path for request in cloud.requests].count("/agent/") == 3


def test_renewal_comes_early_and_its_failure_is_survived(probe, cloud, sources):
    # Credentials this short are renewed halfway, which the first request waits for.
    cloud.lifetime = 4
    cloud.inject(None, Fault(delay=2), Fault(status=500))
    result = probe(sources["temporary-container"], [call()] * 2)
    assert "Going on with credentials that will expire" in result.stderr
    assert [doc["reply"] for doc in result.docs] == ["temporary-container eu-west-1 es"] * 2
