"""The OpenSearch indexer against a real OpenSearch, with results checked by querying it."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from stand_in import CLEAN_ENV, Fault, Reply, StandIn

DELETING = {
    "deletionMarkerField": "gone",
    "deletionMarkerFieldValue": "true",
    "deleteByFieldField": "field",
    "deleteByFieldValue": "value",
}
VERSIONED = {"versionType": "External", "versionField": "v"}


class Index:
    """An index of one test's own."""

    def __init__(self, millrace, server, name):
        self.millrace = millrace
        self.server = server
        self.name = name

    def definition(self, shards=1, **properties):
        settings = {"number_of_shards": shards, "number_of_replicas": 0, "refresh_interval": -1}
        body = {"settings": settings, "mappings": {"properties": properties}}
        return {"createIndex": self.millrace.write("index.json", json.dumps(body)).name}

    def send(self, docs, code=0, indexer=None, product="OpenSearch", **block):
        settings = {
            "indexer": {"type": product, "refresh": True, "retryWaitDurationMs": 50}
            | (indexer or {}),
            product.lower(): {"url": self.server.url, "index": self.name, **block},
        }
        connector = self.millrace.documents(docs)
        return self.millrace.run(connector, code=code, env=CLEAN_ENV, **settings)

    def call(self, method, path="", body=None):
        return self.server.call(method, f"/{self.name}{path}", body)

    def hits(self, query=None, suffix=""):
        body = {"size": 10_000, "version": True, "query": query or {"match_all": {}}}
        found = self.call("POST", f"{suffix}/_search", body)["hits"]["hits"]
        return {hit["_id"]: hit for hit in found}

    def documents(self, query=None):
        return {doc_id: hit["_source"] for doc_id, hit in self.hits(query).items()}


@pytest.fixture
def index(millrace, opensearch, request):
    made = Index(millrace, opensearch, re.sub(r"\W+", "-", request.node.name.lower()))
    yield made
    made.call("DELETE", "*")


def errors(result):
    return {letter["id"]: letter["error"] for letter in result.failures}


def delete_where(field, value):
    return {"id": f"delete {value}"[:40], "gone": True, "field": field, "value": value}


@pytest.mark.parametrize(("product", "gzip"), [("OpenSearch", True), ("Elasticsearch", False)])
def test_documents_are_stored_as_they_are(index, product, gzip):
    ids = ['a"\\\n/?#', "é" * 256, *map(str, range(500))]
    docs = [{"id": doc_id, "n": 9007199254740993, "o": {"t": ["😀", None]}} for doc_id in ids]
    index.send(docs, product=product, useCompression=gzip)
    assert index.documents() == {doc["id"]: doc for doc in docs}


def test_updates_are_merged_in_order(index):
    index.send([{"id": "a", "x": 1}])
    docs = [{"id": "a", "y": 2}, {"id": "a", "y": 3, "z": 4}, {"id": "b"}]
    result = index.send(docs, 3, update=True)
    assert index.documents() == {"a": {"id": "a", "x": 1, "y": 3, "z": 4}}
    assert errors(result) == {"b": "OpenSearch bulk item error (status 404): [b]: document missing"}


def test_deleting_from_an_absent_index_succeeds(index):
    index.send([{"id": "a", "gone": True}, delete_where("f", "x")], indexer=DELETING)
    assert index.call("GET", "*") == {}


def test_routed_documents_are_deleted(index):
    docs = [{"id": str(n), "r": f"route {n * 7}"} for n in range(20)]
    deletions = [{**doc, "gone": True} for doc in [*docs[1:], {"id": "absent"}]]
    index.send(docs + deletions, indexer={**DELETING, **index.definition(3), "routingField": "r"})
    assert {key: hit["_routing"] for key, hit in index.hits().items()} == {"0": "route 0"}


