"""The tables that a statement may read."""

from collections.abc import Callable
from typing import NamedTuple


class TableSchema(NamedTuple):
    id: str
    #: In order, and spelled as the warehouse stores them.
    columns: tuple[str, ...]
    #: False if the table may have more columns than these.
    complete: bool = True
    #: The columns' SQL types, if known. Only the fields of structs are read from them.
    types: tuple[str, ...] = ()


class Routine(NamedTuple):
    """A scalar function that was defined before the script."""

    path: tuple[str, ...]
    parameters: tuple[str, ...]
    #: An expression or a query. With none, `gap` says why a call cannot be traced.
    body: str | None
    gap: str | None = None


#: Finds a table by the id of its name, which is as full as the statement and the defaults make it.
Lookup = Callable[[str], TableSchema | None]
