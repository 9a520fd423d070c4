"""The Solr backend's config, requests and failover. tests/services has it against real Solr."""

import base64
import json
import socket
import time
from contextlib import ExitStack
from urllib.parse import parse_qs

import pytest
from stand_in import CLEAN_ENV, Certificates, Fault, Reply, StandIn

OK = {"responseHeader": {"status": 0}}
DELETIONS = {"deletionMarkerField": "op", "deletionMarkerFieldValue": "delete"}


class Commands(dict):
    """A JSON object whose repeated keys are all in `pairs`."""

    def __init__(self, pairs):
        super().__init__(pairs)
        self.pairs = pairs


def error(status, message, cause="org.apache.solr.common.SolrException"):
    metadata = ["error-class", "org.apache.solr.common.SolrException", "root-error-class", cause]
    details = {"metadata": metadata, "msg": message, "code": status}
    return {"responseHeader": {"status": status}, "error": details}


class Solr(StandIn):
    """A node. Those of one cloud share `cores` and `live`."""

    def __init__(self, tls=None, cores=None, live=()):
        super().__init__(tls)
        self.cores = cores or {"main": {}, "other": {}}
        self.live = live
        self.versions = {}
        # The commands that reach their shard's leader, and what the reply's header says.
        self.forward = lambda commands: (commands, {})
        self.base = f"{self.url}/solr"
        self.name = f"127.0.0.1:{self.port}_solr"

    @property
    def updates(self):
        return [request for request in self.requests if request.path.endswith("/update")]

    def handle(self, request):
        context, core, handler = [*request.path[1:].split("/", 2), ""][:3]
        if (context, core) == ("solr", "admin"):
            return self.admin(handler, request)
        if context != "solr" or core not in self.cores:
            return Reply(405 if request.method == "POST" else 404, "<html>Jetty's page</html>")
        if (request.method, handler) == ("GET", "admin/ping"):
            return Reply(200, {**OK, "status": "OK"})
        if (request.method, handler) == ("POST", "get"):
            ids = parse_qs(request.body.decode())["id"]
            docs = [{"id": i, "_version_": self.versions[i]} for i in ids if i in self.cores[core]]
            return Reply(200, {"response": {"docs": docs}})
        assert (request.method, handler, request.query["wt"]) == ("POST", "update", "json")
        assert request.headers["Content-Type"] == "application/json"
        commands = json.loads(request.body, object_pairs_hook=Commands).pairs
        applied, header = self.forward(commands)
        for name, command in applied:
            if name == "add":
                self.versions[command["doc"]["id"]] = len(self.requests) + 1
                self.cores[core][command["doc"]["id"]] = command["doc"]
            elif name == "delete":
                self.cores[core].pop(command["id"], None)
            else:
                assert (name, command) == ("commit", {})
        return Reply(200, {"responseHeader": {"status": 0, **header}})

    def admin(self, handler, request):
        assert request.method == "GET"
        if handler == "info/system":
            return Reply(200, OK)
        assert (handler, request.query["action"]) == ("collections", "CLUSTERSTATUS")
        wanted = request.query.get("collection", "main")
        if wanted not in self.cores:
            return Reply(400, error(400, f"Collection: {wanted} not found"))
        return Reply(200, {**OK, "cluster": {"live_nodes": self.live}})


@pytest.fixture
def solr():
    with Solr() as server:
        yield server


@pytest.fixture
def nodes():
    cores, live = {"main": {}}, []
    with ExitStack() as stack:
        servers = [stack.enter_context(Solr(cores=cores, live=live)) for _ in range(2)]
        live += [server.name for server in servers]
        yield servers


@pytest.fixture
def closed_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def settings(solr, top=(), **indexer):
    indexer = {"type": "Solr", "retryWaitDurationMs": 1, **indexer}
    return {"indexer": indexer, "solr": solr, **dict(top)}


def run(millrace, solr, docs=({"id": "a"},), code=0, **options):
    connector = millrace.documents(docs)
    return millrace.run(connector, code=code, env=CLEAN_ENV, **settings(solr, **options))


def validate(millrace, solr, code=1, **options):
    config = millrace.config(millrace.documents([]), **settings(solr, **options))
    return millrace.call("validate", config, code=code).stderr


def main_of(server):
    return {"url": [f"{server.base}/main"]}


