"""A strict Pinecone, after its API description 2026-04: a control plane, and a host an index."""

import base64
import json
import re
import struct
from collections import defaultdict
from contextlib import ExitStack

from stand_in import Reply, StandIn

KEY = "pcsk_4Xq9_s3cr3tK3y"
SERVERLESS = {"serverless": {"cloud": "aws", "region": "us-east-1"}}
MONTHLY_QUOTA = {
    "code": 8,
    "message": "Request failed. You've reached your write unit limit for the current month "
    "(2000000). To continue writing data, upgrade your plan.",
    "details": [],
}
RATE_LIMIT = {
    "code": 8,
    "message": "Request failed. You've reached the upsert QPS limit for namespace default "
    "(100 QPS). Pace your upsert requests.",
    "details": [],
}


class Refusal(Exception):
    """The data plane's error, with a gRPC status code."""

    def __init__(self, message, status=400, code=3):
        self.reply = Reply(status, {"code": code, "message": message, "details": []})


def require(condition, message):
    if not condition:
        raise Refusal(message)


def control_error(status, code, message):
    return Reply(status, {"error": {"code": code, "message": message}, "status": status})


def body_of(request, *allowed):
    def without_repeats(pairs):
        assert len(dict(pairs)) == len(pairs), pairs
        return dict(pairs)

    assert request.headers["Content-Type"] == "application/json"
    body = json.loads(request.body, object_pairs_hook=without_repeats)
    assert body.keys() <= set(allowed), body.keys()
    return body


class Plane(StandIn):
    def handle(self, request):
        assert request.headers["X-Pinecone-Api-Version"] == "2026-04"
        assert "Content-Encoding" not in request.headers
        if request.headers["Api-Key"] != KEY:
            return control_error(401, "UNAUTHENTICATED", "Invalid API key.")
        try:
            return self.route(request)
        except Refusal as refusal:
            return refusal.reply


