"""The databases and files that Power Query connects to."""

import re
from dataclasses import replace
from typing import Any

from sqlglot import exp

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.formulas.ways import SAME
from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.statements import (
    FLAT_SYSTEMS,
    Session,
    defaults_of,
    dialect_of,
)
from fivetran_lineage.integrations.readers.powerbi.frames import (
    Cell,
    Frame,
    frame_of,
    lost,
    untraced,
)
from fivetran_lineage.integrations.readers.powerbi.values import (
    HOLE,
    MODELS,
    File,
    Place,
    cell_of,
    spread,
    text_in,
)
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
    "MariaDB": "mysql",
    "Lakehouse": "fabric",
    "Fabric": "fabric",
    "Odbc": None,
    "OleDb": None,
}
_PROTOCOLS = {"tds": "tsql", "oracle": "oracle", "postgresql": "postgres", "mysql": "mysql"}
#: These have no level between the database and its tables.
_FLAT = ("oracle", "kusto", *FLAT_SYSTEMS)
#: The functions that take an address, with the system and the kind of what they give.
_ADDRESSES = {
    **dict.fromkeys(("File.Contents", "Web.Contents", "Web.BrowserContents"), ("file", "table")),
    **dict.fromkeys(
        ("AzureStorage.BlobContents", "AzureStorage.DataLakeContents"), ("file", "table")
    ),
    **dict.fromkeys(("Folder.Files", "Folder.Contents", "SharePoint.Files"), ("file", "folder")),
    **dict.fromkeys(("SharePoint.Contents", "AzureStorage.Blobs"), ("file", "folder")),
    "AzureStorage.DataLake": ("file", "folder"),
    "GoogleSheets.Contents": ("file", "workbook"),
    "OData.Feed": ("odata", "table"),
    "SharePoint.Tables": ("sharepoint", "workbook"),
    "Salesforce.Data": ("salesforce", "workbook"),
    "CommonDataService.Database": ("dataverse", "workbook"),
    "PowerBI.Dataflows": ("dataflow", "workbook"),
    "PowerPlatform.Dataflows": ("dataflow", "workbook"),
}
#: The functions that read a file, with the kind of what they give.
_FORMATS = {
    **dict.fromkeys(("Csv.Document", "Parquet.Document", "DeltaLake.Table", "Html.Table"), "table"),
    **dict.fromkeys(("Excel.Workbook", "Access.Database", "Pdf.Tables", "Web.Page"), "workbook"),
    **dict.fromkeys(("Json.Document", "Xml.Document", "Parquet.Metadata"), "document"),
    "Xml.Tables": "table",
}
#: The keys by which a step of navigation names a part.
_PART_KEYS = ("Item", "Name", "name", "entity", "Title", "dataflowId", "Id")
_QUOTED = re.compile(r"'(?:[^']|'')*'|--[^\n]*|/\*.*?\*/", re.DOTALL)
_VALUE = re.compile(
    rf"((?:[=<>]|,(?=\s*-)|\b(?:in\s*\(|limit|interval|top\s*\(?|like|between(?:\s+\S+\s+and)?))\s*-?)\d*{HOLE}[\d{HOLE}]*",
    re.IGNORECASE,
)
_TEST = re.compile(
    rf"(\b(?:where|and|or)\s+){HOLE}(?=\s*(?:$|\)|and\b|or\b|group\b|order\b))", re.I
)


def place_of(source: dict[str, Any]) -> Place:
    """Of one of a model's own data sources."""
    if details := source.get("connectionDetails"):
        address = details.get("address") or {}
        system = _PROTOCOLS.get(details.get("protocol"))
        return Place(system, _host(address.get("server")), address.get("database"))
    return _from_connection_string(source.get("connectionString") or "")


def _file_name(address: Any, options: Any) -> str | None:
    """Only its last name is kept, since the rest of an address may hold a key."""
    relative = options.get("RelativePath") if isinstance(options, dict) else None
    path = re.split(r"[?#]", text_in(relative or address))[0]
    name = re.split(r"[/\\@]", path.rstrip("/\\"))[-1]
    # The address of every Google Sheet ends alike.
    return None if HOLE in name or "//docs.google.com/" in path else name


