"""Reads a query as if every table and column in it still had its first id."""

import re
from collections.abc import Callable, Iterable

from fivetran_lineage.graph.ids import column_ids, split_column_id, split_name, table_id
from fivetran_lineage.sql.inspection.qualified import Qualified, qualified
from fivetran_lineage.sql.schema import TableSchema

_NAME = r'(?:"(?:[^"]|"")+"|[\w$]+)'
_TEXT_OR_TABLE = re.compile(rf"('(?:[^']|'')*')|{_NAME}(?:\.{_NAME}){{2}}")


def under_first_ids(
    sql: str, dialect: str, columns_of: Callable[[str], Iterable[str]], first: Callable[[str], str]
) -> Qualified:
    """`columns_of` gives a table's column names, and `first` the first id of any id."""
    query = qualified(sql, dialect, lambda id: TableSchema(id, tuple(columns_of(id))))
    names = {}
    for table in query.tables.values():
        names[table.id, ""] = first(table.id)
        for name, id in zip(table.columns, column_ids(table.id, table.columns), strict=True):
            if first(id) != id:
                names[table.id, name.lower()] = split_column_id(first(id))[1].lower()
    return query._replace(first_names=names)


def with_first_tables(sql: str, first: Callable[[str], str]) -> str:
    """For comparing words, where the query cannot be inspected."""
    return _TEXT_OR_TABLE.sub(lambda found: found[1] or first(table_id(*split_name(found[0]))), sql)
