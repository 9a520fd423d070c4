"""How each stage is configured for the stage benchmark."""

from dataclasses import dataclass

import stage_inputs as inputs


@dataclass(frozen=True)
class Trial:
    stage: str
    options: str = ""
    kind: inputs.Kind = inputs.text
    share: float = 1  # of a shape's documents, for a stage that takes Lucille long
    is_comparable: bool = True  # whether both programs should give the same documents
    peer_is_timed: bool = True


PAIR = "source: [text], dest: [out]"
ENTITIES = f'{PAIR}, dictionaries: ["data/brands.dict"], ignoreCase: true'


def random(stage: str, options: str = "") -> Trial:
    return Trial(stage, options, is_comparable=False)


CPU_BOUND = [
    random("AddRandomBoolean"),
    random("AddRandomDate"),
    random("AddRandomDouble"),
    random("AddRandomInt"),
    random("AddRandomNestedField", 'targetField: out, entries {"a.b": text}, numObjects: 2'),
    random("AddRandomString", "rangeSize: 1000, minNumOfTerms: 1, maxNumOfTerms: 5"),
    Trial("ApplyFileHandlers", "fileHandlers { csv { idField: key } }", inputs.table, 0.1),
    Trial(
        "ApplyJSoup",
        'stringField: markup, destinationFields { out { type: text, selector: "h1, p.c1" } }',
        inputs.markup,
        0.3,
    ),
    Trial("ApplyRegex", PAIR + r', regex: "\\d+mm"'),
    Trial("Base64Decode", "inputField: encoded, outputField: out", inputs.encoded),
    Trial("CollapseChildrenDocuments", "fieldsToCopy: [text], dropChildren: true", inputs.children),
    Trial("ComputeFieldSize", "source: encoded, dest: out", inputs.encoded),
    Trial("Concatenate", 'dest: out, formatString: "{id}: {text}"'),
    Trial(
        "Contains",
        'contains: [years, "42mm", über], fields: [text], output: out, value: found',
        share=0.3,
    ),
    Trial("CopyFields", "fieldMapping { text: out }"),
    Trial("CreateChildrenStage", share=0.3),
    Trial("CreateStaticTeaser", f"{PAIR}, maxLength: 50"),
    Trial("DeleteFields", "fields: [text]"),
    Trial("DetectLanguage", "source: [text], languageField: out", share=0.03, is_comparable=False),
    Trial(
        "DictionaryLookup",
        'source: [values], dest: [out], dictPath: "data/brands.dict", ignoreCase: true',
        inputs.values,
    ),
    Trial("DropDocument"),
    Trial("DropValues", "source: [values], values: [the, of, é]", inputs.values),
    Trial("EmitNestedChildren", kind=inputs.children, share=0.3),
    Trial("ExtractEntities", ENTITIES, share=0.3),
    Trial("ExtractEntitiesFST", ENTITIES, share=0.1),
    Trial("ExtractFirstCharacter", "fieldMapping { text: out }"),
    # Lucille leaves each file open, and would run out of descriptors.
    Trial("FetchFileContent", kind=inputs.file_name, share=0.3, peer_is_timed=False),
    # Lucille hashes the id, whatever the field.
    Trial(
        "HashFieldValueToBucket",
        "fieldName: text, dest: out, buckets: [a, b, c]",
        is_comparable=False,
    ),
    Trial("Length", "fieldMapping { values: out }", inputs.values),
    Trial(
        "MatchQuery",
        "fields: [text], matchedQueriesField: out, "
        'queries: [{ a: "years AND tim*", b: "\\"of the\\"" }]',
        is_comparable=False,
        peer_is_timed=False,  # it needs lucene-monitor, which the measured build lacks
    ),
    Trial("NormalizeFieldNames"),
    Trial("NormalizeText", f"{PAIR}, mode: lowercase"),
    Trial(
        "ParseDate",
        "source: [dates], dest: [out], timeZoneId: UTC, "
        'formatStrs: ["yyyy-MM-dd HH:mm:ss", "MM/dd/yyyy"]',
        inputs.dates,
        0.3,
    ),
    Trial("ParseFilePath", kind=inputs.path),
    Trial("ParseFloats", "field: floats", inputs.floats),
    Trial(
        "ParseJson",
        'src: json, jsonFieldPaths { title: "$.title", out: "$.parts[*].n" }',
        inputs.json_text,
        0.3,
    ),
    Trial("Print", 'shouldLog: false, outputFile: "out/printed.jsonl"'),
    random("RandomVector", "fields: [out], dimensions: 16"),
    Trial("RemoveDiacritics", "source: text", share=0.3),
    Trial("RemoveDuplicateValues", "fieldMapping { values: values }", inputs.values),
    Trial("RemoveEmptyFields"),
    Trial("RenameFields", "fieldMapping { text: out }"),
    Trial("ReplacePatterns", PAIR + r', regex: ["(\\d+)mm"], replacement: "$1 mm"'),
    Trial("SetStaticValues", "staticValues { out: fixed }"),
    Trial("SkipDocument"),
    Trial(
        "SplitFieldValues",
        'inputField: text, outputField: out, delimiter: ",", trimWhitespace: true',
    ),
    random("Timestamp", "destField: out"),
    Trial("TrimWhitespace", "fields: [text]"),
    # Lucille cuts surrogate pairs in two.
    Trial("TruncateField", "source: text, maxSize: 50", is_comparable=False),
    Trial(
        "XPathExtractor",
        """xmlField: markup, fieldMapping { "//p[@class='c1']": [out] }""",
        inputs.markup,
        0.1,
    ),
]

CLUSTER = "{ url: ${SERVER_URL}, index: bench }"
# Each gets a few short documents whose `url` is the server's.
LOOKUPS = [
    Trial("FetchUri", "source: url, dest: out"),
    Trial("ElasticsearchLookup", f"elasticsearch {CLUSTER}, source: [name], dest: [out]"),
    Trial("QueryOpensearch", f"opensearch {CLUSTER}, templateName: t, requiredParamNames: [url]"),
]
