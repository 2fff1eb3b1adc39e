"""Which texts of a batch need a language model, and what it is told besides the graph's facts."""

from collections.abc import Iterator, Sequence

from fivetran_lineage.analysis.texts.subjects import Subject, TextKind
from fivetran_lineage.glossary.library import Candidate, Library, Query
from fivetran_lineage.graph.inheritance import is_ours_to_describe
from fivetran_lineage.llm.questions import Facts
from fivetran_lineage.pii.classes import NONE, VERDICTS
from fivetran_lineage.pii.names import is_doubtful
from fivetran_lineage.pipeline.describe.batch import Batch
from fivetran_lineage.pipeline.describe.batching import TextRequest

_CANDIDATES = 5
_NO_FACTS: Facts = {}
_DEFINITION_CHARACTERS = 300


class TextRequests:
    def __init__(self, batch: Batch, library: Library) -> None:
        self._batch, self._library = batch, library
        self._finder, self._index, self._history = batch.finder, batch.finder.index, batch.history

    def prose(self, subjects: Sequence[Subject]) -> list[TextRequest]:
        """Those that no person's text settles, with the internal docs."""
        open_ = [subject for subject in subjects if not self._is_settled(subject)]
        described = [subject for subject in open_ if subject.kind != TextKind.PII_NARRATIVE]
        found = self._library.passages([self._query(subject.subject_id) for subject in described])
        documents: dict[Subject, Facts] = {
            subject: {"documents": [passage.text for passage in passages]}
            for subject, passages in zip(described, found, strict=True)
            if passages
        }
        return [TextRequest(subject, documents.get(subject, _NO_FACTS)) for subject in open_]

    def doubts(self, shapes: dict[str, str]) -> Iterator[TextRequest]:
        """The columns that may hold personal data, where the rules find none."""
        for column in self._batch.columns:
            id, table = column.column_id, self._index.table_of(column.column_id)
            is_copy = self._batch.lineage[id].text_source not in (id, None)
            is_new = not is_copy and id not in self._finder.documentation
            is_open = is_new and not column.declared_pii and not self._finder.holds_pii(id)
            if (
                is_open
                and is_ours_to_describe(table)
                and not self._history.approval(id, TextKind.PII_CLASS)
                and is_doubtful(column.name, table.name, column.data_type)
            ):
                facts: Facts = {"shapes": shapes[id].splitlines()} if id in shapes else {}
                yield TextRequest(self._subject(id, TextKind.PII_CLASS), facts, VERDICTS)

    def term_candidates(self) -> dict[Subject, list[Candidate]]:
        """For the head of each chain of copies, what its name or a later one retrieves."""
        by_name: dict[tuple[str, str], Query] = {}
        for head, copies in self._batch.term_copies.items():
            is_declared = self._index.graph.columns[head].glossary_term
            if not is_declared and not self._history.approval(head, TextKind.GLOSSARY_TERM):
                for query in map(self._query, (head, *copies)):
                    by_name.setdefault((head, query.name.lower()), query)
        if not by_name:
            return {}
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
        return id in self._finder.documentation

    def _query(self, id: str) -> Query:
        table = self._index.graph.tables[self._index.table_id_of(id)]
        if column := self._index.graph.columns.get(id):
            return Query(column.name, table.name, column.description)
        return Query(table.name, table.name, table.description)

    def _subject(self, id: str, kind: str) -> Subject:
        return Subject(id, kind, self._batch.lineage[id].fingerprint)


def term_request(subject: Subject, candidates: list[Candidate]) -> TextRequest:
    terms = [
        {
            "term": term.name,
            "definition": (term.definition or "")[:_DEFINITION_CHARACTERS],
        }
        for term in (each.term for each in candidates)
    ]
    return TextRequest(
        subject, {"candidates": terms}, (*(each.term.name for each in candidates), NONE)
    )
