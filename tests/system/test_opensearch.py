"""The OpenSearch and Elasticsearch indexer, against a stand-in."""

import json
import random

import pytest
from search_stand_in import DYNAMIC_STRING, Index, Refusal, SearchStandIn
from stand_in import CLEAN_ENV, Fault

DELETING = {
    "deletionMarkerField": "gone",
    "deletionMarkerFieldValue": "true",
    "deleteByFieldField": "field",
    "deleteByFieldValue": "value",
}
VERSIONED = {"versionType": "External", "versionField": "v"}
KEYWORD = {"type": "keyword"}
AWS = {"region": "eu-west-1", "accessKeyId": "AKID", "secretAccessKey": "aws-secret"}
both_products = pytest.mark.parametrize("server", ["OpenSearch", "Elasticsearch"], indirect=True)


@pytest.fixture
def server(request):
    with SearchStandIn(getattr(request, "param", "OpenSearch")) as stand_in:
        yield stand_in


@pytest.fixture
def send(millrace, server):
    def run(docs, code=0, indexer=None, **block):
        settings = server.settings(indexer, **block)
        return millrace.run(millrace.documents(docs), code=code, env=CLEAN_ENV, **settings)

    return run


def numbered(count):
    return [{"id": str(number)} for number in range(count)]


def delete_where(field, value, **more):
    return {"id": f"delete {value}"[:40], "gone": True, "field": field, "value": value, **more}


def errors(result):
    return {letter["id"]: letter["error"] for letter in result.failures}


def calls(server):
    """What followed the check at start."""
    return [f"{request.method} {request.path}" for request in server.requests[1:]]


def sent_ids(server):
    return [[line["id"] for line in bulk[1::2]] for bulk in server.bulks]


def once(outcomes):
    return lambda action, meta: outcomes.pop(meta["_id"], None)


# Writing


@both_products
def test_writes_are_action_and_source_lines(send, server):
    send([{"id": 'a"\n', "n": 9007199254740993}, {"id": "é", "t": ["x\ny"]}])
    assert server.bulks == [
        [
            {"index": {"_index": "main", "_id": 'a"\n'}},
            {"id": 'a"\n', "n": 9007199254740993},
            {"index": {"_index": "main", "_id": "é"}},
            {"id": "é", "t": ["x\ny"]},
        ]
    ]


@both_products
def test_overrides_routing_and_versions_go_on_writes_and_deletes(send, server):
    doc = {"id": "a", "key": "k", "to": "other", "r": 5}
    indexer = {"idOverrideField": "key", "indexOverrideField": "to", "routingField": "r"}
    indexer |= {"whitelist": ["id"], **DELETING, **VERSIONED}
    send([{**doc, "v": 7}, {**doc, "v": 8, "gone": True}], indexer=indexer)
    meta = {"_index": "other", "_id": "k", "routing": "5", "version_type": "external"}
    assert server.bulks == [
        [{"index": {**meta, "version": 7}}, {"id": "k"}],
        [{"delete": {**meta, "version": 8}}],
    ]


def test_external_gte_accepts_an_equal_version(send, server):
    docs = [{"id": "a", "v": 2, "n": 1}, {"id": "a", "v": 2, "n": 2}, {"id": "a", "v": 1}]
    result = send(docs, 3, {**VERSIONED, "versionType": "ExternalGte"})
    assert server.documents() == {"a": docs[1]}
    assert "current version [2] is higher than the one provided [1]" in errors(result)["a"]


@pytest.mark.parametrize(
    "fault", [Fault(applied=True, drop=True), Fault(truncate=True), Fault(applied=True, status=504)]
)
def test_a_repeat_that_meets_its_own_version_has_succeeded(send, server, fault):
    server.indexes["main"] = Index(versions={("stale", None): 9})
    server.inject(fault, path="_bulk")
    docs = [{"id": "a", "v": 7}, {"id": "b", "v": 7, "gone": True}, {"id": "stale", "v": 7}]
    result = send(docs, 3, VERSIONED | DELETING)
    assert len(server.bulks) == 2
    assert result.counts == (2, 1, 0)
    assert list(errors(result)) == ["stale"]


