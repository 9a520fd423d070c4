"""A strict stand-in for OpenSearch or Elasticsearch, which keeps what it is sent.

    with SearchStandIn(max_body=1 << 20) as server:
        server.inject(Fault(status=503), path="_bulk")  # Whole requests: see stand_in.py.
        server.item_fault = lambda action, meta: 429 if meta["_id"] == "7" else None
        millrace.run(connector, env=CLEAN_ENV, **server.settings(indexer={"batchSize": 5}))
        assert server.documents() == {"7": {"id": "7"}}

As on the real servers, a query sees only refreshed writes, strings are mapped as text with a
keyword subfield, and a document is found only under its routing. What Elasticsearch accepts
follows github.com/elastic/elasticsearch-specification.
"""

import json
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from stand_in import Reply, StandIn

ACTION_KEYS = {"_index", "_id", "routing", "version", "version_type"}
BULK_FILTER = "errors,items.*.status,items.*.error"
DYNAMIC_STRING = {"type": "text", "fields": {"keyword": {"type": "keyword", "ignore_above": 256}}}
ITEM_ERROR_TYPES = {
    400: "mapper_parsing_exception",
    403: "security_exception",
    429: "rejected_execution_exception",
    503: "unavailable_shards_exception",
}


class Refusal(Exception):
    def __init__(self, status, kind, reason):
        self.status = status
        self.error = {"type": kind, "reason": reason}

    @property
    def body(self):
        return {"error": {"root_cause": [self.error], **self.error}, "status": self.status}


@dataclass
class Index:
    mappings: dict = field(default_factory=dict)
    stored: dict = field(default_factory=dict)  # By id and routing.
    searchable: dict = field(default_factory=dict)
    versions: dict = field(default_factory=dict)  # Of deleted documents too.

    def map_field(self, name, value):
        fields = self.mappings.setdefault("properties", {})
        if name not in fields and isinstance(value, str | int):
            types = {str: DYNAMIC_STRING, bool: {"type": "boolean"}, int: {"type": "long"}}
            fields[name] = types[type(value)]
        return fields.get(name, {})

    def matches(self, source, name, terms):
        name, _, subfield = name.partition(".")
        mapping = self.mappings["properties"][name]
        mapping = mapping["fields"][subfield] if subfield else mapping
        for value in as_list(source.get(name, [])):
            text = value if isinstance(value, str) else json.dumps(value)
            tokens = re.findall(r"\w+", text.lower()) if mapping["type"] == "text" else [text]
            if len(text) <= mapping.get("ignore_above", len(text)) and set(tokens) & set(terms):
                return True
        return False


def as_list(value):
    return value if isinstance(value, list) else [value]