def _with_values(sql: str) -> str:
    """A piece that is not known can be left out only where a value stands."""
    sql = _QUOTED.sub(lambda found: found[0].replace(HOLE, "0"), sql)
    while (filled := _VALUE.sub(r"\g<1>0", sql)) != sql:
        sql = filled
    return sql


def _host(server: Any) -> str | None:
    return re.split(r"[;?/]", server.rpartition("@")[2])[0] if isinstance(server, str) else None


def settings_in(text: str) -> dict[str, str]:
    """Those of a connection string, by their names in lower case."""
    pairs = re.findall(r"""([^=;]+)=\s*(\{[^}]*\}|"(?:[^"]|"")*"|'(?:[^']|'')*'|[^;]*)""", text)
    return {key.strip().lower(): _unquoted(value.strip()) for key, value in pairs}


def _unquoted(value: str) -> str:
    is_quoted = value[:1] + value[-1:] in ('""', "''", "{}")
    return value[1:-1].replace(value[-1] * 2, value[-1]) if is_quoted else value


def _from_connection_string(text: str) -> Place:
    given = settings_in(text)
    host = given.get("dsn") or given.get("data source") or given.get("server")
    is_microsoft = re.search(r"sqlncli|sqloledb|msoledbsql", given.get("provider", ""), re.I)
    system = "tsql" if is_microsoft or "initial catalog" in given else None
    return Place(system, _host(host), given.get("initial catalog") or given.get("database"))


