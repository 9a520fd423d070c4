#!/usr/bin/env python3
"""Times the Kafka modes on one broker and prints Markdown.

To compare with Lucille, set LUCILLE_MAIN to a command that takes the short name of one of
Lucille's main classes (Runner, Worker, Indexer, WorkerIndexer), a config and that class's
arguments, and ends by replacing itself with the JVM.

A rate runs from the backend's first document to its last, so start-up does not count.
"""

import argparse
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backends import Backend, bulk_sink, test_module
from measure import BenchError, find_program

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "system"))

MODES = {"distributed": ["worker", "indexer"], "hybrid": ["worker-indexer"]}
CLASSES = {"worker": "Worker", "indexer": "Indexer", "worker-indexer": "WorkerIndexer"}
STAGE = "com.kmwllc.lucille.stage."
STAGES = [
    {"class": STAGE + "RenameFields", "fieldMapping": {"name": "title"}},
    {"class": STAGE + "TrimWhitespace", "fields": ["title"]},
]
BATCH_TIMEOUT_MS = 100
PATIENCE_SECONDS = 120


@dataclass(frozen=True)
class Program:
    name: str
    words: list[str]

    def command(self, role: str, pipeline: str) -> list[str]:
        if self.name == "millrace":
            start = ["run", "--mode", "distributed"] if role == "runner" else [role]
            return [*self.words, *start, "job.conf"]
        if role == "runner":
            return [*self.words, "Runner", "job.conf", "-distributed"]
        return [*self.words, CLASSES[role], "job.conf", pipeline]


def write_job(folder: Path, broker: str, backend_url: str) -> str:
    """Returns its pipeline, which is new."""
    name = "bench" + uuid.uuid4().hex[:8]
    connector = {"class": "com.kmwllc.lucille.connector.FileConnector", "name": "files"}
    files = {"pipeline": name, "paths": [str(folder / "docs.jsonl")], "fileHandlers": {"json": {}}}
    config = {
        "connectors": [connector | files],
        "pipelines": [{"name": name, "stages": STAGES}],
        "worker": {"threads": 2},
        "indexer": {"type": "OpenSearch", "batchSize": 1000, "batchTimeout": BATCH_TIMEOUT_MS},
        "opensearch": {"url": backend_url, "index": "bench"},
        "kafka": {
            "bootstrapServers": broker,
            "consumerGroupId": name,
            "maxPollIntervalSecs": 600,
            "maxRequestSize": 250_000_000,
        },
    }
    (folder / "job.conf").write_text(json.dumps(config))
    return name


