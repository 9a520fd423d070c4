"""The script stages as processes: limits, crashes, workers and virtualenvs."""

import re
import signal
import sys
import time
import zipfile
from pathlib import Path

import pytest
from harness import SANITIZED, sequence, wait_for


def javascript(script, **keys):
    return {"class": "ApplyJavascript", "script": script, **keys}


def python(script, **keys):
    return {"class": "EmbeddedPython", "script": script, "pythonExecutable": sys.executable, **keys}


def errors(result):
    return {letter["id"]: letter["error"] for letter in result.failures}


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize(
    "stage",
    [
        javascript("while (doc.id == '7') try { for (;;); } catch {}\ndoc.done = true"),
        javascript("(async () => { while (doc.id == '7') await null; doc.done = true })()"),
        python("while doc.id == '7': pass\ndoc.done = True"),
    ],
)
def test_an_endless_loop_fails_only_its_document(millrace, stage):
    result = millrace.run(sequence(20), [stage | {"timeout": 700}], code=3)
    assert errors(result) == {"7": "the script took more than 700 ms (timeout)"}
    assert [doc["id"] for doc in result.docs if doc["done"]] == [
        str(n) for n in range(20) if n != 7
    ]


def test_the_time_limit_is_for_each_document_of_a_batch(millrace):
    script = "import time\nif int(doc.id) >= 40: time.sleep(0.15)"
    result = millrace.run(sequence(50), [python(script, timeout=1000)])
    assert len(result.docs) == 50
    assert "Restarting" not in result.stderr


@pytest.mark.threaded
def test_a_crash_or_an_exit_fails_only_its_document(millrace):
    script = """
import ctypes, os
if doc.id == '100': os._exit(0)
if doc.id == '101': ctypes.string_at(0)
if doc.id == '700': doc.a = len(bytearray(1 << 30))
doc.n = int(doc.id)
"""
    stage = python(script, memoryLimit="256 MiB")
    result = millrace.run(sequence(1000), [stage], code=3, worker={"threads": 2})
    failed = errors(result)
    assert list(failed) == ["100", "101", "700"]
    assert "exited with code 0" in failed["100"]
    assert "was ended by signal 11" in failed["101"]
    assert failed["700"] == "script, line 5: MemoryError: it needed more than memoryLimit"
    assert [doc["n"] for doc in result.docs] == [n for n in range(1000) if str(n) not in failed]


@pytest.mark.skipif(SANITIZED, reason="sanitizers inflate memory")
def test_javascript_that_hoards_memory_fails_only_its_document(millrace):
    script = "const all = [];\nwhile (doc.id == '1') all.push({n: all.length});"
    result = millrace.run(sequence(3), [javascript(script, memoryLimit="32 MiB")], code=3)
    assert errors(result) == {"1": "the script needed more than 33554432 bytes (memoryLimit)"}


@pytest.mark.parametrize(("settings", "count"), [({}, 1), ({"worker": {"threads": 3}}, 3)])
def test_each_worker_has_a_child_that_ends_properly(millrace, settings, count):
    millrace.write(
        "f.py",
        "import glob, os\n"
        "out = open(f'{os.getpid()}.seen', 'w')\n"
        "def process_document(doc):\n"
        "    out.write(doc['id'] + '\\n')\n"
        "    while len(glob.glob('*.seen')) < int(os.environ['COUNT']):\n"
        "        os.sched_yield()\n",
    )
    stage = {"class": "ExternalPython", "scriptPath": "f.py", "pythonExecutable": sys.executable}
    millrace.run(sequence(500), [stage], env={"COUNT": str(count)}, **settings)
    files = list(millrace.folder.glob("*.seen"))
    assert len(files) == count
    assert sorted(int(n) for file in files for n in file.read_text().split()) == list(range(500))
    assert not any(is_running(file.stem) for file in files)


