"""The tables that a statement may read."""

from collections.abc import Callable, Mapping
from typing import NamedTuple


class TableSchema(NamedTuple):
    id: str
    #: In order, and spelled as the warehouse stores them.
    columns: tuple[str, ...]
    #: False if the table may have more columns than these.
    complete: bool = True
    #: The columns' SQL types, if known. Only the fields of structs are read from them.
    types: tuple[str, ...] = ()
    #: For a BigQuery wildcard, the tables that it stands for.
    shards: tuple["TableSchema", ...] = ()
    #: Whether it is only a CTE in other queries, as an ephemeral model is.
    is_inlined: bool = False


class Routine(NamedTuple):
    """A scalar function that was defined before the script."""

    path: tuple[str, ...]
    parameters: tuple[str, ...]
    #: An expression or a query. With none, `gap` says why a call cannot be traced.
    body: str | None
    gap: str | None = None


#: Finds a table by the id of its name, which is as full as the statement and the defaults make it.
Lookup = Callable[[str], TableSchema | None]


def table_in(tables: Mapping[str, TableSchema], id: str) -> TableSchema | None:
    """A wildcard stands for the tables that it matches, unless it is listed itself."""
    if not id.endswith("*") or id in tables:
        return tables.get(id)
    matching = (table for name, table in tables.items() if name.startswith(id[:-1]))
    found = {table.id: table for table in matching if not table.is_inlined}
    shards = tuple(found[name] for name in sorted(found))
    return TableSchema(id, (), False, shards=shards) if shards else None
