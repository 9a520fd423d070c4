"""LocalEmbed and RecognizeEntities, against what sentence-transformers and transformers gave."""

import hashlib
import json
import math
import os
import subprocess

import model_cases as cases
import models
import pytest
from harness import PROGRAM
from stand_in import CLEAN_ENV, Fault, Reply, StandIn

RECORDED = json.loads((models.RECORDED / "models.json").read_text())


def embed(millrace, texts, code=0, env=None, **keys):
    stage = {"class": "LocalEmbed", "source": "text", "cache": {"enabled": False}, **keys}
    docs = ({"id": str(n), "text": text} for n, text in enumerate(texts))
    return millrace.run(millrace.documents(docs), [stage], code=code, env=env)


def vectors(result):
    return [doc["embeddings"] for doc in result.docs]


def assert_agree(result, name):
    for ours, theirs in zip(vectors(result), map(models.unpack, RECORDED[name]), strict=True):
        assert models.cosine(ours, theirs) > 0.99999
        assert math.hypot(*ours) == pytest.approx(math.hypot(*theirs), rel=1e-3)


def tiny(millrace, changes=None, **choices):
    files = models.tiny_files(**choices)
    for name, change in (changes or {}).items():
        files[name] = change(files.get(name))
    kept = {name: content for name, content in files.items() if content is not None}
    return models.write_files(millrace.folder / "tiny", kept)


def replacing(old, new):
    return lambda content: content.replace(old.encode(), new.encode(), 1)


@pytest.mark.parametrize("name", cases.EMBEDDERS)
def test_vectors_of_real_models_agree(millrace, name):
    result = embed(millrace, cases.TEXTS, **models.real(name))
    assert_agree(result, name)
    assert "so it saw only the start of 1 text;" in result.stderr


@pytest.mark.parametrize("name", cases.TINY)
def test_each_architecture_and_pooling_agrees(millrace, name):
    assert_agree(embed(millrace, cases.TINY_TEXTS, model=tiny(millrace, **cases.TINY[name])), name)


def test_options_override_the_model(millrace):
    folder = tiny(millrace, kind="roberta", prompts={"document": "doc "})
    keys = {"pooling": "cls", "normalize": False, "documentPrefix": ""}
    assert_agree(embed(millrace, cases.TINY_TEXTS, model=folder, **keys), "roberta, cls")
    short, same = vectors(
        embed(millrace, ["abcdefgh", "abcdef"], model=folder, maxTokens=8, **keys)
    )
    assert short == same


def test_a_model_without_pooling_files_takes_the_mean_and_says_so(millrace):
    folder = tiny(millrace, {"modules.json": lambda _: None})
    result = embed(millrace, cases.TINY_TEXTS, model=folder, normalize=True)
    assert_agree(result, "bert")
    assert "does not say how the model pools" in result.stderr


def test_a_vector_does_not_depend_on_its_neighbours(millrace):
    folder = tiny(millrace)
    texts = [" ".join(models.LETTERS[n % 26 :][: 1 + n % 7]) for n in range(3000)]
    together = vectors(embed(millrace, texts, model=folder, threads=4))
    few = vectors(embed(millrace, texts[::301], model=folder, threads=1))
    assert few == [pytest.approx(vector, abs=1e-6) for vector in together[::301]]


def test_the_cache_notices_a_changed_model(millrace):
    keys = {"model": tiny(millrace), "cache": {"path": "cache.db"}}
    assert_agree(embed(millrace, cases.TINY_TEXTS, **keys), "bert")
    tiny(millrace, **cases.TINY["roberta, cls"])
    assert_agree(embed(millrace, cases.TINY_TEXTS, **keys), "roberta, cls")


def test_a_text_that_the_network_refuses_fails_alone(millrace):
    folder = tiny(millrace, {"vocab.txt": lambda lines: lines + b"\nbeyond"})
    result = embed(millrace, ["a", "beyond", "b"], model=folder, code=3)
    assert result.ids == ["0", "2"]
    assert "ONNX Runtime" in result.failures[0]["error"]


