"""A column that only repeats another needs no words of its own."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from fivetran_lineage.graph.ids import parent_id, split_name
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Kind, Status, Table
from fivetran_lineage.graph.order import edges_from_other_tables, upstream_first
from fivetran_lineage.graph.roles import ROW_ROLES, Role
from fivetran_lineage.graph.routes import is_mart

_DESCRIBED = (Kind.LANDED, Kind.SOURCE, Kind.SEED, Kind.MODEL, Kind.SNAPSHOT)
#: Fivetran's and dbt's own columns. The macro `built_in_description` has their texts.
SYSTEM_COLUMNS = {
    *(
        f"_fivetran_{name}"
        for name in ("synced", "deleted", "id", "index", "start", "end", "active")
    ),
    *(f"dbt_{name}" for name in ("scd_id", "updated_at", "valid_from", "valid_to", "is_deleted")),
}
#: The kind of an inherited text whose source is one of those names, and no column.
BUILT_IN = "built_in"
_MOVES_ZONE = re.compile(r"time ?_?zone|utc_timestamp|(?:date|datetime|timestamp)\([^()]*,", re.I)
#: The types before and after a cast that keeps only a part of what a value says.
_NARROWING = [
    (re.compile(before, re.I), re.compile(after, re.I))
    for before, after in (
        ("timestamp|datetime", r"(date|time|timetz)\b"),
        (r"u?(tiny|small|big|huge)?int|num|dec|float|double|real|bignum", "bool"),
    )
]
_NAMES_ZONE = re.compile(r"\b(UTC|GMT|[ECMP][SD]T)\b|[Tt]ime ?[Zz]one|[Ll]ocal time")


class InheritedText(NamedTuple):
    """A column that takes its text of this kind from another."""

    subject_id: str
    kind: str
    source_id: str


def is_ours_to_describe(table: Table) -> bool:
    return table.kind in _DESCRIBED and not table.is_foreign


def is_step(index: Index, table: Table) -> bool:
    """Whether a model needs no decision: it is ephemeral, or passes one table on as it is."""
    if table.kind != Kind.MODEL or table.materialization == "ephemeral":
        return table.kind == Kind.MODEL
    id, columns = table.table_id, index.graph.columns
    own, inputs = index.columns_of(id), set(index.inputs_of(id))
    if not own or index.gaps_of(id) or any(e.role in ROW_ROLES for e in index.edges_into(id)):
        return False
    for column in own:
        sources = [columns[each] for each in copied_by(index, column.column_id)]
        # A union of one table from several connections says in a constant which a row is from.
        is_passed = sources or (column.status == Status.CONSTANT and len(inputs) > 1)
        if not is_passed or any(each.name.lower() != column.name.lower() for each in sources):
            return False
    return len({split_name(each)[-1] for each in inputs}) == 1 and not is_mart(index, table)


def copied_by(index: Index, column_id: str) -> list[str]:
    """The columns that it repeats, perhaps recast. None, if there may be any more to it."""
    edges, column = edges_from_other_tables(index, column_id), index.graph.columns[column_id]
    is_copy = all(
        not edge.masking
        and (edge.role == Role.IDENTITY or (column.is_recast and edge.evidence == "sql"))
        for edge in edges
    )
    is_traced = column.status == Status.TRACED and not index.gaps_of(column_id)
    inputs = (index.graph.columns.get(edge.from_id) for edge in edges if column.is_recast)
    is_narrowed = any(
        after.match(column.data_type or "") and before.match(each.data_type or "")
        for each in filter(None, inputs)
        for before, after in _NARROWING
    )
    return [edge.from_id for edge in edges] if is_copy and is_traced and not is_narrowed else []


def moves_zone(index: Index, column_id: str) -> bool:
    return any(_MOVES_ZONE.search(edge.expression or "") for edge in index.edges_into(column_id))


def agreed(values: Iterable[str | None]) -> str | None:
    """What a copy takes from the columns that it repeats, if they all have the same."""
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def one_field(index: Index, ids: Iterable[str | None]) -> str | None:
    """The first of these columns, if they are one field that several connections land."""
    distinct, tables = set(ids), index.graph.tables
    if len(distinct) == 1 or None in distinct:
        return agreed(distinct)
    paths = {id: split_name(id) for id in filter(None, distinct)}
    homes = [tables.get(parent_id(id)) for id in paths]
    is_landed = all(home and home.kind in (Kind.SOURCE, Kind.LANDED) for home in homes)
    systems = {
        tables[each].source_system
        for home in filter(None, homes)
        for each in index.inputs_of(home.table_id)
        if each in tables
    }
    is_one = is_landed and len(systems) <= 1 and len({(*p[-2:],) for p in paths.values()}) == 1
    return min(paths) if is_one else None


def documentation_of(
    index: Index, column_id: str, copied: Sequence[str], upstream: Mapping[str, str | None]
) -> str | None:
    """For an undocumented copy, what a person wrote on the columns that it repeats."""
    columns = index.graph.columns
    if not copied or columns[column_id].description:
        return None
    text = agreed(columns[id].description or upstream.get(id) for id in copied)
    # "In UTC" is false of a time that was moved to another zone.
    return None if text and _NAMES_ZONE.search(text) and moves_zone(index, column_id) else text


def all_documentation(index: Index) -> dict[str, str]:
    texts: dict[str, str] = {}
    for id in upstream_first(index):
        if text := documentation_of(index, id, copied_by(index, id), texts):
            texts[id] = text
    return texts
