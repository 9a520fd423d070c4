"""ApplyJSONata's limits. tests/unit/formats/test_jsonata.c tests the language itself."""

import pytest

DOUBLED = "$reduce([1..80], function($v, $n) { {'l': $v, 'r': $v} }, 0)"
DEEP = "$reduce([1..200000], function($v, $n) { {'k': $v} }, 0)"
LOOP = "($f := function($n) { $f($n) }; $f(0))"
RECURSION = "($f := function($n) { 1 + $f($n) }; $f(0))"
QUICK = {"timeout": "30 ms", "maxMemory": "2GiB"}
SMALL = {"maxMemory": "4MiB"}


def stage(expression, **options):
    return {"class": "ApplyJSONata", "source": "a", "expression": expression, **options}


@pytest.mark.parametrize(
    ("expression", "options", "cause"),
    [
        (LOOP, QUICK, "longer than timeout (30 ms)"),
        (LOOP, SMALL, "more than maxMemory"),
        (RECURSION, {}, "nested"),
        (RECURSION, {"maxDepth": 50}, "deeper than maxDepth (50)"),
        (RECURSION, {"maxDepth": 10**9}, "too deeply for the stack"),
        (f"{DOUBLED} = {DOUBLED}", QUICK, "longer than timeout"),
        (DOUBLED, SMALL, "larger than maxMemory"),
        (f"$string({DOUBLED})", SMALL, "more than maxMemory"),
        (DEEP, {}, "deeper than limits.maxDepth"),
        (f"$string({DEEP})", {}, "too deeply for the stack"),
        ("$pad('', 1e15)", {}, "more than maxMemory"),
        ("$reduce([1..80], function($s, $n) { $s & $s }, 'x')", SMALL, "more than maxMemory"),
        ("$reduce([1..80], function($a, $n) { $append($a, $a) })", SMALL, "more than maxMemory"),
        ("$formatInteger(1e30, 'I')", SMALL, "more than maxMemory"),
        ("$contains($pad('', 60, 'a') & '!', /^(a|aa)+$/)", {}, "backtracks too much"),
        ("$eval($pad('', 5000, '('))", {}, "nested more than 1000 deep"),
    ],
)
def test_a_runaway_fails_only_its_document(millrace, expression, options, cause):
    source = millrace.documents({"id": str(n), "a": n} for n in range(3))
    result = millrace.run(source, [stage(f"$ = 1 ? ({expression}) : 'fine'", **options)], code=3)
    assert [(doc["id"], doc["a"]) for doc in result.docs] == [("0", "fine"), ("2", "fine")]
    [letter] = result.failures
    assert "U1001 at line 1" in letter["error"]
    assert cause in letter["error"]


def test_memory_is_given_back_after_each_document(millrace):
    source = millrace.documents({"id": str(n), "a": n} for n in range(100))
    config = millrace.config(source, [stage("$sum([1..300000])")], worker={"threads": 1})
    result, megabytes = millrace.peak_megabytes("run", config)
    assert len(result.docs) == 100
    assert megabytes < 64


def test_validate_reports_a_syntax_error_with_its_line(millrace):
    config = millrace.config(millrace.documents([]), [stage("{\n 'a': 1\n 'b': 2\n}")])
    assert (
        "S0202 at line 3, column 2: expected '}'"
        in millrace.call("validate", config, code=1).stderr
    )


def test_bytes_are_base64_and_floats_are_their_digits(millrace):
    millrace.write("files/a.bin", b"\xff\x00a")
    source = {"class": "FileConnector", "paths": ["files"]}
    stages = [
        {"class": "SetStaticValues", "staticValues": {"v": "[0.1]"}},
        {"class": "ParseFloats", "field": "v"},
        {"class": "ApplyJSONata", "expression": "$ ~> |$|{'a': file_content & (v[0] = 0.1)}|"},
    ]
    assert millrace.run(source, stages).docs[0]["a"] == "/wBhtrue"
