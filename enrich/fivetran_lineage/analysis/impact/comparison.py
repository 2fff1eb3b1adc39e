"""What differs between two states of a dbt project. Nodes match by dbt's ids."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import cached_property, partial
from pathlib import Path

import sqlglot
from sqlglot import exp

from fivetran_lineage.analysis.impact.model import Change, ChangeType
from fivetran_lineage.dbt.manifest import Manifest, Node
from fivetran_lineage.dbt.reader import DbtRead, read_with
from fivetran_lineage.dbt.relocation import is_configured_otherwise
from fivetran_lineage.dbt.requests import request_for
from fivetran_lineage.dbt.templates import Templates
from fivetran_lineage.dbt.trace_cache import TraceCache
from fivetran_lineage.dbt.tracing import ProjectTracer
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Column, Status
from fivetran_lineage.graph.relations import Catalog
from fivetran_lineage.sql.inspection.qualified import (
    Qualified,
    Uninspectable,
    inspecting,
    known_dialect,
    qualified,
)
from fivetran_lineage.sql.inspection.retyping import output_types
from fivetran_lineage.sql.inspection.signatures import Signature, comparable_signatures
from fivetran_lineage.sql.schema import TableSchema
from fivetran_lineage.sql.secrets.looks import hidden_alike

_COMPARES_ROWS = re.compile(r"\b(union|intersect|except|distinct|by all|natural)\b", re.IGNORECASE)
_ABOUT_ROWS = (
    *("unique_key", "strategy", "check_cols", "updated_at", "hard_deletes"),
    *("incremental_strategy", "incremental_predicates", "pre-hook", "post-hook"),
)
_ABOUT_BUILDING = ("materialized", "alias", "contract", "on_schema_change")


class Side:
    """One state of the project."""

    def __init__(self, manifest: Manifest, catalog: Catalog, read: DbtRead) -> None:
        self.manifest, self.catalog, self.sql = manifest, catalog, read.sql
        self.index, self.templates = Index(read.graph), Templates(manifest)
        tables = manifest.users_nodes("source", "seed", "model", "snapshot")
        self.nodes = {node.unique_id: node for node in tables if node.id in read.graph.tables}

    def columns(self, table_id: str) -> dict[str, Column]:
        """Those that it has, and not those that a reader wrongly takes it to have."""
        return {
            column.name.lower(): column
            for column in self.index.columns_of(table_id)
            if column.ordinal or column.status != Status.GAP
        }

    def knows_columns(self, node: Node) -> bool:
        if node.has_sql:
            return node.id in self.sql
        return node.id in self.catalog


class Tracer:
    """Traces states of one project. What they have in common is traced once."""

    def __init__(self, cache: Path | None) -> None:
        self._cache = TraceCache(cache, remembers=True)

    def side(self, manifest: Manifest, catalog: Catalog) -> Side:
        """A model's table may be older than its SQL, so only the SQL says which columns it has."""
        modelled = {node.id for node in manifest.users_nodes("model", "snapshot") if node.sql}
        inputs = {id: relation for id, relation in catalog.items() if id not in modelled}
        return Side(manifest, catalog, self.read(manifest, inputs, {}))

    def read(
        self, manifest: Manifest, catalog: Catalog, former_columns: Mapping[str, Sequence[str]]
    ) -> DbtRead:
        """`former_columns` are shown to the readers of each table as if it still had them."""
        with closing(ProjectTracer(manifest, catalog, self._cache, former_columns)) as tracer:
            return read_with(tracer, {})

    def save(self) -> None:
        self._cache.save()


def differences(old: Side, new: Side) -> Iterator[Change]:
    """Under the new ids, but for what has gone."""
    for unique_id, node in new.nodes.items():
        if unique_id in old.nodes:
            yield from _Pair(old, new, unique_id).changes()
        else:
            yield Change(node.id, ChangeType.ADD)
    for unique_id in sorted(old.nodes.keys() - new.nodes.keys()):
        yield Change(old.nodes[unique_id].id, ChangeType.DROP)


