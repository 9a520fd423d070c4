"""Object stores under faults, against stand-ins. tests/services has the real servers."""

import base64
import gzip
import json
import random
import signal
import subprocess
import threading
import time
from urllib.parse import parse_qsl

import pytest
from files import file_connector
from harness import PROBES
from s3_stand_in import S3, SECRET
from stand_in import CLEAN_ENV, Fault, Reply, StandIn

MIB = 1 << 20
MOVES = {"moveToAfterProcessing": "s3://b/done", "moveToErrorFolder": "s3://b/bad/"}


def run(millrace, server, path="s3://b", code=0, s3=None, settings=None, **keys):
    connector = file_connector(path, s3=server.block(**(s3 or {})), **keys)
    return millrace.run(connector, code=code, env=CLEAN_ENV, **(settings or {}))


def contents(result):
    return {doc["file_path"]: base64.b64decode(doc["file_content"]) for doc in result.docs}


def numbered(count):
    return {f"{n:03}.txt": b"%d" % n for n in range(count)}


def test_keys_are_neither_decoded_nor_merged(millrace):
    uris = {"a b": "a%20b", "a%20b": "a%2520b", "a+b": "a+b", "q?#": "q%3F%23", "é": "é"}
    with S3({key: key.encode() for key in uris} | {"folder/": b"", "z": b""}) as server:
        result = run(millrace, server, s3={"maxNumOfPages": 2})
    expected = [(f"s3://b/{uri}", key.encode()) for key, uri in uris.items()] + [("s3://b/z", b"")]
    assert sorted(contents(result).items()) == sorted(expected)
    assert result.docs[0]["file_modification_date"] == "2999-01-02T03:04:05.678Z"
    assert "file_creation_date" not in result.docs[0]


@pytest.mark.threaded
def test_downloads_overlap_with_one_worker_and_keep_their_order(millrace):
    together = threading.Barrier(8, timeout=60)

    class Gathering(S3):
        def _answer(self, request):
            if request.path != "/b":
                together.wait()
            return super()._answer(request)

    with Gathering(numbered(64)) as server:
        result = run(millrace, server, s3={"concurrency": 8}, settings={"worker": {"threads": 1}})
    assert list(contents(result).values()) == list(numbered(64).values())


@pytest.mark.threaded
def test_a_read_resumes_where_it_was_cut(millrace):
    content = random.Random(1).randbytes(5 * MIB)
    with S3({"big": content}) as server:
        server.inject(Fault(truncate=True), Fault(status=500), Fault(status=503), path="big")
        assert contents(run(millrace, server)) == {"s3://b/big": content}
    starts = [int(r.headers["Range"][6:].split("-")[0]) for r in server.requests[1:]]
    assert len(starts) == 6 and sum(start % (2 * MIB) > 0 for start in starts) == 1


def test_the_refusals_that_amazon_says_to_retry_are_retried(millrace):
    def refusal(status, code):
        return Fault(status=status, body=f"<Error><Code>{code}</Code></Error>")

    with S3({"a": b"text"}) as server:
        conflict = refusal(409, "ConditionalRequestConflict")
        server.inject(refusal(400, "RequestTimeout"), None, conflict, path="/b/a")
        run(millrace, server, fileOptions=MOVES)
    assert server.objects == {"done/a": b"text"}