def test_an_equal_version_at_the_first_attempt_is_a_conflict(send, server):
    result = send([{"id": "a", "v": 7}, {"id": "a", "v": 7, "new": 1}], 3, VERSIONED)
    assert errors(result)["a"].startswith("OpenSearch bulk item error (status 409): [a]: version")


@both_products
def test_updates_are_merged_in_order_and_need_a_stored_document(send, server):
    send([{"id": "a", "x": 1}])
    server.item_fault = once({"a": Refusal(409, "version_conflict_engine_exception", "a race")})
    docs = [{"id": "a", "y": 2}, {"id": "a", "y": 3, "z": 4}, {"id": "b"}]
    result = send(docs, 3, update=True)
    assert server.documents() == {"a": {"id": "a", "x": 1, "y": 3, "z": 4}}
    reason = f"{server.product} bulk item error (status 404): [b]: document missing"
    assert errors(result) == {"b": reason}
    assert result.failures[0]["document"]["id"] == "b"


def test_children_go_under_the_field_of_the_block(send, server):
    send([{"id": "a", "___children": [{"id": "c"}]}], childDocumentsField="parts")
    assert server.documents() == {"a": {"id": "a", "parts": [{"id": "c"}]}}


@both_products
def test_a_join_names_parents_and_links_children(send, server):
    send([{"id": "p"}], join={"joinFieldName": "j", "parentName": "question"})
    join = {"joinFieldName": "j", "isChild": True, "childName": "answer"}
    docs = [{"id": "c", "of": "p"}, {"id": "orphan"}, {"id": "clash", "of": "p", "j": 1}]
    server.item_fault = once({"c": 429})
    indexer = {"routingField": "of", "blacklist": ["of"]}
    result = send(docs, 3, indexer, join={**join, "parentDocumentIdSource": "of"})
    assert server.indexes["main"].stored == {
        ("p", None): {"id": "p", "j": "question"},
        ("c", "p"): {"id": "c", "j": {"name": "answer", "parent": "p"}},
    }
    assert errors(result) == {
        "orphan": "a child of a join needs its parent's id in 'of'",
        "clash": "the document already has the join field 'j'",
    }


# Outcomes


def test_only_unsettled_items_are_resent(send, server):
    server.item_fault = once({"1": 429, "2": 400})
    result = send(numbered(3), 3)
    assert sent_ids(server) == [["0", "1", "2"], ["1"]]
    assert errors(result) == {"2": "OpenSearch bulk item error (status 400): injected fault"}


def test_a_reason_includes_its_first_cause(send, server):
    refusal = Refusal(400, "mapper_parsing_exception", "failed to parse")
    refusal.error["caused_by"] = {"reason": "middle", "caused_by": {"reason": "bad digit"}}
    server.item_fault = once({"0": refusal})
    assert errors(send(numbered(1), 3))["0"].endswith("(status 400): failed to parse: bad digit")


STORED = {"index": {"status": 201}}


@pytest.mark.parametrize(
    "body",
    [
        "",
        "<html>Welcome</html>",
        '{"errors":false,"items":[{"index":{"status":201}},{"index":{"sta',
        {},
        [],
        {"errors": False},
        {"items": [STORED, STORED]},
        {"errors": False, "items": [STORED]},
        {"errors": False, "items": [STORED] * 3},
        {"errors": True, "items": [STORED, {"index": {}}]},
        {"errors": True, "items": [STORED, None]},
    ],
    ids=str,
)
def test_a_reply_that_does_not_fit_is_not_success(send, server, body):
    server.inject(Fault(status=200, body=body), path="_bulk")
    send(numbered(2))
    assert list(server.documents()) == ["0", "1"]


