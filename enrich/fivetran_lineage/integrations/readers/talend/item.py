"""A job's components, and the flows of rows between them."""

import json
import re
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

_SECRET = re.compile(r"pass|pwd|secret|token|key|credential", re.IGNORECASE)
_TRIGGER = re.compile(r"ITERATE|RUN_|.*_OK|.*_ERROR|ON_|PARALLELIZE|SYNCHRONIZE|STARTS")
#: Newer components keep their settings as JSON. These are the older names for them.
_PROPERTIES = {
    "tableName": "TABLE",
    "tablename": "TABLE",
    "jdbcUrl": "URL",
    "dataAction": "DATA_ACTION",
    "query": "QUERY",
    "sql": "QUERY",
    "db": "DBNAME",
    "schemaName": "SCHEMA_DB",
    "account": "HOST",
    "manualQuery": "MANUAL_QUERY",
    "condition": "WHERE",
    "componentInstanceId": "CONNECTION",
}


class Component:
    def __init__(self, element: Element) -> None:
        self.element, self.type = element, element.get("componentName", "")
        self._settings = _settings(element)
        # In older components, this name holds a driver's options.
        if (properties := self._settings.get("PROPERTIES", "")).startswith("{"):
            self._settings |= _properties(json.loads(properties))
            self._settings["USE_EXISTING_CONNECTION"] = "true"
        self.name = self.get("UNIQUE_NAME") or self.type

    def get(self, *names: str) -> str:
        values = (self._settings.get(name, "").strip() for name in names)
        return next((value for value in values if value not in ("", '""')), "")

    def rows(self, name: str) -> list[dict[str, str]]:
        """A table of settings is stored as one run of cells."""
        rows: list[dict[str, str]] = []
        for cell in self.element.iterfind(f"elementParameter[@name='{name}']/elementValue"):
            key = cell.get("elementRef", "")
            if not rows or key in rows[-1]:
                rows.append({})
            rows[-1][key] = cell.get("value", "")
        return rows

    @property
    def keys(self) -> set[str]:
        columns = self.element.iterfind("metadata/column[@key='true']")
        return {each.get("name", "") for each in columns}

    def schema(self, name: str = "", connector: str = "FLOW") -> dict[str, str]:
        """Each column's name in the job, with its name in the database."""
        schemas = self.element.findall("metadata")
        schemas.sort(key=lambda e: (e.get("connector") != connector, e.get("name") != name))
        return {
            each.get("name", ""): each.get("originalDbColumnName", "") or each.get("name", "")
            for schema in schemas[:1]
            for each in schema.findall("column")
        }


class Row(NamedTuple):
    """A flow of rows, under the name by which expressions know it."""

    name: str
    source: Component
    target: Component
    #: The name of its schema, which is a tMap's output table.
    table: str
    connector: str
    is_lookup: bool

    @property
    def columns(self) -> dict[str, str]:
        return self.source.schema(self.table, self.connector)


class Job:
    def __init__(self, name: str, root: Element) -> None:
        self.name = name
        # Some versions put the whole job in the mapper's namespace.
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        every = map(Component, root.iter("node"))
        self.components = {each.name: each for each in every if each.get("ACTIVATE") != "false"}
        self.rows = [row for each in root.iter("connection") if (row := self._row(each))]
        contexts = list(root.iter("context"))
        contexts.sort(key=lambda each: each.get("name") != root.get("defaultContext"))
        self.context = {
            f"context.{each.get('name')}": each.get("value", "").strip('"')
            for context in contexts[:1]
            for each in context
            if each.get("value") != "null"
            and not _SECRET.search(each.get("name", "") + each.get("type", ""))
        }

    def into(self, component: Component) -> list[Row]:
        """The main flow is first."""
        rows = (row for row in self.rows if row.target is component)
        return sorted(rows, key=lambda row: row.is_lookup)

    def _row(self, element: Element) -> Row | None:
        source, target = (self.components.get(element.get(e, "")) for e in ("source", "target"))
        connector, settings = element.get("connectorName", "FLOW"), _settings(element)
        if not source or not target or _TRIGGER.match(connector):
            return None
        if settings.get("ACTIVATE") == "false":
            return None
        name, table = element.get("label", ""), element.get("metaname", "")
        return Row(name, source, target, table, connector, element.get("lineStyle") == "8")


def _settings(element: Element) -> dict[str, str]:
    return {e.get("name", ""): e.get("value", "") for e in element.findall("elementParameter")}


def _properties(content: Any) -> dict[str, str]:
    found: dict[str, str] = {}
    for key, value in content.items() if isinstance(content, dict) else ():
        stored = value.get("storedValue") if isinstance(value, dict) else None
        if isinstance(stored, dict):
            stored = stored.get("value", stored.get("name"))
        if key in _PROPERTIES and stored not in (None, "", '""'):
            found[_PROPERTIES[key]] = str(stored).lower() if stored is True else str(stored)
        else:
            found = _properties(value) | found
    return found
