"""Personal data that a relation still holds, though its definition no longer puts it there."""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import BUILT_BY_DBT, Kind, Table
from fivetran_lineage.graph.order import tables_in_order
from fivetran_lineage.pii.classes import NONE, UNKNOWN
from fivetran_lineage.pii.flow import HANDLINGS, Pii, Search, carries_data


class Leftover(NamedTuple):
    """Old rows of a column. Only the first such column on a path has one: the rest follow."""

    column_id: str
    #: The column whose values went into those rows unhashed, if one did.
    from_id: str | None
    #: `unknown` where nothing shows what built the rows.
    pii_handling: str
    #: What the rows were known to hold, and where that had entered.
    pii_class: str | None
    origin_id: str | None
    #: True if the relation's own SQL left them, and false if an input's old rows did.
    is_from_own_sql: bool
    #: A build that began earlier does not replace them.
    since: datetime

    @property
    def is_doubt(self) -> bool:
        """Whether the rows were never seen, and so may be just what the definition gives."""
        return not self.pii_class and self.pii_handling == UNKNOWN


class OldRows(NamedTuple):
    """A column that old rows make more exposed than its definition would."""

    column_id: str


def columns_named_by(rows: Iterable[Leftover]) -> set[str]:
    return {id for row in rows for id in (row.column_id, row.from_id, row.origin_id) if id}


def find_held_pii(
    index: Index, leftovers: Collection[Leftover], empty: Container[str] | None = None
) -> tuple[dict[str, Pii], list[OldRows]]:
    """What the relations hold: all that their definitions give them, and what is left over."""
    search = Search(index, empty)
    standing = sorted((x for x in leftovers if x.column_id in index.graph.columns), key=str)
    if not standing:
        return search.found, []
    found, defined = search.found, dict(search.found)
    while search.add([pii for each in standing for pii in held_by(each, index, found)]):
        pass  # One leftover may be a copy of another.
    return found, [OldRows(id) for id, pii in found.items() if pii != defined.get(id)]


def held_by(leftover: Leftover, index: Index, found: Mapping[str, Pii]) -> Iterator[Pii]:
    """Classes are read afresh, since a steward's word on a column holds for its old rows too."""
    id, handling = leftover.column_id, leftover.pii_handling
    source = found.get(leftover.from_id or "")
    if leftover.pii_class and leftover.origin_id:
        origin = found.get(leftover.origin_id)
        if origin and origin.origin_id == leftover.origin_id and leftover.pii_class != UNKNOWN:
            yield Pii(id, origin.pii_class, handling, origin.origin_id)
        elif not _was_cleared(index, leftover.origin_id, found):
            known = leftover.origin_id if leftover.origin_id in index.graph.columns else id
            yield Pii(id, leftover.pii_class, handling, known)
    if source and index.table_of(id).materialization == "view" and not leftover.is_doubt:
        yield source._replace(column_id=id)  # It shows its input as that is now.
    elif source and not leftover.pii_class:
        least = min(handling, source.pii_handling, key=HANDLINGS.index)
        yield Pii(id, source.pii_class, least, source.origin_id)
    elif not leftover.pii_class and (own := found.get(id)) and _enters_after(index, own, leftover):
        yield own._replace(pii_handling=UNKNOWN)


def _enters_after(index: Index, pii: Pii, leftover: Leftover) -> bool:
    """Whether only the hash's own name or mark says that what went into it is personal."""
    return any(edge.from_id == leftover.from_id for edge in index.edges_into(pii.origin_id))


def _was_cleared(index: Index, origin_id: str, found: Mapping[str, Pii]) -> bool:
    """A computed column that is personal no longer may only have got other SQL."""
    origin = index.graph.columns.get(origin_id)
    if not origin or origin_id in found or index.table_of(origin_id).kind == Kind.LEFTOVER:
        return bool(origin and origin.declared_pii == NONE)
    return origin.declared_pii == NONE or index.table_of(origin_id).kind not in BUILT_BY_DBT


def remedy(
    index: Index,
    with_old_rows: Collection[str],
    column_ids: Iterable[str],
    never_refreshed: Collection[str],
) -> str:
    """What rids these columns, and those before them, of what is left over."""
    reached = list(column_ids)
    seen = set(reached)
    for id in reached:
        inputs = {edge.from_id for edge in index.edges_into(id) if carries_data(edge)} - seen
        seen |= inputs
        reached += [each for each in inputs if each in with_old_rows]
    return rebuilding(index, reached, never_refreshed)


def rebuilding(index: Index, column_ids: Iterable[str], never_refreshed: Collection[str]) -> str:
    """How to replace all rows of their tables. `never_refreshed` ignore `--full-refresh`."""
    in_order = tables_in_order(index, set(map(index.table_id_of, column_ids)))
    tables = [t for id in in_order if (t := index.graph.tables[id]).materialization != "ephemeral"]
    built = [table for table in tables if table.kind in BUILT_BY_DBT and not table.is_foreign]
    steps = [_by_hand(table, never_refreshed) for table in tables]
    if built:
        keeps_rows = any(t.materialization not in ("table", "view", "snapshot") for t in built)
        names = " ".join(str(table.node_id).split(".", 2)[2] for table in built)
        steps.append(f"Run `dbt build{' --full-refresh' * keeps_rows} --select {names}`.")
    return " ".join(filter(None, steps))


def _by_hand(table: Table, never_refreshed: Collection[str]) -> str | None:
    id = table.table_id
    if table.kind == Kind.LEFTOVER:
        return f"dbt no longer builds {id}, so drop it: `drop {table.materialization} {id}`."
    if table.kind == Kind.SNAPSHOT or id in never_refreshed:
        return (
            f"dbt never replaces the old rows of {id}. "
            f"Hash them in place, or give up its history: `drop table {id}`."
        )
    if table.kind not in BUILT_BY_DBT or table.is_foreign:
        return f"Have all rows of {id} loaded again."
    return None
