"""Snowflake's literals, limits and DDL. macros/warehouses/snowflake.sql has the same forms."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.warehouses import base
from fivetran_lineage.warehouses.base import TagChange

#: A log tells our queries by the tag or, if the profile has its own, by the comment.
QUERY_TAG = "fivetran_lineage"
QUERY_MARK = f"/* {QUERY_TAG} */"

#: A statement of over 1 MB cannot be retried. The rest is room for what surrounds a list.
MAX_LIST_BYTES = 990_000
#: The older and lower of the two limits that Snowflake has had on a list.
MAX_LIST_ITEMS = 16_384
MAX_TAGS_PER_STATEMENT = 100

_ESCAPES = str.maketrans({"\\": "\\\\", "'": "''", "\n": "\\n", "\r": "\\r", "\0": ""})
#: These kinds have no clause of their own for columns or tags, and borrow another's.
_ALTERED_AS = {"materialized view": "view", "external table": "table", "event table": "table"}


def literal(value: object) -> str:
    if value is None:
        return "null"
    if isinstance(value, bool | int | float):
        return str(value).lower()
    return "'" + str(value).translate(_ESCAPES) + "'"


def quote(*names: str) -> str:
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


def lists(items: Iterable[str]) -> Iterator[str]:
    return base.lists(items, MAX_LIST_BYTES, MAX_LIST_ITEMS)


def comment_statements(relation: Relation, comments: dict[str | None, str | None]) -> list[str]:
    statements = []
    if None in comments:
        # ALTER MATERIALIZED VIEW does take the view's own comment.
        kind = relation.kind if relation.kind == "materialized view" else None
        statements.append(f"{_alter(relation, kind)} {_own_comment(relation, comments[None])}")
    clauses = (
        f"column {quote(column)} {_column_comment(relation, text)}"
        for column, text in comments.items()
        if column is not None
    )
    return statements + [f"{_alter(relation)} alter {listed}" for listed in lists(clauses)]


def tag_statements(
    relation: Relation, schema: str, changes: Sequence[TagChange]
) -> Iterator[tuple[str, Sequence[TagChange]]]:
    """The grammar keeps setting apart from unsetting, and a table apart from its columns."""
    groups: dict[tuple[bool, bool], list[TagChange]] = {}
    for change in sorted(changes, key=lambda change: (change.column or "", change.name)):
        groups.setdefault((change.column is None, change.value is None), []).append(change)
    for group in groups.values():
        for start in range(0, len(group), MAX_TAGS_PER_STATEMENT):
            batch = group[start : start + MAX_TAGS_PER_STATEMENT]
            by_column = groupby(batch, key=lambda change: change.column)
            clauses = ", ".join(_tag_clause(schema, list(each)) for _, each in by_column)
            verb = "" if batch[0].column is None else "alter "
            yield f"{_alter(relation)} {verb}{clauses}", batch


def tag_name(schema: str, name: str) -> str:
    return f"{schema}.{quote(name.upper())}"


def tag_creation(schema: str, name: str, meaning: str) -> str:
    return f"create tag if not exists {tag_name(schema, name)} comment = {literal(meaning)}"


def _tag_clause(schema: str, changes: list[TagChange]) -> str:
    column, _, value = changes[0]
    subject = "" if column is None else f"column {quote(column)} "
    if value is None:
        return f"{subject}unset tag " + ", ".join(tag_name(schema, c.name) for c in changes)
    pairs = (f"{tag_name(schema, c.name)} = {literal(c.value)}" for c in changes)
    return f"{subject}set tag " + ", ".join(pairs)


def _own_comment(relation: Relation, text: str | None) -> str:
    # ALTER ICEBERG TABLE documents no UNSET COMMENT for the table itself.
    if text is None and relation.kind != "iceberg table":
        return "unset comment"
    return f"set comment = {literal(text or '')}"


def _column_comment(relation: Relation, text: str | None) -> str:
    # UNSET COMMENT is documented for the columns of tables only.
    if text is None and not relation.kind.endswith("view"):
        return "unset comment"
    return f"comment {literal(text or '')}"


def _alter(relation: Relation, kind: str | None = None) -> str:
    kind = kind or _ALTERED_AS.get(relation.kind, relation.kind)
    return f"alter {kind} {quote(relation.database, relation.schema, relation.name)}"


def as_iceberg(sql: str) -> str:
    return re.sub(r"\Aalter (dynamic )?table ", "alter iceberg table ", sql)


def marked(sql: str) -> str:
    """After the first word: the log drops a leading comment, and cuts off a long query's end."""
    return re.sub(r"\w+", rf"\g<0> {QUERY_MARK}", sql, count=1)
