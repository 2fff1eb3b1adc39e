"""Ranks terms and passages for columns: by their words, and by meaning if a model is set."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import repeat

from fivetran_lineage.glossary.meanings import Meanings, Neighbours
from fivetran_lineage.glossary.model import Candidate, Passage, Query, Term
from fivetran_lineage.glossary.passage_match import PassageMatcher, heading_of
from fivetran_lineage.glossary.scores import Scores, best
from fivetran_lineage.glossary.term_match import TermMatcher
from fivetran_lineage.glossary.vocabulary import Abbreviations
from fivetran_lineage.glossary.words import table_words, words_in

_PLAUSIBLE = 0.45
_RELEVANT = 0.6
#: A sure term scores this by its words alone, and leads the next by the margin.
_SURE, _MARGIN = 0.88, 0.06
#: Likeness of meaning counts from here on.
_UNRELATED = 0.2
_LONGEST_TEXT = 1_000


class Search:
    def __init__(
        self,
        terms: Sequence[Term],
        passages: Sequence[Passage],
        abbreviations: Mapping[str, str],
        meanings: Meanings | None,
        warnings: list[str],
    ) -> None:
        self._terms, self._passages = terms, passages
        self._abbreviations = Abbreviations(abbreviations)
        self._meanings = meanings
        self._warnings = warnings

    @cached_property
    def _term_matcher(self) -> TermMatcher:
        return TermMatcher(self._terms, self._abbreviations)

    @cached_property
    def _passage_matcher(self) -> PassageMatcher:
        return PassageMatcher(self._passages, self._abbreviations)

    def candidates(self, queries: Sequence[Query], most: int) -> list[list[Candidate]]:
        texts = list(map(_term_text, self._terms))
        return [
            self._ranked(self._term_matcher.scores(query), near, most)
            for query, near in zip(queries, self._near("terms", texts, queries), strict=False)
        ]

    def passages(self, queries: Sequence[Query], most: int) -> list[list[Passage]]:
        texts = [f"{heading_of(each)}: {each.text}" for each in self._passages]
        found = []
        for query, near in zip(queries, self._near("docs", texts, queries), strict=False):
            scores = _with_meaning(self._passage_matcher.scores(query), near)
            found.append([self._passages[at] for at in best(scores, most, _RELEVANT)])
        return found

    def _ranked(self, by_words: Scores, near: Neighbours | None, most: int) -> list[Candidate]:
        sure = _sure_term(by_words)
        scores = _with_meaning(by_words, near)
        if sure is not None:
            scores[sure] = scores.max()
        order = best(scores, most + 1, _PLAUSIBLE)
        order.sort(key=lambda at: at != sure)
        return [Candidate(self._terms[at], round(scores.item(at), 3), at == sure) for at in order][
            :most
        ]

    def _near(
        self, kind: str, texts: list[str], queries: Sequence[Query]
    ) -> Iterator[Neighbours | None]:
        if self._meanings:
            asked = list(map(self._query_text, queries))
            if found := self._meanings.neighbours(kind, texts, asked, self._warnings):
                return iter(found)
        return repeat(None)

    def _query_text(self, query: Query) -> str:
        table = self._abbreviations.spell_out(table_words(query.table))
        name = self._abbreviations.spell_out(words_in(query.name))
        text = " ".join([*(word for word in table if word not in name), *name]) or "column"
        return f"{text}: {query.description}"[:_LONGEST_TEXT] if query.description else text


def _term_text(term: Term) -> str:
    names = ", ".join([term.name, *term.synonyms])
    return f"{names}: {term.definition}"[:_LONGEST_TEXT] if term.definition else names


def _sure_term(by_words: Scores) -> int | None:
    first = int(by_words.argmax())
    score = by_words[first]
    return first if score >= _SURE and (by_words > score - _MARGIN).sum() == 1 else None


def _with_meaning(scores: Scores, near: Neighbours | None) -> Scores:
    """Likeness closes that share of the distance to 1."""
    if near is not None:
        likeness = ((near.likeness - _UNRELATED) / (1 - _UNRELATED)).clip(0, 1)
        scores[near.positions] += (1 - scores[near.positions]) * likeness
    return scores
