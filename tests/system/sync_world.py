"""A source that changes at random, for checking that sync keeps an index equal to it."""

import json
import random
import signal
import time

from harness import TO_STDOUT
from kafka_kit import eventually
from stand_in import CLEAN_ENV, Fault

# A document gives itself and a child for each line of `text`. It fails if `extra` is not JSON.
STAGES = [
    {"class": "ParseJson", "src": "extra", "jsonFieldPaths": {"n": "$.n"}},
    {"class": "ChunkText", "source": "text", "chunkingMethod": "custom", "regex": "\n"},
    {"class": "EmitNestedChildren"},
]


def folder_connector(folder, **keys):
    return {"class": "FileConnector", "paths": [folder], "fileHandlers": {"jsonl": {}}, **keys}


class World:
    """Files of documents in two folders, each with its connector."""

    pipeline = "main"

    def __init__(self, millrace, seed, settings, documents=150):
        self.millrace = millrace
        self.random = random.Random(seed)
        self.settings = settings
        self.files = {f"{folder}/{n}.jsonl": [] for folder in "ab" for n in range(4)}
        self.written = {}
        self.count = 0
        self.label = 0
        for _ in range(documents):
            self.add()
        self.save()

    def text(self):
        words = [f"w{self.random.randrange(1000)}" for _ in range(self.random.randint(1, 5))]
        return "\n".join(words)

    def place(self, doc):
        docs = self.files[self.random.choice(list(self.files))]
        docs.insert(self.random.randint(0, len(docs)), doc)

    def pick(self):
        docs = self.random.choice([docs for docs in self.files.values() if docs])
        return docs, self.random.randrange(len(docs))

    def add(self):
        self.count += 1
        self.place({"id": f"d{self.count}", "text": self.text(), "extra": '{"n":1}'})

    def edit(self):
        docs, at = self.pick()
        docs[at] = {**docs[at], "text": self.text(), "before": docs[at]["text"]}

    def revert(self):
        for docs in self.files.values():
            for doc in docs:
                if "before" in doc and self.random.random() < 0.3:
                    doc["text"] = doc.pop("before")

    def remove(self):
        docs, at = self.pick()
        del docs[at]

    def move(self):
        docs, at = self.pick()
        self.place(docs.pop(at))

    def repeat_id(self):
        docs, at = self.pick()
        self.place({**docs[at], "text": self.text()})

    def rename_file(self):
        self.count += 1
        name = f"{self.random.choice('ab')}/{self.count}.jsonl"
        self.files[name] = self.files.pop(self.random.choice(list(self.files)))

    def spoil(self):
        docs, at = self.pick()
        docs[at]["fault"] = self.random.choice(["source", "stage"])

    def change(self):
        changes = [self.add, self.edit, self.remove, self.move] * 4
        changes += [self.revert, self.repeat_id, self.rename_file, self.spoil]
        for _ in range(self.random.randint(0, 25)):
            self.random.choice(changes)()
        self.label += self.random.random() < 0.1
        self.save()

    def mend(self):
        for docs in self.files.values():
            for doc in docs:
                doc.pop("fault", None)
        self.save()

    def save(self):
        def line(doc):
            fields = {key: doc[key] for key in ("id", "text", "extra")}
            if doc.get("fault") == "stage":
                fields["extra"] = "{"
            return json.dumps(fields)[: -1 if doc.get("fault") != "source" else 5] + "}\n"

        contents = {name: "".join(map(line, docs)) for name, docs in self.files.items()}
        for name in self.written.keys() - contents.keys():
            (self.millrace.folder / name).unlink()
        for name, content in contents.items():
            if self.written.get(name) != content:
                self.millrace.write(name, content)
        self.written = contents

    def config(self, name, **settings):
        label = {"class": "SetStaticValues", "staticValues": {"label": f"v{self.label}"}}
        config = {
            "connectors": [
                folder_connector(folder, name=folder, pipeline=self.pipeline) for folder in "ab"
            ],
            "pipelines": [{"name": self.pipeline, "stages": [*STAGES, label]}],
            "publisher": {"queueCapacity": 16},
            **settings,
        }
        return self.millrace.write(name, json.dumps(config)).name

    def job(self):
        return self.config("job.conf", sync={"maxDeleteFraction": 1}, **self.settings)

    def sync(self):
        """A clean run. Returns how long it took."""
        started = time.monotonic()
        self.millrace.call("run", self.job(), env=CLEAN_ENV)
        return time.monotonic() - started

    def sync_roughly(self, seconds):
        """A run that may fail, and may be stopped within the time."""
        with self.millrace.started("run", self.job()) as child:
            if self.random.random() < 0.7:
                time.sleep(self.random.uniform(0, seconds))
                child.send_signal(self.random.choice([signal.SIGKILL] * 3 + [signal.SIGINT]))
            _, errors = child.communicate(timeout=300)
            assert child.returncode in (0, 1, 3, 130, -2, -9), errors.decode()
            assert b"Sanitizer" not in errors, errors.decode()

    def fresh(self):
        """What a plain run would leave in an empty index."""
        docs = self.millrace.call("run", self.config("fresh.conf", **TO_STDOUT)).docs
        return {doc["id"]: doc for doc in docs}


