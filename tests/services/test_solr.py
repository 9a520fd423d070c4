"""The Solr backend against real Solr: one plain server with a password, and a cloud of two."""

import itertools
import json
import os
import random
import subprocess
import time
from urllib.parse import urlencode

import pytest
from harness import PROGRAM
from servers import free_port
from stand_in import CLEAN_ENV

NUMBERS = itertools.count()
DELETIONS = {
    "deletionMarkerField": "op",
    "deletionMarkerFieldValue": "delete",
    "deleteByFieldField": "field",
    "deleteByFieldValue": "value",
}
AWKWARD = [
    *("a", "b", "a,b", "a b", " a", "A", "a'", "a' v='b", 'a"', "a\\", "a\\,b", "a\\u0062", "\\"),
    *("*", "a*", "*:*", "?", "$q", "${q:a}", "{!lucene}*:*", "a}", "a) OR (*:*", "-a", "a OR b"),
    *("a\nb", "a\tb", "a%2Cb", "a+b", "a&b=c", "a/b", "..", "é", "a\u3000b", "😀", "null"),
]


class Index:
    """A core or collection, and the config that reaches it."""

    def __init__(self, millrace, server, settings):
        self.millrace, self.server, self.settings = millrace, server, settings
        self.name = self.settings["defaultCollection"] = f"test{next(NUMBERS)}"

    def parameters(self):
        if self.server.zk_host:
            return {"numShards": 2}
        self.server.add_config_set(self.name)
        return {"configSet": self.name}

    def admin(self, action, **parameters):
        path = "collections" if self.server.zk_host else "cores"
        query = urlencode({"action": action, "name": self.name, **parameters})
        self.server.call("GET", f"/admin/{path}?{query}")

    def create(self, **parameters):
        self.admin("CREATE", **{**self.parameters(), **parameters})
        return self

    def call(self, method, path, body=None):
        return self.server.call(method, f"/{self.name}{path}", body)

    def run(self, docs, code=0, solr=(), stages=(), **indexer):
        return self.millrace.run(
            self.millrace.documents(docs), stages, code, CLEAN_ENV, **self.config(solr, **indexer)
        )

    def config(self, solr=(), **indexer):
        retries = {"retryWaitDurationMs": 100, "retryMaxWaitDurationMs": 1000}
        return {
            "indexer": {"type": "Solr", "refresh": True, **retries, **DELETIONS, **indexer},
            "solr": {**self.settings, **dict(solr)},
        }

    def docs(self):
        found = self.call("GET", "/select?q=*:*&rows=100000&sort=id+asc")["response"]["docs"]
        return [{k: v for k, v in doc.items() if k != "_version_"} for doc in found]

    def ids(self):
        return sorted(doc["id"] for doc in self.docs())


@pytest.fixture
def plain(millrace, solr):
    name, password = solr.credentials.split(":")
    return lambda: Index(
        millrace, solr, {"url": [solr.url], "userName": name, "password": password}
    )


@pytest.fixture
def cloud(millrace, solr_cloud):
    first = solr_cloud.nodes[0]
    yield lambda: Index(millrace, first, {"url": [first.url], "useCloudClient": True})
    for node in solr_cloud.nodes:
        node.start()
    # A node would otherwise have to recover them all after each kill.
    for name in first.call("GET", "/admin/collections?action=LIST")["collections"]:
        first.call("GET", f"/admin/collections?action=DELETE&name={name}")