@pytest.mark.parametrize(
    "refusal",
    [
        Refusal(403, "cluster_block_exception", "blocked by: [FORBIDDEN/8/index write (api)];"),
        Refusal(429, "cluster_block_exception", "disk usage exceeded flood-stage watermark"),
        Refusal(500, "i_o_exception", "No space left on device"),
        Refusal(500, "node_closed_exception", "node closed"),
    ],
    ids=lambda refusal: refusal.error["reason"],
)
def test_a_passing_state_is_waited_out_and_fails_no_document(send, server, refusal):
    server.item_fault = once({"0": refusal, "1": refusal})
    server.inject(Fault(status=refusal.status, body=refusal.body), path="_bulk")
    assert send(numbered(2)).counts == (2, 0, 0)

    server.item_fault = lambda *_: refusal
    result = send(numbered(2), 1, {"retryTimeout": 20})
    assert refusal.error["reason"] in result.stderr
    assert result.failures == []


@pytest.mark.parametrize(
    "refusal",
    [
        Refusal(403, "security_exception", "no permissions for [indices:data/write/bulk[s]]"),
        Refusal(404, "index_not_found_exception", "no such index [main]"),
        Refusal(400, "index_closed_exception", "closed"),
        Refusal(400, "illegal_argument_exception", "no write index is defined for alias [main]"),
    ],
    ids=lambda refusal: refusal.error["type"],
)
def test_a_fault_of_the_set_up_stops_the_run(send, server, refusal):
    server.item_fault = lambda *_: refusal
    result = send(numbered(3), 1)
    assert f"(status {refusal.status}): {refusal.error['reason']}" in result.stderr
    assert result.failures == []


def test_a_bad_index_in_the_data_fails_only_its_document(send, server):
    docs = [{"id": "a", "to": "Upper"}, {"id": "b"}]
    result = send(docs, 3, {"indexOverrideField": "to"})
    assert errors(result)["a"].endswith("Invalid index name [Upper], must be lowercase")
    assert list(server.documents()) == ["b"]


def test_a_413_splits_the_request(send, server):
    server.max_body = 10_000
    docs = [{"id": str(n), "t": "x" * (20_000 if n == 2 else 4000)} for n in range(6)]
    assert errors(send(docs, 3)) == {"2": "OpenSearch returned HTTP 413"}
    assert sorted(server.documents()) == ["0", "1", "3", "4", "5"]


def test_limits_are_applied_before_sending(send, server):
    docs = [{"id": "é" * 256}, {"id": "é" * 257}, {"id": "big", "t": "x" * 3000}, *numbered(100)]
    found = errors(send(docs, 3, maxRequestSize=3000))
    assert found.keys() == {"é" * 257, "big"}
    assert found["é" * 257] == "the id is 514 bytes long, and OpenSearch takes at most 512"
    assert max(len(request.body) for request in server.requests) <= 3000
    assert len(server.documents()) == 101


# Deleting


@both_products
def test_deleting_what_is_absent_succeeds(send, server):
    absent = [{"id": "a", "gone": True}, delete_where("parent", "x")]
    assert send([*absent, {"id": "b"}, *absent], indexer=DELETING).counts == (5, 0, 0)
    assert list(server.documents()) == ["b"]


@both_products
def test_a_deletion_by_field_matches_whole_values_of_earlier_writes_only(send, server):
    values = ["doc", "doc old", "Doc-1", "doc-1", 'a"b,*']
    docs = [{"id": value, "parent": value} for value in values]
    deletions = [delete_where("parent", value) for value in ("doc", "Doc-1", 'a"b,*')]
    later = {"id": "new", "parent": "doc"}
    send([*docs, {"id": "n", "n": 5}, *deletions, delete_where("n", 5), later], indexer=DELETING)
    assert list(server.documents()) == ["doc old", "doc-1", "new"]
    steps = ["POST /main/_refresh", "GET /main/_mapping", "POST /main/_delete_by_query"]
    assert calls(server) == ["POST /_bulk", *steps, "POST /_bulk"]


def mapped(**properties):
    return {"properties": properties}


LOWERCASED = {"type": "keyword", "normalizer": "lowercase"}


