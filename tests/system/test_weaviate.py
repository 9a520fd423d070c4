"""The Weaviate indexer, against a stand-in."""

import hashlib
import json
from uuid import UUID

import pytest
from stand_in import Certificates, Fault
from vector_databases import (
    deletion,
    deletion_by,
    random_faults,
    random_operations,
    reasons,
    run_backend,
)
from weaviate_stand_in import KEY, Weaviate, errors


@pytest.fixture
def server():
    with Weaviate() as weaviate:
        yield weaviate


@pytest.fixture
def run(millrace, server):
    def run(docs, block=None, **options):
        block = {"host": server.url, "apiKey": KEY, "vectorField": "v", **(block or {})}
        return run_backend(millrace, "Weaviate", block, docs, **options)

    return run


def uuid_of(id):
    return str(UUID(bytes=hashlib.md5(id.encode()).digest(), version=3))


def ids(server, name="Document"):
    return sorted(o["properties"]["id_original"] for o in server.classes[name].objects.values())


def paths(server):
    return {request.path for request in server.requests}


def with_parents(server, parents, data_type="text", **declared):
    """A class that holds one object for each value of `parent`, with ids from "0"."""
    parent = {"name": "parent", "dataType": [data_type], **declared}
    found = server.add_class({"class": "Document", "properties": [parent]})
    for n, value in enumerate(parents):
        properties = {"id_original": str(n), "parent": value}
        found.objects[uuid_of(str(n))] = {"properties": properties}
    return found


def parents_left(found):
    return [o["properties"]["parent"] for o in found.objects.values()]


def test_objects_have_lucilles_uuids_and_shape(run, server):
    docs = [{"id": "a1", "title": "x", "v": [0.1, 2]}, {"id": "é/😀", "tags": ["t"], "v": None}]
    run(docs, **{"class": "com.kmwllc.lucille.weaviate.indexer.WeaviateIndexer"})
    assert server.classes["Document"].objects == {
        "8a8bb7cd-343a-32ad-99b7-d762030857a2": {
            "properties": {"id_original": "a1", "title": "x"},
            "vector": [0.1, 2],
        },
        "f19c44b4-1e34-3512-85a8-896fe036cd27": {
            "properties": {"id_original": "é/😀", "tags": ["t"]},
            "vector": None,
        },
    }


def test_overrides_filters_and_children(run, server):
    children = [{"id": "c", "title": "t", "secret": "s"}]
    docs = [
        {"id": "1", "key": "a", "title": "x", "secret": "s", "v": [1], "___children": children},
        {"id": "2", "key": "b", "to": "other"},
        {"id": "3", "to": "other"},
        deletion("4", key="b", to="other"),
        {"id": "5", "to": "../Article"},
    ]
    block = {"className": "Article", "idDestinationName": "source"}
    overrides = {"idOverrideField": "key", "indexOverrideField": "to"}
    result = run(docs, block, code=3, whitelist=["title"], **overrides)
    properties = {"source": "a", "title": "x", "children": [{"id": "c", "title": "t"}]}
    assert {name: found.objects for name, found in server.classes.items()} == {
        "Article": {uuid_of("a"): {"properties": properties, "vector": [1]}},
        "Other": {uuid_of("3"): {"properties": {"source": "3"}, "vector": None}},
    }
    assert "'../Article' cannot name a Weaviate class" in reasons(result)["5"]


def test_the_blacklist_can_remove_the_id(run, server):
    run([{"id": "a", "title": "x", "not a name": 1}], blacklist=["id", "not a name"])
    assert server.classes["Document"].objects[uuid_of("a")]["properties"] == {"title": "x"}


