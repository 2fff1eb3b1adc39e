"""One item of a FROM clause: a table, a CTE, a subquery or a function."""

from sqlglot import exp

from fivetran_lineage.graph.roles import Role
from fivetran_lineage.sql.context import Context
from fivetran_lineage.sql.expressions import value_of
from fivetran_lineage.sql.functions import find_call, inside
from fivetran_lineage.sql.names import alias_of, function_name
from fivetran_lineage.sql.namespace import read_table
from fivetran_lineage.sql.pipes import STEP
from fivetran_lineage.sql.renaming import renamed, without_repeats
from fivetran_lineage.sql.scope import Scope
from fivetran_lineage.sql.table_functions import elements, function_columns, literal_structs
from fivetran_lineage.sql.values import (
    Columns,
    Field,
    Relation,
    Rows,
    Site,
    Value,
    either,
    side_by_side,
    transformed,
    unknown_columns,
)


def cte_key(name: str, context: Context) -> str:
    return name if context.rules.case_sensitive else name.lower()


def read_item(node: exp.Expr, scope: Scope) -> None:
    """Adds the item to the scope."""
    context = scope.context
    body = node.this if isinstance(node, (exp.Lateral, exp.TableFromRows)) else node
    path = context.namespace.path(node) if isinstance(node, _NAMED) else None
    if path and _is_nested_array(path, scope):
        _array(scope.read(path)[0], node, path[-1], scope)
    elif path:
        _table(node, path, scope)
    elif isinstance(body, (exp.Subquery, exp.Values, exp.Select, exp.SetOperation)):
        _subquery(node, body, scope)
    elif isinstance(body, (exp.AtIndex, exp.Pivot)):
        _partiql(body, scope)
    elif isinstance(body, exp.Unnest) and context.rules.name == "bigquery":
        _bigquery_unnest(body, scope)
    elif not _defined_function(node, body, scope):
        _function(node, body, scope)


_NAMED = (exp.Table, exp.TableFromRows)


def _table(node: exp.Expr, path: list[str], scope: Scope) -> None:
    context = scope.context
    columns, rows = _named_relation(path, scope)
    alias, names = alias_of(node, context)
    scope.rows.inputs.append(rows)
    moment = node.args.get("version") or node.args.get("when")
    query = moment.find(exp.Query) if moment else None
    if query:
        # The table is read as of a time that a query gives.
        scope.rows.decide(value_of(query, scope.sibling()), Role.FILTER, query)
    cte = scope.ctes.get(cte_key(path[0], context)) if len(path) == 1 else None
    if cte and path[0].startswith(STEP):
        scope.rows.order += rows.order
        if cte.aliases and not alias and not node.args.get("pivots"):
            before = cte.aliases
            scope.ranges, scope.joined = dict(before.ranges), set(before.joined)
            scope.parts += before.parts if before.star().fields == columns.fields else [columns]
            return
    full_path = tuple(path) if cte else context.namespace.full_path(path)
    is_lasting = not cte and not (
        context.namespace.temporaries and context.namespace.is_temporary(path)
    )
    scope.add(alias or full_path, renamed(columns, names, context), path if is_lasting else ())


def _named_relation(path: list[str], scope: Scope) -> Relation:
    context = scope.context
    if len(path) == 1 or (len(path) == 2 and path[0].lower() == "recurring"):
        stand_in = context.namespace.stand_ins.get(path[-1].lower())
        if stand_in:
            return read_table(stand_in, context.ledger)
        cte = scope.ctes.get(cte_key(path[-1], context))
        if cte and cte.relation:
            cte.was_read = True
            context.ledger.reads.append(cte.ledger)
            return cte.relation
    if file := context.namespace.file_at(path):
        value = context.gap(f"reads the file {file}, which is not a table")
        return Relation(unknown_columns(file, value), Rows())
    return context.namespace.read(path, context.ledger)


def _subquery(node: exp.Expr, body: exp.Expr, scope: Scope) -> None:
    context = scope.context
    if node is body and context.rules.name != "duckdb":
        own_scope = scope.sibling()
    else:
        # In DuckDB every subquery is lateral.
        own_scope = scope.inner() if _may_be_lateral(node) else scope.behind_barrier()
    columns, rows = context.query(body, own_scope)
    alias, names = alias_of(node if node.args.get("alias") else body, context)
    scope.rows.inputs.append(rows)
    scope.add(alias, without_repeats(renamed(columns, names, context), context))


def _may_be_lateral(node: exp.Expr) -> bool:
    join = node.parent
    if not isinstance(join, exp.Join):
        return True
    return join.side not in ("RIGHT", "FULL") and join.kind not in ("SEMI", "ANTI")


def _is_nested_array(path: list[str], scope: Scope) -> bool:
    """Whether `FROM a.b` means the array b of an earlier item a."""
    if len(path) < 2 or scope.context.rules.name not in ("bigquery", "redshift"):
        return False
    for enclosing in scope.outwards():
        columns = enclosing.find_range(path[:1])
        if columns is not None:
            # A schema may share its name with a table in scope.
            is_table = scope.context.namespace.find(path).complete
            return path[1].lower() in columns.index() or (bool(columns.rests) and not is_table)
    return scope.knows(path[0]) and not scope.context.namespace.find(path).complete


