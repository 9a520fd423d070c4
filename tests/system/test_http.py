"""The HTTP client: connections, bodies, failures, authentication, TLS and proxies."""

import base64
import email.utils
import json
import random
import socket
import time
from functools import partial
from urllib.parse import quote

import pytest
from http_probe import call, make_calls
from search_stand_in import Refusal, SearchStandIn
from stand_in import CLEAN_ENV, Certificates, Fault, Reply, StandIn

SECRET = 'p@ss:"w/ö\\rd?'


class Echo(StandIn):
    def handle(self, request):
        return Reply(200, request.body or "empty")


@pytest.fixture
def server():
    with Echo() as echo:
        yield echo


@pytest.fixture
def probe(millrace):
    return partial(make_calls, millrace)


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    made = Certificates(tmp_path_factory.mktemp("certificates"))
    key = ["-passout", "pass:key-secret"]
    made.openssl(
        "pkcs12", "-export", "-in", "client.pem", "-inkey", "client.key", "-out", "p12", *key
    )
    made.openssl("pkey", "-in", "client.key", "-aes256", "-out", "locked.key", *key)
    parts = [(made.folder / name).read_text() for name in ("client.pem", "client.key")]
    (made.folder / "both.pem").write_text("".join(parts))
    return made


def index_into(millrace, server, count=1, code=0, indexer=None, **block):
    connector = millrace.documents([{"id": str(number)} for number in range(count)])
    return millrace.run(connector, code=code, env=CLEAN_ENV, **server.settings(indexer, **block))


def encoded(text):
    return base64.b64encode(text.encode()).decode()


# Connections and bodies


def test_every_method_shares_one_connection(probe, server):
    methods = ["POST", "GET", "HEAD", "PUT", "DELETE", "GET", "DELETE"]
    bodies = [["a"], [], [], [], ["b", "c"], [], []]
    calls = [
        call(method, "/x/../%2F?q=%26", body) for method, body in zip(methods, bodies, strict=True)
    ]
    replies = [doc["reply"] for doc in probe(f"{server.url}/base/", calls).docs]
    assert replies == ["a", "empty", "", "empty", "bc", "empty", "empty"]
    assert [request.method for request in server.requests] == methods
    lengths = [request.headers["Content-Length"] for request in server.requests]
    assert lengths == ["1", None, None, "0", "2", None, None]
    assert {request.target for request in server.requests} == {"/base/x/../%2F?q=%26"}
    assert len({request.client_port for request in server.requests}) == 1


@pytest.mark.threaded
def test_concurrent_requests_reuse_a_connection_each(millrace):
    with SearchStandIn() as search:
        search.fault_for = lambda _: Fault(delay=0.005)
        index_into(millrace, search, 60, indexer={"batchSize": 1, "maxConcurrentRequests": 3})
    assert len(search.documents()) == 60
    assert len({request.client_port for request in search.requests}) in (2, 3)


