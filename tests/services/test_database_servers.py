"""DatabaseConnector and QueryDatabase on PostgreSQL and MariaDB, directly and through ODBC."""

import json
import signal

import pytest
from database_checks import DatabaseChecks, fields, fill, lookup, table
from databases import PASSWORD, MariaDB, Postgres, Proxy, make_certificate
from harness import PROBES
from servers import free_port

BERLIN = {"TZ": "Europe/Berlin"}
QUICKLY = {"connectionRetryPause": 50}

# A type, a literal, and the JSON that it gives. Lucille gives the same, except where it is said.
POSTGRES_TYPES = [
    ("bigint", "9007199254740993", "9007199254740993"),
    ("numeric(10,2)", "12.50", "12.5"),
    ("numeric", "5", "5.0"),
    ("numeric", "20000000", "2.0E7"),
    ("numeric", "0.00001", "1.0E-5"),
    ("numeric", "'NaN'", '"NaN"'),
    ("real", "0.1", "0.1"),
    ("float8", "'-Infinity'", '"-Infinity"'),
    ("bool", "true", "true"),
    ("bit(1)", "'1'", "true"),
    ("char(4)", "'a'", '"a   "'),
    ("text", r"E'é😀\t\n\\N\r\b'", r'"é😀\t\n\\N\r\b"'),
    ("date", "'2021-02-03'", '"2021-02-02T23:00:00Z"'),
    ("timestamp", "'2021-07-03 04:05:06.789999'", '"2021-07-03T02:05:06.789Z"'),
    ("timestamp", "'2021-10-31 02:30'", '"2021-10-31T01:30:00Z"'),
    ("timestamp", "'1969-12-31 23:59:59.5'", '"1969-12-31T22:59:59.500Z"'),
    ("timestamptz", "'2021-02-03 04:05:06-04'", '"2021-02-03T08:05:06Z"'),
    ("bytea", r"'\x00ff09'", '"AP8J"'),
    # Lucille rounds or omits these.
    ("numeric", "-12345678901234567890.1234567890", "-12345678901234567890.123456789"),
    ("money", "-1234.5", "-1234.5"),
    ("time", "'04:05:06'", '"04:05:06"'),
    ("date", "'infinity'", '"infinity"'),
    ("uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", '"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"'),
    ("json", """E'{"a":\\n [1, 2.50]}'""", '{"a":[1,2.50]}'),
    ("int[]", "'[0:1][1:2]={{1,NULL},{3,4}}'", "[[1,null],[3,4]]"),
    ("text[]", r"""ARRAY['a,{b', '\"', 'NULL', NULL, '']""", r'["a,{b","\\\"","NULL",null,""]'),
    ("timestamptz[]", "ARRAY[timestamptz '2021-02-03 04:05Z']", '["2021-02-03T04:05:00Z"]'),
    ("inet[]", "'{}'", "[]"),
    ("information_schema.cardinal_number[]", "'{7}'", "[7]"),
]
MARIADB_TYPES = [
    ("tinyint", "-7", "-7"),
    ("tinyint(1)", "1", "true"),
    ("bit(1)", "0", "false"),
    ("int(5) zerofill", "42", "42"),
    ("decimal(10,2)", "12.50", "12.5"),
    ("float", "0.1", "0.1"),
    ("double", "1e100", "1.0E100"),
    ("varchar(9)", r"'é😀\t\\N'", r'"é😀\t\\N"'),
    ("date", "'2021-02-03'", '"2021-02-02T23:00:00Z"'),
    ("datetime(6)", "'2021-07-03 04:05:06.789999'", '"2021-07-03T02:05:06.789Z"'),
    ("year", "2021", '"2020-12-31T23:00:00Z"'),
    ("blob", "x'00ff09'", '"AP8J"'),
    ("json", """'{"a": 1}'""", r'"{\"a\": 1}"'),
    # Lucille omits the first two, makes a boolean of the third, and shifts the last to its zone.
    ("bigint unsigned", "18446744073709551615", "18446744073709551615"),
    ("time", "'-100:05:06'", '"-100:05:06"'),
    ("bit(8)", "5", '"BQ=="'),
    ("timestamp NULL", "FROM_UNIXTIME(1625285106)", '"2021-07-03T04:05:06Z"'),
]


