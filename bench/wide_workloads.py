"""Workloads of other shapes than those in workloads.py, to show tuning that suits only those."""

from pathlib import Path

import wide_makers as inputs
from makers import Maker, dumps_ascii, one_file
from wide_makers import lines_of, rows_of
from workloads import BULK, JSONL, NOP, Server, Workload

Stage = tuple[str, str]
READERS = {
    "jsonl": JSONL,
    "csv": "fileHandlers { csv {} }",
    "xml": 'fileHandlers { xml { xmlRootPath: "/mime-info/mime-type", '
    'xpathIdPath: "/mime-type/@type" } }',
    "": "fileOptions { getFileContent: true }",
}


def wide(file: str, docs: int, maker: Maker, *stages: Stage, to: str = NOP) -> Workload:
    name, _, extension = file.partition(".")
    return Workload(
        name,
        docs,
        file,
        maker,
        READERS[extension],
        stages=stages,
        indexer=to,
        server=Server.NULL_SINK if to == BULK else None,
        emits=EMIT in stages,
    )


def csv_of(columns: str) -> str:
    return f'indexer.type: "CSV"\ncsv {{ path: ${{outDir}}"/out.csv", columns: [id, {columns}] }}'


def pair(stage: str, source: str, dest: str, options: str) -> Stage:
    return stage, f'source: ["{source}"], dest: [{dest}], {options}'


def round_of_ten(n: int) -> list[Stage]:
    return [
        ("CopyFields", f"fieldMapping {{ title: a{n} }}"),
        ("TrimWhitespace", f"fields: [a{n}]"),
        pair("NormalizeText", f"a{n}", f"b{n}", "mode: uppercase"),
        ("Concatenate", f'dest: c{n}, formatString: "{{brand}}/{{b{n}}}"'),
        (
            "SplitFieldValues",
            f'inputField: url, outputField: d{n}, delimiter: "/", trimWhitespace: false',
        ),
        ("Length", f"fieldMapping {{ d{n}: e{n} }}"),
        pair("ReplacePatterns", f"c{n}", f"f{n}", 'regex: ["[ /]+"], replacement: "-"'),
        ("SetStaticValues", f"staticValues {{ g{n}: hot }}, conditions: [{{ fields: [parent] }}]"),
        ("RenameFields", f"fieldMapping {{ f{n}: h{n} }}"),
        ("DeleteFields", f"fields: [a{n}, c{n}]"),
    ]


EMIT = ("EmitNestedChildren", "dropParent: true")
SENTENCES = ("ChunkText", "source: body, chunkingMethod: sentence, chunksToMerge: 4")
PARAGRAPHS = ("ChunkText", "source: body, chunkingMethod: paragraph, cleanChunks: true")
WINDOWS = (
    "ChunkText",
    "source: body, chunkingMethod: fixed, lengthToSplit: 2000, overlapPercentage: 10",
)
EVENT = [
    pair(
        "ParseDate", "at", "time", 'formatStrs: ["dd MMM yyyy HH:mm"], timeZoneId: "Europe/Paris"'
    ),
    ("DropValues", "source: [level], values: [INFO]"),
    pair("NormalizeText", "text", "text", "mode: sentence_case"),
]
CLEAN = [
    pair("ReplacePatterns", "body", "body", r'regex: ["\\s{2,}"], replacement: " "'),
    pair("ApplyRegex", "body", "names", r'regex: "Dr\\. (\\w+)"'),
    pair("NormalizeText", "body", "lower", "mode: lowercase"),
    pair("CreateStaticTeaser", "body", "teaser", "maxLength: 200"),
]
FOLD = [
    ("TrimWhitespace", "fields: [title]"),
    pair("NormalizeText", "title", "title", "mode: title_case"),
    pair("NormalizeText", "body", "upper", "mode: uppercase"),
    ("RemoveDiacritics", "source: body, destination: plain"),
]
FIND = [
    pair("ApplyRegex", "body", "long_words", r'regex: "\\p{L}{8,}"'),
    pair(
        "ExtractEntities",
        "body",
        "brands",
        'ignoreCase: true, dictionaries: [${dataDir}"/data/brands.dict"]',
    ),
]
TIDY = [("RemoveEmptyFields", ""), ("NormalizeFieldNames", "")]
PAGE = (
    "ApplyJSoup",
    """byteArrayField: file_content, charset: UTF-8, destinationFields {
    title { type: text, selector: title }, headings { type: text, selector: "h1, h2, h3" }
    body { type: text, selector: body }
    links { type: attribute, selector: "a[href^=http]", attribute: href } }""",
)
NO_CONTENT = ("DeleteFields", "fields: [file_content]")
VENDOR = [
    ("NormalizeFieldNames", ""),
    ("TrimWhitespace", "fields: [Organization_Address]"),
    pair("ApplyRegex", "Organization_Address", "country", r'regex: " ([A-Z]{2}) [-\\w ]*$"'),
    pair("NormalizeText", "Organization_Name", "name", "mode: title_case"),
]
MIME = (
    "XPathExtractor",
    """fieldMapping { "/mime-type/comment": [names], "//glob/@pattern": [patterns] }""",
)
REGIONS = (
    "ParseJson",
    'src: json, jsonFieldPaths { country: "$.country", names: "$.regions[*].name" }',
)
NORM = 'script: "var sum = 0; for (var x of doc.vector) sum += x * x; doc.norm = Math.sqrt(sum)"'

