"""ChunkText: sentences, Markdown, size budgets, and seeded properties of every method."""

import random
import re

import pytest
from harness import conformance, json_lines

PARTS = [
    *["The", "quick", "fox", "Dr.", "U.S.", "3.14", "etc.", "é", "検索", "😀", "👩\u200d👧"],
    *["end.", "Why?", "。", '"', "1.", "2)", "-", ";", "...", "|", "---"],
    *[" "] * 20,
    *["\n", "\n", "\r\n", "\n\n", " \n\t\n", "\n# ", "\n## ", "\n```\n", "\n    ", "\n|-|\n"],
]


def chunk(millrace, texts, **options):
    """The children that each text gets."""
    source = millrace.documents({"id": str(n), "a": text} for n, text in enumerate(texts))
    result = millrace.run(source, [{"class": "ChunkText", "source": "a", **options}])
    return [doc.get("children", []) for doc in result.docs]


def texts_of(children):
    return [child["text"] for child in children]


def units(text):
    return len(text.encode("utf-16-le")) // 2


def from_offset(text, offset):
    return text.encode("utf-16-le")[2 * offset :].decode("utf-16-le")


def solid(text):
    return "".join(text.split())


def random_texts(seed, parts=PARTS):
    rng = random.Random(seed)
    return ["".join(rng.choices(parts, k=rng.randrange(120))) for _ in range(150)]


def test_golden_rules(millrace):
    cases = json_lines((conformance("sentences") / "english.jsonl").read_text())
    found = chunk(millrace, [case["text"] for case in cases])
    wrong = [c["name"] for c, f in zip(cases, found, strict=True) if texts_of(f) != c["sentences"]]
    assert len(wrong) <= 0.15 * len(cases), wrong


SENTENCES = [
    "Dr. J. R. R. Tolkien met Prof. Lee on Jan. 5 at 3.30 p.m. in Oxford.¦ They talked.",
    "See Fig. 3, e.g. The Hobbit.¦ He said no.¦ Nobody minded.",
    "A line that is\nhard-wrapped goes\r\nOn and on.¦\nThe next one starts here.",
    "A heading¦\n\nIts first sentence.",
    "Bring:¦\n- a tent¦\n- a stove",
    "Steps:¦\n1. Go to step 2.¦ Then stop.¦\n2. Rest",
    "“Stop!” he cried.¦ (It was late.)¦ 'Why?'¦ She left.",
    "It opened in 1932.[4][5]¦ It closed in 1960.",
    "It runs on .NET now.¦ .NET is large.¦ Try v1.2.3 or example.com today.",
    "no capitals here.¦ none at all.",
    "It isn't.¦ Émile came.¦ Это он.¦ Да.",
    "今日は晴れです。¦明日は雨？¦「そうだ。」と彼は言った。¦円周率は３．１４です。",
    "他说：“你好！”¦我们走吧!¦好。",
    "यह घर है।¦ वह बड़ा है।",
    "Wait... what was that…¦ The door.",
]


def test_sentences(millrace):
    found = chunk(millrace, [text.replace("¦", "") for text in SENTENCES])
    assert [texts_of(f) for f in found] == [[s.strip() for s in t.split("¦")] for t in SENTENCES]


