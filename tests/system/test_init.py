"""`init`, by running the configs that it writes."""

import gzip
import io
import json
import os
import tarfile

import documents
import openpyxl
import pytest
from files import assert_failures, read
from harness import json_lines

TO_STDOUT = ("-Dindexer.type=JSONL", "-Djsonl.path=-")


def init_and_run(millrace, files, source=None, *options):
    """Returns the config's text and the result of running it."""
    for name, content in files.items():
        millrace.write(name, content)
    millrace.call("init", source or next(iter(files)), "--output", "job.conf", *options)
    result = millrace.call("run", "job.conf", *TO_STDOUT)
    assert "job.conf:" not in result.stderr
    return (millrace.folder / "job.conf").read_text(), result


def workbook(*rows):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(out)
    return out.getvalue()


def tarred(name, content):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        entry = tarfile.TarInfo(name)
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


CSV = b"sku,title\nA,red shoe\nB,blue hat\n"
LINES = b'{"sku": "A", "title": "red shoe"}\n{"sku": "B", "title": "blue hat"}\n'
XML = b"""<shop>
<item sku="A"><title>red shoe</title></item>
<item sku="B"><title>blue hat</title></item>
</shop>"""
SAMPLES = {
    "a.csv": CSV,
    "semicolons.CSV": b"\xef\xbb\xbfPrices\r\n\r\n" + CSV.replace(b",", b";"),
    "classpath:a!b%20.csv": CSV,
    "a.tsv": CSV.replace(b",", b"\t"),
    "a.psv": CSV.replace(b",", b"|"),
    "a.json": json.dumps(json_lines(LINES.decode()), indent=2),
    "a.jsonl": LINES,
    "a.ndjson": LINES,
    "a.xml": XML,
    "a.xlsx": workbook(["sku", "title"], ["A", "red shoe"], ["B", "blue hat"]),
    "a.csv.gz": gzip.compress(CSV),
    "a.xml.gz": gzip.compress(XML),
    "a.zip": documents.zipped({"d/a.jsonl": LINES, "__MACOSX/d/._a.jsonl": b"\0", "a.png": b""}),
    "a.tgz": tarred("./a.csv", CSV),
    "a.tar.gz": tarred("a.xml", XML),
}


@pytest.mark.parametrize(
    ("folder", "name"),
    [("", name) for name in SAMPLES] + [("in", "semicolons.CSV"), ("in", "a.xml.gz")],
)
def test_each_format_gives_its_records(millrace, name, folder):
    _, result = init_and_run(millrace, {os.path.join(folder, name): SAMPLES[name]}, folder)
    assert [(d["id"], d["title"]) for d in result.docs] == [("A", "red shoe"), ("B", "blue hat")]


def test_the_steps_that_it_prints_lead_to_a_hit(millrace):
    millrace.write("Café Prices.2024.csv", CSV)
    first, *steps = millrace.call("init", "Café Prices.2024.csv").stdout.splitlines()
    assert first == "Wrote cafe-prices.conf. Next:"
    for step in steps:
        result = millrace.call(*step.replace("some words", "hats").split()[1:])
    assert result.stdout.startswith(" 1. B ")


@pytest.mark.parametrize(
    ("name", "content", "ids"),
    [
        ("a.csv", "sku,id\nA,1\nB,2\n", ["1", "2"]),
        ("a.csv", "sku,id\nA,1\nB,1\n", ["A", "B"]),
        ("a.csv", "customerId,order_id\n1,x\n1,y\n", ["x", "y"]),
        ("a.csv", "source_id,n\nx,1\ny,1\n", ["x", "y"]),
        ("a.csv", "id,source_id\n1,x\n1,y\n", ["x", "y"]),
        ("a.csv", "sku,n\nA,1\n,2\n", ["a.csv-1", "a.csv-2"]),
        ("a.csv", "paid,price\nyes,1\nno,2\n", ["a.csv-1", "a.csv-2"]),
        ("a.csv", "sku,n\nA,1\n", ["a.csv-1"]),
        ("a.csv", f"url,n\n{'x' * 600},1\ny,2\n", ["a.csv-1", "a.csv-2"]),
        ("a.json", '[{"id": 1}, {"id": 2}]', ["1", "2"]),
        ("a.json", '[{"id": 1}, {"id": "1"}]', ["a.json-1", "a.json-2"]),
        ("a.json", '{"sku": "A"} {"n": 1}', ["a.json-1", "a.json-2"]),
        ("a.json", '{"id": [1, 2]}\n{"id": {"a": 1}}', ["a.json-1", "a.json-2"]),
        ("a.xml", "<r><a><id>1</id></a><a><id>2</id></a></r>", ["1", "2"]),
        ("a.xml", "<r><a id='1'/><a id='1'/></r>", ["a.xml-1", "a.xml-2"]),
    ],
)
def test_an_id_is_unique_in_the_sample(millrace, name, content, ids):
    assert init_and_run(millrace, {name: content})[1].ids == ids


