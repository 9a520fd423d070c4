"""The inputs of the workloads. Reordering a maker's draws changes its bytes."""

import gzip
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from corpus import EPOCH, Corpus, Source

# Writes so many documents at a path and returns their size in bytes.
Maker = Callable[[Source, int, Path], int]

CURRENCIES = ["USD"] * 7 + ["EUR", "EUR", "GBP"]
STATUSES = ["active"] * 8 + ["discontinued", "backorder"]
WIDE_COLUMNS = 200

dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
dumps_ascii = json.JSONEncoder(separators=(",", ":")).encode


def write(path: Path, chunks: Iterable[str]) -> int:
    with path.open("w", encoding="utf-8", newline="", buffering=1 << 20) as file:
        file.writelines(chunks)
    os.utime(path, (EPOCH, EPOCH))  # the mtime ends up in documents
    return path.stat().st_size


def one_file(chunks: Callable[[Source, int], Iterator[str]]) -> Maker:
    return lambda s, n, path: write(path, chunks(s, n))


def json_doc(s: Source, i: int, n: int) -> dict[str, object]:
    rnd = s.rnd
    r = rnd()
    joint = '. "Note":\n' if r < 0.2 else "\tC:\\tmp\\x " if r < 0.25 else ". "
    return {
        "id": f"doc-{i:08d}",
        "title": s.words(3, 9),
        "body": s.words(12, 32) + joint + s.words(12, 32),
        "url": f"https://example.com/{s.pick(s.corpus.tags)}/{i}",
        "published": s.date(),
        "views": int(10 ** (rnd() * 6)),
        "score": int(rnd() * 100000) / 1000,
        "active": rnd() < 0.8,
        "tags": s.tags(0, 6),
        "ratings": [s.num(1, 5) for _ in range(s.num(0, 4))],
        "author": {"name": s.brand(), "uid": int(rnd() * 1e10), "geo": location(s)},
        "parent": None if rnd() < 0.7 else f"doc-{int(rnd() * n):08d}",
    }


def location(s: Source) -> dict[str, float]:
    return {
        "lat": int(s.rnd() * 1800000 - 900000) / 10000,
        "lon": int(s.rnd() * 3600000 - 1800000) / 10000,
    }


def json_docs(s: Source, n: int) -> Iterator[str]:
    for i in range(n):
        # One line in ten spells its non-ASCII as \uXXXX, as many exporters do.
        yield (dumps_ascii if i % 10 == 9 else dumps)(json_doc(s, i, n)) + "\n"


def gzipped_json_docs(s: Source, n: int, path: Path) -> int:
    with gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) as file:
        file.writelines(chunk.encode() for chunk in json_docs(s, n))
    return path.stat().st_size


def tiny_json_docs(s: Source, n: int) -> Iterator[str]:
    for i in range(n):
        doc = {"id": f"e{i:08d}", "at": s.date(), "text": s.words(3, 8), "n": s.num(0, 9999)}
        yield dumps(doc) + "\n"


def big_json_docs(s: Source, n: int) -> Iterator[str]:
    for i in range(n):
        doc = {
            "id": f"big-{i:06d}",
            "title": s.words(3, 9),
            "body": s.prose(s.num(300000, 700000)),
            # Half the floats have every digit of a double, half are rounded as exporters do.
            "vector": [s.rnd() * 2 - 1 for _ in range(16384)],
            "weights": [s.num(-999999, 999999) / 1e6 for _ in range(16384)],
        }
        yield dumps(doc) + "\n"


def articles(s: Source, n: int) -> Iterator[str]:
    for i in range(n):
        doc = {
            "id": f"article-{i:06d}",
            "title": s.words(4, 10).title(),
            "published": s.date(),
            "body": s.prose(s.num(3500, 11500)),
        }
        yield dumps(doc) + "\n"


