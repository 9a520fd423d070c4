"""Runs the millrace program as a user would, in a scratch folder."""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MILLRACE_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "millrace"
SHARED = ROOT.parent / "shared"
# Sanitizers inflate memory, so tests of memory limits skip themselves under one.
SANITIZED = bool(os.environ.get("MILLRACE_SANITIZED"))
TO_STDOUT = {"indexer": {"type": "JSONL"}, "jsonl": {"path": "-"}}
PROBES = {"plugins": [str(BUILD / "tests" / "probes.so")]}


def sequence(count):
    """A connector of documents 0, 1, ..."""
    return {"class": "SequenceConnector", "numDocs": count}


def has_module(name):
    return (BUILD / "modules" / "optional" / f"{name}.so").exists()


def conformance(name):
    """The folder of a public test set; skips the caller when it is absent."""
    folder = SHARED / "conformance" / name
    if not folder.is_dir():
        pytest.skip(f"{folder} is absent", allow_module_level=True)
    return folder


def wait_for(stream, text):
    """Reads lines from a running command up to one that has the text."""
    for line in stream:
        if text in line.decode():
            return
    raise AssertionError(f"the output ended without {text!r}")


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str
    folder: Path

    @property
    def docs(self):
        return json_lines(self.stdout)

    @property
    def ids(self):
        return [doc["id"] for doc in self.docs]

    @property
    def failures(self):
        """The run's dead letters, less the run's id."""
        match = re.search(r"^Failed documents are in (.+)$", self.stderr, re.MULTILINE)
        letters = json_lines((self.folder / match[1]).read_text()) if match else []
        return [{k: v for k, v in letter.items() if k != "runId"} for letter in letters]

    @property
    def events(self):
        """What the probe plugin reported."""
        return re.findall(r"^probe: (.*)$", self.stderr, re.MULTILINE)

    @property
    def counts(self):
        """Succeeded, failed and dropped, summed over the summary's connectors."""
        pattern = r"(\d+) docs succeeded\. (\d+) docs (?:failed|FAILED)\. (\d+) docs dropped"
        rows = re.findall(pattern, self.stderr)
        return tuple(sum(int(row[i]) for row in rows) for i in range(3))


class Millrace:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def call(self, *args, code=0, env=None, under=(), **options):
        """Runs a command and checks its exit status."""
        done = subprocess.run(
            [*under, PROGRAM, *args],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            capture_output=True,
            timeout=300,
            check=False,
            **options,
        )
        result = Result(done.returncode, done.stdout.decode(), done.stderr.decode(), self.folder)
        assert result.code == code, result.stderr or result.stdout
        return result

    @contextmanager
    def started(self, *args):
        """A command that is still running, with pipes for its output; killed on the way out."""
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [PROGRAM, *args], bufsize=0, cwd=self.folder, stdout=pipe, stderr=pipe
        ) as child:
            try:
                yield child
            finally:
                child.kill()

    def finish(self, child, code):
        stdout, stderr = child.communicate(timeout=300)
        result = Result(child.returncode, stdout.decode(), stderr.decode(), self.folder)
        assert result.code == code, result.stderr
        return result

    def config(self, connector, stages=(), **settings):
        """Writes a config of one connector and one pipeline, whose documents go to stdout."""
        config = {
            "connectors": [{"name": "source", "pipeline": "main", **connector}],
            "pipelines": [{"name": "main", "stages": list(stages)}],
            **TO_STDOUT,
            **settings,
        }
        return self.write("job.conf", json.dumps(config, indent=1, ensure_ascii=False)).name

    def run(self, connector, stages=(), code=0, env=None, **settings):
        return self.call("run", self.config(connector, stages, **settings), code=code, env=env)

    def documents(self, docs):
        """A connector that publishes these documents."""
        self.write("docs.jsonl", "".join(json.dumps(doc) + "\n" for doc in docs))
        return {"class": "JSONConnector", "jsonPath": "docs.jsonl"}

    def peak_megabytes(self, *args, code=0):
        """Runs a command; returns its result and the most memory it held."""
        if SANITIZED:
            pytest.skip("sanitizers inflate memory")
        result = self.call(*args, code=code, under=("/usr/bin/time", "-o", "peak", "-f", "%M"))
        return result, int((self.folder / "peak").read_text().split()[-1]) / 1024
