"""A semantic model, in the shape that model.bim has."""

from typing import Any

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.formulas.ways import CHANGED, SAME, link, through
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.powerbi.connectors import Connectors, Place, place_of
from fivetran_lineage.integrations.readers.powerbi.dax import Formula, reference
from fivetran_lineage.integrations.readers.powerbi.frames import (
    CONSTANTS,
    Cell,
    Frame,
    Untraced,
    lost,
    untraced,
)
from fivetran_lineage.integrations.readers.powerbi.queries import Queries
from fivetran_lineage.integrations.readers.powerbi.steps import combine
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.ingest import IngestSource


class Model:
    def __init__(
        self, model: Json, path: tuple[str, ...], source: IngestSource, flows: Flows
    ) -> None:
        self._flows, self._connectors = flows, Connectors(path, source, flows)
        #: These are by their names in lower case.
        self.tables: dict[str, Node] = {}
        self.measures: dict[str, str] = {}
        self.levels: dict[tuple[str, ...], str] = {}
        tables = model.get("tables") or []
        self._queries = Queries(_queries_of(model), self._connectors)
        for table in tables:
            self._add_table(table, path, model.get("configuredBy"))
        for table in tables:
            self._trace_table(table, self.tables[table["name"].lower()])
        for relationship in model.get("relationships") or []:
            self._add_relationship(relationship)
        for role in model.get("roles") or []:
            for permission in role.get("tablePermissions") or []:
                self._add_row_security(permission)

    def find(self, table: str, name: str) -> str | None:
        node = self.tables.get(table.lower())
        return node.find(name) if node else None

    def _add_table(self, table: Json, path: tuple[str, ...], owner: str | None) -> None:
        name = table["name"]
        node = self._flows.outside(Kind.DATASET, "powerbi", *path, "tables", name, owner=owner)
        self.tables[name.lower()] = node
        for column in _columns(table):
            self._flows.column(node, column["name"], column.get("dataType"))
        for measure in table.get("measures") or []:
            self.measures[measure["name"].lower()] = self._flows.column(node, measure["name"])
        for hierarchy in table.get("hierarchies") or []:
            for level in hierarchy.get("levels") or []:
                if id := node.find(level.get("column", "").strip("'")):
                    self.levels[name, hierarchy["name"], level["name"]] = id

    def _trace_table(self, table: Json, node: Node) -> None:
        frames = [
            self._partition(source, key, node) for key, source in _partitions(table).items()
        ] or [lost("the model does not give its table's source")]
        if "calculationGroup" in table:
            self._flows.gap(node.id, "a calculation group may change any measure")
            frames = [CONSTANTS]
        frame = frames[0] if len(frames) == 1 else combine(frames)
        for each in frame.nodes:
            self._flows.reads(node, each)
        for id, role in frame.rows:
            self._decide(id, node, role)
        for item in (*_columns(table), *(table.get("measures") or [])):
            id = self._flows.column(node, item["name"])
            if text := _text(item.get("expression")):
                formula = self._formula(text, node)
                self._link(formula.uses + _gaps(formula), id, formula.text)
            elif self.measures.get(item["name"].lower()) != id:
                self._link(frame.column(item.get("sourceColumn") or item["name"]), id)

    def _partition(self, source: Json, key: str, node: Node) -> Frame:
        kind = _kind(source)
        if kind == "m":
            return self._queries.frame(key)
        if kind == "calculated":
            return self._calculated(self._formula(_text(source.get("expression")), node), node)
        name = source.get("dataSource") or source.get("expressionSource") or ""
        place = self._queries.value(name.strip("'"))
        if kind == "query":
            place = place if isinstance(place, Place) else Place()
            return self._connectors.native(place, _text(source.get("query")), key)
        if kind == "entity" and isinstance(place, Place):
            key_of_table = {"Schema": source.get("schemaName", ""), "Item": source["entityName"]}
            found = self._connectors.enter(place, key_of_table)
            if isinstance(found, Frame):
                return found
        return lost(f"its table's source is of the kind {kind}, which is not traced")

    def _calculated(self, formula: Formula, node: Node) -> Frame:
        values = [use for use in formula.uses if use[1].role != Role.CONDITIONAL]

        def column(source: str) -> Cell:
            table, name, _ = reference(source)
            doubt = _gaps(formula)
            if "UNION" in formula.calls and formula.tables:
                doubt += untraced("UNION matches columns by their position, which is not traced")
            if not table and name in formula.made:
                return formula.made[name] + doubt
            others = [self.tables[table]] if table in self.tables else formula.tables
            ids = {id for each in others if each is not node and (id := each.find(name))}
            if len(ids) == 1 and (table or not formula.calls & {"CALENDAR", "GENERATESERIES"}):
                return [(ids.pop(), SAME), *doubt]
            if formula.calls & {"CALENDAR", "GENERATESERIES", "NAMEOF"}:
                made = {use[0] for uses in formula.made.values() for use in uses}
                return through([u for u in values if u[0] not in made] or values, CHANGED) + doubt
            if formula.uses or formula.tables or "CALENDARAUTO" in formula.calls:
                return untraced("its calculated table does not say which column it is")
            return doubt

        rows = [(id, Role.FILTER) for id, way in formula.uses if way.role == Role.CONDITIONAL]
        return Frame(rest=column, rows=(*rows, *((id, Role.GROUP_BY) for id in formula.grouped)))

    def _formula(self, text: str, node: Node) -> Formula:
        formula = Formula(text, node, self.tables, self.measures)
        for table in formula.tables:
            self._flows.reads(node, table)
        return formula

    def _link(self, cell: Cell, to_id: str, expression: str = "") -> None:
        for id, _ in cell:
            if isinstance(id, Untraced):
                self._flows.gap(to_id, str(id))
        link(self._flows, [u for u in cell if not isinstance(u[0], Untraced)], to_id, expression)

    def _decide(self, id: str, node: Node, role: Role) -> None:
        if isinstance(id, Untraced):
            self._flows.gap(node.id, f"a {role} is not traced: {id}")
        else:
            self._flows.edge(id, node.id, role)

    def _add_relationship(self, relationship: Json) -> None:
        """Both keys decide the rows of the side that is filtered."""
        node = self.tables.get(relationship.get("fromTable", "").lower())
        for end in ("from", "to"):
            table, name = (relationship.get(end + part, "") for part in ("Table", "Column"))
            if node and (id := self.find(table, name)):
                self._flows.edge(id, node.id, Role.JOIN)

    def _add_row_security(self, permission: Json) -> None:
        text = _text(permission.get("filterExpression") or permission.get("expression"))
        if node := self.tables.get(permission.get("name", "").lower()):
            formula = self._formula(text, node)
            for id, _ in formula.uses + _gaps(formula):
                self._decide(id, node, Role.FILTER)


