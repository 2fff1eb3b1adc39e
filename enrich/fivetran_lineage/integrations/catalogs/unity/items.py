"""What Unity Catalog should hold: external objects, relationships, tags and comments."""

import re
from collections.abc import Iterator

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.integrations.catalogs.shared.catalog import Item
from fivetran_lineage.integrations.catalogs.shared.merging import hops_by_source
from fivetran_lineage.integrations.export import Dataset, Export
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.publish import UnitySettings

OBJECTS, EDGES, TAGS, COMMENTS = range(4)
#: A description may have 5,000 characters, and so may all properties. Some are left for people's.
_TEXT_ROOM, _PROPERTY_ROOM = 5_000, 4_000
OWNER = "dbt_fivetran_lineage"
_TAG_KEYS = {"pii_class": "pii_class", "pii_handling": "pii_handling", "term": "glossary_term"}
_SAME_NAME = "kafka looker mongodb mysql oracle salesforce sap servicenow snowflake tableau workday"
#: By how the name of a system starts, as in `postgres_rds`.
_SYSTEMS = {name: name.upper() for name in _SAME_NAME.split()} | {
    "bigquery": "GOOGLE_BIGQUERY",
    "databricks": "DATABRICKS",
    "mongo": "MONGODB",
    "postgres": "POSTGRESQL",
    "power_bi": "POWER_BI",
    "powerbi": "POWER_BI",
    "redshift": "AMAZON_REDSHIFT",
    "sql_server": "MICROSOFT_SQL_SERVER",
    "teradata": "TERADATA",
}


class UnityItems:
    def __init__(self, settings: UnitySettings, export: Export) -> None:
        self._settings, self._export = settings, export
        self._catalogs = {name.lower(): catalog for name, catalog in settings.catalogs.items()}

    def items(self) -> Iterator[Item]:
        for dataset in self._export.datasets:
            if table := self._table(dataset):
                yield from self._notes(dataset, table)
            else:
                yield self._object(dataset)
            yield from self._edges(dataset)

    def _table(self, dataset: Dataset) -> list[str] | None:
        """Its name, if Unity Catalog has it as a table of its own."""
        is_table = dataset.is_in_warehouse or dataset.kind == "upstream"
        catalog = is_table and self._catalogs.get(dataset.path[0].lower())
        return [part.lower() for part in (catalog, *dataset.path[-2:])] if catalog else None

    def _name(self, dataset: Dataset) -> str:
        words = re.sub(r"[^a-z0-9]+", "_", " ".join((self._export.project, *dataset.path)).lower())
        return f"{words[:200]}_{digest(self._export.project, dataset.id)[:8]}"

    def _end(self, dataset: Dataset) -> Json:
        table = self._table(dataset)
        return {"table": {"name": ".".join(table)}} if table else _external(self._name(dataset))

    def _object(self, dataset: Dataset) -> Item:
        known = (kind for start, kind in _SYSTEMS.items() if dataset.system.startswith(start))
        is_table = dataset.is_in_warehouse or dataset.kind == "upstream"
        content = {
            "name": self._name(dataset),
            "system_type": next(known, "OTHER"),
            "entity_type": "view" if dataset.is_view else "table" if is_table else dataset.kind,
            "columns": list(dict.fromkeys(each.name for each in dataset.fields.values())),
            "properties": _properties(self._export.project, dataset),
        }
        text = {"description": dataset.description[:_TEXT_ROOM]} if dataset.description else {}
        return Item(self._name(dataset), OBJECTS, content | text)

    def _edges(self, dataset: Dataset) -> Iterator[Item]:
        """One end must be external, so two of its own tables are joined through the model."""
        model, has_model = _external(self._name(dataset)), False
        relayed: set[tuple[str, str]] = set()
        for source, hops in hops_by_source(dataset):
            pairs = {(hop.from_field.name, name) for name, hop in hops}
            if self._table(source) and self._table(dataset):
                has_model = True
                relayed.update((name, name) for _, name in pairs)
                yield self._edge(self._end(source), model, pairs)
            else:
                yield self._edge(self._end(source), self._end(dataset), pairs)
        if has_model:
            item = self._object(dataset)
            kind = {"system_type": "OTHER", "entity_type": dataset.kind}
            yield item._replace(content=item.content | kind)
            yield self._edge(model, self._end(dataset), relayed)

    def _edge(self, source: Json, target: Json, pairs: set[tuple[str, str]]) -> Item:
        content = {
            "source": source,
            "target": target,
            "columns": [{"source": start, "target": end} for start, end in sorted(pairs)],
            "properties": {OWNER: self._export.project},
        }
        return Item(f"{end_name(source)} -> {end_name(target)}", EDGES, content)

    def _notes(self, dataset: Dataset, table: list[str]) -> Iterator[Item]:
        for field in dataset.fields.values():
            column = ".".join((*table, field.name))
            for attribute, key in _TAG_KEYS.items():
                if value := getattr(field, attribute):
                    tag = {"entity_type": "columns", "entity_name": column, "tag_key": key}
                    yield Item(f"{key} of {column}", TAGS, tag | {"tag_value": value[:256]})
        texts = [(table, dataset.description)]
        texts += [([*table, each.name], each.description) for each in dataset.fields.values()]
        for name, text in texts:
            if text and self._settings.warehouse_id:
                yield Item(f"comment on {'.'.join(name)}", COMMENTS, {"on": name, "text": text})


def _external(name: str) -> Json:
    return {"external_metadata": {"name": name}}


def end_name(end: Json) -> str:
    return str(next(iter(end.values()))["name"]).lower()


def _properties(project: str, dataset: Dataset) -> dict[str, str]:
    """An external column can have no tag or comment. These hold what fits, personal data first."""
    properties, omitted = {OWNER: project, "id": dataset.id}, 0
    room = _PROPERTY_ROOM - len(str(properties))
    for attribute, label in (_TAG_KEYS | {"description": "description"}).items():
        for field in dataset.fields.values():
            key, value = f"{label}.{field.name}", getattr(field, attribute)
            if value and len(key + value) <= room:
                properties[key], room = value, room - len(key + value)
            elif value:
                omitted += 1
    return properties | ({"omitted_properties": str(omitted)} if omitted else {})
