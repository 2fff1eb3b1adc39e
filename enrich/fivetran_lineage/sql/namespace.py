"""The tables, variables and functions that a script can see: the caller's, and its own."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from functools import lru_cache
from typing import NamedTuple

from sqlglot import exp

from fivetran_lineage.graph.ids import column_ids, id_part, table_id
from fivetran_lineage.sql.dialects import Rules
from fivetran_lineage.sql.excerpts import Excerpts
from fivetran_lineage.sql.files import file_named
from fivetran_lineage.sql.schema import Lookup, TableSchema
from fivetran_lineage.sql.values import (
    Columns,
    Field,
    Relation,
    Rest,
    Rows,
    Value,
    either,
    input_value,
)

_NAME_PART = re.compile(r'"((?:[^"]|"")*)"|`([^`]*)`|([^.\s]+)')


class Ledger:
    """What binding a piece of SQL touched. A CTE has its own, as it may never be read."""

    __slots__ = ("faults", "named", "reads")

    def __init__(self) -> None:
        self.named: set[str] = set()
        self.faults: list[str] = []
        #: Table ids, and the ledgers of CTEs and temporary tables, in order of use.
        self.reads: list[str | Ledger] = []

    def walk(self) -> Iterator["str | Ledger"]:
        seen: set[str | Ledger] = set()
        stack: list[str | Ledger] = [self]
        while stack:
            item = stack.pop()
            if item not in seen:
                seen.add(item)
                yield item
                if isinstance(item, Ledger):
                    stack += reversed(item.reads)


class Function(NamedTuple):
    #: The lower-case parts of its name.
    path: tuple[str, ...]
    parameters: tuple[str, ...]
    #: None if it cannot be read.
    body: exp.Expr | None
    #: Why a call is a gap then. With none, the function is taken to read only its arguments.
    gap: str | None = None
    is_table: bool = False
    #: The columns that a table function declares.
    columns: tuple[str, ...] = ()


class Temporary(NamedTuple):
    """A temporary table, whose columns keep the lineage of what was put in them."""

    relation: Relation
    ledger: Ledger
    #: The statement that made it, if it is a view.
    view: exp.Create | None = None


class Namespace:
    def __init__(
        self,
        rules: Rules,
        lookup: Lookup,
        database: str | None,
        schema: str | None,
        stand_ins: Mapping[str, TableSchema],
    ) -> None:
        self.rules = rules
        self.database = database
        self.schema = schema
        self.stand_ins = stand_ins
        self._lookup = lookup
        #: Lasting tables that the script made or changed, by the id of their name.
        self.made: dict[str, TableSchema] = {}
        self.temporaries: dict[str, Temporary] = {}
        #: Script variables, by lower-case name, and the text of those that hold a string.
        self.variables: dict[str, tuple[Value, Ledger]] = {}
        self.strings: dict[str, str] = {}
        #: The functions that the script defined, by the last part of their name in lower case.
        self.functions: dict[str, list[Function]] = {}
        #: The result of the last query, if the caller asks that it be kept.
        self.keeps_last_query = False
        self.last_query: Temporary | None = None
        #: Whether the statements are a procedure's, in which a bare name can be a variable.
        self.in_procedure = False
        #: By `id`, each tree that may have made a temporary, variable or function, and its text.
        self.earlier: dict[int, tuple[exp.Expr, Excerpts]] = {}

    def for_procedure(self) -> "Namespace":
        """Defining a procedure changes nothing for the statements after it."""
        inner = copy(self)
        inner.made, inner.temporaries = dict(self.made), dict(self.temporaries)
        inner.variables, inner.strings, inner.in_procedure = {}, {}, True
        inner.functions = {name: [*forms] for name, forms in self.functions.items()}
        return inner

    def name(self, node: exp.Expr) -> str:
        """An identifier as the warehouse stores it."""
        if type(node) is exp.Identifier:
            args = node.args
            text: str = args["this"]
            return (
                text if args.get("quoted") and self.rules.case_sensitive else self.rules.fold(text)
            )
        if isinstance(node.this, exp.Identifier):
            return self.name(node.this)
        return self.rules.stored(node.name, isinstance(node, exp.Literal))

    def path(self, table: exp.Expr) -> list[str] | None:
        """A table's name as written, or None if it is no name or is known only at run time."""
        this = table.this
        if type(this) is exp.Identifier and len(this.args) <= 2 and not table.args.get("db"):
            return [self.name(this)]
        if isinstance(this, exp.Anonymous) and this.name.lower() == "identifier":
            return self.spelled_path(this.expressions[0])
        if isinstance(this, (exp.DynamicIdentifier, exp.Literal, exp.Parameter)):
            return self.spelled_path(this)
        if not isinstance(table, exp.Table) or not isinstance(this, (exp.Identifier, exp.Dot)):
            return None
        parts = table.parts
        if not all(isinstance(part, exp.Identifier) for part in parts):
            return None
        path = [self.name(part) for part in parts]
        if this.args.get("temporary"):
            path[-1] = f"#{path[-1]}"
        return path

    def spelled_path(self, node: exp.Expr) -> list[str] | None:
        """The name that the string in IDENTIFIER('...') spells."""
        if isinstance(node, exp.DynamicIdentifier):
            node = node.this
        text = node.name if node.is_string else None
        if isinstance(node, (exp.Parameter, exp.Column)):
            text = self.strings.get(node.name.lower())
        return [
            self.rules.stored(bare or ticked or quoted.replace('""', '"'), not bare)
            for quoted, ticked, bare in _NAME_PART.findall(text or "")
        ] or None

    def full_path(self, path: Sequence[str]) -> tuple[str, ...]:
        defaults = (self.database, self.schema)[: max(0, 3 - len(path))]
        if len(path) == 1 and not self.schema:
            # database.table would read as schema.table.
            defaults = ()
        return (*(part for part in defaults if part), *path)

    def id_of(self, path: Sequence[str]) -> str:
        return table_id(*self.full_path(path))

    def temporary_key(self, path: Sequence[str], is_new: bool = False) -> str:
        own_schema = self.rules.temporary_schema
        if own_schema and (len(path) == 1 or path[0].lower() == own_schema):
            return f"{own_schema}:{path[-1].lower()}"
        return self._known_as(self.id_of(path), () if is_new else self.temporaries)

    def is_temporary(self, path: Sequence[str]) -> bool:
        return self.temporary_key(path) in self.temporaries

    def _known_as(self, name: str, made: Collection[str]) -> str:
        """With no default schema, a script may make `db.s.t` and go on to call it `s.t` or `t`."""
        if name in made or (self.database and self.schema):
            return name
        fits = [
            other
            for other in made
            if other.endswith(f".{name}") or ("." in other and name.endswith(f".{other}"))
        ]
        return fits[0] if len(fits) == 1 and self._lookup(name) is None else name

    def find(self, path: Sequence[str]) -> TableSchema:
        """A lasting table. An unknown one is incomplete and has no columns."""
        if "$" in path[-1] and self.rules.name == "bigquery":
            path = [*path[:-1], path[-1].partition("$")[0]]  # One partition of the table.
        name = self.id_of(path)
        found = self.made.get(self._known_as(name, self.made)) or self._lookup(name)
        before = path[0] if len(path) == 2 else self.schema if len(path) == 1 else None
        if found is None and before and self.rules.name == "duckdb":
            # What stands before the table may be a database as well as a schema.
            in_main = table_id(before, "main", path[-1])
            found = self.made.get(in_main) or self._lookup(in_main)
        return found or TableSchema(name, (), complete=False)

    def file_at(self, path: Sequence[str]) -> str | None:
        """The file that a name means. In DuckDB and Snowflake a table may have the same name."""
        file = file_named(path, self.rules.name)
        if file and self.rules.name in ("duckdb", "snowflake"):
            return None if self.is_temporary(path) or self.find(path).columns else file
        return file

    def read(self, path: Sequence[str], ledger: Ledger) -> Relation:
        temporary = self.temporaries.get(self.temporary_key(path)) if self.temporaries else None
        if temporary:
            ledger.reads.append(temporary.ledger)
            return temporary.relation
        return read_table(self.find(path), ledger)