@pytest.fixture(params=["plain", "cloud"])
def new_index(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def index(new_index):
    return new_index().create()


def by_zookeeper(solr_cloud):
    hosts = [solr_cloud.zookeeper.address]
    return {"url": None, "zkHosts": hosts, "zkChroot": solr_cloud.CHROOT}


def delete(key):
    return {"id": key, "op": "delete"}


def delete_where(field, value):
    return {"id": f"deletion{next(NUMBERS)}", "op": "delete", "field": field, "value": value}


def errors(result):
    return {failure["id"]: failure["error"] for failure in result.failures}


def test_documents_are_stored_with_their_values(index):
    doc = {"id": "a", "n_l": 9007199254740993, "x_d": 0.1, "on_b": True, "tags_ss": ["é", '"\\']}
    looks_nested = {"id": "b", "text_s": '{"set": [[1], {"a": 2}]}'}
    index.run([{**doc, "nothing_s": None, "none_ss": []}, looks_nested])
    assert index.docs() == [doc, looks_nested]


def test_documents_are_committed_only_with_refresh(index):
    index.run([{"id": "a"}], refresh=False)
    assert index.ids() == []
    assert index.call("GET", "/get?id=a")["doc"]["id"] == "a"


@pytest.mark.parametrize("processor", ["guess", "tolerant"])
def test_a_rejected_document_fails_alone(new_index, processor):
    index = new_index().create(**{"property.processor": processor})
    bad = {"7", "8", "41"}
    docs = [{"id": str(i), "n_l": "seven" if str(i) in bad else i} for i in range(60)]
    result = index.run(docs, code=3)
    assert result.counts == (57, 3, 0)
    assert index.ids() == sorted({doc["id"] for doc in docs} - bad)
    assert errors(result).keys() == bad
    for key, error in errors(result).items():
        assert f"[doc={key}] Error adding field 'n_l'='seven'" in error


def test_an_object_fails_its_document_and_is_not_taken_for_an_atomic_update(index):
    result = index.run([{"id": "a", "n_l": 1}, {"id": "a", "n_l": {"inc": 5}}], code=3)
    assert "the field 'n_l' holds an object" in errors(result)["a"]
    assert index.docs() == [{"id": "a", "n_l": 1}]


def test_an_id_deletes_only_itself(index):
    index.run([{"id": key} for key in AWKWARD])
    index.run([delete(key) for key in [*AWKWARD[2:], "absent"]])
    assert index.ids() == ["a", "b"]


@pytest.mark.parametrize("field", ["exact_s", "guessed"])
def test_a_value_deletes_only_itself(index, field):
    left = dict(enumerate([*AWKWARD, ""]))
    index.run([{"id": str(key), field: value} for key, value in left.items()])
    for half in (list(left)[2::2], list(left)[3::2], [0]):
        index.run([delete_where(field, left.pop(key)) for key in half])
        assert index.ids() == sorted(map(str, left))


def test_a_field_name_matches_only_itself(index):
    names = [f"{name}_s" for name in ("a", "a b", "a' f='a", "$a", "a}", "a:b", "a,b", "a\\")]
    index.run([{"id": name, name: "x"} for name in names])
    unknown = [delete_where(name, "*:*") for name in ("*", "_query_", "nowhere")]
    index.run([delete_where(name, "x") for name in names[1:]] + unknown)
    assert index.ids() == ["a_s"]


def test_a_deletion_that_cannot_be_exact_fails_alone(index):
    long = "x" * 256
    docs = [{"id": "a", "title_t": "doc old", "stored_a": "doc", "guessed": long + "y", "n_l": 1}]
    index.run([*docs, {"id": "b", "n_l": 2}])
    analysed = "which is analysed text, in which other values would match too"
    refused = [
        (delete_where("title_t", "doc"), f"cannot delete by the field 'title_t', {analysed}"),
        (delete_where("guessed", long), f"cannot delete by the field 'guessed', {analysed}"),
        (delete_where("stored_a", "doc"), "'stored_a', which is not indexed"),
        (delete_where("n_l", "one"), "Invalid Number: one for field n_l"),
    ]
    result = index.run([doc for doc, _ in refused] + [delete_where("n_l", 2)], code=3)
    assert len(result.failures) == len(refused)
    for doc, reason in refused:
        assert reason in errors(result)[doc["id"]]
    assert index.ids() == ["a"]


def family(parent, *children, **fields):
    return {"id": parent, **fields, "___children": [{"id": child} for child in children]}


def test_replacing_or_deleting_a_parent_leaves_no_orphans(index):
    index.run([family(key, f"{key}1", f"{key}2", kind_s=key) for key in "abcde"])
    in_block = index.call("GET", "/select?q=_root_:a&fl=id&sort=id+asc")["response"]["docs"]
    assert in_block == [{"id": "a"}, {"id": "a1"}, {"id": "a2"}]
    uncommitted = family("f", "f1", kind_s="d")
    index.run(
        [
            delete("e1"),
            family("a", "a3"),
            {"id": "b"},
            delete("c"),
            uncommitted,
            delete_where("kind_s", "d"),
        ]
    )
    assert index.ids() == ["a", "a3", "b", "e", "e1", "e2"]


def test_deleting_by_field_takes_the_children_of_many_awkward_parents(index):
    parents = [*AWKWARD, *map(str, range(600))]
    docs = [family(key, f"child{i}", kind_s="old") for i, key in enumerate(parents)]
    index.run([*docs, family("new", "kept"), delete_where("kind_s", "old")])
    assert index.ids() == ["kept", "new"]


def test_deleting_a_child_by_field_spares_a_parent_with_its_id(index):
    child = {"id": "same", "kind_s": "child"}
    docs = [{"id": "p", "___children": [child]}, family("same", "other")]
    index.run([*docs, delete_where("kind_s", "child")])
    assert index.ids() == ["other", "p", "same"]


@pytest.mark.parametrize("processor", ["guess", "tolerant"])
def test_the_result_is_that_of_applying_operations_in_order(new_index, processor):
    index = new_index().create(**{"property.processor": processor})
    chance = random.Random(7)
    docs, expected = [], {}
    for number in range(600):
        key, group, roll = chance.choice(AWKWARD), chance.choice("wxyz"), chance.random()
        if roll < 0.02:
            docs.append(delete_where("group_s", group))
            expected = {k: doc for k, doc in expected.items() if doc["group_s"] != group}
        elif roll < 0.2:
            docs.append(delete(key))
            expected.pop(key, None)
        else:
            expected[key] = {"id": key, "group_s": group, "n_l": number}
            docs.append(expected[key])
    assert index.run(docs, batchSize=7).counts == (600, 0, 0)
    assert {doc["id"]: doc for doc in index.docs()} == expected


def test_overrides_choose_the_collection_and_the_id(new_index):
    index, other = new_index().create(), new_index().create()
    docs = [
        {"id": "a", "key_s": "A"},
        {"id": "b", "to": other.name},
        {"id": "c", "to": "missing"},
        {"id": "d", "to": f"{other.name},{index.name}"},
    ]
    result = index.run(docs, code=3, indexOverrideField="to", idOverrideField="key_s")
    assert index.docs() == [{"id": "A", "key_s": "A"}]
    assert other.docs() == [{"id": "b"}]
    assert errors(result).keys() == {"c", "d"}
    assert "Solr has no collection or core 'missing'" in errors(result)["c"]
    assert "is not a collection's name" in errors(result)["d"]


def test_create_index_makes_what_is_absent(new_index):
    index = new_index()
    tokens = {"tokenizer": {"name": "keyword"}}
    definition = {
        "create": index.parameters(),
        "fields": [{"name": "sku", "type": "whole"}, {"name": "price", "type": "pdouble"}],
        "fieldTypes": [{"name": "whole", "class": "solr.TextField", "analyzer": tokens}],
        "dynamicFields": [{"name": "n_*", "type": "plong"}],
        "copyFields": [{"source": "sku", "dest": "all_ss"}],
    }
    index.millrace.write("index.json", json.dumps(definition))
    docs = [{"id": "a", "sku": "A 1", "price": "2.5", "n_a": "3"}, {"id": "b", "sku": "A"}]
    index.run(docs, createIndex="index.json")

    definition["fields"] = [{"name": "sku", "type": "plong"}, {"name": "size", "type": "plong"}]
    index.millrace.write("index.json", json.dumps(definition))
    index.run([{"id": "c", "size": "4"}, delete_where("sku", "A")], createIndex="index.json")
    assert index.docs() == [
        {"id": "a", "sku": "A 1", "all_ss": ["A 1"], "price": 2.5, "n_a": 3},
        {"id": "c", "size": 4},
    ]


def test_create_index_makes_the_collections_that_overrides_name(cloud):
    index = cloud()
    index.millrace.write("index.json", "{}")
    docs = [{"id": str(i), "to": index.name} for i in range(20)]
    options = {"createIndex": "index.json", "indexOverrideField": "to", "batchSize": 2}
    index.run(docs, solr={"defaultCollection": None}, **options)
    assert len(index.ids()) == 20


def test_a_definition_that_solr_refuses_stops_the_run(index):
    index.millrace.write("index.json", json.dumps({"fields": [{"name": "a", "type": "nope"}]}))
    result = index.run([{"id": "a"}], code=1, createIndex="index.json")
    assert f"cannot create '{index.name}'" in result.stderr
    assert "Field type 'nope' not found" in result.stderr


def test_a_missing_default_collection_stops_the_run(new_index):
    index = new_index()
    result = index.run([{"id": "a"}], code=1)
    assert f"Solr has no collection or core '{index.name}'" in result.stderr


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"password": "not/it"}, "Solr returned HTTP 401"),
        ({"useCloudClient": True}, "this Solr is not a cloud"),
        ({"useCompression": True}, "this Solr does not take gzipped requests"),
    ],
)
def test_a_wrong_setting_stops_the_run_at_the_start(plain, settings, reason):
    result = plain().create().run([{"id": "a"}], code=1, solr=settings)
    assert f"Indexer could not connect. {reason}" in result.stderr
    assert "not/it" not in result.stderr


