"""DatabaseConnector and QueryDatabase on SQLite, and what is checked without a server."""

import signal
import sqlite3
from contextlib import closing

import pytest
from database_checks import DatabaseChecks, children_of, family, fields, fill, lookup, table
from harness import wait_for

COUNTING = "WITH RECURSIVE c(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM c {}) "


class SQLite:
    as_text = "?"

    def __init__(self, path):
        self.path = path
        self.sql("PRAGMA user_version = 1")

    def settings(self):
        return {"connectionString": f"jdbc:sqlite:{self.path}"}

    def quoted(self, name):
        return '"' + name.replace('"', '""') + '"'

    def sql(self, script):
        with closing(sqlite3.connect(self.path)) as connection:
            if script.startswith("SELECT"):
                return "\n".join(str(row[0]) for row in connection.execute(script))
            connection.executescript(f"PRAGMA synchronous = OFF; {script}")


@pytest.fixture
def db(tmp_path):
    return SQLite(tmp_path / "shop.db")


class TestSQLite(DatabaseChecks):
    pass


def test_types(millrace, db):
    """Lucille gives the same, but for the REAL, which it cuts to 32 bits, and the plain date."""
    cases = [
        ("INTEGER", "9007199254740993", 9007199254740993),
        ("INT", "'x'", "x"),
        ("REAL", "3.14159265358979", 3.14159265358979),
        ("DECIMAL(10,2)", "12.50", 12.5),
        ("BOOLEAN", "1", True),
        ("DATE", "'2021-02-03'", "2021-02-02T23:00:00Z"),
        ("DATE", "1612325106789", "2021-02-03T04:05:06.789Z"),
        ("DATETIME", "'2021-07-03 04:05:06.789'", "2021-07-03T02:05:06.789Z"),
        ("TIMESTAMP", "'2021-07-03T04:05-04:30'", "2021-07-03T08:35:00Z"),
        ("DATE", "'2021-02-30'", "2021-02-30"),
        ("BLOB", "x'00095c0aff'", "AAlcCv8="),
        ("TEXT", "x''", ""),
    ]
    columns = ", ".join(f"c{n} {case[0]}" for n, case in enumerate(cases))
    values = ", ".join(case[1] for case in cases)
    db.sql(f"CREATE TABLE t (id, {columns}); INSERT INTO t VALUES (x'ff01', {values})")
    result = millrace.run(table(db, "SELECT * FROM t"), env={"TZ": "Europe/Berlin"})
    assert fields(result.docs) == [{"id": "ff01"} | {f"c{n}": c[2] for n, c in enumerate(cases)}]


@pytest.mark.parametrize(
    ("sql", "error"),
    [
        ("SELECT 1 AS sku", "idField names 'id', and the query has no such column; it has sku"),
        ("SELECT 1 AS id, 2 AS Run_Id", "the column label 'run_id' is reserved"),
        ("SELECT ? AS id", "the number of ? markers is 1, and of values 0"),
        ("SELECT 1 AS id; SELECT 2", "expected exactly one statement"),
    ],
)
def test_a_query_that_cannot_give_documents_fails_the_run(millrace, db, sql, error):
    assert error in millrace.run(table(db, sql), code=1).stderr


def test_bad_and_oversized_rows_fail_alone(millrace, db):
    sql = "SELECT 1 AS id, CAST(x'636166e9' AS TEXT) AS t UNION ALL SELECT 2, hex(zeroblob(2000))"
    source = table(db, f"{sql} UNION ALL SELECT 3, 'fine'")
    result = millrace.run(source, code=3, limits={"maxRecordBytes": 2000})
    assert result.ids == ["3"]
    first, second = (letter["error"] for letter in result.failures)
    assert "id '1': column 't' has bad encoding" in first
    assert "passes limits.maxRecordBytes" in second


