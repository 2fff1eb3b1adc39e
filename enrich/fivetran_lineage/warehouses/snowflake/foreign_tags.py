"""The tags that people, and Snowflake's own classification, have put on columns."""

from collections.abc import Iterable

from fivetran_lineage.graph.ids import table_id
from fivetran_lineage.warehouses.base import WarehouseError
from fivetran_lineage.warehouses.snowflake.catalog import ColumnLister
from fivetran_lineage.warehouses.snowflake.session import Session
from fivetran_lineage.warehouses.snowflake.sql import literal

# The one view that has every table's tags. It lags by up to two hours. Each target keeps our own
# tags in its store's schema, and several targets may tag the same source.
_REFERENCES = """
    select object_database, object_schema, object_name, column_name,
           tag_database, tag_schema, tag_name, tag_value
    from snowflake.account_usage.tag_references
    where domain = 'COLUMN' and object_deleted is null
        and upper(object_database) in ({databases})
        and not endswith(upper(tag_schema), '_LINEAGE_STORE')
    order by tag_database <> 'SNOWFLAKE', tag_database, tag_schema, tag_name, tag_value
"""


def read_foreign_tags(
    session: Session, lister: ColumnLister, databases: Iterable[str]
) -> dict[str, dict[str, str]]:
    listed = ", ".join(sorted({literal(name.upper()) for name in databases}))
    try:
        rows = session.query(_REFERENCES.format(databases=listed)) if listed else []
    except WarehouseError as error:
        if error.is_refusal:
            return {}
        raise
    found: dict[str, dict[str, str]] = {}
    for database, schema, table, column, *home, name, value in rows:
        tags = found.setdefault(lister.column_id(table_id(database, schema, table), column), {})
        # Two schemas may each have a tag of this name. The later one goes by its whole name.
        key = table_id(*home, name) if name.lower() in tags else name.lower()
        tags[key] = value or ""
    return found
