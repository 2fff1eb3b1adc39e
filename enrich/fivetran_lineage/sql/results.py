"""What tracing a statement yields."""

from dataclasses import dataclass
from typing import NamedTuple

from fivetran_lineage.graph.roles import Role


class InputColumn(NamedTuple):
    """An input column, and the part that it plays."""

    column: str
    role: Role
    #: True if every way by which the value arrives goes through a hash or a count.
    masking: bool = False
    #: True if every way by which the value arrives goes through a count, so none of it is left.
    counted: bool = False
    #: The SQL that made the edge. Empty for a column that is passed on as it is.
    expression: str = ""
    #: As in `Edge`.
    discloses: str | None = None


@dataclass(frozen=True, slots=True)
class Output:
    """A column that a statement yields. With no sources and no gaps, it is a constant."""

    #: Spelled as the warehouse would store it.
    name: str
    sources: tuple[InputColumn, ...]
    #: Why the sources may be incomplete.
    gaps: tuple[str, ...] = ()
    #: As in `Column`.
    is_recast: bool = False


@dataclass(frozen=True, slots=True)
class Statement:
    #: The id of the table that is written, or None for a plain query.
    target: str | None
    columns: tuple[Output, ...]
    #: Columns that decide which rows exist, and those that are named but unused.
    table_sources: tuple[InputColumn, ...]
    #: The ids of all tables read, known or not, in order of first use.
    tables: tuple[str, ...]
    #: Faults that belong to no one output: a parse error, a filter on an unknown column.
    gaps: tuple[str, ...] = ()
    #: False if there may be more columns than these, as behind a star over an unknown table.
    complete: bool = True
    #: The input columns without which the statement would not bind, sorted. A column that only
    #: passes through a star is not among them.
    named: tuple[str, ...] = ()
    #: True if the target lasts only for the script. Later statements see through it.
    temporary: bool = False
    #: For a dbt node: what its hooks write to lasting tables, and why they may have changed any
    #: of its columns in a way that is not traced.
    writes: tuple["Statement", ...] = ()
    doubts: tuple[str, ...] = ()
