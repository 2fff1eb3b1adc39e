"""Opens a .pbix or a .pbit. The model in a .pbix is a packed backup, which pbixray unpacks."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar
from zipfile import ZipFile

from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.inputs import on_its_own, unzip
from fivetran_lineage.integrations.readers.powerbi.fields import Address, address_of
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.extras import needing_extra
from fivetran_lineage.io.files import text_of
from fivetran_lineage.io.responses import Json

T = TypeVar("T")
#: These numbers are those of the tabular protocol, [MS-SSAS-T].
_ROW_NUMBER = 3
_SOURCES = {1: "query", 2: "calculated", 3: "none", 4: "m", 5: "entity", 6: "policyRange"}
_TYPES = {2: "string", 6: "int64", 8: "double", 9: "dateTime", 10: "decimal", 11: "boolean"}


class Package:
    def __init__(self, path: Path, flows: Flows) -> None:
        self._path, self._flows = path, flows
        wanted = ("datamodelschema", "report/layout", "connections", "datamashup", ".json")
        self._members = unzip(path, *wanted)
        with ZipFile(path) as archive:
            self._has_backup = "DataModel" in archive.namelist()
        if not (self._has_backup or {"DataModelSchema", "Connections"} & self._members.keys()):
            raise InputError(f"{path} holds no model, and names none. Save it again in Power BI.")

    def _json(self, name: str) -> Any:
        where = f"{name} in {self._path}"
        try:
            return json.loads(text_of(self._members.get(name, b"{}"), where))
        except json.JSONDecodeError as error:
            raise InputError(f"{where} is not valid JSON at line {error.lineno}.") from None

    def report(self) -> list[Any]:
        parts = []
        for name in self._members:
            if name.startswith(("Report/Layout", "Report/definition/")):
                with on_its_own(self._flows, self._path):
                    parts.append(self._json(name))
        return parts

    def connection(self) -> Address | None:
        """A thin report's."""
        if self._has_backup or "DataModelSchema" in self._members:
            return None
        address = address_of((self._json("Connections").get("Connections") or [{}])[0])
        return address._replace(ids=address.ids or self.published_ids())

    def published_ids(self) -> tuple[str, ...]:
        artifacts = self._json("Connections").get("RemoteArtifacts") or []
        return tuple(each["DatasetId"] for each in artifacts if each.get("DatasetId"))

    def model(self) -> Json | None:
        """In the shape that model.bim has."""
        if self.connection():
            return None
        model = self._json("DataModelSchema").get("model") or model_in(self._unpack(_metadata))
        sources = [
            p.get("source") or {} for t in model["tables"] for p in t.get("partitions") or []
        ]
        if "DataMashup" in self._members and any(each.get("query") for each in sources):
            _use_queries(model, self._unpack(lambda _: _queries(self._members["DataMashup"])))
        return model

    def _unpack(self, read: Callable[[Path], T]) -> T:
        try:
            with needing_extra("powerbi"):
                return read(self._path)
        except InputError as error:
            raise InputError(f"The model in {self._path} was not read. {error}") from None
        except Exception as error:  # The library raises whatever a damaged file trips.
            raise InputError(
                f"The model in {self._path} is damaged or protected ({type(error).__name__}). "
                "Save it again, or as a project (.pbip)."
            ) from None


def _metadata(path: Path) -> dict[str, list[Json]]:
    """The backup's rows stay in memory, and are never decoded."""
    from pbixray.loader import DataModelLoader
    from pbixray.utils import get_data_slice

    data = get_data_slice(DataModelLoader(str(path)).data_model, "metadata.sqlitedb")
    return tables_in(bytes(data))


def tables_in(database: bytes) -> dict[str, list[Json]]:
    """Which tables and columns there are depends on the release that saved it."""
    wanted = (
        "Table Column Measure Partition Relationship Hierarchy Level Expression Function"
        " CalculationItem TablePermission RefreshPolicy FormatStringDefinition"
    )
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(database)
        connection.row_factory = sqlite3.Row
        there = connection.execute("select name from sqlite_master where type = 'table'")
        names = {row["name"] for row in there} & set(wanted.split())
        return {n: [dict(row) for row in connection.execute(f"select * from [{n}]")] for n in names}


def _queries(mashup: bytes) -> dict[str, str]:
    from pbixray.mashup import parse_data_mashup

    return {query.name: query.expression for query in parse_data_mashup(mashup).queries}


