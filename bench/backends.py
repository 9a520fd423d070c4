"""The servers that the delivery workloads send to."""

import importlib
import json
import os
import subprocess
import sys
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from workloads import Server

DELAYS_MS = {Server.SLOW_SINK: 50, Server.EMBEDDINGS: 100}
WITHOUT_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class Backend:
    url: str
    pid: int
    take_count: Callable[[], int]  # the documents it has, which it then forgets

    def cpu_seconds(self) -> float:
        fields = (
            Path(f"/proc/{self.pid}/stat").read_text(encoding="utf-8").rsplit(")", 1)[1].split()
        )
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def bulk_sink(program: Path, delay_ms: int) -> Iterator[Backend]:
    with subprocess.Popen([program, str(delay_ms)], stdout=subprocess.PIPE, text=True) as sink:
        assert sink.stdout
        url = f"http://127.0.0.1:{sink.stdout.readline().strip()}"

        def take_count() -> int:
            with WITHOUT_PROXY.open(f"{url}/received") as reply:
                return int(json.load(reply))

        try:
            yield Backend(url, sink.pid, take_count)
        finally:
            sink.kill()


@contextmanager
def opensearch() -> Iterator[Backend]:
    """The server that the tests install, with a heap and a compiler fit for timing."""
    sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "services"))
    with importlib.import_module("servers").OpenSearch(heap="2g", jvm_options=[]) as server:

        def create_index() -> None:
            # Left to guess, it takes a title such as "2020" for a date, and refuses later ones.
            server.call("PUT", "/bench", {"mappings": {"date_detection": False}})

        def take_count() -> int:
            server.call("POST", "/bench/_refresh")
            count = int(server.call("GET", "/bench/_count")["count"])
            server.call("DELETE", "/bench")
            create_index()
            return count

        create_index()
        yield Backend(server.url, server.pid, take_count)


@contextmanager
def started(server: Server | None, build: Path) -> Iterator[Backend | None]:
    if server is None:
        yield None
    elif server is Server.OPENSEARCH:
        with opensearch() as backend:
            yield backend
    else:
        with bulk_sink(build / "bulk_sink", DELAYS_MS.get(server, 0)) as backend:
            yield backend
