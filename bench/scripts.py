#!/usr/bin/env python3
"""Times the script stages on a small script, with one worker and two, and prints a Markdown table.

The method is that of stages.py. Lucille gets fewer documents, since it is far slower here, and its
rate is taken after a warm-up.
"""

import os
import sys

import stage_inputs as inputs
from makers import write
from measure import BenchError
from report import machine, table
from stage_trials import Trial

from stages import Bench, Case, parse_args

SIZE = "doc.size = {}\ndoc.out = doc['Brand Name'].{}() + '-' + doc.id"
EXPRESSION = "$merge([$, {'size': $length(text), 'out': $uppercase(`Brand Name`) & '-' & id}])"
FUNCTION = """def process_document(doc):
    doc['size'] = len(doc['text'])
    doc['out'] = doc['Brand Name'].upper() + '-' + doc['id']
    return doc
"""
SHAPES = inputs.SHAPES[:2]
SHARES = [1, 2]  # of each shape's documents, for millrace


def inline(script: str) -> str:
    return f'script: """{script}"""'


# With the documents that Lucille gets, of either shape.
TRIALS = {
    Trial("ApplyJSONata", f'expression: """{EXPRESSION}"""'): 40000,
    Trial("ApplyJavascript", inline(SIZE.format("doc.text.length", "toUpperCase"))): 30000,
    Trial("EmbeddedPython", inline(SIZE.format("len(doc.text)", "upper"))): 15000,
    Trial("ExternalPython", 'scriptPath: "python/small.py"'): 5000,
}


def peer_rates(bench: Bench, trial: Trial) -> list[float]:
    cases = [bench.case(trial, shape, round(TRIALS[trial] * bench.scale)) for shape in SHAPES]
    times = bench.time_peer(cases, cases[:1], 1)
    return [case.docs / times[case] for case in cases if case in times]


def rate_on_one_core(bench: Bench, case: Case) -> float:
    """Given more, one worker has the help of another core for reading and writing."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        return case.docs / bench.time_millrace(case, 1)
    finally:
        os.sched_setaffinity(0, cores)


def row(bench: Bench, case: Case, peer_rate: list[float]) -> list[str]:
    one, two = (case.docs / bench.time_millrace(case, threads) for threads in (1, 2))
    peer = [cell for rate in peer_rate for cell in (f"{rate:,.0f}", f"{one / rate:.1f}x")]
    confined = rate_on_one_core(bench, case)
    ours = [f"{one:,.0f}", f"{two:,.0f}", f"{two / one:.2f}x", f"{two / confined:.2f}x"]
    return [case.trial.stage, case.shape, *ours, *(peer or ["-", "-"])]


def main() -> None:
    args = parse_args(__doc__, [trial.stage for trial in TRIALS])
    trials = [trial for trial in TRIALS if trial.stage in args.only]
    try:
        bench = Bench(args)
        (bench.folder / "python").mkdir(exist_ok=True)
        write(bench.folder / "python" / "small.py", [FUNCTION])
        rows = []
        for trial in trials:
            rates = peer_rates(bench, trial)
            for n, shape in enumerate(SHAPES):
                case = bench.case(trial, shape, round(shape.docs * SHARES[n] * bench.scale))
                rows.append(row(bench, case, rates[n : n + 1]))
        head = ["Stage", "Documents", "One worker", "Two workers", "Two over one"]
        head += ["Over one on one core", "Lucille, one worker", "Ratio"]
        print(f"{machine()}. Documents a second.\n\n{table(head, rows, 2)}")
    except BenchError as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
