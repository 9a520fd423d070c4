"""Reading CSV files."""

import csv
import gzip
import io
import json
import random
from pathlib import Path

import pytest
from files import (
    READ_SIZE,
    SMALL_FILE,
    assert_failures,
    file_connector,
    random_text,
    read,
    read_folder,
    without,
)
from harness import conformance

ADDED = ("source", "filename", "csvLineNumber")
OUI = Path("/usr/share/ieee-data/oui.csv")
CLEAN = [{"k": "a", "t": "x, y", "n": "1"}, {"k": "b", "t": "z", "n": "2"}]
SMALL_LIMIT = {"limits": {"maxRecordBytes": 2000}}


def cells(result):
    return without(result.docs, "id", *ADDED)


def test_a_row_has_these_fields_in_this_order(millrace):
    result = read(millrace, "my data.CSV", "b,a\n1,\n\n2,x\n")
    source = (millrace.folder / "my data.CSV").as_uri()
    assert [list(doc.items()) for doc in without(result.docs)] == [
        [("id", f"my%20data.CSV-{row}"), ("source", source), ("filename", "my%20data.CSV")]
        + [("b", b), ("a", a), ("csvLineNumber", row)]
        for row, b, a in [(1, "1", ""), (3, "2", "x")]
    ]


def test_csv_spectrum(millrace):
    cases = sorted(conformance("csv").glob("*.csv"))
    result = read_folder(millrace, {case.name: case.read_bytes() for case in cases})
    assert len(cases) == 9
    assert cells(result) == [
        row for case in cases for row in json.loads(case.with_suffix(".json").read_text())
    ]


@pytest.mark.skipif(not OUI.exists(), reason="needs Debian's ieee-data")
def test_the_oui_registry_reads_as_python_reads_it(millrace):
    result = millrace.run({"class": "CSVConnector", "path": str(OUI)})
    with OUI.open(newline="", encoding="utf-8") as file:
        assert cells(result) == list(csv.DictReader(file))


@pytest.mark.threaded
@pytest.mark.parametrize("seed", range(3))
def test_whatever_python_writes_is_read_back(millrace, seed):
    rng = random.Random(seed)
    files, expected = {}, []
    for number in range(24):
        names = [f"c{i}" for i in range(rng.randint(2, 7))]
        count = 2500 if number == 11 else rng.randrange(30)
        rows = [[random_text(rng) for _ in names[1:]] + [f"r{i}"] for i in range(count)]
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        ends = ["\r\n", "\n", "\r"] if quoting == csv.QUOTE_ALL else ["\r\n"]
        out = io.StringIO()
        dialect = {"delimiter": rng.choice(",;\t|"), "lineterminator": rng.choice(ends)}
        csv.writer(out, quoting=quoting, **dialect).writerows([names, *rows])
        files[f"{number:02}.csv"] = out.getvalue()
        expected += [dict(zip(names, row, strict=True)) for row in rows]
    assert len(files["11.csv"]) > SMALL_FILE
    assert cells(read_folder(millrace, files)) == expected


def test_rows_and_lines_are_right_across_the_edge_of_a_read(millrace):
    head, tail = "k,t\r\npad,", '\r\n1,"a\r\n""b"\r\n2,5" é\r\nshort\r\n'
    files = {
        f"{shift:02}.csv": head + "x" * (READ_SIZE - len(head) - shift) + tail
        for shift in range(len(tail) + 2)
    }
    result = read_folder(millrace, files, code=3)
    assert [doc["t"] for doc in result.docs if doc["k"] != "pad"] == ['a\r\n"b', '5" é'] * len(
        files
    )
    assert_failures(
        result, [(6, "the row has 1 cell, but the header on line 1 has 2")] * len(files)
    )


