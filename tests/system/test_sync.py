"""Sync, on the embedded index and on a stand-in for OpenSearch."""

import base64
import json
import os
import re
import signal
import sqlite3
import time
from contextlib import closing

import pytest
from harness import sequence, wait_for
from kafka_kit import eventually
from openai_stand_in import OpenAI
from s3_stand_in import S3
from search_stand_in import SearchStandIn
from stand_in import CLEAN_ENV, Fault
from sync_world import STAGES, World, backend_faults, check_convergence, folder_connector

pytestmark = pytest.mark.threaded
EMBEDDED = {"indexer": {"type": "SQLite"}, "sync": {}}


def indexed(millrace, name="index.db"):
    with closing(sqlite3.connect(millrace.folder / name, timeout=30)) as db:
        return {row[0]: json.loads(row[1]) for row in db.execute("SELECT id, json FROM documents")}


def doc(doc_id, text="x", **fields):
    return {"id": str(doc_id), "text": text, "extra": '{"n":1}', **fields}


class Job:
    """Files in the folder `in`, and a config that syncs them."""

    def __init__(self, millrace):
        self.millrace = millrace
        self.connector = folder_connector("in")
        self.stages = []
        self.settings = dict(EMBEDDED)

    def put(self, name, docs):
        lines = (line if isinstance(line, str) else json.dumps(line) for line in docs)
        return self.millrace.write(f"in/{name}.jsonl", "".join(f"{line}\n" for line in lines))

    def config(self):
        return self.millrace.config(self.connector, self.stages, **self.settings)

    def run(self, *flags, code=0, command="run", env=None):
        env = CLEAN_ENV | (env or {})
        return self.millrace.call(command, self.config(), *flags, code=code, env=env)

    def sent(self, *flags, **options):
        return self.run(*flags, **options).counts[0]

    def ids(self):
        return sorted(indexed(self.millrace))


@pytest.fixture
def job(millrace):
    return Job(millrace)


@pytest.fixture
def server(job):
    with SearchStandIn() as stand_in:
        job.settings |= stand_in.settings({"batchSize": 10, "maxRetries": 0})
        yield stand_in


@pytest.mark.parametrize("seed", [1, 2])
def test_the_embedded_index_converges(millrace, seed):
    world = World(millrace, seed, {"indexer": {"type": "SQLite", "batchSize": 20}})
    check_convergence(world, lambda: indexed(millrace), rounds=6)


def test_a_failing_backend_converges(millrace):
    with SearchStandIn() as server:
        world = World(millrace, 3, server.settings({"batchSize": 30, "maxRetries": 1}), 60)
        check_convergence(world, server.documents, 5, backend_faults(server, 3))


# Skipping


def test_only_what_changed_is_sent(job):
    job.put("a", [doc(1), doc(2)])
    job.put("b", [doc(3)])
    assert job.sent() == 3
    assert "Sync: 2 files unchanged. 0 other docs unchanged. 0 docs deleted." in job.run().stderr
    job.put("a", [doc(2), doc(1, "y"), doc(4)])
    result = job.run()
    assert result.counts == (2, 0, 0)
    assert "Sync: 1 files unchanged. 1 other docs unchanged." in result.stderr


def test_an_edit_that_keeps_size_and_time_is_seen(job):
    path = job.put("a", [doc(1, "x")])
    os.utime(path, (5, 5))
    job.run()
    os.utime(job.put("a", [doc(1, "y")]), (5, 5))
    job.run()
    assert indexed(job.millrace)["1"]["text"] == "y"


def test_a_changed_pipeline_sends_all_and_tuning_nothing(job):
    job.put("a", [doc(1, "cat"), doc(2)])
    job.millrace.write("words.txt", "cat\n")
    job.stages = [
        {"class": "DictionaryLookup", "source": ["text"], "dest": ["pet"], "dictPath": "words.txt"}
    ]
    assert job.sent() == 2
    job.settings |= {"indexer": {"type": "SQLite", "batchSize": 7}, "worker": {"threads": 3}}
    assert job.sent() == 0
    job.millrace.write("words.txt", "dog\n")
    assert job.sent() == 2
    job.settings["indexer"]["blacklist"] = ["extra"]
    assert job.sent() == 2


