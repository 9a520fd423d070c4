"""Documents on their way through workers: order, children, failures, conditions and cuts."""

import json
import random

import pytest
from harness import PROBES, sequence, wait_for

pytestmark = pytest.mark.threaded


def stage(**keys):
    return {"class": "ProbeStage", **keys}


def batch_stage(size, concurrency, **keys):
    return {"class": "ProbeBatchStage", "size": size, "concurrency": concurrency, **keys}


def children(count, **keys):
    return {"class": "CreateChildrenStage", "numChildren": count, **keys}


def mark(**keys):
    return {"class": "SetStaticValues", "staticValues": {"marked": True}, **keys}


@pytest.mark.parametrize("seed", range(4))
def test_eight_workers_give_the_output_of_one(millrace, seed):
    rng = random.Random(seed)
    lines = [
        json.dumps({"id": f"d{i // rng.choice([1, 3])}", "n": i % 7, "text": "x" * size})
        for i, size in enumerate(rng.choices([1, 100, 300000], [70, 30, 0.2], k=2500))
    ]
    for i in rng.sample(range(len(lines)), 20):
        lines[i] = lines[i][:-1] + ",}"
    millrace.write("docs.jsonl", "\n".join(lines))
    connector = {"class": "JSONConnector", "jsonPath": "docs.jsonl", "collapse": seed % 2 == 1}
    unlucky = [f"d{i}{end}" for i in range(0, 2500, 50) for end in ("", "_child2")]
    stages = [
        stage(jitter=30, conditions=[{"fields": ["n"], "values": [1]}]),
        children(3, dropChild=1, conditions=[{"fields": ["n"], "values": [2, 3]}]),
        *([batch_stage(37, 4, failOn=["d7", "d8"])] if seed >= 2 else []),
        stage(failOn=unlucky),
    ]

    def outcome(threads, capacity):
        settings = {"worker": {"threads": threads}, "publisher": {"queueCapacity": capacity}}
        result = millrace.run(connector, stages, code=3, **settings, **PROBES)
        failures = result.failures
        for failure in failures:
            failure.get("document", {}).pop("run_id", None)
        return result.stdout, failures, result.counts

    one = outcome(1, 10000)
    assert min(one[2]) > 20
    assert outcome(8, 10000) == one
    assert outcome(8, 3) == one


def test_each_worker_has_its_own_stage_instance(millrace):
    stages = [stage(jitter=3000, workerField="by")]
    result = millrace.run(sequence(200), stages, worker={"threads": 4}, **PROBES)
    seen = {}
    for doc in result.docs:
        worker, count = doc["by"].split(":")
        seen.setdefault(worker, []).append(int(count))
    assert len(seen) > 1
    assert all(counts == list(range(1, len(counts) + 1)) for counts in seen.values())


def test_three_million_children_fit_in_64_mb(millrace):
    config = millrace.config(sequence(1), [children(3_000_000), mark()], jsonl={"path": "out"})
    result, megabytes = millrace.peak_megabytes("run", config)
    assert result.counts == (3_000_001, 0, 0)
    assert (millrace.folder / "out").read_bytes().count(b"\n") == 3_000_001
    assert megabytes < 64


def test_a_slow_indexer_holds_the_source_back(millrace):
    config = millrace.config(
        {"class": "ProbeConnector", "count": 30000, "padding": 10_000},
        [batch_stage(50, 4), children(1)],
        indexer={"type": "Probe"},
        probe={"delay": 1000, "quiet": True},
        worker={"threads": 4},
        **PROBES,
    )
    result, megabytes = millrace.peak_megabytes("run", config)
    assert result.counts == (60000, 0, 0)
    assert megabytes < 100  # Of the 300 that pass through.


def test_children_go_depth_first_through_later_stages(millrace):
    result = millrace.run(sequence(1), [mark(), children(2), children(1)])
    assert result.ids == [
        "0_child1_child1",
        "0_child1",
        "0_child2_child1",
        "0_child2",
        "0_child1",
        "0",
    ]
    assert ["marked" in doc for doc in result.docs] == [False] * 5 + [True]