def csv_cell(text: str) -> str:
    # No cell has a backslash: Lucille's CSV reader takes it as an escape by default.
    needs_quotes = '"' in text or "," in text or "\n" in text
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def product_name(s: Source) -> str:
    r = s.rnd()
    name = s.words(2, 6).title()
    return f"  {name} " if r < 0.2 else f'{name} {s.num(5, 65)}"' if r < 0.25 else name


def product_description(s: Source) -> str:
    r = s.rnd()
    joint = ", " if r < 0.4 else ".\n" if r < 0.45 else ' "new" ' if r < 0.5 else " "
    if s.rnd() < 0.4:
        joint += f"{s.num(1, 999)}{s.pick(('mm', 'cm', 'kg', 'ml'))} "
    return s.words(5, 16) + joint + s.words(5, 16)


def product_rows(s: Source, n: int) -> Iterator[str]:
    yield "sku,name,description,brand,category,tags,price,currency,stock,status,created,mpn\n"
    categories = ["/".join(s.tags(2, 3)) for _ in range(400)]
    for i in range(n):
        name, description = csv_cell(product_name(s)), csv_cell(product_description(s))
        created = s.date("%Y-%m-%d %H:%M:%S" if s.rnd() < 0.9 else "%m/%d/%Y")
        mpn = "" if s.rnd() < 0.1 else f"MP-{s.num(10000, 99999)}"
        yield (
            f"SKU{i:08d},{name},{description},{s.brand()},{s.pick(categories)},"
            f"{csv_cell(', '.join(s.tags(1, 5)))},{s.price()},{s.pick(CURRENCIES)},"
            f"{s.num(0, 500)},{s.pick(STATUSES)},{created},{mpn}\n"
        )


def table_row(s: Source, number: int) -> str:
    mpn = "" if s.rnd() < 0.1 else f"MP-{s.num(10000, 99999)}"
    return (
        f"{number},{csv_cell(product_name(s))},{s.brand()},{'/'.join(s.tags(2, 3))},{s.price()},"
        f"{s.num(0, 500)},{s.rnd() < 0.8},{s.date('%Y-%m-%d %H:%M:%S')},{mpn}\n"
    )


def product_table(s: Source, n: int, path: Path) -> int:
    """A script that repeats a sample of rows under new ids. The size is that of all, as CSV."""
    sample = min(n, 50000)
    start = (
        "CREATE TEMP TABLE sample (number int, name text, brand text, category text,"
        " price numeric(10, 2), stock int, active bool, created timestamp, mpn text);\n"
        "COPY sample FROM STDIN (FORMAT csv);\n"
    )
    end = (
        "\\.\nCREATE UNLOGGED TABLE products AS"
        " SELECT id, name, brand, category, price, stock, active, created, mpn"
        f" FROM generate_series(1::bigint, {n}) id JOIN sample ON number = id % {sample};\n"
        "VACUUM (FREEZE, ANALYZE) products;\n"
    )
    return write(path, [start, *(table_row(s, i) for i in range(sample)), end]) * n // sample


def brand_dictionary(corpus: Corpus) -> Iterator[str]:
    for i, brand in enumerate(corpus.brands):
        if i % 5 != 4:  # so that some lookups miss
            yield f"{brand},{corpus.brands[i % 700]} Holdings\n"


def wide_cell(s: Source) -> str:
    r = s.rnd()
    if r < 0.1:
        return ""
    text = s.words(1, 3, non_ascii=0.9)
    return csv_cell(f"{text}, {s.num(1, 999)}") if r < 0.2 else text


def wide_rows(s: Source, n: int) -> Iterator[str]:
    columns = range(1, WIDE_COLUMNS)
    yield "key," + ",".join(f"column_{column:03d}" for column in columns) + "\n"
    for i in range(n):
        yield f"row-{i:07d}," + ",".join([wide_cell(s) for _ in columns]) + "\n"


def xml_abstract(s: Source) -> str:
    r = s.rnd()
    a, b = s.words(10, 25), s.words(10, 25)
    if r < 0.1:
        return f"<![CDATA[{a} <b>{b}</b>]]>"
    return f"{a} &amp; {b}" if r < 0.3 else f"{a}. {b}"


