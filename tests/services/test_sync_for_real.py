"""Sync on real servers: OpenSearch and SolrCloud as indexes, databases as source and ledger."""

import itertools
import json
import random
import threading
from contextlib import contextmanager

import pytest
from harness import sequence
from servers import ServerError
from stand_in import CLEAN_ENV, Fault, Reply, StandIn
from sync_world import World, check_convergence

NUMBERS = itertools.count()


class Relay(StandIn):
    """Passes requests on to the server, unless it is given faults."""

    def __init__(self, server):
        super().__init__()
        self.server = server

    def handle(self, request):
        try:
            return Reply(
                200, self.server.call(request.method, request.target, request.body or None)
            )
        except ServerError as error:
            status, body = str(error).split(": HTTP ", 1)[1].split(": ", 1)
            return Reply(int(status), body.encode())


def test_opensearch_converges(millrace, opensearch):
    chance = random.Random(4)
    faults = [Fault(status=401), Fault(applied=True, status=503), Fault(status=429), *[None] * 20]

    def read_index():
        opensearch.call("POST", "/converges/_refresh")
        hits = opensearch.call("GET", "/converges/_search?size=10000")["hits"]["hits"]
        return {hit["_id"]: hit["_source"] for hit in hits}

    with Relay(opensearch) as relay:

        def set_faults(is_on):
            relay.fault_for = lambda request: chance.choice(faults) if is_on else None

        settings = {
            "indexer": {"type": "OpenSearch", "maxRetries": 1, "retryWaitDurationMs": 1},
            "opensearch": {"url": relay.url, "index": "converges"},
        }
        check_convergence(World(millrace, 4, settings), read_index, 5, set_faults)


class OpenSearchIndex:
    def __init__(self, server):
        self.server, self.name = server, f"synced{next(NUMBERS)}"
        self.settings = {
            "indexer": {"type": "OpenSearch", "refresh": True},
            "opensearch": {"url": server.url, "index": self.name},
        }

    def create(self):
        mappings = {"properties": {"id": {"type": "keyword"}}}
        body = {"settings": {"number_of_shards": 2, "number_of_replicas": 0}, "mappings": mappings}
        self.server.call("PUT", f"/{self.name}", body)

    def drop(self):
        self.server.call("DELETE", f"/{self.name}")

    def count(self, name=None):
        return self.server.call("GET", f"/{name or self.name}/_count")["count"]

    def shards(self):
        (index,) = self.server.call("GET", f"/{self.name}").values()
        assert index["mappings"]["properties"]["id"] == {"type": "keyword"}
        return int(index["settings"]["index"]["number_of_shards"])

    def names(self):
        return list(self.server.call("GET", f"/{self.name}-*"))


class SolrCollection:
    def __init__(self, cloud):
        self.server, self.name = cloud.nodes[0], f"synced{next(NUMBERS)}"
        self.settings = {
            "indexer": {"type": "Solr", "refresh": True},
            "solr": {
                "url": [self.server.url],
                "useCloudClient": True,
                "defaultCollection": self.name,
            },
        }

    def admin(self, action):
        return self.server.call("GET", f"/admin/collections?action={action}")

    def create(self):
        self.admin(f"CREATE&name={self.name}&numShards=2")

    def drop(self):
        self.admin(f"DELETE&name={self.name}")

    def count(self, name=None):
        return self.server.call("GET", f"/{name or self.name}/select?q=*:*&rows=0")["response"][
            "numFound"
        ]

    def shards(self):
        live = self.admin("LISTALIASES")["aliases"][self.name]
        return len(self.admin("CLUSTERSTATUS")["cluster"]["collections"][live]["shards"])

    def names(self):
        return [
            name for name in self.admin("LIST")["collections"] if name.startswith(f"{self.name}-")
        ]


@pytest.fixture(params=["opensearch", "solr_cloud"])
def index(request):
    kind = OpenSearchIndex if request.param == "opensearch" else SolrCollection
    made = kind(request.getfixturevalue(request.param))
    made.create()
    yield made
    if kind is SolrCollection:
        made.admin(f"DELETEALIAS&name={made.name}")
        for name in [made.name, *made.names()]:
            made.admin(f"DELETE&name={name}")


def sync(millrace, index, count, *flags, code=0, command="run"):
    config = millrace.config(sequence(count), sync={}, **index.settings)
    return millrace.call(command, config, *flags, code=code, env=CLEAN_ENV)


