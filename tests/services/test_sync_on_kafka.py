"""Sync across a real Kafka broker, with kills of every kind of process."""

import json

import pytest
from confluent_kafka.admin import AdminClient
from harness import sequence
from kafka_kit import Site, eventually
from search_stand_in import SearchStandIn
from stand_in import CLEAN_ENV, Fault
from sync_world import KafkaWorld, backend_faults, check_convergence, folder_connector

SPLIT = [
    {"class": "ChunkText", "source": "text", "chunkingMethod": "custom", "regex": "\n"},
    {"class": "EmitNestedChildren"},
]


@pytest.fixture
def site(millrace, broker):
    with Site(millrace, broker.address) as site:
        site.kafka |= {"partitions": 3}
        site.kafka["consumer"]["session.timeout.ms"] = 1000
        yield site


@pytest.fixture
def server():
    with SearchStandIn() as stand_in:
        yield stand_in


def configure(site, server, connector=None, stages=(), indexer=None, **settings):
    backend = server.settings({"batchTimeout": 10, **(indexer or {})})
    site.configure([connector or folder_connector("in")], stages, sync={}, **backend, **settings)


def put(site, docs):
    site.millrace.write("in/a.jsonl", "".join(json.dumps(doc) + "\n" for doc in docs))


def numbered(count):
    return [{"id": str(n)} for n in range(count)]


def kill_runner_after(site, count):
    """Nobody consumes, so it leaves so many records on their way."""
    runner = site.start("run", "--mode", "distributed")
    eventually(lambda: site.source in site.topics() and site.size(site.source) == count)
    runner.kill()


@pytest.mark.parametrize(
    ("seed", "roles"), [(5, ["worker", "indexer"]), (6, ["worker-indexer"]), (7, [])], ids=str
)
def test_the_index_converges(site, server, seed, roles):
    settings = server.settings({"batchSize": 30, "batchTimeout": 10, "maxRetries": 1})
    world = KafkaWorld(site, seed, settings, roles, kills=0.6)
    check_convergence(world, server.documents, 2, backend_faults(server, seed))


def test_skipping_the_guard_plans_and_drift(site, server):
    put(site, numbered(40))
    configure(site, server)
    site.start("worker-indexer")
    assert site.run("hybrid").counts == (40, 0, 0)
    put(site, [{"id": "0", "v": 2}, *numbered(20)[1:]])
    plan = site.millrace.call("plan", "job.conf", env=CLEAN_ENV).stdout
    assert "Update:    1 documents" in plan and "Delete:    20 documents" in plan
    assert "20 of 40 documents would go" in site.run("hybrid", code=1).stderr
    assert (len(server.documents()), site.size(site.source)) == (40, 41)
    assert not [topic for topic in site.topics() if "_event_" in topic]
    assert "20 docs deleted" in site.run("hybrid", "--allow-deletes").stderr
    assert (len(server.documents()), site.size(site.source)) == (20, 41)
    assert site.run("local").counts == (0, 0, 0)
    server.indexes.clear()
    assert "dropped or replaced" in site.run("hybrid").stderr
    assert len(server.documents()) == 20


def test_deletions_follow_what_the_indexer_did(site, server):
    fields = {"idOverrideField": "key", "indexOverrideField": "place", "routingField": "shard"}
    put(site, [{"id": "1", "key": "k", "place": "other", "shard": "s"}, {"id": "2"}])
    configure(site, server, indexer=fields)
    site.run("external")
    assert list(server.documents("other")) == ["k"]
    put(site, [{"id": "2"}])
    site.run("external")
    assert (server.documents("other"), list(server.documents())) == ({}, ["2"])


def test_what_a_killed_runner_left_is_finished_and_not_sent_again(site, server):
    put(site, [{"id": name, "text": "a\nb\nc"} for name in ("same", "shrinks", "goes")])
    configure(site, server, stages=SPLIT)
    kill_runner_after(site, 3)
    assert "run once more with its --mode" in site.run("local", code=1).stderr
    put(site, [{"id": "same", "text": "a\nb\nc"}, {"id": "shrinks", "text": "a"}])
    assert "Waiting until the group" in site.run("external").stderr
    assert site.size(site.source) == 4
    assert set(server.documents()) == {"same", "same-1", "same-2", "same-3", "shrinks", "shrinks-1"}
    assert not [topic for topic in site.topics() if "_event_" in topic]


def test_ids_that_a_killed_worker_made_up_are_not_left_behind(site, server):
    put(site, [{"id": "1"}])
    made_up = {"class": "AddRandomInt", "fieldName": "key", "rangeEnd": 1 << 30}
    configure(site, server, stages=[made_up], indexer={"idOverrideField": "key"})
    server.inject(Fault(applied=True, status=503, retry_after=60), path="_bulk")
    first = site.start("worker-indexer")
    runner = site.start("run", "--mode", "hybrid")
    eventually(server.documents)
    first.kill()
    site.start("worker-indexer")
    runner.finish()
    assert len(server.documents()) == 2
    site.run("hybrid")
    assert len(server.documents()) == 1
    assert site.run("hybrid").counts == (0, 0, 0)


def test_a_journal_that_has_gone_is_noticed(site, server):
    configure(site, server, sequence(3))
    kill_runner_after(site, 3)
    service = site.start("worker-indexer")
    eventually(lambda: site.committed(site.source) == 3)
    service.stop()
    admin = AdminClient(site.client)
    admin.delete_topics([site.journal])[site.journal].result()
    eventually(lambda: site.journal not in site.topics())
    result = site.run("external")
    assert "Not all that an earlier run wrote is known" in result.stderr
    assert result.counts == (3, 0, 0)


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"stages": SPLIT}, "restart the workers with this config"),
        ({"indexer": {"blacklist": ["x"]}}, "restart the indexers with this config"),
    ],
)
def test_a_service_with_an_older_config_stops_the_run(site, server, change, text):
    put(site, [{"id": "1", "text": "a"}])
    configure(site, server)
    old = site.start("worker-indexer").wait_for("reads")
    configure(site, server, **change)
    assert text in site.run("hybrid", code=1).stderr
    old.stop()
    site.start("worker-indexer")
    assert "0 other docs unchanged" in site.run("hybrid").stderr
    assert site.size(site.source) == 2


def test_a_peer_that_drops_headers_is_refused(site, server):
    """The test plays Lucille's worker."""
    configure(site, server, sequence(1), kafka={"eventTopic": site.events})
    runner = site.start("run", "--mode", "distributed")
    eventually(lambda: site.source in site.topics() and site.size(site.source) == 1)
    run_id = json.loads(site.records(site.source)[0].value())["run_id"]
    event = {"type": "FINISH", "documentId": "0", "runId": run_id}
    site.produce(site.events, [("0", json.dumps(event))])
    assert "A worker or indexer is Lucille's" in runner.finish(1)


def test_a_watch_stays_in_its_mode(site, server):
    put(site, numbered(1))
    configure(site, server)
    site.start("worker-indexer")
    site.start("run", "--mode", "hybrid", "--watch").wait_for("Waiting for changes")
    put(site, [{"id": "new"}])
    eventually(lambda: list(server.documents()) == ["new"])
    assert site.size(site.source) == 2
