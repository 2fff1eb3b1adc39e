"""The impact of all that differs between a project and production's state of it.

It is worked out under production's names, and told under those of the project's own target.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fivetran_lineage.analysis.impact.comparison import Side, Tracer
from fivetran_lineage.analysis.impact.merged import Merged, PullRequest
from fivetran_lineage.analysis.impact.mitigations import mitigations
from fivetran_lineage.analysis.impact.model import (
    Affected,
    Change,
    ChangeType,
    Effect,
    Impact,
    NewPii,
)
from fivetran_lineage.analysis.impact.production import Production
from fivetran_lineage.analysis.impact.selector import smallest_selector
from fivetran_lineage.analysis.impact.spread import Spread
from fivetran_lineage.analysis.views import LoadedView
from fivetran_lineage.dbt.artifacts import read_catalog, read_manifest
from fivetran_lineage.dbt.compiling import uncompiled
from fivetran_lineage.dbt.layout import written_for
from fivetran_lineage.dbt.manifest import Manifest, Node
from fivetran_lineage.dbt.relocation import match_by_table, move, renamed, set_sql
from fivetran_lineage.dbt.scrubbing import scrub
from fivetran_lineage.dbt.sides import set_sides
from fivetran_lineage.dbt.templates import Templates
from fivetran_lineage.graph.fingerprint import digest, without_layout
from fivetran_lineage.graph.ids import parent_id, split_column_id
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import Column, ColumnPolicy, Edge, Gap, Graph, Status
from fivetran_lineage.graph.moves import unversioned
from fivetran_lineage.graph.relations import Catalog
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.graph.walk import walk
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.wording import count
from fivetran_lineage.pii import HANDLINGS
from fivetran_lineage.pii.classes import NONE

_LOSSES = (ChangeType.DROP, ChangeType.RENAME)
_WITHOUT_STORE = (
    "Stewards' marks of personal data, Fivetran's hashing, and readers outside this project, such "
    "as dashboards, were not checked."
)


class State(NamedTuple):
    path: Path
    manifest: Manifest
    catalog: Catalog

    @property
    def target(self) -> str | None:
        return written_for(self.manifest) if any(self.manifest.own_nodes("source")) else None


def read_state(state: Path) -> State:
    path = state if state.is_file() else state / "manifest.json"
    if not path.is_file():
        raise InputError(f"There is no {path}. --state names the folder of production's manifest.")
    catalog = path.with_name("catalog.json")
    return State(path, read_manifest(path), read_catalog(catalog) if catalog.is_file() else {})


def complete_state(state: State, production: Production, why_no_store: str | None) -> None:
    """Gives the manifest the SQL that only production's store has."""
    manifest, stored = state.manifest, production.graph.tables
    places = {stored[id].node_id or "": id for id in production.own & stored.keys()}
    tables = manifest.users_nodes("seed", "model", "snapshot")
    elsewhere = {
        node.unique_id: places[node.unique_id]
        for node in tables
        if node.id not in stored and node.unique_id in places
    }
    names: dict[str, str] = {}
    if elsewhere and state.target != production.target:
        # It is the main branch as another target compiled it, perhaps against an empty schema.
        names, templates = move(manifest, elsewhere), Templates(manifest)
        for node in manifest.users_nodes("model", "snapshot"):
            if node.id in production.sql and templates.asks_for_columns(node):
                set_sql(node, None)
    missing = uncompiled(manifest)
    # The store has no SQL for a model that does not parse, and nothing would be learnt from it.
    if lacking := [node for node in missing if node.id not in production.graph.tables]:
        raise InputError(
            f"{state.path} has no compiled SQL for {count(len(lacking), 'model')}, such as "
            f"{lacking[0].name}. Run `dbt compile` on production's target and pass that manifest, "
            "or run `lineage run` there, so that its store has the SQL. "
            f"{why_no_store or 'The store lacks it now.'}"
        )
    for node in missing:
        sql = production.sql.get(node.id)
        set_sql(node, sql and renamed(sql, names))
    if missing or names:
        scrub(state.manifest)
    for node in state.manifest.users_nodes("model"):
        if node.sql and (sides := production.sides.get(node.id)) and sides.definition:
            set_sides(node, sides.having(node.sql))