def cloud_of(*urls):
    return {"url": list(urls), "useCloudClient": True, "defaultCollection": "main"}


URL = "http://127.0.0.1:1/solr"
CLOUD = {"useCloudClient": True, "defaultCollection": "main"}


@pytest.mark.parametrize(
    ("solr", "indexer", "message"),
    [
        ({}, {}, "needs 'url' or, for a cloud, 'zkHosts'"),
        ({"url": []}, {}, "'url' must not be empty"),
        ({"url": ["localhost:8983"]}, {}, "url: must be a URL"),
        ({"url": [URL]}, {}, "no collection is named; set 'defaultCollection'"),
        ({"url": [URL], "defaultCollection": "a/b"}, {}, "'a/b' is not a collection's name"),
        ({"url": [f"{URL}/a"], "defaultCollection": "b"}, {}, "ends with 'a', but the collection"),
        ({"url": [f"{URL}/a"], "userName": "u"}, {}, "'userName' and 'password' must be given"),
        ({"url": [f"{URL}/a"]}, {"routingField": "r"}, "cannot honour 'routingField'"),
        ({"zkHosts": ["127.0.0.1:1"]}, {}, "is not used without 'useCloudClient: true'"),
        ({"zkHosts": ["127.0.0.1"], **CLOUD}, {}, "each must be a host and a port"),
        ({"zkHosts": ["127.0.0.1:1"], "zkChroot": "solr", **CLOUD}, {}, "must start with '/'"),
    ],
)
def test_a_wrong_config_is_refused(millrace, solr, indexer, message):
    assert message in validate(millrace, solr, **indexer)


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ({"mappings": {}}, "has 'mappings'; for Solr it may have create, fieldTypes"),
        ({"fields": [{"type": "string"}]}, "fields[0] needs a 'name' that is text"),
        ({"copyFields": [{"source": "a", "dest": ["b"]}]}, "copyFields[0] needs a 'dest'"),
        ({"create": {"name": "x"}}, "'create' must hold parameters of Solr's CREATE action"),
    ],
)
def test_a_wrong_definition_is_refused(millrace, definition, message):
    millrace.write("index.json", json.dumps(definition))
    assert message in validate(millrace, {"url": [f"{URL}/a"]}, createIndex="index.json")


def test_one_url_is_read_as_a_list_with_a_warning(millrace, solr):
    result = run(millrace, {"url": f"http://user:s3cret@127.0.0.1:{solr.port}/solr/main"})
    assert "'url' is read as a list of one" in result.stderr
    assert "s3cret" not in result.stderr
    token = base64.b64encode(b"user:s3cret").decode()
    assert {request.headers["Authorization"] for request in solr.requests} == {f"Basic {token}"}


def test_writes_and_deletions_share_a_request_and_a_commit_follows(millrace, solr):
    docs = [{"id": "a", "___children": [{"id": "c"}]}, {"id": 'b,"', "op": "delete"}, {"id": "d"}]
    options = {"class": "com.kmwllc.lucille.indexer.SolrIndexer", "batchTimeout": "1 h"}
    run(millrace, main_of(solr), docs, refresh=True, **DELETIONS, **options)
    assert [(request.path, request.body) for request in solr.requests] == [
        ("/solr/main/admin/ping", b""),
        (
            "/solr/main/update",
            b'{"add":{"doc":{"id":"a","_childDocuments_":[{"id":"c"}]}},'
            b'"delete":{"id":"b,\\""},"add":{"doc":{"id":"d"}}}',
        ),
        ("/solr/main/update", b'{"commit":{}}'),
    ]


def test_nested_values_fail_their_own_documents(millrace, solr):
    reasons = {
        '"f": {}': "the field 'f' holds an object",
        '"f": [1, \t{"set": 1}]': "the field 'f' holds an object",
        '"f": [ [1] ]': "the field 'f' holds a list within a list",
        '"f": [1,[]]': "the field 'f' holds a list within a list",
        '"___children": [{"id": "c", "f": {}}]': "attached child 1: the field 'f' holds an object",
    }
    lines = [f'{{"id": "{i}", {fields}}}' for i, fields in enumerate(reasons)]
    good = {"id": "good", "f": [":{", ",["], "dropped": {"a": 1}}
    connector = millrace.documents([])
    millrace.write("docs.jsonl", "\n".join([*lines, json.dumps(good)]))
    config = settings(main_of(solr), blacklist=["dropped"])
    result = millrace.run(connector, code=3, env=CLEAN_ENV, **config)
    assert solr.cores["main"] == {"good": {"id": "good", "f": good["f"]}}
    failures = sorted(result.failures, key=lambda failure: failure["id"])
    for failure, reason in zip(failures, reasons.values(), strict=True):
        assert failure["error"].startswith(reason)


