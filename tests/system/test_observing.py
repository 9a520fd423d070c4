"""--report, --trace, --log-format and --metrics-port, and the summary's bottleneck."""

import json
import re
import signal

import pytest
from harness import PROBES, json_lines, sequence
from kafka_kit import MockCluster, Site, eventually
from search_stand_in import SearchStandIn
from serve_kit import Listener, samples, validator

NOP = {"indexer": {"type": "Nop"}}
ODD_NAME = 'a "b" \\ <c>'


def run(millrace, connector, stages, *flags, code=0, **settings):
    config = millrace.config(connector, stages, **PROBES, **settings)
    return millrace.call("run", config, *flags, code=code)


def report_of(millrace):
    report = json.loads((millrace.folder / "report.json").read_text())
    details = validator("/v1/run/{runId}", "get", "200", "application/json")
    details.evolve(schema={"$ref": "#/components/schemas/Report"}).validate(report)
    return report


def test_the_report_says_what_the_summary_says(millrace):
    stages = [
        {"class": "ProbeStage", "name": "picky", "failOn": ["1", "2"]},
        {"class": "CreateChildrenStage", "name": "split", "numChildren": 2, "dropChild": 1},
    ]
    result = run(millrace, sequence(10), stages, "--report", "report.json", code=3)
    report = report_of(millrace)
    assert (report["succeeded"], report["failed"], report["dropped"]) == result.counts == (16, 2, 8)
    assert (report["status"], report["published"], report["children"]) == ("partial", 10, 16)
    (connector,) = report["connectors"]
    assert [
        (s["name"], s["documents"], s["errors"], s["children"]) for s in connector["stages"]
    ] == [
        ("picky", 10, 2, 0),
        ("split", 8, 0, 16),
    ]
    assert [cause["count"] for cause in report["causes"]] == [2]
    letters = json_lines((millrace.folder / report["deadLetters"]).read_text())
    assert [letter["runId"] for letter in letters] == [report["runId"]] * 2


def test_a_failed_run_and_an_invalid_config_are_reported_too(millrace):
    run(
        millrace,
        sequence(3),
        [{"class": "ProbeStage", "abortOn": ["1"]}],
        "--report=report.json",
        code=1,
    )
    report = report_of(millrace)
    assert (report["status"], report["connectors"][0]["state"]) == ("failed", "failed")
    assert "told to abort" in report["error"]
    run(millrace, sequence(3), [{"class": "Nope"}], "--report=report.json", code=1)
    assert "'Nope'" in report_of(millrace)["error"]


def test_a_report_that_cannot_be_written_stops_the_run_before_it_starts(millrace):
    result = run(millrace, sequence(3), [], "--report", "no/report.json", code=1)
    assert (
        result.stderr
        == "millrace: cannot write the report to no/report.json: No such file or directory\n"
    )
    assert "No space left" in run(millrace, sequence(3), [], "--report", "/dev/full", code=1).stderr


QUICK = {"class": "ProbeStage", "name": "quick"}
SLOW_BACKEND = {
    "indexer": {"type": "Probe", "batchSize": 1},
    "probe": {"delay": 30000, "quiet": True},
}


@pytest.mark.parametrize(
    ("stages", "settings", "words", "kind"),
    [
        (
            [QUICK, {"class": "ProbeStage", "name": "slow", "jitter": 100000}],
            {**NOP, "worker": {"threads": 1}},
            "stage slow (ProbeStage)",
            "stage",
        ),
        ([QUICK], SLOW_BACKEND, "the backend (Probe)", "backend"),
    ],
)
def test_the_summary_names_the_bottleneck(millrace, stages, settings, words, kind):
    result = run(millrace, sequence(30), stages, "--report=report.json", **settings)
    assert re.search(
        rf"^  Bottleneck: {re.escape(words)}, for \d+% of the time\.$", result.stderr, re.M
    )
    assert report_of(millrace)["connectors"][0]["bottleneck"]["kind"] == kind


def traced(result):
    """(document id, what happened), less the fields."""
    return re.findall(r" (\S+) INFO Trace: ([^:\n]*)", result.stderr)


@pytest.mark.threaded
def test_a_trace_follows_one_document_and_its_children(millrace):
    docs = [{"id": f"d{n}", "title": " x "} for n in range(300)]
    stages = [
        {"class": "TrimWhitespace", "name": "trim", "fields": ["title"]},
        {"class": "CreateChildrenStage", "name": "split", "numChildren": 2, "dropChild": 1},
        {"class": "ProbeBatchStage", "name": "batch", "conditions": [{"fields": ["title"]}]},
    ]
    connector = millrace.documents(docs)
    result = run(millrace, connector, stages, "--trace", "d7", worker={"threads": 3})
    assert result.stdout == run(millrace, connector, stages).stdout
    by_id = {}
    for doc_id, step in traced(result):
        by_id.setdefault(doc_id, []).append(step)
    end = ["left the pipeline", "accepted by the backend"]
    emitted = "emitted by split (CreateChildrenStage)"
    assert by_id.pop("d7") == [
        "read",
        "processed by trim (TrimWhitespace)",
        "processed by split (CreateChildrenStage)",
        "processed by batch (ProbeBatchStage)",
        *end,
    ]
    assert sorted(by_id.values()) == [
        [emitted, "dropped"],
        [emitted, "passed over, as its conditions do not hold, by batch (ProbeBatchStage)", *end],
    ]
    assert 'd7 INFO Trace: processed by trim (TrimWhitespace): ~title: "x"\n' in result.stderr


