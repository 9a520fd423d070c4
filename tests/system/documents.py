"""Writes small documents of each format, from their specifications."""

import io
import struct
import zipfile
from email.message import EmailMessage
from xml.sax.saxutils import quoteattr

RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
OFFICE = "application/vnd.openxmlformats-officedocument."
PREFIXES = " ".join(
    f'xmlns:{name}="urn:{name}"'
    for name in ["a", "dc", "dcterms", "mc", "meta", "office", "p", "r", "table", "text", "w"]
)
PROPERTIES = (
    "<dc:title>The title</dc:title><dc:creator>Zoë</dc:creator>"
    "<dcterms:created>2021-02-03T05:05:06+01:00</dcterms:created>"
)


def xml(root, content):
    return f'<?xml version="1.0"?><{root} {PREFIXES}>{content}</{root}>'


def zipped(entries, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return out.getvalue()


def relations(*targets):
    """Each target is a type and a URI. Their ids are r0, r1, ..."""
    rows = (
        f'<Relationship Id="r{n}" Type="{RELATION}/{kind}" Target="{uri}"/>'
        for n, (kind, uri) in enumerate(targets)
    )
    return xml("Relationships", "".join(rows))


def office(kind, main, targets=(), parts=None):
    override = f'<Override PartName="/x/main.xml" ContentType="{OFFICE}{kind}.main+xml"/>'
    return zipped(
        {
            "[Content_Types].xml": xml("Types", override),
            "_rels/.rels": relations(
                ("officeDocument", "x/main.xml"),
                ("core-properties", "core.xml"),
                ("extended-properties", "/app.xml"),
            ),
            "core.xml": xml("coreProperties", PROPERTIES),
            "app.xml": xml("Properties", "<Pages>2</Pages>" if "word" in kind else ""),
            "x/main.xml": main,
            "x/_rels/main.xml.rels": relations(*targets),
            **(parts or {}),
        }
    )


def paragraph(text, prefix="w"):
    return f"<{prefix}:p><{prefix}:r><{prefix}:t>{text}</{prefix}:t></{prefix}:r></{prefix}:p>"


def docx(body, targets=(), parts=None):
    main = xml("w:document", f"<w:body>{body}</w:body>")
    return office("wordprocessingml.document", main, targets, parts)


def pptx(first, second, notes):
    """The slides' parts are in the other order."""
    order = '<p:sldIdLst><p:sldId id="7" r:id="r1"/><p:sldId id="8" r:id="r0"/></p:sldIdLst>'
    prompt = f"<p:sp><p:nvSpPr><p:nvPr><p:ph/></p:nvPr></p:nvSpPr>{paragraph('Click', 'a')}</p:sp>"
    parts = {
        "x/1.xml": xml("p:sld", paragraph(second, "a")),
        "x/2.xml": xml("p:sld", paragraph(first, "a")),
        "x/_rels/2.xml.rels": relations(("slideLayout", "../l.xml"), ("notesSlide", "n.xml")),
        "x/n.xml": xml("p:notes", paragraph(notes, "a")),
        "l.xml": xml("p:sldLayout", f"{prompt}<p:sp>{paragraph('Logo', 'a')}</p:sp>"),
    }
    targets = [("slide", "1.xml"), ("slide", "2.xml")]
    return office("presentationml.presentation", xml("p:presentation", order), targets, parts)


def xlsx(rows, strings="", formats=(), settings=""):
    """A format is a code or a built-in number. A cell's `s` is its index."""
    codes = "".join(
        f'<numFmt numFmtId="{200 + n}" formatCode={quoteattr(code)}/>'
        for n, code in enumerate(formats)
        if isinstance(code, str)
    )
    styles = "".join(
        f'<xf numFmtId="{200 + n if isinstance(code, str) else code}"/>'
        for n, code in enumerate(formats)
    )
    parts = {
        "x/sheet.xml": xml("worksheet", f"<sheetData>{rows}</sheetData>"),
        "x/strings.xml": xml("sst", strings),
        "x/styles.xml": xml(
            "styleSheet",
            f"<numFmts>{codes}</numFmts><cellStyleXfs><xf/></cellStyleXfs><cellXfs>{styles}</cellXfs>",
        ),
    }
    main = xml("workbook", f'{settings}<sheets><sheet name="Sales" r:id="r0"/></sheets>')
    targets = [
        ("worksheet", "sheet.xml"),
        ("sharedStrings", "strings.xml"),
        ("styles", "styles.xml"),
    ]
    return office("spreadsheetml.sheet", main, targets, parts)


def odt(body, manifest=""):
    properties = (
        "<dc:title>The title</dc:title><meta:initial-creator>Zoë</meta:initial-creator>"
        "<meta:creation-date>2021-02-03T04:05:06Z</meta:creation-date>"
        '<meta:document-statistic meta:page-count="2"/>'
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "META-INF/manifest.xml": xml("manifest", manifest),
            "meta.xml": xml("office:document-meta", properties),
            "content.xml": xml("office:document-content", body),
        }
    )