def test_a_result_that_breaks_off_is_a_failure_and_skips_post_sql(millrace, db):
    fill(db, "t", "id int, j text", [(1, "1"), (2, "2"), (3, "{"), (4, "4")])
    result = millrace.run(table(db, "SELECT id, json(j) FROM t", postSQL="DELETE FROM t"), code=3)
    assert result.ids == ["1", "2"]
    [letter] = result.failures
    assert letter["source"] == f"SQLite database {db.path}"
    assert "the result broke off after row 2: sql: malformed JSON" in letter["error"]
    assert db.sql("SELECT count(*) FROM t") == "4"


def test_a_preview_runs_no_script(millrace, db):
    fill(db, "t", "id int", [(1,)])
    source = table(db, "SELECT id FROM t", preSQL="DELETE FROM t", postSQL="DELETE FROM t")
    millrace.call("preview", millrace.config(source))
    assert db.sql("SELECT count(*) FROM t") == "1"


def test_collapse_merges_rows_and_keeps_the_children(millrace, db):
    source = family(db, "int", [1, 1, 2], [1, 2])
    result = millrace.run(source | {"sql": "SELECT * FROM parent ORDER BY n", "collapse": True})
    assert [doc["n"] for doc in result.docs] == [[0, 1], 2]
    assert children_of(result.docs) == {"1": [0], "2": [1]}


def test_child_ids_restart_for_each_parent_and_query(millrace, db):
    source = family(db, "int", [1, 2], [1, 1, 2])
    source["otherSQLs"] += ["SELECT 1 AS k WHERE 0", "SELECT 1.0 AS ' K', 1 AS k, NULL AS x"]
    result = millrace.run(source | {"otherJoinFields": ["k"] * 3, "docIdPrefix": "p"})
    assert [doc["children"] for doc in result.docs] == [
        [{"id": "0", "n": 0, "k": 1}, {"id": "1", "n": 1, "k": 1}, {"id": "0", "k": [1.0, 1]}],
        [{"id": "0", "n": 2, "k": 2}],
    ]


@pytest.mark.parametrize(
    ("parents", "children"),
    [
        (["a", "B", "c"], ["a", "B", "B", "c"]),  # without regard to case
        (["B", "a", "c"], ["B", "Z", "a", "c"]),  # by bytes
        (["a", "B", "c"], ["B", "a", "c"]),  # one of each
        (["a", "A", "b"], ["A", "a", "A", "b"]),  # ties
        (["d", "h", "ch"], ["d", "e", "ch"]),  # Czech
        (["x9", "x10"], ["x9", "x10"]),  # numbers by value
    ],
)
def test_text_keys_join_under_any_collation(millrace, db, parents, children):
    result = millrace.run(family(db, "text", parents, children))
    expected = {p: [n for n, k in enumerate(children) if k == p] for p in parents}
    assert children_of(result.docs) == expected


@pytest.mark.parametrize(
    ("parents", "children", "error"),
    [
        ([1, 10, 9], [1, 9, 10], "rows of sql are not sorted by 'k': '9' comes after '10'"),
        ([1, 2], [1, 2, 5, 1], "rows of otherSQLs[0] are not sorted by 'k': '1' comes after '5'"),
        (["b", "a"], ["a", "b"], "rows of sql are not sorted by 'k': 'a' comes after 'b'"),
        (["a", "b"], ["a", "b", "a"], "rows of otherSQLs[0] are not sorted by 'k'"),
        ([1], [None], "the join column 'k' of otherSQLs[0] is NULL"),
        ([1], ["1"], "the key '1' in column 'k' of otherSQLs[0] differs in type from the ids"),
    ],
)
def test_keys_that_cannot_be_joined_fail_the_run(millrace, db, parents, children, error):
    assert error in millrace.run(family(db, "", parents, children), code=1).stderr


def test_memory_stays_flat_with_many_children(millrace, db):
    rows = COUNTING.format("LIMIT 200000") + "SELECT printf('k%07d', id) AS k"
    children = f"{rows}, hex(zeroblob(200)) AS t FROM c"
    source = table(db, f"{rows} FROM c", "k", otherSQLs=[children], otherJoinFields=["k"])
    config = millrace.config(source, indexer={"type": "Nop"}, worker={"threads": 2})
    result, megabytes = millrace.peak_megabytes("run", config)
    assert result.counts == (200000, 0, 0)
    assert megabytes < 64


