"""The path that all remote backends share, driven through a bulk stand-in."""

import itertools
import random
import time
from collections import Counter

import pytest
from harness import PROBES, sequence, wait_for
from search_stand_in import SearchStandIn
from stand_in import CLEAN_ENV, Fault, Reply
from test_indexing import DELETION

pytestmark = pytest.mark.threaded


@pytest.fixture
def server():
    with SearchStandIn() as stand_in:
        yield stand_in


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name, value in CLEAN_ENV.items():
        monkeypatch.setenv(name, value)


def send(millrace, server, docs, code=0, block=None, **indexer):
    settings = server.settings({"batchTimeout": "1 h", **indexer}, **(block or {}))
    connector = sequence(docs) if isinstance(docs, int) else millrace.documents(docs)
    return millrace.run(connector, code=code, worker={"threads": 8}, **settings)


def ids_sent(server):
    return [[line["index"]["_id"] for line in bulk if "index" in line] for bulk in server.bulks]


def on_bulks(server, decide):
    server.fault_for = lambda request: decide(request) if "_bulk" in request.path else None


def test_of_a_replys_items_only_the_retryable_one_is_resent(millrace, server):
    statuses = {"1": [429], "2": [400]}
    server.item_fault = lambda _, meta: (statuses.get(meta["_id"]) or [None]).pop()
    result = send(millrace, server, 3, code=3)
    assert ids_sent(server) == [["0", "1", "2"], ["1"]]
    assert server.documents().keys() == {"0", "1"}
    assert [(f["id"], f["phase"]) for f in result.failures] == [("2", "indexer")]
    assert "(status 400): injected fault" in result.failures[0]["error"]
    assert result.counts == (2, 1, 0)


def test_a_request_that_lands_after_its_repeat_does_not_undo_a_newer_one(millrace, server):
    server.inject(Fault(delay=1.3), path="_bulk")
    docs = [{"id": "a", "version": 1}, {"id": "a", "version": 2}]
    send(millrace, server, docs, block={"requestTimeout": "1 s"})
    assert [source["version"] for _, _, source in server.applied] == [1, 1, 2]


def test_an_outage_does_not_use_up_the_tries_for_a_500(millrace, server):
    server.inject(*(Fault(status=status) for status in (503, 503, 503, 500, 500)), path="_bulk")
    assert send(millrace, server, 1).counts == (1, 0, 0)


def test_a_413_splits_the_batch_until_the_offender_stands_alone(millrace, server):
    server.max_body = 1_000_000
    docs = [{"id": str(i), "text": "x" * (2_000_000 if i == 3 else 400_000)} for i in range(6)]
    result = send(millrace, server, docs, code=3)
    assert server.documents().keys() == set("01245")
    assert [failure["document"] for failure in result.failures] == [docs[3]]
    assert "413" in result.failures[0]["error"]
    assert max(Counter(map(tuple, ids_sent(server))).values()) == 1


def test_a_413_makes_later_batches_smaller(millrace, server):
    server.max_body = 3000
    send(millrace, server, 10000, maxConcurrentRequests=1)
    assert len(server.documents()) == 10000
    assert sum(len(request.body) > 3000 for request in server.requests) < 30  # Of 100.


@pytest.mark.parametrize(("status", "lone_attempts"), [(400, 1), (500, 3)])
def test_a_refused_request_is_narrowed_to_its_cause(millrace, server, status, lone_attempts):
    on_bulks(server, lambda request: Fault(status=status) if b'"37"' in request.body else None)
    result = send(millrace, server, 100, code=3)
    assert [failure["id"] for failure in result.failures] == ["37"]
    assert len(server.documents()) == 99
    assert ids_sent(server).count(["37"]) == lone_attempts


def test_an_older_version_cannot_win_a_race(millrace, server):
    refusals = [429, 429]
    server.item_fault = lambda _, meta: refusals.pop() if meta["_id"] == "a" and refusals else None
    versions = [{"id": "a", "v": 1}, {"id": "a", "v": 2}, {"id": "a", "gone": True}]
    docs = [doc for i, v in enumerate(versions) for doc in (v, {"id": f"other{i}"})]
    send(millrace, server, docs, batchSize=1, retryWaitDurationMs=30, **DELETION)
    applied = [(action, source) for action, meta, source in server.applied if meta["_id"] == "a"]
    assert applied == [("index", versions[0]), ("index", versions[1]), ("delete", None)]
    assert "a" not in server.documents()


def test_requests_overlap_on_reused_connections(millrace, server):
    """Each reply takes as long as any other, so the number in flight should reach the most."""
    in_flight = []
    most = 0
    answer = server._answer

    def count_and_answer(request):
        nonlocal most
        in_flight.append(request)
        most = max(most, len(in_flight))
        try:
            return answer(request)
        finally:
            in_flight.remove(request)

    server._answer = count_and_answer
    on_bulks(server, lambda _: Fault(delay=0.05))
    send(millrace, server, 100, batchSize=1, maxConcurrentRequests=5)
    assert 2 < most <= 5
    assert len({request.client_port for request in server.requests}) <= 5