def test_an_object_replaced_during_a_read_fails(millrace):
    with S3({"a": b"old" * 9, "b": b"kept"}) as server:

        def replace(request):
            if request.path == "/b/a" and request.headers["Range"].startswith("bytes=0"):
                return Fault(truncate=True)
            if request.path == "/b/a":
                server.objects["a"] = b"new" * 9
            return None

        server.fault_for = replace
        result = run(millrace, server, code=3)
    assert contents(result) == {"s3://b/b": b"kept"}
    [failure] = result.failures
    assert failure["source"] == "s3://b/a" and "it was replaced or deleted" in failure["error"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Fault(truncate=True), "cannot read beyond byte 5 of 10: no reply from S3"),
        (Fault(status=403, body=f"denied to {SECRET}"), "S3 returned HTTP 403: denied"),
        (Fault(status=200, body="short"), "less than the bytes asked for"),
        (Fault(status=200, body="far too long"), "more than the bytes asked for"),
    ],
)
def test_an_object_that_cannot_be_read_is_counted(millrace, fault, message):
    with S3({"a": b"0123456789", "b": b"kept"}) as server:
        server.inject(fault, path="/b/a")
        result = run(millrace, server, code=3, s3={"retryTimeout": 0})
    assert list(contents(result)) == ["s3://b/b"]
    assert [failure["source"] for failure in result.failures] == ["s3://b/a"]
    assert message in result.failures[0]["error"]
    assert SECRET not in result.stderr + str(result.failures)


@pytest.mark.parametrize(
    "fault",
    [
        Fault(status=403),
        Fault(truncate=True),
        Fault(status=200, body="<html>Sign in</html>"),
        Fault(
            status=200, body="<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"
        ),
    ],
)
def test_a_failed_page_is_a_failure(millrace, fault):
    with S3(numbered(5)) as server:
        server.fault_for = lambda request: fault if "continuation-token" in request.query else None
        result = run(millrace, server, code=3, s3={"maxNumOfPages": 2, "retryTimeout": 0})
    assert result.counts == (2, 1, 0)
    assert result.failures[0]["source"] == "s3://b/"
    assert "cannot list the folder" in result.failures[0]["error"]


def test_a_missing_bucket_fails_the_run_and_an_empty_prefix_warns(millrace):
    with S3({}) as server:
        assert "NoSuchBucket" in run(millrace, server, "s3://other/a", code=1).stderr
        assert "nothing was found at s3://b/a" in run(millrace, server, "s3://b/a").stderr


def test_filters_see_whole_keys_and_skipped_folders_are_not_listed(millrace):
    keys = [
        "in/a/1.txt",
        "in/a/old.txt",
        "in/a/skip/2.txt",
        "in/b/c/3.txt",
        "in/b/4.log",
        "inner.txt",
    ]
    filters = {
        "includes": ["in.*txt"],
        "pathsToSkip": ["s3://b/in/a/skip"],
        "lastModifiedCutoff": "1 d",
    }
    with S3(dict.fromkeys(keys, b"x")) as server:
        server.times["in/a/old.txt"] = "2001-01-01T00:00:00Z"
        options = {"getFileContent": False}
        result = run(millrace, server, "s3://b/in", filterOptions=filters, fileOptions=options)
    assert [doc["file_path"][7:] for doc in result.docs] == [keys[0], keys[3], keys[5]]
    assert [request.query["prefix"] for request in server.requests] == [
        "in",
        "in/",
        "in/a/",
        "in/b/",
    ]


def test_row_ids_that_two_prefixes_share_fail_the_later_file(millrace):
    with S3(dict.fromkeys(["x/a.csv", "y/a.csv", "y/b c.csv"], b"h\n1\n")) as server:
        keys = {"paths": ["s3://b/x/", "s3://b/y/"], "fileHandlers": {"csv": {}}}
        result = run(millrace, server, code=3, **keys)
    assert result.ids == ["a.csv-1", "b%20c.csv-1"]
    assert "would overwrite those of s3://b/x/a.csv" in result.failures[0]["error"]


@pytest.mark.threaded
def test_moves_never_overwrite_and_a_failed_copy_deletes_nothing(millrace):
    good = b'{"id":"1"}'
    objects = {"a.json": good, "b.json": b"{", "c.json": good, "done/a.json": b"earlier"}
    with S3(objects) as server:
        server.inject(None, Fault(status=200, body="<Error/>"), path="done/c.json")
        keys = {"fileHandlers": {"json": {}}, "fileOptions": MOVES}
        result = run(millrace, server, code=3, s3={"retryTimeout": 0}, **keys)
    assert server.objects == {
        "bad/b.json": b"{",
        "c.json": good,
        "done/a.1.json": good,
        "done/a.json": b"earlier",
    }
    assert result.counts == (2, 1, 0) and "cannot move s3://b/c.json" in result.stderr