BROKEN = {
    "is a Git LFS pointer": {"model.safetensors": lambda _: b"version https://git-lfs.github.com"},
    "must have been cut short": {"model.safetensors": lambda data: data[:-9]},
    "layer.2.": {"config.json": replacing('"num_hidden_layers": 2', '"num_hidden_layers": 3')},
    "is not of type F32": {"model.safetensors": replacing("F32", "I32")},
    "has no onnx/model.onnx, model.onnx or": {"model.safetensors": lambda _: None},
    "Protobuf parsing failed": {"model.onnx": lambda _: b"not a model"},
    "config.json is damaged": {"config.json": lambda data: data[:20]},
    "model_type is 'mpnet', which runs only from an ONNX": {
        "config.json": replacing("bert", "mpnet")
    },
    "neither tokenizer.json nor vocab.txt": {"vocab.txt": lambda _: None},
    "models.Dense' is not supported": {
        "modules.json": replacing("models.Normalize", "models.Dense")
    },
    "'weightedmean', is not supported": {
        "1_Pooling/config.json": replacing("_mean", "_weightedmean")
    },
}


@pytest.mark.parametrize("error", BROKEN)
def test_a_broken_model_stops_the_run(millrace, error):
    result = embed(millrace, ["a"], model=tiny(millrace, BROKEN[error]), code=1)
    assert error in result.stderr
    assert not result.docs


def test_more_tokens_than_positions_are_refused(millrace):
    result = embed(millrace, ["a"], model=tiny(millrace, kind="roberta"), maxTokens=39, code=1)
    assert "'maxTokens' is over its limit of 38" in result.stderr


class Storage(StandIn):
    """Where the hub sends clients for large files."""

    files = {}

    def handle(self, request):
        assert "Authorization" not in request.headers
        return Reply(body=self.files[request.path[1:]])


class Hub(StandIn):
    TOKEN = "hf_secret"

    def __init__(self, storage):
        super().__init__()
        self.storage = storage
        self.models = {"acme/tiny": models.tiny_files()}
        self.env = CLEAN_ENV | {
            "HF_ENDPOINT": self.url,
            "HF_TOKEN": self.TOKEN,
            "HF_HUB_OFFLINE": "",
        }
        storage.files = dict(self.models["acme/tiny"])

    def listing(self, name):
        files = [
            {
                "rfilename": file,
                "size": len(data),
                "lfs": {"sha256": hashlib.sha256(data).hexdigest()},
            }
            for file, data in self.models[name].items()
        ]
        library = "transformers.js" if name.startswith("converter/") else "sentence-transformers"
        return {"sha": "c0ffee", "siblings": files, "library_name": library}

    def handle(self, request):
        name, _, file = request.path.removeprefix("/api/models")[1:].partition("/resolve/c0ffee/")
        name = name.removesuffix("/revision/main")
        if request.headers["Authorization"] != f"Bearer {self.TOKEN}" or name not in self.models:
            return Reply(401, {"error": "Invalid username or password."})
        if file == "model.safetensors":
            return Reply(302, headers={"Location": f"{self.storage.url}/{file}"})
        return Reply(body=self.models[name][file] if file else self.listing(name))


@pytest.fixture
def hub():
    with Storage() as storage, Hub(storage) as server:
        yield server


def from_hub(millrace, hub, model="acme/tiny", env=None, **keys):
    keys |= {"model": model, "pathToStoreModel": "store"}
    return embed(millrace, cases.TINY_TEXTS, env=hub.env | (env or {}), **keys)


def stored(millrace):
    return [path.name for path in millrace.folder.glob("store/*")]


def test_a_model_is_downloaded_once_despite_faults(millrace, hub):
    hub.inject(Fault(status=503))
    hub.storage.inject(Fault(truncate=True))
    assert_agree(from_hub(millrace, hub), "bert")
    assert stored(millrace) == ["acme_tiny"]
    hub.requests.clear()
    assert_agree(from_hub(millrace, hub, env={"HF_HUB_OFFLINE": "1"}), "bert")
    assert not hub.requests


def test_runs_that_start_together_share_one_download(millrace, hub):
    stage = {
        "class": "LocalEmbed",
        "model": "acme/tiny",
        "source": "text",
        "cache": {"enabled": False},
    }
    config = millrace.config(millrace.documents([{"id": "1", "text": "a"}]), [stage])
    hub.storage.inject(Fault(delay=0.3))
    env = os.environ | hub.env | {"XDG_CACHE_HOME": str(millrace.folder)}
    runs = [
        subprocess.Popen([PROGRAM, "run", config], cwd=millrace.folder, env=env) for _ in range(3)
    ]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert len(hub.storage.requests) == 1
    assert (millrace.folder / "millrace/models/acme_tiny").is_dir()


def test_a_damaged_download_leaves_nothing(millrace, hub):
    hub.storage.files["model.safetensors"] = hub.storage.files["model.safetensors"][:-1] + b"?"
    assert "wrong size or checksum" in from_hub(millrace, hub, code=1).stderr
    assert not stored(millrace)


