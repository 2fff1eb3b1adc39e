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
    WINDOW,
    through,
)
from fivetran_lineage.integrations.readers.powerbi.frames import (
    Cell,
    Frame,
    Untraced,
    absent,
    untraced,
)
from fivetran_lineage.integrations.readers.powerbi.values import (
    ANY_NAME,
    Data,
    Names,
    cell_of,
    frame_from,
    row_of,
    value_in,
    with_values,
)


def _are_names(value: Any) -> bool:
    return all(isinstance(name, str) for name in (value if isinstance(value, list) else [value]))


def _names(value: Any) -> list[str]:
    """Raises TypeError, as does any step whose arguments are worked out from data."""
    if not _are_names(value):
        raise TypeError
    return value if isinstance(value, list) else [value]


def _lists(value: Any) -> list[list[Any]]:
    """One list may stand for a list of lists."""
    lists = [value] if value and isinstance(value[0], str) else value
    _names([each[0] for each in lists])
    return list(lists)


def _reads(frame: Frame, function: Any) -> Cell:
    return cell_of(function(row_of(frame))) if callable(function) else []


def _own(frame: Frame, name: str) -> Any:
    return value_in(row_of(frame).frame, name)


def _rename(frame: Frame, pairs: Any, *_: Any) -> Frame:
    if isinstance(pairs, Names) and (pair := pairs.item):
        if pair(ANY_NAME)[0] is not ANY_NAME:
            raise TypeError
        return _rename_all(frame, lambda name: pair(name)[1])
    listed = [_names(pair) for pair in _lists(pairs)]
    # With MissingField.Ignore, one list of pairs may serve many tables.
    there = {name for pair in listed for name in pair[1:]}
    listed = [pair for pair in listed if frame.may_have(pair[0]) or pair[0] in there]
    new = _new_names(frame, listed)
    nested = {new[name]: inner for name, inner in frame.nested.items() if name in new}
    cells = {after: frame.column(before) for before, after in new.items()}
    return _in_order(frame.drop(before for before, _ in listed).put(cells, nested), frame, new)


def _in_order(result: Frame, frame: Frame, new: dict[str, str]) -> Frame:
    """A renamed column keeps its place, by which a later step may name it."""
    keys = {frame.key(before): after for before, after in new.items()}
    order = [keys.get(name, name) for name in frame.named]
    return replace(result, named={n: [] for n in order if n in result.named} | dict(result.named))


def _new_names(frame: Frame, pairs: list[list[str]]) -> dict[str, str]:
    """In `a` to `b`, `b` to `c`, the second `b` is the table's own if it is known to have one."""
    own = {name.lower() for name in frame.names}
    first_names: dict[str, str] = {}
    for before, after in pairs:
        is_chained = before in first_names and before.lower() not in own
        first_name = first_names.pop(before) if is_chained else before
        if is_chained and first_name == after:  # No one renames in a circle, so it is a swap.
            return dict(pairs)
        first_names[after] = first_name
    return {before: after for after, before in first_names.items()}


def _rename_all(frame: Frame, function: Any, *_: Any) -> Frame:
    new = {name: _names(function(name))[0] for name in frame.names}
    nested = {new.get(name, name): inner for name, inner in frame.nested.items()}
    result = frame.only({}).put({new[name]: frame.column(name) for name in new}, nested)
    if not frame.is_open:
        return result
    unknown = untraced("its query works out new names for columns that are not all known")
    keeps_names = function(ANY_NAME) is ANY_NAME or frame.is_lost
    return replace(
        result, rest=frame.rest if keeps_names else lambda _: unknown, others=frame.others
    )


def _prefix(frame: Frame, prefix: str) -> Frame:
    start = prefix + "."
    result = _rename_all(frame, lambda name: start + name if isinstance(name, str) else None)
    return replace(result, rest=lambda name: frame.column(name.removeprefix(start)))


def _select(frame: Frame, names: Any, if_missing: Any = None) -> Frame:
    """Whichever columns a computed list keeps, each is still itself."""
    if not _are_names(names):
        return frame
    may_lack = if_missing is not None
    cells = {
        n: [] if may_lack and not frame.may_have(n) else frame.column(n) for n in _names(names)
    }
    return frame.only(cells)


def _remove(frame: Frame, names: Any, *_: Any) -> Frame:
    return frame.drop(_names(names)) if _are_names(names) else frame


def _set_types(frame: Frame, pairs: Any, *_: Any) -> Frame:
    """A model sets each column's type anyway, so a change of type leaves a column itself."""
    if not frame.is_open or not isinstance(pairs, list):
        return frame
    names = [each[0] for each in _lists(pairs)]
    if len(set(names)) == frame.width:
        return frame.only({name: frame.column(name) for name in names})
    return replace(frame, seen=tuple(dict.fromkeys([*frame.seen, *names])))