def test_retry_after_is_obeyed(millrace, server):
    times = []
    on_bulks(server, lambda _: times.append(time.monotonic()) or faults.pop())
    faults = [None, Fault(status=429, retry_after=1)]
    send(millrace, server, 1)
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("options", "attempts"),
    [({"maxRetries": 0}, 1), ({"maxRetries": 2}, 3), ({"retryableStatusCodes": [429]}, 1)],
)
def test_lucilles_keys_limit_the_retries(millrace, server, options, attempts):
    on_bulks(server, lambda _: Fault(status=503))
    result = send(millrace, server, 2, code=3, **options)
    assert ids_sent(server) == [["0", "1"]] * attempts
    assert [("503" in failure["error"]) for failure in result.failures] == [True, True]


@pytest.mark.parametrize(
    "fault", [Fault(status=503), Fault(drop=True), Fault(status=429, retry_after=9999)]
)
def test_a_backend_that_stays_down_stops_the_run(millrace, server, fault):
    on_bulks(server, lambda _: fault if len(server.applied) >= 300 else None)
    result = send(millrace, server, 10**15, code=1, retryTimeout=300, maxConcurrentRequests=1)
    assert "Indexer failed: no progress for 0.3 s (indexer.retryTimeout)" in result.stderr
    assert result.counts == (300, 0, 0)
    assert not (millrace.folder / "failed").exists()


@pytest.mark.parametrize("status", [301, 401, 403, 404])
def test_a_refusal_of_the_client_stops_the_run(millrace, server, status):
    on_bulks(server, lambda _: Fault(status=status))
    result = send(millrace, server, 10**15, code=1)
    assert f"HTTP {status}" in result.stderr
    assert result.counts == (0, 0, 0)


def test_a_signal_ends_the_wait_for_a_backend_that_is_down(millrace, server):
    on_bulks(server, lambda _: Fault(status=503))
    with millrace.started("run", millrace.config(sequence(5), **server.settings())) as child:
        wait_for(child.stderr, "trying again")
        child.terminate()
        assert "5 records not confirmed" in millrace.finish(child, 143).stderr


@pytest.mark.parametrize(("padding", "batch_size"), [(500, 1000), (100_000, 1000)])
def test_memory_is_flat_while_the_backend_stalls(millrace, server, padding, batch_size):
    """It answers until the most are in flight, and then no more."""
    server.requests = type("Forgetful", (list,), {"append": lambda *_: None})()
    server.handle = lambda request: Reply(200, all_stored(request))
    answered = itertools.count()
    on_bulks(server, lambda _: Fault(delay=0.05 if next(answered) < 16 else 3600))
    connector = {"class": "ProbeConnector", "count": 10**12, "padding": padding}
    settings = server.settings({"batchSize": batch_size}) | PROBES
    config = millrace.config(connector, runner={"connectorTimeout": "2 s"}, **settings)
    result, megabytes = millrace.peak_megabytes("run", config, code=1)
    assert "Connector timeout" in result.stderr
    assert megabytes < 100


def all_stored(request):
    return {
        "errors": False,
        "items": [{"index": {"status": 201}}] * (request.body.count(b"\n") // 2),
    }


def random_operations(rng, count):
    for version in range(count):
        doc = {"id": f"d{rng.randrange(150)}", "to": rng.choice(["main", None, "other"])}
        parent = f"p{rng.randrange(12)}"
        kind = rng.choices(["write", "delete", "by field", "huge", "invalid"], [80, 16, 1, 1, 1])[0]
        yield (
            doc
            | {
                "write": {"parent": parent, "version": version, "text": "x" * rng.randrange(300)},
                "delete": {"gone": True},
                "by field": {"gone": True, "by": "parent", "equal": parent},
                "huge": {"text": "x" * 7000, "bad": version},
                "invalid": {"version": "not a number", "bad": version},
            }[kind]
        )


def applied_in_order(docs):
    indexes = {"main": {}, "other": {}}
    for doc in docs:
        index = indexes[doc["to"] or "main"]
        if "by" in doc:
            for doc_id in [i for i, old in index.items() if old["parent"] == doc["equal"]]:
                del index[doc_id]
        elif "gone" in doc:
            index.pop(doc["id"], None)
        elif "bad" not in doc:
            index[doc["id"]] = doc
    return indexes


@pytest.mark.parametrize("seed", range(6))
def test_through_random_faults_the_index_is_that_of_applying_all_in_order(millrace, server, seed):
    rng = random.Random(seed)
    docs = list(random_operations(rng, 1500))
    time_outs = [Fault(delay=3600)] * (seed % 2)
    faults = [
        Fault(status=429),
        Fault(status=503),
        Fault(status=503, applied=True),
        Fault(drop=True),
        Fault(drop=True, applied=True),
        Fault(truncate=True),
        Fault(delay=0.02),
    ]

    def fault_for(request):
        if request.path == "/" or rng.random() > 0.25:
            return None
        return time_outs.pop() if time_outs and len(server.applied) > 300 else rng.choice(faults)

    server.max_body = 6000
    server.fault_for = fault_for
    server.item_fault = lambda *_: rng.choices([None, 429, 503], [90, 7, 3])[0]
    for name in ("main", "other"):
        server.create(name, {"mappings": {"properties": {"version": {"type": "long"}}}})
    options = {"batchSize": rng.choice([3, 20, 100]), "indexOverrideField": "to", **DELETION}
    result = send(millrace, server, docs, code=3, block={"requestTimeout": "2 s"}, **options)

    assert {name: server.documents(name) for name in server.indexes} == applied_in_order(docs)
    bad = [doc["bad"] for doc in docs if "bad" in doc]
    assert sorted(failure["document"]["bad"] for failure in result.failures) == bad
    assert result.counts == (len(docs) - len(bad), len(bad), 0)
    assert not time_outs
