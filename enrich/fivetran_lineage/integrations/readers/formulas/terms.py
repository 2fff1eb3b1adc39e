"""A formula as a tree of its tokens and brackets."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

_CLOSERS = {"(": ")", "{": "}", "[": "]"}
MAX_NESTING = 100


class FormulaError(ValueError):
    """Its message never quotes the formula."""


class Term(NamedTuple):
    """A token, or a pair of brackets with what they hold."""

    #: The name of a group of the language's pattern, or the opening bracket.
    kind: str
    #: For brackets, the function that is called, if any.
    text: str
    inner: tuple["Term", ...] = ()

    @property
    def word(self) -> str:
        return self.text.upper() if self.kind in ("word", "sign") else ""


Terms = Sequence[Term]


def parse(text: str, pattern: re.Pattern[str], keywords: Container[str] = ()) -> list[Term]:
    """`pattern` has the groups skip, string, word and sign. A keyword is never a function."""
    stack: list[tuple[str, str, list[Term]]] = [("", "", [])]
    for match in pattern.finditer(text):
        kind, token, terms = match.lastgroup or "", match[0], stack[-1][2]
        if kind == "sign" and token in _CLOSERS:
            is_call = token == "(" and terms and terms[-1].kind == "word"
            name = terms.pop().text if is_call and terms[-1].text not in keywords else ""
            stack.append((token, name, []))
        elif kind == "sign" and token == _CLOSERS.get(stack[-1][0]):
            opener, name, inner = stack.pop()
            stack[-1][2].append(Term(opener, name, tuple(inner)))
        elif kind == "sign" and token in ")}]\"'":
            raise FormulaError("its formula has a quote or a bracket without a partner")
        elif kind == "skip" and is_open_comment(token):
            raise FormulaError("its formula has a comment that is never closed")
        elif kind != "skip":
            terms.append(Term(kind, token))
        if len(stack) - 1 > MAX_NESTING:
            raise FormulaError("its formula is nested too deeply")
    if len(stack) > 1:
        raise FormulaError("its formula has a bracket that is never closed")
    return stack[0][2]


def is_open_comment(token: str) -> bool:
    """A pattern takes one to the text's end, or it would look for the end from each `/*`."""
    return token.startswith("/*") and not token[2:].endswith("*/")


def split(terms: Terms, separator: str = ",") -> list[list[Term]]:
    parts: list[list[Term]] = [[]]
    for term in terms:
        if term.word == separator:
            parts.append([])
        else:
            parts[-1].append(term)
    return parts if terms else []


def printable(text: str, pattern: re.Pattern[str]) -> str:
    """Without comments and the content of strings, either of which may hold a secret."""
    hidden = {"skip": " ", "string": '"..."'}
    return " ".join(pattern.sub(lambda m: hidden.get(m.lastgroup or "", m[0]), text).split())
