"""Loads what it takes to draft the texts of some tables, and no more of the graph than that."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from fivetran_lineage.analysis.texts.facts import FactFinder
from fivetran_lineage.analysis.texts.subjects import CHOICES, Subject, TextKind
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.inheritance import is_ours_to_describe
from fivetran_lineage.graph.model import Column, Edge, Graph, Kind, Status
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.pii import Pii
from fivetran_lineage.pii.names import is_doubtful
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.pipeline.derive.tables import Lineage
from fivetran_lineage.pipeline.describe.learning import Learner
from fivetran_lineage.store.graph import load_edges
from fivetran_lineage.store.history import History
from fivetran_lineage.store.store import Store
from fivetran_lineage.workspace.synced import read_origins, read_pii, read_sql


@dataclass
class Batch:
    #: The selected columns of its tables.
    columns: list[Column]
    #: The selected prose that is wanted, whether it is approved or not.
    wanted: list[Subject]
    history: History
    lineage: dict[str, Lineage]
    finder: FactFinder
    #: For each column whose glossary term is open, its copies.
    term_copies: dict[str, list[str]]


class BatchLoader:
    def __init__(
        self,
        graph: StoredGraph,
        learner: Learner,
        selection: Collection[str] | None,
        has_terms: bool,
    ) -> None:
        self._graph, self._store, self._learner = graph, graph.store, learner
        self._selection, self._has_terms = selection, has_terms

    def load(self, table_ids: Collection[str]) -> Batch:
        graph, store = self._graph, self._store
        part = graph.load(table_ids := graph.shapes.keys() & table_ids)
        own = [
            c for c in part.columns.values() if c.table_id in table_ids and self._is_selected(c[0])
        ]
        ids = [*filter(self._is_selected, table_ids), *(column.column_id for column in own)]
        subjects = store.read_matching("subjects", Subject, "subject_id", ids)
        wanted = sorted(subject for subject in subjects if subject.kind not in CHOICES)
        lineage = graph.lineage(table_ids.union(*(graph.inputs[id] for id in table_ids)))
        heads = {lineage[c.column_id].term_source for c in own if self._has_terms} - {None}
        term_copies = self._copies_of({id for id in heads if id}, part, lineage)
        history = History.of_subjects(store, {*ids, *term_copies})
        unapproved = [subject for subject in wanted if history.status(subject) != "approved"]
        asked = {*(id for id, _, _ in unapproved), *term_copies} - part.tables.keys()
        # A question on a column's class or on its gap has the same facts as its description.
        asked.update(c.column_id for c in own if may_be_asked_about(c, part))
        graph.add_columns(part, asked)
        graph.add_copied(part, asked)
        origins = read_origins(store, asked)
        pii = self._pii if unapproved or asked else {}
        self._add_flows(part, {id for id, kind, _ in unapproved if kind == TextKind.PII_NARRATIVE})
        self._add_routes(part, [id for id, kind, _ in unapproved if kind == TextKind.STORY])
        graph.add_columns(part, (id for each in origins.values() for id in each))
        part.edges = list(set(part.edges))
        documentation = {
            id: each.documentation for id, each in lineage.items() if each.documentation
        }
        sql = read_sql(store, graph.table_ids_of(id for id, _, _ in unapproved))
        knowledge = self._learner.about(graph.table_ids_of([*asked, *(s[0] for s in unapproved)]))
        finder = FactFinder(Index(part), origins, pii, sql, documentation, knowledge)
        return Batch(own, wanted, history, lineage, finder, term_copies)

    def _is_selected(self, id: str) -> bool:
        return self._selection is None or id in self._selection

    @cached_property
    def _pii(self) -> dict[str, Pii]:
        return read_pii(self._store)

    def _copies_of(
        self, heads: set[str], part: Graph, lineage: dict[str, Lineage]
    ) -> dict[str, list[str]]:
        graph, copies = self._graph, {id: list[str]() for id in sorted(heads)}
        reached, frontier = set(heads), heads
        while frontier:
            edges = load_edges(self._store, "from_id", frontier)
            graph.add_columns(part, (e.to_id for e in edges if e.role == Role.TRANSFORMATION))
            recast = (c[0] for e in edges if (c := part.columns.get(e.to_id)) and c.is_recast)
            frontier = {e.to_id for e in edges if e.role == Role.IDENTITY}.union(recast) - reached
            reached |= frontier
        graph.add_columns(part, reached)
        lineage |= graph.lineage(graph.table_ids_of(reached - lineage.keys()))
        for id in sorted(reached - heads):
            if (source := lineage[id].term_source) in copies and source:
                copies[source].append(id)
        return copies

    def _add_flows(self, part: Graph, column_ids: set[str]) -> None:
        reached, frontier, edges = set(column_ids), column_ids, list[Edge]()
        while frontier:
            found = [
                e for e in load_edges(self._store, "from_id", frontier) if e.to_id in self._pii
            ]
            edges += found
            frontier = {edge.to_id for edge in found} - reached
            reached |= frontier
        part.edges += edges
        self._graph.add_columns(part, [*reached, *(self._pii[id].origin_id for id in column_ids)])

    def _add_routes(self, part: Graph, mart_ids: list[str]) -> None:
        """What the tables on the way do to the rows, and which of them Fivetran loads."""
        reached = list(mart_ids)
        seen = set(reached)
        for id in reached:
            new = [each for each in self._graph.inputs.get(id, ()) if each not in seen]
            seen.update(new)
            reached += new
        self._graph.add_edges(part, load_edges(self._store, "to_id", reached))
        upstream = [
            id for id in reached if id in part.tables and part.tables[id].kind == Kind.UPSTREAM
        ]
        part.columns |= _one_loaded_column_each(self._store, upstream)


def may_be_asked_about(column: Column, part: Graph) -> bool:
    table = part.tables[column.table_id]
    is_odd = is_ours_to_describe(table) and is_doubtful(column.name, table.name, column.data_type)
    return is_odd or column.status == Status.GAP


def _one_loaded_column_each(store: Store, table_ids: list[str]) -> dict[str, Column]:
    found: dict[str, Column] = {}
    for condition in store.warehouse.in_conditions("table_id", table_ids):
        firsts = f"select min(column_id) from {store.name('graph_columns')} where {condition}"
        where = f"column_id in ({firsts} and pii_handling is not null group by table_id)"
        found |= {column.column_id: column for column in store.read("graph_columns", Column, where)}
    return found