class ThroughOdbc:
    def __init__(self, server, driver):
        self.server, self.driver = server, driver
        self.sql, self.quoted, self.as_text = server.sql, server.quoted, server.as_text

    def settings(self):
        address = f"Server=127.0.0.1;Port={self.server.port};Database=shop;LFConversion=0"
        url = f"jdbc:odbc:Driver={{{self.driver}}};{address}"
        return self.server.settings() | {"connectionString": url}


@pytest.fixture(params=["postgres", "mariadb"])
def server(request):
    return request.getfixturevalue(request.param)


class TestServers(DatabaseChecks):
    @pytest.fixture
    def db(self, server):
        return server


class TestOdbc(DatabaseChecks):
    @pytest.fixture(params=["PostgreSQL Unicode", "PostgreSQL ANSI"])
    def db(self, request, postgres):
        return ThroughOdbc(postgres, request.param)


def numbers(server, count):
    """Something to select from, with the column `seq`."""
    return f"seq_1_to_{count}" if server.kind == "mariadb" else f"generate_series(1, {count}) seq"


def sleep(server, seconds):
    return f"SLEEP({seconds})" if server.kind == "mariadb" else f"pg_sleep({seconds})::text"


def sleepers(server):
    query = {
        "mariadb": "SELECT count(*) FROM information_schema.processlist WHERE state = 'User sleep'",
        "postgresql": "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
    }
    return int(server.sql(query[server.kind]))


def keyed(millrace, count):
    return millrace.documents({"id": str(n), "a": n} for n in range(count))


def test_types(millrace, server):
    cases = MARIADB_TYPES if server.kind == "mariadb" else POSTGRES_TYPES
    fill(server, "t", "id int," + ",".join(f"c{n} {case[0]}" for n, case in enumerate(cases)), [])
    server.sql(f"INSERT INTO t VALUES (1, {','.join(case[1] for case in cases)})")
    mapping = {f"c{n}": f"q{n}" for n in range(len(cases))}
    stage = lookup(server, "SELECT * FROM t WHERE id = ?", mapping=mapping, keyFields=["id"])
    zone = server.settings("?sessionVariables=time_zone='-05:00'" * (server.kind == "mariadb"))
    result = millrace.run(table(server, "SELECT * FROM t", **zone), [stage | zone], env=BERLIN)
    doc = json.loads(result.stdout, parse_float=str)
    for source in "cq":
        expected = [json.loads(case[2], parse_float=str) for case in cases]
        assert [doc[f"{source}{n}"] for n in range(len(cases))] == expected


def test_sqlite_through_odbc(millrace, postgres):
    settings = {"connectionString": "jdbc:odbc:Driver=SQLite3;Database=shop.db"}
    script = "CREATE TABLE t AS SELECT 1 AS id, 'é😀' AS \"É\", 0.1 AS r"
    source = table(postgres, "SELECT * FROM t", preSQL=script, **settings)
    assert millrace.run(source).docs[0]["é"] == "é😀"


