"""XMLFileHandler and XMLConnector."""

import random
from xml.sax.saxutils import escape

import pytest
from files import READ_SIZE, assert_failures, read, read_folder

BY_PATH = {"xmlRootPath": "/all/item", "xmlIdPath": "/all/item/id"}


def read_xml(millrace, content, code=0, settings=None, **options):
    options = (
        {"xmlRootPath": "/all/item", **options}
        if "xpathIdPath" in options
        else {**BY_PATH, **options}
    )
    return read(millrace, "in.xml", content, code, settings, **options)


def item(name, body=""):
    return f"<item><id>{name}</id>{body}</item>"


def test_records_are_cut_at_the_parsers_positions(millrace):
    records = [
        "<item a='>' b=\"/>\"><id>a</id><item><id>inner</id><item/></item><items/></item>",
        "<item\r\n><id>b</id><!-- </item> --><![CDATA[</item>]]><?pi </item> ?></item >",
        "<item/>",
        '<item><id> c&amp;<b>&#233;</b></id><id><![CDATA[<d>]]></id><x:y z:w="1"/></item>',
    ]
    noise = "<!-- <item> --><itemList><item><id>deeper</id></item></itemList>"
    content = (
        f'\ufeff<?xml version="1.0"?>\n<all xmlns="urn:x">{noise}{"text".join(records)}</all>\n'
    )
    result = read_xml(millrace, content)
    assert result.docs == [
        {"id": i, "xml": xml}
        for i, xml in zip(["a", "b", "in.xml-3", " c&é<d>"], records, strict=True)
    ]


@pytest.mark.parametrize(
    ("xpath", "expected"),
    [
        ("@key", "k&1"),
        ("name", "N<b"),
        ("name/text()", "N<b"),
        ("dc:title[@xml:lang='en']", "T"),
        ("/item/name", "N<b"),
        ("concat(@key, '-', count(*))", "k&1-2"),
    ],
)
def test_xpath_ids(millrace, xpath, expected):
    content = (
        '<all xmlns:dc="urn:dc"><item xmlns="urn:x" key="k&amp;1"><name>N&lt;<![CDATA[b]]></name>'
        '<dc:title xml:lang="en">T</dc:title></item></all>'
    )
    assert read_xml(millrace, content, xpathIdPath=xpath).ids == [expected]


def test_prefixes_match_as_written(millrace):
    content = '<r:all xmlns:r="urn:r"><r:item><id>no</id><r:id>a</r:id></r:item><item/></r:all>'
    paths = {"xmlRootPath": "/r:all/r:item", "xmlIdPath": "/r:all/r:item/r:id"}
    assert read_xml(millrace, content, **paths).ids == ["a"]


def test_records_without_an_id(millrace):
    content = f"<all><item/>{item('a')}</all>"
    files = {"2023/x.xml": content, "2024/x.xml": content}
    assert read_folder(millrace, files, docIdPrefix="p-", **BY_PATH).ids == [
        "p-2023/x.xml-1", "p-a", "p-2024/x.xml-1", "p-a",
    ]  # fmt: skip
    skipped = read_xml(millrace, content, skipEmptyId=True)
    assert (skipped.ids, skipped.counts) == (["a"], (1, 0, 1))


def test_a_malformed_record_fails_alone(millrace):
    bad = [item("x", "\n<b></c>"), item("x", "a & b"), item("x", "<b a=1/>"), item("x", "&nbsp;")]
    content = "\n".join(["<all>", item("a"), *bad, item("caf\xe9"), item("b"), "</all>"])
    result = read_xml(millrace, content.encode("latin-1"), code=3)
    assert result.ids == ["a", "b"]
    assert_failures(
        result,
        [
            (3, "invalid XML on line 4: expected </b>, found </c>"),
            (5, "invalid XML on line 5: xmlParseEntityRef: no name"),
            (6, "invalid XML on line 6: AttValue"),
            (7, "Entity 'nbsp' not defined"),
            (8, "encoding"),
        ],
    )
    assert result.failures[0]["record"] == bad[0]


@pytest.mark.parametrize(
    ("rest", "text"),
    [
        ("<item><id>b</id>", "the file ends inside this record"),
        ("<item><id>b</id><!-- </item></all>", "the file ends inside a comment"),
        ("", "the file ends before </all>"),
        ("</other>", "expected </all>, found </other>"),
        ("</all>tail", "text outside the root element: 'tail'"),
        ("</all></all>", "</all> closes no element"),
        ("< item>", "expected a tag at '< item>'"),
    ],
)
def test_broken_structure_fails_the_rest_of_the_file(millrace, rest, text):
    result = read_xml(millrace, f"<all>{item('a')}\n{rest}", code=3)
    assert result.ids == ["a"]
    assert_failures(result, [(2, text)])


def test_an_empty_file_is_not_xml(millrace):
    assert_failures(read_xml(millrace, "", code=3), [(1, "the file has no XML element")])