def test_the_url_may_end_with_the_collection(index):
    url = [f"{index.server.url}/{index.name}/"]
    index.run([{"id": "a"}], solr={"url": url, "defaultCollection": None, "useCloudClient": False})
    assert index.ids() == ["a"]


def test_an_alias_stands_for_its_collection(cloud):
    index = cloud().create()
    index.admin("CREATEALIAS", name="alias", collections=index.name)
    try:
        docs = [family("a", "a1", kind_s="x"), {"id": "b"}, delete_where("kind_s", "x")]
        index.run(docs, solr={"defaultCollection": "alias"})
    finally:
        index.admin("DELETEALIAS", name="alias")
    assert index.ids() == ["b"]


def test_zookeeper_gives_the_nodes_although_one_of_its_servers_is_down(cloud, solr_cloud):
    index, settings = cloud().create(), by_zookeeper(solr_cloud)
    settings["zkHosts"].insert(0, f"127.0.0.1:{free_port()}")
    index.run([{"id": "a"}], solr=settings)
    assert index.ids() == ["a"]


def test_a_wrong_chroot_is_named(cloud, solr_cloud):
    result = cloud().run([{"id": "a"}], code=1, solr={**by_zookeeper(solr_cloud), "zkChroot": None})
    assert "has no /live_nodes; check solr.zkChroot" in result.stderr


