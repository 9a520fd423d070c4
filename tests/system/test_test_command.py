"""`millrace test`."""

import json
from xml.etree import ElementTree

import pytest
from harness import PROBES, ROOT

STAGES = [
    {"class": "ProbeStage", "failOn": ["bad"], "name": "check"},
    {"class": "DropDocument", "conditions": [{"fields": ["spam"]}]},
    {"class": "ProbeBatchStage", "size": 2, "concurrency": 2},
    {"class": "SetStaticValues", "staticValues": {"o": {"n": [1, 2.5]}}},
]
GOOD = {"batched": [True], "o": {"n": [1.0, 2.5]}}


def run_tests(millrace, *tests, code=0, stages=STAGES, arguments=(), **settings):
    config = {"stages": stages, "tests": [{"name": "case", **test} for test in tests]}
    millrace.write("t.conf", json.dumps(config | PROBES | settings))
    return millrace.call("test", "t.conf", *arguments, code=code)


@pytest.mark.threaded
def test_a_case_passes_on_its_documents_drops_and_failures(millrace):
    case = {
        "input": [{"id": "a", "t": 1}, {"id": "s", "spam": 1}, {"id": "bad"}, {"id": "b"}],
        "expect": [{"id": "a", **GOOD}, {**GOOD, "id": "b"}],
        "dropped": ["s"],
        "failed": {"bad": "stage 'check': told to fail"},
        "ignoreFields": ["t"],
    }
    result = run_tests(
        millrace, case, case, indexer={"type": "CSV"}, csv={"path": "o", "columns": ["id"]}
    )
    assert result.stdout == "ok   t.conf: case\n" * 2 + "2 passed, 0 failed\n"
    assert [path.name for path in millrace.folder.iterdir()] == ["t.conf"]


@pytest.mark.parametrize(
    ("case", "lines"),
    [
        (
            {
                "input": [{"id": "a", "x": "1", "y": 1}],
                "expect": [{"id": "a", "batched": True, "x": 1, "z": None, "o": {"n": [1, 3]}}],
            },
            [
                "a: batched is [true], expected true",
                'a: x is "1", expected 1',
                "a: z is missing, expected null",
                "a: o.n[1] is 2.5, expected 3",
                "a: y is 1, expected no such field",
            ],
        ),
        (
            {
                "input": [{"id": "a"}, {"id": "b"}],
                "expect": [{"id": "b", **GOOD}, {"id": "a", **GOOD}],
            },
            ["b: came after 'a', expected before it"],
        ),
        (
            {"input": [{"id": "a", "___skipped": True}], "dropped": ["a"], "failed": {"a": "x"}},
            [
                'a: was not expected: {"id":"a","___skipped":true}',
                "a: was not dropped",
                "a: did not fail",
            ],
        ),
        (
            {"input": [{"id": "s", "spam": 1}, {"id": "bad"}], "expect": [{"id": "s"}]},
            ["s: was dropped", "bad: failed: stage 'check': told to fail", "s: did not come out"],
        ),
        (
            {"input": [{"id": "bad"}], "failed": {"bad": "timed out"}},
            ["""bad: failed with "stage 'check': told to fail", expected "timed out\""""],
        ),
    ],
)
def test_each_difference_is_named(millrace, case, lines):
    output = run_tests(millrace, case, code=1).stdout.splitlines()
    assert output == [
        "FAIL t.conf: case",
        *(f"       {line}" for line in lines),
        "0 passed, 1 failed",
    ]


def test_attached_children_are_compared_as_the_pipeline_left_them(millrace):
    doc = {"id": "a", "children": 1, "___children": [{"id": "c"}]}
    run_tests(millrace, {"input": [doc], "expect": [doc]}, stages=[])


def test_a_bad_record_of_a_childs_file_fails_alone(millrace):
    millrace.write("in.jsonl", '{"id":"a"}\n{oops}\n{"id":"b"}\n')
    parent = {"id": "1", "file_path": "in.jsonl"}
    case = {
        "input": [parent],
        "expect": [{"id": "a"}, {"id": "b"}, parent],
        "failed": {"in.jsonl:2": "invalid JSON"},
    }
    run_tests(millrace, case, stages=[{"class": "ApplyFileHandlers", "fileHandlers": {"json": {}}}])


def test_junit_xml_has_every_config_and_keeps_text_as_text(millrace):
    millrace.write("none.conf", "connectors: []")
    cases = [
        {"input": [{"id": "a"}], "expect": [{"id": "a"}]},
        {"name": '<b> & "c"', "input": [{"id": "]]>"}]},
    ]
    run_tests(millrace, *cases, code=1, stages=[], arguments=("none.conf", "--junit", "out.xml"))
    suites = ElementTree.parse(millrace.folder / "out.xml").getroot()
    assert [(s.get("name"), s.get("tests"), s.get("failures")) for s in suites] == [
        ("t.conf", "2", "1"),
        ("none.conf", "1", "1"),
    ]
    assert [(case.get("name"), case.findtext("failure")) for case in suites.iter("testcase")] == [
        ("case", None),
        ('<b> & "c"', ']]>: was not expected: {"id":"]]>"}\n'),
        ("the config", "it declares no tests\n"),
    ]


@pytest.mark.parametrize(
    ("case", "text"),
    [
        ({"input": [{"id": 1}]}, "item 1 of 'tests[0].input': a document needs an 'id'"),
        ({"input": [{"id": "a"}]}, "'tests[0].pipeline' is required"),
        ({"input": [{"id": "a"}], "pipeline": "secnd"}, "did you mean 'second'?"),
        ({"input": [{"id": "a"}], "failed": {"a": ""}}, "give a part of the error that 'a'"),
    ],
)
def test_a_faulty_case_is_a_config_error(millrace, case, text):
    pipelines = [{"name": "first"}, {"name": "second"}]
    assert text in run_tests(millrace, case, code=1, pipelines=pipelines).stdout


def test_a_fatal_error_fails_its_case_alone(millrace):
    cases = [{"input": [{"id": i}], "expect": [{"id": i}]} for i in "ab"]
    result = run_tests(millrace, *cases, code=1, stages=[{"class": "ProbeStage", "abortOn": ["a"]}])
    assert "told to abort\nok   t.conf: case\n1 passed, 1 failed" in result.stdout


def test_a_config_of_tests_alone_cannot_be_run(millrace):
    run_tests(millrace, {"input": [{"id": "a"}], "expect": [{"id": "a"}]}, stages=[])
    assert "the config has no connectors" in millrace.call("run", "t.conf", code=1).stderr


def test_the_demos_own_test_passes(millrace):
    assert millrace.call("test", ROOT / "examples/demo/demo.conf").stdout.endswith(
        "1 passed, 0 failed\n"
    )
