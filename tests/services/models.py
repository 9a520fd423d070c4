"""Models for tests: real ones, downloaded once, and tiny ones with seeded weights."""

import base64
import json
import math
import random
import string
import struct
import sys
import urllib.request
from pathlib import Path

import servers

RECORDED = Path(__file__).resolve().parent / "recorded"
STORE = servers.cache_folder() / "models"
MINILM = "Xenova/all-MiniLM-L6-v2"
WIDTH, HEADS, LAYERS, POSITIONS = 16, 2, 2, 40
LETTERS = string.ascii_lowercase
VOCABULARY = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", *LETTERS, *(f"##{c}" for c in LETTERS)]


def real(name):
    """The keys of a stage that runs this model."""
    return {"model": name, "pathToStoreModel": str(STORE)}


def hub_files(name, *files):
    """A folder with these files of a model."""

    def install(folder):
        folder.mkdir()
        for file in files:
            url = f"https://huggingface.co/{name}/resolve/main/{file}"
            with urllib.request.urlopen(url, timeout=300) as reply:
                (folder / file).write_bytes(reply.read())

    return servers.installed("model-files", (name, files), install)


def python_with(*packages):
    def install(folder):
        servers.run_installer([sys.executable, "-m", "venv", folder])
        servers.run_installer([folder / "bin/pip", "install", "--quiet", *packages])

    return servers.installed("python", packages, install) / "bin/python"


def pack(vector):
    return base64.b64encode(struct.pack(f"<{len(vector)}e", *vector)).decode()


def unpack(text):
    return [number for (number,) in struct.iter_unpack("<e", base64.b64decode(text))]


def cosine(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True)) / (math.hypot(*a) * math.hypot(*b))


def weight_shapes(kind):
    if kind == "distilbert":
        stack, norms = "transformer.layer", ["sa_layer_norm", "output_layer_norm"]
        square = [f"attention.{name}_lin" for name in ("q", "k", "v", "out")]
        up, down = "ffn.lin1", "ffn.lin2"
    else:
        stack, norms = "encoder.layer", ["attention.output.LayerNorm", "output.LayerNorm"]
        square = [f"attention.{name}" for name in ("self.query", "self.key", "self.value")]
        square.append("attention.output.dense")
        up, down = "intermediate.dense", "output.dense"
        yield "embeddings.token_type_embeddings.weight", [2, WIDTH]
    yield "embeddings.word_embeddings.weight", [len(VOCABULARY), WIDTH]
    yield "embeddings.position_embeddings.weight", [POSITIONS, WIDTH]
    layer = dict.fromkeys(square, [WIDTH, WIDTH]) | dict.fromkeys(norms, [WIDTH])
    layer |= {up: [2 * WIDTH, WIDTH], down: [WIDTH, 2 * WIDTH]}
    modules = {f"{stack}.{n}.{name}": s for n in range(LAYERS) for name, s in layer.items()}
    for name, shape in (modules | {"embeddings.LayerNorm": [WIDTH]}).items():
        yield f"{name}.weight", shape
        yield f"{name}.bias", shape[:1]


def safetensors(shapes, dtype):
    rng, header, data = random.Random(1), {}, b""
    for name, shape in shapes:
        middle = 1 if len(shape) == 1 and name.endswith("weight") else 0
        spread = 1 if "_embeddings" in name else 0.25
        # Sixty-fourths are exact in every type.
        values = [
            round(64 * (middle + spread * (2 * rng.random() - 1))) / 64
            for _ in range(math.prod(shape))
        ]
        packed = b"".join(
            struct.pack("<e", v)
            if dtype == "F16"
            else struct.pack("<f", v)[2 if dtype == "BF16" else 0 :]
            for v in values
        )
        header[name] = {
            "dtype": dtype,
            "shape": shape,
            "data_offsets": [len(data), len(data + packed)],
        }
        data += packed
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def tiny_files(kind="bert", dtype="F32", pooling="mean_tokens", normalize=True, prompts=None):
    """A sentence-transformers model that reads letters, as bytes by file name."""
    sizes = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_hidden_layers": LAYERS}
    sizes |= {"intermediate_size": 2 * WIDTH, "hidden_act": "gelu", "type_vocab_size": 2}
    if kind == "distilbert":
        sizes = {"dim": WIDTH, "n_heads": HEADS, "n_layers": LAYERS, "hidden_dim": 2 * WIDTH}
        sizes["activation"] = "gelu"
    modules = [("Transformer", ""), ("Pooling", "1_Pooling"), ("Normalize", "2_Normalize")]
    files = {
        "config.json": {
            "model_type": kind,
            "vocab_size": len(VOCABULARY),
            "pad_token_id": 1,
            "max_position_embeddings": POSITIONS,
            **sizes,
        },
        "tokenizer_config.json": {"tokenizer_class": "BertTokenizer", "do_lower_case": True},
        "sentence_bert_config.json": {"max_seq_length": 32},
        "config_sentence_transformers.json": {"prompts": prompts or {}},
        "1_Pooling/config.json": {
            "word_embedding_dimension": WIDTH,
            "pooling_mode_mean_tokens": False,
        }
        | {f"pooling_mode_{pooling}": True},
        "modules.json": [
            {"idx": n, "name": str(n), "path": path, "type": f"sentence_transformers.models.{name}"}
            for n, (name, path) in enumerate(modules[: 3 if normalize else 2])
        ],
    }
    return {name: json.dumps(value).encode() for name, value in files.items()} | {
        "vocab.txt": "\n".join(VOCABULARY).encode(),
        "model.safetensors": safetensors(weight_shapes(kind), dtype),
    }


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return str(folder)
