"""A connection of an ETL job, and the SQL that runs on it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.ingest.statements import (
    FLAT_SYSTEMS,
    Session,
    defaults_of,
    dialect_of,
)
from fivetran_lineage.settings.ingest import IngestSource
from fivetran_lineage.sql.results import Statement
from fivetran_lineage.sql.schema import TableSchema

_DIALECTS = (
    *("oracle", "teradata", "postgres", "mysql", "snowflake", "redshift", "bigquery"),
    *("sqlite", "hive", "databricks", "duckdb", "exasol"),
)
_SYSTEMS = {
    **{name: name for name in _DIALECTS},
    **{name: name for name in ("db2", "sybase", "informix", "netezza", "vertica", "greenplum")},
    **dict.fromkeys(("sqlserver", "mssql", "synapse"), "tsql"),
    "mariadb": "mysql",
    "as400": "db2",
    "hana": "hana",
}
_SOURCES = (exp.From, exp.Join)


def system_of(label: str) -> str | None:
    """The kind of database that a tool's label names. ODBC and JDBC name none."""
    squeezed = re.sub(r"[\W_]", "", label.lower())
    return next((system for word, system in _SYSTEMS.items() if word in squeezed), None)


class Database(Session):
    def __init__(
        self,
        flows: Flows,
        source: IngestSource,
        system: str | None,
        connection: str | None,
        database: str | None = None,
        schema: str | None = None,
    ) -> None:
        dialect = system if system and system in (*_DIALECTS, "tsql") else dialect_of(source, flows)
        is_flat = system in FLAT_SYSTEMS
        database, schema = defaults_of(source, flows, connection, database, schema, is_flat=is_flat)
        super().__init__(flows, dialect, database, schema, system=system, connection=connection)
        self._defined: dict[str, tuple[Node, tuple[str, ...]]] = {}

    def named(self, name: str, owner: str | None = None) -> Node:
        parts = [part.strip('"[]`') for part in name.strip().split(".")]
        defaults = (self.database, owner or self.schema)[: max(3 - len(parts), 0)]
        return self.flows.table(*defaults, *parts, system=self.system, connection=self.connection)

    def at(self, database: str | None, schema: str | None, name: str | None) -> Node:
        parts = (database or self.database, schema or self.schema, name)
        return self.flows.table(*parts, system=self.system, connection=self.connection)

    def define(self, name: str, node: Node, columns: Sequence[str]) -> None:
        """The job's own copy of a table's definition tells whose a bare column is."""
        self._defined[name.lower()] = (node, tuple(columns))

    def define_star(self, sql: str, columns: Sequence[str]) -> None:
        """Behind a query's one star, those of its columns that nothing else fills are a table's."""
        try:
            query = parse_one(sql, read=self.dialect).unnest()
        except (SqlglotError, RecursionError):
            return
        items = query.selects if isinstance(query, exp.Select) else []
        stars = [place for place, item in enumerate(items) if item.is_star]
        if len(stars) != 1 or len(columns) < len(items):
            return
        tables = [id for each in self.trace(sql) for id in each.tables]
        if alias := items[stars[0]].text("table").lower():
            joined = (each.this for each in query.iter_expressions() if isinstance(each, _SOURCES))
            named = [t.name.lower() for t in joined if t.alias_or_name.lower() == alias]
            tables = [id for id in tables if split_name(id)[-1].lower() in named]
        if len(tables) == 1:
            own = columns[stars[0] :][: len(columns) - len(items) + 1]
            self.define(split_name(tables[0])[-1], self.table(tables[0]), own)

    def table(self, id: str) -> Node:
        defined = self._definition(id)
        return defined[0] if defined else super().table(id)

    def trace(self, sql: str) -> list[Statement]:
        plain = super().trace(sql)
        if not self._defined or not any(_doubts(plain)):
            return plain
        # A definition may be stale, so it is used only where it helps.
        helped = self.trace_with(sql, self._schema_of)
        return min(plain, helped, key=_doubts)

    def fill(self, sql: str, step: Node, names: Sequence[str], *, by_name: bool = False) -> None:
        """Gives a query's columns to a step's. Tools pair them by position, whatever the names."""
        flows = self.flows
        query = next((each for each in reversed(self.trace(sql)) if not each.target), None)
        found = query.columns if query else ()
        spelled = {each.name.lower(): each for each in found}
        is_named = by_name and (len(found) != len(names) or {*map(str.lower, names)} <= {*spelled})
        if query and query.complete and not is_named:
            spelled = {name.lower(): each for name, each in zip(names, found, strict=False)}
        elif query and not query.complete:
            spelled = {}
        if query:
            kept = (replace(spelled[n.lower()], name=n) for n in names if n.lower() in spelled)
            self.add(replace(query, columns=tuple(kept)), step)
        reason = "its query has no column that is known to fill this one"
        for name in names:
            if name.lower() not in spelled:
                flows.gap(flows.column(step, name), next(iter(query.gaps if query else ()), reason))

    def _definition(self, id: str) -> tuple[Node, tuple[str, ...]] | None:
        *place, name = split_name(id)
        defined = self._defined.get(name.lower())
        is_bare = not place or place[-1].lower() == (self.schema or "").lower()
        if defined and (is_bare or place[-1].lower() in re.split(r"[./]", defined[0].id.lower())):
            return defined
        return None

    def _schema_of(self, id: str) -> TableSchema | None:
        defined = self._definition(id)
        return self.lookup(id) or (TableSchema(id, defined[1]) if defined else None)


def _doubts(statements: list[Statement]) -> tuple[int, int]:
    """How many lack some of their columns, which is the worse fault, and how many gaps in all."""
    incomplete = [each for each in statements if not each.complete]
    gaps = [gap for each in statements for gap in each.gaps]
    gaps += [gap for each in statements for column in each.columns for gap in column.gaps]
    return len(incomplete), len(gaps)
