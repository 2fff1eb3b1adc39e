"""A column's whole formula, put together from those of the columns that it reads.

A formula is SQL text in which each column is marked with its table, so that the words can leave
out a table wherever that confuses nothing.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from sqlglot import exp

from fivetran_lineage.sql.inspection.idioms import with_idioms
from fivetran_lineage.sql.recasts import without_recasts

#: A longer formula is named where it is used, so that none doubles with each step.
_LONGEST_WITHIN = 160
_LONGEST_EXPANDED = 400
_LONGEST_STEPS = 1_200
#: Its signs are from Unicode's private use area.
_MARK = re.compile("\ue001([^\ue001-\ue003]*)\ue002([^\ue001-\ue003]*)\ue003")
_ADDRESS = re.compile(r"\w@\w")
#: Before a table's name in a mark, it keeps the name from being left out.
KEPT = "\ue004"
_WITHHELD = "'…'"
#: Their literals are results, and are not tested against the other arguments.
_BUILDERS = (exp.Coalesce, exp.Concat, exp.ConcatWs, exp.DPipe, exp.Connector, exp.GroupConcat)
_BRACKETED = (exp.Binary, exp.Unary, exp.Predicate, exp.Interval, exp.AtTimeZone)


class Form(IntEnum):
    #: A column of a table, perhaps recast.
    COPY = 0
    CONSTANT = 1
    COMPUTED = 2


class Term(NamedTuple):
    sql: str
    #: In words, the rows that it is taken over. Empty if it is of the row that it is in.
    over: str = ""
    needs_brackets: bool = False


class Step(NamedTuple):
    name: str
    terms: tuple[Term, ...]
    #: True if the name is a table's column, which needs no explaining.
    is_optional: bool = False


class Value(NamedTuple):
    #: One for each branch of a union.
    terms: tuple[Term, ...]
    form: int = Form.COPY
    #: What the names in it stand for.
    steps: tuple[Step, ...] = ()
    #: The model whose SQL has a part that is missing here.
    rest_in: str = ""
    #: The literals that it is one of, unless it is null. None if it may be anything.
    outcomes: tuple[str, ...] | None = None
    is_personal: bool = False
    #: The ids of the first columns in its chain of copies, and their name as `table.column`.
    roots: tuple[str, ...] = ()
    root_name: str = ""
    #: True if it has every value of its roots, unchanged.
    is_whole: bool = False
    #: True if its roots seem to identify a row.
    is_key: bool = False
    #: False if other rows, or the lack of any, would give its terms another meaning.
    may_expand: bool = True
    #: Its marked name, if it is a table's column.
    name: str = ""


def marked(table: str, column: str) -> str:
    return f"\ue001{table}\ue002{column}\ue003"


def marks_in(text: str) -> list[tuple[str, str]]:
    """The table and the name of each column."""
    return _MARK.findall(text)


def relabelled(text: str, tables: Mapping[str, str]) -> str:
    return _MARK.sub(lambda found: marked(tables.get(found[1], found[1]), found[2]), text)


def unmarked(text: str, qualified: Callable[[str, str], bool] = lambda *_: False) -> str:
    """A column keeps its table if `qualified` says so, or if another table has its name."""
    tables: dict[str, set[str]] = {}
    for table, name in marks_in(text):
        tables.setdefault(name, set()).add(table)

    def spelt(found: re.Match[str]) -> str:
        table, name = found.groups()
        is_open = len(tables[name] - {""}) > 1 or table.startswith(KEPT)
        is_needed = table and (is_open or qualified(table, name))
        name = name if re.fullmatch(r"[\w$]+", name) else '"' + name.replace('"', '""') + '"'
        return f"{table.removeprefix(KEPT)}.{name}" if is_needed else name

    return _MARK.sub(spelt, text)


def length(text: str) -> int:
    return len(_MARK.sub(r"\2", text))


def size_of(steps: Iterable[Step]) -> int:
    return sum(length(term.sql + term.over) for step in steps for term in step.terms)


class Composer(NamedTuple):
    """For the expressions of one SELECT."""

    model: str
    dialect: str
    #: What a column or a subquery stands for, and a name for that.
    resolve: Callable[[exp.Expr], tuple[Value, str]]

    def compose(self, node: exp.Expr, over: str = "") -> Value:
        """`over` tells of the rows, if the expression takes in more than one."""
        node = self._without_nulls(node)
        if _is_operand(node):
            return self.resolve(node)[0]
        operands = [self.resolve(each) for each in _operands(node)]
        overs = {value.terms[0].over for value, _ in operands if _fits_within(value)} - {""}
        # Two sources may be joined on other rows of the same, as this month is with the last.
        pairs = zip(_operands(node), operands, strict=True)
        sources = {place.text("table") for place, (value, _) in pairs if value.terms[0].over}
        shared = overs.pop() if len(overs) == len(sources) == 1 and not over else ""
        value = self._expand(node, operands, lambda v: v.terms[0].over in ("", shared))
        if length(value.terms[0].sql) > _LONGEST_EXPANDED:
            value, shared = self._expand(node, operands, _is_plain), ""
        is_fixed = not (over or operands) and isinstance(without_recasts(node), _LITERALS)
        value = value._replace(
            terms=(value.terms[0]._replace(over=over or shared),),
            form=Form.CONSTANT if is_fixed else Form.COMPUTED,
            outcomes=self._outcomes(node),
            is_personal=self._is_personal(node),
        )
        if not _is_operand(without_recasts(node)):
            return value
        (first, _), *_ = operands
        form = Form.COPY if first.form == Form.COPY else Form.COMPUTED
        return value._replace(
            form=form, roots=first.roots, root_name=first.root_name, is_key=first.is_key
        )

    def condition(self, node: exp.Expr) -> tuple[str, bool]:
        """Its text, and whether that tells all. A table's column keeps its name."""

        def is_shown(value: Value) -> bool:
            term = value.terms[0]
            return not value.name and (not term.over or " OVER " in term.sql.upper())

        operands = [self.resolve(each) for each in _operands(node)]
        value = self._expand(exp.Paren(this=node.copy()), operands, is_shown)
        text, is_loose = value.terms[0].sql, isinstance(node, exp.Or | exp.Column)
        is_told = not value.rest_in and all(step.is_optional for step in value.steps)
        return text if is_loose and " OR " in text else text[1:-1], is_told

    def always_holds(self, test: exp.Expr) -> bool:
        """As `not coalesce(is_deleted, false)` does, where a source lacks that column."""
        if isinstance(test, exp.Not):
            return self._without_nulls(test.this) == exp.false()
        return self._without_nulls(test) in (exp.true(), exp.Literal.number(1).eq(1))

    def _without_nulls(self, node: exp.Expr) -> exp.Expr:
        """Fivetran's packages put a null in a `coalesce` for each column that a source lacks."""
        node = node.unnest() if isinstance(node, exp.Paren) else node
        if type(node) is not exp.Coalesce:
            return node
        kept = [each for each in node.iter_expressions() if self._outcomes(each) != ()]
        if len(kept) in (0, 1 + len(node.expressions)) or node.find(exp.Query):
            return node
        first, *rest = (each.copy() for each in kept)
        return exp.Coalesce(this=first, expressions=rest) if rest else kept[0]

    def _expand(
        self, node: exp.Expr, operands: Sequence[tuple[Value, str]], wanted: Callable[[Value], bool]
    ) -> Value:
        """Each operand is written out if it is short and wanted, and else is named."""
        tree, steps = exp.Paren(this=node.copy()), dict[str, Step]()
        rest_in = self.model * any(map(_refers_elsewhere, node.walk(prune=_is_operand)))
        places, texts = list(_operands(tree)), []
        personal = [p for p, (value, _) in zip(places, operands, strict=True) if value.is_personal]
        for place, (value, name) in zip(places, operands, strict=True):
            if value.outcomes and _is_tested_against(place, personal):
                texts.append(_WITHHELD)
                continue
            if not (value.name or name) or (_fits_within(value) and wanted(value)):
                term, needed, missing = value.terms[0], value.steps, value.rest_in
                is_loose = term.needs_brackets and isinstance(
                    place.parent, (*_BRACKETED, exp.Bracket)
                )
                is_loose = is_loose and not isinstance(place.parent, exp.Paren)
                texts.append(f"({term.sql})" if is_loose else term.sql)
            elif value.name:
                is_told = value.form == Form.COMPUTED and _needs_nothing(value)
                needed = (Step(value.name, value.terms, True), *value.steps) if is_told else ()
                missing = ""
                texts.append(value.name)
            else:
                needed, missing = (Step(name, value.terms), *value.steps), value.rest_in
                texts.append(name)
            for step in (step for step in needed if steps.get(step.name) != step):
                most = _LONGEST_STEPS // 2 if step.is_optional else _LONGEST_STEPS
                if step.name not in steps and size_of([*steps.values(), step]) <= most:
                    steps[step.name] = step
                elif not step.is_optional:
                    missing = self.model
            rest_in = rest_in or missing
        for literal in list(tree.find_all(exp.Literal, exp.RawString, exp.National)):
            if _is_tested_against(literal, personal) or is_address(literal.name):
                literal.replace(exp.var(_WITHHELD))
        for place, text in zip(places, texts, strict=True):
            place.replace(exp.Var(this=text))
        shown = with_idioms(tree)
        sql = shown.sql(self.dialect, normalize_functions="lower", comments=False)
        term = Term(sql, "", _needs_brackets(shown))
        return Value((term,), Form.COMPUTED, tuple(steps.values()), rest_in)

    def _is_personal(self, node: exp.Expr) -> bool:
        shown = node.walk(prune=lambda each: _is_operand(each) or _hides(each))
        return any(self.resolve(each)[0].is_personal for each in shown if _is_operand(each))

    def _outcomes(self, node: exp.Expr | None) -> tuple[str, ...] | None:
        if node is None or isinstance(node, exp.Null):
            return ()
        if isinstance(node, exp.Literal):
            return (_WITHHELD if _ADDRESS.search(node.name) else literal_sql(node),)
        if _is_operand(node):
            return self.resolve(node)[0].outcomes
        if isinstance(node, exp.Paren | exp.Cast):
            inner = self._outcomes(node.this)
            return None if inner and isinstance(node, exp.Cast) and not _is_text(node.to) else inner
        if isinstance(node, exp.Case):
            results = [*(each.args["true"] for each in node.args["ifs"]), node.args.get("default")]
        elif isinstance(node, exp.If):
            results = [node.args["true"], node.args.get("false")]
        elif isinstance(node, exp.Coalesce):
            results = [node.this, *node.expressions]
        else:
            return None
        return all_of(map(self._outcomes, results))


