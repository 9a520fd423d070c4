"""The REST API. The client in serve_kit checks every reply against the OpenAPI description."""

import json
import re
import signal
import time

import pytest
from harness import ROOT, TO_STDOUT, json_lines, sequence
from kafka_kit import eventually
from serve_kit import DESCRIPTION, Server, samples

ENDLESS = sequence(10**15)
SLOW = [{"class": "ProbeStage", "name": "slow", "jitter": 2000}]


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path) as server:
        yield server


def waiting_for(file, count=3):
    """A connector that publishes, and ends when the file appears."""
    return {"class": "ProbeConnector", "count": count, "waitFor": file}


def test_the_description_has_each_route_and_no_other(server):
    source = (ROOT / "src/server/routes.c").read_text()
    routes = set(re.findall(r'\{"([A-Z]+)", "(/v1/[^"]*|/metrics)"', source))
    described = {
        (method.upper(), re.sub(r"\{\w+\}", "{}", path))
        for path, operations in DESCRIPTION["paths"].items()
        for method in operations.keys() - {"parameters"}
    }
    assert routes == described
    assert server.get("/v1/openapi.json") == DESCRIPTION


def test_a_config_is_stored_listed_and_deleted(server):
    text = "size: 2\nconnectors: [{ class: NotYetWritten, n: ${size} }]"
    config_id = server.call("POST", "/v1/config", text, Content_Type="application/hocon")[
        "configId"
    ]
    resolved = {"size": 2, "connectors": [{"class": "NotYetWritten", "n": 2}]}
    assert server.get(f"/v1/config/{config_id}") == resolved
    assert server.get("/v1/config") == {config_id: resolved}
    server.call("DELETE", f"/v1/config/{config_id}")
    assert server.get("/v1/config") == {}
    for method in ("GET", "DELETE"):
        assert server.call(method, f"/v1/config/{config_id}", status=404) == {
            "status": 404,
            "error": "Not Found",
            "message": f"There is no config with the id '{config_id}'.",
        }


def test_a_config_that_does_not_parse_is_refused_with_its_line(server):
    text = server.call("POST", "/v1/config", "a: 1\nb: [1,,]", status=400)
    assert text.startswith("Invalid configuration provided: config:2: error: ")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({}, "must be a JSON object with a configId"),
        ({"configId": " "}, "must be a JSON object with a configId"),
        ("[1", "must be a JSON object with a configId"),
        ({"configId": "nothing"}, "no config with the id 'nothing'"),
    ],
)
def test_a_run_needs_a_known_config(server, body, message):
    assert message in server.call("POST", "/v1/run", body, status=400)["message"]


def test_wrong_paths_methods_types_and_parameters_are_told_apart(server):
    assert "nothing at /v2" in server.get("/v2", status=404)["message"]
    assert "no file 'x.js'" in server.get("/dashboard/x.js", status=404)["message"]
    assert server.call("PUT", "/v1/run", status=405)["message"] == "/v1/run takes GET, POST."
    assert "no run with the id 'x'" in server.get("/v1/run/x", status=400)["message"]
    assert "'limit' takes a number" in server.get("/v1/run?limit=0", status=400)["message"]
    refusal = server.call("POST", "/v1/config", "{}", status=415, Content_Type="text/plain")
    assert refusal["message"] == "Content-Type must be application/json or application/hocon."
    assert server.get("/v1/run/") == []


@pytest.mark.threaded
def test_a_run_answers_at_once_and_then_gives_its_result(server):
    before = time.time()
    config_id = server.store(waiting_for("go"), **TO_STDOUT)
    run = server.call("POST", "/v1/run", {"configId": config_id})
    assert (run["done"], run["endTime"], run["runResult"]) == (False, None, None)
    (server.folder / "go").touch()
    run = server.wait(run["runId"])
    assert (run["configId"], run["status"], run["succeeded"]) == (config_id, "succeeded", 3)
    assert before <= run["startTime"] <= run["endTime"] <= time.time()
    assert run["runResult"]["status"] is True
    assert "source: complete. 3 docs succeeded." in run["runResult"]["message"]
    assert run["progress"][-1]["done"] == 3
    assert [doc["id"] for doc in json_lines(server.output)] == ["d0", "d1", "d2"]
    assert f"{run['runId']} - INFO Runner: Running connector source." in server.log


