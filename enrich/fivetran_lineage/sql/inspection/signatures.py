"""Hashes of what a query computes. Layout, comments, aliases and pass-through CTEs change none."""

import re
from collections.abc import Callable
from typing import NamedTuple

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.sql.inspection.keys import aggregates, makes_rows
from fivetran_lineage.sql.inspection.qualified import Qualified, inspecting, scopes_of, source_of
from fivetran_lineage.sql.recasts import without_recasts

_NOT_ABOUT_ROWS = ("expressions", "with_", "with", "hint", "alias")
_STAR = "*"
#: dbt compiles the time of each run into some models, to the microsecond.
_OF_THE_RUN = re.compile(r"[\d-]{10}[ T][\d:]{8}\.(?!999|000000)\d{6}\+00:00")


class Signature(NamedTuple):
    #: Of all that decides which rows there are.
    rows: str
    #: By lower-case name. A star that could not be expanded is "*".
    columns: dict[str, str]


def comparable_signatures(
    old: Qualified, new: Qualified, *, sees_recasts: bool = True
) -> tuple[Signature, Signature]:
    was, now = signature(old, True, sees_recasts), signature(new, True, sees_recasts)
    if was.rows == now.rows:
        return was, now
    # A new join shifts the others, and alters no column by that.
    return (
        signature(old, False, sees_recasts)._replace(rows=was.rows),
        signature(new, False, sees_recasts)._replace(rows=now.rows),
    )


def signature(query: Qualified, tells_sources_apart: bool, sees_recasts: bool = True) -> Signature:
    """Two sources of a join may hold the same column, and only their order tells which is meant."""
    with inspecting():
        scopes = scopes_of(query.tree)
        signer = _Signer(query, scopes, tells_sources_apart, sees_recasts)
        for scope in scopes:  # In this order, a long chain of CTEs needs no recursion.
            signer.rows(scope), signer.outputs(scope)
        return Signature(signer.rows(scopes[-1]), signer.outputs(scopes[-1]))


