"""Keeps `apply` and `publish` from sending a text that the manifest has outdated since the sync."""

from fivetran_lineage.dbt.compiling import uncompiled
from fivetran_lineage.graph.model import BUILT_BY_DBT, Column, Dependency, Graph, Kind, Table
from fivetran_lineage.pipeline.apply.comments import adopt_comments
from fivetran_lineage.pipeline.apply.dbt_yaml.ours import drop_outdated
from fivetran_lineage.pipeline.derived import derive
from fivetran_lineage.pipeline.sync.clearing import holds_known_secret, is_unsearched
from fivetran_lineage.pipeline.sync.dbt import (
    compile_what_is_missing,
    edits_since_sync,
    lost_sources,
    read_dbt,
)
from fivetran_lineage.pipeline.sync.incremental_models import recall_sides
from fivetran_lineage.store.graph import last_sync
from fivetran_lineage.store.history import Key
from fivetran_lineage.workspace.synced import read_sql, synced_graph
from fivetran_lineage.workspace.workspace import Workspace


def is_behind(workspace: Workspace) -> bool:
    """Whether the manifest's models or exposures may differ from those of the last sync."""
    manifest, store = workspace.manifest, workspace.store
    if not last_sync(store):
        return False
    if uncompiled(manifest) or recall_sides(workspace):
        return True
    if is_unsearched(store) or holds_known_secret(workspace):
        return True
    nodes = list(manifest.users_nodes("model", "snapshot", "exposure"))
    kinds = ", ".join(f"'{kind}'" for kind in (*BUILT_BY_DBT, Kind.EXPOSURE))
    tables = store.read("graph_tables", Table, f"node_id is not null and kind in ({kinds})")
    exposures = {node.id: node for node in nodes if node.kind == "exposure"}
    reads = {(p.id, id) for id, node in exposures.items() for p in manifest.parents_of(node)}
    conditions = store.warehouse.among("to_id", exposures)
    had = {d for where in conditions for d in store.read("graph_dependencies", Dependency, where)}
    if {node.id for node in nodes} != {table.table_id for table in tables} or reads != had:
        return True
    sql = {node.id: node.sql for node in nodes if node.sql}
    return any(edits_since_sync(workspace, read_sql(store), sql))


def outdated_texts(workspace: Workspace, warnings: list[str]) -> set[Key]:
    """Those that a sync would make stale. It is for a dry run, and so changes nothing."""
    compiled_by_us = compile_what_is_missing(workspace, warnings)
    fresh = read_dbt(workspace, lost_sources(workspace), compiled_by_us, use_cache=True)[0].graph
    stored = synced_graph(workspace.store)
    graph = _over(stored, fresh)
    drop_outdated(workspace.store, graph)
    before, after = _hashes(workspace, stored), _hashes(workspace, graph)
    return {key for key, lineage in before.items() if after.get(key) != lineage}


def _hashes(workspace: Workspace, graph: Graph) -> dict[Key, str]:
    derived = derive(workspace.store, graph)
    heirs, subjects = derived.heirs, derived.subjects
    own = {subject[:2]: subject.lineage_hash for subject in subjects}
    return own | {(id, kind): f"{head} {own.get((head, kind))}" for id, kind, head in heirs}


def _over(stored: Graph, fresh: Graph) -> Graph:
    """dbt's models and exposures as they are now, among all else as it was synced."""
    kinds = (*BUILT_BY_DBT, Kind.EXPOSURE)
    ours = {
        t.table_id
        for g in (stored, fresh)
        for t in g.tables.values()
        if t.kind in kinds and t.node_id
    }
    ours |= {c.column_id for g in (stored, fresh) for c in g.columns.values() if c.table_id in ours}
    graph = Graph(
        stored.tables
        | {k: v for k, v in fresh.tables.items() if k in ours or k not in stored.tables},
        stored.columns
        | {k: v for k, v in fresh.columns.items() if k in ours or k not in stored.columns},
        [e for e in stored.edges if e.to_id not in ours or e.evidence != "sql"]
        + [e for e in fresh.edges if e.to_id in ours],
        [d for d in stored.dependencies if d.to_id not in ours]
        + [d for d in fresh.dependencies if d.to_id in ours],
        [gap for gap in stored.gaps if gap.subject_id not in ours]
        + [gap for gap in fresh.gaps if gap.subject_id in ours],
    )
    described: list[Table | Column] = [*stored.tables.values(), *stored.columns.values()]
    adopt_comments(graph, {s[0]: s.description or "" for s in described if s.is_from_comment})
    return graph
