"""The Pinecone indexer and EmitDocsToDeleteByPrefix, against a stand-in."""

import json
import random

import pytest
from pinecone_stand_in import KEY, MONTHLY_QUOTA, RATE_LIMIT, SERVERLESS, Pinecone
from stand_in import CLEAN_ENV, Certificates, Fault
from vector_databases import (
    deletion,
    deletion_by,
    random_faults,
    random_operations,
    reasons,
    run_backend,
)

V = [0.5, -1]


@pytest.fixture
def server():
    with Pinecone() as pinecone:
        yield pinecone


@pytest.fixture
def index(server):
    return server.add_index("main", dimension=2)


def connection(server):
    return {"apiKey": KEY, "index": "main", "endpoint": server.url}


@pytest.fixture
def run(millrace, server):
    def run(docs, block=None, **options):
        block = {**connection(server), "defaultEmbeddingField": "v", **(block or {})}
        return run_backend(millrace, "Pinecone", block, docs, **options)

    return run


def vectors(*ids):
    return [{"id": id, "v": V} for id in ids]


def test_metadata_is_text_as_java_prints_it(run, index):
    fields = {
        "s": 'é"',
        "n": 7,
        "x": 1e-4,
        "t": True,
        "l": ["a", None, [1]],
        "o": {"k": {}, "j": 2},
    }
    docs = [{"id": "a", "v": V, "nil": None, "other": 1, **fields}, *vectors("bare")]
    run(docs, {"metadataFields": [*fields, "nil", "absent", "s"]})
    texts = {"s": 'é"', "n": "7", "x": "1.0E-4", "t": "true"}
    texts |= {"l": "[a, null, [1]]", "o": "{k={}, j=2}"}
    assert index.records == {"a": {"values": V, "metadata": texts}, "bare": {"values": V}}


@pytest.mark.parametrize("numbers", ["0.10000000149011612,-1.50E-3", "0,1e+2", "-0.0,25e0"])
def test_numbers_keep_their_digits(millrace, run, index, numbers):
    millrace.write("raw.jsonl", f'{{"id": "a", "v": [ {numbers} ]}}\n')
    run({"class": "JSONConnector", "jsonPath": "raw.jsonl"})
    assert f'"values":[{numbers}]'.encode() in index.requests[0].body


def test_a_vector_that_a_stage_set_is_sent(run, index):
    stage = {"class": "RenameFields", "fieldMapping": {"old": "v"}, "updateMode": "append"}
    run([{"id": "a", "v": [0.5], "old": -1}], stages=[stage])
    assert index.records == {"a": {"values": V}}


BAD_DOCUMENTS = {
    "missing": ({}, "there is no vector in field 'v'"),
    "null": ({"v": None}, "there is no vector in field 'v'"),
    "empty": ({"v": []}, "there is no vector in field 'v'"),
    "text": ({"v": "[1, 2]"}, "field 'v' is text, expected a list of numbers"),
    "quoted": ({"v": [1, "2"]}, "item 2 of field 'v' is text, expected a number"),
    "nested": ({"v": [[1, 2]]}, "item 1 of field 'v' is a list, expected a number"),
    "huge": ({"v": [1, 1e39]}, "item 2 of field 'v' is not a finite 32-bit float"),
    "zeros": ({"v": [1e-60, -0.0]}, "the vector in field 'v' is all zeros, which Pinecone refuses"),
    "long": (
        {"v": [1, 2, 3]},
        "the vector in field 'v' has 3 dimensions; the index 'main' takes 2",
    ),
    "fat": (
        {"v": V, "a": "x", "b": "é" * 20473},
        "the metadata has 40962 bytes, and Pinecone takes at most 40960; the largest field is 'b'",
    ),
    "é": ({"v": V}, "the id has a character that Pinecone refuses: it takes only ASCII, less NUL"),
    "i" * 513: ({"v": V}, "the id has 513 characters; Pinecone takes at most 512"),
    "parent": (
        {"v": V, "___children": [{"id": "c"}]},
        "the Pinecone indexer cannot hold attached children; add an EmitNestedChildren stage",
    ),
}


