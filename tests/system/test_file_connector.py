"""Choosing, reading and moving files, and the connectors that generate documents."""

import base64
import hashlib
import os
import signal
import subprocess
import tempfile
import time
from datetime import datetime
from pathlib import Path

import pytest
from files import assert_failures, file_connector, without
from harness import PROGRAM

CSV = {"fileHandlers": {"csv": {}}}
MOVES = {"moveToAfterProcessing": "in/done", "moveToErrorFolder": "bad/new"}


def tree(millrace, *names):
    for name in names:
        millrace.write(name, "a,b\n1,2\n")


def paths(millrace, result):
    return [doc["file_path"].removeprefix(millrace.folder.as_uri() + "/") for doc in result.docs]


def listing(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_a_file_document_has_these_fields_in_this_order(millrace):
    path = millrace.write("in/a.bin", b"\x00\xff")
    os.utime(path, ns=(0, 1_500_000_000_123_456_000))
    [doc] = without(millrace.run(file_connector("./in/../in/", docIdPrefix="p-")).docs)
    assert list(doc.items()) == [
        ("id", "p-" + hashlib.md5(path.as_uri().encode()).hexdigest()),
        ("file_path", path.as_uri()),
        ("file_modification_date", "2017-07-14T02:40:00.123456Z"),
        ("file_size_bytes", 2),
        ("file_creation_date", doc["file_creation_date"]),
        ("file_content", "AP8="),
    ]
    assert datetime.fromisoformat(doc["file_creation_date"]).year >= 2017


@pytest.mark.parametrize("size", [0, 1, 128 * 1024, 1_000_001])
def test_content_is_whole(millrace, size):
    content = os.urandom(size)
    millrace.write("a", content)
    [doc] = millrace.run(file_connector("a")).docs
    assert base64.b64decode(doc["file_content"]) == content


def test_content_can_be_left_out(millrace):
    tree(millrace, "a")
    [doc] = millrace.run(file_connector("a", fileOptions={"getFileContent": False})).docs
    assert (doc["file_size_bytes"], "file_content" in doc) == (8, False)


def test_a_file_over_the_limit_fails_alone(millrace):
    millrace.write("in/a", "x" * 2001)
    millrace.write("in/b", "x" * 2000)
    result = millrace.run(file_connector("in"), code=3, limits={"maxRecordBytes": 2000})
    assert paths(millrace, result) == ["in/b"]
    assert_failures(result, [(None, "limits.maxRecordBytes (2000 bytes)")])


@pytest.mark.threaded
def test_roots_go_in_order_and_folders_by_name(millrace):
    names = ["z/.hidden", "z/B", "z/a/1", "z/a/2", *(f"z/b{i:03}" for i in range(300)), "y"]
    tree(millrace, *reversed(names))
    assert paths(millrace, millrace.run(file_connector("z", "y"), worker={"threads": 4})) == names


def test_names_are_escaped_as_java_escapes_them(millrace):
    tree(millrace, "in/a b%#?[é]", "in/b-_.!~*'():@&=+$,;", "in/c\udce9\n")
    result = millrace.run(file_connector("in", filterOptions={"includes": ["(?s).*"]}))
    assert paths(millrace, result) == [
        "in/a%20b%25%23%3F%5B%C3%A9%5D",
        "in/b-_.!~*'():@&=+$,;",
        "in/c%E9%0A",
    ]


def test_a_path_may_be_typed_or_encoded(millrace):
    tree(millrace, "a b/1", "c%20d/2")
    uri = (millrace.folder / "a b").as_uri()
    result = millrace.run(file_connector("a b", "a%20b", uri, "c%20d"))
    assert paths(millrace, result) == ["a%20b/1"] * 3 + ["c%2520d/2"]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"includes": [r".*\.txt", "b"]}, ["a.txt", "old.txt", "sub/c.txt"]),
        ({"includes": [r".*\.txt"], "excludes": ["[ac].*", "sub"]}, ["old.txt"]),
        ({"pathsToSkip": ["in/sub/", "in/a.txt"]}, ["a.txt", "b.log", "old.txt"]),
        ({"lastModifiedCutoff": "1 h", "publishMode": "FULL"}, ["a.txt", "b.log", "sub/c.txt"]),
    ],
)
def test_filters(millrace, filters, expected):
    tree(millrace, "in/a.txt", "in/b.log", "in/old.txt", "in/sub/c.txt")
    os.utime(millrace.folder / "in/old.txt", (0, time.time() - 7200))
    result = millrace.run(file_connector("in", filterOptions=filters))
    assert paths(millrace, result) == [f"in/{name}" for name in expected]


def test_a_missing_root_fails_before_anything_is_published(millrace):
    tree(millrace, "in/a")
    config = millrace.config(file_connector("in", "absent"))
    millrace.call("validate", config)
    result = millrace.call("run", config, code=1)
    assert result.docs == []
    assert "absent: cannot open: No such file or directory" in result.stderr