class _Pair:
    def __init__(self, old: Side, new: Side, unique_id: str) -> None:
        self._old, self._new = old, new
        self._was, self._now = old.nodes[unique_id], new.nodes[unique_id]
        self._before, self._after = old.columns(self._was.id), new.columns(self._now.id)

    def changes(self) -> Iterator[Change]:
        id, was, now = self._now.id, self._was, self._now
        if any(is_configured_otherwise(was, now, key) for key in _ABOUT_BUILDING):
            yield Change(id, ChangeType.CONFIG)
        has_other_rules = any(is_configured_otherwise(was, now, key) for key in _ABOUT_ROWS)
        is_edited, signatures = self._is_edited() or self._has_reshaped_input(), None
        if is_edited and now.has_sql:
            with suppress(Uninspectable):
                signatures = comparable_signatures(*self._queries)
        if has_other_rules or (is_edited and not (signatures and _has_same_rows(*signatures))):
            yield Change(id, ChangeType.VALUES)
        if self._old.knows_columns(was) and self._new.knows_columns(now):
            yield from self._added_and_dropped(signatures)
            yield from self._altered(*signatures) if signatures else self._retyped_in_catalog()

    def _is_edited(self) -> bool:
        was, now = self._was, self._now
        if not now.has_sql:
            return any(was.raw.get(key) != now.raw.get(key) for key in ("checksum", "identifier"))
        if not was.sql or not now.sql:
            return self._old.templates.code_of(was) != self._new.templates.code_of(now)
        before, after = self._sql
        return _with_node_ids(self._old, was, before) != _with_node_ids(self._new, now, after)

    @cached_property
    def _sql(self) -> tuple[str, str]:
        """SQL from the store has lost its secrets, which are then taken to be the same."""
        after = _own_sql(self._new, self._now)
        return hidden_alike(_own_sql(self._old, self._was), after), after

    def _has_reshaped_input(self) -> bool:
        """Through a star, a new column or a new order can alter a union or a DISTINCT."""
        if not self._was.sql or not _COMPARES_ROWS.search(self._now.sql or ""):
            return False
        parents = self._new.manifest.parents_of(self._now)
        return any(
            list(was) != list(now) for was, now in (self._shapes(p.unique_id) for p in parents)
        )

    def _shapes(self, unique_id: str) -> tuple[dict[str, Column], dict[str, Column]]:
        """A table's columns on each side. Those that it has lost are judged elsewhere, and stay."""
        sides = [side for side in (self._old, self._new) if unique_id in side.nodes]
        found = [_typed(side, side.nodes[unique_id]) for side in sides] or [{}]
        was, now = found[0], found[-1]
        if not all(side.knows_columns(side.nodes[unique_id]) for side in sides):
            return was | now, was | now
        names = list(now)
        for position, name in enumerate(was):
            if name not in now:
                names.insert(position, name)
        return was, {name: was.get(name) or now[name] for name in names}

    @cached_property
    def _queries(self) -> list[Qualified]:
        sides = ((self._old, self._was), (self._new, self._now))
        return [
            qualified(
                _without_ephemerals(sql, side),
                side.manifest.dialect,
                partial(self._input, side, node),
            )
            for (side, node), sql in zip(sides, self._sql, strict=True)
        ]

    def _input(self, side: Side, reader: Node, id: str) -> TableSchema | None:
        ephemerals = {
            f"__dbt__cte__{p.identifier}".lower(): p.id for p in side.manifest.parents_of(reader)
        }
        table = side.index.graph.tables.get(ephemerals.get(id, id))
        if not table:
            return None
        if not table.node_id:
            return TableSchema(id, tuple(side.columns(id)))
        columns = self._shapes(table.node_id)[side is self._new]
        types = tuple(column.data_type or "" for column in columns.values())
        return TableSchema(table.node_id, tuple(columns), types=types)

    def _added_and_dropped(
        self, signatures: tuple[Signature, Signature] | None
    ) -> Iterator[Change]:
        was, now = (each.columns for each in signatures) if signatures else ({}, {})
        added = [name for name in self._after if name not in self._before]
        for name in (name for name in self._before if name not in self._after):
            id = self._now.id + self._before[name].column_id.removeprefix(self._was.id)
            to = next((new for new in added if name in was and now.get(new) == was[name]), None)
            added = [each for each in added if each != to]
            yield Change(id, ChangeType.RENAME if to else ChangeType.DROP, to)
        yield from (Change(self._after[name].column_id, ChangeType.ADD) for name in added)

    def _altered(self, was: Signature, now: Signature) -> Iterator[Change]:
        names = [
            n for n in self._after if n in self._before and was.columns.get(n) != now.columns.get(n)
        ]
        before, after = map(output_types, self._queries) if names else ({}, {})
        for name in names:
            new_type = after.get(name) if after.get(name) != before.get(name) else None
            kind = ChangeType.RETYPE if new_type else ChangeType.VALUES
            yield Change(self._after[name].column_id, kind, new_type)

    def _retyped_in_catalog(self) -> Iterator[Change]:
        for name, column in self._after.items() if not self._now.has_sql else ():
            was = self._before[name].data_type if name in self._before else None
            if was and column.data_type and was != column.data_type:
                yield Change(column.column_id, ChangeType.RETYPE, column.data_type)


def _has_same_rows(was: Signature, now: Signature) -> bool:
    """What is behind a star that could not be expanded counts as part of the rows."""
    return (was.rows, was.columns.get("*")) == (now.rows, now.columns.get("*"))


def _typed(side: Side, node: Node) -> dict[str, Column]:
    built = side.catalog[node.id].columns_by_id() if node.id in side.catalog else {}
    return {
        name: column._replace(data_type=built[column[0]].data_type)
        if column[0] in built
        else column
        for name, column in side.columns(node.id).items()
    }


def _own_sql(side: Side, node: Node) -> str:
    """Without the ephemeral models that dbt put into it, whose edits are their own.

    It keeps its secrets, since a new salt changes every hash. So it is only compared, never shown.
    """
    return request_for(side.manifest, node, node.compiled or "", side.sql).sql


def _without_ephemerals(sql: str, side: Side) -> exp.Expr:
    """Their CTEs are emptied, so each is looked up as a table is."""
    with inspecting():
        tree = sqlglot.parse_one(sql, read=known_dialect(side.manifest.dialect))
        for cte in list(tree.find_all(exp.CTE)):
            if cte.alias.lower().startswith("__dbt__cte__") and cte.this.sql() == "SELECT 1":
                holder = cte.parent
                (holder if holder and len(holder.expressions) == 1 else cte).pop()
        return tree


def _with_node_ids(side: Side, node: Node, sql: str) -> str:
    for parent in side.manifest.parents_of(node):
        sql = sql.replace(parent.raw.get("relation_name") or parent.unique_id, parent.unique_id)
    return sql