def test_no_child_outlives_millrace(millrace):
    script = (
        "import os\nopen('pid', 'w').write(str(os.getpid()))\nprint('looping')\nwhile True: pass"
    )
    with millrace.started("run", millrace.config(sequence(1), [python(script)])) as run:
        wait_for(run.stderr, "EmbeddedPython: looping")
        run.send_signal(signal.SIGKILL)
    pid = (millrace.folder / "pid").read_text()
    deadline = time.monotonic() + 30
    while is_running(pid):
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("stage", "true"), [(javascript, "true"), (python, "True")], ids=["javascript", "python"]
)
def test_children_can_be_read_and_removed_and_a_document_skipped(millrace, stage, true):
    script = (
        "rawDoc.getChildren().get(0).setField('a', 2)\n"
        "doc.seen = [rawDoc.hasChildren(), rawDoc.getChildren().get(0).getId()]\n"
        f"rawDoc.removeChildren()\nrawDoc.setSkipped({true})\n"
        "doc.then = [rawDoc.hasChildren(), rawDoc.isSkipped(), rawDoc.isDropped()]"
    )
    stages = [
        {"class": "ChunkText", "source": "text"},
        stage(script),
        {"class": "DropDocument"},
    ]
    (doc,) = millrace.run(millrace.documents([{"id": "1", "text": "Hi."}]), stages).docs
    assert (doc["seen"], doc["then"]) == ([True, "1-1"], [False, True, False])
    assert "children" not in doc


@pytest.mark.parametrize("name", ["ApplyJavascript", "EmbeddedPython", "ExternalPython"])
def test_validation_runs_nothing_and_the_script_is_in_the_fingerprint(millrace, name):
    def fingerprint(script):
        millrace.write("script", script)
        config = millrace.config(sequence(1), [{"class": name, "scriptPath": "script"}])
        result = millrace.call("validate", config)
        assert result.stderr == ""
        return re.search(r"fingerprint (\w+)", result.stdout)[1]

    assert fingerprint("print(1)") != fingerprint("print(2)")


def test_requirements_are_installed_once_into_a_cached_virtualenv(millrace, cache_home):
    with zipfile.ZipFile(millrace.folder / "greeter-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("greeter.py", "WORD = 'hello'")
        wheel.writestr(
            "greeter-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: greeter\nVersion: 1"
        )
        wheel.writestr("greeter-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("greeter-1.dist-info/RECORD", "")
    millrace.write("needs.txt", "--no-index\n./greeter-1-py3-none-any.whl\n")
    stage = python("import greeter\ndoc.word = greeter.WORD", requirementsPath="needs.txt")
    config = millrace.config(sequence(1), [stage], worker={"threads": 2})
    millrace.call("validate", config)
    assert not list(cache_home.iterdir())
    first, second = (millrace.call("run", config) for _ in range(2))
    assert first.docs[0]["word"] == second.docs[0]["word"] == "hello"
    assert "Installing needs.txt" in first.stderr
    assert "Installing" not in second.stderr


def test_javascript_gives_the_same_whichever_fields_earlier_documents_used(millrace):
    """Fields that were read lately are fetched ahead, and small writes wait in a buffer."""
    script = """
        const text = doc[doc.wanted]
        for (let i = 0; i < doc.count; i++) doc["f" + i] = text
        doc.big = [doc.count]
        doc.last = doc.count % 2 == 0
        doc.names = Object.keys(doc).length
    """
    texts = ["", "é😀\0", "x" * 600, 'a"b', -(2**53) + 1]
    docs = [
        {"id": str(n), "wanted": "ab"[n % 2], "ab"[n % 2]: texts[n % 5], "count": n % 7 * 150}
        for n in range(300)
    ]
    result = millrace.run(
        millrace.documents(docs), [{"class": "ApplyJavascript", "script": script}]
    )
    for doc, got in zip(docs, result.docs, strict=True):
        expected = doc | {f"f{i}": doc[doc["wanted"]] for i in range(doc["count"])}
        expected |= {"big": [doc["count"]], "last": True, "names": len(expected) + 3}
        assert list(got.items()) == list(expected.items())
