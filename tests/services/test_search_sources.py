"""The Solr and OpenSearch connectors against the real servers."""

import json

import pytest
from files import assert_failures, without
from stand_in import CLEAN_ENV
from test_solr import cloud, index, new_index, plain  # noqa: F401

DOCS = [{"id": f"{n:04}", "n_l": 2**53 + n, "tags_ss": ["é", str(n)]} for n in range(2500)]


def solr_connector(source, **options):
    return {"class": "SolrConnector", "solr": source.settings, **options}


def test_solr_is_read_by_cursor_and_copied(millrace, index, plain):  # noqa: F811
    index.call("POST", "/update?commit=true", DOCS)
    parameters = {"fq": ["id:[0100 TO *]", "-id:0200"], "sort": "n_l desc", "rows": 333}
    found = millrace.run(solr_connector(index, solrParams=parameters), env=CLEAN_ENV).docs
    assert without(found, "_root_") == [doc for doc in DOCS[:99:-1] if doc["id"] != "0200"]

    copy = plain().create()
    settings = copy.config(blacklist=["run_id"])
    millrace.run(solr_connector(index, solrParams={}), env=CLEAN_ENV, **settings)
    assert without(copy.docs(), "_root_") == DOCS


def test_solr_actions_run_before_and_after(millrace, index):  # noqa: F811
    add = json.dumps({"add": {"doc": {"id": "a", "run_s": "{runId}"}}, "commit": {}})
    clear = json.dumps({"delete": {"query": "run_s:{runId}"}, "commit": {}})
    connector = solr_connector(index, solrParams={}, preActions=[add], postActions=[clear])
    [doc] = millrace.run(connector, env=CLEAN_ENV).docs
    assert doc["run_s"] != "{runId}" and index.ids() == []

    actions = ['<add><doc><field name="id">x</field></doc></add>', "<commit/>"]
    alone = solr_connector(index, postActions=actions, useXml=True)
    millrace.run({}, env=CLEAN_ENV, connectors=[alone])
    assert index.ids() == ["x"]


def test_solr_refusals_name_the_collection(millrace, plain):  # noqa: F811
    source = plain()
    result = millrace.run(solr_connector(source, solrParams={}), code=1, env=CLEAN_ENV)
    assert f"no collection or core '{source.name}'" in result.stderr
    connector = solr_connector(source.create(), solrParams={"q": "nowhere:1"})
    result = millrace.run(connector, code=1, env=CLEAN_ENV)
    assert f"'{source.name}': Solr returned HTTP 400: undefined field" in result.stderr


def test_a_solr_cloud_is_found_through_zookeeper(millrace, cloud, solr_cloud):  # noqa: F811
    source = cloud().create()
    source.call("POST", "/update?commit=true", DOCS[:9])
    del source.settings["url"]
    source.settings |= {"zkHosts": [solr_cloud.zookeeper.address], "zkChroot": solr_cloud.CHROOT}
    assert len(millrace.run(solr_connector(source, solrParams={}), env=CLEAN_ENV).docs) == 9


@pytest.fixture
def filled(millrace, opensearch):
    """The index `read-1`, of three shards."""
    opensearch.call("PUT", "/read-1", {"settings": {"number_of_shards": 3}})
    indexer = {"type": "OpenSearch", "refresh": True}
    block = {"url": opensearch.url, "index": "read-1"}
    millrace.run(millrace.documents(DOCS), env=CLEAN_ENV, indexer=indexer, opensearch=block)
    yield opensearch
    opensearch.call("DELETE", "/read-*")


def scroll(millrace, server, name="read-1", code=0, **options):
    connector = {"class": "OpenSearchConnector", "opensearch": {"url": server.url, "index": name}}
    return millrace.run(connector | options, code=code, env=CLEAN_ENV)


def open_scrolls(server):
    nodes = server.call("GET", "/_nodes/stats/indices/search")["nodes"].values()
    return sum(node["indices"]["search"]["scroll_current"] for node in nodes)


def test_an_index_is_read_whole(millrace, filled):
    found = without(scroll(millrace, filled, pageSize=400).docs)
    assert sorted(found, key=lambda doc: doc["id"]) == DOCS
    assert open_scrolls(filled) == 0
    assert scroll(millrace, filled, query={"match_none": {}}).docs == []


def test_a_query_over_a_pattern_with_metadata(millrace, filled):
    filled.call("PUT", "/read-2/_doc/x?routing=r&refresh=true", {"id": 5, "tags_ss": "7", "n_l": 1})
    options = {"excludes": ["n_*"], "indexField": "from", "routingField": "route"}
    query = {"term": {"tags_ss.keyword": "7"}}
    result = scroll(millrace, filled, "read-*", query=query, docIdPrefix="p", **options)
    assert sorted(without(result.docs), key=lambda doc: doc["id"]) == [
        {"id": "p0007", "tags_ss": ["é", "7"], "from": "read-1"},
        {"id": "px", "source_id": 5, "tags_ss": "7", "from": "read-2", "route": "r"},
    ]


def test_what_cannot_be_read_is_a_failure(millrace, filled):
    for name in ("absent", "absent-*"):
        assert "no such index" in scroll(millrace, filled, name, 1).stderr
    filled.call("PUT", "/read-2", {"mappings": {"_source": {"enabled": False}}})
    filled.call("PUT", "/read-2/_doc/x?refresh=true", {"tags_ss": 1})
    assert_failures(scroll(millrace, filled, "read-2", 3), [(1, "the hit has no _source")])
    # Only the shard that maps the field as a number fails.
    result = scroll(millrace, filled, "read-*", 1, query={"match": {"tags_ss": "é"}})
    assert "OpenSearch index 'read-*'" in result.stderr and "shard" in result.stderr
