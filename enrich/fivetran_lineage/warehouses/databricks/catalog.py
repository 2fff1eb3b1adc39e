"""Reads Unity Catalog's information schema, in smaller parts if it refuses a large answer."""

from collections.abc import Collection

from more_itertools import divide

from fivetran_lineage.warehouses.base import Row, WarehouseError
from fivetran_lineage.warehouses.databricks.session import Session
from fivetran_lineage.warehouses.databricks.sql import VIEWS, literal

#: Each query's `{0}`, `{1}` and `{2}` become conditions on the catalog, the schema and the table.
COLUMNS = f"""
    select c.table_catalog, c.table_schema, c.table_name,
        case
            when t.table_type in ('VIEW', 'METRIC_VIEW') then 'view'
            when t.table_type = 'MATERIALIZED_VIEW' then 'materialized view'
            when t.table_type = 'STREAMING_TABLE' then 'streaming table'
            else 'table'
        end as kind,
        nullif(t.comment, '') as table_comment,
        c.column_name, c.full_data_type, nullif(c.comment, '') as column_comment
    from {VIEWS}.columns as c
    join {VIEWS}.tables as t on t.table_schema = c.table_schema and t.table_name = c.table_name
    where c.table_catalog {{0}} and c.table_schema {{1}} and c.table_name {{2}}
        and t.table_catalog {{0}} and t.table_schema {{1}} and t.table_name {{2}}
    order by c.table_schema, c.table_name, c.ordinal_position
"""
_TAGS = f"""
    select catalog_name, schema_name, table_name, {{}} as column_name, tag_name,
        coalesce(tag_value, '') as tag_value
    from {VIEWS}.{{}}
    where catalog_name {{{{0}}}} and schema_name {{{{1}}}} and table_name {{{{2}}}}
"""
_COLUMN_TAGS = _TAGS.format("column_name", "column_tags")
#: Without those of our keys that name no class, which are on most columns, whoever set them.
EVIDENCE = f"""{_COLUMN_TAGS}
    and tag_name not in ('source_system', 'source_table', 'fivetran_connection', 'pii_handling')
"""
ALL_TAGS = f"{_COLUMN_TAGS} union all {_TAGS.format('cast(null as string)', 'table_tags')}"
_SCHEMAS = (
    f"select schema_name from {VIEWS}.schemata where catalog_name {{0}} and schema_name {{1}}"
)
_TABLES = f"select table_name from {VIEWS}.tables where table_catalog {{0}} and table_schema {{1}}"


def read(
    session: Session,
    query: str,
    catalog: str,
    schemas: Collection[str] = (),
    tables: Collection[str] = (),
) -> list[Row]:
    """No schemas, or no tables, means all of them."""
    # Names are stored in lower case. A bare column lets the warehouse read only what is asked for.
    conditions = (
        _one_of([catalog]),
        _one_of(schemas) if schemas else "<> 'information_schema'",
        _one_of(tables) if tables else "is not null",
    )
    try:
        return session.query(query.format(*conditions))
    except WarehouseError as error:
        if "too much data" not in str(error) or len(schemas) == len(tables) == 1:
            raise
    by_schema = len(schemas) != 1
    names = schemas if by_schema else tables
    if not names:
        listing = _SCHEMAS if by_schema else _TABLES
        names = [name for (name,) in session.query(listing.format(*conditions))]
    halves = filter(None, map(list, divide(2, sorted(names))))
    parts = ((half, tables) if by_schema else (schemas, half) for half in halves)
    return [row for part in parts for row in read(session, query, catalog, *part)]


def _one_of(names: Collection[str]) -> str:
    return f"in ({', '.join(sorted({literal(name.lower()) for name in names}))})"
