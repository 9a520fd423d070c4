"""Reading JSON and JSON Lines files."""

import json
import random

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

LAYOUTS = {
    "lines": lambda docs: "".join(json.dumps(doc) + "\n" for doc in docs),
    "windows": lambda docs: "\ufeff" + "\r\n".join(json.dumps(d, ensure_ascii=False) for d in docs),
    "old mac": lambda docs: "\r".join(map(json.dumps, docs)) + "\n",
    "blank lines": lambda docs: "\n" + "".join(f" {json.dumps(doc)} \n\t\n" for doc in docs),
    "commas": lambda docs: "".join(json.dumps(doc) + ",\n" for doc in docs),
    "joined": lambda docs: "".join(map(json.dumps, docs)),
    "pairs": lambda docs: "".join(json.dumps(d) + " \n"[i % 2] for i, d in enumerate(docs)),
    "pretty": lambda docs: "\n".join(json.dumps(doc, indent=2) for doc in docs),
    "flush left": lambda docs: "\n".join(json.dumps(doc, indent=0) for doc in docs),
    "comma first": lambda docs: "\n".join(json.dumps(d, separators=("\n,", ":")) for d in docs),
    "array": lambda docs: json.dumps(docs, ensure_ascii=False),
    "pretty array": lambda docs: json.dumps(docs, indent="\t"),
    "flush array": lambda docs: json.dumps(docs, indent=0),
    "array a line": lambda docs: "".join(json.dumps([doc]) + "\n" for doc in docs),
}
SMALL_LIMIT = {"limits": {"maxRecordBytes": 2000}}


def random_value(rng, depth):
    kind = rng.randrange(6 if depth else 4)
    if kind == 4:
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    if kind == 5:
        return {random_text(rng, 6): random_value(rng, depth - 1) for _ in range(rng.randrange(4))}
    scalars = [random_text(rng, 90), rng.getrandbits(70), rng.random(), None, True]
    return scalars[0] if kind else rng.choice(scalars)


@pytest.mark.threaded
@pytest.mark.parametrize("layout", LAYOUTS)
def test_whatever_python_writes_is_read_back(millrace, layout):
    rng = random.Random(layout)
    groups = [
        [{"id": f"{n}-{i}", "v": random_value(rng, 3), "w": {"x": i}} for i in range(count)]
        for n, count in enumerate([0, 1, 2, 1500, 40])
    ]
    files = {f"{n}.json": LAYOUTS[layout](docs) for n, docs in enumerate(groups)}
    assert len(files["4.json"]) < SMALL_FILE < READ_SIZE < len(files["3.json"])
    assert without(read_folder(millrace, files).docs) == [doc for docs in groups for doc in docs]


def test_json_test_suite(millrace):
    cases = sorted(conformance("json").glob("y_*.json"))
    texts = [b'{"id":"%s","v":%s}\n' % (case.stem.encode(), case.read_bytes()) for case in cases]
    assert len(cases) == 72
    result = read(millrace, "a.jsonl", b"".join(texts))
    assert without(result.docs) == [json.loads(text) for text in texts]


def test_records_and_lines_are_right_across_the_edge_of_a_read(millrace):
    head = '{"id":"pad","t":"'
    tail = '"}\r\n{"id":"a","t":"\\\\\\"}"}\r\n{"id":\r\n{"id":"b"}\r\nx'
    files = {
        f"{shift:02}.json": head + "x" * (READ_SIZE - len(head) - shift) + tail
        for shift in range(len(tail) + 1)
    }
    result = read_folder(millrace, files, code=3)
    assert result.ids == ["pad", "a", "b"] * len(files)
    assert_failures(result, [(3, "expected"), (5, "expected an object")] * len(files))


def test_numbers_keep_their_digits(millrace):
    result = read(millrace, "a.json", '{"id":"a","n":9007199254740993,"x":1.10}')
    assert '"n":9007199254740993,"x":1.10' in result.stdout


@pytest.mark.parametrize("place", [0, 1, 3], ids=["first", "middle", "last"])
def test_a_line_cut_anywhere_fails_alone(millrace, place):
    line = '{"id": "x", "a": [{"id": "y"}, 1], "b": {"c": "d\\"}"}, "e": null}'
    good = ['{"id":"a"}', '{"id":"b","o":{}}', '{"id":"c"}']
    files = {
        f"{cut:02}.jsonl": "\n".join([*good[:place], line[:cut], *good[place:]])
        for cut in range(1, len(line))
    }
    result = read_folder(millrace, files, code=3)
    assert result.ids == ["a", "b", "c"] * len(files)
    assert [(failure["line"], failure["record"]) for failure in result.failures] == [
        (place + 1, line[:cut].rstrip()) for cut in range(1, len(line))
    ]