@pytest.mark.parametrize("compressed", [False, True])
def test_bodies_in_random_pieces_arrive_whole(probe, server, compressed):
    chance = random.Random(1)
    sizes = [0, 1, 100, 32_768, 65_537, 262_144]
    bodies = [
        ["x", *(chance.randbytes(size // 2).hex() for size in chance.choices(sizes, k=5))]
        for _ in range(8)
    ]
    server.inject(None, Fault(drop=True))  # The client has to start that body again.
    result = probe(
        server.url, [call("POST", "/", body) for body in bodies], useCompression=compressed
    )
    assert [doc["reply"] for doc in result.docs] == ["".join(body) for body in bodies]
    for request in server.requests:
        assert (request.raw_body != request.body) == compressed
        assert request.headers["Accept-Encoding"] == ("gzip" if compressed else None)


@pytest.mark.parametrize("compressed", [False, True])
def test_a_reply_over_the_limit_stops_the_run(probe, server, compressed):
    calls = [call("POST", "/", ["x" * size]) for size in (1000, 1001)]
    assert probe(server.url, calls[:1], maxReplySize=1000).docs[0]["reply"] == "x" * 1000
    result = probe(server.url, calls, 1, maxReplySize=1000, useCompression=compressed)
    assert "Probe sent a reply of more than maxReplySize, 1000 bytes" in result.stderr


def test_validation_does_not_load_libcurl(millrace):
    with SearchStandIn() as search:
        config = millrace.config(millrace.documents([]), **search.settings())
        env = CLEAN_ENV | {"LD_DEBUG": "files"}
        assert "libcurl" not in millrace.call("validate", config, env=env).stderr
        assert "libcurl" in millrace.call("run", config, env=env).stderr


# Failures


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (Fault(status=500, body="a\r\nb\x1b"), "Probe returned HTTP 500: a  b"),
        (Fault(status=400, body="x" * 5000), f"Probe returned HTTP 400: {'x' * 700}..."),
        (Fault(status=400, body=b"caf\xe9"), "Probe returned HTTP 400: caf\ufffd"),
        (Fault(drop=True), "no reply from Probe at URL: Empty reply from server"),
        (Fault(truncate=True), "no reply from Probe at URL: transfer closed with 3 bytes"),
    ],
    ids=range(5),
)
def test_a_failure_is_one_short_line(probe, server, fault, error):
    server.inject(fault)
    assert probe(server.url).docs[0]["error"].replace(server.url, "URL").startswith(error)


def test_a_request_times_out(probe, server):
    server.inject(Fault(delay=600))
    assert "timed out after" in probe(server.url, requestTimeout=50).docs[0]["error"]


def test_retry_after_is_seconds_or_a_date(probe, server):
    in_an_hour, past = (email.utils.formatdate(time.time() + s, usegmt=True) for s in (3600, -60))
    values = [7, None, past, "soon", in_an_hour]
    server.inject(*(Fault(status=429, retry_after=value) for value in values))
    *waits, dated = [doc["wait"] for doc in probe(server.url, [call()] * 5).docs]
    assert waits == [7000, 0, 0, 0]
    assert 3_000_000 < dated <= 3_600_000


def test_a_redirect_is_not_followed(probe, server):
    server.handle = lambda _: Reply(307, headers={"Location": "/there"})
    error = f"Probe returned HTTP 307: a redirect, not followed, to {server.url}/there"
    assert probe(server.url).docs[0]["error"] == error
    assert len(server.requests) == 1


def test_an_unreachable_server_stops_the_run_at_start(millrace):
    with SearchStandIn() as search, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        result = index_into(millrace, search, code=1, url=f"http://me:hunter2@{address}")
    assert f"no reply from OpenSearch at http://{address}: Failed to connect" in result.stderr
    assert "hunter2" not in result.stderr


@pytest.mark.threaded
def test_a_run_that_is_aborted_does_not_wait_for_replies(millrace):
    with SearchStandIn() as search:
        search.inject(Fault(delay=600), Fault(status=401), path="_bulk")
        result = index_into(millrace, search, 2, 1, {"batchSize": 1}, requestTimeout="1h")
    assert "OpenSearch returned HTTP 401" in result.stderr


# Authentication


@pytest.mark.parametrize(
    ("user_info", "keys", "header"),
    [
        (f"m%C3%A9:{quote(SECRET, safe='')}@", {}, f"Basic {encoded(f'mé:{SECRET}')}"),
        ("me@", {}, f"Basic {encoded('me:')}"),
        ("", {"userName": "me", "password": SECRET}, f"Basic {encoded(f'me:{SECRET}')}"),
        ("", {"bearerToken": "token\n"}, "Bearer token"),
        ("", {"apiKey": "aWQ6a2V5"}, "ApiKey aWQ6a2V5"),
        ("", {"apiKey": "id:key"}, "ApiKey aWQ6a2V5"),
    ],
)
def test_credentials_are_sent_up_front(millrace, user_info, keys, header):
    with SearchStandIn("Elasticsearch") as search:
        search.authorization = header
        index_into(millrace, search, url=search.url.replace("//", f"//{user_info}"), **keys)
    assert [request.headers["Authorization"] for request in search.requests] == [header] * 2


@pytest.mark.parametrize(
    "echo",
    [
        SECRET,
        json.dumps(SECRET, ensure_ascii=False)[1:-1],
        json.dumps(SECRET)[1:-1],
        quote(SECRET, safe=""),
        encoded(SECRET).rstrip("="),
        encoded(f"me:{SECRET}"),
    ],
)
def test_an_echoed_password_is_masked_even_where_the_reply_is_cut(probe, server, echo):
    server.inject(Fault(status=400, body=f"<{echo}>"), Fault(status=400, body="." * 695 + echo))
    whole, cut = probe(server.url, [call()] * 2, userName="me", password=SECRET).docs
    assert whole["error"] == "Probe returned HTTP 400: <***>"
    assert cut["error"].endswith(".***...")


@pytest.mark.parametrize("keys", [{"bearerToken": "sesame"}, {"apiKey": "id:sesame"}])
def test_a_secret_echoed_in_an_item_does_not_reach_the_dead_letters(millrace, keys):
    with SearchStandIn() as search:
        search.authenticate = lambda _: None
        search.item_fault = lambda *_: Refusal(400, "x", "who is sesame?")
        result = index_into(millrace, search, code=3, **keys)
    assert result.failures[0]["error"].endswith("who is ***?")
    assert "sesame" not in result.stderr


def test_a_header_cannot_inject_a_line(probe, server):
    result = probe(server.url, [call(headers={"X-A": "b\r\nX-Evil: 1"})], 3)
    assert "an HTTP header cannot hold a control character" in result.failures[0]["error"]
    assert server.requests == []


@pytest.mark.parametrize(
    ("url", "keys", "message"),
    [
        ("HOST", {}, "must be a URL such as"),
        ("ftp://HOST", {}, "must be a URL such as"),
        ("file:///docs.jsonl", {}, "must be a URL such as"),
        ("http://me:hunter2/x@HOST", {}, "special characters of a password percent-encoded"),
        ("http://me:hunter2%zz@HOST", {}, "special characters of a password percent-encoded"),
        ("http://HOST/?key=hunter2", {}, "must not have a '?' or '#' part"),
        ("http://HOST", {"password": "hunter2"}, "'userName' and 'password' must be given"),
        ("http://me:hunter2@HOST", {"bearerToken": "t"}, "more than one way to authenticate"),
        ("http://HOST", {"bearerToken": "hunter2\r\nX: y"}, "holds a line break"),
        ("http://HOST", {"caCertificate": "absent.pem"}, "absent.pem': No such file"),
        ("http://HOST", {"clientKey": "docs.jsonl"}, "'clientKey' needs 'clientCertificate'"),
    ],
)
def test_config_errors_name_the_cause_and_no_secret(probe, server, url, keys, message):
    result = probe(url.replace("HOST", f"127.0.0.1:{server.port}"), code=1, **keys)
    assert message in result.stderr
    assert "hunter2" not in result.stderr
    assert server.requests == []


# TLS


def test_tls_is_verified_unless_that_is_turned_off(probe, certificates):
    with Echo(certificates.server_context()) as server:
        other_name = server.url.replace("127.0.0.1", "localhost")
        assert "its certificate is not trusted" in probe(server.url, code=1).stderr
        result = probe(other_name, code=1, caCertificate=certificates.ca)
        assert "no alternative certificate subject name matches" in result.stderr
        result = probe(server.url, code=1, caCertificate="docs.jsonl")
        assert "caCertificate is not a file of PEM certificates" in result.stderr
        assert server.requests == []
        assert probe(server.url, caCertificate=certificates.ca).docs[0]["reply"] == "empty"
        assert probe(other_name, acceptInvalidCert=True).docs[0]["reply"] == "empty"


@pytest.fixture
def mutual(probe, certificates):
    with Echo(certificates.server_context(require_client=True)) as server:

        def run(certificate, key, password, code=0):
            files = {"clientCertificate": certificate, "clientKey": key, "caCertificate": "ca.pem"}
            keys = {name: str(certificates.folder / file) for name, file in files.items() if file}
            return probe(server.url, code=code, clientKeyPassword=password, **keys), server.requests

        yield run


@pytest.mark.parametrize(
    "identity",
    [
        ("client.pem", "client.key", None),
        ("both.pem", None, None),
        ("client.pem", "locked.key", "key-secret"),
        ("p12", None, "key-secret"),
    ],
    ids=str,
)
def test_a_client_certificate_is_presented(mutual, identity):
    _, [request] = mutual(*identity)
    assert request.client_certificate["subject"] == ((("commonName", "client"),),)


@pytest.mark.parametrize(
    ("identity", "message"),
    [
        ((None, None, None), "it wants a client certificate"),
        (("client.pem", "locked.key", None), "clientKeyPassword is wrong"),
        (("client.pem", "server.key", None), "clientKeyPassword is wrong"),
        (("p12", None, "wrong"), "clientKeyPassword is wrong"),
    ],
    ids=str,
)
def test_a_bad_client_certificate_stops_the_run(mutual, identity, message):
    result, requests = mutual(*identity, code=1)
    assert message in result.stderr
    assert requests == []


# Proxies


@pytest.mark.parametrize(
    ("host", "env", "keys", "is_proxied"),
    [
        ("far.localhost", {"http_proxy": "PROXY"}, {}, True),
        ("far.localhost", {"http_proxy": "PROXY", "no_proxy": "far.localhost"}, {}, False),
        ("far.localhost", {"http_proxy": "PROXY"}, {"proxy": ""}, False),
        ("127.0.0.1", {"http_proxy": "PROXY"}, {}, False),
        ("127.0.0.1", {"no_proxy": "*"}, {"proxy": "PROXY"}, True),
    ],
)
def test_which_requests_go_through_a_proxy(probe, server, host, env, keys, is_proxied):
    # libcurl takes any name under .localhost for this machine, without a look-up.
    url = f"http://{host}:{server.port}"
    with Echo() as proxy:
        env, keys = json.loads(json.dumps([env, keys]).replace("PROXY", proxy.url))
        probe(url, env=env, **keys)
    targets = [[request.target for request in each.requests] for each in (proxy, server)]
    assert targets == ([[f"{url}/"], []] if is_proxied else [[], ["/"]])


def test_the_password_of_a_malformed_proxy_is_masked(probe, server):
    error = probe(server.url, proxy="http://me:hunter2@127.0.0.1:port").docs[0]["error"]
    assert "Unsupported proxy syntax in 'http://***@127.0.0.1:port'" in error
