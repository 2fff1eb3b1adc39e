"""The stored graph as a run sees it: every table, and columns only as they are needed."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

from more_itertools import chunked

from fivetran_lineage.graph.ids import parent_id
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.model import Edge, Graph, Table
from fivetran_lineage.graph.moves import Moves
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.pipeline.derive import tables
from fivetran_lineage.pipeline.derive.tables import Lineage, Meaning
from fivetran_lineage.store.graph import NO_LINEAGE, LastSync, last_sync, load_columns, load_edges
from fivetran_lineage.store.hashes import DERIVED, Hashes
from fivetran_lineage.store.slices import load_outline
from fivetran_lineage.store.store import Store

#: How many columns a step holds at once, besides those that it needs around them.
BATCH_COLUMNS = 40_000
#: Up to so many columns, neighbours are derived along with a table, to save a round of queries.
AHEAD_COLUMNS = 2_000

_TABLES_AT_ONCE = 2_000

T = TypeVar("T")


class Shape(NamedTuple):
    table_id: str
    #: As JSON, the tables that it reads.
    inputs: str
    column_count: int
    #: As JSON, the columns at which a search for personal data must start for its sake.
    pii_candidates: str


class PassedOn(NamedTuple):
    table_id: str
    #: As JSON, the `Lineage` of the table and of each of its columns.
    passed_on: str


class StoredGraph:
    """Each part is read when it is first needed."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.sync: LastSync | None = None

    def of_one_sync(self, read: Callable[[], T]) -> T:
        """Reads afresh if a sync ends meanwhile. It is not needed within a `writing` block."""
        self.sync = self.sync or last_sync(self.store, as_cached=True)
        while self.sync:
            if not self.hashes[DERIVED]:
                raise InputError("An earlier release stored this lineage. Run `lineage sync`.")
            try:
                found = read()
            except LookupError:  # Rows of two syncs need not fit together.
                if last_sync(self.store) == self.sync:
                    raise
            if (now := last_sync(self.store)) == self.sync:
                return found
            self.sync = now
            self.__dict__.pop("hashes")
            self.forget()
        raise InputError(NO_LINEAGE)

    @cached_property
    def hashes(self) -> Hashes:
        return Hashes(self.store)

    @cached_property
    def outline(self) -> Graph:
        return load_outline(self.store)

    @cached_property
    def tables(self) -> dict[str, Table]:
        return {table.table_id: table for table in self.store.read("graph_tables", Table)}

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        return {shape.table_id: shape for shape in self.store.read("table_shapes", Shape)}

    @cached_property
    def inputs(self) -> dict[str, list[str]]:
        return {id: json.loads(shape.inputs) for id, shape in self.shapes.items()}

    @cached_property
    def readers(self) -> dict[str, list[str]]:
        readers: dict[str, list[str]] = {}
        for id in sorted(self.inputs):
            for each in self.inputs[id]:
                readers.setdefault(each, []).append(id)
        return readers

    def forget(self) -> None:
        """After tables have changed."""
        for name in ("outline", "tables", "shapes", "inputs", "readers"):
            self.__dict__.pop(name, None)

    def table_ids_of(self, ids: Iterable[str]) -> set[str]:
        """The tables that these are, or are columns of."""
        found = (id if id in self.shapes else parent_id(id) for id in ids)
        return {id for id in found if id in self.shapes}

    def batches(self, table_ids: Iterable[str]) -> Iterator[list[str]]:
        batch, size = list[str](), 0
        for id in table_ids:
            batch.append(id)
            size += self.shapes[id].column_count + 1
            if size >= BATCH_COLUMNS:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def slice(self) -> Graph:
        """Every table, to which columns and edges can be added."""
        outline = self.outline
        return Graph(outline.tables, dict(outline.columns), [], outline.dependencies, outline.gaps)

    def load(self, table_ids: Collection[str]) -> Graph:
        """A slice with these tables' columns, the edges into them, and those edges' inputs."""
        graph = self.slice()
        own = load_columns(self.store, "table_id", table_ids)
        graph.columns |= own
        fed = [id for id, column in own.items() if self.inputs[column.table_id]]
        self.add_edges(graph, load_edges(self.store, "to_id", [*table_ids, *fed]))
        return graph

    def add_copied(self, graph: Graph, column_ids: Iterable[str]) -> set[str]:
        """Adds the edges into these columns, and into all that they repeat. Returns them all."""
        fed = {edge.to_id for edge in graph.edges}
        reached, frontier, edges = set[str](), set(column_ids), list(graph.edges)
        while frontier:
            reached |= frontier
            unread = [id for id in frontier - fed if self.inputs[parent_id(id)]]
            edges += load_edges(self.store, "to_id", unread)
            into = [edge for edge in edges if edge.to_id in frontier]
            self.add_columns(graph, (e.to_id for e in into if e.role == Role.TRANSFORMATION))
            recast = {id for id in frontier if id in graph.columns and graph.columns[id].is_recast}
            copies = (edge for edge in into if edge.role == Role.IDENTITY or edge.to_id in recast)
            frontier = {edge.from_id for edge in copies} - reached
        self.add_edges(graph, edges[len(graph.edges) :])
        return reached

    def add_edges(self, graph: Graph, edges: list[Edge]) -> None:
        """With the columns at their ends."""
        graph.edges += edges
        self.add_columns(graph, (id for edge in edges for id in edge[:2]))

    def add_columns(self, graph: Graph, ids: Iterable[str]) -> None:
        missing = {id for id in ids if id not in graph.columns and id not in graph.tables}
        graph.columns |= load_columns(self.store, "column_id", missing)

    def fingerprints(self, ids: Collection[str]) -> dict[str, str]:
        """Of those of these tables and columns that were derived."""
        batches = chunked({*ids, *map(parent_id, ids)}, _TABLES_AT_ONCE)
        read = partial(self.store.read_matching, "table_lineage", PassedOn, "table_id")
        rows = (row for batch in batches for row in read(batch))
        return dict(pair for row in rows for pair in tables.fingerprints_in(*row, ids))

    def meanings(
        self, ids: Collection[str], edges: Iterable[Edge], moves: Moves
    ) -> dict[str, Meaning]:
        """As they were last derived, before they moved. `edges` has those that they had then."""
        into = (e for e in edges if e.to_id in ids and parent_id(e.from_id) != parent_id(e.to_id))
        inputs = grouped(into if ids else (), lambda edge: edge.to_id)
        read = (edge.from_id for each in inputs.values() for edge in each)
        old_ids = {id: moves.old_ids.get(id, id) for id in (*ids, *read)}
        stored = self.fingerprints(set(old_ids.values()))
        known = {id: stored[old] for id, old in old_ids.items() if old in stored}
        return {
            id: Meaning(known[id], frozenset(known.get(e.from_id) for e in inputs.get(id, ())))
            for id in known.keys() & ids
        }

    def lineage(self, table_ids: Collection[str]) -> dict[str, Lineage]:
        """Of these tables and their columns, as it was last derived."""
        rows = self.store.read_matching("table_lineage", PassedOn, "table_id", table_ids)
        return dict(pair for row in rows for pair in tables.from_json(*row))