def test_a_sql_server_url_reaches_the_newest_driver(millrace, postgres):
    """There is no such server here, so PostgreSQL's driver stands in under that name."""
    source = table(postgres, "SELECT 1 AS id")
    source["connectionString"] = "jdbc:sqlserver://127.0.0.1;databaseName=shop;encrypt=false"
    env = {"ODBCSYSINI": str(millrace.folder)}
    assert "no ODBC driver with 'for SQL Server'" in millrace.run(source, code=1, env=env).stderr
    millrace.write(
        "odbcinst.ini",
        f"[ODBC Driver 18 for SQL Server]\nDriver=psqlodbcw.so\nPort={postgres.port}\n"
        "[ODBC Driver 9 for SQL Server]\nDriver=missing.so\n",
    )
    assert millrace.run(source, env=env | {"PGPORT": str(postgres.port)}).ids == ["1"]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT ?||'?'||$$?$$||$x$ $$? $x$||E'\\'?' /* ? /* ? */ ? */ AS v", "a?? $$? '?"),
        ("""SELECT '{"a":1}'::jsonb ?? ? AS v, 1 AS "?" """, True),
        ("""SELECT '{"a":1}'::jsonb ? ? AS v""", True),
        (
            """SELECT j ? 'a' AND j ?| ARRAY[?::text] AND j ?& '{a}' AND j @? '$.a' AS v
            FROM (SELECT '{"a":1}'::jsonb j) t""",
            True,
        ),
    ],
)
def test_markers_are_told_from_operators_and_quotes(millrace, postgres, sql, expected):
    source = millrace.documents([{"id": "1", "a": "a"}])
    assert millrace.run(source, [lookup(postgres, sql, ["String"])]).docs[0]["v"] == expected


@pytest.mark.parametrize("parameters", ["", "?prepareThreshold=0"])
def test_a_bad_key_fails_alone_in_a_pipeline(millrace, postgres, parameters):
    good = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    keys = [good, "nonsense", good, good + "\0x", good]
    sql = f"SELECT 1 AS v WHERE '{good}'::uuid = ?"
    stage = lookup(postgres, sql, ["String"], **postgres.settings(parameters))
    source = millrace.documents({"id": str(n), "a": key} for n, key in enumerate(keys))
    result = millrace.run(source, [stage], code=3)
    assert [(doc["id"], doc["v"]) for doc in result.docs] == [("0", 1), ("2", 1), ("4", 1)]
    first, second = (letter["error"] for letter in result.failures)
    assert "invalid input syntax for type uuid" in first
    assert "U+0000" in second


def test_a_commit_that_fails_in_a_pipeline_fails_its_document(millrace, postgres):
    fill(postgres, "t", "v bigint UNIQUE DEFERRABLE INITIALLY DEFERRED", [(1,)])
    stage = lookup(postgres, "INSERT INTO t VALUES (?) RETURNING v")
    result = millrace.run(keyed(millrace, 3), [stage], code=3)
    assert [doc["v"] for doc in result.docs] == [0, 2]
    assert "duplicate key" in result.failures[0]["error"]


def test_a_statement_that_copy_does_not_suit_is_read_by_rows(millrace, postgres):
    source = table(postgres, "SHOW search_path", "search_path")
    assert millrace.run(source | postgres.settings("?currentSchema=sales")).ids == ["sales"]


def test_a_procedure_gives_its_first_result(millrace, mariadb):
    script = "CREATE OR REPLACE PROCEDURE p(n int) BEGIN SELECT n AS v; SELECT 0, 0; END"
    stage = lookup(mariadb, "CALL p(?)", maxConnections=1)
    mariadb.sql(f"DELIMITER //\n{script}//")
    result = millrace.run(keyed(millrace, 9), [stage])
    assert [doc["v"] for doc in result.docs] == list(range(9))
    assert fields(millrace.run(table(mariadb, "CALL p(4)", "v")).docs) == [{"id": "4", "v": 4}]


def test_memory_stays_flat(millrace, server):
    source = table(server, f"SELECT seq AS id, repeat('x', 2000) t FROM {numbers(server, 100000)}")
    slow_sink = {"indexer": {"class": "Probe"}, "probe": {"quiet": True, "delay": 3000}}
    config = millrace.config(source, **PROBES, **slow_sink, worker={"threads": 2})
    result, megabytes = millrace.peak_megabytes("run", config)
    assert result.counts == (100000, 0, 0)
    assert megabytes < 64


def test_the_first_row_arrives_before_the_last_is_made(millrace, server):
    late = f"CASE WHEN seq = 5000 THEN {sleep(server, 600)} END"
    sql = f"SELECT seq AS id, repeat('x', 200) t, {late} AS late FROM {numbers(server, 5000)}"
    with millrace.started("run", millrace.config(table(server, sql))) as child:
        assert json.loads(child.stdout.readline())["id"] == "1"
        child.send_signal(signal.SIGINT)
        millrace.finish(child, 130)
    server.wait_until(lambda: sleepers(server) == 0)


