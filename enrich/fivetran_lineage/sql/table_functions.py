"""The columns of VALUES and of functions that yield rows."""

from collections.abc import Sequence

from sqlglot import exp

from fivetran_lineage.sql.carriers import leaves
from fivetran_lineage.sql.expressions import Reader, value_of
from fivetran_lineage.sql.names import function_name, unwrapped
from fivetran_lineage.sql.paths import keys_in
from fivetran_lineage.sql.scope import Scope
from fivetran_lineage.sql.stars import is_star
from fivetran_lineage.sql.structs import element_type, members, part_of, struct_columns
from fivetran_lineage.sql.values import (
    CONSTANT,
    TRANSFORMED,
    Columns,
    Field,
    Rest,
    Site,
    Value,
    derive,
    either,
    unknown_columns,
)
from fivetran_lineage.sql.vocabulary import SET_RETURNING

_DUCKDB_JSON = ("key", "value", "type", "atom", "id", "parent", "fullkey", "path")
_SERIES = ("generateseries", "generate_series", "range")


def values_list(node: exp.Values, scope: Scope) -> Columns:
    rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions]
    first, prefix = {"duckdb": (0, "col"), "databricks": (1, "col")}.get(
        scope.context.rules.name, (1, scope.context.rules.fold("column"))
    )
    values = _by_column(rows, scope)
    return Columns([Field(f"{prefix}{i}", value) for i, value in enumerate(values, first)])


def _by_column(rows: Sequence[Sequence[exp.Expr]], scope: Scope) -> list[Value]:
    cells: list[list[Value]] = [[CONSTANT] for _ in range(max(map(len, rows), default=0))]
    for row in rows:
        for column, cell in zip(cells, row, strict=False):
            if type(cell) is not exp.Literal and not is_default(cell):
                column.append(value_of(cell, scope))
    return [either(column) for column in cells]


def is_default(node: exp.Expr) -> bool:
    """Whether it is the keyword DEFAULT, which sqlglot can take for a column."""
    if not isinstance(node, exp.Column) or node.table:
        return False
    return node.name.lower() == "default" and not node.this.args.get("quoted")


def literal_structs(array: exp.Expr, scope: Scope) -> Columns | None:
    """The rows of `[STRUCT(1 AS a), ...]`, which is how BigQuery spells VALUES."""
    literal = array.this if isinstance(array, exp.Cast) else array
    listed = literal.expressions if isinstance(literal, exp.Array) else []
    rows = [row.this if isinstance(row, exp.Cast) else row for row in listed]
    if not rows or not all(isinstance(row, (exp.Struct, exp.Tuple)) for row in rows):
        return None
    if any(is_star(cell) for row in rows for cell in row.expressions):
        return None
    names = list(map(scope.context.name, next(leaves(array)).names or rows[0].expressions))
    cells = [
        [cell.expression if isinstance(cell, exp.PropertyEQ) else cell for cell in row.expressions]
        for row in rows
    ]
    return Columns(list(map(Field, names, _by_column(cells, scope))))


def elements(array: Value, name: str, site: Site) -> tuple[Columns, Value]:
    """The columns that unnesting an array yields, and the value of an element as a whole."""
    element = part_of(array, element_type(array.type), site)
    if array.element:
        columns = Columns(array.element.fields)
        columns.whole = element = element.with_members(array.element)
        return columns, element
    if members(element.type):
        return struct_columns(element, name, site), element
    if element.type or not element.edges:
        return Columns([Field(name, element)]), element
    label = f"the elements of {name}, if they are structs"
    rest = Rest(label, value=element, unlikely=True, are_fields=True)
    return Columns([Field(name, element)], (rest,)), element