def test_files_that_number_their_rows_alike_lose_none(millrace):
    files = {"in/a.csv": "id,n\n1,a\n2,b\n", "in/b.csv": "id,n\n1,c\n"}
    docs = init_and_run(millrace, files, "in")[1].docs
    assert [(d["id"], d["source_id"]) for d in docs] == [
        ("a.csv-1", "1"),
        ("a.csv-2", "2"),
        ("b.csv-1", "1"),
    ]


def test_a_sample_that_ends_in_the_first_file_does_not_vouch_for_the_second(millrace):
    millrace.write("in/a.csv", "id\n" + "".join(f"{n}\n" for n in range(100_001)))
    millrace.write("in/b.csv", "id\n1\n")
    config = millrace.call("init", "in", "--output", "-").stdout
    assert "\n    idFromPosition: true\n" in config
    assert 'use idField: "id" instead' in config


def test_ids_from_positions_count_bad_records_too(millrace):
    text = '{"id": 5} {"id": 6, "source_id": 7}\n{"a": }\n{}'
    result = read(millrace, "a.json", text, code=3, idFromPosition=True, docIdPrefix="p")
    assert [(d["id"], d.get("source_id")) for d in result.docs] == [
        ("pa.json-1", 5),
        ("pa.json-2", 7),
        ("pa.json-4", None),
    ]
    assert_failures(result, [(2, "JSON")])
    refused = read(millrace, "a.json", text, code=1, idFromPosition=True, idField="a")
    assert "give idFromPosition or an id field, not both" in refused.stderr


# The values of a field, and the instant that the last should become.
DATES = [
    (["2024-02-01", "", "2024-02-01 13:05"], "2024-02-01T13:05:00Z"),
    (["2024-02-01T13:05:06"], "2024-02-01T13:05:06Z"),
    (["2024/2/1"], "2024-02-01T00:00:00Z"),
    (["13/01/2024", "01/02/2024"], "2024-02-01T00:00:00Z"),
    (["1/13/2024", "1/2/2024 9:05"], "2024-01-02T09:05:00Z"),
    (["13.01.2024", "1.2.2024"], "2024-02-01T00:00:00Z"),
    (["1 January 2024", "1 Feb 2024"], "2024-02-01T00:00:00Z"),
    (["Feb 1, 2024"], "2024-02-01T00:00:00Z"),
    (["01-Feb-2024"], "2024-02-01T00:00:00Z"),
    (
        ["Thu, 1 Feb 2024 01:00:00 GMT", "Thu, 01 Feb 2024 13:00:00 +0100"],
        "2024-02-01T12:00:00Z",
    ),
    (["01/02/2024", "03/04/2024"], None),
    (["13/01/2024", "01/13/2024"], None),
    (["13/01/24"], None),
    (["2024-02-30"], None),
    (["2024-02-01", "soon"], None),
    (["2024-02-01 and later"], None),
    (["2024-02-01T13:05:06+02:00"], None),
]


def test_dates_are_parsed_only_where_the_sample_leaves_no_doubt(millrace):
    cells = [(f"when{n}", text) for n, (written, _) in enumerate(DATES) for text in written]
    lines = "".join(json.dumps({name: text}) + "\n" for name, text in cells)
    last = {}
    for doc in init_and_run(millrace, {"a.jsonl": lines})[1].docs:
        last |= doc
    for n, (written, read_as) in enumerate(DATES):
        assert (last[f"when{n}"], last.get(f"when{n}_utc")) == (written[-1], read_as)


def test_the_stages_that_it_offers_work_once_uncommented(millrace):
    files = {"in/a.csv": "when\n01/02/2024\n", "in/a.xml": XML, "in/a.txt": "Some words."}
    config, _ = init_and_run(millrace, files, "in")
    millrace.write("job.conf", config.replace("# { class", "{ class"))
    row, passage, item, _ = millrace.call("run", "job.conf", *TO_STDOUT).docs
    assert row["when_utc"] == "2024-02-01T00:00:00Z"
    assert passage["text"] == "Some words."
    assert "xml" not in item


@pytest.mark.parametrize(
    ("content", "path", "first"),
    [
        (
            "<rss version='2'><channel><title>T</title><a:link rel='x' xmlns:a='u'/><a:link/>"
            + "<item><title>a</title><category>x</category><category>y</category></item>" * 3
            + "</channel></rss>",
            "/rss/channel/item",
            {"title": "a", "category": ["x", "y"]},
        ),
        (
            "<f xmlns='u' xmlns:dc='v'>"
            + "<e><dc:t>a</dc:t><by><name>N</name></by></e>" * 2
            + "</f>",
            "/f/e",
            {"dc_t": "a", "by_name": "N"},
        ),
        (
            "<book><title>T</title><year>1</year><by n='a'/><by n='b'/></book>",
            "/book",
            {"title": "T", "by_n": ["a", "b"]},
        ),
        ("<all v='1'><one><t>a <b>c</b></t><u>d</u></one></all>", "/all/one", {"t": "a c"}),
        ("<words><w>a</w><w>b</w></words>", "/words/w", {"w": "a"}),
        ("<r>" + f"<a><xml>{'x' * 9999}</xml></a>" * 200 + "</r>", "/r/a", {"xml2": "x" * 9999}),
    ],
    ids=["feed", "namespaces", "one record", "wrapped", "bare text", "longer than is sampled"],
)
def test_the_record_of_an_xml_file_and_its_fields(millrace, content, path, first):
    config, result = init_and_run(millrace, {"a.xml": content})
    assert f'xmlRootPath: "{path}"' in config
    assert {name: result.docs[0].get(name) for name in first} == first


