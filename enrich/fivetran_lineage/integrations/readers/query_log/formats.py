"""What each warehouse calls the fields of its log, and which queries are not wanted."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from fivetran_lineage.graph.ids import id_part, split_name, table_id
from fivetran_lineage.integrations.readers.ingest.records import (
    EXPORT_AGAIN,
    Record,
    flat,
    nested,
    refuse_rounded,
)
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.timestamps import parse_seconds
from fivetran_lineage.warehouses.snowflake.sql import QUERY_MARK, QUERY_TAG

#: For each field its headings, the best first.
_FIELDS = {
    "text": "querytext querytxt sqltext statementtext configurationqueryquery text sql query",
    "id": "queryid jobid jobreferencejobid statementid query id",
    "time": "endtime statisticsendtime starttime querystarttime creationtime timestamp",
    "session": "sessionid sessioninfosessionid pid parentjobid",
    "user": "username useremail userid executedby user",
    "database": "databasename database dbname defaultdatasetprojectid projectid "
    "jobreferenceprojectid",
    "schema": "schemaname schema defaultdatasetdatasetid",
    "status": "executionstatus status state statusstate",
    "error": "errorcode errorresult errorresultreason statuserrorresultreason aborted",
    "tag": "querytag querylabel label labels",
    "parent": "parentjobid statisticsparentjobid",
}
_ACCESS = ("directobjectsaccessed", "baseobjectsaccessed", "objectsmodified")
SIGNS = frozenset([*_FIELDS["text"].split(), *_ACCESS]) - {"text"} | {"sequence"}
_SYSTEMS = {
    "bigquery": {"jobid", "jobreferencejobid", "totalbytesprocessed", "destinationtabletableid"},
    "redshift": {"querytxt", "xid", "sequence", "querylabel", "resultcachehit"},
    "databricks": {"statementtext"},
}
_NOTHING = (None, "", "NULL", "null", "\\N")
_SUCCEEDED = ("", "success", "succeeded", "done", "finished", "completed")
_UNFINISHED = re.compile(
    "fail|incident|error|cancel|abort|time_?d?_?out|running|queued|pending|blocked|resuming"
    "|planning|returning|compiling|started"
)
#: Snowflake reads these two patterns as well.
BY_DBT, DBT_TAG = '"app": ?"dbt"|__dbt_(tmp|backup)', 'dbt_invocation_id|"app": ?"dbt"'
_BY_DBT, _DBT_TAG = re.compile(BY_DBT), re.compile(rf"\Adbt\b|{DBT_TAG}")
#: The field for how many queries a row stands for. No heading of an export becomes this.
RUNS = "_runs"
#: As a spreadsheet saves a time in a cell that has no format.
_DAY_NUMBER = re.compile(r"\d{5}(?:\.\d+)?")


class Query(NamedTuple):
    id: str
    at: float | None
    session: str
    #: None if the headings do not tell.
    system: str | None
    database: str | None
    schema: str | None
    text: str
    #: As JSON, the columns that ACCESS_HISTORY says were read, each written one's sources, and
    #: the tables that went into each table of whose write no column is known.
    access: str
    is_skipped: bool
    #: BigQuery logs a script, and each of its statements with the script's id as its parent.
    is_script: bool
    parent: str
    #: A status that says neither that it succeeded nor that it did not. The query is skipped.
    odd_status: str
    runs: int


def queries(records: Iterable[Record], log: str) -> Iterator[Query]:
    return (_query(record, log) for record in records)


def _query(record: Record, log: str) -> Query:
    system, headings = _layout(tuple(record))
    text, id, time, session, user, database, schema, status, error, tag, parent = [
        _first(record, each) if each else "" for each in headings
    ]
    is_skipped = bool(
        error.lower() not in ("", "0", "false", "f", "{}")
        or ("dbt" in text and _BY_DBT.search(text))
        or (tag and _DBT_TAG.search(tag))
        or tag == QUERY_TAG
        or QUERY_MARK in text
        or (system == "bigquery" and id.startswith(f"{QUERY_TAG}_"))
    )
    status = "" if is_skipped or status.lower() in _SUCCEEDED else status.lower()
    is_skipped = is_skipped or bool(status)
    access = _access(record) if not record.keys().isdisjoint(_ACCESS) else ""
    is_script = not is_skipped and record.get("statementtype") == "SCRIPT"
    if system == "bigquery":
        user, destination = id, _destination(record)
        if destination and not text:  # A job that loads or copies.
            access = json.dumps([[], {}, {table_id(*destination): _referenced(record)}])
        elif destination and _is_plain_query(text, record):
            text = f"create table `{'.'.join(destination)}` as {text}"
    elif system == "redshift":
        text = text.replace("\\n", "\n").replace("\\r", " ")
    place = (session or user, system, database or None, schema or None)
    is_skipped = is_skipped or is_script
    at = parse_seconds(time)
    if not is_skipped:
        _refuse_spoilt(log, time, at, session, id)
    odd_status = "" if not status or _UNFINISHED.search(status) else status[:40]
    runs = record.get(RUNS, 1)
    return Query(id, at, *place, text, access, is_skipped, is_script, parent, odd_status, runs)


def _refuse_spoilt(log: str, time: str, at: float | None, *ids: str) -> None:
    """Out of order, or in another's session, a query would read the wrong temporary table."""
    if time and (at is None or _DAY_NUMBER.fullmatch(time)):
        fault = f"the time {time[:40]!r}, where one like 2026-12-31 23:59:59 is needed"
        raise InputError(f"{log} has {fault}. {EXPORT_AGAIN}")
    refuse_rounded(log, *ids)


