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
from contextlib import ExitStack
from http.client import HTTPException
from pathlib import Path

OPENSEARCH_PACKAGES = ["opensearch=3.5.0", "openjdk=21"]
KNN_PLUGIN = "org.opensearch.plugin:opensearch-knn:3.5.0.0:zip"
MAVEN_DEPENDENCY = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1"
SOLR_FILES = Path(__file__).resolve().parent / "solr"
START_SECONDS = 300  # Generous, for a machine that is busy with other work.
IS_ROOT = os.geteuid() == 0
# Servers run as `nobody` when we are root, and that user cannot look into root's home.
NOBODY = pwd.getpwnam("nobody")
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


def maven(goal, *properties, cwd):
    mvn = program("mvn", "install Maven and retry")
    run_installer([mvn, "--batch-mode", f"{MAVEN_DEPENDENCY}:{goal}", *properties], cwd=cwd)


def opensearch_with_knn(home):
    """A copy of an installation, with the k-NN plugin. Only its Lucene engine works."""

    def install(folder):
        shutil.copytree(home, folder)
        with tempfile.TemporaryDirectory() as scratch:
            maven("copy", f"-Dartifact={KNN_PLUGIN}", f"-DoutputDirectory={scratch}", cwd=scratch)
            shutil.unpack_archive(next(Path(scratch).glob("*.zip")), folder / "plugins" / "knn")
        run_installer(["chmod", "-R", "a+rX", folder])

    return installed("opensearch-knn", [home, KNN_PLUGIN], install)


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
        if not self.process:
            self.launch()
        self.wait_until(self.is_ready)

    def hand_over(self, folder):
        """Lets the server write to a folder of ours."""
        if IS_ROOT:
            for path in [folder, *folder.rglob("*")]:
                os.chown(path, NOBODY.pw_uid, NOBODY.pw_gid, follow_symlinks=False)

    def launch(self):
        self.hand_over(self.folder)
        user = (
            {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []} if IS_ROOT else {}
        )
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
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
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

    def __init__(self, heap="512m", jvm_options=QUICK_JVM, knn=False):
        prefix = conda_environment("opensearch", OPENSEARCH_PACKAGES)
        self.home = prefix / "libexec" / "opensearch"
        (self.home / "plugins").mkdir(exist_ok=True)
        (self.home / "plugins").chmod(0o755)
        if knn:
            self.home = opensearch_with_knn(self.home)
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


def maven_jars(name, pom):
    def install(folder):
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copy(pom, scratch)
            maven("copy-dependencies", f"-DoutputDirectory={folder}", cwd=scratch)

    return installed(name, pom.read_text(), install)


def solr_jars():
    """Solr and ZooKeeper."""
    return maven_jars("solr", SOLR_FILES / "pom.xml")


class SolrProgram(Server):
    def __init__(self, heap):
        self.java = [
            program("java", "install a Java runtime, 11 or later, and retry"),
            *("-cp", f"{solr_jars()}/*", f"-Xmx{heap}", *QUICK_JVM),
            "-Dlog4j.configurationFile=log4j2.properties",
        ]
        super().__init__()
        shutil.copy(SOLR_FILES / "log4j2.properties", self.folder)


class ZooKeeper(SolrProgram):
    def __init__(self):
        super().__init__("64m")
        self.address = f"127.0.0.1:{self.port}"
        settings = f"clientPort={self.port} clientPortAddress=127.0.0.1 admin.enableServer=false"
        settings += f" dataDir={self.folder}/data forceSync=no maxClientCnxns=0"
        (self.folder / "zoo.cfg").write_text("\n".join(settings.split(" ")))

    def command(self):
        return [*self.java, "org.apache.zookeeper.server.ZooKeeperServerMain", "./zoo.cfg"]

    def is_ready(self):
        with socket.create_connection(("127.0.0.1", self.port), timeout=5) as connection:
            connection.sendall(b"srvr")
            return b"Mode: standalone" in connection.makefile("rb").read()


class Solr(SolrProgram):
    """One node; `url` ends with /solr. It is part of a cloud if given a ZooKeeper address.

    `credentials`, as "name:password", turn on basic authentication for a node that is not.
    """

    def __init__(self, zk_host=None, credentials=None, heap="384m"):
        super().__init__(heap)
        self.url += "/solr"
        self.zk_host = zk_host
        self.credentials = credentials
        shutil.copy(SOLR_FILES / "start.xml", self.folder)
        shutil.copy(SOLR_FILES / ("cloud.xml" if zk_host else "solr.xml"), self.folder / "solr.xml")
        self.default_config = self.add_config_set("_default")
        if credentials:
            self.require(*credentials.split(":", 1))

    def add_config_set(self, name):
        """Plain cores that share a config set share changes to its schema."""
        folder = shutil.copytree(SOLR_FILES / "conf", self.folder / "configsets" / name / "conf")
        self.hand_over(folder.parent)
        return folder

    def require(self, name, password):
        salt = os.urandom(32)
        digest = hashlib.sha256(hashlib.sha256(salt + password.encode()).digest()).digest()
        entry = " ".join(base64.b64encode(part).decode() for part in (digest, salt))
        plugin = {"class": "solr.BasicAuthPlugin", "credentials": {name: entry}}
        (self.folder / "security.json").write_text(json.dumps({"authentication": plugin}))

    def command(self):
        properties = {"port": self.port, "solr.default.confdir": self.default_config}
        if self.zk_host:
            properties |= {"zkHost": self.zk_host, "createZkChroot": "true"}
        options = [f"-D{name}={value}" for name, value in properties.items()]
        return [*self.java, *options, "org.eclipse.jetty.xml.XmlConfiguration", "start.xml"]

    def is_ready(self):
        if not self.zk_host:
            cores = self.call("GET", "/admin/cores?action=STATUS&indexInfo=false")["status"]
            return not any(core.get("isLoading") for core in cores.values())
        cluster = self.call("GET", "/admin/collections?action=CLUSTERSTATUS")["cluster"]
        name = f"127.0.0.1:{self.port}_solr"
        return name in cluster["live_nodes"] and all(
            replica["state"] == "active"
            for collection in cluster["collections"].values()
            for shard in collection["shards"].values()
            for replica in shard["replicas"].values()
            if replica["node_name"] == name
        )


class SolrCloud(ExitStack):
    """ZooKeeper and two nodes, each a process of its own."""

    CHROOT = "/solr"

    def __enter__(self):
        with ExitStack() as starting:
            self.zookeeper = starting.enter_context(ZooKeeper())
            zk_host = self.zookeeper.address + self.CHROOT
            # One at a time: both would set up the empty ZooKeeper.
            self.nodes = [starting.enter_context(Solr(zk_host)) for _ in range(2)]
            self.push(starting.pop_all())
        return self