def _promote(frame: Frame, *_: Any) -> Frame:
    if frame.headed and len(frame.nodes) == 1:
        # What was changed under the old names cannot be told from the rest.
        is_changed = any(way != SAME for cell in frame.named.values() for _, way in cell)
        headed = frame.headed.mapped(lambda c: through(c, CHANGED)) if is_changed else frame.headed
        return replace(headed.beside(frame), headed=frame.headed)
    if frame.named and frame.everything():
        raise TypeError
    return replace(
        frame,
        named={},
        rest=frame.rest if frame.others else lambda _: [],
        others=frame.others or [],
    )


def _change(frame: Frame, names: Any, extra: Cell | None = None) -> Frame:
    def change(cell: Cell) -> Cell:
        return through(cell, CHANGED) + (extra or [])

    if not _are_names(names):
        return frame.mapped(change)
    return frame.put({name: change(frame.column(name)) for name in _names(names)}, frame.nested)


def _replace(frame: Frame, old: Any, new: Any, _: Any, names: Any) -> Frame:
    tested, given = (_reads(frame, each) or cell_of(each) for each in (old, new))
    return _change(frame, names, through(tested, CONDITION) + through(given, CHANGED))


def _transform(frame: Frame, changes: Any, default: Any = None, *_: Any) -> Frame:
    if not isinstance(changes, list):
        each = changes.item(ANY_NAME)[1] if isinstance(changes, Names) and changes.item else None
        return _change(frame, changes, cell_of(each(Data())) if callable(each) else [])
    values = {name: function(_own(frame, name)) for name, function, *_type in _lists(changes)}
    values = {
        n: Data(through(v.cell, CHANGED)) if isinstance(v, Data) else v for n, v in values.items()
    }
    return with_values(_change(frame, None) if callable(default) else frame, values)


def _group(frame: Frame, keys: Any, aggregates: Any, *_: Any) -> Frame:
    rows = replace(frame, rows=(), nodes=(), typed=None)
    values = {name: function(rows) for name, function, *_type in _lists(aggregates)}
    values = {
        n: Data(through(v.cell, AGGREGATED)) if isinstance(v, Data) else v
        for n, v in values.items()
    }
    grouped = _select(frame, _names(keys)).decided(frame.cells(_names(keys)), Role.GROUP_BY)
    return with_values(grouped, values)


def _joined(left: Frame, keys: Any, right: Frame, right_keys: Any) -> Frame:
    on = left.cells(_names(keys)) + right.cells(_names(right_keys))
    return left.beside(right).decided(on, Role.JOIN)


def _nest(left: Frame, keys: Any, right: Any, right_keys: Any, name: str, *_: Any) -> Frame:
    right = frame_from(right)
    inner = replace(right, rows=(), nodes=(), typed=None)
    return with_values(_joined(left, keys, right, right_keys), {name: inner})


def _side_by_side(left: Frame, right: Frame) -> Frame:
    def rest(name: str) -> Cell:
        sides = [side for side in (left, right) if side.may_have(name)]
        sides = [side for side in sides if name in side.seen] or sides
        if sides[1:]:
            return untraced("it may come from either side of a join")
        return sides[0].column(name) if sides else absent(name)

    others = (left.others or []) + (right.others or []) if left.is_open or right.is_open else None
    seen, nested = (*left.names, *right.names), {**right.nested, **left.nested}
    named = {**right.named, **left.named}
    return Frame(named, rest, others, seen, nested=nested).beside(left, right)


def _join(left: Frame, keys: Any, right: Any, right_keys: Any, *_: Any) -> Frame:
    left, right = (
        side.put({name: side.column(name) for name in _names(names)})
        for side, names in ((left, keys), (frame_from(right), right_keys))
    )
    return _side_by_side(_joined(left, keys, right, right_keys), right)


def _inner(frame: Frame, name: str) -> Frame:
    if name in frame.nested:
        return frame_from(frame.nested[name])
    cell = frame.column(name)
    if frame.has_links and any(way == SAME and not isinstance(id, Untraced) for id, way in cell):
        cell = untraced("it is expanded from a related table, which the query does not name")
    return frame_from(Data(cell))


def _expand(frame: Frame, name: str, names: Any, new: Any = None) -> Frame:
    inner = _inner(frame, name)
    outer = replace(frame.drop([name]), headed=frame.headed or inner.headed)
    if not _are_names(names) and (new is None or new is names):
        return _side_by_side(outer, inner)
    pairs = list(zip(_names(names), _names(new or names), strict=True))
    nested = {after: inner.nested[before] for before, after in pairs if before in inner.nested}
    return outer.beside(inner).put({after: inner.column(before) for before, after in pairs}, nested)


def _aggregate(frame: Frame, name: str, aggregates: Any) -> Frame:
    inner = _inner(frame, name)
    cells = {
        new: through(cell_of(function(_own(inner, column))), AGGREGATED)
        for column, function, new, *_ in _lists(aggregates)
    }
    return frame.drop([name]).put(cells)


def _split(frame: Frame, name: str, _: Any, parts: Any, *_rest: Any) -> Frame:
    if isinstance(parts, float):
        parts = [f"{name}.{number + 1}" for number in range(min(int(parts), 1_000))]
    cell = through(frame.column(name), CHANGED)
    return frame.drop([name]).put(dict.fromkeys(_names(parts), cell))


