"""The comments on tables and columns in the dump of a source database's schema."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from fivetran_lineage.integrations.readers.sql.replay import NAME, path_of
from fivetran_lineage.integrations.readers.sql.tokens import BATCH, text_of, tokenize

#: By a part of the name of Fivetran's connector. Others write COMMENT ON as Postgres does.
_DIALECTS = {"postgres": "postgres", "oracle": "oracle", "sql_server": "tsql", "azure_sql": "tsql"}
_DIALECTS |= dict.fromkeys(("mysql", "maria", "aurora"), "mysql")
_TEXT = r"N?'((?:[^']|'')*)'"
_COMMENT_ON = re.compile(rf"comment\s+on\s+(table|view|column)\s+({NAME})\s+is\s+(.*)", re.I | re.S)
_TEXT_OR_REMARK = re.compile(rf"{_TEXT}|\[[^\]]*\]|(?P<remark>--[^\n]*|/\*.*?\*/)", re.S)
_ARGUMENT = re.compile(rf"(?:@(\w+)\s*=\s*)?(?:{_TEXT}|\[([^\]]*)\]|(\w+))", re.I)
#: A call ends with the first argument that no comma follows. Texts are matched to be passed over.
_PROPERTY = re.compile(
    rf"\bsp_addextendedproperty\b\]?\s*(?P<all>(?:{_ARGUMENT.pattern}\s*,\s*)*{_ARGUMENT.pattern})"
    rf"|{_TEXT}|\[(?!sp_add)[^\]]*\]",
    re.I,
)
_PARAMETERS = "name value level0type level0name level1type level1name level2type level2name"


class SourceComment(NamedTuple):
    """The names are in lower case."""

    #: None if the dump does not say.
    schema: str | None
    table: str
    #: None for the table's own.
    column: str | None
    text: str


def comments_in(sql: str, connector: str) -> Iterator[SourceComment]:
    sql = sql.replace("\r\n", "\n")
    dialect = next((d for name, d in _DIALECTS.items() if name in connector), "postgres")
    if dialect == "tsql":
        yield from _properties(sql)
        return
    used = None
    for _, tokens in groupby(tokenize(sql, dialect), lambda token: token.key in (";", BATCH)):
        statement = text_of(list(tokens))
        if use := re.fullmatch(rf"use ({NAME})", statement, re.I):
            used = path_of(use[1])[-1]
        elif found := _COMMENT_ON.match(statement):
            path = (*path_of(found[2]), *[None] * (found[1].lower() != "column"))
            *schemas, table, column = (used, *path)
            if table and isinstance(text := _parsed(found[3], dialect), exp.Expr) and text.name:
                yield SourceComment(schemas[-1], table, column, text.name)
        elif dialect == "mysql" and re.match(r"create table .*\bcomment\b", statement, re.I | re.S):
            yield from _inline(_parsed(statement, dialect), used)


def _parsed(sql: str, dialect: str) -> exp.Expr | None:
    try:
        found = sqlglot.parse_one(sql, dialect)
    except SqlglotError:
        return None
    return None if isinstance(found, exp.Null) else found


def _inline(create: exp.Expr | None, used: str | None) -> Iterator[SourceComment]:
    if not create or not (table := create.find(exp.Table)):
        return
    place = (table.db.lower() or used, table.name.lower())
    for said in create.find_all(exp.CommentColumnConstraint, exp.SchemaCommentProperty):
        column = said.find_ancestor(exp.ColumnDef)
        if column or isinstance(said, exp.SchemaCommentProperty):
            yield SourceComment(*place, column.name.lower() if column else None, said.name)


def _properties(sql: str) -> Iterator[SourceComment]:
    """SQL Server keeps a comment as the extended property MS_Description."""
    code = _TEXT_OR_REMARK.sub(lambda found: " " if found["remark"] else found[0], sql)
    for call in _PROPERTY.finditer(code):
        arguments = _ARGUMENT.findall(call["all"] or "")
        given = {
            (name or place).lower(): text.replace("''", "'") or bracketed or word
            for place, (name, text, bracketed, word) in zip(
                _PARAMETERS.split(), arguments, strict=False
            )
        }
        names = {key: value.lower() for key, value in given.items() if value.lower() != "null"}
        is_ours = (
            names.get("level1type") in ("table", "view")
            and names.get("level2type", "column") == "column"
        )
        if (
            names.get("name") == "ms_description"
            and is_ours
            and {"value", "level1name"} <= names.keys()
        ):
            place = (names.get("level0name"), names["level1name"], names.get("level2name"))
            yield SourceComment(*place, given["value"])
