"""The impact of all that differs between a project and an earlier state of it."""

from collections.abc import Iterator
from pathlib import Path

from fivetran_lineage.analysis.impact.comparison import Side, differences
from fivetran_lineage.analysis.impact.mitigations import mitigations
from fivetran_lineage.analysis.impact.model import (
    Change,
    ChangeType,
    Impact,
    NewPii,
)
from fivetran_lineage.analysis.impact.selector import smallest_selector
from fivetran_lineage.analysis.impact.spread import Spread
from fivetran_lineage.analysis.views import LoadedView
from fivetran_lineage.dbt.artifacts import read_catalog, read_manifest
from fivetran_lineage.dbt.manifest import Manifest
from fivetran_lineage.dbt.reader import read_project
from fivetran_lineage.graph.ids import split_column_id
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import Column, Gap, Kind, Status
from fivetran_lineage.graph.relations import Catalog
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.pii import HANDLINGS, find_pii

_LOSSES = (ChangeType.DROP, ChangeType.RENAME)


def impact_since(state: Path, manifest: Manifest, catalog: Catalog, cache: Path | None) -> Impact:
    old_manifest, old_catalog = _read_state(state)
    catalog, old_catalog = old_catalog | catalog, catalog | old_catalog
    old, new = _side(old_manifest, old_catalog, None), _side(manifest, catalog, cache)
    found = list(differences(old, new))
    view = _with_lost_columns(old, new, found, cache)
    graph = view.outline
    changes = [change for change in found if not _is_passed_on(view.index, change, found)]
    known = [
        change for change in changes if change.id in graph.columns or change.id in graph.tables
    ]
    affected = Spread(view, known, dict(_untraced(old, new))).affected(with_starts=True)
    touched = {view.index.table_id_of(change.id) for change in found}
    return Impact(
        changes,
        affected,
        mitigations(view, known, affected),
        list(_new_pii(old, new)),
        smallest_selector(new, touched | {each.id for each in affected}),
    )


def _read_state(state: Path) -> tuple[Manifest, Catalog]:
    path = state if state.is_file() else state / "manifest.json"
    if not path.is_file():
        raise InputError(f"There is no {path}. --state names the folder of production's manifest.")
    catalog = path.with_name("catalog.json")
    return read_manifest(path), read_catalog(catalog) if catalog.is_file() else {}


def _side(manifest: Manifest, catalog: Catalog, cache: Path | None) -> Side:
    """A model's table may be older than its SQL, so only the SQL says which columns it has."""
    modelled = {node.id for node in manifest.users_nodes("model", "snapshot") if node.sql}
    inputs = {id: relation for id, relation in catalog.items() if id not in modelled}
    return Side(manifest, catalog, read_project(manifest, inputs, cache))


def _with_lost_columns(
    old: Side, new: Side, changes: list[Change], cache: Path | None
) -> LoadedView:
    """The new project, traced as if nothing had been dropped: that shows who still reads it."""
    tables = new.index.graph.tables
    lost = [c.id for c in changes if c.type in _LOSSES and split_column_id(c.id)[0] in tables]
    if not lost:
        return LoadedView(new.index, new.sql, new.manifest.dialect)
    was = {new.nodes[key].id: node.id for key, node in old.nodes.items() if key in new.nodes}
    former: dict[str, Column] = {}
    for id in lost:
        table = split_column_id(id)[0]
        column = old.index.graph.columns[was[table] + id.removeprefix(table)]
        built = old.catalog[was[table]].columns_by_id() if was[table] in old.catalog else {}
        data_type = built[column[0]].data_type if column[0] in built else column.data_type
        former[id] = Column(id, table, column.name, column.ordinal, Status.ORIGIN, data_type)
    by_table = grouped(former.values(), lambda column: column.table_id)
    names = {table: [column.name for column in columns] for table, columns in by_table.items()}
    inputs = {id: r for id, r in new.catalog.items() if id not in new.sql}
    for table in (inputs.keys() & names.keys()) - new.sql.keys():
        gone = tuple(c for c in old.catalog[was[table]].columns if c.name in names[table])
        inputs[table] = inputs[table]._replace(columns=inputs[table].columns + gone)
    graph, sql = read_project(new.manifest, inputs, cache, former_columns=names)
    graph.columns |= former
    graph.gaps = [gap for gap in graph.gaps if gap.subject_id not in former]
    return LoadedView(Index(graph), sql, new.manifest.dialect)


def _is_passed_on(index: Index, change: Change, changes: list[Change]) -> bool:
    """A column that a star gains or loses is an effect, and no change of its own."""
    edges = index.edges_into(change.id) if change.id in index.graph.columns else []
    if change.type not in (*_LOSSES, ChangeType.ADD) or not edges:
        return False
    ids = {each.id for each in changes} | {
        f"{split_column_id(each.id)[0]}.{each.to}" for each in changes if each.type == "rename"
    }
    return all(edge.via_star and edge.from_id in ids for edge in edges)


def _untraced(old: Side, new: Side) -> Iterator[tuple[str, str]]:
    """SQL that has a new gap may not run at all, as when it names a column that is not there."""
    for key, node in new.nodes.items():
        gaps = _own(new.index.gaps_within(node.id), new) if node.has_sql else []
        before = old.index.gaps_within(old.nodes[key].id) if key in old.nodes else []
        if gaps and not _own(before, old):
            yield node.id, f"it has a new gap: {gaps[0]}"


def _own(gaps: list[Gap], side: Side) -> list[str]:
    columns = side.index.graph.columns
    return [why for id, why in gaps if id not in columns or columns[id].ordinal]


def _new_pii(old: Side, new: Side) -> Iterator[NewPii]:
    def key(side: Side, id: str) -> tuple[str, str]:
        table = side.index.table_of(id)
        return table.node_id or table.table_id, side.index.graph.columns[id].name.lower()

    def exposures(side: Side, id: str) -> set[str]:
        readers = side.index.readers_of(side.index.table_id_of(id), Kind.EXPOSURE)
        return {exposure.table_id for exposure in readers}

    before = {key(old, id): pii for id, pii in find_pii(old.index).items()}
    for id, pii in sorted(find_pii(new.index).items()):
        was, reached = before.get(key(new, id)), exposures(new, id)
        is_news = not was or HANDLINGS.index(pii.pii_handling) > HANDLINGS.index(was.pii_handling)
        if was and not is_news:
            reached -= exposures(old, was.column_id)
        if is_news or reached:
            yield NewPii(id, pii.pii_class, pii.pii_handling, sorted(reached))