class Comparison(NamedTuple):
    """Under production's names."""

    impact: Impact
    old: Side
    merged: Merged
    failures: list[Affected]
    #: By production's id, the id that each column would have.
    new_ids: dict[str, str]


def impact_since(
    state: State, pull: PullRequest, production: Production, why_no_store: str | None
) -> Impact:
    found = compare(state, pull, production, why_no_store)
    return _under(found.impact, found.merged.ids_in_ci)


def compare(
    state: State, pull: PullRequest, production: Production, why_no_store: str | None
) -> Comparison:
    tracer = Tracer(pull.cache)
    match_by_table(state.manifest, pull.manifest)
    old = tracer.side(state.manifest, production.catalog() | pull.catalog | state.catalog)
    merged = Merged(pull, old, tracer)
    new, found = merged.side, merged.changes
    project = _with_lost_columns(old, new, found, tracer)
    tracer.save()
    project.edges = list(_as_if_starred(project, merged.outdated))
    gone = _add_tables_that_went(project, old, new)
    graph = production.around(project, old.index.graph)
    view = LoadedView(Index(graph), production.sql | new.sql, new.manifest.dialect)
    changes = _own_changes(view.index, found, merged.followers)
    starts = [c for c in changes if c.type != ChangeType.DROP or c.id in graph.columns]
    for change in (change for change in gone if view.index.all_readers(change.id)):
        starts.append(change)
        changes += [change] * (change not in changes)
    causes = {c: _causes(c, old, new) for c in starts if _table_of(graph, c) in merged.followers}
    carried = list(_carried(view.index, found, changes, merged.followers))
    spread = Spread(view, [*carried, *starts], dict(_untraced(old, new)) | merged.doubts(), causes)
    affected = spread.affected(with_starts=True)
    starts, changes = ([c for c in each if c not in spread.followed] for each in (starts, changes))
    touched = {view.index.table_id_of(change.id) for change in found}
    new_ids = _new_ids(old, new, found)
    unjudged = [f"{_WITHOUT_STORE} {why_no_store}"] * bool(why_no_store) + merged.unjudged()
    impact = Impact(
        changes,
        affected,
        mitigations(view, starts, affected),
        list(_new_pii(old, new, new_ids, affected, production)),
        smallest_selector(new, touched | {each.id for each in affected}),
        [*unjudged, *_orphaned_marks(production, new_ids, old, new)],
    )
    return Comparison(impact, old, merged, spread.failures(), new_ids)


def _table_of(graph: Graph, change: Change) -> str:
    return change.id if change.id in graph.tables else parent_id(change.id)


def _with_lost_columns(old: Side, new: Side, changes: list[Change], tracer: Tracer) -> Graph:
    """The new project, traced as if nothing had been dropped: that shows who still reads it."""
    tables = new.index.graph.tables
    lost = [c.id for c in changes if c.type in _LOSSES and split_column_id(c.id)[0] in tables]
    if not lost:
        return replace(new.index.graph, tables=dict(tables), columns=dict(new.index.graph.columns))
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
    graph = tracer.read(new.manifest, inputs, names).graph
    graph.columns |= former
    graph.gaps = [gap for gap in graph.gaps if gap.subject_id not in former]
    return graph


def _as_if_starred(graph: Graph, outdated: list[Node]) -> Iterator[Edge]:
    """SQL that could not be compiled again names a column only because a macro listed it."""
    typed = {
        node.id: set(re.findall(r"\w+", str(node.raw.get("raw_code")).lower()))
        for node in outdated
        if graph.tables[node.id].column_policy != ColumnPolicy.FILLED
    }
    for edge in graph.edges:
        to, read = graph.columns.get(edge.to_id), graph.columns.get(edge.from_id)
        words = typed.get(to.table_id if to else edge.to_id)
        if read and words is not None and read.name.lower() not in words:
            is_copy = to and read.name.lower() in to.name.lower()
            edge = edge._replace(via_star=True, role=Role.IDENTITY if is_copy else edge.role)
        yield edge


