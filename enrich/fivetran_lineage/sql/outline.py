"""A script's tokens as a string of one character each, which is quick to search."""

import re
from collections import defaultdict

from sqlglot.tokenizer_core import Token
from sqlglot.tokenizer_core import TokenType as T

OPEN, CLOSE, COMMA, SEMICOLON = "(", ")", ",", ";"
KEYWORD, JOIN, PREFIX, OTHER = "k", "j", "-", "x"

_KINDS = {
    OPEN: (T.L_PAREN, T.L_BRACKET, T.L_BRACE, T.CASE),
    CLOSE: (T.R_PAREN, T.R_BRACKET, T.R_BRACE, T.END),
    COMMA: (T.COMMA,),
    SEMICOLON: (T.SEMICOLON,),
    ".": (T.DOT,),
    "'": (T.STRING, T.RAW_STRING, T.BYTE_STRING),
    JOIN: (T.JOIN,),
    PREFIX: (T.NOT, T.DASH, T.PLUS, T.TILDE, T.INTERVAL),
    # The words that start a clause.
    KEYWORD: (
        *(T.SELECT, T.FROM, T.INTO, T.ON, T.WHERE, T.GROUP_BY, T.HAVING, T.QUALIFY, T.WINDOW),
        *(T.LEFT, T.RIGHT, T.FULL, T.INNER, T.CROSS, T.NATURAL, T.ASOF, T.SEMI, T.ANTI),
        *(T.ORDER_BY, T.LIMIT, T.FETCH, T.UNION, T.EXCEPT, T.INTERSECT, T.SET, T.WHEN, T.THEN),
        *(T.RETURNING, T.CONNECT_BY, T.START_WITH, T.PIPE_GT),
    ),
}
_CODES = defaultdict(lambda: OTHER, {k: code for code, kinds in _KINDS.items() for k in kinds})


def outline(tokens: list[Token]) -> str:
    codes = _CODES
    return "".join([codes[token.token_type] for token in tokens])


def statement_spans(codes: str) -> list[tuple[int, int]]:
    return [match.span() for match in re.finditer("[^;]+", codes)]


def is_deeper(codes: str, limit: int) -> bool:
    """Whether brackets and runs of prefix operators nest more deeply than this."""
    if codes.count(OPEN) + codes.count(PREFIX) <= limit:
        return False
    depth = 0
    outer: list[int] = []
    for mark in re.findall(r"-*\(|-{2,}|\)", codes):
        if mark == CLOSE:
            depth = outer.pop() if outer else 0
        elif depth + len(mark) > limit:
            return True
        elif mark[-1] == OPEN:
            outer.append(depth)
            depth += len(mark)
    return False
