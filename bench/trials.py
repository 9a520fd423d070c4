"""How each program is run on a workload, and how its work is checked."""

import filecmp
import os
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from backends import Backend
from measure import BenchError, Cost, failure, measure, median
from workloads import CONFIG_VARIABLES, Workload

PEER_THREADS = (1, 2, 4)
PEER_BATCH_SIZE = 1000


@dataclass(frozen=True)
class Job:
    """A workload whose data is in place."""

    workload: Workload
    folder: Path
    docs: int
    size: int  # bytes
    backend: Backend | None = None

    @property
    def config(self) -> str:
        return str(self.folder / f"{self.workload.name}.conf")

    @property
    def out(self) -> Path:
        return self.folder / "out"


def empty_out(job: Job) -> None:
    """Otherwise a run would pay for truncating the previous run's output."""
    shutil.rmtree(job.out, ignore_errors=True)
    job.out.mkdir()


def check_arrivals(job: Job, command: Sequence[str], output: str) -> None:
    if job.backend and job.backend.take_count and (count := job.backend.take_count()) != job.docs:
        raise failure(command, f"the backend has {count} of {job.docs} docs", output)


def measure_with_backend(
    job: Job, backend: Backend, command: Sequence[str], env: dict[str, str]
) -> tuple[Cost, str]:
    before = backend.cpu_seconds()
    env = env | {"BACKEND_URL": backend.url, "BACKEND_PASSWORD": backend.password, "no_proxy": "*"}
    env |= {"AWS_ENDPOINT_URL_S3": backend.url, "AWS_EC2_METADATA_DISABLED": "true"}
    cost, output = measure(command, job.folder, env)
    cost = replace(cost, server_cpu=backend.cpu_seconds() - before)
    check_arrivals(job, command, output)
    return cost, output


def run(job: Job, command: Sequence[str], settings: dict[str, str] | None = None) -> Cost:
    """One run, which counts only if every document succeeded."""
    empty_out(job)
    env = {name: value for name, value in os.environ.items() if name not in CONFIG_VARIABLES}
    env |= settings or {}
    if job.backend:
        cost, output = measure_with_backend(job, job.backend, command, env)
    else:
        cost, output = measure(command, job.folder, env)
    check_counts(job, command, output)
    return cost


def check_counts(job: Job, command: Sequence[str], output: str) -> None:
    counts = re.findall(r": complete\. (\d+) docs succeeded", output)
    if job.workload.emits:  # how many children there are depends on the program
        counts = re.findall(r"[1-9]\d* docs succeeded\. 0 docs failed\. (\d+) docs dropped", output)
    if counts != [str(job.docs)]:
        reported = " and ".join(counts) or "none"
        raise failure(command, f"{job.docs} docs should succeed, {reported} reported", output)


def run_millrace(job: Job, millrace: str, *options: str) -> Cost:
    return run(job, [millrace, "run", job.config, *options])


def run_peer(job: Job, peer: Sequence[str], threads: int, parallel_gc: bool = False) -> Cost:
    settings = {"WORKER_THREADS": str(threads), "BATCH_SIZE": str(PEER_BATCH_SIZE)}
    if parallel_gc:
        inherited = os.environ.get("JAVA_TOOL_OPTIONS", "")
        settings["JAVA_TOOL_OPTIONS"] = f"{inherited} -XX:+UseParallelGC".strip()
    return run(job, [*peer, job.config], settings)


def note(job: Job, text: str) -> None:
    print(f"{job.workload.name}: {text}", file=sys.stderr)


def time_millrace(job: Job, millrace: str, runs: int) -> Cost:
    # Warms the page cache and, by more runs, a server's compiler; for the peer too.
    for _ in range(3 if job.backend else 1):
        run_millrace(job, millrace)
    costs = [run_millrace(job, millrace) for _ in range(runs)]
    note(job, "millrace " + ", ".join(f"{cost.wall:.3f} s" for cost in costs))
    return median(costs)


def time_peer(job: Job, peer: Sequence[str], runs: int) -> Cost:
    """The peer at its best: its fastest thread count, and the faster of two collectors."""
    threads = min(PEER_THREADS, key=lambda count: run_peer(job, peer, count).wall)
    usual = median([run_peer(job, peer, threads) for _ in range(runs)])
    parallel = run_peer(job, peer, threads, parallel_gc=True)
    note(job, f"Lucille {usual.wall:.3f} s, ParallelGC {parallel.wall:.3f} s, workers: {threads}")
    return replace(usual, wall=min(usual.wall, parallel.wall))


def time_peer_once(job: Job, peer: Sequence[str]) -> Cost:
    """With the settings that most often suit it: a worker for each core, and ParallelGC."""
    cost = run_peer(job, peer, threads=2, parallel_gc=True)
    note(job, f"Lucille {cost.wall:.3f} s")
    return cost


def compare_outputs(job: Job, millrace: str, peer: Sequence[str]) -> None:
    """Both programs must write the same bytes, if the workload writes any."""
    name = job.workload.csv_output
    if name is None:
        return
    run_peer(job, peer, threads=1)  # with more, its rows come in any order
    expected = (job.out / name).replace(job.folder / f"lucille-{name}")
    run_millrace(job, millrace, "-Dcsv.escapeFormulas=false")  # Lucille never escapes them
    actual = (job.out / name).replace(job.folder / f"millrace-{name}")
    if not filecmp.cmp(expected, actual, shallow=False):
        raise BenchError(f"the outputs differ: {expected} {actual}")
    expected.unlink()
    actual.unlink()
    note(job, "the outputs are equal")
