"""Which of a query's columns are sure to be unique or never null, given those of its inputs."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from fivetran_lineage.sql.inspection.qualified import Qualified, inspecting, scopes_of
from fivetran_lineage.sql.schema import TableSchema
from fivetran_lineage.sql.vocabulary import SET_RETURNING

#: More than these say nothing new, and their number doubles with each join.
_MOST_KEYS = 32
_LIKE_A_SET = re.compile("_to_table|^generate_|_each|_elements|_keys$|^stack$")


class Promises(NamedTuple):
    """Names are in lower case. As in dbt's `unique` test, a key may repeat where it is null."""

    not_null: frozenset[str] = frozenset()
    #: The empty key means that there is one row at most.
    keys: frozenset[frozenset[str]] = frozenset()
    #: The keys that do not repeat where they are null either.
    grains: frozenset[frozenset[str]] = frozenset()


class Prover:
    def __init__(self, query: Qualified, of_table: Callable[[TableSchema], Promises]) -> None:
        self._query, self._of_table = query, of_table
        self._known: dict[int, Promises] = {}
        #: Each join that may repeat the rows before it, with the scope that it is in.
        self.fan_outs: list[tuple[Scope, exp.Join]] = []
        #: By the id of each SELECT, the aliases of the sources whose rows its joins may repeat.
        self.repeated: dict[int, set[str]] = {}
        with inspecting():
            for scope in scopes_of(query.tree):
                self.promises = self._known[id(scope.expression)] = self._of_scope(scope)

    def _of_scope(self, scope: Scope) -> Promises:
        node = scope.expression
        if isinstance(node, exp.Union) and not node.args.get("by_name"):
            left, right = (
                self._known.get(id(s.unnest()), Promises()) for s in (node.left, node.right)
            )
            pairs = zip(node.left.named_selects, node.right.named_selects, strict=False)
            both = (a.lower() for a, b in pairs if a.lower() in left[0] and b.lower() in right[0])
            return Promises(frozenset(both))
        if not isinstance(node, exp.Select) or not node.args.get("from_") or scope.pivots:
            return Promises()
        rows = self._of_source(scope, node.args["from_"].this)
        for join in node.args.get("joins") or []:
            rows = self._joined(scope, rows, join)
        return _selected(node, _filtered(node, rows))

    def _of_source(self, scope: Scope, node: exp.Expr) -> Promises:
        """Its names have the source's alias before them."""
        source, found = scope.sources.get(node.alias_or_name), Promises()
        if isinstance(source, Scope):
            found = self._known.get(id(source.expression), found)
        elif isinstance(source, exp.Table) and (table := self._query.table_of(source)):
            found = self._of_table(table)
        if isinstance(node, exp.Table) and node.alias_column_names:  # They are renamed by position.
            return Promises()
        alias = node.alias_or_name.lower()

        def named(names: frozenset[str]) -> frozenset[str]:
            return frozenset(f"{alias}.{name}" for name in names)

        keys, grains = (frozenset(map(named, each)) for each in (found.keys, found.grains))
        return Promises(named(found.not_null), keys, grains)

    def _joined(self, scope: Scope, left: Promises, join: exp.Join) -> Promises:
        if join.kind in ("SEMI", "ANTI"):
            return left
        if "POSITIONAL" in (join.method, join.kind):
            return Promises()
        select, repeated = scope.expression, self.repeated.setdefault(id(scope.expression), set())
        right, matched = self._of_source(scope, join.this), set(_matched(select, join))
        pads_right, pads_left = join.side in ("LEFT", "FULL"), join.side in ("RIGHT", "FULL")
        keys = {a | b for a in left.keys for b in right.keys if not join.side}
        grains = {a | b for a in left.grains for b in right.grains if join.side != "FULL"}
        if any(key <= matched for key in right.keys):
            grains.update(() if pads_left else left.grains)
            keys |= {key for key in left.keys if key or not pads_left}
        else:
            self.fan_outs.append((scope, join))
            repeated |= {source.alias_or_name for source in sources_before(select, join)}
        if any(key <= matched for key in left.keys):
            grains.update(() if pads_right else right.grains)
            keys |= {key for key in right.keys if key or not pads_right}
        else:
            repeated.add(join.this.alias_or_name)
        not_null = (() if pads_left else left.not_null), (() if pads_right else right.not_null)
        return Promises(frozenset().union(*not_null), _shortest(keys), _shortest(grains))


def _shortest(keys: Iterable[frozenset[str]]) -> frozenset[frozenset[str]]:
    return frozenset(sorted(keys, key=lambda key: (len(key), sorted(key)))[:_MOST_KEYS])