def test_a_new_password_in_an_address_sends_nothing(job, server):
    job.put("a", [doc(1)])
    for password, sent in (("one", 1), ("two", 0)):
        server.authorization = "Basic " + base64.b64encode(f"me:{password}".encode()).decode()
        job.settings["opensearch"]["url"] = server.url.replace("//", f"//me:{password}@")
        assert job.sent() == sent


def test_a_dropped_document_is_deleted_and_then_skipped(job):
    job.stages = [{"class": "DropDocument", "conditions": [{"fields": ["hidden"]}]}]
    job.put("a", [doc(1), doc(2)])
    job.run()
    job.put("a", [doc(1, hidden=True), doc(2)])
    assert job.run().counts == (0, 0, 1)
    assert job.ids() == ["2"]
    job.put("a", [doc(1, hidden=True), doc(2, "y")])
    assert job.run().counts == (1, 0, 0)


def test_the_last_of_a_repeated_id_wins_even_from_an_unchanged_file(job):
    job.connector["paths"] = ["in/a.jsonl", "in/b.jsonl"]
    job.put("a", [doc(1)])
    job.put("b", [doc(2, "last")])
    job.run()
    job.put("a", [doc(1), doc(2, "first")])
    assert "1 ids are shared" in job.run().stderr
    assert indexed(job.millrace)["2"]["text"] == "last"
    job.put("b", [])
    job.run()
    assert indexed(job.millrace)["2"]["text"] == "first"
    assert job.sent() == 0


def test_collapsed_documents_are_compared_whole(job):
    job.connector |= {"collapse": True, "paths": ["in/a.jsonl", "in/b.jsonl"]}
    job.put("a", [doc(0), doc(1, "p")])
    job.put("b", [doc(1, "q"), doc(2)])
    assert (job.sent(), job.sent()) == (3, 0)
    job.put("b", [doc(1, "r")])
    assert job.sent() == 1
    assert {k: v["text"] for k, v in indexed(job.millrace).items()} == {"0": "x", "1": ["p", "r"]}


# Deleting


def test_leftover_chunks_go_and_do_not_alarm_the_guard(job):
    job.stages = STAGES
    job.put("a", [doc(1, "\n".join("abcdefghijklmnopqrst"))])
    job.run()
    assert len(job.ids()) == 21
    job.put("a", [doc(1, "a")])
    assert "19 docs deleted" in job.run().stderr
    assert job.ids() == ["1", "1-1"]


def test_a_record_that_does_not_parse_is_not_gone(job):
    job.put("a", [doc(1), doc(2)])
    job.put("b", [doc(3), doc(4)])
    job.run()
    job.put("a", ['{"id": "1", oops}', doc(2)])
    job.put("b", [doc(3)])
    assert "1 missing docs are kept" in job.run(code=3).stderr
    assert job.ids() == ["1", "2", "3"]
    job.put("a", [doc(2)])
    job.run()
    assert job.ids() == ["2", "3"]


def test_a_broken_listing_deletes_nothing(job):
    job.put("deep/a", [doc(1)])
    job.put("b", [doc(2)])
    job.run()
    (job.millrace.folder / "in/deep").rename(job.millrace.folder / "away")
    (job.millrace.folder / "in/deep").symlink_to("../away")
    assert "link to a folder" in job.run(code=3).stderr
    (job.millrace.folder / "in").rename(job.millrace.folder / "out")
    assert "No such file" in job.run(code=1).stderr
    assert job.ids() == ["1", "2"]


def test_objects_are_skipped_by_tag_and_a_failed_page_deletes_nothing(job):
    with S3({f"{n}.jsonl": json.dumps(doc(n)).encode() for n in range(5)}) as bucket:
        job.connector = folder_connector(
            "s3://b/", s3=bucket.block(maxNumOfPages=2, retryTimeout=0)
        )
        job.run()
        bucket.objects["0.jsonl"] = json.dumps(doc(0, "y")).encode()
        del bucket.objects["4.jsonl"]
        bucket.requests.clear()
        bucket.fault_for = lambda r: Fault(status=500) if "continuation-token" in r.query else None
        assert job.sent(code=3) == 1
        assert {request.path for request in bucket.requests} == {"/b", "/b/0.jsonl"}
        assert len(job.ids()) == 5
        bucket.fault_for = lambda request: None
        assert job.sent() == 0
        assert job.ids() == ["0", "1", "2", "3"]