def read_table(table: TableSchema, ledger: Ledger) -> Relation:
    ledger.reads += [each.id for each in table.shards or (table,)]
    return Relation(_wildcard_columns(table) if table.shards else table_columns(table), Rows())


def _wildcard_columns(table: TableSchema) -> Columns:
    """Columns match by name, in the order of the last table, which is likely the newest."""
    groups: dict[str, list[Field]] = {}
    for shard in reversed(table.shards):
        for field in table_columns(shard).fields:
            groups.setdefault(field.name.lower(), []).append(field)
    unknown = [shard.id for shard in table.shards if not shard.complete]

    def of_unknown(name: str, known: frozenset[str]) -> list[Value]:
        return [input_value(id) for t in unknown if (id := f"{t}.{id_part(name)}") not in known]

    fields = []
    for key, group in groups.items():
        needs = frozenset().union(*(field.needs for field in group))
        value = either([field.value for field in group] + of_unknown(key, needs))
        fields.append(Field(group[0].name, value.typed(group[0].value.type), needs))
    return Columns(fields, tuple(Rest(id, id) for id in unknown), 0 if unknown else None)


@lru_cache(maxsize=128)
def table_columns(table: TableSchema) -> Columns:
    ids = column_ids(table.id, table.columns)
    types = table.types if len(table.types) == len(ids) else [""] * len(ids)
    fields = [
        Field(name, input_value(column, sql_type), frozenset((column,)))
        for name, column, sql_type in zip(table.columns, ids, types, strict=True)
    ]
    return Columns(fields) if table.complete else Columns(fields, (Rest(table.id, table.id),), 0)
