"""The local models' tokenizers against the `tokenizers` library, on text in many scripts."""

import json
import random
import re
import subprocess
from pathlib import Path

import models
import pytest
from harness import BUILD, json_lines

ORACLE = """
import json, sys
from tokenizers import Tokenizer
tokenizer = Tokenizer.from_file(sys.argv[1])
tokenizer.no_padding()
tokenizer.enable_truncation(int(sys.argv[2]) + 2)
for line in sys.stdin:
    text = json.loads(line)
    found = tokenizer.encode(text)
    print(json.dumps([[id, *span] for id, span in zip(found.ids, found.offsets)]))
"""
BERT = models.MINILM
UNIGRAM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BPE = "FacebookAI/roberta-base"
NO_LIMIT = 1 << 24
AWKWARD = [
    *" \t\n\r\0\x7f\x85\xa0\xad\u200b\u200d\u2028\u3000\ufeff\ufffd\u0301\u0323▁İΣßǅﬁ²㍿한ｶﾞ$'#.,1a",
    *["  ", "\r\n", "'s", "'ll", "👩‍👩‍👧", "🇩🇪", "x" * 101, "##ing", "word", " Word", "12345"],
    *["[MASK]", "[SEP]", "[sep]", "<mask>", "<s>", "</s>", "<unk>", "Harbour", "harbours"],
]


def natural_texts():
    """Descriptions of file types, in some seventy languages."""
    xml = Path("/usr/share/mime/packages/freedesktop.org.xml").read_text()
    comments = re.findall(r'<comment xml:lang="[^"]+">([^<]+)', xml)
    rng = random.Random(1)
    return [" ".join(rng.sample(comments, 12)) for _ in range(300)]


def awkward_texts():
    rng = random.Random(2)
    characters = [
        chr(c) for c in [*range(0x3400), *range(0xF900, 0x10000), *range(0x1F300, 0x1F650)]
    ]
    return [""] + [
        "".join(rng.choice(rng.choice([AWKWARD, AWKWARD, characters])) for _ in range(12))
        for _ in range(1500)
    ]


def tokenizer_folder(tmp_path, name, change=None):
    description = json.loads(
        (models.hub_files(name, "tokenizer.json") / "tokenizer.json").read_text()
    )
    if change:
        change(description)
    (tmp_path / "tokenizer.json").write_text(json.dumps(description))
    return tmp_path


def lines_from(command, texts):
    given = "".join(json.dumps(text) + "\n" for text in texts)
    return json_lines(subprocess.check_output(command, input=given, text=True))


def compare(folder, texts, limit=NO_LIMIT, offsets=False, description=None):
    python = models.python_with("tokenizers==0.23.3")
    file = description or folder / "tokenizer.json"
    expected = lines_from([python, "-c", ORACLE, file, str(limit)], texts)
    found = lines_from([BUILD / "tests/tokenize", folder, str(limit)], texts)
    for text, ours, theirs in zip(texts, found, expected, strict=True):
        assert [token[0] for token in ours] == [token[0] for token in theirs], ascii(text)
        if offsets:
            data = text.encode()
            assert [data[start:end].decode() for _, start, end in ours] == [
                text[start:end] for _, start, end in theirs
            ]


@pytest.mark.parametrize("name", [BERT, UNIGRAM, BPE, "google-bert/bert-base-multilingual-cased"])
def test_ids_agree(name):
    compare(models.hub_files(name, "tokenizer.json"), natural_texts() + awkward_texts())


def test_offsets_agree():
    folder = models.hub_files("google-bert/bert-base-multilingual-cased", "tokenizer.json")
    compare(folder, natural_texts(), offsets=True)


@pytest.mark.parametrize("name", [BERT, UNIGRAM, BPE])
def test_the_start_of_a_long_text_agrees(name):
    texts = [
        " ".join(natural_texts()),
        " " * 9000 + "late start",
        "東京" * 9000,
        "ab" * 9000 + " c",
    ]
    compare(models.hub_files(name, "tokenizer.json"), texts, limit=100)


def test_vocab_txt_stands_in_for_tokenizer_json():
    folder = models.hub_files(BERT, "vocab.txt", "tokenizer_config.json")
    whole = models.hub_files(BERT, "tokenizer.json") / "tokenizer.json"
    compare(folder, awkward_texts(), description=whole)


def normalizers(*steps):
    listed = [{"type": step} if isinstance(step, str) else step for step in steps]
    return lambda json: json.update(normalizer={"type": "Sequence", "normalizers": listed})


def metaspace(scheme, split):
    step = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": split}
    return lambda json: json.update(pre_tokenizer=step, normalizer=None)


def add_word(json):
    flags = {"single_word": True, "lstrip": False, "rstrip": True, "normalized": True}
    word = {"id": len(json["model"]["vocab"]), "content": "Word1", "special": False}
    json["added_tokens"].append(word | flags)


SQUEEZE = {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}
STRIP = {"type": "Strip", "strip_left": True, "strip_right": True}
VARIANTS = {
    "NFKC": (BPE, normalizers("NFKC", SQUEEZE, STRIP)),
    "NFD": (BERT, normalizers("NFD", "Lowercase", "StripAccents")),
    "prefix space": (BPE, lambda json: json["pre_tokenizer"].update(add_prefix_space=True)),
    "first mark": (UNIGRAM, metaspace("first", False)),
    "added word": (BERT, add_word),
}


@pytest.mark.parametrize(("name", "change"), VARIANTS.values(), ids=VARIANTS)
def test_other_settings_agree(tmp_path, name, change):
    texts = natural_texts()[:100] + ["  a  WORD1  b <s> word12 word1, ﬁ㍿ İ é  "]
    compare(tokenizer_folder(tmp_path, name, change), texts)


@pytest.mark.parametrize(
    ("part", "key", "value", "error"),
    [
        ("normalizer", "type", "Nmt", "normalizer 'Nmt' is not supported"),
        ("pre_tokenizer", "type", "Digits", "pre-tokenizer 'Digits' is not supported"),
        ("post_processor", "type", "Other", "post-processor 'Other' is not supported"),
        ("model", "type", "WordLevel", "model 'WordLevel' is not supported"),
        ("model", "byte_fallback", True, "setting 'byte_fallback' is not supported"),
        ("model", "vocab", {}, "vocabulary lacks its unk_token"),
        ("normalizer", "type", "Precompiled", "precompiled_charsmap is damaged"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(tmp_path, part, key, value, error):
    folder = tokenizer_folder(tmp_path, BERT, lambda json: json[part].update({key: value}))
    done = subprocess.run([BUILD / "tests/tokenize", folder], input=b"", capture_output=True)
    assert done.returncode == 1
    assert error in done.stderr.decode()