@pytest.mark.parametrize(
    ("mappings", "field", "queried"),
    [
        (mapped(f=KEYWORD), "f", "f"),
        (mapped(f=DYNAMIC_STRING), "f", "f.keyword"),
        (mapped(f=DYNAMIC_STRING), "f.keyword", "f.keyword"),
        (mapped(f={**LOWERCASED, "fields": {"raw": KEYWORD}}), "f", "f.raw"),
        (mapped(f={"type": "text", "analyzer": "keyword"}), "f", "f"),
        (mapped(a=mapped(b=DYNAMIC_STRING)), "a.b", "a.b.keyword"),
        (mapped(**{"a": KEYWORD, "a.b": KEYWORD}), "a.b", "a.b"),
        (mapped(a={"type": "flattened"}), "a.b", "a.b"),
        (mapped(f={"type": "alias", "path": "g"}, g=DYNAMIC_STRING), "f", "g.keyword"),
        ({"dynamic": "runtime", "runtime": {"f": KEYWORD}}, "f", "f"),
        ({}, "_id", "_id"),
        (mapped(f=KEYWORD), "*", None),
        ({"dynamic": "strict"}, "f", None),
    ],
)
def test_the_mapping_decides_which_field_is_queried(send, server, mappings, field, queried):
    server.indexes["main"] = Index(mappings)
    send([delete_where(field, "x")], indexer=DELETING)
    queries = [request.json for request in server.requests if request.body]
    query = {"bool": {"should": [{"terms": {queried: ["x"]}}], "minimum_should_match": "1"}}
    assert queries == ([{"query": query}] if queried else [])


@pytest.mark.parametrize(
    ("mappings", "field", "obstacle"),
    [
        (mapped(f={"type": "text"}), "f", "it is mapped as text, and has no plain keyword"),
        (mapped(f=LOWERCASED), "f", "it is mapped as keyword with a normalizer"),
        (mapped(f={"type": "date"}), "f", "it is mapped as date"),
        (mapped(f=mapped(g=KEYWORD)), "f", "it is mapped as an object"),
        (mapped(f={**KEYWORD, "ignore_above": 2}), "f", "values of over 2 characters"),
        (mapped(a={"type": "nested", **mapped(b=KEYWORD)}), "a.b", "it belongs to nested"),
        (mapped(a={"enabled": False}), "a.b", "the index keeps it without indexing it"),
        ({"dynamic": "false"}, "f", "the index keeps it without indexing it"),
    ],
)
def test_a_deletion_that_cannot_be_exact_fails(send, server, mappings, field, obstacle):
    server.indexes["main"] = Index(mappings)
    result = send([delete_where(field, "x😀"), delete_where("_id", "y")], 3, DELETING)
    [error] = errors(result).values()
    assert error.startswith(f"cannot delete by the exact value of '{field}': {obstacle}")
    assert server.requests[-1].json["query"]["bool"]["should"] == [{"terms": {"_id": ["y"]}}]


def test_indexes_behind_an_alias_must_agree_on_the_field(send, server):
    server.indexes["main"] = Index()
    body = {"a": {"mappings": mapped(f=KEYWORD)}, "b": {"mappings": mapped(f=DYNAMIC_STRING)}}
    server.inject(Fault(status=200, body=body), path="_mapping")
    result = send([delete_where("f", "x")], 3, DELETING)
    assert "map it in different ways" in errors(result)["delete x"]


def partly_deleted(status=200, **members):
    return Fault(status=status, body={"timed_out": False, "deleted": 0, "failures": [], **members})


@pytest.mark.parametrize(
    ("path", "fault"),
    [
        ("_refresh", Fault(status=200, body={"_shards": {"failed": 1}})),
        ("_refresh", Fault(status=200, body={})),
        ("_mapping", Fault(status=200, body={})),
        ("_delete_by_query", Fault(status=200, body={})),
        ("_delete_by_query", partly_deleted(408, timed_out=True)),
        ("_delete_by_query", partly_deleted(version_conflicts=1)),
        ("_delete_by_query", partly_deleted(failures=[{"shard": 0, "reason": {"type": "x"}}])),
        (
            "_delete_by_query",
            partly_deleted(
                403, failures=[{"status": 403, "cause": {"type": "cluster_block_exception"}}]
            ),
        ),
    ],
)
def test_an_unfinished_deletion_by_field_is_repeated(send, server, path, fault):
    server.inject(fault, path=path)
    send([{"id": "a", "f": "x"}, delete_where("f", "x")], indexer=DELETING)
    assert calls(server).count("POST /main/_refresh") == 2
    assert server.documents() == {}


