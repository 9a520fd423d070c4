#!/usr/bin/env python3
"""Times Miller, rsyslog and opensearch-py beside millrace, on work that they share."""

import csv
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from backends import started
from makers import write
from measure import BenchError, find_program, measure
from report import input_cell, machine, seconds, table
from run import prepare_jobs, program_parser
from trials import Job, measure_with_backend, time_millrace
from wide import RUNS, SEED

RSYSLOG = """
global(workDirectory="{folder}" maxMessageSize="64k")
module(load="imfile")
module(load="mmjsonparse")
module(load="omelasticsearch")
template(name="line" type="string" string="%rawmsg%")
template(name="id" type="string" string="%$!id%")
ruleset(name="ship" queue.type="FixedArray" queue.size="50000" queue.dequeueBatchSize="1000"
        queue.workerThreads="2" queue.timeoutEnqueue="60000") {{
    {parse}
    action(type="omelasticsearch" server="{url}" searchIndex="bench" searchType="" template="line"
           bulkmode="on" {keys})
}}
input(type="imfile" file="{path}" tag="t" ruleset="ship")
"""
LONGEST_WAIT = 120  # seconds
# What each workload's stages and columns do.
VERBS = {
    "foreign-escaped": ["--ijsonl", "--ocsv", "cut", "-o", "-f", "title,body"],
    "real-csv": [
        *("--csv", "--infer-none", "put"),
        "$name = capitalize(tolower(${Organization Name}));"
        r'$country = regextract_or_else(strip(${Organization Address}), " [A-Z]{2} [-\w ]*$", "")',
        *("then", "cut", "-o", "-f", "Assignment,name,country"),
    ],
}


def input_of(job: Job) -> Path:
    return job.folder / "data" / job.workload.path


def miller(job: Job, python: str) -> float:
    out = job.out / "miller.csv"
    command = ["sh", "-c", 'exec "$@" >"$0"', str(out), find_program("mlr")]
    cost, _ = measure([*command, *VERBS[job.workload.name], str(input_of(job))], job.folder, {})
    with out.open(encoding="utf-8", newline="") as file:
        if (rows := sum(1 for _ in csv.reader(file)) - 1) != job.docs:
            raise BenchError(f"Miller wrote {rows} of {job.docs} rows")
    return cost.wall


def script(job: Job, python: str) -> float:
    assert job.backend
    command = [python, str(Path(__file__).resolve().with_name("peer_bulk.py"))]
    command += [str(input_of(job)), job.backend.url]
    return measure_with_backend(job, job.backend, command, {})[0].wall


def rsyslog(job: Job, parse: str, keys: str) -> float:
    """It never ends, so it is timed until the backend has every document."""
    assert job.backend and job.backend.take_count
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "rsyslog.conf")
        places = {"folder": folder, "url": job.backend.url, "path": input_of(job)}
        write(config, [RSYSLOG.format(parse=parse, keys=keys, **places)])
        start, count = time.perf_counter(), 0
        command = ["/usr/sbin/rsyslogd", "-n", "-iNONE", "-f", str(config)]
        with subprocess.Popen(command, env={}) as daemon:
            try:
                while (count := count + job.backend.take_count()) < job.docs:
                    if daemon.poll() is not None or time.perf_counter() > start + LONGEST_WAIT:
                        raise BenchError(f"rsyslog sent {count} of {job.docs} docs")
                    time.sleep(0.02)
                return time.perf_counter() - start
            finally:
                daemon.kill()


def rsyslog_with_ids(job: Job, python: str) -> float:
    return rsyslog(job, 'action(type="mmjsonparse" cookie="")', 'bulkid="id" dynbulkid="on"')


def rsyslog_unread(job: Job, python: str) -> float:
    return rsyslog(job, "", "")


Peer = Callable[[Job, str], float]
SHIPPERS: dict[str, Peer] = {
    "opensearch-py": script,
    "rsyslog": rsyslog_with_ids,
    "rsyslog, without parsing or ids": rsyslog_unread,
}
PEERS = {"bulk-null": SHIPPERS, "vectors-bulk": SHIPPERS}
PEERS |= {name: {"Miller": miller} for name in VERBS}


def rows(job: Job, millrace: str, python: str) -> list[list[str]]:
    with started(job.workload.server, Path(millrace).parent, job.folder) as backend:
        job = replace(job, backend=backend)
        ours = time_millrace(job, millrace, RUNS).wall
        theirs = {name: peer(job, python) for name, peer in PEERS[job.workload.name].items()}
    head = [f"`{job.workload.name}`", input_cell(job)]
    return [
        [*head, name, seconds(wall), seconds(ours), f"{wall / ours:.1f}x"]
        for name, wall in theirs.items()
    ]


def main() -> None:
    parser = program_parser(__doc__, PEERS, SEED)
    parser.add_argument("--python", required=True, help="an interpreter that has opensearch-py")
    args = parser.parse_args()
    try:
        millrace, python = find_program(args.millrace), find_program(args.python)
        jobs = prepare_jobs(args.data / "peers", args.seed, args.scale, args.only)
        body = [row for job in jobs for row in rows(job, millrace, python)]
    except BenchError as error:
        sys.exit(f"bench: {error}")
    head = ["Workload", "Input", "Peer", "Its wall s", "millrace", "Ratio"]
    print(f"{machine()}. Seed {args.seed}, scale {args.scale:g}.\n\n{table(head, body, 3)}")


if __name__ == "__main__":
    main()
