"""The databases and files that Power Query connects to."""

import re
from dataclasses import dataclass, replace
from typing import Any

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.statements import (
    FLAT_SYSTEMS,
    Session,
    defaults_of,
    dialect_of,
)
from fivetran_lineage.integrations.readers.powerbi.frames import Frame, frame_of, lost
from fivetran_lineage.settings.ingest import IngestSource

#: Each connector's database, in sqlglot's spelling. ODBC and OLE DB do not say.
_SYSTEMS = {
    **{name: name.lower() for name in ("Snowflake", "Oracle", "MySQL", "Teradata", "Databricks")},
    "Sql": "tsql",
    "PostgreSQL": "postgres",
    "AmazonRedshift": "redshift",
    "AmazonAthena": "athena",
    "GoogleBigQuery": "bigquery",
    "GoogleBigQueryAad": "bigquery",
    "DatabricksMultiCloud": "databricks",
    "Odbc": None,
    "OleDb": None,
}
_PROTOCOLS = {"tds": "tsql", "oracle": "oracle", "postgresql": "postgres", "mysql": "mysql"}
#: These have no level between the database and its tables.
_FLAT = ("oracle", *FLAT_SYSTEMS)


@dataclass(frozen=True)
class Place:
    """A server, or a database or a schema in it."""

    system: str | None = None
    host: str | None = None
    database: str | None = None
    schema: str | None = None


@dataclass(frozen=True)
class File:
    path: tuple[str, ...]


def place_of(source: dict[str, Any]) -> Place:
    """Of one of a model's own data sources."""
    if details := source.get("connectionDetails"):
        address = details.get("address") or {}
        system = _PROTOCOLS.get(details.get("protocol"))
        return Place(system, _host(address.get("server")), address.get("database"))
    return _from_connection_string(source.get("connectionString") or "")


def file_of(address: str, options: Any = None) -> File:
    """Only its last name is kept, since the rest of an address may hold a key."""
    relative = options.get("RelativePath") if isinstance(options, dict) else None
    path = re.split(r"[?#]", relative if isinstance(relative, str) else address)[0]
    return File((re.split(r"[/\\@]", path.rstrip("/"))[-1] or "file",))


def _host(server: Any) -> str | None:
    return re.split(r"[;?/]", server.rpartition("@")[2])[0] if isinstance(server, str) else None


def _from_connection_string(text: str) -> Place:
    pairs = re.findall(r"""([^=;]+)=\s*(\{[^}]*\}|"[^"]*"|'[^']*'|[^;]*)""", text)
    given = {key.strip().lower(): value.strip("{}\"' ") for key, value in pairs}
    host = given.get("dsn") or given.get("data source") or given.get("server")
    is_microsoft = re.search(r"sqlncli|sqloledb|msoledbsql", given.get("provider", ""), re.I)
    system = "tsql" if is_microsoft or "initial catalog" in given else None
    return Place(system, _host(host), given.get("initial catalog") or given.get("database"))


class Connectors:
    def __init__(self, path: tuple[str, ...], source: IngestSource, flows: Flows) -> None:
        self._path, self._source, self._flows = path, source, flows
        self._dialect = dialect_of(source, flows)
        self._queries: dict[str, int] = {}

    def connect(self, function: str, arguments: list[Any], query: str) -> Place | Frame | None:
        """None if the function is no connector. `query` names any SQL that it is given."""
        family, _, verb = function.partition(".")
        if family not in _SYSTEMS:
            return None
        first, second = [*arguments, None, None][:2]
        options = next((each for each in arguments[::-1] if isinstance(each, dict)), {})
        database = second if verb == "Database" else options.get("Catalog")
        if verb == "Database" and family in ("Sql", "PostgreSQL") and not isinstance(second, str):
            return lost("its database's name is worked out as the query runs")
        place = Place(
            _SYSTEMS[family], _host(first), database if isinstance(database, str) else None
        )
        if not place.system:
            place = _from_connection_string(first if isinstance(first, str) else "")
        if verb == "Query" or "Query" in options:
            return self.native(place, second if verb == "Query" else options["Query"], query)
        return place

    def enter(self, place: Place, key: dict[str, Any]) -> Place | Frame:
        """One step of navigation, such as {[Name = "SALES", Kind = "Schema"]}."""
        if not key or not all(isinstance(value, str) for value in key.values()):
            return lost("its table's name is worked out as the query runs")
        place = replace(
            place,
            database=key.get("Catalog") or place.database,
            schema=key.get("Schema") or place.schema,
        )
        name, kind = key.get("Item") or key.get("Name"), key.get("Kind")
        if not name:
            return place
        if not kind and "Item" not in key and not place.schema:
            if place.system in _FLAT:
                kind = "Table" if place.database else "Schema"
            else:
                kind = "Schema" if place.database else "Database"
        if kind == "Database":
            return replace(place, database=name)
        return replace(place, schema=name) if kind == "Schema" else self.table(place, name)

    def table(self, place: Place, name: str) -> Frame:
        parts = (*self._defaults(place), name)
        node = self._flows.table(*parts, system=place.system, connection=place.host)
        return frame_of(self._flows, node)

    def file(self, file: File) -> Frame:
        return frame_of(self._flows, self._flows.outside(Kind.UPSTREAM, "file", *file.path))

    def native(self, place: Place, sql: Any, name: str) -> Frame:
        if not isinstance(sql, str):
            return lost("its SQL is put together as the query runs")
        count = self._queries[name] = self._queries.get(name, 0) + 1
        label = name if count == 1 else f"{name} {count}"
        node = self._flows.outside(Kind.DATASET, "powerbi", *self._path, "sql", label)
        dialect, where = place.system or self._dialect, self._defaults(place)
        session = Session(self._flows, dialect, *where, system=place.system, connection=place.host)
        session.query(sql, node)
        if not node.is_complete and (table := session.behind_star(sql)):
            # Whatever the model asks for is a column of that one table.
            return replace(frame_of(self._flows, table), nodes=(node,))
        return frame_of(self._flows, node)

    def _defaults(self, place: Place) -> tuple[str | None, str | None]:
        is_flat = place.system in _FLAT
        return defaults_of(self._source, place.database, place.schema, is_flat=is_flat)
