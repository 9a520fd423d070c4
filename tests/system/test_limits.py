"""Input at and past each limit, and runs that are short of disk, descriptors or their file."""

import os
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest
from files import assert_failures, file_connector
from harness import PROGRAM, SANITIZED, json_lines, sequence
from openai_stand_in import OpenAI
from search_stand_in import SearchStandIn
from stand_in import CLEAN_ENV
from test_packed_files import BOTH, lines, zip_of

MANY = 200_000
HANDLERS = {"csv": {}, "json": {}, "xml": {"xmlRootPath": "/a/b", "xmlIdPath": "/a/b/id"}}
# The cap on memory and processor time is far above what linear work needs, and far below the rest.
CAPS = ("prlimit", "--cpu=20", *(() if SANITIZED else (f"--data={400 << 20}",)))


def run_capped(millrace, name, text, code=0, stages=(), **settings):
    millrace.write(name, text)
    connector = file_connector(name, fileHandlers=HANDLERS)
    config = millrace.config(connector, stages, worker={"threads": 2}, **settings)
    return millrace.call("run", config, code=code, under=CAPS)


def each(form, count=MANY, separator=""):
    return separator.join(form.replace("#", str(i)) for i in range(count))


def in_xml(*records):
    return f"<a>{''.join(records)}</a>"


# For each limit: a file, its greatest size, a record of a given size, and the message beyond.
LIMITS = {
    "CSV size": ("a.csv", 1000, lambda n: "id,t\n" + "1,".ljust(n, "x") + "\n2,", "maxRecordBytes"),
    "JSON size": (
        "a.json",
        1000,
        lambda n: '{"id":"1","t":"'.ljust(n - 2, "x") + '"}\n{"id":"2"}',
        "maxRecordBytes",
    ),
    "XML size": (
        "a.xml",
        1000,
        lambda n: in_xml("<b><id>1</id>".ljust(n - 4, "x") + "</b>", "<b><id>2</id></b>"),
        "maxRecordBytes",
    ),
    "JSON depth": (
        "a.json",
        500,
        lambda n: '{"id":"1","t":' + "[" * (n - 1) + "]" * (n - 1) + '}\n{"id":"2"}',
        "nested more than 500 deep",
    ),
    "XML depth": (
        "a.xml",
        500,
        lambda n: in_xml(f"<b><id>1</id>{'<c>' * (n - 1)}{'</c>' * (n - 1)}</b><b><id>2</id></b>"),
        "nested more than 500 deep",
    ),
    "XML attributes": (
        "a.xml",
        10000,
        lambda n: in_xml("<b" + each(" a#='>'", n) + "><id>1</id></b>", "<b><id>2</id></b>"),
        "more than 10000 attributes",
    ),
}


@pytest.mark.parametrize(("name", "most", "make", "message"), LIMITS.values(), ids=LIMITS)
def test_a_record_passes_at_its_limit_and_fails_alone_beyond(millrace, name, most, make, message):
    limits = {"maxRecordBytes": most} if message == "maxRecordBytes" else {"maxDepth": 500}
    assert run_capped(millrace, name, make(most), limits=limits).ids == ["1", "2"]
    for size in (most + 1, 3 * MANY):
        result = run_capped(millrace, name, make(size), 3, limits=limits)
        assert result.ids == ["2"]
        assert_failures(result, [(2 if name == "a.csv" else 1, message)])


WIDE = {
    "columns": ("a.csv", lambda: each("c#", separator=",") + "\n" + each("#", separator=","), 1),
    "columns that no row reaches": ("a.csv", lambda: "a,b" + "," * MANY + "\n1,2" * 50000, 50000),
    "keys": ("a.json", lambda: '{"id":"1"' + each(',"k#":1') + "}", 1),
    "repeated keys": ("a.json", lambda: '{"id":"1"' + ',"k":1' * MANY + "}", 1),
    "element names": ("a.xml", lambda: in_xml(f"<b><id>1</id>{each('<e#/>', 99_990)}</b>"), 1),
    "quotes in text": ("a.xml", lambda: in_xml("<b><id>1</id>" + " a=''" * MANY + "</b>"), 1),
}