SAVED = {
    "byte-order mark": '\ufeffk,t,n\na,"x, y",1\nb,z,2\n',
    "mark before a quote": '\ufeff"k","t","n"\n"a","x, y","1"\n"b","z","2"',
    "old Mac": 'k,t,n\ra,"x, y",1\rb,z,2\r',
    "mixed line ends": 'k,t,n\r\na,"x, y",1\nb,z,2\r',
    "semicolons": "k;t;n\na;x, y;1\nb;z;2\n",
    "tabs": "k\tt\tn\na\tx, y\t1\nb\tz\t2\n",
    "bars": '"k"|"t"|"n"\na|x, y|1\nb|z|2\n',
    "sep line": "sep=:\r\nk:t:n\r\na:x, y:1\r\nb:z:2\r\n",
    "quoted sep line": '"sep=,"\nk,t,n\na,"x, y",1\nb,z,2\n',
    "blank rows": '\n,,\nk,t,n\n\n  \na,"x, y",1\n,,\n"","",""\nb,z,2\n,\n\n',
    "trailing separators": 'k,t,n,,\na,"x, y",1,,\nb,z,2,,\n',
    "trailing separator in the header": 'k,t,n,\na,"x, y",1\nb,z,2\n',
    "spaces round quotes": 'k,t,n\na, "x, y" ,1\nb,z,2\n',
    "title": 'Stock report\nk,t,n\na,"x, y",1\nb,z,2\n',
    "padded title": 'Stock report,,\n,,\nk,t,n\na,"x, y",1\nb,z,2\n',
    "title set apart": "Stock\nMarch\n\nk;t;n\na;x, y;1\nb;z;2\n",
    "comments": '# Exported: May 1, 2024\n# By: me\nk,t,n\na,"x, y",1\nb,z,2\n',
}


@pytest.mark.parametrize("options", [{}, {"idField": "k"}], ids=["row ids", "idField"])
def test_files_as_people_save_them_give_the_clean_result(millrace, options):
    result = read_folder(millrace, {f"{name}.csv": text for name, text in SAVED.items()}, **options)
    assert cells(result) == CLEAN * len(SAVED)


READINGS = {
    "backslash is text": ('a,b\nC:\\tmp\\x,"y\\"\n', {}, [{"a": "C:\\tmp\\x", "b": "y\\"}]),
    "quote in a bare cell": ('a,b\n5" nail,6" nail\n', {}, [{"a": '5" nail', "b": '6" nail'}]),
    "cell starting with a quotation": ('a,b\n"Al" Y,z\n', {}, [{"a": '"Al" Y', "b": "z"}]),
    "nothing is trimmed": (" a ,b\n x , y\n", {}, [{" a ": " x ", "b": " y"}]),
    "escapes": (
        'a,b,c\n"x\\"\n",y\\,\\\\,C:\\tmp\n',
        {"ignoreEscapeChar": False},
        [{"a": 'x"\n', "b": "y,\\", "c": "C:tmp"}],
    ),
    "no quoting": ('a,b\n"x,y"\n', {"interpretQuotes": False}, [{"a": '"x', "b": 'y"'}]),
    "useTabs wins": (
        "a;b\tc\n1;2\t3\n",
        {"useTabs": True, "separatorChar": ";"},
        [{"a;b": "1;2", "c": "3"}],
    ),
    "given separator": ("a;b\n1;2\n", {"separatorChar": ","}, [{"a;b": "1;2"}]),
    "wide separator": ('a§b\n¢§"x§y"\n', {"separatorChar": "§"}, [{"a": "¢", "b": "x§y"}]),
    "comma beats others": ("a,b|c|d\n1,2|3|4\n", {}, [{"a": "1", "b|c|d": "2|3|4"}]),
    "comma in a name": ("a;b, net\nx;1,5\n", {}, [{"a": "x", "b, net": "1,5"}]),
    "comma in a quoted name": ('a;"b,\nc"\nx;y\n', {}, [{"a": "x", "b,\nc": "y"}]),
    "one column": ("a\nx\ny;z\nw\n", {}, [{"a": "x"}, {"a": "y;z"}, {"a": "w"}]),
    "hash in a header": ("#,a\nx,y\nz,w\n", {}, [{"#": "x", "a": "y"}, {"#": "z", "a": "w"}]),
    "unnamed column": (",a\n0,x\n", {}, [{"column_1": "0", "a": "x"}]),
    "repeated name": ("a,a\n1,2\n", {}, [{"a": "2"}]),
    "reserved names": ("run_id,___dropped,a\nx,true,1\n", {}, [{"a": "1"}]),
    "lower case": ("ÉA,B\n1,X\n", {"lowercaseFields": True}, [{"éa": "1", "b": "X"}]),
    "ignored terms": ("a,b,c\nN/A,,x\n", {"ignoredTerms": ["N/A", ""]}, [{"c": "x"}]),
    "latin-1": (b"a\ncaf\xe9\n", {"encoding": "ISO-8859-1"}, [{"a": "café"}]),
    "utf-16": (
        "a\tb\r\né\t漢\r\n".encode("utf-16"),
        {"encoding": "UTF-16"},
        [{"a": "é", "b": "漢"}],
    ),
    "two marks": ("\ufeff\ufeffa\n1\n", {}, [{"a": "1"}]),
    "joined files": (
        "\ufeffa,b\r\n1,2\r\n" * 2 + "a,b\n3,4",
        {},
        [{"a": "1", "b": "2"}, {"a": "1", "b": "2"}, {"a": "3", "b": "4"}],
    ),
    "a cell like its column's name": ("a\na\n", {}, [{"a": "a"}]),
    "empty file": ("", {}, []),
    "header alone": ("a,b", {}, []),
}


