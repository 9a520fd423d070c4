"""Runs the cases in stage_cases/<Stage>.json, and each stage over odd documents.

A case has a `name` and the `stage`'s keys, and may have later stages (`then`), `files`, `env` and
`input` documents. It expects either an `error` that ends the run, or the `output` documents (less
`run_id`, fields in order) with any `failures` by id, `warning`, `log` line and files `written`.
It lists the `dropped` ids only when they are not just the missing inputs.
"""

import json
import random
import re
from pathlib import Path

import pytest
from harness import json_lines

CASES = {
    path.stem: json.loads(path.read_text())
    for path in sorted((Path(__file__).parent / "stage_cases").glob("*.json"))
}
ODD_SCALARS = [
    None,
    True,
    0,
    -7,
    2.5,
    2**53 + 1,
    "",
    " ",
    "x",
    "a,b",
    "😀, İ ß",
    "\0\n",
    "20210203",
]


def set_up(millrace, stage, case):
    """Writes the case's files and returns its stages."""
    for name, content in case.get("files", {}).items():
        millrace.write(name, content)
    return [{"class": stage, **case["stage"]}, *case.get("then", [])]


def exactly(docs):
    """A form in which field order and the types of numbers count."""
    return [json.dumps({k: v for k, v in doc.items() if k != "run_id"}) for doc in docs]


@pytest.mark.parametrize(
    ("stage", "case"),
    [
        pytest.param(stage, case, id=f"{stage}: {case['name']}")
        for stage, cases in CASES.items()
        for case in cases
    ],
)
def test_case(millrace, stage, case):
    failures = case.get("failures", {})
    result = millrace.run(
        millrace.documents(case.get("input", [])),
        set_up(millrace, stage, case),
        code=1 if "error" in case else 3 if failures else 0,
        env=case.get("env"),
    )
    assert exactly(result.docs) == exactly(case.get("output", []))
    for key in ("error", "warning", "log"):
        assert case.get(key, "") in result.stderr
    assert ("warning:" in result.stderr) == ("warning" in case)
    assert [letter["id"] for letter in result.failures] == list(failures)
    for letter in result.failures:
        assert failures[letter["id"]] in letter["error"]
    for name, content in case.get("written", {}).items():
        assert (millrace.folder / name).read_text() == content


def declared(case):
    """The case as an item of a config's `tests`."""
    output, failed = case.get("output", []), case.get("failures", {})
    kept = {doc["id"] for doc in output} | failed.keys()
    dropped = case.get("dropped", [doc["id"] for doc in case["input"] if doc["id"] not in kept])
    # Documents are compared before the indexer renames their children and removes marks.
    has_children = any("children" in doc for doc in output)
    output = [{re.sub("^children$", "___children", k): v for k, v in d.items()} for d in output]
    return {key: case[key] for key in ("name", "input")} | {
        "ignoreFields": ["___skipped", *([] if has_children else ["___children"])],
        "expect": output,
        "dropped": dropped,
        "failed": failed,
    }


@pytest.mark.parametrize("stage", CASES)
def test_the_cases_pass_under_millrace_test(millrace, stage):
    for case in CASES[stage]:
        if case.get("input") and "error" not in case:
            config = {"stages": set_up(millrace, stage, case), "tests": [declared(case)]}
            millrace.write("case.json", json.dumps(config))
            millrace.call("test", "case.json", env=case.get("env"))


def odd_value(rng, depth=0):
    kind = rng.randrange(4 if depth < 2 else 2)
    if kind < 2:
        return rng.choice(ODD_SCALARS)
    items = [odd_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return items if kind == 2 else dict(zip("abc", items, strict=False))


# ThreadSanitizer does not see JavaScriptCore's locks, and holds back the signals that it needs.
@pytest.mark.parametrize(
    "stage",
    [pytest.param(s, marks=[pytest.mark.threaded] * (s != "ApplyJavascript")) for s in CASES],
)
def test_odd_documents_never_fail_and_workers_agree(millrace, stage):
    rng = random.Random(stage)
    docs = [
        {"id": str(n), "bystander": [0, odd_value(rng)]}
        | {name: odd_value(rng) for name in rng.sample("abcd", rng.randrange(5))}
        for n in range(300)
    ]
    bystanders = {doc["id"]: doc["bystander"] for doc in docs}
    source = millrace.documents(docs)
    usable = [case for case in CASES[stage] if not case.keys() & {"error", "failures"}]
    for case in usable:
        stages = set_up(millrace, stage, case)
        one, four = (millrace.run(source, stages, worker={"threads": n}) for n in (1, 4))
        assert exactly(one.docs) == exactly(four.docs), case["name"]
        for doc in one.docs:
            assert doc.get("bystander") == bystanders.get(doc["id"]), case["name"]


def test_a_fraction_of_documents_is_dropped(millrace):
    source = millrace.documents({"id": str(n)} for n in range(4000))
    result = millrace.run(source, [{"class": "DropDocument", "percentage": 0.25}])
    assert 2700 < len(result.docs) < 3300  # eleven standard deviations either way


def test_every_term_of_a_large_dictionary_is_found(millrace):
    millrace.write("terms.csv", "".join(f"Term {n},{n}\n" for n in range(50000)))
    stage = {"class": "DictionaryLookup", "source": ["a"], "dest": ["a"], "ignoreCase": True}
    source = millrace.documents([{"id": "1", "a": [f"TERM {n}" for n in range(60000)]}])
    result = millrace.run(source, [{**stage, "dictPath": "terms.csv"}])
    assert result.docs[0]["a"] == [str(n) for n in range(50000)]


@pytest.mark.threaded
def test_print_keeps_whole_lines_from_all_workers_and_connectors(millrace):
    source = millrace.documents({"id": str(n), "text": "x" * n} for n in range(2000))
    connectors = [{"name": name, "pipeline": "main", **source} for name in ("first", "second")]
    stage = {
        "class": "Print",
        "outputFile": "seen.jsonl",
        "shouldLog": False,
        "appendThreadName": False,
    }
    result = millrace.run(source, [stage], connectors=connectors, worker={"threads": 4})
    seen = json_lines((millrace.folder / "seen.jsonl").read_text())
    assert len(seen) == 4000
    assert sorted(exactly(seen)) == sorted(exactly(result.docs))


@pytest.mark.parametrize("command", ["validate", "preview"])
def test_print_writes_only_in_a_run(millrace, command):
    stage = {"class": "Print", "outputFile": "seen.jsonl"}
    millrace.call(command, millrace.config(millrace.documents([{"id": "1"}]), [stage]))
    assert not list(millrace.folder.glob("seen*"))