def test_a_lasting_failure_fails_the_deletion_by_field(send, server):
    failure = {"status": 400, "cause": {"type": "x", "reason": "no good"}}
    server.inject(partly_deleted(failures=[failure]), path="_delete_by_query")
    result = send([{"id": "a", "f": "x"}, delete_where("f", "x")], 3, DELETING)
    assert errors(result) == {"delete x": "OpenSearch could not delete every match: no good"}


def test_an_index_name_in_the_data_is_never_a_pattern_or_a_path(send, server):
    names = [
        "*",
        "a,b",
        "_all",
        "-a",
        "<a-{now}>",
        "far:a",
        "a/_doc",
        "..",
        "a?b",
        "a\0",
        "a" * 256,
    ]
    docs = [delete_where("f", str(n), to=name) for n, name in enumerate([*names, "é%2a+&"])]
    result = send(docs, 3, {**DELETING, "indexOverrideField": "to"})
    assert ["is not an index name" in error for error in errors(result).values()] == [True] * 11
    assert calls(server) == ["POST /%C3%A9%252a%2B%26/_refresh"]


@pytest.mark.threaded
@pytest.mark.parametrize("seed", range(3))
def test_random_operations_with_item_faults_end_as_if_applied_in_order(send, server, seed):
    chance = random.Random(seed)
    docs, expected = [], {}
    for number in range(300):
        doc_id, parent = str(chance.randrange(40)), chance.choice(["a", "A", "a b", "b"])
        kind = chance.random()
        if kind < 0.02:
            docs.append(delete_where("parent", parent))
            expected = {key: doc for key, doc in expected.items() if doc["parent"] != parent}
        elif kind < 0.2:
            docs.append({"id": doc_id, "gone": True})
            expected.pop(doc_id, None)
        else:
            expected[doc_id] = {"id": doc_id, "parent": parent, "n": number}
            docs.append(expected[doc_id])
    server.item_fault = lambda *_: chance.choice([429, 503, *[None] * 18])
    assert send(docs, indexer={**DELETING, "batchSize": 4}).counts == (300, 0, 0)
    assert server.documents() == expected


# Creating and refreshing


@pytest.fixture
def creating(millrace):
    millrace.write("index.json", json.dumps({"mappings": mapped(to=KEYWORD)}))
    return {"createIndex": "index.json", "indexOverrideField": "to"}


@pytest.mark.threaded
def test_each_absent_index_is_created_once_before_its_first_write(send, server, creating):
    server.indexes["old"] = Index()
    server.inject(None, Fault(delay=0.05), path="/new")
    docs = [{"id": str(n), "to": "new" if n % 4 else "old"} for n in range(40)]
    send(docs, indexer={**creating, "batchSize": 2})
    assert [call for call in calls(server) if "PUT" in call] == ["PUT /main", "PUT /new"]
    assert server.indexes["new"].mappings["properties"]["to"] == KEYWORD


@pytest.mark.parametrize("status", [403, 404])
def test_an_index_that_turns_out_to_exist_is_used(send, server, creating, status):
    server.indexes["main"] = Index()
    server.inject(Fault(status=status), path="/main")
    send(numbered(1), indexer=creating)
    assert calls(server) == ["HEAD /main", "PUT /main", "POST /_bulk"]


def test_a_name_that_cannot_be_created_fails_its_documents(send, creating):
    result = send([{"id": "a", "to": "Upper"}, {"id": "b"}], 3, creating)
    assert errors(result)["a"].startswith("cannot create the index 'Upper'")
    assert result.counts == (1, 1, 0)


