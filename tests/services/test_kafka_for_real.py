"""The Kafka modes against a real broker, ZooKeeper and Redis."""

import json
import random
import re
import signal
import time
from urllib.parse import quote

import pytest
import servers
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic
from harness import sequence
from kafka_kit import DELETIONS, Site, eventually, letter_of
from kafka_servers import JAAS, Redis
from search_stand_in import SearchStandIn

CHILDREN = {"class": "CreateChildrenStage", "numChildren": 2}


@pytest.fixture
def site(millrace, broker):
    with Site(millrace, broker.address) as site:
        yield site


def create(site, topic, partitions=1, **config):
    admin = AdminClient(site.client)
    admin.create_topics([NewTopic(topic, partitions, 1, config=config)])[topic].result()
    eventually(lambda: topic in site.topics())


def numbered(count):
    return [{"id": str(n)} for n in range(count)]


def stream(site, records, partitions=1, **settings):
    """A source topic that somebody else has filled."""
    create(site, site.source, partitions)
    site.produce(site.source, records)
    site.configure(**settings)


def test_a_distributed_run_keeps_lucilles_forms_and_cleans_up(site):
    docs = [{"id": "a", "n": 9007199254740993}, {"id": "b"}, {"id": "é/c"}]
    with SearchStandIn() as server:
        server.item_fault = lambda action, meta: 400 if meta["_id"] == "b_child1" else None
        connectors = [site.millrace.documents(docs), sequence(1)]
        site.configure(connectors, [CHILDREN | {"dropChild": 2}], **server.settings())
        services = [site.start("worker"), site.start("indexer", site.name)]
        result = site.run("distributed", code=3)
        assert result.counts == (7, 1, 4)
        assert server.documents()["a"] == docs[0]
    assert "8 docs succeeded. 0 docs failed. 4 docs dropped." in services[0].stop()
    assert "7 docs succeeded. 1 docs failed." in services[1].stop()
    eventually(lambda: site.topics() == {site.source: 12, site.dest: 12, site.fail: 1})

    run_id = re.search(r"[0-9a-f-]{36}", result.stderr)[0]
    sources = {record.key().decode(): record for record in site.records(site.source)}
    assert sources["a"].value().decode() == f'{{"id":"a","n":{docs[0]["n"]},"run_id":"{run_id}"}}'
    # Where Java's BuiltInPartitioner puts them.
    placed = {key: record.partition() for key, record in sources.items()}
    assert placed == {"a": 4, "b": 8, "é/c": 3, "0": 8}
    [failed] = site.records(site.fail)
    assert (failed.key(), letter_of(failed)["phase"]) == (b"b_child1", "indexer")
    assert json.loads(failed.value())["id"] == "b_child1"


@pytest.mark.parametrize("roles", [["worker", "indexer"], ["worker-indexer"]])
def test_events_have_lucilles_members_and_children_are_announced_first(site, roles):
    stages = [{"class": "ProbeStage", "failOn": ["bad"]}, CHILDREN | {"dropChild": 2}]
    docs = [{"id": "a", "run_id": "r"}, {"id": "bad", "run_id": "r"}]
    stream(site, docs, stages=stages, kafka={"eventTopic": site.events, "partitions": 1})
    create(site, site.events)
    for role in roles:
        site.start(role)
    eventually(lambda: site.size(site.events) == 6)
    events = [json.loads(record.value()) for record in site.records(site.events)]
    order = [(event["type"], event["documentId"]) for event in events]
    assert set(order) == {
        *[("CREATE", "a_child1"), ("CREATE", "a_child2"), ("DROP", "a_child2")],
        *[("FINISH", "a_child1"), ("FINISH", "a"), ("FAIL", "bad")],
    }
    assert order.index(("CREATE", "a_child2")) < order.index(("FINISH", "a"))
    finish = events[order.index(("FINISH", "a"))]
    assert abs(finish.pop("instant") - time.time()) < 600
    assert finish == {
        **{"type": "FINISH", "documentId": "a", "message": "SUCCEEDED", "runId": "r"},
        **{"topic": site.source, "partition": 0, "offset": 0, "key": "a"},
    } | ({"topic": site.dest, "offset": 1} if "indexer" in roles else {})


