"""Adds the lineage of the SQL that another system holds."""

import re

from fivetran_lineage.graph.ids import split_column_id, split_name
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.ingest.scrubbing import without_places, without_values
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.settings.ingest import IngestSource
from fivetran_lineage.sql.parsing import is_dialect
from fivetran_lineage.sql.results import InputColumn, Statement
from fivetran_lineage.sql.schema import Lookup, TableSchema
from fivetran_lineage.sql.tracer import trace

#: These have no schemas: what their SQL puts before a table is its database.
FLAT_SYSTEMS = ("mysql", "teradata")


def dialect_of(source: IngestSource, flows: Flows) -> str:
    """For SQL that does not say."""
    dialect = (source.dialect or flows.matcher.warehouse or "snowflake").lower()
    if source.dialect and not is_dialect(dialect):
        raise InputError(f"'{dialect}' is not a known SQL dialect. Try snowflake or postgres.")
    return dialect


def defaults_of(
    source: IngestSource,
    flows: Flows,
    connection: str | None,
    database: str | None,
    schema: str | None,
    *,
    is_flat: bool,
) -> tuple[str | None, str | None]:
    """The database and the schema of a connection's tables, as SQL would put them."""
    if is_flat:
        return None, schema or database or source.default_schema
    usual = flows.matcher.usual_database(connection, source.database)
    return database or usual, schema or source.default_schema


class Session:
    """Where SQL runs. `system` and `connection` are as in `Flows.table`."""

    def __init__(
        self,
        flows: Flows,
        dialect: str,
        database: str | None = None,
        schema: str | None = None,
        *,
        system: str | None = None,
        connection: str | None = None,
    ) -> None:
        self.flows, self.dialect = flows, dialect
        self.database, self.schema = database, schema
        self.system, self.connection = system, connection

    def trace(self, sql: str) -> list[Statement]:
        """Adds nothing. Its ids are the SQL's own names: `table` and `column` match them."""
        return self.trace_with(sql, self.lookup)

    def trace_with(self, sql: str, lookup: Lookup) -> list[Statement]:
        found = trace(sql, self.dialect, lookup, database=self.database, schema=self.schema)
        return [without_places(statement) for statement in found]

    def run(self, sql: str, job: Node) -> list[Statement]:
        """Adds what a script writes. The job gets the gaps of statements that have no target."""
        statements = self.trace(sql)
        for statement in statements:
            if statement.target and not statement.temporary:
                self.add(statement, self.table(statement.target))
            elif not statement.target:
                for reason in statement.gaps:
                    self.flows.gap(job.id, reason)
        return statements

    def query(self, sql: str, into: Node) -> None:
        """Gives a node the columns of a query."""
        statements = [each for each in self.trace(sql) if not each.target]
        if statements:
            self.add(statements[-1], into)
            into.is_complete = statements[-1].complete and bool(statements[-1].columns)
        else:
            self.flows.gap(into.id, "its SQL is not a query")

    def behind_star(self, sql: str) -> Node | None:
        """The table, if a query is a bare star over only one."""
        tables = [name for each in self.trace(sql) for name in each.tables] if _is_star(sql) else []
        return self.table(tables[0]) if len(tables) == 1 else None

    def add(self, statement: Statement, target: Node) -> None:
        statement = without_values(statement, self.dialect)
        flows, named = self.flows, set(statement.named)

        def link(source: InputColumn, to_id: str) -> None:
            flows.edge(
                self.column(source.column),
                to_id,
                Role(source.role),
                source.expression,
                masking=source.masking,
                counted=source.counted,
                via_star=source.column not in named,
                discloses=source.discloses,
            )

        for output in statement.columns:
            id = flows.column(target, output.name)
            for source in output.sources:
                link(source, id)
            for reason in output.gaps:
                flows.gap(id, reason)
            if not output.sources:
                flows.constant(id)
        for source in statement.table_sources:
            link(source, target.id)
        for name in statement.tables:
            flows.reads(target, self.table(name))
        for reason in statement.gaps:
            flows.gap(target.id, reason)

    def table(self, id: str) -> Node:
        return self.flows.table(*self._path(id), system=self.system, connection=self.connection)

    def column(self, id: str) -> str:
        table, name = split_column_id(id)
        return self.flows.column(self.table(table), name)

    def _path(self, id: str) -> list[str | None]:
        parts: list[str | None] = [*split_name(id)]
        return [self.database, None, *parts] if len(parts) == 1 else parts

    def lookup(self, id: str) -> TableSchema | None:
        columns = self.flows.columns_of(self._path(id), self.system, self.connection)
        return TableSchema(id, columns) if columns else None


def _is_star(sql: str) -> bool:
    is_star = re.match(r"\s*select\s+(?:\S+\.)?\*\s+from\s", sql, re.IGNORECASE)
    return bool(is_star) and len(re.findall(r"\b(?:select|join|\w*pivot)\b", sql, re.I)) == 1