@pytest.mark.parametrize("packed", [False, True])
def test_a_mixed_folder(millrace, packed):
    files = {
        "a.csv": "id,text\n1,row\n2,row\n",
        "a.jsonl": '{"id": 1, "text": "object"}',
        "docs/a.docx": documents.docx(documents.paragraph("word")),
        "docs/a.html": "<title>Page</title><p>html",
        "docs/a.MD": "<b>markdown",
        "docs/~$a.docx": "lock",
        "a.xml": "<a>one</a>",
        "b.xml": "<b>two</b>",
        "photo.jpg": "",
        "LICENSE": "",
    }
    if packed:
        files = {"all.zip": documents.zipped(files)}
    files[".git/a.txt"] = "hidden"
    config, result = init_and_run(millrace, {f"in/{n}": c for n, c in files.items()}, "in")
    texts = sorted(doc["text"].strip() for doc in result.docs)
    assert texts == ["<b>markdown", "html", "object", "one", "row", "row", "two", "word"]
    assert len(set(result.ids)) == len(texts)
    assert not any("file_content" in doc for doc in result.docs)
    assert "# Left out: 2 of the files, by their names (no extension, .jpg)." in config


def test_the_sources_text_stays_text(millrace):
    name = 'a"\\ ${HOME}\nindexer.sendEnabled: false #'
    records = [{f"{name} id": n, name: "2024-02-01", "x" + name: "01/02/2024"} for n in (1, 2)]
    millrace.write(f"{name}/{name}.json", json.dumps(records) + "\n]")
    millrace.write(f"{name}/.{name}/a.json", "{}")
    millrace.write(f"{name}/a.{name}", "")
    millrace.call("init", name, "--output", "job.conf")
    result = millrace.call("run", "job.conf", *TO_STDOUT, code=3)
    assert result.ids == ["1", "2"]
    assert result.docs[0][f"{name}_utc"] == "2024-02-01T00:00:00Z"


def test_it_tells_of_what_failed_and_takes_an_encoding(millrace):
    millrace.write("a.csv", b"sku,n\nA,x\n" + b"B,caf\xe9\n" * 20)
    told = millrace.call("init", "a.csv").stderr
    assert "20 of the sample failed" in told
    assert "a.csv:3" in told
    assert "--encoding" in told
    _, result = init_and_run(millrace, {}, "a.csv", "--encoding", "windows-1252")
    assert result.docs[1]["n"] == "café"


def test_it_tells_of_records_inside_one_json_object(millrace):
    millrace.write("a.json", '{"total": 2, "items": [{"a": 1}, {"a": 2}]}')
    assert 'each item of its list "items"' in millrace.call("init", "a.json").stderr


def test_a_folder_that_holds_the_config_and_its_output_can_be_run_again(millrace):
    millrace.write("a.jsonl", LINES + b"{bad}\n")
    millrace.call("init", ".", "--output", "job.conf")
    for _ in range(2):
        assert millrace.call("run", "job.conf", code=3).counts == (2, 1, 0)


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (["a.csv"], "a.conf already exists; name another file with --output"),
        (["a.csv", "--output", "link"], "link already exists"),
        (["a.csv", "--output", "no/b.conf"], "cannot write no/b.conf: No such file"),
        (["a.csv", "--output", "b.yaml"], "the config is HOCON"),
        (["a.csv", "--encoding", "klingon"], "klingon"),
        (["gone.csv"], "No such file or directory"),
        (["s3://bucket/a.csv"], "init reads only local files"),
        (["empty"], "empty: found no records or documents"),
        (["header.csv"], "header.csv: found no records or documents"),
        (["noise.bin"], "noise.bin: found no records or documents"),
        (["bad.zip"], "could not be opened"),
        (["pipe.csv"], "a pipe or device cannot be sampled"),
    ],
)
def test_a_refusal_writes_nothing(millrace, arguments, text):
    files = {"a.csv": CSV, "a.conf": b"mine", "header.csv": b"a,b\n", "bad.zip": b"PK\3\4"}
    for name, content in (files | {"noise.bin": bytes(range(256))}).items():
        millrace.write(name, content)
    (millrace.folder / "empty").mkdir()
    (millrace.folder / "link").symlink_to("elsewhere")
    os.mkfifo(millrace.folder / "pipe.csv")
    before = set(millrace.folder.iterdir())
    assert text in millrace.call("init", *arguments, code=1).stderr
    assert set(millrace.folder.iterdir()) == before
    assert (millrace.folder / "a.conf").read_text() == "mine"