@pytest.mark.parametrize("key", ["sql", "otherSQLs"])
def test_a_connection_lost_in_a_result_is_a_failure(millrace, server, key):
    fill(server, "t", "n int", [(1,)])
    rows = f"FROM {numbers(server, 20000)} ORDER BY seq"
    long, short = f"SELECT seq, repeat('x', 200) t {rows}", f"SELECT seq {rows}"
    with Proxy(server.port, cut_after=2000000, cuts=1) as proxy:
        source = table(server, long, "seq", postSQL="DELETE FROM t")
        if key == "otherSQLs":
            source |= {"sql": short, "otherSQLs": [long], "otherJoinFields": ["seq"]}
        result = millrace.run(source | server.settings(port=proxy.port), code=3)
    count = len(result.ids)
    assert 1000 < count < 20000
    [letter] = result.failures
    assert letter["source"].endswith(f" at 127.0.0.1:{proxy.port}/shop")
    assert f"broke off after row {count}: {key}" in letter["error"]
    assert "the connection was lost" in letter["error"]
    assert server.sql("SELECT count(*) FROM t") == "1"


def test_lookups_recover_from_lost_connections(millrace, server):
    sql = f"SELECT seq + ? AS v FROM {numbers(server, 3)}"
    with Proxy(server.port, cut_after=15000, cuts=3) as proxy:
        stage = lookup(server, sql, maxConnections=2, **server.settings(port=proxy.port))
        result = millrace.run(keyed(millrace, 2000), [stage])
    assert proxy.cuts == 0
    assert "Connecting again" in result.stderr
    assert [doc["v"] for doc in result.docs] == [[n + 1, n + 2, n + 3] for n in range(2000)]


def test_an_error_among_the_rows_fails_its_document_alone(millrace, server):
    rows = "(SELECT 1 UNION ALL SELECT 2 WHERE seq = ?)"  # two are an error
    stage = lookup(server, f"SELECT {rows} AS v FROM {numbers(server, 2)}", maxConnections=1)
    result = millrace.run(keyed(millrace, 5), [stage], code=3)
    assert [(doc["id"], doc["v"]) for doc in result.docs] == [(n, [1, 1]) for n in "034"]
    assert all("more than" in letter["error"] for letter in result.failures)
    assert "Connecting again" not in result.stderr


def test_a_lookup_that_always_ends_its_connection_fails_alone(millrace, postgres):
    sql = "SELECT CASE WHEN ? = 2 THEN pg_terminate_backend(pg_backend_pid()) END AS v"
    result = millrace.run(keyed(millrace, 5), [lookup(postgres, sql)], code=3)
    assert result.ids == ["0", "1", "3", "4"]
    assert "the connection was lost" in result.failures[0]["error"]


def test_lookups_overlap_within_their_limit(millrace, server):
    with Proxy(server.port, delay=0.02) as proxy:
        stage = lookup(server, "SELECT ? AS v", **server.settings(port=proxy.port))
        count = 2000 if server.kind == "postgresql" else 150
        result = millrace.run(keyed(millrace, count), [stage | {"maxConnections": 4}])
    assert [doc["v"] for doc in result.docs] == list(range(count))
    assert 1 < proxy.most_open <= 4


def test_lookups_make_do_when_the_server_refuses_more_connections(millrace, server):
    server.sql(
        f"GRANT SELECT ON shop.* TO few IDENTIFIED BY '{PASSWORD}' WITH MAX_USER_CONNECTIONS 2"
        if server.kind == "mariadb"
        else f"CREATE USER few PASSWORD '{PASSWORD}' CONNECTION LIMIT 2"
    )
    stage = lookup(server, f"SELECT ? AS v, {sleep(server, 0.001)}", jdbcUser="few")
    result = millrace.run(keyed(millrace, 500), [stage])
    assert [doc["v"] for doc in result.docs] == list(range(500))
    assert "Going on with fewer connections" in result.stderr


