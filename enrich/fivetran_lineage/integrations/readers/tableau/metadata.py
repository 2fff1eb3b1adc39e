"""Reads what the Metadata API answered."""

from typing import Any

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.ingest.flows import Node
from fivetran_lineage.integrations.readers.tableau.formula import add_formula
from fivetran_lineage.integrations.readers.tableau.places import Connection, Places
from fivetran_lineage.io.responses import Json

_IN_WORKBOOKS = ("embeddedDatasources", "sheets", "dashboards")
_KINDS = ("customSQLTables", "publishedDatasources", *_IN_WORKBOOKS)


def content_of(reply: Json) -> dict[str, list[Any]]:
    """The lists of a saved reply, whether paged or not, and whether under workbooks or not."""
    data = reply.get("data") or reply

    def listed(kind: str) -> list[Any]:
        return list(data.get(kind) or (data.get(f"{kind}Connection") or {}).get("nodes") or [])

    content = {kind: listed(kind) for kind in _KINDS}
    for book in listed("workbooks"):
        for kind in _IN_WORKBOOKS:
            content[kind] += [{"workbook": book} | each for each in book.get(kind) or []]
    if not any(content.values()):
        return {}
    pages = [each.get("pageInfo") or {} for each in data.values() if isinstance(each, dict)]
    more = [page for page in pages if page.get("hasNextPage")]
    return content | {"lacking": more + (reply.get("errors") or [])}


class Metadata:
    def __init__(self, places: Places) -> None:
        self._places, self._flows = places, places.flows
        #: By Tableau's own ids.
        self._queries: dict[str, Node] = {}
        self._fields: dict[str, str] = {}
        self._shown: dict[str, list[str]] = {}
        self._partial: set[str] = set()

    def read(self, content: dict[str, list[Any]]) -> None:
        if content.get("lacking"):
            self._flows.faults.append("The reply has errors or further pages, so it is partial.")
        for each in content["customSQLTables"]:
            sql, at = each.get("query") or "", _connection(each)
            self._queries[each["id"]] = self._places.query(sql, at, "sql", each["id"])
        sources = content["publishedDatasources"] + content["embeddedDatasources"]
        fields = [pair for each in sources for pair in self._add_source(each)]
        for node, field in fields:
            self._trace(node, field)
        for folder in ("sheets", "dashboards"):
            for each in content[folder]:
                self._add_view(each, folder)

    def _node(self, kind: Kind, item: Json, folder: str) -> Node:
        book = item.get("workbook") or {}
        path = [book.get("projectName"), book.get("name"), folder]
        if not book and kind == Kind.DATASET:
            path = ["published", item.get("projectName")]
        owner = (book.get("owner") or {}).get("username")
        name = item.get("name") or item["id"]
        return self._flows.outside(kind, "tableau", *filter(None, path), name, owner=owner)

    def _add_source(self, source: Json) -> list[tuple[Node, Json]]:
        node = self._node(Kind.DATASET, source, "datasources")
        fields = [each for each in source.get("fields") or [] if each.get("name")]
        for field in fields:
            self._fields[field.get("id", "")] = self._flows.column(node, field["name"])
        self._flows.gap(node.id, "the Metadata API does not give its joins and filters")
        return [(node, field) for field in fields]

    def _trace(self, node: Node, field: Json) -> None:
        id = self._flows.column(node, field["name"])
        if formula := field.get("formula"):
            add_formula(self._flows, formula, id, lambda n: None if n[1:] else node.find(n[0]))
            return
        is_copy = field.get("__typename") in ("ColumnField", "DatasourceField", None)
        inputs = self._known(field.get("upstreamFields"))
        for column in (
            field.get("columns") or ([] if inputs else field.get("upstreamColumns")) or []
        ):
            if (table := self._table(column.get("table") or {})) and column.get("name"):
                inputs.append(self._places.column(table, column["name"]))
            else:
                self._flows.gap(id, "the reply does not name the table of its column")
        for each in inputs:
            self._flows.edge(each, id, Role.IDENTITY if is_copy else Role.TRANSFORMATION)

    def _table(self, table: Json) -> Node | None:
        if table.get("id") in self._queries or table.get("__typename") == "CustomSQLTable":
            return self._queries.get(table.get("id", ""))
        name = table.get("fullName") or table.get("name")
        return self._places.table(name, _connection(table)) if name else None

    def _known(self, fields: list[Json] | None) -> list[str]:
        return [self._fields[f["id"]] for f in fields or [] if f and f.get("id") in self._fields]

    def _add_view(self, view: Json, folder: str) -> None:
        node = self._node(Kind.EXPOSURE, view, folder)
        fields = list(view.get("datasourceFields") or [])
        fields += view.get("sheetFieldInstances") or []
        for own in view.get("worksheetFields") or []:
            fields += own.get("upstreamFields") or []
        shown = self._known(fields)
        sheets = view.get("sheets") or []
        if (
            len(shown) < len(fields)
            or not view.keys() & {"datasourceFields", "sheetFieldInstances", "sheets"}
            or any(sheet.get("id") in self._partial for sheet in sheets)
        ):
            self._partial.add(view.get("id", ""))
            self._flows.gap(node.id, "it may use fields that the reply lacks")
        for sheet in sheets:
            if sheet.get("id") not in self._shown:
                self._flows.gap(node.id, "it has a sheet that the reply lacks")
            shown += self._shown.get(sheet.get("id"), [])
        self._shown[view.get("id", "")] = shown
        for id in shown:
            self._flows.shows(node, id)


def _connection(table: Json) -> Connection:
    database = table.get("database") or {}
    kind, name = table.get("connectionType") or database.get("connectionType"), database.get("name")
    return Connection(kind or "", database.get("hostName"), name, table.get("schema") or None, name)
