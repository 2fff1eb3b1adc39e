"""Parses Power Query's language, M, by the grammar in its specification."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from fivetran_lineage.integrations.readers.formulas.terms import MAX_NESTING, FormulaError

#: Its kind, which `Queries` has a method for, and then its parts.
Tree = tuple[Any, ...]
T = TypeVar("T")

_TEXT = r'"(?:[^"]|"")*+"'
_SPACE = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_TOKEN = re.compile(
    rf"(?P<text>{_TEXT})|(?P<number>0[xX][\da-fA-F]+|(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?)"
    rf"|(?P<name>#{_TEXT}|#?\w+(?:\.\w+)*)|(?P<sign>=>|<=|>=|<>|\?\?|\.\.\.?|.|\Z)",
    re.DOTALL,
)
#: Within brackets, a name needs no quotes for its spaces.
_FIELD = re.compile(rf'#{_TEXT}|(?:[^\[\]=,"/]|/(?![/*]))+')
_CONSTANTS = {"true": True, "false": False, "null": None}
_ESCAPES = {"lf": "\n", "cr": "\r", "tab": "\t", "#": "#"}
_LEVELS = ("??", "or", "and", "is as", "= <>", "< > <= >=", "+ - &", "* /", "meta")
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs.split()}
_PARAMETER = rf"(?:optional\s+)?(?:#{_TEXT}|[\w.]+)(?:\s+as\s+(?:nullable\s+)?[\w.]+)?"
_SIGNATURE = re.compile(
    rf"\(\s*(?:{_PARAMETER}\s*,?\s*)*+\)\s*(?:as\s+(?:nullable\s+)?[\w.]+\s*)?=>"
)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


def parse_query(text: str) -> Tree:
    parser = _Parser(text)
    tree = parser.expression()
    parser.expect("")
    return tree


def _unquoted(text: str) -> str:
    if not text.startswith(('"', '#"')):
        return text.strip()

    def escaped(code: str) -> str:
        is_number = re.fullmatch(r"(?!0000|[dD][89a-fA-F])[\da-fA-F]{4}", code)
        return chr(int(code, 16)) if is_number else _ESCAPES.get(code, " ")

    text = text.removeprefix("#")[1:-1].replace('""', '"')
    return re.sub(r"#\(([\w#,]+)\)", lambda m: "".join(map(escaped, m[1].split(","))), text)


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._depth = text, 0
        self._move(0)

    def _move(self, to: int) -> None:
        space = _SPACE.match(self._text, to)
        assert space
        token = _TOKEN.match(self._text, space.end())
        assert token
        self._at, self._end = token.span()
        self._token, self._kind = token[0], token.lastgroup
        if self._text.startswith("/*", self._at):
            raise FormulaError("its formula has a comment that is never closed")

    def _next(self) -> str:
        token = self._token
        self._move(self._end)
        return token

    def _take(self, token: str) -> bool:
        if found := self._token == token:
            self._next()
        return found

    def _error(self) -> FormulaError:
        line = self._text.count("\n", 0, self._at) + 1
        return FormulaError(f"its query cannot be read at its line {line}")

    def expect(self, token: str) -> None:
        if not self._take(token):
            raise self._error()

    def _listed(self, item: Callable[[], T], closer: str) -> list[T]:
        items = []
        while not self._take(closer):
            items.append(item())
            if self._token != closer:
                self.expect(",")
        return items

    def _name(self) -> str:
        if self._kind != "name":
            raise self._error()
        return _unquoted(self._next())

    def _field(self) -> str:
        found = _FIELD.match(self._text, self._at)
        if not found:
            raise self._error()
        self._move(found.end())
        return _unquoted(found[0])

    def _bound(self, name: str) -> tuple[str, Tree]:
        self.expect("=")
        return name, self.expression()

    def expression(self, level: int = 0) -> Tree:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise FormulaError("its formula is nested too deeply")
        first, rest = self._operand(), []
        # A chain stays flat, since generated filters have hundreds of terms.
        while _PRECEDENCE.get(self._token, -1) >= level:
            sign = self._next()
            is_type = sign in ("is", "as")
            rest.append((sign, self._type() if is_type else self.expression(_PRECEDENCE[sign] + 1)))
        self._depth -= 1
        return ("chain", first, rest) if rest else first

    def _operand(self) -> Tree:
        if self._take("let"):
            steps = self._listed(lambda: self._bound(self._name()), "in")
            return ("let", dict(steps), self.expression())
        if self._take("each"):
            return ("function", ["_"], self.expression())
        if self._token == "if":
            return self._if()
        if self._take("try"):
            return self._try()
        if self._take("type"):
            return self._type()
        if self._token in ("error", "not", "-", "+"):
            sign = self._next()
            return ("unary", sign, self.expression(0 if sign == "error" else len(_LEVELS)))
        if self._token == "(" and self._opens_function():
            return self._function()
        return self._selections(self._primary())

    def _opens_function(self) -> bool:
        return bool(_SIGNATURE.match(_COMMENT.sub(" ", self._text[self._at : self._at + 2_000])))

    def _if(self) -> Tree:
        branches = []
        while self._take("if"):
            test = self.expression()
            self.expect("then")
            branches.append((test, self.expression()))
            self.expect("else")
        return ("if", branches, self.expression())

    def _try(self) -> Tree:
        body = self.expression()
        if self._take("catch"):
            return ("try", body, ("call", self._function(), [("type", [])]))
        return ("try", body, self.expression() if self._take("otherwise") else None)

    def _parameter(self) -> str:
        self._take("optional")
        name = self._name()
        if self._take("as"):
            self._type()
        return name

    def _function(self) -> Tree:
        self.expect("(")
        names = self._listed(self._parameter, ")")
        if self._take("as"):
            self._type()
        self.expect("=>")
        return ("function", names, self.expression())

    def _type(self) -> Tree:
        """Only the names of a table's columns matter."""

        def column() -> str:
            name = self._field().removeprefix("optional ")
            if self._take("="):
                self._take("type")
                self._type()
            return name

        self._take("nullable")
        is_table = self._take("table")
        if self._take("["):
            return ("type", self._listed(column, "]"))
        if self._take("{"):
            self._listed(self._type, "}")
        elif self._take("function"):
            if self._take("("):
                self._listed(self._parameter, ")")
                self.expect("as")
                self._type()
        elif not is_table or self._token == "(":
            self._selections(self._primary())
        return ("type", [])

    def _primary(self) -> Tree:
        if self._kind == "text":
            return ("value", _unquoted(self._next()))
        if self._kind == "number":
            text = self._next().lower()
            return ("value", float.fromhex(text) if "x" in text else float(text))
        if self._token in _CONSTANTS:
            return ("value", _CONSTANTS[self._next()])
        if self._take("("):
            inner = self.expression()
            self.expect(")")
            return inner
        if self._take("{"):
            return ("list", self._listed(self._item, "}"))
        if self._take("["):
            return self._brackets(("name", "_", False))
        if self._take("..."):
            return ("unary", "error", ("value", None))
        is_recursive = self._take("@")
        return ("name", self._name(), is_recursive)

    def _item(self) -> Tree:
        first = self.expression()
        return ("range", first, self.expression()) if self._take("..") else first

    def _brackets(self, subject: Tree) -> Tree:
        """A record, a field of the subject, or some of its fields."""

        def bracketed() -> str:
            self.expect("[")
            name = self._field()
            self.expect("]")
            return name

        if self._token == "[":
            names = self._listed(bracketed, "]")
            self._take("?")
            return ("projection", subject, names)
        start = self._at
        if self._token != "]":
            name = self._field()
            if self._take("]"):
                return ("field", subject, name, self._take("?"))
        self._move(start)
        return ("record", dict(self._listed(lambda: self._bound(self._field()), "]")))

    def _selections(self, tree: Tree) -> Tree:
        while True:
            if self._take("("):
                tree = ("call", tree, self._listed(self.expression, ")"))
            elif self._take("["):
                tree = self._brackets(tree)
            elif self._take("{"):
                tree = ("item", tree, self.expression())
                self.expect("}")
                self._take("?")
            else:
                return tree
