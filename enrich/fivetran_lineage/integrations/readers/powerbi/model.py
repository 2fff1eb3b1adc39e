"""A semantic model, in the shape that model.bim has."""

from dataclasses import replace
from typing import Any

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.formulas.ways import CONDITION, SAME, link, through
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.powerbi.connectors import Connectors, place_of
from fivetran_lineage.integrations.readers.powerbi.dax import Formula, reference
from fivetran_lineage.integrations.readers.powerbi.fields import (
    Address,
    Fields,
    Models,
    level_key,
    workspace_of,
)
from fivetran_lineage.integrations.readers.powerbi.frames import (
    Cell,
    Frame,
    Untraced,
    filled,
    lost,
    untraced,
)
from fivetran_lineage.integrations.readers.powerbi.queries import Queries
from fivetran_lineage.integrations.readers.powerbi.values import (
    MODELS,
    File,
    Place,
    combine,
    frame_from,
    spread,
)
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.ingest import IngestSource


class Model:
    """It is traced once all models are declared, since one may read another."""

    def __init__(
        self, model: Json, path: tuple[str, ...], source: IngestSource, flows: Flows
    ) -> None:
        self._model, self._flows, self._connectors = model, flows, Connectors(path, source, flows)
        self._queries = Queries(_queries_of(model), self._connectors)
        functions = model.get("functions") or []
        self.fields = Fields(functions={f["name"].upper(): _text(f) for f in functions})
        for table in model.get("tables") or []:
            self._add_table(table, path, model.get("configuredBy"))

    def trace(self, models: Models) -> None:
        tables = self._model.get("tables") or []
        for table in sorted(tables, key=lambda each: "calculationGroup" not in each):
            self._trace_table(table, models)
        for relationship in self._model.get("relationships") or []:
            self._add_relationship(relationship)
        for role in self._model.get("roles") or []:
            for permission in role.get("tablePermissions") or []:
                self._add_row_security(permission)

    def _add_table(self, table: Json, path: tuple[str, ...], owner: str | None) -> None:
        name, fields = table["name"], self.fields
        node = self._flows.outside(Kind.DATASET, "powerbi", *path, "tables", name, owner=owner)
        fields.tables[name.lower()] = node
        is_loaded = all(_kind(each) != "calculated" for each in _partitions(table).values())
        for column in _columns(table):
            id = self._flows.column(node, column["name"], column.get("dataType"))
            is_date = str(column.get("dataType")).lower() == "datetime"
            if is_date and is_loaded and not column.get("expression"):
                fields.dates.append(id)
        for measure in table.get("measures") or []:
            fields.measures[measure["name"].lower()] = self._flows.column(node, measure["name"])
        for hierarchy in table.get("hierarchies") or []:
            for level in hierarchy.get("levels") or []:
                if found := node.find(level.get("column", "").strip("'")):
                    fields.levels[level_key(name, hierarchy["name"], level["name"])] = found

    def _trace_table(self, table: Json, models: Models) -> None:
        home = table["name"]
        node = self.fields.tables[home.lower()]
        if "calculationGroup" in table:
            frame = self._calculation_group(table, node)
        else:
            frames = [
                self._partition(s, key, home, models) for key, s in _partitions(table).items()
            ]
            frame = combine(frames or [lost("the model does not give its table's source")])
        for each in frame.nodes:
            self._flows.reads(node, each)
        for id, role in frame.rows:
            self._decide(id, node, role)
        for column in _columns(table):
            id = self._flows.column(node, column["name"])
            if text := _text(column.get("expression")):
                formula = self._formula(text, home, has_row=True)
                link_cell(self._flows, formula.uses, id, formula.text)
            else:
                link_cell(
                    self._flows, frame.column(column.get("sourceColumn") or column["name"]), id
                )
        for measure in table.get("measures") or []:
            self._trace_measure(measure, home, frame)

    def _trace_measure(self, measure: Json, home: str, frame: Frame) -> None:
        id, text = self.fields.measures[measure["name"].lower()], _text(measure.get("expression"))
        if text.upper().startswith("EXTERNALMEASURE"):
            link_cell(self._flows, frame.column(measure["name"]), id)
        elif text:
            formula = self._formula(text, home)
            shown = self._formula(_text(measure.get("formatStringDefinition")), home)
            link_cell(self._flows, formula.uses + through(shown.uses, CONDITION), id, formula.text)

    def _calculation_group(self, table: Json, node: Node) -> Frame:
        """A visual that has its column of names shows what its items read."""
        group = table["calculationGroup"] or {}
        items = list(group.get("calculationItems") or [])
        items += [value for key, value in group.items() if key.endswith("SelectionExpression")]
        uses = [use for item in items for use in self._formula(_text(item), table["name"]).uses]
        for column in _columns(table):
            if (column.get("sourceColumn") or "Name").lower() == "name":
                self.fields.items[self._flows.column(node, column["name"])] = uses
        return replace(filled(uses), named={"Ordinal": []})

    def _partition(self, source: Json, key: str, home: str, models: Models) -> Frame:
        kind = _kind(source)
        if kind == "m":
            return self._queries.frame(key)
        if kind == "calculated":
            return _calculated(self._formula(_text(source.get("expression")), home))
        name = source.get("dataSource") or source.get("expressionSource") or ""
        place = self._queries.value(name.strip("'"))
        if kind == "query":
            place = place if isinstance(place, Place) else Place()
            return self._connectors.native(place, _text(source.get("query")), key)
        if kind == "entity":
            return frame_from(spread(self._entity, place, source, models))
        return lost(f"its table's source is of the kind {kind}, which is not traced")

    def _entity(self, place: Any, source: Json, models: Models) -> Any:
        name, schema = source["entityName"], source.get("schemaName", "")
        if isinstance(place, File):  # Direct Lake, on the files of a lakehouse.
            return self._connectors.table(Place("fabric", None, place.path[-1], schema), name)
        if not isinstance(place, Place):
            return place if isinstance(place, Frame) else lost("its table's source is not given")
        if place.system != MODELS:
            return self._connectors.enter(place, {"Schema": schema, "Item": name})
        other = models.find(Address(place.database, workspace_of(place.host)))
        if isinstance(other, str):
            return lost(other)

        def column(field: str) -> Cell:
            id = other.find(name, field) or other.measures.get(field.lower())
            return [(id, SAME)] if id else untraced(f"the model that it reads lacks {field}")

        return Frame(rest=column, others=[])

    def _formula(self, text: str, home: str, *, has_row: bool = False) -> Formula:
        formula = Formula(text, home, self.fields, has_row=has_row)
        for table in formula.tables.values():
            self._flows.reads(self.fields.tables[home.lower()], table)
        return formula

    def _decide(self, id: str, node: Node, role: Role) -> None:
        if isinstance(id, Untraced):
            self._flows.gap(node.id, f"a {role} is not traced: {id}")
        else:
            self._flows.edge(id, node.id, role)

    def _add_relationship(self, relationship: Json) -> None:
        """Both keys decide the rows of the side that is filtered."""
        node = self.fields.tables.get(relationship.get("fromTable", "").lower())
        for end in ("from", "to"):
            table, name = (relationship.get(end + part, "") for part in ("Table", "Column"))
            if node and (id := self.fields.find(table, name)):
                self._flows.edge(id, node.id, Role.JOIN)

    def _add_row_security(self, permission: Json) -> None:
        text = _text(permission.get("filterExpression") or permission.get("expression"))
        home = permission.get("name", "")
        if node := self.fields.tables.get(home.lower()):
            for id, _ in self._formula(text, home, has_row=True).uses:
                self._decide(id, node, Role.FILTER)


def link_cell(flows: Flows, cell: Cell, to_id: str, expression: str = "") -> None:
    for id, _ in cell:
        if isinstance(id, Untraced):
            flows.gap(to_id, str(id))
    link(flows, [use for use in cell if not isinstance(use[0], Untraced)], to_id, expression)


def _calculated(formula: Formula) -> Frame:
    value = formula.value

    def column(source: str) -> Cell:
        table, name, _ = reference(source)
        if found := value.find(table, name) or value.find("", name):
            return found.uses
        doubts = [use for use in value.uses if isinstance(use[0], Untraced)]
        if doubts or value.uses or formula.tables:
            return doubts or untraced("its calculated table does not say which column it is")
        return []

    frame = Frame(rest=column, others=[]).decided(value.filters, Role.FILTER)
    return frame.decided(value.groups, Role.GROUP_BY)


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
