"""The values of M, as far as they can be known without its data.

Text, numbers, lists and records that are known are Python's own.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from math import prod
from typing import Any

from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.formulas.ways import CHANGED, CONDITION, SAME, through
from fivetran_lineage.integrations.readers.powerbi.frames import (
    Cell,
    Frame,
    absent,
    filled,
    lost,
    untraced,
)

#: In a text, a piece that is not known.
HOLE = "\0"
#: The system of a place that is another model.
MODELS = "analysis services"
_MAX_OPTIONS = 16
SCALARS = (str, float, int, type(None))


@dataclass(frozen=True, eq=False)
class Data:
    """A value that is known only by where it comes from."""

    cell: Cell = field(default_factory=list)
    text: str = HOLE


#: What `error` gives, and a column's name of which at most the letter case has changed.
ERROR, ANY_NAME = Data(), Data()


@dataclass(frozen=True, eq=False)
class Either:
    """What the branches of an `if` give."""

    options: list[Any]
    test: Cell


@dataclass(frozen=True)
class Row:
    frame: Frame


@dataclass(frozen=True)
class Type:
    columns: list[str]


@dataclass(frozen=True)
class Names:
    """A list with an item for each column of a table whose columns are not all known."""

    frame: Frame
    item: Callable[[Any], Any] | None = None


@dataclass(frozen=True)
class Place:
    """A server, or a database or a schema in it."""

    system: str | None = None
    host: str | None = None
    database: str | None = None
    schema: str | None = None


@dataclass(frozen=True)
class File:
    """A file, a web address or a service, or a part of one."""

    path: tuple[str, ...]
    open: Callable[["File"], Frame]
    system: str = "file"
    #: "folder" and "workbook" list their parts. A "document" has fields within fields.
    kind: str = "table"
    within: tuple[str, ...] = ()
    width: int | None = None


def cell_of(value: Any) -> Cell:
    if isinstance(value, Data):
        return value.cell
    if isinstance(value, Either):
        return through(value.test, CONDITION) + cell_of(value.options)
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return through([use for item in items for use in cell_of(item)], CHANGED)
    if isinstance(value, Row | Frame):
        frame = frame_from(value)
        return through(frame.everything(), CHANGED) + frame.conditions
    if isinstance(value, File):
        return value.open(replace(value, within=())).column(".".join(value.within) or "(content)")
    return untraced("its query reads a list of tables") if isinstance(value, Place) else []


def frame_from(value: Any) -> Frame:
    if isinstance(value, Frame):
        return value
    if isinstance(value, Row):
        return value.frame
    if isinstance(value, File):
        return value.open(value)
    if isinstance(value, Either):
        frames = [frame_from(each) for each in value.options if each is not None] or [filled([])]
        return combine(frames).decided(value.test, Role.FILTER)
    if isinstance(value, dict):
        return with_values(Frame(), value)
    if isinstance(value, list) and value and all(isinstance(v, _TABLES) for v in value):
        return combine([frame_from(each) for each in value])
    if isinstance(value, (Place, *SCALARS)) or value is ERROR or callable(value):
        return lost("its query gives no table that is known")
    return filled(through(cell_of(value), CHANGED))


_TABLES = (Frame, Row, File, dict, Either)


def combine(frames: list[Frame]) -> Frame:
    """The rows of them all."""

    @cache
    def column(name: str) -> Cell:
        having = [frame for frame in frames if frame.may_have(name)]
        cell = [use for frame in having for use in frame.column(name)]
        return through(cell, SAME) if having else absent(name)

    def inner(name: str) -> Any:
        having = (frame for frame in frames if frame.may_have(name))
        return either((value_in(row_of(frame).frame, name) for frame in having), [])

    if len(frames) == 1:
        return frames[0]
    named = {name: column(name) for frame in frames for name in frame.named}
    nested = {name: inner(name) for frame in frames for name in frame.nested}
    others = through([use for frame in frames for use in frame.others or []], SAME)
    is_open = any(frame.is_open for frame in frames)
    seen = tuple(dict.fromkeys(name for frame in frames for name in frame.names))
    return Frame(named, column, others if is_open else None, seen, nested=nested).beside(*frames)


def with_values(frame: Frame, values: dict[str, Any]) -> Frame:
    nested = {name: each for name, each in values.items() if isinstance(each, (*_TABLES, list))}
    cells = {
        name: untraced("it holds a table or a file") if _is_whole(value) else cell_of(value)
        for name, value in values.items()
    }
    return frame.put(cells, nested)


def _is_whole(value: Any) -> bool:
    if isinstance(value, File):
        return not value.within
    return isinstance(value, Frame) and not value.is_lost


def value_in(frame: Frame, name: str) -> Any:
    if name in frame.nested:
        inner = frame.nested[name]
        return inner.beside(frame) if isinstance(inner, Frame) and frame.rows else inner
    return Data(frame.column(name) + frame.conditions)


def row_of(frame: Frame) -> Row:
    """For a function of each row, to which the table's own filters are no condition."""
    return Row(replace(frame, rows=()))


def either(options: Iterable[Any], test: Cell) -> Any:
    flat: list[Any] = []
    for option in options:
        test = test + option.test if isinstance(option, Either) else test
        flat += option.options if isinstance(option, Either) else [option]
    kept = {v if isinstance(v, str | Place | File) else id(v): v for v in flat if v is not ERROR}
    flat, test = list(kept.values()), through(test, CONDITION)
    if len(flat) < 2 and not test:
        return flat[0] if flat else ERROR
    is_plain = all(isinstance(each, (*SCALARS, Data)) for each in flat)
    if len(flat) > _MAX_OPTIONS or (is_plain and (test or cell_of(flat))):
        return Data(test + cell_of(flat))
    return Either(flat, test)


def spread(function: Callable[..., Any], *values: Any) -> Any:
    """Calls it with each choice among the values that are one of several."""
    choices = [each for each in values if isinstance(each, Either)]
    if not choices:
        return function(*values)
    if prod(len(each.options) for each in choices) > _MAX_OPTIONS:
        return function(*(Data(cell_of(v)) if isinstance(v, Either) else v for v in values))
    options = (each.options if isinstance(each, Either) else [each] for each in values)
    results = [function(*chosen) for chosen in product(*options)]
    return either(results, [use for each in choices for use in each.test])


def text_in(value: Any) -> str:
    return value if isinstance(value, str) else value.text if isinstance(value, Data) else HOLE


def is_known(value: Any) -> bool:
    if isinstance(value, list | dict):
        return all(map(is_known, value.values() if isinstance(value, dict) else value))
    return isinstance(value, SCALARS)
