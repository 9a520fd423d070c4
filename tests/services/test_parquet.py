"""ParquetConnector, on the public test files and on files that pyarrow writes."""

import base64
import json
import sqlite3
import struct
import subprocess
from contextlib import closing

import models
import object_stores
import pytest
from files import assert_failures
from harness import conformance, json_lines
from stand_in import CLEAN_ENV

WRITER = """
import datetime as dt, decimal, os, uuid
import pyarrow as pa, pyarrow.parquet as pq

def write(path, columns, **options):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    pq.write_table(pa.table(columns), path, **options)

def one(value, kind=None):
    return pa.array([value, None], kind)

write("types/t.parquet", {
    "key": ["a", "b"],
    "id": one("other"),
    "big": one(2**64 - 1, pa.uint64()),
    "small": one(-5, pa.int8()),
    "price": one(decimal.Decimal("-0.05"), pa.decimal128(4, 2)),
    "wide": one(decimal.Decimal("-12345678901234567890123456.5"), pa.decimal128(38, 1)),
    "day": one(dt.date(1969, 12, 31)),
    "time": one(dt.time(1, 2, 3, 400000)),
    "at": one(-1500, pa.timestamp("ms", "Europe/Berlin")),
    "blob": one(b"\\xff\\x00"),
    "uuid": one(uuid.UUID("f0112233-4455-6677-8899-aabbccddeeff").bytes, pa.uuid()),
    "vector": one([0.1, 2.0], pa.list_(pa.float32(), 2)),
    "tags": [["a text that is not short"], []],
    "nested": one({"a": [{"b": 1}], "c": None}),
    "map": one([(1, "x")], pa.map_(pa.int32(), pa.string())),
    "nothing": one(None),
})
for name in ("a[1]*.parquet", "a1.parquet", "day=1/b.parquet", "b.parquet.crc"):
    write(f"parts/{name}", {"n": [1, 2, 3]})
write("ids/t.parquet", {"id": ["a", None, "", "d"]})
rows = range(1_000_000)
write("large/t.parquet", {"id": rows, "text": [f"{n:0200}" for n in rows]}, row_group_size=50_000)
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parquet")
    subprocess.run([models.python_with("pyarrow"), "-c", WRITER], cwd=folder, check=True)
    return folder


def connector(path, **options):
    return {"class": "ParquetConnector", "pathToStorage": str(path), **options}


def read(millrace, path, code=0, **options):
    return millrace.run(connector(path, **options), code=code, env=CLEAN_ENV)


def agrees(ours, theirs):
    if isinstance(theirs, dict):
        return ours.encode() == base64.b64decode(theirs["base64"])
    if isinstance(theirs, float) and ours != theirs:  # They widen 32 bits to 64.
        return struct.unpack("f", struct.pack("f", ours))[0] == theirs
    return ours == theirs


def test_the_public_files(millrace):
    paths = sorted(conformance("parquet").glob("*.parquet"))
    assert len(paths) == 9
    for path in paths:
        rows = json_lines(path.with_suffix(".expected.jsonl").read_text())
        for number, (doc, row) in enumerate(zip(read(millrace, path).docs, rows, strict=True), 1):
            assert doc.pop("id") == str(row.pop("id", f"{path.name}-{number}"))
            present = {name: value for name, value in row.items() if value not in (None, [])}
            assert list(doc) == list(present), path
            assert all(agrees(doc[name], present[name]) for name in doc), (path, doc)


def test_every_type_arrives(millrace, made):
    result = read(millrace, made / "types", fsUri="file:///", idField="key", docIdPrefix="p-")
    assert [json.loads(line, parse_float=str) for line in result.stdout.splitlines()] == [
        {
            "id": "p-a",
            "big": 2**64 - 1,
            "small": -5,
            "price": "-0.05",
            "wide": "-12345678901234567890123456.5",
            "day": "1969-12-31",
            "time": "01:02:03.400",
            "at": "1969-12-31T23:59:58.500Z",
            "blob": "/wA=",
            "uuid": "f0112233-4455-6677-8899-aabbccddeeff",
            "vector": ["0.1", "2.0"],
            "tags": ["a text that is not short"],
            "nested": {"a": [{"b": 1}]},
            "map": {"1": "x"},
        },
        {"id": "p-b"},
    ]
    assert "column 'id' has a reserved name" in result.stderr


def test_start_is_for_each_file_and_limit_for_all(millrace, made):
    assert read(millrace, made / "parts", start=1, limit=5).docs == [
        {"id": f"{name}.parquet-{n}", "n": n}
        for name, n in [("a1", 2), ("a1", 3), ("a[1]*", 2), ("a[1]*", 3), ("day=1/b", 2)]
    ]


def test_sync_does_not_delete_rows_past_the_limit(millrace, made):
    settings = {"indexer": {"type": "SQLite"}, "sync": {}}
    millrace.run(connector(made / "parts"), **settings)
    result = millrace.run(connector(made / "parts", limit=8), code=1, **settings)
    assert "sync would delete the rows that 'limit'" in result.stderr
    with closing(sqlite3.connect(millrace.folder / "index.db")) as index:
        assert index.execute("SELECT count(*) FROM documents").fetchone() == (9,)


def test_hadoops_names_and_keys_reach_s3(millrace, made):
    with object_stores.MinIO() as server:
        server.create("lake")
        for key in ("a b/1.parquet", "a b/x/2.parquet", "a b2/3.parquet"):
            server.put("lake", key, (made / "parts/a1.parquet").read_bytes())
        keys = {"s3Key": server.KEY, "s3Secret": server.SECRET, "start": 2}
        source = connector("/a b", fsUri="s3a://lake", **keys)
        result = millrace.run(source, env=CLEAN_ENV | {"AWS_ENDPOINT_URL": server.url})
        assert result.ids == ["1.parquet-3", "x/2.parquet-3"]
        keys["s3"] = {"endpoint": server.url}
        assert read(millrace, "s3a://lake/a b2/3.parquet", **keys).ids == ["3.parquet-3"]
        assert "s3://lake/none: no file" in read(millrace, "s3://lake/none", 1, **keys).stderr
        result = read(millrace, "s3://lake", 1, **keys | {"s3Secret": "sesame"})
        assert "403" in result.stderr and "sesame" not in result.stderr


def test_a_row_without_an_id_fails_alone(millrace, made):
    result = read(millrace, made / "ids", 3)
    assert result.ids == ["a", "d"]
    assert_failures(result, [(2, "'id' is null"), (3, "'id' is empty")])
    assert_failures(read(millrace, made / "ids", 3, idField="sku"), [(None, "no column 'sku'")])


def test_damage_is_a_failure_that_names_the_file(millrace, made):
    whole = (made / "large/t.parquet").read_bytes()
    third = len(whole) // 3
    millrace.write("in/cut.parquet", whole[:-9])
    millrace.write("in/hole.parquet", whole[:third] + b"\xff" * third + whole[2 * third :])
    result = read(millrace, "in", 3)
    assert_failures(result, [(None, "cannot be read as Parquet"), (None, "from row")])
    assert [f["source"].rsplit("/")[-1] for f in result.failures] == ["cut.parquet", "hole.parquet"]
    assert result.ids and result.ids == [str(n) for n in range(len(result.ids))]


def test_nothing_to_read_fails_the_connector(millrace):
    assert "No such file" in read(millrace, "absent", 1).stderr
    assert "ends in 'parquet'" in read(millrace, ".", 1).stderr


def test_rows_stream(millrace, made):
    config = millrace.config(connector(made / "large"), indexer={"type": "Nop"})
    result, megabytes = millrace.peak_megabytes("run", config)
    assert result.counts == (1_000_000, 0, 0) and megabytes < 150