BAD_DOCUMENTS = {
    "space": ({"first name": 1}, "'first name' cannot name a Weaviate property: use up to 231"),
    "digit": ({"1st": 1}, "'1st' cannot name a Weaviate property"),
    "long": ({"n" * 232: 1}, "cannot name a Weaviate property"),
    "reserved": ({"_id": 1}, "'_id' cannot name a Weaviate property: it is reserved"),
    "twins": ({"a": 1, "A": 2}, "the fields 'A' and 'a' would be one Weaviate property"),
    "clash": ({"id_original": "x"}, "the id would replace the field 'id_original'"),
    "vector": ({"v": [1, None]}, "item 2 of field 'v' is null, expected a number"),
    "length": (
        {"v": [1, 2, 3]},
        "Weaviate refused the object: new node has a vector with length 3",
    ),
    "type": (
        {"n": "not enough memory"},
        "Weaviate refused the object: invalid number property 'n'",
    ),
}


def test_a_bad_document_fails_alone(run, server):
    first = {"id": "first", "id_original": "first", "n": 1, "n" * 231: 1, "v": [0, 0]}
    bad = [{"id": id, **fields} for id, (fields, _) in BAD_DOCUMENTS.items()]
    failed = reasons(run([first, *bad, {"id": "last", "Big": 1}], code=3, batchTimeout=60000))
    assert ids(server) == ["first", "last"]
    assert failed.keys() == BAD_DOCUMENTS.keys()
    for id, (_, reason) in BAD_DOCUMENTS.items():
        assert reason in failed[id]


def test_a_document_cannot_pass_for_a_result(run, server):
    server.troubles[uuid_of("a")] = [f"no vectorizer takes {KEY}"]
    result = run([{"id": "a", "result": {"status": "SUCCESS"}}], code=3)
    assert "no vectorizer takes" in reasons(result)["a"]


@pytest.mark.parametrize(
    "trouble",
    [
        'cannot achieve consistency level "ALL": cannot reach enough replicas',
        "store is read-only due to: resource pressure",
        "connection to: OpenAI API failed with status: 429 error: Rate limit reached",
    ],
)
def test_only_an_object_that_met_a_passing_trouble_is_sent_again(run, server, trouble):
    server.troubles[uuid_of("b")] = [trouble]
    run([{"id": id} for id in "abc"], batchTimeout=60000)
    assert ids(server) == ["a", "b", "c"]
    assert [o["id"] for o in server.requests[-1].json["objects"]] == [uuid_of("b")]


@pytest.mark.parametrize(
    "fault",
    [
        Fault(status=200, body=[]),
        Fault(status=200, body={"result": {}}),
        Fault(status=429),
        Fault(status=500, body=errors("batch objects: not enough memory")),
    ],
)
def test_a_write_is_repeated_until_it_is_confirmed(run, server, fault):
    server.inject(fault, path="/batch")
    run([{"id": "a"}])
    assert ids(server) == ["a"]


def test_the_usage_limit_stops_the_run(run, server):
    server.object_cap = 0
    result = run([{"id": "a"}], code=1)
    assert "Weaviate's usage limit is reached" in result.stderr
    assert "objects count limit of 0 reached" in result.stderr
    assert (len(server.requests), result.failures) == (2, [])


def test_deleting_what_is_absent_succeeds(run, server):
    docs = [deletion("a"), deletion_by("parent", "x")]
    assert run(docs).counts == (2, 0, 0)
    assert server.classes == {}
    assert run([{"id": "b"}, *docs]).counts == (3, 0, 0)
    assert ids(server) == ["b"]


def test_deletions_by_id_go_past_the_servers_limit_and_fail_alone(run, server):
    with_parents(server, range(1200), "int")
    server.maximum_results = 300
    server.troubles = {uuid_of("7"): ["corrupt object"] * 99, uuid_of("8"): ["Node not ready"]}
    result = run([deletion(str(n)) for n in range(1, 1200)], code=3, batchSize=2000)
    assert ids(server) == ["0", "7"]
    assert reasons(result) == {"7": "Weaviate refused the object: corrupt object"}


PARENTS = ["doc", "doc_old", "Doc", "old doc", " doc", "the", "the a", "", "?", 'x"){}\\\n', "x"]


