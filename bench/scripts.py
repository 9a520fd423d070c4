#!/usr/bin/env python3
"""Times the script stages on a small script, with one worker and two, and prints a Markdown table.

The method is that of stages.py. Lucille gets fewer documents, since it is far slower here, and its
rate is taken after a warm-up.
"""

import sys

import stage_inputs as inputs
from makers import write
from measure import BenchError, Cost, compare_workers
from report import WORKER_HEADINGS, machine, table, worker_cells
from stage_trials import Trial

from stages import RUNS, Bench, Case, parse_args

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


def row(bench: Bench, case: Case, peer_rate: list[float]) -> list[str]:
    def cost(threads: int) -> Cost:
        return bench.run(bench.millrace, [case], threads)[0]

    one, two, confined = compare_workers(cost, RUNS)
    rate = case.docs / one.wall
    ours = [f"{rate:,.0f}", f"{case.docs / two.wall:,.0f}", *worker_cells(one, two, confined)]
    peer = [cell for theirs in peer_rate for cell in (f"{theirs:,.0f}", f"{rate / theirs:.1f}x")]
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
        head = ["Stage", "Documents", "One worker", "Two workers", *WORKER_HEADINGS]
        head += ["Lucille, one worker", "Ratio"]
        print(f"{machine()}. Documents a second.\n\n{table(head, rows, 2)}")
    except BenchError as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