def piece_of(record: Record) -> tuple[str, str, int] | None:
    """For a part of Redshift's text: its heading, its query and its place in that."""
    if record.get("sequence") in _NOTHING:
        return None
    text, id, *_ = _layout(tuple(record))[1]
    whose = _first(record, id) or str([record.get(k) for k in ("xid", "pid", "starttime")])
    return ("text" if "text" in text else text[0]), whose, int(record["sequence"])


@lru_cache(maxsize=256)
def _layout(keys: tuple[str, ...]) -> tuple[str | None, list[list[str]]]:
    text, id, *rest = [[k for k in names.split() if k in keys] for names in _FIELDS.values()]
    # Redshift's `query` is a number, and BigQuery's is the text.
    text = text[:1]
    system = next((name for name, signs in _SYSTEMS.items() if not signs.isdisjoint(keys)), None)
    return system, [text, [k for k in id if k not in text], *rest]


def _first(record: Record, keys: list[str]) -> str:
    for key in keys:
        if record[key] not in _NOTHING:
            return str(record[key]).strip()
    return ""


def _destination(record: Record) -> list[str]:
    record = record | flat(nested(record.get("destinationtable"), dict), "destinationtable")
    for prefix in ("destinationtable", "configurationquerydestinationtable"):
        parts = [record.get(f"{prefix}{part}id") for part in ("project", "dataset", "table")]
        # The results of a plain query go to a hidden dataset.
        if all(part not in _NOTHING for part in parts) and not str(parts[1]).startswith("_"):
            return [str(part).partition("$")[0] for part in parts]
    return []


def _is_plain_query(text: str, record: Record) -> bool:
    is_write = re.match(r"\s*(?:create|insert|merge|update|delete)\b", text, re.I)
    return not is_write and record.get("statementtype", "SELECT") == "SELECT"


def _referenced(record: Record) -> list[str]:
    tables = map(flat, nested(record.get("referencedtables"), list))
    paths = ([t.get(f"{part}id") for part in ("project", "dataset", "table")] for t in tables)
    return sorted(table_id(*map(str, path)) for path in paths if all(path))


def _access(record: Record) -> str:
    direct, base, modified = (nested(record.get(name), list) for name in _ACCESS)
    read = {_id(table, c) for table in direct or base for c in table.get("columns") or ()}
    written = {
        _id(table, column): sorted(
            _id(each, each)
            for each in column.get("directSources") or column.get("baseSources") or ()
            if each.get("columnName")
        )
        for table in modified
        for column in table.get("columns") or ()
    }
    whole = _tables([table for table in modified if not table.get("columns")])
    if whole:
        return json.dumps([sorted(read), written, dict.fromkeys(whole, _tables(direct or base))])
    return json.dumps([sorted(read), written]) if read or written else ""


def _tables(objects: list[Any]) -> list[str]:
    """Without stages and functions."""
    kept = (o for o in objects if re.search("(?i)table|view", o.get("objectDomain") or "table"))
    return sorted(_table(o) for o in kept if o.get("objectName"))


def _table(table: Any) -> str:
    if id := table_id(*split_name(table["objectName"])):
        return id
    raise ValueError("an object has no name")


def _id(table: Any, column: Any) -> str:
    return f"{_table(table)}.{id_part(column['columnName'])}"