def _filtered(select: exp.Select, rows: Promises) -> Promises:
    """A column that WHERE holds to one number is no longer needed in a key."""
    tests = conjuncts(select.args["where"].this if select.args.get("where") else None)
    fixed = {_name(t.left) for t in tests if isinstance(t, exp.EQ) and t.right.is_int}
    keys, grains = (each | {key - fixed for key in each} for each in (rows.keys, rows.grains))
    return Promises(rows.not_null, _shortest(keys), _shortest(grains)) if fixed else rows


def conjuncts(condition: exp.Expr | None) -> Iterator[exp.Expr]:
    stack = [condition] if condition else []
    while stack:
        node = stack.pop().unnest()
        if isinstance(node, exp.And):
            stack += [node.right, node.left]
        else:
            yield node


def sources_before(select: exp.Expr, join: exp.Join) -> list[exp.Expr]:
    return [each.this for each in (select.args["from_"], *select.args["joins"][: join.index])]


def _matched(select: exp.Expr, join: exp.Join) -> Iterator[str]:
    """The columns, of either side, that a row of the other side fixes."""
    alias = join.this.alias_or_name
    known = {alias, *(source.alias_or_name for source in sources_before(select, join))}
    where = select.args["where"].this if select.args.get("where") and not join.side else None
    for test in (*conjuncts(join.args.get("on")), *conjuncts(where)):
        if not isinstance(test, exp.EQ) or {c.table for c in test.find_all(exp.Column)} - known:
            continue
        for one, other in ((test.left, test.right), (test.right, test.left)):
            if isinstance(one, exp.Column):
                sides = {column.table == alias for column in other.find_all(exp.Column)}
                if (one.table == alias) not in sides:
                    yield _name(one)


def _name(node: exp.Expr) -> str:
    node = node.unalias().unnest()
    return f"{node.table}.{node.name}".lower() if isinstance(node, exp.Column) else node.sql()


def _selected(select: exp.Select, rows: Promises) -> Promises:
    group = select.args.get("group")
    if group and (group.find(exp.Rollup, exp.Cube, exp.GroupingSets) or group.args.get("totals")):
        return Promises()
    outputs = {item.alias_or_name.lower(): item.unalias().unnest() for item in select.selects}
    names = {_name(value): name for name, value in outputs.items()}
    keys, grains = (
        frozenset(
            frozenset(names[each] for each in key)
            for key in _keys_after(select, before)
            if key <= names.keys()
        )
        for before in (rows.keys, rows.grains)
    )
    uncast = {name: v.this if type(v) is exp.Cast else v for name, v in outputs.items()}
    return Promises(
        frozenset(name for name, value in uncast.items() if _name(value) in rows.not_null),
        keys | grains,
        grains,
    )


def _keys_after(select: exp.Select, before: Iterable[frozenset[str]]) -> Iterator[frozenset[str]]:
    if select.args.get("laterals") or any(map(makes_rows, select.selects)):
        return
    group, distinct = select.args.get("group"), select.args.get("distinct")
    if group or not any(map(aggregates, select.selects)):
        yield from before
    else:
        yield frozenset()
    if group:
        plain = [item for item in select.selects if not aggregates(item)]
        yield frozenset(map(_name, group.expressions or plain))
    if distinct and not distinct.args.get("on"):
        yield frozenset(map(_name, select.selects))
    for test in conjuncts(select.args["qualify"].this if select.args.get("qualify") else None):
        window = test.this if isinstance(test, exp.EQ) and test.right.is_int else None
        if (
            isinstance(window, exp.Window)
            and isinstance(window.this, exp.RowNumber)
            and not window.alias
        ):
            yield frozenset(map(_name, window.args.get("partition_by") or []))
    for item in (each.unalias() for each in select.selects):
        if isinstance(item, exp.Window) and isinstance(item.this, exp.RowNumber) and not item.alias:
            yield frozenset(map(_name, [item, *(item.args.get("partition_by") or [])]))


def makes_rows(item: exp.Expr) -> bool:
    if isinstance(item.unalias(), exp.Column):  # Most are, and a walk is slow.
        return False
    names = (call.name.lower() for call in item.find_all(exp.Anonymous))
    is_called = any(name in SET_RETURNING or _LIKE_A_SET.search(name) for name in names)
    return is_called or bool(item.find(exp.Explode, exp.Unnest, exp.GenerateSeries, exp.Inline))


def aggregates(item: exp.Expr) -> bool:
    if isinstance(item.unalias(), exp.Column):
        return False
    inside = item.walk(prune=lambda node: isinstance(node, exp.Window | exp.Subquery))
    return any(isinstance(node, exp.AggFunc) for node in inside)
