"""Finds the plain statements in the body of a CREATE PROCEDURE.

It reads text, since sqlglot's tokenizer takes what follows many procedural words for one string.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fivetran_lineage.sql.literals import comments, quoted_names, strings

_FLAGS = re.IGNORECASE | re.DOTALL | re.VERBOSE
HEADER = re.compile(
    r"create\s+(?:or\s+\w+\s+)?(?:(?:secure|temp\w*|\w*editionable)\s+)*proc(?:edure)?\b", _FLAGS
)
_OPENING = re.compile(r"[();]|(?<![.@])\b(?:begin|is|(?<!execute\s)as)\b", _FLAGS)
_LANGUAGE = re.compile(r"\blanguage\s+(?!sql\b|plpgsql\b)(\w+)", _FLAGS)
_PARAMETER = re.compile(r"[(,]\s*(?:(?:in|out|inout|variadic)\s+)?(\w+)\s+\w", _FLAGS)
_MARK = re.compile(
    r""";|(?<![.@:])\b(?:case|begin(?!\s*;|\s+(?:tran|transaction|work)\b)(?:\s+(?:atomic|try|catch))?
    |end(?:\s+(?:if|while|loop|for|repeat|case|try|catch))?)\b""",
    _FLAGS,
)
#: What may stand before a statement, and makes it run or not.
_CONTROL = re.compile(
    r"""\s*(?:(?:<<\w+>>|\w+:(?=\s|\Z))|(?P<branch>else|loop|repeat|until\b.*
    |(?:if|els\s?e?if|case|when|exception)\b(?>\bcase\b.*?\bend\b|.)*?\bthen
    |(?:while|for|foreach)\b.*?\b(?:do|loop))\b)""",
    _FLAGS,
)
_IDLE = re.compile(
    r"\s*(?:(?:null|raise|leave|iterate|break|continue|exit|print|return)\b(?!.*\bselect\b)|\Z)",
    _FLAGS,
)
_FILLED = re.compile(
    r"""\s*(?:(?:let\s+|for\s+|foreach\s+)(\w+)|(\w+)[\w.]*\s*:?=|select\s+@(\w+)\s*=
    |(?:select|with|fetch|execute|.*?\breturning)\b(?:(?!\b(?:insert|merge)\b).)*?
    \binto\s+(?!temp\w*\s|\#)(?:strict\s+)?(:?\w+(?:\s*,\s*:?\w+)*))""",
    _FLAGS,
)
_QUERY = re.compile(r"\bselect\b", _FLAGS)


class Piece(NamedTuple):
    #: A statement, after as many lines and spaces as stand before it in the script.
    sql: str = ""
    gap: str = ""
    #: The variables that it declares or, if it has a gap, fills with what is not traced.
    variables: tuple[str, ...] = ()


UNCLOSED = Piece(gap="not traced: a procedure has no END")


def procedure_at(sql: str, mask: str, start: int, dialect: str) -> tuple[list[Piece], int]:
    """The pieces of the procedure that starts here, and where it ends."""
    depth, opening = 0, None
    for opening in _OPENING.finditer(mask, start):
        depth += (opening[0] == "(") - (opening[0] == ")")
        if not depth and opening[0] != ")":
            break
    if opening is None or opening[0] in "();":
        return [Piece(gap="not traced: the procedure has no body in SQL")], _end(mask, start)
    parameters = Piece(variables=tuple(_PARAMETER.findall(mask, start, opening.start())))
    first = opening.start() if opening[0].lower() == "begin" else opening.end()
    quoted = re.compile(r"\s*r?('_*')", re.IGNORECASE).match(mask, first)
    end = _end(mask, first)
    if language := _LANGUAGE.search(mask, start, end if quoted else first):
        return [Piece(gap=f"not traced: the procedure is written in {language[1]}")], end
    if not quoted:
        pieces = list(_pieces(sql, mask, first, dialect))
        return [parameters, *(piece for piece, _ in pieces)], pieces[-1][1]
    text = sql[slice(*quoted.span(1))]
    quote = text[: text.find("$", 1) + 1] if text[0] == "$" else text[0]
    body = text[len(quote) : -len(quote)]
    body = re.sub(r"''|\\'", "'", body) if quote == "'" else body
    body = _padding(sql, quoted.start(1) + len(quote)) + body
    found = _pieces(body, masked(body, dialect), 0, dialect)
    return [parameters, *(piece for piece, _ in found)], end


def masked(sql: str, dialect: str) -> str:
    """Of the same length, with no comments, and no words in strings or quoted names."""
    pattern = f"(?P<comment>{comments(dialect)})|{strings(dialect)}|{quoted_names(dialect)}"
    return re.sub(
        pattern,
        lambda m: " " * len(m[0]) if m["comment"] else f"'{'_' * (len(m[0]) - 2)}'"[: len(m[0])],
        sql,
        flags=re.DOTALL,
    )


def _end(mask: str, start: int) -> int:
    return mask.find(";", start) + 1 or len(mask)


def _padding(sql: str, position: int) -> str:
    return "\n" * sql.count("\n", 0, position) + " " * (position - sql.rfind("\n", 0, position) - 1)


def _pieces(sql: str, mask: str, start: int, dialect: str) -> Iterator[tuple[Piece, int]]:
    """Each with the place up to which the text has been read."""
    blocks: list[str] = []
    is_declaring = dialect == "oracle"
    for mark in _MARK.finditer(mask + ";", start):
        word, *kind = mark[0].lower().split()
        if word == "case" or (word == "end" and blocks[-1:] == ["case"] and not kind):
            blocks = [*blocks, word] if word == "case" else blocks[:-1]
            continue
        while control := _CONTROL.match(mask, start, mark.start()):
            if control["branch"]:
                name = control["branch"].split()[0].split("(")[0].upper()
                gap = f"not traced: a procedure's {name}, whose statements are read as if run once"
                yield Piece(gap=gap, variables=_filled(control[0], dialect)), start
            start = control.end()
        text = mask[start : mark.start()]
        declared = re.match(r"\s*(declare\b)?\s*(\w*)", text, re.IGNORECASE)
        assert declared
        is_declaring |= bool(declared[1]) and dialect in ("snowflake", "postgres", "redshift")
        if is_declaring and not _QUERY.search(text):
            piece = Piece(variables=(declared[2],))
        elif names := (declared[2],) if is_declaring else _filled(text, dialect):
            gap = f"not traced: what a procedure puts into the variable {names[0]}"
            piece = Piece(gap=gap, variables=names)
        else:
            is_idle = _IDLE.match(text)
            piece = Piece("" if is_idle else _padding(sql, start) + sql[start : mark.start()])
        # What follows END is a label.
        start = _end(mask, mark.end()) if word == "end" and dialect != "tsql" else mark.end()
        yield piece, start
        if word == "begin":
            blocks, is_declaring = [*blocks, word], False
        elif word == "end" and kind in ([], ["case"], ["try"], ["catch"]):
            blocks = blocks[:-1]
            if not blocks and not kind:
                return
    if blocks:
        yield UNCLOSED, len(sql)


def _filled(text: str, dialect: str) -> tuple[str, ...]:
    found = _FILLED.match(text)
    # SQL Server's SELECT INTO makes a table.
    if not found or (found[4] and dialect == "tsql"):
        return ()
    return tuple(re.findall(r"\w+", found[found.lastindex or 0]))