def _add_tables_that_went(graph: Graph, old: Side, new: Side) -> list[Change]:
    """A dashboard, another project or SQL without a `ref` may still read one by its name."""
    kept, changes = {node.id for node in new.nodes.values()}, []
    for key, node in old.nodes.items():
        if node.id not in kept and node.kind != "source" and not node.is_ephemeral:
            graph.tables[node.id] = old.index.graph.tables[node.id]
            for column in old.index.columns_of(node.id):
                graph.columns.setdefault(column.column_id, column)
            now = new.nodes.get(key)
            to = now.id if now and not now.is_ephemeral else None
            changes.append(Change(node.id, ChangeType.RENAME if to else ChangeType.DROP, to))
    return changes


def _own_changes(index: Index, found: list[Change], followers: set[str]) -> list[Change]:
    """A column that a star gains or loses is an effect, and so is one that a macro gains."""
    ids = {each.id for each in found} | {
        f"{split_column_id(each.id)[0]}.{each.to}" for each in found if each.type == "rename"
    }

    def is_passed_on(change: Change) -> bool:
        edges = index.edges_into(change.id) if change.id in index.graph.columns else []
        if change.type not in (*_LOSSES, ChangeType.ADD) or not edges:
            return False
        is_listed = index.table_id_of(change.id) in followers
        # SQL that would still make a lost column has lost it by a star, whatever else names it.
        is_lost = change.type in _LOSSES and all(edge.role == Role.IDENTITY for edge in edges)
        return all((e.via_star or is_listed or is_lost) and e.from_id in ids for e in edges)

    return [change for change in found if not is_passed_on(change)]


def _carried(
    index: Index, found: list[Change], own: list[Change], followers: set[str]
) -> Iterator[Change]:
    """What a star loses in a model that fails, since it names it too. Its readers need edits."""
    listed = {change.id: change for change in own}
    for id in (c.id for c in found if c.type in _LOSSES and c.id not in listed):
        if index.table_id_of(id) in followers or all(e.via_star for e in index.edges_into(id)):
            continue
        behind = walk([id], lambda each: (edge.from_id for edge in index.edges_into(each)))
        cause = next((listed[each] for each in behind if each in listed), None)
        if cause and cause.type in _LOSSES:
            yield cause._replace(id=id)


def _causes(change: Change, old: Side, new: Side) -> list[str]:
    """The columns of which any may have made a macro write other SQL."""
    if change.id not in new.index.graph.tables:
        return [edge.from_id for edge in old.index.edges_into(change.id)]
    inputs = old.index.inputs_of(change.id)
    return [column.column_id for id in inputs for column in old.index.columns_of(id)]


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


def _new_ids(old: Side, new: Side, found: list[Change]) -> dict[str, str]:
    """By production's id, the id that each of the project's columns would have."""
    tables = {was.id: new.nodes[key].id for key, was in old.nodes.items() if key in new.nodes}
    names = {c.id: f"{parent_id(c.id)}.{c.to}" for c in found if c.type == ChangeType.RENAME}

    def after(id: str) -> str:
        return names.get(id := _moved(id, tables), id)

    def lineage(side: Side, table_id: str, place: Callable[[str], str]) -> str:
        index = side.index
        ends = (table_id, *(column.column_id for column in index.columns_of(table_id)))
        hops = (
            (id.removeprefix(table_id), sorted(_hop(e, place) for e in index.edges_into(id)))
            for id in ends
        )
        return digest(*sorted(hops))

    went = {old.nodes[key].id for key in old.nodes.keys() - new.nodes.keys()}
    came = {new.nodes[key].id for key in new.nodes.keys() - old.nodes.keys()}
    heirs = grouped(came, lambda id: lineage(new, id, str))
    while True:  # A renamed model may read another.
        rivals = grouped(went - tables.keys(), lambda id: lineage(old, id, after))
        pairs = {
            a[0]: b[0] for key, a in rivals.items() if len(a) == len(b := heirs.get(key, [])) == 1
        }
        if not pairs:
            return {id: after(id) for id in old.index.graph.columns}
        tables |= pairs


