"""The graph of a target that is not production. Where it reads production's tables, so do we."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace

from fivetran_lineage.analysis.views import LoadedView, StoredView, View
from fivetran_lineage.graph.ids import parent_id
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import BUILT_BY_DBT, Column, Gap, Graph, Kind
from fivetran_lineage.graph.walk import walk
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.store.graph import NO_LINEAGE
from fivetran_lineage.workspace.production import (
    ProductionUnavailable,
    is_production,
    open_production,
)
from fivetran_lineage.workspace.workspace import Workspace

_DEFERRED = "dbt deferred it to another target, whose SQL for it may differ from this one's."


def view_of(workspace: Workspace) -> View:
    """Slim CI builds no store, so there the manifest is traced."""
    layout = workspace.layout
    try:
        return _Deferring(StoredView(workspace.store, workspace.target.type), workspace, True)
    except InputError as error:
        listed = workspace.warehouse.catalog([layout.database], [layout.schema])
        if (listed and str(error) != NO_LINEAGE) or not _has_production(workspace):
            raise
    return _Deferring(_traced(workspace), workspace, has_sources=False)


def _has_production(workspace: Workspace) -> bool:
    with suppress(ProductionUnavailable), open_production(workspace):
        return not is_production(workspace)
    return False


def _traced(workspace: Workspace) -> View:
    from fivetran_lineage.dbt.reader import read_project
    from fivetran_lineage.dbt.trace_cache import FILE_NAME
    from fivetran_lineage.workspace.unbuilt import complete_sql

    complete_sql(workspace)
    manifest = workspace.manifest
    nodes = manifest.users_nodes("source", "seed", "model", "snapshot")
    catalog = workspace.warehouse.catalog(sorted({node.database for node in nodes}))
    graph, sql = read_project(manifest, catalog, workspace.project.target_dir / FILE_NAME)
    return LoadedView(Index(graph), sql, manifest.dialect)


class _Deferring(View):
    def __init__(self, own: View, workspace: Workspace, has_sources: bool) -> None:
        """Without `has_sources`, only production knows what writes to dbt's sources."""
        self._own, self._workspace, self._has_sources = own, workspace, has_sources
        self.dialect = own.dialect

    @property
    def outline(self) -> Graph:  # type: ignore[override]
        return self._own.outline

    def _columns_ending_in(self, ending: str) -> Iterable[Column]:
        return self._own._columns_ending_in(ending)

    def columns_of(self, table_id: str) -> list[Column]:
        return self._own.columns_of(table_id)

    def sql_of(self, table_id: str) -> str | None:
        return self._own.sql_of(table_id)

    def around(self, column_ids: Collection[str], down: bool) -> Index:
        own = self._own.around(column_ids, down)
        if down:
            return own

        def inputs(id: str) -> list[str]:
            return [] if self._may_be_theirs(own, id) else [e.from_id for e in own.edges_into(id)]

        ends = [id for id in walk(column_ids, inputs) if self._may_be_theirs(own, id)]
        if not ends or is_production(self._workspace):
            return own
        try:
            with open_production(self._workspace) as store:
                theirs = StoredView(store, self.dialect)
                places = {id: _in(theirs.outline, own, id) for id in ends}
                return _joined(own, theirs.around(places.values(), False), places)
        except ProductionUnavailable as error:
            tables = {own.table_id_of(id) for id in ends if _is_deferred(own, id)}
            gaps = [Gap(id, f"{_DEFERRED} {error}") for id in sorted(tables)]
            return Index(replace(own.graph, gaps=own.graph.gaps + gaps))

    def _may_be_theirs(self, index: Index, id: str) -> bool:
        if id not in index.graph.columns:
            return False
        table = index.table_of(id)
        # Another project may build a source that nothing here is known to write.
        is_unfed = not self._has_sources or not index.edges_into(id)
        return table.is_foreign or (table.kind == Kind.SOURCE and is_unfed)


def _is_deferred(index: Index, id: str) -> bool:
    """Another project's model is foreign too, and has a gap of its own."""
    table = index.table_of(id)
    return table.kind in BUILT_BY_DBT and not index.gaps_of(table.table_id)


def _in(production: Graph, own: Index, id: str) -> str:
    """A source has another id there if it is in the target's own database."""
    table = own.table_of(id)
    if table.table_id in production.tables or table.kind != Kind.SOURCE:
        return id
    same = (each for each in production.tables.values() if each.node_id == table.node_id)
    return next(same, table).table_id + id.removeprefix(table.table_id)


def _joined(own: Index, theirs: Index, places: dict[str, str]) -> Index:
    """Production's account replaces this target's, for all that leads to those columns."""
    known = {id: there for id, there in places.items() if there in theirs.graph.columns}
    here = {there: id for id, there in known.items()}
    reached = set(walk(here, lambda id: (edge.from_id for edge in theirs.edges_into(id))))
    columns = {id: theirs.graph.columns[id] for id in reached & theirs.graph.columns.keys()}
    for there, id in here.items():
        columns[id] = columns.pop(there)._replace(column_id=id, table_id=parent_id(id))
    replaced = {*columns, *(column.table_id for column in columns.values())}
    edges = [e._replace(to_id=here.get(id, id)) for id in reached for e in theirs.edges_into(id)]
    gaps = [g._replace(subject_id=here.get(g[0], g[0])) for g in theirs.graph.gaps]
    return Index(
        Graph(
            theirs.graph.tables | own.graph.tables,
            own.graph.columns | columns,
            [edge for edge in own.graph.edges if edge.to_id not in columns] + edges,
            own.graph.dependencies,
            [gap for gap in own.graph.gaps if gap.subject_id not in replaced]
            + [gap for gap in gaps if gap.subject_id in replaced],
        )
    )
