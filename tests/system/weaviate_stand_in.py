"""A strict Weaviate, after its API description and the behaviour of its source at 1.40."""

import json
import re
from functools import cache

from stand_in import Reply, StandIn

KEY = "wv-Zk8s3cr3tK3y"
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
DATE = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")
NAME = re.compile(r"[_A-Za-z][_0-9A-Za-z]{0,230}")
STOP_WORDS = {"a", "an", "and", "are", "as", "at", "be", "by", "for", "in", "is", "of", "the", "to"}
FITS = {
    "text": lambda value: isinstance(value, str),
    "uuid": lambda value: isinstance(value, str) and UUID.fullmatch(value),
    "date": lambda value: isinstance(value, str) and DATE.fullmatch(value),
    "int": lambda value: type(value) is int,
    "number": lambda value: type(value) in (int, float),
    "boolean": lambda value: isinstance(value, bool),
    "object": lambda value: isinstance(value, dict),
}
VALUE_KEYS = {"text": "valueText", "uuid": "valueText", "date": "valueDate", "int": "valueInt"}
VALUE_KEYS |= {"number": "valueNumber", "boolean": "valueBoolean"}
GET_QUERY = re.compile(
    r'\{Get\{(\w+)\(where:\{path:\["(\w+)"\],operator:Equal,valueText:("(?:[^"\\\n]|\\.)*")\},'
    r"limit:(\d+)\)\{\2 _additional\{id\}\}\}\}"
)


class Refusal(Exception):
    def __init__(self, message, status=422):
        super().__init__(message)
        self.status = status


def errors(message):
    return {"error": [{"message": str(message)}]}


def items(value):
    return value if isinstance(value, list) else [] if value is None else [value]


@cache
def tokens(text, tokenization):
    return {
        "word": set(re.findall(r"[^\W_]+", text.lower())),
        "lowercase": set(text.lower().split()),
        "whitespace": set(text.split()),
        "field": {text.strip()},
    }[tokenization]


def inferred_type(value):
    if isinstance(value, list):
        return (inferred_type(value[0]) if value else "text") + "[]"
    kinds = ("date", "uuid", "number", "boolean", "object")
    return next((kind for kind in kinds if FITS[kind](value)), "text")


class Collection:
    def __init__(self, definition):
        self.name = definition["class"]
        self.definition = definition
        self.properties = {}
        self.objects = {}
        self.dimension = None
        for declared in definition.get("properties", []):
            self.add_property(declared)

    def add_property(self, declared):
        name = declared["name"]
        if not NAME.fullmatch(name):
            raise Refusal(f"'{name}' is not a valid property name.")
        if name in ("id", "_id", "_additional"):
            raise Refusal(f"'{name}' is a reserved property name")
        defaults = {"tokenization": "word"} if declared["dataType"][0].startswith("text") else {}
        self.properties[name] = {"indexFilterable": True, **defaults, **declared}

    def checked(self, name, value, auto_schema):
        if name not in self.properties and auto_schema:
            self.add_property({"name": name, "dataType": [inferred_type(value)]})
        if name not in self.properties:
            raise Refusal(f"no such prop with name '{name}' found in class '{self.name}'")
        kind = self.properties[name]["dataType"][0]
        fits = FITS[kind.removesuffix("[]")]
        if kind.endswith("[]") != isinstance(value, list) or not all(map(fits, items(value))):
            raise Refusal(f"invalid {kind} property '{name}' on class '{self.name}': {value}")
        return value

    def put(self, sent, auto_schema):
        properties = {k[0].lower() + k[1:]: v for k, v in sent["properties"].items()}
        assert len(properties) == len(sent["properties"])
        properties = {
            k: self.checked(k, v, auto_schema) for k, v in properties.items() if v is not None
        }
        if vector := sent.get("vector"):
            self.dimension = self.dimension or len(vector)
            if len(vector) != self.dimension:
                raise Refusal(
                    f"new node has a vector with length {len(vector)}. "
                    f"Existing nodes have vectors with length {self.dimension}"
                )
        self.objects[sent["id"]] = {"properties": properties, "vector": vector}

    def matches(self, where):
        (name,) = where["path"]
        if name == "id":
            assert where.keys() == {"path", "operator", "valueTextArray"}
            assert where["operator"] == "ContainsAny" and where["valueTextArray"]
            assert all(map(UUID.fullmatch, where["valueTextArray"]))
            return [id for id in dict.fromkeys(where["valueTextArray"]) if id in self.objects]
        test = self.equal_test(self.properties[name], where)
        return [id for id, o in self.objects.items() if test(items(o["properties"].get(name)))]

    def equal_test(self, declared, where):
        kind = declared["dataType"][0].removesuffix("[]")
        assert where["operator"] == "Equal" and len(where) == 3
        wanted = where[VALUE_KEYS[kind]]
        if not FITS[kind](wanted):
            raise Refusal(f"cannot find objects: parse {kind} filter value", 500)
        if not declared["indexFilterable"]:
            raise Refusal(f"Filtering by property '{declared['name']}' requires an index", 500)
        if kind != "text":
            return lambda values: wanted in values
        mode = declared["tokenization"]
        terms = tokens(wanted, mode) - (STOP_WORDS if mode == "word" else set())
        if not terms:
            raise Refusal("invalid search term, only stopwords provided.", 500)
        return lambda values: terms <= set().union(*(tokens(value, mode) for value in values))


