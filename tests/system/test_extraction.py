"""TextExtractor on each format, on bad files, and with parsers that misbehave."""

import bz2
import gzip
import io
import lzma
import os
import random
import re
import shutil
import struct
import subprocess
import tarfile
import time
import zipfile
from pathlib import Path

import pytest
from documents import (
    compound,
    docx,
    epub,
    locked_pdf,
    mail,
    odt,
    paragraph,
    pdf,
    pptx,
    stream,
    xlsx,
    xml,
    zipped,
)
from harness import BUILD, PROGRAM, SANITIZED

STAGE = {"class": "TextExtractor", "filePathField": "path"}
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(40)
HELLO = docx(paragraph("Hello"))
RUSSIAN = (
    "Съешь же ещё этих мягких французских булок, да выпей чаю. Это был обычный день на работе.\n"
)
JAPANESE = "これは日本語の文章です。文字コードを正しく判定できるかどうかを確かめます。\n"


def source(millrace, files):
    for name, content in files.items():
        millrace.write(name, content)
    return millrace.documents({"id": name, "path": name} for name in files)


def extract(millrace, files, code=0, keys=None, **settings):
    return millrace.run(source(millrace, files), [STAGE | (keys or {})], code, **settings)


def tar(name, content):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        entry = tarfile.TarInfo(name)
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


def packaged(content):
    return b"\2\0a.txt\0a.txt\0\0\0\3\0\1\0\0\0\0" + struct.pack("<I", len(content)) + content


def counted(content):
    return struct.pack("<I", len(content)) + content


def cell(text):
    return f"<w:tc>{paragraph(text)}</w:tc>"


