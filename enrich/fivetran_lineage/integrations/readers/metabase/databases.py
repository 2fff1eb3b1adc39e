"""The tables and fields that Metabase knows by number, and which of the graph's they are."""

import re
from pathlib import PureWindowsPath

from fivetran_lineage.graph.ids import split_name, table_id
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.integrations.readers.etl.databases import Database, system_of
from fivetran_lineage.integrations.readers.formulas.ways import CHANGED, SAME, Uses
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.metabase.replies import Replies
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.ingest import IngestSource
from fivetran_lineage.sql.schema import TableSchema

#: The SQL of the engines that `Database` does not know.
_DIALECTS = {
    "athena": "athena",
    "clickhouse": "clickhouse",
    "druid-jdbc": "druid",
    "h2": "postgres",
    "presto-jdbc": "presto",
    "sparksql": "spark",
    "starburst": "trino",
    "vertica": "postgres",
}
_NOT_SQL = ("mongo", "druid", "googleanalytics")
_NAMED_BY = ("catalog", "dbname", "db", "project-id", "project-id-from-credentials")
_USUAL_SCHEMAS = ("public", "main", "dbo", "default")


class Unseen(Exception):
    """Metabase did not give something that a query needs."""

    def __init__(self, kind: str, id: object) -> None:
        number = f" {id}" if isinstance(id, int) else ""
        super().__init__(f"the {kind}{number} is gone, or the key may not see it")


class Connection(Database):
    """One of Metabase's databases. Its own list of tables serves where the warehouse has none."""

    def __init__(self, flows: Flows, source: IngestSource, raw: Json) -> None:
        engine, details = raw["engine"], raw.get("details") or {}
        system = "duckdb" if engine == "motherduck" else system_of(engine) or engine
        schema = details.get("schema") or None
        super().__init__(flows, source, system, raw.get("name"), _name_in(details), schema)
        self.dialect = _DIALECTS.get(engine, self.dialect)
        self.speaks_sql = engine not in _NOT_SQL
        self._tables = grouped(raw.get("tables") or (), lambda table: table["name"].lower())

    def path_of(self, table: Json) -> list[str]:
        """Where a connection spans catalogs, a schema's name begins with its catalog's."""
        schema = table.get("schema") or self.schema or ""
        place = schema.split(".", 1) if self.system in ("databricks", "duckdb") else [schema]
        return [*filter(None, place), table["name"]]

    def node_of(self, table: Json) -> Node:
        return self.at(*[None, None, *self.path_of(table)][-3:])

    def table(self, id: str) -> Node:
        known = self._known(id)
        return self.node_of(known) if known else super().table(id)

    def lookup(self, id: str) -> TableSchema | None:
        if not (known := self._known(id)):
            return super().lookup(id)
        fields = (each for each in fields_of(known) if not _is_nested(each))
        built = super().lookup(table_id(*[self.database, *self.path_of(known)][-3:]))
        columns = built.columns if built else tuple(each["name"] for each in fields)
        return TableSchema(id, columns) if columns else None

    def _known(self, id: str) -> Json | None:
        database, schema, name = ["", "", *split_name(id.lower())][-3:]
        if database not in ("", (self.database or "").lower()):
            return None
        namesakes = self._tables.get(name, [])
        by_schema = {(t.get("schema") or self.schema or "").lower(): t for t in namesakes}
        if schema:
            return by_schema.get(schema)
        usual = (by_schema[each] for each in _USUAL_SCHEMAS if each in by_schema)
        return namesakes[0] if len(namesakes) == 1 else next(usual, None)


def _name_in(details: Json) -> str | None:
    """Only a plain name is taken, since an address may hold a password."""
    if file := details.get("database_file"):
        name = PureWindowsPath(file.partition("?")[0].removeprefix("md:")).stem
    else:
        name = next((details[key] for key in _NAMED_BY if details.get(key)), "")
    return name if re.fullmatch(r"[\w$ -]+", name) else None


def fields_of(table: Json) -> list[Json]:
    present = (
        field
        for field in table.get("fields") or ()
        if field.get("active") is not False and field.get("visibility_type") != "retired"
    )
    return sorted(present, key=lambda field: field.get("position") or 0)


def _is_nested(field: Json) -> bool:
    return bool(field.get("parent_id") or (field.get("nfc_path") or [])[1:])


class Databases:
    def __init__(self, source: IngestSource, flows: Flows, replies: Replies) -> None:
        self._source, self._flows, self._replies = source, flows, replies
        self._connections: dict[int, Connection] = {}

    def get(self, kind: str, id: int) -> Json:
        if found := self._replies.get(kind, id):
            return found
        raise Unseen(kind, id)

    def connection(self, id: int) -> Connection:
        if id not in self._connections:
            raw = self.get("database", id)
            tables = [each for each in self._replies.all("table") if each["db_id"] == id]
            self._connections[id] = Connection(self._flows, self._source, raw | {"tables": tables})
        return self._connections[id]

    def is_in_doubt(self, id: int) -> bool:
        """Only an admin is told a database's name, without which two of a kind look the same."""
        own, matcher = self.connection(id), self._flows.matcher
        is_mapped = not matcher.is_elsewhere("any other system", own.connection, None)
        if own.database or own.schema or is_mapped or own.system != matcher.warehouse:
            return False
        engines = [each.get("engine") for each in self._replies.all("database")]
        return engines.count(self.get("database", id)["engine"]) > 1

    def table(self, id: int) -> Node:
        table = self.get("table", id)
        return self.connection(table["db_id"]).node_of(table)

    def uses(self, field: Json) -> Uses:
        """A part of a JSON column or of a struct reads the whole column."""
        if field.get("parent_id"):
            return [(id, CHANGED) for id, _ in self.uses(self.get("field", field["parent_id"]))]
        name = (field.get("nfc_path") or [field["name"]])[0]
        is_same = name == field["name"] and not field.get("coercion_strategy")
        column = self._flows.column(self.table(field["table_id"]), name)
        return [(column, SAME if is_same else CHANGED)]
