"""FileConnector's `state`: incremental mode and tombstones."""

import hashlib
import os
import zipfile

import pytest
from search_stand_in import SearchStandIn
from stand_in import CLEAN_ENV

DELETING = {"deletionMarkerField": "file_expired", "deletionMarkerFieldValue": "true"}


def connector(state=None, **filters):
    return {
        "class": "FileConnector",
        "paths": ["in"],
        "fileHandlers": {"jsonl": {}},
        "fileOptions": {"handleArchivedFiles": True},
        "filterOptions": {"publishMode": "incremental", "sendTombstones": True, **filters},
        "state": state or {},
    }


def file_id(path):
    return hashlib.md5(path.as_uri().encode()).hexdigest()


def test_only_new_and_changed_files_are_published(millrace):
    path = millrace.write("in/a.jsonl", '{"id":"1"}\n{"id":"2"}\n')
    assert millrace.run(connector()).ids == ["1", "2"]
    assert (millrace.folder / "state/source.db").exists()
    assert millrace.run(connector()).ids == []
    os.utime(path)
    millrace.write("in/b.jsonl", '{"id":"3"}')
    assert millrace.run(connector(lastPublishedCutoff="1 h")).ids == ["3"]
    assert millrace.run(connector()).ids == ["1", "2"]
    for everything in (
        connector(publishMode="full", sendTombstones=False, lastPublishedCutoff="1 h"),
        connector({"enabled": False}),
    ):
        assert len(millrace.run(everything).ids) == 3


def test_a_tombstone_is_a_file_document(millrace):
    path = millrace.write("in/a b.txt", "text")
    millrace.run(connector())
    path.unlink()
    (tombstone,) = millrace.run(connector()).docs
    assert tombstone.pop("file_modification_date") == tombstone.pop("file_creation_date")
    assert tombstone == {
        "id": file_id(path),
        "file_path": path.as_uri(),
        "file_size_bytes": 0,
        "file_expired": True,
    }
    assert millrace.run(connector()).ids == []


def test_tombstones_delete_all_that_a_file_gave_and_wait_for_the_backend(millrace):
    gone = millrace.write("in/a.jsonl", '{"id":"1"}\n{"id":"moves"}\n')
    archive = millrace.folder / "in/pack.zip"
    with zipfile.ZipFile(archive, "w") as pack:
        pack.writestr("an entry.txt", "text")
    with SearchStandIn() as server:

        def run(code=0):
            millrace.run(connector(), code=code, env=CLEAN_ENV, **server.settings(DELETING))
            return sorted(server.documents())

        assert len(run()) == 3
        gone.unlink()
        archive.unlink()
        millrace.write("in/b.jsonl", '{"id":"moves"}')
        server.item_fault = lambda *_: 400
        assert len(run(3)) == 3
        server.item_fault = lambda *_: None
        assert run() == ["moves"]


def test_expiry_counts_runs_and_may_repeat(millrace):
    state = {"runsBeforeExpiration": 2, "performDeletions": False}
    path = millrace.write("in/a.jsonl", '{"id":"1"}')
    millrace.run(connector(state))
    path.unlink()
    both = [file_id(path), "1"]
    assert [millrace.run(connector(state)).ids for _ in range(3)] == [[], both, both]


def test_a_filtered_file_or_a_broken_listing_expires_nothing(millrace):
    path = millrace.write("in/a.txt", "text")
    millrace.run(connector())
    assert millrace.run(connector(excludes=["a.*"])).ids == []
    path.unlink()
    (millrace.folder / "in/link").symlink_to(millrace.folder)
    assert millrace.run(connector(), code=3).ids == []
    (millrace.folder / "in/link").unlink()
    assert millrace.run(connector()).ids == [file_id(path)]


def test_a_file_with_a_failure_is_published_again(millrace):
    millrace.write("in/a.jsonl", '{"id":"1"}\n{\n')
    assert [millrace.run(connector(), code=3).ids for _ in range(2)] == [["1"], ["1"]]


@pytest.mark.parametrize(
    ("url", "file"),
    [
        ("jdbc:derby:lucille_state;create=true", "lucille_state.db"),
        ("jdbc:h2:./kept/x", "kept/x.db"),
        ("jdbc:sqlite:in/own.db", "in/own.db"),
    ],
)
def test_where_the_state_is_kept(millrace, url, file):
    millrace.write("in/a.txt", "text")
    source = connector({"connectionString": url, "tableName": 'a"; --', "driver": "any"})
    first = millrace.run(source)
    assert ("runs only in Java" in first.stderr) == ("sqlite" not in url)
    assert (len(first.ids), millrace.run(source).ids) == (1, [])
    assert (millrace.folder / file).exists()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (connector({"connectionString": "jdbc:h2:tcp://db/x"}), "H2 runs only in Java"),
        (connector(publishMode="full"), "it needs publishMode: incremental"),
    ],
)
def test_bad_state_is_refused(millrace, source, message):
    assert message in millrace.call("validate", millrace.config(source), code=1).stderr