def test_large_objects_stream_in_bounded_memory(millrace):
    line = json.dumps({"id": "1", "text": "x" * 4000}).encode() + b"\n"
    member = gzip.compress(line * 500, 0)
    with S3({f"{n:02}.jsonl.gz": member * 3 for n in range(25)}) as server:
        options = {"fileHandlers": {"json": {}}, "fileOptions": {"handleCompressedFiles": True}}
        connector = file_connector("s3://b", s3=server.block(), **options)
        config = millrace.config(connector, indexer={"type": "Nop"}, jsonl=None)
        result, peak = millrace.peak_megabytes("run", config)
    assert result.counts == (37500, 0, 0) and peak < 100


@pytest.mark.threaded
def test_a_signal_ends_downloads_that_hang(millrace):
    with S3(numbered(3)) as server:
        server.inject(*[Fault(delay=600)] * 3, path=".txt")
        config = millrace.config(file_connector("s3://b", s3=server.block()))
        with millrace.started("run", config) as child:
            while len(server.requests) < 4 and child.poll() is None:
                time.sleep(0.01)
            child.send_signal(signal.SIGTERM)
            millrace.finish(child, 128 + signal.SIGTERM)


def test_stages_and_options_read_from_a_store_but_not_to_validate(millrace):
    objects = {"rows.csv": b"id,t,p\n1,cat,s3://b/a%20b\n2,dog,s3://b/none\n", "a b": b"hi"}
    with S3(objects | {"dict": b"cat,feline\n", "values": b"cat\n"}) as server:
        s3 = {"s3": server.block()}
        lookup = {"class": "DictionaryLookup", "source": ["t"], "dest": ["kind"], **s3}
        lookup["conditions"] = [{"fields": ["t"], "valuesPath": "s3://b/values"}]
        fetch = {"class": "FetchFileContent", "filePathField": "p", **s3}
        connector = {"class": "CSVConnector", "path": "s3://b/rows.csv", **s3}
        config = millrace.config(connector, [{**lookup, "dictPath": "s3://b/dict"}, fetch])
        millrace.call("validate", config, env=CLEAN_ENV)
        assert SECRET not in millrace.call("render", config, env=CLEAN_ENV).stdout
        assert not server.requests

        result = millrace.call("run", config, code=3, env=CLEAN_ENV)
        assert [(doc["kind"], doc["file_content"]) for doc in result.docs] == [("feline", "aGk=")]
        assert "s3://b/none: S3 returned HTTP 404" in result.failures[0]["error"]

        del server.objects["dict"]
        result = millrace.call("run", config, code=1, env=CLEAN_ENV)
        assert "cannot read 's3://b/dict'" in result.stderr and not result.docs


def test_a_plugin_adds_a_scheme(millrace):
    stores = {"probe": {"files": {"in/a": "ab", "in/b": "c", "out": "d"}}}
    result = millrace.run(file_connector("probe://any/in/", stores=stores), **PROBES)
    assert contents(result) == {"probe://any/in/a": b"ab", "probe://any/in/b": b"c"}
    result = millrace.run(file_connector("probe://any/in/"), code=1, **PROBES)
    assert "needs the block 'stores.probe { }'" in result.stderr


AZURE = "https://mine.blob.core.windows.net/box"
KEYED = {"accountName": "mine", "accountKey": "a2V5"}