class Stream:
    """A run that reads what `send` writes, so that a test can act in the middle of it."""

    def __init__(self, index, solr=()):
        self.index, self.sent = index, []
        pipe = index.millrace.folder / "docs.jsonl"
        os.mkfifo(pipe)
        connector = {"class": "JSONConnector", "jsonPath": pipe.name}
        config = index.millrace.config(
            connector, **index.config(solr, batchSize=20, retryMaxWaitDurationMs=200)
        )
        self.log = index.millrace.folder / "log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [PROGRAM, "run", config],
                cwd=index.millrace.folder,
                env=os.environ | CLEAN_ENV,
                stderr=log,
            )
        # Opened for reading too, so that this does not wait for a run that has failed.
        self.pipe = os.fdopen(os.open(pipe, os.O_RDWR), "w")

    def __enter__(self):
        return self

    def send(self, count=200):
        for _ in range(count):
            self.sent.append(f"doc{len(self.sent)}")
            self.pipe.write(json.dumps({"id": self.sent[-1]}) + "\n")
        self.pipe.flush()

    def wait_until(self, condition):
        deadline = time.monotonic() + 240
        while not condition():
            assert self.process.poll() is None and time.monotonic() < deadline, self.log.read_text()
            time.sleep(0.1)

    def wait_for_delivery(self):
        query = urlencode({"ids": ",".join(self.sent[-200:]), "fl": "id"})
        self.wait_until(
            lambda: self.index.call("GET", f"/get?{query}")["response"]["numFound"] == 200
        )

    def wait_for_retry(self):
        self.wait_until(lambda: "trying again" in self.log.read_text())

    def check_index(self):
        """A core ignores commits while it replays its log, so this may have to wait."""
        deadline = time.monotonic() + 60
        while self.index.ids() != sorted(self.sent) and time.monotonic() < deadline:
            self.index.call("POST", "/update", {"commit": {}})
            time.sleep(0.2)
        assert self.index.ids() == sorted(self.sent)

    def __exit__(self, failure, *_):
        self.pipe.close()
        try:
            if not failure:
                assert self.process.wait(timeout=300) == 0, self.log.read_text()
                self.check_index()
        finally:
            self.process.kill()
            self.process.wait()


def test_a_server_that_is_killed_and_restarted_ends_with_every_document(plain, solr):
    with Stream(plain().create()) as run:
        run.send()
        run.wait_for_delivery()
        solr.kill()
        try:
            run.send()
            run.wait_for_retry()
        finally:
            solr.start()


@pytest.mark.parametrize("finding", ["url", "zookeeper"])
def test_a_run_goes_on_when_a_node_dies(cloud, solr_cloud, finding):
    doomed = solr_cloud.nodes[1]
    settings = {"url": [doomed.url]} if finding == "url" else by_zookeeper(solr_cloud)
    with Stream(cloud().create(replicationFactor=2), settings) as run:
        run.send()
        run.wait_for_delivery()
        run.send()
        doomed.kill()
        run.send()


@pytest.mark.parametrize("processor", ["guess", "tolerant"])
def test_a_run_waits_for_the_only_node_of_a_shard(cloud, solr_cloud, processor):
    doomed = solr_cloud.nodes[1]
    with Stream(cloud().create(**{"property.processor": processor})) as run:
        run.send()
        run.wait_for_delivery()
        doomed.kill()
        run.send()
        run.wait_for_retry()
        doomed.start()