def _merge(frame: Frame, names: Any, _: Any, name: str) -> Frame:
    return frame.drop(_names(names)).put({name: through(frame.cells(_names(names)), CHANGED)})


def _unpivot(frame: Frame, names: Any, attribute: str, value: str) -> Frame:
    cell = through(frame.cells(_names(names)), CHANGED)
    return frame.drop(_names(names)).put({attribute: [], value: cell})


def _unpivot_others(frame: Frame, kept: Any, attribute: str, value: str) -> Frame:
    cell = through(frame.drop(_names(kept)).everything(), CHANGED)
    return _select(frame, kept).put({attribute: [], value: cell})


def _pivot(frame: Frame, names: Any, attribute: str, value: str, function: Any = None) -> Frame:
    cell = through(frame.column(value), CHANGED) + through(frame.column(attribute), CONDITION)
    if callable(function):
        cell = through(cell_of(function(Data(cell))), AGGREGATED)
    keys = frame.drop([attribute, value])
    keys = keys.decided(keys.everything(), Role.GROUP_BY)
    if _are_names(names):
        return keys.put(dict.fromkeys(names, cell))
    if not keys.is_open:
        return replace(keys, rest=lambda _: cell, others=cell)
    unknown = untraced("it is either a key or a result of a pivot")
    known = keys.put({name: keys.column(name) for name in keys.names})
    return replace(known, rest=lambda _: unknown) if keys.everything() or cell else keys


def _named_or_all(frame: Frame, names: Any) -> Cell:
    return frame.cells(_names(names)) if names else frame.everything()


def _sorted_by(frame: Frame, order: Any) -> Cell:
    keys = [
        k[0] if isinstance(k, list) else k for k in (order if isinstance(order, list) else [order])
    ]
    return [u for k in keys for u in (frame.column(k) if isinstance(k, str) else _reads(frame, k))]


def _limit(frame: Frame, count: Any = None, *_: Any) -> Frame:
    return frame.decided(frame.order, Role.SORT).decided(_reads(frame, count), Role.FILTER)


def _top(frame: Frame, order: Any, *_: Any) -> Frame:
    return frame.decided(_sorted_by(frame, order), Role.SORT)


#: Each takes the table, and then the function's other arguments.
STEPS: dict[str, Callable[..., Frame]] = {
    **dict.fromkeys(
        (
            "Buffer",
            "ReorderColumns",
            "AddKey",
            "ReplaceKeys",
            "StopFolding",
            "ReverseRows",
            "Repeat",
        ),
        lambda f, *_: f,
    ),
    **dict.fromkeys(("FirstN", "LastN", "Skip", "Range", "AlternateRows", "RemoveRows"), _limit),
    **dict.fromkeys(("RemoveFirstN", "RemoveLastN"), _limit),
    **dict.fromkeys(("Max", "Min", "MaxN", "MinN"), _top),
    **dict.fromkeys(("FillDown", "FillUp", "ExpandListColumn"), _change),
    **dict.fromkeys(("ExpandTableColumn", "ExpandRecordColumn"), _expand),
    **dict.fromkeys(("NestedJoin", "FuzzyNestedJoin", "AddJoinColumn"), _nest),
    **dict.fromkeys(("Join", "FuzzyJoin"), _join),
    **dict.fromkeys(
        ("RemoveRowsWithErrors", "SelectRowsWithErrors"),
        lambda f, names=None: f.decided(_named_or_all(f, names), Role.FILTER),
    ),
    "AddColumn": lambda f, name, by, *_: with_values(f, {_names(name)[0]: by(row_of(f))}),
    "AddIndexColumn": lambda f, name, *_: f.put({name: through(f.order, WINDOW)}),
    "AddRankColumn": lambda f, name, by, *_: f.put({name: through(_sorted_by(f, by), WINDOW)}),
    "AggregateTableColumn": _aggregate,
    "CombineColumns": _merge,
    "Distinct": lambda f, names=None: f.decided(_named_or_all(f, names), Role.GROUP_BY),
    "DuplicateColumn": lambda f, name, copy, *_: with_values(f, {copy: _own(f, name)}),
    "Group": _group,
    "Pivot": _pivot,
    "PrefixColumns": _prefix,
    "PromoteHeaders": _promote,
    "RemoveColumns": _remove,
    "RenameColumns": _rename,
    "ReplaceErrorValues": lambda f, pairs: _change(
        f, [each[0] for each in _lists(pairs)] if isinstance(pairs, list) else pairs
    ),
    "ReplaceValue": _replace,
    "SelectColumns": _select,
    "SelectRows": lambda f, by: f.decided(cell_of(by(row_of(f))), Role.FILTER),
    # The order matters only if a limit follows.
    "Sort": lambda f, order: replace(f, order=_sorted_by(f, order), typed=None),
    "SplitColumn": _split,
    "TransformColumnNames": _rename_all,
    "TransformColumnTypes": _set_types,
    "TransformColumns": _transform,
    "Unpivot": _unpivot,
    "UnpivotOtherColumns": _unpivot_others,
}
