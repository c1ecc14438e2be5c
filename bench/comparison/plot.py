"""Draws the ratios as an SVG picture: a line for each group, and a dot for each of its rows."""

import math
from pathlib import Path
from statistics import geometric_mean
from xml.etree.ElementTree import Element, ElementTree, SubElement

from .figures import Results

WIDTH, LEFT, RIGHT, TOP, LINE = 760, 150, 70, 46, 24
TICKS = (0.25, 0.5, 1, 2, 4, 8, 16, 32, 64)


def place_of(ratio: float) -> float:
    """On a logarithmic axis. What lies beyond its ends is drawn on them."""
    share = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return LEFT + min(max(share, 0), 1) * (WIDTH - LEFT - RIGHT)


def add(parent: Element, tag: str, text: str = "", **attributes: float | str) -> Element:
    written = {
        name.replace("_", "-"): value if isinstance(value, str) else f"{value:.4g}"
        for name, value in attributes.items()
    }
    element = SubElement(parent, tag, written)
    element.text = text
    return element


def draw_ratios(results: Results, path: Path) -> None:
    lines: dict[str, list[tuple[float, str]]] = {}
    for each in results.comparisons:
        if each.ratio and not each.doubtful:
            name = each.row.mean if each.row.group == "wide" else each.row.group
            lines.setdefault(name, []).append((each.ratio, f"{each.row.title}, {each.kind}"))
    bottom = TOP + LINE * len(lines)
    picture = Element("svg", xmlns="http://www.w3.org/2000/svg", style="font: 12px sans-serif")
    picture.set("viewBox", f"0 0 {WIDTH} {bottom + 10}")
    add(picture, "rect", width="100%", height="100%", fill="white")
    add(picture, "text", "The best peer's time over Missive's", x=LEFT, y=16, font_weight="bold")
    add(picture, "text", "mean", x=WIDTH - 8, y=TOP - 8, text_anchor="end")
    for tick in TICKS:
        x = place_of(tick)
        add(picture, "line", x1=x, x2=x, y1=TOP, y2=bottom, stroke="#333" if tick == 1 else "#ddd")
        add(picture, "text", f"{tick:g}x", x=x, y=TOP - 8, text_anchor="middle")
    for number, (name, dots) in enumerate(lines.items()):
        y = TOP + LINE * (number + 0.5)
        mean = geometric_mean(ratio for ratio, _ in dots)
        add(picture, "text", name, x=LEFT - 12, y=y + 4, text_anchor="end")
        add(picture, "text", f"{mean:.3g}x", x=WIDTH - 8, y=y + 4, text_anchor="end")
        for ratio, title in dots:
            colour = "#1f6fb2" if ratio >= 1 else "#d1495b"
            dot = add(picture, "circle", cx=place_of(ratio), cy=y, r=4, fill=colour, opacity=0.6)
            add(dot, "title", f"{title}: {ratio:.2f}x")
    ElementTree(picture).write(path)
