"""Follows a query of the query builder, stage by stage, to the columns that it reads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.formulas.ways import (
    AGGREGATED,
    CHANGED,
    CONDITION,
    COUNTED,
    WINDOW,
    Way,
)
from fivetran_lineage.integrations.readers.ingest.flows import Node
from fivetran_lineage.integrations.readers.metabase.databases import Databases, Unseen, fields_of
from fivetran_lineage.integrations.readers.metabase.mbql import Clause, Stage, clause_of, stages_of
from fivetran_lineage.integrations.readers.metabase.rows import (
    Column,
    Rows,
    Value,
    joined,
    plain_name,
    unknown,
)
from fivetran_lineage.io.responses import Json

_PLAIN = ("sum", "avg", "min", "max", "median", "percentile", "stddev", "var", "cum-sum")
#: The way of each argument of an aggregation.
_AGGREGATIONS: dict[str, tuple[Way, ...]] = {
    **dict.fromkeys(_PLAIN, (AGGREGATED, AGGREGATED)),
    **dict.fromkeys(("count", "cum-count", "distinct"), (COUNTED,)),
    **dict.fromkeys(("count-where", "share"), (CONDITION,)),
    "sum-where": (AGGREGATED, CONDITION),
    "distinct-where": (COUNTED, CONDITION),
}
#: These run along the breakouts.
_WINDOWS = ("cum-sum", "cum-count", "offset")
_RESULT_NAMES = {"distinct": "count", "cum-count": "count", "cum-sum": "sum", "offset": "offset"}
_CONSTANTS = ("value", "now", "today", "interval", "time", "absolute-datetime", "relative-datetime")
#: Any other clause whose one argument is no clause is taken for a new kind of reference.
_OF_LITERALS = ("-", "text", "integer", "float", "date", "datetime", "sqrt", "exp", "log", *_PLAIN)
_OLD_REFERENCES = ("field-literal", "fk->", "joined-field")


class Query:
    """One card's query, with what it reads besides the columns of its result."""

    def __init__(
        self,
        databases: Databases,
        card: Callable[[int], Rows],
        native: Callable[[Stage], Rows],
    ) -> None:
        self.databases, self._card, self._native = databases, card, native
        self.tables: list[Node] = []
        #: What decides its rows, and how.
        self.deciding: list[tuple[Value, Role]] = []
        #: The ids of the columns without which it would fail.
        self.named: set[str] = set()
        #: What Metabase did not give.
        self.unread: list[str] = []
        self._within: list[object] = []

    def run(self, stages: list[Stage]) -> tuple[Rows, list["Scope"]]:
        rows, scopes = None, []
        for stage in stages:
            scopes.append(Scope(self, stage, self.source(stage, rows)))
            rows = scopes[-1].result()
        if rows is None:
            raise ValueError("a query has no stage")
        return rows, scopes

    def source(self, stage: Stage, before: Rows | None) -> Rows:
        if before:
            return before
        if stage.table is not None:
            return self._table(stage.table)
        if stage.card is None and stage.native is None:
            raise ValueError("a query has no source")
        rows = self._native(stage) if stage.card is None else self._card(stage.card)
        self.tables += [rows.node] if rows.node else []
        return rows

    def field(self, field: Json) -> Column:
        def value() -> Value:
            return self.seen(lambda: Value(self.databases.uses(field)))

        return Column(field["name"], field["name"], value, field["id"])

    def seen(self, value: Callable[[], Value]) -> Value:
        try:
            return value()
        except Unseen as error:
            self.unread.append(str(error))
            return unknown(str(error))

    @contextmanager
    def inside(self, *definition: object) -> Iterator[None]:
        if definition in self._within:
            raise ValueError(f"a {definition[0]} is defined by itself")
        self._within.append(definition)
        try:
            yield
        finally:
            self._within.pop()

    def _table(self, id: int) -> Rows:
        try:
            self.tables.append(self.databases.table(id))
            if not (fields := fields_of(self.databases.get("table", id))):
                raise Unseen("list of fields of the table", id)
        except Unseen as error:
            self.unread.append(why := str(error))
            return Rows([], other=lambda _: unknown(why))
        shown = (f for f in fields if f.get("visibility_type") != "sensitive")
        return Rows([self.field(each) for each in shown if not each.get("parent_id")])