CODE = "```sh\n# not a heading\n\n" + "make all\n" * 9 + "```"
TABLE = "| a | b |\n|---|---|\n" + "| 1. | Two. |\n" * 6 + "| 3 | 4 |"
INDENTED = "    # code\n\n" + "    x = 1\n" * 7 + "    y = 2"
MARKDOWN = [
    (None, "---\ntitle: T\n---\n\nPreface."),
    (["Guide", "Install"], "# Guide\n\n## Install ##\n\nRun this:"),
    (["Guide", "Install"], CODE),
    (["Guide", "Install", "C#"], "#### C#\n\n" + TABLE),
    (["Guide", "Empty"], "## Empty"),
    (["Guide", "Use"], "Use\n---\n\nOne sentence that is rather long."),
    (["Guide", "Use"], "Another that is also long. #tag\n\n- item\n---"),
    (["Other"], "Other\n=====\n\n<!--\n# hidden\n-->"),
    (["Other"], INDENTED),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_markdown(millrace, newline):
    text = "\n\n".join(text for _, text in MARKDOWN).replace("long.\n\nAnother", "long. Another")
    [found] = chunk(
        millrace, [text.replace("\n", newline)], chunkingMethod="markdown", lengthToSplit=60
    )
    assert [(child.get("heading_path"), child["text"]) for child in found] == [
        (path, text.replace("\n", newline)) for path, text in MARKDOWN
    ]


def test_recursive_cuts_at_the_best_boundary(millrace):
    expected = [
        ["One.\n\nTwo.", "Three. Four five."],
        ["One two. Three four.", "Five six."],
        ["one two three\nfour", "five six seven"],
        ["one two three four", "five six"],
        ["x" * 19, "e\u0301" + "x" * 17, "😀"],
    ]
    texts = [gap.join(e) for gap, e in zip(["\n\n", " ", "\n", " ", ""], expected, strict=True)]
    found = chunk(millrace, texts, chunkingMethod="recursive", lengthToSplit=20)
    assert [texts_of(children) for children in found] == expected


@pytest.mark.parametrize("method", ["sentence", "paragraph", "fixed", "recursive", "markdown"])
@pytest.mark.parametrize("length", [1, 7, 60])
def test_chunks_are_the_whole_text_at_their_offsets(millrace, method, length):
    texts = random_texts(f"{method}{length}")
    found = chunk(millrace, texts, chunkingMethod=method, lengthToSplit=length)
    for text, children in zip(texts, found, strict=True):
        assert solid("".join(texts_of(children))) == solid(text)
        end = 0
        for child in children:
            assert child["offset"] >= end
            assert from_offset(text, child["offset"]).startswith(child["text"])
            assert child["length"] == units(child["text"]) > 0
            assert method not in ("fixed", "recursive") or child["length"] <= max(length, 2)
            end = child["offset"] + child["length"]


@pytest.mark.parametrize("method", ["sentence", "paragraph", "fixed", "recursive", "markdown"])
@pytest.mark.parametrize(
    "options",
    [
        {"chunksToMerge": 3, "chunksToOverlap": 2, "cleanChunks": True},
        {"chunksToMerge": 2, "overlapPercentage": 35, "preMergeMinChunkLen": 12},
        {"overlapPercentage": 150, "cleanChunks": True},
    ],
)
def test_merged_chunks_cover_the_text_from_their_offsets(millrace, method, options):
    texts = random_texts(f"{method}{options}")
    found = chunk(millrace, texts, chunkingMethod=method, lengthToSplit=9, **options)
    for text, children in zip(texts, found, strict=True):
        covered = set()
        for child in children:
            rest = from_offset(text, child["offset"])
            assert rest.startswith(child["text"][:1])
            assert solid(rest).startswith(solid(child["text"]))
            start = len(solid(text)) - len(solid(rest))
            covered.update(range(start, start + len(solid(child["text"]))))
        assert len(covered) == len(solid(text))


def test_offsets_of_repeated_text_rise(millrace):
    [found] = chunk(millrace, ["Go on. " * 20], chunksToMerge=3, chunksToOverlap=1)
    assert [child["offset"] for child in found] == list(range(0, 127, 14))


def specified_chunks(text, options):
    """The documented steps, for text whose characters are one unit each."""
    get = options.get
    if get("chunkingMethod") == "fixed":
        pieces = re.findall(f"(?s).{{1,{get('lengthToSplit')}}}", text) if text.strip() else []
    else:
        pattern = get("regex", r"\s*\n\s*\n\s*")
        pieces = [piece for piece in re.split(pattern, text) if piece.strip()]

    def cut(limit):
        return [p[:limit].strip() if limit and len(p) > limit else p for p in pieces]

    if get("cleanChunks"):
        pieces = [re.sub(r"\s*[\r\n]\s*", " ", piece).strip() for piece in pieces]
    if get("preMergeMinChunkLen") and len(pieces) > 1:
        done, buffer = [], ""
        for piece in pieces:
            buffer += piece + " "
            if len(buffer) >= get("preMergeMinChunkLen"):
                done, buffer = [*done, buffer.strip()], ""
        pieces = [*done[:-1], " ".join([*done[-1:], buffer]).strip()] if buffer else done
    pieces = cut(get("preMergeMaxChunkLen"))
    window, overlap = get("chunksToMerge", 1), get("chunksToOverlap", 0)
    if len(pieces) > 1 and (window > 1 or "chunksToOverlap" in options):
        starts = range(0, max(1, len(pieces) - overlap), window - overlap)
        pieces = [" ".join(pieces[start : start + window]).strip() for start in starts]
    if len(pieces) > 1 and get("overlapPercentage"):
        shares = [len(piece) * get("overlapPercentage") // 100 for piece in pieces]
        pieces = [
            f"{before[max(0, len(before) - k) :]} {own} {after[:k]}".strip()
            for before, own, after, k in zip(
                ["", *pieces], pieces, [*pieces[1:], ""], shares, strict=False
            )
        ]
    return cut(get("characterLimit"))


def random_options(seed):
    rng = random.Random(seed)
    window = rng.randint(1, 4)
    optional = [
        {"cleanChunks": True},
        {"preMergeMinChunkLen": rng.randint(1, 40)},
        {"preMergeMaxChunkLen": rng.randint(1, 30)},
        {"characterLimit": rng.randint(1, 60)},
        rng.choice(
            [{"chunksToOverlap": rng.randrange(window)}, {"overlapPercentage": rng.randint(1, 120)}]
        ),
    ]
    options = [
        {"chunkingMethod": "paragraph"},
        {"chunkingMethod": "fixed", "lengthToSplit": rng.randint(1, 25)},
        {"chunkingMethod": "custom", "regex": "[;|]"},
    ][seed % 3]
    for option in rng.sample(optional, rng.randint(1, 5)):
        options |= option
    return options | {"chunksToMerge": window}


@pytest.mark.parametrize("seed", range(24))
def test_merge_options_follow_their_definition(millrace, seed):
    texts = random_texts(seed, [part for part in PARTS if units(part) == len(part)])
    options = random_options(seed)
    found = chunk(millrace, texts, **options)
    assert [texts_of(f) for f in found] == [specified_chunks(text, options) for text in texts]
