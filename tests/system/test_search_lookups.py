"""ElasticsearchLookup and QueryOpensearch: what they send, and what a failure costs."""

import random

import pytest
from stand_in import CLEAN_ENV, Fault, Reply, StandIn
from test_stages import odd_value


class Cluster(StandIn):
    """Echoes a template request, and holds a document for each id that starts with a digit."""

    def handle(self, request):
        if request.path == "/":
            return Reply(200, {"version": {"number": "9.0.0"}})
        if request.path == "/main/_search/template":
            return Reply(200, {"echo": request.json, "a/b": {"~": [5, 6]}})
        assert request.path == "/main/_mget"
        return Reply(200, {"docs": [self.get(wanted["_id"]) for wanted in request.json["docs"]]})

    def get(self, doc_id):
        if doc_id == "lost":
            return {"_id": doc_id, "error": {"type": "x", "reason": "no shard available"}}
        if not doc_id[0].isdigit():
            return {"_id": doc_id, "found": False}
        return {"_id": doc_id, "found": True, "_source": {"a": f"of {doc_id}"}}


@pytest.fixture
def cluster():
    with Cluster() as server:
        yield server


def lookup(cluster, **block):
    block = {"url": cluster.url, "index": "main", **block}
    return {"class": "ElasticsearchLookup", "elasticsearch": block, "source": ["a"], "dest": ["b"]}


def query(cluster, **block):
    block = {"url": cluster.url, "index": "main", **block}
    return {"class": "QueryOpensearch", "opensearch": block, "templateName": "t"}


def run(millrace, stage, docs, code=0):
    return millrace.run(millrace.documents(docs), [stage], code=code, env=CLEAN_ENV)


@pytest.mark.threaded
def test_one_request_looks_up_many_documents(millrace, cluster):
    ids = [str(n) for n in range(1000)]
    docs = [{"id": doc_id} for doc_id in ["absent", "lost", *ids]]
    result = run(millrace, lookup(cluster), docs, code=3)
    assert [doc.get("b") for doc in result.docs] == [None, *(f"of {doc_id}" for doc_id in ids)]
    [letter] = result.failures
    assert letter["id"] == "lost" and "no shard available" in letter["error"]
    assert 11 <= len(cluster.requests) < 100


def test_a_cluster_that_does_not_answer_at_start_stops_the_lookup(millrace, cluster):
    cluster.fault_for = lambda request: Fault(drop=True)
    result = run(millrace, lookup(cluster), [{"id": "1"}], code=1)
    assert f"no reply from Elasticsearch at {cluster.url}" in result.stderr


@pytest.mark.threaded
def test_params_keep_their_types(millrace, cluster):
    stage = query(cluster) | {"requiredParamNames": ["a"], "optionalParamNames": ["b", "c"]}
    values = [None, 2**53 + 1, '"}', [1, "x"], {"k": 2.5}]
    docs = [{"id": str(n), "a": value, "b": True} for n, value in enumerate(values)]
    result = run(
        millrace, stage | {"opensearchResponsePath": "/echo"}, [*docs, {"id": "x", "b": 1}]
    )
    *asked, lacking = result.docs
    assert [doc["response"] for doc in asked] == [
        {"id": "t", "params": {"a": value, "b": True}} for value in values
    ]
    assert lacking["queryOpensearchError"] == "A requiredField was missing."
    assert len(cluster.requests) == len(values)


@pytest.mark.parametrize(
    ("pointer", "expected"),
    [
        ("/a~1b/~0/1", 6),
        ("/a~1b/~0/01", None),
        ("/a~1b/~0/2", None),
        ("/echo/id/x", None),
        ("/", None),
    ],
)
def test_the_response_path_is_a_json_pointer(millrace, cluster, pointer, expected):
    result = run(millrace, query(cluster) | {"opensearchResponsePath": pointer}, [{"id": "1"}])
    assert result.docs[0]["response"] == expected


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ({"templateName": None}, "give exactly one of 'templateName' and 'searchTemplate'"),
        ({"searchTemplate": "{}"}, "give exactly one of 'templateName' and 'searchTemplate'"),
        ({"templateName": None, "searchTemplate": "{"}, "'searchTemplate' is not JSON"),
        ({"templateName": None, "searchTemplate": "[]"}, "must be a JSON object"),
        ({"opensearchResponsePath": "hits.total"}, "a JSON Pointer starts with '/'"),
    ],
)
def test_bad_queries_are_refused(millrace, cluster, keys, error):
    assert error in run(millrace, query(cluster) | keys, [{"id": "1"}], code=1).stderr


@pytest.mark.parametrize("stage", [lookup, query])
class TestFailures:
    def test_a_busy_cluster_is_asked_again(self, millrace, cluster, stage):
        cluster.inject(Fault(status=429), Fault(truncate=True), path="/main")
        assert run(millrace, stage(cluster, retryFor="1h"), [{"id": "1"}]).ids == ["1"]

    @pytest.mark.parametrize(
        ("fault", "error"),
        [
            (Fault(status=503), "HTTP 503"),
            (Fault(status=400, body={"error": {"reason": "bad script"}}), "bad script"),
            (Fault(status=200, body="<html>"), "not JSON"),
            (Fault(status=200, body={"x": "y" * 2000}), "more than maxReplySize"),
        ],
    )
    def test_an_error_fails_the_document(self, millrace, cluster, stage, fault, error):
        cluster.inject(fault, path="/main")
        result = run(millrace, stage(cluster, retryFor=0, maxReplySize=1000), [{"id": "1"}], code=3)
        assert error in result.failures[0]["error"]

    def test_bad_credentials_stop_the_run_and_stay_secret(self, millrace, cluster, stage):
        cluster.inject(Fault(status=401, body="hunter2 is wrong"), path="/main")
        url = cluster.url.replace("//", "//me:hunter2@")
        result = run(millrace, stage(cluster, url=url), [{"id": "1"}], code=1)
        assert "HTTP 401" in result.stderr and "hunter2" not in result.stderr


@pytest.mark.threaded
def test_odd_documents_pass_through_every_lookup(millrace, cluster):
    rng = random.Random(1)
    docs = [{"id": f"{n}/é?", "a": odd_value(rng), "b": odd_value(rng)} for n in range(200)]
    stages = [
        {"class": "FetchUri", "source": "a", "dest": "page"},  # None of the values is a URL.
        query(cluster) | {"requiredParamNames": ["a"], "opensearchResponsePath": "/echo/params/a"},
        lookup(cluster) | {"updateMode": "append"},
    ]
    result = millrace.run(millrace.documents(docs), stages, env=CLEAN_ENV)
    assert [(doc["response"], doc["b"][-1]) for doc in result.docs] == [
        (doc["a"], f"of {doc['id']}") for doc in docs
    ]
