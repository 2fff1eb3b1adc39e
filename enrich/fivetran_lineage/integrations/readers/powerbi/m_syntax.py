"""The tokens of Power Query's language, M, and its functions of a row."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from fivetran_lineage.integrations.readers.formulas.terms import Term, Terms, parse, split
from fivetran_lineage.integrations.readers.formulas.ways import (
    AGGREGATED,
    CHANGED,
    CONDITION,
    COUNTED,
    SAME,
    Way,
    through,
)
from fivetran_lineage.integrations.readers.powerbi.frames import Cell, untraced

_TEXT = r'"(?:[^"]|"")*"'
_TOKENS = re.compile(
    rf"(?P<skip>\s+|//[^\n]*|/\*.*?(?:\*/|\Z))|(?P<string>{_TEXT})|(?P<literal>\d[\d.]*)"
    rf'|(?P<field>\[\s*(?:#{_TEXT}\s*|[^\[\]=,"]+)\]\??)'
    rf"|(?P<word>#{_TEXT}|#?\w[\w.]*)|(?P<sign>=>|.)",
    re.DOTALL,
)
_KEYWORDS = {"each", "if", "then", "else", "and", "or", "not", "in", "let", "try", "otherwise"}
_ESCAPES = {"lf": "\n", "cr": "\r", "tab": "\t", "#": "#"}
_COUNT = re.compile(r"List\.(?:NonNull)?Count|Table\.RowCount")
_AGGREGATE = re.compile(r"List\.(?:Sum|Average|Min|Max|Median|Mode|Product|StandardDeviation)")


def parse_query(text: str) -> list[Term]:
    return parse(text, _TOKENS, _KEYWORDS)


def text_of(term: Term) -> str:
    """A string's content, or a name without its brackets and quotes."""
    text = term.text.removesuffix("?")[1:-1].strip() if term.kind == "field" else term.text
    if not text.startswith(('"', '#"')):
        return text
    text = text.removeprefix("#")[1:-1].replace('""', '"')
    return re.sub(
        r"#\(([\w#,]+)\)", lambda m: "".join(_ESCAPES.get(e, " ") for e in m[1].split(",")), text
    )


@dataclass(frozen=True)
class Function:
    parameters: tuple[str, ...]
    body: Terms
    #: Whether a name outside the function stands for data.
    is_data: Callable[[str], bool]

    def reads(self, column: Callable[[str], Cell], way: Way = SAME) -> Cell:
        """What it reads when it is given a row, or a group of rows."""
        return list(dict.fromkeys(self._walk(self.body, column, way)))

    def _walk(self, terms: Terms, column: Callable[[str], Cell], way: Way) -> Cell:
        is_one = [t.kind for t in terms] == ["word", "field"] or len(terms) == 1
        way, tests = way if is_one else way.then(CHANGED), 0
        cell: Cell = []
        for index, term in enumerate(terms):
            if term.word == "EACH" and _has_fields(terms[index:]):
                return cell + untraced("its query has a function within a function")
            tests += {"IF": 1, "THEN": -1}.get(term.word, 0)
            now = way.then(CONDITION) if tests > 0 else way
            if term.kind == "field" and (not index or self._opens_field(terms[index - 1])):
                cell += through(column(text_of(term)), now)
            elif term.kind == "word" and text_of(term) in self.parameters[:1]:
                if (
                    not (terms[index + 1 :] and terms[index + 1].kind == "field")
                    and not now.counted
                ):
                    cell += untraced("its query passes a whole row to a function")
            elif term.kind in ("word", "(") and self.is_data(text_of(term)):
                cell += untraced("its query looks values up in other data")
            for argument in split(term.inner):
                cell += self._walk(argument, column, now.then(_way(term)))
        return cell

    def _opens_field(self, before: Term) -> bool:
        """Otherwise the field is of some other value, and not of the row."""
        if before.kind == "word":
            return before.text in _KEYWORDS or text_of(before) in self.parameters[:1]
        return before.kind == "sign"


def _has_fields(terms: Terms) -> bool:
    return any(term.kind == "field" or _has_fields(term.inner) for term in terms)


def _way(call: Term) -> Way:
    if _COUNT.fullmatch(call.text):
        return COUNTED
    # Over a list of a row's own values, it is no aggregate.
    if _AGGREGATE.fullmatch(call.text) and call.inner and call.inner[0].kind != "{":
        return AGGREGATED
    return CHANGED if call.text or call.kind != "(" else SAME