def test_entities_stay_unexpanded_but_for_the_id(millrace):
    doctype = '<!DOCTYPE all [<!-- it\'s ] > --><!ENTITY co "Acme]> &amp; <b>Co</b>">]>'
    records = [item("&co;1"), item("&co;2")]
    result = read_xml(millrace, f"{doctype}<all>{''.join(records)}</all>")
    assert result.docs == [{"id": f"Acme]> & Co{n}", "xml": records[n - 1]} for n in (1, 2)]


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE all [<!ENTITY e SYSTEM "secret.txt">]>',
        '<!DOCTYPE all SYSTEM "outside.dtd">',
        '<!DOCTYPE all [<!ENTITY % more SYSTEM "outside.dtd"> %more;]>',
    ],
)
def test_nothing_external_is_loaded(millrace, doctype):
    millrace.write("secret.txt", "secret")
    millrace.write("outside.dtd", '<!ENTITY e "secret">')
    assert read_xml(millrace, f"{doctype}<all>{item('&e;')}</all>").ids == ["&e;"]


@pytest.mark.parametrize("use", [item("&e30;"), "<item a='&e30;'/>", item("&big;" * 5000)])
def test_entity_expansion_is_bounded(millrace, use):
    levels = "".join(f'<!ENTITY e{n} "&e{n - 1};&e{n - 1};">' for n in range(1, 31))
    doctype = f'<!DOCTYPE all [<!ENTITY e0 "ha">{levels}<!ENTITY big "{"x" * 50000}">]>'
    result = read_xml(millrace, f"{doctype}<all>{use}{item('&e1;')}</all>", code=3)
    assert result.ids == ["haha"]
    assert_failures(result, [(1, "entities expand to more than")])


def test_limits_name_their_settings(millrace):
    limits = {"limits": {"maxRecordBytes": 2000, "maxDepth": 50}}
    records = [
        item("long", "x\n" * 3 * READ_SIZE),
        item("deep", "<a>" * 50 + "</a>" * 50),
        item("a"),
    ]
    result = read_xml(millrace, f"<all>{''.join(records)}</all>", code=3, settings=limits)
    assert result.ids == ["a"]
    assert_failures(result, [(1, "limits.maxRecordBytes"), (1 + 3 * READ_SIZE, "limits.maxDepth")])


@pytest.mark.parametrize("encoding", ["utf-16", "iso-2022-jp", "shift_jis"])
def test_other_encodings(millrace, encoding):
    content = f'<?xml version="1.0" encoding="latin1"?><all>{item("東京")}</all>'.encode(encoding)
    assert read_xml(millrace, content, encoding=encoding).ids == ["東京"]


def test_utf16_without_the_setting_names_it(millrace):
    result = read_xml(millrace, f"<all>{item('a')}</all>".encode("utf-16"), code=3)
    assert "encoding" in result.failures[0]["error"]


def test_a_root_path_that_matches_nothing_is_pointed_out(millrace):
    result = read_xml(millrace, "<all><Item/></all>")
    assert "has no element at xmlRootPath /all/item; it has /all/Item" in result.stderr


@pytest.mark.threaded
@pytest.mark.parametrize("seed", range(3))
def test_generated_records_survive_buffer_edges(millrace, seed):
    rng = random.Random(seed)
    pieces = ["é漢😀", "<item/>", "<item k='/>'>x</item>", "<!-- <item> -->", "<![CDATA[</item>]]>",
              "<it/>", "<?item ?>", "\n", "padding " * 9]  # fmt: skip
    names = [f"{i}<&é" for i in range(4000)]
    records = [item(escape(n), "".join(rng.choices(pieces, k=rng.randrange(20)))) for n in names]
    content = "<all>" + "".join(r + rng.choice(["", "\n ", "<!-- -->"]) for r in records) + "</all>"
    assert len(content) > 4 * READ_SIZE
    result = read_xml(millrace, content, settings={"worker": {"threads": 4}})
    assert result.docs == [{"id": n, "xml": r} for n, r in zip(names, records, strict=True)]


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"xmlRootPath": "//item"}, "'xmlRootPath' must be a plain path"),
        ({"xmlIdPath": "/all/item/@id"}, 'for an attribute, use xpathIdPath: "@name"'),
        ({"xmlIdPath": "/all/items/id"}, "must lie within xmlRootPath"),
        ({"xmlIdPath": None}, "give exactly one of 'xmlIdPath' and 'xpathIdPath'"),
        ({"xpathIdPath": "a["}, "'a[' is not valid XPath 1.0"),
        ({"outputField": "id"}, "field 'id' is reserved"),
    ],
)
def test_config_errors(millrace, options, text):
    assert text in read_xml(millrace, "<all/>", code=1, **options).stderr


def test_the_connector_reads_its_files_in_order(millrace):
    for name in "ab":
        millrace.write(f"{name}.xml", f"<all>{item(name)}</all>")
    connector = {
        "class": "com.kmwllc.lucille.connector.xml.XMLConnector",
        "outputField": "raw",
        **BY_PATH,
    }
    result = millrace.run({**connector, "urlFiles": ["file://b.xml", "a.xml"], "docIdPrefix": "x"})
    assert result.docs == [{"id": f"x{name}", "raw": item(name)} for name in "ba"]
    missing = millrace.run({**connector, "filePaths": ["c.xml"]}, code=1)
    assert "c.xml" in missing.stderr and "No such file or directory" in missing.stderr
