"""Keeps `apply` and `publish` from sending a text that the manifest has outdated since the sync."""

from dataclasses import replace

from fivetran_lineage.analysis.texts.narratives import narratives
from fivetran_lineage.analysis.texts.subjects import Subject
from fivetran_lineage.dbt.compiling import uncompiled
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.inheritance import InheritedText
from fivetran_lineage.graph.model import BUILT_BY_DBT, Column, Graph, Kind, Table
from fivetran_lineage.graph.moves import Renaming
from fivetran_lineage.graph.parts import joined, parts_of
from fivetran_lineage.pii.leftovers import Leftover
from fivetran_lineage.pipeline.apply.comments import adopt_comments
from fivetran_lineage.pipeline.apply.dbt_yaml.ours import outdated, withdraw, written_to_yaml
from fivetran_lineage.pipeline.derive.frontier import baselines
from fivetran_lineage.pipeline.derive.personal_data import find_personal_data
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.pipeline.derive.tables import derive_all
from fivetran_lineage.pipeline.sync.clearing import is_unsearched
from fivetran_lineage.pipeline.sync.dbt import DbtSync, compile_what_is_missing
from fivetran_lineage.pipeline.sync.incremental_models import recall_sides
from fivetran_lineage.pipeline.sync.moves import MoveFinder
from fivetran_lineage.pipeline.sync.revisions import carry_first_ids, carry_revisions, revise
from fivetran_lineage.store.graph import last_sync
from fivetran_lineage.store.hashes import Hashes
from fivetran_lineage.store.history import History, Key
from fivetran_lineage.store.projects import Projects
from fivetran_lineage.workspace.synced import synced_graph
from fivetran_lineage.workspace.unbuilt import uninformed
from fivetran_lineage.workspace.workspace import Workspace


def is_behind(workspace: Workspace) -> bool:
    """Whether the project's nodes may differ from those of the last sync."""
    store = workspace.store
    if not last_sync(store):
        return False
    if uncompiled(workspace.manifest) or uninformed(workspace):
        return True
    if recall_sides(workspace) or is_unsearched(store):
        return True
    return bool(DbtSync(workspace, Projects(store, workspace.project_name)).changed())


def outdated_texts(workspace: Workspace, warnings: list[str]) -> set[Key]:
    """Those that a sync would make stale. It is for a dry run, and so changes nothing."""
    compiled_by_us = compile_what_is_missing(workspace, warnings)
    store, dialect = workspace.store, workspace.manifest.dialect
    projects = Projects(store, workspace.project_name)
    dbt, stored = DbtSync(workspace, projects, compiled_by_us), synced_graph(store)
    graph = _over(stored, dbt.read_all().graph, projects.of_others())
    finder = MoveFinder(store, *dbt.first_builds())
    finder.add(parts_of(stored), parts_of(graph))
    moves = finder.find(dialect)
    dbt.follow(moves)
    carry_first_ids(stored, graph)
    carry_revisions(earlier := moves.of_graph(stored), graph)
    moves.stamp(graph)
    renaming = Renaming(Index(graph), moves)
    edits = dbt.take_edits(graph.tables, Hashes(store))
    same = revise(earlier, graph, *edits, renaming, dialect).same_meaning
    subjects: list[Table | Column] = [*earlier.tables.values(), *earlier.columns.values()]
    first = {each[0]: each.revision or "" for each in subjects} | moves.by_new_id(baselines(store))
    former = StoredGraph(store).meanings(same, earlier.edges, moves)
    history = History.read(store)
    lineage = derive_all(graph, history, first, former).lineage
    bare = replace(graph, tables=dict(graph.tables), columns=dict(graph.columns))
    if ours := withdraw(bare, written_to_yaml(store)):
        withdraw(graph, outdated(ours, bare, bare.columns, dict(lineage), history))
    deriver = derive_all(graph, history, first)
    fingerprints = {id: each.fingerprint for id, each in deriver.lineage.items()}
    leftovers, confined = store.read("leftovers", Leftover), history.confined_marks(store)
    pii, _ = find_personal_data(graph, history, fingerprints, leftovers, confined=confined)
    wanted, inheritors = narratives(deriver.index, pii, fingerprints, history)
    wanted += [subject for id in graph.tables for subject in deriver.subjects(id)]
    inheritors += [inheritor for id in graph.tables for inheritor in deriver.inheritors(id)]
    after = _hashes(wanted, inheritors)
    before = _hashes(store.read("subjects", Subject), store.read("inherited_texts", InheritedText))
    return {key for key, lineage_hash in before.items() if after.get(key) != lineage_hash}


def _hashes(subjects: list[Subject], inheritors: list[InheritedText]) -> dict[Key, str]:
    own = {subject[:2]: subject.lineage_hash for subject in subjects}
    return own | {(id, kind): f"{head} {own.get((head, kind))}" for id, kind, head in inheritors}


def _over(stored: Graph, fresh: Graph, of_others: set[str]) -> Graph:
    """The project's models and exposures as they are now, among all else as it was synced."""
    kinds = (*BUILT_BY_DBT, Kind.EXPOSURE)
    tables = (*stored.tables.values(), *fresh.tables.values())
    ours = {table.table_id for table in tables if table.kind in kinds and table.node_id} - of_others
    old, new = parts_of(stored), parts_of(fresh)
    parts = {id: part for id, part in (new | old).items() if id not in ours}
    for id in ours & new.keys():
        parts[id] = new[id]
        by_others = (e for e in old.get(id, Graph()).edges if e.evidence != "sql")
        new[id].edges += [e for e in by_others if e.to_id in fresh.columns or e.to_id == id]
    graph = joined(parts.values())
    for id in {edge.from_id for edge in graph.edges} - graph.tables.keys() - graph.columns.keys():
        if id in fresh.columns:
            graph.columns[id] = fresh.columns[id]
    graph.edges = [
        e for e in graph.edges if e.from_id in graph.columns or e.from_id in graph.tables
    ]
    described: list[Table | Column] = [*stored.tables.values(), *stored.columns.values()]
    adopt_comments(graph, {s[0]: s.description or "" for s in described if s.is_from_comment})
    for id in graph.columns.keys() & fresh.columns.keys():  # A source's YAML may have changed too.
        if (said := fresh.columns[id].description) and graph.columns[id].table_id not in of_others:
            graph.columns[id] = graph.columns[id]._replace(description=said)
    return graph
