"""Cuts a script into tokens. sqlglot's tokenizer takes much of a procedure for one string."""

import re
from functools import cache
from typing import NamedTuple

from fivetran_lineage.sql.literals import comments, quoted_names, strings

#: The key of a line that ends a batch for the client, such as GO.
BATCH = "(batch)"
STRING = "(string)"
_DELIMITER = re.compile(r"^[ \t]*delimiter[ \t]+(\S+)[ \t]*\r?$", re.I | re.M)
_COPIED_ROWS = re.compile(r"^COPY [^\n]* FROM stdin;\r?\n.*?^\\\.", re.M | re.S)
_CLIENT_LINES = {
    "oracle": r"(?:rem|remark|prompt|spool|whenever|define|accept|connect(?![ \t]+by)|@@?\S+|"
    r"set[ \t]+(?!\S+\s*=|\()\w+)\b",
    "tsql": r":[a-z]",
    "postgres": r"\\",
    "redshift": r"\\",
    "snowflake": r"![a-z]",
}


class Token(NamedTuple):
    text: str
    #: A word in lower case, a sign, STRING or BATCH.
    key: str
    is_spaced: bool = True


def tokenize(sql: str, dialect: str) -> list[Token]:
    tokens, reached = [], 0
    sql = _without_delimiters(_COPIED_ROWS.sub("", sql))
    for match in _pattern(dialect).finditer(sql):
        if match.lastgroup != "skip":
            key = {"string": STRING, "batch": BATCH}.get(match.lastgroup or "", match[0].lower())
            tokens.append(Token(match[0], key, match.start() > reached))
            reached = match.end()
    return tokens


def text_of(tokens: list[Token]) -> str:
    return "".join(" " * token.is_spaced + token.text for token in tokens).strip()


def content_of(string: Token) -> str:
    if string.text.startswith("$"):
        tag = string.text[: string.text.index("$", 1) + 1]
        return string.text.removeprefix(tag).removesuffix(tag)
    return string.text[1:-1].replace("''", "'").replace("\\'", "'")


def _without_delimiters(sql: str) -> str:
    first, *rest = _DELIMITER.split(sql)
    for mark, part in zip(rest[::2], rest[1::2], strict=True):
        first += part if mark == ";" else part.replace(mark, ";\n/\n")
    return first


@cache
def _pattern(dialect: str) -> re.Pattern[str]:
    client = rf"|^[ \t]*{_CLIENT_LINES[dialect]}[^\n]*" if dialect in _CLIENT_LINES else ""
    # Elsewhere, a slash on a line of its own divides.
    batch = {"tsql": r"go(?:[ \t]+\d+)?;?", "oracle": "/", "mysql": "/"}.get(dialect, "(?!)")
    return re.compile(
        rf"(?P<batch>^[ \t]*{batch}[ \t]*\r?$)|(?P<skip>{comments(dialect)}{client})"
        rf"|(?P<string>{strings(dialect)})|{quoted_names(dialect)}|[@#]*\w[\w$#]*|:=|::|\S",
        re.I | re.M | re.S,
    )