def test_what_cannot_be_read_is_counted_and_never_waited_for(millrace):
    tree(millrace, "real/z")
    folder = millrace.folder / "real"
    (millrace.folder / "in").symlink_to("real")
    (folder / "a").symlink_to("absent")
    (folder / "b").symlink_to(".")
    os.mkfifo(folder / "c.csv")
    (folder / "d").symlink_to("c.csv")
    (folder / "e").symlink_to("z")
    result = millrace.run(file_connector("in", **CSV), code=3)
    assert paths(millrace, result) == ["in/e", "in/z"]
    assert result.docs[0]["file_content"] == result.docs[1]["file_content"]
    messages = ["No such file", "a link to a folder is not followed", "a pipe,", "a pipe,"]
    assert_failures(result, [(None, message) for message in messages])


def test_files_and_folders_without_permission_are_counted(millrace):
    tree(millrace, "in/a", "in/b/1", "in/c")
    for name in "ab":
        (millrace.folder / "in" / name).chmod(0)
    # Root can read anything until it gives up that right.
    under = ("setpriv", "--bounding-set=-dac_override,-dac_read_search") * (os.geteuid() == 0)
    result = millrace.call("run", millrace.config(file_connector("in")), code=3, under=under)
    (millrace.folder / "in/b").chmod(0o700)
    assert paths(millrace, result) == ["in/c"]
    assert_failures(result, [(None, "cannot open: Permission"), (None, "cannot list the folder")])
    assert result.failures[1]["source"] == (millrace.folder / "in/b").as_uri()


def test_a_run_does_not_read_its_own_output(millrace):
    tree(millrace, "in/a")
    (millrace.folder / "link").symlink_to("in")
    millrace.write("in/out.jsonl", "")
    assert millrace.run(file_connector("link"), jsonl={"path": "in/out.jsonl"}).counts == (1, 0, 0)


def test_a_pipe_named_in_paths_is_read(millrace):
    config = millrace.config({"class": "CSVConnector", "path": "/dev/stdin"})
    assert millrace.call("run", config, input=b"id\n1\n2").ids == ["1", "2"]


@pytest.mark.threaded
def test_an_idle_pipe_gives_up_its_records_and_notices_a_signal(millrace):
    os.mkfifo(millrace.folder / "a.jsonl")
    config = millrace.config(file_connector("a.jsonl", fileHandlers={"json": {}}))
    command = [PROGRAM, "run", config]
    with (
        subprocess.Popen(command, cwd=millrace.folder, stdout=subprocess.PIPE) as process,
        (millrace.folder / "a.jsonl").open("wb", buffering=0) as pipe,
    ):
        pipe.write(b'{"id":"a"}\n')
        assert process.stdout.readline().startswith(b'{"id":"a"')
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=60) == 128 + signal.SIGTERM


def test_handlers_are_chosen_by_extension(millrace):
    tree(millrace, "in/a.CSV", "in/csv")
    millrace.write("in/b.jsonl", '{"id":"b"}')
    millrace.write("in/c.tsv", "id\tx\nc\t1\n")
    tsv = {"class": "com.kmwllc.lucille.core.fileHandler.CSVFileHandler", "docIdPrefix": "t-"}
    handlers = {"csv": {}, "json": {}, "tsv": tsv}
    result = millrace.run(file_connector("in", fileHandlers=handlers, docIdPrefix="p-"))
    assert result.ids[:3] == ["p-a.CSV-1", "p-b", "t-c"]
    assert result.docs[3]["file_size_bytes"] == 8


def test_handlers_under_file_options_work_with_a_warning(millrace):
    tree(millrace, "a.csv")
    result = millrace.run(file_connector("a.csv", fileOptions={"csv": {"idField": "b"}}))
    assert result.ids == ["2"]
    assert "fileHandlers.csv" in result.stderr


def test_files_that_a_handler_could_open_are_mentioned_once(millrace):
    tree(millrace, "in/a.csv", "in/b.CSV", "in/c.zip", "in/d.txt")
    result = millrace.run(file_connector("in"))
    assert len(result.docs) == 4
    assert result.stderr.count("add fileHandlers { csv {} }") == 1
    assert result.stderr.count("handleArchivedFiles") == 1


def test_row_ids_start_with_the_path_below_the_root(millrace):
    tree(millrace, "in/2023/a b.csv", "in/2024/a b.csv", "other/a b.csv")
    result = millrace.run(file_connector("in", "other/a b.csv", **CSV))
    assert result.ids == ["2023/a%20b.csv-1", "2024/a%20b.csv-1", "a%20b.csv-1"]
    assert {doc["filename"] for doc in result.docs} == {"a%20b.csv"}


