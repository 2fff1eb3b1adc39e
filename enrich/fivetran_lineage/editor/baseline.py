"""Makes two whole states of a project to compare, without starting dbt."""

import re
from contextlib import suppress
from dataclasses import replace

from fivetran_lineage.analysis.impact.production import Production
from fivetran_lineage.dbt.compiling import uncompiled
from fivetran_lineage.dbt.manifest import PACKAGE, Manifest, Node
from fivetran_lineage.dbt.relocation import copy_sql, move, renamed, set_sql
from fivetran_lineage.dbt.requests import request_for
from fivetran_lineage.dbt.scrubbing import scrub
from fivetran_lineage.dbt.templates import Templates
from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import BUILT_BY_DBT, ColumnPolicy, Table
from fivetran_lineage.graph.relations import Catalog
from fivetran_lineage.io.dbt_project import Project
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_text
from fivetran_lineage.sql.secrets.looks import hidden_alike

_TABLES = ("source", "seed", "model", "snapshot")
#: What `fill_staging_columns` writes for a column that it finds, and for one that it does not.
_FOUND = re.compile(r"^[ \t]*(\S+[ \t\r]*\n\s*as\s+([^\s,]+))", re.MULTILINE)
_FILLED = re.compile(r"cast\(null as [^\n]*\)\s+as\s+([^\s,]+)")
#: And what `dbt_utils.star` writes.
_ENTRY = r'(?:\w+\.)?["`][^"`\n]+["`](?: as ["`][^"`\n]+["`])?'
_STARRED = re.compile(rf"{_ENTRY}(?:,\n  {_ENTRY})+")
_NO_COLUMNS = re.compile(r"(?:\*\s*)?/\* no columns (?:were )?returned.*?\*/", re.I | re.DOTALL)


def copy_of(manifest: Manifest) -> Manifest:
    nodes = {id: Node(id, dict(node.raw)) for id, node in manifest.nodes.items()}
    for id, node in nodes.items():
        node.id, node.depends_on = manifest.nodes[id].id, manifest.nodes[id].depends_on
    return replace(manifest, nodes=nodes)


def complete(
    manifest: Manifest, last: Manifest | None, project: Project, production: Production
) -> list[Node]:
    """After `dbt parse` or `--select`, each model keeps the SQL of its last compile.

    Returns those that may have been edited since.
    """
    stale, missing = [], {node.unique_id for node in uncompiled(manifest)}
    stored = {table.node_id: id for id, table in production.graph.tables.items()}
    names = {
        stored[id]: node.raw["relation_name"]
        for id, node in manifest.nodes.items()
        if id in stored and node.raw.get("relation_name")
    }
    for node in manifest.users_nodes("model", "snapshot", "test"):
        was = last.nodes.get(node.unique_id) if last else None
        if node.compiled or not (node.unique_id in missing or node.kind == "test"):
            continue
        if was and was.compiled and was.id == node.id:
            stale += [node] * (was.raw.get("raw_code") != node.raw.get("raw_code"))
            copy_sql(was, node, {})
            node.raw["raw_code"], node.depends_on = was.raw.get("raw_code"), was.depends_on
        elif sql := _compiled_file(node, project):
            set_sql(node, sql)
        elif node.kind != "test":
            sql = production.sql.get(stored.get(node.unique_id, ""))
            set_sql(node, sql and renamed(sql, names))
            stale.append(node)
    if missing:
        scrub(manifest)
    return stale


def _compiled_file(node: Node, project: Project) -> str | None:
    path = project.target_dir / "compiled" / node.package / str(node.raw.get("original_file_path"))
    with suppress(InputError):
        return read_text(path / str(node.raw.get("path")) if path.is_dir() else path)
    return None