def test_a_bad_document_fails_alone_without_being_sent(run, index):
    good = [{"id": "i" * 512, "v": V}, {"id": "full", "v": V, "a": "x", "b": "é" * 20472}]
    bad = [{"id": id, **fields} for id, (fields, _) in BAD_DOCUMENTS.items()]
    result = run([good[0], *bad, good[1]], {"metadataFields": ["a", "b"]}, code=3)
    assert reasons(result) == {id: reason for id, (_, reason) in BAD_DOCUMENTS.items()}
    assert list(index.records) == ["i" * 512, "full"]
    assert sum(len(request.json["vectors"]) for request in index.requests) == 2


def test_an_odd_number_is_found_wherever_it_stands(millrace, run, server):
    index = server.add_index("main", dimension=24)
    rng = random.Random(1)
    lines, expected = [], set()
    for n in range(600):
        numbers = rng.choices(["1", "-0.25", "3.125e-7", "0", "12E-1"], k=rng.choice([24, 24, 23]))
        odd = rng.choice(["2", "1e2", "4e38", "4E+38", "true", "null", '"1"', "{}"])
        numbers[rng.randrange(len(numbers))] = odd
        lines.append(f'{{"id":"{n}","v":[{",".join(numbers)}]}}\n')
        if len(numbers) == 24 and odd in ("2", "1e2"):
            expected.add(str(n))
    millrace.write("raw.jsonl", "".join(lines))
    result = run({"class": "JSONConnector", "jsonPath": "raw.jsonl"}, code=3)
    assert index.records.keys() == expected
    assert all("field 'v'" in reason for reason in reasons(result).values())


@pytest.mark.parametrize(("dimension", "count"), [(2, 2500), (1536, 150)])
def test_requests_stay_within_the_limits(run, server, dimension, count):
    index = server.add_index("main", dimension=dimension)
    docs = [{"id": str(n), "v": [n + 1 / 3] * dimension} for n in range(count)]
    run(docs, batchSize=5000, batchTimeout=60000)
    assert index.records == {doc["id"]: {"values": doc["v"]} for doc in docs}
    assert sum(len(request.json["vectors"]) for request in index.requests) == count
    assert len(index.requests) <= 3


def test_a_record_that_is_refused_or_not_counted_fails_alone(run, index):
    index.refused, index.swallowed = {"b"}, {"e"}
    failed = reasons(run(vectors(*"abcdef"), code=3))
    assert sorted(index.records) == list("acdf")
    assert failed.keys() == {"b", "e"}
    assert "Invalid record 'b'" in failed["b"]
    assert failed["e"] == "Pinecone reports 0 of 1 records as stored"


def test_every_namespace_gets_its_own_vector_and_every_deletion(run, index):
    docs = [{"id": id, "p": id, "t": [1, 2], "b": [3, 4]} for id in "abc"]
    docs += [{"id": "half", "t": V}, deletion("a"), deletion_by("p", "b")]
    result = run(docs, {"namespaces": {"t.1": "t", 'b"': "b"}, "metadataFields": ["p"]}, code=3)
    assert index.namespaces == {
        "t.1": {"c": {"values": [1, 2], "metadata": {"p": "c"}}},
        'b"': {"c": {"values": [3, 4], "metadata": {"p": "c"}}},
    }
    assert reasons(result) == {"half": "there is no vector in field 'b'"}


def test_update_replaces_only_vectors_and_repeats_only_what_is_unsettled(run, index):
    index.namespaces["default"] = {id: {"values": [9, 9], "metadata": {"k": id}} for id in "abc"}
    index.inject(None, Fault(status=429, body=RATE_LIMIT))
    run(vectors("a", "b", "c", "absent"), {"mode": "Update"}, batchSize=4, batchTimeout=60000)
    assert index.records == {id: {"values": V, "metadata": {"k": id}} for id in "abc"}
    assert [request.json["id"] for request in index.requests] == ["a", "b", "b", "c", "absent"]


def test_deleting_what_is_absent_succeeds_and_needs_no_vector_field(run, index):
    docs = [deletion("a"), deletion("é"), deletion_by("any", "x")]
    assert run(docs, {"defaultEmbeddingField": None}).counts == (3, 0, 0)
    assert reasons(run(vectors("a"), {"defaultEmbeddingField": None}, code=3)) == {
        "a": "writing needs pinecone.defaultEmbeddingField or pinecone.namespaces"
    }


