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
from types import ModuleType

from workloads import Server

DELAYS_MS = {Server.SLOW_SINK: 50, Server.EMBEDDINGS: 100}
BRANDS = """CREATE TABLE brands AS
    SELECT id, md5(id::text) AS name, date '1950-01-01' + id AS founded
    FROM generate_series(0, 9999) id; ALTER TABLE brands ADD PRIMARY KEY (id); ANALYZE brands"""
WITHOUT_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class Backend:
    url: str
    pid: int
    take_count: Callable[[], int] | None  # the documents it has, which it then forgets
    password: str = ""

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
def s3(folder: Path) -> Iterator[Backend]:
    command = [sys.executable, str(Path(__file__).with_name("s3_server.py")), str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield Backend(f"http://127.0.0.1:{server.stdout.readline().strip()}", server.pid, None)
        finally:
            server.kill()


def test_module(name: str) -> ModuleType:
    sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "services"))
    return importlib.import_module(name)


@contextmanager
def postgres(script: str, delay_ms: int = 0) -> Iterator[Backend]:
    databases = test_module("databases")
    with databases.Postgres(tls=False) as server:
        server.sql(script)
        with databases.Proxy(server.port, delay=delay_ms / 1000) as proxy:
            url = server.jdbc(port=proxy.port if delay_ms else None)
            yield Backend(url, server.pid, None, databases.PASSWORD)


@contextmanager
def opensearch() -> Iterator[Backend]:
    """The server that the tests install, with a heap and a compiler fit for timing."""
    with test_module("servers").OpenSearch(heap="2g", jvm_options=[]) as server:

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
def started(server: Server | None, build: Path, data: Path) -> Iterator[Backend | None]:
    if server is None:
        yield None
    elif server is Server.POSTGRES:
        with postgres(data.read_text(encoding="utf-8")) as backend:
            yield backend
    elif server is Server.SLOW_POSTGRES:
        with postgres(BRANDS, delay_ms=20) as backend:
            yield backend
    elif server is Server.SLOW_S3:
        with s3(data) as backend:
            yield backend
    elif server is Server.OPENSEARCH:
        with opensearch() as backend:
            yield backend
    else:
        with bulk_sink(build / "bulk_sink", DELAYS_MS.get(server, 0)) as backend:
            yield backend