def test_a_pretty_element_cut_at_any_line_fails_alone(millrace):
    lines = json.dumps(
        [{"id": name, "a": [{"id": "y"}, {}], "o": {"p": 1}} for name in "axbc"], indent=2
    ).split("\n")
    size = (len(lines) - 2) // 4
    files = {
        f"{kept:02}.json": "\n".join(lines[: 1 + size + kept] + lines[1 + 2 * size :])
        for kept in range(1, size)
    }
    result = read_folder(millrace, files, code=3)
    assert result.ids == ["a", "b", "c"] * len(files)
    assert_failures(result, [(size + 2, "invalid JSON")] * len(files))


A, B = '{"id":"a"}', '{"id":"b"}'
NOT_OBJECT = "expected an object"
BAD_RECORDS = {
    "text after an object": (f"{A} oops\n{B}\n", [(1, NOT_OBJECT)]),
    "extra brace": (f"{A}}}\n{B}\n", [(1, NOT_OBJECT)]),
    "bad object among others on a line": (
        f"{A}{{oops}}{{}}\n{B}\n",
        [(1, "expected"), (1, "no id")],
    ),
    "start of a line lost": (f'{A}\n"o":{{"id":"x"}}}}\n{B}\n', [(2, NOT_OBJECT)]),
    "other values": (f'{A}\n[1,2]\n"x"\nnull\n{B}\n', [(n, NOT_OBJECT) for n in (2, 3, 4)]),
    "comment": (f"// {{\n{A}\n{B}", [(1, NOT_OBJECT)]),
    "two cut lines": (f'{{"a":[\n{{"a":[\n{A}\n{B}', [(1, "expected"), (2, "expected")]),
    "line break in a string": (f'{A}\n{{"id":"x\ny"}}\n{B}', [(2, "JSON")]),
    "cut pretty object": (f'{{\n  "o": [\n    {{"id":"x"}}\n{A}\n{B}', [(1, "expected")]),
    "cut element": (f'[\n  {A},\n  {{"id":"x\n  {B}\n]', [(3, "JSON")]),
    "element without its brace": (f'[\n{{"id":"x",\n{A},\n{B}\n]', [(2, "expected")]),
    "other elements": (f'[1,{A},"{{,",\n[{A}],{B},null]', [(n, NOT_OBJECT) for n in (1, 1, 2, 2)]),
    "array cut between elements": (f"[{A},\n{B},\n", [(3, "the file ends inside its array")]),
    "array cut in an element": (f'[{A},\n{B},\n{{"id"', [(3, "expected")]),
    "no id": (f'{A}\n{{"ID":"x"}}\n{B}', [(2, "'id' is missing or blank; set idField")]),
    "empty id": (f'{A}\n{{"id":""}}\n{{"id":null}}\n{B}', [(2, "no id"), (3, "no id")]),
    "odd ids": (f'{A}\n{{"id":1.5}}\n{{"id":[]}}\n{B}', [(2, "whole number"), (3, "is a list")]),
    "not utf-8": (f'{A}\n{{"id":"caf\udce9"}}\n{B}', [(2, "set encoding")]),
    "not utf-8 beside a record": (f'{A}{{"id":"\udce9"}}\n{B}', [(1, "set encoding")]),
    "too deep": (f'{A}\n{{"a":{"[" * 5000}{"]" * 5000}}}\n{B}', [(2, "limits.maxDepth")]),
}


@pytest.mark.parametrize(("text", "failures"), BAD_RECORDS.values(), ids=BAD_RECORDS)
def test_a_bad_record_fails_alone(millrace, text, failures):
    result = read(millrace, "a.json", text.encode(errors="surrogateescape"), code=3)
    assert result.ids == ["a", "b"]
    assert_failures(result, failures)


def sized(name, size, indent=None):
    empty = json.dumps({"id": name, "t": ""}, indent=indent)
    return json.dumps({"id": name, "t": "}" * (size - len(empty))}, indent=indent)