@pytest.mark.parametrize(
    "spec",
    [
        {"serverless": {"schema": {"fields": {"p": {"filterable": True}}}}},
        {"pod": {"metadata_config": {"indexed": ["p"]}}},
    ],
)
def test_a_deletion_by_a_field_that_cannot_match_fails(run, server, spec):
    index = server.add_index("main", dimension=2, spec=spec)
    docs = [{"id": str(n), "v": V, "p": n, "q": 1, "r": 1} for n in range(3)]
    docs += [deletion_by(field, 1) for field in ("q", "p", "r", "$or")] + [deletion_by("p", 2)]
    result = run(docs, {"metadataFields": ["p", "q"]}, code=3)
    assert list(index.records) == ["0"]
    assert reasons(result) == {
        "q=1": "cannot delete by 'q': the index 'main' does not filter on that field",
        "r=1": "cannot delete by 'r': it is not one of pinecone.metadataFields",
        "$or=1": "cannot delete by '$or': a Pinecone field cannot start with $",
    }


def test_overrides_and_filters(run, server, index):
    other = server.add_index("other", dimension=1)
    docs = [
        {"id": "1", "key": "a", "v": V, "kept": "k", "hidden": "h"},
        {"id": "2", "key": "b", "v": [1], "to": "other"},
        {"id": "3", "v": [1], "to": "other"},
        deletion("4", key="b", to="other"),
        {"id": "5", "v": V, "to": "absent"},
        {"id": "6", "v": V, "to": "../main"},
    ]
    block = {"metadataFields": ["id", "kept", "hidden"]}
    overrides = {"idOverrideField": "key", "indexOverrideField": "to"}
    failed = reasons(run(docs, block, code=3, whitelist=["id", "kept"], **overrides))
    assert index.records == {"a": {"values": V, "metadata": {"id": "a", "kept": "k"}}}
    assert list(other.records) == ["3"]
    assert failed.keys() == {"5", "6"}
    assert "Pinecone has no index 'absent'" in failed["5"]
    assert "'../main' cannot name a Pinecone index" in failed["6"]


def test_the_run_id_is_stored_when_it_is_named(run, index):
    result = run(vectors("a"), {"metadataFields": ["run_id"]})
    assert index.records["a"]["metadata"]["run_id"] in result.stderr


def test_lucilles_class_and_older_keys_work_with_warnings(run, index):
    block = {"defaultEmbeddingField": None, "vectorField": "v", "namespace": "old"}
    lucille = {"class": "com.kmwllc.lucille.pinecone.indexer.PineconeIndexer"}
    result = run(vectors("a"), block, **lucille)
    assert index.namespaces == {"old": {"a": {"values": V}}}
    assert "is read as 'defaultEmbeddingField'" in result.stderr
    assert "'namespace' is read as 'namespaces'" in result.stderr


@pytest.mark.parametrize(
    ("block", "indexer", "message"),
    [
        ({"mode": "insert"}, {}, "upsert, update"),
        ({"namespaces": {}}, {}, "must not be empty"),
        ({"namespaces": {"a": "v"}, "namespace": "b"}, {}, "either 'namespace' or 'namespaces'"),
        ({"index": "My_Index"}, {}, "'My_Index' cannot name a Pinecone index"),
        ({"metadataFields": ["$x"]}, {}, "a name cannot start with $"),
        ({"useCompression": True}, {}, "does not take compressed requests"),
        ({}, {"blacklist": ["v"]}, "'v' holds the vector, but is on indexer.blacklist"),
        ({}, {"routingField": "r"}, "cannot honour 'routingField'"),
    ],
)
def test_config_errors(run, server, block, indexer, message):
    assert message in run([], block, code=1, **indexer).stderr
    assert server.requests == []


def test_bypass_connects_to_nothing(run, server):
    assert run([*vectors("a"), {"id": "b"}], sendEnabled=False).counts == (2, 0, 0)
    assert server.requests == []


