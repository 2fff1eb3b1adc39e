"""The text of an expression, cut from the statement.

sqlglot's generator is slow and rewrites SQL, and its nodes record only where names and literals
stand. So we start from any name in the node, climb out of brackets to the level of its query, and
take the tokens between the nearest commas or clause keywords.
"""

import re
from bisect import bisect_left
from operator import attrgetter

from sqlglot import exp
from sqlglot.tokenizer_core import Token
from sqlglot.tokenizer_core import TokenType as T

from fivetran_lineage.sql.outline import CLOSE, COMMA, JOIN, KEYWORD, OPEN, SEMICOLON
from fivetran_lineage.sql.pipes import STEP

MAX_LENGTH = 200

_QUERY_STARTS = frozenset({T.SELECT, T.WITH, T.FROM, T.PIVOT, T.UNPIVOT})
_LIST_STARTS = frozenset({T.VALUES, T.PIVOT})
_SEPARATORS = COMMA + SEMICOLON + JOIN
_STOPS = frozenset(_SEPARATORS + OPEN + CLOSE + KEYWORD)
_COMMENT = re.compile(r"--|/\*|//|#")
_PLACED = (exp.Identifier, exp.Star)
_START = attrgetter("start")


class Excerpts:
    def __init__(self, sql: str, tokens: list[Token], codes: str) -> None:
        self._sql = sql
        self._tokens = tokens
        self._codes = codes
        #: By token index: each bracket's partner.
        self._partner: dict[int, int] = {}
        #: The indexes of all brackets, and of the bracket that is open after each.
        self._brackets: list[int] = []
        self._open: list[int] = []

    def word(self, node: exp.Expr) -> str:
        """The name by which a function was called, in lower case, or nothing."""
        meta = node.meta
        return self._sql[meta["start"] : meta["end"] + 1].lower() if "start" in meta else ""

    def text(self, node: exp.Expr) -> str:
        """The select item or condition that a node is, on one line and without comments."""
        position, depth = _anchor(node)
        if position is None:
            return _capped(node.unalias().sql(comments=False))
        if not self._brackets:
            self._match_brackets()
        anchor = bisect_left(self._tokens, position, key=_START)
        is_alias = type(node) is exp.Alias and position == node.args["alias"].meta.get("start")
        index = anchor if is_alias else self._climb(anchor, depth)
        start, end = self._edge(index, -1) + 1, self._edge(index, 1)
        if self._kind(start) in (T.DISTINCT, T.ALL):
            start += 1
        if is_alias and anchor == start:
            start += 2
        elif is_alias:
            end = anchor - (self._kind(anchor - 1) is T.ALIAS)
        return self._render(start, min(end, start + MAX_LENGTH + 1)) if start < end else ""

    def _match_brackets(self) -> None:
        codes, partner, stack = self._codes, self._partner, [-1]
        self._brackets = [-1, *[match.start() for match in re.finditer("[();]", codes)]]
        self._open = [-1]
        for index in self._brackets[1:]:
            code = codes[index]
            if code == OPEN:
                stack.append(index)
            elif code == SEMICOLON:
                stack = [-1]
            elif len(stack) > 1 and self._closes(index, stack[-1]):
                partner[index] = opener = stack.pop()
                partner[opener] = index
            self._open.append(stack[-1])

    def _closes(self, index: int, opener: int) -> bool:
        # A column can be called "end".
        tokens = self._tokens
        return tokens[index].token_type is not T.END or tokens[opener].token_type is T.CASE

    def _climb(self, index: int, depth: int) -> int:
        """The token, or the bracket around it, that lies directly in the query `depth` out."""
        while (opener := self._open[bisect_left(self._brackets, index) - 1]) >= 0:
            if self._holds_items(opener):
                if not depth:
                    break
                depth -= 1
            index = opener
        return index

    def _edge(self, index: int, step: int) -> int:
        """The index of the first token in this direction that is not part of the item."""
        codes, partner = self._codes, self._partner
        if step > 0:
            index = partner.get(index, index)
        index += step
        while 0 <= index < len(codes):
            code = codes[index]
            if code in _STOPS:
                if index in partner and (partner[index] - index) * step > 0:
                    index = partner[index]
                elif index in partner or code in _SEPARATORS or self._starts_clause(index):
                    break
            index += step
        return index

    def _kind(self, index: int) -> T | None:
        return self._tokens[index].token_type if 0 <= index < len(self._tokens) else None

    def _holds_items(self, index: int) -> bool:
        if self._kind(index + 1) in _QUERY_STARTS:
            return True
        before = self._kind(index - 1)
        if before is T.REPLACE:
            return self._kind(index - 2) in (T.STAR, T.R_PAREN)
        return before in _LIST_STARTS

    def _starts_clause(self, index: int) -> bool:
        if self._codes[index] != KEYWORD:
            return False
        kind, before = self._kind(index), self._kind(index - 1)
        if before is T.DOT or (before is T.ALIAS and kind is not T.SELECT):
            return False
        if kind in (T.LEFT, T.RIGHT):
            return self._kind(index + 1) is not T.L_PAREN
        if before is T.DISTINCT:
            return kind is T.SELECT
        return not (kind is T.EXCEPT and before is T.STAR)

    def _render(self, start: int, end: int) -> str:
        sql, tokens = self._sql, self._tokens
        text = sql[tokens[start].start : tokens[end - 1].end + 1]
        if _COMMENT.search(text) or ("'" in text and "  " in "'".join(text.split("'")[1::2])):
            return _capped(self._joined(tokens[start:end]))
        return _capped(" ".join(text.split()))

    def _joined(self, tokens: list[Token]) -> str:
        """The slow way, which drops comments and keeps the spaces in strings."""
        text, reached = "", -1
        for token in tokens:
            # sqlglot spells some literals as several tokens at one position.
            if token.start >= reached and token.token_type is not T.HINT:
                text += " " if text and token.start > reached else ""
                reached = token.end + 1
                text += self._sql[token.start : reached]
        return text.replace("\n", " ")


def _capped(text: str) -> str:
    return text if len(text) <= MAX_LENGTH else text[: MAX_LENGTH - 3] + "..."


def _anchor(node: exp.Expr) -> tuple[int | None, int]:
    """The position of a name in the node, and how many subqueries deep it lies."""
    stack: list[tuple[object, int]] = [(node, 0)]
    if type(node) is exp.Alias:
        stack.append((node.args["alias"], 0))
    while stack:
        item, depth = stack.pop()
        if type(item) is list:
            stack += [(child, depth) for child in item]
        elif type(item) in _PLACED and isinstance(item, exp.Expr) and "start" in item.meta:
            return item.meta["start"], depth
        elif isinstance(item, exp.Expr):
            if type(item) is exp.Select:
                # A step of a pipe has no brackets in the text.
                depth += not (item.parent and item.parent.alias.startswith(STEP))
            stack += [(child, depth) for child in item.args.values() if child]
    return None, 0
