"""What one process costs: wall time, CPU time and peak memory."""

import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


class BenchError(Exception):
    """The benchmark cannot go on, or its figures would not be honest."""


@dataclass(frozen=True)
class Cost:
    wall: float  # seconds
    cpu: float  # seconds, user and system
    peak_mb: float
    server_cpu: float = 0  # seconds that the backend used meanwhile


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(
        wall=statistics.median(cost.wall for cost in costs),
        cpu=statistics.median(cost.cpu for cost in costs),
        peak_mb=statistics.median(cost.peak_mb for cost in costs),
        server_cpu=statistics.median(cost.server_cpu for cost in costs),
    )


def on_one_core(action: Callable[[], Cost]) -> Cost:
    """Given more, one worker has the help of another core for reading and writing."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        return action()
    finally:
        os.sched_setaffinity(0, cores)


def compare_workers(cost: Callable[[int], Cost], runs: int) -> list[Cost]:
    """With one worker, two, and one on one core: in turn, so that a slow spell falls on all."""
    rounds = [(cost(1), cost(2), on_one_core(lambda: cost(1))) for _ in range(runs)]
    return [median(costs) for costs in zip(*rounds, strict=True)]


def find_program(name: str) -> str:
    """An absolute path, since commands run in another directory."""
    path = shutil.which(name)
    if path is None:
        raise BenchError(f"cannot find the program {name}")
    return os.path.abspath(path)


def peer_command() -> list[str] | None:
    words = shlex.split(os.environ.get("LUCILLE", ""))
    return [find_program(words[0]), *words[1:]] if words else None


def failure(command: Sequence[str], problem: str, output: str) -> BenchError:
    tail = "\n".join(output.splitlines()[-30:])
    return BenchError(f"{shlex.join(command)}: {problem}\n{tail}")


def measure(command: Sequence[str], cwd: Path, env: Mapping[str, str]) -> tuple[Cost, str]:
    """Runs a command that must succeed; returns its cost and all that it printed.

    A child's ru_maxrss starts at its parent's size, so the peak comes from GNU time, a tiny
    parent. Its clocks tick in hundredths of a second, too coarse for start-up, so times are
    taken here; they include the millisecond or so that GNU time itself takes.
    """
    with tempfile.NamedTemporaryFile() as peak_kib, tempfile.TemporaryFile() as log:
        timed = [find_program("time"), "--format=%M", f"--output={peak_kib.name}", *command]
        start = time.perf_counter()
        child = subprocess.Popen(
            timed, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read().decode(errors="replace")
        if child.returncode != 0:
            raise failure(command, f"exit status {child.returncode}", output)
        peak_mb = int(peak_kib.read()) * 1024 / 1e6
    return Cost(wall, usage.ru_utime + usage.ru_stime, peak_mb), output