def _use_queries(model: Json, queries: dict[str, str]) -> None:
    """Before 2020 the queries were kept apart, and a table only selected from its own."""
    for table in model["tables"]:
        partitions = table.get("partitions") or []
        if any((each.get("source") or {}).get("query") for each in partitions):
            text = queries.get(table["name"])
            table["partitions"] = [{"source": {"expression": text}}] if text else []
    model["expressions"] = [{"name": name, "expression": text} for name, text in queries.items()]


def model_in(rows: dict[str, list[Json]]) -> Json:
    index = _Index(rows)
    # The engine keeps its own indexes as tables, and marks them so.
    tables = {row["ID"]: row for row in rows["Table"] if not (row.get("SystemFlags") or 0) & 1}
    permissions = [
        {"name": tables[row["TableID"]]["Name"], "filterExpression": row["FilterExpression"]}
        for row in rows.get("TablePermission", [])
    ]
    return {
        "tables": [index.table(row) for row in tables.values()],
        "expressions": [_formula(row) for row in rows.get("Expression", [])],
        "functions": [_formula(row) for row in rows.get("Function", [])],
        "roles": [{"tablePermissions": permissions}],
        "relationships": [
            {
                f"{end.lower()}{part}": index.name(
                    part, row.get(f"{end}{part}ID") or row[f"{end}End{part}ID"]
                )
                for end in ("From", "To")
                for part in ("Table", "Column")
            }
            for row in rows.get("Relationship", [])
        ],
    }


def _formula(row: Json) -> Json:
    return {"name": row["Name"], "expression": row["Expression"]}


class _Index:
    def __init__(self, rows: dict[str, list[Json]]) -> None:
        self._by_id = {(kind, row["ID"]): row for kind in rows for row in rows[kind]}
        self._children: dict[tuple[str, int], list[Json]] = defaultdict(list)
        for (kind, _), row in self._by_id.items():
            parent = row.get("TableID") or row.get("HierarchyID") or row.get("CalculationGroupID")
            self._children[kind, parent or 0].append(row)

    def name(self, kind: str, id: int | None) -> str:
        row = self._by_id.get((kind, id), {})
        return str(row.get("Name") or row.get("ExplicitName") or row.get("InferredName") or "")

    def table(self, row: Json) -> Json:
        def own(kind: str) -> list[Json]:
            return self._children[kind, row["ID"]]

        table = {
            "name": row["Name"],
            "columns": [self._column(each) for each in own("Column") if _kind(each) != _ROW_NUMBER],
            "measures": [self._measure(each) for each in own("Measure")],
            "partitions": [{"source": self._source(each)} for each in own("Partition")],
            "hierarchies": [self._hierarchy(each) for each in own("Hierarchy")],
        }
        for policy in own("RefreshPolicy"):
            table["refreshPolicy"] = {"sourceExpression": policy["SourceExpression"]}
        if group := row.get("CalculationGroupID"):
            items = [_formula(each) for each in self._children["CalculationItem", group]]
            table["calculationGroup"] = {"calculationItems": items}
        return table

    def _column(self, row: Json) -> Json:
        return {
            "name": self.name("Column", row["ID"]),
            "dataType": _TYPES.get(row["ExplicitDataType"]) or _TYPES.get(row["InferredDataType"]),
            "sourceColumn": row["SourceColumn"],
            "expression": row["Expression"],
        }

    def _measure(self, row: Json) -> Json:
        shown = self._by_id.get(("FormatStringDefinition", row.get("FormatStringDefinitionID")), {})
        return _formula(row) | {"formatStringDefinition": shown.get("Expression")}

    def _hierarchy(self, row: Json) -> Json:
        levels = [
            {"name": level["Name"], "column": self.name("Column", level["ColumnID"])}
            for level in self._children["Level", row["ID"]]
        ]
        return {"name": row["Name"], "levels": levels}

    def _source(self, row: Json) -> Json:
        kind, text = _SOURCES.get(_kind(row), "unknown"), row["QueryDefinition"]
        key = {"query": "query", "entity": "entityName"}.get(kind, "expression")
        return {
            "type": kind,
            key: text,
            "schemaName": row.get("SchemaName") or "",
            "expressionSource": self.name("Expression", row.get("ExpressionSourceID")),
        }


def _kind(row: Json) -> int:
    return int(row.get("Type") or row.get("BindingType") or 0)