def xml_records(s: Source, n: int) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<catalog>\n'
    for i in range(n):
        abstract = xml_abstract(s)
        tags = "".join([f"<tag>{tag}</tag>" for tag in s.tags(1, 5)])
        yield (
            f'  <record lang="en" rev="{s.num(1, 20)}">\n'
            f"    <id>rec-{i:07d}</id>\n"
            f"    <title>{s.words(3, 9)}</title>\n"
            f"    <author>{s.brand()}</author>\n"
            f"    <date>{s.date()}</date>\n"
            f'    <price currency="USD">{s.price()}</price>\n'
            f"    <tags>{tags}</tags>\n"
            f"    <abstract>{abstract}</abstract>\n"
            "  </record>\n"
        )
    yield "</catalog>\n"


def html_link(s: Source) -> str:
    return f'<a href="/{"/".join(s.tags(1, 3))}?ref={s.num(1, 999)}&amp;p=1">{s.words(1, 3)}</a>'


def html_menu(s: Source, lo: int, hi: int) -> str:
    items = [f'<li class="item">{html_link(s)}</li>\n' for _ in range(s.num(lo, hi))]
    return f"<ul>{''.join(items)}</ul>"


def html_style(s: Source) -> str:
    names = s.tags(15, 30)
    return "".join([f".{n}{{margin:{s.num(0, 32)}px;color:#{s.num(0, 4095):03x}}}" for n in names])


def html_block(s: Source) -> str:
    r = s.rnd()
    if r < 0.1:
        return f"<h2>{s.words(2, 6).title()}</h2>\n"
    if r < 0.16:
        rows = [
            f"<tr><td>{s.words(1, 3)}</td><td>{s.num(1, 9999)}</td></tr>"
            for _ in range(s.num(3, 8))
        ]
        return f"<table>{''.join(rows)}</table>\n"
    if r < 0.24:
        image = f'<img src="/img/{s.num(1, 99999)}.jpg" alt="{s.words(2, 5)}">'
        return f"<figure>{image}<br></figure>\n"
    end = "</p>" if r < 0.95 else ""  # real pages leave some open
    return (
        f"<p>{s.paragraph()} {html_link(s)}&nbsp;&mdash; <em>{s.words(1, 4)}</em> "
        f"{s.sentence()}{end}\n"
    )


def html_pages(s: Source, n: int) -> Iterator[str]:
    # A site's pages share their boilerplate.
    sites = [(html_menu(s, 15, 30), html_menu(s, 8, 16), html_style(s)) for _ in range(50)]
    for i in range(n):
        nav, footer, style = sites[s.num(0, len(sites) - 1)]
        title, size, blocks = s.words(4, 10).title(), s.num(6000, 15000), []
        while size > 0:
            blocks.append(html_block(s))
            size -= len(blocks[-1])
        html = (
            f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>{title}</title>\n'
            f'<meta name="description" content="{s.words(10, 25)}"><style>{style}</style>\n'
            f'<script>var page={i};if(page<5&&window.t){{t("<div>")}}</script></head>\n'
            f'<body><nav>{nav}</nav><!-- content --><div id="main"><article><h1>{title}</h1>\n'
            f"{''.join(blocks)}</article></div><footer>{footer}</footer></body></html>\n"
        )
        yield dumps({"id": f"page-{i:06d}", "url": f"https://example.com/p/{i}", "html": html})
        yield "\n"


def small_files(s: Source, n: int, root: Path) -> int:
    shutil.rmtree(root, ignore_errors=True)  # a larger scale would leave files behind
    total = 0
    for i in range(n):
        folder = root / f"d{i // 2000:03d}" / f"s{i // 100 % 20:02d}"
        if i % 100 == 0:
            folder.mkdir(parents=True)
        total += write(folder / f"f{i:06d}.txt", [s.prose(s.num(100, 3200)), "\n"])
    return total
