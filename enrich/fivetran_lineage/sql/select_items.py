"""The select list: each item's columns, names and lineage."""

import re
from typing import NamedTuple

from sqlglot import exp

from fivetran_lineage.graph.roles import Role
from fivetran_lineage.sql.expressions import Reader, value_of
from fivetran_lineage.sql.names import function_name, implicit_name, unwrapped
from fivetran_lineage.sql.scope import Scope
from fivetran_lineage.sql.stars import expand_star, is_star
from fivetran_lineage.sql.structs import element_type, members, struct_columns
from fivetran_lineage.sql.table_functions import function_columns
from fivetran_lineage.sql.values import (
    CONSTANT,
    NO_NAMES,
    Columns,
    Field,
    Value,
    side_by_side,
    transformed,
)
from fivetran_lineage.sql.vocabulary import SET_RETURNING

_ALIASED = (exp.Alias, exp.Aliases)


class SelectList(NamedTuple):
    columns: Columns
    #: The values that hold an aggregate or a window, which GROUP BY ALL leaves out.
    computed: set[Value]
    aggregates: bool


def read_select_list(items: list[exp.Expr], scope: Scope) -> SelectList:
    parts: list[Columns] = []
    run: list[Field] = []
    computed: set[Value] = set()
    aggregates = False
    for item in items:
        plain = _plain(item, scope)
        if plain is not None:
            run.append(plain)
            continue
        node = unwrapped(item.this if isinstance(item, _ALIASED) else item)
        columns = _several(item, node, scope)
        if columns is None:
            reader = Reader(scope)
            value = reader.value(node, item)
            is_computed = reader.aggregates or reader.windowed or _reads_any(reader, computed)
            if is_computed and value is CONSTANT:
                # count(*) needs a value of its own, for the items that read its alias.
                value = Value({})
            if reader.matched is None:
                fields = [_field(item, value, scope)]
                run += fields
            else:
                columns = _for_each_match(item, node, reader.matched, scope)
                fields = columns.fields
            aggregates = aggregates or reader.aggregates
            if is_computed:
                computed.update(field.value for field in fields if field.value is not CONSTANT)
        if columns is not None:
            parts += [Columns(run), columns] if run else [columns]
            run = []
    if run or not parts:
        parts.append(Columns(run))
    return SelectList(_numbered(side_by_side(parts), scope), computed, aggregates)


def _plain(item: exp.Expr, scope: Scope) -> Field | None:
    """The field of an item that is only a column, with or without an alias."""
    is_alias = type(item) is exp.Alias
    node = item.args["this"] if is_alias else item
    found = scope.plain_column(node) if type(node) is exp.Column else None
    if found is None:
        return None
    context = scope.context
    if found.needs:
        context.ledger.named |= found.needs
    if is_alias:
        return _field(item, found.value, scope)
    return Field(context.name(node.args["this"]), found.value, NO_NAMES, item)


def _reads_any(reader: Reader, values: set[Value]) -> bool:
    return bool(values) and any(value in values for value, _ in reader.reads)


def _field(item: exp.Expr, value: Value, scope: Scope) -> Field:
    if type(item) is not exp.Alias:
        return Field(implicit_name(item, scope.context), value, site=item)
    field = Field(scope.context.name(item.args["alias"]), value, NO_NAMES, item)
    scope.aliases[field.name.lower()] = field
    return field


def _several(item: exp.Expr, node: exp.Expr, scope: Scope) -> Columns | None:
    """The columns of an item that can yield more than one."""
    if is_star(node):
        columns = expand_star(node, scope, value_of)
        return _aliased_matches(item, node, columns) if isinstance(item, exp.Alias) else columns
    dialect = scope.context.rules.name
    if dialect == "duckdb" and isinstance(node, exp.Explode):
        return _unnested_struct(node, scope)
    if isinstance(item, exp.Aliases) or (dialect == "databricks" and _is_generator(node)):
        aliases = item.expressions if isinstance(item, exp.Aliases) else []
        if isinstance(item, exp.Alias):
            aliases = [item.args["alias"]]
        names = [scope.context.name(alias) for alias in aliases]
        columns, source = function_columns(node, names, scope)
        if function_name(node) not in ("stack", "json_tuple"):
            scope.rows.decide(source, Role.JOIN, item)
        return columns
    return None


def _is_generator(node: exp.Expr) -> bool:
    return function_name(node) in SET_RETURNING and function_name(node) != "flatten"


def _unnested_struct(node: exp.Explode, scope: Scope) -> Columns | None:
    """DuckDB's unnest spreads a struct over columns, where it spreads a list over rows."""
    if not isinstance(node.this, (exp.Column, exp.Struct, exp.Array)):
        return None
    value = value_of(node.this, scope, node)
    if value.members or members(value.type):
        return struct_columns(value, "a struct", node)
    if value.element and node.expressions:
        scope.rows.decide(value, Role.JOIN, node)
        return value.element
    element = element_type(value.type)
    if isinstance(node.this, exp.Array):
        return None
    if not node.expressions or (element and not members(element)):
        return None
    scope.rows.decide(value, Role.JOIN, node)
    if isinstance(node.parent, exp.Alias) and not element:
        return None
    return struct_columns(value.typed(element), "a struct", node)


def _for_each_match(item: exp.Expr, node: exp.Expr, matched: Columns, scope: Scope) -> Columns:
    """An expression around COLUMNS(...) is repeated for each column."""
    fields = [
        Field(field.name, Reader(scope, field).value(node, item), field.needs, item)
        for field in matched.fields
    ]
    rests = matched.rests
    if rests and not isinstance(node, exp.Columns):
        doubt = scope.context.gap("COLUMNS() matches columns that are not known")
        rests = tuple(r._replace(table=None, value=transformed([doubt], None)) for r in rests)
    columns = Columns(fields, rests, matched.placed)
    return _aliased_matches(item, node, columns) if isinstance(item, exp.Alias) else columns


def _aliased_matches(item: exp.Expr, node: exp.Expr, columns: Columns) -> Columns:
    r"""In the alias of COLUMNS('regex'), \1 is a group of the regex and \0 the column's name."""
    call = node.find(exp.Columns)
    pattern = call.this.name if call and call.this.is_string else ""

    def name(field: Field) -> str:
        match = re.search(pattern, field.name)
        groups = [field.name, *(match.groups("") if match else ()), *[""] * 9]
        return re.sub(r"\\(\d)", lambda reference: groups[int(reference[1])], item.alias)

    return columns.with_fields([field._replace(name=name(field)) for field in columns.fields])


def _numbered(columns: Columns, scope: Scope) -> Columns:
    if scope.context.rules.name != "bigquery" or all(field.name for field in columns.fields):
        return columns
    numbers = iter(range(len(columns.fields)))
    fields = [f if f.name else f._replace(name=f"f{next(numbers)}_") for f in columns.fields]
    return Columns(fields, columns.rests, columns.placed)
