#!/usr/bin/env python3
"""Times each stage alone between a JSON Lines file and no backend, and prints a Markdown table.

millrace is timed as a whole process. Lucille, if LUCILLE names it, gets the advantage: one JVM runs
all the trials, warmed up, and each counts without the time of a connector that has one document.
Both must also give the same documents.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import stage_inputs as inputs
from corpus import Corpus, Source
from lookup_server import lookup_server
from makers import brand_dictionary, dumps, write
from measure import BenchError, Cost, failure, find_program, measure, peer_command
from report import machine, table
from stage_trials import CPU_BOUND, LOOKUPS, Trial

RUNS = 3
SAMPLE_DOCS = 200  # to warm up with, and to compare
LOOKUP_DOCS = 2000
LOOKUP_PEER_THREADS = 4  # the most that the other benchmarks try
PEER_CLOCK_TICK = 0.01
PACKAGE = "com.kmwllc.lucille"


@dataclass(frozen=True)
class Case:
    trial: Trial
    shape: str
    path: str
    docs: int
    printed_to: str | None = None

    def connector(self, name: str) -> str:
        kind = f'class: "{PACKAGE}.connector.JSONConnector"'
        return f'{{ name: {name}, pipeline: {name}, {kind}, jsonPath: "{self.path}" }}'

    def pipeline(self, name: str) -> str:
        stages = [(self.trial.stage, self.trial.options)]
        if self.printed_to:
            keys = f'shouldLog: false, appendThreadName: false, outputFile: "{self.printed_to}"'
            stages.append(("Print", keys))
        blocks = [f'{{ class: "{PACKAGE}.stage.{stage}"\n{keys} }}' for stage, keys in stages]
        return f"{{ name: {name}, stages: [{', '.join(blocks)}] }}"


class Bench:
    def __init__(self, args: argparse.Namespace) -> None:
        self.folder: Path = args.data.resolve()
        self.seed: int = args.seed
        self.scale: float = args.scale
        self.millrace = [find_program(args.millrace), "run"]
        self.peer = peer_command()
        self.env = os.environ | {"no_proxy": "*"}
        self.corpus = Corpus(self.seed)
        for name in ("data", "stages"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        write(self.folder / "data" / "brands.dict", brand_dictionary(self.corpus))
        inputs.write_named_files(Source(self.corpus, self.seed, "files"), self.folder)

    def case(self, trial: Trial, shape: inputs.Shape, docs: int) -> Case:
        """Writes its input, unless an earlier run has."""
        name = f"{trial.kind.__name__}-{inputs.SHAPES.index(shape)}-{docs}-{self.seed}"
        path = self.folder / "stages" / f"{name}.jsonl"
        if not path.exists():
            source = Source(self.corpus, self.seed, name)
            write(path.with_suffix(".new"), inputs.lines(source, trial.kind, shape, docs))
            path.with_suffix(".new").replace(path)
        return Case(trial, shape.name, str(path), docs)

    def cases(self, trials: Sequence[Trial], docs: int | None = None) -> list[Case]:
        return [
            self.case(trial, shape, docs or max(1, round(shape.docs * trial.share * self.scale)))
            for trial in trials
            for shape in inputs.SHAPES
            if not (shape.non_ascii and trial.kind in inputs.ALWAYS_ASCII)
        ]

    def run(
        self, program: Sequence[str], cases: Sequence[Case], threads: int
    ) -> tuple[Cost, list[float]]:
        """The cost of one process that runs the cases in turn, and what it says each took."""
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "out").mkdir()
        config = self.folder / "stages.conf"
        config.write_text(
            f"connectors: [{', '.join(case.connector(f'c{n}') for n, case in enumerate(cases))}]\n"
            f"pipelines: [{', '.join(case.pipeline(f'c{n}') for n, case in enumerate(cases))}]\n"
            f'indexer {{ class: "{PACKAGE}.indexer.NopIndexer", batchSize: 1000 }}\n'
            f"worker.threads: {threads}\n",
            encoding="utf-8",
        )
        cost, output = measure([*program, str(config)], self.folder, self.env)
        times = re.findall(
            r"(?m)^c\d+: complete\. \d+ docs succeeded\. 0 docs failed.*Time: ([\d.]+)", output
        )
        if len(times) != len(cases):
            raise failure(program, "some documents failed", output)
        return cost, [float(time) for time in times]

    def time_millrace(self, case: Case, threads: int = 2) -> float:
        return statistics.median(
            self.run(self.millrace, [case], threads)[0].wall for _ in range(RUNS)
        )

    def time_peer(
        self, cases: Sequence[Case], warm_up: Sequence[Case], threads: int
    ) -> dict[Case, float]:
        cases = [case for case in cases if case.trial.peer_is_timed]
        if not self.peer or not cases:
            return {}
        idle = [self.case(Trial("SkipDocument"), inputs.SHAPES[0], 1)] * RUNS
        first = [case for case in warm_up if case.trial.peer_is_timed] + idle
        times = self.run(self.peer, first + cases, threads)[1]
        overhead = statistics.median(times[len(first) - RUNS : len(first)])
        net = [max(time - overhead, PEER_CLOCK_TICK) for time in times[len(first) :]]
        return dict(zip(cases, net, strict=True))

    def documents(self, program: Sequence[str], cases: Sequence[Case]) -> list[list[object]]:
        printing = [replace(case, printed_to=f"out/{n}.jsonl") for n, case in enumerate(cases)]
        self.run(program, printing, 1)
        paths = [self.folder / "out" / f"{n}.jsonl" for n in range(len(cases))]
        # Only the first lines, since Lucille does not always write the last.
        heads = [p.read_bytes().splitlines()[:SAMPLE_DOCS] if p.exists() else [] for p in paths]
        return [[json.loads(line) | {"run_id": ""} for line in head] for head in heads]

    def compare(self, trials: Sequence[Trial]) -> None:
        cases = self.cases([t for t in trials if t.is_comparable], SAMPLE_DOCS)
        if not self.peer or not cases:
            return
        results = zip(
            cases,
            self.documents(self.millrace, cases),
            self.documents(self.peer, cases),
            strict=True,
        )
        if differing := [
            f"{c.trial.stage} ({c.shape})" for c, ours, theirs in results if ours != theirs
        ]:
            raise BenchError(f"the documents differ from Lucille's: {'; '.join(differing)}")
        print(f"stages: the documents are equal in {len(cases)} cases", file=sys.stderr)

    def time_cpu_bound(self, trials: Sequence[Trial]) -> str:
        cases = self.cases(trials)
        os.sync()
        ours = {case: self.time_millrace(case) for case in cases}
        theirs = self.time_peer(cases, cases[:1] + self.cases(trials, SAMPLE_DOCS)[::4], 2)
        return render(ours, theirs)

    def time_lookups(self, trials: Sequence[Trial]) -> str:
        with lookup_server() as url:
            self.env["SERVER_URL"] = url
            path = self.folder / "stages" / "urls.jsonl"
            write(
                path,
                (dumps({"id": str(n), "url": f"{url}/{n}"}) + "\n" for n in range(LOOKUP_DOCS)),
            )
            cases = [Case(trial, "20 ms away", str(path), LOOKUP_DOCS) for trial in trials]
            ours = {case: self.time_millrace(case) for case in cases}
            return render(ours, self.time_peer(cases, [], LOOKUP_PEER_THREADS))


def render(ours: dict[Case, float], theirs: dict[Case, float]) -> str:
    """Thousands of documents a second, and the ratio to Lucille."""
    ratios = {case: time / ours[case] for case, time in theirs.items()}
    shapes = list(dict.fromkeys(case.shape for case in ours))
    rows: dict[str, list[str]] = {}
    for case, time in ours.items():
        row = rows.setdefault(case.trial.stage, ["-"] * len(shapes))
        ratio = f" ({ratios[case]:.1f}x)" if case in ratios else ""
        row[shapes.index(case.shape)] = f"{case.docs / time / 1000:,.1f}{ratio}"
    text = table(["Stage", *shapes], [[stage, *row] for stage, row in rows.items()], 1)
    if ratios:
        mean, least = statistics.geometric_mean(ratios.values()), min(ratios.values())
        text += f"\n\nGeometric mean {mean:.1f}x; least {least:.1f}x."
    return text


def parse_args(description: str, names: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--millrace", required=True, metavar="PROGRAM")
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="default 1")
    parser.add_argument("--scale", type=float, default=1.0, metavar="F", help="default 1")
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="STAGE")
    return parser.parse_args()


def main() -> None:
    args = parse_args(__doc__, [trial.stage for trial in CPU_BOUND + LOOKUPS])
    cpu_bound, lookups = (
        [t for t in trials if t.stage in args.only] for trials in (CPU_BOUND, LOOKUPS)
    )
    try:
        bench = Bench(args)
        print(f"{machine()}. Thousands of documents a second, and the ratio to Lucille.")
        if cpu_bound:
            print(f"\n{bench.time_cpu_bound(cpu_bound)}", flush=True)
        if lookups:
            print(f"\n{bench.time_lookups(lookups)}", flush=True)
        bench.compare(cpu_bound)
    except BenchError as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
