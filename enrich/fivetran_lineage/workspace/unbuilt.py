"""SQL for the models of a target that has built only some of the project.

A macro that asks for the columns of a table that is not built gets none, and writes NULLs or
nothing in their place. Production's store has the SQL and the columns that such a model lacks.
"""

from fivetran_lineage.dbt.compiling import FutureTable, compile_side, uncompiled
from fivetran_lineage.dbt.manifest import PACKAGE, Manifest, Node
from fivetran_lineage.dbt.relocation import renamed, set_sql, tables_named
from fivetran_lineage.dbt.scrubbing import scrub
from fivetran_lineage.dbt.templates import Templates
from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.model import Table
from fivetran_lineage.graph.relations import Catalog
from fivetran_lineage.io.wording import count
from fivetran_lineage.sql.secrets.striking import without_secrets
from fivetran_lineage.store.slices import columns_of
from fivetran_lineage.store.store import Store
from fivetran_lineage.warehouses.profiles import dbt_directory
from fivetran_lineage.workspace.production import (
    ProductionUnavailable,
    is_production,
    open_production,
)
from fivetran_lineage.workspace.synced import read_sql
from fivetran_lineage.workspace.workspace import Workspace

_BUILT = ("seed", "model", "snapshot")
_UNINFORMED = "a macro asked for the columns of a table that is not built on this target"


def uninformed(workspace: Workspace) -> list[Node]:
    """The models whose macros asked for the columns of a table that this target has not built."""
    if is_production(workspace):
        return []
    manifest = workspace.manifest
    templates = Templates(manifest)
    nodes = (node for node in manifest.users_nodes("model", "snapshot") if node.has_sql)
    asking = [node for node in nodes if node.sql and templates.asks_for_columns(node)]
    built = _built(workspace) if asking else {}
    return [node for node in asking if _lacks_an_input(manifest, node, built)]


def mend_sql(workspace: Workspace, warnings: list[str]) -> None:
    """Where production cannot help, a model is left without SQL: a gap, and no false constants."""
    if wrong := uninformed(workspace):
        _mend(workspace, wrong, warnings)


def complete_sql(workspace: Workspace) -> None:
    """The same, and for the models that dbt did not compile at all."""
    _mend(workspace, [*uninformed(workspace), *uncompiled(workspace.manifest)], [])


def _mend(workspace: Workspace, nodes: list[Node], warnings: list[str]) -> None:
    manifest, project, built = workspace.manifest, workspace.project, _built(workspace)
    found: dict[str, str] = {}
    try:
        with open_production(workspace) as store:
            theirs = _by_node(store, manifest)
            unbuilt = [node for node in nodes if node.id not in built]
            found = _stored_sql(store, manifest, theirs, unbuilt)
            rest = [node for node in nodes if node.unique_id not in found]
            tables = _stored_columns(store, manifest, theirs, rest, built)
    except ProductionUnavailable as error:
        faults = {node.unique_id: str(error) for node in nodes}
    else:
        if rest:
            workspace.release()
        cwd = dbt_directory(workspace.target, project.directory)
        compiled, faults = compile_side(manifest, project, cwd, rest, False, tables)
        found |= compiled
    for node in nodes:
        node.raw["lineage_why_no_sql"] = _UNINFORMED if node.sql else None
        set_sql(node, found.get(node.unique_id))
    scrub(manifest)
    if faults:
        why = without_secrets(next(iter(faults.values())), manifest.secrets.found)
        warnings.append(
            f"In {count(len(faults), 'model')}, {_UNINFORMED}. Run `dbt build`, or make "
            f"production's store readable, so that its columns are used. {why}"
        )


def _built(workspace: Workspace) -> Catalog:
    nodes = list(workspace.manifest.users_nodes(*_BUILT))
    databases, schemas = {node.database for node in nodes}, {node.schema for node in nodes}
    return workspace.warehouse.catalog(sorted(databases), schemas)


def _lacks_an_input(manifest: Manifest, node: Node, built: Catalog) -> bool:
    inputs = [
        parent
        for parent in manifest.parents_of(node)
        if parent.kind in _BUILT and not parent.is_ephemeral and not parent.is_stub
        if parent.id not in built and parent.package != PACKAGE
    ]
    named = tables_named(node.sql or "") if inputs else set()
    deferred = {split_name(id)[-1] for id in named - {parent.id for parent in inputs}}
    return any(p.id in named or p.identifier.lower() not in deferred for p in inputs)


def _by_node(store: Store, manifest: Manifest) -> dict[str, str]:
    """By unique id, the id that each of the project's tables has in production."""
    tables = store.read("graph_tables", Table)
    return {
        table.node_id: table.table_id
        for table in tables
        if table.node_id in manifest.nodes and table.node_id and "://" not in table.table_id
    }


def _stored_sql(
    store: Store, manifest: Manifest, theirs: dict[str, str], nodes: list[Node]
) -> dict[str, str]:
    """Under this target's names, like the SQL of the models around it."""
    ids = {theirs[node.unique_id]: node.unique_id for node in nodes if node.unique_id in theirs}
    names = {
        id: name
        for key, id in theirs.items()
        if (name := manifest.nodes[key].raw.get("relation_name"))
    }
    return {ids[id]: renamed(sql, names) for id, sql in read_sql(store, ids).items()}


def _stored_columns(
    store: Store, manifest: Manifest, theirs: dict[str, str], readers: list[Node], built: Catalog
) -> dict[str, FutureTable]:
    parents = (parent for node in readers for parent in manifest.parents_of(node))
    lacking = {
        theirs[parent.unique_id]: parent.id
        for parent in parents
        if parent.kind in _BUILT and parent.id not in built and parent.unique_id in theirs
    }
    return {
        lacking[id]: FutureTable([(c.name, c.data_type or "text", False) for c in columns], None)
        for id, columns in grouped(columns_of(store, lacking), lambda c: c.table_id).items()
    }
