"""What each of Power Query's table functions does to the columns."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.formulas.ways import (
    AGGREGATED,
    CHANGED,
    CONDITION,
    SAME,
    Way,
    through,
)
from fivetran_lineage.integrations.readers.powerbi.frames import Cell, Frame, absent, untraced
from fivetran_lineage.integrations.readers.powerbi.m_syntax import Function


def _names(value: Any) -> list[str]:
    """Raises TypeError, as does any step whose arguments are worked out from data."""
    names = value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) for name in names):
        raise TypeError
    return names


def _lists(value: Any) -> list[list[Any]]:
    """One list may stand for a list of lists."""
    lists = [value] if value and isinstance(value[0], str) else value
    _names([each[0] for each in lists])
    return list(lists)


def _reads(frame: Frame, function: Any, way: Way = SAME) -> Cell:
    if not isinstance(function, Function):
        return untraced("its query calls a function that is not traced")
    return function.reads(frame.column, way)


def _rename(frame: Frame, pairs: Any, *_: Any) -> Frame:
    listed = [_names(pair) for pair in _lists(pairs)]
    new = _new_names(frame, listed)
    nested = {new.get(name, name): inner for name, inner in frame.nested.items()}
    cells = {after: frame.column(before) for before, after in new.items()}
    return replace(frame.drop(before for before, _ in listed).put(cells), nested=nested)


def _new_names(frame: Frame, pairs: list[list[str]]) -> dict[str, str]:
    """In `a` to `b`, `b` to `c`, the second `b` is the table's own if it is known to have one."""
    own = {name.lower() for name in frame.named}
    first_names: dict[str, str] = {}
    for before, after in pairs:
        is_chained = before in first_names and before.lower() not in own
        first_name = first_names.pop(before) if is_chained else before
        if is_chained and first_name == after:  # No one renames in a circle, so it is a swap.
            return dict(pairs)
        first_names[after] = first_name
    return {before: after for after, before in first_names.items()}


def _change(frame: Frame, names: Any) -> Frame:
    return frame.put({name: through(frame.column(name), CHANGED) for name in _names(names)})


def _replace(frame: Frame, old: Any, new: Any, _: Any, names: Any) -> Frame:
    tested = _reads(frame, old, CONDITION) if isinstance(old, Function) else []
    given = _reads(frame, new, CHANGED) if isinstance(new, Function) else []
    changed = _change(frame, names)
    return changed.put({name: changed.column(name) + tested + given for name in _names(names)})


def _transform(frame: Frame, changes: Any, *_: Any) -> Frame:
    frame = _change(frame, [each[0] for each in _lists(changes)])
    for name, function, *_type in _lists(changes):
        if isinstance(function, Function):
            # It is given a value and not a row, so only its use of other data matters.
            others = replace(function, parameters=()).reads(lambda _: [])
            frame = frame.put({name: frame.column(name) + others})
    return frame


def _group(frame: Frame, keys: Any, aggregates: Any, *_: Any) -> Frame:
    cells = {name: frame.column(name) for name in _names(keys)}
    cells |= {each[0]: _reads(frame, each[1], AGGREGATED) for each in _lists(aggregates)}
    return frame.decided(frame.cells(_names(keys)), Role.GROUP_BY).only(cells)


def _joined(left: Frame, keys: Any, right: Frame, right_keys: Any) -> Frame:
    on = left.cells(_names(keys)) + right.cells(_names(right_keys))
    return left.beside(right).decided(on, Role.JOIN)


def _nest(left: Frame, keys: Any, right: Frame, right_keys: Any, name: str, *_: Any) -> Frame:
    frame = _joined(left, keys, right, right_keys).put({name: untraced("it holds merged rows")})
    return replace(frame, nested={**left.nested, name: right})


def _join(left: Frame, keys: Any, right: Frame, right_keys: Any, *_: Any) -> Frame:
    def rest(name: str) -> Cell:
        sides = [side for side in (left, right) if side.may_have(name)]
        if sides[1:]:
            return untraced("it may come from either side of a join")
        return sides[0].column(name) if sides else absent(name)

    named = {name: right.column(name) for name in _names(right_keys)} | dict(right.named)
    named |= {name: left.column(name) for name in _names(keys)} | dict(left.named)
    frame, is_open = _joined(left, keys, right, right_keys), left.is_open or right.is_open
    return replace(frame, named=named, rest=rest, is_open=is_open, gone=frozenset())


def _expand(frame: Frame, name: str, inner: Any, outer: Any = None) -> Frame:
    nested, unknown = frame.nested.get(name), untraced("it is expanded from a nested column")
    pairs = zip(_names(inner), _names(outer or inner), strict=True)
    return frame.drop([name]).put({b: nested.column(a) if nested else unknown for a, b in pairs})


