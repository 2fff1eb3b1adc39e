"""Scores passages for a column by their words."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np

from fivetran_lineage.glossary.lexicon import CLASS_WORDS, MARKERS
from fivetran_lineage.glossary.model import Passage, Query
from fivetran_lineage.glossary.scores import NOWHERE, Positions, Scores, postings
from fivetran_lineage.glossary.vocabulary import Abbreviations, Vocabulary
from fivetran_lineage.glossary.words import table_name, table_words, words_in

#: The parts of a score. They add up to 1.
_WORDS, _AS_WRITTEN, _TABLE, _HEADING = 0.6, 0.2, 0.1, 0.1


class PassageMatcher:
    def __init__(self, passages: Sequence[Passage], abbreviations: Abbreviations) -> None:
        headings = [abbreviations.words_of(heading_of(each)) for each in passages]
        bodies = [abbreviations.words_of(each.text) for each in passages]
        texts = [[*heading, *body] for heading, body in zip(headings, bodies, strict=True)]
        self._count = len(passages)
        self._abbreviations = abbreviations
        self._in_heading = postings(headings)
        self._in_text = postings([*words, *map(" ".join, pairwise(words))] for words in texts)
        self._named = postings(re.findall(r"\w+", " ".join(each).lower()) for each in passages)
        self._vocabulary = Vocabulary(abbreviations, (w for w in self._in_text if " " not in w))
        self._mentions = cache(self._find)
        self._about_table = lru_cache(maxsize=64)(self._score_table)

    def scores(self, query: Query) -> Scores:
        """From 0 to 1 for each passage."""
        words = self._abbreviations.words_of(query.name)
        if not words:
            return np.zeros(self._count)
        about_table = self._about_table(query.table)
        scores = _WORDS * self._share(words) + _TABLE * about_table
        pairs = [" ".join(pair) for pair in pairwise(words)] or words
        together = self._holding(self._in_text, pairs)
        together[self._named.get(query.name.lower(), NOWHERE)] = 1
        scores += _AS_WRITTEN * together + _HEADING * self._holding(self._in_heading, words)
        # Any page may say `status`. It is about this column only if it is about this table.
        is_generic = all(word in CLASS_WORDS or word in MARKERS for word in words)
        return scores * about_table if is_generic else scores

    def _score_table(self, table: str) -> Scores:
        about = self._share(self._abbreviations.spell_out(table_words(table)))
        about[self._named.get(table_name(table).lower(), NOWHERE)] = 1
        return about

    def _share(self, words: Sequence[str]) -> Scores:
        share = np.zeros(self._count)
        weights = [0.1 if w in MARKERS else 0.4 if w in CLASS_WORDS else 1.0 for w in words]
        for word, weight in zip(words, weights, strict=True):
            positions, strengths = self._mentions(word)
            share[positions] += strengths * (weight / sum(weights))
        return share

    def _holding(self, index: dict[str, Positions], keys: Sequence[str]) -> Scores:
        share = np.zeros(self._count)
        for key in keys:
            share[index.get(key, NOWHERE)] += 1 / len(keys)
        return share

    def _find(self, word: str) -> tuple[Positions, Scores]:
        strengths = np.zeros(self._count)
        for words, strength in self._vocabulary.readings(word):
            found = self._in_text.get(" ".join(words), NOWHERE)
            strengths[found] = np.maximum(strengths[found], strength)
        positions = np.flatnonzero(strengths > 0)
        return positions, strengths[positions]


def heading_of(passage: Passage) -> str:
    """The file's name and the section's, which say what a passage is about."""
    file, _, title = passage.source.partition("#")
    return f"{' '.join(words_in(file.rpartition('/')[2].rpartition('.')[0]))} {title}".strip()