@pytest.mark.parametrize("tokenization", ["word", "lowercase", "whitespace", "field"])
def test_a_deletion_by_field_matches_whole_values(run, server, tokenization):
    for value in PARENTS:
        found = with_parents(server, PARENTS * 2, tokenization=tokenization)
        run([deletion_by("parent", value)])
        assert parents_left(found) == [other for other in PARENTS * 2 if other != value]


def test_a_deletion_by_field_reads_only_its_candidates(run, server):
    found = with_parents(server, [["x", "doc"], ["doc_old"], ["doc"]], "text[]")
    server.aliases["Live"] = "Document"
    run([deletion_by("Parent", "doc")], {"className": "Live"})
    assert parents_left(found) == [["doc_old"]]
    assert "/v1/objects" not in paths(server)


@pytest.mark.parametrize(("near", "exact", "scans"), [(20, 10050, False), (10010, 30, True)])
def test_a_deletion_by_field_goes_past_10000_matches(run, server, near, exact, scans):
    found = with_parents(server, ["doc_old"] * near + ["doc"] * exact)
    result = run([deletion_by("parent", "doc")])
    assert parents_left(found) == ["doc_old"] * near
    assert ("Reading all of Document" in result.stderr) == scans


@pytest.mark.parametrize(
    ("declared", "scans"),
    [
        ({"tokenization": "word"}, 1),
        ({"tokenization": "field"}, 0),
        ({"tokenization": "field", "indexFilterable": False}, 1),
        ({"tokenization": "field", "textAnalyzer": {"asciiFold": True}}, 1),
    ],
)
def test_deletions_by_field_without_graphql(run, server, declared, scans):
    found = with_parents(server, ["doc", "doc_old", "x"] * 300, **declared)
    server.graphql, server.maximum_results = False, 250
    result = run([deletion_by("parent", "doc"), deletion_by("parent", "x")], batchTimeout=60000)
    assert parents_left(found) == ["doc_old"] * 300
    assert result.stderr.count("graphql api is disabled") == scans


@pytest.mark.parametrize(
    ("data_type", "gone", "kept", "reason"),
    [
        ("int", 7, 70, "cannot match '7 or 1' with the property 'parent', of type int"),
        ("number[]", [1, 2.5], [2], "of type number[]"),
        ("boolean", True, False, "of type boolean"),
        ("date", "2021-02-03T04:05:06Z", "2021-02-03T04:05:07Z", "parse date filter value"),
        ("uuid", uuid_of("a"), uuid_of("b"), "parse uuid filter value"),
    ],
)
def test_a_deletion_by_field_follows_the_type(run, server, data_type, gone, kept, reason):
    found = with_parents(server, [gone] * 5 + [kept], data_type)
    server.maximum_results = 2
    value = gone[-1] if isinstance(gone, list) else gone
    failed = reasons(run([deletion_by("parent", "7 or 1"), deletion_by("parent", value)], code=3))
    assert parents_left(found) == [kept]
    assert list(failed) == ["parent=7 or 1"]
    assert reason in failed["parent=7 or 1"]


def test_a_deletion_by_the_id_field_or_by_an_impossible_name(run, server):
    docs = [{"id": "a"}, {"id": "a b"}, deletion_by("id", "a"), deletion_by('x"]}', "a")]
    assert "cannot name a Weaviate property" in reasons(run(docs, code=3))['x"]}=a']
    assert ids(server) == ["a b"]


def test_absent_classes_are_created(millrace, run, server):
    server.auto_schema = False
    properties = [{"name": name, "dataType": ["text"]} for name in ("id_original", "to")]
    millrace.write("class.json", json.dumps({"class": "X", "properties": properties}))
    docs = [{"id": "a"}, {"id": "b", "to": "Other"}]
    for _ in range(2):
        run(docs, createIndex="class.json", indexOverrideField="to")
    assert {name: ids(server, name) for name in server.classes} == {
        "Document": ["a"],
        "Other": ["b"],
    }
    assert [request.path for request in server.requests].count("/v1/schema") == 2


