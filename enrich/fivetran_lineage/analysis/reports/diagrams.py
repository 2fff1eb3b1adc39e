"""Diagrams of a report's tables, laid out here for HTML that must work with no script."""

from collections.abc import Collection, Iterable
from itertools import pairwise
from statistics import mean
from typing import NamedTuple

from fivetran_lineage.analysis.reports.document import Diagram
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Kind

#: More than these cannot be read on a page. The tables of the report have them all.
_MOST_BOXES = 60
_ROW, _GAP, _CHARACTER, _LONGEST = 40, 44, 6.8, 44


def label(index: Index, table_id: str) -> str:
    table = index.graph.tables[table_id]
    return f"{table.source_system}: {table.name}" if table.kind == Kind.UPSTREAM else table.name


def diagram_of(
    index: Index, arrows: Iterable[tuple[str, str]], marked: Collection[str] = ()
) -> Diagram | None:
    """The ends of the arrows are tables or columns. Each box is a table."""
    pairs = {(index.table_id_of(a), index.table_id_of(b)) for a, b in arrows}
    ids = sorted({id for pair in pairs for id in pair})
    if not 0 < len(ids) <= _MOST_BOXES:
        return None
    labels = {id: label(index, id) for id in ids}
    return Diagram(labels, sorted(p for p in pairs if p[0] != p[1]), sorted(set(marked) & set(ids)))


class Box(NamedTuple):
    label: str
    x: float
    y: float
    width: float
    is_marked: bool


class Picture(NamedTuple):
    width: float
    height: float
    boxes: list[Box]
    curves: list[str]


def draw(diagram: Diagram) -> Picture:
    depth = _depths(diagram)
    routes = [_route(depth, a, b) for a, b in diagram.arrows]
    steps = [step for route in routes for step in pairwise(route)]
    layers = [[id for id in depth if depth[id] == each] for each in sorted(set(depth.values()))]
    height, x = _ROW * max(map(len, layers), default=0), 1.0
    boxes: dict[str, Box] = {}
    for layer in layers:
        labels = {id: _cut(diagram.labels.get(id, "")) for id in layer}
        width = round(20 + _CHARACTER * max(map(len, labels.values())))
        # Each box goes near those that feed it, so that few lines cross.
        feeds = {id: [boxes[a].y for a, b in steps if b == id and a in boxes] for id in layer}
        top = (height - _ROW * len(layer)) / 2 + 7
        for row, id in enumerate(sorted(layer, key=lambda id: (mean(feeds[id] or [height]), id))):
            boxes[id] = Box(labels[id], x, top + row * _ROW, width, id in diagram.marked)
        x += width + _GAP
    curves = [_curve([boxes[id] for id in route]) for route in routes]
    return Picture(x - _GAP + 1, height, [boxes[id] for id in diagram.labels], curves)


def _depths(diagram: Diagram) -> dict[str, int]:
    depth = dict.fromkeys(diagram.labels, 0)
    for _ in diagram.labels:  # A cycle cannot push on for ever.
        for a, b in diagram.arrows:
            depth[b] = max(depth[b], min(depth[a] + 1, len(diagram.labels)))
    return depth


def _route(depth: dict[str, int], start: str, end: str) -> list[str]:
    """A line gets a place of its own in each layer that it crosses, so that no box hides it."""
    places = {f"{start}\0{layer}": layer for layer in range(depth[start] + 1, depth[end])}
    depth |= places
    return [start, *places, end]


def _cut(label: str) -> str:
    return label if len(label) <= _LONGEST else "…" + label[1 - _LONGEST :]


def _curve(route: list[Box]) -> str:
    parts = [f"M{route[0].x} {route[0].y + 13}"]
    for start, end in pairwise(route):
        x, y, to_y = start.x + start.width, start.y + 13, end.y + 13
        parts.append(f"H{x} C{x + _GAP / 2} {y} {end.x - _GAP / 2} {to_y} {end.x} {to_y}")
    return " ".join([*parts, "m-6 -3 l6 3 l-6 3"])
