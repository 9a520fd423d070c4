"""First inputs for each fuzz target, laid out as its file says. Those that found a fault stay."""

import json
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PUBLIC = ROOT.parent / "shared" / "conformance"

DATA = '{"a":[{"b":1,"c":"x y"},{"b":2.5,"c":["é",null]}],"d":{"e":true},"n":-7}'
ITEMS = '{"errors":true,"items":[{"index":{"status":201}},{"index":{"status":%d,"error":%s}}]}'
CAUSE = '{"type":"a","reason":"hunter2hunter2","caused_by":{"type":"b"},"root_cause":[{}]}'
SOLR_ERROR = '{"error":{"msg":"ERROR: [doc=1] unknown field","code":400,"metadata":["a","b"]}}'
SOLR_ERRORS = '{"responseHeader":{"status":0,"rf":1,"errors":[{"type":"ADD","id":"2"}]}}'
SOLR_OK = (
    '200 {"responseHeader":{"status":0,"QTime":1},"nextCursorMark":"*",'
    '"response":{"numFound":1,"docs":[{"id":"1","_version_":2}]}}\n'
)
SCHEMA = (
    '200 {"responseHeader":{"status":0},"schema":{"uniqueKey":"id","version":1.6,'
    '"fields":[{"name":"f","type":"t"},{"name":"_root_"}],'
    '"copyFields":[{"source":"f","dest":"f_s"}],'
    '"dynamicFields":[{"name":"*_s","type":"s"}],"fieldTypes":[{"name":"s","class":"solr.StrField"},'
    '{"name":"t","analyzer":{"tokenizer":{"name":"standard"}}}]}}\n'
)
CLOUD = (
    '200 {"responseHeader":{"status":0},"aliases":{"a":"b"},"response":{"numFound":1},'
    '"cluster":{"live_nodes":["127.0.0.1:1_solr"],"aliases":{"a":"b"},'
    '"collections":{"b":{"configName":"c","shards":{"s":{}},"router":{"name":"compositeId"}}}}}\n'
)
MAPPING = (
    '200 {"a":{"mappings":{"properties":{"f":{"type":"text","fields":{"k":{"type":"keyword",'
    '"ignore_above":9}}},"g":{"type":"alias","path":"f"}},"runtime":{}}},"_shards":{"failed":0},'
    '"deleted":1,"timed_out":false,"version_conflicts":0,"failures":[]}'
)
CLASS = '200 {"class":"Document","properties":[{"name":"f","dataType":["text"]}]}\n'
PINECONE = '200 {"host":"127.0.0.1:1","dimension":2,"status":{"state":"Ready"}}\n'

