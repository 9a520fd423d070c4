"""What reaches a backend, in which batches, and the JSONL, CSV and Nop indexers."""

import csv
import os
import resource

import pytest
from harness import PROBES, sequence, wait_for

DELETION = {
    "deletionMarkerField": "gone",
    "deletionMarkerFieldValue": "true",
    "deleteByFieldField": "by",
    "deleteByFieldValue": "equal",
}


def requests(millrace, docs, code=0, probe=None, **indexer):
    indexer = {"type": "Probe", "batchTimeout": "1 h", **indexer}
    connector = millrace.documents(docs)
    result = millrace.run(connector, code=code, indexer=indexer, probe=probe or {}, **PROBES)
    return [event.removeprefix("send ") for event in result.events], result


def named(*ids):
    return [{"id": i} for i in ids]


def test_batches_are_cut_by_count(millrace):
    assert requests(millrace, named(*"abcde"), batchSize=2)[0] == [": a b", ": c d", ": e"]
    sent, _ = requests(millrace, named(*map(str, range(250))))
    assert [len(request.split()) - 1 for request in sent] == [100, 100, 50]


def test_batches_are_cut_by_bytes_and_a_large_document_travels_alone(millrace):
    docs = named("aaaa", "bbbb", "ccc", "d" * 20, "e")
    assert requests(millrace, docs, batchByteSize=10)[0] == [
        ": aaaa bbbb",
        ": ccc",
        f": {'d' * 20}",
        ": e",
    ]
    assert len(requests(millrace, named(*map(str, range(250))), batchByteSize=10000)[0]) == 1


@pytest.mark.threaded
def test_a_busy_index_does_not_starve_a_quiet_one(millrace):
    only_first = [{"fields": ["id"], "values": ["0"]}]
    stages = [
        {"class": "SetStaticValues", "staticValues": {"to": "quiet"}, "conditions": only_first}
    ]
    indexer = {"type": "Probe", "indexOverrideField": "to", "batchTimeout": 20}
    config = millrace.config(sequence(10**15), stages, indexer=indexer, **PROBES)
    with millrace.started("run", config) as child:
        wait_for(child.stderr, "probe: send quiet: 0")
        child.terminate()
        assert millrace.finish(child, 143).counts[1] == 0


def test_each_index_has_its_own_batch(millrace):
    docs = [{"id": str(i), "to": to} for i, to in enumerate(["x", None, ["y", "x"], "x", "", 7])]
    sent, _ = requests(millrace, docs, indexOverrideField="to", batchSize=2)
    assert sent == ["x: 0 3", ": 1 4", "y: 2", "7: 5"]


def test_deletions_and_id_overrides(millrace):
    docs = [
        {"id": "a", "key": 12},
        {"id": "b", "key": "k", "gone": True},
        {"id": "c", "gone": "TRUE"},
        {"id": "d", "gone": "true", "by": "parent", "equal": "p"},
        {"id": "e", "gone": "true", "by": "parent"},
    ]
    sent, _ = requests(millrace, docs, idOverrideField="key", blacklist=["key", "gone"], **DELETION)
    assert sent == [": 12 -k c -parent=p -e"]


def test_a_deletion_by_field_without_a_value_fails(millrace):
    docs = [{"id": "a", "gone": True, "by": "parent", "equal": {}}]
    sent, result = requests(millrace, docs, code=3, **DELETION)
    assert sent == []
    assert result.failures[0]["error"] == "a deletion by field needs text in both 'by' and 'equal'"


def test_a_refused_document_is_dead_lettered_unfiltered(millrace):
    docs = [{"id": "a"}, {"id": "b", "to": "x", "n": 1}]
    options = {"indexOverrideField": "to", "whitelist": ["id"]}
    _, result = requests(millrace, docs, code=3, probe={"reject": ["b"]}, **options)
    [failure] = result.failures
    del failure["document"]["run_id"]
    assert result.counts == (1, 1, 0)
    assert (failure["phase"], failure["index"], failure["error"]) == (
        "indexer",
        "x",
        "told to reject",
    )
    assert failure["document"] == docs[1]


def test_the_summary_groups_failures_by_cause(millrace):
    millrace.write(
        "docs.jsonl", '{"id":"a"}\n' + "".join(f'{{"id":"{"x" * i}",}}\n' for i in range(1, 30))
    )
    stages = [{"class": "ProbeStage", "failOn": ["a"]}]
    connector = {"class": "JSONConnector", "jsonPath": "docs.jsonl"}
    result = millrace.run(connector, stages, code=3, worker={"threads": 1}, **PROBES)
    assert result.stderr.split("Failures by cause:\n")[1].splitlines()[:2] == [
        "     29 like docs.jsonl:2: invalid JSON at byte 11: "
        "expected a key in double quotes, found '}'",
        "      1 like 'a': docs.jsonl:1: stage 'stage_1': told to fail",
    ]
    assert result.stderr.count(" ERROR ") == 11


PARENT = {
    "id": "p",
    "a": 1,
    "b": 2,
    "run_id": "old",
    "___skipped": True,
    "___children": [{"id": "c", "a": 3, "b": 4, "___children": [{"id": "g"}]}, {"a": 5}],
}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"id": "p", "a": 1, "b": 2, "children": [{"id": "c", "a": 3, "b": 4}]}),
        (
            {"blacklist": ["b", "___children"]},
            {"id": "p", "a": 1, "children": [{"id": "c", "a": 3}]},
        ),
        ({"whitelist": ["a", "b"], "blacklist": ["b"]}, {"a": 1, "children": [{"a": 3}]}),
        (
            {"idOverrideField": "b", "whitelist": ["id"], "childDocumentsField": "parts"},
            {"id": "2", "parts": [{"id": "c"}]},
        ),
    ],
)
def test_filters_apply_to_attached_children(millrace, options, expected):
    result = millrace.run(millrace.documents([PARENT]), indexer={"type": "JSONL", **options})
    assert result.docs == [expected]
    assert "The children of attached child 'c' are left out" in result.stderr
    assert "Attached child 2 is left out" in result.stderr


