"""The names that an ETL tool's expression reads, and the part that each plays."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fivetran_lineage.integrations.readers.formulas.terms import (
    FormulaError,
    Term,
    Terms,
    parse,
    split,
)
from fivetran_lineage.integrations.readers.formulas.ways import (
    CHANGED,
    CONDITION,
    SAME,
    Uses,
    Way,
    link,
    through,
)
from fivetran_lineage.integrations.readers.ingest.flows import Flows

_SECRETIVE = re.compile(r"crypt|passw|pwd|secret|token|api_?key|auth|hmac|md5|sha\d|://", re.I)


class Reference(NamedTuple):
    name: str
    way: Way
    is_call: bool = False


@dataclass(frozen=True)
class Language:
    #: With the groups that `parse` needs.
    tokens: re.Pattern[str]
    #: How a function uses an argument, given its name, the position and the number of arguments.
    argument: Callable[[str, int, int], Way]

    def references(self, text: str) -> list[Reference] | None:
        """None if its brackets or quotes do not pair, or nest too deeply."""
        try:
            return list(self._walk(parse(text, self.tokens), SAME))
        except FormulaError:
            return None

    def add(
        self, flows: Flows, text: str, to_id: str, way: Way, resolve: Callable[[Reference], Uses]
    ) -> None:
        """Adds an expression's edges. `resolve` gives the columns that a name stands for."""
        references = self.references(text)
        if references is None:
            flows.gap(to_id, "the brackets or quotes of its expression do not pair")
        # A variable that reads only its own last value, as a counter does, has no input.
        uses = [use for each in references or () for use in resolve(each) if use[0] != to_id]
        uses = through(uses, way)
        is_copy = all(how == SAME for _, how in uses)
        link(flows, uses, to_id, "" if is_copy else self._shown(text))

    def _shown(self, text: str) -> str:
        """Without comments, and without strings if one may be a key or a salt."""
        hidden = {"skip": " ", "string": "?"} if _SECRETIVE.search(text) else {"skip": " "}
        return " ".join(
            self.tokens.sub(lambda m: hidden.get(m.lastgroup or "", m[0]), text).split()
        )

    def _walk(self, terms: Terms, way: Way) -> Iterator[Reference]:
        way = way.then(CHANGED) if terms[1:] else way
        for branch in split(terms, ":"):
            *tests, value = split(branch, "?") or [[]]
            for term in (term for test in tests for term in test):
                yield from self._term(term, way.then(CONDITION))
            for term in value:
                yield from self._term(term, way)

    def _term(self, term: Term, way: Way) -> Iterator[Reference]:
        if term.kind == "word":
            yield Reference(term.text, way)
        elif term.kind == "(" and term.text:
            way = way.then(CHANGED)
            yield Reference(term.text, way, is_call=True)
            arguments = split(term.inner)
            for position, argument in enumerate(arguments):
                inner = self.argument(term.text, position, len(arguments))
                yield from self._walk(argument, way.then(inner))
        else:
            yield from self._walk(term.inner, way)
