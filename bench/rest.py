"""Running a workload through `millrace serve`."""

import base64
import json
import os
import re
import secrets
import statistics
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from backends import WITHOUT_PROXY
from measure import failure
from trials import Job, check_arrivals, check_counts, empty_out

Call = Callable[[str, str | None, str], Any]  # path, body, the body's format


@contextmanager
def served(command: list[str], job: Job) -> Iterator[Call]:
    password, log = secrets.token_hex(), job.folder / "serve.log"
    env = os.environ | {"MILLRACE_API_PASSWORD": password}
    env["BACKEND_URL"] = job.backend.url if job.backend else ""

    def call(path: str, body: str | None, kind: str) -> Any:
        credentials = base64.b64encode(f"bench:{password}".encode()).decode()
        headers = {"Authorization": f"Basic {credentials}", "Content-Type": f"application/{kind}"}
        request = urllib.request.Request(url + path, body.encode() if body else None, headers)
        with WITHOUT_PROXY.open(request) as reply:
            return json.load(reply)

    with (
        log.open("w") as file,
        subprocess.Popen(command, cwd=job.folder, env=env, stdout=file, stderr=file) as server,
    ):
        try:
            while not (found := re.search(r"Listening on (\S+)/", said := log.read_text())):
                if server.poll() is not None:
                    raise failure(command, "it did not start", said)
                time.sleep(0.005)
            url = found[1]
            yield call
        finally:
            server.terminate()


def time_rest(job: Job, millrace: str, runs: int) -> float:
    """From the request that starts a run until the server has seen it end."""
    command = [millrace, "serve", "--port", "0", "--allow-env", "BACKEND_URL"]
    times = []
    with served(command, job) as call:
        config = call("/v1/config", Path(job.config).read_text(encoding="utf-8"), "hocon")
        for _ in range(runs):
            empty_out(job)
            start = time.time()
            run = call("/v1/run", json.dumps({"configId": config["configId"]}), "json")
            while not run["done"]:
                time.sleep(0.05)
                run = call(f"/v1/run/{run['runId']}", None, "json")
            check_counts(job, command, run["runResult"]["message"])
            check_arrivals(job, command, run["runResult"]["message"])
            times.append(run["endTime"] - start)
    return float(statistics.median(times))
