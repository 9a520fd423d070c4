"""The workloads, their targets, and the one config that runs each on both programs."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import makers
from makers import Maker, one_file

PEAK_TARGET_MB = 64

CONFIG = """\
# {name}: written by generate.py
dataDir: "."
dataDir: ${{?DATA_DIR}}
outDir: "out"
outDir: ${{?OUT_DIR}}

connectors: [{{
  name: "{name}"
  pipeline: "main"
  {connector}
}}]

pipelines: [{{ name: "main", stages: [{stages}] }}]

worker.threads: 2
worker.threads: ${{?WORKER_THREADS}}
indexer.batchSize: 100
indexer.batchSize: ${{?BATCH_SIZE}}
{indexer}
"""
FILES = """class: "com.kmwllc.lucille.connector.FileConnector"
  paths: [${{dataDir}}"/data/{path}"]
  {reader}"""
CONFIG_VARIABLES = ("DATA_DIR", "OUT_DIR", "WORKER_THREADS", "BATCH_SIZE")

JSONL = "fileHandlers { json {} }"
XML = 'fileHandlers { xml { xmlRootPath: "/catalog/record", xmlIdPath: "/catalog/record/id" } }'
NOP = 'indexer.class: "com.kmwllc.lucille.indexer.NopIndexer"'
CSV_OUT = """indexer.type: "CSV"
csv {
  path: ${outDir}"/csv-enrich.csv"
  columns: [id, title, title_lc, description, brand, manufacturer, category, tags, measures,
            price, currency, stock, created_at, display, clearance]
}"""
BULK = """indexer.type: "OpenSearch"
indexer.batchSize: 1000
opensearch { url: ${BACKEND_URL}, index: "bench" }"""
ENRICH = {
    "RenameFields": 'fieldMapping { name: "title", mpn: "part_number" }',
    "TrimWhitespace": 'fields: ["title", "description"]',
    "SplitFieldValues": (
        'inputField: "tags", outputField: "tags", delimiter: ",", trimWhitespace: true'
    ),
    "NormalizeText": 'source: ["title"], dest: ["title_lc"], mode: "lowercase"',
    "ApplyRegex": r'source: ["description"], dest: ["measures"], regex: "\\d+(?:mm|cm|kg|ml)"',
    "ParseDate": (
        'source: ["created"], dest: ["created_at"], timeZoneId: "UTC",\n'
        '    formatStrs: ["yyyy-MM-dd HH:mm:ss", "MM/dd/yyyy"]'
    ),
    "DictionaryLookup": (
        'source: ["brand"], dest: ["manufacturer"], ignoreCase: true,\n'
        '    dictPath: ${dataDir}"/data/brands.dict"'
    ),
    "Concatenate": 'dest: "display", formatString: "{brand} {title} ({price} {currency})"',
    "SetStaticValues": (
        'staticValues { clearance: "yes" },\n'
        '    conditions: [{ fields: ["status"], values: ["discontinued"] }]'
    ),
}
CHUNK = {
    "ChunkText": 'source: "body", chunkingMethod: "sentence", chunksToMerge: 5, chunksToOverlap: 1',
    "EmitNestedChildren": 'dropParent: true, fieldsToCopy { title: "title" }',
}
EMBED = """source: "body", embedDocument: true, embedChildren: false,
    baseUrl: ${BACKEND_URL}, cache.path: ${outDir}"/cache.db\""""
JSONATA = '''expression: """$merge([$, {
    "slug": $replace($lowercase(title), " ", "-"),
    "teaser": $substring(body, 0, 80),
    "size": $length(body) > 300 ? "long" : "short"
  }])"""'''
SOUP = """stringField: "html", destinationFields {
    title { type: "text", selector: "title" }
    description { type: "attribute", selector: "meta[name=description]", attribute: "content" }
    headings { type: "text", selector: "h1, h2" }
    body { type: "text", selector: "#main article" }
    links { type: "attribute", selector: "a[href]", attribute: "href" }
  }"""

DATABASE = 'driver: "org.postgresql.Driver", connectionString: ${BACKEND_URL}, jdbcUser: reader'
DATABASE += ", jdbcPassword: ${BACKEND_PASSWORD}"
TABLE = f"""class: "com.kmwllc.lucille.connector.jdbc.DatabaseConnector"
  {DATABASE}
  sql: "SELECT * FROM products", idField: id, fetchSize: 10000"""
BRAND_LOOKUP = f"""{DATABASE},
    sql: "SELECT name, founded FROM brands WHERE id = ? % 10000",
    keyFields: [views], inputTypes: [Long], fieldMapping {{ name: brand, founded: founded }}"""
BUCKET = """class: "com.kmwllc.lucille.connector.FileConnector"
  paths: ["s3://bench/"]
  s3 { accessKeyId: bench, secretAccessKey: bench, region: us-east-1, maxNumOfPages: 1000 }"""


class Server(Enum):
    NULL_SINK = auto()
    SLOW_SINK = auto()  # answers after 50 ms
    EMBEDDINGS = auto()  # answers after 100 ms, with vectors of 1,536 numbers
    OPENSEARCH = auto()
    SLOW_S3 = auto()  # holds the input, and answers after 20 ms
    POSTGRES = auto()  # has run the input, which is a script
    SLOW_POSTGRES = auto()  # has a table of brands, and answers after 20 ms