def test_a_class_that_another_process_just_created_is_used(millrace, run, server):
    millrace.write("class.json", "{}")
    server.inject(None, Fault(status=422, applied=True), path="/v1/schema")
    run([{"id": "a"}], createIndex="class.json")
    assert ids(server) == ["a"]


def test_a_refused_definition_stops_the_run(millrace, run):
    millrace.write("class.json", '{"properties": [{"name": "id", "dataType": ["text"]}]}')
    result = run([{"id": "a"}], code=1, createIndex="class.json")
    assert "cannot create the class 'Document'" in result.stderr
    assert "'id' is a reserved property name" in result.stderr


def test_a_bare_host_is_reached_by_https(run, tmp_path):
    certificates = Certificates(tmp_path)
    with Weaviate(certificates.server_context()) as secure:
        block = {"host": f"127.0.0.1:{secure.port}", "caCertificate": certificates.ca}
        result = run([{"id": "a"}], {**block, "timeout": 10})
        assert ids(secure) == ["a"]
    assert "'timeout' is not used; set 'requestTimeout'" in result.stderr


def test_a_url_needs_no_key(run, server):
    server.key = None
    run([{"id": "a"}], {"apiKey": None})
    assert ids(server) == ["a"]


@pytest.mark.parametrize(
    ("block", "indexer", "message"),
    [
        ({"host": "127.0.0.1:1", "apiKey": None}, {}, "'apiKey' is required"),
        ({"className": "My-Class"}, {}, "'My-Class' cannot name a Weaviate class"),
        ({"idDestinationName": "id"}, {}, "'id' cannot name a Weaviate property"),
        ({"useCompression": True}, {}, "does not take compressed requests"),
        ({}, {"blacklist": ["v"]}, "'v' holds the vector, but is on indexer.blacklist"),
        ({}, {"versionType": "External"}, "cannot honour 'versionType'"),
    ],
)
def test_config_errors(run, server, block, indexer, message):
    assert message in run([], block, code=1, **indexer).stderr
    assert server.requests == []


def test_bypass_connects_to_nothing(run, server):
    assert run([{"id": "a"}, deletion("b")], sendEnabled=False).counts == (2, 0, 0)
    assert server.requests == []


def test_a_wrong_key_or_no_answer_stops_the_run_at_its_start(run, server):
    assert "invalid api key" in run([{"id": "a"}], {"apiKey": "wv-wrong"}, code=1).stderr
    server.inject(Fault(drop=True))
    assert "no reply from Weaviate" in run([{"id": "a"}], code=1).stderr
    assert [request.path for request in server.requests] == ["/v1/meta"] * 2


@pytest.mark.threaded
@pytest.mark.parametrize("seed", range(3))
def test_random_operations_through_faults_end_as_if_applied_in_order(run, server, seed):
    docs, survivors = random_operations(seed)
    server.fault_for = random_faults(seed, spared="/v1/meta")
    server.troubles = {uuid_of(f"c{n}"): ["Node not ready"] * 3 for n in range(0, 60, 5)}
    assert run(docs, batchSize=7).counts == (len(docs), 0, 0)
    assert server.classes["Document"].objects == {
        uuid_of(id): {
            "properties": {"id_original": id, "parent": doc["parent"]},
            "vector": doc["v"],
        }
        for id, doc in survivors.items()
    }


def test_sync_notices_an_emptied_or_dropped_class(run, server):
    def sent():
        return run([{"id": "a"}, {"id": "b"}], sync={}).counts[0]

    assert (sent(), sent()) == (2, 0)
    server.classes["Document"].objects.clear()
    assert sent() == 2
    server.classes.clear()
    assert (sent(), ids(server)) == (2, ["a", "b"])
