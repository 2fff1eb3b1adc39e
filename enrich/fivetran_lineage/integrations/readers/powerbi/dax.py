"""Which columns and measures a DAX formula reads, and how."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import NamedTuple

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
    SAME,
    Uses,
    through,
)
from fivetran_lineage.integrations.readers.ingest.flows import Node
from fivetran_lineage.integrations.readers.powerbi import dax_functions as functions
from fivetran_lineage.integrations.readers.powerbi.fields import Fields
from fivetran_lineage.integrations.readers.powerbi.frames import untraced

_TABLE, _FIELD = r"'(?:[^']|'')*'", r"\[(?:[^\]]|\]\])*\]"
_KEYWORD = r"(?i:RETURN|IN|NOT|AND|OR)\b"
_TOKENS = re.compile(
    r'(?P<skip>\s+|(?://|--)[^\n]*|/\*.*?(?:\*/|\Z))|(?P<string>"(?:[^"]|"")*")'
    r"|(?P<literal>\.?\d[\d.]*(?:[eE][-+]?\d+)?)"
    rf"|(?P<field>(?:{_TABLE}\s*|(?!{_KEYWORD})\w+ *)?{_FIELD}(?:\.{_FIELD})?)"
    rf"|(?P<table>{_TABLE})|(?P<word>[\w.]+)|(?P<sign>=>|.)",
    re.DOTALL,
)
_REFERENCE = re.compile(rf"({_TABLE}|[^\[]*?)\s*({_FIELD})(\..*)?", re.DOTALL)
#: A bracket after one of these, in any letter case, is no call.
_NOT_CALLED = {
    "".join(letters)
    for word in ("return", "in")
    for letters in product(*((letter, letter.upper()) for letter in word))
}
#: The most calls of a model's own functions in one formula, since each may call others.
_MAX_CALLS = 2_000


class Column(NamedTuple):
    """Its names are in lower case. One that a formula makes has no table."""

    table: str
    name: str
    uses: Uses
    #: False if it only came along with its table.
    is_named: bool = True


@dataclass(frozen=True)
class Value:
    """A single value is a table of one column."""

    columns: list[Column] = field(default_factory=list)
    #: What decides which rows it has.
    filters: Uses = field(default_factory=list)
    groups: Uses = field(default_factory=list)

    @property
    def uses(self) -> Uses:
        named = [use for column in self.columns if column.is_named for use in column.uses]
        return list(dict.fromkeys(named + through(self.filters, CONDITION)))

    @property
    def rows(self) -> Uses:
        """For a function that goes through it, and takes only the columns that it names."""
        return through(self.filters + self.groups, CONDITION)

    def find(self, table: str, name: str) -> Column | None:
        fits = [each for each in self.columns if each.name == name and table in ("", each.table)]
        return next((each for each in fits if not each.table), fits[0] if fits else None)


def _single(uses: Uses, name: str = "value") -> Value:
    return Value([Column("", name, uses)])


def _unknown(reason: str, uses: Uses | None = None) -> Value:
    """It may be a value or a table."""
    return Value([Column("", "value", (uses or []) + untraced(reason))], untraced(reason))


def _beside(values: list[Value]) -> Value:
    return Value(
        [column for each in values for column in each.columns],
        through([use for each in values for use in each.filters], SAME),
        through([use for each in values for use in each.groups], SAME),
    )


class Formula:
    def __init__(self, text: str, home: str, fields: Fields, *, has_row: bool = False) -> None:
        """`has_row` is for a calculated column, which is worked out for each row of `home`."""
        self._fields, self._home = fields, home.lower()
        self._variables: dict[str, Callable[[], Value]] = {}
        #: The tables whose rows are being gone through, the innermost last.
        self._rows: list[Value] = []
        self._running: list[str] = []
        self._calls = 0
        self._applied: Uses = []
        self._has_row = has_row
        self.text = printable(text, _TOKENS)
        self.tables: dict[str, Node] = {}
        try:
            self.value = self._block(parse(text, _TOKENS, _NOT_CALLED))
        except FormulaError as error:
            self.value = _single(untraced(str(error)))
        self.uses = self.value.uses + through(self._applied, CHANGED)

    def _block(self, terms: Terms) -> Value:
        """A variable counts where it is used, and not where it is set."""
        rest, outer = list(terms), self._variables
        while rest[2:] and rest[0].word == "VAR":
            end = _end_of_variable(rest)
            value = self._block(rest[3:end])
            self._variables = self._variables | {rest[1].word: partial(replace, value)}
            rest = rest[end:]
        start = next((i for i, term in enumerate(rest) if term.word in ("VAR", "RETURN")), None)
        values = [self._term(term) for term in rest[:start]]
        if start is not None:
            is_opened = start and rest[start].word == "VAR"
            values.append(self._block(rest[start if is_opened else start + 1 :]))
        self._variables = outer
        if len(values) == 1:
            return values[0]
        return _single(through([use for each in values for use in each.uses], CHANGED))

    def _term(self, term: Term) -> Value:
        if term.kind == "field":
            return self._field(term.text)
        if term.kind == "{":
            return self._constructor(split(term.inner))
        if term.kind == "(":
            return self._call(term.text, split(term.inner))
        if term.word in self._variables:
            return self._variables[term.word]()
        is_keyword = term.word in functions.KEYWORDS
        if term.kind in ("word", "table") and _table_name(term.text) in self._fields.tables:
            return self._table(_table_name(term.text))
        if term.kind == "table" or (term.kind == "word" and not is_keyword):
            return _unknown(f"its formula names {term.text}, which is not a known table")
        return _single([])

    def _table(self, table: str) -> Value:
        node = self.tables[table] = self._fields.tables[table]
        measures = set(self._fields.measures.values())
        columns = ((name, id) for name, id in node.columns.items() if id not in measures)
        return Value([Column(table, name.lower(), [(id, SAME)], False) for name, id in columns])

    def _field(self, text: str) -> Value:
        table, name, is_part = reference(text)
        column = self._column(table, name)
        if not column:
            reason = f"its formula names {text}, which is not a known column or measure"
            return Value([Column(table, name, untraced(reason))])
        if column.table in self._fields.tables:
            self.tables[column.table] = self._fields.tables[column.table]
        # To pick a calculation item is to take the values that it reads.
        self._applied += [u for id, _ in column.uses for u in self._fields.items.get(id, [])]
        if is_part:
            return _single(through(column.uses, CHANGED), text.rpartition("[")[2][:-1].lower())
        return Value([column._replace(is_named=True)])

    def _column(self, table: str, name: str) -> Column | None:
        in_row = next(filter(None, (row.find(table, name) for row in self._rows[::-1])), None)
        measure = self._fields.measures.get(name)
        own = self._fields.find(table or self._home, name)
        if in_row and (table or not in_row.table or not measure):
            return in_row
        if measure and not (own and (table or self._has_row)):
            return Column("", name, [(measure, SAME)])
        if own or table:
            return Column(table or self._home, name, [(own, SAME)]) if own else None
        # DAX takes a bare name that only one table has.
        for tables in (self.tables, self._fields.tables):
            ids = {each: id for each, node in tables.items() if (id := node.find(name))}
            if len(ids) == 1:
                [(table, id)] = ids.items()
                return Column(table, name, [(id, SAME)])
        return None

    @contextmanager
    def _within(self, table: Value) -> Iterator[None]:
        self._rows.append(table)
        yield
        self._rows.pop()

    def _constructor(self, rows: list[list[Term]]) -> Value:
        """Such as {("Sales", NAMEOF([Sales]), 0)}, which is a field parameter."""
        columns: dict[int, Uses] = {}
        for row in rows:
            is_tuple = len(row) == 1 and row[0].kind in ("(", "{") and not row[0].text
            parts = split(row[0].inner) if is_tuple else [row]
            cells = [self._block(part).uses for part in parts]
            # A visual names a parameter's first column, and shows the fields of its second.
            if parts[1:] and parts[1] and parts[1][0].text.upper() == "NAMEOF":
                cells[0] = cells[0] + cells[1]
            for index, uses in enumerate(cells):
                columns.setdefault(index, []).extend(uses)
        if len(columns) < 2:
            return _single(columns.get(0, []))
        return Value([Column("", f"value{index + 1}", uses) for index, uses in columns.items()])

    def _call(self, written: str, arguments: list[list[Term]]) -> Value:
        name = written.upper()
        if name in self._fields.functions:
            return self._own_function(written, arguments)
        if name in functions.PASSES_ON and len(arguments) == 1:
            return self._block(arguments[0])
        if name in functions.NAMING:
            return self._naming(name, arguments)
        if name in functions.OF_COLUMNS:
            return self._of_columns(name, arguments)
        if name in functions.SOME_ROWS and arguments[functions.SOME_ROWS[name] :]:
            return self._some_rows(name, arguments)
        if functions.is_scalar(name):
            return _single(self._scalar(name, arguments))
        return self._other_table(written, arguments)

    def _scalar(self, name: str, arguments: list[list[Term]]) -> Uses:
        uses: Uses = []
        table = Value()
        for index, argument in enumerate(arguments):
            with self._within(table):
                value = self._block(argument)
            found = value.uses
            if index == 0 and functions.iterates(name):
                table, found = value, value.rows
            elif name == "COUNTROWS":
                found = value.groups + through(value.filters, CONDITION)
            elif name in ("TOCSV", "TOJSON"):
                found += [use for column in value.columns for use in column.uses]
            uses += through(found, functions.way_of(name, index, len(arguments)))
        return uses

    def _as_table(self, terms: Terms) -> Value:
        """A column stands for its distinct values."""
        value = self._block(terms)
        is_column = [term.kind for term in terms] == ["field"]
        return replace(value, groups=value.uses) if is_column else value

    def _of_columns(self, name: str, arguments: list[list[Term]]) -> Value:
        table = Value()
        for argument in arguments:
            with self._within(table if name.startswith("GENERATE") else Value()):
                table = _beside([table, self._as_table(argument)])
        if name.startswith("NATURAL"):
            names = [column.name for column in table.columns]
            keys = [use for c in table.columns if names.count(c.name) > 1 for use in c.uses]
            return replace(table, filters=table.filters + keys)
        if name in ("VALUES", "DISTINCT"):
            named = [use for column in table.columns if column.is_named for use in column.uses]
            return replace(table, groups=table.groups + named)
        return table

    def _some_rows(self, name: str, arguments: list[list[Term]]) -> Value:
        others = list(arguments)
        table = self._as_table(others.pop(functions.SOME_ROWS[name]))
        with self._within(table):
            values = [self._block(argument) for argument in others]
        tested = [use for value in values for use in value.uses]
        if name in ("OFFSET", "INDEX") and not any(column.table for column in table.columns):
            tested += table.uses  # With no table, it has only ORDERBY and PARTITIONBY.
        return replace(table, filters=table.filters + through(tested, CONDITION))

    def _naming(self, name: str, arguments: list[list[Term]]) -> Value:
        rest = list(arguments)
        has_table = rest and name not in ("ROW", "SUMMARIZECOLUMNS")
        table = self._block(rest.pop(0)) if has_table else Value()
        columns = list(table.columns) if name == "ADDCOLUMNS" else []
        filters, groups = list(table.filters), list(table.groups)
        with self._within(table):
            while rest:
                argument = rest.pop(0)
                if [term.kind for term in argument] == ["string"] and rest:
                    label = argument[0].text[1:-1].replace('""', '"').lower()
                    columns.append(_renamed(self._block(rest.pop(0)), label, name))
                    continue
                value = self._block(argument)
                is_key = any(t.kind == "field" or "ROLLUP" in t.text.upper() for t in argument)
                if name == "SUMMARIZECOLUMNS" and not is_key:
                    filters += value.uses
                else:
                    columns += value.columns
                    groups += value.uses if name != "SELECTCOLUMNS" else []
        return Value(columns, filters, groups)

    def _other_table(self, written: str, arguments: list[list[Term]]) -> Value:
        name = written.upper()
        if name == "CURRENTGROUP":
            return Value([c._replace(is_named=False) for row in self._rows for c in row.columns])
        if name == "DATATABLE":
            labels = [each[0].text[1:-1].lower() for each in arguments[:-1:2] if each]
            return Value([Column("", label, []) for label in labels])
        if name == "CALENDARAUTO":
            return _single([(id, AGGREGATED) for id in self._fields.dates], "date")
        values = [self._block(argument) for argument in arguments]
        uses = [use for value in values for use in value.uses]
        if name in ("CALENDAR", "GENERATESERIES"):
            series = _single(through(uses, CHANGED), "date" if name == "CALENDAR" else "value")
            return replace(series, filters=uses)
        if name == "UNION" and values:
            return _union(values)
        if name == "TREATAS" and values:
            return replace(_beside(values[1:]), filters=through(uses, CONDITION))
        if name == "WINDOW":
            table = _beside([value for value in values if any(c.table for c in value.columns)])
            return replace(table, filters=through(uses, CONDITION))
        return _unknown(f"its formula calls {written}, which is not traced", through(uses, CHANGED))

    def _own_function(self, written: str, arguments: list[list[Term]]) -> Value:
        name = written.upper()
        self._calls += 1
        if name in self._running or self._calls > _MAX_CALLS:
            return _unknown(f"its formula calls {written} recursively")
        terms = parse(self._fields.functions[name], _TOKENS, _NOT_CALLED)
        if not terms[2:] or terms[1].word != "=>":
            return _unknown(f"its formula calls {written}, which cannot be read")
        outer, running = self._variables, self._running

        def argument(given: Terms) -> Value:
            """Worked out where it is used, since it may name a column of the row there."""
            inner = self._variables, self._running
            self._variables, self._running = outer, running
            value = self._block(given)
            self._variables, self._running = inner
            return value

        self._variables = {}
        for index, parameter in enumerate(filter(None, split(terms[0].inner))):
            given = arguments[index] if arguments[index:] else []
            default = [term for part in split(parameter, "=")[1:] for term in part]
            self._variables[parameter[0].word] = partial(argument, given or default)
        self._running = [*running, name]
        value = self._block(terms[2:])
        self._variables, self._running = outer, running
        return value


def _renamed(value: Value, label: str, function: str) -> Column:
    """SELECTCOLUMNS keeps a plain column's table, under its new name."""
    is_plain = function == "SELECTCOLUMNS" and len(value.columns) == 1
    return Column(value.columns[0].table if is_plain else "", label, value.uses)


def _union(values: list[Value]) -> Value:
    """Columns meet by their place, and a model's files do not keep the order of a table's."""
    is_whole = [any(not column.is_named for column in value.columns) for value in values]
    names = [{column.name for column in value.columns} for value in values]
    columns = []
    for index, first in enumerate(values[0].columns):
        uses = list(first.uses)
        for value, whole, own in zip(values[1:], is_whole[1:], names[1:], strict=True):
            if not (whole or is_whole[0]) or len(values[0].columns) == 1:
                uses += [use for column in value.columns[index : index + 1] for use in column.uses]
            elif own == names[0] and (same := value.find("", first.name)):
                uses += same.uses
            elif any(column.uses for column in value.columns):
                uses += untraced(
                    "UNION matches a whole table's columns by position, and their order is not "
                    "known"
                )
        columns.append(first._replace(uses=through(uses, SAME)))
    return replace(_beside(values), columns=columns)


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
