"""The physical layer of a data source: its tables, and how they are joined."""

from xml.etree.ElementTree import Element

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.ingest.flows import Node
from fivetran_lineage.integrations.readers.tableau.formula import REFERENCE, names_in
from fivetran_lineage.integrations.readers.tableau.places import Places, connection_of

_HOLDERS = ("join", "collection", "union")


class Relations:
    def __init__(self, top: Element, node: Node, path: tuple[str, ...], places: Places) -> None:
        """`top` is the data source's own connection, never that of its extract."""
        self._places, self._flows, self._node, self._path = places, places.flows, node, path
        self._top = top
        self._named = {
            each.get("name"): inner
            for each in top.iter("named-connection")
            for inner in each.findall("connection")
        }
        #: By each relation's name. A union has several.
        self.tables: dict[str, list[Node]] = {}
        self._published: dict[str, str] = {}
        self._queries: list[tuple[str, Node]] = []
        if top.get("class") == "sqlproxy":
            self._add_published(top.get("dbname") or path[-1])
            return
        for relation in top.findall("relation"):
            self._add(relation)
        for clause in top.iterfind(".//relation/clause//expression"):
            for reference in REFERENCE.findall(clause.get("op", "")):
                for id in self.columns(*["", *names_in(reference)][-2:]):
                    self._flows.edge(id, node.id, Role.JOIN)

    def columns(self, relation: str, name: str) -> list[str]:
        if name in self._published:
            return [self._published[name]]
        tables = self.tables.get(relation)
        if tables is None:
            tables = next(iter(self.tables.values())) if len(self.tables) == 1 else []
        if len(tables) > 1:
            if name in ("Table Name", "Sheet", "Path"):  # A union makes these itself.
                return []
            tables = [each for each in tables if each.find(name) or not each.is_complete]
        return [self._places.column(table, name) for table in tables]

    def query_columns(self) -> dict[str, tuple[str, str]]:
        """Each column of custom SQL, with its relation."""
        return {name: (relation, name) for relation, node in self._queries for name in node.columns}

    def knows(self, name: str) -> bool:
        return any(table.find(name) for tables in self.tables.values() for table in tables)

    def _add_published(self, name: str) -> None:
        node = self._flows.outside(Kind.UPSTREAM, "tableau", "published", name)
        self.tables["sqlproxy"] = [node]
        self._flows.reads(self._node, node)
        self._published = self._places.published.get(name, {})
        if name not in self._places.published:
            self._flows.gap(self._node.id, f"its published data source, {name}, was not read too")

    def _add(self, relation: Element) -> list[Node]:
        kind, name = relation.get("type", "table"), relation.get("name", "")
        at = connection_of(self._named.get(relation.get("connection"), self._top).attrib)
        found = [node for each in relation.findall("relation") for node in self._add(each)]
        if kind == "table":
            found = [self._places.table(relation.get("table") or name, at)]
        elif kind == "text":
            path = (*self._path[:-2], "sql", self._path[-1], name or "Custom SQL")
            found = [self._places.query(relation.text or "", at, *path)]
            self._queries.append((name, found[0]))
        elif kind not in _HOLDERS:
            self._flows.gap(self._node.id, f"{name} is a {kind} relation, which is not traced")
            found = []
        if kind not in ("join", "collection"):
            self.tables[name] = found
        for node in found:
            self._flows.reads(self._node, node)
        return found