def test_an_override_is_one_segment_of_the_path_and_is_not_sent(millrace, solr):
    wrong = ["..", "main/../other", "other,main", "other?x", "other#", "missing"]
    docs = [{"id": name, "to": name} for name in ["other", *wrong]] + [{"id": "none"}]
    result = run(millrace, {"url": [solr.base]}, docs, 3, indexOverrideField="to", refresh=True)
    assert solr.cores == {"main": {}, "other": {"other": {"id": "other"}}}
    assert {request.path.split("/")[2] for request in solr.updates} == {"other", "missing"}
    errors = {failure["id"]: failure["error"] for failure in result.failures}
    assert errors.pop("missing").startswith("Solr has no collection or core 'missing'")
    assert errors.pop("none") == "it names no collection, and there is no solr.defaultCollection"
    assert list(errors) == wrong[:-1]
    assert all(f"'{name}' is not a collection's name" in text for name, text in errors.items())


def test_a_refusal_that_names_no_id_is_traced_to_its_document(millrace, solr):
    refusal = {"type": "ADD", "id": "(unknown)", "message": "Document is missing mandatory sku"}
    reply = {"responseHeader": {"status": 0, "errors": [refusal], "maxErrors": -1}}
    solr.fault_for = lambda request: b'"b"' in request.body and Fault(status=200, body=reply)
    result = run(millrace, main_of(solr), [{"id": key} for key in "abc"], code=3)
    assert [(failure["id"], failure["error"]) for failure in result.failures] == [
        ("b", "Solr refused it: Document is missing mandatory sku")
    ]
    assert solr.cores["main"].keys() == {"a", "c"}


@pytest.mark.parametrize(
    "fault",
    [
        Fault(status=500, body=error(500, "Connection refused", "java.net.ConnectException")),
        Fault(status=404, body="<html>Jetty's page</html>"),
        Fault(status=200, body={"message": "from something other than Solr"}),
    ],
)
def test_trouble_within_a_cloud_is_not_blamed_on_documents(millrace, solr, fault):
    solr.inject(*[fault] * 8, path="/update")
    run(millrace, cloud_of(solr.base))
    assert solr.cores["main"].keys() == {"a"}


@pytest.mark.parametrize("may_read", [True, False])
def test_what_a_node_loses_while_passing_it_on_is_sent_again(millrace, solr, may_read):
    solr.cores["main"] |= {key: {"id": key} for key in ("old", "gone")}
    solr.versions = {"old": 1, "gone": 1}
    solr.forward = lambda commands: (commands[:1], {"rf": 1, "QTime": 500 if commands[1:] else 3})
    solr.fault_for = lambda request: "/get" in request.path and not may_read and Fault(status=403)
    docs = [{"id": "first"}, {"id": "new"}, {"id": "old", "n": 2}, {"id": "gone", "op": "delete"}]
    run(millrace, main_of(solr), docs, batchTimeout="1 h", **DELETIONS)
    assert solr.cores["main"] == {doc["id"]: doc for doc in docs[:3]}


def test_a_slow_cloud_gets_only_its_first_batch_twice(millrace, solr):
    solr.forward = lambda commands: (commands, {"rf": 1, "QTime": 900})
    run(
        millrace,
        cloud_of(solr.base),
        MANY,
        batchSize=10,
        batchTimeout="1 h",
        maxConcurrentRequests=1,
    )
    assert len(solr.updates) == 5


def test_a_tolerant_cloud_that_loses_every_update_stops_the_run(millrace, solr):
    solr.forward = lambda commands: ([], {"rf": 1, "errors": [], "QTime": 3})
    result = run(millrace, cloud_of(solr.base), code=1, retryTimeout=50)
    assert "Solr accepted an update, but reading back does not show it" in result.stderr


