"""Gives a project's tables the names that they have on another target, in its nodes and its SQL."""

import re
from collections.abc import Mapping

from fivetran_lineage.dbt.deferral import DOTTED_NAME, name_parts
from fivetran_lineage.dbt.manifest import Manifest, Node, quoted, unquoted
from fivetran_lineage.graph.ids import split_name, table_id

_TABLES = ("source", "seed", "model", "snapshot")
_ABOUT_PLACE = ("database", "schema", "alias", "target_database", "target_schema")
_BY_TARGET = re.compile(r"\b(target\.\w+|env_var\b)")
_CONFIG_CALL = re.compile(r"{{-?\s*config\s*\(.*?\)\s*-?}}", re.DOTALL)


def renamed(sql: str, names: Mapping[str, str]) -> str:
    """`names` has what to write for each table, by its id. It does so within strings too."""

    def replacement(found: re.Match[str]) -> str:
        parts = name_parts(found[0])
        for size in (3, 2):  # What follows may be a column.
            if name := names.get(_id_of(parts[:size])):
                return ".".join([name, *parts[size:]])
        return found[0]

    return DOTTED_NAME.sub(replacement, sql) if names else sql


def tables_named(sql: str) -> set[str]:
    return {_id_of(name_parts(name)[:3]) for name in DOTTED_NAME.findall(sql)}


def _id_of(parts: list[str]) -> str:
    return table_id(*(unquoted(part).strip("[]") for part in parts))


def set_sql(node: Node, sql: str | None, ctes: object = None) -> None:
    """The manifest must be scrubbed afterwards."""
    node.raw |= {"compiled_code": sql, "compiled_sql": None, "extra_ctes": ctes or []}
    node.sql = sql


def copy_sql(source: Node, to: Node, names: Mapping[str, str]) -> None:
    ctes = [
        cte | {"sql": renamed(cte.get("sql") or "", names)}
        for cte in source.raw.get("extra_ctes") or ()
    ]
    set_sql(to, source.compiled and renamed(source.compiled, names), ctes)


def is_configured_otherwise(was: Node, now: Node, key: str) -> bool:
    """By an edit, and not by Jinja that gives each target a value of its own."""
    if was.config.get(key) == now.config.get(key):
        return False
    before, after = (_as_typed(node, key) for node in (was, now))
    return before != after or not _BY_TARGET.search(after)


def _as_typed(node: Node, key: str) -> str:
    """dbt keeps a config from YAML as it was typed, and one from a SQL file as rendered."""
    calls = " ".join(_CONFIG_CALL.findall(str(node.raw.get("raw_code"))))
    if re.search(rf"\b{key.replace('-', '[-_]')}\b", calls):
        return " ".join(calls.split())
    return str((node.raw.get("unrendered_config") or {}).get(key))


def placed_as_in(production: Manifest, manifest: Manifest) -> dict[str, Node]:
    """By unique id, a copy of each table's node where production would have it.

    A table that is new, or that an edit moves, goes where the others of its schema go.
    """
    nodes = {node.unique_id: node for node in manifest.users_nodes(*_TABLES)}
    stays = {
        id: was
        for id, node in nodes.items()
        if (was := production.nodes.get(id)) and _stays(was, node)
    }
    peers = {
        _schema_of(nodes[id]): was
        for id, was in sorted(stays.items())
        if was.kind != "source" and was.raw.get("relation_name")
    }
    placed = {}
    for id, node in nodes.items():
        if was := stays.get(id):
            placed[id] = _beside(node, was, was)
            if was.is_ephemeral and node.is_ephemeral:
                placed[id].id = was.id
        else:
            peer = peers.get(_schema_of(node)) if node.kind != "source" else None
            placed[id] = _beside(node, peer or node, node)
            placed[id].id = placed[id].id if peer else node.id
            if node.is_ephemeral and id in production.nodes:  # Its table stays behind.
                placed[id].id = table_id(node.database, node.schema, f"__dbt__cte__{node.name}")
    return placed


def match_by_table(production: Manifest, manifest: Manifest) -> None:
    """A model with a new name or version that builds the same table takes the old one's place."""
    placed = placed_as_in(production, manifest).items()
    arrived = {n.id: id for id, n in placed if id not in production.nodes and n.kind != "source"}
    gone = (n for n in production.users_nodes(*_TABLES[1:]) if n.unique_id not in manifest.nodes)
    if not (new_ids := {node.unique_id: arrived[node.id] for node in gone if node.id in arrived}):
        return
    for node in production.nodes.values():
        node.unique_id = new_ids.get(node.unique_id, node.unique_id)
        node.depends_on = [new_ids.get(id, id) for id in node.depends_on]
        if attached := new_ids.get(node.raw.get("attached_node") or ""):
            node.raw["attached_node"] = attached
    production.nodes = {node.unique_id: node for node in production.nodes.values()}


def move(manifest: Manifest, places: Mapping[str, str]) -> dict[str, str]:
    """Gives nodes, by unique id, these table ids. Returns what SQL calls each, by both its ids."""
    names = {}
    for id, place in places.items():
        node, (*database, schema, name) = manifest.nodes[id], split_name(place)
        raw = node.raw | {"database": "".join(database), "schema": schema}
        if not node.is_ephemeral:
            path = ".".join(quoted(part, manifest.dialect) for part in (*database, schema, name))
            raw |= {"alias": name, "identifier": name, "relation_name": path}
            names[node.id] = names[place] = path
        manifest.nodes[id] = Node(id, raw)
        manifest.nodes[id].id = place
    for node in manifest.users_nodes("model", "snapshot", "test"):
        copy_sql(node, node, names)
    return names


def _stays(was: Node, now: Node) -> bool:
    if now.kind != "source":
        is_edited = any(is_configured_otherwise(was, now, key) for key in _ABOUT_PLACE)
        return was.is_ephemeral == now.is_ephemeral and not is_edited

    def is_same(key: str) -> bool:
        before, after = (node.raw.get(f"unrendered_{key}") for node in (was, now))
        # A source that names no database is in the target's.
        by_target = _BY_TARGET.search(after) if after else key == "database"
        return was.raw.get(key) == now.raw.get(key) or bool(before == after and by_target)

    return was.identifier == now.identifier and is_same("database") and is_same("schema")


def _schema_of(node: Node) -> tuple[object, ...]:
    """A developer's one schema may be many in production."""
    return node.database, node.schema, node.config.get("database"), node.config.get("schema")


def _beside(node: Node, peer: Node, namesake: Node) -> Node:
    """The node in one node's schema, under another's name."""
    place = {"database": peer.database, "schema": peer.schema}
    place |= {key: namesake.raw[key] for key in ("alias", "identifier") if key in namesake.raw}
    schema, name = (name_parts(each.raw.get("relation_name") or "") for each in (peer, namesake))
    if schema and name:
        place["relation_name"] = ".".join([*schema[:-1], name[-1]])
    return Node(node.unique_id, node.raw | place)
