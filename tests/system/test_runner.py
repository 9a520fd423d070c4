"""The life of a run: phases, failures, the summary, time limits and signals."""

import json
import re
import signal

import pytest
from harness import PROBES, TO_STDOUT, sequence, wait_for

pytestmark = pytest.mark.threaded

PHASES = ["preExecute", "execute", "postExecute", "close"]
TO_PROBE = {"indexer": {"type": "Probe"}, **PROBES}


def probe(**keys):
    return {"class": "ProbeConnector", **keys}


def stage(**keys):
    return {"class": "ProbeStage", **keys}


def run_all(millrace, connectors, code=0, **settings):
    config = {"connectors": connectors, "pipelines": [{"name": "p", "stages": []}]}
    millrace.write("job.conf", json.dumps({**config, **TO_STDOUT, **PROBES, **settings}))
    return millrace.call("run", "job.conf", code=code)


def summary(result):
    text = result.stderr[result.stderr.index("RUN SUMMARY") :]
    return re.sub(r"\d+\.\d\d secs", "T secs", text).splitlines()


def test_connectors_run_in_turn_and_share_one_output(millrace):
    connectors = [
        {**sequence(2), "pipeline": "p", "docIdPrefix": "a"},
        {"class": "SleepConnector", "duration": 1, "name": "nap"},
        {**sequence(1), "pipeline": "p", "docIdPrefix": "b"},
    ]
    result = run_all(millrace, connectors, jsonl={"path": "out.jsonl"})
    assert (millrace.folder / "out.jsonl").read_text() == '{"id":"a0"}\n{"id":"a1"}\n{"id":"b0"}\n'
    assert summary(result) == [
        "RUN SUMMARY: Success. 3/3 connectors complete. All published docs succeeded.",
        "",
        "connector_1: complete. 2 docs succeeded. 0 docs failed. 0 docs dropped. Time: T secs.",
        "nap: complete. No pipeline configured. Time: T secs.",
        "connector_3: complete. 1 docs succeeded. 0 docs failed. 0 docs dropped. Time: T secs.",
        "Run took T secs.",
    ]
    assert not (millrace.folder / "failed").exists()


def test_post_execute_follows_delivery_even_when_documents_fail(millrace):
    result = millrace.run(probe(count=2), [stage(failOn=["d0"])], code=3, **TO_PROBE)
    assert result.events == ["preExecute", "execute", "send : d1", "postExecute", "close"]
    assert summary(result)[0] == (
        "RUN SUMMARY: Partial success. 1/1 connectors complete. Some docs failed."
    )
    assert "1 docs succeeded. 1 docs FAILED. 0 docs dropped." in summary(result)[2]


@pytest.mark.parametrize(
    ("phase", "pipeline", "text", "reached"),
    [
        ("preExecute", "p", "preExecute failed. told", ["preExecute", "close"]),
        ("execute", "p", "Connector exception. told", ["preExecute", "execute", "close"]),
        ("execute", None, "execute failed. told", ["preExecute", "execute", "close"]),
        ("postExecute", "p", "postExecute failed: told", PHASES),
        ("close", "p", "Error closing connector: told", PHASES),
    ],
)
def test_a_failed_phase_ends_the_run(millrace, phase, pipeline, text, reached):
    connectors = [probe(failIn=phase, pipeline=pipeline), probe(pipeline="p")]
    result = run_all(millrace, connectors, code=1)
    assert result.events == reached
    assert summary(result)[0].startswith("RUN SUMMARY: Failure. 0/2 connectors complete.")
    assert summary(result)[2].startswith(f"connector_1: ERROR. {text} to fail.")
    assert summary(result)[3] == "connector_2: skipped."


@pytest.mark.parametrize(
    ("stages", "backend", "text"),
    [
        ([stage(failStart=True)], {}, "Error starting workers for pipeline main: stage 'stage_1'"),
        ([], {"failOpen": True}, "Indexer could not connect. told to fail"),
    ],
)
def test_no_phase_runs_when_workers_or_indexer_cannot_start(millrace, stages, backend, text):
    result = millrace.run(probe(count=1), stages, code=1, probe=backend, **TO_PROBE)
    assert result.events == []
    assert f"source: ERROR. {text}" in result.stderr


