"""The fields that a report's visuals and filters name, in any of its layouts."""

import json
from collections.abc import Iterator
from typing import Any

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.powerbi.model import Model

#: The older layout keeps JSON as text under these keys.
_PACKED = ("config", "filters", "query")


def add_report(flows: Flows, name: str, parts: list[Any], model: Model | None) -> None:
    node = flows.outside(Kind.EXPOSURE, "powerbi", "reports", name)
    if not model:
        flows.gap(node.id, "its model was not read with it")
        return
    for names in dict.fromkeys(_fields(parts, {})):
        if names[2:]:
            id = model.levels.get(names)
        else:
            id = model.find(*names) or model.measures.get(names[1].lower())
        if id:
            flows.shows(node, id)
        else:
            flows.gap(node.id, f"it names {'.'.join(names)}, which its model lacks")


def _fields(value: Any, aliases: dict[str, str]) -> Iterator[tuple[str, ...]]:
    """A table and a field, or a table, a hierarchy and a level."""
    if isinstance(value, list):
        for each in value:
            yield from _fields(each, aliases)
    if not isinstance(value, dict):
        return
    if isinstance(value.get("From"), list):
        aliases = aliases | {each.get("Name"): each.get("Entity") for each in value["From"]}
    if "Property" in value and (table := _table(value, aliases)):
        yield table, value["Property"]
    if "Level" in value and isinstance(value.get("Expression"), dict):
        hierarchy = value["Expression"].get("Hierarchy") or {}
        if table := _table(hierarchy, aliases):
            yield table, hierarchy["Hierarchy"], value["Level"]
    for key, inner in value.items():
        is_packed = key in _PACKED and isinstance(inner, str) and inner.startswith(("{", "["))
        yield from _fields(json.loads(inner) if is_packed else inner, aliases)


def _table(field: dict[str, Any], aliases: dict[str, str]) -> str | None:
    source = (field.get("Expression") or {}).get("SourceRef") or {}
    return source.get("Entity") or aliases.get(source.get("Source", ""))
