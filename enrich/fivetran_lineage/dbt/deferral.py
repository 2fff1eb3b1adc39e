"""`--defer` makes SQL read another environment's copy of a model that was not built here.

Before dbt 1.8, the manifest holds that copy in place of the model. Since then it does not say what
was deferred. The only sign is a `ref` that compiled to the model's name in another schema.
"""

import re

from fivetran_lineage.dbt.manifest import Manifest, Node, unquoted
from fivetran_lineage.graph.ids import table_id

_PART = r'"[^"\n]+"|`[^`\n]+`|\[[^\]\n]+\]|[\w$]+'
DOTTED_NAME = re.compile(rf"(?<![\w$])(?:{_PART})(?:\.(?:{_PART}))+")


def name_parts(name: str) -> list[str]:
    """With their quotes."""
    return re.findall(_PART, name)


def follow_deferrals(manifest: Manifest) -> dict[str, str]:
    """Moves each such model to the table that is really read, so that paths stay unbroken.

    Returns the new id of each, by its old one.
    """
    taken = {node.id for node in manifest.nodes.values()}
    for reader in list(manifest.users_nodes("model", "snapshot", "test")):
        for parent in _unnamed_refs(manifest, reader):
            places = [
                parts
                for id, parts in _generated_names(reader, parent).items()
                if id not in taken and parts[-1].lower() == parent.identifier.lower()
            ]
            if len(places) == 1 and "deferred_from" not in parent.raw:
                *database, schema, _ = places[0]
                there = {"database": "".join(database), "schema": schema, "deferred": True}
                raw = parent.raw | there | {"deferred_from": parent.id}
                manifest.nodes[parent.unique_id] = moved = Node(parent.unique_id, raw)
                moved.sql = parent.sql
    nodes = manifest.users_nodes("seed", "model", "snapshot")
    return {node.raw["deferred_from"]: node.id for node in nodes if "deferred_from" in node.raw}


def lost_refs(manifest: Manifest, reader: Node, outside: set[str]) -> list[Node]:
    """The refs that may have compiled to one of these tables, under an alias that we lack."""
    parents = _unnamed_refs(manifest, reader) if outside else []
    return [
        parent
        for parent in parents
        if "deferred_from" not in parent.raw and outside & _generated_names(reader, parent).keys()
    ]


def _unnamed_refs(manifest: Manifest, reader: Node) -> list[Node]:
    """The tables that dbt builds and the node refers to, though its SQL lacks their names."""
    if not reader.sql or reader.is_python:
        return []
    return [
        parent
        for parent in manifest.parents_of(reader)
        if parent.kind != "source" and not parent.is_ephemeral
        if (name := parent.raw.get("relation_name")) and not _names(reader.sql, name)
    ]


def _generated_names(reader: Node, parent: Node) -> dict[str, list[str]]:
    """By id, the names in the SQL that are as full as the parent's and that no author typed."""
    typed = str(reader.raw.get("raw_code") or reader.raw.get("raw_sql"))
    names = {}
    for name in sorted(set(DOTTED_NAME.findall(reader.sql or ""))):
        parts = [unquoted(part).strip("[]") for part in name_parts(name)]
        if len(parts) == (3 if parent.database else 2) and not _names(typed, name):
            names[table_id(*parts)] = parts
    return names


def _names(sql: str, relation: str) -> bool:
    """Whether the SQL has this name, and not merely a longer one that holds it."""
    start = sql.find(relation)
    while start >= 0:
        end = start + len(relation)
        around = sql[max(start - 1, 0) : start] + sql[end : end + 1]
        if not any(character.isalnum() or character in "_$" for character in around):
            return True
        start = sql.find(relation, end)
    return False