class Scope:
    """One stage, and what its references mean."""

    def __init__(self, query: Query, stage: Stage, source: Rows) -> None:
        self._query, self._stage, self._source = query, stage, source
        self._joins: dict[str, Rows] = {}
        self._expressions: dict[str, Value] = {}
        self._grouping: Callable[[], Value] = lambda: joined(map(self.value, stage.breakouts))
        for join in stage.joins:
            rows = query.run(join.stages)[0]
            columns = [
                c._replace(in_sql=f"{join.alias}__{c.in_sql}", route=join.alias, also=c.in_sql)
                for c in rows.columns
            ]
            self._joins[join.alias] = Rows(columns, other=rows.other)
            self._decide(join.conditions, Role.JOIN)

    def result(self) -> Rows:
        stage = self._stage
        self._decide(stage.filters, Role.FILTER)
        self._decide(stage.breakouts, Role.GROUP_BY)
        for name in stage.expressions:
            self._expression(name)
        order = [clause_of(each).args[0] for each in stage.order]
        self._decide(order, Role.SORT if stage.is_limited else Role.UNUSED)
        if stage.aggregations or stage.breakouts:
            groups = [self.column(each) for each in stage.breakouts]
            return Rows(groups + [self._aggregation(e) for e in stage.aggregations]).distinct()
        columns = [self.column(each) for each in stage.fields] or list(self._source.columns)
        if not stage.fields:
            columns += [self.column(["expression", name]) for name in stage.expressions]
        starred = [] if stage.fields else [self._source]
        for join in stage.joins:
            taken = {column.in_sql for column in columns if column.route == join.alias}
            added = self._joins[join.alias].columns if join.fields == "all" else []
            starred += [self._joins[join.alias]] if join.fields == "all" else []
            if isinstance(join.fields, list):
                added = [self.column(each, join.alias) for each in join.fields]
            columns += [column for column in added if column.in_sql not in taken]
        others = [rows.other for rows in starred if rows.other]

        def other(name: str) -> Value:
            return joined(each(name) for each in others)

        return Rows(columns, other=other if others else None).distinct()

    def value(self, raw: Any) -> Value:
        if not isinstance(raw, list):
            return Value([])
        clause = op, options, args = clause_of(raw)
        if op in ("field", "expression"):
            return self.column(raw).value()
        if op in ("segment", "metric", "measure", "aggregation"):
            with self._query.inside(op, args[0], id(self) if op == "aggregation" else None):
                return self._query.seen(partial(self._defined, clause))
        if op in ("case", "if"):
            tests = (self.value(test).by(CONDITION) for test, _ in args[0])
            results = [*(result for _, result in args[0]), *args[1:], options.get("default")]
            return joined([*tests, *(self.value(each).by(CHANGED) for each in results)])
        if op in _CONSTANTS:
            return Value([])
        is_by_key = len(args) == 1 and not isinstance(args[0], list) and op not in _OF_LITERALS
        if is_by_key or op in _OLD_REFERENCES:
            return unknown("it has a kind of reference that is not traced")
        ways = _AGGREGATIONS.get(op) or [CHANGED] * len(args)
        parts = [self.value(each).by(way) for each, way in zip(args, ways, strict=False)]
        if op in _WINDOWS:
            parts.append(self._grouping().by(WINDOW))
        return joined(parts)

    def column(self, raw: list[Any], alias: str | None = None) -> Column:
        op, options, args = clause_of(raw)
        if op == "field":
            column = self._field(args[0], {"join-alias": alias} | options)
        elif op == "expression" and args[0] in self._stage.expressions:
            column = Column(args[0], args[0], partial(self._expression, args[0]))
        elif op == "expression":
            column = self._by_name(args[0], self._source)
        else:
            column = Column("expression", "expression", partial(self.value, raw))
        value = column.value()
        if options.get("binning") or options.get("temporal-unit") not in (None, "default"):
            value = value.by(CHANGED)
        self._query.named.update(id for id, _ in value.uses)
        return column._replace(value=lambda: value)

    def _decide(self, clauses: list[Any], role: Role) -> None:
        self._query.deciding += [(self.value(each), role) for each in clauses]

    def _expression(self, name: str) -> Value:
        if name not in self._expressions:
            with self._query.inside("custom column", name, id(self)):
                self._expressions[name] = self.value(self._stage.expressions[name])
        return self._expressions[name]

    def _field(self, key: int | str, options: Json) -> Column:
        alias, foreign_key = options.get("join-alias"), options.get("source-field")
        rows = self._joins.get(alias or "", self._source)
        if isinstance(key, str):
            inherited = alias and alias not in self._joins and rows.named(f"{alias}__{key}")
            return inherited or self._by_name(key, rows)
        column = rows.numbered(key, alias or foreign_key)
        is_implicit = foreign_key and alias not in self._joins
        if column and (not is_implicit or column.route == foreign_key):
            return column
        try:
            field = self._query.databases.get("field", key)
            if is_implicit:
                return self._by_foreign_key(field, options)
        except Unseen as error:
            self._query.unread.append(why := str(error))
            return Column(f"field {key}", f"field {key}", lambda: unknown(why), key)
        return self._unlisted(field, rows)

    def _by_name(self, name: str, rows: Rows) -> Column:
        found = (each.named(name) for each in (rows, *self._joins.values()))
        if column := next(filter(None, found), None):
            return column
        name = plain_name(name)
        value = rows.other(name) if rows.other else unknown(f"its source has no column {name}")
        return Column(name, name, lambda: value)

    def _unlisted(self, field: Json, rows: Rows) -> Column:
        """A field that its source hides, has by name only, or lacks."""
        own = self._query.field(field)
        if self._stage.table == field["table_id"] and rows is self._source:
            return own
        if (namesake := rows.named(own.name)) and namesake.field is None:
            return namesake._replace(field=own.field)
        for join in self._stage.joins:
            if column := self._joins.get(join.alias, rows).numbered(field["id"], join.alias):
                return column
            if join.stages[-1].table == field["table_id"]:
                return own._replace(in_sql=f"{join.alias}__{own.name}", route=join.alias)
        if rows.other:
            return self._by_name(own.name, rows)
        why = unknown(f"its source has no column {own.name}")
        return own._replace(value=lambda: joined([own.value(), why]))

    def _by_foreign_key(self, field: Json, options: Json) -> Column:
        databases = self._query.databases
        key = databases.get("field", options["source-field"])
        at = {"join-alias": options.get("source-field-join-alias")}
        near = self.value(["field", options.get("source-field-name") or key["id"], at])
        far = unknown(f"{key['name']} is no longer a foreign key")
        if target := key.get("fk_target_field_id"):
            far = self._query.field(databases.get("field", target)).value()
        self._query.deciding += [(near, Role.JOIN), (far, Role.JOIN)]
        table = databases.get("table", field["table_id"])["name"]
        in_sql = f"{table}__via__{key['name']}__{field['name']}"
        return self._query.field(field)._replace(in_sql=in_sql, route=key["id"])

    def _aggregation(self, raw: list[Any]) -> Column:
        value, name = self.value(raw), self._name_of(raw)
        return Column(name, name, lambda: value, also=clause_of(raw).options.get("display-name"))

    def _name_of(self, raw: list[Any]) -> str:
        op, options, args = clause_of(raw)
        if name := options.get("name"):
            return str(name)
        if op in ("metric", "measure"):
            try:
                return self._name_of(self._definition(op, args[0])[-1].aggregations[0])
            except Unseen:
                return op
        return _RESULT_NAMES.get(op) or (op if op in _AGGREGATIONS else "expression")

    def _definition(self, kind: str, id: int) -> list[Stage]:
        get = self._query.databases.get
        if kind != "metric":
            return stages_of(get(kind, id)["definition"])
        # Before version 51 a metric was no card, and had numbers of its own.
        with suppress(Unseen):
            if (card := get("card", id)).get("type") == "metric":
                return stages_of(card["dataset_query"])
        try:
            return stages_of(get("legacy-metric", id)["definition"])
        except Unseen:
            raise Unseen(kind, id) from None

    def _defined(self, clause: Clause) -> Value:
        """What a segment, a metric, a measure or another aggregation of this stage stands for."""
        op, _, (key, *_) = clause
        if op == "aggregation":
            own = self._stage.aggregations
            by_uuid = {clause_of(each).options.get("lib/uuid"): each for each in own}
            return self.value(own[key] if isinstance(key, int) else by_uuid[key])
        *earlier, last = self._definition(op, key)
        source = self._query.run(earlier)[0] if earlier else self._source
        if last.card not in (None, self._stage.card):
            source = self._query.source(last, None)
        # It is grouped as this stage is, whatever its own breakouts are.
        scope = Scope(self._query, last, source)
        scope._grouping = self._grouping
        tests = joined(scope.value(each) for each in last.filters)
        if op == "segment":
            return tests
        return joined([scope.value(last.aggregations[0]), tests.by(CONDITION)])