@contextmanager
def querying(index):
    """Gives a list that collects each query's count, or its error."""
    answers, done = [], threading.Event()

    def ask():
        while not done.wait(0.005):
            try:
                answers.append(index.count())
            except ServerError as error:
                answers.append(str(error))

    thread = threading.Thread(target=ask)
    thread.start()
    try:
        yield answers
    finally:
        done.set()
        thread.join()


def test_deletions_drift_and_rebuilds(millrace, index):
    sync(millrace, index, 100)
    assert (sync(millrace, index, 95).counts, index.count()) == ((0, 0, 0), 95)

    index.drop()
    index.create()
    millrace.run(sequence(1), env=CLEAN_ENV, **index.settings)
    assert "dropped or replaced" in sync(millrace, index, 95, command="plan").stdout
    assert (sync(millrace, index, 95).counts, index.count()) == ((95, 0, 0), 95)

    assert "is kept as" in sync(millrace, index, 200, "--rebuild").stderr
    names = index.names()
    with querying(index) as answers:
        assert "from 200 documents to 5" in sync(millrace, index, 5, "--rebuild", code=1).stderr
        assert sorted(index.names()) == sorted(names)
        kept = sync(millrace, index, 300, "--rebuild").stderr.split("is kept as '")[1].split("'")[0]
    assert set(answers) <= {200, 300}
    assert (index.count(), index.count(kept), index.shards()) == (300, 200, 2)
    assert sync(millrace, index, 300).counts == (0, 0, 0)


def test_a_created_index_is_behind_an_alias_and_rebuilds_move_all_aliases(millrace, opensearch):
    index = OpenSearchIndex(opensearch)
    few, late = f"few-{index.name}", f"late-{index.name}"
    definition = {"aliases": {few: {"filter": {"ids": {"values": ["1", "25"]}}}}}
    index.settings["indexer"]["createIndex"] = str(millrace.write("i.json", json.dumps(definition)))
    sync(millrace, index, 20)
    assert index.names() == [f"{index.name}-first"]
    opensearch.call("PUT", f"/{index.name}-first/_alias/{late}")
    with querying(index) as answers:
        sync(millrace, index, 30, "--rebuild")
    assert set(answers) <= {20, 30}
    assert (index.count(), index.count(few), index.count(late)) == (30, 2, 30)


def test_the_aliases_of_a_plain_index_outlive_it(millrace, opensearch):
    index = OpenSearchIndex(opensearch)
    opensearch.call("PUT", f"/{index.name}", {"aliases": {f"also-{index.name}": {}}})
    sync(millrace, index, 5, "--rebuild")
    assert index.count(f"also-{index.name}") == 5


@pytest.fixture(params=["postgres", "mariadb"])
def database(request):
    return request.getfixturevalue(request.param)


def test_a_database_keeps_the_ledger_and_gives_watermarks(millrace, database):
    is_postgres = database.kind == "postgresql"
    kind, zone = ("TIMESTAMPTZ", "Z") if is_postgres else ("DATETIME", "")
    database.sql(
        f"CREATE TABLE tracked_rows (id VARCHAR(9), changed {kind});"
        + (
            "GRANT ALL ON tracked_rows TO reader; GRANT ALL ON SCHEMA public TO reader"
            * is_postgres
        )
    )
    connector = {
        "class": "DatabaseConnector",
        **database.settings(),
        "sql": "SELECT * FROM tracked_rows",
        "idField": "id",
        "trackingColumn": "changed",
        "trackingOverlap": 0,
        "idSql": "SELECT id FROM tracked_rows",
    }
    settings = {"indexer": {"type": "Nop"}, "sync": database.settings()}

    def run(**rows):
        for name, time in rows.items():
            database.sql(
                f"INSERT INTO tracked_rows VALUES ('{name}', '2024-05-{time}:00:00{zone}')"
            )
        return millrace.run(connector, env={"TZ": "Europe/Berlin"}, **settings)

    assert run(gone="01 00", old="01 00", a="02 00").counts[0] == 3
    database.sql("DELETE FROM tracked_rows WHERE id = 'gone'")
    result = run(tie="02 00", b="02 01")
    assert result.counts[0] == 2
    assert "1 other docs unchanged. 1 docs deleted" in result.stderr
    assert not (millrace.folder / "state").exists()

    waiting = {"connectors": [{"class": "SleepConnector", "duration": 60000}], **settings}
    with millrace.started("run", millrace.write("other/job.conf", json.dumps(waiting))) as holder:
        while b"Running connector" not in holder.stderr.readline():
            assert holder.poll() is None
        assert "another run is using it" in millrace.run(connector, code=1, **settings).stderr
