"""What the Solr and OpenSearch connectors send, and what they make of bad replies.

tests/services has them against the real servers.
"""

from urllib.parse import parse_qs

import pytest
from files import assert_failures, without
from stand_in import CLEAN_ENV, Fault, Reply, StandIn

pytestmark = pytest.mark.threaded


class Pages(StandIn):
    """Answers searches from a script, and anything else with success."""

    def __init__(self, *pages):
        super().__init__()
        self.pages = list(pages)

    def handle(self, request):
        if request.method == "DELETE" or "/update" in request.path:
            return Reply(200, {"responseHeader": {"status": 0}})
        page = self.pages.pop(0)
        return page if isinstance(page, Reply) else Reply(200, page)


def results(cursor, *docs, **header):
    return {"responseHeader": header, "response": {"docs": docs}, "nextCursorMark": cursor}


def from_solr(millrace, server, code=0, **options):
    connector = {"class": "SolrConnector", "solr": {"url": [f"{server.url}/solr/main"]}}
    return millrace.run(connector | {"solrParams": {}} | options, code=code, env=CLEAN_ENV)


def test_solr_is_sent_the_parameters_a_sort_and_each_cursor(millrace):
    doc = {"Key": 7, "Title": ["a"], "title": "b", "n": [1, 2.5], "run_id": "x", "_version_": 1}
    parameters = {"fq": ["a:1", "b:&"], "sort": "n desc", "facet": {"on": False}, "rows": 5}
    with Pages(results("a+b", doc), results("a+b")) as server:
        result = from_solr(millrace, server, solrParams=parameters, idField="Key", docIdPrefix="p")
    assert without(result.docs) == [{"id": "p7", "title": ["a", "b"], "n": [1, 2.5]}]
    common = {
        "omitHeader": ["false"],
        "q": ["*:*"],
        "fq": ["a:1", "b:&"],
        "facet.on": ["false"],
        "rows": ["5"],
        "sort": ["n desc,Key asc"],
    }
    forms = [parse_qs(request.body.decode()) for request in server.requests]
    assert forms == [common | {"cursorMark": [cursor]} for cursor in ("*", "a+b")]


@pytest.mark.parametrize(
    ("page", "error"),
    [
        (results("b", {"id": "2"}, partialResults=True), "Solr gave partial results"),
        ({"response": {"docs": []}}, "lacks its documents or nextCursorMark"),
        ("<html>", "not a page of results"),
        (Reply(500, {"error": {"msg": "on fire"}}), "HTTP 500: on fire"),
    ],
)
def test_a_bad_solr_page_is_a_failure_and_stops_the_post_actions(millrace, page, error):
    with Pages(results("a", {"id": "1"}), page) as server:
        result = from_solr(millrace, server, 3, postActions=["{}"], retryTimeout=0)
    assert result.ids == ["1"]
    assert_failures(result, [(None, error)])
    assert result.failures[0]["source"] == "Solr collection 'main'"
    assert not any("/update" in request.path for request in server.requests)


def test_a_lost_solr_page_is_asked_for_again(millrace):
    second = results("b", {"id": "2"}, {"other": 1})
    with Pages(results("a", {"id": "1"}), second, second, results("b")) as server:
        server.inject(None, Fault(truncate=True))
        result = from_solr(millrace, server, 3)
    assert result.ids == ["1", "2"]
    assert_failures(result, [(3, "the result has no 'id' (idField)")])


def test_a_failed_pre_action_fails_the_connector(millrace):
    with Pages() as server:
        server.inject(None, Fault(status=400, body={"error": {"msg": "bad command"}}))
        result = from_solr(millrace, server, 1, preActions=["<a/>", "<b/>", "<c/>"], useXml=True)
    assert "preActions[1]: Solr returned HTTP 400: bad command" in result.stderr
    assert [(r.headers["Content-Type"], r.body) for r in server.requests] == [
        ("text/xml", b"<a/>"),
        ("text/xml", b"<b/>"),
    ]


def hits(total, *ids, **keys):
    found = [{"_id": doc_id, "_source": {}} for doc_id in ids]
    return {"_scroll_id": "s", "hits": {"total": total, "hits": found}, **keys}


def from_cluster(millrace, server, code=0, **options):
    block = {"elasticsearch": {"url": server.url, "index": "main"}}
    connector = {"class": "ElasticsearchConnector", **block, **options}
    return millrace.run(connector, code=code, env=CLEAN_ENV)


@pytest.mark.parametrize("total", [2, {"value": 2, "relation": "eq"}])
def test_a_scroll_outlasts_a_busy_server_and_is_released(millrace, total):
    with Pages(hits(total, "1"), Reply(429), hits(total, "2"), hits(total)) as server:
        assert from_cluster(millrace, server).ids == ["1", "2"]
    assert (server.requests[-1].method, server.requests[-1].json) == (
        "DELETE",
        {"scroll_id": ["s"]},
    )


BROKEN_SHARD = {"total": 2, "successful": 1, "failures": [{"reason": {"reason": "bad disk"}}]}


@pytest.mark.parametrize(
    ("page", "error"),
    [
        (hits(2, "2", _shards=BROKEN_SHARD), "could not read a shard: bad disk"),
        (hits(2, "2", _shards={"total": 2, "successful": 1}), "only 1 of 2 shards answered"),
        (hits(2, "2", _clusters={"total": 2, "successful": 1}), "remote cluster did not answer"),
        (hits(2, "2", timed_out=True), "timed out"),
        (Reply(404, {"error": {"reason": "No search context"}}), "lost the scroll"),
        ({"hits": {}}, "lacks its hits"),
    ],
)
def test_a_partial_page_is_never_a_success(millrace, page, error):
    with Pages(hits(2, "1"), page) as server:
        result = from_cluster(millrace, server, 3)
    assert result.ids == ["1"]
    assert_failures(result, [(None, error)])
    assert result.failures[0]["source"] == "Elasticsearch index 'main'"


def test_a_page_lost_with_its_connection_is_noticed(millrace):
    with Pages(hits(3, "1"), hits(3, "2"), hits(3, "3"), hits(3)) as server:
        server.inject(None, Fault(applied=True, drop=True))
        result = from_cluster(millrace, server, 3)
    assert result.ids == ["1", "3"]
    assert_failures(result, [(None, "after 2 hits: the query matches 3, so a page was lost")])


def test_a_hit_that_is_too_long_fails_alone(millrace):
    with Pages(hits(3, "1", "x" * 5000, "3"), hits(3)) as server:
        block = {"opensearch": {"url": server.url, "index": "main"}}
        connector = {"class": "OpenSearchConnector", **block}
        result = millrace.run(connector, code=3, env=CLEAN_ENV, limits={"maxRecordBytes": 4096})
    assert result.ids == ["1", "3"]
    assert_failures(result, [(2, "limits.maxRecordBytes")])


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"solr": {"url": "http://127.0.0.1/solr/a"}}, "'solrParams' is missing"),
        ({"solr": {"url": ["http://127.0.0.1/solr"]}, "solrParams": {}}, "no collection is named"),
        ({"solr": {"url": ["http://127.0.0.1/a"]}, "solrParams": {"rows": 0}}, "1 or more"),
    ],
)
def test_solr_validation(millrace, options, error):
    config = millrace.config({"class": "SolrConnector", **options})
    assert error in millrace.call("validate", config, code=1).stderr
