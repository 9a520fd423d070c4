"""Runs the fuzz targets: each for a time, on a corpus that is kept, or as a short, seeded test."""

import argparse
import hashlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from seeds import OWN, seeds

TEST_RUNS = 5000
LONGEST_INPUT = {"replies": 2000, "dates": 128, "regex": 100, "search": 64, "lucene": 128}


def fuzz(build, target, corpus, options):
    """Prints a line, or all of the fuzzer's output if it finds a fault."""
    command = [
        # Clang 14's sanitizers need fixed addresses, and so does a run that is to repeat.
        *["setarch", "--addr-no-randomize", build / "tests/fuzz" / f"fuzz_{target}", corpus],
        *[f"-max_len={LONGEST_INPUT.get(target, 300)}", f"-artifact_prefix={build}/{target}-"],
        *["-timeout=60", "-reload=0", "-print_final_stats=1", *options],
    ]
    environment = {
        "G_SLICE": "always-malloc",
        "G_DEBUG": "fatal-criticals",
        "UBSAN_OPTIONS": "print_stacktrace=1",
        "ASAN_OPTIONS": "handle_sigtrap=1:quarantine_size_mb=16:malloc_context_size=8",
        "PATH": os.defpath,
    }
    if target == "yaml":  # libfyaml leaks a little for a string with many escapes.
        environment["ASAN_OPTIONS"] += ":detect_leaks=0"
    before = os.times()
    done = subprocess.run(
        command, env=environment, capture_output=True, text=True, errors="replace"
    )
    seconds = sum(os.times()[2:4]) - sum(before[2:4])
    if done.returncode:
        print(done.stdout + done.stderr[-8000:], file=sys.stderr)
    runs, edges = (
        ["0", *re.findall(pattern, done.stderr)][-1]
        for pattern in (r"executed_units: (\d+)", r"cov: (\d+)")
    )
    outcome = "FAILED" if done.returncode else "passed"
    print(f"{target} {outcome}: {runs} runs, {seconds:.1f} CPU s, {edges} edges", flush=True)
    return done.returncode == 0


def sow(corpus, inputs):
    corpus.mkdir(parents=True, exist_ok=True)
    for data in inputs:
        (corpus / hashlib.sha1(data).hexdigest()).write_bytes(data)
    return corpus


def run(build, target, seconds):
    if seconds:
        corpus = sow(build / "corpus" / target, seeds(target, with_public_sets=True))
        return fuzz(build, target, corpus, [f"-max_total_time={seconds}", "-len_control=0"])
    with tempfile.TemporaryDirectory() as folder:
        corpus = sow(Path(folder), seeds(target, with_public_sets=False))
        runs = TEST_RUNS // 4 if target == "replies" else TEST_RUNS
        # Compared values would bring the clock into the mutations.
        return fuzz(build, target, corpus, ["-seed=1", f"-runs={runs}", "-use_cmp=0"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("targets", nargs="*", default=list(OWN))
    parser.add_argument("--seconds", type=int, help="for each target; without it, the test runs")
    given = parser.parse_args()
    sys.exit(not all([run(given.build, target, given.seconds) for target in given.targets]))