def test_an_unreachable_solr_stops_the_run(millrace, closed_port):
    result = run(millrace, {"url": [f"http://127.0.0.1:{closed_port}/solr/main"]}, code=1)
    assert (
        f"could not connect. no reply from Solr at http://127.0.0.1:{closed_port}" in result.stderr
    )


def test_a_solr_that_hangs_stops_the_run(millrace, solr):
    solr.inject(Fault(delay=300))
    result = run(millrace, {**main_of(solr), "connectTimeout": 50}, code=1)
    assert "could not connect. no reply from Solr" in result.stderr


def test_an_unreachable_zookeeper_stops_the_run(millrace, closed_port):
    result = run(millrace, {"zkHosts": [f"127.0.0.1:{closed_port}/solr"], **CLOUD}, code=1)
    assert f"cannot read from ZooKeeper at 127.0.0.1:{closed_port}/solr" in result.stderr


MANY = [{"id": str(i)} for i in range(40)]


@pytest.mark.threaded
def test_requests_are_spread_over_the_urls_that_answer(millrace, nodes, closed_port):
    urls = [f"http://127.0.0.1:{closed_port}/solr", *(node.base for node in nodes)]
    run(millrace, cloud_of(*urls), MANY, batchSize=1, maxRetries=0, retryWaitDurationMs=None)
    assert len(nodes[0].cores["main"]) == len(MANY)
    assert all(node.updates for node in nodes)


def test_a_stalled_node_does_not_undo_what_came_after_the_failover(millrace, nodes):
    nodes[0].inject(Fault(delay=1.3), path="/update")
    block = {**cloud_of(nodes[0].base), "requestTimeout": "1 s"}
    run(millrace, block, [{"id": "a", "n": 1}, {"id": "a", "n": 2}])
    time.sleep(0.4)
    assert nodes[0].cores["main"] == {"a": {"id": "a", "n": 2}}


def test_a_discovered_node_is_left_alone_while_a_configured_one_answers(millrace, nodes):
    run(millrace, cloud_of(nodes[0].base), MANY, batchSize=1)
    assert nodes[1].requests == []


@pytest.mark.threaded
@pytest.mark.parametrize("fault", [Fault(drop=True), Fault(status=503)])
def test_a_discovered_node_takes_over(millrace, nodes, fault):
    first = nodes[0]
    first.fault_for = lambda _: fault if len(first.updates) > 5 else None
    run(millrace, {**cloud_of(first.base), "bearerToken": "token"}, MANY, batchSize=1)
    assert len(first.cores["main"]) == len(MANY)
    assert {request.headers["Authorization"] for request in nodes[1].updates} == {"Bearer token"}


@pytest.fixture
def stores(tmp_path):
    """A server that wants a client certificate, and the javax.net.ssl keys that reach it."""
    certificates = Certificates(tmp_path)
    export = ["pkcs12", "-export", "-passout", "pass:changeit", "-out"]
    certificates.openssl(*export, "keys.p12", "-in", "client.pem", "-inkey", "client.key")
    certificates.openssl(*export, "trust.p12", "-in", "ca.pem", "-nokeys")
    keys = {"keyStore": "keys.p12", "trustStore": "trust.p12"}
    with Solr(certificates.server_context(require_client=True)) as server:
        yield server, keys | {f"{key}Password": "changeit" for key in keys}


def javax(keys):
    return {"javax": {"net": {"ssl": keys}}}


@pytest.mark.parametrize("place", ["top", "block"])
def test_pkcs12_stores_are_honoured(millrace, stores, place):
    server, keys = stores
    top, block = (javax(keys), {}) if place == "top" else ({}, javax(keys))
    run(millrace, {**main_of(server), **block}, top=top)
    assert server.updates[0].client_certificate["subject"] == ((("commonName", "client"),),)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"keyStore": "old.jks"}, "is not PKCS#12; convert it with 'keytool -importkeystore"),
        ({"trustStore": "absent.p12"}, "javax.net.ssl.trustStore: cannot read"),
        ({"trustStorePassword": "wrong"}, "check trustStorePassword"),
    ],
)
def test_a_store_that_cannot_be_used_says_what_to_do(millrace, stores, change, message):
    server, keys = stores
    millrace.write("old.jks", bytes.fromhex("feedfeed00000002"))
    assert message in validate(millrace, main_of(server), top=javax(keys | change))
