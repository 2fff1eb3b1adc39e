"""Finds personal data where it enters, and follows its value through the graph."""

import re
from collections import deque
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from fivetran_lineage.graph.disclosures import Disclosure, disclosures_of
from fivetran_lineage.graph.fields import SCHEMA
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import (
    COMPUTED,
    CONSUMERS,
    EARLIER_SQL,
    Column,
    Edge,
    Kind,
    Status,
)
from fivetran_lineage.graph.order import upstream_first
from fivetran_lineage.graph.roles import COLUMN_ROLES, Role
from fivetran_lineage.pii.classes import (
    IDENTIFYING,
    NONE,
    PERSONAL,
    SPECIAL,
    UNKNOWN,
    sensitivity,
)
from fivetran_lineage.pii.columns import classes_of
from fivetran_lineage.pii.lookups import is_lookup
from fivetran_lineage.pii.names import classify_key, is_boolean, is_named_as_flag, is_named_as_hash

#: From the least exposed to the most.
HANDLINGS = ("hashed", "blocked", "unknown", "clear")
_NO_FLAG_HOLDS = {*IDENTIFYING, "address"} - set(SPECIAL)
_BOOKKEEPING = re.compile(r"_fivetran_|dbt_(updated_at|valid_|is_deleted)", re.IGNORECASE)

#: The keys under which a document holds personal data, in lower case. Empty for a whole column.
Path = tuple[str, ...]


class Pii(NamedTuple):
    column_id: str
    pii_class: str
    pii_handling: str
    origin_id: str


def find_pii(index: Index, empty: Container[str] | None = None) -> dict[str, Pii]:
    """What the definitions put in each column."""
    return Search(index, empty).found


def carries_data(edge: Edge) -> bool:
    """Whether the input's value can be read from the output. A count or a null test hides it."""
    return edge.role in COLUMN_ROLES and bool(disclosures_of(edge))


