"""As much of SQL's structure as following a literal needs: brackets, lists, and what names mean.

It takes any text, also SQL that does not parse or was cut short. It does without sqlglot, which a
run that finds its traces in the cache never loads.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from fivetran_lineage.sql.literals import comments, quoted_names, strings

STRING, NUMBER, WORD, NAME, COMMENT, SIGN = "string", "number", "word", "name", "comment", "sign"
GROUP = "group"
_DEEPEST = 60
_SET_OPERATORS = {"union", "intersect", "minus"}
_AFTER_SELECT_LIST = {"from", "where", "group", "order", "limit", "having", "qualify", "into", ";"}
_AFTER_VALUE = {*_AFTER_SELECT_LIST, ",", "select", "with", "set", "declare", "language"}
_PREFIXES = {"e", "n", "x", "b", "r", "rb", "br"}


class Part:
    """A token, or all that is within brackets or between `case` and `end`."""

    __slots__ = ("callee", "end", "kind", "parts", "start", "text")

    def __init__(self, kind: str, text: str, start: int, end: int) -> None:
        #: `text` is a string's content, a name in lower case, or what opens a group.
        self.kind, self.text, self.start, self.end = kind, text, start, end
        self.parts: list[Part] = []
        #: The word before a bracket.
        self.callee = ""

    @property
    def word(self) -> str:
        """A keyword or a sign, which no string or quoted name can pass for."""
        return self.text if self.kind in (WORD, SIGN) else ""

    @property
    def is_name(self) -> bool:
        return self.kind in (WORD, NAME)

    @property
    def is_literal(self) -> bool:
        return self.kind in (STRING, NUMBER)


Expression = Sequence[Part]


@cache
def _pattern(dialect: str) -> re.Pattern[str]:
    return re.compile(
        rf"\s*+(?:(?P<word>[^\W\d][\w$]*)|(?P<comment>{comments(dialect)})"
        rf"|(?P<string>{strings(dialect)})|(?P<name>{quoted_names(dialect)})"
        r"|(?P<number>\d[\w.]*)|(?P<sign>\|\||::|:=|=>|[-#]>>?|[<>!]=|<>|\S))",
        re.S,
    )


def _quote(token: str) -> str:
    if token[0] == "$":
        return token[: token.index("$", 1) + 1]
    return token[:3] if len(token) > 6 and token[:3] == token[0] * 3 == token[-3:] else token[0]


class Outline:
    def __init__(self, sql: str, dialect: str) -> None:
        self.sql, self._dialect = sql, dialect
        self.root = Part(GROUP, "", 0, len(sql))
        self.groups = [self.root]
        #: Literals and comments, in order. A string's `start` and `end` are within its quotes.
        self.texts: list[Part] = []
        self._read(self.root)
        #: What each alias, variable or listed column may stand for.
        self.meanings: dict[str, list[Expression]] = {}
        #: The parameters and the body of each function or macro.
        self.functions: dict[str, Expression] = {}
        for group in self.groups:
            if group.text != "case":
                self._define(group.parts)
            if group.callee in ("replace", "rename"):  # After a star.
                for item in split(group.parts):
                    if len(item) > 2 and item[-2].word == "as":
                        self.meanings.setdefault(item[-1].text, []).append(item[:-2])

    def _read(self, outer: Part) -> None:
        stack = [outer]
        for found in _pattern(self._dialect).finditer(self.sql, outer.start, outer.end):
            kind, parts = found.lastgroup or SIGN, stack[-1].parts
            text, (start, end) = found[kind], found.span(kind)
            if kind == STRING:
                self._add_string(parts, text, start)
                continue
            if kind == COMMENT:
                self.texts.append(Part(kind, text, start, end))
                continue
            part = Part(kind, (text[1:-1] if kind == NAME else text).lower(), start, end)
            word = part.text if kind != NAME else ""
            if word in ("(", "[", "{", "case") and len(stack) < _DEEPEST:
                part.kind = GROUP
                part.callee = parts[-1].text if parts and parts[-1].is_name else ""
                self.groups.append(part)
                stack.append(part)
            elif word in (")", "]", "}") or (word == "end" and stack[-1].text == "case"):
                while word != "end" and stack[-1].text == "case":
                    stack.pop()
                if len(stack) > 1:
                    stack.pop().end = end
                continue
            elif kind == NUMBER:
                self.texts.append(part)
            parts.append(part)

    def _add_string(self, parts: list[Part], token: str, start: int) -> None:
        quote = _quote(token)
        inner = token.removeprefix(quote).removesuffix(quote)
        part = Part(STRING, inner, start + len(quote), start + len(quote) + len(inner))
        if parts and parts[-1].end == start and parts[-1].word in _PREFIXES:
            parts.pop()
        if quote[0] == "$" and parts and parts[-1].word in ("as", "do", "immediate"):
            part.kind, part.text = GROUP, "("  # The body of a function.
            self.groups.append(part)
            self._read(part)
        else:
            self.texts.append(part)
        parts.append(part)

    def _define(self, parts: Expression) -> None:
        for name, expression in _columns(parts):
            self.meanings.setdefault(name, []).append(expression)
        for at, part in enumerate(parts):
            if part.kind == GROUP and part.callee:
                self._define_listed(parts, at)
                if part.callee == "unnest":
                    self._define_unnested(part, parts[at + 1 : at + 4])
            elif part.word in ("set", "declare", "let", ":=", "=>"):
                for name, expression in _assignments(parts, at):
                    self.meanings.setdefault(name, []).append(expression)
            elif part.word in ("function", "macro"):
                rest = next(split(parts[at:], ";"))
                if opening := next((each for each in rest if each.kind == GROUP), None):
                    body = [n for n, each in enumerate(rest) if each.word in ("as", "return")]
                    self.functions[opening.callee] = rest[body[0] + 1 :] if body else ()

    def _define_unnested(self, group: Part, after: Expression) -> None:
        """`unnest(…) as a`, and `unnest(…) as t (a)`."""
        alias = [part for part in after if part.word != "as"][:2]
        if alias and alias[0].is_name:
            listed = alias[1].parts if len(alias) > 1 and alias[1].text == "(" else ()
            self.meanings.setdefault((listed or alias)[0].text, []).append(group.parts)

    def _define_listed(self, parts: Expression, at: int) -> None:
        """`(values …) t (a, b)`, `t (a, b) as (select …)`, and `insert into t (a, b) values …`."""
        group, after = parts[at], parts[at + 1 : at + 3]
        rows: Expression = ()
        if group.callee == "as" and at > 1 and parts[at - 2].is_name:  # A CTE, read with a star.
            self.meanings.setdefault(f"{parts[at - 2].text}.*", []).append([group])
        elif group.callee == "set_config" and len(given := list(split(group.parts))) > 1:
            self.meanings.setdefault(given[0][0].text.lower() if given[0] else "", []).append(
                given[1]
            )
        elif len(after) == 2 and after[0].word == "as" and after[1].kind == GROUP:
            rows = after[1].parts
        elif after and after[0].word in ("values", "select") and group.callee != "as":
            rows = next(split(parts[at + 1 :], ";"))
        elif before := [each for each in parts[max(at - 3, 0) : at - 1] if each.word != "as"]:
            rows = before[-1].parts
        for row in _rows(rows) if rows else ():
            for name, expression in zip(split(group.parts), row, strict=False):
                if len(name) == 1:
                    self.meanings.setdefault(name[0].text, []).append(unaliased(expression)[1])


def split(parts: Expression, sign: str = ",") -> Iterator[Expression]:
    start = 0
    for at, part in enumerate(parts):
        if part.text == sign and part.kind == SIGN:
            yield parts[start:at]
            start = at + 1
    yield parts[start:]


def select_lists(parts: Expression) -> Iterator[tuple[bool, list[Expression]]]:
    """The items of each SELECT at this level, and whether it continues a union."""
    start, continues = None, False
    for at, part in enumerate(parts):
        word = part.word
        if start is not None and (word in _AFTER_SELECT_LIST or word in _SET_OPERATORS):
            yield continues, list(split(parts[start:at]))
            start = None
        if word == "select":
            is_distinct = at + 1 < len(parts) and parts[at + 1].word == "distinct"
            start = at + 1 + is_distinct
        elif word == ";" or word in _SET_OPERATORS:
            continues = word != ";"
    if start is not None:
        yield continues, list(split(parts[start:]))


def unaliased(item: Expression) -> tuple[str, Expression]:
    if len(item) > 2 and item[-2].word == "as":
        return item[-1].text, item[:-2]
    if len(item) > 2 and item[1].word == ":" and item[2].is_literal:
        return item[0].text, item[2:]
    is_bare = len(item) > 1 and item[-1].is_name and item[-2].kind != SIGN
    return (item[-1].text, item[:-1]) if is_bare else ("", item)


def _columns(parts: Expression) -> Iterator[tuple[str, Expression]]:
    names: list[str] = []
    for continues, items in select_lists(parts):
        named = [unaliased(item) for item in items]
        yield from (each for each in named if each[0])
        if continues:
            yield from ((n, e) for n, (own, e) in zip(names, named, strict=False) if n != own)
        else:
            names = [name or (item[-1].text if item else "") for name, item in named]
    if parts and not names:  # As in `struct('a' as b)` and `{'b': 'a'}`.
        for item in split(parts):
            if len(item) == 3 and item[0].is_literal and item[1].word == "as":
                yield item[2].text, item[:1]
            elif len(item) == 3 and item[1].word == ":" and item[2].is_literal:
                yield item[0].text.lower(), item[2:]


def _rows(parts: Expression) -> Iterator[list[Expression]]:
    yield from (items for _, items in select_lists(parts))
    at = next((n for n, part in enumerate(parts) if part.word == "values"), len(parts))
    yield from (list(split(part.parts)) for part in parts[at:] if part.kind == GROUP)


def _assignments(parts: Expression, at: int) -> Iterator[tuple[str, Expression]]:
    """Variables, named arguments and the columns that an UPDATE sets."""
    if parts[at].kind == SIGN:
        if at:
            yield parts[at - 1].text, _value(parts[at + 1 :])
        return
    for item in split(next(split(parts[at + 1 :], ";"))):
        signs = [n for n, part in enumerate(item[:8]) if part.word in ("=", "to", "default", ":=")]
        if signs:
            names = [part.text for part in item[: signs[0]] if part.is_name]
            names = [name for name in names if name not in ("variable", "var", "session", "local")]
            for name in {*names[:1], ".".join(names)}:
                yield name, _value(item[signs[0] + 1 :])


def _value(parts: Expression) -> Expression:
    return parts[: next((n for n, p in enumerate(parts) if p.word in _AFTER_VALUE), len(parts))]