def write_documents(folder: Path, count: int, size: int) -> None:
    rng = random.Random(1)
    texts = [rng.randbytes(size // 2).hex()[: max(size - 50, 1)] for _ in range(1000)]
    with (folder / "docs.jsonl").open("w") as out:
        for n in range(count):
            out.write(f'{{"id":"doc-{n}","name":" Item {n} ","body":"{texts[n % 1000]}"}}\n')


@contextmanager
def running(command: list[str], folder: Path) -> Iterator[int]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet) as child:
        try:
            yield child.pid
        finally:
            child.kill()


def cpu_seconds(pid: int) -> float:
    return Backend("", pid, None).cpu_seconds()


def peak_mb(pid: int) -> float:
    """0 once it has ended."""
    status = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")
    return int(status[1].split()[0]) * 1024 / 1e6 if len(status) > 1 else 0


def follow(sink: Backend, count: int, pids: dict[str, int], before: dict[str, float]) -> str:
    """The cells of one row."""
    assert sink.take_count
    deadline = time.monotonic() + PATIENCE_SECONDS
    received, first, started = 0, 0, 0.0
    peaks = dict.fromkeys(pids, 0.0)
    while received < count:
        if time.monotonic() > deadline:
            raise BenchError(f"only {received} of {count} documents arrived")
        time.sleep(0.02)
        received += sink.take_count()
        peaks = {role: max(peaks[role], peak_mb(pid)) for role, pid in pids.items()}
        if received and not first:
            first, started = received, time.monotonic()
    rate = (count - first) / (time.monotonic() - started)
    used = {role: cpu_seconds(pid) - before.get(role, 0) for role, pid in pids.items()}
    costs = (f"{role} {seconds / count * 1e6:.1f}" for role, seconds in used.items())
    memory = (f"{role} {peak:.0f}" for role, peak in peaks.items() if role != "broker")
    return f"{rate:,.0f} | {', '.join(costs)} | {', '.join(memory)}"


def time_mode(program: Program, mode: str, count: int, args: argparse.Namespace) -> None:
    sink_program = Path(args.millrace).parent / "bulk_sink"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sink = stack.enter_context(bulk_sink(sink_program, 0))
        write_documents(folder, count, args.size)
        pipeline = write_job(folder, args.broker, sink.url)
        pids = {"broker": args.broker_pid} if args.broker_pid else {}
        for role in [*MODES[mode], "runner"]:
            if role == "runner":
                time.sleep(1.5 if program.name == "millrace" else 8)  # They join their group.
                before = {role: cpu_seconds(pid) for role, pid in pids.items()}
            pids[role] = stack.enter_context(running(program.command(role, pipeline), folder))
        cells = follow(sink, count, pids, before)
    print(f"| {mode} | {program.name} | {count:,} | {cells} |", flush=True)


def time_latency(program: Program, broker: str, seconds: int = 10, rate: int = 1000) -> None:
    sent: dict[str, float] = {}
    delays: list[float] = []

    def note(action: str, meta: dict[str, Any]) -> None:
        delays.append(time.monotonic() - sent[meta["_id"]])

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(test_module("search_stand_in").SearchStandIn())
        server.item_fault = note
        pipeline = write_job(folder, broker, server.url)
        stack.enter_context(running(program.command("worker-indexer", pipeline), folder))
        time.sleep(2)
        properties = {"bootstrap.servers": broker, "linger.ms": 0, "socket.nagle.disable": True}
        producer = test_module("confluent_kafka").Producer(properties)
        for n in range((seconds + 1) * rate):
            sent[str(n)] = time.monotonic()
            producer.produce(f"{pipeline}_source", json.dumps({"id": str(n)}), str(n))
            producer.poll(0)
            time.sleep(1 / rate)
        producer.flush()
        time.sleep(1)
    if len(delays) != len(sent):
        raise BenchError(f"only {len(delays)} of {len(sent)} documents arrived")
    warm = sorted(delays[rate:])
    print(
        f"\nFrom produce to backend, with a batchTimeout of {BATCH_TIMEOUT_MS} ms: median "
        f"{warm[len(warm) // 2] * 1000:.0f} ms, 99th percentile "
        f"{warm[len(warm) * 99 // 100] * 1000:.0f} ms."
    )


def benchmark(args: argparse.Namespace) -> None:
    ours = Program("millrace", [find_program(args.millrace)])
    peer = shlex.split(os.environ.get("LUCILLE_MAIN", ""))
    print("| Mode | Program | Documents | A second | CPU µs a document | Peak MB |")
    print("|---|---|--:|--:|---|---|")
    for mode in MODES:
        if mode in args.only and args.documents:
            time_mode(ours, mode, args.documents, args)
        if mode in args.only and peer:
            time_mode(Program("Lucille", peer), mode, args.peer_documents, args)
    if "latency" in args.only:
        time_latency(ours, args.broker)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = [*MODES, "latency"]
    parser.add_argument("--millrace", required=True, metavar="PROGRAM")
    parser.add_argument("--broker", metavar="HOST:PORT", help="by default, one is started")
    parser.add_argument("--broker-pid", type=int, metavar="PID", help="to report its CPU time")
    parser.add_argument("--documents", type=int, default=1_000_000, metavar="N")
    parser.add_argument("--peer-documents", type=int, default=3000, metavar="N")
    parser.add_argument("--size", type=int, default=500, help="bytes a document (default 500)")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    with ExitStack() as stack:
        if not args.broker:
            kafka = test_module("kafka_servers").Kafka
            broker = kafka(settings={"num.partitions": 12}, heap="1g", jvm_options=[])
            stack.enter_context(broker)
            args.broker, args.broker_pid = broker.address, broker.pid
        try:
            benchmark(args)
        except BenchError as error:
            sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
