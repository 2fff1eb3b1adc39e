"""The part of the review queue that a steward asks for, and how much of the marts it covers."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.ids import parent_id
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.inheritance import InheritedText
from fivetran_lineage.graph.model import Table
from fivetran_lineage.graph.routes import is_mart
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import AWAITING, Text, read_queue, read_texts

#: The list says what so many decisions would cover.
NEXT = 20


class Choice(NamedTuple):
    """Which texts. A field that is left out narrows nothing."""

    author: str | None = None
    kinds: Collection[str] = ()
    owner: str | None = None
    #: The unique ids of dbt nodes.
    nodes: Collection[str] | None = None
    table_id: str | None = None


class Item(NamedTuple):
    """One decision."""

    text: Text
    #: The drafts that it decides too: the same words, for the same name in other tables.
    twins: Sequence[Text] = ()


class MartCoverage(NamedTuple):
    columns: int
    described: int
    #: How many decisions are counted, and how many more columns they would describe.
    next_decisions: int
    next_cover: int


def twins_among(texts: Collection[Text], keys: dict[str, str | None]) -> dict[str, list[Text]]:
    """By each awaiting draft's id, all that are one decision. `lineage__review_queue` agrees."""
    awaiting = (text for text in texts if text.status in AWAITING and not text.inherited_from)
    groups = grouped(awaiting, lambda t: digest(keys.get(t[0]) or t[0], *t[3:8])).values()
    return {text.description_id: group for group in groups for text in group}


class Sieve:
    """Tells which texts a choice keeps. It asks for the tables and the copies only if it must."""

    def __init__(
        self,
        choice: Choice,
        tables: Callable[[], Iterable[Table]],
        inherited: Callable[[], Iterable[InheritedText]],
    ) -> None:
        self._choice = choice
        is_narrowed = choice.owner or choice.table_id or choice.nodes is not None
        #: None stands for all.
        self.table_ids = ids = _chosen_tables(choice, list(tables())) if is_narrowed else None
        #: The texts upstream that the chosen tables' columns take.
        self._inherited = (
            {(source, kind) for id, kind, source in inherited() if parent_id(id) in ids}
            if ids
            else set()
        )

    def has(self, text: Text) -> bool:
        choice, tables, id = self._choice, self.table_ids, text.subject_id
        return (
            text.is_by(choice.author)
            and (not choice.kinds or text.kind in choice.kinds)
            and (
                tables is None
                or not tables.isdisjoint((id, parent_id(id)))
                or (id, text.kind) in self._inherited
            )
        )

    def kept(self, items: Iterable[Item]) -> list[Item]:
        return items_with(items, self.has)


def items_with(items: Iterable[Item], wanted: Callable[[Text], bool]) -> list[Item]:
    """The decisions that have such a draft, each shown by the first that it has."""
    groups = ((item.text, *item.twins) for item in items)
    found = ((next(filter(wanted, group), None), group) for group in groups)
    return [Item(shown, [t for t in group if t != shown]) for shown, group in found if shown]


def owners_of(tables: Iterable[Table]) -> list[str]:
    return sorted({name for table in tables if table.owner for name in table.owner.split(", ")})


def _chosen_tables(choice: Choice, tables: list[Table]) -> set[str]:
    if owner := choice.owner:
        known, wanted = owners_of(tables), f", {owner.strip()}, ".casefold()
        tables = [table for table in tables if wanted in f", {table.owner or ''}, ".casefold()]
        if not tables:  # A misspelt owner would pass for an empty queue.
            owners = ", ".join(known) or "none: set `meta: {owner: …}` or a group in dbt"
            raise InputError(f"'{owner}' owns no table. The owners are {owners}.")
    return {
        table.table_id
        for table in tables
        if choice.nodes is None or table.node_id in choice.nodes
        if choice.table_id in (None, table.table_id)
    }


class Queue:
    def __init__(self, store: Store, choice: Choice) -> None:
        self._store, self._graph = store, (graph := StoredGraph(store))
        self._sieve = Sieve(
            choice,
            lambda: graph.tables.values(),
            lambda: store.read("inherited_texts", InheritedText),
        )
        self.has = self._sieve.has

    @cached_property
    def items(self) -> list[Item]:
        """In the order of `lineage__review_queue`."""
        queue, store = read_queue(self._store), self._store
        keys: dict[str, str | None] = dict(store.select("drafts", ["description_id", "twin_key"]))
        own = store.read("lineage__descriptions", Text, _AWAITING) if queue else []
        groups = twins_among(sorted(own), keys)
        return self._sieve.kept(
            Item(first, [t for t in groups.get(first[0], ()) if t[0] != first[0]])
            for first in queue
        )

    def awaiting(self) -> list[Text]:
        """The chosen drafts, twins and all."""
        return [text for item in self.items for text in (item.text, *item.twins) if self.has(text)]

    def decided(self, statuses: tuple[str, ...]) -> list[Text]:
        return list(filter(self.has, read_texts(self._store, statuses))) if statuses else []

    def coverage(self) -> MartCoverage:
        """Of the marts among the chosen tables, by texts that are approved or a person's own."""
        graph, index = self._graph, Index(self._graph.outline)
        tables = graph.outline.tables
        marts = {id for id in self._sieve.table_ids or tables if is_mart(index, tables[id])}
        items = self.items[:NEXT]
        heads = {
            t[1] for item in items for t in (item.text, *item.twins) if t[2] == TextKind.COLUMN
        }
        fields, of_columns = (
            ["subject_id", "inherited_from", "status"],
            f"kind = '{TextKind.COLUMN}'",
        )
        described = covered = 0
        for id, source, status in self._store.stream("lineage__descriptions", fields, of_columns):
            if parent_id(id) in marts:
                described += status in ("approved", "documented")
                covered += (source or id) in heads
        columns = sum(graph.shapes[id].column_count for id in marts)
        return MartCoverage(columns, described, len(items), covered)


_AWAITING = f"status in {AWAITING} and inherited_from is null"
