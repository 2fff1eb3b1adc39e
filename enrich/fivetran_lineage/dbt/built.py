"""What is known of a table's columns without its SQL, and how the SQL's names match that."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from fivetran_lineage.dbt.manifest import Node, unquoted
from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.sql.dialects import Rules
from fivetran_lineage.sql.results import Output, Statement
from fivetran_lineage.sql.schema import TableSchema

_WORD = re.compile(r"[^\W\d][\w$]*")
_MADE_UP_NAME = re.compile(r"_col_?\d+|f\d+_|_c\d+", re.IGNORECASE)
_STRUCT = re.compile(r"struct\s*[<(]", re.IGNORECASE)


def catalog_schema(id: str, relation: Relation) -> TableSchema:
    names = tuple([column.name for column in relation.columns])
    types = tuple([column.data_type or "" for column in relation.columns])
    # Only a struct's type changes lineage, and the others would spoil the cache for nothing.
    return TableSchema(id, names, types=types if _STRUCT.search(" ".join(types)) else ())


def without_secret_names(relation: Relation, secrets: Collection[str]) -> Relation:
    """DuckDB names a column that has no alias after its expression, salt and all."""
    shown = (
        c for c in relation.columns if "'" not in c.name or all(s not in c.name for s in secrets)
    )
    return relation._replace(columns=tuple(shown))


def declared_schema(node: Node, rules: Rules) -> TableSchema:
    """YAML may list only some of the columns. For a model, its SQL knows better."""
    names: dict[str, None] = {}
    for name, column in {} if node.has_sql else (node.raw.get("columns") or {}).items():
        is_quoted = bool(column.get("quote")) or unquoted(name) != name
        if is_quoted or "." not in name:  # Otherwise it is a field of a struct.
            names[rules.stored(unquoted(name), is_quoted)] = None
    return TableSchema(node.id, tuple(names), complete=False)


def with_types(schema: TableSchema, built: TableSchema) -> TableSchema:
    if not built.types:
        return schema
    types = dict(zip(map(str.lower, built.columns), built.types, strict=True))
    return schema._replace(types=tuple(types.get(name.lower(), "") for name in schema.columns))


def not_among(names: Sequence[str], known: Sequence[str]) -> list[str]:
    """The names that `known` lacks. Case counts only between names that differ in nothing else."""
    exact = set(known)
    others = [name for name in names if name not in exact]
    if not others:
        return []
    lowered, spellings = set(map(str.lower, known)), Counter(map(str.lower, set(names)))
    return [name for name in others if name.lower() not in lowered or spellings[name.lower()] > 1]


def with_built_names(statement: Statement, built: TableSchema, sql: str) -> Statement:
    """Each warehouse has its own name for a column without an alias, so those go by position."""
    if len(statement.columns) != len(built.columns) or not (statement.complete and built.complete):
        return statement
    pairs = list(zip(statement.columns, built.columns, strict=True))
    differing = [column for column, name in pairs if column.name.lower() != name.lower()]
    if not differing or not all(_is_unnamed(column, sql) for column in differing):
        return statement
    return replace(statement, columns=tuple(replace(column, name=name) for column, name in pairs))


def _is_unnamed(column: Output, sql: str) -> bool:
    name = column.name
    if _WORD.fullmatch(name):
        return bool(_MADE_UP_NAME.fullmatch(name))
    is_passed_on = any(
        source.role == Role.IDENTITY and name.lower() in source.column for source in column.sources
    )
    is_alias = any(f"{quote}{name}{quote}".lower() in sql.lower() for quote in '"`')
    return not is_passed_on and not is_alias