_LITERALS = (exp.Literal, exp.Null, exp.Boolean)


def literal_sql(node: exp.Expr) -> str:
    return "'" + node.name.replace("'", "''") + "'" if node.is_string else node.name


def is_address(literal: str) -> bool:
    return bool(_ADDRESS.search(literal))


def all_of(outcomes: Iterable[tuple[str, ...] | None]) -> tuple[str, ...] | None:
    found = list(outcomes)
    merged = tuple(dict.fromkeys(value for each in found for value in each or ()))
    return None if None in found or len(merged) > 100 else merged


def _is_text(to: exp.DataType) -> bool:
    return to.is_type(exp.DataType.Type.TEXT, exp.DataType.Type.VARCHAR) and not to.expressions


def _needs_brackets(node: exp.Expr) -> bool:
    return isinstance(node, _BRACKETED) and not isinstance(node, exp.Dot)


def _fits_within(value: Value) -> bool:
    """A table's constant is known by its name. Its value may be a connection's."""
    (term, *others), is_named = value.terms, bool(value.name)
    if others or not value.may_expand or (is_named and value.form == Form.CONSTANT):
        return False
    if is_named and not _needs_nothing(value):
        return False
    return length(term.sql) <= _LONGEST_WITHIN or bool(_MARK.fullmatch(term.sql))