class Weaviate(StandIn):
    def __init__(self, tls=None):
        super().__init__(tls)
        self.key = KEY  # None allows only anonymous access.
        self.classes = {}
        self.aliases = {}
        self.auto_schema = True
        self.graphql = True
        self.maximum_results = 10000
        self.object_cap = None
        self.troubles = {}  # For a UUID, the errors that its next writes or deletions meet.

    def add_class(self, definition):
        self.classes[definition["class"]] = Collection(definition)
        return self.classes[definition["class"]]

    def find(self, name):
        assert re.fullmatch(r"[A-Z][_0-9A-Za-z]{0,254}", name)
        return self.classes.get(self.aliases.get(name, name))

    def handle(self, request):
        if request.headers["Authorization"] != (self.key and f"Bearer {self.key}"):
            return Reply(401, {"code": 401, "message": "unauthorized: invalid api key"})
        assert "Content-Encoding" not in request.headers
        assert request.headers["Content-Type"] == ("application/json" if request.body else None)
        action = {
            ("GET", "/v1/meta"): lambda _: Reply(200, {"version": "1.40.0", "modules": {}}),
            ("GET", "/v1/schema/"): self.get_class,
            ("POST", "/v1/schema"): self.create_class,
            ("POST", "/v1/batch/objects"): self.write,
            ("DELETE", "/v1/batch/objects"): self.delete,
            ("GET", "/v1/objects"): self.list_objects,
            ("POST", "/v1/graphql"): self.query,
        }[request.method, re.sub(r"(?<=^/v1/schema/)\w+$", "", request.path)]
        try:
            return action(request)
        except Refusal as refusal:
            return Reply(refusal.status, errors(refusal))

    def get_class(self, request):
        found = self.find(request.path.rpartition("/")[2])
        if not found:
            return Reply(404)
        return Reply(200, {**found.definition, "properties": list(found.properties.values())})

    def create_class(self, request):
        if self.find(request.json["class"]):
            raise Refusal(f"class name {request.json['class']} already exists")
        return Reply(200, self.add_class(request.json).definition)

    def meet_trouble(self, id):
        if self.troubles.get(id):
            raise Refusal(self.troubles[id].pop(0))

    def write(self, request):
        assert request.query == {"consistency_level": "ALL"}
        (objects,) = request.json.values()
        assert objects == request.json["objects"] != []
        count = sum(len(found.objects) for found in self.classes.values())
        if self.object_cap is not None and count + len(objects) > self.object_cap:
            message = f"objects count limit of {self.object_cap} reached for this instance."
            cap = {"errorCode": "USAGE_LIMIT_EXCEEDED", "limit": "objects", "message": message}
            return Reply(429, {**cap, "value": self.object_cap})
        return Reply(200, [{**sent, "result": self.put(sent)} for sent in objects])

    def put(self, sent):
        assert sent.keys() - {"vector"} == {"class", "id", "properties"}
        assert UUID.fullmatch(sent["id"]) and all(map(FITS["number"], sent.get("vector", [])))
        try:
            self.meet_trouble(sent["id"])
            if not self.find(sent["class"]) and not self.auto_schema:
                raise Refusal(f"class '{sent['class']}' not present in schema")
            found = self.find(sent["class"]) or self.add_class({"class": sent["class"]})
            found.put(sent, self.auto_schema)
        except Refusal as refusal:
            return {"errors": errors(refusal), "status": "FAILED"}
        return {"status": "SUCCESS"}

    def delete(self, request):
        assert request.query == {"consistency_level": "ALL"} and request.json.keys() == {"match"}
        match = request.json["match"]
        found = self.find(match["class"])
        if not found:
            raise Refusal(f"validate: failed to get class: {match['class']}")
        matches = found.matches(match["where"])
        chosen, failed = matches[: self.maximum_results], []
        for id in chosen:
            try:
                self.meet_trouble(id)
                del found.objects[id]
            except Refusal as refusal:
                failed.append({"id": id, "status": "FAILED", "errors": errors(refusal)})
        results = {"matches": len(matches), "limit": self.maximum_results, "failed": len(failed)}
        results |= {"successful": len(chosen) - len(failed), "objects": failed or None}
        return Reply(200, {"match": match, "output": "minimal", "results": results})

    def check_limit(self, limit):
        if int(limit) > self.maximum_results:
            raise Refusal("query maximum results exceeded")
        return int(limit)

    def list_objects(self, request):
        query = request.query
        assert query.keys() == {"class", "limit", "after"} and UUID.fullmatch(query["after"])
        objects = self.find(query["class"]).objects
        ids = sorted(id for id in objects if id > query["after"])
        page = ids[: self.check_limit(query["limit"])]
        listed = [{"id": id, "properties": objects[id]["properties"]} for id in page]
        return Reply(200, {"objects": listed, "totalResults": len(listed)})

    def query(self, request):
        if not self.graphql:
            raise Refusal("graphql api is disabled")
        name, field, value, limit = GET_QUERY.fullmatch(request.json["query"]).groups()
        found = self.classes[name]
        where = {"path": [field], "operator": "Equal", "valueText": json.loads(value)}
        try:
            ids = found.matches(where)[: self.check_limit(limit)]
        except Refusal as refusal:
            return Reply(200, {"data": {"Get": {name: None}}, "errors": errors(refusal)["error"]})
        rows = [
            {"_additional": {"id": id}, field: found.objects[id]["properties"][field]} for id in ids
        ]
        return Reply(200, {"data": {"Get": {name: rows}}})