@pytest.mark.parametrize(("name", "make", "count"), WIDE.values(), ids=WIDE)
def test_time_follows_the_size_of_a_wide_record(millrace, name, make, count):
    assert run_capped(millrace, name, make(), indexer={"type": "Nop"}).counts == (count, 0, 0)


@pytest.mark.parametrize(
    ("start", "count", "message"),
    [("", MANY, "more than 100000 different names"), ("<c></d>", 6 * MANY, "expected </c>")],
)
def test_endless_xml_names_are_refused(millrace, start, count, message):
    text = in_xml(f"<b><id>1</id>{start}{each('<e#/>', count)}</b>")
    assert_failures(run_capped(millrace, "a.xml", text, 3), [(1, message)])


def test_time_follows_the_length_of_a_list_of_fields(millrace):
    names = [f"k{i}" for i in range(100_000)]
    indexer = {"type": "JSONL", "whitelist": ["id", *names], "blacklist": names[1:]}
    result = run_capped(millrace, "a.json", '{"id":"1"' + each(',"k#":1') + "}", indexer=indexer)
    assert result.docs == [{"id": "1", "k0": 1}]


def with_small_files(millrace, config, size, code=1, env=None):
    """As on a disk that fills: no file can grow past the size."""
    return millrace.call("run", config, code=code, env=env, under=("prlimit", f"--fsize={size}"))


def stored(millrace):
    with closing(sqlite3.connect(millrace.folder / "index.db")) as database:
        return database.execute("SELECT count(*) FROM documents").fetchone()[0]


def test_a_full_disk_never_overstates_the_output(millrace):
    config = millrace.config(sequence(10**15), jsonl={"path": "out"})
    succeeded = with_small_files(millrace, config, 100_000).counts[0]
    assert 0 < succeeded <= (millrace.folder / "out").read_text().count("\n")


def test_a_full_disk_leaves_the_index_as_counted(millrace):
    config = millrace.config(sequence(10**15), indexer={"type": "SQLite", "batchSize": 100})
    assert 0 < with_small_files(millrace, config, 1 << 20).counts[0] == stored(millrace)


def test_a_dead_letter_that_a_full_disk_cut_spoils_no_later_one(millrace):
    connector = millrace.documents({"n": i} for i in range(300))
    config = millrace.config(connector, deadLetter={"path": "letters"})
    result = with_small_files(millrace, config, 10_001)
    assert "letters (deadLetter.path): File too large" in result.stderr
    before = (millrace.folder / "letters").read_text()
    assert result.counts[1] <= before.count("\n") and not before.endswith("\n")
    millrace.call("run", config, code=3)
    assert len(json_lines((millrace.folder / "letters").read_text()[len(before) :])) == 300
    assert (millrace.folder / "letters").read_text()[len(before)] == "\n"


def test_a_full_disk_under_the_ledger_loses_nothing(millrace):
    config = millrace.config(sequence(10000), indexer={"type": "Nop"}, sync={"path": "ledger"})
    first = with_small_files(millrace, config, 100_000)
    assert "ledger: disk I/O error" in first.stderr
    assert first.counts[0] + millrace.call("run", config).counts[0] >= 10000
    assert millrace.call("run", config).counts == (0, 0, 0)


def test_a_full_disk_under_the_embedding_cache_costs_only_the_cache(millrace):
    connector = millrace.documents({"id": str(i), "text": f"t{i}"} for i in range(300))
    with OpenAI() as server:
        config = millrace.config(connector, [server.stage()])
        result = with_small_files(millrace, config, 20_000, code=0, env=CLEAN_ENV)
    assert "Going on without the embedding cache" in result.stderr
    assert result.counts == (300, 0, 0)


def test_a_missing_temporary_folder_is_named(millrace):
    config = millrace.config(sequence(400_000), indexer={"type": "Nop"}, sync={"path": "ledger"})
    result = millrace.call("run", config, code=1, env={"TMPDIR": "/nonexistent"})
    assert "temporary file in /nonexistent (TMPDIR): No such file" in result.stderr


