"""Which texts a run of `describe` is to draft, and which of them need a language model."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from fivetran_lineage.glossary.library import Candidate, Library, Query
from fivetran_lineage.graph.fingerprint import column_fingerprints
from fivetran_lineage.graph.inheritance import is_ours_to_describe
from fivetran_lineage.graph.model import Column
from fivetran_lineage.llm.questions import Facts
from fivetran_lineage.pii.classes import NONE, VERDICTS
from fivetran_lineage.pii.names import is_doubtful
from fivetran_lineage.pipeline.describe.batching import Wish
from fivetran_lineage.pipeline.describe.facts import FactFinder
from fivetran_lineage.pipeline.describe.rule_drafts import is_boilerplate
from fivetran_lineage.pipeline.subjects import Subject, TextKind
from fivetran_lineage.store.history import History

_CANDIDATES = 5
_NO_FACTS: Facts = {}
_DEFINITION_CHARACTERS = 300


class Wishes:
    def __init__(
        self,
        finder: FactFinder,
        history: History,
        library: Library,
        selected: Collection[str] | None,
    ) -> None:
        """`selected` holds the ids of dbt nodes. None selects everything."""
        self._finder = finder
        self._index = finder.index
        self._history = history
        self._library = library
        self._selected = selected

    def is_selected(self, id: str) -> bool:
        return self._selection is None or id in self._selection

    def prose(self, subjects: Sequence[Subject]) -> list[Wish]:
        """Those that neither a person's text nor a fixed one settles, with the internal docs."""
        open_ = [subject for subject in subjects if not self._is_settled(subject)]
        described = [subject for subject in open_ if subject.kind != TextKind.PII_NARRATIVE]
        found = self._library.passages([self._query(subject.subject_id) for subject in described])
        documents: dict[Subject, Facts] = {
            subject: {"documents": [passage.text for passage in passages]}
            for subject, passages in zip(described, found, strict=True)
            if passages
        }
        return [Wish(subject, documents.get(subject, _NO_FACTS)) for subject in open_]

    def doubts(self, shapes: dict[str, str]) -> Iterator[Wish]:
        """The columns that may hold personal data, where the rules find none."""
        heirs = self._finder.chains.description_heirs(())
        for column in self._open_columns(TextKind.PII_CLASS):
            id, table = column.column_id, self._index.table_of(column.column_id)
            is_new = id not in heirs and id not in self._finder.documentation
            is_open = is_new and not column.declared_pii and not self._finder.holds_pii(id)
            if is_open and is_doubtful(column.name, table.name, column.data_type):
                facts: Facts = {"shapes": shapes[id].splitlines()} if id in shapes else {}
                yield Wish(self._subject(id, TextKind.PII_CLASS), facts, VERDICTS)

    def term_candidates(self) -> dict[Subject, list[Candidate]]:
        """For the head of each chain of copies, what its name or a later one retrieves."""
        if not self._library.terms:
            return {}
        heirs = self._finder.chains.term_heirs(self._history.decided(TextKind.GLOSSARY_TERM))
        columns = self._open_columns(TextKind.GLOSSARY_TERM)
        heads = {c.column_id for c in columns if not c.glossary_term and c.column_id not in heirs}
        by_name = {(id, self._query(id).name.lower()): self._query(id) for id in sorted(heads)}
        for id, head in heirs.items():
            if head in heads:
                by_name.setdefault((head, self._query(id).name.lower()), self._query(id))
        merged: dict[str, list[Candidate]] = {}
        found = self._library.candidates(list(by_name.values()), _CANDIDATES)
        for (head, _), candidates in zip(by_name, found, strict=True):
            merged.setdefault(head, []).extend(candidates)
        best = {id: self._best(id, candidates) for id, candidates in merged.items()}
        return {self._subject(id, TextKind.GLOSSARY_TERM): c for id, c in best.items() if c}

    def _best(self, id: str, candidates: list[Candidate]) -> list[Candidate]:
        rejected = self._history.rejections(id, TextKind.GLOSSARY_TERM)
        unique: dict[str, Candidate] = {}
        for candidate in sorted(candidates, key=lambda c: (not c.is_sure, -c.score)):
            if candidate.term.name not in rejected:
                unique.setdefault(candidate.term.name, candidate)
        return list(unique.values())[:_CANDIDATES]

    def _is_settled(self, subject: Subject) -> bool:
        id = subject.subject_id
        if subject.kind != TextKind.COLUMN or self._history.rejections(id, subject.kind):
            return False
        return id in self._finder.documentation or is_boilerplate(self._query(id).name)

    def _open_columns(self, kind: str) -> Iterator[Column]:
        for id, column in self._index.graph.columns.items():
            is_wanted = self.is_selected(id) and is_ours_to_describe(self._index.table_of(id))
            if is_wanted and not self._history.approval(id, kind):
                yield column

    def _query(self, id: str) -> Query:
        table = self._index.graph.tables[self._index.table_id_of(id)]
        if column := self._index.graph.columns.get(id):
            return Query(column.name, table.name, column.description)
        return Query(table.name, table.name, table.description)

    def _subject(self, id: str, kind: str) -> Subject:
        return Subject(id, kind, self._fingerprints[id])

    @cached_property
    def _fingerprints(self) -> dict[str, str]:
        return column_fingerprints(self._index)

    @cached_property
    def _selection(self) -> set[str] | None:
        """The selected tables and their columns, and the columns upstream that those repeat."""
        if self._selected is None:
            return None
        tables = [id for id, t in self._index.graph.tables.items() if t.node_id in self._selected]
        columns = [column.column_id for id in tables for column in self._index.columns_of(id)]
        chains, decided = self._finder.chains, self._history.decided
        inherited = (
            chains.description_heirs(decided(TextKind.COLUMN)),
            chains.term_heirs(decided(TextKind.GLOSSARY_TERM)),
        )
        return {*tables, *columns, *(heirs.get(id, id) for heirs in inherited for id in columns)}


def term_wish(subject: Subject, candidates: list[Candidate]) -> Wish:
    terms = [
        {
            "term": term.name,
            "definition": (term.definition or "")[:_DEFINITION_CHARACTERS],
        }
        for term in (each.term for each in candidates)
    ]
    return Wish(subject, {"candidates": terms}, (*(each.term.name for each in candidates), NONE))