EVENTS, BOOKS = lines_of(inputs.event), lines_of(inputs.book)
ARTICLES, VECTORS = lines_of(inputs.foreign_article), lines_of(inputs.embedded)
REFERENCE = Path("/usr/share/debian-reference")

ALL = [
    wide("100b-stages.jsonl", 1000000, EVENTS, *EVENT),
    wide("100b-bulk.csv", 1000000, rows_of(inputs.event), to=BULK),
    wide("10mb-clean.jsonl", 20, BOOKS, *CLEAN),
    wide("10mb-chunks.jsonl", 20, BOOKS, WINDOWS, EMIT),
    wide("10mb-bulk.jsonl", 20, BOOKS, to=BULK),
    wide("1000-fields-tidy.jsonl", 5000, lines_of(inputs.record), *TIDY),
    wide("1000-fields-bulk.csv", 10000, rows_of(inputs.record), to=BULK),
    wide("foreign-fold.jsonl", 40000, ARTICLES, *FOLD),
    wide("foreign-find.jsonl", 40000, ARTICLES, *FIND),
    wide("foreign-chunks.jsonl", 40000, ARTICLES, SENTENCES, EMIT),
    wide(
        "foreign-escaped.jsonl",
        40000,
        lines_of(inputs.foreign_article, dumps_ascii),
        to=csv_of("title, body"),
    ),
    wide("vectors-bulk.jsonl", 10000, VECTORS, to=BULK),
    wide(
        "vectors-parse.csv",
        10000,
        rows_of(inputs.embedded_as_text),
        ("ParseFloats", "field: vector"),
    ),
    wide(
        "vectors-random.jsonl",
        15000,
        EVENTS,
        ("RandomVector", "fields: [vector], dimensions: 1536"),
    ),
    wide("vectors-script.jsonl", 2000, VECTORS, ("ApplyJavascript", NORM)),
    wide(
        "50-stages.jsonl",
        150000,
        lines_of(inputs.post),
        *(s for n in range(5) for s in round_of_ten(n)),
    ),
    wide("real-html", 1500, inputs.copies_of(inputs.PYTHON_MANUAL, "*.html"), PAGE, NO_CONTENT),
    wide("real-html-japanese", 1000, inputs.copies_of(REFERENCE, "*.ja.html"), PAGE, NO_CONTENT),
    wide("real-text.jsonl", 5000, one_file(inputs.manual_sources), PARAGRAPHS, EMIT),
    wide(
        "real-csv.csv",
        600000,
        one_file(inputs.vendor_rows),
        *VENDOR,
        to=csv_of("Assignment, name, country"),
    ),
    wide("real-xml.xml", 8000, one_file(inputs.mime_types), MIME),
    wide("real-json.jsonl", 80000, one_file(inputs.regions), REGIONS),
]
WIDE = {workload.name: workload for workload in ALL}