def test_an_old_file_stays_and_an_excluded_one_goes(job):
    old = job.put("old", [doc(1)])
    job.put("other", [doc(2)])
    job.run()
    os.utime(old, (5, 5))
    job.connector["filterOptions"] = {"lastModifiedCutoff": "1 d", "excludes": ["other.*"]}
    job.run()
    assert job.ids() == ["1"]


def test_old_chunks_stay_until_the_new_are_indexed(job):
    with OpenAI() as openai:
        job.stages = [*STAGES, openai.stage(retryTimeout=0, cache={"enabled": False})]
        job.put("a", [doc(1, "a\nb\nc")])
        job.run()
        before = indexed(job.millrace)
        job.put("a", [doc(1, "z")])
        openai.fault_for = lambda request: Fault(status=500) if "embed" in request.path else None
        assert "HTTP 500" in job.run(code=1).stderr
        assert indexed(job.millrace) == before
        openai.fault_for = lambda request: None
        job.run()
    assert job.ids() == ["1", "1-1"]


def test_the_guard_holds_until_deletes_are_allowed(job):
    job.put("a", map(doc, range(70)))
    lost = job.put("b", map(doc, range(70, 100)))
    job.run()
    content = lost.read_text()
    lost.unlink()
    job.put("c", map(doc, range(100, 150)))
    for _ in range(2):
        errors = job.run(code=1).stderr
        assert "30 of 100 documents would go" in errors
        assert re.search(r"--allow-deletes. It would have removed '[789]\d', ", errors)
        assert len(job.ids()) == 150
    lost.write_text(content)
    assert job.sent() == 0
    lost.unlink()
    job.put("c", [])
    assert "80 docs deleted" in job.run("--allow-deletes").stderr
    assert len(job.ids()) == 70


def test_deletions_follow_index_routing_and_id_overrides(job, server):
    fields = {"indexOverrideField": "to", "routingField": "shard", "idOverrideField": "key"}
    job.settings["indexer"] |= fields
    job.put("a", [doc(1, key="k", to="one", shard="r"), doc(2, shard="s"), doc(3, shard="s")])
    job.run()
    job.put("a", [doc(1, key="k", to="two", shard="r"), doc(2, shard="t")])
    job.run()
    assert [list(server.documents(name)) for name in ("one", "two", "main")] == [[], ["k"], ["2"]]


def test_a_refused_deletion_is_tried_again_and_not_replayed(job, server):
    job.put("a", [doc(1), doc(2)])
    job.run()
    job.put("a", [doc(1)])
    server.item_fault = lambda *_: 400
    result = job.run(code=3)
    assert "1 deletions FAILED" in result.stderr
    assert [(f["operation"], "document" in f) for f in result.failures] == [("delete", False)]
    server.item_fault = lambda *_: None
    job.run()
    assert list(server.documents()) == ["1"]


def test_a_connector_that_moves_its_files_never_deletes(job):
    job.connector["fileOptions"] = {"moveToAfterProcessing": "done"}
    job.put("a", [doc(1)])
    assert "does not list all of its source" in job.run().stderr
    job.run()
    assert job.ids() == ["1"]


def test_a_synced_connector_cannot_stop_listing_its_source(job):
    job.put("a", [doc(1)])
    job.run()
    job.run()
    job.connector["fileOptions"] = {"moveToAfterProcessing": "done"}
    assert "no longer lists all of its source" in job.run(code=1).stderr
    assert job.ids() == ["1"]


def test_nor_can_one_whose_only_run_was_killed(job, server):
    job.put("a", [doc(1)])
    server.inject(Fault(delay=60), path="_bulk")
    with job.millrace.started("run", job.config()):
        eventually(lambda: server.bulks)
    job.connector["fileOptions"] = {"moveToAfterProcessing": "done"}
    assert "no longer lists all of its source" in job.run(code=1).stderr


