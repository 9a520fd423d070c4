#!/usr/bin/env python3
"""Streams a Kafka topic into a backend that keeps failing, and checks that nothing is lost, that
the last version of each id wins, and that memory and descriptors stay flat.

A worker-indexer and a run with KafkaConnector read the same topic, each into a stand-in of its own
that stalls, resets connections, answers 429 and 5xx, and now and then is down altogether.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from backends import test_module
from measure import find_program

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "system"))

HOT_IDS = 50  # Every tenth record is a new version of one of these.
REQUEST_TIMEOUT = 2.0
OUTAGE_PERIOD, OUTAGE_SECONDS = 120, 15
DRAIN_SECONDS = 300
MOST_GROWTH_MB, MOST_MORE_DESCRIPTORS = 8, 8


class Target:
    """One millrace process, and its backend."""

    def __init__(self, stack: ExitStack, name: str, seed: int) -> None:
        self.stack, self.name = stack, name
        self.chance = random.Random(seed)
        self.started = time.monotonic()
        self.has_faults = True
        self.faults = 0
        self.arrived: set[int] = set()
        self.versions: dict[str, int] = {}
        self.samples: list[tuple[float, int]] = []
        self.server = stack.enter_context(test_module("search_stand_in").SearchStandIn())
        self.server.fault_for, self.server.item_fault = self.fault_for, self.item_fault
        self.server.apply = self.apply

    def fault_for(self, request: Any) -> Any:
        self.server.requests.clear()
        self.server.applied.clear()
        if not self.has_faults or not request.path.endswith("_bulk"):
            return None
        fault = test_module("stand_in").Fault
        is_down = (time.monotonic() - self.started) % OUTAGE_PERIOD > OUTAGE_PERIOD - OUTAGE_SECONDS
        if not is_down and self.chance.random() > 0.08:
            return None
        self.faults += 1
        if is_down:
            return self.chance.choice([fault(status=503), fault(drop=True)])
        faults = [
            fault(delay=REQUEST_TIMEOUT / 2),
            fault(delay=REQUEST_TIMEOUT * 1.5),  # It is applied after its repeat.
            fault(drop=True),
            fault(drop=True, applied=True),
            fault(truncate=True),
            fault(status=429, retry_after=1),
            fault(status=503, applied=True),
            *(fault(status=status) for status in (429, 500, 502, 504)),
        ]
        return self.chance.choice(faults)

    def item_fault(self, action: str, meta: dict[str, Any]) -> int | None:
        is_refused = self.has_faults and self.chance.random() < 0.001
        return self.chance.choice([429, 503]) if is_refused else None

    def apply(self, action: str, meta: dict[str, Any], source: dict[str, Any]) -> int:
        self.arrived.add(source["n"])
        if meta["_id"].startswith("hot"):
            self.versions[meta["_id"]] = source["n"]
        return 200

    def start(self, program: str, command: str, folder: Path, config: dict[str, Any]) -> None:
        backend = self.server.settings(
            {"retryWaitDurationMs": 50}, requestTimeout=int(REQUEST_TIMEOUT * 1000)
        )
        (folder / f"{command}.conf").write_text(json.dumps(config | backend))
        self.log = folder / f"{command}.log"
        self.process = subprocess.Popen(
            [program, command, f"{command}.conf"],
            cwd=folder,
            env=os.environ | test_module("stand_in").CLEAN_ENV,
            stderr=self.stack.enter_context(self.log.open("wb")),
        )
        self.stack.callback(self.process.wait)
        self.stack.callback(self.process.kill)

    def sample(self) -> None:
        if self.process.poll() is not None:
            sys.exit(f"soak: {self.name} has ended:\n{self.log.read_text()[-2000:]}")
        place = Path(f"/proc/{self.process.pid}")
        kilobytes = int((place / "status").read_text().split("VmRSS:")[1].split()[0])
        self.samples.append((kilobytes * 1024 / 1e6, len(list((place / "fd").iterdir()))))

    def report(self, count: int, latest: dict[str, int]) -> bool:
        """Prints a row, and returns whether all is well. The first quarter is for warming up."""
        size = len(self.samples) // 4
        quarters = [self.samples[size * n : size * (n + 1)] for n in range(4)]
        memory = [statistics.median(megabytes for megabytes, _ in each) for each in quarters]
        descriptors = [max(number for _, number in each) for each in quarters]
        lost = count - len(self.arrived)
        stale = sum(self.versions.get(name) != number for name, number in latest.items())
        cells = [", ".join(f"{figure:.0f}" for figure in row) for row in (memory, descriptors)]
        print(f"| {self.name} | {count:,} | {self.faults:,} | {lost} | {stale} |", end=" ")
        print(" | ".join(cells), "|")
        self.process.terminate()
        return (
            self.process.wait(60) in (0, 143)
            and lost == stale == 0
            and memory[3] - memory[1] <= MOST_GROWTH_MB
            and descriptors[3] - descriptors[1] <= MOST_MORE_DESCRIPTORS
        )


def start_targets(stack: ExitStack, program: str, broker: str, pipeline: str) -> list[Target]:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    stages = [{"class": "TrimWhitespace", "fields": ["text"]}]
    config = {"pipelines": [{"name": pipeline, "stages": stages}]}
    kafka = {"bootstrapServers": broker, "consumerGroupId": pipeline}
    service, run = Target(stack, "worker-indexer", 1), Target(stack, "KafkaConnector", 2)
    service.start(program, "worker-indexer", folder, config | {"kafka": kafka})
    while " reads " not in service.log.read_text():  # It creates the topic.
        service.sample()
        time.sleep(0.5)
    source = kafka | {"topic": f"{pipeline}_source", "consumerGroupId": f"{pipeline}_run"}
    connector = {"class": "KafkaConnector", "pipeline": pipeline, "kafka": source}
    run.start(program, "run", folder, config | {"connectors": [connector]})
    return [service, run]


def soak(stack: ExitStack, args: argparse.Namespace) -> bool:
    broker = args.broker or stack.enter_context(test_module("kafka_servers").Kafka()).address
    pipeline = "soak" + uuid.uuid4().hex[:8]
    targets = start_targets(stack, find_program(args.millrace), broker, pipeline)
    properties = {"bootstrap.servers": broker, "enable.idempotence": True}
    producer = test_module("confluent_kafka").Producer(properties)
    chance = random.Random(0)
    latest: dict[str, int] = {}
    count, started = 0, time.monotonic()
    while (elapsed := time.monotonic() - started) < args.minutes * 60:
        while count < elapsed * args.rate:
            name = f"doc-{count}" if count % 10 else f"hot-{chance.randrange(HOT_IDS)}"
            if not count % 10:
                latest[name] = count
            doc = {"id": name, "n": count, "text": " word" * int(chance.expovariate(1 / 100))}
            producer.produce(f"{pipeline}_source", json.dumps(doc), name)
            count += 1
        producer.poll(0.1)
        for target in targets:
            target.sample()
    producer.flush()
    deadline = time.monotonic() + DRAIN_SECONDS
    while any(len(each.arrived) < count for each in targets) and time.monotonic() < deadline:
        time.sleep(0.5)
    for target in targets:
        target.has_faults = False
    time.sleep(2 * REQUEST_TIMEOUT)  # For any request that has stalled.
    print("| Process | Documents | Faults | Lost | Stale | MB, by quarter | Descriptors |")
    print("|---|--:|--:|--:|--:|---|---|")
    return all([target.report(count, latest) for target in targets])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--millrace", required=True, metavar="PROGRAM")
    parser.add_argument("--broker", metavar="HOST:PORT", help="by default, one is started")
    parser.add_argument("--minutes", type=float, default=20, help="default 20")
    parser.add_argument("--rate", type=int, default=200, help="documents a second (default 200)")
    with ExitStack() as stack:
        is_well = soak(stack, parser.parse_args())
    sys.exit(None if is_well else "soak: something was lost, stale or growing")


if __name__ == "__main__":
    main()
