"""The inputs of the wide workloads: extreme shapes, and files that Debian installs."""

import csv
import itertools
import json
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import makers
from corpus import Source
from makers import Maker, csv_cell, dumps, one_file

Fields = dict[str, object]
FIELDS = 1000
DIMENSIONS = 1536
PYTHON_MANUAL = Path("/usr/share/doc/python3.11/html")


def numbered(bodies: Iterable[str], n: int) -> Iterator[str]:
    """JSON objects in turn, as often as it takes, each under a new id."""
    for i, body in zip(range(n), itertools.cycle(bodies), strict=False):
        yield f'{{"id":"d{i}",{body[1:]}\n'


def lines_of(make: Callable[[Source], Fields], encode: Callable[[object], str] = dumps) -> Maker:
    """A tenth of the documents are distinct, which saves time and is more than caches hold."""
    return one_file(lambda s, n: numbered((encode(make(s)) for _ in range(n // 10 + 1)), n))


def rows_of(make: Callable[[Source], Fields]) -> Maker:
    def rows(s: Source, n: int) -> Iterator[str]:
        yield f"key,{','.join(make(s))}\n"
        sample = ([csv_cell(str(cell)) for cell in make(s).values()] for _ in range(n // 10 + 1))
        for i, row in zip(range(n), itertools.cycle(map(",".join, sample)), strict=False):
            yield f"r{i},{row}\n"

    return one_file(rows)


def event(s: Source) -> Fields:
    level = s.pick(("INFO", "INFO", "INFO", "WARN", "DEBUG"))
    return {"at": s.date("%d %b %Y %H:%M"), "level": level, "text": s.words(3, 6)}


def book(s: Source) -> Fields:
    return {"title": s.words(3, 9), "body": s.prose(9500000)}


def record(s: Source) -> Fields:
    def value() -> object:
        r = s.rnd()
        return "" if r < 0.1 else s.num(0, 99999) if r < 0.4 else s.words(1, 3)

    return {f"Attribute {n} ({s.corpus.brands[n]})": value() for n in range(FIELDS)}


def foreign_article(s: Source) -> Fields:
    def paragraph() -> str:
        return " ".join(s.words(6, 20, non_ascii=0.95).capitalize() + "." for _ in range(5))

    body = "\n\n".join(paragraph() for _ in range(s.num(2, 8)))
    return {"title": f" {s.words(3, 9, non_ascii=1)} ", "body": body}


def vector(s: Source) -> list[float]:
    """With the nine digits that embedding services give."""
    return [round((s.rnd() + s.rnd() - 1) / 15, 9) for _ in range(DIMENSIONS)]


def embedded(s: Source) -> Fields:
    return {"text": s.paragraph(), "vector": vector(s)}


def embedded_as_text(s: Source) -> Fields:
    return {"text": s.words(5, 20), "vector": json.dumps(vector(s))}


def post(s: Source) -> Fields:
    fields = makers.json_doc(s, s.num(0, 10**7), 10**7) | {"brand": s.brand()}
    del fields["id"]
    return fields


def spread(folder: Path, pattern: str) -> list[Path]:
    """In an order whose every start is a fair sample."""
    paths = sorted(folder.rglob(pattern), key=lambda path: str(path)[::-1])
    if not paths:
        raise FileNotFoundError(f"there is no {pattern} in {folder}")
    return paths


def copies_of(folder: Path, pattern: str) -> Maker:
    def make(s: Source, n: int, root: Path) -> int:
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir()
        for i, path in zip(range(n), itertools.cycle(spread(folder, pattern)), strict=False):
            shutil.copyfile(path, root / f"{i}-{path.name}")
        return sum(path.stat().st_size for path in root.iterdir())

    return make


def manual_sources(s: Source, n: int) -> Iterator[str]:
    paths = spread(PYTHON_MANUAL, "*.rst.txt")
    docs = ({"title": path.name, "body": path.read_text(encoding="utf-8")} for path in paths)
    return numbered((dumps(doc) for doc in docs if doc["body"].strip()), n)


def vendor_rows(s: Source, n: int) -> Iterator[str]:
    """The IEEE's register, less the rows with a backslash, which Lucille takes as an escape."""
    with open("/usr/share/ieee-data/oui.csv", encoding="utf-8", newline="") as file:
        head, *rows = [",".join(map(csv_cell, row)) + "\r\n" for row in csv.reader(file)]
    yield head
    yield from itertools.islice(itertools.cycle(row for row in rows if "\\" not in row), n)


def mime_types(s: Source, n: int) -> Iterator[str]:
    text = Path("/usr/share/mime/packages/freedesktop.org.xml").read_text(encoding="utf-8")
    types = re.findall(r"(?s)  <mime-type .*?</mime-type>\n", text)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<mime-info>\n'
    yield from itertools.islice(itertools.cycle(types), n)
    yield "</mime-info>\n"


def regions(s: Source, n: int) -> Iterator[str]:
    """Each country's regions, as JSON in a string."""
    text = Path("/usr/share/iso-codes/json/iso_3166-2.json").read_text(encoding="utf-8")
    countries = itertools.groupby(json.loads(text)["3166-2"], lambda region: region["code"][:2])
    bodies = (json.dumps({"country": code, "regions": list(each)}) for code, each in countries)
    return numbered((dumps({"json": body}) for body in bodies), n)
