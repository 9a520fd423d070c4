"""XLSXFileHandler, on workbooks that openpyxl writes."""

import datetime
import io
import zipfile

import openpyxl
import pytest
from files import assert_failures, read, without

OWN = ("source", "filename", "sheet", "csvLineNumber")


def workbook(edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def rewritten(content, part, change):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out, "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if part in name else old.read(name))
    return out.getvalue()


def test_each_visible_sheet_is_a_table(millrace):
    def hide(book):
        book["Secret"].sheet_state = "hidden"

    rows = [["Name", "Note"], ["a", 'x, "y"\nz'], [], ["b"]]
    content = workbook(hide, One=rows, Empty=[], Secret=rows, Two=[["Name"], ["c"]])
    result = read(millrace, "t.xlsx", content, lowercaseFields=True)
    assert without(result.docs, "source", "filename") == [
        {"id": "t.xlsx-One-1", "name": "a", "note": rows[1][1], "sheet": "One", "csvLineNumber": 1},
        {"id": "t.xlsx-One-3", "name": "b", "note": "", "sheet": "One", "csvLineNumber": 3},
        {"id": "t.xlsx-Two-1", "name": "c", "sheet": "Two", "csvLineNumber": 1},
    ]
    assert {(doc["filename"], doc["source"][-7:]) for doc in result.docs} == {("t.xlsx", "/t.xlsx")}
    result = read(millrace, "t.xlsx", content, 3, sheets=["Secret", "Three"], idField="Name")
    assert result.ids == ["a", "b"]
    assert_failures(result, [(None, "no sheet 'Three', only 'One', 'Empty', 'Secret', 'Two'")])


def test_a_title_a_margin_and_a_stray_note_are_read_as_in_csv(millrace):
    rows = [["Stock report"], [], [None, None, "sku", "n"], [None, None, 1, "N/A", None, "note"]]
    result = read(millrace, "t.xlsx", workbook(S=rows), idField="sku", ignoredTerms=["N/A"])
    assert without(result.docs, *OWN) == [{"id": "1", "sku": "1", "column_4": "note"}]


CELLS = [  # The value and its format; then in full, and as shown.
    (1234.5678, "#,##0.00", "1234.5678", "1,234.57"),
    (0.125, "0%", "0.125", "13%"),
    (123456789012345, "0", "123456789012345", "123456789012345"),
    (501, "00000", "00501", "00501"),
    (datetime.date(2024, 2, 1), "m/d/yy", "2024-02-01", "2/1/24"),
    (datetime.datetime(2024, 2, 1, 13, 5, 9), "d mmm yyyy", "2024-02-01T13:05:09", "1 Feb 2024"),
    (datetime.time(13, 5), "h:mm", "13:05", "13:05"),
    (True, "General", "TRUE", "TRUE"),
]


@pytest.mark.parametrize("formatted", [False, True])
def test_values(millrace, formatted):
    def style(book):
        for row, cell in enumerate(CELLS, 2):
            book["S"].cell(row, 1).number_format = cell[1]

    content = workbook(style, S=[["v"], *([cell[0]] for cell in CELLS)])
    docs = read(millrace, "t.xlsx", content, formatted=formatted).docs
    assert [doc["v"] for doc in docs] == [cell[2 + formatted] for cell in CELLS]


@pytest.mark.threaded
def test_a_bad_sheet_fails_alone(millrace):
    rows = [["sku", "text"], *([n, "x" * 100] for n in range(3000))]
    content = workbook(Notes=[["a", "b"], *rows[1:]], Cut=rows[:9], Good=rows)
    content = rewritten(content, "sheet2", lambda xml: xml[:-200])
    result = read(millrace, "t.xlsx", content, 3, idField="sku")
    assert result.ids == [str(n) for n in range(3000)]
    assert_failures(result, [(None, "'sku' is not in the header"), (None, "invalid XML")])
    assert [f["source"].rsplit("/")[-1] for f in result.failures] == [
        "t.xlsx, sheet 'Notes'",
        "t.xlsx, sheet 'Cut'",
    ]


GOOD = workbook(S=[["a"], [1]])
BAD = {
    "truncated or damaged": lambda: GOOD[:-100],
    "not an XLSX workbook": lambda: rewritten(GOOD, "xl/workbook.xml", lambda _: b"<a/>"),
    "older .xls format": lambda: b"\xd0\xcf\x11\xe0" + bytes(600),
    "zip bomb": lambda: rewritten(GOOD, "sheet1", lambda xml: xml + b" " * (48 << 20)),
    "past Excel's limits": lambda: rewritten(
        GOOD, "sheet1", lambda xml: xml.replace(b'r="2"', b'r="4000000000"')
    ),
}


@pytest.mark.parametrize("error", BAD)
def test_a_bad_file_is_a_failure(millrace, error):
    assert_failures(read(millrace, "t.xlsx", BAD[error](), 3), [(None, error)])


def test_excels_lock_file_is_named(millrace):
    result = read(millrace, "~$t.xlsx", b"\5Admin".ljust(165), 3)
    assert_failures(result, [(None, "the lock file of a workbook that is open")])