# The ledger


def test_a_killed_run_resumes_and_leaves_no_orphan(job, server):
    job.connector = sequence(2000)
    job.settings["publisher"] = {"queueCapacity": 40}
    job.settings["indexer"] |= {"maxConcurrentRequests": 1}
    server.inject(*[None] * 100, Fault(delay=60), path="_bulk")
    with job.millrace.started("run", job.config()):
        while len(server.documents()) < 1000:
            time.sleep(0.01)
        assert "another run is using it" in job.run(code=1).stderr
    job.connector = sequence(1900) | {"startWith": 100}
    assert 1000 <= job.sent() <= 1100
    assert sorted(map(int, server.documents())) == list(range(100, 2000))


def test_a_dropped_or_replaced_index_is_filled_again(job):
    job.put("a", [doc(1), doc(2)])
    job.run()
    (job.millrace.folder / "index.db").unlink()
    assert "dropped or replaced" in job.run().stderr
    assert job.ids() == ["1", "2"]
    (job.millrace.folder / "index.db").unlink()
    job.millrace.run(sequence(1), indexer={"type": "SQLite"})
    assert (job.sent(), job.sent()) == (2, 0)


def test_a_count_that_lacks_a_shard_is_not_taken_for_drift(job, server):
    job.put("a", [doc(1)])
    job.run()
    partial = Fault(status=200, body={"count": 0, "_shards": {"successful": 1, "failed": 1}})
    server.inject(partial, partial, path="_count")
    result = job.run()
    assert result.counts[0] == 0 and "could not count every shard" in result.stderr


def test_other_commands_leave_the_ledger_alone(job):
    job.put("a", [doc(1)])
    job.settings["tests"] = [
        {"name": "t", "pipeline": "main", "input": [doc(1)], "expect": [doc(1)]}
    ]
    for command in ("preview", "validate", "test", "plan"):
        job.run(command=command)
    job.run("-Dindexer.sendEnabled=false")
    letter = {"version": 1, "phase": "indexer", "connector": "source", "document": doc(5)}
    job.run(job.millrace.write("letters.jsonl", json.dumps(letter)).name, command="replay")
    assert not (job.millrace.folder / "state").exists()


def test_a_ledger_of_another_version_is_refused(job):
    job.put("a", [doc(1)])
    job.run()
    with closing(sqlite3.connect(job.millrace.folder / "state/job.sync.db")) as db, db:
        db.execute("UPDATE ledger SET content = ? WHERE kind = 1", [(9).to_bytes(8, "little")])
    assert "format version 9" in job.run(code=1).stderr


def test_bad_uses_are_refused(job):
    job.settings["indexer"] = {"type": "JSONL"}
    assert "the JSONL indexer cannot delete" in job.run(code=1).stderr
    job.settings["indexer"] = {"type": "Nop"}
    assert "no alias for --rebuild" in job.run("--rebuild", code=1).stderr
    del job.settings["sync"]
    assert "plan needs a config with a sync" in job.run(command="plan", code=1).stderr
    assert "--watch needs a config with a sync" in job.run("--watch", code=1).stderr


# Plan, rebuild and watch


def test_a_plan_counts_and_changes_nothing(job):
    with OpenAI() as openai:
        job.stages = [openai.stage(cache={"enabled": False})]
        job.put("a", [doc(1), doc(2), doc(3)])
        job.put("b", [doc(4)])
        job.run()
        job.put("a", [doc(1), doc(2, "y" * 400), doc(5, "z" * 40)])
        files = [job.millrace.folder / name for name in ("state/job.sync.db", "index.db")]
        before = [path.read_bytes() for path in files], len(openai.requests)
        assert job.run(command="plan").stdout.splitlines() == [
            "Add:       1 documents",
            "Update:    1 documents",
            "Delete:    1 documents: '3'",
            "Unchanged: 1 files, and 1 other documents",
            "Embed:     about 110 tokens",
        ]
        assert ([path.read_bytes() for path in files], len(openai.requests)) == before


