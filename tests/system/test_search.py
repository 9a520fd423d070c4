"""The embedded index and `millrace search`."""

import csv
import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest
from test_indexing import DELETION

OUI = Path("/usr/share/ieee-data/oui.csv")
MIME = Path("/usr/share/mime/packages/freedesktop.org.xml")


def index(millrace, docs, code=0, **indexer):
    return millrace.run(millrace.documents(docs), code=code, indexer=indexer, jsonl=None)


def search(millrace, *words):
    return millrace.call("search", "index.db", "--json", *words)


def query(millrace, sql):
    with closing(sqlite3.connect(millrace.folder / "index.db")) as db, db:
        return db.execute(sql).fetchall()


def ingest(millrace, path, handlers):
    """With no pipeline and no indexer: the shortest config there is."""
    connector = {"class": "FileConnector", "paths": [str(path)], "fileHandlers": handlers}
    millrace.write("job.conf", json.dumps({"connectors": [connector]}))
    return millrace.call("run", "job.conf")


def test_the_ieee_registry_goes_in_whole(millrace):
    with OUI.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert ingest(millrace, OUI, {"csv": {}}).counts == (len(rows), 0, 0)
    stored = [json.loads(text) for (text,) in query(millrace, "SELECT json FROM documents")]
    assert [{name: doc[name] for name in rows[0]} for doc in stored] == rows
    hits = search(millrace, '"raspberry pi"', "--limit", "1000").docs
    assert len(hits) == sum("raspberry pi" in " ".join(row.values()).lower() for row in rows) > 0


def test_the_mime_database_goes_in_whole(millrace):
    types = [element.get("type") for element in ElementTree.parse(MIME).getroot()]
    handler = {"xmlRootPath": "/mime-info/mime-type", "xpathIdPath": "@type"}
    assert ingest(millrace, MIME, {"xml": handler}).counts == (len(types), 0, 0)
    assert [i for (i,) in query(millrace, "SELECT id FROM documents ORDER BY rowid")] == types
    [hit] = search(millrace, '"portable network graphics"').docs
    assert hit["id"] == "image/png"
    assert "<" not in hit["snippet"]
    assert "application/x-atari-2600-rom" in search(millrace, "达利").ids


def test_a_folder_of_text_files_is_searchable(millrace):
    millrace.write("notes/a.txt", "The heron waits\nby the weir.")
    millrace.write("notes/b.bin", b"heron\x00\xff")
    assert ingest(millrace, millrace.folder, {}).counts == (3, 0, 0)  # With the config.
    [hit] = search(millrace, "herons").docs
    assert hit["snippet"] == "The heron waits by the weir."
    assert hit["document"]["file_path"].endswith("/notes/a.txt")


def test_hits_are_ranked_and_marked(millrace):
    filler = [{"id": f"f{i}", "text": "nothing here"} for i in range(10)]
    docs = [
        {"id": "one", "text": "a red door in a long and winding lane"},
        {"id": "both", "text": "red café \x1b[2J", "n": {"deep": [42]}},
    ]
    index(millrace, docs + filler)
    lines = millrace.call("search", "index.db", "RED", "cafe").stdout.splitlines()
    assert [line.split("  (")[0] for line in lines] == [
        " 1. both",
        "    [red] [café] [2J | 42",
        " 2. one",
        "    a [red] door in a long and winding lane",
    ]
    assert search(millrace, "42").docs[0]["document"] == docs[1]
    assert search(millrace, '"door red"').stderr == "No matches.\n"


@pytest.mark.parametrize(
    "typed",
    ['"near', "NEAR(near x)", "near AND", "-near", "--near", "near*", "text:near", "^near", "(near",
     "near' OR 1=1; --", "{a b}:x near", "NOT near", b"near \xff"],
)  # fmt: skip
def test_whatever_is_typed_is_text(millrace, typed):
    index(millrace, [{"id": "a", "text": "text near near"}, {"id": "b", "text": "far"}])
    assert search(millrace, typed).ids == ["a"]


@pytest.mark.parametrize("typed", ["", '"', '""', "*", "- -"])
def test_a_query_without_words_matches_nothing(millrace, typed):
    index(millrace, [{"id": "a", "text": "far"}])
    assert search(millrace, typed).ids == []


@pytest.mark.parametrize("seed", range(3))
def test_writes_and_deletes_apply_in_order(millrace, seed):
    rng = random.Random(seed)
    expected = {}
    for batch_size in (1, 17, 10000):
        docs = []
        for _ in range(300):
            doc = {"id": f"d{rng.randrange(40)}", "to": rng.choice(["", "other"])}
            parent = rng.choice(["doc", "doc old", "Doc", "7", "%"])
            kind = rng.choices(["write", "delete", "by field"], [20, 4, 1])[0]
            if kind == "write":
                doc |= {"parent": rng.choice([parent, [parent, 7]]), "word": f"w{rng.randrange(5)}"}
                expected[doc["to"], doc["id"]] = doc
            elif kind == "delete":
                expected.pop((doc["to"], doc["id"]), None)
                doc |= {"gone": True}
            else:
                for key, old in list(expected.items()):
                    values = old["parent"] if isinstance(old["parent"], list) else [old["parent"]]
                    if key[0] == doc["to"] and parent in map(str, values):
                        del expected[key]
                doc |= {"gone": True, "by": "parent", "equal": parent}
            docs.append(doc)
        index(millrace, docs, batchSize=batch_size, indexOverrideField="to", **DELETION)

        rows = query(millrace, "SELECT index_name, id, json FROM documents")
        assert {(name, i): json.loads(text) for name, i, text in rows} == expected
        assert query(millrace, "SELECT count(*) FROM search") == [(len(expected),)]
        hits = search(millrace, "w1", "--limit=100").docs
        assert {(hit.get("index", ""), hit["id"]) for hit in hits} == {
            key for key, doc in expected.items() if doc["word"] == "w1"
        }


def test_the_index_is_one_file_with_a_format_version(millrace):
    index(millrace, [{"id": "a"}])
    assert [path.name for path in millrace.folder.glob("index.db*")] == ["index.db"]
    assert query(millrace, "PRAGMA user_version") == [(2,)]
    query(millrace, "PRAGMA user_version = 3")
    text = "index.db: the index has format version 3, and this millrace reads version 2"
    assert text in index(millrace, [{"id": "b"}], code=1).stderr
    assert text in millrace.call("search", "index.db", "a", code=1).stderr


def test_another_database_is_left_alone(millrace):
    query(millrace, "CREATE TABLE mine (x)")
    before = (millrace.folder / "index.db").read_bytes()
    assert "index.db: this database is not a millrace index" in index(millrace, [], code=1).stderr
    assert (millrace.folder / "index.db").read_bytes() == before


def test_searching_a_missing_index_creates_none(millrace):
    result = millrace.call("search", "index.db", "a", code=1)
    assert "index.db: unable to open database file: No such file or directory" in result.stderr
    assert list(millrace.folder.iterdir()) == []


def test_a_hit_shows_the_file_it_came_from(millrace):
    source = millrace.documents([{"id": "1", "text": "heron", "file_path": "file:///a\x1b.txt"}])
    millrace.run(source, indexer={"type": "SQLite"}, jsonl=None)
    first_line = millrace.call("search", "index.db", "heron").stdout.split("\n")[0]
    assert "  file:///a" in first_line and "\x1b" not in first_line
