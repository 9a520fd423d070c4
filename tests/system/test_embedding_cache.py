"""The embedding cache."""

import sqlite3
from contextlib import closing

import pytest
from openai_stand_in import POISON, OpenAI
from stand_in import CLEAN_ENV, Fault
from test_openai_embed import ONE, assert_embedded, numbered


@pytest.fixture
def server():
    with OpenAI() as stand_in:
        yield stand_in


def test_a_second_run_pays_only_for_what_changed(millrace, server, cache_home):
    docs = numbered(300)
    first = server.run(millrace, docs)
    server.accepted.clear()
    docs[7]["text"] = "edited"
    second = server.run(millrace, docs, dest="embeddings", batchSize=50)
    assert server.texts == ["edited"]
    assert second.docs[8:] == first.docs[8:]
    assert_embedded(second.docs)
    assert "1 texts embedded. 1 tokens sent. 299 cache hits." in second.stderr
    [file] = (cache_home / "millrace").iterdir()
    assert (file.name, file.stat().st_mode & 0o777) == ("embeddings.db", 0o600)
    assert b"edited" not in file.read_bytes()


def test_the_key_has_the_endpoint_model_dimensions_and_cut(millrace, server):
    changes = [
        {},
        {"modelName": "text-embedding-3-large"},
        {"dimensions": 4},
        {"maxTokens": 100},
        {"baseUrl": f"{server.url}/openai/deployments/small", "apiVersion": "1"},
    ]
    for keys in changes * 2:
        server.run(millrace, ONE, **keys)
    assert len(server.requests) == len(changes)


def test_what_was_paid_for_outlives_a_failed_run(millrace, server):
    server.inject(None, *[Fault(status=401)] * 3)
    server.run(
        millrace,
        [{"id": "p", "___children": numbered(40)}],
        code=1,
        embedChildren=True,
        batchSize=10,
        concurrency=1,
    )
    server.fault_for = lambda request: None
    server.run(millrace, [*numbered(40), {"id": "bad", "text": POISON}], code=3)
    assert sorted(set(server.texts) - {"ping"}) == sorted(t for t in server.texts if t != "ping")


def test_it_stays_within_its_size_and_keeps_what_is_used(millrace, server):
    keys = {"cache": {"path": "small.db", "maxSize": "128 KiB"}, "modelName": "Org/Own-Model"}
    for run in range(8):
        docs = [{"id": str(n), "text": f"{run} {n}"} for n in range(80)]
        result = server.run(millrace, ONE + docs, **keys)
        assert (millrace.folder / "small.db").stat().st_size <= 128 << 10
    assert "has reached cache.maxSize" in result.stderr
    assert server.texts.count("one") == 1
    server.run(millrace, [{"id": "1", "text": "0 0"}], **keys)
    assert server.texts.count("0 0") == 2


@pytest.mark.threaded
def test_runs_share_a_new_cache_at_the_same_time(millrace, server):
    config = millrace.config(millrace.documents(numbered(150)), [server.stage(batchSize=5)])
    with (
        millrace.started("run", config) as a,
        millrace.started("run", config) as b,
        millrace.started("run", config) as c,
    ):
        results = [millrace.finish(child, 0) for child in (a, b, c)]
    for result in results:
        assert "WARN" not in result.stderr
        assert_embedded(result.docs)
    assert "0 tokens sent. 150 cache hits." in millrace.call("run", config).stderr


@pytest.mark.parametrize(
    ("command", "keys"), [("validate", {}), ("preview", {}), ("run", {"cache": {"enabled": False}})]
)
def test_these_leave_no_trace(millrace, server, cache_home, command, keys):
    config = millrace.config(millrace.documents(ONE), [server.stage(**keys)])
    millrace.call(command, config, env=CLEAN_ENV)
    assert len(server.requests) == (command != "validate")
    assert not list(cache_home.iterdir())


@pytest.mark.parametrize(
    ("sql", "warning"),
    [
        ("PRAGMA user_version = 2", "has format version 2, and this millrace reads version 1"),
        ("PRAGMA application_id = 5", "is not a millrace embedding cache"),
        (None, "file is not a database"),
    ],
)
def test_a_cache_that_cannot_be_used_is_left_alone(millrace, server, sql, warning):
    path = millrace.folder / "cache.db"
    server.run(millrace, ONE, cache={"path": "cache.db"})
    if sql:
        with closing(sqlite3.connect(path)) as db:
            db.execute(sql)
    else:
        path.write_text("somebody's notes\n" * 100)
    before = path.read_bytes()
    result = server.run(millrace, numbered(3), cache={"path": "cache.db"})
    assert_embedded(result.docs)
    assert warning in result.stderr
    assert path.read_bytes() == before