def test_a_rebuild_swaps_and_a_failed_one_does_not(job):
    job.put("a", [doc(1), doc(2)])
    job.run()
    job.millrace.run(sequence(1), indexer={"type": "SQLite"})
    job.put("a", [doc(1), "{", doc(3)])
    assert "left as it was, since 1 documents failed" in job.run("--rebuild", code=1).stderr
    assert job.ids() == ["0", "1", "2"]
    job.put("a", [doc(1), doc(3)])
    with closing(sqlite3.connect(job.millrace.folder / "index.db")) as reader:
        assert reader.execute("SELECT count(*) FROM documents").fetchall() == [(3,)]
        assert job.sent("--rebuild") == 2
        assert reader.execute("SELECT id FROM documents").fetchall() == [("1",), ("3",)]
    assert sorted(indexed(job.millrace, "index.db.previous")) == ["0", "1", "2"]
    assert job.sent() == 0


def test_watch_follows_files_in_new_folders(job):
    job.put("a", [doc(1)])
    with job.millrace.started("run", job.config(), "--watch") as child:
        wait_for(child.stderr, "Waiting for changes")
        for number in (2, 3):
            job.put("new/b", [doc(number)])
            wait_for(child.stderr, "1 docs succeeded")
            wait_for(child.stderr, "Waiting for changes")
            assert job.ids() == ["1", str(number)]
        child.send_signal(signal.SIGTERM)
        job.millrace.finish(child, 143)


# Watermarks


@pytest.fixture
def table(job):
    job.connector = {
        "class": "DatabaseConnector",
        "connectionString": "jdbc:sqlite:shop.db",
        "sql": "SELECT * FROM t;",
        "idField": "id",
        "trackingColumn": "Changed",
    }
    with closing(sqlite3.connect(job.millrace.folder / "shop.db", isolation_level=None)) as db:
        db.execute("CREATE TABLE t (id TEXT PRIMARY KEY, changed)")
        yield db


def add_rows(table, **rows):
    table.executemany("REPLACE INTO t VALUES (?, ?)", rows.items())


def test_a_watermark_is_safe_against_ties_zones_and_late_commits(job, table):
    berlin = {"TZ": "Europe/Berlin"}
    add_rows(table, old="2020-01-01 00:00:00", a="2024-05-01T00:00:00Z")
    job.run(env=berlin)
    add_rows(table, tie="2024-05-01T00:00:00Z", b="2024-05-01T01:00:00Z", undated=None)
    add_rows(table, late="2024-04-30 23:30:00", west="2024-04-30T16:00:00-08:00")
    result = job.run(env=berlin)
    assert result.counts[0] == 5
    assert "1 other docs unchanged" in result.stderr
    assert len(job.ids()) == 7


def test_a_row_from_the_future_hides_no_changes(job, table):
    add_rows(table, a="2999-01-01 00:00:00")
    job.run()
    table.execute("INSERT INTO t VALUES ('b', datetime('now'))")
    assert job.sent() == 1


def test_an_id_query_finds_deleted_rows(job, table):
    job.connector |= {"trackingMargin": 0, "docIdPrefix": "p"}
    add_rows(table, a=1, b=2, c=3)
    job.run()
    table.execute("DELETE FROM t WHERE id = 'a'")
    assert "1 other docs unchanged. 0 docs deleted" in job.run().stderr
    job.connector["idSql"] = "SELECT id FROM t"
    assert "1 other docs unchanged. 1 docs deleted" in job.run().stderr
    assert job.ids() == ["pb", "pc"]


def test_a_failed_row_is_read_again(job, table, server):
    job.connector["trackingMargin"] = 0
    add_rows(table, a=1, b=2)
    server.item_fault = lambda action, meta: 400 if meta["_id"] == "a" else None
    job.run(code=3)
    server.item_fault = lambda *_: None
    assert job.sent() == 1


def test_a_tracking_column_must_be_a_time_or_number(job, table):
    add_rows(table, a="soon")
    assert "'soon', is neither a time nor a number" in job.run(code=1).stderr
