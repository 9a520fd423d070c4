"""OpenAIEmbed, and with it the base of all embedding stages."""

import base64
import math
import struct
import threading
import time

import pytest
from openai_stand_in import KEY, POISON, OpenAI, as_floats, refusal, vector
from stand_in import CLEAN_ENV, Fault, Reply

ONE = [{"id": "1", "text": "one"}]


@pytest.fixture
def server():
    with OpenAI() as stand_in:
        yield stand_in


def numbered(count):
    return [{"id": str(n), "text": f"text {n}"} for n in range(count)]


def assert_embedded(docs):
    assert docs
    for doc in docs:
        assert as_floats(doc["embeddings"]) == vector(doc["text"])


def test_the_first_text_is_embedded_and_the_summary_counts(millrace, server):
    docs = [
        {"id": "a", "embeddings": [1], "text": "first text"},
        {"id": "b", "text": [" second ", "not this"]},
        {"id": "c", "text": " \n"},
        {"id": "d"},
        {"id": "e", "text": 7, "___children": [{"id": "same", "text": "7"}]},
    ]
    result = server.run(millrace, docs, embedChildren=True)
    assert sorted(server.texts) == [" second ", "7", "first text"]
    body = {"model": "text-embedding-3-small", "encoding_format": "base64", "input": None}
    assert server.requests[0].json | {"input": None} == body
    vectors = [as_floats(doc.get("embeddings", [])) for doc in result.docs]
    assert vectors == [vector("first text"), vector("second"), [], [], vector("7")]
    assert result.stderr.count("has no text to embed in 'text'") == 1
    counts = "3 texts embedded. 4 tokens sent. 1 cache hits. 2 docs without text."
    assert f"Stage embed: {counts}" in result.stderr


@pytest.mark.parametrize(("document", "children"), [(True, False), (False, True), (True, True)])
def test_children_without_text_stay_in_place(millrace, server, document, children):
    attached = [{"id": "x", "text": "ex"}, {"id": "y", "n": 1}, {"id": "z", "text": ["zed"]}]
    docs = [{"id": "p", "text": "parent", "___children": attached}]
    settings = {"indexer": {"type": "JSONL", "childDocumentsField": "kids"}}
    result = server.run(millrace, docs, 0, settings, embedDocument=document, embedChildren=children)
    assert server.texts == ["parent"] * document + ["ex", "zed"] * children
    [doc] = result.docs
    assert ("embeddings" in doc) == document
    vectors = [as_floats(child.pop("embeddings", [])) for child in doc["kids"]]
    assert vectors == ([vector("ex"), [], vector("zed")] if children else [[], [], []])
    assert doc["kids"] == attached


@pytest.mark.threaded
@pytest.mark.parametrize(("count", "words"), [(2049, 1), (400, 1000)])
def test_requests_stay_under_the_count_and_token_caps(millrace, server, count, words):
    docs = [{"id": str(n), "text": f"w{n}" + " ." * (words - 1)} for n in range(count)]
    result = server.run(millrace, docs, batchSize=2048)
    assert result.ids == [doc["id"] for doc in docs]
    assert len(server.texts) == count
    assert 1 < len(server.requests) < count / 4
    assert_embedded(result.docs)


@pytest.mark.threaded
def test_the_children_of_one_document_are_sent_at_once(millrace, server):
    together = threading.Barrier(3, timeout=60)
    answer = server._answer
    server._answer = lambda request: (together.wait(), answer(request))[1]
    docs = [{"id": "p", "___children": numbered(60)}]
    settings = {"indexer": {"type": "JSONL", "childDocumentsField": "kids"}}
    result = server.run(
        millrace, docs, 0, settings, embedChildren=True, batchSize=10, concurrency=3
    )
    assert [len(inputs) for inputs in server.accepted] == [10] * 6
    assert len({request.client_port for request in server.requests}) == 3
    assert_embedded(result.docs[0]["kids"])


@pytest.mark.parametrize(
    ("written", "sent"),
    [("Org/Own-Model", "Org/Own-Model"), ("TEXT-EMBEDDING-3-LARGE", "text-embedding-3-large")],
)
@pytest.mark.parametrize("encoding", ["base64", "float"])
def test_the_model_and_dimensions_are_passed_on(millrace, server, written, sent, encoding):
    result = server.run(millrace, ONE, modelName=written, dimensions=5, encodingFormat=encoding)
    assert as_floats(result.docs[0]["embeddings"]) == vector("one", sent, 5)


