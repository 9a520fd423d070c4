#!/usr/bin/env python3
"""Times LocalEmbed beside sentence-transformers, on pieces of a text file.

millrace's time is that of the whole process. The peer's is that of `encode` alone, with its
defaults. Run it twice if the models have yet to be downloaded.
"""

import argparse
import json
import math
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

PEER = """
import json, resource, sys, time
from sentence_transformers import SentenceTransformer
model, texts = SentenceTransformer(sys.argv[1], device="cpu"), json.load(sys.stdin)
model.encode(texts[:8])
start = time.perf_counter()
vectors = model.encode(texts)
seconds = time.perf_counter() - start
print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, vectors.tolist()]))
"""


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--millrace", type=Path, default=Path("build/millrace"))
    parser.add_argument("--python", required=True, help="one that has sentence-transformers")
    parser.add_argument("--model", default="Xenova/all-MiniLM-L6-v2")
    parser.add_argument("--peer-model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--sentences", action="store_true", help="in place of 800-character chunks")
    parser.add_argument("--count", type=int, default=500)
    return parser.parse_args()


def run(
    program: Path, docs: list[Any], stages: list[Any]
) -> tuple[float, int, list[dict[str, Any]]]:
    """The seconds, the peak memory in KiB and the documents of one run."""
    config = {
        "connectors": [{"class": "JSONConnector", "jsonPath": "in.jsonl"}],
        "stages": stages,
        "indexer": {"type": "JSONL"},
        "jsonl": {"path": "out.jsonl"},
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in.jsonl").write_text("".join(json.dumps(doc) + "\n" for doc in docs))
        (folder / "job.conf").write_text(json.dumps(config))
        command = ["/usr/bin/time", "-o", "peak", "-f", "%M", str(program.resolve())]
        start = time.perf_counter()
        subprocess.run([*command, "run", "job.conf"], cwd=folder, check=True, capture_output=True)
        seconds = time.perf_counter() - start
        with (folder / "out.jsonl").open() as lines:
            return seconds, int((folder / "peak").read_text()), list(map(json.loads, lines))


def cosine(a: list[float], b: list[float]) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True)) / (math.hypot(*a) * math.hypot(*b))


def main() -> None:
    args = parse_args()
    method = {"chunkingMethod": "recursive", "lengthToSplit": 800}
    chunking = [
        {"class": "ChunkText", "source": "body", **({} if args.sentences else method)},
        {"class": "EmitNestedChildren", "dropParent": True},
    ]
    chunks = run(args.millrace, [{"id": "1", "body": args.text.read_text()}], chunking)[2]
    chunks = chunks[:: max(1, len(chunks) // args.count)][: args.count]
    stage = {"class": "LocalEmbed", "model": args.model, "source": "text"}
    seconds, peak, docs = run(args.millrace, chunks, [stage | {"cache": {"enabled": False}}])
    texts = json.dumps([chunk["text"] for chunk in chunks]).encode()
    peer = subprocess.check_output([args.python, "-c", PEER, args.peer_model], input=texts)
    peer_seconds, peer_peak, vectors = json.loads(peer)
    lowest = min(cosine(doc["embeddings"], v) for doc, v in zip(docs, vectors, strict=True))
    print(
        f"{len(docs)} texts: LocalEmbed {len(docs) / seconds:.1f}/s in {peak >> 10} MiB, "
        f"sentence-transformers {len(docs) / peer_seconds:.1f}/s in {peer_peak >> 10} MiB: "
        f"{peer_seconds / seconds:.2f}x; lowest cosine {lowest:.7f}"
    )


if __name__ == "__main__":
    main()