def test_a_failing_child_fails_its_input_as_it_was_published(millrace):
    connector = millrace.documents([{"id": "a", "n": 1}, {"id": "b", "n": 2}])
    stages = [mark(), children(3), stage(failOn=["b_child2"], name="check")]
    result = millrace.run(connector, stages, code=3, **PROBES)
    assert result.ids == ["a_child1", "a_child2", "a_child3", "a", "b_child1"]
    [failure] = result.failures
    assert failure["document"].pop("run_id") in result.stderr
    assert failure == {
        "version": 1,
        "phase": "pipeline",
        "connector": "source",
        "source": "docs.jsonl",
        "line": 2,
        "stage": "check",
        "id": "b",
        "error": "child 'b_child2': told to fail",
        "document": {"id": "b", "n": 2},
    }


def test_dropped_and_skipped_documents_bypass_stages(millrace):
    docs = [{"id": "a", "___dropped": False}, {"id": "b", "___skipped": None}, {"id": "c"}]
    result = millrace.run(millrace.documents(docs), [mark(), batch_stage(5, 1)], **PROBES)
    assert result.docs == [{"id": "b"}, {"id": "c", "marked": True, "batched": [True]}]
    assert result.counts == (2, 0, 1)


CONDITION_DOCS = [
    {"id": "none"},
    {"id": "null", "a": None},
    {"id": "empty", "a": []},
    {"id": "five", "a": 5, "b": "x"},
    {"id": "list", "a": ["x", "5"]},
    {"id": "real", "a": 5.0},
    {"id": "true", "b": True},
]
EVERY = " ".join(doc["id"] for doc in CONDITION_DOCS)


@pytest.mark.parametrize(
    ("conditions", "policy", "expected"),
    [
        ([{"fields": [], "values": [1]}], "all", EVERY),
        ([{"fields": [], "operator": "must_not"}], "all", EVERY),
        ([], "any", EVERY),
        ([{"fields": ["a"]}], "all", "null empty five list real"),
        ([{"fields": ["a", "b"]}], "all", "five"),
        ([{"fields": ["a", "b"], "operator": "must_not"}], "all", "none"),
        ([{"fields": ["a"], "values": [5]}], "all", "five list"),
        ([{"fields": ["a"], "values": [None]}], "all", "null"),
        ([{"fields": ["a"], "values": []}], "all", ""),
        ([{"fields": ["a", "b"], "values": ["x", True]}], "all", "five list true"),
        (
            [{"fields": ["a"], "values": [5, None], "operator": "must_not"}],
            "all",
            "none empty real true",
        ),
        ([{"fields": ["id"], "values_path": "ids.txt"}], "all", "none real"),
        ([{"fields": ["a"]}, {"fields": ["b"]}], "all", "five"),
        ([{"fields": ["a"], "values": [5]}, {"fields": ["b"]}], "ANY", "five list true"),
    ],
)
def test_conditions(millrace, conditions, policy, expected):
    millrace.write("ids.txt", "\ufeff none \r\n\r\nreal")
    stages = [mark(conditions=conditions, conditionPolicy=policy)]
    result = millrace.run(millrace.documents(CONDITION_DOCS), stages)
    assert [doc["id"] for doc in result.docs if "marked" in doc] == expected.split()


def test_collapsing_merges_neighbours_before_any_stage(millrace):
    docs = [
        {"id": "a", "x": 1},
        {"id": "a", "x": 1, "y": [2]},
        {"id": "a", "x": [3, 4], "y": 5},
        {"id": "b", "x": 6},
        {"id": "a", "x": 7},
    ]
    connector = {**millrace.documents(docs), "collapse": True}
    assert millrace.run(connector, [mark(updateMode="append")]).docs == [
        {"id": "a", "x": [1, 1, 3, 4], "y": [2, 5], "marked": True},
        {"id": "b", "x": 6, "marked": True},
        {"id": "a", "x": 7, "marked": True},
    ]


