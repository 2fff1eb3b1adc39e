"""The two sides of `is_incremental()`. A manifest has one, and a table holds the rows of both."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple, Self

from fivetran_lineage.dbt.built import with_built_names
from fivetran_lineage.dbt.manifest import Manifest, Node
from fivetran_lineage.dbt.requests import is_refused
from fivetran_lineage.dbt.scrubbing import scrub_beside
from fivetran_lineage.dbt.templates import Templates
from fivetran_lineage.dbt.tracing import ProjectTracer
from fivetran_lineage.graph.disclosures import combined
from fivetran_lineage.graph.ids import column_ids
from fivetran_lineage.graph.roles import VALUE_ROLES, Role
from fivetran_lineage.sql.results import InputColumn, Output, Statement

_TOKEN = re.compile(r"\w+|\S")
UNSEEN = "only one side of its is_incremental() is known"
_UNVOUCHED = "the side of is_incremental() that is not known may leave it readable"


class Sides(NamedTuple):
    table_id: str
    #: A hash of the Jinja and the variables that gave this SQL. Empty if one side may be older.
    definition: str
    first_sql: str
    later_sql: str

    def is_later(self, sql: str) -> bool:
        """Which side some SQL is. It may match neither, after `--empty` or an edit."""
        return _distance(sql, self.later_sql) < _distance(sql, self.first_sql)

    def like(self, sql: str) -> str:
        return self.later_sql if self.is_later(sql) else self.first_sql

    def unlike(self, sql: str) -> str:
        return self.first_sql if self.is_later(sql) else self.later_sql

    def having(self, sql: str) -> Self:
        """With this SQL in place of the side that it is."""
        if self.first_sql == self.later_sql:
            return self._replace(first_sql=sql, later_sql=sql)
        return self._replace(later_sql=sql) if self.is_later(sql) else self._replace(first_sql=sql)


def _distance(one: str, other: str) -> tuple[int, bool]:
    tokens = Counter(_TOKEN.findall(one))
    tokens.subtract(_TOKEN.findall(other))
    return sum(map(abs, tokens.values())), one != other


def reads_itself(node: Node, sql: str) -> bool:
    name = node.raw.get("relation_name")
    return bool(name and re.search(rf"{re.escape(name)}(?![\w$])", sql))


def set_sides(node: Node, sides: Sides | None) -> None:
    """They go with the rest of the node, and so into any hash of the manifest's contents."""
    node.raw["lineage_sides"] = sides


def sides_of(node: Node) -> Sides | None:
    sides = node.raw.get("lineage_sides")
    return sides if isinstance(sides, Sides) else None


def sides_in(manifest: Manifest) -> list[Sides]:
    return list(filter(None, map(sides_of, manifest.users_nodes("model"))))


def scrub_sides(manifest: Manifest, nodes: Iterable[Node]) -> None:
    """Also stored ones: what they hash may be a literal of another model, and the reverse."""
    found = {node: sides for node in nodes if (sides := sides_of(node))}
    scrub_beside(manifest, ((node, sql) for node, sides in found.items() for sql in sides[2:]))
    for node, sides in found.items():
        first, later = (manifest.secrets.hide(node.unique_id, sql) for sql in sides[2:])
        set_sides(node, sides._replace(first_sql=first, later_sql=later))


def trace_other_sides(tracer: ProjectTracer) -> None:
    """Adds to each model's statement what its other side reads, or a gap."""
    manifest, traced = tracer.manifest, tracer.traced_sql()
    two_sided = Templates(manifest).two_sided()
    nodes = {f"other side of {n.id}": n for n in two_sided if n.id in traced}
    requests = {}
    for key, node in nodes.items():
        if sides := sides_of(node):
            requests[key] = node, tracer.request(node, sides.unlike(traced[node.id]))
    others, unknown = tracer.trace_queries(requests), {}
    for key, node in nodes.items():
        id, other, sides = node.id, others.get(key), sides_of(node)
        if other and not is_refused(other):
            other = with_built_names(other, tracer.built[id], requests[key][1].sql)
            tracer.statements[id] = _merged(tracer.statements[id], other)
        if other and is_refused(other):
            unknown[id] = f"{UNSEEN}. On the other, {'; '.join(other.gaps)}"
        elif not sides or not sides.definition:
            unknown[id] = UNSEEN
    hashed = _hashed_columns(tracer) if unknown else set()
    for id, reason in unknown.items():
        statement = tracer.statements[id]
        columns = (
            replace(c, gaps=(*c.gaps, _UNVOUCHED)) if _holds_hash(c, hashed) else c
            for c in statement.columns
        )
        tracer.statements[id] = replace(
            statement, columns=tuple(columns), gaps=(*statement.gaps, reason)
        )


def _merged(one: Statement, other: Statement) -> Statement:
    """The same edges, whichever side comes first."""
    columns = list(one.columns)
    exact = {column.name: place for place, column in reversed(list(enumerate(columns)))}
    lowered = {name.lower(): place for name, place in exact.items()}
    for column in other.columns:
        place = exact.get(column.name, lowered.get(column.name.lower()))
        if place is None:
            columns.append(column)
        else:
            own = columns[place]
            gaps = tuple(dict.fromkeys(own.gaps + column.gaps))
            sides = (own, column)
            is_recast = any(side.is_recast for side in sides) and all(
                side.is_recast or all(source.role == Role.IDENTITY for source in side.sources)
                for side in sides
            )
            sources = _distinct(own.sources, column.sources)
            columns[place] = Output(own.name, sources, gaps, is_recast)
    of_rows = _distinct(one.table_sources, other.table_sources)
    used = {s.column for column in columns for s in column.sources}
    used.update(s.column for s in of_rows if s.role != Role.UNUSED)
    return replace(
        one,
        columns=tuple(columns),
        table_sources=tuple(s for s in of_rows if s.role != Role.UNUSED or s.column not in used),
        tables=tuple(dict.fromkeys(one.tables + other.tables)),
        gaps=tuple(dict.fromkeys(one.gaps + other.gaps)),
        complete=one.complete and other.complete,
        named=tuple(sorted({*one.named, *other.named})),
    )


def _distinct(*sides: Iterable[InputColumn]) -> tuple[InputColumn, ...]:
    """An edge that both sides make in other words is one edge."""
    found: dict[tuple[object, ...], InputColumn] = {}
    for source in sorted((source for side in sides for source in side), key=_order):
        found[source[:3]] = combined(found.get(source[:3], source), source)
    return tuple(sorted(found.values(), key=_order))


def _order(source: InputColumn) -> list[str]:
    """A role from the cache is a plain string, which must sort as a fresh one does."""
    return [str(field) for field in source]


def _hashed_columns(tracer: ProjectTracer) -> set[str]:
    """The ids of the columns that a hash made in some model reaches."""
    outputs = [
        (column_id, output)
        for id, statement in tracer.statements.items()
        for column_id, output in zip(
            column_ids(id, [c.name for c in statement.columns]), statement.columns, strict=True
        )
    ]
    hashed: set[str] = set()
    size = -1
    while size < len(hashed):
        size = len(hashed)
        hashed.update(id for id, output in outputs if _holds_hash(output, hashed))
    return hashed


def _holds_hash(output: Output, hashed: set[str]) -> bool:
    values = (s for s in output.sources if s.role in VALUE_ROLES and not s.counted)
    return any(source.masking or source.column in hashed for source in values)
