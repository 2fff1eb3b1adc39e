"""Splits a model as it was typed, Jinja and all, into tokens that know their place.

A parser would refuse most such files: a macro may stand for any part of a statement, and a buffer
is often half typed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

_JINJA = r"""\{\{(?:'[^'\n]*'|"[^"\n]*"|.)*?\}\}"""
_BLOCK = re.compile(r"\{%[-+]?\s*(\w+)")
#: What these enclose is no part of the statement.
_ASIDE = r"\{%[-+]?\s*(?:set\s+\w+\s*-?%\}|macro\b|call\b).*?\{%[-+]?\s*end(?:set|macro|call).*?%\}"
_CONFIG = re.compile(r"\{\{-?\s*(config|log|print)\s*\(")
_MOST_READINGS = 8
#: For each `if` around a token, where it starts and which of its branches this is.
_Branches = tuple[tuple[int, int], ...]


@dataclass(eq=False)
class Token:
    #: word, quoted, literal, jinja, sign, comment or group.
    kind: str
    text: str
    start: int
    end: int
    #: What the brackets of a group enclose.
    inner: list["Token"] = field(default_factory=list)

    def __post_init__(self) -> None:
        #: What it says if it is a keyword or a sign.
        self.key = self.text.lower() if self.kind in ("word", "sign") else ""

    @property
    def is_name(self) -> bool:
        return self.kind in ("word", "quoted")

    @property
    def name(self) -> str:
        quote = self.text[0]
        return self.text[1:-1].replace(quote * 2, quote) if self.kind == "quoted" else self.text


@cache
def _pattern(dialect: str) -> re.Pattern[str]:
    has_backticks = dialect in ("bigquery", "databricks")
    escape = r"\\.|" if has_backticks or dialect in ("snowflake", "redshift") else ""
    strings = [rf"'(?:{_JINJA}|{escape}''|[^'])*+'", r"\$\$.*?\$\$", r"[eE]'(?:\\.|''|[^'])*+'"]
    strings = ['""".*?"""', "'''.*?'''", r'"(?:\\.|[^"])*+"'] * has_backticks + strings
    line = {"bigquery": "--|#", "snowflake": "--|//"}.get(dialect, "--")
    kinds = {
        "comment": rf"\{{#.*?#\}}|{_ASIDE}|(?:{line})(?:(?!\{{%)[^\r\n])*|/\*.*?\*/",
        "block": r"\{%.*?%\}",
        # A name that Jinja completes, such as `{{ method }}_amount`, is not known.
        "jinja": rf"(?:\w*+{_JINJA})+\w*",
        "literal": "|".join([*strings, r"\d+(?:\.\d*)?(?:[eE][-+]?\d+)?\w*"]),
        "quoted": r'"(?:""|[^"\n])+"|`[^`\n]+`',
        "word": r"\w[\w$]*",
        "sign": r"::|=>|:=|[^\s\ufeff]",
    }
    return re.compile("|".join(f"(?P<{kind}>{each})" for kind, each in kinds.items()), re.DOTALL)


def scan(text: str, dialect: str) -> Iterator[Token]:
    for found in _pattern(dialect).finditer(text):
        yield Token(found.lastgroup or "", found[0], *found.span())


def readings(text: str, dialect: str) -> Iterator[list[Token]]:
    """The statement with one branch of each `if`, until every branch has been in one."""
    placed = list(_in_branches(scan(text, dialect)))
    unread = list(dict.fromkeys(branches for _, branches in placed))
    for _ in range(_MOST_READINGS):
        chosen: dict[int, int] = {}
        for branches in unread:
            if all(chosen.get(at, number) == number for at, number in branches):
                chosen.update(branches)
        taken = {b for _, b in placed if all(chosen.get(at, 0) == number for at, number in b)}
        yield _nested([token for token, branches in placed if branches in taken])
        if not (unread := [branches for branches in unread if branches not in taken]):
            return


def _in_branches(tokens: Iterator[Token]) -> Iterator[tuple[Token, _Branches]]:
    around: _Branches = ()
    for token in tokens:
        if token.kind == "block":
            word = found[1] if (found := _BLOCK.match(token.text)) else ""
            if word in ("if", "for"):
                around += ((token.start, 0),)
            elif word in ("elif", "else") and around:
                around = (*around[:-1], (around[-1][0], around[-1][1] + 1))
            elif word in ("endif", "endfor"):
                around = around[:-1]
        elif token.kind != "comment" and not _CONFIG.match(token.text):
            yield token, around


def _nested(tokens: list[Token]) -> list[Token]:
    levels: list[list[Token]] = [[]]
    for token in tokens:
        if token.key in ("(", "[", "{"):
            group = Token("group", token.text, token.start, token.end)
            levels[-1].append(group)
            levels.append(group.inner)
        elif token.key in (")", "]", "}"):
            levels = levels[:-1] or levels
        else:
            levels[-1].append(token)
    return levels[0]