def test_the_run_of_an_invalid_config_fails_with_its_errors(server):
    run = server.run(sequence(1), [{"class": "TrimWhitespaces"}])
    assert (run["status"], run["runResult"]["status"]) == ("failed", False)
    for text in (run["runResult"]["message"], run["report"]["error"]):
        assert "did you mean 'TrimWhitespace'" in text


@pytest.mark.threaded
def test_twenty_concurrent_runs_keep_their_counts_apart(server):
    def start(n):
        failing = [{"class": "ProbeStage", "failOn": [f"d{i}" for i in range(n)]}]
        shared = {"deadLetter": {"path": "letters.jsonl"}, **TO_STDOUT}
        return server.start(server.store(waiting_for("go", 100 * (n + 1)), failing, **shared))

    ids = [start(n) for n in range(20)]
    for run_id in ids:
        server.wait(run_id, lambda run: run["status"] == "running")
    assert samples(server.get("/metrics"))[("millrace_runs_active",)] == 20
    (server.folder / "go").touch()
    runs = [server.wait(run_id) for run_id in ids]
    metrics = samples(server.get("/metrics"))
    for n, run in enumerate(runs):
        assert (run["succeeded"], run["failed"]) == (100 * (n + 1) - n, n)
        series = ("millrace_documents_succeeded_total", run["configId"], "source", run["runId"])
        assert metrics[series] == run["succeeded"]
        letters = server.get(f"/v1/run/{run['runId']}/failures")["failures"]
        assert [letter["id"] for letter in letters] == [f"d{i}" for i in range(n)]
    assert metrics["millrace_runs_total", "partial"] == 19
    assert len(json_lines(server.output)) == sum(run["succeeded"] for run in runs)
    assert [run["runId"] for run in server.get("/v1/run?limit=2")] == [ids[19], ids[18]]


def test_a_crash_fails_only_its_own_run(server):
    other = server.start(server.store(waiting_for("go")))
    run = server.run(sequence(5), [{"class": "ProbeStage", "crashOn": ["3"]}])
    assert (run["status"], run["runResult"]["status"]) == ("failed", False)
    assert "ended by signal 6 (Aborted)" in run["runResult"]["message"]
    (server.folder / "go").touch()
    assert server.wait(other)["status"] == "succeeded"


def is_drained(run):
    report = run["report"]
    return report["status"] == "paused" and report["published"] == report["succeeded"]


@pytest.mark.threaded
def test_pause_resume_and_cancel_lose_nothing(server):
    run_id = server.start(server.store(ENDLESS, SLOW, **TO_STDOUT))
    server.wait(run_id, lambda run: run["succeeded"])
    assert server.call("POST", f"/v1/run/{run_id}/pause")["status"] == "paused"

    def stands_still(run):
        last = {sample["done"] for sample in run["progress"][-3:]}
        return is_drained(run) and len(last) == 1 and not run["report"]["connectors"][0]["pending"]

    held = server.wait(run_id, stands_still)["succeeded"]
    assert server.call("POST", f"/v1/run/{run_id}/resume")["status"] == "running"
    server.wait(run_id, lambda run: run["succeeded"] > held)
    server.call("POST", f"/v1/run/{run_id}/pause")
    assert server.call("POST", f"/v1/run/{run_id}/cancel")["status"] == "stopping"
    run = server.wait(run_id)
    assert (run["status"], run["report"]["published"]) == ("interrupted", run["succeeded"])
    assert [doc["id"] for doc in json_lines(server.output)] == list(
        map(str, range(run["succeeded"]))
    )
    refusal = server.call("POST", f"/v1/run/{run_id}/resume", status=409)
    assert refusal["message"] == "The run has ended."


