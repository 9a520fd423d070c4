"""What the stage benchmark feeds to stages: each kind of field, short and long, ASCII and not."""

import base64
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from corpus import Source
from makers import dumps, write

Fields = dict[str, object]


@dataclass(frozen=True)
class Shape:
    name: str
    repeats: int  # phrases in a text, or values in a list
    non_ascii: float
    docs: int  # at scale 1


SHAPES = [
    Shape("short", 1, 0, 300000),
    Shape("long", 60, 0, 40000),
    Shape("short, not ASCII", 1, 1, 300000),
    Shape("long, not ASCII", 60, 1, 40000),
]


def phrases(s: Source, shape: Shape) -> list[str]:
    return [s.words(6, 14, shape.non_ascii) for _ in range(shape.repeats)]


def text(s: Source, shape: Shape) -> Fields:
    prose = " ".join(f"{p.capitalize()}, {s.brand()} {s.num(1, 99)}mm." for p in phrases(s, shape))
    return {"text": f" {prose} ", "Brand Name": s.brand(), "empty": ""}


def values(s: Source, shape: Shape) -> Fields:
    return {"values": [s.words(1, 1, shape.non_ascii) for _ in range(5 * shape.repeats)]}


def dates(s: Source, shape: Shape) -> Fields:
    patterns = ["%Y-%m-%d %H:%M:%S", "%m/%d/%Y"]
    return {"dates": [s.date(s.pick(patterns)) for _ in range(shape.repeats)]}


def floats(s: Source, shape: Shape) -> Fields:
    return {"floats": dumps([round(s.rnd() - 0.5, 6) for _ in range(6 * shape.repeats)])}


def path(s: Source, shape: Shape) -> Fields:
    folders = [s.words(1, 2, shape.non_ascii) for _ in range(2 + shape.repeats // 5)]
    return {"file_path": "/" + "/".join(folders) + ".txt"}


def encoded(s: Source, shape: Shape) -> Fields:
    return {"encoded": base64.b64encode(" ".join(phrases(s, shape)).encode()).decode()}


def json_text(s: Source, shape: Shape) -> Fields:
    parts = [{"text": phrase, "n": s.num(0, 999)} for phrase in phrases(s, shape)]
    return {"json": dumps({"title": s.brand(), "parts": parts})}


def markup(s: Source, shape: Shape) -> Fields:
    parts = "".join(f'<p class="c{s.num(0, 3)}">{phrase}</p>' for phrase in phrases(s, shape))
    return {"markup": f"<div><h1>{s.brand()}</h1>{parts}</div>"}


def children(s: Source, shape: Shape) -> Fields:
    texts = phrases(s, shape)[:20]
    return {"___children": [{"id": f"c{s.num(0, 10**12)}", "text": phrase} for phrase in texts]}


def table(s: Source, shape: Shape) -> Fields:
    rows = "".join(f"r{s.num(0, 10**12)},{phrase}\n" for phrase in phrases(s, shape)[:20])
    content = base64.b64encode(f"key,text\n{rows}".encode()).decode()
    return {"file_path": "rows.csv", "file_content": content}


def file_name(s: Source, shape: Shape) -> Fields:
    name = Path(f"stages/file-{SHAPES.index(shape)}-{s.num(0, 99)}.txt")
    return {"file_path": str(name)}


def write_named_files(s: Source, folder: Path) -> None:
    """Those that `file_name` names."""
    for index, shape in enumerate(SHAPES):
        for number in range(100):
            write(folder / f"stages/file-{index}-{number}.txt", phrases(s, shape))


Kind = Callable[[Source, Shape], Fields]
ALWAYS_ASCII: set[Kind] = {dates, floats}


def lines(s: Source, kind: Kind, shape: Shape, count: int) -> Iterator[str]:
    """A tenth of the documents are distinct: more than any cache or branch predictor holds."""
    bodies = [dumps(kind(s, shape))[1:] for _ in range(count // 10 + 1)]
    for number in range(count):
        yield f'{{"id":"d{number}",{bodies[number % len(bodies)]}\n'
