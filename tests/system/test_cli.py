"""The commands, validation of a whole config, and plugins."""

import json
import os
import pty
import re
import shutil
import subprocess

import pytest
from harness import BUILD, PROBES, PROGRAM, ROOT, has_module, sequence

BROKEN = """\
connectors: [
  { class: SequenceConnector, pipeline: mian, numDocs: 1 }
  { class: CSVConector, pipeline: main, name: connector_1 }
]
pipelines: [{ name: main, stages: [
  { class: TrimWhitespace, feilds: [a], name: twin }
  { class: SkipDocument, name: twin, conditions: [{ fields: [a], values: [1], valuesPath: x }] }
  { class: DropDocument, enabled: false, percentage: 2 }
]}]
worker.threads: many
publisher.maxPendingDocs: 0
indexer { type: csv, deletionMarkerField: gone }
csv { path: out.csv }
"""


def test_validate_reports_every_error_with_its_line(millrace):
    millrace.write("job.conf", BROKEN)
    result = millrace.call("validate", "job.conf", code=1)
    found = re.findall(r"^job\.conf:(\d+): error: (.*)$", result.stderr, re.MULTILINE)
    expected = [
        (2, "no pipeline named 'mian'; did you mean 'main'?"),
        (3, "unknown connector 'CSVConector'; did you mean 'CSVConnector'?"),
        (3, "already a connector of this name"),
        (6, "did you mean 'fields'?"),
        (7, "'values' or 'valuesPath', not both"),
        (7, "already has a stage of this name"),
        (8, "percentage"),
        (10, "worker.threads"),
        (11, "would never publish"),
        (12, "must be given together"),
        (12, "the CSV indexer cannot honour 'deletionMarkerField'"),
        (13, "columns"),
    ]
    for line, text in expected:
        assert any(int(at) == line and text in message for at, message in found), (line, text)
    assert f"the config has {len(found)} errors" in result.stderr
    assert "Failure. 0/0 connectors complete." in millrace.call("run", "job.conf", code=1).stderr


@pytest.mark.parametrize("command", ["validate", "render", "preview"])
def test_only_run_writes(millrace, command):
    millrace.write("in/a.csv", "id\n1\n2,3\n")
    millrace.write("out.csv", "precious")
    connector = {"class": "CSVConnector", "path": "in/a.csv", "moveToErrorFolder": "bad"}
    stages = [{"class": "Print", "outputFile": "printed", "shouldLog": False}]
    settings = {"indexer": {"type": "CSV"}, "csv": {"path": "out.csv", "columns": ["id"]}}
    config = millrace.config(connector, stages, **settings)
    millrace.call(command, config, code=3 if command == "preview" else 0)
    left = sorted(str(p.relative_to(millrace.folder)) for p in millrace.folder.rglob("*"))
    assert left == ["in", "in/a.csv", "job.conf", "out.csv"]
    assert (millrace.folder / "out.csv").read_text() == "precious"


@pytest.mark.parametrize("block", ["csv", "opensearch"])
def test_a_backend_block_needs_its_type(millrace, block):
    result = millrace.run(sequence(1), code=1, indexer=None, jsonl=None, **{block: {}})
    assert f"has a '{block}' block but no 'indexer.type'" in result.stderr


def test_a_message_never_quotes_a_substituted_value(millrace):
    millrace.write("job.conf", "connectors: [], worker.threads: ${VALUE}")
    result = millrace.call("validate", "job.conf", code=1, env={"VALUE": "hunter2"})
    assert "'worker.threads' must be" in result.stderr
    assert "hunter2" not in result.stderr


def test_a_class_from_another_package_is_not_taken_for_a_built_in_one(millrace):
    result = millrace.run(sequence(1), [{"class": "com.example.Print"}], code=1)
    assert "unknown stage 'com.example.Print'; did you mean 'Print'?" in result.stderr