def test_collapsing_spans_packets_and_outlasts_the_pending_limit(millrace):
    connector = millrace.documents({"id": str(i // 700), "n": i} for i in range(2100))
    result = millrace.run({**connector, "collapse": True}, publisher={"maxPendingDocs": 10})
    assert [doc["n"] for doc in result.docs] == [list(range(i, i + 700)) for i in (0, 700, 1400)]


def test_an_interrupted_run_withholds_a_document_that_may_be_incomplete(millrace):
    connector = {"class": "ProbeConnector", "count": 3, "waitFor": "never", "collapse": True}
    with millrace.started("run", millrace.config(connector, **PROBES)) as child:
        wait_for(child.stdout, '"d1"')
        child.terminate()
        result = millrace.finish(child, 143)
    assert result.ids == []
    assert "records not confirmed" in result.stderr


def test_a_batch_stage_overlaps_its_batches_with_one_worker(millrace):
    stages = [batch_stage(10, 6, gather=True)]
    result = millrace.run(sequence(300), stages, worker={"threads": 1}, **PROBES)
    assert result.ids == [str(i) for i in range(300)]
    assert result.events[-1] == "concurrency 6"
    assert max(int(event.split()[1]) for event in result.events[:-1]) == 10


def test_after_a_batch_stage_a_document_fails_alone(millrace):
    stages = [children(2), batch_stage(5, 1, failOn=["0_child1"]), stage(failOn=["0_child2"])]
    result = millrace.run(sequence(1), stages, code=3, **PROBES)
    assert result.ids == ["0"]
    assert [(f["id"], f["resumeAt"], "batched" in f["document"]) for f in result.failures] == [
        ("0_child1", "stage_2", False),
        ("0_child2", "stage_3", True),
    ]


@pytest.mark.parametrize("stages", [[], [batch_stage(4, 2)]])
def test_checkpoints_follow_delivery_and_know_of_failures(millrace, stages):
    result = millrace.run(
        {"class": "ProbeConnector", "count": 12, "checkpointEvery": 3},
        [children(1), *stages, stage(failOn=["d4_child1"])],
        code=3,
        indexer={"type": "Probe", "batchSize": 1},
        probe={"reject": ["d9_child1"]},
        **PROBES,
    )
    reached = [event for event in result.events if event.startswith("checkpoint")]
    assert reached == [f"checkpoint {e}" for e in ("3 ok", "6 failed", "9 ok", "12 failed")]
    for event, last in zip(reached, ("d2", "d5", "d8", "d11"), strict=True):
        assert result.events.index(event) > result.events.index(f"send : {last}")


def test_checkpoints_past_a_fatal_error_are_abandoned(millrace):
    result = millrace.run(
        {"class": "ProbeConnector", "count": 1, "checkpointEvery": 1},
        code=1,
        indexer={"type": "Probe"},
        probe={"abortOn": ["d0"]},
        **PROBES,
    )
    assert "checkpoint 1 abandoned" in result.events


def test_the_pending_limit_holds_the_connector_back(millrace):
    result = millrace.run(
        {"class": "ProbeConnector", "count": 100, "checkpointEvery": 1},
        indexer={"type": "Probe", "batchTimeout": "1 h"},
        publisher={"maxPendingDocs": 7},
        **PROBES,
    )
    sent = 0
    for words in (event.split() for event in result.events):
        sent += len(words) - 2 if words[0] == "send" else 0
        assert words[0] != "published" or int(words[1]) - sent <= 7
    assert sent == 100


@pytest.mark.parametrize("stages", [[], [batch_stage(1000, 2)]])
def test_an_idle_source_does_not_keep_documents_waiting(millrace, stages):
    connector = {"class": "ProbeConnector", "count": 50, "waitFor": "go"}
    with millrace.started("run", millrace.config(connector, stages, **PROBES)) as child:
        wait_for(child.stdout, '"d49"')
        millrace.write("go", "")
        assert millrace.finish(child, 0).counts == (50, 0, 0)