def epub(first, second, parts=None):
    package = (
        f"<metadata>{PROPERTIES.replace('dcterms:created', 'dc:date')}</metadata>"
        '<manifest><item id="b" href="a.xhtml"/><item id="a" href="the%20start.xhtml"/></manifest>'
        '<spine><itemref idref="a"/><itemref idref="b"/></spine>'
    )
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": xml("container", '<rootfile full-path="b/book.opf"/>'),
            "b/book.opf": xml("package", package),
            "b/a.xhtml": xml("html", f"<head><title/></head><body><p>{second}</p></body>"),
            "b/the start.xhtml": xml("html", f"<body><h1>{first}</h1></body>"),
            **(parts or {}),
        }
    )


def stream(content, keys=""):
    return f"<</Length {len(content)}{keys}>>\nstream\n{content}\nendstream"


INFO = "/Title(The title)/Author<FEFF005A006F00EB>/CreationDate(D:20210203050506+01'00')"


def pdf(*pages, info=INFO, catalog="", extra="null", trailer=""):
    """Pages of 4 by 2 inches, each a list of at most two lines. `extra` is object 4."""
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]/MediaBox[0 0 288 144]{font}>>",
        f"<<{info}>>",
        extra,
    ]
    for lines in pages:
        shown = " 0 -72 Td ".join(f"({line}) Tj" for line in lines)
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 2} 0 R>>")
        objects.append(stream(f"BT /F 18 Tf 20 100 Td {shown} ET"))
    out, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(out):010} 00000 n \n"
        out += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    ending = f"trailer\n<</Size {size}/Root 1 0 R/Info 3 0 R{trailer}>>\nstartxref\n{len(out)}"
    return f"{out}xref\n0 {size}\n{table}{ending}\n%%EOF\n".encode("latin-1")


def locked_pdf():
    lock = f"<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>"
    return pdf(["Secret"], extra=lock, trailer="/Encrypt 4 0 R/ID[<01><01>]")


def compound(name, content):
    """A compound file (MS-CFB) of one stream, which is padded to 4,096 bytes."""
    free, end = 0xFFFFFFFF, 0xFFFFFFFE

    def entry(label, kind, child, start, size):
        label = f"{label}\0".encode("utf-16-le")
        return struct.pack(
            "<64sHBB3I36xIQ", label, len(label), kind, 1, free, free, child, start, size
        )

    header = struct.pack(
        "<8s16x5H10x9I",
        bytes.fromhex("d0cf11e0a1b11ae1"),
        62,
        3,
        0xFFFE,
        9,
        6,
        1,
        1,
        0,
        4096,
        end,
        0,
        end,
        0,
        0,
    )
    table = struct.pack("<10I", 0xFFFFFFFD, end, *range(3, 10), end)
    folder = entry("Root Entry", 5, 1, end, 0) + entry(name, 2, free, 2, 4096)
    return (
        header.ljust(512, b"\xff")
        + table.ljust(512, b"\xff")
        + folder.ljust(512, b"\0")
        + content.ljust(4096, b"\0")
    )


def mail(body, html=None, attachments=None):
    message = EmailMessage()
    message["Subject"] = "The title"
    message["From"] = "Zoë <zoe@example.com>"
    message["Date"] = "Wed, 03 Feb 2021 05:05:06 +0100"
    message.set_content(body, charset="iso-8859-15", cte="quoted-printable")
    if html:
        message.add_alternative(html, subtype="html")
    for name, content in (attachments or {}).items():
        if isinstance(content, bytes):
            message.add_attachment(content, "application", "octet-stream", filename=name)
        else:
            message.add_attachment(content)
    return message