# Each is a file, its text and its type. Only the names with a suffix give a hint.
TEXTS = {
    "docx": (
        docx(
            "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr>"
            "<w:r><w:t>Sp</w:t></w:r><w:r><w:t>lit &amp;</w:t>"
            "<w:tab/><w:t>tab</w:t><w:instrText>PAGE</w:instrText></w:r>"
            "<w:del><w:r><w:t>gone</w:t></w:r></w:del></w:p>"
            f"<w:tbl><w:tr>{cell('a')}{cell('')}{cell('c')}</w:tr><w:tr>{cell('d')}</w:tr></w:tbl>"
            f"<mc:Choice>{paragraph('Box')}</mc:Choice><mc:Fallback>{paragraph('Box')}</mc:Fallback>",
            [("footnotes", "f.xml"), ("header", "h.xml"), ("oleObject", "o.bin")],
            {
                "x/h.xml": xml("w:hdr", paragraph("Head")).encode("utf-16"),
                "x/f.xml": xml("w:footnotes", paragraph("Note")),
                "x/o.bin": compound("\1Ole10Native", counted(packaged(b"Inside"))),
            },
        ),
        "Head\nSplit &\ttab\na\t\tc\nd\nBox\nNote\nInside\n",
        "wordprocessingml.document",
    ),
    "blank docx": (docx(""), "", "wordprocessingml.document"),
    "pptx": (pptx("One", "Two", "Say"), "One\nSay\nLogo\nTwo\n", "presentationml.presentation"),
    "xlsx": (
        xlsx(
            '<row><c t="s"><v>1</v></c><c/><c t="inlineStr"><is><t>in</t></is></c></row><row/>'
            '<row><c t="b"><v>1</v></c><c><f>A1+2</f><v>3</v></c><c t="e"><v>#N/A</v></c></row>',
            "<si><t>unused</t></si><si><r><t>a_x0020_</t></r><r><t>b</t></r><rPh><t>x</t></rPh></si>",
        ),
        "Sales\na b\tin\nTRUE\t3\t#N/A\n",
        "spreadsheetml.sheet",
    ),
    "odt": (
        odt(
            "<text:tracked-changes><text:p>gone</text:p></text:tracked-changes><text:h>Head</text:h>"
            '<text:p>a\n  <text:span>b</text:span>c<text:s text:c="2"/>d</text:p>'
            "<table:table-row><table:table-cell><text:p>1</text:p></table:table-cell>"
            "<table:table-cell><text:p>2</text:p></table:table-cell></table:table-row>"
        ),
        "Head\na bc  d\n1\t2\n",
        "opendocument.text",
    ),
    "epub": (epub("One", "Two"), "One\nTwo\n", "application/epub+zip"),
    "pdf": (pdf(["One </pre>"], ["Two"]), "One </pre>\n\nTwo\n\n", "application/pdf"),
    "pdf with an attachment": (
        pdf(
            ["One"],
            catalog="/Names<</EmbeddedFiles<</Names[(a)<</F(a.txt)/EF<</F 4 0 R>>>>]>>>>",
            extra=stream("Inside", "/Type/EmbeddedFile"),
        ),
        "One\n\nInside\n",
        "application/pdf",
    ),
    "rtf": (
        r"{\rtf1\ansi\ansicpg1252\deff0"
        r"{\fonttbl{\f0 Times;}{\f1\fcharset204 Cyr;}{\f2\fcharset128 J;}}"
        r"{\*\unknown no}{\pict\bin2 }{}"
        r"caf\'e9 {\f1\'e4\'e0} {\f2\'93\'fa} \u8364?\u-10179?\u-8704?"
        r"{\deleted gone}\par {\field{\*\fldinst PAGE}{\fldrslt \{7\}}}\cell b\cell\row"
        r"{\object{\*\objdata "
        + (
            b"\1\5\0\0\2\0\0\0" + counted(b"Package\0") + bytes(8) + counted(packaged(b"Inside"))
        ).hex()
        + "}}}",
        "café да 日 €😀\n{7}\tb\nInside\n",
        "application/rtf",
    ),
    "html": (
        "<!-- c --><!DOCTYPE html><title>T</title><style>p{}</style>"
        "<h1>A\n <b>b</b>c</h1>d<br>&eacute;"
        "<script>no</script><table><tr><td><p>1<td>2</table><pre> x  y</pre>",
        "A bc\nd\né\n1\t2\n x  y\n",
        "text/html",
    ),
    "declared html": (
        b"<html><meta charset=koi8-r><p>\xc4\xc1",
        "да\n",
        "text/html; charset=koi8-r",
    ),
    "fragment.htm": ("a<i>b</i>", "ab\n", "text/html"),
    "xml": (
        b'<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE a [<!ENTITY e "caf\xe9">]>'
        b"<a><b>&e;</b><b><![CDATA[<x>]]></b></a>",
        "café <x>\n",
        "application/xml",
    ),
    "not xml": ("<ann> hello", "<ann> hello\n", "text/plain"),
    "readme.md": ("<p align=center>\n\n# A  *b*\n", "<p align=center>\n\n# A  *b*\n", "text/plain"),
    "not mail": ("Date: today\nSubject: tea\n", "Date: today\nSubject: tea\n", "text/plain"),
    "wrong.pdf": ("\ufeffcafé\r\n", "café\r\n", "text/plain; charset=UTF-8"),
    "utf-16": ("café\n".encode("utf-16"), "café\n", "charset=UTF-16LE"),
    "unmarked utf-16": ("café\n".encode("utf-16-be"), "café\n", "charset=UTF-16BE"),
    "utf-32": ("café\n".encode("utf-32"), "café\n", "charset=UTF-32LE"),
    "western": ("“café” €5\n".encode("cp1252"), "“café” €5\n", "charset=windows-1252"),
    "cyrillic": (RUSSIAN.encode("cp1251"), RUSSIAN, "charset=windows-1251"),
    "shift-jis": (JAPANESE.encode("shift_jis"), JAPANESE, "charset=Shift_JIS"),
    "iso-2022": (JAPANESE.encode("iso2022_jp"), JAPANESE, "charset=ISO-2022-JP"),
    "mail": (bytes(mail("<html> costs 5 €")), "<html> costs 5 €\n", "message/rfc822"),
    "mail with attachments": (
        bytes(mail("Plain", "<p>Rich", {"a": HELLO, "b.png": PNG, "c": mail("Inner")})),
        "Rich\nHello\nThe title\nZoë <zoe@example.com>\nInner\n",
        "message/rfc822",
    ),
    "mailbox": (
        b"".join(b"From a@b Wed Feb  3 04:05:06 2021\n" + bytes(mail(text)) for text in "AB"),
        "".join(f"The title\nZoë <zoe@example.com>\n{text}\n" for text in "AB"),
        "application/mbox",
    ),
    "zip": (zipped({"é/": "", "é/a": HELLO, "b": "B"}), "é/a\nHello\nb\nB\n", "application/zip"),
    "tar.gz": (gzip.compress(tar("a", HELLO)), "a\nHello\n", "application/x-tar"),
    "xz": (lzma.compress(b"Hello"), "Hello\n", "text/plain"),
    "bzip2": (bz2.compress(b"Hello"), "Hello\n", "text/plain"),
}


