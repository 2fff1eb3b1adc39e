"""What the project knows of a table or a column. Drafts, by rule or by LLM, use this alone."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from functools import partial

from fivetran_lineage.analysis.texts.formula_words import Formula, formula_of
from fivetran_lineage.analysis.texts.knowledge import Knowledge, Known, Said
from fivetran_lineage.analysis.texts.narratives import flow_of
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import Kind, Status
from fivetran_lineage.graph.reach import ARROW
from fivetran_lineage.graph.roles import COLUMN_ROLES, VALUE_ROLES, Role
from fivetran_lineage.graph.routes import routes_to
from fivetran_lineage.pii import Pii
from fivetran_lineage.sql.inspection.formulas import Form, marks_in, unmarked
from fivetran_lineage.sql.inspection.relations import NoteKind
from fivetran_lineage.sql.secrets.looks import HIDDEN, HIDDEN_NUMBER

#: Lists are cut to this length, so that a 500-branch union still makes a short prompt.
_MOST = 12
_MOST_VALUES = _MOST_IN_FLOW = 30
_LONGEST_VALUE = 80
_WIDEST_GRAIN = 5
_FORMULA_CHARACTERS = 2_000
_SQL_CHARACTERS = 8_000
_DOC_CHARACTERS = 400
_LITERAL = re.compile(r"['$]|\b\d{3}")
_MADE_UP = re.compile(r"\b(row_number|md5|sha\w*|\w*hash|farm_fingerprint|\w+_surrogate_key)\(")
#: The facts that differ between two columns of one meaning.
_OF_ITS_PLACE = (
    "values_from",
    "steered_by",
    "summed_in",
    "grouped_by_in",
    "unique_in",
    "not_null_in",
)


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
    #: Columns in which no two rows agree, as its SQL or a test proves.
    one_row_per: list[str]
    #: The same, but for the rows in which one of them is null.
    unique_unless_null: list[str]
    has_one_row_at_most: bool
    #: A key that dbt is told of, and that nothing enforces.
    declared_key: list[str]
    #: The conditions that its SQL puts on all of its rows.
    rows_where: list[str]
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
    steered_by: list[str]
    #: The whole of it, in sentences.
    formula: str | None
    #: The literals that its SQL can give.
    takes_values: list[str]
    #: Single steps of it, if the whole formula is not known.
    expressions: list[str]
    is_hashed_by_fivetran: bool
    origins: list[str]
    upstream_description: str | None
    existing_description: str | None
    #: What people wrote on the columns that it is computed from.
    input_descriptions: list[str]
    not_traced_because: list[str]
    # These are from the SQL and the tests of any of its copies. See `NoteKind` and `Said`.
    compared_with: list[str]
    joined_to_key: list[str]
    joined_to: list[str]
    summed_in: list[str]
    grouped_by_in: list[str]
    allowed_values: list[str]
    refers_to: list[str]
    expected: list[str]
    constraints: list[str]
    measures: list[str]
    unique_in: list[str]
    not_null_in: list[str]


@dataclass(frozen=True)
class PiiFacts(_Facts):
    column: str
    pii_class: str
    entered_at: str
    #: As it enters.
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
        knowledge: Knowledge,
    ) -> None:
        """`documentation` has, for each undocumented copy, a person's text on what it repeats."""
        self.index = index
        self.documentation = documentation
        self._origins = origins
        self._pii = pii
        self._sql = sql
        self._knowledge = knowledge

    def holds_pii(self, id: str) -> bool:
        return id in self._pii

    def table(self, id: str) -> TableFacts:
        index, table = self.index, self.index.graph.tables[id]
        lines = (" ".join(line.split()) for line in self._sql.get(id, "").splitlines())
        known = self._knowledge.tables.get(id)
        inputs = [each for each in index.inputs_of(id) if each in index.graph.tables]
        grain, key, declared = _keys_of(known) if known else (None, None, None)
        conditions = [each for each in known.own_conditions if marks_in(each)] if known else []
        is_mixed = len(inputs) > 1 or bool(known and known.rows and known.rows.tables[1:])
        return TableFacts(
            table.name,
            table.kind,
            table.materialization,
            _short(table.description, _DOC_CHARACTERS),
            _cut(map(self._table_name, inputs)),
            grain or [],
            key or [],
            grain == [],
            declared or [],
            [unmarked(each, lambda *_: is_mixed) for each in conditions],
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
        """They name no connection, since the same field of another gets the same text."""
        index, column = self.index, self.index.graph.columns[id]
        edges = [edge for edge in index.edges_into(id) if edge.role in COLUMN_ROLES]
        description, is_hashed = self._inherited(id)
        origins = self._origins.get(id) or ([id] if column.status == Status.ORIGIN else [])
        known = self._knowledge.tables.get(column.table_id)
        value = known.values.get(column.name.lower()) if known else None
        is_personal = any(each in self._pii for each in (id, *(e.from_id for e in edges)))
        is_traced = column.status != Status.GAP and not index.gaps_of(id)
        steps = [] if column.is_recast or (known and known.is_inspected) else edges
        expressions = (edge.expression for edge in steps if edge.expression)
        outcomes = value.outcomes if value and is_traced and value.form != Form.COPY else None
        name = partial(self._column_name, with_connection=False)
        return ColumnFacts(
            column.name,
            column.data_type,
            column.status,
            _cut(name(edge.from_id) for edge in edges if edge.role in VALUE_ROLES),
            _cut(name(edge.from_id) for edge in edges if edge.role not in VALUE_ROLES),
            _short(formula.text, _FORMULA_CHARACTERS) if (formula := self.formula(id)) else None,
            _cut(outcomes or (), _MOST_VALUES),
            _cut(each for each in expressions if not (is_personal and _LITERAL.search(each))),
            is_hashed,
            _cut(map(name, origins)),
            _short(description, _DOC_CHARACTERS),
            _short(column.description, _DOC_CHARACTERS),
            [] if description else _cut(filter(None, (self._doc(e.from_id) for e in edges))),
            _cut(gap.reason for gap in index.gaps_of(id)),
            **self._notes(id),
        )

    def formula(self, id: str, longest: int = _FORMULA_CHARACTERS) -> Formula | None:
        """How a column is computed, through CTEs and models. None for a copy, or if not traced."""
        column = self.index.graph.columns[id]
        known = self._knowledge.tables.get(column.table_id)
        is_traced = column.status != Status.GAP and not self.index.gaps_of(id)
        return formula_of(known, column.name, longest) if known and is_traced else None

    def meaning(self, id: str) -> dict[str, object] | None:
        """Its facts without its address, if any column that has the same means the same."""
        facts, table = self.column(id).as_json(), self.index.table_of(id)
        if table.kind in (Kind.SOURCE, Kind.LANDED):
            inputs = (self.index.graph.tables.get(each) for each in self.index.inputs_of(table[0]))
            systems = sorted({each.source_system or "" for each in inputs if each})
            facts |= {"table": (table.name, table.description, systems)}
            # With nothing to tell its system by, a table's name may mean anything.
            if not any(systems):
                return None
        elif "formula" not in facts:
            return None
        return {name: fact for name, fact in facts.items() if name not in _OF_ITS_PLACE}

    def _notes(self, id: str) -> dict[str, list[str]]:
        found = grouped(self._knowledge.notes.get(id, ()), lambda note: note.kind)
        texts = {kind: [note.text for note in found.get(kind, ())] for kind in (*NoteKind, *Said)}
        literals = () if id in self._pii else texts[NoteKind.COMPARED]
        texts[NoteKind.COMPARED] = [each for each in literals if _is_telling(each)]
        return {
            str(kind): _cut(each, _MOST_VALUES if kind == NoteKind.COMPARED else _MOST)
            for kind, each in texts.items()
        }

    def pii(self, id: str) -> PiiFacts:
        found = self._pii[id]
        reached, shown_in = flow_of(self.index, id, self._pii)
        exposures = sorted({each.name for each in shown_in})
        return PiiFacts(
            self.index.graph.columns[id].name,
            found.pii_class,
            self._column_name(found.origin_id),
            found.pii_handling,
            self._flow(reached, found),
            _cut(exposures),
        )

    def _columns_with(self, table_id: str, role: Role) -> list[str]:
        columns = self.index.graph.columns
        edges = (edge for edge in self.index.edges_into(table_id) if edge.role == role)
        return _cut(columns[edge.from_id].name for edge in edges if edge.from_id in columns)

    def _step(self, table_id: str) -> str | None:
        table = self.index.graph.tables[table_id]
        if table.kind == Kind.SNAPSHOT:
            return f"{table.name} keeps each version of a row"
        verbs = {
            Role.JOIN: "joins on",
            # The clause may be that of an input which is only looked up.
            Role.FILTER: "filters an input on",
            Role.GROUP_BY: "groups an input by",
        }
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

    def _flow(self, reached: list[str], start: Pii) -> list[str]:
        """A long flow is told by its tables."""
        index, is_news = self.index, start.pii_handling != "hashed"

        def mark(ids: list[str]) -> str:
            is_hashed = all(self._pii[each].pii_handling == "hashed" for each in ids)
            return " (hashed)" if is_news and is_hashed else ""

        if len(reached) <= _MOST:
            return [self._column_name(id) + mark([id]) for id in reached]
        tables = grouped(reached, index.table_id_of)
        names = [self._table_name(id) + mark(ids) for id, ids in tables.items()]
        rest = [f"{len(names) - _MOST_IN_FLOW} more tables"] * (len(names) > _MOST_IN_FLOW + 1)
        return [*names[:_MOST_IN_FLOW], *rest] if rest else names

    def _inherited(self, id: str) -> tuple[str | None, bool]:
        """The description that a plain copy takes from before, and whether Fivetran hashed it."""
        seen = {id}
        while len(edges := self.index.edges_into(id)) == 1 and edges[0].role == Role.IDENTITY:
            id = edges[0].from_id
            if id in seen:
                break
            seen.add(id)
            if description := self.index.graph.columns[id].description:
                return description, False
        return None, bool(edges) and all(e.masking and self.index.is_loaded(e) for e in edges)

    def _table_name(self, id: str) -> str:
        table = self.index.graph.tables[id]
        return table.name + self._system(id)

    def _column_name(self, id: str, with_connection: bool = True) -> str:
        table, name = self.index.table_of(id), self.index.graph.columns[id].name
        return f"{table.name}.{name}{self._system(table.table_id, with_connection)}"

    def _system(self, table_id: str, with_connection: bool = True) -> str:
        table = self.index.graph.tables[table_id]
        columns = self.index.columns_of(table_id) if table.kind == Kind.UPSTREAM else []
        if any(column.pii_handling for column in columns):
            # A connection that only a name tells of has no system of its own.
            system = "" if table.source_system == "fivetran" else f" in {table.source_system}"
            return system + f" (Fivetran connection {table.connection_name})" * with_connection
        if table.source_system:
            return f" in {table.source_system}"
        return " (a dbt seed)" if table.kind == Kind.SEED else ""


def _keys_of(known: Known) -> tuple[list[str] | None, list[str] | None, list[str] | None]:
    """The best of its grains, or else of its other keys, or else of those only declared."""
    places = {name: place for place, name in enumerate(known.values)}
    tested = {frozenset(key) for key, is_proved in known.declared_keys if is_proved}

    def is_made_up(name: str) -> bool:
        """A row's number or a hash is unique, and tells nothing of what a row is."""
        value = known.values[name]
        return value.form == Form.COMPUTED and any(_MADE_UP.search(t.sql) for t in value.terms)

    def rank(key: frozenset[str]) -> tuple[bool, int, bool, bool, list[str]]:
        is_looked_up = not all(known.values[name].is_whole for name in key)
        return any(map(is_made_up, key)), len(key), key not in tested, is_looked_up, sorted(key)

    def best(keys: Iterable[frozenset[str]]) -> list[str] | None:
        told = (key for key in keys if key <= places.keys())
        fit = [
            key
            for key in told
            if key in tested or (len(key) <= _WIDEST_GRAIN and not any(map(is_made_up, key)))
        ]
        fit.sort(key=rank)
        return sorted(fit[0], key=places.__getitem__) if fit else None

    grain, key = best(known.promises.grains), best(known.promises.keys)
    if grain is not None:
        return grain, None, None
    return None, key, None if key else best(frozenset(key) for key, _ in known.declared_keys)


def _is_telling(literal: str) -> bool:
    is_hidden = HIDDEN in literal or literal == HIDDEN_NUMBER
    return bool(literal.strip("' ")) and not is_hidden and len(literal) <= _LONGEST_VALUE


def _cut(items: Iterable[str], most: int = _MOST) -> list[str]:
    unique = list(dict.fromkeys(items))
    return unique if len(unique) <= most else [*unique[:most], f"{len(unique) - most} more"]


def _short(text: str | None, limit: int) -> str | None:
    return text if not text or len(text) <= limit else text[:limit] + " …"