@pytest.mark.parametrize(("text", "options", "expected"), READINGS.values(), ids=READINGS)
def test_dialect(millrace, text, options, expected):
    assert cells(read(millrace, "a.csv", text, **options)) == expected


def test_columns_that_will_not_give_the_expected_field_are_pointed_out(millrace):
    result = read(millrace, "a.csv", "id,k,k, b\n1,2,3,4\n", idField="k")
    assert [line.split("a.csv: ")[1] for line in result.stderr.split("\n") if "WARN" in line] == [
        "column 'id' has a reserved name, so it is left out",
        "column 'k' is repeated; the last such column is used",
        "column ' b' keeps the spaces around its name",
    ]


def test_added_fields_can_be_renamed(millrace):
    names = {"filePathField": "p", "filenameField": "f", "lineNumberField": "n"}
    millrace.write("d/a.csv", "id,source\n7,web\n")
    result = millrace.run({"class": "CSVConnector", "path": "d/a.csv", **names})
    assert without(result.docs) == [
        {"id": "7", "p": "d/a.csv", "f": "a.csv", "source": "web", "n": 1}
    ]


@pytest.mark.parametrize(
    ("header", "options", "expected"),
    [
        ("id,b,c", {}, "x"),
        ("a, ID ,c", {}, "é"),
        ("ID,id,c", {}, "é"),
        ("id,b,c", {"idField": "c", "idFields": ["b"]}, "long"),
        ("a,B ,c", {"idField": "b"}, "é"),
        ("a,a,c", {"idField": "a"}, "x"),
        ("a,b,c", {"idFields": ["c", "a"], "docIdPrefix": "p-"}, "p-long_x"),
        ("a,b,c", {"idFields": ["a", "b"], "docIdFormat": "%2$s/%s%%%S"}, "é/x%É"),
        ("a,b,c", {"idFields": ["a", "b", "c"], "docIdFormat": "%-3s|%3s|%.2s"}, "x  |  é|lo"),
        ("a,b,c", {"docIdPrefix": "%s"}, "%sa.csv-1"),
        ("Made by,me\nAbout,,things\nid,b,c", {"idField": "b"}, "é"),
    ],
)
def test_ids(millrace, header, options, expected):
    assert read(millrace, "a.csv", f"{header}\nx,é,long\n", **options).ids == [expected]