def _hop(edge: Edge, place: Callable[[str], str]) -> str:
    return f"{place(edge.from_id)} {edge.role} {without_layout(edge.expression)}"


def _across_versions(old: Side, new: Side) -> Iterator[tuple[str, str]]:
    versions = grouped(old.nodes, unversioned)
    for key in sorted(new.nodes.keys() - old.nodes.keys()):
        for other in (old.nodes[each].id for each in versions.get(unversioned(key), ())):
            for id, *_ in old.index.columns_of(other):
                yield id, _moved(id, {other: new.nodes[key].id})


def _orphaned_marks(
    production: Production, new_ids: Mapping[str, str], old: Side, new: Side
) -> list[str]:
    """What the project only reads stays where it is, with its marks."""

    def made(side: Side) -> set[str]:
        ids = (n.id for n in side.nodes.values() if n.kind != "source" and not n.is_stub)
        return {column.column_id for id in ids for column in side.columns(id).values()}

    marked = made(old).intersection(id for id, mark in production.marks.items() if mark != NONE)
    kept = made(new) | {node.id for node in new.nodes.values() if not new.knows_columns(node)}
    lost = sorted(id for id in marked if kept.isdisjoint((new_ids[id], parent_id(new_ids[id]))))
    return [
        f"It is not known where the personal data in {id} goes. A steward marked that column, and "
        "no column takes its place. After the merge, `lineage check` fails until the mark is "
        "attached or discarded."
        for id in lost
    ]


def _new_pii(
    old: Side,
    new: Side,
    new_ids: Mapping[str, str],
    affected: list[Affected],
    production: Production,
) -> Iterator[NewPii]:
    before, after = (Index(production.around(s.index.graph, old.index.graph)) for s in (old, new))
    held = {new_ids.get(id, id): pii for id, pii in production.pii(before, {}, ()).items()}
    changed, versions = {each.id for each in affected}, _across_versions(old, new)

    def exposures(index: Index, id: str) -> set[str]:
        return {exposure.table_id for exposure in index.exposures_of(id)}

    broken = {each.id for each in affected if each.effect == Effect.BREAKS}
    for id, pii in sorted(production.pii(after, new_ids, changed, versions).items()):
        was, reached = held.get(id), exposures(after, id)
        is_news = not was or HANDLINGS.index(pii.pii_handling) > HANDLINGS.index(was.pii_handling)
        if was and not is_news:
            reached -= exposures(before, was.column_id)
        origin = after.graph.columns.get(pii.origin_id)
        # A NULL that stands in for a column keeps that column's name.
        is_empty = origin and origin.status == Status.CONSTANT and not origin.declared_pii
        if (is_news or reached) and id not in broken and not is_empty:
            yield NewPii(id, pii.pii_class, pii.pii_handling, sorted(reached))


def _moved(id: str, tables: Mapping[str, str]) -> str:
    """The id of a table or of its column, once the table has another."""
    table = id if id in tables else parent_id(id)
    return tables.get(table, table) + id.removeprefix(table)


def _under(impact: Impact, tables: Mapping[str, str]) -> Impact:
    return replace(
        impact,
        changes=[each._replace(id=_moved(each.id, tables)) for each in impact.changes],
        affected=[
            each._replace(id=_moved(each.id, tables), path=[_moved(id, tables) for id in each.path])
            for each in impact.affected
        ],
        new_pii=[p._replace(column_id=_moved(p.column_id, tables)) for p in impact.new_pii],
    )
