"""What must hold on every database. A test class inherits these, and gives the fixture `db`.

`db` has `sql(script)` and `settings()`, the keys that reach it. Tables are shared between tests.
"""

import random

import pytest
from harness import PROBES

ODD_TEXTS = ["", " ", "it's", "'; DROP TABLE t; --", '"?"', "a\tb\nc\r", "\\N", "\\Tb", "é😀", "%_"]


def table(db, sql, id_field="id", **keys):
    connector = {"class": "DatabaseConnector", "sql": sql, "idField": id_field}
    return connector | db.settings() | keys


def lookup(db, sql, types=("Long",), mapping=None, **keys):
    """Binds the fields a, b, c..., and by default copies the column v to the field v."""
    stage = {
        "class": "QueryDatabase",
        "sql": sql,
        "keyFields": list("abcdefgh"[: len(types)]),
        "inputTypes": list(types),
        "fieldMapping": mapping or {"v": "v"},
    }
    return stage | db.settings() | keys


def fields(docs):
    return [{name: value for name, value in doc.items() if name != "run_id"} for doc in docs]


def fill(db, name, columns, rows):
    """Texts must need no escaping."""
    values = ",".join(
        "(" + ",".join("NULL" if cell is None else repr(cell) for cell in row) + ")" for row in rows
    )
    insert = f"INSERT INTO {name} VALUES {values}" if rows else ""
    db.sql(f"DROP TABLE IF EXISTS {name}; CREATE TABLE {name} ({columns}); {insert}")


def family(db, key_type, parents, children):
    """A connector that reads these keys in the order given."""
    fill(db, "parent", f"n int, k {key_type}", list(enumerate(parents)))
    fill(db, "child", f"n int, k {key_type}", list(enumerate(children)))
    return table(
        db,
        "SELECT k FROM parent ORDER BY n",
        "k",
        otherSQLs=["SELECT n, k FROM child ORDER BY n"],
        otherJoinFields=["K"],
    )


def children_of(docs):
    return {doc["id"]: [child["n"] for child in doc.get("children", [])] for doc in docs}