def _split(frame: Frame, name: str, _: Any, parts: Any, *_rest: Any) -> Frame:
    return frame.drop([name]).put(
        dict.fromkeys(_names(parts), through(frame.column(name), CHANGED))
    )


def _merge(frame: Frame, names: Any, _: Any, name: str) -> Frame:
    return frame.drop(_names(names)).put({name: through(frame.cells(_names(names)), CHANGED)})


def _unpivot(frame: Frame, names: Any, attribute: str, value: str) -> Frame:
    cell = through(frame.cells(_names(names)), CHANGED)
    return frame.drop(_names(names)).put({attribute: [], value: cell})


def _unpivot_others(frame: Frame, kept: Any, attribute: str, value: str) -> Frame:
    cell = through(frame.cells(name for name in frame.named if name not in _names(kept)), CHANGED)
    if frame.is_open:
        cell += untraced("it is unpivoted from columns that are not all known")
    return frame.only({n: frame.column(n) for n in _names(kept)} | {attribute: [], value: cell})


def _named_or_all(frame: Frame, names: Any) -> Cell:
    if names:
        return frame.cells(_names(names))
    cell = frame.cells(frame.named)
    if frame.is_open and frame.nodes:
        cell += untraced("its query reads every column, and they are not all known")
    return cell


def _distinct(frame: Frame, names: Any = None) -> Frame:
    return frame.decided(_named_or_all(frame, names), Role.GROUP_BY)


def _without_errors(frame: Frame, names: Any = None) -> Frame:
    return frame.decided(_named_or_all(frame, names), Role.FILTER)


def _sort(frame: Frame, order: Any) -> Frame:
    """The order matters only if a limit follows."""
    if isinstance(order, Function):
        return replace(frame, order=_reads(frame, order))
    keys = order if isinstance(order, list) else [order]
    names = [key[0] if isinstance(key, list) else key for key in keys]
    return replace(frame, order=frame.cells(name for name in names if isinstance(name, str)))


def _limit(frame: Frame, count: Any = None, *_: Any) -> Frame:
    tested = _reads(frame, count) if isinstance(count, Function) else []
    return frame.decided(frame.order, Role.SORT).decided(tested, Role.FILTER)


def combine(frames: list[Frame]) -> Frame:
    def column(name: str) -> Cell:
        having = [frame for frame in frames if frame.may_have(name)]
        return [use for frame in having for use in frame.column(name)] if having else absent(name)

    named = {name: through(column(name), SAME) for frame in frames for name in frame.named}
    return Frame(named, column, any(frame.is_open for frame in frames)).beside(*frames)


#: Each takes the table, and then the function's other arguments.
STEPS: dict[str, Callable[..., Frame]] = {
    **dict.fromkeys(
        ("Buffer", "ReorderColumns", "PromoteHeaders", "AddKey", "StopFolding"), lambda f, *_: f
    ),
    # A model sets each column's type anyway, so a change of type leaves a column itself.
    "TransformColumnTypes": lambda f, *_: f,
    **dict.fromkeys(("FirstN", "LastN", "Skip", "Range", "RemoveFirstN", "RemoveLastN"), _limit),
    **dict.fromkeys(("FillDown", "FillUp"), _change),
    **dict.fromkeys(("ExpandTableColumn", "ExpandRecordColumn"), _expand),
    "AddColumn": lambda f, name, function, *_: f.put({_names(name)[0]: _reads(f, function)}),
    "AddIndexColumn": lambda f, name, *_: f.put({name: []}),
    "CombineColumns": _merge,
    "Distinct": _distinct,
    "DuplicateColumn": lambda f, name, copy, *_: f.put({copy: f.cells(_names(name))}),
    "ExpandListColumn": _change,
    "Group": _group,
    "Join": _join,
    "NestedJoin": _nest,
    "RemoveColumns": lambda f, names, *_: f.drop(_names(names)),
    "RemoveRowsWithErrors": _without_errors,
    "RenameColumns": _rename,
    "ReplaceErrorValues": lambda f, pairs: _change(f, [each[0] for each in _lists(pairs)]),
    "ReplaceValue": _replace,
    "SelectColumns": lambda f, names, *_: f.only({n: f.column(n) for n in _names(names)}),
    "SelectRows": lambda f, function: f.decided(_reads(f, function), Role.FILTER),
    "Sort": _sort,
    "SplitColumn": _split,
    "TransformColumns": _transform,
    "Unpivot": _unpivot,
    "UnpivotOtherColumns": _unpivot_others,
}
