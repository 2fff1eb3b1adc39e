"""Scores terms for a column by their words.

A label is a term's name, or one of its synonyms. Its score joins two shares: how much of the
column's name the label explains, and how much of the label the column, its table and its
description supply. A word's weight is fixed, so that a new term leaves other scores as they were.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from fivetran_lineage.glossary.lexicon import CLASS_WORDS, MARKERS
from fivetran_lineage.glossary.model import Query, Term
from fivetran_lineage.glossary.scores import NOWHERE, Positions, Scores, postings
from fivetran_lineage.glossary.vocabulary import Abbreviations, Vocabulary
from fivetran_lineage.glossary.words import table_words, words_in

_CLASS_WEIGHT = 0.4
_MARKER_WEIGHT = 0.1
#: What a word is worth there, against its worth in the column's name or in the label.
_IN_TABLE = 0.85
_IN_DESCRIPTION = 0.6
_IN_DEFINITION = 0.5
#: A label that shares no word with the column can still be found through its definition.
_LEAST_SUPPLIED = 0.15
_BRACKETED = re.compile(r"(.+?)\s*\((.+)\)")


class _Explanation(NamedTuple):
    """The labels that account for one word of a column's name, and how well."""

    weight: float
    labels: Positions
    weighted_strengths: Scores


class TermMatcher:
    def __init__(self, terms: Sequence[Term], abbreviations: Abbreviations) -> None:
        labels = [(n, label) for n, term in enumerate(terms) for label in _labels(term)]
        words = [list(dict.fromkeys(abbreviations.words_of(label))) for _, label in labels]
        definitions = [abbreviations.words_of(term.definition or "") for term in terms]
        self._abbreviations = abbreviations
        self._term_count = len(terms)
        self._term_of = np.array([number for number, _ in labels], np.intp)
        self._in_label = postings(words)
        self._in_definition = postings(definitions[number] for number, _ in labels)
        self._label_weights = np.array([sum(map(_weight, each)) or 1.0 for each in words])
        self._vocabulary = Vocabulary(abbreviations, self._in_definition, (x for _, x in labels))
        self._explanation = cache(self._explain)
        self._table_strengths = lru_cache(maxsize=4096)(self._read_table)

    def scores(self, query: Query) -> Scores:
        """From 0 to 1 for each term."""
        tokens = self._vocabulary.tokens(words_in(query.name))
        strengths = self._strengths(tokens, 1.0, self._table_strengths(query.table))
        described = dict.fromkeys(self._abbreviations.words_of(query.description or ""), 1.0)
        for word in described:
            strengths[word] = max(strengths.get(word, 0.0), _IN_DESCRIPTION)
        explained = self._explained(tokens)
        found = np.flatnonzero(explained > 0)
        supplied = self._supplied(strengths)[found] / self._label_weights[found]
        by_label = np.sqrt(explained[found] * (_LEAST_SUPPLIED + (1 - _LEAST_SUPPLIED) * supplied))
        scores = np.zeros(self._term_count)
        np.maximum.at(scores, self._term_of[found], by_label)
        if described:
            # A name such as `attr_17` says nothing, but its description may spell a term out.
            whole = self._supplied(described) > np.maximum(self._label_weights, 1) - 1e-9
            np.maximum.at(scores, self._term_of[whole], _IN_DESCRIPTION)
        return scores

    def _read_table(self, table: str) -> dict[str, float]:
        return self._strengths(self._vocabulary.tokens(table_words(table)), _IN_TABLE, {})

    def _strengths(
        self, tokens: Iterable[str], worth: float, others: dict[str, float]
    ) -> dict[str, float]:
        strengths = dict(others)
        for token in tokens:
            for words, strength in self._vocabulary.readings(token):
                for word in words:
                    strengths[word] = max(strengths.get(word, 0.0), worth * strength)
        return strengths

    def _supplied(self, strengths: dict[str, float]) -> Scores:
        supplied = np.zeros(len(self._term_of))
        for word, strength in strengths.items():
            if word in self._in_label:
                supplied[self._in_label[word]] += strength * _weight(word)
        return supplied

    def _explained(self, tokens: Sequence[str]) -> Scores:
        explanations = list(map(self._explanation, tokens))
        whole = sum(each.weight for each in explanations)
        explained = np.zeros(len(self._term_of))
        for each in explanations:
            explained[each.labels] += each.weighted_strengths / whole
        return explained

    def _explain(self, token: str) -> _Explanation:
        weight = self._token_weight(token)
        strengths = np.zeros(len(self._term_of))
        for words, strength in self._vocabulary.readings(token):
            places = [(self._in_label, 1.0)]
            if weight >= 1:
                places.append((self._in_definition, _IN_DEFINITION))
            for index, worth in places:
                found = index.get(words[0], NOWHERE)
                for word in words[1:]:
                    found = np.intersect1d(found, index.get(word, NOWHERE), assume_unique=True)
                strengths[found] = np.maximum(strengths[found], worth * strength)
        labels = np.flatnonzero(strengths > 0)
        return _Explanation(weight, labels, weight * strengths[labels])

    def _token_weight(self, token: str) -> float:
        meanings = self._abbreviations.meanings.get(token, [(token,)])
        return min(sum(map(_weight, words)) for words in meanings)


def _weight(word: str) -> float:
    return _MARKER_WEIGHT if word in MARKERS else _CLASS_WEIGHT if word in CLASS_WORDS else 1.0


def _labels(term: Term) -> Iterator[str]:
    for name in (term.name, *term.synonyms):
        yield name
        if bracketed := _BRACKETED.fullmatch(name):
            # `Gross Margin (GM)` has two names. `Revenue (Net)` is not called `Net`.
            yield from bracketed.groups() if bracketed[2].isupper() else [bracketed[1]]