def test_a_peer_that_drops_headers_is_followed_by_id(site):
    """The test plays Lucille's worker."""
    site.configure([sequence(3)], kafka={"eventTopic": site.events, "partitions": 1})
    runner = site.start("run", "--mode", "distributed")
    eventually(lambda: site.source in site.topics() and site.size(site.source) == 3)
    run_id = json.loads(site.records(site.source)[0].value())["run_id"]

    def report(*events, run=run_id):
        values = [{"type": kind, "documentId": key, "runId": run} for kind, key in events]
        site.produce(site.events, [(value["documentId"], json.dumps(value)) for value in values])

    report(("FINISH", "0"), ("FINISH", "1"), ("FINISH", "2"), run="another")
    report(("CREATE", "c"), ("FINISH", "0"), ("DROP", "1"), ("FAIL", "2"))
    [partition] = site.partitions(site.source)
    partition.offset = 3
    site.observer.commit(offsets=[partition], asynchronous=False)
    time.sleep(1)
    assert not runner.has_ended
    report(("FINISH", "c"))
    assert "2 docs succeeded. 1 docs FAILED. 1 docs dropped." in runner.finish(3)


def test_commits_reach_the_end_of_a_topic_of_transactions(site):
    stream(site, [])
    producer = Producer(site.client | {"transactional.id": site.name})
    producer.init_transactions(60)
    for name, end in [("kept", producer.commit_transaction), ("not", producer.abort_transaction)]:
        producer.begin_transaction()
        producer.produce(site.source, json.dumps({"id": name}), name)
        producer.flush()
        end(60)
    site.start("worker-indexer")
    eventually(lambda: site.committed(site.source) == 4)  # Two records, and their markers.
    assert site.output == [{"id": "kept"}]


def test_bad_records_go_to_the_fail_topic_and_the_partition_moves_on(site):
    bad = [("1", b"{"), ("2", None), ("3", b'{"id":"caf\xe9"}'), ("4", b"[]"), ("5", b'{"a":1}')]
    bad.append(("6", json.dumps({"id": "6", "text": "x" * 2000}).encode()))
    stream(site, [*bad, {"id": "good"}], limits={"maxRecordBytes": 1000})
    service = site.start("worker-indexer")
    eventually(lambda: site.committed(site.source) == 7)
    assert "1 docs succeeded. 6 docs failed." in service.stop()
    assert site.output == [{"id": "good"}]
    failed = site.records(site.fail)
    assert [(record.key().decode(), record.value()) for record in failed] == bad
    assert "the value is null" in letter_of(failed[1])["error"]
    assert "limits.maxRecordBytes" in letter_of(failed[5])["error"]
    assert site.size(f"{site.name}_event_null") == 7


def test_a_tombstone_deletes_if_so_configured(site):
    with SearchStandIn() as server:
        settings = server.settings(DELETIONS)
        kafka = {"tombstones": "delete", "sourceTopic": f"{site.name}_so.*", "events": False}
        stream(site, [{"id": "7"}, {"id": "8"}, ("7", None)], kafka=kafka, **settings)
        site.start("worker-indexer")
        eventually(lambda: site.committed(site.source) == 3)
        assert server.documents() == {"8": {"id": "8"}}


def test_a_document_too_large_for_its_topic_fails_alone(site):
    for topic in site.source, site.dest, site.fail:
        create(site, topic, **{"max.message.bytes": "9000" if topic == site.source else "3000"})
    docs = [{"id": str(size), "text": "x" * size} for size in (10, 5000, 20000)]
    site.configure([site.millrace.documents(docs)])
    result = site.run("external", code=3)
    assert result.counts == (1, 2, 0)
    assert f"the topic {site.source} takes at most" in result.failures[0]["error"]
    [failed] = site.records(site.fail)
    kept = (site.millrace.folder / letter_of(failed)["keptIn"]).read_text()
    assert "x" * 5000 in kept


def test_nothing_is_committed_before_it_is_delivered(site):
    with SearchStandIn() as server:
        server.item_fault = lambda action, meta: 429 if meta["_id"] == "150" else None
        settings = server.settings({"retryWaitDurationMs": 50})
        stream(site, numbered(300), kafka={"maxPollIntervalSecs": 1}, **settings)
        stalled = site.start("worker-indexer")
        eventually(lambda: len(server.documents()) > 150)
        time.sleep(3)  # Past many commits, the session's timeout and the poll interval.
        assert site.committed(site.source) <= 150
        assert stalled.log.count("Assigned") == 1
        stalled.kill()
        server.item_fault = lambda action, meta: None
        site.start("worker-indexer")
        eventually(lambda: site.committed(site.source) == 300)
        assert len(server.documents()) == 300


def test_joining_and_leaving_mid_batch_loses_and_repeats_nothing(site):
    indexer = {"type": "JSONL", "batchSize": 10**6, "batchTimeout": "1h"}
    slow = {"class": "ProbeStage", "jitter": 2000}
    stream(site, numbered(4000), 4, stages=[slow], indexer=indexer, worker={"threads": 1})
    first = site.start("worker-indexer").wait_for("Assigned 4")
    second = site.start("worker-indexer", "-Djsonl.path=other.jsonl", "-Dindexer.batchTimeout=10")
    second.wait_for("Assigned 2")
    first.stop()
    eventually(lambda: site.committed(site.source) == 4000)
    second.stop()
    others = (site.millrace.folder / "other.jsonl").read_text().splitlines()
    ids = [doc["id"] for doc in [*site.output, *map(json.loads, others)]]
    assert sorted(map(int, ids)) == list(range(4000))


