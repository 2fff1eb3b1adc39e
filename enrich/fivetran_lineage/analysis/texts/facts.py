"""What the graph knows of a table or a column. Drafts, by rule or by LLM, use this alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields

from fivetran_lineage.analysis.texts.narratives import flow_of
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Kind, Status
from fivetran_lineage.graph.reach import ARROW
from fivetran_lineage.graph.roles import COLUMN_ROLES, VALUE_ROLES, Role
from fivetran_lineage.graph.routes import routes_to
from fivetran_lineage.pii import Pii

#: Lists are cut to this length, so that a 500-branch union still makes a short prompt.
_MOST = 12
_SQL_CHARACTERS = 8_000
_DOC_CHARACTERS = 400
HASHED = "hashed by Fivetran"


@dataclass(frozen=True)
class _Facts:
    def as_json(self) -> dict[str, object]:
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name))}


@dataclass(frozen=True)
class TableFacts(_Facts):
    table: str
    kind: str
    materialization: str | None
    existing_description: str | None
    built_from: list[str]
    #: The columns that a dbt test holds to be unique.
    unique_columns: list[str]
    grouped_by: list[str]
    joined_on: list[str]
    filtered_on: list[str]
    feeds_exposures: list[str]
    sql: str | None


@dataclass(frozen=True)
class StoryFacts(_Facts):
    #: From each table at which data starts, the tables that it passes, as "a -> b -> c".
    routes: list[str]
    #: What the models on those routes do to the rows.
    steps: list[str]
    feeds_exposures: list[str]


@dataclass(frozen=True)
class ColumnFacts(_Facts):
    column: str
    data_type: str | None
    lineage: str
    values_from: list[str]
    #: Those of `values_from` that arrive unchanged.
    copies_from: list[str]
    steered_by: list[str]
    expressions: list[str]
    #: The nearest computation before it, if the column only repeats one.
    computed_upstream: str | None
    origins: list[str]
    upstream_description: str | None
    existing_description: str | None
    #: What people wrote on the columns that it is computed from.
    input_descriptions: list[str]
    not_traced_because: list[str]


@dataclass(frozen=True)
class PiiFacts(_Facts):
    column: str
    pii_class: str
    entered_at: str
    handling: str
    flows_to: list[str]
    feeds_exposures: list[str]


class FactFinder:
    def __init__(
        self,
        index: Index,
        origins: Mapping[str, list[str]],
        pii: Mapping[str, Pii],
        sql: Mapping[str, str],
        documentation: Mapping[str, str],
    ) -> None:
        """`documentation` has, for each undocumented copy, a person's text on what it repeats."""
        self.index = index
        self.documentation = documentation
        self._origins = origins
        self._pii = pii
        self._sql = sql

    def holds_pii(self, id: str) -> bool:
        return id in self._pii

    def table(self, id: str) -> TableFacts:
        index, table = self.index, self.index.graph.tables[id]
        lines = (" ".join(line.split()) for line in self._sql.get(id, "").splitlines())
        return TableFacts(
            table.name,
            table.kind,
            table.materialization,
            _short(table.description, _DOC_CHARACTERS),
            _cut(
                self._table_name(each) for each in index.inputs_of(id) if each in index.graph.tables
            ),
            _cut(column.name for column in index.columns_of(id) if self._is_unique(column[0])),
            self._columns_with(id, Role.GROUP_BY),
            self._columns_with(id, Role.JOIN),
            self._columns_with(id, Role.FILTER),
            _cut(exposure.name for exposure in index.readers_of(id, Kind.EXPOSURE)),
            _short("\n".join(filter(None, lines)), _SQL_CHARACTERS),
        )

    def story(self, id: str) -> StoryFacts:
        routes = routes_to(self.index, id)
        passed = dict.fromkeys(step for route in routes for step in route[1:])
        return StoryFacts(
            _cut(ARROW.join(map(self._table_name, route)) for route in routes),
            _cut(filter(None, map(self._step, passed))),
            _cut(exposure.name for exposure in self.index.readers_of(id, Kind.EXPOSURE)),
        )

    def column(self, id: str) -> ColumnFacts:
        index, column = self.index, self.index.graph.columns[id]
        edges = [edge for edge in index.edges_into(id) if edge.role in COLUMN_ROLES]
        description, computation = self._inherited(id)
        origins = self._origins.get(id) or ([id] if column.status == Status.ORIGIN else [])
        return ColumnFacts(
            column.name,
            column.data_type,
            column.status,
            _cut(self._column_name(edge.from_id) for edge in edges if edge.role in VALUE_ROLES),
            _cut(self._column_name(edge.from_id) for edge in edges if edge.role == Role.IDENTITY),
            _cut(self._column_name(edge.from_id) for edge in edges if edge.role not in VALUE_ROLES),
            _cut(e.expression or HASHED for e in edges if e.expression or e.masking),
            computation,
            _cut(map(self._column_name, origins)),
            _short(description, _DOC_CHARACTERS),
            _short(column.description, _DOC_CHARACTERS),
            [] if description else _cut(filter(None, (self._doc(e.from_id) for e in edges))),
            _cut(gap.reason for gap in index.gaps_of(id)),
        )

    def pii(self, id: str) -> PiiFacts:
        found = self._pii[id]
        reached, shown_in = flow_of(self.index, id, self._pii)
        exposures = sorted({each.name for each in shown_in})
        return PiiFacts(
            self.index.graph.columns[id].name,
            found.pii_class,
            self._column_name(found.origin_id),
            found.pii_handling,
            _cut(self._in_flow(each, found) for each in reached),
            _cut(exposures),
        )

    def _columns_with(self, table_id: str, role: Role) -> list[str]:
        columns = self.index.graph.columns
        edges = (edge for edge in self.index.edges_into(table_id) if edge.role == role)
        return _cut(columns[edge.from_id].name for edge in edges if edge.from_id in columns)

    def _is_unique(self, column_id: str) -> bool:
        """dbt names its own test `unique_<model>_<column>`. Others cover several columns."""
        name = self.index.graph.columns[column_id].name.lower()
        tests = (test.name.lower() for test in self.index.readers_of(column_id, Kind.TEST))
        return any(t.startswith(("unique_", "source_unique_")) and t.endswith(name) for t in tests)

    def _step(self, table_id: str) -> str | None:
        table = self.index.graph.tables[table_id]
        if table.kind == Kind.SNAPSHOT:
            return f"{table.name} keeps each version of a row"
        verbs = {Role.JOIN: "joins on", Role.FILTER: "filters on", Role.GROUP_BY: "groups by"}
        deeds = [
            f"{verb} {', '.join(names)}"
            for role, verb in verbs.items()
            if (names := self._columns_with(table_id, role))
        ]
        return f"{table.name} {' and '.join(deeds)}" if deeds else None

    def _doc(self, column_id: str) -> str | None:
        column = self.index.graph.columns[column_id]
        text = column.description or self.documentation.get(column_id)
        return f"{column.name}: {_short(text, _DOC_CHARACTERS)}" if text else None

    def _in_flow(self, id: str, start: Pii) -> str:
        handling = self._pii[id].pii_handling
        is_news = handling == "hashed" and start.pii_handling != "hashed"
        return self._column_name(id) + (" (hashed)" if is_news else "")

    def _inherited(self, id: str) -> tuple[str | None, str | None]:
        """The description and the computation that a plain copy takes from the columns before."""
        seen = {id}
        while len(edges := self.index.edges_into(id)) == 1 and edges[0].role == Role.IDENTITY:
            id = edges[0].from_id
            if id in seen:
                break
            seen.add(id)
            if description := self.index.graph.columns[id].description:
                return description, None
        expression = next((edge.expression for edge in edges if edge.expression), None)
        if expression and len(seen) > 1:
            return None, f"{expression} in {self.index.table_of(id).name}"
        is_hashed = len(seen) > 1 and any(edge.masking for edge in edges)
        return None, HASHED if is_hashed else None

    def _table_name(self, id: str) -> str:
        table = self.index.graph.tables[id]
        return table.name + self._system(id)

    def _column_name(self, id: str) -> str:
        table = self.index.table_of(id)
        return f"{table.name}.{self.index.graph.columns[id].name}{self._system(table.table_id)}"

    def _system(self, table_id: str) -> str:
        table = self.index.graph.tables[table_id]
        columns = self.index.columns_of(table_id) if table.kind == Kind.UPSTREAM else []
        if any(column.pii_handling for column in columns):
            # A connection that only a name tells of has no system of its own.
            system = "" if table.source_system == "fivetran" else f" in {table.source_system}"
            return f"{system} (Fivetran connection {table.connection_name})"
        if table.source_system:
            return f" in {table.source_system}"
        return " (a dbt seed)" if table.kind == Kind.SEED else ""


def _cut(items: Iterable[str]) -> list[str]:
    unique = list(dict.fromkeys(items))
    return unique if len(unique) <= _MOST else [*unique[:_MOST], f"{len(unique) - _MOST} more"]


def _short(text: str | None, limit: int) -> str | None:
    return text if not text or len(text) <= limit else text[:limit] + " …"