def test_an_interrupt_cancels_the_query_on_the_server(millrace, server):
    config = millrace.config(table(server, f"SELECT {sleep(server, 600)} AS id"))
    with millrace.started("run", config) as child:
        server.wait_until(lambda: sleepers(server) == 1)
        child.send_signal(signal.SIGINT)
        millrace.finish(child, 130)
    server.wait_until(lambda: sleepers(server) == 0)


def test_a_silent_server_is_given_up_on(millrace, server):
    timeout = server.settings("?socketTimeout=" + ("200" if server.kind == "mariadb" else "1"))
    source = table(server, f"SELECT {sleep(server, 20)} AS id", **timeout)
    assert "no answer within the URL's socketTimeout" in millrace.run(source, code=1).stderr


def test_connecting_is_retried_unless_the_password_is_wrong(millrace, server):
    source = table(server, "SELECT 1 AS id", connectionRetries=2, **QUICKLY)
    closed = millrace.run(source | server.settings(port=free_port()), code=1).stderr
    assert closed.count("Trying again in 50 ms: cannot connect to") == 2
    refused = millrace.run(source | server.settings("?password=hunter2"), code=1).stderr
    assert "authentication failed" in refused or "Access denied" in refused
    assert "Trying again" not in refused
    assert "hunter2" not in refused
    hosts = server.settings(host=f"127.0.0.1:{free_port()},127.0.0.1")
    assert millrace.run(source | hosts).ids == ["1"]


@pytest.mark.parametrize(
    ("name", "host", "parameters", "outcome"),
    [
        ("postgres", "localhost", "sslmode=disable", "plain"),
        ("postgres", "localhost", "ssl=true&sslrootcert={ours}", "encrypted"),
        ("postgres", "localhost", "ssl=true&sslrootcert={other}", "certificate verify failed"),
        ("postgres", "127.0.0.1", "ssl=true&sslrootcert={ours}", "does not match host name"),
        ("postgres", "127.0.0.1", "sslmode=verify-ca&sslrootcert={ours}", "encrypted"),
        ("mariadb", "localhost", "", "plain"),
        ("mariadb", "localhost", "sslMode=trust", "encrypted"),
        ("mariadb", "localhost", "useSSL=true", "self-signed certificate"),
        ("mariadb", "localhost", "sslMode=verify-full&serverSslCert={ours}", "encrypted"),
        ("mariadb", "127.0.0.1", "sslMode=verify-full&serverSslCert={ours}", "certificate"),
        ("mariadb", "127.0.0.1", "sslMode=VERIFY_CA&serverSslCert={ours}", "encrypted"),
        ("mariadb", "127.0.0.1", "sslMode=VERIFY_CA&serverSslCert={other}", "certificate"),
    ],
)
def test_tls(millrace, request, name, host, parameters, outcome):
    server = request.getfixturevalue(name)
    other = make_certificate(millrace.folder, "other")
    query = "?" + parameters.format(ours=server.certificate, other=other)
    sql = {
        "postgres": "SELECT 1 AS id, cipher FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
        "mariadb": "SELECT 1 AS id, variable_value AS cipher FROM "
        "information_schema.session_status WHERE variable_name = 'Ssl_cipher'",
    }[name]
    source = table(server, sql, **server.settings(query, host=host))
    if outcome in ("plain", "encrypted"):
        assert bool(millrace.run(source).docs[0].get("cipher")) == (outcome == "encrypted")
    else:
        assert outcome in millrace.run(source, code=1).stderr


@pytest.mark.parametrize(
    ("kind", "parameters", "error"),
    [
        (Postgres, "?sslmode=require", "server does not support SSL"),
        (MariaDB, "?sslMode=REQUIRED", "the server does not"),
    ],
)
def test_required_tls_is_never_dropped(millrace, kind, parameters, error):
    with kind(tls=False) as server:
        source = table(server, "SELECT 1 AS id", **server.settings(parameters), **QUICKLY)
        assert error in millrace.run(source, code=1).stderr
