"""What the local models are tested on. Run as a program, it records the reference results.

That needs `pip install sentence-transformers`; the tests need only what it recorded.
"""

import json
import tempfile
from pathlib import Path

import models

TEXTS = [
    "The ferry leaves the harbour at dawn, weather permitting.",
    "Überfällige Rechnungen werden nach 30 Tagen gemahnt; das weiß die Straßenmeisterei.",
    "Паром выходит из гавани на рассвете.",
    "フェリーは夜明けに港を出ます。渡轮黎明时分离港。",
    "تغادر العبّارة الميناء عند الفجر. नौका भोर में बंदरगाह से निकलती है।",
    "  ﬁne café́ 😀 [SEP] <s> x²\t\n",
    " ".join(f"Gate {n} of the lock opens at {n * 7 % 24} o'clock." for n in range(90)),
]
# The model that millrace runs, and the one that sentence-transformers does.
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
EMBEDDERS = {models.MINILM: "sentence-transformers/all-MiniLM-L6-v2", MULTILINGUAL: MULTILINGUAL}

TINY_TEXTS = [
    "a",
    "Quick fox",
    "slow ox 7",
    "far too many letters for a model as small as this one",
]
TINY = {
    "bert": {},
    "roberta, cls": {"kind": "roberta", "pooling": "cls_token", "normalize": False},
    "xlm-roberta, max, F16": {"kind": "xlm-roberta", "pooling": "max_tokens", "dtype": "F16"},
    "distilbert, last, BF16": {"kind": "distilbert", "pooling": "lasttoken", "dtype": "BF16"},
    "prompts": {"prompts": {"query": "q ", "document": "doc "}, "normalize": False},
}

TAGGER = "dslim/bert-base-NER"
TAGGED_TEXTS = [
    "My name is Wolfgang and I live in Berlin.",
    "😀 Zoë Müller-Lüdenscheidt left Siemens AG for the University of São Paulo, Brazil.",
    "Angela Merkel, Emmanuel Macron and the Dutch envoy met at the United\nNations in New York.",
    "nothing of note happened here",
]


def record_vectors(name, texts):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(name, device="cpu").float()
    return [models.pack(vector) for vector in model.encode_document(texts).tolist()]


def record_entities():
    from transformers import pipeline

    found = pipeline("ner", TAGGER, aggregation_strategy="first", device="cpu")(TAGGED_TEXTS)
    return [
        [f"{e['entity_group']} {e['start']} {e['end']} {e['score']:.5f}" for e in entities]
        for entities in found
    ]


def record():
    recorded = {name: record_vectors(original, TEXTS) for name, original in EMBEDDERS.items()}
    for name, choices in TINY.items():
        with tempfile.TemporaryDirectory() as folder:
            models.write_files(Path(folder), models.tiny_files(**choices))
            recorded[name] = record_vectors(folder, TINY_TEXTS)
    recorded[TAGGER] = record_entities()
    (models.RECORDED / "models.json").write_text(json.dumps(recorded, indent=1) + "\n")


if __name__ == "__main__":
    record()