UNCLOSED = "a quoted cell is not closed"
BAD_ROWS = {
    "wrong widths": ('1,"a\nb"\n2\n3,c,d\n4,e\n', "14", [(4, "has 1 cell,"), (5, "has 3 cells")]),
    "blank id": (" ,a\n2,b\n", "2", [(2, "the record has no id: 'id' is missing or blank")]),
    "quote never closed": ('1,"a\n2,b\n3,c\n', "23", [(2, UNCLOSED)]),
    "file cut in a quote": ('1,a\n2,"b', "1", [(3, UNCLOSED)]),
    "quote closed by a quoted cell": ('1,"a\n2,b\n3,"c\nd"\n4,e\n', "234", [(2, UNCLOSED)]),
    "quote closed by inches": ('1,"a\r\n2,b\r\n3,5" nail\r\n', "23", [(2, UNCLOSED)]),
    "quote closed in another column": ('"1,a\n2,b\n3,5"\n', "23", [(2, UNCLOSED)]),
    "two stray quotes": ('1,"a\n2,b\n3,"c\n4,d\n', "24", [(2, UNCLOSED), (4, UNCLOSED)]),
    "long row of the wrong width": ('1,"a\nb\nc",d,e\n2,b\n', "2", [(2, "has 4 cells")]),
    "undoubled quotes": ('1,"a "b" c"\n2,d\n', "2", [(2, "cell 2 has a stray quote")]),
    "backslash quotes": ('1,"a \\"b\\""\n2,d\n', "2", [(2, "ignoreEscapeChar: false")]),
}


@pytest.mark.parametrize(("rows", "ids", "failures"), BAD_ROWS.values(), ids=BAD_ROWS)
def test_a_bad_row_fails_alone(millrace, rows, ids, failures):
    result = read(millrace, "a.csv", "id,t\n" + rows, code=3)
    assert result.ids == list(ids)
    assert_failures(result, failures)


def test_quotes_that_join_likely_rows_are_pointed_out(millrace):
    result = read(millrace, "a.csv", 'id,t\n1,"a\n2,b\n3,5"\n')
    assert cells(result) == [{"t": "a\n2,b\n3,5"}]
    assert "quotes join lines 2 to 4 into one row" in result.stderr


@pytest.mark.parametrize(("encoding", "byte"), [("utf-8", b"\xe9"), ("windows-1252", b"\x81")])
def test_bytes_that_are_not_text_fail_their_row(millrace, encoding, byte):
    rows = [b"%d,caf%s\n" % (i, byte if i == 50 else b"e") for i in range(100)]
    result = read(millrace, "a.csv", b"id,t\n" + b"".join(rows), code=3, encoding=encoding)
    assert result.ids == [str(i) for i in range(100) if i != 50]
    assert_failures(result, [(52, f"not valid {encoding} at byte 7 of the record; set encoding")])
    assert result.failures[0]["source"] == (millrace.folder / "a.csv").as_uri()


BAD_FILES = {
    "no such column": (
        "a,b\n1,2\n",
        {"idField": "c"},
        "'c' is not in the header on line 1, which has 'a', 'b'",
    ),
    "utf-16": ("a,b\n1,2\n".encode("utf-16"), {}, "is UTF-16 text; set encoding to utf-16"),
    "utf-32": ("a,b\n1,2\n".encode("utf-32"), {}, "is UTF-32 text; set encoding to utf-32"),
    "gzip": (gzip.compress(b"a,b\n1,2\n"), {}, "is gzip data"),
    "a workbook": (b"PK\3\4\x14\0", {}, "is a zip archive or an Office file"),
    "an old workbook": (b"\xd0\xcf\x11\xe0\xa1", {}, "is a binary Office file"),
    "macOS attributes": (b"\0\5\x16\7\0\2", {}, "where macOS keeps"),
    "utf-16 without a mark": ("a,b\n1,2\n".encode("utf-16-le"), {}, "set encoding to utf-16le"),
    "quote in the header": ('\na,"b\n1,2\n', {}, "the header on line 2: cell 2 has a stray quote"),
    "title or column": ("Tags\na|b\nc|d\n", {}, "whether the header is line 1 or line 2"),
    "two header rows": ("Who,,Where,\na,b,c,d\n1,2,3,4\n", {}, "whether the header is line 1 or"),
}


