"""A running `millrace serve`, and a client that holds each reply to the OpenAPI description."""

import base64
import http.client
import json
import os
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from urllib.parse import urlsplit

import jsonschema
from harness import PROBES, PROGRAM, ROOT
from kafka_kit import eventually
from prometheus_client.parser import text_string_to_metric_families
from stand_in import CLEAN_ENV

PASSWORD = "pässword:1"
DESCRIPTION = json.loads((ROOT / "src/server/dashboard/openapi.json").read_text())


def basic(password, user="anyone"):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def closed(schema):
    """The same, but a member that it does not describe is an error."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if "properties" in schema else {}
    return {**extra, **{key: closed(value) for key, value in schema.items()}}


@cache
def validator(pattern, method, status, media_type):
    response = DESCRIPTION["paths"][pattern][method]["responses"][status]
    if "$ref" in response:
        response = DESCRIPTION["components"]["responses"][response["$ref"].split("/")[-1]]
    schema = response["content"][media_type]["schema"] if "content" in response else {"const": ""}
    return jsonschema.Draft202012Validator(
        closed({**schema, "components": DESCRIPTION["components"]})
    )


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: object  # Parsed, if it is JSON.


def check_against_description(method, target, reply):
    for pattern, operations in DESCRIPTION["paths"].items():
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", pattern), urlsplit(target).path):
            if method.lower() in operations:
                media_type = reply.headers.get_content_type()
                validator(pattern, method.lower(), str(reply.status), media_type).validate(
                    reply.body
                )
            return


def samples(text):
    """Prometheus's text as {(name, sorted label values...): value}, by Prometheus's own parser."""
    found = [s for family in text_string_to_metric_families(text) for s in family.samples]
    by_key = {(s.name, *(s.labels[name] for name in sorted(s.labels))): s.value for s in found}
    assert len(by_key) == len(found), "a series is repeated"
    return by_key


class Listener:
    """A command that listens on a port of its own choosing, with its output in files."""

    def __init__(self, folder, *arguments, env=None, tls=None):
        self.folder, self.tls = folder, tls
        with open(folder / "stdout", "wb") as stdout, open(folder / "stderr", "wb") as stderr:
            self.process = subprocess.Popen(
                [PROGRAM, *arguments],
                cwd=folder,
                env={**os.environ, **CLEAN_ENV, **(env or {})},
                stdout=stdout,
                stderr=stderr,
            )

    def __enter__(self):
        eventually(lambda: "Listening on" in self.log or self.process.poll() is not None)
        assert "Listening on" in self.log, self.log
        self.url = re.search(r"Listening on (https?://[^/]+)", self.log)[1]
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return (self.folder / "stderr").read_text()

    @property
    def output(self):
        return (self.folder / "stdout").read_text()

    def finish(self, code=0):
        assert self.process.wait(timeout=120) == code, self.log

    def connect(self):
        address = urlsplit(self.url).netloc
        if self.tls:
            return http.client.HTTPSConnection(address, timeout=120, context=self.tls)
        return http.client.HTTPConnection(address, timeout=120)

    def send(self, method, target, body=None, headers=None):
        connection = self.connect()
        try:
            connection.request(
                method, target, body, {k: v for k, v in (headers or {}).items() if v}
            )
            response = connection.getresponse()
            text = response.read().decode()
        finally:
            connection.close()
        is_json = text and response.headers.get_content_type() == "application/json"
        return Reply(response.status, response.headers, json.loads(text) if is_json else text)


class Server(Listener):
    def __init__(self, folder, *arguments, env=None, tls=None):
        env = {"MILLRACE_API_PASSWORD": PASSWORD, **(env or {})}
        super().__init__(folder, "serve", "--port", "0", *arguments, env=env, tls=tls)

    def __exit__(self, error, *_):
        """An orderly end lets the sanitizers report."""
        try:
            if error is None and self.process.poll() is None:
                self.process.terminate()
                self.finish()
        finally:
            super().__exit__()
        assert error or "Sanitizer" not in self.log, self.log

    def call(self, method, target, body=None, status=200, **headers):
        """Headers are given as Content_Type="..."; None leaves one out."""
        headers = {
            "Authorization": basic(PASSWORD),
            "Content-Type": body is not None and "application/json",
            **{name.replace("_", "-"): value for name, value in headers.items()},
        }
        data = json.dumps(body) if isinstance(body, dict) else body
        reply = self.send(method, target, data.encode() if isinstance(data, str) else data, headers)
        assert reply.status == status, reply.body
        check_against_description(method, target, reply)
        return reply.body

    def get(self, target, **options):
        return self.call("GET", target, **options)

    def store(self, connector, stages=(), **settings):
        config = {"connectors": [{"name": "source", **connector}], "stages": list(stages)}
        body = {**config, **PROBES, "indexer": {"type": "Nop"}, **settings}
        return self.call("POST", "/v1/config", body)["configId"]

    def start(self, config_id):
        return self.call("POST", "/v1/run", {"configId": config_id})["runId"]

    def wait(self, run_id, condition=lambda run: run["done"]):
        seen = []

        def holds():
            seen[:] = [self.get(f"/v1/run/{run_id}")]
            return condition(seen[0])

        eventually(holds)
        return seen[0]

    def run(self, connector, stages=(), **settings):
        return self.wait(self.start(self.store(connector, stages, **settings)))