GOOD_LINES = f"{B}\n" * 300
LONG_RECORDS = {
    "line": (f"{sized('a', 2000)}\n{sized('x', 2001)}\n7\n{GOOD_LINES}", 3),
    "several reads": (f"{A}\n{sized('x', 3 * READ_SIZE, 1)}\n7\n{GOOD_LINES}", 6),
    "element": (f"[{A},\n{sized('x', 3 * READ_SIZE)},7,{GOOD_LINES}]", 2),
    "cut line": (f"{A}\n{sized('x', 3 * READ_SIZE)[:-9]}\n{B}7\n{GOOD_LINES[len(B) :]}", 3),
    "not json": (f"{A}\n{'x' * 3 * READ_SIZE}\n7\n{GOOD_LINES}", 3),
}


@pytest.mark.parametrize(("text", "next_line"), LONG_RECORDS.values(), ids=LONG_RECORDS)
def test_a_record_over_the_limit_fails_alone(millrace, text, next_line):
    result = read(millrace, "a.json", text, code=3, settings=SMALL_LIMIT)
    assert result.ids == ["a"] + ["b"] * 300
    assert_failures(result, [(2, "limits.maxRecordBytes (2000 bytes)"), (next_line, NOT_OBJECT)])


def test_a_large_array_on_one_line_streams(millrace):
    millrace.write("a.json", "[" + ",".join([sized("a", 500)] * 160000) + "]")
    connector = {"class": "JSONConnector", "jsonPath": "a.json"}
    config = millrace.config(connector, jsonl={"path": "/dev/null"})
    result, megabytes = millrace.peak_megabytes("run", config)
    assert result.counts == (160000, 0, 0)
    assert megabytes < 64


def test_every_line_may_open_an_array(millrace):
    """Scanning to the end of the file from each line would not finish."""
    result = read(millrace, "a.json", f'{{"{"x" * 200}":[\n' * 30000, code=3)
    assert result.counts == (0, 30000, 0)


@pytest.mark.parametrize(
    ("record", "options", "expected"),
    [
        ('{"n":1,"id":"a"}', {"docIdPrefix": "p-"}, {"n": 1, "id": "p-a"}),
        ('{"id":-12}', {}, {"id": "-12"}),
        ('{"id":123456789012345678901234}', {}, {"id": "123456789012345678901234"}),
        ('{"id":"x","id":"\\u00e9"}', {}, {"id": "é"}),
        ('{"id":"x","k":7}', {"idField": "k"}, {"id": "7", "k": 7}),
        ('{"k":true,"o":{}}', {"idFields": ["k", "o", "z"]}, {"k": True, "o": {}, "id": "true__"}),
        ('{"k":"a"}', {"idField": "k", "docIdFormat": "<%s>"}, {"k": "a", "id": "<a>"}),
        ('{"id":"a","b":1,"c":2}', {"blacklist": ["b"]}, {"id": "a", "c": 2}),
        (
            '{"id":"a","b":1,"c":2,"d":3,"___children":[{"id":"c"}]}',
            {"whitelist": ["id", "b", "c"], "blacklist": ["b"]},
            {"id": "a", "c": 2},
        ),
        ('{"id":"é"}'.encode("utf-16"), {"encoding": "utf-16"}, {"id": "é"}),
    ],
)
def test_ids_and_filters(millrace, record, options, expected):
    [doc] = without(read(millrace, "a.json", record, **options).docs)
    assert list(doc.items()) == list(expected.items())


def test_a_record_with_none_of_its_id_fields_fails(millrace):
    result = read(millrace, "a.json", '{"id":"x","a":null}', code=3, idFields=["a", "b"])
    assert_failures(result, [(1, "'a' and the other idFields are missing or blank")])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"blacklist": ["id"]}, "the blacklist would remove 'id', which makes the id"),
        ({"idFields": ["a", "b"], "whitelist": ["a"]}, "the whitelist would remove 'b'"),
    ],
)
def test_a_filter_may_not_remove_the_id(millrace, options, message):
    config = millrace.config(file_connector("absent", fileHandlers={"json": options}))
    assert message in millrace.call("validate", config, code=1).stderr


@pytest.mark.parametrize("layout", LAYOUTS)
def test_joined_files_may_each_have_a_byte_order_mark(millrace, layout):
    text = "".join("\ufeff" + LAYOUTS[layout]([{"id": a}, {"id": b}]) for a, b in ["12", "34"])
    assert read(millrace, "a.json", text).ids == ["1", "2", "3", "4"]


def test_utf16_without_the_setting_fails_once(millrace):
    result = read(millrace, "a.json", ('{"id":"1"}\r\n' * 9).encode("utf-16"), code=3)
    assert_failures(result, [(None, "is UTF-16 text; set encoding to utf-16")])
