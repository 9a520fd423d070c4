"""examples/rag on Debian's own documentation: a question in other words finds its passage."""

import gzip
from pathlib import Path

import models
import pytest
from harness import ROOT, Millrace

EXAMPLE = ROOT / "examples/rag"
DOCUMENTS = [
    "/usr/share/doc/debian-policy/fhs/fhs-3.0.pdf.gz",
    "/usr/share/doc/debian-policy/autopkgtest.txt.gz",
    "/usr/share/doc/debian/FAQ/basic-defs.en.html",
    "/usr/share/doc/debian/FAQ/redistributing.en.html",
    "/usr/share/debian-reference/ch04.en.html",
]
# Model-labelled: each question, with the file and some words of the passage that answers it.
QUESTIONS = {
    "how do I say the distribution's name aloud": ("basic-defs.en.html", "pronunciation"),
    "which folder is for scratch data that should outlast a reboot": (
        "fhs-3.0.pdf",
        "between system reboots",
    ),
    "am I allowed to charge money for install discs": ("redistributing.en.html", "sell"),
    "tips for picking a login secret that is hard to crack": ("ch04.en.html", "guessable"),
}


@pytest.fixture(scope="module")
def rag(tmp_path_factory):
    """Runs the example's configs on one folder, with one embedding cache."""
    millrace = Millrace(tmp_path_factory.mktemp("rag"))
    for path in map(Path, DOCUMENTS):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        millrace.write(f"docs/{path.name.removesuffix('.gz')}", content)
    (millrace.folder / "cache/millrace").mkdir(parents=True)
    models.STORE.mkdir(exist_ok=True)
    (millrace.folder / "cache/millrace/models").symlink_to(models.STORE)
    shared = {"DOCS": "docs", "XDG_CACHE_HOME": str(millrace.folder / "cache")}
    return lambda *args, **env: millrace.call(*args, env=shared | env)


def assert_answers(question, passage):
    file, words = QUESTIONS[question]
    assert passage["file_path"].endswith(file), question
    assert words in " ".join(passage["text"].split()), question


def test_into_the_embedded_index(rag):
    assert rag("run", EXAMPLE / "rag.conf").counts[0] > 200
    for question in QUESTIONS:
        [hit] = rag(
            "search", "index.db", question, "--mode", "vector", "--limit", "1", "--json"
        ).docs
        assert_answers(question, hit["document"])


def test_into_opensearch(rag, opensearch):
    stored = rag("run", EXAMPLE / "opensearch.conf", OPENSEARCH_URL=opensearch.url).counts[0]
    assert opensearch.call("GET", "/passages/_count")["count"] == stored
    for question in QUESTIONS:
        [doc] = rag("run", EXAMPLE / "query.conf", QUERY=question).docs
        query = {
            "size": 1,
            "query": {"knn": {"embeddings": {"vector": doc["embeddings"], "k": 50}}},
        }
        [hit] = opensearch.call("POST", "/passages/_search", query)["hits"]["hits"]
        assert_answers(question, hit["_source"])
    opensearch.call("DELETE", "/passages")
