"""Manta's nodes are one tree of servers, tables, scripts and columns. Its edges join leaves."""

import csv
from collections import Counter
from typing import NamedTuple

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.etl.databases import system_of
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.manta.export import Export, exports
from fivetran_lineage.settings.ingest import IngestSource

_TABLES = ("table", "view", "materializedview", "externaltable", "synonym")
_WHOLES = (*_TABLES, "file", "procedure", "function", "script", "job", "workflow", "report")
_REPORTS = ("report", "dashboard", "worksheet", "sheet")
#: They relate layers of a model, and move no data.
_NO_FLOW = ("MAPS_TO", "PERSPECTIVE")


def read(source: IngestSource, flows: Flows) -> None:
    for export in exports(source, flows):
        Tree(export, source, flows).add()


class Item(NamedTuple):
    id: str
    parent: str
    name: str
    type: str
    resource: str


class Tree:
    def __init__(self, export: Export, source: IngestSource, flows: Flows) -> None:
        self._source, self._flows, self._edges = source, flows, export["edge"]
        self._resources = {row[0]: (row[1], row[2]) for row in export["resource"]}
        self._items = {
            id: Item(id, parent, name, "".join(kind.lower().split()), resource)
            for id, parent, name, kind, resource, *_ in export["node"]
        }
        self._parents = {item.parent for item in self._items.values()}
        self._namesakes = Counter((i.parent, i.name, i.resource) for i in self._items.values())
        self._nodes: dict[str, Node] = {}

    def add(self) -> None:
        lost = 0
        for _, from_id, to_id, kind, *_ in self._edges:
            if kind.upper() in _NO_FLOW:
                continue
            start, end = self._item(from_id), self._item(to_id)
            if start and end and kind.upper() in ("DIRECT", "FILTER"):
                self._edge(start, end, kind.upper() == "FILTER")
            else:
                lost += 1
        if lost:
            self._flows.faults.append(
                f"{self._source.path}: edges with an unknown node or type were left out ({lost})."
            )

    def _edge(self, start: Item, end: Item, is_filter: bool) -> None:
        flows = self._flows
        given, node = self._holder(start), self._holder(end)
        if self._is_whole(start) or (self._is_whole(end) and not is_filter):
            flows.reads(node, given)
            flows.gap(node.id, f"Manta links it to {given.id} without naming both columns")
        elif is_filter:
            flows.edge(flows.column(given, start.name), node.id, Role.FILTER)
        else:
            # Manta does not say whether a value is copied or changed.
            ends = flows.column(given, start.name), flows.column(node, end.name)
            flows.edge(*ends, Role.TRANSFORMATION)
            self._show(end, ends[1])

    def _show(self, item: Item, column_id: str) -> None:
        line = self._line(item)[:-1]
        for at, each in enumerate(line, 1):
            if each.type.endswith(_REPORTS):
                path = (self._resource(each)[0], "reports", self._label(line[:at]))
                report = self._flows.outside(Kind.EXPOSURE, "manta", *path, name=each.name)
                self._flows.shows(report, column_id)

    def _is_whole(self, item: Item) -> bool:
        if not item.parent or item.type in _WHOLES:
            return True
        return item.id in self._parents and "column" not in item.type

    def _holder(self, item: Item) -> Node:
        item = item if self._is_whole(item) else self._items[item.parent]
        if item.id not in self._nodes:
            self._nodes[item.id] = self._node(item)
        return self._nodes[item.id]

    def _node(self, item: Item) -> Node:
        line, (resource, technology) = self._line(item), self._resource(item)
        above = {each.type: each.name for each in line[:-1]}
        if item.type in _TABLES and line[1:] and line[-2].type in ("schema", "database"):
            database, schema = above.get("database"), above.get("schema")
            if not schema:
                database, schema = None, database
            usual = self._flows.matcher.usual_database(above.get("server"), self._source.database)
            return self._flows.table(
                database or usual,
                schema,
                item.name,
                system=system_of(technology) or system_of(resource),
                connection=above.get("server"),
            )
        if item.type == "file":
            return self._flows.outside(Kind.UPSTREAM, "file", *(each.name for each in line))
        kind = Kind.UPSTREAM if item.type in _TABLES else Kind.DATASET
        return self._flows.outside(kind, "manta", resource, self._label(line), name=item.name)

    def _label(self, line: list[Item]) -> str:
        """One part of an id, since a step may hold both columns and other steps."""
        return ".".join(
            f"{i.name}#{i.id}" if self._namesakes[i.parent, i.name, i.resource] > 1 else i.name
            for i in line
        )

    def _resource(self, item: Item) -> tuple[str, str]:
        return self._resources.get(item.resource, (item.resource, item.resource))

    def _line(self, item: Item) -> list[Item]:
        """From the root down. It is empty if an ancestor is missing, or is its own."""
        line = [item]
        while line[0].parent:
            parent = self._items.get(line[0].parent)
            if not parent or parent in line:
                return []
            line.insert(0, parent)
        return line

    def _item(self, id: str) -> Item | None:
        item = self._items.get(id) or self._by_path(id)
        return item if item and self._line(item) else None

    def _by_path(self, path: str) -> Item | None:
        """Files made for import name a scanned column as /resource/.../schema/table/column."""
        if path.strip("/").count("/") < 3 or "\n" in path or "\r" in path:
            return None
        resource, *names = next(csv.reader([path.strip("/")], delimiter="/", escapechar="\\"))
        types = ["column", "table", "schema", "database", "server"] if system_of(resource) else []
        item, parent = None, ""
        for at, name in enumerate(names, 1):
            kind = dict(enumerate(types)).get(len(names) - at, "")
            id = f"{parent or resource}\0{name}"
            item = self._items.setdefault(id, Item(id, parent, name, kind, resource))
            parent = id
        return item