def test_a_deletion_by_field_is_exact_under_dynamic_mapping(index):
    values = ["doc", "doc old", "Doc-1", "doc-1", "*", "x" * 256, "x" * 257]
    docs = [{"id": value, "parent": value} for value in values]
    docs += [{"id": "number", "n": 5}, {"id": "inner", "o": {"k": "A b"}}, {"id": "by id"}]
    wanted = [("parent", value) for value in ("doc", "Doc-1", "*", "x" * 256, "x" * 257)]
    wanted += [("n", 5), ("n", "five"), ("o.k", "A b"), ("_id", "by id"), ("unknown", "y")]
    later = {"id": "new", "parent": "doc"}
    result = index.send([*docs, *(delete_where(*pair) for pair in wanted), later], 3, DELETING)
    assert sorted(index.hits()) == ["doc old", "doc-1", "new", "x" * 257]
    found = {letter["document"]["value"]: letter["error"] for letter in result.failures}
    assert found.keys() == {"x" * 257, "five"}
    assert "values of over 256 characters are not indexed" in found["x" * 257]
    assert 'For input string: "five"' in found["five"]


def test_a_deletion_by_field_follows_an_explicit_mapping_through_an_alias(index):
    properties = {
        "key": {"type": "keyword"},
        "other": {"type": "alias", "path": "key"},
        "flat": {"type": "flat_object"},
        "words": {"type": "text"},
    }
    docs = [{"id": key, "key": key, "flat": {"k": key}, "words": key} for key in "abcA"]
    index.send(docs, indexer=index.definition(**properties))
    index.call("PUT", f"/_alias/{index.name}-alias")
    wanted = [("other", "a"), ("flat.k", "b"), ("words", "c")]
    indexer = DELETING | index.definition()
    result = index.send([delete_where(*p) for p in wanted], 3, indexer, index=f"{index.name}-alias")
    assert sorted(index.hits()) == ["A", "c"]
    assert "it is mapped as text" in errors(result)["delete c"]


def test_external_versions_refuse_older_writes_and_deletes(index):
    docs = [{"id": "a", "v": 7}, {"id": "a", "v": 6}, {"id": "a", "v": 5, "gone": True}]
    docs += [{"id": "b", "v": 1}, {"id": "b", "v": 3, "gone": True}, {"id": "b", "v": 2}]
    result = index.send(docs, 3, DELETING | VERSIONED)
    assert {key: hit["_version"] for key, hit in index.hits().items()} == {"a": 7}
    assert sorted(letter["document"]["v"] for letter in result.failures) == [2, 5, 6]
    index.send([{"id": "a", "v": 7, "n": 1}], indexer={**VERSIONED, "versionType": "ExternalGte"})
    assert index.documents()["a"]["n"] == 1


def test_a_versioned_request_whose_reply_was_lost_succeeds_when_repeated(index):
    class Relay(StandIn):
        def handle(self, request):
            body = request.body or None
            return Reply(200, index.server.call(request.method, request.target, body))

    docs = [{"id": "a", "v": 7}, {"id": "b", "v": 7, "gone": True}]
    with Relay() as relay:
        relay.inject(Fault(applied=True, status=504), path="_bulk")
        assert index.send(docs, indexer=DELETING | VERSIONED, url=relay.url).counts == (2, 0, 0)
    assert [request.path for request in relay.requests].count("/_bulk") == 2
    assert list(index.hits()) == ["a"]


def test_a_join_can_be_queried(index):
    definition = index.definition(2, j={"type": "join", "relations": {"question": "answer"}})
    parents = {"joinFieldName": "j", "parentName": "question"}
    index.send([{"id": "p"}, {"id": "q"}], 0, definition, "Elasticsearch", join=parents)
    children = {"isChild": True, "childName": "answer", "parentDocumentIdSource": "of"}
    indexer = {"routingField": "of"}
    index.send([{"id": "c", "of": "q"}], 0, indexer, "Elasticsearch", join=parents | children)
    assert list(index.hits({"has_child": {"type": "answer", "query": {"match_all": {}}}})) == ["q"]


def test_attached_children_can_be_queried_as_nested(index):
    docs = [{"id": key, "___children": [{"id": f"{key}1", "t": key}]} for key in "ab"]
    index.send(docs, indexer=index.definition(children={"type": "nested"}))
    query = {"nested": {"path": "children", "query": {"match": {"children.t": "b"}}}}
    assert index.documents(query) == {"b": {"id": "b", "children": [{"id": "b1", "t": "b"}]}}


