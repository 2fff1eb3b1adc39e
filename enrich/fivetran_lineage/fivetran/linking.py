"""Joins Fivetran's edges to the dbt graph, with a gap for each source and column that has none."""

from fivetran_lineage.fivetran.handling import EXPOSURE, by_landed_column, landed_handling
from fivetran_lineage.fivetran.naming import is_system_column
from fivetran_lineage.fivetran.places import AMBIGUOUS, landed_name
from fivetran_lineage.fivetran.records import Landing, State
from fivetran_lineage.graph.ids import table_id
from fivetran_lineage.graph.model import Column, Dependency, Edge, Gap, Graph, Kind, Status, Table
from fivetran_lineage.graph.relations import Catalog
from fivetran_lineage.graph.roles import Role

_NO_LINEAGE = "no Fivetran connection is known to write this table"
_NOT_IN_WAREHOUSE = "the table is not in the warehouse"
_NO_SOURCE = "Fivetran records no source for this column"
_UNDECIDED = (
    "several Fivetran destinations or dbt sources have a table of this name; "
    "set the var fivetran_destination_databases"
)
#: No value arrives any more, so the edge is history. A blocked column keeps its edge, because
#: that is how its old values are known to be personal data.
ENDED: dict[str, str] = {
    State.DROPPED: "it was dropped at the source, so new rows hold NULL",
    State.DISABLED: "Fivetran no longer syncs its table",
}
#: The reasons of the gaps that `add_fivetran` gives to a source, and to a column of a matched one.
TABLE_REASONS = (_NO_LINEAGE, _NOT_IN_WAREHOUSE, _UNDECIDED)
COLUMN_REASONS = (_NO_SOURCE, *ENDED.values())


def add_fivetran(graph: Graph, landings: list[Landing], catalog: Catalog) -> None:
    """On a part of the graph, it is right for each table whose landings are all given.

    An upstream table also needs those of the tables that it lands in that dbt declares or reads.
    """
    ended: dict[str, str] = {}
    known = {landing.to_table_id for landing in landings if landing.to_table_id}
    for id in sorted(known):
        if id in catalog and id not in graph.tables:
            _add_landed_table(graph, id, catalog)
    writers = by_landed_column(landings)
    shown = (landing for landing in landings if not landing.is_superseded)
    for landing in sorted(shown, key=lambda each: (str(each.from_id), str(each.to_id))):
        if landing.from_id and landing.to_id and landing.to_id in graph.columns:
            if landing.state in ENDED:
                ended[landing.to_id] = ENDED[landing.state]
            else:
                _link(graph, landing, landing.from_id, landing.to_id, writers[landing.to_id])
    graph.edges[:] = dict.fromkeys(graph.edges)
    graph.dependencies[:] = dict.fromkeys(graph.dependencies)
    sources = {id for id, table in graph.tables.items() if table.kind == Kind.SOURCE}
    unmatched = _why_unmatched(sources - known, landings, catalog)
    _account_for_every_column(graph, unmatched, ended, known)


def _add_landed_table(graph: Graph, id: str, catalog: Catalog) -> None:
    graph.tables[id] = Table(id, Kind.LANDED, catalog[id].name)
    for ordinal, (column_id, built) in enumerate(catalog[id].columns_by_id().items(), 1):
        column = Column(column_id, id, built.name, ordinal, Status.ORIGIN, built.data_type)
        graph.columns[column_id] = column


def _link(graph: Graph, landing: Landing, from_id: str, to_id: str, writers: list[Landing]) -> None:
    handling = landed_handling(writers)
    upstream = from_id.rpartition("/")[0]
    graph.tables[upstream] = Table(
        upstream,
        Kind.UPSTREAM,
        str(landing.source_table),
        source_system=landing.source_system,
        connection_name=landing.connection_name,
    )
    # A source column can land in several places. It has the most exposed of their handlings.
    elsewhere = graph.columns[from_id].pii_handling if from_id in graph.columns else None
    graph.columns[from_id] = Column(
        from_id,
        upstream,
        str(landing.source_column),
        0,
        Status.ORIGIN,
        landing.source_type,
        pii_handling=max(handling, elsewhere or handling, key=EXPOSURE.index),
    )
    hashes = any(x.from_id == from_id and x.pii_handling == "hashed" for x in writers)
    role = Role.TRANSFORMATION if hashes else Role.IDENTITY
    masks = hashes and handling == "hashed"
    graph.edges.append(
        Edge(from_id, to_id, role, masks, evidence=landing.evidence, confidence=landing.confidence)
    )
    landed = graph.columns[to_id]
    graph.dependencies.append(Dependency(upstream, landed.table_id))
    status = Status.TRACED if landed.status == Status.ORIGIN else landed.status
    graph.columns[to_id] = landed._replace(status=status, pii_handling=handling)


def _why_unmatched(sources: set[str], landings: list[Landing], catalog: Catalog) -> dict[str, str]:
    undecided = {landed_name(each) for each in landings if each.link_status == AMBIGUOUS}

    def reason(id: str) -> str:
        if id not in catalog:
            return _NOT_IN_WAREHOUSE
        is_undecided = table_id(catalog[id].schema, catalog[id].name) in undecided
        return _UNDECIDED if is_undecided else _NO_LINEAGE

    return {id: reason(id) for id in sorted(sources)}


def _account_for_every_column(
    graph: Graph, unmatched: dict[str, str], ended: dict[str, str], landed: set[str]
) -> None:
    for id, column in graph.columns.items():
        kind = graph.tables[column.table_id].kind
        is_read_by_name = kind == Kind.EXTERNAL and column.table_id in landed
        is_fivetrans = kind in (Kind.SOURCE, Kind.LANDED) or is_read_by_name
        if not is_fivetrans or column.status == Status.TRACED:
            continue
        if is_system_column(column.name):
            graph.columns[id] = column._replace(status=Status.CONSTANT)
            continue
        reason = unmatched.get(column.table_id) or ended.get(id, _NO_SOURCE)
        graph.columns[id] = column._replace(status=Status.GAP)
        graph.gaps.append(Gap(id, reason))
    graph.gaps += map(Gap._make, unmatched.items())
