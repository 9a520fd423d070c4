"""ElasticsearchLookup and QueryOpensearch against a real OpenSearch."""

import json
from urllib.parse import quote

import pytest
from stand_in import CLEAN_ENV

PARKS = {
    "a/b c?é": {"name": "Elm", "size": 7, "tags": [1, None, "x"], "at": {"x": 1}, "a.b": True},
    "2": {"name": 'Oak "Hill"', "size": None},
}
TEMPLATE = {"query": {"term": {"name.keyword": "{{name}}"}}}


@pytest.fixture(scope="module")
def block(opensearch):
    opensearch.call("PUT", "/parks", {"mappings": {"properties": {"tags": {"type": "keyword"}}}})
    for doc_id, source in PARKS.items():
        opensearch.call("PUT", f"/parks/_doc/{quote(doc_id, safe='')}?refresh=true", source)
    opensearch.call("PUT", "/_scripts/named", {"script": {"lang": "mustache", "source": TEMPLATE}})
    return {"url": opensearch.url, "index": "parks"}


def test_fields_are_copied_as_text(millrace, block):
    names = ["name", "size", "tags", "at", "a.b"]
    stage = {"class": "ElasticsearchLookup", "elasticsearch": block, "source": names, "dest": names}
    source = millrace.documents({"id": doc_id} for doc_id in [*PARKS, "absent"])
    docs = millrace.run(source, [stage], env=CLEAN_ENV).docs
    assert [{name: doc[name] for name in names if name in doc} for doc in docs] == [
        {"name": "Elm", "size": "7", "tags": ["1", "x"], "at": {"x": 1}, "a.b": "true"},
        {"name": 'Oak "Hill"'},
        {},
    ]


def test_a_missing_index_fails_the_document(millrace, block):
    stage = {"class": "ElasticsearchLookup", "elasticsearch": block | {"index": "nowhere"}}
    stage |= {"source": ["name"], "dest": ["name"]}
    result = millrace.run(millrace.documents([{"id": "2"}]), [stage], code=3, env=CLEAN_ENV)
    assert "no such index [nowhere]" in result.failures[0]["error"]


@pytest.mark.parametrize(
    "template", [{"templateName": "named"}, {"searchTemplate": json.dumps({"source": TEMPLATE})}]
)
def test_a_template_is_run_for_each_document(millrace, block, template):
    stage = {"class": "QueryOpensearch", "opensearch": block, "requiredParamNames": ["name"]}
    stage |= template | {"opensearchResponsePath": "/hits/hits/0/_id"}
    names = ["Elm", 'Oak "Hill"', "Ash"]
    source = millrace.documents({"id": name, "name": name} for name in names)
    docs = millrace.run(source, [stage], env=CLEAN_ENV).docs
    assert [doc["response"] for doc in docs] == [*PARKS, None]
