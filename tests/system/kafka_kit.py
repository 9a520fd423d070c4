"""Looking at a Kafka cluster from outside, and running services against it."""

import ctypes
import json
import logging
import os
import subprocess
import time
import uuid
from contextlib import ExitStack, contextmanager, suppress

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from harness import PROBES, PROGRAM, json_lines
from stand_in import CLEAN_ENV

PATIENCE = 180  # Seconds; generous, for a machine that is busy with other work.
QUIET = logging.getLogger("kafka-tests")
QUIET.disabled = True
DELETIONS = {"deletionMarkerField": "gone", "deletionMarkerFieldValue": "yes"}


def eventually(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


class MockCluster:
    """librdkafka's own. It cannot create topics on request, and keeps 5 MB a partition."""

    def __enter__(self):
        pointer = ctypes.c_void_p
        self.library = library = ctypes.CDLL("librdkafka.so.1")
        library.rd_kafka_new.restype = library.rd_kafka_mock_cluster_new.restype = pointer
        library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
        self.handle = pointer(library.rd_kafka_new(0, None, None, 0))
        self.cluster = pointer(library.rd_kafka_mock_cluster_new(self.handle, 1))
        self.address = library.rd_kafka_mock_cluster_bootstraps(self.cluster).decode()
        return self

    def create(self, topic, partitions):
        self.library.rd_kafka_mock_topic_create(self.cluster, topic.encode(), partitions, 1)

    def __exit__(self, *_):
        self.library.rd_kafka_mock_cluster_destroy(self.cluster)
        self.library.rd_kafka_destroy(self.handle)


class Service:
    """A process whose log is in a file."""

    def __init__(self, folder, arguments):
        self.path = folder / f"{arguments[0]}-{uuid.uuid4().hex[:6]}.log"
        with self.path.open("wb") as log:
            self.process = subprocess.Popen(
                [PROGRAM, *arguments], cwd=folder, env=os.environ | CLEAN_ENV, stderr=log
            )

    @property
    def log(self):
        return self.path.read_text()

    @property
    def has_ended(self):
        return self.process.poll() is not None

    def wait_for(self, text):
        eventually(lambda: text in self.log or self.has_ended, repr(text))
        assert text in self.log
        return self

    def finish(self, code=0):
        assert self.process.wait(PATIENCE) == code, self.log
        return self.log

    def stop(self):
        self.process.terminate()
        return self.finish()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Site(ExitStack):
    """One pipeline on a cluster, with topics and a group that no other test has."""

    def __init__(self, millrace, address):
        super().__init__()
        self.millrace = millrace
        self.name = "p" + uuid.uuid4().hex[:8]
        self.source, self.dest, self.fail, self.events, self.journal = (
            f"{self.name}_{topic}" for topic in ("source", "dest", "fail", "events", "journal")
        )
        self.client = {"bootstrap.servers": address, "logger": QUIET}
        self.kafka = {
            "bootstrapServers": address,
            "consumerGroupId": self.name,
            "consumer": {"session.timeout.ms": 2000, "heartbeat.interval.ms": 100},
        }
        self.observer = Consumer(self.client | {"group.id": self.name, "enable.auto.commit": False})
        self.callback(self.observer.close)

    def configure(self, connectors=(), stages=(), kafka=None, **settings):
        """Documents go to out.jsonl, unless `settings` has an indexer."""
        config = {
            "connectors": [{"pipeline": self.name, **connector} for connector in connectors],
            "pipelines": [{"name": self.name, "stages": list(stages)}],
            "kafka": self.kafka | (kafka or {}),
            "indexer": {"type": "JSONL", "batchTimeout": 10},
            "jsonl": {"path": "out.jsonl"},
            **PROBES,
            **settings,
        }
        self.millrace.write("job.conf", json.dumps(config))

    def start(self, command, *arguments):
        service = Service(self.millrace.folder, [command, "job.conf", *arguments])
        self.callback(service.kill)
        return service

    def run(self, mode, *flags, code=0):
        arguments = ["job.conf", "--mode", mode, *flags]
        return self.millrace.call("run", *arguments, code=code, env=CLEAN_ENV)

    @property
    def output(self):
        path = self.millrace.folder / "out.jsonl"
        return json_lines(path.read_text().rpartition("\n")[0]) if path.exists() else []

    def produce(self, topic, records, **options):
        """Each record is a document, or a key and a value."""
        producer = Producer(self.client | {"partitioner": "murmur2_random"})
        for record in records:
            key, value = (record["id"], json.dumps(record)) if isinstance(record, dict) else record
            producer.produce(topic, value, key, **options)
        assert producer.flush(PATIENCE) == 0

    def topics(self):
        listed = self.observer.list_topics(timeout=PATIENCE).topics
        return {name: len(topic.partitions) for name, topic in listed.items() if self.name in name}

    def partitions(self, topic):
        return [TopicPartition(topic, number, 0) for number in range(self.topics()[topic])]

    def size(self, topic):
        def ends():
            with suppress(KafkaException):  # A new partition has no leader for a moment.
                ask = self.observer.get_watermark_offsets
                return [ask(partition, PATIENCE)[1] for partition in self.partitions(topic)]

        return sum(eventually(ends))

    def committed(self, topic):
        """How many of its records the group is past."""
        offsets = self.observer.committed(self.partitions(topic), PATIENCE)
        return sum(max(partition.offset, 0) for partition in offsets)

    def records(self, topic):
        count = self.size(topic)
        consumer = Consumer(self.client | {"group.id": "reader", "enable.auto.commit": False})
        consumer.assign(self.partitions(topic))
        records = consumer.consume(count, PATIENCE) if count else []
        consumer.close()
        return records


@contextmanager
def mock_site(millrace):
    """A site on a mock cluster of its own, with all of its topics."""
    with MockCluster() as cluster, Site(millrace, cluster.address) as site:
        for topic in (site.source, site.dest, site.fail, site.events, site.journal):
            cluster.create(topic, 3 if topic in (site.source, site.dest) else 1)
        site.kafka |= {"eventTopic": site.events, "consumer": {}}
        yield site


def letter_of(record):
    """The dead letter in the header of a fail topic's record."""
    return json.loads(dict(record.headers())["millrace.letter"])