def as_synced(
    manifest: Manifest, production: Production, catalog: Catalog
) -> tuple[Manifest, list[Node]]:
    """The project with the store's models and SQL, and the models whose edits cannot be seen."""
    graph, before, unseen = Index(production.graph), copy_of(manifest), []
    stored = {t.node_id: t for t in production.graph.tables.values() if t.node_id}
    for node in list(before.users_nodes(*_TABLES[1:])):
        if node.unique_id not in stored and not node.is_stub:
            del before.nodes[node.unique_id]
    for id, table in stored.items():
        if id not in before.nodes and table.table_id in production.own and table.kind in _TABLES:
            before.nodes[id] = _deleted(id, table)
    places = {
        n.unique_id: stored[n.unique_id].table_id
        for n in before.users_nodes(*_TABLES)
        if n.unique_id in stored
    }
    names = move(before, {id: to for id, to in places.items() if before.nodes[id].id != to})
    back = {
        to: manifest.nodes[id].raw["relation_name"]
        for id, to in places.items()
        if id in manifest.nodes and manifest.nodes[id].raw.get("relation_name")
    }
    templates = Templates(manifest)
    for node in before.users_nodes("model", "snapshot"):
        now, sql = manifest.nodes.get(node.unique_id), production.sql.get(node.id)
        if not sql:
            continue
        if sides := production.sides.get(node.id):
            sql = sides.like(node.compiled or sql) or sql
        is_blind = now and templates.asks_for_columns(now) and not _is_built(now, manifest, catalog)
        if now and is_blind and (whole := _with_lists(now, sql, graph.graph.tables[node.id])):
            set_sql(now, whole, now.raw.get("extra_ctes"))
            copy_sql(now, node, names)
            is_blind = False
        if now and _is_same(manifest, now, renamed(sql, back)):
            continue
        set_sql(node, renamed(sql, names))
        if is_blind:
            unseen.append(node)
        else:
            # The store has no Jinja, and other SQL is the only sign of an edit.
            node.raw["raw_code"] = "synced"
            inputs = (graph.graph.tables.get(id) for id in graph.inputs_of(node.id))
            node.depends_on = [t.node_id for t in inputs if t and t.node_id]
    for seed in before.users_nodes("seed"):
        seed.raw["checksum"] = None  # So the header of its file is read.
    before.nodes = {id: n for id, n in before.nodes.items() if _has_inputs(n, before)}
    scrub(before)
    scrub(manifest)
    return before, unseen


def _deleted(unique_id: str, table: Table) -> Node:
    *database, schema, name = split_name(table.table_id)
    raw = {
        "name": table.name,
        "package_name": unique_id.split(".")[1],
        "database": "".join(database),
        "schema": schema,
        "alias": name,
        "raw_code": "synced" if table.kind in BUILT_BY_DBT else None,
        "config": {"materialized": table.materialization},
    }
    return Node(unique_id, raw)


def _has_inputs(node: Node, manifest: Manifest) -> bool:
    """A test or an exposure of a new model was not there either."""
    is_consumer = node.kind not in _TABLES and node.package != PACKAGE
    return not is_consumer or all(id in manifest.nodes for id in node.depends_on)


def _is_built(node: Node, manifest: Manifest, catalog: Catalog) -> bool:
    """Whether a macro that asks for the columns of its inputs gets an answer."""
    return all(each.id in catalog or each.is_ephemeral for each in manifest.parents_of(node))


def _with_lists(node: Node, stored: str, table: Table) -> str | None:
    """Its macros found no table on this target, so they get the columns that they found there."""
    sql, code = node.compiled or "", str(node.raw.get("raw_code"))
    if table.column_policy == ColumnPolicy.FILLED:
        found = {name: entry for entry, name in reversed(_FOUND.findall(stored))}
        return _FILLED.sub(lambda filled: found.get(filled[1], filled[0]), sql)
    lists, macros = (
        _STARRED.findall(stored),
        re.findall(r"(\w+)\s*\([^(){}]*\b(?:ref|source)\(", code),
    )
    if set(macros) != {"star"} or not len(lists) == len(_NO_COLUMNS.findall(sql)) > 0:
        return None
    return _NO_COLUMNS.sub(lambda _: lists.pop(0), sql)


def _is_same(manifest: Manifest, node: Node, stored: str) -> bool:
    """But for the ephemeral models within, which are judged on their own."""
    ephemerals = (
        {each.id for each in manifest.nodes.values() if each.is_ephemeral}
        if "__dbt__cte__" in stored
        else ()
    )
    before, after = (
        request_for(manifest, node, sql, ephemerals).sql for sql in (stored, node.compiled or "")
    )
    return hidden_alike(before, after).split() == after.split()
