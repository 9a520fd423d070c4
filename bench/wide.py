#!/usr/bin/env python3
"""Times millrace on the wide workloads, large and small, through each interface; prints Markdown.

To compare it with Lucille, set LUCILLE as for run.py. With --growth it times millrace alone: on ten
times the input, and with one worker against two.
"""

import argparse
import json
import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from backends import started
from chart import chart
from makers import write
from measure import BenchError, Cost, compare_workers, find_program, median, peer_command
from report import WORKER_HEADINGS, input_cell, machine, seconds, table, worker_cells
from rest import time_rest
from run import prepare_jobs, program_parser
from trials import Job, run, run_millrace, time_millrace, time_peer_once
from wide_workloads import WIDE

RUNS = 3
SEED = 23  # Not that of the other benchmarks.
SMALL = 0.01
GROWTH = 10
GOAL = 5


@dataclass(frozen=True)
class Timing:
    job: Job
    command_line: Cost
    library: Cost
    rest: float
    peer: float | None

    @property
    def ratio(self) -> float:
        return (self.peer or 0) / self.command_line.wall

    @property
    def least_ratio(self) -> float:
        return (self.peer or 0) / max(self.command_line.wall, self.library.wall, self.rest)


def peer_seconds(job: Job, reuse: bool) -> float | None:
    path = job.folder / "lucille.json"
    kept: dict[str, float] = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    key = f"{job.workload.name} {job.size}"
    if reuse and key in kept:
        return kept[key]
    if peer := peer_command():
        kept[key] = time_peer_once(job, peer).wall
        write(path, [json.dumps(kept, indent=1)])
        return kept[key]
    return None


def time_interfaces(job: Job, millrace: str, reuse_peer: bool) -> Timing:
    build = Path(millrace).parent
    with started(job.workload.server, build, job.folder) as backend:
        job = replace(job, backend=backend)
        return Timing(
            job,
            time_millrace(job, millrace, RUNS),
            median([run_millrace(job, str(build / "embedder")) for _ in range(RUNS)]),
            time_rest(job, millrace, RUNS),
            peer_seconds(job, reuse_peer),
        )


def timing_row(large: Timing, small: Timing) -> list[str]:
    ours = large.command_line
    row = [f"`{large.job.workload.name}`", input_cell(large.job), f"{ours.peak_mb:,.0f}"]
    row += map(seconds, (ours.wall, large.library.wall, large.rest))
    if not (large.peer and small.peer):
        return [*row, "-", "-", "-", "-"]
    ratios = (large.ratio, large.least_ratio, small.least_ratio)
    return [*row, seconds(large.peer), *(f"{ratio:.1f}x" for ratio in ratios)]


def compare(args: argparse.Namespace, jobs: Sequence[Job], millrace: str) -> str:
    small = prepare_jobs(args.data / "small", args.seed, args.scale * SMALL, args.only)
    timings = [
        [time_interfaces(job, millrace, args.reuse_peer) for job in sizes]
        for sizes in zip(jobs, small, strict=True)
    ]
    timings.sort(key=lambda sizes: sizes[0].ratio)
    if args.chart:
        ratios = {large.job.workload.name: large.ratio for large, _ in timings if large.peer}
        title = "Lucille's wall time over millrace's, on the wide workloads"
        args.chart.write_text(chart(title, ratios, GOAL), encoding="utf-8")
    head = ["Workload", "Input", "Peak MB", "Command line, s", "C API, s", "REST, s", "Lucille, s"]
    head += ["Ratio", "By the slowest interface", "The same, on a hundredth"]
    return table(head, [timing_row(*sizes) for sizes in timings], 2)


def multiplied(job: Job) -> Job:
    """Its input many times over, as links in a folder."""
    source = job.folder / "data" / job.workload.path
    workload = replace(job.workload, name="multiplied", path="multiplied")
    folder = source.with_name(workload.path)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for n in range(GROWTH):
        for path in source.iterdir() if source.is_dir() else [source]:
            os.link(path, folder / f"{n}-{path.name}")
    grown = replace(job, workload=workload, docs=GROWTH * job.docs)
    write(Path(grown.config), [workload.config()])
    return grown


def growth_row(job: Job, millrace: str) -> list[str]:
    with started(job.workload.server, Path(millrace).parent, job.folder) as backend:
        job = replace(job, backend=backend)

        def cost(workers: int) -> Cost:
            return run(job, [millrace, "run", job.config], {"WORKER_THREADS": str(workers)})

        one, two, confined = compare_workers(cost, RUNS)
        grown = run_millrace(multiplied(job), millrace)
    return [
        f"`{job.workload.name}`",
        f"{grown.wall / two.wall:.1f}x",
        f"{two.peak_mb:,.0f} to {grown.peak_mb:,.0f}",
        *worker_cells(one, two, confined),
    ]


def growth(jobs: Sequence[Job], millrace: str) -> str:
    head = ["Workload", "Time for ten times the input", "Peak MB", *WORKER_HEADINGS]
    return table(head, [growth_row(job, millrace) for job in jobs], 1)


def main() -> None:
    parser = program_parser(__doc__, WIDE, SEED)
    parser.add_argument("--growth", action="store_true")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="write the ratios as SVG")
    parser.add_argument(
        "--reuse-peer", action="store_true", help="keep Lucille's times from the last run in DIR"
    )
    args = parser.parse_args()
    try:
        millrace = find_program(args.millrace)
        jobs = prepare_jobs(args.data / "large", args.seed, args.scale, args.only)
        figures = growth(jobs, millrace) if args.growth else compare(args, jobs, millrace)
        print(f"{machine()}. Seed {args.seed}, scale {args.scale:g}.\n\n{figures}")
    except BenchError as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