@pytest.mark.parametrize("options", [{"includeRunId": True}, {"whitelist": ["run_id"]}])
def test_the_run_id_is_sent_on_request(millrace, options):
    connector = millrace.documents([{"id": "a", "run_id": "old"}])
    result = millrace.run(connector, indexer={"type": "JSONL", **options})
    assert f" {result.docs[0]['run_id']} - INFO " in result.stderr


def to_csv(millrace, docs, columns, code=0, indexer=None, **options):
    result = millrace.run(
        millrace.documents(docs),
        code=code,
        indexer={"type": "CSV", **(indexer or {})},
        csv={"path": "out/rows.csv", "columns": columns, **options},
    )
    return result, millrace.folder / "out/rows.csv"


def test_csv_cells_are_written_as_lucille_writes_them(millrace):
    doc = {
        "id": "a",
        "q": 'x"y\nz' * 20,
        "list": [1.50, None, 'a"'],
        "o": {"k": 1},
        "n": None,
        "e": 1e10,
    }
    _, path = to_csv(millrace, [doc], ["id", "list", "o", "n", "missing", "e", "q"])
    assert path.read_text() == (
        '"id","list","o","n","missing","e","q"\n'
        '"a","[1.5, null, a""]","",,,"1.0E10","' + 'x""y\nz' * 20 + '"\n'
    )


def test_csv_text_stays_text_in_a_spreadsheet(millrace):
    formulas = ["=1+1", "+a", "-1+1", "@x", "\t1", "\rx", "-", "-inf", "-0x1"]
    numbers = ["-1", "+1.5", "-1e-3", "a=b", ""]
    docs = [{"id": "a", "v": text} for text in formulas + numbers]
    for options, expected in (
        ({}, ["'" + f for f in formulas]),
        ({"escapeFormulas": False}, formulas),
    ):
        _, path = to_csv(millrace, docs, ["v"], includeHeader=False, **options)
        with path.open(newline="") as file:
            assert [row[0] for row in csv.reader(file)] == expected + numbers


def test_csv_append_adds_no_second_header_and_mends_a_missing_line_end(millrace):
    _, path = to_csv(millrace, named("a"), ["id"], append=True)
    path.write_text(path.read_text().rstrip())
    to_csv(millrace, named("b"), ["id"], append=True)
    assert path.read_text() == '"id"\n"a"\n"b"\n'


def test_csv_refuses_attached_children(millrace):
    result, path = to_csv(
        millrace, [{"id": "a", "___children": named("c")}, *named("b")], ["id"], code=3
    )
    assert path.read_text() == '"id"\n"b"\n'
    assert "add an EmitNestedChildren stage" in result.failures[0]["error"]
    assert result.failures[0]["document"]["___children"] == named("c")


def test_bypass_opens_nothing(millrace):
    result, path = to_csv(millrace, named("a"), ["id"], indexer={"sendEnabled": False})
    assert result.counts == (1, 0, 0)
    assert not path.parent.exists()


def test_nop_accepts_everything(millrace):
    indexer = {"class": "com.kmwllc.lucille.indexer.NopIndexer", **DELETION}
    assert millrace.run(sequence(1000), indexer=indexer).counts == (1000, 0, 0)


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ({"jsonl": {"path": "/dev/full"}}, "cannot write /dev/full: No space left on device"),
        ({"jsonl": {"path": "job.conf/out"}}, "cannot write job.conf/out: Not a directory"),
        ({"deadLetter": {"path": "/dev/full"}}, "(deadLetter.path): No space left on device"),
    ],
)
def test_unwritable_output_stops_the_run(millrace, settings, text):
    stages = [{"class": "ProbeStage", "failOn": ["0"]}] if "deadLetter" in settings else []
    result = millrace.run(sequence(10**15), stages, code=1, **settings, **PROBES)
    assert text in result.stderr
    assert result.counts == (0, 0, 0)


@pytest.mark.parametrize("indexer", ["JSONL", "SQLite"])
def test_a_disk_that_fills_stops_the_run(millrace, indexer):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    config = millrace.config(sequence(10**15), indexer={"type": indexer}, jsonl={"path": "out"})
    result = millrace.call("run", config, code=1, preexec_fn=limit_file_size)
    text = "cannot write out: File too large" if indexer == "JSONL" else "index.db: disk I/O error"
    assert f"ERROR. Indexer failed: {text}" in result.stderr


def test_a_closed_pipe_stops_the_run(millrace):
    with millrace.started("run", millrace.config(sequence(10**15))) as child:
        child.stdout.close()
        wait_for(
            child.stderr, "ERROR. Indexer failed: cannot write to standard output: Broken pipe"
        )
        assert child.wait() == 1


def test_an_input_is_never_overwritten(millrace):
    connector = millrace.documents(named("a"))
    os.symlink("docs.jsonl", millrace.folder / "alias.jsonl")
    result = millrace.run(connector, code=1, jsonl={"path": "alias.jsonl"})
    assert "alias.jsonl" in result.stderr.splitlines()[0]
    assert (millrace.folder / "docs.jsonl").read_text() == '{"id": "a"}\n'
