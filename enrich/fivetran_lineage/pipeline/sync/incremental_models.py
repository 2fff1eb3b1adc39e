"""Finds both sides of each `is_incremental()`: in the store, or else by having dbt compile them."""

import os
import re
from collections.abc import Mapping, Sequence

import yaml

from fivetran_lineage.dbt.compiling import compile_side, vars_of_last_run
from fivetran_lineage.dbt.manifest import Node
from fivetran_lineage.dbt.scrubbing import scrub_beside
from fivetran_lineage.dbt.sides import Sides, reads_itself, scrub_sides, set_sides
from fivetran_lineage.dbt.templates import Templates
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.model import Table
from fivetran_lineage.sql.secrets.looks import SECRET_NAME, hidden_alike
from fivetran_lineage.sql.secrets.striking import without_secrets
from fivetran_lineage.store.store import Store
from fivetran_lineage.warehouses.profiles import dbt_directory
from fivetran_lineage.workspace.workspace import Workspace

_VARIABLE = re.compile(r"""\b(?:env_)?var\s*\(\s*['"]([^'"]+)""")


def read_sides(store: Store) -> dict[str, Sides]:
    return {sides.table_id: sides for sides in store.read("incremental_sql", Sides)}


def sides_at_last_sync(store: Store, sql: Mapping[str, str]) -> dict[str, Sides]:
    """For each of these models, but for an incremental one whose other side was not known."""
    tables = store.read_matching("graph_tables", Table, "table_id", sql)
    plain = [table.table_id for table in tables if table.materialization != "incremental"]
    others = store.read_matching("incremental_sql", Sides, "table_id", sql.keys() - set(plain))
    return {id: Sides(id, "", sql[id], sql[id]) for id in plain} | {s.table_id: s for s in others}


def find_sides(workspace: Workspace, warnings: list[str]) -> None:
    """Gives them to the manifest's nodes."""
    if not (definitions := recall_sides(workspace)):
        return
    stored = read_sides(workspace.store)
    workspace.release()
    compiled = _compile(workspace, list(definitions), warnings)
    manifest = workspace.manifest
    scrub_beside(manifest, ((node, sql) for node, pair in compiled.items() for sql in pair))
    for node, definition in definitions.items():
        sql = node.sql or ""
        if pair := compiled.get(node):
            set_sides(node, Sides(node.id, definition, *pair).having(sql))
        elif earlier := stored.get(node.id):
            set_sides(node, earlier.having(sql)._replace(definition=""))
    scrub_sides(manifest, manifest.users_nodes("model"))


def recall_sides(workspace: Workspace) -> dict[Node, str]:
    """Gives the nodes the stored sides that still hold. Returns the others' definitions."""
    templates = Templates(workspace.manifest)
    if not (nodes := list(templates.two_sided())):
        return {}
    workspace.store.use_cache()
    stored = read_sides(workspace.store)
    settings = workspace.project.config.get("vars")
    scopes, unknown = var_scopes(workspace), {}
    for node in nodes:
        sides, sql = stored.get(node.id), node.sql or ""
        definition = _definition(workspace, node, templates.source_of(node), scopes)
        if not sql or (
            sides
            and sides.definition == definition
            and templates.is_same_but_for_the_run(
                node, hidden_alike(sides.like(sql), sql), sql, settings
            )
        ):
            set_sides(node, sides)
        else:
            unknown[node] = definition
    scrub_sides(workspace.manifest, nodes)
    return unknown


def var_scopes(workspace: Workspace) -> list[Mapping[str, object]]:
    settings = workspace.project.config.get("vars")
    given = [yaml.safe_load(text) for text in vars_of_last_run(workspace.project)[1:]]
    scopes = [scope for scope in (dict(os.environ), settings, *given) if isinstance(scope, dict)]
    return [*scopes, *(v for scope in scopes for v in scope.values() if isinstance(v, dict))]


def _definition(
    workspace: Workspace,
    node: Node,
    source: str,
    scopes: Sequence[Mapping[str, object]],
) -> str:
    """A hash of what can change the side that the manifest does not show."""
    inputs = sorted(parent.id for parent in workspace.manifest.parents_of(node))
    return digest(source, values_of_vars(source, scopes), inputs)


def values_of_vars(source: str, scopes: Sequence[Mapping[str, object]]) -> list[tuple[str, object]]:
    names = {name for name in _VARIABLE.findall(source) if not re.search(SECRET_NAME, name, re.I)}
    return [(name, scope[name]) for name in sorted(names) for scope in scopes if name in scope]


def _compile(
    workspace: Workspace, nodes: Sequence[Node], warnings: list[str]
) -> dict[Node, tuple[str, str]]:
    """The SQL for a first build and for later ones. Most projects need one start of dbt."""
    project, manifest = workspace.project, workspace.manifest
    cwd = dbt_directory(workspace.target, project.directory)
    found: dict[Node, dict[bool, str]] = {node: {} for node in nodes}
    seem_later = {node: reads_itself(node, node.sql or "") for node in nodes}
    for is_later in (False, True) if any(seem_later.values()) else (True, False):
        lacking = [node for node, sides in found.items() if is_later not in sides]
        compiled, faults = compile_side(manifest, project, cwd, lacking, is_later)
        for node in lacking:
            if not (sql := compiled.get(node.unique_id)):
                del found[node]
                why = without_secrets(faults[node.unique_id], manifest.secrets.found)
                warnings.append(
                    f"One side of is_incremental() in {node.name} was not compiled, and is "
                    f"recorded as a gap. {why}"
                )
                continue
            found[node][is_later] = sql
            # If only the later side reads its own table, that tells which one the manifest has.
            if reads_itself(node, sql) == is_later != seem_later[node]:
                found[node].setdefault(not is_later, node.sql or "")
    return {node: (sides[False], sides[True]) for node, sides in found.items()}