@dataclass(frozen=True)
class Workload:
    name: str
    docs: int  # at scale 1
    path: str  # under data/
    maker: Maker
    reader: str = JSONL
    connector: str | None = None  # in place of a FileConnector with that reader
    stages: Sequence[tuple[str, str]] = ()  # class, options
    indexer: str = NOP
    csv_output: str | None = None  # under out/; must equal the peer's
    server: Server | None = None
    scales: bool = True
    emits: bool = False  # each document is dropped, and its children are indexed
    has_peer: bool = True
    target: int | None = None  # the peer's wall time over millrace's

    def docs_at(self, scale: float) -> int:
        return max(1, round(self.docs * scale)) if self.scales else self.docs

    def config(self) -> str:
        stages = "".join(
            f'\n  {{ class: "com.kmwllc.lucille.stage.{stage}", {options} }}'
            for stage, options in self.stages
        )
        return CONFIG.format(
            name=self.name,
            connector=self.connector or FILES.format(path=self.path, reader=self.reader),
            stages=stages and stages + "\n",
            indexer=self.indexer,
        )


def bulk(name: str, docs: int, server: Server, target: int) -> Workload:
    """JSON Lines to a server, with the same batch size for both programs."""
    maker = one_file(makers.json_docs)
    return Workload(name, docs, f"{name}.jsonl", maker, indexer=BULK, server=server, target=target)


def embed(name: str, docs: int, options: str = "") -> Workload:
    """With an empty cache. Lucille has no key for the server's address, so it cannot run these."""
    stages = [("OpenAIEmbed", EMBED + options)]
    maker = one_file(makers.json_docs)
    return Workload(
        name, docs, f"{name}.jsonl", maker, stages=stages, server=Server.EMBEDDINGS, has_peer=False
    )


ALL = [
    Workload("passthrough", 1000000, "docs.jsonl", one_file(makers.json_docs), target=20),
    Workload(
        "csv-enrich",
        1000000,
        "products.csv",
        one_file(makers.product_rows),
        reader='fileHandlers { csv { idField: "sku" } }',
        stages=tuple(ENRICH.items()),
        indexer=CSV_OUT,
        csv_output="csv-enrich.csv",
        target=15,
    ),
    Workload(
        "rag-chunk",
        20000,
        "articles.jsonl",
        one_file(makers.articles),
        stages=tuple(CHUNK.items()),
        emits=True,
        target=15,
    ),
    Workload(
        "jsonata-short",
        300000,
        "jsonata-short.jsonl",
        one_file(makers.json_docs),
        stages=[("ApplyJSONata", JSONATA)],
        target=5,
    ),
    Workload(
        "jsonata-long",
        20000,
        "jsonata-long.jsonl",
        one_file(makers.articles),
        stages=[("ApplyJSONata", JSONATA)],
        target=5,
    ),
    Workload("xml", 300000, "records.xml", one_file(makers.xml_records), reader=XML, target=15),
    Workload(
        "html",
        20000,
        "pages.jsonl",
        one_file(makers.html_pages),
        stages=[("ApplyJSoup", SOUP)],
        target=5,
    ),
    Workload(
        "small-files",
        50000,
        "files",
        makers.small_files,
        reader="fileOptions { getFileContent: true }",
        target=6,
    ),
    Workload(
        "gzip-jsonl",
        1000000,
        "docs.jsonl.gz",
        makers.gzipped_json_docs,
        reader=JSONL + ", fileOptions.handleCompressedFiles: true",
        target=10,
    ),
    # Lucille fetches one object at a time, so each of its runs takes seven minutes at scale 1.
    Workload(
        "s3-20ms",
        20000,
        "objects",
        makers.small_files,
        connector=BUCKET,
        server=Server.SLOW_S3,
        has_peer=False,
    ),
    Workload(
        "s3-20ms-few",
        1000,
        "few-objects",
        makers.small_files,
        connector=BUCKET,
        server=Server.SLOW_S3,
        target=10,
    ),
    Workload("startup", 10, "ten.jsonl", one_file(makers.json_docs), scales=False, target=50),
    bulk("bulk-null", 1000000, Server.NULL_SINK, target=15),
    bulk("bulk-50ms", 300000, Server.SLOW_SINK, target=6),
    bulk("opensearch", 100000, Server.OPENSEARCH, target=1),
    embed("embed-100ms", 20000),
    # As Lucille does with two workers: a request for each document.
    embed("embed-100ms-singly", 40, ", batchSize: 1, concurrency: 2"),
    Workload(
        "postgres",
        5000000,
        "products.sql",
        makers.product_table,
        connector=TABLE,
        server=Server.POSTGRES,
        target=5,
    ),
    Workload(
        "sql-lookup-20ms",
        2000,
        "lookups.jsonl",
        one_file(makers.json_docs),
        stages=[("QueryDatabase", BRAND_LOOKUP)],
        server=Server.SLOW_POSTGRES,
        target=10,
    ),
    # Other shapes, to expose tuning that suits only the inputs above.
    Workload("tiny-json", 2000000, "tiny.jsonl", one_file(makers.tiny_json_docs)),
    Workload(
        "wide-csv",
        50000,
        "wide.csv",
        one_file(makers.wide_rows),
        reader='fileHandlers { csv { idField: "key" } }',
    ),
    Workload("big-json", 200, "big.jsonl", one_file(makers.big_json_docs)),
]
WORKLOADS = {workload.name: workload for workload in ALL}
