"""A real Kafka broker and Redis, in the manner of servers.py."""

import base64
import socket
import subprocess
import uuid
from pathlib import Path

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient
from kafka_kit import QUIET
from servers import QUICK_JVM, Server, ServerError, free_port, maven_jars, program

JAAS = "org.apache.kafka.common.security.plain.PlainLoginModule required"


class Kafka(Server):
    """One KRaft node at `address`. Each of `listeners`, a protocol, gets a port in `ports`."""

    def __init__(self, listeners=(), settings=None, heap="512m", jvm_options=QUICK_JVM):
        jars = maven_jars("kafka", Path(__file__).resolve().parent / "kafka" / "pom.xml")
        self.java = [
            program("java", "install a Java runtime, 17 or later, and retry"),
            *("-cp", f"{jars}/*", f"-Xmx{heap}", *jvm_options),
        ]
        super().__init__()
        self.address = f"127.0.0.1:{self.port}"
        self.ports = {"PLAINTEXT": self.port} | {name: free_port() for name in listeners}
        controller = f"127.0.0.1:{free_port()}"
        urls = ",".join(f"{name}://127.0.0.1:{port}" for name, port in self.ports.items())
        properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{urls},CONTROLLER://{controller}",
            "advertised.listeners": urls,
            "inter.broker.listener.name": "PLAINTEXT",
            "listener.security.protocol.map": ",".join(
                ["CONTROLLER:PLAINTEXT", *(f"{name}:{name}" for name in self.ports)]
            ),
            "log.dirs": self.folder / "data",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            # Its earlier self holds the node's id for this long after a kill.
            "broker.session.timeout.ms": 2000,
            "broker.heartbeat.interval.ms": 250,
            "log.cleaner.dedupe.buffer.size": 2 << 20,
        } | (settings or {})
        lines = "".join(f"{name}={value}\n" for name, value in properties.items())
        (self.folder / "server.properties").write_text(lines)
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        tool = ["kafka.tools.StorageTool", "format", f"-t={cluster}", "-c", "server.properties"]
        subprocess.run([*self.java, *tool], cwd=self.folder, check=True, capture_output=True)

    def command(self):
        return [*self.java, "kafka.Kafka", "server.properties"]

    def is_ready(self):
        socket.create_connection(("127.0.0.1", self.port), timeout=5).close()
        try:
            admin = AdminClient({"bootstrap.servers": self.address, "logger": QUIET})
            return bool(admin.list_topics(timeout=2).brokers)
        except KafkaException as error:
            raise ServerError(str(error)) from None


class Redis(Server):
    PASSWORD = "s3cret/pass"

    def command(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        server = program("redis-server", "install it and retry")
        return [server, *options, "--requirepass", self.PASSWORD]

    def ask(self, *words):
        client = [program("redis-cli", "install it and retry"), "-p", str(self.port), "--raw"]
        environment = {"REDISCLI_AUTH": self.PASSWORD}
        done = subprocess.run([*client, *words], env=environment, capture_output=True, text=True)
        return done.stdout.strip()

    def is_ready(self):
        return self.ask("PING") == "PONG"