@pytest.mark.parametrize(
    ("block", "state", "message"),
    [
        ({"apiKey": "pcsk_wrong"}, "Ready", "Invalid API key."),
        ({"index": "absent"}, "Ready", "Pinecone has no index 'absent'"),
        *[
            ({}, state, f"the Pinecone index 'main' is in the state {state}")
            for state in ("Initializing", "InitializationFailed", "Terminating", "Disabled")
        ],
    ],
)
def test_an_unusable_index_stops_the_run_at_its_start(run, server, index, block, state, message):
    index.states = [state]
    result = run(vectors("a"), block, code=1)
    assert message in result.stderr
    assert (len(server.requests), index.requests, result.failures) == (1, [], [])


def test_a_control_plane_that_does_not_answer_stops_the_run(run, server):
    server.inject(Fault(drop=True))
    assert "no reply from Pinecone" in run(vectors("a"), code=1).stderr


def test_a_sparse_index_stops_the_run(run, server):
    server.add_index("main", vector_type="sparse")
    assert "the Pinecone index 'main' is sparse" in run(vectors("a"), code=1).stderr


def test_a_spent_quota_stops_the_run_but_a_rate_limit_does_not(run, index):
    index.inject(Fault(status=429, body=RATE_LIMIT), Fault(status=429, body=MONTHLY_QUOTA))
    result = run(vectors("a"), code=1)
    assert "the Pinecone plan allows no more" in result.stderr
    assert (len(index.requests), result.failures) == (2, [])


def test_a_key_that_a_reply_repeats_is_hidden(run, index):
    index.inject(Fault(status=400, body={"code": 3, "message": f"bad request with {KEY}"}))
    assert "bad request with" in reasons(run(vectors("a"), code=3))["a"]


def test_the_key_never_leaves_https(run, tmp_path, index):
    certificates = Certificates(tmp_path)
    with Pinecone(certificates.server_context()) as secure:
        block = {"endpoint": secure.url, "caCertificate": certificates.ca}
        secure_index = secure.add_index("main", dimension=2)
        run(vectors("a"), block)
        assert list(secure_index.records) == ["a"]
        secure_index.description["host"] = index.url
        assert "would get the API key in clear text" in run(vectors("a"), block, code=1).stderr
        secure_index.description["host"] = f"user@127.0.0.1:{index.port}"
        assert "has no usable host" in run(vectors("a"), block, code=1).stderr
    assert index.requests == []


def test_absent_indexes_are_created_and_waited_for(millrace, run, server):
    millrace.write("index.json", json.dumps({"name": "x", "dimension": 2, "spec": SERVERLESS}))
    docs = [*vectors("a"), {"id": "b", "v": V, "to": "other"}]
    for _ in range(2):
        run(docs, createIndex="index.json", indexOverrideField="to")
    stored = {name: list(index.records) for name, index in server.indexes.items()}
    assert stored == {"main": ["a"], "other": ["b"]}
    assert [request.method for request in server.requests].count("POST") == 2


def test_a_refused_definition_stops_the_run(millrace, run):
    millrace.write("index.json", '{"dimension": 2}')
    result = run(vectors("a"), code=1, createIndex="index.json")
    assert "cannot create the index 'main'" in result.stderr
    assert "missing field `spec`" in result.stderr


@pytest.mark.threaded
@pytest.mark.parametrize("seed", range(3))
def test_random_operations_through_faults_end_as_if_applied_in_order(run, index, seed):
    docs, survivors = random_operations(seed)
    index.fault_for = random_faults(seed)
    block = {"namespaces": {"x": "v", "y": "v"}, "metadataFields": ["parent"]}
    assert run(docs, block, batchSize=7).counts == (len(docs), 0, 0)
    expected = {
        id: {"values": doc["v"], "metadata": {"parent": doc["parent"]}}
        for id, doc in survivors.items()
    }
    assert index.namespaces == {"x": expected, "y": expected}


def by_prefix(server, **keys):
    return {
        "class": "com.kmwllc.lucille.pinecone.stage.EmitDocsToDeleteByPrefix",
        **connection(server),
        "deletionMarkerField": "deleted",
        "deletionMarkerFieldValue": "true",
        **keys,
    }


