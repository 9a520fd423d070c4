"""Real servers for tests and benchmarks: installed once, then run on loopback with scratch data.

with OpenSearch() as server:
    server.call("GET", "/")
"""

import base64
import fcntl
import hashlib
import json
import os
import pwd
import random
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from http.client import HTTPException
from pathlib import Path

OPENSEARCH_PACKAGES = ["opensearch=3.5.0", "openjdk=21"]
START_SECONDS = 300  # Generous, for a machine that is busy with other work.
IS_ROOT = os.geteuid() == 0
# Servers run as `nobody` when we are root, and that user cannot look into root's home.
SHARED_TEMP = Path("/var/tmp")
# These servers live for minutes, so quick start-up matters more than peak speed.
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
WITHOUT_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class ServerError(Exception):
    pass


def cache_folder():
    if IS_ROOT:
        folder = SHARED_TEMP / "millrace-servers"
    else:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "millrace"
    folder.mkdir(mode=0o755, parents=True, exist_ok=True)
    if IS_ROOT:
        if folder.lstat().st_uid != 0:
            raise ServerError(f"{folder} belongs to another user; remove it")
        folder.chmod(0o755)
    return folder


def program(name, advice):
    path = shutil.which(name)
    if not path:
        raise ServerError(f"{name} is not on PATH; {advice}")
    return path


def run_installer(command, **options):
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, umask=0o022, **options
    )
    if done.returncode:
        raise ServerError(f"{' '.join(map(str, command))} failed:\n{done.stdout[-4000:]}")


def installed(name, recipe, install):
    """The folder that `install(folder)` fills, once for each `recipe`.

    A conda environment cannot be moved into place, so a marker, written last, says it is whole.
    """
    folder = cache_folder() / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:8]}"
    marker = folder / ".installed"
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not marker.exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            marker.touch()
    return folder


def conda_environment(name, packages):
    def install(folder):
        micromamba = program("micromamba", "install it (https://mamba.readthedocs.io) and retry")
        channel = ["--override-channels", "--channel", "conda-forge"]
        run_installer([micromamba, "create", "--yes", "--prefix", folder, *channel, *packages])

    return installed(name, packages, install)


def free_port():
    """Below the ports that outgoing connections take, so it is still free after a restart."""
    while True:
        port = random.SystemRandom().randrange(15000, 32000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


class Server:
    """One process. A subclass gives `command()` and `is_ready()`, and may fill `environment`."""

    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.credentials = None  # "name:password", for `call`.
        self.environment = {}
        self.process = None
        self.folder = Path(
            tempfile.mkdtemp(prefix="millrace-server-", dir=SHARED_TEMP if IS_ROOT else None)
        )
        self.log = self.folder / "output.log"

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_):
        self.close()

    @property
    def pid(self):
        return self.process.pid

    def start(self):
        """Returns once the server is ready. After `kill`, it has the same port and data."""
        self.launch()
        self.wait_until(self.is_ready)

    def launch(self):
        if self.process:
            return
        user = {}
        if IS_ROOT:
            nobody = pwd.getpwnam("nobody")
            user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in [self.folder, *self.folder.rglob("*")]:
                os.chown(path, nobody.pw_uid, nobody.pw_gid, follow_symlinks=False)
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command(),
                cwd=self.folder,
                env={"PATH": os.defpath, "HOME": self.folder, "LANG": "C.UTF-8"} | self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **user,
            )

    def wait_until(self, condition):
        deadline = time.monotonic() + START_SECONDS
        problem = None
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if condition():
                    return
            except (OSError, HTTPException, ServerError) as error:
                problem = error
            time.sleep(0.2)
        tail = self.log.read_text(errors="replace")[-6000:]
        raise ServerError(f"{type(self).__name__} is not ready ({problem}). Its log ends:\n{tail}")

    def kill(self):
        """SIGKILL: the server gets no chance to save anything."""
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def close(self):
        self.kill()
        shutil.rmtree(self.folder)

    def call(self, method, path, body=None):
        """Sends and returns JSON. Anything but a 2xx reply is a ServerError."""
        headers = {"Content-Type": "application/json"}
        if self.credentials:
            token = base64.b64encode(self.credentials.encode()).decode()
            headers["Authorization"] = f"Basic {token}"
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        try:
            with WITHOUT_PROXY.open(request, timeout=START_SECONDS) as reply:
                return json.loads(reply.read() or "null")
        except urllib.error.HTTPError as error:
            with error:
                text = error.read().decode(errors="replace")
            raise ServerError(f"{method} {path}: HTTP {error.code}: {text}") from None


class OpenSearch(Server):
    """One node. A benchmark wants a larger `heap` and `jvm_options=[]`, for the full compiler."""

    def __init__(self, heap="512m", jvm_options=QUICK_JVM):
        prefix = conda_environment("opensearch", OPENSEARCH_PACKAGES)
        self.home = prefix / "libexec" / "opensearch"
        (self.home / "plugins").mkdir(exist_ok=True)
        (self.home / "plugins").chmod(0o755)
        super().__init__()
        config = shutil.copytree(self.home / "config", self.folder / "config")
        # The stock options choose a collector, and write its log into the installation.
        stock = (config / "jvm.options").read_text().splitlines()
        kept = [line for line in stock if not any(s in line for s in ("logs/", "GC", "PreTouch"))]
        (config / "jvm.options").write_text("\n".join(kept))
        self.environment = {
            "OPENSEARCH_JAVA_HOME": prefix / "lib" / "jvm",
            "OPENSEARCH_PATH_CONF": config,
            "OPENSEARCH_TMPDIR": self.folder,
            "OPENSEARCH_JAVA_OPTS": " ".join([f"-Xms{heap}", f"-Xmx{heap}", *jvm_options]),
        }

    def command(self):
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": 0,
            "path.data": self.folder / "data",
            "path.logs": self.folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
            # With a small heap, uncollected garbage would trip this breaker at random.
            "indices.breaker.total.use_real_memory": "false",
        }
        return [self.home / "bin" / "opensearch", *(f"-E{k}={v}" for k, v in settings.items())]

    def is_ready(self):
        return self.call("GET", "/_cluster/health")["status"] != "red"
