"""Works out what a table passes on, and which texts it needs, from itself and its inputs alone."""

import json
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fivetran_lineage.analysis.texts.subjects import Subject, TextKind, edge_subject, subjects_of
from fivetran_lineage.graph.fingerprint import digest, own_fingerprint
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.inheritance import (
    InheritedText,
    agreed,
    copied_by,
    documentation_of,
    is_ours_to_describe,
)
from fivetran_lineage.graph.model import Column, Graph, Status, Table
from fivetran_lineage.graph.order import circles_in_order, edges_from_other_tables
from fivetran_lineage.graph.parts import parts_of, tables_read
from fivetran_lineage.graph.reach import is_origin
from fivetran_lineage.graph.roles import ROW_ROLES
from fivetran_lineage.store.history import History
from fivetran_lineage.store.orphans import LEFT_BEHIND


class Lineage(NamedTuple):
    """What a column or a table passes on to those that read it."""

    #: A hash of every hop that leads to a column, or of what decides a table's rows.
    fingerprint: str
    #: For a column, a hash of the edits to it and before it. For a table, one of its ancestry.
    upstream: str | None = None
    is_origin: bool = False
    #: What a person wrote on the columns that it repeats.
    documentation: str | None = None
    #: The column whose description it has, and the one whose term it has. Either may be itself.
    text_source: str | None = None
    term_source: str | None = None
    has_term: bool = False


class Meaning(NamedTuple):
    """A fingerprint that outlives a rewording, as long as its inputs keep theirs."""

    fingerprint: str
    inputs: frozenset[str | None] = frozenset()


def as_json(table_id: str, lineage: Mapping[str, Lineage]) -> str:
    """An id is cut to what follows its table's, and a column's own id is left out."""
    rows = [
        (id[len(table_id) :], *(1 if value == id else value for value in each))
        for id, each in lineage.items()
    ]
    return json.dumps(rows, separators=(",", ":"))


def from_json(table_id: str, text: str) -> Iterator[tuple[str, Lineage]]:
    for name, fingerprint, upstream, starts, said, text_source, term, has_term in json.loads(text):
        id = table_id + name
        sources = (id if text_source == 1 else text_source, id if term == 1 else term)
        yield (
            id,
            Lineage(fingerprint, upstream, starts, id if said == 1 else said, *sources, has_term),
        )


def fingerprints_in(table_id: str, text: str, ids: Container[str]) -> Iterator[tuple[str, str]]:
    return ((id, row[1]) for row in json.loads(text) if (id := table_id + row[0]) in ids)