def test_a_run_that_hangs_outlasts_a_cancel_and_can_be_killed(server):
    stage = {"class": "ProbeStage", "logOn": ["0"], "hangOn": ["0"]}
    run_id = server.start(server.store(sequence(1), [stage]))
    eventually(lambda: "ProbeStage: seen" in server.log)
    server.call("POST", f"/v1/run/{run_id}/cancel")
    refusal = server.call("POST", f"/v1/run/{run_id}/pause", status=409)
    assert refusal["message"] == "The run is stopping."
    assert server.call("POST", f"/v1/run/{run_id}/cancel")["status"] == "stopping"
    server.call("POST", f"/v1/run/{run_id}/kill")
    run = server.wait(run_id)
    assert run["status"] == "interrupted"
    assert run["runResult"]["message"] == "The run was killed."


def test_failed_documents_come_in_pages_and_by_cause(server, millrace):
    millrace.write("in.jsonl", "".join(f'{{"id":"{n}"}}\n{{broken {n}\n' for n in range(7)))
    stage = {"class": "ProbeStage", "name": "picky", "failOn": ["2", "4"]}
    run = server.run({"class": "JSONConnector", "jsonPath": "in.jsonl"}, [stage])
    assert (run["status"], run["runResult"]["status"]) == ("partial", True)
    path = f"/v1/run/{run['runId']}/failures"
    broken, refused = run["report"]["causes"]
    assert (broken["count"], refused["count"]) == (7, 2)
    letters = server.get(f"{path}?cause={refused['key']}")["failures"]
    assert [(letter["stage"], letter["document"]["id"]) for letter in letters] == [
        ("picky", "2"),
        ("picky", "4"),
    ]
    pages = [server.get(f"{path}?cause={broken['key']}&limit=3")]
    while "next" in pages[-1]:
        pages.append(server.get(f"{path}?cause={broken['key']}&limit=3&from={pages[-1]['next']}"))
    lines = [[letter["line"] for letter in page["failures"]] for page in pages]
    assert lines == [[2, 4, 6], [8, 10, 12], [14]]

    (server.folder / run["report"]["deadLetters"]).unlink()
    assert "there is no such file" in server.get(path, status=410)["message"]


def test_a_preview_shows_each_step_and_indexes_nothing(server, millrace):
    connector = millrace.documents([{"id": "a", "title": " x "}, {"id": "b"}])
    stages = [{"class": "TrimWhitespace", "name": "trim", "fields": ["title"]}]
    output = {"indexer": {"type": "JSONL"}, "jsonl": {"path": "out.jsonl"}}
    config_id = server.store(connector, stages, **output)
    steps = server.call("POST", f"/v1/config/{config_id}/preview?limit=1")["steps"]
    assert [step["step"] for step in steps] == ["published", "processed", "indexed"]
    assert steps[1]["fields"] == [{"name": "title", "change": "changed", "json": '"x"'}]
    assert not (server.folder / "out.jsonl").exists()

    invalid = server.call("POST", f"/v1/config/{server.store({'class': 'Nope'})}/preview")
    assert invalid["steps"] == []
    assert "'Nope'" in invalid["error"]
    server.call("POST", "/v1/config/none/preview", status=404)


def test_limits_on_concurrent_runs(tmp_path):
    with Server(tmp_path, "--max-runs", "2", "--one-run-per-config") as server:
        first, second, third = (server.store(waiting_for("go")) for _ in range(3))
        run_id = server.start(first)
        refusal = server.call("POST", "/v1/run", {"configId": first}, status=400)
        assert refusal["message"] == f"The config is locked: run {run_id} is using it."
        server.start(second)
        refusal = server.call("POST", "/v1/run", {"configId": third}, status=429)
        assert refusal["message"] == "2 runs are active already (--max-runs)."
        (tmp_path / "go").touch()
        server.wait(run_id)
        assert server.wait(server.start(first))["status"] == "succeeded"


def test_a_signal_lets_runs_deliver_what_they_have_read(server):
    run_id = server.start(server.store(ENDLESS, SLOW, **TO_STDOUT))
    server.wait(run_id, lambda run: run["succeeded"])
    server.process.send_signal(signal.SIGTERM)
    server.finish()
    delivered = int(re.search(r"Interrupted\. (\d+) docs succeeded", server.log)[1])
    assert len(json_lines(server.output)) == delivered
    assert "not confirmed" not in server.log


