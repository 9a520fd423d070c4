"""RSSConnector."""

import base64
import re
import time
from email.utils import formatdate

import pytest
from files import without
from harness import conformance
from stand_in import CLEAN_ENV, Fault, Reply, StandIn


class Feed(StandIn):
    """Gives its replies in turn, and the last for ever."""

    def __init__(self, *replies):
        super().__init__()
        self.replies = [r if isinstance(r, Reply) else Reply(200, r) for r in replies]

    def handle(self, request):
        return self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]


def rss(*items):
    return f"<rss><channel>{''.join(f'<item>{item}</item>' for item in items)}</channel></rss>"


def run(millrace, url, code=0, **options):
    connector = {"class": "RSSConnector", "rssURL": url, **options}
    return millrace.run(connector, code=code, env=CLEAN_ENV)


def read(millrace, *replies, code=0, **options):
    with Feed(*replies) as server:
        return run(millrace, server.url, code, **options)


def test_an_rss_item_has_its_fields_in_order(millrace):
    item = """<title> A &amp; B </title><link>http://x/1</link><guid isPermaLink="false">g</guid>
        <pubDate>Thu, 01 Jan 2004 19:48:21 GMT</pubDate><category>c</category>
        <description><![CDATA[<p>d</p>]]></description><media:title>no</media:title>
        <dc:creator>me</dc:creator><comments>http://x/c</comments>
        <content:encoded>all</content:encoded><enclosure url="u" type="t" length="5"/>
        <enclosure url="v" type="t" length=""/>"""
    [doc] = without(read(millrace, "\n <?xml version='1.0'?>" + rss(item), docIdPrefix="p-").docs)
    assert list(doc.items()) == [
        ("id", "p-g"),
        ("author", "me"),
        ("categories", ["c"]),
        ("comments", "http://x/c"),
        ("content", "all"),
        ("description", "<p>d</p>"),
        ("enclosures", [{"type": "t", "url": "u", "length": 5}, {"type": "t", "url": "v"}]),
        ("guid", "g"),
        ("isPermaLink", False),
        ("link", "http://x/1"),
        ("title", "A & B"),
        ("pubDate", "2004-01-01T19:48:21Z"),
    ]


def test_an_atom_entry_takes_its_own_link_and_date(millrace):
    feed = """<a:feed xmlns:a="http://www.w3.org/2005/Atom"><a:title>no</a:title><a:entry>
        <a:source><a:id>no</a:id></a:source><a:id>1</a:id><a:link rel="edit" href="no"/>
        <a:content>c</a:content><a:link href="yes"/><a:updated>2020-01-01T00:00:00Z</a:updated>
        <a:published>2003-12-13T08:29:29.5-04:00</a:published></a:entry></a:feed>"""
    assert without(read(millrace, feed).docs) == [
        {"id": "1", "guid": "1", "link": "yes", "pubDate": "2003-12-13T12:29:29.500Z"}
        | {"content": "c", "description": "c"}
    ]


def test_dates(millrace):
    dates = {
        "Sun, 4 Jan 04 16:29:06 PST": "2004-01-05T00:29:06Z",
        "Monday, 31 December 2018 23:59 +05:30": "2018-12-31T18:29:00Z",
        "01 Sept 1999 01:02:03 GMT-0100": "1999-09-01T02:02:03Z",
        "Thu, 01 Jan 2004": "2004-01-01T00:00:00Z",
        "2003-12-31": "2003-12-31T00:00:00Z",
        "2003-12-31T10:14+01:00": "2003-12-31T09:14:00Z",
        "2003-12-31 10:14:55": "2003-12-31T10:14:55Z",
        "Thu, 01 Jan 2004 10:00:00 IST": None,
        "30 Feb 2004": None,
        "1 Foo 2004": None,
        "01/02/2004": None,
    }
    result = read(millrace, rss(*(f"<guid>{d}</guid><pubDate>{d}</pubDate>" for d in dates)))
    assert {doc["id"]: doc.get("pubDate") for doc in result.docs} == dates
    assert result.stderr.count("cannot read the date") == 1


def test_the_cutoff_keeps_recent_and_undated_items(millrace):
    old, new = (formatdate(time.time() - days * 86400) for days in (3, 1))
    feed = rss(
        f"<guid>old</guid><pubDate>{old}</pubDate>",
        f"<guid>new</guid><pubDate>{new}</pubDate>",
        "<guid>undated</guid>",
    )
    assert read(millrace, feed, pubDateCutoff="2d").ids == ["new", "undated"]


def test_derived_ids_are_distinct_and_last(millrace):
    whole = "<link>l</link><title>t</title><pubDate>1 Jan 2004</pubDate>"
    others = [f"<guid>g</guid><link>l</link><description>{n}</description>" for n in (1, 2)]
    with Feed(rss(whole, *others), rss(*others, whole + "<description>x</description>")) as server:
        first, second = (
            run(millrace, server.url, useGuidForDocID=False, docIdPrefix="p-").ids for _ in (1, 2)
        )
    assert len(set(first)) == 3 and set(first) == set(second)
    assert all(re.fullmatch("p-[0-9a-f]{32}", doc_id) for doc_id in first)


