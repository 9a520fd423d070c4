"""FetchUri, against a web server of the test's own."""

import base64
import threading

import pytest
from stand_in import CLEAN_ENV, Fault, Reply, StandIn


class Site(StandIn):
    """/status/N, /bytes/N, /hops/N and /to?url=U do as they say; other pages hold their path."""

    def handle(self, request):
        _, kind, *rest = request.path.split("/")
        if kind == "status":
            return Reply(int(rest[0]), b"" if rest[0] in ("204", "304") else "sorry")
        if kind == "bytes":
            return Reply(200, b"x" * int(rest[0]))
        if kind == "hops" and int(rest[0]):
            return Reply(302, "moved", {"Location": f"/hops/{int(rest[0]) - 1}"})
        if kind == "to":
            return Reply(301, "moved", {"Location": request.query["url"]})
        return Reply(200, request.path)


@pytest.fixture
def site():
    with Site() as server:
        yield server


def fetch(millrace, urls, code=0, **keys):
    source = millrace.documents({"id": str(n), "url": url} for n, url in enumerate(urls))
    stage = {"class": "FetchUri", "source": "url", "dest": "page", **keys}
    return millrace.run(source, [stage], code=code, env=CLEAN_ENV)


def added(result):
    own = ("id", "url", "run_id")
    return [{key: value for key, value in doc.items() if key not in own} for doc in result.docs]


def page(body, status=200):
    return {
        "page": base64.b64encode(body).decode(),
        "url_status_code": status,
        "url_size": len(body),
    }


def errors(result):
    assert all(list(fields) == ["url_error"] for fields in added(result))
    return [doc["url_error"] for doc in result.docs]


def test_any_status_gives_a_body(millrace, site):
    paths = ["/a", "/status/404", "/status/204", "/status/304", "/hops/3"]
    result = fetch(millrace, [site.url + path for path in paths] + ["", None, []])
    expected = [page(b"/a"), page(b"sorry", 404), page(b"", 204), page(b"", 304), page(b"/hops/0")]
    assert added(result) == [*expected, {}, {}, {}]
    assert all("gzip" in request.headers["Accept-Encoding"] for request in site.requests)


@pytest.mark.parametrize("size", [0, 1, 100_000])
def test_max_size_cuts_the_decompressed_body(millrace, site, size):
    result = fetch(
        millrace, [f"{site.url}/bytes/3000000", f"{site.url}/bytes/{size}"], maxSize=size
    )
    assert added(result) == [page(b"x" * size)] * 2


def test_without_max_size_a_body_is_never_cut_silently(millrace, site):
    result = fetch(millrace, [f"{site.url}/bytes/1001"], maxReplySize=1000)
    assert errors(result) == [
        "java.io.IOException the body is larger than maxReplySize, 1000 bytes"
    ]


def test_only_well_formed_http_urls_are_fetched(millrace, site):
    secret = millrace.write("secret.txt", "secret")
    urls = [
        "example",
        secret.as_uri(),
        7,
        f"{site.url}/a b",
        f"{site.url}/a\r\nX: y",
        f"{site.url}/\0",
    ]
    kinds = [error.split()[0] for error in errors(fetch(millrace, urls))]
    assert kinds == ["java.net.MalformedURLException"] * 3 + ["java.net.URISyntaxException"] * 3
    assert not site.requests


def test_redirects_are_capped_and_stay_on_http(millrace, site):
    secret = millrace.write("secret.txt", "secret")
    urls = [f"{site.url}/hops/21", f"{site.url}/to?url={secret.as_uri()}"]
    too_many, local_file = errors(fetch(millrace, urls))
    assert "it redirects too many times" in too_many
    assert "it is not an HTTP server's address" in local_file


def test_credentials_do_not_follow_a_redirect_to_another_server(millrace, site):
    with Site() as other:
        headers = {"Authorization": "Bearer token", "User-Agent": "crawler"}
        result = fetch(millrace, [f"{site.url}/to?url={other.url}/b"], headers=headers)
    assert added(result) == [page(b"/b")]
    assert site.requests[0].headers["Authorization"] == "Bearer token"
    assert "Authorization" not in other.requests[0].headers
    assert other.requests[0].headers.get_all("User-Agent") == ["crawler"]


def test_listed_statuses_and_lost_replies_are_retried(millrace, site):
    site.inject(Fault(truncate=True), Fault(status=503), Fault(status=429))
    keys = {"maxRetries": 3, "initialExpiryMs": 1, "statusCodeRetryList": ["50X", 429, "5x3"]}
    result = fetch(millrace, [f"{site.url}/a"], **keys)
    assert added(result) == [page(b"/a")]
    assert "'5x3' is ignored" in result.stderr


@pytest.mark.parametrize("retries", [0, 2])
def test_a_listed_status_is_at_last_an_error(millrace, site, retries):
    keys = {"maxRetries": retries, "initialExpiryMs": 1, "statusCodeRetryList": ["5xx"]}
    result = fetch(millrace, [f"{site.url}/status/599"], **keys)
    assert errors(result) == ["java.io.IOException the server returned HTTP 599"]
    assert len(site.requests) == 1 + retries


@pytest.mark.parametrize("entry", ["200", "20x", "2XX"])
def test_success_cannot_be_retried(millrace, entry):
    result = fetch(millrace, [], code=1, statusCodeRetryList=[entry])
    assert "200 means success, and cannot be retried" in result.stderr


def test_a_silent_server_times_out(millrace, site):
    site.inject(Fault(delay=600))
    [error] = errors(fetch(millrace, [f"{site.url}/a"], socketTimeout=100))
    assert error.startswith("java.io.IOException no reply from the server") and "Timeout" in error


@pytest.mark.threaded
def test_requests_overlap_and_documents_keep_their_order(millrace):
    together = threading.Barrier(8, timeout=120)

    class Gathering(Site):
        def _answer(self, request):
            if int(request.path[1:]) < together.parties:
                together.wait()
            return super()._answer(request)

    with Gathering() as site:
        result = fetch(millrace, [f"{site.url}/{n}" for n in range(300)], concurrency=8)
    assert added(result) == [page(f"/{n}".encode()) for n in range(300)]
    assert len({request.client_port for request in site.requests}) == 8
