"""Which columns and measures a DAX formula reads, and how."""

import re
from collections.abc import Mapping
from itertools import pairwise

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
    Uses,
    Way,
    through,
)
from fivetran_lineage.integrations.readers.ingest.flows import Node

_TABLE, _FIELD = r"'(?:[^']|'')*'", r"\[(?:[^\]]|\]\])*\]"
_KEYWORD = r"(?i:RETURN|IN|NOT|AND|OR)\b"
_TOKENS = re.compile(
    r'(?P<skip>\s+|(?://|--)[^\n]*|/\*.*?(?:\*/|\Z))|(?P<string>"(?:[^"]|"")*")|(?P<literal>\d[\d.]*)'
    rf"|(?P<field>(?:{_TABLE}\s*|(?!{_KEYWORD})\w+ *)?{_FIELD}(?:\.{_FIELD})?)"
    rf"|(?P<table>{_TABLE})|(?P<word>[\w.]+)|(?P<sign>.)",
    re.DOTALL,
)
_REFERENCE = re.compile(rf"({_TABLE}|[^\[]*?)\s*({_FIELD})(\..*)?", re.DOTALL)
_AGGREGATE = re.compile(
    r"SUM|AVERAGEA?|M(?:IN|AX)A?|MEDIAN|PRODUCT|GEOMEAN|(?:STDEV|VAR|PERCENTILE)\.\w+|TOTAL[MQY]TD"
)
_ITERATOR = re.compile(
    r"(?:SUM|AVERAGE|MIN|MAX|MEDIAN|PRODUCT|GEOMEAN|CONCATENATE|COUNTA?|STDEV|VAR|PERCENTILE)X"
    r"(?:\.\w+)?"
)
_COUNT = re.compile(r"(?:APPROXIMATE)?(?:DISTINCT)?COUNT\w*")
#: The first argument is the value, and the others say of which rows.
_VALUE_FIRST = re.compile(
    r"CALCULATE(?:TABLE)?|FILTER|TOTAL[MQY]TD|(?:OPEN|CLOS)INGBALANCE\w+|LOOKUPVALUE"
)
_PASSES_ON = {"", "CALCULATE", "RELATED", "EARLIER", "LOOKUPVALUE", "VALUES", "DISTINCT"}
_TESTS = re.compile(r"ISFILTERED|ISCROSSFILTERED|ISINSCOPE|HASONE\w+|USERELATIONSHIP")
_NAMING = {"ADDCOLUMNS", "SELECTCOLUMNS", "SUMMARIZE", "SUMMARIZECOLUMNS", "ROW", "GROUPBY"}
_GROUPING = {"SUMMARIZE", "SUMMARIZECOLUMNS", "GROUPBY", "DISTINCT", "VALUES"}


