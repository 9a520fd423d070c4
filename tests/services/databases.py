"""Real database servers for tests and benchmarks, and a proxy that slows or cuts them off.

with Postgres() as server:
    server.sql("CREATE TABLE t (id int)")
"""

import asyncio
import contextlib
import signal
import subprocess
import threading
from pathlib import Path

from servers import IS_ROOT, NOBODY, Server, ServerError, program, run_installer

PASSWORD = "s3cret;pa&ss"
AS_SERVER = {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []} if IS_ROOT else {}


def make_certificate(folder, name):
    """A self-signed one for `localhost`, as NAME.crt and NAME.key."""
    key, certificate = folder / f"{name}.key", folder / f"{name}.crt"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    run_installer(
        [*request.split(), "-subj", "/CN=localhost", "-keyout", key, "-out", certificate],
    )
    key.chmod(0o600)
    return certificate


class Database(Server):
    """Has the database `shop` and the user `reader`. A subclass gives `kind` and `client()`."""

    def __init__(self, tls=True):
        super().__init__()
        self.data = self.folder / "data"
        self.certificate = make_certificate(self.folder, "server") if tls else None

    def jdbc(self, parameters="", port=None, host="127.0.0.1"):
        return f"jdbc:{self.kind}://{host}:{port or self.port}/shop{parameters}"

    def settings(self, *arguments, **options):
        """The keys that a connector or a stage needs."""
        url = self.jdbc(*arguments, **options)
        return {"connectionString": url, "jdbcUser": "reader", "jdbcPassword": PASSWORD}

    def quoted(self, name):
        return self.quote + name.replace(self.quote, 2 * self.quote) + self.quote

    def sql(self, script, database="shop"):
        """Runs a script as the administrator and returns what it prints."""
        done = subprocess.run(self.client(database), input=script, capture_output=True, text=True)
        if done.returncode:
            raise ServerError(done.stderr)
        return done.stdout.strip()

    def __enter__(self):
        try:
            self.hand_over(self.folder)
            self.initialise()
            self.start()
            self.populate()
        except BaseException:
            self.close()
            raise
        return self


class Postgres(Database):
    kind = "postgresql"
    quote = '"'
    as_text = "?::text"

    def __init__(self, tls=True):
        super().__init__(tls)
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin"))

    def initialise(self):
        options = "--no-sync -U admin -E UTF8 --no-locale --auth-local=trust --auth-host=md5"
        command = [self.programs / "initdb", "-D", self.data, *options.split()]
        run_installer(command, cwd=self.folder, **AS_SERVER)

    def command(self):
        settings = ["fsync=off", "autovacuum=off", "max_wal_size=4GB", "jit=off"]
        if self.certificate:
            key = self.certificate.with_suffix(".key")
            settings += ["ssl=on", f"ssl_cert_file={self.certificate}", f"ssl_key_file={key}"]
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-k", self.folder]
        return [
            self.programs / "postgres",
            "-D",
            self.data,
            *address,
            *(f"-c{s}" for s in settings),
        ]

    def client(self, database="shop"):
        address = ["-h", self.folder, "-p", str(self.port), "-U", "admin", "-d", database]
        return [self.programs / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", *address]

    def is_ready(self):
        return self.sql("SELECT 1", "postgres")

    def populate(self):
        self.sql(
            f"CREATE USER reader PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data, pg_write_all_data;"
            "CREATE DATABASE shop OWNER reader",
            "postgres",
        )

    def kill(self):
        """Its own immediate shutdown, since SIGKILL would leave its other processes running."""
        if self.process:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()
        super().kill()


class MariaDB(Database):
    kind = "mariadb"
    quote = "`"
    as_text = "?"

    def options(self):
        small = ["--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"]
        return ["--no-defaults", f"--datadir={self.data}", f"--tmpdir={self.folder}", *small]

    def initialise(self):
        installer = program("mariadb-install-db", "install mariadb-server-core")
        options = ["--auth-root-authentication-method=normal", "--skip-test-db", "--force"]
        run_installer([installer, *self.options(), *options], cwd=self.folder, **AS_SERVER)

    def command(self):
        options = [
            "--bind-address=127.0.0.1",
            f"--port={self.port}",
            f"--socket={self.folder}/socket",
            "--skip-name-resolve",
            "--character-set-server=utf8mb4",
        ]
        if self.certificate:
            key = self.certificate.with_suffix(".key")
            options += [f"--ssl-cert={self.certificate}", f"--ssl-key={key}"]
        return ["/usr/sbin/mariadbd", *self.options(), *options]

    def client(self, database="shop"):
        options = ["--no-defaults", "-N", "-uroot", "--default-character-set=utf8mb4"]
        return ["mariadb", *options, f"--socket={self.folder}/socket", database]

    def is_ready(self):
        return self.sql("SELECT 1", "mysql")

    def populate(self):
        self.sql(
            f"CREATE DATABASE shop; GRANT ALL ON shop.* TO reader IDENTIFIED BY '{PASSWORD}'",
            "mysql",
        )


class Proxy:
    """Forwards to a loopback port. Replies are late by `delay` seconds, and each of the first
    `cuts` connections to carry `cut_after` bytes of them is closed there."""

    def __init__(self, target, delay=0.0, cut_after=0, cuts=0):
        self.target, self.delay, self.cut_after, self.cuts = target, delay, cut_after, cuts
        self.open = self.most_open = 0
        self.ready = threading.Event()
        self.thread = threading.Thread(target=lambda: asyncio.run(self.serve()))

    def __enter__(self):
        self.thread.start()
        self.ready.wait()
        return self

    def __exit__(self, *_):
        self.loop.call_soon_threadsafe(self.done.set)
        self.thread.join()

    async def serve(self):
        self.loop, self.done = asyncio.get_running_loop(), asyncio.Event()
        async with await asyncio.start_server(self.connect, "127.0.0.1", 0) as server:
            self.port = server.sockets[0].getsockname()[1]
            self.ready.set()
            await self.done.wait()

    async def connect(self, from_client, to_client):
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        try:
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self.target)
            requests = asyncio.create_task(self.forward_requests(from_client, to_server))
            try:
                await self.forward_replies(from_server, to_client)
            finally:
                requests.cancel()
                to_server.close()
        except (OSError, asyncio.CancelledError):
            pass
        finally:
            self.open -= 1
            to_client.close()

    async def forward_requests(self, reader, writer):
        with contextlib.suppress(OSError):
            while data := await reader.read(1 << 16):
                writer.write(data)
        writer.close()

    async def forward_replies(self, reader, writer):
        carried = 0
        while data := await reader.read(1 << 16):
            carried += len(data)
            if self.cuts and carried > self.cut_after:
                self.cuts -= 1
                writer.write(data[: max(0, len(data) - (carried - self.cut_after))])
                return
            if self.delay:
                self.loop.call_later(self.delay, writer.write, data)
            else:
                writer.write(data)
                await writer.drain()
        await asyncio.sleep(self.delay)