def _refers_elsewhere(node: exp.Expr) -> bool:
    """A named window does, and so does a whole row."""
    is_row = isinstance(node, exp.TableColumn | exp.Star) and not isinstance(node.parent, exp.Count)
    return is_row or (isinstance(node, exp.Window) and bool(node.alias))


def _needs_nothing(value: Value) -> bool:
    """Whether it names nothing that only its own model's SQL knows."""
    return not value.rest_in and all(step.is_optional for step in value.steps)


def _is_plain(value: Value) -> bool:
    return value.form != Form.COMPUTED and not value.terms[0].over


def _is_operand(node: exp.Expr) -> bool:
    return isinstance(node, exp.Column | exp.Query)


def _operands(node: exp.Expr) -> Iterator[exp.Expr]:
    return filter(_is_operand, node.walk(bfs=False, prune=_is_operand))


def _hides(node: exp.Expr) -> bool:
    return isinstance(node, exp.Count | exp.Predicate | exp.Length)


def _is_tested_against(node: exp.Expr, personal: Sequence[exp.Expr]) -> bool:
    """What personal data is compared with is personal data too."""
    if not personal or not (_is_operand(node) or any(map(str.isalnum, node.name))):
        return False
    holders = {id(each) for place in personal for each in _holders(place)}
    side = node
    while side.parent and id(side.parent) not in holders:
        side = side.parent
    test = side.parent
    if isinstance(test, exp.Case):  # As in `case email when 'a' then …`.
        is_simple = id(test.this) in holders or any(test.this is place for place in personal)
        inside = side.this.walk() if isinstance(side, exp.If) and is_simple else ()
        return any(each is node for each in inside)
    if isinstance(test, exp.Predicate | exp.Nullif | exp.DecodeCase):
        return True
    is_search = isinstance(test, exp.Func) and not isinstance(test, (*_BUILDERS, exp.If))
    return is_search and not node.is_number and not isinstance(test, exp.DateDiff | exp.TimeToStr)


def _holders(place: exp.Expr) -> Iterator[exp.Expr]:
    """What is around a column, as far out as its value shows."""
    while (parent := place.parent) and not isinstance(parent, exp.Count | exp.Length):
        yield parent
        is_condition = isinstance(parent, exp.If | exp.Case) and place.arg_key == "this"
        if is_condition or isinstance(parent, exp.Predicate):
            return
        place = parent
