"""Reads a question: finds the runs of words that are names, such that the rest asks something."""

import re
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from fivetran_lineage.analysis.questions.intents import OVERALL, Intent, Topic, intents_in
from fivetran_lineage.analysis.questions.names import CONNECTION, Match, Words
from fivetran_lineage.analysis.questions.tools import Tools
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.pii.classes import CLASSES, PERSONAL

_MOST_WORDS, _LONGEST_NAME, _MOST_PAIRED = 40, 14, 30
#: A question as short as "and the owner?" needs no "it".
_LONGEST_AFTERTHOUGHT = 4
_WORD = re.compile(
    r"""`([^`]+)`|((?:"[^"]+"|[\w$]+)(?:(?:\.|://|/)(?:"[^"]+"|[\w$]+))+|[\w$]+(?:\([\d, ]+\))?)"""
)
_SPELT_OUT = (
    (r"\bcan(no|')t\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b|(?<=\bdo)nt\b|(?<=\bis)nt\b", " not"),
    (r"\b(what|where|who|how|it|that|there)'s\b|\b(what|where|who)s\b", r"\1\2 is"),
    (r"(?<=\w)'(s|m|re|ll|ve)\b", ""),
    (r"(?<=\w)'d\b", " would"),
)
_PRONOUN = re.compile(
    r"it|its|they|them|(this|that|these|those|the same)( (one|column|field|dashboard|report))?|"
    r"(?P<table>(this|that|its|the same) (table|model))"
)
_HOLDS = re.compile(r"\b(shows?|exposes?|contains?|holds?|stores?|keeps?|sees?)\b")
#: Words that have one of these in them are a part of the question, rather than an unknown name.
_NO_NAME = frozenset(
    [
        "what",
        "which",
        "who",
        "where",
        "how",
        "why",
        "when",
        "is",
        "are",
        "do",
        "does",
        "it",
        "and",
        "or",
        "not",
        "if",
        "i",
        "we",
    ]
)
_BEFORE_ITS_TABLE = re.compile(
    r"(?<!used )(?<!up )(?<!shown )(?<!appear )\b(in|for|within)$|(removed|dropped|deleted) from$"
)
_OWN_WORK = re.compile(r"(calculate|compute|derive|define|build|work|get|have|contain|include)\b")
_OF_TABLES = (Topic.FRESHNESS, Topic.COST, Topic.OWNER, Topic.COLUMNS, Topic.UNUSED)
_CLASS_NAMES = {name.replace("_", " "): name for name in CLASSES if name != PERSONAL} | {
    "email address": "email",
    "e mail address": "email",
    "phone number": "phone",
    "postal address": "address",
    "ip": "ip_address",
    "date of birth": "birth_date",
    "dates of birth": "birth_date",
    "birthday": "birth_date",
    "ssn": "national_id",
    "social security number": "national_id",
    "card number": "payment",
    "credit card number": "payment",
    "password": "credential",
}


class Reading(NamedTuple):
    intents: list[Intent]
    #: What X may be, and the words for it. None if the question is of the whole project.
    subject: Match | None = None
    words: Words = ()
    #: What Y may be.
    other: Match | None = None
    pii_class: str = ""


class Unread(Exception):
    """Says why a question has no answer. Empty if it was not understood at all."""


class _Run(NamedTuple):
    start: int
    end: int
    match: Match


def words_of(question: str) -> Words:
    text = question.replace("\u2019", "'")
    for short, long in _SPELT_OUT:
        text = re.sub(short, long, text, flags=re.IGNORECASE)
    found = _WORD.findall(text)
    return tuple(filter(None, (q.strip() or re.sub(r"(?<=,) ", "", w) for q, w in found)))


