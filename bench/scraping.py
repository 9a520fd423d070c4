#!/usr/bin/env python3
"""What scraping /metrics costs a run that keeps every core busy."""

import argparse
import contextlib
import json
import re
import statistics
import subprocess
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from measure import BenchError

SCRAPE_PERIOD = 1.0
STAGES = [{"class": "AddRandomInt", "fieldName": f"n{n}"} for n in range(10)]
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextlib.contextmanager
def started(program: Path, connector: object, *flags: str) -> Iterator[subprocess.Popen[str]]:
    with tempfile.TemporaryDirectory() as folder:
        config = {"connectors": [connector], "stages": STAGES, "indexer": {"type": "Nop"}}
        Path(folder, "job.conf").write_text(json.dumps(config))
        command = [str(program), "run", "job.conf", *flags]
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as run:
            try:
                yield run
            finally:
                run.kill()


def metrics_url(run: subprocess.Popen[str]) -> str:
    assert run.stderr
    found = re.search(r"http://\S+", line := run.stderr.readline())
    if not found:
        raise BenchError(f"the run has no metrics port: {line}")
    return found[0]


def scrape(url: str) -> str:
    with LOOPBACK.open(url) as reply:
        return str(reply.read().decode())


def keep_scraping(url: str) -> None:
    with contextlib.suppress(OSError):  # The run has ended.
        while scrape(url):
            time.sleep(SCRAPE_PERIOD)


def wall_time(program: Path, documents: int, is_scraped: bool) -> float:
    start = time.perf_counter()
    flags = ["--metrics-port=0"] if is_scraped else []
    with started(program, {"class": "SequenceConnector", "numDocs": documents}, *flags) as run:
        if is_scraped:
            threading.Thread(target=keep_scraping, args=[metrics_url(run)]).start()
        if run.wait() != 0:
            raise BenchError(f"the run ended with status {run.returncode}")
        return time.perf_counter() - start


def cpu_for_one_scrape(program: Path, scrapes: int = 2000) -> float:
    """By the process's own clock, while its connector sleeps."""
    asleep = {"class": "SleepConnector", "duration": 600_000}
    with started(program, asleep, "--metrics-port=0") as run:
        url = metrics_url(run)
        time.sleep(0.2)
        pattern = re.compile(r"^millrace_cpu_seconds_total (\S+)", re.MULTILINE)
        spent = [float(pattern.findall(scrape(url))[0]) for _ in range(scrapes + 1)]
    return (spent[-1] - spent[0]) / scrapes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millrace", type=Path, default=Path("build/millrace"))
    parser.add_argument("--documents", type=int, default=15_000_000)
    parser.add_argument("--rounds", type=int, default=11)
    args = parser.parse_args()
    program = args.millrace.resolve()
    times: dict[bool, list[float]] = {False: [], True: []}
    for turn in range(2 * args.rounds):
        is_scraped = turn % 4 in (1, 2)  # Each goes first as often as the other.
        times[is_scraped].append(wall_time(program, args.documents, is_scraped))
    changes = [scraped / plain - 1 for plain, scraped in zip(*times.values(), strict=True)]
    low, middle, high = statistics.quantiles(changes)
    print(f"A plain run: {statistics.median(times[False]):.2f} s")
    print(f"Scraped every {SCRAPE_PERIOD} s: {middle:+.1%} (quartiles {low:+.1%} and {high:+.1%})")
    print(f"One scrape: {cpu_for_one_scrape(program) * 1e6:.0f} µs of CPU")


if __name__ == "__main__":
    main()