def test_children_follow_their_parent_when_they_can_be_deleted_by_field(site):
    with SearchStandIn() as server:
        by_field = DELETIONS | {"deleteByFieldField": "f", "deleteByFieldValue": "v"}
        stream(site, numbered(20), stages=[CHILDREN], **server.settings(by_field))
        site.start("worker")
        eventually(lambda: site.committed(site.source) == 20)
    placed = {record.key().decode(): record.partition() for record in site.records(site.dest)}
    assert len(set(placed.values())) > 1
    assert all(partition == placed[key.split("_")[0]] for key, partition in placed.items())


def test_a_plugins_codec_writes_and_reads_both_topics(site):
    codec = {"documentSerializer": "ProbeCodec", "documentDeserializer": "ProbeCodec"}
    site.configure([site.millrace.documents([{"id": "a", "text": "hi"}])], kafka=codec)
    assert site.run("external").counts == (1, 0, 0)
    assert site.output == [{"id": "a", "text": "hi"}]
    assert re.fullmatch(rb"a\|[0-9a-f-]{36}\|hi", site.records(site.dest)[0].value())


def test_without_events_a_runner_only_publishes(site):
    site.configure([sequence(5)], kafka={"events": False})
    assert "documents are not tracked" in site.run("distributed").stderr
    assert (site.topics(), site.size(site.source)) == ({site.source: 12}, 5)


def test_a_runner_keeps_to_max_pending_docs_and_can_be_interrupted(site):
    site.configure([sequence(100)], publisher={"maxPendingDocs": 10})
    runner = site.start("run", "--mode", "hybrid")
    eventually(lambda: site.source in site.topics() and site.size(site.source) == 10)
    time.sleep(0.3)
    assert site.size(site.source) == 10
    runner.process.terminate()
    assert "records not confirmed" in runner.finish(128 + signal.SIGTERM)


def test_a_stuck_worker_exits_and_commits_nothing_past_the_record(site):
    worker = {"maxProcessingSecs": 1, "exitOnTimeout": True, "enableHeartbeat": True}
    stream(site, numbered(9), stages=[{"class": "ProbeStage", "hangOn": ["5"]}], worker=worker)
    assert "A worker is stuck" in site.start("worker-indexer").finish(1)
    assert site.committed(site.source) <= 5
    assert "Issuing heartbeat" in (site.millrace.folder / "log" / "heartbeat.log").read_text()


@pytest.fixture(params=["kafka", "zookeeper", "redis"])
def counter(request):
    """The settings for it, and a function that lists what it holds, where that is easy."""
    if request.param == "zookeeper":
        with servers.ZooKeeper() as server:
            yield {"zookeeper": {"connectString": server.address}}, None
    elif request.param == "redis":
        with Redis() as server:
            url = f"redis://:{quote(server.PASSWORD, safe='')}@127.0.0.1:{server.port}/0"
            yield {"redis": {"url": url}}, lambda: server.ask("KEYS", "*")
    else:
        yield {}, None


def test_only_the_poison_pill_goes_to_the_fail_topic(site, counter):
    settings, held = counter
    poison = "http://a//b"
    docs = [*numbered(100), {"id": poison}, *numbered(200)[100:]]
    settings = settings | {"worker": {"maxRetries": 2}}
    stages = [{"class": "ProbeStage", "crashOn": [poison]}]
    site.configure([site.millrace.documents(docs)], stages, {"partitions": 2}, **settings)
    runner = site.start("run", "--mode", "distributed")
    for attempt in range(3):  # One among its batch, then two alone.
        site.start("worker-indexer").finish(-signal.SIGABRT)
        assert not held or bool(held()) == (attempt > 0)
    survivor = site.start("worker-indexer")
    assert "200 docs succeeded. 1 docs FAILED." in runner.finish(3)
    assert "SENT_TO_DLQ" in runner.log
    assert "counted in Kafka" not in survivor.stop()
    assert not held or not held()
    assert {doc["id"] for doc in site.output} == {str(n) for n in range(200)}
    assert [record.key().decode() for record in site.records(site.fail)] == [poison]

    site.configure()
    for expected in (1, 0):
        replay = site.millrace.call("replay", "job.conf", f"kafka:{site.fail}")
        assert replay.counts == (expected, 0, 0)
    assert site.output[-1] == {"id": poison}


def connector(site, **keys):
    kafka = site.kafka | {"topic": site.source} | keys.pop("kafka", {})
    return {"class": "KafkaConnector", "kafka": kafka, "continueOnTimeout": False, **keys}