class SearchStandIn(StandIn):
    def __init__(self, product="OpenSearch", max_body=100 << 20, tls=None):
        super().__init__(tls)
        self.product = product
        self.max_body = max_body
        self.prefix = ""  # Where a reverse proxy would serve it.
        self.authorization = None  # The header that every request must have.
        self.may_only_write = False
        self.indexes = {}
        self.applied = []  # (action, its members, source) of each item that took effect.

    def item_fault(self, action, meta):
        """None, a status or a Refusal for one item. Assign a function here to give faults."""
        return None

    def settings(self, indexer=None, **block):
        """The part of a config that sends to this server, with quick retries."""
        return {
            "indexer": {"type": self.product, "retryWaitDurationMs": 1, **(indexer or {})},
            self.product.lower(): {"url": self.url, "index": "main", **block},
        }

    def documents(self, index="main"):
        stored = self.indexes.get(index, Index()).stored
        by_id = {doc_id: source for (doc_id, _), source in stored.items()}
        assert len(by_id) == len(stored), "an id is stored under several routings"
        return by_id

    @property
    def bulks(self):
        """The lines of each bulk request."""
        bodies = [request.body for request in self.requests if request.path.endswith("/_bulk")]
        return [[json.loads(line) for line in body.split(b"\n")[:-1]] for body in bodies]

    def handle(self, request):
        headers = {"X-Elastic-Product": self.product} if self.product == "Elasticsearch" else {}
        if len(request.body) > self.max_body:
            return Reply(413)
        try:
            self.authenticate(request)
            return Reply(200, self.route(request), headers)
        except Refusal as refusal:
            return Reply(refusal.status, refusal.body, headers)

    def authenticate(self, request):
        if request.headers.get_all("Authorization", [None]) != [self.authorization]:
            raise Refusal(401, "security_exception", "unable to authenticate user")

    def route(self, request):
        assert request.path.startswith(self.prefix + "/")
        first, *rest = request.path.removeprefix(self.prefix + "/").split("/")
        if (request.method, first, rest) == ("POST", "_bulk", []):
            return self.bulk(request)
        if self.may_only_write:
            raise Refusal(403, "security_exception", f"no permissions for [{request.path}]")
        if request.method in ("GET", "HEAD") and not first:
            return {"version": {"number": "9.0.0" if self.product == "Elasticsearch" else "3.5.0"}}
        name = unquote(first)
        assert not re.search(r"^[_+-]|[*,:/]", name), f"'{name}' is not one index"
        if request.body:
            assert request.headers["Content-Type"] == "application/json"
        calls = {
            ("HEAD",): lambda: self.existing(name) and {},
            ("PUT",): lambda: self.create(name, request.json),
            ("POST", "_refresh"): lambda: self.refresh(self.existing(name)),
            ("GET", "_mapping"): lambda: {name: {"mappings": self.existing(name).mappings}},
            ("GET", "_count"): lambda: {"count": len(self.existing(name).stored)},
            ("GET", "_settings", "index.uuid"): lambda: {
                name: {"settings": {"index.uuid": str(id(self.existing(name)))}}
            },
            ("POST", "_delete_by_query"): lambda: self.delete_by_query(name, request),
        }
        return calls[request.method, *rest]()

    def existing(self, name):
        if name not in self.indexes:
            raise Refusal(404, "index_not_found_exception", f"no such index [{name}]")
        return self.indexes[name]

    def create(self, name, definition):
        if name in self.indexes:
            raise Refusal(
                400, "resource_already_exists_exception", f"index [{name}] already exists"
            )
        for key in definition.keys() - {"settings", "mappings", "aliases"}:
            raise Refusal(400, "parse_exception", f"unknown key [{key}] for create index")
        self.index_to_write(name).mappings = definition.get("mappings", {})
        return {"acknowledged": True, "shards_acknowledged": True, "index": name}

    def index_to_write(self, name):
        if name != name.lower():
            reason = f"Invalid index name [{name}], must be lowercase"
            raise Refusal(400, "invalid_index_name_exception", reason)
        return self.indexes.setdefault(name, Index())

    def refresh(self, index):
        index.searchable = dict(index.stored)
        return {"_shards": {"total": 1, "successful": 1, "failed": 0}}

    def delete_by_query(self, name, request):
        assert request.query == {"conflicts": "proceed"}
        index = self.existing(name)
        query = request.json["query"]["bool"]
        assert query.keys() == {"should", "minimum_should_match"}
        clauses = [next(iter(clause["terms"].items())) for clause in query["should"]]
        found = {
            key: source
            for key, source in index.searchable.items()
            if any(index.matches(source, *clause) for clause in clauses)
        }
        unchanged = [key for key, source in found.items() if index.stored.get(key) is source]
        for key in unchanged:
            del index.stored[key]
        counts = {"deleted": len(unchanged), "version_conflicts": len(found) - len(unchanged)}
        return {"timed_out": False, "total": len(found), **counts, "failures": []}

    def bulk(self, request):
        assert request.headers["Content-Type"] == "application/x-ndjson"
        if not request.body:
            raise Refusal(400, "parse_exception", "request body is required")
        assert request.query == {"filter_path": BULK_FILTER}
        assert request.body.endswith(b"\n")
        lines = (json.loads(line) for line in request.body.split(b"\n")[:-1])
        operations = []
        for line in lines:
            [(action, meta)] = line.items()
            self.validate(action, meta)
            operations.append((action, meta, None if action == "delete" else next(lines)))
        results = [(operation[0], self.result_of(*operation)) for operation in operations]
        return {
            "errors": any("error" in result for _, result in results),
            "items": [{action: result} for action, result in results],
        }

    def validate(self, action, meta):
        assert action in ("index", "update", "delete")
        assert {"_index", "_id"} <= meta.keys() <= ACTION_KEYS
        assert all(isinstance(meta[key], str) and meta[key] for key in meta.keys() - {"version"})
        assert len(meta["_id"].encode()) <= 512
        assert ("version" in meta) == (meta.get("version_type") in ("external", "external_gte"))
        assert not (action == "update" and "version" in meta), "updates take no version"
        if meta.get("version", 0) < 0:
            reason = f"Validation Failed: 1: illegal version value [{meta['version']}];"
            raise Refusal(400, "action_request_validation_exception", reason)

    def result_of(self, action, meta, source):
        try:
            fault = self.item_fault(action, meta)
            if isinstance(fault, int):
                raise Refusal(fault, ITEM_ERROR_TYPES.get(fault, "exception"), "injected fault")
            if fault:
                raise fault
            status = self.apply(action, meta, source)
        except Refusal as refusal:
            return {"status": refusal.status, "error": refusal.error}
        self.applied.append((action, meta, source))
        return {"status": status}

    def apply(self, action, meta, source):
        creates_index = action != "delete" or "version" in meta
        index = (self.index_to_write if creates_index else self.existing)(meta["_index"])
        key = meta["_id"], meta.get("routing")
        existed = key in index.stored
        if action == "update":
            assert source.keys() == {"doc"}
            if not existed:
                raise Refusal(404, "document_missing_exception", f"[{key[0]}]: document missing")
            source = index.stored[key] | source["doc"]
        self.check_fields(index, key[0], source or {})
        if "version" in meta:
            self.advance_version(index, key, meta["version"], meta["version_type"])
        if action == "delete":
            index.stored.pop(key, None)
            return 200 if existed else 404
        index.stored[key] = source
        return 200 if existed else 201

    def check_fields(self, index, doc_id, source):
        is_elastic = self.product == "Elasticsearch"
        kind = "document_parsing_exception" if is_elastic else "mapper_parsing_exception"
        for name, values in source.items():
            for value in as_list(values):
                is_number = re.fullmatch(r"-?[\d.]+|None", str(value))
                if index.map_field(name, value).get("type") == "long" and not is_number:
                    place = f"field [{name}] of type [long] in document with id '{doc_id}'"
                    raise Refusal(400, kind, f"failed to parse {place}")

    def advance_version(self, index, key, version, version_type):
        current = index.versions.get(key, -1)
        if version < current + (version_type == "external"):
            relation = "higher or equal to" if version_type == "external" else "higher than"
            raise Refusal(
                409,
                "version_conflict_engine_exception",
                f"[{key[0]}]: version conflict, current version [{current}] is {relation} "
                f"the one provided [{version}]",
            )
        index.versions[key] = version
