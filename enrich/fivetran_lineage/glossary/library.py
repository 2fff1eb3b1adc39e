"""The glossary and the internal docs, and what they hold for each column."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from fivetran_lineage.glossary.documents import read_passages
from fivetran_lineage.glossary.model import Candidate, Passage, Query, Term
from fivetran_lineage.glossary.term_files import read_terms
from fivetran_lineage.settings.glossary import GlossarySettings
from fivetran_lineage.store.store import Store

if TYPE_CHECKING:
    from fivetran_lineage.glossary.meanings import Meanings
    from fivetran_lineage.glossary.search import Search

__all__ = ["Candidate", "Library", "Passage", "Query", "Term", "open_library"]


class Library:
    """The same question always gets the same answer, whatever else is asked with it."""

    def __init__(
        self,
        terms: Sequence[Term] = (),
        passages: Sequence[Passage] = (),
        abbreviations: Mapping[str, str] | None = None,
        warnings: Sequence[str] = (),
        meanings: "Meanings | None" = None,
    ) -> None:
        self.terms = list(terms)
        #: A search may add to these, so read them after the last one.
        self.warnings = list(warnings)
        self._passages = list(passages)
        self._abbreviations, self._meanings = abbreviations or {}, meanings

    def contents(self) -> list[object]:
        return [self.terms, self._passages, list(self.warnings)]

    @cached_property
    def _search(self) -> "Search":
        from fivetran_lineage.glossary.search import Search  # It loads numpy.

        return Search(
            self.terms, self._passages, self._abbreviations, self._meanings, self.warnings
        )

    def candidates(self, queries: Sequence[Query], most: int = 5) -> list[list[Candidate]]:
        """For each query the plausible terms, the best first."""
        if not (self.terms and queries):
            return [[] for _ in queries]
        return self._search.candidates(queries, most)

    def passages(self, queries: Sequence[Query], most: int = 2) -> list[list[Passage]]:
        """For each query the relevant passages, the best first."""
        if not (self._passages and queries):
            return [[] for _ in queries]
        return self._search.passages(queries, most)


def open_library(
    settings: GlossarySettings, project_dir: Path, store: Store | None, pulled: Sequence[Term] = ()
) -> Library:
    """Without a store it matches by words alone, and so sends nothing and writes nothing."""
    warnings: list[str] = []
    files = (project_dir / path.expanduser() for path in settings.files)
    terms = read_terms(files, warnings, pulled)
    folders = (project_dir / path.expanduser() for path in settings.docs)
    passages = read_passages(folders, project_dir, warnings)
    meanings = None
    if (terms or passages) and store:
        from fivetran_lineage.glossary.meanings import open_meanings

        meanings = open_meanings(settings.index, project_dir, store, warnings)
    return Library(terms, passages, settings.abbreviations, warnings, meanings)