class Formula:
    """`tables` and `measures` are by their names in lower case."""

    def __init__(
        self, text: str, home: Node, tables: Mapping[str, Node], measures: Mapping[str, str]
    ) -> None:
        self._tables, self._measures = tables, measures
        self._variables: dict[str, Uses] = {}
        #: The tables whose rows are being gone through, the innermost last.
        self._rows = [home]
        self._variable_tables: dict[str, list[Node]] = {}
        self.text = printable(text, _TOKENS)
        self.gaps: list[str] = []
        self.tables: list[Node] = []
        #: The columns that it makes itself, and the functions that it calls.
        self.made: dict[str, Uses] = {}
        self.calls: set[str] = set()
        self.grouped: list[str] = []
        self.uses: Uses = []
        try:
            self.uses = self._block(parse(text, _TOKENS, ("RETURN", "return", "Return")))
        except FormulaError as error:
            self.gaps.append(str(error))

    def _block(self, terms: Terms) -> Uses:
        """A variable counts where it is used, and not where it is set."""
        rest = list(terms)
        while rest[2:] and rest[0].word == "VAR":
            end, before = _end_of_variable(rest), len(self.tables)
            self._variables[rest[1].word] = self._block(rest[3:end])
            self._variable_tables[rest[1].word] = self.tables[before:]
            rest = rest[end:]
        if rest and rest[0].word == "RETURN":
            return self._block(rest[1:])
        uses = [use for term in rest for use in self._term(term)]
        return through(uses, CHANGED if rest[1:] else SAME)

    def _term(self, term: Term) -> Uses:
        if term.kind == "field":
            return self._field(term.text)
        if term.kind in ("(", "{"):
            return self._call(term.text.upper(), split(term.inner))
        if term.word in self._variables:
            self.tables += self._variable_tables[term.word]
            return self._variables[term.word]
        if term.kind in ("word", "table") and (node := self._tables.get(_table_name(term.text))):
            self.tables.append(node)
        elif term.kind == "table":
            self.gaps.append(f"its formula names {term.text}, which is no known table")
        return []

    def _field(self, text: str) -> Uses:
        table, name, is_part = reference(text)
        if not table and name in self.made:
            return self.made[name]
        if table:
            nodes = [self._tables[table]] if table in self._tables else []
            self.tables += nodes
            id = nodes[0].find(name) if nodes else None
        else:
            nodes = self._rows[::-1] + self.tables[::-1]
            id = self._measures.get(name) or next(filter(None, (n.find(name) for n in nodes)), None)
        if id:
            return [(id, CHANGED if is_part else SAME)]
        # Functions that make rows, such as GENERATESERIES, name their columns so.
        if table or not re.fullmatch(r"value\d*|date", name):
            self.gaps.append(f"its formula names {text}, which is no known column or measure")
        return []

    def _call(self, name: str, arguments: list[list[Term]]) -> Uses:
        self.calls.add(name)
        uses: Uses = []
        depth, before = len(self._rows), len(self.tables)
        for index, (previous, argument) in enumerate(pairwise([[], *arguments])):
            found = self._block(argument)
            if index == 0 and (name in {*_NAMING, "FILTER", "RANKX"} or _ITERATOR.fullmatch(name)):
                self._rows += self.tables[before:][:1]
            if name in _NAMING and [term.kind for term in previous] == ["string"]:
                made = previous[0].text[1:-1].lower()
                self.made[made] = list(dict.fromkeys(self.made.get(made, []) + found))
            elif name in _GROUPING and [term.kind for term in argument] == ["field"]:
                self.grouped += [id for id, _ in found]
            uses += through(found, _way(name, index, len(arguments)))
        del self._rows[depth:]
        return uses


def reference(text: str) -> tuple[str, str, bool]:
    """A table and a column in lower case, and whether a part such as .[Year] follows."""
    found = _REFERENCE.fullmatch(text)
    if not found:
        return "", text.lower(), False
    return _table_name(found[1]), found[2][1:-1].replace("]]", "]").lower(), bool(found[3])


def _table_name(text: str) -> str:
    return (text[1:-1].replace("''", "'") if text.startswith("'") else text).lower()


def _end_of_variable(terms: Terms) -> int:
    """A VAR that comes straight after = or RETURN opens a block of its own."""
    depth = 0
    for index in range(3, len(terms)):
        word = terms[index].word
        if word == "VAR" and terms[index - 1].word in ("=", "RETURN"):
            depth += 1
        elif word in ("VAR", "RETURN") and not depth:
            return index
        elif word == "RETURN":
            depth -= 1
    return len(terms)


def _way(name: str, index: int, count: int) -> Way:
    is_iterator = bool(_ITERATOR.fullmatch(name))
    is_last = index == count - 1
    is_default = name == "LOOKUPVALUE" and index % 2 and is_last
    if (
        (index == 0 and (is_iterator or name in ("IF", "IF.EAGER", "SWITCH")))
        or (name == "SWITCH" and index % 2 and not is_last)
        or (index and _VALUE_FIRST.fullmatch(name) and not is_default)
        or (name == "TOPN" and index != 1)
        or _TESTS.fullmatch(name)
    ):
        return CONDITION
    if name in ("RANKX", "RANK.EQ", "ORDERBY", "PARTITIONBY"):
        return WINDOW
    if _COUNT.fullmatch(name):
        return COUNTED
    if is_iterator or (_AGGREGATE.fullmatch(name) and not (name in ("MIN", "MAX") and count > 1)):
        return AGGREGATED
    return SAME if name in _PASSES_ON else CHANGED