class _Signer:
    def __init__(
        self, query: Qualified, scopes: list[Scope], tells_sources_apart: bool, sees_recasts: bool
    ) -> None:
        self._sees_recasts = sees_recasts
        self._query, self._tells_sources_apart = query, tells_sources_apart
        self._scopes = {id(scope.expression): scope for scope in scopes}
        self._is_recursive = any(w.args.get("recursive") for w in query.tree.find_all(exp.With))
        self._known: dict[tuple[str, int], dict[str, str]] = {}

    def rows(self, scope: Scope) -> str:
        return self._once("rows", scope, lambda: {"": self._rows(scope)}).get("", "")

    def outputs(self, scope: Scope) -> dict[str, str]:
        return self._once("outputs", scope, lambda: self._outputs(scope))

    def _once(self, what: str, scope: Scope, work: Callable[[], dict[str, str]]) -> dict[str, str]:
        key = (what, id(scope.expression))
        if key not in self._known:
            self._known[key] = {}  # What a recursive CTE sees of itself.
            self._known[key] = work()
        return self._known[key]

    def _outputs(self, scope: Scope) -> dict[str, str]:
        node = scope.expression
        if isinstance(node, exp.SetOperation):
            left, right = (
                self.outputs(self._scopes[id(s.unnest())]) for s in (node.left, node.right)
            )
            if node.args.get("by_name") or _STAR in left | right:
                return {
                    n: digest(left.get(n), right.get(n, right.get(_STAR))) for n in left | right
                }
            return {n: digest(left[n], b) for n, b in zip(left, right.values(), strict=True)}
        if not isinstance(node, exp.Select):
            return {_STAR: self._parts(node, scope)}
        outputs: dict[str, str] = {}
        for item in node.selects:
            name, shape = (item.alias_or_name.lower() or _STAR), self._shape(item, scope)
            outputs[name] = digest(outputs[name], shape) if name in outputs else shape
        return outputs

    def _rows(self, scope: Scope) -> str:
        node = scope.expression
        if not isinstance(node, exp.Select | exp.SetOperation):
            return self._parts(node, scope)
        if _is_emptied(node):
            return self._shape(node.args["from_"].this, scope)
        # An inner query's order may feed a list, or a first row.
        is_cut = not scope.is_root or any(
            node.args.get(key) for key in ("limit", "offset", "distinct")
        )
        skipped = (*_NOT_ABOUT_ROWS, *(() if is_cut else ("order",)))
        clauses = {key: value for key, value in node.args.items() if value and key not in skipped}
        if isinstance(node, exp.SetOperation):
            sides = [
                self.rows(self._scopes[id(clauses.pop(s).unnest())]) for s in ("this", "expression")
            ]
            compared = (
                self.outputs(scope) if node.key != "union" or node.args.get("distinct") else {}
            )
            rest = self._shape(clauses, scope)
            return digest(node.key, *sides, rest, *sorted(compared.values()))
        deciding = sorted(
            self._shape(item, scope) for item in node.selects if _decides_rows(item, node)
        )
        is_one_row = not node.args.get("group") and any(map(aggregates, node.selects))
        if len(clauses) == 1 and not deciding and not is_one_row:
            (only,) = clauses.values()
            return self._shape(only.this if isinstance(only, exp.From) else only, scope)
        return digest(self._shape(clauses, scope), is_one_row, *deciding)

    def _shape(self, node: object, scope: Scope) -> str:
        if isinstance(node, list):
            return digest(*(self._shape(each, scope) for each in node))
        if isinstance(node, dict):
            return digest(*(key + self._shape(node[key], scope) for key in sorted(node)))
        if not isinstance(node, exp.Expr):
            return "" if _OF_THE_RUN.fullmatch(str(node)) else str(node)
        node = node if self._sees_recasts else without_recasts(node, keeps_narrowing=True)
        if isinstance(node, exp.Paren | exp.Alias):
            return self._shape(node.this, scope)
        if isinstance(node, exp.Column):
            return self._column(node, scope)
        if isinstance(node, exp.Table | exp.Subquery) and node.alias_or_name in scope.sources:
            extras = {
                k: node.args[k] for k in ("pivots", "sample", "when", "version") if node.args.get(k)
            }
            rows = self._source_rows(scope.sources[node.alias_or_name])
            return digest(rows, self._shape(extras, scope)) if extras else rows
        if (inner := self._scopes.get(id(node))) and inner is not scope:
            return digest(self.rows(inner), *self.outputs(inner).values())
        return self._parts(node, scope)

    def _parts(self, node: exp.Expr, scope: Scope) -> str:
        args = {k: v for k, v in node.args.items() if v and k not in ("alias", "quoted")}
        if isinstance(node, exp.Join) and args.get("kind") in ("INNER", "OUTER"):
            del args["kind"]
        if isinstance(node, exp.UDTF):  # Which name stands for which of its columns.
            args["alias"] = [name.lower() for name in node.alias_column_names]
        if isinstance(node, exp.Anonymous):
            args["this"] = node.name.lower()
        return digest(node.key, self._shape(args, scope))

    def _source_rows(self, source: exp.Table | Scope) -> str:
        if isinstance(source, Scope):
            return self.rows(source)
        table = self._query.table_of(source)
        return self._query.first_names.get((table.id, ""), table.id) if table else source.sql()

    def _column(self, column: exp.Column, scope: Scope) -> str:
        name = column.name.lower()
        if not (found := source_of(column, scope)):
            # A pivot's output, an alias, or a column of an unknown table: it may be any input.
            inputs = [s for _, s in scope.selected_sources.values() if isinstance(s, Scope)]
            own = self.outputs(scope).get(name)
            return own or digest(name, *(sorted(self.outputs(each).values()) for each in inputs))
        home, source = found
        if isinstance(source, Scope):
            outputs = self.outputs(source)
            value = outputs.get(name) or digest(name, *outputs.values())
            # In a recursion, two columns that start alike need not stay so.
            value = digest(value, name) if self._is_recursive else value
        else:
            table = self._query.table_of(source)
            first = self._query.first_names.get((table.id, name), name) if table else name
            value = digest(self._source_rows(source), first)
        aliases = list(home.selected_sources)
        if self._tells_sources_apart and len(aliases) > 1 and column.table in aliases:
            value = digest(aliases.index(column.table), value)
        return value if home is scope else digest("outer", value)


def _is_emptied(query: exp.Expr) -> bool:
    """`dbt build --empty` puts `where false limit 0` on each input."""
    where, limit = query.args.get("where"), query.args.get("limit")
    is_off = where and limit and where.this == exp.false() and limit.text("expression") == "0"
    return bool(is_off and query.args.get("from_"))


def _decides_rows(item: exp.Expr, select: exp.Select) -> bool:
    group = select.args.get("group")
    is_key = bool(group and group.args.get("all")) and not aggregates(item)
    return is_key or bool(select.args.get("distinct")) or makes_rows(item)