@pytest.mark.parametrize(
    ("stages", "backend", "text"),
    [
        ([stage(abortOn=["5000"])], {}, "Worker failed: stage 'stage_1': told to abort"),
        ([], {"abortOn": ["5000"]}, "Indexer failed: told to abort"),
        (
            [{"class": "ProbeBatchStage", "size": 50, "concurrency": 3, "abortOn": ["5000"]}],
            {},
            "Worker failed: stage 'stage_1': told to abort",
        ),
    ],
)
def test_a_fatal_error_stops_an_endless_source_with_true_counts(millrace, stages, backend, text):
    result = millrace.run(sequence(10**15), stages, code=1, probe=backend, **TO_PROBE)
    sent = [i for event in result.events if event.startswith("send") for i in event.split()[2:]]
    assert f"source: ERROR. {text}" in result.stderr
    assert sent == [str(i) for i in range(result.counts[0])]
    assert re.search(r"[1-9]\d* records not confirmed", result.stderr)


@pytest.mark.parametrize("connector", [probe(waitFor="never"), probe(hang=True)])
def test_the_connector_timeout_ends_even_a_hung_connector(millrace, connector):
    result = millrace.run(connector, code=1, runner={"connectorTimeout": 50}, **PROBES)
    assert "source: ERROR. Connector timeout." in result.stderr
    assert "postExecute" not in result.events


def test_a_stuck_worker_fails_the_run_on_request(millrace):
    worker = {"maxProcessingSecs": 1, "exitOnTimeout": True, "enableHeartbeat": True}
    result = millrace.run(sequence(3), [stage(hangOn=["1"])], code=1, worker=worker, **PROBES)
    assert "A worker is stuck: no progress for over 1 s (worker.maxProcessingSecs)" in result.stderr
    assert "Issuing heartbeat" in (millrace.folder / "log/heartbeat.log").read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_drains_flushes_and_summarises(millrace, number):
    indexer = {"type": "JSONL", "batchSize": 777, "batchTimeout": "1 h"}
    config = millrace.config(
        probe(count=10**15, checkpointEvery=1),
        [stage(jitter=200)],
        indexer=indexer,
        jsonl={"path": "out.jsonl"},
        **PROBES,
    )
    with millrace.started("run", config) as child:
        wait_for(child.stderr, "published 1000")
        child.send_signal(number)
        result = millrace.finish(child, 128 + number)
    written = (millrace.folder / "out.jsonl").read_text().splitlines()
    published = [1000] + [int(e.split()[1]) for e in result.events if e.startswith("published")]
    assert written == [f'{{"id":"d{i}"}}' for i in range(max(published))]
    assert f"source: ERROR. Interrupted. {len(written)} docs succeeded." in result.stderr
    assert "not confirmed" not in result.stderr
    assert result.events[-1] == "close"
    assert "postExecute" not in result.events


def test_a_second_signal_exits_at_once(millrace):
    config = millrace.config(probe(hang=True), **PROBES)
    with millrace.started("run", config) as child:
        wait_for(child.stderr, "probe: execute")
        child.send_signal(signal.SIGTERM)
        wait_for(child.stderr, "Interrupted: finishing")
        child.send_signal(signal.SIGINT)
        assert "RUN SUMMARY" not in millrace.finish(child, 130).stderr


def test_log_lines_carry_the_run_and_document_and_cannot_be_forged(millrace):
    connector = millrace.documents([{"id": "a\n\x1b[2Jb"}])
    indexer = {"type": "JSONL", "includeRunId": True}
    result = millrace.run(connector, [stage(logOn=["a\n\x1b[2Jb"])], indexer=indexer, **PROBES)
    run_id = result.docs[0]["run_id"]
    line = rf"^\d\d/\d\d/\d\d \d\d:\d\d:\d\d {run_id} a\\n\\x1B\[2Jb INFO ProbeStage: seen$"
    assert re.search(line, result.stderr, re.MULTILINE)


def test_metrics_count_each_stage(millrace):
    stages = [{"class": "CreateChildrenStage", "numChildren": 40}, stage(failOn=["7"], name="b")]
    runner = {"metricsLoggingLevel": "INFO"}
    result = millrace.run(sequence(10), stages, code=3, runner=runner, **PROBES)
    assert "source: 10 published (10 after collapsing), 400 children" in result.stderr
    assert "Stage stage_1 (CreateChildrenStage): 10 docs, 0 errors, 400 children" in result.stderr
    assert "Stage b (ProbeStage): 410 docs, 1 errors, 0 children" in result.stderr
