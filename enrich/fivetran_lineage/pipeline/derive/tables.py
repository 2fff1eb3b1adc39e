"""Works out what a table passes on, and which texts it needs, from itself and its inputs alone."""

import json
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fivetran_lineage.analysis.texts.subjects import (
    Subject,
    TextKind,
    basis_of,
    edge_subject,
    table_subjects,
)
from fivetran_lineage.graph.fingerprint import digest, own_fingerprint
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.inheritance import (
    BUILT_IN,
    SYSTEM_COLUMNS,
    InheritedText,
    agreed,
    copied_by,
    documentation_of,
    is_ours_to_describe,
    is_step,
    moves_zone,
    one_field,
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
    #: The column whose description it has, and the one whose term it has. Either may be itself,
    #: and the first may be the bare name of a system column.
    text_source: str | None = None
    term_source: str | None = None
    has_term: bool = False
    #: True if `text_source` is a column that a person has documented, which needs no decision.
    is_documented: bool = False
    #: True if it repeats another by way of a cast or the like.
    is_recast: bool = False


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
    for name, fingerprint, upstream, starts, said, text_source, term, *flags in json.loads(text):
        id = table_id + name
        sources = (id if text_source == 1 else text_source, id if term == 1 else term)
        yield (
            id,
            Lineage(fingerprint, upstream, starts, id if said == 1 else said, *sources, *flags),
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
        self._steps: dict[str, bool] = {}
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
        if is_ours_to_describe(table := index.graph.tables[table_id]):
            for subject in table_subjects(index, table, self._fingerprints[table_id]):
                is_wanted = not self._is_step(table_id) or history.is_decided(*subject[:2])
                if is_wanted and not self._is_in_yaml(subject):
                    yield subject
            for id, *_ in columns:
                if self.lineage[id].text_source == id:
                    yield Subject(id, TextKind.COLUMN, self.basis(id))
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
            if own.text_source in SYSTEM_COLUMNS:
                yield InheritedText(id, BUILT_IN, own.text_source)
            elif own.text_source and own.text_source != id:
                yield InheritedText(id, TextKind.COLUMN, own.text_source)
            if own.term_source and own.term_source != id and own.has_term:
                yield InheritedText(id, TextKind.GLOSSARY_TERM, own.term_source)

    def basis(self, id: str) -> str:
        """The hash of the lineage that a column's own text has to describe."""
        table, own = self.index.table_of(id), self.lineage[id]
        bare, approval = (
            basis_of(table, own.fingerprint, None),
            self.history.approval(id, TextKind.COLUMN),
        )
        # A recast column's own approved text stands, whatever is written on the column before it.
        if own.is_recast and approval and approval.lineage_hash == bare:
            return bare
        return basis_of(table, own.fingerprint, own.documentation)

    def _is_step(self, table_id: str) -> bool:
        if table_id not in self._steps:
            self._steps[table_id] = is_step(self.index, self.index.graph.tables[table_id])
        return self._steps[table_id]

    def _text_source(
        self, column: Column, own: str | None, copied: list[str], said: str | None
    ) -> tuple[str | None, bool]:
        """The column whose description it has, and whether that is a person's."""
        id, name = column.column_id, column.name.lower()
        # A documented column heads no chain: its first copy does, so that a steward sees it.
        if column.description:
            return None, False
        # Once a steward has decided on a column itself, it keeps a text of its own.
        if self.history.is_decided(id, TextKind.COLUMN):
            return own, False
        sources = [self.lineage.get(each, _UNKNOWN) for each in copied]
        heads = (None if each.is_documented else each.text_source for each in sources)
        is_untrue = not said and any(each.documentation for each in sources)
        head = None if is_untrue else one_field(self.index, heads)
        source = head or (name if name in SYSTEM_COLUMNS else None)
        # Its built-in text says "in UTC".
        if source and not (source == "_fivetran_synced" and moves_zone(self.index, id)):
            return source, False
        if not own or not self._is_step(column.table_id):
            return own, False
        # A step shows a person's text as it is, and leaves the rest to the first model after it.
        is_own = bool(said and self.index.graph.columns[copied[0]].description)
        documented = copied[0] if is_own else sources[0].text_source if said else None
        return documented, bool(documented) and (is_own or sources[0].is_documented)

    def _of_column(self, column: Column) -> Lineage:
        index, history, id = self.index, self.history, column.column_id
        inputs = [edge.from_id for edge in edges_from_other_tables(index, id)]
        edits = (each.upstream for each in map(self.lineage.get, inputs) if each)
        copied = copied_by(index, id)
        sources = [self.lineage.get(each, _UNKNOWN) for each in copied]
        own = id if is_ours_to_describe(index.graph.tables[column.table_id]) else None
        term_source = own
        has_term = bool(column.glossary_term) or (id, TextKind.GLOSSARY_TERM) in history.latest
        may_inherit = not column.glossary_term and not history.is_decided(
            id, TextKind.GLOSSARY_TERM
        )
        if sources and may_inherit and (source := agreed(each.term_source for each in sources)):
            term_source, has_term = source, sources[0].has_term
        said = self._documentation[id] = documentation_of(index, id, copied, self._documentation)
        text_source, is_documented = self._text_source(column, own, copied, said)
        return Lineage(
            self._fingerprint(column),
            _passed_on(self._edit_of(column), edits),
            is_origin(index, column),
            said,
            text_source,
            term_source,
            has_term,
            is_documented,
            bool(sources) and (bool(column.is_recast) or any(each.is_recast for each in sources)),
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
