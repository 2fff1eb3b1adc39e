"""What a name means at one place in a query."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from fivetran_lineage.sql.context import Context, candidate
from fivetran_lineage.sql.namespace import Ledger
from fivetran_lineage.sql.values import (
    CONSTANT,
    Columns,
    Field,
    Relation,
    Rest,
    Rows,
    Step,
    Value,
    either,
    input_value,
    labels,
    side_by_side,
    transformed,
    untraced,
)


class Range(NamedTuple):
    """An item of a FROM clause, under the name that qualifies its columns."""

    #: The alias, or the table's full name.
    path: tuple[str, ...]
    columns: Columns
    #: The name as written, if it is a lasting table, which has pseudo-columns.
    table: Sequence[str] = ()


@dataclass(slots=True)
class Cte:
    relation: Relation | None = None
    ledger: Ledger = field(default_factory=Ledger)
    was_read: bool = False
    #: For a step of a pipe, the scope whose table aliases the next step still sees.
    aliases: "Scope | None" = None


class Scope:
    __slots__ = (
        "aliases",
        "clause",
        "context",
        "ctes",
        "grouped",
        "in_aggregate",
        "is_barrier",
        "items",
        "joined",
        "keys",
        "outer",
        "parts",
        "ranges",
        "rows",
        "windows",
    )

    def __init__(self, context: Context, outer: "Scope | None", ctes: dict[str, Cte]) -> None:
        self.context = context
        self.outer = outer
        self.ctes = ctes
        #: By the last part of the path, in lower case.
        self.ranges: dict[str, list[Range]] = {}
        #: What unqualified names and a bare star see. USING merges several into one.
        self.parts: list[Columns] = []
        #: The select list, and those of its aliases that have been read so far.
        self.items: Sequence[exp.Expr] = ()
        self.aliases: dict[str, Field] = {}
        #: The clause being read, which decides whether aliases are visible.
        self.clause = "from"
        #: The keys of GROUP BY, or None if the query does not aggregate.
        self.grouped: set[Value] | None = None
        #: Whether the subquery being read is an aggregate's argument.
        self.in_aggregate = False
        #: The columns that USING made, which DuckDB prefers to others of the same name.
        self.keys: list[Field] = []
        #: The parts that a condition has joined already.
        self.joined: set[Columns] = set()
        #: Whether names from further out are found, but are an error to read.
        self.is_barrier = False
        self.windows: dict[str, exp.Window] = {}
        self.rows = Rows()

    def inner(self) -> "Scope":
        """The scope of a subquery that can read this one's columns."""
        visible = self if self.parts or self.aliases else self.outer
        return Scope(self.context, visible, self.ctes)

    def behind_barrier(self) -> "Scope":
        barrier = self.inner()
        barrier.is_barrier = True
        return Scope(self.context, barrier, self.ctes)

    def sibling(self) -> "Scope":
        """An empty scope that sees what lies outside this one."""
        return Scope(self.context, self.outer, self.ctes)

    def add(self, path: tuple[str, ...], columns: Columns, table: Sequence[str] = ()) -> None:
        if columns in self.parts:  # A table that is read twice is two items.
            columns = Columns(columns.fields, columns.rests, columns.placed)
        self.parts.append(columns)
        if path:
            key = path[-1].lower()
            self.ranges[key] = [*self.ranges.get(key, ()), Range(path, columns, table)]

    def replace(self, old: Columns, new: Columns) -> None:
        if old in self.parts:
            self.parts[self.parts.index(old)] = new
        for key, ranges in self.ranges.items():
            if len(ranges) > 1 or ranges[0].columns is old:
                self.ranges[key] = [
                    Range(r.path, new, r.table) if r.columns is old else r for r in ranges
                ]

    def star(self) -> Columns:
        return side_by_side(self.parts)

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope is not None:
            yield scope
            scope = scope.outer

    def find_range(self, path: Sequence[str]) -> Columns | None:
        """The FROM item of this scope that a qualifier names."""
        found = self.ranges.get(path[-1].lower())
        if not found:
            return None
        if len(path) > 1:
            found = [item for item in found if _qualifies(path, item.path)]
        if len(found) > 1:
            found = [item for item in found if item.path[-1] == path[-1]] or found
            return side_by_side([item.columns for item in found])
        return found[0].columns if found else None

    def plain_column(self, node: exp.Expr) -> Field | None:
        """The field that `a` or `t.a` is, if it can be nothing else. Nearly every name is such.

        This is the hottest path of all. The field is not yet marked as used.
        """
        args = node.args
        this, table = args["this"], args.get("table")
        if type(this) is not exp.Identifier:
            return None
        key = this.args["this"].lower()
        if table:
            ranges = None if args.get("db") else self.ranges.get(table.name.lower())
            found = ranges[0].columns.index().get(key) if ranges and len(ranges) == 1 else None
        elif (
            self.outer is not None
            or key in self.aliases
            or key in self.ranges
            or key in self.context.rules.keywords
        ):
            return None
        elif len(self.parts) == 1:
            found = self.parts[0].index().get(key)
        else:
            found = [field for part in self.parts for field in part.index().get(key, ())]
        return found[0] if found and len(found) == 1 else None

    def read(self, path: Sequence[str], in_aggregate: bool = False) -> tuple[Value, int]:
        """The column that a dotted name starts with, and how many struct fields follow it."""
        if len(path) == 1:
            return self.read_name(path[0], in_aggregate), 0
        context = self.context
        searched = None
        for scope in self.outwards():
            for length in range(min(3, len(path) - 1), 0, -1):
                columns = scope.find_range(path[:length])
                if columns is not None:
                    searched = path[:length]
                    found = scope._pseudo(path[length], columns) or context.find(
                        columns, path[length]
                    )
                    if found is not None:
                        return self._member(context.use(found), path[length + 1 :])
            if scope._visible(path[0], exact=False):
                return self._member(self.read_name(path[0], in_aggregate), path[1:])
        return self._read_unlisted(path, searched), len(path) - 1

    def read_path(self, path: Sequence[str], step: Step) -> tuple[Value, Step]:
        """The column that a dotted name starts with, and the step into the fields that follow."""
        value, depth = self.read(path, step.in_aggregate)
        return value, step.into(path[len(path) - depth :])

    def _member(self, value: Value, names: Sequence[str]) -> tuple[Value, int]:
        """Steps into a struct for as long as the statement itself built it."""
        for taken, name in enumerate(names):
            found = self.context.find(value.members, name) if value.members else None
            if found is None:
                return value, len(names) - taken
            value = self.context.use(found)
        return value, 0

    def _read_unlisted(self, path: Sequence[str], searched: Sequence[str] | None) -> Value:
        if path[-1].lower() in ("nextval", "currval"):
            return CONSTANT
        if searched:
            name, table = path[len(searched)], ".".join(searched)
            return self.context.gap(f"column {name} is not in {table}")
        if self.context.rules.dotted_fields or self._is_variable(path[0]):
            value = self._search(path[0], False)
            if value is not None:
                return value
        return self.context.gap(f"column {'.'.join(path)} names no table in scope")

    def read_name(self, name: str, in_aggregate: bool = False) -> Value:
        value = self._search(name, in_aggregate)
        if value is None:
            return self.context.gap(f"column {name} is not in any table in scope")
        return value

    def knows(self, name: str) -> bool:
        """Whether a name is certainly a column or an alias here."""
        return any(
            scope._visible(name, exact=False) or scope._alias(name, exact=False)
            for scope in self.outwards()
        )

    def _search(self, name: str, in_aggregate: bool) -> Value | None:
        maybe: list[Rest] = []
        for exact in (True, False) if self.context.rules.case_sensitive else (False,):
            maybe = []
            for scope in self.outwards():
                found = scope._meaning(name, exact, in_aggregate, maybe)
                if found is not None:
                    return found
        context, key = self.context, name.lower()
        if self._is_variable(key):
            return context.variable(key)
        for scope in self.outwards() if not maybe or key == "_table_suffix" else ():
            if pseudo := scope._pseudo(name):
                return context.use(pseudo)
        return context.use(context.one_of(maybe, name)) if maybe else None

    def _is_variable(self, name: str) -> bool:
        """Whether a script's variable has this name, and needs no prefix here."""
        dialect, namespace = self.context.rules.name, self.context.namespace
        return name.lower() in namespace.variables and (
            dialect in ("bigquery", "databricks")
            or (namespace.in_procedure and dialect not in ("snowflake", "tsql"))
        )

    def _pseudo(self, name: str, of: Columns | None = None) -> Field | None:
        """A column that tables have though nothing lists it, and no star shows it."""
        context, key = self.context, name.lower()
        if key not in context.rules.pseudo_columns or (of and (of.rests or key in of.index())):
            return None
        fields = []
        for item in (item for items in self.ranges.values() for item in items):
            is_meant = item.table and of in (None, item.columns)
            if is_meant and (key != "_table_suffix" or item.table[-1].endswith("*")):
                table = context.namespace.find(item.table)
                ids = [f"{each.id}.{key}" for each in table.shards or (table,)]
                fields.append(Field(name, either(list(map(input_value, ids))), frozenset(ids)))
        return context.only(fields, name) if fields else None

    def _meaning(
        self, name: str, exact: bool, in_aggregate: bool, maybe: list[Rest]
    ) -> Value | None:
        """What the name means in this scope. `maybe` gathers the unknown tables passed."""
        context, key = self.context, name.lower()
        fields = self._visible(name, exact)
        alias = self._alias(name, exact)
        if alias and not in_aggregate and self._alias_wins(fields):
            return alias.value
        row = self._row(name, bool(fields))
        if fields and row is None:
            return self._column(context.only(fields, name), in_aggregate, maybe)
        rests = [rest for part in self.parts for rest in part.rests if key not in rest.hidden]
        proven = [rest for rest in rests if (rest.table, key) in context.proven]
        if proven and all(rest.unlikely for rest in maybe):
            return context.use(context.one_of(proven, name))
        maybe += rests
        row_wins = row is not None and context.rules.name == "duckdb" and self.clause != "having"
        if alias and not row_wins:
            return self._unless_a_column(alias, maybe)
        return row

    def _column(self, found: Field, in_aggregate: bool, maybe: list[Rest]) -> Value:
        nearer = [rest for rest in maybe if not rest.unlikely]
        if nearer:
            return self.context.ambiguous(found.name, [labels(nearer), candidate(found)])
        if found.needs and not in_aggregate:
            needs = frozenset(c for c in found.needs if not self._binds_without(c, found.name))
            found = found._replace(needs=needs)
        return self.context.use(found)

    def _binds_without(self, column: str, name: str) -> bool:
        """Whether the name would still mean something, had an input column been dropped."""
        if self.outer is None and name.lower() not in self.aliases:
            return False
        for scope in self.outwards():
            if scope.is_barrier:
                return False
            is_after_grouping = scope.clause not in ("from", "on", "where")
            is_grouped = scope.grouped is not None and is_after_grouping and not scope.in_aggregate
            fields = [f for f in scope._visible(name, exact=False) if column not in f.needs]
            if fields:
                return len(fields) == 1 and not is_grouped
            alias = scope._alias(name, exact=False)
            # An alias that is defined further on, or again, is an error to read.
            if sum(item.alias.lower() == name.lower() for item in scope.items) > bool(alias):
                return False
            if alias and alias.site:
                return not is_grouped and not alias.site.find(exp.Window, exp.AggFunc, exp.Query)
        return False

    def _unless_a_column(self, alias: Field, maybe: list[Rest]) -> Value:
        unknown = [rest for rest in maybe if not rest.unlikely]
        if not unknown or self.clause in ("group", "having", "qualify", "order"):
            return alias.value
        reason = f"{alias.name} is read as the alias, but could be a column of {labels(unknown)}"
        return either([alias.value, self.context.gap(reason)])

    def _visible(self, name: str, exact: bool) -> list[Field]:
        key = name.lower()
        fields = [found for part in self.parts for found in part.index().get(key, ())]
        if len(fields) > 1:
            fields = [found for found in fields if found in self.keys] or fields
        return self.context.exactly(fields, name) if exact and fields else fields

    def _alias(self, name: str, exact: bool) -> Field | None:
        alias = self.aliases.get(name.lower())
        if alias is None or (exact and alias.name != name):
            return None
        rules = self.context.rules
        if self.clause == "select":
            return alias if rules.lateral_aliases else None
        visible = rules.aliases_after_columns + rules.aliases_before_columns
        return alias if self.clause in visible else None

    def _alias_wins(self, fields: list[Field]) -> bool:
        if self.clause in self.context.rules.aliases_before_columns:
            return True
        # After grouping, a column that is not a key is out of reach.
        if self.grouped is None or self.clause not in ("having", "qualify", "order"):
            return False
        return bool(fields) and fields[0].value not in self.grouped

    def _row(self, name: str, is_column: bool) -> Value | None:
        rules = self.context.rules
        if not rules.whole_rows or (is_column and rules.name != "bigquery"):
            return None
        columns = self.find_range((name,))
        if columns is None:
            return None
        return columns.whole or transformed(all_values(columns), None).with_members(columns)


def all_values(columns: Columns) -> list[Value]:
    """Every column's value, with a gap for those that are not known."""
    values = [found.value for found in columns.fields]
    for rest in columns.rests:
        values.append(rest.value)
        if rest.table:
            values.append(untraced(f"reads every column of {rest.label}, which are not all known"))
    return values


def _qualifies(qualifier: Sequence[str], path: Sequence[str]) -> bool:
    if len(path) == 1:
        return False
    given = [part.lower() for part in qualifier]
    full = [part.lower() for part in path]
    shared = min(len(given), len(full))
    # DuckDB also accepts database.table.
    return given[-shared:] == full[-shared:] or given == [full[0], full[-1]]
