"""Vectors in the embedded index, and `millrace search` by vector and hybrid."""

import json
import math
import random

import pytest
from openai_stand_in import KEY, OpenAI, vector
from stand_in import CLEAN_ENV
from test_indexing import DELETION
from test_search import query

MODEL = "Org/Own-Model"
DOCS = [
    {"id": "garage", "text": "We fix your car."},
    {"id": "clinic", "text": "The doctor is in."},
    {"id": "part", "text": "Spare gasket", "code": "XJ4021"},
    *({"id": f"filler{n}", "text": f"Nothing{n} here{n} at{n} all{n}"} for n in range(9)),
]


@pytest.fixture
def server():
    with OpenAI() as stand_in:
        stand_in.key = None
        yield stand_in


def index(millrace, server, docs, indexer=None, **keys):
    keys = {"apiKey": None, "modelName": MODEL} | keys
    return server.run(millrace, docs, 0, {"indexer": indexer or {}, "jsonl": None}, **keys)


def search(millrace, *words, code=0):
    return millrace.call("search", "index.db", "--json", *words, code=code, env=CLEAN_ENV)


def cosine(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True)) / math.hypot(*a) / math.hypot(*b)


def test_each_mode_finds_what_it_should(millrace, server):
    index(millrace, server, DOCS)
    assert search(millrace, "--mode", "keyword", "automobile repair").ids == []
    assert server.texts[-1] != "automobile repair"
    assert search(millrace, "--mode", "vector", "automobile repair").ids[0] == "garage"
    assert server.texts[-1] == "automobile repair"
    hit = search(millrace, "physician").docs[0]
    assert (hit["document"], hit["snippet"]) == (DOCS[1], "The doctor is in.")
    assert search(millrace, "--mode", "hybrid", "XJ4021").ids[0] == "part"
    assert search(millrace, " ").ids == []


def test_vector_search_is_exact(millrace, server):
    rng = random.Random(1)
    texts = [" ".join(f"w{rng.randrange(200)}" for _ in range(8)) for _ in range(500)]
    index(millrace, server, [{"id": str(n), "text": text} for n, text in enumerate(texts)])
    wanted = vector("w1 w2 w3", MODEL)
    scores = sorted(
        ((cosine(wanted, vector(t, MODEL)), str(n)) for n, t in enumerate(texts)), reverse=True
    )
    hits = search(millrace, "--mode=vector", "--limit=7", "w1 w2 w3").docs
    assert [(hit["score"], hit["id"]) for hit in hits] == [
        (pytest.approx(score, abs=1e-4), id) for score, id in scores[:7]
    ]
    assert len(search(millrace, f"--limit={2**63 - 1}", "w1").docs) == 500
    assert query(millrace, "SELECT DISTINCT length(vector) FROM vectors") == [(128,)]


def test_a_parent_is_found_once_by_its_nearest_child(millrace, server):
    docs = [{"id": "book", "___children": DOCS}, {"id": "other", "___children": DOCS[2:]}]
    index(millrace, server, docs, {"childDocumentsField": "parts"}, embedChildren=True)
    hits = search(millrace, "physician").docs
    assert [hit["id"] for hit in hits] == ["book", "other"]
    assert (hits[0]["child"], hits[0]["snippet"]) == ("clinic", "The doctor is in.")
    assert hits[0]["document"] == {"id": "book", "parts": DOCS}


def test_vectors_follow_updates_and_deletions(millrace, server):
    index(millrace, server, DOCS)
    changes = [{"id": "garage", "text": "Our doctor"}, {"id": "clinic", "deleted": True}, DOCS[2]]
    index(millrace, server, changes, DELETION | {"type": "SQLite"})
    hits = search(millrace, "--mode=vector", "--limit=99", "physician").ids
    assert hits[0] == "garage"
    assert sorted(hits) == sorted(doc["id"] for doc in DOCS if doc["id"] != "clinic")
    assert query(millrace, "SELECT count(*) FROM vectors") == [(len(DOCS) - 1,)]


def test_vectors_of_two_models_are_never_compared(millrace, server):
    index(millrace, server, DOCS)
    index(millrace, server, DOCS[:2], modelName="text-embedding-3-large")
    result = search(millrace, "--mode=vector", "physician")
    assert result.ids == ["clinic", "garage"]
    assert "from an earlier model" in result.stderr
    index(millrace, server, DOCS, modelName="text-embedding-3-large")
    assert search(millrace, "physician").stderr == ""

    stages = [server.stage(), server.stage(name="again", modelName=MODEL)]
    result = millrace.run(millrace.documents(DOCS), stages, 1, indexer={}, jsonl=None)
    assert "two models write their vectors to 'embeddings'" in result.stderr


def test_every_embedded_field_is_searched_and_passes_a_whitelist(millrace, server):
    stages = [
        server.stage(apiKey=None, name=name, source=name, dest=f"{name}_vector") for name in "ab"
    ]
    source = millrace.documents([{"id": "1", "a": "car", "b": "x"}, {"id": "2", "b": "doctor"}])
    millrace.run(source, stages, indexer={"whitelist": ["a", "b"]}, jsonl=None)
    assert search(millrace, "automobile").ids == ["1", "2"]
    assert search(millrace, "physician").ids == ["2", "1"]


def test_the_key_comes_from_a_config_and_never_from_the_index(millrace, server):
    server.key = KEY
    index(millrace, server, DOCS, apiKey=KEY)
    assert KEY.encode() not in (millrace.folder / "index.db").read_bytes()
    error = search(millrace, "physician", code=1).stderr
    assert "HTTP 401" in error
    assert "--config" in error
    assert search(millrace, "--config", "job.conf", "physician").ids[0] == "clinic"


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"acceptInvalidCert": True}, "has 'acceptInvalidCert', which an index cannot set"),
        ({"class": "Absent"}, "unknown stage 'Absent'"),
        ({"enabled": False}, "not an embedding stage"),
        ({"dimensions": 3}, "the query's vector has 3 dimensions, and one in the index has 64"),
    ],
)
def test_a_recorded_model_is_checked(millrace, server, change, error):
    index(millrace, server, DOCS)
    [(settings,)] = query(millrace, "SELECT settings FROM models")
    query(millrace, f"UPDATE models SET settings = '{json.dumps(json.loads(settings) | change)}'")
    assert error in search(millrace, "car", code=1).stderr


def test_a_mode_must_exist_and_have_its_vectors(millrace):
    millrace.run(millrace.documents(DOCS), indexer={}, jsonl=None)
    assert "the index has no vectors" in search(millrace, "--mode=vector", "car", code=1).stderr
    assert "mode 'fuzzy'" in search(millrace, "--mode=fuzzy", "car", code=2).stderr
