"""`millrace replay`."""

import json

import pytest
from harness import PROBES, json_lines, sequence

pytestmark = pytest.mark.threaded


def trail(letter):
    return {"class": "SetStaticValues", "staticValues": {"trail": letter}, "updateMode": "append"}


def stages(first=(), batch=(), last=()):
    return [
        trail("a"),
        {"class": "ProbeStage", "failOn": list(first)},
        {"class": "ProbeBatchStage", "size": 5, "concurrency": 1, "failOn": list(batch)},
        trail("b"),
        {"class": "ProbeStage", "failOn": list(last)},
    ]


def fail_everywhere(millrace, **settings):
    """Dead-letters 0 to 3 at four places, and a line that is no document."""
    connector = millrace.documents({"id": str(i)} for i in range(5))
    with (millrace.folder / "docs.jsonl").open("a") as file:
        file.write("{oops\n")
    settings = {"indexer": {"type": "Probe"}, "probe": {"reject": ["3"]}, **PROBES, **settings}
    settings.setdefault("deadLetter", {"path": "letters.jsonl"})
    result = millrace.run(connector, stages("0", "1", "2"), code=3, **settings)
    assert result.counts == (1, 5, 0)
    return connector, millrace.folder / "letters.jsonl"


def test_each_letter_re_enters_where_it_failed(millrace):
    connector, letters = fail_everywhere(millrace)
    before = letters.read_text()
    result = millrace.call(
        "replay", millrace.config(connector, stages(), **PROBES), letters, code=3
    )
    assert sorted(result.docs, key=lambda doc: doc["id"]) == [
        {"id": i, "trail": ["a", "b"], "batched": [True]} for i in "0123"
    ]
    again = millrace.folder / result.stderr.split("Failed documents are in ")[1].split()[0]
    assert json_lines(again.read_text()) == [x for x in json_lines(before) if "record" in x]
    assert "this record never became a document" in result.stderr
    assert letters.read_text() == before


def test_what_fails_again_can_be_replayed_again(millrace):
    connector, letters = fail_everywhere(millrace)
    letters.write_text(
        "".join(f"{line}\n" for line in letters.read_text().splitlines() if "oops" not in line)
    )
    settings = {"deadLetter": {"path": "./letters.jsonl"}, "jsonl": {"path": "out"}, **PROBES}
    millrace.call(
        "replay", millrace.config(connector, stages(last="012"), **settings), letters, code=3
    )
    assert [letter["id"] for letter in json_lines(letters.read_text())] == ["0", "1", "2"]

    millrace.call("replay", millrace.config(connector, stages(), **settings), letters)
    assert json_lines((millrace.folder / "out").read_text()) == [
        {"id": i, "trail": ["a", "b"], "batched": [True]} for i in "3012"
    ]
    assert list(millrace.folder.glob("letters*")) == []


def test_a_failed_replay_leaves_its_file_whole(millrace):
    connector, letters = fail_everywhere(millrace)
    before = letters.read_text()
    settings = {"deadLetter": {"path": "letters.jsonl"}, "jsonl": {"path": "/dev/full"}, **PROBES}
    millrace.call("replay", millrace.config(connector, stages("0"), **settings), letters, code=1)
    assert letters.read_text() == before
    assert list(millrace.folder.glob("letters*")) == [letters]


def test_letters_go_to_their_own_connectors_pipeline(millrace):
    config = {
        "connectors": [{**sequence(9), "name": name, "pipeline": name} for name in "xy"],
        "pipelines": [{"name": name, "stages": [trail(name)]} for name in "xy"],
        "indexer": {"type": "JSONL"},
        "jsonl": {"path": "-"},
    }
    letter = {"version": 1, "phase": "pipeline", "connector": "x", "document": {"id": "1"}}
    kept = [{"connector": "z"}, {"resumeAt": "gone"}, {"version": 2}]
    lines = [json.dumps(letter | change) for change in [{"connector": "y"}, {}, *kept]]
    millrace.write("job.conf", json.dumps(config))
    millrace.write("letters", "\r\n".join(lines))
    result = millrace.call("replay", "job.conf", "letters", code=3)
    assert [doc["trail"] for doc in result.docs] == ["x", "y"]
    assert result.failures == [letter | change for change in kept]
    for text in ("has no connector 'z'", "resumes at stage 'gone'", "not a dead letter of format"):
        assert text in result.stderr


def test_a_missing_file_is_named(millrace):
    result = millrace.call("replay", millrace.config(sequence(1)), "nothing", code=1)
    assert "cannot read nothing: No such file or directory" in result.stderr


def test_letters_saved_by_a_windows_editor(millrace):
    connector, letters = fail_everywhere(millrace)
    lines = [line for line in letters.read_text().splitlines() if '"document"' in line]
    text = "\r\n\r\n".join(lines)
    config = millrace.config(connector, stages(), deadLetter={"path": "letters.jsonl"}, **PROBES)
    letters.write_text(text, "utf-16")
    assert "save it as UTF-8" in millrace.call("replay", config, letters, code=1).stderr
    assert letters.read_bytes() == text.encode("utf-16")
    letters.write_text(text, "utf-8-sig")
    assert sorted(millrace.call("replay", config, letters).ids) == list("0123")