def test_azure_takes_its_key_in_another_header(millrace, server):
    url = f"{server.url}/openai/deployments/small/"
    assert_embedded(server.run(millrace, ONE, baseUrl=url, apiVersion="2024-10-21").docs)
    assert server.requests[0].query == {"api-version": "2024-10-21"}


def test_the_key_in_the_environment_is_for_openai_alone(millrace, server):
    server.key = None
    source = millrace.documents(ONE)
    env = CLEAN_ENV | {"OPENAI_API_KEY": KEY}
    assert_embedded(millrace.run(source, [server.stage(apiKey=None)], env=env).docs)
    config = millrace.config(source, [server.stage(apiKey=None, baseUrl=None)])
    millrace.call("validate", config, env=env)
    result = millrace.call("validate", config, code=1, env={"OPENAI_API_KEY": ""})
    assert "'apiKey' is required" in result.stderr


@pytest.mark.threaded
def test_a_bad_text_fails_alone(millrace, server):
    docs = numbered(100)
    docs[37]["text"] = POISON
    docs[50]["___children"] = [{"id": "good", "text": "fine"}, {"id": "bad", "text": POISON + "!"}]
    result = server.run(millrace, docs, code=3, embedChildren=True)
    assert result.ids == [str(n) for n in range(100) if n not in (37, 50)]
    assert_embedded(result.docs)
    assert [letter["id"] for letter in result.failures] == ["37", "50"]
    assert all("'$.input' is invalid" in letter["error"] for letter in result.failures)
    assert result.failures[1]["error"].startswith("attached child 'bad': ")


def test_a_text_that_breaks_the_server_fails_alone(millrace, server):
    server.fault_for = lambda request: b"text 1" in request.body and Fault(status=500, body="NaN")
    result = server.run(millrace, numbered(2), code=3)
    assert result.ids == ["0"]
    assert "HTTP 500: NaN" in result.failures[0]["error"]


def test_a_request_over_the_limit_for_a_minute_is_halved(millrace, server):
    server.replies = [refusal(429, "Request too large for model on tokens per min (TPM)")]
    assert_embedded(server.run(millrace, numbered(4)).docs)


@pytest.mark.parametrize(
    ("keys", "reply", "error"),
    [
        ({"apiKey": "sk-wrong-secret"}, None, "HTTP 401"),
        ({"modelName": "typo"}, None, "The model `typo` does not exist"),
        ({"dimensions": 999}, None, "Invalid value for 'dimensions'"),
        (
            {},
            refusal(429, "You exceeded your current quota", "insufficient_quota"),
            "your current quota",
        ),
        ({}, refusal(429, "Not today", headers={"x-should-retry": "false"}), "Not today"),
        ({}, refusal(429, "Tomorrow", headers={"retry-after": "80000"}), "giving up"),
        ({"retryTimeout": 300}, Reply(500, "broken"), "HTTP 500: broken"),
        ({"retryTimeout": 300}, Reply(200, "<html>"), "not JSON"),
    ],
)
def test_what_no_document_is_to_blame_for_stops_the_run(millrace, server, keys, reply, error):
    server.replies = [reply] * 100 if reply else []
    result = server.run(millrace, numbered(300), code=1, **keys)
    assert error in result.stderr
    assert "sk-wrong-secret" not in result.stderr
    assert not result.docs
    assert not result.failures
    assert len(server.requests) < 30


@pytest.mark.parametrize(
    "fault",
    [Fault(drop=True), Fault(truncate=True), *(Fault(status=s) for s in (409, 429, 500, 503))],
)
def test_a_passing_failure_is_tried_again(millrace, server, fault):
    server.inject(fault)
    assert_embedded(server.run(millrace, ONE).docs)
    assert len(server.requests) == 2


def limits(kind, remaining, reset):
    values = {"limit": 1, "remaining": remaining, "reset": reset}
    return {f"x-ratelimit-{name}-{kind}": value for name, value in values.items()}


