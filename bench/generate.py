#!/usr/bin/env python3
"""Deterministic benchmark workloads, each with a Lucille (HOCON) config.

Writes DIR/data/*, DIR/<workload>.conf and DIR/manifest.json. Run the configs
with DIR as the working directory, or set DATA_DIR=DIR. They also read
WORKER_THREADS (default 2), BATCH_SIZE (default 100) and OUT_DIR (default out).

The same seed and scale give the same bytes and mtimes, whichever workloads are
asked for. Data that DIR already holds for that seed and scale is kept.
"""

import argparse
import json
import multiprocessing
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TypedDict

from corpus import Corpus, Source
from makers import brand_dictionary, write
from wide_workloads import WIDE
from workloads import WORKLOADS

MANIFEST = "manifest.json"
EVERY_WORKLOAD = WORKLOADS | WIDE


class Input(TypedDict):
    input: str
    docs: int
    bytes: int


def read_manifest(out: Path, seed: int, scale: float) -> dict[str, Input]:
    """The inputs that are still there and were made with this seed and scale."""
    try:
        manifest = json.loads((out / MANIFEST).read_text(encoding="utf-8"))
    except FileNotFoundError:
        return {}
    if (manifest["seed"], manifest["scale"]) != (seed, scale):
        return {}
    inputs: dict[str, Input] = manifest["workloads"]
    return {name: entry for name, entry in inputs.items() if (out / entry["input"]).exists()}


def write_manifest(out: Path, seed: int, scale: float, inputs: dict[str, Input]) -> None:
    manifest = {"seed": seed, "scale": scale, "workloads": inputs}
    write(out / MANIFEST, [json.dumps(manifest, indent=1), "\n"])


def make_input(out: Path, corpus: Corpus, seed: int, scale: float, name: str) -> Input:
    workload = EVERY_WORKLOAD[name]
    docs, path = workload.docs_at(scale), f"data/{workload.path}"
    size = workload.maker(Source(corpus, seed, name), docs, out / path)
    print(f"generated {name:12} {docs:9} docs {size / 1e6:9.1f} MB", file=sys.stderr)
    return {"input": path, "docs": docs, "bytes": size}


def make_inputs(out: Path, seed: int, scale: float, names: Sequence[str]) -> dict[str, Input]:
    corpus = Corpus(seed)
    write(out / "data" / "brands.dict", brand_dictionary(corpus))
    jobs = [(out, corpus, seed, scale, name) for name in names]
    with multiprocessing.Pool(min(len(jobs), multiprocessing.cpu_count())) as pool:
        return dict(zip(names, pool.starmap(make_input, jobs, chunksize=1), strict=True))


def generate(out: Path, seed: int, scale: float, names: Sequence[str]) -> dict[str, Input]:
    """Writes the named workloads' configs, and those of their inputs that are missing."""
    (out / "data").mkdir(parents=True, exist_ok=True)
    inputs = read_manifest(out, seed, scale)
    if missing := [name for name in dict.fromkeys(names) if name not in inputs]:
        # Disown stale inputs first, so that an interruption leaves none half written but listed.
        write_manifest(out, seed, scale, inputs)
        inputs |= make_inputs(out, seed, scale, missing)
        write_manifest(out, seed, scale, inputs)
    for name in names:
        write(out / f"{name}.conf", [EVERY_WORKLOAD[name].config()])
    return {name: inputs[name] for name in names}


def data_parser(
    description: str | None, names: Collection[str] = WORKLOADS, seed: int = 1
) -> argparse.ArgumentParser:
    """A parser with the options that choose the data."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=seed, metavar="N", help=f"default {seed}")
    parser.add_argument("--scale", type=float, default=1.0, metavar="F", help="default 1")
    parser.add_argument(
        "--only",
        nargs="+",
        choices=names,
        default=list(names),
        metavar="NAME",
        help="any of: %(choices)s",
    )
    return parser


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    args = parser.parse_args()
    generate(args.out, args.seed, args.scale, args.only)


if __name__ == "__main__":
    main()
