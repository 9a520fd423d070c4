"""Field and text stages against Python's own libraries, and on input that could blow up."""

import base64
import random
import unicodedata

import pytest


def outputs(millrace, stage, values):
    source = millrace.documents({"id": str(n), "a": value} for n, value in enumerate(values))
    return [doc.get("b") for doc in millrace.run(source, [stage]).docs]


def random_texts(alphabet, longest):
    rng = random.Random(1)
    return ["".join(rng.choices(alphabet, k=rng.randrange(longest))) for _ in range(500)]


@pytest.mark.parametrize("size", [2, 31, 32, 33, 100])
def test_truncation_agrees_with_utf16(millrace, size):
    texts = random_texts("abcdefgh é日😀", 150) + random_texts("ab", 150)
    stage = {"class": "TruncateField", "source": "a", "destination": "b", "maxSize": size}
    expected = [
        text.encode("utf-16-le")[: 2 * size].decode("utf-16-le", "ignore") for text in texts
    ]
    assert outputs(millrace, stage, texts) == expected


def test_diacritics_agree_with_nfkd(millrace):
    old = unicodedata.ucd_3_2_0  # Characters that every version of Unicode since has.
    every = [chr(c) for c in range(0x20000) if old.category(chr(c)) not in ("Cn", "Cs", "Co")]
    texts = ["".join(every), "\ufdfa" * 2000, *random_texts("abcdefgh éﬁ\u0301한", 700)]
    expected = [
        "".join(c for c in unicodedata.normalize("NFKD", t) if unicodedata.category(c)[0] != "M")
        for t in texts
    ]
    stage = {"class": "RemoveDiacritics", "source": "a", "destination": "b"}
    assert outputs(millrace, stage, texts) == expected


def test_base64_of_every_length_is_decoded(millrace):
    rng = random.Random(1)
    blobs = [rng.randbytes(size) for size in range(300)]
    plain = [base64.b64encode(blob).decode() for blob in blobs]
    wrapped = [base64.encodebytes(blob).decode() for blob in blobs]
    url_safe = [base64.urlsafe_b64encode(blob).decode().rstrip("=") for blob in blobs]
    littered = ["".join(c + "é" * (rng.random() < 0.05) for c in text) for text in plain]
    stage = {"class": "Base64Decode", "inputField": "a", "outputField": "b"}
    assert outputs(millrace, stage, plain + wrapped + url_safe + littered) == plain * 4
    stage = {"class": "ComputeFieldSize", "source": "a", "dest": "b"}
    assert outputs(millrace, stage, plain + wrapped) == [*range(300)] * 2


def test_duplicates_go_from_a_long_list(millrace):
    distinct = [value for n in range(20000) for value in (n, str(n), {"k": n})]
    stage = {"class": "RemoveDuplicateValues", "fieldMapping": {"a": "b"}}
    assert outputs(millrace, stage, [distinct + distinct[::-1]]) == [distinct]


REPLACE = {"class": "ReplacePatterns", "source": ["a"], "dest": ["b"], "replacementField": "c"}


@pytest.mark.parametrize(
    ("stage", "fields"),
    [
        ({"class": "ParseFilePath", "filePathField": "a"}, {"a": "x/" * 20000}),
        (REPLACE | {"regex": ["x"]}, {"a": "x" * 20000, "c": "y" * 20000}),
        (REPLACE | {"regex": ["x()"]}, {"a": "x" * 20000, "c": "$1" * 20000}),
    ],
)
def test_a_result_that_grows_with_the_square_of_the_input_fails(millrace, stage, fields):
    source = millrace.documents([{"id": "1", **fields}, {"id": "2"}])
    result = millrace.run(source, [stage], code=3, limits={"maxRecordBytes": 100000})
    assert result.ids == ["2"]
    assert "more than limits.maxRecordBytes (100000)" in result.failures[0]["error"]