def test_the_connector_starts_at_its_offsets_and_stops_at_max_messages(site):
    stream(site, numbered(10), connectors=[connector(site, offsets={"0": 3}, maxMessages=4)])
    site.run("local")
    assert [doc["id"] for doc in site.output] == ["3", "4", "5", "6"]
    site.configure([connector(site, continueOnTimeout=True)])
    runner = site.start("run")
    eventually(lambda: site.committed(site.source) == 10)
    runner.process.terminate()
    runner.finish(128 + signal.SIGTERM)
    assert [doc["id"] for doc in site.output] == ["7", "8", "9"]


def test_the_connector_speaks_sasl_over_tls(site, broker, certificates):
    def configure(password):
        properties = {
            "sasl.mechanism": "PLAIN",
            "sasl.jaas.config": f'{JAAS} username="reader" password="{password}";',
            "ssl.truststore.location": certificates.ca,
        }
        kafka = {
            "bootstrapServers": f"127.0.0.1:{broker.ports['SASL_SSL']}",
            "securityProtocol": "SASL_SSL",
            "consumer": properties,
        }
        site.configure([connector(site, kafka=kafka)])

    stream(site, numbered(2))
    configure("open sesame")
    assert site.run("local").counts == (2, 0, 0)
    configure("hunter2")
    refused = site.run("local", code=1).stderr
    assert "Invalid username or password" in refused
    assert "hunter2" not in refused


def test_javas_key_stores_serve_every_client(site, broker, certificates):
    properties = "".join(
        f"ssl.{store}.location={certificates.folder / name}\nssl.{store}.password=changeit\n"
        for store, name in {"keystore": "client.p12", "truststore": "trust.p12"}.items()
    )
    site.millrace.write("tls.properties", properties)
    kafka = {
        "bootstrapServers": f"127.0.0.1:{broker.ports['SSL']}",
        "securityProtocol": "SSL",
        "consumerPropertyFile": "tls.properties",
        "producerPropertyFile": "tls.properties",
    }
    site.configure([sequence(3)], kafka=kafka)
    assert site.run("external").counts == (3, 0, 0)


def test_the_index_is_exact_after_kills_and_a_restart_of_the_broker(site, broker):
    rng = random.Random(8)
    changes, expected = [], {}
    for version in range(200_000):
        key = str(rng.randrange(30_000))
        if rng.random() < 0.2:
            changes.append({"id": key, "gone": "yes"})
            expected.pop(key, None)
        else:
            changes.append({"id": key, "version": version})
            expected[key] = changes[-1]

    with SearchStandIn() as server:
        settings = server.settings(DELETIONS | {"batchSize": 500})
        # The limit keeps the workers busy for as long as the indexers are.
        settings |= {"publisher": {"maxPendingDocs": 20_000}, "worker": {"threads": 1}}
        stages = [{"class": "ProbeStage", "jitter": 20}]
        site.configure([site.millrace.documents(changes)], stages, **settings)
        counts = {"worker": 3, "indexer": 2}
        running = {role: [site.start(role) for _ in range(n)] for role, n in counts.items()}
        runner = site.start("run", "--mode", "distributed")

        def replace(role):
            running[role].pop(rng.randrange(len(running[role]))).kill()
            running[role].append(site.start(role))

        def add(role):
            running[role].append(site.start(role))

        def restart(_):
            broker.kill()
            broker.start()

        steps = [(replace, "worker"), (replace, "indexer"), (add, "worker"), (restart, None)]
        steps += [(replace, "indexer"), (add, "indexer"), (replace, "worker")]
        for number, (step, role) in enumerate(steps, 1):
            due = number * 22_000 + rng.randrange(5000)
            eventually(lambda due=due: len(server.applied) > due or runner.has_ended, "progress")
            step(role)
        assert "200000 docs succeeded. 0 docs failed." in runner.finish()
        with server.lock:
            assert server.documents() == expected
        for service in running["worker"] + running["indexer"]:
            service.stop()


def test_state_waits_for_the_workers(site):
    good = site.millrace.write("in/good.jsonl", '{"id": "1"}')
    site.millrace.write("in/bad.jsonl", '{"id": "7"}')
    connector = {
        "class": "FileConnector",
        "paths": ["in"],
        "fileHandlers": {"jsonl": {}},
        "filterOptions": {"publishMode": "incremental", "sendTombstones": True},
        "state": {},
    }
    site.configure([connector], [{"class": "ProbeStage", "failOn": ["7"]}])
    assert site.run("external", code=3).counts == (1, 1, 0)
    good.unlink()
    assert site.run("external", code=3).counts == (2, 1, 0)
    assert "1" in {doc["id"] for doc in site.output if doc.get("file_expired")}
