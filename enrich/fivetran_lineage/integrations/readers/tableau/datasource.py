"""The fields of a data source in Tableau's XML."""

from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.ingest.flows import Node
from fivetran_lineage.integrations.readers.tableau.formula import REFERENCE, add_formula, names_in
from fivetran_lineage.integrations.readers.tableau.places import Places
from fivetran_lineage.integrations.readers.tableau.relations import Relations


class DataSource:
    def __init__(
        self, root: Element, in_sheets: list[Element], path: tuple[str, ...], places: Places
    ) -> None:
        """`in_sheets` are the sheets' copies of its fields, some of which are nowhere else."""
        self._root, self._flows = root, places.flows
        self.node: Node = self._flows.outside(Kind.DATASET, "tableau", *path)
        top = next(root.iterfind("connection"), Element("connection"))
        self._relations = Relations(top, self.node, path, places)
        self._physical = dict(_physical_columns(top))
        #: If so, a field that they lack is left over from a column that has gone.
        self._has_records = top.find("metadata-records/metadata-record") is not None
        self._defined: dict[str, Element] = {}
        for each in (*root, *in_sheets):
            if each.tag in ("column", "group") and _is_field(each):
                self._defined.setdefault(_last(each.get("name")), each)
        if not self._physical and len(self._relations.tables) == 1:
            defined = {name.lower() for name in self._defined}
            columns = self._relations.query_columns().items()
            self._physical = {name: at for name, at in columns if name.lower() not in defined}
        #: Each field's id by its inner name.
        self.ids: dict[str, str] = {}
        for name in self._physical | self._defined:
            self._add_field(name)
        if not self._relations.tables:
            self._flows.gap(self.node.id, "its connection names no table")

    def find(self, name: str) -> str | None:
        """Also by the name of a use of the field, such as sum:Sales:qk or pcto:sum:Sales:qk:2."""
        parts = name.split(":")
        spans = (
            ":".join(parts[start:end])
            for start in range(1, min(len(parts), 4))
            for end in range(len(parts) - 1, start, -1)
        )
        found = self.ids.get(name) or self.node.find(name)
        return found or next((self.ids[each] for each in spans if each in self.ids), None)

    def trace(self, elsewhere: Callable[[list[str]], str | None]) -> None:
        def find(names: list[str]) -> str | None:
            return elsewhere(names) if names[1:] else self.find(names[0])

        for name, id in self.ids.items():
            self._trace_field(name, id, find)
        for role, path in (
            (Role.FILTER, "filter"),
            (Role.FILTER, "extract/filter"),
            (Role.JOIN, "object-graph/relationships/relationship/expression"),
        ):
            for element in self._root.iterfind(path):
                self._link(element, self.node.id, role)

    def _add_field(self, name: str) -> None:
        element = self._defined.get(name, Element("column"))
        label = element.get("caption") or name
        while self.node.find(label):  # Tableau minds letter case, and ids do not.
            label = f"{label} ({name})"
        self.ids[name] = self._flows.column(self.node, label, element.get("datatype"))

    def _trace_field(self, name: str, id: str, find: Callable[[list[str]], str | None]) -> None:
        element = self._defined.get(name, Element("column"))
        calculation = element.find("calculation")
        if element.tag == "group":
            self._link(element, id, Role.CONDITIONAL)
        elif calculation is not None and (
            formula := calculation.get("formula") or calculation.get("column")
        ):
            is_bin = calculation.get("class", "").endswith("bin")
            add_formula(self._flows, f"BIN({formula})" if is_bin else formula, id, find)
        elif name in self._physical or not self._has_records or self._relations.knows(name):
            for column in self._relations.columns(*self._physical.get(name, ("", name))):
                self._flows.edge(column, id, Role.IDENTITY)

    def _link(self, element: Element, to_id: str, role: Role) -> None:
        for names in references_in(element):
            if id := self.find(names[-1]):
                self._flows.edge(id, to_id, role)


def references_in(element: Element) -> Iterator[list[str]]:
    for each in element.iter():
        for key in ("column", "level", "expression", "op", "field"):
            yield from map(names_in, REFERENCE.findall(each.get(key, "")))


def _is_field(element: Element) -> bool:
    """Not a table's stand-in, Measure Names, or the hidden set behind a dashboard's action."""
    name = element.get("name", "")
    is_automatic = any(key.endswith("auto-column") for key in element.attrib)
    if element.get("datatype") == "table" or (element.tag == "group" and is_automatic):
        return False
    return bool(name) and not name.startswith(("[:", "[__tableau_internal"))


def _physical_columns(top: Element) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each field that is a column, with its relation and its name there."""
    records = top.findall("metadata-records/metadata-record[@class='column']")
    records += top.findall("metadata-records/metadata-record[@class='measure']")
    mapped = top.findall("cols/map")
    for relation in () if records or mapped else top.iter("relation"):
        for column in relation.iterfind("columns/column"):
            yield column.get("name", ""), (relation.get("name", ""), column.get("name", ""))
    for each in mapped:
        parent, name = ["", "", *names_in(each.get("value", ""))][-2:]
        yield _last(each.get("key")), (parent, name)
    for record in records:
        if remote := record.findtext("remote-name"):
            local = _last(record.findtext("local-name")) or remote
            yield local, (_last(record.findtext("parent-name")), remote)


def _last(reference: str | None) -> str:
    return (names_in(reference or "") or [reference or ""])[-1]
