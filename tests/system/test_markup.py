"""ApplyJSoup, XPathExtractor and ParseJson at their limits, and on random input."""

import json
import random

import pytest


def soup(selector, kind="text"):
    fields = {"out": {"type": kind, "selector": selector}}
    return {"class": "ApplyJSoup", "stringField": "in", "destinationFields": fields}


def xpath(expression):
    return {"class": "XPathExtractor", "xmlField": "in", "fieldMapping": {expression: ["out"]}}


def jsonpath(path):
    return {"class": "ParseJson", "src": "in", "jsonFieldPaths": {"out": path}}


def numbered(pattern, count):
    return "".join(pattern.format(n) for n in range(count))


def documents(millrace, texts):
    return millrace.documents({"id": str(n), "in": text} for n, text in enumerate(texts))


ENTITIES = "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(9))
GOOD = {"ApplyJSoup": "<p>ok", "XPathExtractor": "<p>ok</p>", "ParseJson": '{"p": [["ok"]]}'}
PAST_A_LIMIT = {
    "deep HTML": (soup("p"), "<div>" * 100000, "limits.maxDepth"),
    "many attributes": (soup("p"), f"<p {numbered('a{} ', 50000)}>", "512 attributes"),
    "merged attributes": (soup("p"), numbered("<body a{}>", 50000), "512 attributes"),
    "many custom tags": (soup("p"), numbered("<x{0}></x{0}>", 50000), "4096 different"),
    "reopened tags": (soup("p"), f"<p>{numbered('<b a={}>', 500)}" + "<p>x" * 50000, "unclosed"),
    "repeated HTML": (soup("div, p"), "<div>" * 900 + "x" * 50000, "limits.maxRecordBytes"),
    "deep XML": (xpath("/p"), "<p>" * 100000, "limits.maxDepth"),
    "entities": (xpath("/p"), f"<!DOCTYPE p [<!ENTITY e0 'x'>{ENTITIES}]><p>&e9;</p>", "entities"),
    "repeated XML": (xpath("//p"), "<p>" * 900 + "x" * 50000 + "</p>" * 900, "maxRecordBytes"),
    "deep JSON": (jsonpath("$.p"), "[" * 100000, "limits.maxDepth"),
    "repeated scans": (jsonpath("$..*..*..*"), "[" * 900 + "]" * 900, "32 times the JSON's size"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_document_past_a_limit_fails_alone(millrace, name):
    stage, text, message = PAST_A_LIMIT[name]
    source = documents(millrace, [text, GOOD[stage["class"]]])
    result = millrace.run(
        source, [stage], code=3, limits={"maxRecordBytes": "2MiB"}, worker={"threads": 1}
    )
    assert [message in letter["error"] for letter in result.failures] == [True]
    assert [(doc["id"], "ok" in str(doc["out"])) for doc in result.docs] == [("1", True)]


@pytest.mark.parametrize(
    "stage", [soup(":not(" * 40 + "p" + ")" * 40), jsonpath("$" + "[?(@" * 40)]
)
def test_a_deeply_nested_expression_is_rejected(millrace, stage):
    result = millrace.run(documents(millrace, []), [stage], code=1)
    assert "nested more than 32 deep" in result.stderr


def test_selectors_do_not_backtrack(millrace):
    source = documents(millrace, ["<div>" * 900 + "<p>x" * 50000 + "<p id=z>y"])
    selector = "q div div div div div p, p ~ p ~ p ~ #z:nth-last-of-type(1):not(:has(~ p))"
    assert millrace.run(source, [soup(selector)]).docs[0]["out"] == "y"


def test_text_split_by_stray_tags_stays_small(millrace):
    source = documents(millrace, ["<p>" + "abcdefgh</i>" * 100000])
    result, megabytes = millrace.peak_megabytes("run", millrace.config(source, [soup("p")]))
    assert result.docs[0]["out"] == "abcdefgh" * 100000
    assert megabytes < 100


@pytest.mark.threaded
def test_tag_soup_gives_the_same_on_any_worker(millrace):
    rng = random.Random(1)
    tags = (
        "a b p li table tr td caption col select option svg math mi desc template form frameset "
        "body html head nobr button pre br x-y foreignObject noscript"
    )
    pieces = [form.format(tag) for tag in tags.split() for form in ("<{}>", "</{}>", "<{} k=v/>")]
    pieces += ["é ", "x", "\0", "\r\n", "&amp", "&#0;", "<", "<!--", "-->", "<![CDATA[", "]]>"] * 3
    pieces += ["<!DOCTYPE>", "<script>", "</script>", "<textarea>", "</textarea>"]
    source = documents(millrace, ["".join(rng.choices(pieces, k=40)) for _ in range(2000)])
    stage = soup("html", "outerHtml")
    one, four = (millrace.run(source, [stage], worker={"threads": n}) for n in (1, 4))
    assert [doc["out"] for doc in one.docs] == [doc["out"] for doc in four.docs]
    assert len(one.docs) == 2000


def test_a_filter_selects_what_python_selects(millrace):
    rng = random.Random(1)
    lists = [[{"n": rng.randrange(9)} for _ in range(rng.randrange(9))] for _ in range(200)]
    source = documents(millrace, [json.dumps({"least": 3, "all": items}) for items in lists])
    result = millrace.run(source, [jsonpath("$.all[?(@.n >= $.least && @.n != 5)].n")])
    wanted = [[item["n"] for item in items if item["n"] >= 3 and item["n"] != 5] for items in lists]
    assert [doc["out"] for doc in result.docs] == wanted