class DatabaseChecks:
    @pytest.mark.threaded
    def test_rows_become_documents_in_order(self, millrace, db):
        fill(db, "t", "Sku int, Title text, hidden int", [(n, f"t{n}", 0) for n in range(3000)])
        sql = "SELECT t.*, NULL AS blank, sku + 1 AS title FROM t ORDER BY sku; -- done"
        source = table(db, sql, "SKU", ignoreColumns=["HIDDEN"], docIdPrefix="p-")
        result = millrace.run(source, worker={"threads": 3})
        expected = [{"id": f"p-{n}", "sku": n, "title": [f"t{n}", n + 1]} for n in range(3000)]
        assert fields(result.docs) == expected

    def test_a_row_without_an_id_fails_alone(self, millrace, db):
        fill(db, "t", "n int, id int", [(1, 7), (2, None), (3, 9)])
        result = millrace.run(table(db, "SELECT * FROM t ORDER BY n"), code=3)
        assert result.ids == ["7", "9"]
        [letter] = result.failures
        assert ("the id column 'id' is NULL" in letter["error"], letter["line"]) == (True, 2)

    def test_scripts_run_around_the_query_on_its_connection(self, millrace, db):
        fill(db, "t", "id int", [])
        source = table(
            db,
            "SELECT id FROM fresh",
            preSQL="CREATE TEMPORARY TABLE fresh AS SELECT 5 AS id",
            postSQL="INSERT INTO t SELECT id FROM fresh",
        )
        assert millrace.run(source).ids == ["5"]
        assert db.sql("SELECT * FROM t") == "5"

    @pytest.mark.parametrize("key", ["preSQL", "sql", "postSQL"])
    def test_a_bad_statement_fails_the_run(self, millrace, db, key):
        source = table(db, "SELECT 1 AS id") | {key: "SELECT 1 AS id FROM nowhere"}
        line = next(x for x in millrace.run(source, code=1).stderr.split("\n") if "nowhere" in x)
        assert f": {key}: " in line

    @pytest.mark.parametrize("key_type", ["bigint", "varchar(20)"])
    def test_children_are_joined_in_the_order_of_the_database(self, millrace, db, key_type):
        rng = random.Random(key_type)
        words = ["".join(rng.choices("aAbB-_ 19éZ", k=4)) + str(n) for n in range(300)]
        keys = words if "char" in key_type else rng.sample(range(-500, 500), 300)
        parents, children = keys[:200], rng.choices(keys[50:], k=600)
        source = family(db, key_type, parents, children) | {
            "sql": "SELECT k FROM parent ORDER BY k",
            "otherSQLs": ["SELECT n, k FROM child ORDER BY k, n"],
        }
        result = millrace.run(source)
        expected = {str(p): [n for n, k in enumerate(children) if k == p] for p in parents}
        assert children_of(result.docs) == expected
        orphans = sum(k not in parents for k in children)
        assert f"{orphans} of the 600 rows of otherSQLs[0] have a key that is no" in result.stderr

    def test_keys_stay_values(self, millrace, db):
        texts = [*ODD_TEXTS, "x" * 70000, "é" * 9000]
        stage = lookup(db, f"SELECT {db.as_text} AS v, '?' AS w -- ?", ["String"])
        source = millrace.documents({"id": str(n), "a": text} for n, text in enumerate(texts))
        assert [doc["v"] for doc in millrace.run(source, [stage]).docs] == texts

    @pytest.mark.threaded
    def test_lookups_keep_their_order(self, millrace, db):
        rows = [(k, k * 10 + n) for k in range(300) for n in range(k % 3)]
        fill(db, "t", "k int, v int", rows)
        keys = random.Random(1).choices([*range(300), None], k=1000)
        docs = [{"id": str(n), "a": k} for n, k in enumerate(keys)]
        docs.insert(500, {"id": "keyless"})
        stage = lookup(db, "SELECT v FROM t WHERE k = ? ORDER BY v", mapping={"V": "v"})
        result = millrace.run(millrace.documents(docs), [stage], code=3, worker={"threads": 3})
        expected = [k and [None, k * 10, [k * 10, k * 10 + 1]][k % 3] or None for k in keys]
        assert [doc.get("v") for doc in result.docs] == expected
        [letter] = result.failures
        assert letter["id"] == "keyless"
        assert "the key field 'a' is missing" in letter["error"]

    def test_a_lookup_with_too_many_rows_fails_alone(self, millrace, db):
        fill(db, "t", "k text, v text", [("many", "x" * 100)] * 50 + [("one", "y")])
        keys = ["many", "one", "many", "one", "many"]
        source = millrace.documents({"id": str(n), "a": key} for n, key in enumerate(keys))
        stage = lookup(db, "SELECT v FROM t WHERE k = ?", ["String"])
        result = millrace.run(source, [stage], code=3, limits={"maxRecordBytes": 2000})
        assert [(doc["id"], doc["v"]) for doc in result.docs] == [("1", "y"), ("3", "y")]
        assert all("pass limits.maxRecordBytes" in letter["error"] for letter in result.failures)

    def test_each_type_of_key_finds_its_row(self, millrace, db):
        columns = "a text, b int, c bigint, d double precision, e boolean, f date"
        fill(db, "t", columns, [])
        db.sql("INSERT INTO t VALUES ('7', 3, 9007199254740993, 0.1, TRUE, '2021-02-04')")
        sql = "SELECT 1 AS v FROM t WHERE " + " AND ".join(f"{name} = ?" for name in "abcdef")
        stage = lookup(db, sql, ["String", "Integer", "Long", "Double", "Boolean", "Date"])
        doc = {"id": "1", "a": 7, "b": "3.9", "c": 2**53 + 1, "d": "0.1", "e": ["true", "false"]}
        docs = [doc | {"f": "2021-02-03T23:30:00Z"}, doc | {"f": "2021-02-03T22:30:00Z"}]
        result = millrace.run(millrace.documents(docs), [stage], env={"TZ": "Europe/Berlin"})
        assert [doc.get("v") for doc in result.docs] == [1, None]

    def test_writes_commit_and_roll_back(self, millrace, db):
        name = 'odd "na`me'
        db.sql(f"DROP TABLE IF EXISTS {db.quoted(name)}")
        docs = [{"n": 1, "t": "é'"}, {"n": 2, "abandon": True}, {"n": 1}, {"n": 3, "t": "c"}]
        source = millrace.documents({"id": str(n)} | doc for n, doc in enumerate(docs))
        stage = {"class": "SqlProbe", "table": name, **db.settings()}
        result = millrace.run(source, [stage], code=3, **PROBES)
        assert result.events == ["changed 1", "changed 1", "changed 0", "changed 1"]
        assert db.sql(f"SELECT t FROM {db.quoted(name)} ORDER BY n") == "é'\nc"
