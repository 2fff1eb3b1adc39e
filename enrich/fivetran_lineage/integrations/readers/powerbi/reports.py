"""The fields that a report's visuals and filters name, in any of its layouts."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.powerbi.dax import Formula
from fivetran_lineage.integrations.readers.powerbi.fields import Fields, level_key
from fivetran_lineage.integrations.readers.powerbi.model import link_cell

#: The older layout keeps JSON as text under these keys.
_PACKED = ("config", "filters", "query")


def add_report(flows: Flows, path: tuple[str, ...], parts: list[Any], model: Fields | str) -> None:
    """In the place of a model, a text says why there is none."""
    node = flows.outside(Kind.EXPOSURE, "powerbi", "reports", *path)
    if isinstance(model, str):
        flows.gap(node.id, model)
        return
    parts = [_unpacked(part) for part in parts]
    model = _with_measures(flows, path, parts, model)
    for names in dict.fromkeys(_fields(parts, {})):
        if names[2:]:
            id = model.levels.get(level_key(*names))
        else:
            id = model.find(*names) or model.measures.get(names[1].lower())
        if id:
            flows.shows(node, id)
        else:
            flows.gap(node.id, f"it names {'.'.join(names)}, which its model lacks")


def _unpacked(value: Any, key: str = "") -> Any:
    if key in _PACKED and isinstance(value, str) and value.startswith(("{", "[")):
        # A custom visual may keep any text under such a key.
        with suppress(json.JSONDecodeError):
            value = json.loads(value)
    if isinstance(value, dict):
        return {name: _unpacked(inner, name) for name, inner in value.items()}
    return [_unpacked(each) for each in value] if isinstance(value, list) else value


def _with_measures(flows: Flows, path: tuple[str, ...], parts: list[Any], model: Fields) -> Fields:
    """Adds the measures that the report itself defines."""
    tops = [part for part in parts if isinstance(part, dict)]
    configs = [top["config"] for top in tops if isinstance(top.get("config"), dict)]
    extensions = tops + [each for config in configs for each in config.get("modelExtensions") or []]
    measures = [
        (entity.get("extends") or entity["name"], measure)
        for extension in extensions
        for entity in extension.get("entities") or []
        for measure in entity.get("measures") or []
    ]
    if not measures:
        return model
    node = flows.outside(Kind.DATASET, "powerbi", "reports", *path, "measures")
    own = {each["name"].lower(): flows.column(node, each["name"]) for _, each in measures}
    model = replace(model, measures=model.measures | own)
    for home, measure in measures:
        formula = Formula(measure["expression"], home, model)
        link_cell(flows, formula.uses, own[measure["name"].lower()], formula.text)
        for table in formula.tables.values():
            flows.reads(node, table)
    return model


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
    for inner in value.values():
        yield from _fields(inner, aliases)


def _table(field: dict[str, Any], aliases: dict[str, str]) -> str | None:
    inner = field.get("Expression")
    source = (inner.get("SourceRef") if isinstance(inner, dict) else None) or {}
    return source.get("Entity") or aliases.get(source.get("Source", ""))