def test_yaml_with_top_level_stages(millrace):
    millrace.write(
        "job.yaml",
        "connectors:\n- class: SequenceConnector\n  numDocs: ${COUNT}\n"
        "stages:\n- class: com.kmwllc.lucille.stage.CreateChildrenStage\n"
        "  num_children: 1\n  drop_parent: yes\n"
        "indexer: {type: JSONL}\njsonl: {path: '-'}\nkafka: {bootstrapServers: '127.0.0.1:1'}\n",
    )
    result = millrace.call("run", "job.yaml", env={"COUNT": "2"})
    assert result.ids == ["0_child1", "1_child1"]
    assert "This is a local run: the config's kafka block is not used." in result.stderr


def test_the_fingerprint_follows_what_decides_results(millrace):
    def fingerprint(terms, **keys):
        millrace.write("terms", terms)
        stage = {"class": "DictionaryLookup", "source": ["a"], "dest": ["b"], "dictPath": "terms"}
        output = millrace.call("validate", millrace.config(sequence(1), [stage | keys])).stdout
        return re.search(r"fingerprint (\w+)", output)[1]

    assert fingerprint("x") == fingerprint("x", name="renamed")
    assert len({fingerprint("x"), fingerprint("y"), fingerprint("x", ignoreCase=True)}) == 3


def test_lucilles_form(millrace):
    config = f"-Dconfig.file={millrace.config(sequence(2))}"
    assert millrace.call(config).ids == ["0", "1"]
    assert millrace.call(config, "-Dindexer.sendEnabled=false").ids == []
    assert millrace.call("-VALIDATE", config).stdout.startswith("job.conf is valid.")
    assert json.loads(millrace.call(config, "-render").stdout)["jsonl"] == {"path": "-"}
    both = millrace.call(config, "-validate", "-render", "-Dworker.threads=0", code=1)
    assert json.loads(both.stdout)["worker"] == {"threads": "0"}
    assert (
        "'kafka.bootstrapServers' is required" in millrace.call(config, "-external", code=1).stderr
    )


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ([], "Usage: millrace"),
        (["rnu", "x"], "unknown command 'rnu'; did you mean 'run'?"),
        (["run"], "'run' takes CONFIG"),
        (["run", "a", "b"], "'run' takes CONFIG"),
        (["run", "a", "--json"], "unknown option '--json'"),
        (["run", "a", "--mode"], "missing value for '--mode'"),
        (["run", "a", "--mode", "fast"], "unknown mode 'fast'"),
        (["run", "a", "-Dx"], "-D takes key=value"),
        (["search", "a", "b", "--limit", "0"], "--limit takes a positive number"),
        (["describe", "Prnt"], "did you mean 'Print'?"),
        (["-Dconfig.file=a", "-external", "-distributed"], "only one mode"),
        (["-Dconfig.file=a", "stray"], "unknown argument 'stray'"),
        (["-validate"], "-Dconfig.file=CONFIG"),
    ],
)
def test_bad_usage(millrace, arguments, text):
    assert text in millrace.call(*arguments, code=2).stderr


def test_a_missing_config_fails(millrace):
    assert "No such file or directory" in millrace.call("run", "nothing.conf", code=1).stderr


def test_preview_shows_each_stage_of_an_endless_source(millrace):
    stages = [
        {"class": "SetStaticValues", "staticValues": {"a": " x"}},
        {"class": "TrimWhitespace", "fields": ["a"]},
        {"class": "RenameFields", "fieldMapping": {"a": "b"}, "name": "move"},
        {"class": "DropDocument", "conditions": [{"fields": ["a"]}]},
    ]
    result = millrace.call("preview", millrace.config(sequence(10**15), stages), "--limit", "1")
    assert result.stdout.splitlines() == [
        "",
        "Document 0",
        '      id: "0"',
        "  stage_1 (SetStaticValues)",
        '    + a: " x"',
        "  stage_2 (TrimWhitespace)",
        '    ~ a: "x"',
        "  move (RenameFields)",
        "    - a",
        '    + b: "x"',
        "  stage_4 (DropDocument)",
        "      (its conditions do not hold)",
        "  would be indexed",
        '      id: "0"',
        '      b: "x"',
    ]


def test_preview_shows_a_few_children_and_calls_no_hooks(millrace):
    stages = [{"class": "CreateChildrenStage", "numChildren": 1000, "dropParent": True}]
    config = millrace.config({"class": "ProbeConnector", "count": 9}, stages, **PROBES)
    result = millrace.call("preview", config)
    assert result.stdout.count("\nChild ") == 15
    assert result.stdout.count("  dropped\n") == 3
    assert result.events == ["execute", "close"]