class Index(Plane):
    def __init__(self, name, tls, dimension=None, spec=SERVERLESS, states=("Ready",), **rest):
        super().__init__(tls)
        self.description = {"name": name, "host": f"127.0.0.1:{self.port}", "spec": spec}
        self.description |= {"metric": "cosine", "vector_type": "dense", **rest}
        self.description |= {"dimension": dimension} if dimension else {}
        self.dimension = dimension
        self.states = list(states)  # Each description moves on to the next.
        self.namespaces = defaultdict(dict)
        self.swallowed = set()  # Ids that an upsert neither stores nor counts.
        self.refused = set()  # Ids that fail their request.
        self.lag = 0  # So many more times, the statistics show nothing.

    @property
    def records(self):
        return self.namespaces.get("default", {})

    def describe(self):
        state = self.states.pop(0) if len(self.states) > 1 else self.states[0]
        return {**self.description, "status": {"ready": state == "Ready", "state": state}}

    def route(self, request):
        assert self.states[0] != "Initializing"
        action = {
            ("POST", "/vectors/upsert"): self.upsert,
            ("POST", "/vectors/update"): self.update,
            ("POST", "/vectors/delete"): self.delete,
            ("GET", "/vectors/list"): self.list_ids,
            ("POST", "/describe_index_stats"): self.statistics,
        }[request.method, request.path]
        return Reply(200, action(request))

    def statistics(self, request):
        body_of(request)
        self.lag -= 1
        shown = self.namespaces if self.lag < 0 else {}
        counts = {name: {"vectorCount": len(records)} for name, records in shown.items()}
        return {"namespaces": counts, "totalVectorCount": sum(map(len, shown.values()))}

    def check_id(self, id):
        require(1 <= len(id) <= 512, f"ID length {len(id)} exceeds the limit of 512")
        require(id.isascii() and "\0" not in id, f"Vector ID must be ASCII, but got '{id}'")
        require(id not in self.refused, f"Invalid record '{id}'")

    def check_record(self, record):
        self.check_id(record["id"])
        values, metadata = record["values"], record.get("metadata", {})
        assert all(type(number) in (int, float) for number in values)
        require(
            len(values) == self.dimension,
            f"Vector dimension {len(values)} does not match the dimension of the index "
            f"{self.dimension}",
        )
        floats = struct.unpack(f"{len(values)}f", struct.pack(f"{len(values)}f", *values))
        require(any(floats), "Dense vectors must contain at least one non-zero value.")
        size = len(json.dumps(metadata, separators=(",", ":"), ensure_ascii=False).encode())
        require(
            size <= 40960,
            f"Metadata size is {size} bytes, which exceeds the limit of 40960 bytes per vector",
        )
        for name, value in metadata.items():
            require(
                isinstance(value, str | int | float | list) and not name.startswith("$"),
                "Metadata value must be a string, number, boolean or list of strings",
            )

    def upsert(self, request):
        require(len(request.body) <= 2_000_000, "Request size exceeds the maximum of 2MB")
        body = body_of(request, "vectors", "namespace")
        require(1 <= len(body["vectors"]) <= 1000, "Batch size exceeds 1000 vectors")
        for record in body["vectors"]:
            assert record.keys() <= {"id", "values", "metadata"}
            self.check_record(record)
        stored = {record.pop("id"): record for record in body["vectors"]}
        stored = {id: record for id, record in stored.items() if id not in self.swallowed}
        self.namespaces[body["namespace"]].update(stored)
        return {"upsertedCount": len(stored)}

    def update(self, request):
        body = body_of(request, "id", "values", "namespace")
        self.check_record(body)
        self.namespaces.get(body["namespace"], {}).get(body["id"], {})["values"] = body["values"]
        return {}

    def delete(self, request):
        body = body_of(request, "ids", "filter", "namespace")
        assert ("ids" in body) != ("filter" in body)
        if body["namespace"] not in self.namespaces:
            raise Refusal("Namespace not found", 404, 5)
        records = self.namespaces[body["namespace"]]
        if "ids" in body:
            require(1 <= len(body["ids"]) <= 1000, "Number of ids exceeds the limit of 1000")
            for id in body["ids"]:
                self.check_id(id)
        for id in body.get("ids") or self.matches(records, body["filter"]):
            records.pop(id, None)
        return {}

    def matches(self, records, condition):
        ((field, test),) = condition.items()
        ((operator, values),) = test.items()
        assert operator == "$in" and 1 <= len(values) <= 10000 and not field.startswith("$")
        return [id for id, r in records.items() if r.get("metadata", {}).get(field) in values]

    def list_ids(self, request):
        query = request.query
        assert query.keys() <= {"prefix", "namespace", "paginationToken"}
        require("serverless" in self.description["spec"], "Only serverless indexes can list")
        prefix = query.get("prefix", "")
        require(re.fullmatch("[!-~]*", prefix), "Prefix must not contain spaces")
        after = base64.b64decode(query.get("paginationToken", "+").removeprefix("+")).decode()
        records = self.namespaces.get(query["namespace"], {})
        ids = sorted(id for id in records if id.startswith(prefix) and id > after)
        reply = {"vectors": [{"id": id} for id in ids[:100]], "namespace": query["namespace"]}
        if len(ids) > 100:
            reply["pagination"] = {"next": "+" + base64.b64encode(ids[99].encode()).decode()}
        return reply | {"usage": {"readUnits": 1}}


class Pinecone(Plane):
    def __init__(self, tls=None):
        super().__init__(tls)
        self.tls = tls
        self.indexes = {}
        self.hosts = ExitStack()

    def __exit__(self, *details):
        with self.hosts:
            super().__exit__(*details)

    def add_index(self, name, **description):
        self.indexes[name] = self.hosts.enter_context(Index(name, self.tls, **description))
        return self.indexes[name]

    def route(self, request):
        if (request.method, request.path) == ("POST", "/indexes"):
            return self.create(body_of(request, "name", "dimension", "metric", "spec"))
        assert request.method == "GET"
        name = re.fullmatch("/indexes/([a-z0-9-]{1,45})", request.target)[1]
        if name not in self.indexes:
            return control_error(404, "NOT_FOUND", f"Resource {name} not found")
        return Reply(200, self.indexes[name].describe())

    def create(self, body):
        if "spec" not in body:
            message = "Failed to deserialize the JSON body: missing field `spec`"
            return control_error(422, "UNPROCESSABLE_ENTITY", message)
        if body["name"] in self.indexes:
            return control_error(409, "ALREADY_EXISTS", "Resource already exists.")
        index = self.add_index(**body, states=["Initializing", "Initializing", "Ready"])
        return Reply(201, index.describe())