def test_a_refused_definition_stops_the_run_at_start(millrace, send, server, creating):
    millrace.write("index.json", '{"mapings": {}}')
    assert "unknown key [mapings] for create index" in send(numbered(1), 1, creating).stderr
    assert server.bulks == []


def test_refresh_makes_every_index_searchable(send, server):
    docs = [{"id": "a"}, {"id": "b", "to": "other"}, {"id": "c", "to": "absent", "gone": True}]
    server.inject(Fault(status=503), path="_refresh")
    send(docs, indexer={**DELETING, "refresh": True, "indexOverrideField": "to"})
    searchable = {name: list(index.searchable) for name, index in server.indexes.items()}
    assert searchable == {"main": [("a", None)], "other": [("b", None)]}


# Starting


def test_wrong_credentials_stop_the_run_at_start(send, server):
    server.authorization = "Bearer right"
    result = send(numbered(1), 1, bearerToken="wrong")
    assert "OpenSearch returned HTTP 401: unable to authenticate user" in result.stderr
    assert calls(server) == []


def test_a_user_who_may_only_write_gets_through(send, server):
    server.may_only_write = True
    assert send(numbered(1)).counts == (1, 0, 0)


@pytest.mark.parametrize("status", [403, 404])
def test_a_server_that_also_refuses_bulk_requests_stops_the_run_at_start(send, server, status):
    server.fault_for = lambda _: Fault(status=status, body="Go away")
    assert f"OpenSearch returned HTTP {status}: Go away" in send(numbered(1), 1).stderr
    assert server.bulks == [[]]


def test_serverless_has_no_root_refresh_or_deletion_by_field(send, server):
    server.authenticate = lambda _: None
    server.inject(Fault(status=404))
    docs = [{"id": "a"}, delete_where("f", "x")]
    result = send(docs, 3, {**DELETING, "refresh": True}, aws={**AWS, "service": "aoss"})
    assert calls(server) == ["POST /_bulk"]
    assert errors(result) == {"delete x": "OpenSearch Serverless cannot delete by field"}


def test_a_path_in_the_url_is_ignored_and_a_prefix_is_used(send, server):
    server.prefix = "/my%20search/v1"
    result = send(numbered(1), url=f"{server.url}/main/", pathPrefix="my search/v1/")
    assert "the path is ignored, as in Lucille" in result.stderr
    assert calls(server) == ["POST /my%20search/v1/_bulk"]


@pytest.mark.parametrize(
    ("indexer", "block", "warning"),
    [
        ({"class": "com.kmwllc.lucille.indexer.OpenSearchIndexer"}, "opensearch", "'type' is"),
        (
            {"class": "com.kmwllc.lucille.indexer.ElasticsearchIndexer"},
            "elasticsearch",
            "'type' is",
        ),
        ({"type": "elasticsearch"}, "elastic", "'elastic' is an old spelling of 'elasticsearch'"),
    ],
)
def test_lucilles_spellings_validate_without_connecting(millrace, server, indexer, block, warning):
    keys = {"url": server.url, "index": "<logs-{now/d}>", "type": "doc", "parentName": "p"}
    config = millrace.config(millrace.documents([]), indexer=indexer, **{block: keys})
    assert warning in millrace.call("validate", config).stderr
    assert server.requests == []


@pytest.mark.parametrize(
    ("indexer", "block", "message"),
    [
        ({}, {"index": "logs-*"}, "'logs-*' is not an index name"),
        ({}, {"index": ""}, "it must be 1 to 255 bytes long"),
        ({}, {"join": {"parentName": "p"}}, "missing required key 'join.joinFieldName'"),
        ({}, {"join": {"joinFieldName": "j"}}, "a parent needs 'parentName'"),
        ({}, {"join": {"joinFieldName": "j", "isChild": True}}, "a child needs 'childName' and"),
        ({}, {"join": {"joinFieldName": "id", "parentName": "p"}}, "'id' is a reserved field"),
        (VERSIONED, {"update": True}, "OpenSearch takes no external version with an update"),
    ],
)
def test_config_errors(send, server, indexer, block, message):
    assert message in send([], 1, indexer, **block).stderr
    assert server.requests == []
