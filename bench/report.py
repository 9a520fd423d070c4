"""The results as Markdown."""

import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from measure import Cost
from trials import Job
from workloads import PEAK_TARGET_MB, Server

HEADINGS = ["Workload", "Input", "millrace: wall s", "CPU s", "peak MB"]
PEER_HEADINGS = ["Lucille: wall s", "CPU s", "peak MB", "Ratio", "Target", "Met"]
WORKER_HEADINGS = ["Two over one", "Cores that one keeps busy", "Two over one on one core"]


@dataclass(frozen=True)
class Result:
    job: Job
    millrace: Cost
    peer: Cost | None


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text(encoding="utf-8")
    match = re.search(r"^model name\s*: (.+)", cpuinfo, re.MULTILINE)
    model = match[1] if match else platform.machine()  # ARM kernels name no model
    return f"{model}, {len(os.sched_getaffinity(0))} cores"


def seconds(value: float) -> str:
    return f"{value:.3f}" if value < 1 else f"{value:.2f}"


def cost_cells(cost: Cost) -> list[str]:
    return [seconds(cost.wall), seconds(cost.cpu), f"{cost.peak_mb:,.0f}"]


def worker_cells(one: Cost, two: Cost, confined: Cost) -> list[str]:
    return [
        f"{one.wall / two.wall:.2f}x",
        f"{one.cpu / one.wall:.2f}",
        f"{confined.wall / two.wall:.2f}x",
    ]


def verdict_cells(millrace: Cost, peer: Cost, target: int | None) -> list[str]:
    ratio = peer.wall / millrace.wall
    if target is None:
        return [f"{ratio:.1f}x", "-", "-"]
    checks = {"speed": ratio >= target, "memory": millrace.peak_mb <= PEAK_TARGET_MB}
    missed = ", ".join(name for name, met in checks.items() if not met)
    return [
        f"{ratio:.1f}x",
        f"{target}x, {PEAK_TARGET_MB} MB",
        f"no: {missed}" if missed else "yes",
    ]


def input_cell(job: Job) -> str:
    size = f"{job.size / 1e6:,.0f} MB" if job.size >= 1e6 else f"{job.size / 1e3:.0f} kB"
    return f"{job.docs:,} docs, {size}"


def cells(result: Result) -> list[str]:
    job = result.job
    row = [f"`{job.workload.name}`", input_cell(job), *cost_cells(result.millrace)]
    if result.peer:
        row += cost_cells(result.peer)
        row += verdict_cells(result.millrace, result.peer, job.workload.target)
    return row


def server_note(result: Result) -> str:
    cost = result.millrace
    share = cost.cpu / cost.server_cpu
    return f"\n\nOpenSearch used {cost.server_cpu:.1f} s of CPU; millrace used {share:.1%} of that."


def table(headings: list[str], rows: list[list[str]], text_columns: int) -> str:
    rule = ["---"] * text_columns + ["---:"] * (len(headings) - text_columns)
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *rows])


def render(results: Sequence[Result], seed: int, scale: float) -> str:
    headings = HEADINGS + (PEER_HEADINGS if any(result.peer for result in results) else [])
    figures = table(headings, [cells(result) for result in results], 2)
    return f"{machine()}. Seed {seed}, scale {scale:g}.\n\n{figures}" + "".join(
        server_note(result) for result in results if result.job.workload.server is Server.OPENSEARCH
    )