def test_the_reference_page_is_current(millrace):
    reference = (ROOT / "docs/reference.md").read_text()
    assert millrace.call("describe", "--markdown").stdout == reference, "run make docs"


def test_every_listed_component_has_a_valid_example(millrace):
    shapes = {
        "Connectors": "connectors: [{}]",
        "File handlers": "connectors: [{{ class: FileConnector, paths: [a], fileHandlers.x: {} }}]",
        "Stages": "connectors: [], stages: [{}]",
        "Indexers": "connectors: [], {}",
        "Stores": "connectors: [{{ class: FileConnector, paths: [a], {} }}]",
    }
    millrace.write("TesseractOcr/eng.traineddata", "")
    millrace.write("enrich.py", "")
    sections = millrace.call("list").stdout.strip().split("\n\n")
    assert [section.split("\n")[0] for section in sections] == list(shapes)
    for title, *rows in (section.split("\n") for section in sections):
        for name in (row.split()[0] for row in rows):
            example = millrace.call("describe", name).stdout.split("\n\n")[2]
            for path in re.findall(r'(?:dictPath: |dictionaries: \[)"?([^",}\]]+)', example):
                millrace.write(path.strip(), "term\n")
            millrace.write("job.conf", shapes[title].format(example))
            variables = dict.fromkeys(re.findall(r"\$\{(\w+)\}", example), "value")
            if name in ("LocalEmbed", "RecognizeEntities") and not has_module("onnx"):
                continue
            if name == "ParquetConnector" and not has_module("duckdb"):
                continue
            assert millrace.call("validate", "job.conf", env=variables).stderr == "", name


def test_a_plugin_adds_a_file_handler(millrace):
    millrace.write("data/a.word", "hello")
    connector = {"class": "FileConnector", "paths": ["data"]}
    handlers = {"word": {"class": "ProbeHandler", "field": "text"}}
    result = millrace.run(connector | {"fileHandlers": handlers}, **PROBES)
    assert result.docs == [{"id": "a.word", "text": "hello"}]
    handlers["word"]["feild"] = "x"
    result = millrace.run(connector | {"fileHandlers": handlers}, code=1, **PROBES)
    assert "did you mean 'field'?" in result.stderr


def test_a_module_is_found_by_its_class_name(millrace):
    (millrace.folder / "extra").mkdir()
    shutil.copy(PROBES["plugins"][0], millrace.folder / "extra/ProbeStage.so")
    stages = [{"class": "ProbeStage", "workerField": "by"}]
    env = {"MILLRACE_PATH": "/nowhere:extra"}
    assert "by" in millrace.run(sequence(1), stages, env=env).docs[0]
    assert "Provoke the engine." in millrace.call("describe", "ProbeStage", env=env).stdout
    assert "unknown stage 'ProbeStage'" in millrace.run(sequence(1), stages, code=1).stderr


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (str(BUILD / "tests/other_abi.so"), "built for ABI version 999, and this millrace has"),
        ("missing.so", "missing.so: cannot open shared object file"),
    ],
)
def test_an_unusable_plugin_is_refused(millrace, path, text):
    assert text in millrace.run(sequence(1), code=1, plugins=[path]).stderr


@pytest.mark.threaded
def test_a_terminal_gets_a_progress_line(millrace):
    config = millrace.config(sequence(10**12), indexer={"type": "Nop"})
    ours, theirs = pty.openpty()
    line = re.compile(rb"\r\x1b\[Ksource: [\d,]+ docs, [\d,]+/s, 0 failed, \d+h \d\dm left")
    env = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        [PROGRAM, "run", config], cwd=millrace.folder, stderr=theirs, env=env
    ) as child:
        os.close(theirs)
        shown = b""
        while not line.search(shown) and shown.count(b"\x1b[K") < 100:
            shown += os.read(ours, 4096)
        child.terminate()
        while b"Run took" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert line.search(shown)
    assert b"\r\x1b[K\r\nRUN SUMMARY" in shown
