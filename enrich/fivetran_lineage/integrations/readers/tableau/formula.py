"""Which fields a Tableau calculation reads, and how."""

import re
from collections.abc import Callable, Iterator

from fivetran_lineage.integrations.readers.formulas.terms import (
    FormulaError,
    Term,
    Terms,
    parse,
    printable,
    split,
)
from fivetran_lineage.integrations.readers.formulas.ways import (
    AGGREGATED,
    CHANGED,
    CONDITION,
    COUNTED,
    SAME,
    WINDOW,
    Way,
    link,
)
from fivetran_lineage.integrations.readers.ingest.flows import Flows

_NAME = r"\[(?:[^\]]|\]\])*\]"
REFERENCE = re.compile(rf"{_NAME}(?:\.{_NAME})*")
_OTHER_TOKENS = (
    r"(?P<skip>\s+|//[^\n]*|/\*.*?(?:\*/|\Z))|(?P<literal>#[^#\n]*#|\d[\d.]*(?:[eE][-+]?\d+)?)"
    rf"|(?P<field>{REFERENCE.pattern})|(?P<word>\w+)|(?P<sign>.)"
)
#: A quote is doubled within a string. Only a value that Tableau itself saved escapes it.
_TYPED = re.compile(r"""(?P<string>"(?:""|[^"])*"|'(?:''|[^'])*')|""" + _OTHER_TOKENS, re.DOTALL)
_SAVED = re.compile(
    r"""(?P<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|""" + _OTHER_TOKENS, re.DOTALL
)
_TESTS = {"IF", "ELSEIF", "CASE", "WHEN"}
_LEVELS = {"FIXED", "INCLUDE", "EXCLUDE", "PARTITION", "ORDERBY"}
_KEYWORDS = _TESTS | _LEVELS | {"THEN", "ELSE", "END", "AND", "OR", "NOT", "IN"}
_AGGREGATE = re.compile(
    r"SUM|AVG|MEDIAN|ATTR|COLLECT|CORR|COVARP?|PERCENTILE|STDEVP?|VARP?"
    r"|(?:WINDOW|RUNNING|RAWSQLAGG)_\w+|TOTAL"
)
_COUNTS = {"COUNT", "COUNTD", "WINDOW_COUNT", "RUNNING_COUNT"}
#: Gives a field's id by its name, after that of its data source if it has one.
Find = Callable[[list[str]], str | None]


class _Keywords:
    """In any letter case."""

    def __contains__(self, word: object) -> bool:
        return str(word).upper() in _KEYWORDS


def names_in(reference: str) -> list[str]:
    """The parts of [a].[b]."""
    return [part[1:-1].replace("]]", "]") for part in re.findall(_NAME, reference)]


def add_formula(flows: Flows, formula: str, to_id: str, find: Find) -> None:
    try:
        terms = parse(formula, tokens := _tokens_of(formula), _Keywords())
    except FormulaError as error:
        flows.gap(to_id, str(error))
        return
    uses = []
    for term, way in _walk(terms, SAME):
        names = names_in(term.text) or [term.text]
        if term.kind == "(":
            flows.gap(to_id, "it passes SQL to the database, which may read other columns")
        elif id := find(names):
            uses.append((id, way))
        elif term.kind == "field" and names[:-1] != ["Parameters"]:
            flows.gap(to_id, f"its formula names {term.text}, which is not a known field")
    link(flows, uses, to_id, printable(formula, tokens))


def _tokens_of(formula: str) -> re.Pattern[str]:
    """A backslash that is left outside every string shows that it was an escape."""
    signs = {match[0] for match in _TYPED.finditer(formula) if match.lastgroup == "sign"}
    return _SAVED if "\\" in formula and signs & {"\\", "'", '"'} else _TYPED


def _walk(terms: Terms, way: Way) -> Iterator[tuple[Term, Way]]:
    way = way.then(CHANGED) if len(terms) > 1 else way
    # One entry for each IF or CASE that is open: how its current clause is read.
    clauses = [way]
    for term in terms:
        if term.word in ("IF", "CASE"):
            clauses.append(clauses[-1].then(CONDITION))
        elif term.word in ("ELSEIF", "WHEN", "THEN", "ELSE") and clauses[1:]:
            clauses[-1] = clauses[-2].then(CONDITION if term.word in _TESTS else SAME)
        elif term.word == "END" and clauses[1:]:
            clauses.pop()
        elif term.kind == "{":
            *levels, value = split(term.inner, ":") or [[]]
            for level in levels:
                yield from _walk(level, clauses[-1].then(WINDOW))
            yield from _walk(value, clauses[-1])
        elif term.kind == "(":
            yield from _call(term, clauses[-1])
        elif term.kind == "field" or (term.kind == "word" and term.word not in _KEYWORDS):
            yield term, clauses[-1]


def _call(call: Term, way: Way) -> Iterator[tuple[Term, Way]]:
    name, arguments = call.text.upper(), split(call.inner)
    if name.startswith("RAWSQL"):
        yield call, way
    if name in _COUNTS:
        way = way.then(COUNTED)
    elif _AGGREGATE.fullmatch(name) or (name in ("MIN", "MAX") and len(arguments) == 1):
        way = way.then(AGGREGATED)
    elif name:
        way = way.then(WINDOW if name.startswith("RANK") else CHANGED)
    for index, argument in enumerate(arguments):
        yield from _walk(argument, way.then(CONDITION) if (name, index) == ("IIF", 0) else way)
