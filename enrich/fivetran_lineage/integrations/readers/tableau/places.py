"""The tables, files and queries behind Tableau's connections."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.ingest.statements import (
    FLAT_SYSTEMS,
    Session,
    defaults_of,
    dialect_of,
)
from fivetran_lineage.integrations.readers.tableau.formula import names_in
from fivetran_lineage.settings.ingest import IngestSource

#: Each class of connection whose SQL is known, in sqlglot's spelling.
_DIALECTS = {
    **{name: name for name in ("snowflake", "postgres", "redshift", "bigquery", "databricks")},
    **{name: name for name in ("oracle", "mysql", "teradata", "presto", "athena", "spark")},
    **dict.fromkeys(("sqlserver", "azure_sqldb", "azure_sql_dw"), "tsql"),
    "greenplum": "postgres",
    "duckdb": "duckdb",
    "duckdb_jdbc": "duckdb",
}
_FILES = re.compile(
    "excel|text|csv|hyper|dataengine|json|semistruct|parquet|msaccess|ogr|pdf|stat|google-sheets"
    "|cloudfile"
)
_PARAMETER = re.compile(r"<\[?Parameters\]?\.[^>]+>")


class Connection(NamedTuple):
    kind: str = ""
    host: str | None = None
    database: str | None = None
    schema: str | None = None
    file: str | None = None

    @property
    def system(self) -> str | None:
        """ODBC and JDBC do not say which database is behind them."""
        return None if self.kind.startswith("generic") else _DIALECTS.get(self.kind, self.kind)


def connection_of(given: Mapping[str, str]) -> Connection:
    # An address may carry a user and a password, or options.
    host = re.split(r"[;?/]", given.get("server", "").rpartition("@")[2].split("//")[-1])[0]
    file = re.split(r"[/\\]", given.get("filename") or given.get("dbname", ""))[-1]
    database = given.get("CATALOG") or given.get("dbname")
    kind, schema = given.get("class", "").lower(), given.get("schema")
    return Connection(kind, host or None, database, schema or None, file.partition("?")[0])


class Places:
    def __init__(self, source: IngestSource, flows: Flows) -> None:
        self.flows, self._source = flows, source
        self._dialect = dialect_of(source, flows)
        #: For each published data source that was read, its fields' ids by their inner names.
        self.published: dict[str, dict[str, str]] = {}
        self._behind_star: dict[Node, Node] = {}

    def table(self, name: str, at: Connection) -> Node:
        parts = (names_in(name) if name.startswith("[") else split_name(name)) or [name]
        if _FILES.match(at.kind):
            sheet = parts[-1].strip("'").removesuffix("$").replace("#", ".")
            path = dict.fromkeys(filter(None, (at.file, sheet)))
            return self.flows.outside(Kind.UPSTREAM, "file", *path)
        if at.kind == "bigquery":
            parts = re.split(r"[.:]", ".".join(parts))
        database, schema = self._defaults(at)
        full = [*[database, schema][: max(0, 3 - len(parts))], *parts[-3:]]
        return self.flows.table(*full, system=at.system, connection=at.host)

    def query(self, sql: str, at: Connection, *path: str) -> Node:
        node = self.flows.outside(Kind.DATASET, "tableau", *path)
        dialect = _DIALECTS.get(at.kind, self._dialect)
        session = Session(
            self.flows, dialect, *self._defaults(at), system=at.system, connection=at.host
        )
        # Tableau doubles each < and > that is not a parameter's.
        sql = _PARAMETER.sub("NULL", sql).replace("<<", "<").replace(">>", ">")
        session.query(sql, node)
        if not node.is_complete and (table := session.behind_star(sql)):
            self._behind_star[node] = table
        return node

    def column(self, node: Node, name: str) -> str:
        """Whatever is asked of a bare star is a column of its one table."""
        id = self.flows.column(node, name)
        if table := self._behind_star.get(node):
            self.flows.edge(self.flows.column(table, name), id, Role.IDENTITY, via_star=True)
        return id

    def _defaults(self, at: Connection) -> tuple[str | None, str | None]:
        place = (at.host, at.database, at.schema)
        return defaults_of(self._source, self.flows, *place, is_flat=at.kind in FLAT_SYSTEMS)