def test_a_trace_shows_a_failure_a_skip_and_an_absence(millrace):
    stage = {"class": "ProbeStage", "failOn": [str(n) for n in range(20)]}
    result = run(millrace, sequence(20), [stage], "--trace", "19", "-Dlog.level=ERROR", code=3)
    assert "19 INFO Trace: failed: told to fail" in result.stderr
    assert "No document had the id 'x'." in run(millrace, sequence(2), [], "--trace", "x").stderr

    synced = {"sync": {}, "indexer": {"type": "SQLite"}}
    run(millrace, millrace.documents([{"id": "a"}]), [], **synced)
    result = run(
        millrace, millrace.documents([{"id": "a"}, {"id": "b"}]), [], "--trace=a", **synced
    )
    assert traced(result)[-1] == ("a", "skipped by sync, since it has not changed")


def test_every_line_of_a_json_log_is_json(millrace):
    connector = millrace.documents([{"id": 'a\n"b"'}])
    stage = {"class": "ProbeStage", "failOn": ['a\n"b"']}
    result = run(millrace, connector, [stage], "--log-format", "json", code=3)
    lines = json_lines(result.stderr)
    (error,) = (line for line in lines if line["level"] == "ERROR")
    assert error["docId"] == 'a\n"b"'
    assert error["message"].endswith("told to fail")
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{3})?Z", error["time"])
    assert (lines[-1]["report"]["failed"], lines[-1]["runId"]) == (1, error["runId"])

    result = run(millrace, connector, [{"class": "Nope"}], "--log-format=json", code=1)
    assert [line["logger"] for line in json_lines(result.stderr)] == [
        "Config",
        "Command",
        "Summary",
    ]


def scrape(listener):
    reply = listener.send("GET", "/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    return samples(reply.body)


@pytest.mark.threaded
def test_a_run_serves_metrics_and_probes(millrace):
    connector = {"class": "ProbeConnector", "count": 5, "waitFor": "go"}
    stage = {"class": "ProbeStage", "name": ODD_NAME, "failOn": ["d1"]}
    config = millrace.config(connector, [stage], **PROBES)
    with Listener(millrace.folder, "run", config, "--metrics-port", "0") as job:
        assert job.url.startswith("http://127.0.0.1:")
        waiting = ("millrace_bottleneck_ratio", "source", "source", "")
        succeeded = ("millrace_documents_succeeded_total", "source")
        eventually(lambda: (now := scrape(job)).get(waiting, 0) > 0.5 and now[succeeded] == 4)
        metrics = scrape(job)
        assert metrics["millrace_documents_failed_total", "source"] == 1
        assert metrics["millrace_stage_documents_total", "source", ODD_NAME] == 5
        assert metrics["millrace_queue_items", "source", "before the backend"] == 0
        assert all(name.startswith("millrace_") for name, *_ in metrics)
        statuses = [job.send("GET", path).status for path in ("/livez", "/readyz", "/v1/run")]
        assert statuses == [200, 200, 404]
        (millrace.folder / "go").touch()
        job.finish(3)
        assert "Bottleneck: the source, for" in job.log


def test_a_stuck_worker_is_not_alive_and_a_stopping_one_not_ready(millrace):
    stage = {"class": "ProbeStage", "hangOn": ["0"]}
    config = millrace.config(sequence(1), [stage], worker={"maxProcessingSecs": 1}, **PROBES)
    with Listener(millrace.folder, "run", config, "--metrics-port=0") as job:
        eventually(lambda: job.send("GET", "/livez").status == 503)
        assert "worker.maxProcessingSecs" in job.send("GET", "/livez").body["message"]
        assert job.send("GET", "/readyz").status == 200
        job.process.send_signal(signal.SIGTERM)
        eventually(lambda: job.send("GET", "/readyz").status == 503)


def test_a_backend_that_is_down_shows_in_the_metrics_until_it_is_back(millrace):
    with SearchStandIn() as backend:
        backend.item_fault = lambda *_: 429
        connector = {"class": "ProbeConnector", "count": 1, "waitFor": "go"}
        search = {
            "indexer": {"type": "OpenSearch"},
            "opensearch": {"url": backend.url, "index": "i"},
        }
        config = millrace.config(connector, **search, **PROBES)
        with Listener(millrace.folder, "run", config, "--metrics-port=0") as job:
            eventually(lambda: scrape(job).get(("millrace_backend_retries_total",)))
            assert scrape(job)[("millrace_backend_failing_seconds",)] > 0
            backend.item_fault = lambda *_: None
            eventually(lambda: scrape(job)[("millrace_backend_failing_seconds",)] == 0)
            (millrace.folder / "go").touch()
            job.finish()


def test_a_kafka_role_serves_metrics_and_writes_a_report(millrace):
    with MockCluster() as cluster, Site(millrace, cluster.address) as site:
        for topic in (site.source, site.fail):
            cluster.create(topic, 1)
        site.kafka |= {"events": False, "consumer": {}}
        site.configure()
        site.produce(site.source, [(str(n), json.dumps({"id": str(n)})) for n in range(3)])
        flags = ("--metrics-port=0", "--report=report.json", "--trace=1")
        with Listener(millrace.folder, "worker-indexer", "job.conf", *flags) as role:

            def stored():
                return sum(v for (name, *_), v in scrape(role).items() if "succeeded" in name)

            eventually(lambda: stored() == 3)
            assert role.send("GET", "/readyz").status == 200
            role.process.terminate()
            role.finish()
            assert "1 INFO Trace: accepted by the backend" in role.log
    assert report_of(millrace)["succeeded"] == 3