@pytest.mark.parametrize(("text", "options", "message"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_header_fails_its_file(millrace, text, options, message):
    result = read(millrace, "a.csv", text, code=3, **options)
    assert result.docs == []
    assert_failures(result, [(None, message)])


def test_unquoted_commas_in_one_column_do_not_make_a_header(millrace):
    result = read(millrace, "a.csv", "name\nSmith, Jo\nDoe, Al\nCher\n", code=3)
    assert cells(result) == [{"name": "Cher"}]
    assert_failures(result, [(2, "quote cells that hold the separator"), (3, "has 2 cells")])


GOOD_ROWS = "".join(f"{i},text\n" for i in range(3, 500))
LONG_ROWS = {
    "one line": ("2," + "x" * 1999, 4, "longer than limits.maxRecordBytes (2000 bytes)"),
    "several reads": ('2,"' + "x,," * READ_SIZE + '"', 4, "longer than limits.maxRecordBytes"),
    "many lines": (
        '2,"' + "x\r\n" * 99999 + '"',
        100003,
        "lines 3 to 100002: the record is longer",
    ),
    "stray quote": ('2,"x', 4, "not closed within limits.maxRecordBytes"),
}


@pytest.mark.parametrize(("row", "next_line", "message"), LONG_ROWS.values(), ids=LONG_ROWS)
def test_a_row_over_the_limit_fails_alone(millrace, row, next_line, message):
    text = f"id,t\n1,{'x' * 1998}\n{row}\nshort\n{GOOD_ROWS}"
    result = read(millrace, "a.csv", text, code=3, settings=SMALL_LIMIT)
    assert result.ids == ["1", *map(str, range(3, 500))]
    assert_failures(result, [(3, message), (next_line, "has 1 cell")])


def test_a_huge_row_is_refused_in_little_memory(millrace):
    with (millrace.folder / "a.csv").open("wb") as file:
        file.write(b"id,t\n1,")
        file.seek(200 << 20)
        file.write(b"\n2,b\n")
    config = millrace.config(file_connector("a.csv", fileHandlers={"csv": {}}), **SMALL_LIMIT)
    result, megabytes = millrace.peak_megabytes("run", config, code=3)
    assert result.ids == ["2"]
    assert megabytes < 40


def test_every_line_may_open_a_quote(millrace):
    """Scanning to the end of the file from each line would not finish."""
    result = read(millrace, "a.csv", "id,t\n" + f'{"x" * 200}","y\n' * 30000, code=3)
    assert result.counts == (0, 30000, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "utf-9"}, "unknown encoding 'utf-9'"),
        ({"separatorChar": '"'}, "separatorChar cannot be a line break, a quote"),
        ({"lineNumberField": "id"}, "lineNumberField cannot be 'id', which is reserved"),
        ({"idField": "a", "docIdFormat": "%05d"}, "docIdFormat cannot use '%05d'"),
        ({"idField": "a", "docIdFormat": "%s%n"}, "docIdFormat cannot use '%n'"),
        ({"idField": "a", "docIdFormat": "%s%"}, "docIdFormat cannot use '%'"),
        ({"idField": "a", "docIdFormat": "%s-%s"}, "docIdFormat uses value 2, but the id has 1"),
        ({"idField": "a", "docIdFormat": "{a}"}, "docIdFormat has no %s"),
        ({"idfeld": "a"}, "did you mean 'idField'"),
    ],
)
def test_bad_options_are_refused_at_validation(millrace, options, message):
    config = millrace.config(file_connector("absent", fileHandlers={"csv": options}))
    assert message in millrace.call("validate", config, code=1).stderr
