"""A query whose stars are expanded, and whose every column says which source it is from."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope
from sqlglot.schema import MappingSchema

from fivetran_lineage.graph.ids import table_id
from fivetran_lineage.sql.schema import Lookup, TableSchema

_MOST_COLUMNS = 50_000


class Uninspectable(Exception):
    """Nothing can be said about this query."""


class Qualified(NamedTuple):
    tree: exp.Expr
    dialect: str
    #: By the short name that stands for it in the tree. One with no columns is unknown.
    tables: dict[str, TableSchema]
    #: What was renamed goes by these in a signature. By table id, and lower-case column name or "".
    first_names: Mapping[tuple[str, str], str] = {}

    def table_of(self, source: exp.Table) -> TableSchema | None:
        return self.tables.get(source.name.lower())

    def schema(self, retyped: dict[tuple[str, str], str] | None = None) -> MappingSchema:
        """`retyped` has other types, by table id and lower-case column name."""
        mapping: dict[str, object] = {}
        for short, table in self.tables.items():
            names = [name.lower() for name in table.columns]
            types = dict.fromkeys(names, "") | dict(zip(names, table.types, strict=False))
            types |= {name: t for (id, name), t in (retyped or {}).items() if id == table.id}
            if types:
                mapping[short] = {name: data_type(t, self.dialect) for name, t in types.items()}
        return MappingSchema(mapping, dialect=self.dialect)


@contextmanager
def inspecting() -> Iterator[None]:
    """The optimizer fails in many ways on SQL that it was not made for."""
    logger = logging.getLogger("sqlglot")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    except (SqlglotError, RecursionError, AttributeError, LookupError, TypeError, ValueError) as e:
        raise Uninspectable(type(e).__name__) from None
    finally:
        logger.disabled = was_disabled


def known_dialect(dialect: str) -> str:
    return dialect if sqlglot.Dialect.get(dialect) else ""


def data_type(text: str, dialect: str) -> exp.DataType:
    try:
        return exp.DataType.build(text or "unknown", dialect=known_dialect(dialect))
    except SqlglotError:
        return exp.DataType.build("unknown")


def qualified(sql: str | exp.Expr, dialect: str, lookup: Lookup) -> Qualified:
    with inspecting():
        dialect = known_dialect(dialect)
        tree = sqlglot.parse_one(sql, read=dialect) if isinstance(sql, str) else sql.copy()
        if not isinstance(tree, exp.Query):
            raise Uninspectable("it is no query")
        for name in tree.find_all(exp.Identifier):
            name.set("this", name.name.lower())
            name.set("quoted", False)
        if any(map(_outgrows, tree.find_all(exp.Select))):
            raise Uninspectable("its aliases build on one another too often")
        query = Qualified(tree, dialect, _shorten_tables(tree, lookup))
        options = {"validate_qualify_columns": False, "quote_identifiers": False}
        tree = qualify(tree, dialect=dialect, schema=query.schema(), **options)  # type: ignore[arg-type]
        return query._replace(tree=tree)


def scopes_of(tree: exp.Expr) -> list[Scope]:
    """Each after those that it reads, and so the whole query last."""
    return list(traverse_scope(tree))


def source_of(column: exp.Column, scope: Scope | None) -> tuple[Scope, exp.Table | Scope] | None:
    """The scope in which a column's table is known, and that table."""
    while scope:
        if column.table in scope.sources:
            return scope, scope.sources[column.table]
        scope = scope.parent
    return None


def _outgrows(select: exp.Select) -> bool:
    """Qualifying writes out each alias where a later item names it, which can double each time."""
    sizes: dict[str, int] = {}
    for item in (each for each in select.expressions if isinstance(each, exp.Alias)):
        named = (column for column in item.find_all(exp.Column) if not column.table)
        sizes[item.alias] = sum(sizes.get(column.name, 1) for column in named) or 1
    return sum(sizes.values()) > _MOST_COLUMNS


def _shorten_tables(tree: exp.Expr, lookup: Lookup) -> dict[str, TableSchema]:
    """sqlglot wants every table to have as many parts to its name as any other."""
    sources = (source for scope in scopes_of(tree) for source in scope.sources.values())
    named = {id(s): s for s in sources if isinstance(s, exp.Table) and s.name}
    shorts: dict[str, str] = {}
    for table in named.values():
        full = table_id(*(part.name for part in table.parts))
        if not table.alias:
            table.set("alias", exp.TableAlias(this=exp.to_identifier(table.name, quoted=False)))
        table.set("this", exp.to_identifier(shorts.setdefault(full, f"lineage_{len(shorts)}")))
        table.set("db", None)
        table.set("catalog", None)
    return {short: lookup(full) or TableSchema(full, (), False) for full, short in shorts.items()}


def short_sql(node: exp.Expr, dialect: str) -> str:
    """For a message."""
    plain = node.copy()
    for column in plain.find_all(exp.Column):
        column.set("table", None)
        if isinstance(column.this, exp.Identifier):
            column.this.set("this", column.name.lower())
    for query in list(plain.find_all(exp.Select)):
        query.replace(exp.var("…"))
    return plain.sql(dialect, normalize_functions="lower", comments=False)[:200]
