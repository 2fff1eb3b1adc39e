"""Snowflake's own log, from where the last run stopped. The warehouse filters and groups it."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.records import Record, key
from fivetran_lineage.integrations.readers.query_log.formats import BY_DBT, DBT_TAG, RUNS
from fivetran_lineage.integrations.readers.query_log.log import carried_times
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.timestamps import parse_seconds
from fivetran_lineage.warehouses.base import Warehouse, WarehouseError
from fivetran_lineage.warehouses.snowflake.sql import QUERY_MARK, QUERY_TAG, literal

_FIRST_READ = timedelta(days=30)
#: A row may reach ACCESS_HISTORY three hours late.
_LAG = timedelta(hours=3)
_COLUMNS = [
    "query_id",
    "end_time",
    "session_id",
    "database_name",
    "schema_name",
    "query_text",
    "direct_objects_accessed",
    "objects_modified",
]

# Snowflake matches a pattern against the whole text, and has no lookarounds or lazy repeats.
_PATTERNS = {
    "skipped_text": f".*({BY_DBT}|{QUERY_MARK.replace('*', '[*]')}).*",
    "skipped_tag": rf"\s*({QUERY_TAG}\s*|dbt(\W.*)?)|.*({DBT_TAG}).*",
    "idle": r"\s*(show|desc|describe|begin|commit|rollback|grant|revoke|put|get|list|ls|remove|rm"
    r"|alter\s+(session|warehouse|user))(\s[^;]*)?;?\s*",
    "only_use": r"\s*use\s[^;]*;?\s*",
    "any_use": r"(.*\W)?use[^a-z0-9_.].*",
    "temporary": r"(.*\W)?(temp|temporary|volatile)[^a-z0-9_.].*",
    # Here a string is a name, which the hash may leave out as it does a value.
    "naming": r".*(identifier|pivot|table\s*\().*",
    # A table that is replaced gets new ones.
    "ids": r'"(objectId|columnId)": ?[0-9]+',
}
_NEWEST = """select max(end_time) from snowflake.account_usage.query_history
    where upper(execution_status) = 'SUCCESS' and end_time >= {start}"""
_ACCESS = """select query_id, direct_objects_accessed, objects_modified
        from snowflake.account_usage.access_history
        where query_start_time >= dateadd(day, -7, {start})
        qualify row_number() over (partition by query_id order by
            length(to_json(objects_modified)) desc nulls last,
            length(to_json(direct_objects_accessed)) desc nulls last) = 1"""
_NO_ACCESS = """select '' as query_id, cast(null as array) as direct_objects_accessed,
        cast(null as array) as objects_modified"""
# Of queries that differ only in their values, the last stands for all, with their number. These
# stay apart: those of a session whose earlier statements change what its names mean, and those
# that two runs read, which are told apart by id.
_QUERIES = """with accessed as (
        {access}
    ), wanted as (
        select query_id, end_time, session_id, database_name, schema_name, query_text,
            query_parameterized_hash,
            regexp_like(query_text, {idle}, 'is') as is_idle,
            regexp_like(query_text, {only_use}, 'is') as is_use
        from snowflake.account_usage.query_history
        where upper(execution_status) = 'SUCCESS' and end_time <= {newest}
            and (end_time >= {start}{carried})
            and not regexp_like(coalesce(query_text, ''), {skipped_text}, 's')
            and not regexp_like(coalesce(query_tag, ''), {skipped_tag}, 's')
    ), placed as (
        select *,
            max(end_time) over (partition by session_id) >= {recent} as is_open,
            max(iff(regexp_like(query_text, {temporary}, 'is'), 1, 0))
                over (partition by session_id) = 1
            or coalesce(
                min(iff(regexp_like(query_text, {any_use}, 'is'), end_time, null))
                    over (partition by session_id)
                <= max(iff((database_name is null or schema_name is null)
                    and not is_use and not is_idle, end_time, null)) over (partition by session_id),
                false
            ) as is_ordered
        from wanted
    ), keyed as (
        select q.query_id, q.end_time, q.session_id, q.database_name, q.schema_name, q.query_text,
            a.direct_objects_accessed, a.objects_modified,
            case
                when q.is_ordered or q.is_use or q.end_time <= {mark} or q.end_time >= {recent}
                    then q.query_id
                when regexp_like(q.query_text, {naming}, 'is') then md5(q.query_text)
                else coalesce(q.query_parameterized_hash, md5(q.query_text))
            end as text_key,
            md5(regexp_replace(coalesce(to_json(a.direct_objects_accessed), '')
                || ' ' || coalesce(to_json(a.objects_modified), ''), {ids}, '')) as access_key
        from placed as q
        left join accessed as a on a.query_id = q.query_id
        where q.end_time >= {start}
            and (q.is_ordered or not coalesce(q.is_idle or (q.is_use and not q.is_open), false))
    )
    select {columns},
        count(*) over (partition by text_key, access_key, database_name, schema_name) as runs
    from keyed
    qualify row_number() over (partition by text_key, access_key, database_name, schema_name
        order by end_time desc, query_id desc) = 1
    order by end_time, query_id"""


def live_records(flows: Flows) -> Iterator[Record]:
    if not flows.store or flows.matcher.warehouse != "snowflake":
        raise InputError(
            "`query-log` reads a live log only in a dbt project on Snowflake. "
            "Give it the path of a CSV or JSON export."
        )
    try:
        yield from _records(flows.store.warehouse, flows.reading.state)
    except WarehouseError as error:
        if not error.is_refusal:
            raise
        raise InputError(
            f"Cannot read the query log: {error} "
            "Run: GRANT DATABASE ROLE SNOWFLAKE.GOVERNANCE_VIEWER TO ROLE <the profile's role>;"
        ) from None


def _records(warehouse: Warehouse, state: dict[str, str]) -> Iterator[Record]:
    mark = float(state.get("watermark", 0))
    start = _moment(mark) - _LAG if mark else datetime.now(UTC) - _FIRST_READ
    ((last,),) = warehouse.query(_NEWEST.format(start=_time(start)))
    if not last:
        return
    newest = max(mark, parse_seconds(str(last)) or 0)
    sql = _QUERIES.format(
        access=_ACCESS.format(start=_time(start)) if _has_access(warehouse) else _NO_ACCESS,
        columns=", ".join(_COLUMNS),
        start=_time(start),
        mark=_time(_moment(mark)),
        recent=_time(_moment(newest) - _LAG),
        newest=_time(_moment(newest)),
        carried=_or_at(carried_times(state)),
        **{name: literal(pattern) for name, pattern in _PATTERNS.items()},
    )
    names = [*map(key, _COLUMNS), RUNS]
    yield from (dict(zip(names, row, strict=True)) for row in warehouse.stream(sql))
    state["watermark"] = str(newest)


def _has_access(warehouse: Warehouse) -> bool:
    """ACCESS_HISTORY needs Enterprise Edition."""
    try:
        warehouse.query("select query_id from snowflake.account_usage.access_history limit 0")
    except WarehouseError as error:
        if not error.is_refusal:
            raise
        return False
    return True


def _or_at(times: Iterable[float]) -> str:
    """The store knows an open session only by a hash, so its statements are found by time."""
    listed = ", ".join(_time(_moment(at)) for at in sorted(times))
    return listed and f" or end_time in ({listed})"


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _time(moment: datetime) -> str:
    return f"cast('{moment.isoformat()}' as timestamp_tz)"
