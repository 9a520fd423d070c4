"""OpenAI's /embeddings, which refuses all that the real one does, and a model made of hashes."""

import base64
import hashlib
import re
import struct
from functools import cache

from stand_in import CLEAN_ENV, Reply, StandIn

KEY = "sk-test-0123456789"
POISON = "<poison>"
MODELS = {"text-embedding-3-small": 16, "text-embedding-3-large": 24, "Org/Own-Model": 64}
SYNONYMS = {"automobile": "car", "physician": "doctor", "repair": "fix"}


@cache
def word_vector(model, word, size):
    digest = hashlib.shake_128(f"{model} {SYNONYMS.get(word, word)}".encode()).digest(size)
    return [(byte - 128) / 128 for byte in digest]


def vector(text, model="text-embedding-3-small", size=None):
    """The sum of its words' vectors, which 32-bit floats hold exactly."""
    words = re.findall(r"\w+", text.lower()) or [text]
    rows = [word_vector(model, word, size or MODELS[model]) for word in words]
    return [sum(column) for column in zip(*rows, strict=True)]


def as_floats(numbers):
    return list(struct.unpack(f"<{len(numbers)}f", struct.pack(f"<{len(numbers)}f", *numbers)))


def refusal(status, message, code=None, headers=None):
    error = {"message": message, "type": "invalid_request_error", "param": None, "code": code}
    return Reply(status, {"error": error}, headers or {})


class OpenAI(StandIn):
    def __init__(self):
        super().__init__()
        self.key = KEY
        self.count_tokens = lambda text: len(text.split())
        self.replies = []  # Given to the next requests, in place of the usual.
        self.headers = {}
        self.edit = lambda data: data
        self.ranks = None  # The tokenizer's file.
        self.accepted = []  # The inputs of each request that was answered with vectors.

    @property
    def texts(self):
        return [text for inputs in self.accepted for text in inputs]

    def stage(self, **keys):
        """None leaves a key out."""
        stage = {
            "class": "OpenAIEmbed",
            "name": "embed",
            "source": "text",
            "embedDocument": True,
            "embedChildren": False,
            "apiKey": KEY,
            "baseUrl": f"{self.url}/v1",
            "tokenizerUrl": f"{self.url}/ranks",
        }
        return {key: value for key, value in (stage | keys).items() if value is not None}

    def run(self, millrace, docs, code=0, settings=None, **keys):
        source = millrace.documents(docs)
        return millrace.run(source, [self.stage(**keys)], code, CLEAN_ENV, **(settings or {}))

    def handle(self, request):
        if request.path == "/ranks":
            assert "Authorization" not in request.headers
            return Reply(200, self.ranks) if self.ranks else Reply(404)
        assert request.method == "POST"
        assert request.headers["Content-Type"] == "application/json"
        if self.replies:
            return self.replies.pop(0)
        return self.refuse_caller(request) or self.refuse_body(request.json) or self.embed(request)

    def refuse_caller(self, request):
        if request.path == "/openai/deployments/small/embeddings" and request.query["api-version"]:
            assert "Authorization" not in request.headers
            key = request.headers["api-key"]
        elif request.target == "/v1/embeddings":
            key = request.headers.get("Authorization", "").removeprefix("Bearer ") or None
        else:
            return refusal(404, "Invalid URL")
        if key != self.key:
            return refusal(401, f"Incorrect API key provided: {key}", "invalid_api_key")
        return None

    def refuse_body(self, body):
        assert body.keys() <= {"model", "input", "dimensions", "encoding_format"}
        assert body["encoding_format"] in ("float", "base64")
        assert 1 <= len(body["input"]) <= 2048
        assert all(isinstance(text, str) and text for text in body["input"])
        tokens = [self.count_tokens(text) for text in body["input"]]
        assert sum(tokens) <= 300000
        if body["model"] not in MODELS:
            return refusal(404, f"The model `{body['model']}` does not exist", "model_not_found")
        if body.get("dimensions", 0) > MODELS[body["model"]]:
            return refusal(400, "Invalid value for 'dimensions'")
        if max(tokens) > 8192:
            return refusal(400, "This model's maximum context length is 8192 tokens")
        if any(POISON in text for text in body["input"]):
            return refusal(400, "'$.input' is invalid")
        return None

    def embed(self, request):
        body = request.json
        self.accepted.append(body["input"])
        data = []
        for index, text in enumerate(body["input"]):
            numbers = vector(text, body["model"], body.get("dimensions"))
            packed = base64.b64encode(struct.pack(f"<{len(numbers)}f", *numbers)).decode()
            embedding = packed if body["encoding_format"] == "base64" else numbers
            data.append({"object": "embedding", "index": index, "embedding": embedding})
        tokens = sum(map(self.count_tokens, body["input"]))
        usage = {"prompt_tokens": tokens, "total_tokens": tokens}
        # Only `index` says which text a vector is for.
        reply = {"object": "list", "data": self.edit(data[::-1]), "usage": usage}
        return Reply(200, reply, self.headers)