def function_columns(call: exp.Expr, names: list[str], scope: Scope) -> tuple[Columns, Value]:
    """A table function's columns, under these names if any, and the value of its arguments."""
    context = scope.context
    arguments = [_argument(node) for node in call.iter_expressions() if node.arg_key != "alias"]
    values = [value_of(argument, scope, call) for argument in arguments]
    source = part_of(either(values or [CONSTANT]), "", call)
    name = function_name(call)
    if name == "stack":
        return _stack(arguments, names, scope), source
    if name == "unnest" and len(call.expressions) > 1:
        fields = [
            Field("unnest", part_of(value, "", call)) for value in values[: len(call.expressions)]
        ]
        return _named(Columns(fields), names, source), source
    if name == "json_tuple":
        keys = [keys_in(key.name) if key.is_string else () for key in arguments[1:]]
        parts = [derive([(source, TRANSFORMED.into(path))], call) for path in keys]
        fields = [Field(f"c{index}", part) for index, part in enumerate(parts)]
        return _named(Columns(fields), names, source), source
    if name.startswith("inline"):
        return _named(_inline(call, arguments[0], values[0], scope), names, source), source
    defaults = _default_names(call, values, scope)
    if defaults is None:
        source = either([source, context.gap(_unknown_reason(call, scope))])
    if not defaults and name != "generator":
        return _named(unknown_columns(_label(call, scope), source), names, source), source
    if len(defaults or ()) == 1 and values:
        source = part_of(source, element_type(values[0].type), call)
    fields = [Field(context.rules.fold(default), source) for default in defaults or ()]
    if values and values[0].element and fields and fields[-1].name in ("col", "unnest"):
        fields[-1] = fields[-1]._replace(value=source.with_members(values[0].element))
    return _named(Columns(fields), names, source), source


def _argument(node: exp.Expr) -> exp.Expr:
    return node.expression if isinstance(node, exp.Kwarg) else node


def _default_names(call: exp.Expr, values: list[Value], scope: Scope) -> Sequence[str] | None:
    """None for a function that we do not know, which may read any table."""
    name, dialect = function_name(call), scope.context.rules.name
    if name == "explode" and dialect != "databricks":
        name = "flatten" if dialect == "snowflake" else "unnest"
    if name in _SERIES:
        is_range = name == "range" or call.args.get("is_end_exclusive")
        return ("id" if dialect == "databricks" else "range" if is_range else "generate_series",)
    if name in ("json_each", "json_tree") and dialect == "duckdb":
        return _DUCKDB_JSON
    if name in ("generator", "jsontable", "xmltable"):
        return ()
    names = SET_RETURNING.get(name)
    if names and names[-1] == "col" and values[0].type.lower().startswith("map"):
        return (*names[:-1], "key", "value")
    return names


def _named(columns: Columns, names: list[str], source: Value) -> Columns:
    if not names:
        return columns
    known = [] if columns.is_open else columns.fields
    fields = [
        Field(name, known[index].value if index < len(known) else source)
        for index, name in enumerate(names)
    ]
    return Columns(fields + known[len(names) :])


def _inline(call: exp.Expr, array: exp.Expr, value: Value, scope: Scope) -> Columns:
    literal = literal_structs(unwrapped(array), scope)
    element = part_of(value, element_type(value.type), call).with_members(value.element)
    return literal or struct_columns(element, "inline()", call)


def _stack(arguments: list[exp.Expr], names: list[str], scope: Scope) -> Columns:
    """stack(n, ...) deals its other arguments into n rows."""
    count = int(arguments[0].name) if arguments[0].is_int else 1
    cells = arguments[1:]
    width = len(names) or -(-len(cells) // max(count, 1))
    fields = []
    for index in range(width):
        reader = Reader(scope)
        reader.visit(cells[index::width], TRANSFORMED)
        name = names[index] if names else f"col{index}"
        fields.append(Field(name, derive(reader.reads, arguments[0].parent)))
    return Columns(fields)


def _label(call: exp.Expr, scope: Scope) -> str:
    while isinstance(call, (exp.Window, exp.Dot)):
        call = call.expression or call.this
    if isinstance(call, (exp.Var, exp.Literal)):
        return call.name
    return f"{scope.context.called_as(call) or function_name(call)}()"


def _unknown_reason(call: exp.Expr, scope: Scope) -> str:
    if isinstance(call, (exp.Var, exp.Literal)):
        return f"reads {call.name}, which is not a table"
    if isinstance(call, (exp.DynamicIdentifier, exp.Parameter, exp.Placeholder)):
        return "reads a table whose name is known only at run time"
    return f"what the table function {_label(call, scope)} reads is not known"
