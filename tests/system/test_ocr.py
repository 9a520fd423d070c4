"""ApplyOCR with the real tesseract."""

import json
import struct
import subprocess
from pathlib import Path

import pytest
from documents import locked_pdf, pdf

FORM = pdf(["Invoice", "Total"], ["Second"])
TOP = {"x": 0, "y": 0, "width": 1200, "height": 300}
BOTTOM = {"x": -50, "y": 300, "width": 9999, "height": 9999}
BEYOND = {"x": 5000, "y": 0, "width": 10, "height": 10}


@pytest.fixture
def ocr(millrace):
    (millrace.folder / "TesseractOcr").symlink_to(
        next(Path("/usr/share/tesseract-ocr").glob("*/tessdata"))
    )

    def run(files, code=0, fields=None, **keys):
        for name, content in files.items():
            millrace.write(name, content)
        docs = [{"id": name, "path": name, **(fields or {})} for name in files]
        stage = {"class": "ApplyOCR", "lang": "eng", "pathField": "path", **keys}
        return millrace.run(millrace.documents(docs), [stage], code)

    return run


def drawn(page, form):
    command = ["pdftoppm", form, "-r", "300", "-f", str(page), "-singlefile", "-"]
    return subprocess.run(command, input=FORM, capture_output=True, check=True).stdout


def tiff(*pages):
    """From PGM files of 1,200 by 600 pixels."""
    size = 1200 * 600
    out = (
        b"II*\0"
        + struct.pack("<I", 8 + size * len(pages))
        + b"".join(page[-size:] for page in pages)
    )
    for n in range(len(pages)):
        tags = {256: 1200, 257: 600, 258: 8, 259: 1, 262: 1, 273: 8 + size * n, 278: 600, 279: size}
        out += struct.pack("<H", len(tags)) + b"".join(
            struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items()
        )
        out += struct.pack("<I", len(out) + 4 if n + 1 < len(pages) else 0)
    return out


def test_each_page_gives_a_value(ocr):
    files = {
        "a.PDF": FORM,
        "b.png": drawn(2, "-png"),
        "c.tif": tiff(drawn(2, "-gray"), drawn(1, "-gray")),
    }
    form, image, fax = ocr(files, fields={"text": "old"}, extractAllDest="text").docs
    assert [page.split() for page in form["text"]] == [["Invoice", "Total"], ["Second"]]
    assert image["text"] == "Second\n"
    assert fax["text"] == form["text"][::-1]


def test_regions_are_clipped_and_appended(ocr):
    templates = [
        {"name": "top", "regions": [TOP | {"dest": "head"}]},
        {
            "name": "both",
            "regions": [
                BOTTOM | {"dest": "foot"},
                TOP | {"dest": "head"},
                BEYOND | {"dest": "none"},
            ],
        },
    ]
    result = ocr(
        {"a.pdf": FORM},
        fields={"own": json.dumps({"0": "both", "5": "top", "6": "other"})},
        extractionTemplates=templates,
        pages={"0": "top", "1": "top"},
        pagesField="own",
    )
    [doc] = result.docs
    assert (doc["head"], doc["foot"], doc["none"]) == (["Invoice\n", "Second\n"], "Total\n", "")
    assert "The file has no page '5'." in result.stderr
    assert "No template is named 'other'." in result.stderr


def test_bad_json_only_warns(ocr):
    result = ocr({"a.pdf": FORM}, fields={"own": "{"}, extractionTemplates=[], pagesField="own")
    assert "Field 'own' is not a JSON object." in result.stderr


def test_a_bad_file_fails(ocr):
    bad = {
        "locked.pdf": (locked_pdf(), "it is an encrypted PDF"),
        "cut.pdf": (FORM[:500], "the PDF is truncated"),
        "cut.png": (drawn(1, "-png")[:500], "the image is truncated"),
        "vast.pdf": (FORM.replace(b"0 0 288 144", b"0 0 99999 99999"), "too large to draw"),
    }
    result = ocr({name: row[0] for name, row in bad.items()}, 3, extractAllDest="text")
    assert [letter["id"] for letter in result.failures] == list(bad)
    for letter in result.failures:
        assert f"{letter['id']}: " in letter["error"]
        assert bad[letter["id"]][1] in letter["error"]