def test_a_stopping_server_is_alive_but_not_ready(server):
    config_id = server.store(
        sequence(1), [{"class": "ProbeStage", "logOn": ["0"], "hangOn": ["0"]}]
    )
    server.start(config_id)
    eventually(lambda: "ProbeStage: seen" in server.log)
    assert server.get("/v1/readyz") == ""
    server.process.send_signal(signal.SIGTERM)
    eventually(lambda: server.send("GET", "/v1/readyz").status == 503)
    assert server.get("/v1/livez") == ""
    refusal = server.call("POST", "/v1/run", {"configId": config_id}, status=503)
    assert refusal["message"] == "The server is stopping."
    server.process.send_signal(signal.SIGTERM)
    server.finish(143)


def test_component_lists_come_from_the_option_tables(server):
    lists = {
        kind: {item["class"]: item for item in server.get(f"/v1/config-info/{kind}-list")}
        for kind in ("connector", "stage", "indexer")
    }
    assert "FileConnector" in lists["connector"]
    assert "OpenSearch" in " ".join(lists["indexer"])
    assert "ApplyJavascript" in lists["stage"]
    fields = {field["name"]: field for field in lists["stage"]["TruncateField"]["fields"]}
    assert (fields["maxSize"]["required"], fields["maxSize"]["type"]["type"]) == (True, "NUMBER")
    assert "fields" in [field["name"] for field in fields["conditions"]["type"]["child"]["fields"]]


def test_system_statistics_and_lucilles_metric_names(server):
    statistics = server.get("/v1/systemstats")
    with open("/proc/meminfo") as memory:
        assert statistics["ram"]["total"] == int(memory.readline().split()[1]) * 1024
    assert 0 <= statistics["cpu"]["percent"] <= 100
    assert 0 < statistics["storage"]["used"] < statistics["storage"]["total"]

    config = {"pipelines": [{"name": "p", "stages": SLOW}], "stages": None}
    body = {"connectors": [{**waiting_for("go"), "name": "c", "pipeline": "p"}], **config}
    stored = server.get(f"/v1/config/{server.store(sequence(1))}")
    run_id = server.start(server.call("POST", "/v1/config", {**stored, **body})["configId"])
    server.wait(run_id, lambda run: run["succeeded"] == 3)
    registry = server.get("/v1/systemstats/metrics")
    assert registry["meters"][f"{run_id}.c.p.indexer.docsIndexed"]["count"] == 3
    assert registry["timers"][f"{run_id}.c.p.stage.slow.processDocumentTime"]["count"] == 3
    (server.folder / "go").touch()
    server.wait(run_id)
    assert server.get("/v1/systemstats/metrics")["timers"] == {}


def test_preset_configs_may_include_files_and_read_the_environment(tmp_path, millrace):
    millrace.write("jobs/parts/out.conf", "indexer.type: Nop")
    job = 'include "parts/out.conf"\nconnectors: [{ class: SequenceConnector, numDocs: ${N} }]'
    millrace.write("jobs/my job.conf", job)
    millrace.write("jobs/broken.json", "{")
    millrace.write("jobs/notes.txt", "not a config")
    with Server(tmp_path, "--configs", "jobs", env={"N": "4"}) as server:
        assert list(server.get("/v1/config")) == ["my job.conf"]
        assert server.get("/v1/config/my%20job.conf")["indexer"] == {"type": "Nop"}
        assert "Skipping jobs/broken.json: jobs/broken.json:1: error" in server.log
        assert server.wait(server.start("my job.conf"))["succeeded"] == 4


def test_json_logs_cover_the_server_and_its_runs(tmp_path):
    with Server(tmp_path, "--log-format", "json") as server:
        run = server.run(sequence(2))
    lines = [json.loads(line) for line in server.log.splitlines()]
    (summary,) = (line for line in lines if line["logger"] == "Summary")
    assert (summary["runId"], summary["report"]["succeeded"]) == (run["runId"], 2)