@dataclass
class Deriver:
    """It sets `rows_revision` and `former_hash` in the index's graph."""

    #: It has every table, and of the columns at least those to derive and their inputs.
    index: Index
    #: As it was last derived, and then as it is.
    lineage: dict[str, Lineage]
    #: It has at least the choices, the tables' texts, and the drafts that were decided.
    history: History
    #: By id, the revision that each subject had before its first recorded edit.
    baselines: Mapping[str, str] = field(default_factory=dict)
    #: The fingerprints that must stay, since only the wording of their edges has changed.
    same_meaning: Mapping[str, Meaning] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._fingerprints = {id: each.fingerprint for id, each in self.lineage.items()}
        self._documentation = {id: each.documentation for id, each in self.lineage.items()}

    def derive(self, table_ids: Sequence[str]) -> list[str]:
        """Takes one table, or several that read one another. Returns their columns."""
        graph = self.index.graph
        ids = [column.column_id for id in table_ids for column in self.index.columns_of(id)]
        if len(table_ids) > 1:
            inputs = {id: [e[0] for e in edges_from_other_tables(self.index, id)] for id in ids}
            ids = [id for group in circles_in_order(inputs) for id in group]
        self.derive_columns(ids)
        for id in table_ids:
            self.lineage.pop(id, None)
        for id in table_ids:
            self.lineage[id] = self._of_table(graph.tables[id])
        return ids

    def derive_columns(self, ids: Sequence[str]) -> None:
        for id in ids:  # In a circle, what is yet to be derived counts for nothing.
            for known in (self.lineage, self._fingerprints, self._documentation):
                known.pop(id, None)
        for id in ids:
            self.lineage[id] = self._of_column(self.index.graph.columns[id])

    def subjects(self, table_id: str) -> Iterator[Subject]:
        """All but the narratives, which follow personal data downstream."""
        index, history = self.index, self.history
        columns = index.columns_of(table_id)
        inheritors = {id for id, *_ in columns if self.lineage[id].text_source not in (None, id)}
        wanted = subjects_of(index, table_id, self._fingerprints, self._documentation, inheritors)
        yield from (subject for subject in wanted if not self._is_in_yaml(subject))
        for column in columns if history.latest else ():
            id = column.column_id
            if mark := history.latest.get((id, TextKind.PII_CLASS)):
                # A mark that was left on an old table has nothing to go stale with.
                hash = mark.lineage_hash if mark.flag == LEFT_BEHIND else self._fingerprints[id]
                yield Subject(id, TextKind.PII_CLASS, hash)
            is_settled = column.glossary_term or self.lineage[id].term_source not in (None, id)
            if (id, TextKind.GLOSSARY_TERM) in history.latest and not is_settled:
                yield Subject(id, TextKind.GLOSSARY_TERM, self._fingerprints[id])
            if (id, TextKind.EDGE) in history.latest and (
                column.status == Status.GAP or history.approval(id, TextKind.EDGE)
            ):
                yield edge_subject(id)

    def inheritors(self, table_id: str) -> Iterator[InheritedText]:
        is_ours = is_ours_to_describe(self.index.graph.tables[table_id])
        for id, *_ in self.index.columns_of(table_id) if is_ours else ():
            own = self.lineage[id]
            if own.text_source and own.text_source != id:
                yield InheritedText(id, TextKind.COLUMN, own.text_source)
            if own.term_source and own.term_source != id and own.has_term:
                yield InheritedText(id, TextKind.GLOSSARY_TERM, own.term_source)

    def _of_column(self, column: Column) -> Lineage:
        index, history, id = self.index, self.history, column.column_id
        inputs = [edge.from_id for edge in edges_from_other_tables(index, id)]
        edits = (each.upstream for each in map(self.lineage.get, inputs) if each)
        copied = copied_by(index, id)
        sources = [self.lineage.get(each, _UNKNOWN) for each in copied]
        own = id if is_ours_to_describe(index.graph.tables[column.table_id]) else None
        # A documented column heads no chain: its first copy does, so that a steward sees it.
        text_source = None if column.description else own
        # Once a steward has decided on a column itself, it keeps a text of its own.
        if sources and not column.description and not history.is_decided(id, TextKind.COLUMN):
            text_source = agreed(each.text_source for each in sources) or own
        term_source = own
        has_term = bool(column.glossary_term) or (id, TextKind.GLOSSARY_TERM) in history.latest
        may_inherit = not column.glossary_term and not history.is_decided(
            id, TextKind.GLOSSARY_TERM
        )
        if sources and may_inherit and (source := agreed(each.term_source for each in sources)):
            term_source, has_term = source, sources[0].has_term
        said = self._documentation[id] = documentation_of(index, id, copied, self._documentation)
        return Lineage(
            self._fingerprint(column),
            _passed_on(self._edit_of(column), edits),
            is_origin(index, column),
            said,
            text_source,
            term_source,
            has_term,
        )

    def _of_table(self, table: Table) -> Lineage:
        """Its rows follow its own SQL, its inputs' rows, and the columns that choose them."""
        index, id = self.index, table.table_id
        tables = index.graph.tables
        inputs = [each for each in index.inputs_of(id) if each in tables and each in self.lineage]
        choosers = (e.from_id for e in index.edges_into(id) if e.role in ROW_ROLES)
        edits = [
            self.lineage.get(each, _UNKNOWN).upstream for each in choosers if each not in tables
        ]
        edit, (first, _, latest) = self._edit_of(table), (table.build_hashes or "").partition(" ")
        edit = edit if first == latest else digest(edit, latest)
        revision = _passed_on(edit, [*edits, *(tables[each].rows_revision for each in inputs)])
        tables[id] = table = table._replace(rows_revision=revision)
        ancestry = [(each, self.lineage[each].upstream) for each in inputs]
        fingerprint = self._fingerprint(table)
        label = (table.name, table.kind, table.source_system, table.connection_name)
        return Lineage(fingerprint, digest(fingerprint, *label, *ancestry))

    def _edit_of(self, subject: Table | Column) -> str | None:
        """A text approved before the first recorded edit fits the rows as they then were."""
        revision = subject.revision or ""
        return revision if self.baselines.get(subject[0], revision) != revision else None

    def _fingerprint(self, subject: Table | Column) -> str:
        id, graph = subject[0], self.index.graph
        found = own_fingerprint(self.index, id, self._fingerprints)
        alias = subject.former_hash
        earlier = self.same_meaning.get(id)
        # A table's fingerprint does not follow those of its inputs.
        holds = earlier and (id in graph.tables or earlier.inputs <= self._of_inputs(id))
        if earlier and holds and earlier.fingerprint != found:
            alias = f"{found} {earlier.fingerprint}"
            if isinstance(subject, Table):
                graph.tables[id] = subject._replace(former_hash=alias)
            else:
                graph.columns[id] = subject._replace(former_hash=alias)
        new, _, former = (alias or "").partition(" ")
        self._fingerprints[id] = former if found == new else found
        return self._fingerprints[id]

    def _of_inputs(self, id: str) -> set[str | None]:
        return {None, *(self._fingerprints.get(edge.from_id) for edge in self.index.edges_into(id))}

    def _is_in_yaml(self, subject: Subject) -> bool:
        """A table's approved text, once it is in dbt's YAML, tells its logic already."""
        id = subject.subject_id
        is_logic = subject.kind == TextKind.LOGIC
        approval = self.history.approval(id, TextKind.TABLE) if is_logic else None
        return bool(approval and approval.text == self.index.graph.tables[id].description)


_UNKNOWN = Lineage("")


def _passed_on(edit: str | None, upstream: Iterable[str | None]) -> str | None:
    edits = sorted(set(filter(None, upstream)))
    return digest(edit, *edits) if edit is not None or edits else None


def derive_all(
    graph: Graph,
    history: History,
    baselines: Mapping[str, str] | None = None,
    same_meaning: Mapping[str, Meaning] | None = None,
) -> Deriver:
    """For a graph that is whole in memory."""
    deriver = Deriver(Index(graph), {}, history, baselines or {}, same_meaning or {})
    parts = parts_of(graph)
    for group in circles_in_order({id: tables_read(parts[id]) for id in graph.tables}):
        deriver.derive(group)
    return deriver