def test_a_refusal_points_to_the_token_and_does_not_show_it(millrace, hub):
    result = from_hub(millrace, hub, env={"HF_TOKEN": "hf_wrong"}, code=1)
    assert "needs HF_TOKEN" in result.stderr
    assert "hf_wrong" not in result.stderr


def test_offline_and_validation_never_connect(millrace, hub):
    result = from_hub(millrace, hub, env={"HF_HUB_OFFLINE": "1"}, code=1)
    assert "HF_HUB_OFFLINE is set" in result.stderr
    millrace.call("validate", "job.conf", env=hub.env)
    assert not hub.requests
    assert not (millrace.folder / "store").exists()


def test_a_conversion_takes_the_pooling_of_its_original(millrace, hub):
    original = hub.models["acme/tiny"] = models.tiny_files(**cases.TINY["roberta, cls"])
    kept = ("model.safetensors", "vocab.txt", "tokenizer_config.json")
    config = json.loads(original["config.json"]) | {"_name_or_path": "acme/tiny"}
    hub.models["converter/tiny"] = {name: original[name] for name in kept}
    hub.models["converter/tiny"]["config.json"] = json.dumps(config).encode()
    assert_agree(from_hub(millrace, hub, "converter/tiny"), "roberta, cls")


def test_jlama_embed_runs_with_its_own_keys(millrace, hub):
    keys = {"class": "com.kmwllc.lucille.jlama.stage.JlamaEmbed", "deleteModelAfter": True}
    keys |= {"workingMemoryType": "F32", "workingQuantizationType": "I8"}
    assert_agree(from_hub(millrace, hub, **keys), "bert")
    assert not stored(millrace)
    from_hub(millrace, hub, tiny(millrace), **keys)
    assert (millrace.folder / "tiny/model.safetensors").exists()


def recognize(millrace, texts, code=0, **keys):
    stage = {"class": "RecognizeEntities", "source": "text", **models.real(cases.TAGGER), **keys}
    docs = ({"id": str(n), "text": text} for n, text in enumerate(texts))
    return millrace.run(millrace.documents(docs), [stage], code=code)


def utf16_length(text):
    return len(text.encode("utf-16-le")) // 2


def test_entities_agree(millrace):
    docs = recognize(millrace, cases.TAGGED_TEXTS, detailsField="found").docs
    for doc, recorded in zip(docs, RECORDED[cases.TAGGER], strict=True):
        assert doc.get("found", []) == [
            {
                "text": doc["text"][int(start) : int(end)],
                "label": label,
                "score": pytest.approx(float(score), abs=1e-3),
                "start": utf16_length(doc["text"][: int(start)]),
                "end": utf16_length(doc["text"][: int(end)]),
            }
            for label, start, end, score in map(str.split, recorded)
        ]


def test_names_are_distinct_and_in_order(millrace):
    values = [
        "Anna Schmidt flew to New\n  York.",
        None,
        "In New York, Bob Jones met Anna Schmidt of IBM.",
    ]
    fields = {"PER": "people", "LOC": "other", "ORG": "other"}
    docs = recognize(millrace, [values, None, " ", {}], fields=fields, detailsField="found").docs
    assert docs[0]["people"] == ["Anna Schmidt", "Bob Jones"]
    assert docs[0]["other"] == ["New York", "IBM"]
    assert [mention["value"] for mention in docs[0]["found"]] == [0, 0, 2, 2, 2, 2]
    assert all(doc.keys() <= {"id", "text", "run_id"} for doc in docs[1:])


@pytest.mark.parametrize("window", [{}, {"maxTokens": 24}])
def test_a_long_text_is_searched_to_its_end(millrace, window):
    people = ["Maria Garcia Lopez", "John Smith", "Peter Andersson"] * 15
    text = " ".join(
        f"Later that day, {name} said {'very ' * (n % 5)}little." for n, name in enumerate(people)
    )
    [doc] = recognize(millrace, [text], detailsField="found", **window).docs
    # Far into a window, the model takes some names for two.
    assert " ".join(mention["text"] for mention in doc["found"]) == " ".join(people)


def test_a_label_or_model_that_does_not_fit_is_refused(millrace):
    result = recognize(millrace, ["a"], fields={"PERSON": "people"}, code=1)
    assert "it has no label 'PERSON'; its labels are MISC, PER, ORG, LOC" in result.stderr
    result = recognize(millrace, ["a"], detailsField="found", code=1, **models.real(models.MINILM))
    assert "does not classify tokens" in result.stderr