@pytest.mark.parametrize(
    ("path", "keys", "message"),
    [
        ("ftp://host/a", {}, "ftp:// locations are not supported"),
        ("s3://a@b/c", {"s3": {}}, "is not a bucket's or a host's name"),
        ("s3://b", {"s3": {"accessKeyId": "a"}}, "needs both 'accessKeyId' and 'secretAccessKey'"),
        ("s3://b", {"s3": {"regoin": "a"}}, "did you mean 'region'"),
        ("a", {"s3": {}, "fileOptions": MOVES}, "cannot be moved from one store to another"),
        ("a", {"stores": {"ftp": {}}}, "no plugin adds a store with this block"),
        ("gs://b", {"gcp": {}}, "give 'pathToServiceKey'"),
        ("https://example.invalid/box", {"azure": KEYED}, "nor at azure.endpoint"),
        (AZURE.replace("mine", "yours"), {"azure": KEYED}, "not in the azure block's account"),
        (AZURE + "?sv=1&sig=hidden", {"azure": {}}, "as azure.sasToken"),
        (AZURE[:-4], {"azure": KEYED}, "a container's name must follow"),
        (AZURE, {"azure": {"sasToken": "hidden"}}, "is not a query with a 'sig'"),
        (AZURE, {"azure": {"connectionString": "AccountName=mine;AccountKey=hidden!"}}, "base64"),
    ],
)
def test_validation(millrace, path, keys, message):
    env = {**CLEAN_ENV, "GOOGLE_APPLICATION_CREDENTIALS": ""}
    config = millrace.config(file_connector(path, **keys))
    stderr = millrace.call("validate", config, code=1, env=env).stderr
    assert message in stderr and "hidden" not in stderr


class Google(StandIn):
    """The token service, which checks a claim with openssl, and a bucket that wants its token."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.openssl("genrsa", "-out", "key.pem", "2048")
        key = {"client_email": "a@b.c", "token_uri": f"{self.url}/token"}
        key["private_key"] = (folder / "key.pem").read_text()
        (folder / "key.json").write_text(json.dumps(key))

    def openssl(self, *args, **options):
        subprocess.run(
            ["openssl", *args], cwd=self.folder, check=True, capture_output=True, **options
        )

    def handle(self, request):
        if request.path != "/token":
            assert request.headers["Authorization"] == "Bearer ya29.hidden"
            item = {
                "name": "a",
                "size": "1",
                "updated": "2024-01-02T05:04:05+02:00",
                "generation": "7",
            }
            if "alt" not in request.query and request.query.get("pageToken") != "+2":
                return Reply(200, {"kind": "storage#objects", "nextPageToken": "+2"})
            if "alt" not in request.query:
                return Reply(200, {"kind": "storage#objects", "items": [item]})
            assert request.query["generation"] == "7"
            del request.headers["Accept-Encoding"]  # Objects are sent as they are stored.
            return Reply(206, "x")
        form = dict(parse_qsl(request.body.decode()))
        assert form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
        parts = [base64.urlsafe_b64decode(part + "==") for part in form["assertion"].split(".")]
        claims = json.loads(parts[1])
        assert json.loads(parts[0])["alg"] == "RS256" and claims["exp"] - claims["iat"] <= 3600
        assert (claims["iss"], claims["aud"]) == ("a@b.c", f"{self.url}/token")
        (self.folder / "signature").write_bytes(parts[2])
        signed = form["assertion"].rsplit(".", 1)[0].encode()
        self.openssl(
            "dgst", "-sha256", "-prverify", "key.pem", "-signature", "signature", input=signed
        )
        return Reply(200, {"access_token": "ya29.hidden", "expires_in": 3600})


def test_a_google_service_account(millrace):
    with Google(millrace.folder) as server:
        gcp = {"pathToServiceKey": "key.json", "endpoint": server.url}
        connector = file_connector("gs://b", gcp=gcp)
        server.inject(Fault(status=503), path="/token")
        [doc] = millrace.run(connector).docs
        assert (doc["file_content"], doc["file_modification_date"]) == (
            "eA==",
            "2024-01-02T03:04:05Z",
        )
        assert [request.path for request in server.requests].count("/token") == 2

        server.inject(Fault(status=401, body="bad ya29.hidden"), path="/storage")
        assert "hidden" not in millrace.run(connector, code=1).stderr
        server.inject(Fault(status=400, body="invalid_grant"), path="/token")
        assert "invalid_grant" in millrace.run(connector, code=1).stderr
        millrace.write("key.json", "{}")
        assert "is not a service account's JSON key" in millrace.run(connector, code=1).stderr