def sweep_descriptors(millrace, config, expected):
    """Raises the limit until the run succeeds. Until then, each run must name the cause."""
    if SANITIZED:
        pytest.skip("sanitizers need descriptors of their own")
    for limit in range(4, 64):
        done = subprocess.run(
            ["prlimit", f"--nofile={limit}", PROGRAM, "run", config],
            cwd=millrace.folder,
            env={**os.environ, **CLEAN_ENV},
            capture_output=True,
            text=True,
            check=False,
        )
        succeeded = sum(map(int, re.findall(r"(\d+) docs succeeded\.", done.stderr)))
        if done.returncode == 0:
            assert succeeded == expected
            return json_lines(done.stdout)
        assert done.returncode in (1, 3) and "Too many open files" in done.stderr, done.stderr
        assert succeeded == len(json_lines(done.stdout))
    raise AssertionError("no limit was enough")


def test_too_few_descriptors_for_files(millrace):
    millrace.write("in/a/b/c.json", lines([1]))
    millrace.write("in/d.zip", zip_of({"e.json": lines([2])}))
    connector = file_connector("in", fileHandlers={"json": {}}, fileOptions=BOTH)
    sweep_descriptors(millrace, millrace.config(connector), 2)


def test_too_few_descriptors_for_a_child_process(millrace):
    connector = file_connector(millrace.write("a.txt", "Hello").name)
    stages = [{"class": "TextExtractor", "byteArrayField": "file_content"}]
    sweep_descriptors(millrace, millrace.config(connector, stages, worker={"threads": 1}), 1)


def test_too_few_descriptors_for_javascript(millrace):
    stages = [{"class": "ApplyJavascript", "script": "doc.a = Math.random()"}]
    sweep_descriptors(millrace, millrace.config(sequence(3), stages, worker={"threads": 2}), 3)


def test_too_few_descriptors_for_a_connection(millrace):
    with SearchStandIn("OpenSearch") as server:
        sweep_descriptors(millrace, millrace.config(sequence(3), **server.settings(None)), 3)


@pytest.mark.parametrize("keys", [{"timeZoneId": "Asia/Tokyo"}, {}], ids=["named", "system"])
def test_too_few_descriptors_do_not_change_a_time_zone(millrace, monkeypatch, keys):
    monkeypatch.setenv("TZ", "UTC" if keys else "Asia/Tokyo")
    stages = [
        {"class": "SetStaticValues", "staticValues": {"a": "2021-07-01"}},
        {"class": "ParseDate", "source": ["a"], "dest": ["b"], "formatStrs": ["y-M-d"], **keys},
    ]
    [doc] = sweep_descriptors(millrace, millrace.config(sequence(1), stages), 1)
    assert doc["b"] == "2021-06-30T15:00:00Z"


SHRINKING = {
    "a.csv": ("id,t\n", "#,{}\n", ""),
    "a.json": ("", '{{"id":"#","t":"{}"}}\n', ""),
    "a.xml": ("<a>", "<b><id>#</id>{}</b>", "</a>"),
}


@pytest.mark.parametrize("name", SHRINKING)
def test_a_file_that_shrinks_fails_with_true_counts(millrace, name):
    head, record, tail = SHRINKING[name]
    record = record.format("x" * 100_000)
    path = millrace.write(name, head + each(record, 500) + tail)
    config = millrace.config(
        file_connector(name, fileHandlers=HANDLERS),
        worker={"threads": 2},
        indexer={"type": "JSONL", "batchSize": 1},
    )
    with millrace.started("run", config) as child:
        assert child.stdout.read(1) == b"{"  # The unread output now holds the reader back.
        os.truncate(path, len(head + each(record, 480)) + 500)
        result = millrace.finish(child, 3)
    assert 478 <= result.counts[0] == result.stdout.count("\n") <= 480
    [failure] = result.failures
    assert "the file shrank while it was read" in failure["error"] and result.counts[1] == 1


@pytest.mark.parametrize("command", [["render", "job.conf"], ["preview", "job.conf"], ["list"]])
def test_a_command_whose_output_is_lost_fails(millrace, command):
    millrace.config(sequence(1))
    under = ("sh", "-c", '"$@" >/dev/full', "sh")
    assert "No space left on device" in millrace.call(*command, code=1, under=under).stderr