OWN = {
    "csv": [
        '05Zid,name\r\n1,"a,""b""\r\nc"\r\n2,5" nail\n',
        "01ZPrices 2021;;\n\nID;name;cost\n1;é;2,5\n;;\n",
        '63Zsep=\t\nid\tt\n1\t"a\\"b"\r2\tc\\\\\r',
        '322id¦t\n1¦"never closed\n2¦a long row that goes over the limit\n3¦x',
        '8AZ"id"|"t"\n' + '1|"0123456789abcdef0123456789abcdef0123456789abcdef0123456789abc"\n' * 2,
    ],
    "json": [
        "0Z" + DATA,
        '0Z\ufeff{"id":1}\n\ufeff[{"id":2}]',
        '3Z[\n {"id": "1", "s": "\\u00e9\\ud83d\\ude00\\n"},\r\n {"id": 2, "n": [1e5, -0.5E-2]}\n]',
        'A2{"id":"1"}\n{"id":"cut\n{"id":"a record that is over the limit","b":false}{"id":3}\n',
        '9Z{"k":"0123456789abcdef0123456789abcdef0123456789abcdef\\\\\\"","k":9007199254740993}',
    ],
    "xml": [
        '0Z<?xml version="1.0"?>\n<!DOCTYPE a [<!ENTITY e "<b>">]><a><b x=">">&e;</b><c/><b/></a>',
        "52<a xmlns:p='u'><!-- <b> --><b><b><![CDATA[</b>]]></b><?p </b>?></b>\r\n<p:b/></a>",
    ],
    "hocon": [
        '0a.b: [1, 2.5e3, true, null], a { c = ${a.b} [3] }\nd += "x\\u00e9" y ${?no}  # note',
        '0a = {x: 1}\na = ${a} {y: """two\nlines"""} // note\nb = ${a.y}s\n"k.l": "${a}"',
        '0include required(file("x"))\nurl: "http://u:p@h/?password=1", apiKey: k, t: 10 ms',
        "7a.b=1\\\n  2\n! note\nc\\:d : \\u00e9\na.e value",
    ],
    "yaml": [
        'a: &x {b: [1, 2.5, ~], c: "${?HOME}\\u00e9"}\nd:\n  <<: *x\n  e: ${a.b} # note\n',
        "%YAML 1.2\n---\na.b: |-\n  two\n  lines\n? c\n: - !!str 0x1F\n"
        "  - 'it''s'\n  - >\n    x\n...",
    ],
    "html": [
        "p > a[abs:href^=h]:not(.x), #y ~ *:nth-child(2n+1)\n<!DOCTYPE html><base href=//h/><title>"
        "&eacute;&#x1F600;</title><noscript><img></noscript><p id=y><a href=../a><b>x<p></a>\r\n",
        "td:has(> i):matches(x+)\n<table>a<caption><col><tr><td><i>x<select><option><optgroup>"
        "</table><template><tr></template><form><button><li><dd><nobr><ruby><rt><pre>\n<h1>",
        ":containsOwn(a)\n<svg><foreignObject><p/></svg><math><mi><![CDATA[a]]><annotation-xml>"
        "<script><!--<script></script>--></script><textarea>\0</textarea><xmp><plaintext>",
        "li\n<ul class='a b'><li>x &amp; <b>y</b><br/>"
        '<li><a href=u title="&lt;">z</a></ul><p>a<h2>b</h2>',
        "*\n<html a=1><head></head><frameset><frame><noframes></frameset></html><!-- c --><body>",
    ],
    "feeds": [
        '<!DOCTYPE rss [<!ENTITY e "<b>é</b>">]><rss><channel><item><title>&e;</title>'
        '<guid>1</guid><enclosure url="u" length="1"/><description><![CDATA[<p>]]></description>'
        "</item></channel></rss>",
        '<?xml version="1.0" encoding="ISO-8859-1"?><feed xmlns="http://www.w3.org/2005/Atom">'
        '<entry><link href="h"/><content type="xhtml"><div><p a="1">x</p></div>'
        "</content></entry></feed>",
    ],
    "cell_formats": [
        '[$€-407]#,##0.00_);[Red][<-5]\\(0.0E+00"x"\\);# ??/??*-;@\n-1234.5',
        "dddd mmmm d, yyyy [h]:mm:ss.00 AM/PM\n45000.75",
        "General 0%\n1e300",
    ],
    "jsonata": [
        f"{expression}\n{DATA}"
        for expression in [
            "a[b > 1].{'k': c & '!', 'p': %.n}",
            "a#$i@$x.$x^(>b){$string($i): $sum(b)}",
            "$ ~> |d|{'f': [1..3]}, ['e']|",
            "($f := function($v)<n:n>{$v <= 1 ? 1 : $v * $f($v - 1)}; $map(**.b, $f))",
            "$replace(a[0].c, /(x) ?/i, '$1$1') ~> $split('') ~> $join('-') ~> $pad(-9, 'é')",
            "$formatNumber(n, '#,##0.0e0;(0)') & $formatInteger(n, 'Ww;o') & $formatBase(9, 2)",
            "$toMillis($fromMillis(1e12, '[FNn] [D1o] [MNn,3-3] [YI] [h]:[m01][P] [Z]', '+0100'))",
            "$toMillis('2 May 2020', '[D] [MNn] [Y0001]') + $parseInteger('twelve', 'w')",
        ]
    ],
    "jsonpath": [
        f"{path}\n{DATA}"
        for path in [
            "$.a[*].b",
            "$..c[-1:]",
            "$['a'][0,1]['b','c']",
            "$.a[?(@.b >= 2 && !(@.c =~ /x.*/i) || @.b in [1, 'x'])].c",
            "$.a[?(@.c size 2 || @.c empty false || @.c subsetof $.a || @.c contains 'x')]",
            "$..b.sum()",
            "$.a.length()",
            *[f"$..b.{name}()" for name in ["avg", "stddev", "first", "last"]],
            "$.d.keys()",
            "$.a.append(1, $.n)",
            "$.concat($..c, 'x')",
        ]
    ],
    "dates": [
        "yyyy-MM-dd'T'HH:mm:ss[.SSS]XXX\n2021-02-03T04:05:06.007+01:00",
        "EEE, d MMM yyyy HH:mm:ss z\nWed, 3 Feb 2021 04:05:06 PST",
        "G y QQQ D ppH VV\nAD 2021 Q1 34  4 Europe/Paris",
        "YYYY-ww-e h a O\n2021-05-4 4 PM GMT+8\nGMT+2",
        "uuuuMMddkkmmssn\n202103280230001\nEurope/Berlin",
    ],
    "regex": [
        "0(?<n>a+?)\\k<n>|\\bé{1,2}+$\naa é",
        "1[\\p{L}&&[^\\Qa-\\E]]\\R(?<=\\n)\\G\\X\nB\r\nc",
        "2(?xU) ^\\w+ \\h*(?!\\d) \\x{1F600}? \\Z # note\nword 😀",
        "0(?iu:\\N{DEGREE SIGN}|\\0101|\\cA|\\u00df)\\P{IsGreek}(?>.*)\\1?\nAb",
        "8a.b\nxa.ba.b",
    ],
    "search": ['river "old crossing" NEAR(a b) a:b* ^c -d 東京', '"river\tAND é'],
    "lucene": [
        '"the river" && !x* || a:{a TO *] (<1-20> 東京)\nthe river 東京',
        '+a:(fo?x~1 OR "old river"~2^3) AND NOT id:[1 TO 2} /ri[u-w]e(r|s){1,2}/ \\*\nold river',
    ],
    "replies": [
        "00200 {}\n200 " + ITEMS % (400, CAUSE),
        "01200 {}\n200 " + ITEMS % (404, '{"type":"index_not_found_exception"}'),
        "02" + MAPPING,
        '03403 {"error":' + CAUSE + '}\n400 {}\n200 {"_shards":{"failed":0}}',
        '04200 {}\n200 {"a":{"settings":{"index":{"uuid":"u"}}}}\n200 {}\n200 {"count":1}',
        "05200 {}\n" + '200 {"a-1":{"aliases":{"a":{}},"settings":{"index":{}},"mappings":{}}}',
        "10" + SOLR_OK + "400 " + SOLR_ERROR + "\n" + SOLR_OK,
        "10" + SOLR_OK + "200 " + SOLR_ERRORS + "\n" + SOLR_OK,
        "11" + SOLR_OK + "200 " + SOLR_ERRORS,
        "12" + SOLR_OK + SCHEMA + SOLR_OK,
        "22" + CLOUD * 3 + SCHEMA + SOLR_OK,
        "14" + SOLR_OK,
        "20" + CLOUD * 3 + SOLR_OK,
        "25" + CLOUD,
        '30200 {}\n200 [{"result":{}},{"result":{"errors":{"error":[{"message":"no"}]}}}]',
        '31200 {}\n200 {"results":{"matches":2,"failed":1,"objects":[{"status":"FAILED"}]}}',
        "32200 {}\n" + CLASS + '200 {"data":{"Get":{"Document":[{"f":"x","_additional":{}}]}}}',
        "32200 {}\n"
        + CLASS.replace("text", "int")
        + '200 {"objects":[{"id":"u","properties":{}}]}',
        "40" + PINECONE + '200 {"upsertedCount":2}',
        "42" + PINECONE + '404 {"message":"Namespace not found"}',
    ],
}


def lines(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def jsonata_cases(paths):
    return [
        case["expr"].replace("\n", " ") + "\n" + json.dumps(case.get("data", json.loads(DATA)))
        for path in paths
        for case in lines(path)
    ]


def from_tests():
    return {
        "hocon": ["0" + path.read_text() for path in sorted(ROOT.glob("examples/*/*.conf"))],
        "jsonata": jsonata_cases([ROOT / "tests/unit/formats/jsonata_cases.jsonl"]),
    }


def from_public_sets():
    def texts(prefix, pattern):
        return [prefix + path.read_text(errors="replace") for path in PUBLIC.glob(pattern)]

    return {
        "csv": texts("05Z", "csv/*.csv"),
        "json": texts("5Z", "json/*.json"),
        "hocon": texts("0", "hocon/*/input.conf"),
        "jsonata": jsonata_cases(PUBLIC.glob("jsonata/groups/*.jsonl")),
    }


def seeds(target, with_public_sets):
    sources = [OWN, from_tests()] + ([from_public_sets()] if with_public_sets else [])
    texts = [text for source in sources for text in source.get(target, [])]
    return [text.encode(errors="surrogatepass") for text in texts]