def gap_between_requests(millrace, server, docs):
    times = []
    server.fault_for = lambda request: times.append(time.monotonic())
    assert_embedded(server.run(millrace, docs, batchSize=1, concurrency=1).docs)
    return times[1] - times[0]


@pytest.mark.parametrize(
    "headers", [{"retry-after-ms": "450", "retry-after": "3600"}, limits("tokens", 0, "0m0.45s")]
)
def test_a_retry_waits_as_the_headers_say(millrace, server, headers):
    server.replies = [refusal(429, "Rate limit reached", headers=headers)]
    assert gap_between_requests(millrace, server, ONE) > 0.44


def test_a_spent_allowance_delays_the_next_request(millrace, server):
    server.headers = limits("requests", 0, "450ms") | limits("tokens", -1, "1h")
    assert gap_between_requests(millrace, server, numbered(2)) > 0.44


@pytest.mark.parametrize(
    ("change", "error"),
    [
        (None, "sent 0 vectors for 1 texts"),
        ({"index": 1}, "wrong 'index'"),
        ({"embedding": "AAA="}, "neither a list of numbers nor floats in base64"),
        ({"embedding": [1, None]}, "neither a list of numbers nor floats in base64"),
        ({"embedding": []}, "a vector that is empty"),
        ({"embedding": base64.b64encode(struct.pack("<f", math.nan)).decode()}, "not finite"),
    ],
)
def test_a_wrong_reply_fails_the_document(millrace, server, change, error):
    server.edit = lambda data: [item | change for item in data if change]
    assert error in server.run(millrace, ONE, code=3).failures[0]["error"]


def test_a_server_that_ignores_dimensions_stops_the_run(millrace, server):
    server.edit = lambda data: [item | {"embedding": [1, 2, 3]} for item in data]
    result = server.run(millrace, ONE, code=1, dimensions=2)
    assert "'dimensions' is 2, but the server sent a vector of 3" in result.stderr


def test_long_text_is_cut_between_characters(millrace, server):
    tokens = [bytes([byte]) for byte in range(256)] + [b"bc", b"ab", b"abc", b" abc"]
    lines = (f"{base64.b64encode(token).decode()} {rank}\n" for rank, token in enumerate(tokens))
    millrace.write("tiny.tiktoken", "".join(lines))
    cuts = {
        "abc abc abc abc": "abc abc abc abc",
        "abc abc abc abc abc": "abc abc abc abc",
        "ababababab": "abababab",
        "aé€": "aé",
        "<|endoftext|>": "<|en",
        "abc" * 100000: "abc" * 4,
    }
    docs = [{"id": str(n), "text": text} for n, text in enumerate(cuts)]
    result = server.run(millrace, docs, maxTokens=4, tokenizerPath="tiny.tiktoken")
    assert sorted(server.texts) == sorted(cuts.values())
    assert [doc["text"] for doc in result.docs] == list(cuts)


def test_the_tokenizer_is_not_fetched_for_text_that_cannot_be_too_long(millrace, server):
    server.run(millrace, [{"id": "1", "text": "x" * 8191}])
    server.run(millrace, [{"id": "1", "text": "x" * 9000}], maxTokens=0)
    assert [request.path for request in server.requests] == ["/v1/embeddings"] * 2


@pytest.mark.parametrize(("ranks", "cause"), [(None, "HTTP 404"), ("YQ== 0\n", "SHA-256")])
def test_without_the_tokenizer_only_text_over_the_limit_fails(
    millrace, server, cache_home, ranks, cause
):
    server.ranks = ranks
    docs = [{"id": "fits", "text": "word " * 2000}, {"id": "over", "text": "a " * 9000}]
    result = server.run(millrace, docs, code=3)
    assert result.ids == ["fits"]
    assert "maximum context length" in result.failures[0]["error"]
    assert "tokenizerPath" in result.stderr
    assert cause in result.stderr
    assert [request.path for request in server.requests].count("/ranks") == 1
    assert not list(cache_home.rglob("*.tiktoken"))


def test_the_key_is_masked(millrace, server):
    config = millrace.config(millrace.documents(ONE), [server.stage()])
    assert KEY not in millrace.call("render", config).stdout
    assert not server.requests
