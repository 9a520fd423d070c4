#!/usr/bin/env python3
"""Times millrace on the benchmark workloads and prints a Markdown table.

To compare it with Lucille, set LUCILLE to a command that runs Lucille on the
config whose path it is given. Needs Linux and GNU time (Debian's `time`).

Fails if a run fails, loses a document, or writes other bytes than Lucille.
A missed target shows only in the table.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from backends import started
from generate import EVERY_WORKLOAD, data_parser, generate
from measure import BenchError, find_program, peer_command
from report import Result, render
from trials import Job, compare_outputs, time_millrace, time_peer, time_peer_once

MILLRACE_RUNS = 5
PEER_RUNS = 3


def program_parser(*arguments: Any) -> argparse.ArgumentParser:
    """Takes the arguments of `data_parser`."""
    parser = data_parser(*arguments)
    parser.add_argument("--millrace", required=True, metavar="PROGRAM")
    parser.add_argument(
        "--data", type=Path, required=True, metavar="DIR", help="where data is generated and kept"
    )
    return parser


def parse_args() -> argparse.Namespace:
    parser = program_parser(__doc__)
    parser.add_argument("--quick", action="store_true", help="run Lucille only once for each")
    parser.add_argument(
        "--runs",
        type=int,
        metavar="N",
        help=f"timed runs (default {MILLRACE_RUNS} for millrace, {PEER_RUNS} for Lucille)",
    )
    args = parser.parse_args()
    if args.runs is not None and args.runs < 1:
        parser.error("--runs must be at least 1")
    return args


def prepare_jobs(folder: Path, seed: int, scale: float, names: Sequence[str]) -> list[Job]:
    folder = folder.resolve()
    inputs = generate(folder, seed, scale, names)
    os.sync()  # writing fresh data back to disk would slow the first runs
    return [Job(EVERY_WORKLOAD[name], folder, i["docs"], i["bytes"]) for name, i in inputs.items()]


def benchmark(args: argparse.Namespace) -> None:
    millrace, peer = find_program(args.millrace), peer_command()
    jobs = prepare_jobs(args.data, args.seed, args.scale, args.only)
    results = []
    for job in jobs:
        data = job.folder / "data" / job.workload.path
        with started(job.workload.server, Path(millrace).parent, data) as backend:
            served = replace(job, backend=backend)
            ours = time_millrace(served, millrace, args.runs or MILLRACE_RUNS)
            theirs = None
            if peer and job.workload.has_peer:
                theirs = (
                    time_peer_once(served, peer)
                    if args.quick
                    else time_peer(served, peer, args.runs or PEER_RUNS)
                )
        results.append(Result(job, ours, theirs))
    print(render(results, args.seed, args.scale), flush=True)
    # Last, so that a difference does not throw away minutes of measurements.
    if peer:
        for job in jobs:
            compare_outputs(job, millrace, peer)


def main() -> None:
    try:
        benchmark(parse_args())
    except BenchError as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