@pytest.mark.threaded
def test_each_format_is_found_by_its_content(millrace):
    result = extract(millrace, {name: row[0] for name, row in TEXTS.items()}, worker={"threads": 3})
    assert {doc["id"]: doc["text"] for doc in result.docs} == {
        n: row[1] for n, row in TEXTS.items()
    }
    for doc in result.docs:
        assert TEXTS[doc["id"]][2] in doc["tika_content_type"], doc["id"]
    assert "WARN" not in result.stderr


def test_title_author_date_and_pages(millrace):
    xmp = xml(
        "xmpmeta",
        "<dc:title><Alt><li>The title</li><li>Le titre</li></Alt></dc:title>"
        "<dc:creator><Seq><li>Zo&#235;</li></Seq></dc:creator>"
        '<xmp:CreateDate xmlns:xmp="urn:xmp">2021-02-03T04:05:06Z</xmp:CreateDate>',
    )
    paged = {name: TEXTS[name][0] for name in ("docx", "pptx", "odt", "pdf")} | {
        "xmp": pdf(
            ["1"], ["2"], info="", catalog="/Metadata 4 0 R", extra=stream(xmp, "/Subtype/XML")
        ),
        "rtf": r"{\rtf1{\info{\title The title}{\author Zo\'eb}{\creatim\yr2021\mo2\dy3\hr4\min5}"
        r"{\nofpages2}}x}",
    }
    others = {name: TEXTS[name][0] for name in ("xlsx", "epub", "mail with attachments")}
    for doc in extract(millrace, paged | others).docs:
        assert doc["tika_dc_title"] == "The title", doc["id"]
        assert doc["tika_dc_creator"] in ("Zoë", "Zoë <zoe@example.com>"), doc["id"]
        assert re.fullmatch("2021-02-03T04:05:0[06]Z", doc["tika_dcterms_created"]), doc["id"]
        assert doc.get("tika_xmptpg_npages") == ("2" if doc["id"] in paged else None), doc["id"]


# What Excel shows. 44230 is 3 February 2021.
NUMBERS = [
    (0, "0.30000000000000004", "0.3"),
    (0, "4006381333931", "4006381333931"),
    (4, "-1234567.125", "-1,234,567.13"),
    (2, "2.675", "2.68"),
    (10, "0.1234", "12.34%"),
    (11, "12345", "1.23E+04"),
    (11, "0.00099999", "1.00E-03"),
    (48, "12345", "12.3E+3"),
    (12, "5.25", "5 1/4"),
    (13, "0.3125", "5/16"),
    (14, "44230", "2/3/21"),
    (18, "0.75", "6:00 PM"),
    (46, "1.5", "36:00:00"),
    (47, "0.0007", "01:00.5"),
    ("yyyy\\-mm\\-dd hh:mm:ss", "44230.170208333335", "2021-02-03 04:05:06"),
    ("[$-409]dddd, mmmm d", "44230", "Wednesday, February 3"),
    ("d mmm yyyy", "1", "1 Jan 1900"),
    ("00000", "501", "00501"),
    ("#.##", "0.5", ".5"),
    ("000-00-0000", "12345678", "012-34-5678"),
    ("[<=9999999]###-####;(###) ###-####", "5551234567", "(555) 123-4567"),
    ('#,##0.0,, "days"', "12200000", "12.2 days"),
    ("[$€-407] #,##0.00_);[Red](#,##0.00)", "5", "€ 5.00"),
    ("[$€-407] #,##0.00_);[Red](#,##0.00)", "-5", "(5.00)"),
    ('0;-0;"none"', "0", "none"),
]