def _multiplies(source: Value, site: Site, scope: Scope) -> None:
    """An array that is joined decides how often each row appears."""
    if scope.parts:
        scope.rows.decide(source, Role.JOIN, site)
    else:
        scope.rows.implied.append((source, Role.JOIN, site))


def _array(source: Value, node: exp.Expr, default: str, scope: Scope) -> None:
    """An array whose alias names each element, as in BigQuery and Redshift."""
    alias, names = alias_of(node, scope.context)
    name = (*alias, *names, default)[0]
    _multiplies(source, node, scope)
    columns, element = elements(source, name, node)
    if scope.context.rules.name != "bigquery":
        scope.add((), Columns([Field(name, element)]))
    elif columns.fields[0].value is element:
        scope.add((), columns)
    else:
        scope.add((name,), columns)


def _bigquery_unnest(node: exp.Unnest, scope: Scope) -> None:
    array = node.expressions[0]
    source = value_of(array, scope, node)
    rows = literal_structs(array, scope)
    if rows is None:
        # sqlglot turns `FROM t, t.tags` into UNNEST(t.tags), whose element is called tags.
        is_implicit = array.args.get("table") and "unnest" not in _text(node, scope)
        _array(source, node, array.name if is_implicit else "f0_", scope)
    else:
        scope.add(tuple(alias_of(node, scope.context)[1]), rows)
    offset = node.args.get("offset")
    if isinstance(offset, exp.Expr):
        scope.add((), Columns([Field(scope.context.name(offset), transformed([source], node))]))


def _text(node: exp.Expr, scope: Scope) -> str:
    return "" if node.args.get("alias") else scope.context.excerpt(node).lower()


def _partiql(node: exp.Expr, scope: Scope) -> None:
    """Redshift's `t.array AS x AT i` and `UNPIVOT t.object AS v AT k`."""
    names = []
    inner = node.this if isinstance(node, exp.Pivot) else node
    if isinstance(inner, exp.AtIndex):
        names, inner = [inner.expression], inner.this
    if inner.args.get("alias"):
        names.insert(0, inner.args["alias"])
    if isinstance(inner, exp.Table):
        source = scope.read([scope.context.name(part) for part in inner.parts])[0]
    else:
        source = value_of(inner.unalias(), scope, node)
    _multiplies(source, node, scope)
    value = transformed([source], node)
    scope.add((), Columns([Field(scope.context.name(name), value) for name in names]))


def _defined_function(node: exp.Expr, body: exp.Expr, scope: Scope) -> bool:
    """Adds the rows of a table function whose body is known, if it is one."""
    context = scope.context
    if not context.namespace.functions:
        return False
    is_table = isinstance(body, exp.Table)
    qualifier = [name for key in ("catalog", "db") if is_table and (name := body.text(key))]
    call = find_call(body.this if is_table else body, scope, qualifier)
    if not call or not call.function.is_table or not isinstance(call.function.body, exp.Query):
        return False
    columns, rows = inside(
        call,
        scope,
        lambda argument: value_of(argument, scope),
        lambda query, parameters: context.query(query, parameters.inner()),
    )
    alias, names = alias_of(node if node.args.get("alias") else body, context)
    scope.rows.inputs.append(rows)
    columns = renamed(columns, call.function.columns, context)
    scope.add(alias or call.function.path[-1:], renamed(columns, names, context))
    return True


def _function(node: exp.Expr, body: exp.Expr, scope: Scope) -> None:
    context = scope.context
    alias, names = alias_of(node if node.args.get("alias") else body, context)
    calls = [table.this for table in body.args.get("rows_from") or ()]
    calls = calls or [body.this if isinstance(body, exp.Table) else body]
    offset = body.args.get("offset") or node.args.get("ordinality")
    if isinstance(offset, exp.Expr):
        names.append(context.name(offset))
    is_plain = len(calls) == 1 and not offset
    results = [function_columns(call, names if is_plain else [], scope) for call in calls]
    columns = side_by_side([columns for columns, _ in results])
    source = either([source for _, source in results])
    if function_name(calls[0]) not in ("stack", "json_tuple"):
        _multiplies(source, node, scope)
    if not names and alias and _takes_alias(columns, context):
        columns = _also_named(columns, alias[0], scope)
    if offset:
        counter = Field(context.rules.fold("ordinality"), transformed([source], node))
        width = len(names) - 1 if columns.is_open and names else 0
        columns = Columns([*renamed(columns, names[:width], context).fields, counter])
    if not is_plain:
        columns = renamed(columns, names, context)
    scope.add(alias or (context.called_as(calls[0]) or function_name(calls[0]),), columns)


def _takes_alias(columns: Columns, context: Context) -> bool:
    """In Postgres and DuckDB the alias of a one-column function names the column too."""
    return context.rules.name in ("postgres", "duckdb", "redshift") and len(columns.fields) == 1


def _also_named(columns: Columns, name: str, scope: Scope) -> Columns:
    field = columns.fields[0]
    if field.name == "value":
        return columns
    # The function's own name for the column stays readable, though a star does not show it.
    outer = scope.sibling()
    outer.add((name,), columns)
    scope.outer = outer
    return Columns([field._replace(name=name)], columns.rests)