@pytest.fixture
def emit(millrace, server):
    def emit(docs, code=0, **keys):
        stages = [by_prefix(server, **keys)]
        result = millrace.run(millrace.documents(docs), stages, code=code, env=CLEAN_ENV)
        assert KEY not in result.stderr
        return result

    return emit


def test_each_listed_id_is_emitted_before_the_original(emit, index):
    index.namespaces["x"] = dict.fromkeys(["a-1", "a-2", "ab-1", "b-1"])
    index.namespaces["y&z"] = dict.fromkeys(["a-1"])
    docs = [deletion("a", title="t"), {"id": "b", "deleted": False}]
    result = emit(docs, addPrefix="-", namespaces={"x": 1, "unused": "v", "y&z": "v"})
    emitted = [{"id": id, "deleted": "true"} for id in ("a-1", "a-2", "a-1")]
    assert result.docs == emitted + docs


@pytest.mark.parametrize("id", ["a&namespace=x", "a+b", "a b", " a", "a%2Fb", "a#?", "é"])
def test_a_prefix_stays_text(emit, index, id):
    others = ["a", "a-1", "a c-1", "a/b-1", "ab-1"]
    index.namespaces["default"] = dict.fromkeys(others + [f"{id}-1"] * id.isascii())
    result = emit([deletion(id)], dropOriginal=True)
    assert result.ids == [f"{id}-1"] * id.isascii()
    assert result.counts[2] == 1


@pytest.mark.threaded
def test_every_page_is_deleted_despite_a_rate_limit(run, server, index):
    index.namespaces["default"] = dict.fromkeys(["doc10#0", *(f"doc1#{n}" for n in range(350))])
    index.inject(None, Fault(status=429, body=RATE_LIMIT), path="/list")
    run([deletion("doc1")], stages=[by_prefix(server, addPrefix="#")])
    assert list(index.records) == ["doc10#0"]
    assert len(server.requests) == 2  # For the indexer and the stage, however many workers.


def test_a_refused_listing_fails_its_document(emit, index):
    index.inject(Fault(status=400, body={"code": 3, "message": "Invalid prefix"}))
    result = emit([deletion("a"), {"id": "b"}], code=3)
    assert result.ids == ["b"]
    assert "Invalid prefix" in reasons(result)["a"]


def test_a_listing_that_repeats_itself_fails_its_document(emit, index):
    index.fault_for = lambda _: Fault(status=200, body={"pagination": {"next": "same"}})
    assert "repeats a page" in reasons(emit([deletion("a")], code=3))["a"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Fault(status=503, body="overloaded"), "overloaded"),
        (Fault(status=403, body="Forbidden"), "Forbidden"),
        (Fault(status=429, body=MONTHLY_QUOTA), "the Pinecone plan allows no more"),
    ],
)
def test_a_listing_that_cannot_succeed_stops_the_run(emit, index, fault, message):
    index.inject(fault)
    result = emit([deletion("a")], code=1, retryTimeout=0)
    assert message in result.stderr
    assert result.failures == []


def test_the_stage_checks_the_index_at_the_start_and_not_in_validation(millrace, emit, server):
    server.add_index("main", dimension=2, spec={"pod": {}})
    config = millrace.config(millrace.documents([]), [by_prefix(server)])
    millrace.call("validate", config, env=CLEAN_ENV)
    assert server.requests == []
    assert "only a serverless one lists its ids" in emit([{"id": "a"}], code=1).stderr
    assert "Invalid API key." in emit([{"id": "a"}], code=1, apiKey="wrong").stderr


def test_sync_notices_an_emptied_namespace_but_not_a_late_count(run, server, index, millrace):
    def sent():
        block = {"namespaces": {"a": "v", "b": "v"}}
        return run(vectors("1", "2"), block, sync={}, retryTimeout=900).counts[0]

    assert sent() == 2
    index.lag = 1
    assert sent() == 0
    del index.namespaces["b"]
    assert (sent(), len(index.namespaces["b"])) == (2, 2)
    server.indexes.clear()
    assert "dropped or replaced" in millrace.call("plan", "job.conf", env=CLEAN_ENV).stdout