def test_numbers_and_dates_are_shown_by_their_formats(millrace):
    rows = "".join(f'<row><c s="{n}"><v>{row[1]}</v></c></row>' for n, row in enumerate(NUMBERS))
    files = {
        "1900": xlsx(rows, formats=[row[0] for row in NUMBERS]),
        "1904": xlsx("<row><c><v>42768</v></c></row>", "", [14], '<workbookPr date1904="1"/>'),
    }
    usual, mac = extract(millrace, files).docs
    assert usual["text"].splitlines()[1:] == [row[2] for row in NUMBERS]
    assert mac["text"] == "Sales\n2/3/21\n"


def half(content):
    return content[: len(content) // 2]


def marked_encrypted(archive):
    return re.sub(
        rb"(PK\x01\x02.{4}|PK\x03\x04.{2})\0", lambda m: m[1] + b"\1", archive, flags=re.S
    )


def nested(depth):
    return zipped({"a": nested(depth - 1)}) if depth else b"core"


def test_a_bad_file_fails_alone_with_its_name_and_the_cause(millrace):
    bomb = bytes(48 << 20)
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    drm = xml("encryption", '<CipherReference URI="b/a.xhtml"/>')
    bad = {
        "empty": (b"", "the file is empty"),
        "image": (PNG, "its format (image/png) is not supported; ApplyOCR reads images"),
        "noise": (random.Random(1).randbytes(5000), "is not supported"),
        "old word": (compound("WordDocument", b""), "(.doc, .xls, .ppt, .msg) are not supported"),
        "locked docx": (compound("EncryptedPackage", b""), "it is an encrypted Office file"),
        "locked pdf": (locked_pdf(), "it is an encrypted PDF"),
        "locked odt": (odt("", "<encryption-data/>"), "it is an encrypted OpenDocument file"),
        "locked epub": (epub("a", "b", {"META-INF/encryption.xml": drm}), "encrypted (DRM)"),
        "locked zip": (
            marked_encrypted(zipped({"a": "x" * 99}, zipfile.ZIP_STORED)),
            "'a': it is encrypted",
        ),
        "locked mail": (
            "From: a@b\nContent-Type: application/pkcs7-mime\n\nAAAA",
            "encrypted or sealed",
        ),
        "cut pdf": (half(pdf(["a"], ["b"])), "the PDF is truncated"),
        "cut docx": (half(HELLO), "the zip container is truncated or damaged"),
        "cut rtf": (r"{\rtf1 Hello", "the RTF is truncated"),
        "cut xml": ('<?xml version="1.0"?><a>Hello', "invalid XML on line 1"),
        "cut mail": (bytes(mail("a", None, {"a": b"x" * 999}))[:-500], "the message is truncated"),
        "old.eml": (bytes(mail("a")).replace(b"\n", b"\r"), "lines end with CR alone"),
        "cut gzip": (half(gzip.compress(RUSSIAN.encode())), "it is truncated or damaged"),
        "broken pdf": (b"%PDF-1.4\nnothing\n%%EOF\n", "pdftotext exited with code 1"),
        "broken part": (docx("<w:p>"), "part 'x/main.xml': invalid XML on line 1"),
        "lost string": (xlsx('<row r="4"><c t="s"><v>9</v></c></row>'), "sheet 'Sales', row 4"),
        "flipped bit": (
            zipped({"a": "Hello"}, zipfile.ZIP_STORED).replace(b"Hello", b"Jello"),
            "damaged",
        ),
        "docx bomb": (docx("", [("header", "h")], {"x/h": bomb}), "as a zip bomb does"),
        "attached bomb": (bytes(mail("a", None, {"a": gzip.compress(bomb)})), "as a zip bomb does"),
        "deep zip": (nested(20), "nested more than 12 deep"),
        "laughs": (f'<!DOCTYPE a [<!ENTITY e0 "ha">{laughs}]><a>&e9;</a>', "entities expand"),
    }
    files = {name: row[0] for name, row in bad.items()} | {"good": HELLO}
    result = extract(millrace, files, code=3)
    assert result.ids == ["good"]
    for letter in result.failures:
        assert f"{letter['id']}: " in letter["error"]
        assert bad[letter["id"]][1] in letter["error"]


def test_what_could_not_be_read_in_a_good_file_is_reported(millrace):
    files = {"mail": bytes(mail("Body", None, {"a.pdf": locked_pdf()})), "scan": pdf([])}
    result = extract(millrace, files)
    assert [doc["text"] for doc in result.docs] == ["Body\n", ""]
    cause = "embedded file 'a.pdf': it is an encrypted PDF, which needs a password"
    assert result.docs[0]["tika_x_tika_exception_embedded_exception"] == cause
    assert f"mail: {cause}" in result.stderr
    assert "scan: the PDF has no text" in result.stderr


def test_an_external_entity_is_not_read(millrace):
    secret = millrace.write("secret", "hunter2")
    page = f'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e SYSTEM "file://{secret}">]><a>&e;</a>'
    part = page.replace("<a>&e;</a>", "<t>&e;</t>")
    files = {"xml": page, "docx": docx("", [("header", "h")], {"x/h": part})}
    assert "hunter2" not in extract(millrace, files, code=3).stdout


def test_long_text_fails_unless_it_is_to_be_cut(millrace):
    files = {"long": docx(paragraph("word " * 99) * 999)}
    limits = {"maxRecordBytes": 100000}
    result = extract(millrace, files, code=3, limits=limits)
    assert "longer than 100000 bytes (limits.maxRecordBytes)" in result.failures[0]["error"]
    result = extract(millrace, files, keys={"textContentLimit": 7}, limits=limits)
    assert result.docs[0]["text"] == "word wo"
    assert result.docs[0]["tika_dc_title"] == "The title"


@pytest.mark.skipif(SANITIZED, reason="sanitizers need the limit lifted")
def test_the_memory_limit(millrace):
    files = {"large": b"x" * (9 << 20), "hungry": "<html>" + "<p>a" * 900000, "good": HELLO}
    result = extract(millrace, files, code=3, keys={"memoryLimit": "32MiB"}, worker={"threads": 1})
    assert result.ids == ["good"]
    assert ["memoryLimit" in letter["error"] for letter in result.failures] == [True, True]


def fake_pdftotext(millrace, script):
    millrace.write("bin/pdftotext", f"#!/bin/sh\n{script}\n").chmod(0o755)
    return {"PATH": f"{millrace.folder}/bin:{os.environ['PATH']}"}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("kill -SEGV $$", "a: pdftotext was ended by signal 11"),
        ("kill -KILL $PPID; sleep 600", "millrace-extract was ended by signal 9"),
    ],
)
def test_a_parser_that_crashes_costs_one_document(millrace, script, cause):
    env = fake_pdftotext(millrace, script)
    result = extract(millrace, {"a": pdf(["a"]), "b": HELLO}, 3, env=env, worker={"threads": 1})
    assert result.ids == ["b"]
    assert cause in result.failures[0]["error"]


