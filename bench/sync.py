#!/usr/bin/env python3
"""Times sync against plain runs into a bulk sink that stores nothing, and finds its peak memory."""

import argparse
import json
import os
import shutil
import tempfile
from pathlib import Path

from backends import Backend, bulk_sink
from generate import generate
from measure import BenchError, Cost, measure, median


class Trial:
    def __init__(self, program: Path, folder: Path, sink: Backend, source: Path) -> None:
        self.program, self.folder, self.sink = program, folder, sink
        config = {
            "connectors": [{"class": "JSONConnector", "jsonPath": str(source)}],
            "indexer": {"type": "OpenSearch", "batchSize": 1000},
            "opensearch": {"url": sink.url, "index": "bench"},
        }
        (folder / "plain.conf").write_text(json.dumps(config))
        (folder / "sync.conf").write_text(json.dumps({**config, "sync": {}}))

    def run(self, config: str, expected: int) -> Cost:
        cost, _ = measure([str(self.program), "run", config], self.folder, os.environ)
        assert self.sink.take_count
        if (sent := self.sink.take_count()) != expected:
            raise BenchError(f"{config} sent {sent} documents, not {expected}")
        return cost


def compare(trial: Trial, source: Path, count: int, rounds: int) -> None:
    costs: dict[str, list[Cost]] = {}
    for _ in range(rounds):
        shutil.rmtree(trial.folder / "state", ignore_errors=True)
        costs.setdefault("plain run", []).append(trial.run("plain.conf", count))
        costs.setdefault("first sync", []).append(trial.run("sync.conf", count))
        costs.setdefault("file unchanged", []).append(trial.run("sync.conf", 0))
        os.chmod(source, source.stat().st_mode)  # Changes its ctime, so it is read again.
        costs.setdefault("documents unchanged", []).append(trial.run("sync.conf", 0))
    ledger = sum(path.stat().st_size for path in (trial.folder / "state").iterdir())
    print(
        f"{count:,} documents in {source.stat().st_size / 1e6:.0f} MB; ledger {ledger / 1e6:.0f} MB"
    )
    for name, each in costs.items():
        cost = median(each)
        print(f"  {name:20} {cost.wall:7.3f} s {cost.cpu:7.3f} s CPU {cost.peak_mb:5.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", choices=["million", "tiny"], help="tiny: ten million bare ids")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--data", type=Path, default=Path("build/bench"))
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    build, data = args.build.resolve(), args.data.resolve()
    if args.size == "million":
        count, source = 1_000_000, data / generate(data, 1, 1, ["bulk-null"])["bulk-null"]["input"]
    else:
        count, source = 10_000_000, data / "tiny.jsonl"
        if not source.exists():
            data.mkdir(parents=True, exist_ok=True)
            with source.open("w") as out:
                out.writelines(f'{{"id":"doc-{number}"}}\n' for number in range(count))
    with tempfile.TemporaryDirectory(dir=data) as folder, bulk_sink(build / "bulk_sink", 0) as sink:
        compare(Trial(build / "millrace", Path(folder), sink, source), source, count, args.rounds)


if __name__ == "__main__":
    main()