class Connectors:
    def __init__(self, path: tuple[str, ...], source: IngestSource, flows: Flows) -> None:
        self._path, self._source, self._flows = path, source, flows
        self._dialect = dialect_of(source, flows)
        self._queries: dict[str, dict[tuple[Place, str], Frame]] = {}

    def connect(self, function: str, arguments: list[Any], query: str) -> Any:
        """None if the function is no connector. `query` names any SQL that it is given."""
        first, second = [*arguments, None, None][:2]
        options = next((each for each in arguments[::-1] if isinstance(each, dict)), {})
        if function in _ADDRESSES:
            system, kind = _ADDRESSES[function]
            # A file whose name is not known must not be taken for another such file.
            name = _file_name(first, options)
            path = (name,) if name else (*self._path, query) if system == "file" else ()
            return File(path, self._open, system, kind)
        if function in _FORMATS and isinstance(first, File):
            width = options.get("Columns")
            width = int(width) if isinstance(width, float) and width.is_integer() else None
            return replace(first, kind=_FORMATS[function], width=width)
        if function == "Value.NativeQuery" and isinstance(first, Place):
            return self.native(first, second, query)
        if function.startswith("AnalysisServices.") and "Query" not in options:
            return Place(MODELS, text_in(first), second if isinstance(second, str) else None)
        if function in ("AzureDataExplorer.Contents", "Kusto.Contents"):
            return self._kusto(*[*arguments, None, None][:3])
        if function.partition(".")[0] in _SYSTEMS:
            return self._database(function, first, second, options, query)
        return None

    def _kusto(self, cluster: Any, database: Any = None, text: Any = None) -> Place | Frame:
        host = _host(text_in(cluster).replace(HOLE, "").removeprefix("https://")) or None
        place = Place("kusto", host, database if isinstance(database, str) else None)
        if text is None:
            return place
        if re.fullmatch(r"\w+", text_in(text).strip()):
            return self.table(place, text.strip())
        return lost("its query is in KQL, which is not traced")

    def _database(
        self, function: str, first: Any, second: Any, options: dict[str, Any], query: str
    ) -> Any:
        family, _, verb = function.partition(".")
        database = second if verb == "Database" else options.get("Catalog")
        if verb == "Database" and family in ("Sql", "PostgreSQL") and not isinstance(second, str):
            return lost("its database's name is worked out as the query runs")
        place = Place(
            _SYSTEMS[family], _host(first), database if isinstance(database, str) else None
        )
        if not place.system:
            place = _from_connection_string(first if isinstance(first, str) else "")
        if verb == "Query" or "Query" in options:
            sql = second if verb == "Query" else options["Query"]
            return spread(self.native, place, sql, query)
        return place

    def enter(self, place: Place | File, key: dict[str, Any]) -> Any:
        """One step of navigation, such as {[Name = "SALES", Kind = "Schema"]}."""
        if isinstance(place, File):
            return _part(place, key)
        if not key or not all(isinstance(value, str) for value in key.values()):
            return lost("its table's name is worked out as the query runs")
        if place.system == MODELS:
            return replace(place, database=place.database or key.get("Name"))
        if place.system == "fabric":
            database = key.get("lakehouseId") or key.get("warehouseId") or place.database
            place = replace(place, database=database)
            key = key | ({"Item": key["Id"]} if "Id" in key else {})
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
        return replace(frame_of(self._flows, node), has_links=True)

    def _open(self, file: File) -> Frame:
        node = self._flows.outside(Kind.UPSTREAM, file.system, *(file.path or (file.system,)))
        if file.system == "dataflow":
            self._flows.gap(node.id, "a dataflow's own queries are not read")
        if file.kind in ("folder", "workbook"):
            part = replace(file, kind="table")
            about = frame_of(self._flows, node, "(listing) ")
            return replace(about, nested={"Content": part, "Data": part})
        frame = frame_of(self._flows, node, "".join(f"{name}." for name in file.within))
        frame = replace(frame, width=file.width)
        return replace(frame, headed=frame)

    def native(self, place: Place, sql: Any, name: str) -> Frame:
        text, known = _with_values(text_in(sql)), self._queries.setdefault(name, {})
        text, count = _TEST.subn(r"\g<1>1 = 1", text)
        tests = cell_of(sql) + untraced("its SQL has a condition that is not known") * count
        if HOLE in text:
            return lost("its SQL is put together from pieces that are not known")
        if (place, text) not in known:
            label = f"{name} {len(known) + 1}" if known else name
            known[place, text] = self._traced(place, text, label)
        return known[place, text].decided(tests, Role.FILTER)

    def _traced(self, place: Place, sql: str, label: str) -> Frame:
        node = self._flows.outside(Kind.DATASET, "powerbi", *self._path, "sql", label)
        dialect, where = place.system or self._dialect, self._defaults(place)
        session = Session(self._flows, dialect, *where, system=place.system, connection=place.host)
        session.query(sql, node)
        if not node.is_complete and (table := session.behind_star(sql)):
            # Whatever the model asks for is a column of that one table.
            return replace(frame_of(self._flows, table), nodes=(node,))

        def column(name: str) -> Cell:
            """A star over tables whose columns are not known is asked for this one."""
            if not node.find(name):
                quoted = exp.to_identifier(name, quoted=True).sql(dialect)
                for asked in session.trace(f"select {quoted} from ({sql.strip().rstrip(';')}\n) q"):
                    if asked.columns and not asked.target:
                        session.add(asked, node)
            return [(self._flows.column(node, name), SAME)]

        frame = frame_of(self._flows, node)
        return frame if node.is_complete or "*" not in sql else replace(frame, rest=column)

    def _defaults(self, place: Place) -> tuple[str | None, str | None]:
        given = (place.host, place.database, place.schema)
        return defaults_of(self._source, self._flows, *given, is_flat=place.system in _FLAT)


def _part(file: File, key: dict[str, Any]) -> File:
    name = next((key[each] for each in _PART_KEYS if isinstance(key.get(each), str)), None)
    if not name:
        is_listing = file.system == "dataflow" or file.kind == "folder"
        return file if is_listing else replace(file, kind="table")
    if file.kind == "folder":
        # It may be a folder in its turn, until a function reads it.
        return replace(file, path=(re.split(r"[/\\]", name)[-1],))
    return replace(file, path=(*file.path, name), kind="table")
