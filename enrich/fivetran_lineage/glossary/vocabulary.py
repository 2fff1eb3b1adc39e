"""Reads the words of a column's name as words that a glossary or a document uses."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from fivetran_lineage.glossary import lexicon
from fivetran_lineage.glossary.words import root, without_stop_words, words_in

Phrase = tuple[str, ...]

#: How far each way of reading a word is trusted.
EXACT = 1.0
_INITIALS = 0.9
_SAME_ROOT = 0.85
_NEAR_SYNONYM = 0.8
_GUESS = 0.75
_LONGEST_WORD = 40


class Reading(NamedTuple):
    words: Phrase
    strength: float


class Abbreviations:
    def __init__(self, own: Mapping[str, str]) -> None:
        self.meanings = lexicon.abbreviations()
        for short, meaning in own.items():
            words = without_stop_words(words_in(meaning))
            self.meanings["".join(words_in(short.lower()))] = [tuple(words)]

    def spell_out(self, words: Iterable[str]) -> list[str]:
        """Replaces each short form that has only one meaning."""
        spelled: list[str] = []
        for word in words:
            meanings = self.meanings.get(word, ())
            spelled += meanings[0] if len(meanings) == 1 else [word]
        return spelled

    def words_of(self, text: str) -> list[str]:
        return without_stop_words(self.spell_out(words_in(text)))


class Vocabulary:
    """`names` are those of terms. Only their words are guessed at, and their initials known."""

    def __init__(
        self, abbreviations: Abbreviations, words: Iterable[str], names: Iterable[str] = ()
    ) -> None:
        self._abbreviations = abbreviations
        self._near = lexicon.near_synonyms()
        self._known = {*words, *abbreviations.meanings, *self._near, *lexicon.CLASS_WORDS}
        self._by_initials: dict[str, set[Phrase]] = {}
        named: set[str] = set()
        for name in names:
            phrase = tuple(abbreviations.words_of(name))
            named.update(phrase)
            for initials in _initials(words_in(name)):
                self._by_initials.setdefault(initials, set()).add(phrase)
            if len(phrase) > 3 and phrase[-1] in lexicon.CLASS_WORDS:
                # On-Time Delivery Rate is also `otd_rate`.
                for initials in _initials(words_in(name)[:-1]):
                    self._by_initials.setdefault(initials, set()).add(phrase[:-1])
        self._known |= named
        self._by_root = _grouped((root(word), word) for word in self._known)
        self._by_letter = _grouped((word[0], word) for word in named)
        self._parts = {*named, *abbreviations.meanings, *self._near, *lexicon.CLASS_WORDS}
        self.readings = cache(self._readings)
        self._split = cache(self._parts_of)

    def tokens(self, words: Sequence[str]) -> list[str]:
        """Joins `head count`, and parts `custacctno`, where that gives known words."""
        tokens: list[str] = []
        for word in words:
            if tokens and (joined := self._joined(tokens[-1], word)):
                tokens[-1] = joined
            else:
                tokens += self._split(word)
        return list(dict.fromkeys(without_stop_words(tokens)))

    def _joined(self, first: str, second: str) -> str | None:
        """`f name` is a short form, but joining must not undo the words of `birth day`."""
        if first + second in self._abbreviations.meanings and first in self._known:
            return None
        # `signed up` is a signup, and `charged back` a chargeback.
        starts = (first, first[:-1], first[:-2]) if first.endswith("ed") else (first,)
        return next(
            (start + second for start in starts if start and start + second in self._parts), None
        )

    def _parts_of(self, word: str) -> list[str]:
        is_known = word in self._known or word in self._by_initials or root(word) in self._by_root
        if is_known or not 5 <= len(word) <= _LONGEST_WORD:
            return [word]
        fewest: dict[int, list[str]] = {0: []}
        for end in range(2, len(word) + 1):
            ways = [[*parts, word[at:end]] for at, parts in fewest.items() if at <= end - 2]
            if known := [parts for parts in ways if parts[-1] in self._parts]:
                fewest[end] = min(known, key=len)
        parts = fewest.get(len(word), [word])
        # Scraps of two letters can spell many a plain word.
        return parts if len(word) > 2.4 * len(parts) else [word]

    def _readings(self, token: str) -> list[Reading]:
        meanings = self._abbreviations.meanings.get(token, [])
        found = [Reading(phrase, EXACT) for phrase in [(token,), *meanings]]
        for word in [phrase[0] for phrase, _ in found if len(phrase) == 1]:
            others = (other for other in self._by_root.get(root(word), ()) if other != word)
            found += [Reading((other,), _SAME_ROOT) for other in others]
            found += [Reading((other,), _NEAR_SYNONYM) for other in self._near.get(word, ())]
        if token not in self._parts:
            strength = _INITIALS if len(token) > 2 else _GUESS
            found += [Reading(each, strength) for each in sorted(self._by_initials.get(token, ()))]
        if token not in self._known:
            found += [Reading((word,), _GUESS) for word in self._longer_forms(token)]
        return found

    def _longer_forms(self, token: str) -> Iterator[str]:
        """People shorten a word by cutting off its end, or by dropping vowels and more."""
        if len(token) < 3 or not token.isalpha():
            return
        is_skeleton = len(re.findall("[aeiou]", token[1:])) * 4 < len(token)
        for word in self._by_letter.get(token[0], ()):
            letters = iter(word)
            if word.startswith(token) or (is_skeleton and all(c in letters for c in token)):
                yield word


def _initials(words: list[str]) -> set[str]:
    """Date of Birth is `dob`, but Cost of Goods Sold could be `cgs`."""
    spellings = ("".join(word[0] for word in each) for each in (words, without_stop_words(words)))
    return {"".join(words_in(initials)) for initials in spellings if len(initials) > 1}


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for key, word in sorted(pairs):
        groups.setdefault(key, []).append(word)
    return groups