@pytest.mark.parametrize("roots", [("x", "y"), ("x/a.csv", "y"), ("x", "y/a.csv")])
def test_roots_whose_row_ids_would_collide_are_refused(millrace, roots):
    tree(millrace, "x/a.csv", "y/a.csv")
    result = millrace.run(file_connector(*roots, **CSV), code=3)
    first = (millrace.folder / "x/a.csv").as_uri()
    assert [doc["source"] for doc in result.docs] == [first]
    assert_failures(result, [(None, f"would overwrite those of {first}; set idField")])


def test_namesakes_do_not_collide_when_skipped_or_given_ids(millrace):
    tree(millrace, "x/s/a.csv", "y/s/a.csv")
    skipping = file_connector("x", "y", filterOptions={"pathsToSkip": ["x/s"]}, **CSV)
    assert millrace.run(skipping).ids == ["s/a.csv-1"]
    with_ids = file_connector("x", "y", fileHandlers={"csv": {"idField": "a"}})
    assert millrace.run(with_ids).ids == ["1", "1"]


@pytest.mark.threaded
def test_files_move_by_how_they_settled_and_overwrite_nothing(millrace):
    tree(millrace, "in/a.csv", "in/sub/a.csv", "in/z.txt")
    millrace.write("in/b.csv", "a,b\n1,2\nshort\n")
    millrace.write("in/done/a.csv", "earlier")
    (millrace.folder / "in/c").symlink_to("absent")
    result = millrace.run(file_connector("in", fileOptions=MOVES, **CSV), code=3)
    assert result.counts == (4, 2, 0)
    assert listing(millrace.folder / "in") == [
        f"done/{name}" for name in ["a.1.csv", "a.2.csv", "a.csv", "z.txt"]
    ]
    assert (millrace.folder / "in/done/a.csv").read_text() == "earlier"
    assert listing(millrace.folder / "bad") == ["new/b.csv"]


def test_a_file_stays_when_its_documents_were_not_delivered(millrace):
    tree(millrace, "in/a.csv")
    connector = file_connector("in", fileOptions=MOVES, **CSV)
    result = millrace.run(connector, code=1, jsonl={"path": "/dev/full"})
    assert "No space left on device" in result.stderr
    assert listing(millrace.folder / "in") == ["a.csv"]


def test_a_preview_moves_nothing(millrace):
    tree(millrace, "in/a.csv")
    millrace.call("preview", millrace.config(file_connector("in", fileOptions=MOVES, **CSV)))
    assert [path.name for path in (millrace.folder / "in").iterdir()] == ["a.csv"]


def test_a_file_can_move_to_another_file_system(millrace):
    tree(millrace, "a.csv")
    os.utime(millrace.folder / "a.csv", (5, 5))
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        millrace.run({"class": "CSVConnector", "path": "a.csv", "moveToAfterProcessing": other})
        moved = Path(other, "a.csv")
        assert (moved.read_text(), moved.stat().st_mtime) == ("a,b\n1,2\n", 5)
    assert not (millrace.folder / "a.csv").exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"paths": ["s3://bucket/key"]}, "needs the block 's3 { }' here"),
        ({"paths": ["a", "b"], "fileOptions": MOVES}, "only when paths has one entry"),
        ({"filterOptions": {"publishMode": "incremental"}}, "incremental needs a 'state' block"),
        ({"filterOptions": {"includes": ["*.csv"]}}, "for *.csv, write .*[.]csv"),
    ],
)
def test_bad_options_are_refused_at_validation(millrace, keys, message):
    config = millrace.config({**file_connector("a"), **keys})
    assert message in millrace.call("validate", config, code=1).stderr


@pytest.mark.parametrize(
    ("connector", "message"),
    [
        ({"class": "CSVConnector", "path": "absent"}, "absent: cannot open: No such file"),
        ({"class": "JSONConnector", "jsonPath": "."}, ".: cannot open: it is a folder"),
    ],
)
def test_a_single_file_that_cannot_be_opened_fails_the_run(millrace, connector, message):
    assert message in millrace.run(connector, code=1).stderr


def test_a_sequence_counts_up(millrace):
    connector = {"class": "SequenceConnector", "numDocs": 3, "startWith": -1, "docIdPrefix": "n"}
    assert without(millrace.run(connector).docs) == [{"id": "n-1"}, {"id": "n0"}, {"id": "n1"}]


def test_sleeping_needs_no_pipeline(millrace):
    result = millrace.run({"class": "SleepConnector", "duration": 1, "pipeline": None})
    assert result.docs == []


def test_empty_paths_validate_with_a_warning_and_fail_a_run(millrace):
    config = millrace.config(file_connector())
    assert "'paths' is empty, so a run will fail" in millrace.call("validate", config).stderr
    assert "exception. 'paths' is empty" in millrace.call("run", config, code=1).stderr