@pytest.mark.threaded
def test_an_interrupt_ends_a_query_that_never_would(millrace, db):
    source = table(db, COUNTING.format("") + "SELECT max(id) AS id FROM c")
    with millrace.started("run", millrace.config(source)) as child:
        wait_for(child.stderr, "Running connector")
        child.send_signal(signal.SIGINT)
        millrace.finish(child, 130)


def test_a_mistyped_path_creates_nothing(millrace, db):
    typo = {"connectionString": "jdbc:sqlite:shpo.db"}
    source, stage = table(db, "SELECT 1 AS id"), lookup(db, "SELECT ? AS v")
    for result in millrace.run(source | typo, code=1), millrace.run(source, [stage | typo], code=1):
        assert "cannot connect to SQLite database shpo.db" in result.stderr
        assert "No such file" in result.stderr
    assert not (millrace.folder / "shpo.db").exists()


@pytest.mark.parametrize(
    ("url", "error"),
    [
        ("jdbc:h2:mem:test;PASSWORD=hunter2", "H2 runs only in Java; use SQLite instead"),
        ("jdbc:derby:state;password=hunter2", "Derby runs only in Java"),
        ("jdbc:db2://h/d:password=hunter2;", "no driver for 'jdbc:db2'; install that database's"),
        ("postgres://u:hunter2@h/d", "expected a JDBC URL"),
        ("jdbc:postgresql://u:hunter2/x@h/d", "expected //host:port/database"),
        ("jdbc:postgresql://h/d;password=hunter2", "expected //host:port/database?name=value"),
        ("jdbc:postgresql://h/d?password=hunter2&sslmode=x", "parameter 'sslmode' is not supp"),
        ("jdbc:postgresql://h/d?socketFactory=a.B", "parameter 'socketFactory' is not supported"),
        ("jdbc:mysql://h/d?trustCertificateKeyStorePassword=hunter2", "which take PEM files"),
        ("jdbc:mysql://h/d?serverTimezone=Mars/Tharsis", "time zone must be UTC, an offset"),
        ("jdbc:sqlserver://h;password={hunter2", "a '{' in the URL is not closed"),
        ("jdbc:odbc:Server=h;PWD=hunter2", "expected jdbc:odbc:DSN"),
    ],
)
def test_a_url_that_cannot_be_honoured_is_refused(millrace, db, url, error):
    config = millrace.config(table(db, "SELECT 1", connectionString=url))
    result = millrace.call("validate", config, code=1)
    assert error in result.stderr
    assert "hunter2" not in result.stdout + result.stderr


@pytest.mark.parametrize(
    "url",
    [
        "jdbc:postgresql://a:1,[::1]:2/d?ssl&sslpassword=hunter2&password=hunter2&tcpKeepAlive=1",
        "jdbc:postgresql:d",
        "jdbc:mysql://u:hunter2@h:3306/d?useCursorFetch=true&serverTimezone=GMT%2B8&useSSL=false",
        "jdbc:mariadb:sequential://a,b/d?sslMode=verify-full&keyPassword=hunter2",
        "jdbc:sqlserver://h:1433;databaseName=d;password={a;hunter2};encrypt=true",
        "jdbc:oracle:thin:scott/hunter2@//h:1521/d",
        "jdbc:odbc:shop;PWD=hunter2",
        "jdbc:sqlite:file:missing.db?mode=ro&busy_timeout=5",
    ],
)
def test_validate_and_render_show_no_password(millrace, db, url):
    config = millrace.config(table(db, "SELECT 1", connectionString=url, jdbcPassword="hunter2"))
    for command in "validate", "render":
        result = millrace.call(command, config)
        assert "hunter2" not in result.stdout + result.stderr