def test_polling_publishes_what_is_new_or_changed(millrace):
    a, b, edited = "<guid>a</guid>", "<guid>b</guid>", "<guid>a</guid><title>2</title>"
    replies = rss(a), rss(), Reply(503), rss(a, b), rss(edited, b), Reply(410)
    result = read(millrace, *replies, code=1, runDuration="1h", refreshIncrement=300)
    assert result.ids == ["a", "b", "a"]
    assert "410" in result.stderr
    assert read(millrace, rss(a), runDuration=50, refreshIncrement=10).ids == ["a"]


@pytest.mark.parametrize(
    ("encoding", "start", "content_type"),
    [
        ("cp1252", '<?xml version="1.0" encoding="windows-1252"?>', "text/xml; charset=utf-8"),
        ("cp1252", "", "text/xml; charset=windows-1252"),
        ("utf-16", '<?xml version="1.0" encoding="UTF-16"?>', "text/xml"),
        ("utf-8-sig", '<?xml version="1.0"?><!DOCTYPE rss SYSTEM "none.dtd">', "text/xml"),
    ],
)
def test_encodings(millrace, encoding, start, content_type):
    body = (start + rss("<guid>é€</guid>")).encode(encoding)
    assert read(millrace, Reply(200, body, {"Content-Type": content_type})).ids == ["é€"]


def test_a_url_keeps_its_query_and_its_secrets(millrace):
    with Feed(Reply(302, "", {"Location": "/moved/"}), Reply(403)) as server:
        url = server.url.replace("//", "//me:hunter2@") + "/a b/?key=sesame&x=%26"
        result = run(millrace, url, code=1)
    first, second = server.requests
    assert (first.target, second.target) == ("/a%20b/?key=sesame&x=%26", "/moved/")
    assert first.headers["Authorization"] == "Basic " + base64.b64encode(b"me:hunter2").decode()
    assert f"feed {server.url}/a b/" in result.stderr and "403" in result.stderr
    assert "hunter2" not in result.stderr and "sesame" not in result.stderr


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("<html><body/></html>", "not an RSS or Atom feed: its root is <html>"),
        (rss("<guid>1</guid>")[:-8], "invalid XML"),
        ("", "invalid XML"),
        ('<?xml version="1.0" encoding="klingon"?><rss/>', "encoding 'klingon' is unknown"),
    ],
)
def test_a_bad_feed_fails_the_connector(millrace, body, error):
    result = read(millrace, body, code=1)
    assert error in result.stderr and not result.docs


def test_a_reply_that_breaks_off_is_fetched_again(millrace):
    with Feed(rss("<guid>1</guid>", "<guid>2</guid>")) as server:
        server.inject(Fault(truncate=True))
        assert run(millrace, server.url).ids == ["1", "2"]


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"rssURL": "example.com/feed"}, "must start with http://"),
        ({"rssURL": "http://127.0.0.1/", "runDuration": "1h"}, "must be given together"),
    ],
)
def test_validation(millrace, options, error):
    config = millrace.config({"class": "RSSConnector", **options})
    assert error in millrace.call("validate", config, code=1).stderr


# feedparser's names for what a document holds.
EXPECTED = {
    "['title']": lambda doc: doc["title"],
    "['link']": lambda doc: doc["link"],
    "['links'][0]['href']": lambda doc: doc["link"],
    "['id']": lambda doc: doc["guid"],
    "['guid']": lambda doc: doc["guid"],
    "['summary']": lambda doc: doc["description"],
    "['description']": lambda doc: doc["description"],
    "['content'][0]['value']": lambda doc: doc["content"],
    "['author']": lambda doc: doc["author"],
    "['authors'][0]['name']": lambda doc: doc["author"],
    "['comments']": lambda doc: doc["comments"],
    "['category']": lambda doc: doc["categories"][0],
    "['tags'][0]['term']": lambda doc: doc["categories"][0],
    "['updated']": lambda doc: doc["pubDate"],
    "['enclosures'][0]['url']": lambda doc: doc["enclosures"][0]["url"],
    "['enclosures'][0]['type']": lambda doc: doc["enclosures"][0]["type"],
    "['enclosures'][0]['length']": lambda doc: str(doc["enclosures"][0]["length"]),
}
# feedparser takes a guid for a missing link; Lucille does not.
OWN_CONVENTIONS = {"item_guid_map_link", "item_guid_isPermaLink_map_link"}


def test_the_public_feeds(millrace):
    paths = sorted(conformance("feeds").glob("*/*.xml"))
    connectors = [
        {"class": "RSSConnector", "rssURL": path.as_uri(), "docIdPrefix": f"{number} "}
        for number, path in enumerate(paths)
    ]
    result = millrace.run({}, connectors=[c | {"pipeline": "main"} for c in connectors])
    firsts = {paths[int(doc["id"].split()[0])]: doc for doc in reversed(result.docs)}
    checked = 0
    for path in paths:
        expectation = re.search("Expect:(.*)", path.read_text())[1]
        assert path in firsts or "entries" not in expectation
        match = re.search(r"entries\[0\](\S+) == '([^']*)'", expectation)
        if match and match[1] in EXPECTED and path.stem not in OWN_CONVENTIONS:
            assert EXPECTED[match[1]](firsts[path]) == match[2], path
            checked += 1
    assert (len(paths), checked) == (60, 38)