def _gaps(formula: Formula) -> Cell:
    return [use for reason in formula.gaps for use in untraced(reason)]


def _text(value: Any) -> str:
    """A long text is saved as a list of lines. In TMDL, a property's text is one level down."""
    if isinstance(value, dict):
        return _text(value.get("expression"))
    return "\n".join(value) if isinstance(value, list) else value or ""


def _columns(table: Json) -> list[Json]:
    columns = table.get("columns") or []
    return [c for c in columns if (c.get("type") or c.get("columnType", "")).lower() != "rownumber"]


def _kind(source: Json) -> str:
    return str(source.get("type") or ("query" if source.get("query") else "m"))


def _partitions(table: Json) -> dict[str, Json]:
    """The first has the table's name, by which other queries read it."""
    sources = [each.get("source") or {} for each in table.get("partitions") or []]
    if policy := (table.get("refreshPolicy") or {}).get("sourceExpression"):
        sources = [{"expression": policy}]
    return {table["name"] + (f" ({i + 1})" if i else ""): each for i, each in enumerate(sources)}


def _queries_of(model: Json) -> dict[str, str | Place]:
    texts: dict[str, str | Place] = {}
    for table in model.get("tables") or []:
        for key, source in _partitions(table).items():
            if _kind(source) == "m":
                texts[key] = _text(source.get("expression"))
    texts |= {
        each["name"]: _text(each.get("expression")) for each in model.get("expressions") or []
    }
    return texts | {each["name"]: place_of(each) for each in model.get("dataSources") or []}