class KafkaWorld(World):
    """The same across Kafka. Without `roles` for services, the mode is external."""

    def __init__(self, site, seed, settings, roles, kills=0.3, documents=60):
        super().__init__(site.millrace, seed, {"kafka": site.kafka, **settings}, documents)
        self.site, self.pipeline, self.kills = site, site.name, kills
        self.mode = "distributed" if roles else "external"
        self.services = dict.fromkeys(roles)
        self.served_label = 0

    def tend_services(self):
        """As an operator would: after a crash, and when the pipeline has changed."""
        for role, service in self.services.items():
            if service and not service.has_ended and self.served_label != self.label:
                service.kill()
            if not service or service.has_ended:
                assert not service or "Sanitizer" not in service.log, service.log
                self.services[role] = self.site.start(role)
        self.served_label = self.label

    def start_runner(self):
        self.job()
        self.tend_services()
        return self.site.start("run", "--mode", self.mode)

    def has_ended(self, runner):
        self.tend_services()
        return runner.has_ended

    def wait_for(self, runner):
        eventually(lambda: self.has_ended(runner), "the runner")
        assert "Sanitizer" not in runner.log, runner.log

    def sync(self):
        runner = self.start_runner()
        self.wait_for(runner)
        runner.finish()
        return 0.1

    def sync_roughly(self, seconds):
        """Starting takes most of a run, so the blow comes once something has been sent."""
        sent = self.site.size(self.site.source) if self.site.source in self.site.topics() else None
        runner = self.start_runner()
        if sent is not None:
            eventually(lambda: self.has_ended(runner) or self.site.size(self.site.source) > sent)
        time.sleep(self.random.uniform(0, seconds))
        if self.services and self.random.random() < self.kills:
            self.services[self.random.choice(list(self.services))].kill()
        if self.random.random() < 0.7:
            runner.process.send_signal(self.random.choice([signal.SIGKILL] * 3 + [signal.SIGINT]))
        self.wait_for(runner)
        assert runner.process.returncode in (0, 1, 3, 130, -2, -9), runner.log


def backend_faults(server, seed, statuses=(401, 429)):
    """For check_convergence, with a SearchStandIn."""
    chance = random.Random(seed)
    faults = [Fault(applied=True, status=503), *(Fault(status=s) for s in statuses), *[None] * 30]

    def set_faults(is_on):
        server.fault_for = lambda request: chance.choice(faults) if is_on else None
        server.item_fault = lambda *_: 400 if is_on and chance.random() < 0.02 else None

    return set_faults


def check_convergence(world, read_index, rounds, set_faults=lambda is_on: None):
    """After rough runs, and then one clean run, the index is that of a fresh ingest."""
    seconds = 0.05
    for number in range(rounds):
        set_faults(True)
        for _ in range(world.random.randint(0, 3)):
            world.change()
            world.sync_roughly(seconds)
        set_faults(False)
        if world.random.random() < 0.7:
            world.change()
        world.mend()
        seconds = world.sync()
        assert read_index() == world.fresh(), f"round {number}"
