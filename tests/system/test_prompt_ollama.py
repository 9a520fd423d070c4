"""PromptOllama."""

import json
import threading

import pytest
from stand_in import CLEAN_ENV, Fault, Reply, StandIn

KEYS = {"model", "messages", "stream", "format", "options", "truncate", "shift"}
CONTEXT = 5000  # In characters.


class Ollama(StandIn):
    """Its model answers with the document's `say` field."""

    def handle(self, request):
        body = request.json
        assert (request.method, request.target) == ("POST", "/api/chat")
        assert body.keys() <= KEYS
        assert body["stream"] is False
        if body["model"] != "gemma3":
            return Reply(404, {"error": f"model '{body['model']}' not found"})
        size = len(body["messages"][-1]["content"])
        if size > CONTEXT and not body.get("truncate", True) and not body.get("shift", True):
            return Reply(400, {"error": "the input length exceeds the context length"})
        answer = json.loads(body["messages"][-1]["content"]).get("say") or "{}"
        message = {"role": "assistant", "content": answer}
        reason = "length" if size + len(answer) > CONTEXT else "stop"
        counts = {"prompt_eval_count": 5, "eval_count": 2}
        return Reply(200, {"message": message, "done": True, "done_reason": reason, **counts})

    def run(self, millrace, docs, code=0, **keys):
        stage = {"class": "PromptOllama", "hostURL": self.url, "modelName": "gemma3", **keys}
        return millrace.run(
            millrace.documents(docs), [stage], code, CLEAN_ENV, worker={"threads": 4}
        )


@pytest.fixture
def server():
    with Ollama() as stand_in:
        yield stand_in


def test_each_request_holds_one_document(millrace, server):
    docs = [{"id": "1", "a": 'x"', "b": 1}, {"id": "2", "b": [2]}]
    result = server.run(millrace, docs, systemPrompt="Be brief.", fields=["b", "a"])
    system = {"role": "system", "content": "Be brief."}
    assert [request.json for request in server.requests] == [
        {
            "model": "gemma3",
            "messages": [system, {"role": "user", "content": text}],
            "stream": False,
            "truncate": False,
            "shift": False,
        }
        for text in ('{"b":1,"a":"x\\""}', '{"b":[2],"a":null}')
    ]
    assert "10 tokens sent. 4 tokens generated." in result.stderr
    server.run(millrace, docs[:1])
    [message] = server.requests[-1].json["messages"]
    assert json.loads(message["content"]).items() >= docs[0].items()


@pytest.mark.parametrize(
    ("mode", "tags"), [("overwrite", ["x", "y"]), ("append", ["old", ["x", "y"]]), ("skip", "old")]
)
def test_the_members_of_an_object_update_fields(millrace, server, mode, tags):
    say = (
        ' {"id": "other", "___dropped": 1, "": 0, "tags": ["x", "y"], "n": 1.5, "o": {"a": null}}\n'
    )
    result = server.run(millrace, [{"id": "1", "say": say, "tags": "old"}], updateMode=mode)
    assert result.docs == [{"id": "1", "say": say, "tags": tags, "n": 1.5, "o": {"a": None}}]


def test_what_outgrows_the_context_fails_unless_it_may_be_cut(millrace, server):
    docs = [{"id": "1", "text": "x" * CONTEXT}, {"id": "2", "say": "x" * (CONTEXT * 2 // 3)}]
    prompt, answer = server.run(millrace, docs, code=3).failures
    assert "exceeds the context length" in prompt["error"]
    assert "answer was cut short" in answer["error"]
    assert server.run(millrace, docs, truncate=True).ids == ["1", "2"]
    assert server.run(millrace, docs[1:], modelOptions={"num_predict": 9}).ids == ["2"]


def test_any_other_answer_is_kept_as_text_or_fails(millrace, server):
    answers = ["Plain words", "3 topics", "[1]", "null", '{"a": 1} and more', '{"cut": "sho']
    docs = [{"id": str(n), "say": say, "ollamaResponse": "old"} for n, say in enumerate(answers)]
    result = server.run(millrace, docs, updateMode="skip")
    assert [doc["ollamaResponse"] for doc in result.docs] == answers
    result = server.run(millrace, docs, code=3, requireJSON=True)
    assert server.requests[-1].json["format"] == "json"
    assert [letter["error"] for letter in result.failures] == [
        f"the model's answer is not a JSON object: '{say}'" for say in answers
    ]


def test_a_schema_and_options_are_passed_on(millrace, server):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    options = {"temperature": 0, "num_ctx": 8192}
    result = server.run(
        millrace, [{"id": "1", "say": "no"}], 3, jsonSchema=schema, modelOptions=options
    )
    assert (server.requests[0].json["format"], server.requests[0].json["options"]) == (
        schema,
        options,
    )
    assert "not a JSON object" in result.failures[0]["error"]


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (Fault(status=500, body={"error": "runner died"}), "runner died"),
        (Fault(status=200, body={"error": "out of memory"}), "no message.content: out of memory"),
        (Fault(truncate=True), "no reply from Ollama"),
    ],
)
def test_an_error_fails_one_document_and_a_full_queue_none(millrace, server, fault, error):
    server.inject(fault, Fault(status=503))
    result = server.run(millrace, [{"id": "1"}, {"id": "2"}], code=3)
    assert result.ids == ["2"]
    assert error in result.failures[0]["error"]


def test_a_slow_answer_times_out(millrace, server):
    server.inject(Fault(delay=60))
    assert "timed out" in server.run(millrace, [{"id": "1"}], 3, timeout=1).failures[0]["error"]


@pytest.mark.threaded
@pytest.mark.parametrize(("keys", "width"), [({}, 1), ({"concurrency": 3}, 3)])
def test_concurrency_does_not_depend_on_the_workers(millrace, server, keys, width):
    together = threading.Barrier(width, timeout=60)
    answer = server._answer
    server._answer = lambda request: (together.wait(), answer(request))[1]
    server.fault_for = lambda request: Fault(delay=0.005)
    docs = [{"id": str(n), "say": json.dumps({"n": n})} for n in range(6)]
    result = server.run(millrace, docs, timeout=100, **keys)
    assert [doc["n"] for doc in result.docs] == list(range(6))
    assert len({request.client_port for request in server.requests}) == width