def test_each_index_is_created_from_the_definition(index):
    docs = [{"id": str(n), "to": f"{index.name}-é%+{n % 2}"} for n in range(40)]
    indexer = {**index.definition(to={"type": "keyword"}), "indexOverrideField": "to"}
    index.send(docs, indexer={**indexer, "batchSize": 2})
    mappings = index.call("GET", "*/_mapping").values()
    assert [each["mappings"]["properties"]["to"] for each in mappings] == [{"type": "keyword"}] * 3
    assert len(index.hits(suffix="-*")) == 40


def test_date_math_in_the_configured_index(index):
    docs = [{"id": "a", "f": "x"}, {"id": "b", "f": "y"}, delete_where("f", "x")]
    name = f"<{index.name}-{{now/y{{yyyy}}}}>"
    index.send(docs, indexer=DELETING | index.definition(), index=name)
    assert list(index.hits(suffix="-2*")) == ["b"]


def test_a_bad_definition_stops_the_run_at_start(index):
    result = index.send([{"id": "a"}], 1, index.definition(f={"type": "nonsense"}))
    assert "No handler for type [nonsense]" in result.stderr


def test_mapping_errors_are_dead_lettered_and_replayed_once_the_mapping_is_fixed(millrace, index):
    index.call(
        "PUT", "", {"mappings": {"dynamic": "strict", "properties": {"id": {"type": "text"}}}}
    )
    result = index.send([{"id": "a"}, {"id": "b", "new": 1}, {"id": "c", "worse": 1}], 3)
    assert "dynamic introduction of [new] within [_doc] is not allowed" in errors(result)["b"]
    assert list(index.hits()) == ["a"]

    index.call("PUT", "/_mapping", {"properties": {"new": {"type": "long"}}})
    [letters] = millrace.folder.glob("failed/*")
    again = millrace.call("replay", "job.conf", letters, code=3, env=CLEAN_ENV)
    assert list(errors(again)) == ["c"]
    assert index.documents() == {"a": {"id": "a"}, "b": {"id": "b", "new": 1}}


@pytest.mark.parametrize("block", ["write", "read_only_allow_delete"])
def test_a_blocked_index_fails_no_document(index, block):
    index.call("PUT", "", {"settings": {f"blocks.{block}": True}})
    result = index.send([{"id": "a"}], 1, {"retryTimeout": 300})
    assert re.search(r"no progress for 0.3 s.* blocked by", result.stderr)
    assert result.failures == []


@pytest.mark.parametrize(
    ("calls", "reason"),
    [
        ([("PUT", ""), ("POST", "/_close")], "closed"),
        ([("PUT", "", {"settings": {"default_pipeline": "absent"}})], "pipeline with id"),
    ],
)
def test_an_unusable_index_stops_the_run(index, calls, reason):
    for call in calls:
        index.call(*call)
    result = index.send([{"id": "a"}], 1)
    assert re.search(f"cannot write to the index .*: {reason}", result.stderr)
    assert result.failures == []


def test_a_data_stream_stops_the_run(index):
    template = {"index_patterns": [index.name], "data_stream": {}}
    index.server.call("PUT", f"/_index_template/{index.name}", template)
    result = index.send([{"id": "a", "@timestamp": "2020-01-01"}], 1)
    index.server.call("DELETE", f"/_data_stream/{index.name}")
    assert re.search("cannot write to the index .* allowed in data streams", result.stderr)


def test_a_server_that_is_killed_and_restarted_ends_with_every_document(index):
    count = 30_000
    docs = [{"id": str(n), "v": 1} for n in range(count)]
    index.send(docs[:1], indexer=index.definition() | VERSIONED)

    def written():
        return index.call("GET", "/_stats/indexing")["_all"]["total"]["indexing"]["index_total"]

    with ThreadPoolExecutor(1) as background:
        indexer = {**VERSIONED, "retryMaxWaitDurationMs": 1000}
        run = background.submit(index.send, docs[1:], indexer=indexer)
        while written() < 1000 and not run.done():
            time.sleep(0.01)
        index.server.kill()
        index.server.start()
        result = run.result()
    assert "no reply from OpenSearch" in result.stderr
    assert result.counts == (count - 1, 0, 0)
    assert index.call("GET", "/_count")["count"] == count
