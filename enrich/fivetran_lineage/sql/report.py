"""Turns a resolved statement into its result."""

from collections.abc import Iterator
from functools import lru_cache

from fivetran_lineage.graph.disclosures import Disclosure, encoded
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.sql.context import Context
from fivetran_lineage.sql.namespace import Ledger
from fivetran_lineage.sql.results import InputColumn, Output, Statement
from fivetran_lineage.sql.values import (
    COUNTED,
    IDENTITY,
    ROLES,
    WINDOW,
    Relation,
    Rows,
    Shows,
    Site,
    Value,
)

#: Few differ, and one is made for each edge.
_disclosure = lru_cache(maxsize=1_000)(Disclosure)


def refusal(reason: str) -> Statement:
    return Statement(None, (), (), (), (reason,), complete=False)


def report(
    relation: Relation, context: Context, target: str | None = None, temporary: bool = False
) -> Statement:
    columns = relation.columns
    builder = _Builder(context)
    outputs = tuple([builder.output(field.name, field.value) for field in columns.fields])
    builder.add_rows(relation.rows)
    for rest in columns.rests:
        builder.gaps[f"the columns of {rest.label} are not all known"] = None
    tables, named = builder.add_ledger(context.ledger)
    # Behind a star over an unknown table, a named column may well reach the output.
    passing = tuple(f"{rest.table}." for rest in columns.rests if rest.table)
    reached = builder.reached.union(*({c for c, _ in r.value.edges} for r in columns.rests))
    unused = [
        InputColumn(c, Role.UNUSED) for c in named if c not in reached and not c.startswith(passing)
    ]
    return Statement(
        target,
        outputs,
        (*builder.row_sources(), *unused),
        tables,
        tuple(builder.gaps),
        complete=not columns.rests,
        named=named,
        temporary=temporary,
    )


class _Builder:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._texts: dict[int, str] = {id(None): ""}
        self._pending: list[Rows] = []
        self._output_gaps: set[str] = set()
        self.reached: set[str] = set()
        self.deciders: dict[tuple[str, Role], InputColumn] = {}
        self.gaps: dict[str, None] = {}
        #: By input column, each way in which it looks a row up, and the outputs from that row.
        self._lookups: dict[str, dict[Disclosure, list[str]]] = {}

    def _text(self, site: Site) -> str:
        text = self._texts.get(id(site))
        if text is None:
            text = self._texts[id(site)] = self._context.excerpt(site) if site else ""
        return text

    def output(self, name: str, value: Value) -> Output:
        edges = value.edges
        sources = []
        disclosed = None if value.shows is None else self._disclosures(name, value.shows)
        for key in sorted(edges) if len(edges) > 1 else edges:
            if key[1] != IDENTITY and (key[0], IDENTITY) in edges:
                # `conditional` and `window` are for columns whose value does not flow.
                continue
            role, mask, site = edges[key]
            text = "" if site is None else self._text(site)
            how, discloses = (ROLES[role], mask > 0, mask == COUNTED), None
            if disclosed is not None and role != WINDOW:
                discloses = encoded(disclosed.get(key[0], ()), *how)
            sources.append(InputColumn(key[0], *how, text, discloses))
            self.reached.add(key[0])
        if value.rows or value.gaps:
            self._pending += value.rows
            self._output_gaps.update(value.gaps)
        return Output(name, tuple(sources), value.gaps, value.is_recast and bool(sources))

    def _disclosures(self, name: str, shows: Shows) -> dict[str, tuple[Disclosure, ...]]:
        found: dict[str, tuple[Disclosure, ...]] = {}
        for (column, path, tested, key), mask in shows.items():
            disclosure = _disclosure(path, mask > 0, tested, key)
            if key is None:
                found[column] = (*found.get(column, ()), disclosure)
            else:
                self._lookups.setdefault(column, {}).setdefault(disclosure, []).append(name.lower())
        return found

    def row_sources(self) -> Iterator[InputColumn]:
        for (column, role), source in sorted(self.deciders.items()):
            if role in (Role.FILTER, Role.JOIN) and (lookups := self._lookups.get(column)):
                found = (each._replace(outputs=tuple(names)) for each, names in lookups.items())
                source = source._replace(discloses=encoded(tuple(found), role, False, False))
            yield source

    def add_rows(self, root: Rows) -> None:
        stack, seen = [*self._pending, root], set()
        implied = []
        while stack:
            rows = stack.pop()
            if rows not in seen:
                seen.add(rows)
                stack += rows.inputs
                implied += rows.implied
                for value, role, site in rows.deciders:
                    stack += value.rows
                    self._decide(value, role, site, set())
                stack += [inner for value, _, _ in rows.implied for inner in value.rows]
        covered = set(self.reached)
        for value, role, site in implied:
            self._decide(value, role, site, covered)

    def _decide(self, value: Value, role: Role, site: Site, covered: set[str]) -> None:
        for column, _ in value.edges:
            if (column, role) not in self.deciders and column not in covered:
                self.deciders[column, role] = InputColumn(column, role, expression=self._text(site))
                self.reached.add(column)
        for gap in value.gaps:
            self.gaps[gap] = None

    def add_ledger(self, root: Ledger) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Adds the faults that no output shows, and gives the tables and the named columns."""
        tables = []
        named: set[str] = set()
        for item in root.walk():
            if isinstance(item, str):
                tables.append(item)
            else:
                named |= item.named
                self.gaps.update((gap, None) for gap in item.faults if gap not in self._output_gaps)
        return tuple(tables), tuple(sorted(named))