class Search:
    def __init__(self, index: Index, empty: Container[str] | None = None) -> None:
        """If the index is a slice, `empty` has the tables that truly have no known column."""
        self._index, self._columns = index, index.graph.columns
        self._empty = empty
        self.found: dict[str, Pii] = {}
        #: What has been passed on from each column. A document holds several things apart.
        self._passed: dict[tuple[str, Path], Pii] = {}
        self._cleared: set[str] = set()
        self._guesses = {
            id: pii_class
            for table_id, columns in grouped(self._columns.values(), lambda c: c.table_id).items()
            for id, pii_class in classes_of(index.graph.tables[table_id], columns).items()
        }
        self._gaps = {id for id, _ in index.graph.gaps}
        # SQL that no longer parses may well have been built, and may put anything anywhere.
        self._outdated = {
            id
            for id, reason in index.graph.gaps
            if reason.endswith(EARLIER_SQL) and "not compiled" not in reason
        }
        self._enter_by_columns()
        self._enter_by_tables()
        self._doubt_what_is_untraced()

    def add(self, held: Iterable[Pii]) -> bool:
        """Follows what columns hold besides. Returns whether any of it was news."""
        news = [pii for pii in held if not covers(self.found.get(pii.column_id), pii)]
        changed = [id for pii in news for id in self._spread(pii)]
        if changed:
            self._doubt_what_is_untraced()
        return bool(changed)

    def _enter_by_columns(self) -> None:
        index = self._index
        # Origins go first. What they leave is derived from something that did not look personal,
        # and is followed from its earliest column.
        for id in sorted(upstream_first(index), key=lambda id: bool(index.edges_into(id))):
            column = self._columns[id]
            if index.table_of(id).kind == Kind.LEFTOVER:  # What built it says more than its name.
                continue
            if self._is_cleared(column):
                self._cleared.add(id)
                continue
            for path, of_key in self._personal_keys(column):
                self._enter_by_key(column, path, of_key)
            holders = [edge.from_id for edge in index.edges_into(id) if edge.evidence == SCHEMA]
            if holders and column.declared_pii:  # What reads a field reads it from its column.
                path, marked = tuple(column.name.split(".")[1:]), self._class_of(column)
                self._enter_by_key(self._columns[holders[0]], path, marked or PERSONAL)
            if self._may_enter(id) and (pii_class := self._class_of(column)):
                self._spread(self._entry(self._copied_from(id), pii_class))

    def _enter_by_tables(self) -> None:
        """A table's mark says nothing of the models before it, which may hold more than it."""
        index = self._index
        if not any(table.declared_pii for table in index.graph.tables.values()):
            return
        for id in upstream_first(index):
            column, declared = self._columns[id], index.table_of(id).declared_pii
            if not declared or declared == NONE or column.declared_pii or id in self._cleared:
                continue
            known = self.found.get(id)
            if known and sensitivity(known.pii_class) >= sensitivity(declared):
                continue
            if known:
                self._spread(known._replace(pii_class=declared))
            elif not self._holds_no_data(column) and not _BOOKKEEPING.match(column.name):
                self._spread(self._entry(self._copied_from(id, only_loads=True), declared))

    def _doubt_what_is_untraced(self) -> None:
        """Personal data may flow into any gap in a model that reads it. That is never "clean"."""
        index, columns = self._index, self._columns
        in_order = sorted(self.found, key=index.first_id)
        holders = {columns[id].table_id: self.found[id].origin_id for id in in_order}
        queue = deque(holders.items())
        while queue:
            table_id, origin_id = queue.popleft()
            reached = []
            for model in _models_that_read(index, table_id):
                for id in (c.column_id for c in index.columns_of(model) if self._is_untraced(c)):
                    known = self.found.get(id)
                    doubt = Pii(id, UNKNOWN, UNKNOWN, known.origin_id if known else origin_id)
                    reached += [columns[each].table_id for each in self._spread(doubt)]
                # If even its columns are unknown, the doubt passes on to the models after it.
                has_none = (
                    model in self._empty if self._empty is not None else not index.columns_of(model)
                )
                reached += [model] * has_none
            for table in reached:
                if table not in holders:
                    holders[table] = origin_id
                    queue.append((table, origin_id))

    def _inputs(self, column_id: str) -> list[Edge]:
        return list(filter(carries_data, self._index.edges_into(column_id)))

    def _is_untraced(self, column: Column) -> bool:
        has_gap = column.column_id in self._gaps or column.table_id in self._outdated
        return has_gap or column.status == Status.GAP

    def _may_enter(self, column_id: str) -> bool:
        """A hash that reaches a column says nothing of its other inputs, which may be readable."""
        known = self._passed.get((column_id, ()))
        if known is None or known.pii_class == UNKNOWN:
            return True
        return known.pii_handling == "hashed" and any(
            not each.hashed and not each.tested and not self._accounts_for(edge, each)
            for edge in self._inputs(column_id)
            for each in disclosures_of(edge)
        )

    def _accounts_for(self, edge: Edge, disclosure: Disclosure) -> bool:
        paths = ((), _lowered(disclosure.path))
        return any((edge.from_id, path) in self._passed for path in paths)

    def _holds_no_data(self, column: Column) -> bool:
        return column.status == Status.CONSTANT or (
            column.status == Status.TRACED and not self._inputs(column.column_id)
        )

    def _class_of(self, column: Column) -> str | None:
        """What the column says of itself."""
        declared = column.declared_pii
        if declared and declared != PERSONAL:
            return declared
        by_name = self._guesses.get(column.column_id)
        if declared or not by_name:
            return by_name or declared
        # Conditions can spell out a religion, but no one's own address.
        shown = (each for edge in self._inputs(column.column_id) for each in disclosures_of(edge))
        can_hold_it = any(not each.tested or by_name not in IDENTIFYING for each in shown)
        return by_name if can_hold_it or column.status in (Status.ORIGIN, Status.GAP) else None

    def _is_cleared(self, column: Column) -> bool:
        """Whether a person marked this column, or all that it is made of, as free of it."""
        if column.declared_pii:
            return column.declared_pii == NONE
        index, id = self._index, column.column_id
        if index.table_of(id).declared_pii == NONE:
            # It overrules names, and not what lineage shows to flow in.
            return id not in self.found
        inputs = {edge.from_id for edge in self._inputs(id)}
        return bool(inputs) and inputs <= self._cleared and not index.gaps_of(id)

    def _personal_keys(self, column: Column) -> Iterator[tuple[Path, str]]:
        """The keys that SQL takes out of it, or that its type lists, and that name such data."""
        edges = self._index.edges_from(column.column_id)
        paths = [each.path for e in edges if e.discloses for each in disclosures_of(e) if each.path]
        if column.data_type and "struct" in column.data_type.lower():
            from fivetran_lineage.sql.structs import field_paths  # It imports sqlglot.

            paths += field_paths(column.data_type)
        for path in sorted(set(paths)):
            table = self._index.graph.tables[column.table_id]
            if pii_class := classify_key(path, column.name, table.name):
                yield path, pii_class

    def _enter_by_key(self, column: Column, path: Path, pii_class: str) -> None:
        """The document holds the data, and so does the one that it was taken from."""
        first, lowered = column, _lowered(path)
        seen = {first.column_id}
        while not self._is_untraced(first) and len(inputs := self._inputs(first.column_id)) == 1:
            (edge,), (how, *others) = inputs, disclosures_of(inputs[0])
            is_part = (
                not others and not how.tested and (not how.hashed or self._index.is_loaded(edge))
            )
            if not is_part or edge.from_id in seen or edge.from_id in self._cleared:
                break
            first, lowered = self._columns[edge.from_id], (*_lowered(how.path), *lowered)
            seen.add(first.column_id)
        handling = "hashed" if is_named_as_hash(path[-1]) else "clear"
        self._spread(Pii(first.column_id, pii_class, handling, first.column_id), lowered)

    def _copied_from(self, column_id: str, only_loads: bool = False) -> list[Column]:
        """A column, then each column before it whose values it repeats."""
        index, column = self._index, self._columns[column_id]
        chain = {column_id: column}
        # Behind a gap, a known input may be only one of several.
        while len(edges := index.edges_into(column.column_id)) == 1:
            is_plain = edges[0].role == Role.IDENTITY and not self._is_untraced(column)
            is_copy = index.is_loaded(edges[0]) or (is_plain and not only_loads)
            if not is_copy or edges[0].from_id in chain:
                break
            column = chain[edges[0].from_id] = self._columns[edges[0].from_id]
        return list(chain.values())

    def _entry(self, chain: list[Column], pii_class: str) -> Pii:
        """If a column holds personal data, then so does the one that it is a copy of."""
        first = next((c for c in reversed(chain) if c.declared_pii != NONE), chain[0])
        shown = [each for e in self._inputs(first.column_id) for each in disclosures_of(e)]
        values = [each for each in shown if not each.tested]
        is_untraced = self._is_untraced(first)
        # In its own system a value is readable, whatever Fivetran then does with it.
        handling = "clear"
        if values and all(each.hashed for each in values):
            handling = UNKNOWN if is_untraced else "hashed"
        elif is_named_as_hash(first.name) and not any(map(self._was_seen_readable, chain)):
            # A name speaks only where data enters. Further on, the SQL would show the hash.
            handling = UNKNOWN if shown or is_untraced else "hashed"
        return Pii(first.column_id, pii_class, handling, first.column_id)

    def _was_seen_readable(self, column: Column) -> bool:
        """By a sample. Of an upstream column, "clear" says only that Fivetran leaves it alone."""
        is_upstream = self._index.graph.tables[column.table_id].kind == Kind.UPSTREAM
        return column.pii_handling == "clear" and not is_upstream

    def _spread(self, entry: Pii, start: Path = ()) -> list[str]:
        """Returns the columns that it changed."""
        queue, changed = deque([(entry, start)]), []
        while queue:
            pii, path = queue.popleft()
            column = self._columns[pii.column_id]
            if column.declared_pii == NONE:
                continue
            if column.declared_pii and column.declared_pii != PERSONAL:
                pii, path = pii._replace(pii_class=column.declared_pii), ()
            elif self._is_untraced(column) and pii is not entry:
                pii, path = self._past_a_gap(column, pii), ()
            known = self._passed.get((pii.column_id, path))
            pii = _merged(known, pii) if known else pii
            if pii == known:
                continue
            self._passed[pii.column_id, path] = pii
            whole = self.found.get(pii.column_id)
            self.found[pii.column_id] = _merged(whole, pii) if whole else pii
            changed.append(pii.column_id)
            for edge in self._index.edges_from(pii.column_id):
                queue += self._along(edge, pii, path)
        return changed

    def _past_a_gap(self, column: Column, pii: Pii) -> Pii:
        """What is known to flow in may not be all, so its class does not speak for the column."""
        handling = max(pii.pii_handling, UNKNOWN, key=HANDLINGS.index)
        return pii._replace(pii_class=self._class_of(column) or UNKNOWN, pii_handling=handling)

    def _along(self, edge: Edge, pii: Pii, path: Path) -> Iterator[tuple[Pii, Path]]:
        for each in disclosures_of(edge):
            after = _path_after(path, _lowered(each.path)) if path else ()
            if after is None:
                continue
            handling = self._handling_after(edge, each, pii.pii_handling)
            if each.key is None:
                # `case when email like '%@%' then md5(email) end` leaves no address to read.
                is_guard = each.tested and edge.masking and pii.pii_class in IDENTIFYING
                is_to_a_column = edge.to_id in self._columns
                is_held = is_to_a_column and not self._is_flag_about(edge, each, pii.pii_class)
                targets = [edge.to_id] if is_held and not is_guard else []
            elif not after and is_lookup(self._index, edge.from_id, pii.pii_class, each.key):
                columns = self._index.columns_of(edge.to_id)
                targets = [c.column_id for c in columns if c.name.lower() in each.outputs]
            else:
                targets = []
            for id in targets:
                moved = pii._replace(column_id=id, pii_handling=handling)
                yield moved, () if each.tested else after

    def _is_flag_about(self, edge: Edge, how: Disclosure, pii_class: str) -> bool:
        """A yes or no can give away a religion, and has no room for an email address."""
        if pii_class not in _NO_FLAG_HOLDS or edge.role == Role.IDENTITY:
            return False
        column = self._columns[edge.to_id]
        return is_boolean(column.data_type) or (how.tested and is_named_as_flag(column.name))

    def _handling_after(self, edge: Edge, how: Disclosure, before: str) -> str:
        if how.hashed or before == "hashed":
            return "hashed"
        if self._index.is_loaded(edge):
            # Only Fivetran's source columns have a handling, and the landed column's counts.
            source, landed = self._columns[edge.from_id], self._columns[edge.to_id]
            return (source.pii_handling and landed.pii_handling) or "unknown"
        return before


