"""Reads exports of a query log, or Snowflake's own log from where the last run stopped."""

from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta

from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.inputs import files_of, on_its_own
from fivetran_lineage.integrations.readers.ingest.records import SUFFIXES, Record, key, records
from fivetran_lineage.integrations.readers.query_log.formats import SIGNS
from fivetran_lineage.integrations.readers.query_log.log import Log
from fivetran_lineage.integrations.readers.query_log.spool import Spool
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.timestamps import parse_seconds
from fivetran_lineage.settings.ingest import IngestSource
from fivetran_lineage.warehouses.base import Row, Warehouse, WarehouseError

PAGE = 20_000
_FIRST_READ = timedelta(days=30)
#: A row may reach ACCESS_HISTORY three hours late.
_LAG = timedelta(hours=3)
_HISTORY = [
    "query_id",
    "end_time",
    "session_id",
    "database_name",
    "schema_name",
    "query_tag",
    "query_text",
]
_ACCESS = ["direct_objects_accessed", "objects_modified"]
_JOIN = """left join snowflake.account_usage.access_history as a
    on a.query_id = q.query_id and a.query_start_time >= dateadd(day, -7, {after})"""
_PAGE = """select {columns} from snowflake.account_usage.query_history as q {join}
    where upper(q.execution_status) = 'SUCCESS' and q.end_time >= {after}
    and (q.end_time > {after} or q.query_id > {id})
    order by q.end_time, q.query_id limit {size}"""


def read(source: IngestSource, flows: Flows) -> None:
    with closing(Spool()) as spool:
        log = Log(source, flows, spool)
        if not source.path:
            log.add(live_records(flows), "The query log")
        for path in files_of(source, *SUFFIXES) if source.path else ():
            with on_its_own(flows, path):
                log.add(records(path, "a query log with rows", SIGNS), str(path))
        if flows.faults and not log.rows:
            raise InputError(" ".join(flows.faults))
        log.finish()


def live_records(flows: Flows) -> Iterator[Record]:
    if not flows.store or flows.matcher.warehouse != "snowflake":
        raise InputError(
            "`query-log` reads a live log only in a dbt project on Snowflake. "
            "Give it the path of a CSV or JSON export."
        )
    warehouse, state = flows.store.warehouse, flows.reading.state
    mark = float(state.get("watermark", 0))
    start = datetime.fromtimestamp(mark, UTC) - _LAG if mark else datetime.now(UTC) - _FIRST_READ
    after, id, has_access = start.isoformat(), "", _has_access_history(warehouse)
    names = [key(name) for name in _HISTORY + _ACCESS]
    while rows := _page(warehouse, after, id, has_access):
        yield from (dict(zip(names, row, strict=False)) for row in rows)
        id, after = rows[-1][0], str(rows[-1][1])
        state["watermark"] = str(max(mark, parse_seconds(after) or 0))
        if len(rows) < PAGE:
            return


def _has_access_history(warehouse: Warehouse) -> bool:
    """Standard Edition has none."""
    try:
        warehouse.query("select query_id from snowflake.account_usage.access_history limit 0")
    except WarehouseError as error:
        if not error.is_refusal:
            raise
        return False
    return True


def _page(warehouse: Warehouse, after: str, id: str, has_access: bool) -> list[Row]:
    time = f"cast({warehouse.literal(after.replace(' ', 'T'))} as timestamp_tz)"
    columns = [f"q.{name}" for name in _HISTORY] + [f"a.{name}" for name in _ACCESS] * has_access
    join = _JOIN.format(after=time) if has_access else ""
    sql = _PAGE.format(
        columns=", ".join(columns), join=join, after=time, id=warehouse.literal(id), size=PAGE
    )
    try:
        return warehouse.query(sql)
    except WarehouseError as error:
        if not error.is_refusal:
            raise
        raise InputError(
            f"Cannot read the query log: {error} "
            "Run: GRANT DATABASE ROLE SNOWFLAKE.GOVERNANCE_VIEWER TO ROLE <the profile's role>;"
        ) from None
