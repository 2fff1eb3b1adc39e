"""The part of the review queue that a steward asks for, and how much of the marts it covers."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.ids import parent_id
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.inheritance import InheritedText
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


class Queue:
    def __init__(self, store: Store, choice: Choice) -> None:
        self._store, self._choice, self._graph = store, choice, StoredGraph(store)

    @cached_property
    def items(self) -> list[Item]:
        """With the widest reach first."""
        queue, store = read_queue(self._store), self._store
        keys: dict[str, str | None] = dict(store.select("drafts", ["description_id", "twin_key"]))
        own = store.read("lineage__descriptions", Text, _AWAITING) if queue else []
        groups, items = twins_among(sorted(own), keys), []
        for first in queue:
            group = [first, *(t for t in groups.get(first[0], ()) if t[0] != first[0])]
            if shown := next(filter(self.has, group), None):
                items.append(Item(shown, [text for text in group if text != shown]))
        return items

    def awaiting(self) -> list[Text]:
        """The chosen drafts, twins and all."""
        return [text for item in self.items for text in (item.text, *item.twins) if self.has(text)]

    def decided(self, statuses: tuple[str, ...]) -> list[Text]:
        return list(filter(self.has, read_texts(self._store, statuses))) if statuses else []

    def has(self, text: Text) -> bool:
        choice, tables, id = self._choice, self._tables, text.subject_id
        return (
            text.is_by(choice.author)
            and (not choice.kinds or text.kind in choice.kinds)
            and (
                tables is None
                or not tables.isdisjoint((id, parent_id(id)))
                or (id, text.kind) in self._inherited
            )
        )

    def coverage(self) -> MartCoverage:
        """Of the marts among the chosen tables, by texts that are approved or a person's own."""
        graph, index = self._graph, Index(self._graph.outline)
        tables = graph.outline.tables
        marts = {id for id in self._tables or tables if is_mart(index, tables[id])}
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

    @cached_property
    def _tables(self) -> set[str] | None:
        _, _, owner, nodes = self._choice
        if not owner and nodes is None:
            return None
        tables = list(self._graph.tables.values())
        if owner:
            known = sorted({name for t in tables if t.owner for name in t.owner.split(", ")})
            wanted = f", {owner.strip()}, ".casefold()
            tables = [table for table in tables if wanted in f", {table.owner or ''}, ".casefold()]
            if not tables:  # A misspelt owner would pass for an empty queue.
                owners = ", ".join(known) or "none: set `meta: {owner: …}` or a group in dbt"
                raise InputError(f"'{owner}' owns no table. The owners are {owners}.")
        return {table.table_id for table in tables if nodes is None or table.node_id in nodes}

    @cached_property
    def _inherited(self) -> set[tuple[str, str]]:
        """The texts upstream that the chosen tables' columns take."""
        rows = self._store.read("inherited_texts", InheritedText)
        return {
            (source, kind) for id, kind, source in rows if parent_id(id) in (self._tables or ())
        }


_AWAITING = f"status in {AWAITING} and inherited_from is null"