def test_a_parser_that_hangs_is_timed_out(millrace):
    env = fake_pdftotext(millrace, "exec sleep 600")
    result = extract(millrace, {"a": pdf(["a"])}, 3, {"parseTimeout": 200}, env=env)
    assert "a: parsing took more than 200 ms (parseTimeout)" in result.failures[0]["error"]


def test_a_missing_program_stops_the_run(millrace):
    result = extract(millrace, {"a": pdf(["a"])}, 1, env={"PATH": "/nowhere"})
    assert "PDF needs the package poppler-utils" in result.stderr


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    except OSError:
        return False


def test_no_child_outlives_a_kill(millrace, monkeypatch):
    os.mkfifo(millrace.folder / "pids")
    monkeypatch.setenv(
        "PATH", fake_pdftotext(millrace, "echo $$ $PPID >pids; exec sleep 600")["PATH"]
    )
    with millrace.started("run", millrace.config(source(millrace, {"a": pdf(["a"])}), [STAGE])):
        pids = (millrace.folder / "pids").read_text().split()
        assert all(map(is_running, pids))
    deadline = time.monotonic() + 60
    while any(map(is_running, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_an_installed_copy_finds_its_child(millrace):
    config = millrace.config(source(millrace, {"a": HELLO}), [STAGE])
    (millrace.folder / "installed/modules").mkdir(parents=True)
    (millrace.folder / "link").symlink_to(shutil.copy(PROGRAM, millrace.folder / "installed"))

    def run():
        return subprocess.run(
            ["./link", "run", config],
            cwd=millrace.folder,
            capture_output=True,
            text=True,
            check=False,
        )

    assert "millrace-extract is missing" in run().stderr
    shutil.copy(BUILD / "modules/millrace-extract", millrace.folder / "installed/modules")
    assert '"text":"Hello\\n"' in run().stdout


def test_a_lock_file_of_word_is_named_as_one(millrace):
    owner = b"\5Admin".ljust(54) + b"\5\0" + "Admin".ljust(53).encode("utf-16-le")
    result = millrace.run(source(millrace, {"in/~$port.docx": owner}), [STAGE], code=3)
    assert "the lock file of a document that is open in Office" in result.failures[0]["error"]


def test_damaged_files_never_crash_the_child(millrace):
    rng = random.Random(5)

    def damaged(content):
        content = bytearray(content if isinstance(content, bytes) else content.encode())
        for _ in range(2 if content else 0):
            at, origin = rng.randrange(len(content)), rng.randrange(len(content))
            content[at : at + rng.randrange(3)] = content[origin : origin + rng.randrange(1, 9)]
        return bytes(content)

    def damaged_inside(content):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entries = {name: archive.read(name) for name in archive.namelist()}
        name = rng.choice(list(entries))
        return zipped(entries | {name: damaged(entries[name])})

    samples = [row[0] for name, row in TEXTS.items() if not name.startswith("pdf")] * 15
    files = {
        str(n): (damaged_inside if sample[:2] == b"PK" else damaged)(sample)
        for n, sample in enumerate(samples)
    }
    codes = ["".join(rng.choices('0#?.,;/%"\\_*[]<=$@E+-ymdhs1é', k=9)) for _ in range(999)]
    values = ["0", "-1.5", "1e308", "1e-320", "44230.5", "9e14"]
    cells = "".join(f'<c s="{n}"><v>{v}</v></c>' for n in range(len(codes)) for v in values)
    result = extract(millrace, files | {"formats": xlsx(f"<row>{cells}</row>", "", codes)}, code=3)
    assert "formats" in result.ids
    assert not [letter for letter in result.failures if "millrace-extract" in letter["error"]]


def test_the_formats_of_one_real_book_agree(millrace):
    """Debian's developers-reference package has it as text, PDF, EPUB and HTML."""
    folder = Path("/usr/share/developers-reference")
    paths = sorted(folder.glob("developers-reference.*")) + sorted(folder.glob("*.html"))
    result = millrace.run(
        millrace.documents({"id": p.name, "path": str(p)} for p in paths), [STAGE]
    )

    def words(text):
        return set(re.findall("[a-z]{4,}", text.lower()))

    expected = words(
        gzip.decompress((folder / "developers-reference.txt.gz").read_bytes()).decode()
    )
    for suffix in (".gz", ".pdf", ".epub", ".html"):
        docs = [doc for doc in result.docs if doc["id"].endswith(suffix)]
        found = words(" ".join(doc["text"] for doc in docs))
        assert len(found & expected) > 0.97 * len(expected), suffix
        assert suffix == ".gz" or any(
            "reference" in doc.get("tika_dc_title", "").lower() for doc in docs
        )