def _lowered(path: Path) -> Path:
    return tuple(map(str.lower, path))


def _path_after(held: Path, taken: Path) -> Path | None:
    """Where the data is in the part that is taken out of a document, or None if it is not."""
    for skipped in range(len(taken) or 1):  # The document may have been put inside another.
        rest = taken[skipped:]
        if rest[: len(held)] == held[: len(rest)] and (not skipped or len(held) > 1):
            return held[len(rest) :]
    return None


def _models_that_read(index: Index, table_id: str) -> Iterator[str]:
    readers = index.all_readers(table_id)
    # What a job writes may be any kind of table.
    is_job = index.graph.tables[table_id].kind == Kind.JOB
    return (
        r.table_id for r in readers if r.kind in COMPUTED or (is_job and r.kind not in CONSUMERS)
    )


def covers(known: Pii | None, new: Pii) -> bool:
    """Whether what is known of a column is as sensitive, and as exposed, as this."""
    return known is not None and _merged(known, new) == known


def _merged(known: Pii, new: Pii) -> Pii:
    """Where flows meet, the most sensitive class counts, and the most exposed handling."""

    def exposure(pii: Pii) -> int:
        return HANDLINGS.index(pii.pii_handling)

    def rank(pii: Pii) -> tuple[int, bool, int]:
        return sensitivity(pii.pii_class), pii.pii_class != PERSONAL, exposure(pii)

    exposed = max(known, new, key=exposure)
    if exposed.pii_class == UNKNOWN and exposure(known) != exposure(new):
        return exposed  # What may be readable is not the data whose class is known.
    return max(known, new, key=rank)._replace(pii_handling=exposed.pii_handling)