class Reader:
    def __init__(self, tools: Tools, question: str, earlier: str | None) -> None:
        """`earlier` is what "it" means."""
        self._names, self._index, self._earlier = tools.names, tools.index, earlier
        self._words = words_of(question)
        self._lower = [word.lower() for word in self._words]

    def read(self) -> Reading:
        if len(self._words) > _MOST_WORDS:
            raise Unread("It is too long. Ask one thing at a time.")
        runs = [_Run(a, b, m) for a, b in self._spans() if (m := self._match(self._words[a:b]))]
        runs = [run for run in runs if not self._stands_for_a_source(run)]
        runs.sort(key=lambda run: (run.match.is_loose, run.start - run.end))
        # The fewer names the better, so that a table called `report` is not found everywhere.
        found = (*self._overall(), *self._of_classes(runs), *self._of_one(runs))
        best = min(found, key=_doubt, default=None)
        if not best or any(_doubt(best)):
            best = min((*found, *self._of_two(runs)), key=_doubt, default=None)
        if not best and self._earlier and len(self._words) <= _LONGEST_AFTERTHOUGHT:
            intents = self._asked()
            if intents and intents[0].topic in (Topic.UP, Topic.DOWN, Topic.OWNER, Topic.TESTS):
                best = Reading(intents, Match([self._earlier]))
        if not best:
            raise Unread(self._why_not(runs))
        if best.subject and not best.subject.ids:
            raise Unread(f"I do not know what '{' '.join(best.words)}' is. Name it.")
        return best

    def _stands_for_a_source(self, run: _Run) -> bool:
        """No model is "the ticket source table", even if only a model is called ticket."""
        kinds = {
            self._index.graph.tables[self._index.table_id_of(id)].kind
            for id in run.match.ids
            if not id.startswith(CONNECTION)
        }
        return self._lower[run.end : run.end + 2] == ["source", "table"] and kinds == {Kind.MODEL}

    def _spans(self) -> Iterator[tuple[int, int]]:
        """The shortest first."""
        for length in range(1, min(len(self._words), _LONGEST_NAME) + 1):
            yield from ((at, at + length) for at in range(len(self._words) - length + 1))

    def _match(self, words: Words, prefers_tables: bool = False) -> Match | None:
        table = self._earlier and self._index.table_id_of(self._earlier)
        if pronoun := _PRONOUN.fullmatch(" ".join(words).lower()):
            meant = table if pronoun["table"] else self._earlier
            return Match([meant] if meant else [])
        if words[0].lower() == "its" and table in self._index.graph.tables:
            return self._names.within(table, words[1:])
        return self._names.match(words, prefers_tables)

    def _asked(self, *stand_ins: tuple[int, int, str]) -> list[Intent]:
        words = list(self._lower)
        for start, end, text in sorted(stand_ins, reverse=True):
            words[start:end] = [text]
        return intents_in(" ".join(filter(None, words)))

    def _overall(self) -> Iterator[Reading]:
        intents = self._asked()
        if intents and all(intent.topic in OVERALL for intent in intents):
            yield Reading(intents)

    def _of_classes(self, runs: list[_Run]) -> Iterator[Reading]:
        """As in "which dashboards show email addresses". A bare "email" is a column's name."""
        for start, end in self._spans():
            said = " ".join(self._lower[start:end])
            plain = re.sub(r" (data|info|information|details)$", "", said)
            forms = (plain, plain.removesuffix("s"), plain.removesuffix("es"))
            name = next((_CLASS_NAMES[form] for form in forms if form in _CLASS_NAMES), None)
            if not name or not self._is_class(start, end, is_plural=said not in _CLASS_NAMES):
                continue
            intents = self._asked((start, end, "pii"))
            intents = intents or self._asked((start, end, "X"))
            if [each.topic for each in intents] in ([Topic.PII], [Topic.DOWN], [Topic.WHERE]):
                yield Reading([intents[0]._replace(topic=Topic.PII)], pii_class=name)
            for run in runs:
                if run.end <= start or end <= run.start:
                    intents = self._asked((start, end, "pii"), (run.start, run.end, "X"))
                    is_table = self._index.graph.tables.keys() >= set(run.match.ids)
                    if is_table and [each.topic for each in intents] == [Topic.PII]:
                        yield Reading(intents, run.match, self._said(run), pii_class=name)

    def _is_class(self, start: int, end: int, is_plural: bool) -> bool:
        if self._lower[end : end + 1] in (["of"], ["for"]):
            return False
        named = self._names.match(self._words[start:end], prefers_tables=True)
        if not named or named.is_loose:
            return True
        is_held = bool(_HOLDS.search(" ".join(self._lower)))
        return (is_plural or is_held) and named.ids[0] not in self._index.graph.tables

    def _of_one(self, runs: list[_Run]) -> Iterator[Reading]:
        for run in runs:
            intents = self._asked((run.start, run.end, "X"))
            yield from self._fitting(intents, run.match, self._said(run))

    def _of_two(self, runs: list[_Run]) -> Iterator[Reading]:
        sure = [run for run in runs if not run.match.is_loose][:_MOST_PAIRED]
        pairs = [
            (one, other)
            for one, other in permutations(sure, 2)
            if one.end <= other.start or other.end <= one.start
        ]
        pairs.sort(key=lambda pair: sum(run.start - run.end for run in pair))
        for column, table in pairs:
            yield from self._apart(column, table)
        for one, other in pairs:
            intents = self._asked((one.start, one.end, "X"), (other.start, other.end, "Y"))
            is_turned = bool(intents) and intents[0].topic == Topic.LINK and other.start < one.start
            if intents and other.match.ids and not is_turned:
                yield Reading(intents, one.match, self._said(one), other.match)

    def _apart(self, column: _Run, table: _Run) -> Iterator[Reading]:
        if intents := self._asked_apart(column.start, column.end, table):
            is_it = _PRONOUN.fullmatch(" ".join(self._said(table)).lower())
            name = self._said(column)
            words = ("its", *name) if is_it else (*name, "in", *self._said(table))
            if match := self._match(words):
                yield from self._fitting(intents, match, words)

    def _asked_apart(self, first: int, end: int, table: _Run) -> list[Intent]:
        """As in "where does amount come from in orders", or "how does orders compute amount"."""
        start = table.start - (self._lower[table.start - 1 : table.start] == ["the"])
        before = " ".join(self._lower[:start])
        if _BEFORE_ITS_TABLE.search(before) and not first < start <= end:
            return self._asked((first, end, "X"), (start - 1, table.end, ""))
        is_its_work = _OWN_WORK.match(" ".join(self._lower[table.end : first]))
        if is_its_work and re.search(r"\b(do|does)$", before):
            return self._asked((first, end, "X"), (start, table.end, "we"))
        return []

    def _fitting(self, intents: list[Intent], match: Match, words: Words) -> Iterator[Reading]:
        if not intents:
            return
        if all(intent.topic in _OF_TABLES for intent in intents):
            match = self._match(words, prefers_tables=True) or match
        if match.ids and any(intent.needs_column for intent in intents):
            ids = [id for id in match.ids if id in self._index.graph.columns]
            if not ids:
                return
            match = match._replace(ids=ids)
        yield Reading(intents, match, words)

    def _said(self, run: _Run) -> Words:
        return self._words[run.start : run.end]

    def _why_not(self, runs: list[_Run]) -> str:
        """If it would be a question with a name in one place, that name is what is unknown."""
        is_table = self._index.graph.tables.keys().__contains__
        tables = [r for r in runs if not r.match.is_loose and any(map(is_table, r.match.ids))]
        for start, end in self._spans():
            words = self._words[start:end]
            if _NO_NAME.intersection(self._lower[start:end]) or self._lower[start] == "of":
                continue
            for table in tables[:3]:
                is_apart = end <= table.start or table.end <= start
                if is_apart and self._asked_apart(start, end, table):
                    return self._names.why_not((*words, "in", *self._said(table)))
            intents = self._asked((start, end, "X"))
            if intents and self._match(words):
                return "Name one column, or ask about the whole table."
            if intents and (not intents[0].is_bare or not words[2:]):
                return self._names.why_not(words)
        return ""


def _doubt(reading: Reading) -> tuple[bool, bool]:
    return bool(reading.subject and reading.subject.is_loose), reading.intents[0].is_bare
