"""A bar chart of ratios, as SVG that reads on a light page and a dark one."""

import math
from collections.abc import Mapping

LEFT, WIDTH, TOP, ROW = 150, 480, 40, 20
TICKS = (1, 2, 5, 10, 20, 50, 100)


def x_of(ratio: float) -> float:
    return LEFT + WIDTH * math.log(min(max(ratio, 1), TICKS[-1]), TICKS[-1])


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{words}</text>'


def chart(title: str, ratios: Mapping[str, float], goal: float) -> str:
    """On a logarithmic scale. The bars short of `goal` have another colour."""
    width, bottom = LEFT + WIDTH + 50, TOP + ROW * len(ratios)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 30}"'
        ' font-family="sans-serif" font-size="12">',
        f'<title>{title}</title><rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 22, "start", title),
    ]
    for tick in TICKS:
        parts.append(f'<path d="M{x_of(tick):.0f} {TOP}V{bottom}" stroke="#ddd"/>')
        parts.append(text(x_of(tick), bottom + 18, "middle", f"{tick}x"))
    for n, (name, ratio) in enumerate(ratios.items()):
        y, colour = TOP + ROW * n, "#2b6cb0" if ratio >= goal else "#dd6b20"
        parts += [
            text(LEFT - 8, y + 14, "end", name),
            f'<path d="M{LEFT} {y + 10}H{x_of(ratio):.0f}" stroke="{colour}" stroke-width="14"/>',
            text(x_of(ratio) + 5, y + 14, "start", f"{ratio:.1f}x"),
        ]
    return "\n".join([*parts, "</svg>\n"])
